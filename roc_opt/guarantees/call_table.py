"""What a rule calls the rows of each label."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from roc_opt.arrays import Indices
from roc_opt.data.dataset import Dataset
from roc_opt.display import Report
from roc_opt.guarantees.estimates import LEVEL, proportion
from roc_opt.guarantees.rates import UNDECIDED
from roc_opt.inference.cases import LEAST_GROUPS


@dataclass(frozen=True, eq=False, repr=False)
class CallTable(Report):
    """The calls by true label.

    Attributes
    ----------
    counts, shares : DataFrame
        A row for each label and a column for each call: the cases, and their share of that label.
    """

    table: pd.DataFrame
    training: bool

    @classmethod
    def of(cls, calls: Indices, data: Dataset, may_leave_undecided: bool, training: bool) -> Self:
        labels, rows = dict(enumerate(data.labels.by_code.tolist())), {}
        for code, label in labels.items():
            base = data.weight * (data.codes == code)
            units = base if data.groups is None else np.bincount(data.groups, base)
            is_few = data.groups is not None and np.count_nonzero(units) < LEAST_GROUPS
            for call, name in (
                labels | {UNDECIDED: "undecided"} if may_leave_undecided else labels
            ).items():
                figures = np.full(3, np.nan)
                if base.any():
                    tally = proportion(data, calls == call, base)
                    figures = np.ravel([tally.rate, *tally.interval(LEVEL)])
                    figures[1:] = np.nan if training or is_few else figures[1:]
                rows[label, name] = [round(data.cases @ ((calls == call) & (base > 0))), *figures]
        table = pd.DataFrame(list(rows.values()), columns=["count", "share", "low", "high"])
        return cls(
            table.set_index(pd.MultiIndex.from_tuples(rows, names=["label", "call"])), training
        )

    @property
    def counts(self) -> pd.DataFrame:
        return self._square("count")

    @property
    def shares(self) -> pd.DataFrame:
        return self._square("share")

    def to_frame(self) -> pd.DataFrame:
        """A row for each label and call, with the share's 95% interval (``low``, ``high``)."""
        return self.table

    def _square(self, column: str) -> pd.DataFrame:
        labels, calls = (self.table.index.unique(level) for level in range(2))
        return pd.DataFrame(self.table[column].to_numpy().reshape(len(labels), -1), labels, calls)

    def _heading(self) -> str:
        if self.training:
            return "Calls by true label, on rows that include training rows (optimistic)."
        return "Calls by true label. Low and high are 95% intervals for the share."

    def _shown(self) -> tuple[str, pd.DataFrame]:
        return self._heading(), self.table
