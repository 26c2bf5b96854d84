"""What tuning hands to the final fit."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from roc_opt.arrays import Bools, Floats, Indices
from roc_opt.estimators.tuning.rows import TuningRows
from roc_opt.models.penalty import Penalty
from roc_opt_solvers.losses import Loss

SCALING_ROWS = 5000
BULK = (0.2, 0.995)
"""Scores beyond these quantiles of a class, which a long tail throws about, set no scale."""


@dataclass(frozen=True, eq=False)
class FoldRules:
    """The chosen setting's rules in each fold, from which the thresholds learn its overfitting."""

    rows: TuningRows
    coef: Floats
    """Shape (folds, anchors, features)."""
    anchors: Floats
    """The α at which each was fitted."""

    def scores_like(self, coef: Floats, alpha: float) -> tuple[Indices, Floats, Floats]:
        """The tested rows, their scores under a final rule for this α, and their held-out ones.

        A fold's scores are put on the final rule's scale by the rows that both were fitted on.
        Its held-out rows would hide the overfitting that is to be measured.
        """
        sample, folds = self.rows.sample, self.rows.folds
        anchor = np.abs(np.sqrt(self.anchors) - np.sqrt(alpha)).argmin()
        final, *others = np.vstack([coef, self.coef[:, anchor]]) @ sample.X.T
        as_new = others if self.rows.as_new is None else self.coef[:, anchor] @ self.rows.as_new.T
        unseen = []
        for scores, new, (_, test), rows in zip(
            others, as_new, folds, self._scaling_rows, strict=True
        ):
            classes = sample.positive[rows], sample.weight[rows]
            (centre, spread), (own_centre, own_spread) = (
                _scale(each[rows], *classes) for each in (final, scores)
            )
            unseen.append(
                centre + (new[test] - own_centre) * (spread / own_spread if own_spread else 1.0)
            )
        tested = np.concatenate([test for _, test in folds])
        return tested, final[tested], np.concatenate(unseen)

    @cached_property
    def _scaling_rows(self) -> list[Indices]:
        """Each fold's training rows, thinned if there are very many."""
        positive = self.rows.sample.positive
        by_class = ([t[positive[t]], t[~positive[t]]] for t, _ in self.rows.folds)
        return [np.hstack([r[:: 1 + len(r) // SCALING_ROWS] for r in each]) for each in by_class]


def _scale(scores: Floats, positive: Bools, weight: Floats) -> tuple[float, float]:
    """The negatives' mean, and their spread together with their distance from the positives."""
    negatives, positives = (
        sign * (bulk := sign * scores[rows]).clip(*np.quantile(bulk, BULK))
        for sign, rows in ((1, ~positive), (-1, positive))
    )
    centre = np.average(negatives, weights=weight[~positive])
    gap = np.average(positives, weights=weight[positive]) - centre
    variance = np.average((negatives - centre) ** 2, weights=weight[~positive])
    return float(centre), float(np.sqrt(variance + gap**2))


@dataclass(frozen=True, eq=False)
class Choice:
    loss: Loss
    penalty: Penalty
    fold_rules: FoldRules | None = None
    table: pd.DataFrame | None = None
    keeps_logistic_fit: bool = False
    start: Floats | None = None
    """A point near the logistic fit, if the folds have found one."""
