"""A point score as a rule: a card of items with whole points, and a cut on their total."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from textwrap import fill
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from roc_opt.arrays import Floats
from roc_opt.data.arguments import read_rate
from roc_opt.data.dataset import Dataset
from roc_opt.data.inputs import TableLike
from roc_opt.errors import InputError
from roc_opt.features.items import Item
from roc_opt.rules.printing import call_names
from roc_opt.rules.scores import LinearScore
from roc_opt.rules.threshold import ThresholdRule

POINTS = "points"


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class PointCard(ThresholdRule):
    """The ``Rule`` of a point score. Its ``scores`` are whole-number totals.

    Attributes
    ----------
    training : array of shape (totals, 3)
        Each total that the training rows have, with the TPR and FPR of a cut there.
    stated_prevalence : float or None
        The share of positives at which the card gives predictive values.
    """

    kind = "card"
    score: LinearScore
    training: Floats
    stated_prevalence: float | None = None

    def __post_init__(self) -> None:
        score = self.score
        if type(score) is not LinearScore or score.intercept or (score.coef % 1).any():
            raise InputError("A card's score must be a sum of whole points.")
        if not all(isinstance(term, Item) for term in score.encoding.terms) or self.zone:
            raise InputError("A card has only yes-or-no items, and one cut.")
        if self.training.shape[1:] != (3,) or not math.isfinite(self.threshold):
            raise InputError("A card needs a finite threshold, and three figures for each total.")
        if self.stated_prevalence is not None:
            read_rate("prevalence", self.stated_prevalence, closed=False)

    @property
    def prevalence(self) -> float | None:
        return self.stated_prevalence

    @property
    def points(self) -> pd.Series[int]:
        """Each item's points, by its name."""
        return pd.Series(self.score.coef.astype(int), self.score.encoding.names, name=POINTS)

    @property
    def cut(self) -> int:
        """The least total that is called positive."""
        return math.floor(self.threshold) + 1

    def table(
        self,
        X: TableLike | None = None,
        y: ArrayLike | None = None,
        sample_weight: ArrayLike | None = None,
        *,
        counts: ArrayLike | None = None,
        prevalence: float | None = None,
    ) -> pd.DataFrame:
        """The sensitivity and specificity of a cut at each total; with a prevalence, PPV and NPV.

        Parameters
        ----------
        X, y, sample_weight, counts
            Rows that took no part in the fit. Without them these are the training figures.
        prevalence : float, optional
            The share of positives where the card will be used; by default that of the fit.
        """
        from roc_opt.inference.rates import predictive_values

        rates = self.training
        if X is not None and y is not None:
            rates = self._rates(self.read(X, y, sample_weight, counts))
        elif any(each is not None for each in (X, y, sample_weight, counts)):
            raise InputError("Give both X and y, or neither for the training figures.")
        totals, tpr, fpr = rates.T
        table = {"sensitivity": tpr, "specificity": 1 - fpr}
        if (share := self.prevalence if prevalence is None else prevalence) is not None:
            share = read_rate("prevalence", share, closed=False)
            table["PPV"], table["NPV"] = predictive_values(fpr, tpr, share)
        return pd.DataFrame(table, pd.Index(totals.astype(int), name="total ≥"))

    def trained_on(self, data: Dataset) -> Self:
        return replace(self, training=self._rates(data))

    def _rates(self, data: Dataset) -> Floats:
        data = data.take(data.weight > 0)
        totals, place = np.unique(self.scores(data.table), return_inverse=True)
        tails = [
            np.bincount(place, data.weight * side)[::-1].cumsum()[::-1]
            for side in (data.positive, ~data.positive)
        ]
        return np.column_stack([totals, *(tail / tail[0] for tail in tails)])

    def describe(self) -> str:
        names, points = call_names(self.labels), self.points
        width = max(map(len, [*points.index, "item"]))
        lines = [f"{'item':<{width}}  points"]
        lines += [f"{name:<{width}}  {value:+6d}" for name, value in points.items()]
        lines += ["", f"{names[1]} if the total is {self.cut} or more", f"{names[-1]} otherwise"]
        lines += ["A blank earns an item's points only where the item says so.", ""]
        if self.risks:
            totals, at = self.training[:, 0], self.prevalence or self.risks.prevalence
            risks = zip(totals, self.risks(totals, at), strict=True)
            listed = ", ".join(f"{total:g}: {risk:.1%}" for total, risk in risks)
            lines += [
                fill(f"The risk at each total, at prevalence {at:.4g}, is {listed}.", 100),
                "",
            ]
        lines.append(f"On the training rows, which flatter it{self.at_prevalence}:")
        return "\n".join([*lines, self.format_table(self.table())])

    @property
    def at_prevalence(self) -> str:
        at = self.prevalence
        return "" if at is None else f" (PPV and NPV at prevalence {at:.4g})"

    def format_table(self, table: pd.DataFrame) -> str:
        text = table.reset_index().to_string(index=False, float_format="{:.3f}".format, na_rep="-")
        lines, called = text.splitlines(), np.flatnonzero(table.index >= self.cut)
        if len(called):
            lines[called[0] + 1] += "  ← the cut"
        return "\n".join(lines)
