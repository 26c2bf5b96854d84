"""The most sensitive point score on some yes-or-no items, as a problem to solve or export."""

from __future__ import annotations

import time
from collections.abc import Sequence
from dataclasses import replace
from os import PathLike
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from roc_opt.algorithms.discrete.points.exact import (
    MOST_CANDIDATES,
    is_searchable,
    search_exactly,
    tpr_ceiling,
)
from roc_opt.algorithms.discrete.points.quick import Merit, search_quickly
from roc_opt.arrays import Floats, Indices
from roc_opt.data.arguments import read_choice, read_rate, refuse_unused
from roc_opt.data.dataset import Dataset
from roc_opt.data.inputs import Label, TableLike
from roc_opt.data.sample import Sample
from roc_opt.errors import InputError, TooLargeError
from roc_opt.models.cards import Patterns, PointLimits
from roc_opt.models.goals import FprBudget
from roc_opt.models.penalty import Penalty
from roc_opt.models.region import read_region
from roc_opt.models.statement import Statement, ZeroOne
from roc_opt.problems.deadlines import read_settings, with_default_time_limit
from roc_opt.problems.solution import FEASIBILITY, Solution
from roc_opt_solvers.choice import choose_backend
from roc_opt_solvers.kinds import Kind
from roc_opt_solvers.result import NO_LIMIT, Result, Settings, Status

if TYPE_CHECKING:
    from pyomo.environ import ConcreteModel

MOST_ANSWERS = 20_000_000


def check_provable(rows: int, items: int) -> None:
    if rows * items > MOST_ANSWERS:
        raise TooLargeError(
            f"A proof takes at most {MOST_ANSWERS:,} rows × items, and there are {rows:,} × "
            f'{items:,}. List fewer items, or use search="quick".'
        )


