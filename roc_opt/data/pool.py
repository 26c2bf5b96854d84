"""The cases that may set a threshold: independent of each other, and of the rows that fit."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from roc_opt.arrays import Bools, Floats, Indices
from roc_opt.data.copies import find_copies
from roc_opt.data.dataset import Dataset
from roc_opt.data.holdout import mixed_seed
from roc_opt.errors import InputError


@dataclass(frozen=True, eq=False)
class Pool:
    """One random case of each group. Without groups, all cases, but one for all exact copies."""

    data: Dataset
    cases: Floats  # (rows,): how many of each row's cases are in the pool
    family: Indices  # (rows,): its group or set of copies, or −1

    @classmethod
    def of(cls, data: Dataset, random_state: Any, among: Bools | bool = True) -> Self:
        """A group's case is drawn from those of its rows that are `among` the wanted ones."""
        family = data.groups
        if family is None:
            family = np.full(len(data.cases), -1)
            if len(data.source.used) == 1:  # In one column, copies cannot be told from ties.
                return cls(data, data.cases, family)
            used = np.flatnonzero(data.cases)
            pattern, copied = find_copies(data if len(used) == len(family) else data.take(used))
            family[used[copied]] = pattern[copied]
        rows = np.flatnonzero((family >= 0) & (data.cases > 0) & among)
        if not len(rows):
            return cls(data, data.cases, family)
        rows = rows[np.argsort(family[rows], kind="stable")]
        sizes = np.bincount(family[rows], data.cases[rows]).astype(np.int64)
        sizes = sizes[sizes > 0]
        drawn = np.random.default_rng(mixed_seed(random_state, sizes)).integers(sizes)
        chosen = data.cases[rows].cumsum().searchsorted(sizes.cumsum() - sizes + drawn, "right")
        cases = data.cases.copy()
        cases[rows] = 0
        cases[rows[chosen]] = 1
        return cls(data, cases, family)

    @property
    def counted(self) -> Dataset:
        """All the rows, with the pool's cases as their counts."""
        return self.data if self.cases is self.data.cases else replace(self.data, counts=self.cases)

    @property
    def remark(self) -> str:
        """For an error that says how many cases there are."""
        if self.cases is self.data.cases:
            return ""
        return f" (one for each {'set of copies' if self.data.groups is None else 'group'})"

    def held(self, cases: Floats) -> Dataset:
        if not np.bincount(self.data.positive, cases, 2).all():
            raise InputError("There are too few groups: one row of each leaves a class empty.")
        return replace(self.data.part(cases), groups=None)

    def rest(self, held: Floats) -> Floats:
        """The cases that may fit the score: none shares a group with a held-out one."""
        taken = self.family[(held > 0) & (self.family >= 0)]
        rest = (self.data.cases - held) * ~np.isin(self.family, taken)
        if not np.bincount(self.data.positive, rest, 2).all():
            raise InputError(
                "There are too few groups: those that are not held out lack one of the classes."
            )
        return rest
