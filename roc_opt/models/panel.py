"""The sets of columns that a rule may use.

A panel holds the required columns, at most ``max_features`` in all, and costs at most ``max_cost``.
A required column takes its place and is paid for, even if its coefficient comes out as 0. A column
counts once, however many features its categories, blanks and codes give.
"""

import math
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations, islice
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from roc_opt.arrays import Bools, Floats, Indices
from roc_opt.data.arguments import ROUNDING, read_positive, refuse_unused
from roc_opt.data.header import Header
from roc_opt.errors import InputError

Columns: TypeAlias = Sequence[Hashable] | None
Costs: TypeAlias = ArrayLike | Mapping[Hashable, float] | None


@dataclass(frozen=True, eq=False)
class PanelLimits:
    """``required`` and ``costs`` have an entry for each column."""

    required: Bools
    costs: Floats
    max_cost: float
    columns: Indices | None = None
    """Each feature's column, unless each is its own."""


@dataclass(frozen=True, eq=False)
class Panels:
    """Its methods take and give features."""

    n_features: int
    max_features: int | None
    given: PanelLimits | None

    @cached_property
    def limits(self) -> PanelLimits:
        free = PanelLimits(np.zeros(self.n_features, dtype=bool), np.zeros(self.n_features), 0.0)
        return self.given or free

    @cached_property
    def columns(self) -> Indices:
        return np.arange(self.n_features) if self.limits.columns is None else self.limits.columns

    @cached_property
    def size(self) -> int:
        """No panel has more features."""
        if self.given is None:
            return min(self.max_features or self.n_features, self.n_features)
        costs, required, sizes = self.given.costs, self.given.required, np.bincount(self.columns)
        affordable = ~required & (costs + costs @ required <= self.given.max_cost * ROUNDING)
        most = (self._filled(np.argsort(costs)) & ~required).sum()
        return int(sizes @ required + np.sort(sizes * affordable)[::-1][:most].sum())

    def needed(self, used: Bools) -> Bools:
        """The columns of these features, and the required ones."""
        needed = self.limits.required.copy()
        needed[self.columns[used]] = True
        return needed

    def excess(self, used: Bools) -> float:
        """By how much their columns pass the limit on number or cost."""
        return self._excess(self.needed(used))

    def filled(self, order: Indices) -> Bools:
        """The panel that takes each feature's column in turn, if there is room for it."""
        return self._filled(self.columns[order])[self.columns]

    def largest(self, most: int) -> list[Indices] | None:
        """The panels that have no room for another column; None if there are over ``most``."""
        limits = self.limits
        if self.given is None:
            ways = map(np.array, combinations(range(self.n_features), self.size))
            return list(ways) if math.comb(self.n_features, self.size) <= most else None
        optional = [j for j in np.argsort(-limits.costs, kind="stable") if not limits.required[j]]
        axes = np.eye(len(limits.costs), dtype=bool)

        def grown(panel: Bools, rest: list[int]) -> Iterator[Bools]:
            rest = [j for j in rest if self._excess(panel | axes[j]) == 0]
            whole = panel | axes[rest].any(axis=0)
            if self._excess(whole) == 0:
                yield whole
            else:
                for k, j in enumerate(rest):
                    yield from grown(panel | axes[j], rest[k + 1 :])

        # Some of these lie within others, so more are looked at than may be kept.
        found = list(islice(grown(limits.required, optional), 3 * most + 1))
        if len(found) > 3 * most:
            return None
        full = [each for each in found if all(self._excess(each | a) > 0 for a in axes[~each])]
        return [np.flatnonzero(each[self.columns]) for each in full] if len(full) <= most else None

    def on(self, kept: Bools) -> "Panels":
        """The same limits on some of the features."""
        if self.given is None:
            return replace(self, n_features=int(kept.sum()))
        own, columns = np.unique(self.columns[kept], return_inverse=True)
        limits = PanelLimits(self.given.required[own], self.given.costs[own], self.given.max_cost)
        return Panels(len(columns), self.max_features, replace(limits, columns=columns))

    def _excess(self, columns: Bools) -> float:
        limits = self.limits
        overspent = float(limits.costs @ columns) / (limits.max_cost * ROUNDING or 1.0)
        overspent -= limits.max_cost > 0
        return max(int(columns.sum()) - (self.max_features or len(columns)), overspent, 0.0)

    def _filled(self, order: Indices) -> Bools:
        panel = self.limits.required.copy()
        for j in order:
            if not panel[j]:
                panel[j] = True
                panel[j] = self._excess(panel) == 0
        return panel


def read_panel(
    header: Header,
    max_features: int | None,
    required: Any,
    costs: Any,
    max_cost: Any,
    columns: Indices | None = None,
) -> PanelLimits | None:
    """Columns are named, or numbered from 0. A mapping of costs may leave out the free columns.

    ``columns`` gives each feature's position in the header, unless each is its own column.
    """
    if (costs is None) != (max_cost is None):
        raise InputError("Give costs and max_cost together: each column's cost, and the budget.")
    if costs is None and max_features is None:
        refuse_unused("without max_features or max_cost", required=required is not None)
        return None
    columns = np.arange(header.width) if columns is None else columns
    if required is None and costs is None and len(set(columns)) == len(columns):
        return None
    is_required = np.zeros(header.width, dtype=bool)
    listed = [required] if np.isscalar(required) else [] if required is None else required
    is_required[[_position(header, "required", each) for each in listed]] = True
    budget = 0.0 if max_cost is None else read_positive("max_cost", max_cost)
    limits = PanelLimits(is_required, _read_costs(header, costs), budget, columns)
    panels = Panels(len(columns), max_features, limits).on(np.ones(len(columns), bool))
    if panels.excess(np.zeros(len(columns), bool)) > 0:
        raise InputError("The required columns alone pass max_features or max_cost.")
    if panels.size == 0:
        raise InputError(f"Every column costs more than max_cost, which is {budget:g}.")
    return panels.given


def _read_costs(header: Header, costs: Any) -> Floats:
    message = f"costs must be a finite number ≥ 0 for each of the {header.width} columns."
    if hasattr(costs, "items"):
        by_position = {_position(header, "costs", name): cost for name, cost in costs.items()}
        costs = [by_position.get(j, 0.0) for j in range(header.width)]
    try:
        values = np.zeros(header.width) if costs is None else np.array(costs, dtype=float)
    except (TypeError, ValueError) as error:
        raise InputError(message) from error
    if values.shape != (header.width,) or not (np.isfinite(values) & (values >= 0)).all():
        raise InputError(message)
    return values


def _position(header: Header, option: str, column: Any) -> int:
    if (position := header.position(column)) is None:
        raise InputError(f"{option} holds {column!r}, which is no column's name or position.")
    return position
