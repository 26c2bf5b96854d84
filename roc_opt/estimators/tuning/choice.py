"""What tuning hands to the final fit, and to its cuts."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from roc_opt.arrays import Floats, Indices
from roc_opt.cuts.held_out import FoldScores
from roc_opt.data.folds import Fold
from roc_opt.estimators.training import Training
from roc_opt.models.penalty import Penalty
from roc_opt_solvers.losses import Loss


@dataclass(frozen=True, eq=False)
class FoldRules:
    """The chosen setting's rules in each fold, which give the held-out scores."""

    rows: Indices
    """The training rows that the folds divide."""
    splits: list[Fold]
    coef: Floats
    """Shape (folds, anchors, features)."""
    anchors: Floats
    """The points of the grid at which they were fitted."""

    def scores(self, training: Training, point: float) -> list[FoldScores]:
        """Of those rows, from the anchor that is nearest to this point of the grid."""
        coef = self.coef[: len(self.splits), np.abs(self.anchors**0.5 - point**0.5).argmin()]
        X = training.sample.X
        found = coef @ (X if len(self.rows) == len(X) else X.take(self.rows, axis=0)).T
        for own, scores, (_, test) in zip(coef, found, self.splits, strict=True):
            if training.as_new is not None:
                scores[test] = training.as_new[self.rows[test]] @ own
        return [(*fold, scores) for fold, scores in zip(self.splits, found, strict=True)]


@dataclass(frozen=True, eq=False)
class Choice:
    loss: Loss
    penalty: Penalty
    fold_rules: FoldRules | None = None
    table: pd.DataFrame | None = None
    start: Floats | None = None
    """A point near the solution of a weighted problem."""
    keeps_logistic_fit: bool = False
    """Whether that one problem stands in for a constrained one at each α."""
