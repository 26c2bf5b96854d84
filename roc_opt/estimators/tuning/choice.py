"""What tuning hands to the final fit."""

from dataclasses import dataclass

import pandas as pd

from roc_opt.arrays import Floats
from roc_opt.estimators.tuning.rows import TuningRows
from roc_opt.models.penalty import Penalty
from roc_opt_solvers.losses import Loss


@dataclass(frozen=True, eq=False)
class FoldRules:
    """The chosen setting's rules in each fold, from which the thresholds learn its overfitting."""

    rows: TuningRows
    coef: Floats
    """Shape (folds, anchors, features)."""
    anchors: Floats
    """The α at which each was fitted."""


@dataclass(frozen=True, eq=False)
class Choice:
    loss: Loss
    penalty: Penalty
    fold_rules: FoldRules | None = None
    table: pd.DataFrame | None = None
    keeps_logistic_fit: bool = False
