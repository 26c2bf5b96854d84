"""The data of a point score's problem: patterns of answers, and limits on the points.

A card is a vector p of whole points, one for each item. A row with the answers x has the total
xᵀp, and is called positive if that is above the card's cut.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from roc_opt.arrays import Bools, Floats, Indices
from roc_opt.cuts.steps import Steps, best_cut
from roc_opt.data.arguments import read_count
from roc_opt.errors import InputError, TooLargeError

# Past these a card is no longer added up by hand.
MOST_ITEMS, MOST_POINTS = 20, 20


@dataclass(frozen=True, eq=False)
class Patterns:
    """Rows with equal answers, merged.

    Attributes:
        answers: Shape (patterns, items).
        shares: Each pattern's share of the negatives and of the positives, shape (patterns, 2).
    """

    answers: Bools
    shares: Floats

    @classmethod
    def of(cls, answers: Bools, *weights: Floats) -> "Patterns":
        """From each row's answers, and its weight as a negative and as a positive."""
        first, pattern = distinct_rows(answers)
        sums = np.column_stack([np.bincount(pattern, each) for each in weights])
        return cls(answers[first], sums / sums.sum(axis=0))

    def totals(self, points: Indices) -> Indices:
        used = np.flatnonzero(points)
        return self.answers[:, used] @ points[used]

    def best_cut(self, points: Indices, alpha: float) -> int:
        """The highest of the cuts that give the most true positives with FPR ≤ α."""
        steps = Steps.of(self.totals(points).astype(float), 0.0)
        fpr, tpr = steps.totals(self.shares.T)
        cut = best_cut(-tpr, fpr, alpha)
        return int(steps.edges[steps.called[cut]] - 1 if cut else steps.edges[1])

    def rule(self, points: Indices, alpha: float) -> Floats:
        """The card at its best cut, as the (β, b) of any other linear rule."""
        return np.append(points, -self.best_cut(points, alpha)).astype(float)


@dataclass(frozen=True, eq=False)
class PointLimits:
    """lower ≤ p ≤ upper; at most ``max_items`` are not 0; and one is not 0 in each required group.

    ``group`` numbers the required groups from 0, and is −1 for an item in none of them.
    """

    max_items: int
    max_points: int
    signs: Indices
    group: Indices

    def __post_init__(self) -> None:
        for name, most in (("max_items", MOST_ITEMS), ("max_points", MOST_POINTS)):
            if read_count(name, getattr(self, name)) > most:
                raise TooLargeError(f"{name} is {getattr(self, name):,}, and the limit is {most}.")
        if self.n_groups > self.max_items:
            raise InputError(
                f"{self.n_groups} items are required, but max_items is {self.max_items}."
            )

    @cached_property
    def lower(self) -> Indices:
        return np.where(self.signs > 0, 0, -self.max_points)

    @cached_property
    def upper(self) -> Indices:
        return np.where(self.signs < 0, 0, self.max_points)

    @property
    def n_groups(self) -> int:
        return int(self.group.max(initial=-1)) + 1

    def lacking(self, used: list[int] | Indices) -> list[int]:
        """The required groups that have none of these items."""
        return sorted(set(range(self.n_groups)) - set(self.group[used].tolist()))


def distinct_rows(flags: Bools) -> tuple[Indices, Indices]:
    """The first row of each distinct kind, and each row's kind."""
    packed = np.ascontiguousarray(np.packbits(flags, axis=1))
    packed = np.pad(packed, ((0, 0), (0, int(not packed.shape[1]))))  # Keys cannot be empty.
    keys = packed.view(f"V{packed.shape[1]}")[:, 0]
    _, first, kind = np.unique(keys, return_index=True, return_inverse=True)
    return first, kind
