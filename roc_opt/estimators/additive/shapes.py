"""The shapes that a column's table may take, in groups that each get one prior variance.

A curve is a straight line, plus a logarithm if the column is skewed, plus a wiggle. The wiggle's
prior is a Matérn-3/2 covariance over the knots.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from roc_opt.arrays import Floats
from roc_opt.data.columns import Column
from roc_opt.estimators.additive.evidence import Group
from roc_opt.estimators.additive.single_precision import Singles
from roc_opt.features.knots import Spread, unit_range
from roc_opt.features.tables import Axis, Curve, Levels, Lookup, look_up, totals

WIGGLE_RATE, PAIR_RATE = 4.0, 10.0
"""The larger, the rougher the shapes that the prior expects."""
MOST_LEVELS, MOST_PAIRED_LEVELS = 200, 12
NEGLIGIBLE = 1e-9


@dataclass(frozen=True, eq=False)
class Placed:
    """An axis, where the training rows lie on it, and each entry's share of their weight."""

    axis: Axis
    lookup: Lookup
    mass: Floats

    @classmethod
    def of(cls, axis: Axis, column: Column, weight: Floats) -> "Placed":
        lookup = axis.locate({axis.column: column})
        return cls(axis, lookup, totals(lookup, weight / weight.sum(), axis.size))

    def shapes(self, root: Floats) -> Floats:
        """Uncorrelated shapes of mean 0 with the prior root rootᵀ, the largest first.

        Their variances add up to 1. Entries that the root leaves out, or that no row has, are 0.
        """
        mass = self.mass[: len(root)]
        centred = root - mass @ root / mass.sum()
        if isinstance(self.axis, Levels):
            centred[mass == 0] = 0.0
        sizes, turns = np.linalg.eigh(centred.T * mass @ centred)
        kept = np.flatnonzero(sizes > NEGLIGIBLE * max(sizes[-1], NEGLIGIBLE))[::-1]
        shapes = np.zeros((len(self.mass), len(kept)))
        shapes[: len(root)] = centred @ turns[:, kept] / np.sqrt(sizes[kept].sum() / mass.sum())
        return shapes

    def at_rows(self, shapes: Floats) -> Singles:
        return look_up(self.lookup, shapes).astype(np.float32)

    def group(self, kind: str, shapes: Floats) -> Group:
        return Group.new(self.axis, kind, shapes, self.at_rows(shapes))


@dataclass(frozen=True, eq=False)
class TrainingColumn:
    position: int
    column: Column
    weight: Floats
    levels: list[str] | None

    @cached_property
    def spread(self) -> Spread:
        numbers = self.column.numbers_or_nan()
        present = ~np.isnan(numbers)
        return Spread.of(numbers[present], self.weight[present])

    def groups(self, n_knots: int, most_wiggles: int) -> list[Group]:
        """What the column may add to a score by itself."""
        if self.levels is not None:
            placed = self._categories(MOST_LEVELS)
            return [placed.group("trend", placed.shapes(np.eye(placed.axis.size)))]
        knots = self.spread.knots(n_knots)
        placed = Placed.of(Curve(self.position, knots), self.column, self.weight)
        line, logarithm = self.spread.line(knots), self.spread.logarithm(knots)
        trend = line if logarithm is None else logarithm
        roots = [("trend", trend[:, None])]
        if logarithm is not None:
            roots.append(("raw", line[:, None]))
        if len(knots) > 2:
            # With the trend taken out of the wiggle, a straight column has no use for one.
            wiggle, mass = self._smooth(knots, WIGGLE_RATE), np.sqrt(placed.mass[:-1, None])
            straight = np.column_stack([np.ones(len(knots)), trend])
            wiggle -= straight @ np.linalg.lstsq(mass * straight, mass * wiggle)[0]
            roots.append(("wiggle", wiggle))
        if self.column.blank.any():
            roots.append(("trend", np.eye(placed.axis.size)[:, -1:]))
        return [placed.group(kind, placed.shapes(root)[:, :most_wiggles]) for kind, root in roots]

    def side(self, n_knots: int) -> tuple[Placed, Floats]:
        """A coarser axis for pairs, and its shapes."""
        if self.levels is not None:
            placed = self._categories(MOST_PAIRED_LEVELS)
            return placed, placed.shapes(np.eye(placed.axis.size))
        knots = self.spread.knots(n_knots)
        placed = Placed.of(Curve(self.position, knots), self.column, self.weight)
        return placed, placed.shapes(self._smooth(knots, PAIR_RATE))

    def _categories(self, most: int) -> Placed:
        """The commonest of those that these rows have."""
        assert self.levels is not None
        every = Placed.of(Levels(self.position, tuple(self.levels)), self.column, self.weight)
        mass = every.mass[: len(self.levels)]
        kept = np.sort(np.argsort(-mass, kind="stable")[: min(most, np.count_nonzero(mass))])
        if len(kept) == len(mass):
            return every
        axis = Levels(self.position, tuple(self.levels[k] for k in kept))
        return Placed.of(axis, self.column, self.weight)

    def _smooth(self, knots: Floats, rate: float) -> Floats:
        """A root of the covariance, with the knots placed halfway between rank and value."""
        places = (unit_range(self.spread.ranks(knots)) + self.spread.line(knots)) / 2
        distance = rate * np.abs(places[:, None] - places)
        sizes, turns = np.linalg.eigh((1 + distance) * np.exp(-distance))
        return np.asarray(turns * np.sqrt(sizes.clip(min=0)))
