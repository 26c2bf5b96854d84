"""What tuning hands to the final fit."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from roc_opt.arrays import Floats, Indices
from roc_opt.estimators.tuning.rows import TuningRows
from roc_opt.models.penalty import Penalty
from roc_opt_solvers.losses import Loss

BULK = (0.2, 0.995)
"""Scores beyond these quantiles, which a long tail throws about, do not set their spread."""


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

        Each fold's scores are given the final rule's mean and spread over the negatives.
        """
        sample, folds = self.rows.sample, self.rows.folds
        anchor = np.abs(np.sqrt(self.anchors) - np.sqrt(alpha)).argmin()
        scores = np.vstack([coef, self.coef[:, anchor]]) @ sample.X.T
        share = sample.weight[~sample.positive] / (sample.weight @ ~sample.positive)
        bulk = scores[:, ~sample.positive]
        bulk = bulk.clip(*np.quantile(bulk, BULK, axis=1)[:, :, None])
        scores -= (bulk @ share)[:, None]
        spread = np.sqrt((bulk - (bulk @ share)[:, None]) ** 2 @ share)
        scores *= np.divide(spread[0], spread, out=np.ones(len(spread)), where=spread > 0)[:, None]
        tested = np.concatenate([test for _, test in folds])
        unseen = [own[test] for own, (_, test) in zip(scores[1:], folds, strict=True)]
        return tested, scores[0, tested], np.concatenate(unseen)


@dataclass(frozen=True, eq=False)
class Choice:
    loss: Loss
    penalty: Penalty
    fold_rules: FoldRules | None = None
    table: pd.DataFrame | None = None
    keeps_logistic_fit: bool = False
