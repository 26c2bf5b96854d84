"""What a rule is asked to meet, and the thresholds of a zone."""

from __future__ import annotations

import math
from dataclasses import dataclass, field

import numpy as np

from roc_opt.arrays import Floats, Indices
from roc_opt.data.arguments import read_rate
from roc_opt.display import percent
from roc_opt.errors import InputError

# Without delta, a rule may miss each bound with about this chance.
EVEN_CHANCE = 0.5
BOUND_NAMES = ("max_fpr", "max_fnr", "min_ppv", "min_npv")


@dataclass(frozen=True)
class Bounds:
    """What a rule must meet; None is no bound. With delta they must hold in the population."""

    max_fpr: float | None = None
    max_fnr: float | None = None
    min_ppv: float | None = None
    min_npv: float | None = None
    prevalence: float | None = None
    delta: float | None = None
    prefix: str = field(default="", compare=False)  # of the bounds' names in messages

    def __post_init__(self) -> None:
        for name in BOUND_NAMES:
            if (value := getattr(self, name)) is not None:
                read_rate(self.prefix + name, value)
        for name in ("prevalence", "delta"):
            if (value := getattr(self, name)) is not None:
                read_rate(name, value, closed=False)
        if not (self.on_positive_calls or self.on_negative_calls):
            names = [self.prefix + name for name in BOUND_NAMES]
            raise InputError(f"Give at least one of the bounds {', '.join(names)}.")

    @classmethod
    def on_one_rate(cls, guarantee: str, alpha: float, delta: float | None) -> Bounds:
        """``guarantee`` is "fpr" or "fnr"."""
        if guarantee == "fnr":
            return cls(max_fnr=alpha, delta=delta)
        return cls(max_fpr=alpha, delta=delta)

    @property
    def stated(self) -> dict[str, str]:
        """Each bounded rate, such as "fpr", with its bound in words, such as "<= 0.05"."""
        return {
            name[4:]: f"{'<=' if name[:3] == 'max' else '>='} {bound:g}"
            for name in BOUND_NAMES
            if (bound := getattr(self, name)) is not None
        }

    def claim(self, in_sample: bool = False) -> str:
        rates = " and ".join(f"{rate.upper()} {bound}" for rate, bound in self.stated.items())
        rates += "" if self.prevalence is None else f" at prevalence {self.prevalence:.4g}"
        if in_sample:
            return f"It has {rates} on the training rows only. New cases may break that."
        if self.delta is None:
            return f"It aims at {rates}, with no guarantee on new cases."
        return f"Guaranteed on new cases: {rates}, with probability {percent(1 - self.delta)}."

    @property
    def on_positive_calls(self) -> bool:
        return self.max_fpr is not None or self.min_ppv is not None

    @property
    def on_negative_calls(self) -> bool:
        return self.max_fnr is not None or self.min_npv is not None


@dataclass(frozen=True)
class Zone:
    """Negative below `lower`, positive from `upper` up, and undecided between."""

    lower: float
    upper: float

    def __post_init__(self) -> None:
        if not self.lower <= self.upper:
            raise InputError("A zone's lower threshold lies above its upper one.")

    def decide(self, scores: Floats) -> Indices:
        """+1, −1, or 0 for undecided; (rows,)."""
        return np.subtract(scores >= self.upper, scores < self.lower, dtype=np.intp)


@dataclass(frozen=True)
class Costs:
    """The prevalence, and the cost of a false positive, a false negative and a referral."""

    prevalence: float
    false_positive: float
    false_negative: float
    referral: float

    @property
    def threshold(self) -> float:
        """log(π₀ c_FP / (π₁ c_FN)): above this log-likelihood ratio, "positive" costs less."""
        odds = (1 - self.prevalence) / self.prevalence
        return math.log(odds * self.false_positive / self.false_negative)
