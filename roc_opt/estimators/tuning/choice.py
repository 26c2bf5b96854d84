"""What tuning hands to the final fit, and to its cuts."""

from collections.abc import Iterator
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

    def scores(self, training: Training, point: float) -> Iterator[FoldScores]:
        """From the anchor that is nearest to this point of the grid."""
        coef = self.coef[:, np.abs(np.sqrt(self.anchors) - np.sqrt(point)).argmin()]
        for own, scores, (train, test) in zip(
            coef, training.scores(coef), self.splits, strict=False
        ):
            if training.as_new is not None:
                scores[self.rows[test]] = training.as_new[self.rows[test]] @ own
            yield self.rows[train], self.rows[test], scores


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
