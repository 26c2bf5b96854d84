"""The answer to one problem."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pandas as pd

from roc_opt.arrays import Floats
from roc_opt.data.header import Header
from roc_opt.data.inputs import TableLike
from roc_opt.data.numbers import read_matrix
from roc_opt.errors import InputError
from roc_opt.features.encoding import Encoding
from roc_opt.models.statement import Statement
from roc_opt_solvers.result import Result, Status

FEASIBILITY = 1e-6


@dataclass(frozen=True, eq=False, repr=False)
class Solution:
    """A rule f(x) = xᵀβ + b, and what is known of it.

    ``problem.rule(solution)`` makes it a ``Rule``, which can be printed and saved.

    Attributes
    ----------
    coef : array of shape (features,)
        β; NaN if the solve found no rule.
    intercept : float
        b.
    objective : float
        The problem's objective, recounted from ``coef`` and ``intercept``.
    bound : float or None
        A proven lower bound on the objective of any feasible rule.
    status : Status
        A string enum: ``"optimal"`` only with a proof, ``"local"`` for a converged DC or sigmoid
        run, ``"time_limit"``, ``"infeasible"`` and so on.
    solver : str
        The backend that gave the rule.
    seconds : float
        The wall time. Problems that are solved together as a curve share theirs equally.
    violation : float
        The most by which the rule breaks a constraint, recounted.
    multiplier : float or None
        The Lagrange multiplier of the budget, where the backend gives one.
    history : tuple of float
        The objective at the start of the DC loop and after each of its steps.
    iterates : array of shape (steps + 1, features + 1)
        The rules (β, b) that ``history`` speaks of.
    value : float or None
        The rates that the problem optimises, counted on its rows with no loss or penalty.
    unmet : tuple of str
        If no rule was found: constraints that could not be met together, though without any one
        of them the rest could. That is proven only if the status is ``"infeasible"``.
    """

    coef: Floats
    intercept: float
    objective: float
    bound: float | None
    status: Status
    solver: str
    seconds: float
    violation: float
    multiplier: float | None
    history: tuple[float, ...]
    iterates: Floats
    header: Header | None = None
    multipliers: tuple[float, ...] = ()
    value: float | None = None
    unmet: tuple[str, ...] = ()
    checks: tuple[tuple[str, float, float, bool, float], ...] = ()
    encoding: Encoding | None = None

    @classmethod
    def from_result(cls, statement: Statement, result: Result, seconds: float) -> Solution:
        """Recount a result on the problem as stated, and drop any claim that does not hold."""
        status, bound, size = result.status, result.bound, statement.n_features + 1
        if result.point is None:
            point, objective, violation = np.full(size, np.nan), np.inf, np.nan
        else:
            point = result.point.copy()
            # Undoing a change of scale can leave a coefficient a last digit past its bound.
            point[:-1] = point[:-1].clip(statement.region.lower, statement.region.upper)
            objective, violation = statement.recount(point)
            bound = None if bound is None else min(bound, objective)
            claimed = status in (Status.OPTIMAL, Status.LOCAL, Status.FEASIBLE)
            if claimed and not violation <= FEASIBILITY:
                status = Status.INACCURATE
        iterates = np.reshape(result.iterates, (-1, size))
        known = bound, status, result.solver, seconds, violation, result.multiplier
        return cls(
            point[:-1],
            float(point[-1]),
            objective,
            *known,
            result.history,
            iterates,
            statement.sample.header,
            result.multipliers or (() if result.multiplier is None else (result.multiplier,)),
        )

    @property
    def constraints(self) -> pd.DataFrame:
        """Each constraint's true ``value`` on the rows, its ``limit``, and whether it is ``met``.

        ``price`` is what the objective would gain for each unit by which the limit is loosened; it
        is NaN where it would mean nothing: short of an optimum, and under the 0/1 loss or a ψ that
        nothing keeps from counting.
        """
        kinds = {"value": float, "limit": float, "met": bool, "price": float}
        table = pd.DataFrame(list(self.checks), columns=["constraint", *kinds])
        return table.astype(kinds).set_index("constraint")

    @property
    def has_rule(self) -> bool:
        """False if the problem is infeasible, or the solve found no rule."""
        return bool(np.isfinite(self.intercept))

    @property
    def point(self) -> Floats:
        """(β, b) as one vector."""
        return np.append(self.coef, self.intercept)

    @property
    def gap(self) -> float | None:
        """How far the objective may be above the optimum, if a bound is known."""
        return None if self.bound is None else self.objective - self.bound

    def decision_function(self, X: TableLike) -> Floats:
        """f(x) for each row of X, shape (rows,); above 0 is positive. Frames match by name."""
        if self.encoding is not None:
            X = self.encoding(X)
        elif self.header and self.header.names:
            X = self.header.select(X)
        matrix = read_matrix(X)
        if matrix.shape[1] != len(self.coef):
            raise InputError(f"X has {matrix.shape[1]} columns, but the rule has {len(self.coef)}.")
        scores: Floats = matrix @ self.coef + self.intercept
        return scores

    def __repr__(self) -> str:
        if self.unmet:
            return f"Solution(status='{self.status}', cannot meet {' and '.join(self.unmet)})"
        bound = "" if self.bound is None else f", bound={self.bound:.6g}"
        coef = np.array2string(self.coef, precision=4, threshold=8, separator=", ")
        return (
            f"Solution(status='{self.status}', objective={self.objective:.6g}{bound}, "
            f"solver={self.solver!r}, coef={coef}, intercept={self.intercept:.4g})"
        )
