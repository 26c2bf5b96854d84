"""What a population returns, beyond a plain RocCurve."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from roc_opt.arrays import Floats, Indices
from roc_opt.curves.roc import RocCurve
from roc_opt.data.header import Header
from roc_opt.data.labels import read_labels
from roc_opt.display import Tabular
from roc_opt.features.encoding import Encoding
from roc_opt.features.terms import Number
from roc_opt.rules.scores import LinearScore
from roc_opt.rules.threshold import ThresholdRule


class LinearRoc(RocCurve):
    """The exact rates of some linear rules, with the rules: positive where x·β + b > 0.

    Parameters
    ----------
    fpr, tpr : array of shape (rules,)
        The rates of each rule.
    coef : array of shape (rules, features)
        Each rule's β.
    intercept : array of shape (rules,)
        Each rule's b; −inf never says positive and +inf always does.
    name, grid
        As for RocCurve.
    """

    def __init__(
        self,
        fpr: Floats,
        tpr: Floats,
        coef: Floats,
        intercept: Floats,
        *,
        name: str | None = None,
        grid: Mapping[str, ArrayLike] | None = None,
    ) -> None:
        super().__init__(fpr, tpr, name=name, grid=grid)
        self.coef, self.intercept = coef, intercept

    @property
    def rules_(self) -> list[ThresholdRule]:
        """Each as a ``Rule`` on an array, with the labels 0 and 1."""
        width, (_, labels) = self.coef.shape[1], read_labels([0, 1])
        encoding = Encoding(Header(width), tuple(map(Number, range(width))))
        return [
            ThresholdRule(score=LinearScore(encoding, coef, 0.0), threshold=-b, labels=labels)
            for coef, b in zip(self.coef, self.intercept.tolist(), strict=True)
        ]


@dataclass(frozen=True, eq=False, repr=False)
class AttainableSet(Tabular):
    """The outline of the (FPR, TPR) pairs that a model class reaches.

    Attributes
    ----------
    fpr : array of shape (points,)
        Those of the requested false-positive rates that some rule has.
    tpr_low, tpr_high : array of shape (points,)
        The least and the greatest TPR of the rules with just that FPR.
    """

    fpr: Floats
    tpr_low: Floats
    tpr_high: Floats

    def __len__(self) -> int:
        return len(self.fpr)

    def to_frame(self) -> pd.DataFrame:
        """A row for each FPR."""
        return self._table(np.arange(len(self)))

    def _table(self, rows: Indices) -> pd.DataFrame:
        return pd.DataFrame(vars(self)).iloc[rows]

    def _heading(self) -> str:
        return f"Attainable set at {len(self):,} false-positive rates"