class PointScoreProblem:
    """minimise 1 − TPR subject to FPR ≤ α, over whole points for at most ``max_items`` items.

    A ``Solution`` has the points as ``coef``, and says positive where they add up to more than
    ``-intercept``. The rates are those of these rows, with no allowance for overfitting.

    Parameters
    ----------
    X : table of shape (rows, items)
        The answers, as 0 and 1 or booleans.
    y : array of shape (rows,)
        The labels.
    alpha : float
        The bound on the false-positive rate.
    max_items, max_points : int
        At most this many items have points, each from −max_points to max_points.
    required : list of int
        The positions of the items whose points must not be 0.
    signs : array of shape (items,), optional
        +1 for points of at least 0, −1 for at most 0, and 0 for either.
    sample_weight, counts : array of shape (rows,), optional
        How much each row matters, and how many cases it stands for.
    pos_label : optional
        The positive label; not needed for 0/1, ±1, booleans, yes/no and true/false.
    """

    def __init__(
        self,
        X: TableLike,
        y: ArrayLike,
        alpha: float = 0.1,
        max_items: int = 5,
        max_points: int = 5,
        *,
        required: Sequence[int] = (),
        signs: ArrayLike | None = None,
        sample_weight: ArrayLike | None = None,
        counts: ArrayLike | None = None,
        pos_label: Label = None,
    ) -> None:
        sample = Dataset.read(X, y, sample_weight, counts=counts, pos_label=pos_label).sample()
        if not np.isin(sample.X, (0, 1)).all():
            raise InputError("X must hold only 0 and 1. PointScoreClassifier makes such items.")
        size = sample.X.shape[1]
        given = np.zeros(size) if signs is None else np.asarray(signs)
        if given.shape != (size,) or not np.isin(given, (-1, 0, 1)).all():
            raise InputError(f"signs must be +1, −1 or 0 for each of the {size} items.")
        if not np.iterable(required) or not set(required) <= set(range(size)):
            raise InputError(f"required must list positions of items, from 0 to {size - 1}.")
        needed = np.isin(np.arange(size), list(required))
        group = np.where(needed, needed.cumsum() - 1, -1)
        self._state(sample, PointLimits(max_items, max_points, given.astype(int), group), alpha)

    @classmethod
    def of(cls, sample: Sample, limits: PointLimits, alpha: float) -> PointScoreProblem:
        problem = cls.__new__(cls)
        problem._state(sample, limits, alpha)
        return problem

    def _state(self, sample: Sample, limits: PointLimits, alpha: float) -> None:
        self.alpha, self.limits = read_rate("alpha", alpha), limits
        weights = sample.weight * ~sample.positive, sample.weight * sample.positive
        self.patterns = Patterns.of(sample.X > 0, *weights)
        region = read_region((limits.lower, limits.upper), None, len(limits.signs))
        goal = FprBudget(self.alpha)
        self.statement = Statement(sample, goal, ZeroOne(), Penalty(), region, limits.max_items)

    def solve(
        self,
        formulation: str = "auto",
        solver: str = "auto",
        time_limit: float | None = None,
        *,
        verbose: bool = False,
    ) -> Solution:
        """The best card with a proof, or else the best that was found and a bound.

        Parameters
        ----------
        formulation : "search", "milp" or "auto"
            The search is far quicker. "auto" takes it unless it is too large or a solver is named.
        solver : str
            For the MILP: a Pyomo solver from ``available_solvers()``, or ``"auto"``.
        time_limit : float, optional
            Seconds; 60 if none is given.
        verbose : bool
            Whether to show the MILP solver's log.
        """
        began, settings = time.perf_counter(), read_settings(time_limit, verbose)
        settings, fits = with_default_time_limit(settings), is_searchable(self.limits)
        if read_choice("formulation", formulation, ("auto", "search", "milp")) == "auto":
            formulation = "search" if fits and solver == "auto" else "milp"
        if formulation == "search":
            refuse_unused("on the search", solver=solver != "auto", verbose=verbose)
            if not fits:
                raise TooLargeError(
                    "The search takes cards up to five items of 5 points, or six of 3, from "
                    f"at most {MOST_CANDIDATES:,} items. Ask for less, or use the MILP."
                )
            result = search_exactly(
                self.patterns, self.limits, self.alpha, self._start(settings), settings
            )
        else:
            result = self._solve_milp(solver, settings)
        return Solution.from_result(self.statement, result, time.perf_counter() - began)

    def to_pyomo(self) -> ConcreteModel:
        """The MILP, with named, documented components. ``coef`` holds the points."""
        from roc_opt.models.point_milp import point_milp

        self._check_milp_size()
        start = self.patterns.rule(self._start(), self.alpha)
        return point_milp(self.patterns, self.limits, self.alpha, start)

    def _check_milp_size(self) -> None:
        from roc_opt.problems.milp import MOST_CELLS

        if (cells := self.patterns.answers.size) > MOST_CELLS:
            raise TooLargeError(
                f"The MILP takes at most {MOST_CELLS:,} distinct rows × items, and there are "
                f"{cells:,}. Give fewer items or rows."
            )

    def write(self, path: str | PathLike[str]) -> None:
        """Write the model of ``to_pyomo`` to an ``.lp``, ``.mps`` or ``.nl`` file."""
        from roc_opt.problems.export import file_format, write_model

        file_format(path, self.statement)
        write_model(self.to_pyomo(), path)

    def solution_from(self, model: ConcreteModel) -> Solution:
        """The card in an exported model that you have solved, recounted on this problem.

        Its status is at best ``"feasible"``, since the model may have been changed.
        """
        from roc_opt.problems.export import read_point

        return self.recounted(read_point(model).round(), "user")

    def recounted(self, point: Floats, solver: str) -> Solution:
        lacks = self.limits.lacking(np.flatnonzero(point[:-1]))
        result = Result(Status.INACCURATE if lacks else Status.FEASIBLE, point, solver=solver)
        return Solution.from_result(self.statement, result, 0.0)

    def _start(self, settings: Settings = NO_LIMIT) -> Indices:
        return search_quickly(
            self.patterns, self.limits, Merit.at_cut(self.alpha), settings=settings
        )

    def _solve_milp(self, solver: str, settings: Settings) -> Result:
        from roc_opt.problems.export import read_point
        from roc_opt_solvers.pyomo_backend import PyomoBackend

        backend = choose_backend(solver, Kind.MILP)
        assert isinstance(backend, PyomoBackend)
        if backend.seconds_to_start(*self.patterns.answers.shape) >= settings.seconds_left:
            self._check_milp_size()
            card = self.patterns.rule(self._start(settings), self.alpha)
            return Result(Status.TIME_LIMIT, card, bound=0.0, solver=backend.name)
        model = self.to_pyomo()
        points = [read_point(model)]
        claim = backend.solve_model(model, settings, warm_start=True)
        if claim.point is not None:
            # Whole points and a cut of our own are free of the solver's tolerances.
            points.append(self.patterns.rule(claim.point[:-1].round().astype(int), self.alpha))
        cards = [self.recounted(point, backend.name) for point in points]
        best = min(cards, key=lambda card: (card.status != Status.FEASIBLE, card.objective))
        bound = 1 - float(tpr_ceiling(self.patterns.shares.T[:, None], self.alpha)[0])
        # A card in hand that beats the solver's bound refutes it.
        if claim.bound is not None and claim.bound <= best.objective + FEASIBILITY:
            bound = max(bound, claim.bound)
        status = Status.TIME_LIMIT if claim.status == Status.TIME_LIMIT else Status.FEASIBLE
        status = Status.OPTIMAL if best.objective <= bound + FEASIBILITY else status
        return replace(claim, status=status, point=best.point, bound=max(bound, 0.0))

    def __repr__(self) -> str:
        rows, items = self.statement.sample.X.shape
        return (
            f"PointScoreProblem({rows:,} × {items:,}, alpha={self.alpha:g}, "
            f"max_items={self.limits.max_items}, max_points={self.limits.max_points})"
        )
