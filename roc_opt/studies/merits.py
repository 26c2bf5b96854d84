"""How well each kind of rule did on rows that it had not seen."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import ndtri

from roc_opt.arrays import Floats, Indices
from roc_opt.curves.scores import ScoreCurve, score_curve
from roc_opt.data.dataset import Dataset
from roc_opt.inference.areas import Area
from roc_opt.inference.cases import Cases
from roc_opt.studies.aim import LEVEL, Aim
from roc_opt.studies.candidates import Fitted
from roc_opt.validation.cross_validation import VARIANCE_FACTOR

WITHIN_A_TIE = (np.arange(8) + 0.5) / 8

Tested = Sequence[tuple[Fitted, Indices]]
"""The folds of one repeat: each one's fit and test rows."""


@dataclass(frozen=True, eq=False)
class Mean:
    """A mean over the positives. `parts` is what each row adds, the negatives by moving the cut."""

    parts: Floats
    cases: Cases

    @property
    def value(self) -> float:
        rows = self.cases.positive
        return float(np.average(self.parts[rows], weights=self.cases.weight[rows]))

    @property
    def area(self) -> Area:
        return Area.of(self.value, self.cases, self.parts).widened(VARIANCE_FACTOR)

    @property
    def error(self) -> float:
        """Its standard error. An imagined case keeps that above 0 where all rows agree."""
        area = self.area
        return float(np.sqrt(area.variance + (area.heavy / VARIANCE_FACTOR) ** 2))

    @property
    def interval(self) -> tuple[float, float]:
        """For a difference, which may have either sign."""
        half = float(ndtri((1 + LEVEL) / 2)) * self.error
        return max(self.value - half, -1.0), min(self.value + half, 1.0)

    def __sub__(self, other: "Mean") -> "Mean":
        return Mean(self.parts - other.parts, self.cases)


@dataclass(frozen=True, eq=False)
class Merit:
    """The AUC within folds, the sought rate where the fixed one is matched, and pooled curves."""

    auc: Mean
    matched: Mean
    curves: list[ScoreCurve]

    @classmethod
    def of(cls, data: Dataset, repeats: Sequence[Tested], aim: Aim) -> "Merit":
        """Every repeat tests the same rows. Their values are averaged, so each row counts once."""
        rows = np.sort(np.concatenate([test for _, test in repeats[0]]))
        facing = aim.facing(data)
        bare = replace(facing, table=np.empty((len(data.positive), 0)), groups=None)
        auc, matched, margins = np.zeros((3, len(data.positive)))
        stuck, curves = np.zeros(len(auc), bool), []
        for folds in repeats:
            for fit, test in folds:
                margins[test], stuck[test] = fit.margins[test], fit.stuck[test]
                if 0 < bare.positive[test].sum() < len(test):
                    auc[test] += _parts(bare.take(test), margins[test], 0.0, 1.0)[0]
                else:
                    auc[test] += np.where(bare.positive[test], 0.5, -0.5)
            parts, curve = _parts(bare.take(rows), margins[rows], *aim.window)
            matched[rows] += np.where(stuck[rows], 0.0, parts)
            curves.append(curve)
        cases = Cases.of(facing).take(rows)
        area, rate = (Mean(each[rows] / len(repeats), cases) for each in (auc, matched))
        return cls(area, rate, curves)


def _parts(data: Dataset, scores: Floats, low: float, high: float) -> tuple[Floats, ScoreCurve]:
    """DeLong's placements, for the mean TPR between two FPRs."""
    curve = score_curve(data, scores)
    level = np.searchsorted(-curve.levels, -scores)
    fpr = curve.fpr[level, None] + np.diff(curve.fpr)[level, None] * WITHIN_A_TIE
    fpr = fpr.clip(low, high)
    lost = np.interp(high, curve.fpr, curve.tpr) - np.interp(fpr, curve.fpr, curve.tpr)
    parts = np.where(data.positive[:, None], high - fpr, -lost).mean(axis=1) / (high - low)
    return parts.clip(max=1.0), curve
