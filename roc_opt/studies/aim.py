"""The rate that a study fixes. The other is the one that it seeks."""

from dataclasses import dataclass, replace

from roc_opt.data.arguments import read_rate
from roc_opt.data.dataset import Dataset
from roc_opt.display import percent
from roc_opt.errors import InputError
from roc_opt.guarantees.bounds import Bounds
from roc_opt.rules.threshold import ThresholdRule

LEVEL = 0.95


@dataclass(frozen=True)
class Aim:
    """A fixed sensitivity is the same job as a fixed specificity, with the classes exchanged."""

    fixed: str
    rate: float

    @classmethod
    def read(cls, specificity: float | None, sensitivity: float | None, prefix: str = "") -> "Aim":
        if (specificity is None) == (sensitivity is None):
            raise InputError(
                f"Give either {prefix}specificity or {prefix}sensitivity, such as 0.95."
            )
        fixed, rate = (
            ("specificity", specificity) if sensitivity is None else ("sensitivity", sensitivity)
        )
        return cls(fixed, read_rate(prefix + fixed, rate, closed=False))

    def __str__(self) -> str:
        return f"{percent(self.rate)} {self.fixed}"

    @property
    def side(self) -> int:
        return 1 if self.fixed == "specificity" else -1

    @property
    def sought(self) -> str:
        return "sensitivity" if self.side > 0 else "specificity"

    @property
    def alpha(self) -> float:
        return round(1 - self.rate, 15)

    @property
    def guarantee(self) -> str:
        """The error rate that α bounds, as the classifiers name it."""
        return "fpr" if self.side > 0 else "fnr"

    @property
    def window(self) -> tuple[float, float]:
        """The error rates around α over which rules are compared; one point would be too noisy."""
        half = min(self.alpha, self.rate) / 2
        return self.alpha - half, self.alpha + half

    def facing(self, data: Dataset) -> Dataset:
        """The rows, with the class whose errors are fixed as the negative one."""
        return data if self.side > 0 else data.mirrored()

    def turned_back(self, rule: ThresholdRule) -> ThresholdRule:
        """A rule that was fitted to `facing` rows, for the user's own classes."""
        if self.side > 0:
            return rule
        return replace(
            rule,
            score=rule.score.negated(),
            threshold=0.0 - rule.threshold,
            labels=rule.labels.mirrored(),
            bounds=Bounds(max_fnr=self.alpha),
            risks=rule.risks and rule.risks.mirrored(),
        )
