"""What a solve is given besides the model, and what it returns."""

from __future__ import annotations

import math
import time
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from enum import StrEnum
from itertools import takewhile
from typing import TypeVar

from .arrays import Floats

DEFAULT_TIME_LIMIT = 60.0
"""Seconds for a solve that seeks a global proof, and so might otherwise never end."""

Item = TypeVar("Item")


class Status(StrEnum):
    """Why a solve stopped, and so what may be claimed for its answer."""

    OPTIMAL = "optimal"
    """Proven globally optimal, to the backend's tolerance."""
    LOCAL = "local"
    """A fixed or stationary point of a non-convex model; a better point may exist."""
    FEASIBLE = "feasible"
    """The point meets the constraints; nothing more is known."""
    TIME_LIMIT = "time_limit"
    ITERATION_LIMIT = "iteration_limit"
    INACCURATE = "inaccurate"
    """The backend stopped, but its answer did not pass the check on residuals."""
    INFEASIBLE = "infeasible"
    """Proven to have no feasible point."""
    UNBOUNDED = "unbounded"
    FAILED = "failed"
    """No point was found, and nothing was proven."""


@dataclass(frozen=True)
class Settings:
    deadline: float = math.inf
    """On the ``time.time`` clock, which worker processes share."""
    verbose: bool = False
    tolerance: float = 1e-12
    """Newton's method stops when it expects to gain less than this."""

    @classmethod
    def within(cls, time_limit: float | None, verbose: bool = False) -> Settings:
        return cls(math.inf if time_limit is None else time.time() + time_limit, verbose)

    @property
    def seconds_left(self) -> float:
        return max(self.deadline - time.time(), 0.0)

    @property
    def expired(self) -> bool:
        return self.seconds_left == 0

    def in_time(self, items: Iterable[Item]) -> Iterator[Item]:
        """The items, until the deadline."""
        return takewhile(lambda _: not self.expired, items)

    def unless_late(self, status: Status) -> Status:
        """The status of an unfinished solve."""
        return Status.TIME_LIMIT if self.expired else status


NO_LIMIT = Settings()


@dataclass(frozen=True, eq=False)
class Result:
    """A backend's answer, in plain arrays so that it pickles. It also starts the next solve."""

    status: Status
    point: Floats | None = None
    """The coefficients followed by the intercept."""
    objective: float = math.inf
    bound: float | None = None
    """A proven lower bound on the objective."""
    multiplier: float | None = None
    """The price of the budget row."""
    solver: str = ""
    iterates: tuple[Floats, ...] = ()
    """The points that an outer loop passed through."""
    history: tuple[float, ...] = ()
    """The objective at each of them."""
    multipliers: tuple[float, ...] = ()
    """The price of each budget row."""

    def priced(self, multipliers: Floats) -> Result:
        prices = tuple(multipliers.tolist())
        return replace(self, multipliers=prices, multiplier=prices[0] if len(prices) == 1 else None)

    def times(self, unit: float) -> Result:
        """The result of the same program with its objective that many times as large."""
        return replace(
            self,
            objective=unit * self.objective,
            bound=None if self.bound is None else unit * self.bound,
            multiplier=None if self.multiplier is None else unit * self.multiplier,
            multipliers=tuple(unit * each for each in self.multipliers),
            history=tuple(unit * each for each in self.history),
        )

    def mapped(self, change: Callable[[Floats], Floats]) -> Result:
        """With its point and its iterates in other coordinates."""
        point = None if self.point is None else change(self.point)
        return replace(self, point=point, iterates=tuple(map(change, self.iterates)))

    @property
    def has_point(self) -> bool:
        return self.point is not None

    @property
    def coef(self) -> Floats:
        assert self.point is not None
        return self.point[:-1]
