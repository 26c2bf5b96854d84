"""Smooth convex programs with many columns, solved together.

There a Hessian costs as much as dozens of gradients, and the gradients of a whole curve cost little
more than one. So all its points share one Hessian, as a guide to their quasi-Newton steps. Single
precision takes most steps; the last ones and the proof are in double precision.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.linalg import lapack, solve_triangular

from roc_opt.arrays import Floats
from roc_opt_solvers.backend import Backend
from roc_opt_solvers.direct import DirectBackend
from roc_opt_solvers.direct.quadratic import is_free
from roc_opt_solvers.direct.together import Batch, Metric, Table, minimise_together
from roc_opt_solvers.program import MarginProgram
from roc_opt_solvers.result import Result, Settings, Status

MANY_COLUMNS, FEWEST_POINTS = 100, 3
USUAL_CURVATURE = 0.03
ROUGH, SINGLE = 3e-4, 1e-13
"""The gains at which the shared Hessian is taken, and at which single precision ends."""
ROOM = 0.01
"""The bound on the decrement is loose, so the steps go on to this share of the tolerance."""


def suits_joint_convex(programs: Sequence[MarginProgram], backend: Backend) -> bool:
    first = programs[0]
    return (
        isinstance(backend, DirectBackend)
        and len(programs) >= FEWEST_POINTS
        and first.X.shape[1] >= MANY_COLUMNS
        and first.loss.smooth
        and is_free(first)
        and not first.has_budget
        and bool(first.regulariser.diagonal.all())
    )


def joint_solutions(programs: Sequence[MarginProgram], settings: Settings) -> list[Result]:
    """Each is "optimal" if its Newton decrement is proven to be within the tolerance."""
    first = programs[0]
    batch, penalty = Batch(Table(first, np.float32), programs, first.loss), first.regulariser

    def moved(points: Floats, metric: Metric, tolerance: float) -> tuple[Floats, Floats]:
        # A step that overflows is rejected.
        with np.errstate(over="ignore", invalid="ignore"):
            return minimise_together(batch, points, metric, replace(settings, tolerance=tolerance))

    squares = sum(np.einsum("i,ij,ij->j", each, rows, rows) for rows, each in batch.table.classes)
    metric = Metric.of_diagonal(USUAL_CURVATURE * squares + np.append(penalty.diagonal, 0))
    points, _ = moved(np.tile(np.append(penalty.center, 0), (len(programs), 1)), metric, ROUGH)
    hessian = batch.table.hessian(_shared_curvatures(batch, points), settings)
    metric = metric if settings.expired else Metric.of(hessian)
    points, _ = moved(points, metric, SINGLE)
    batch.table = Table(first, np.float64)
    points, objectives = moved(points, metric, ROOM * settings.tolerance)
    is_proven = _decrement_bounds(batch, points) <= settings.tolerance
    return [
        Result(Status.OPTIMAL if proven else Status.FEASIBLE, point, float(objective))
        for point, objective, proven in zip(points, objectives, is_proven, strict=True)
    ]


def _curvatures(batch: Batch, which: int, points: Floats) -> Floats:
    """The curvature of each rule's cost on each row of a class."""
    blocks = [batch.loss.derivatives(z)[2] for *_, z in batch.table.blocks(which, points)]
    return np.asarray(batch.costs[which][:, None] * np.hstack(blocks))


def _shared_curvatures(batch: Batch, points: Floats) -> list[Floats]:
    """For each class, the mean curvature of its rows, in which every rule has the same say."""
    parts = [_curvatures(batch, which, points) for which in (0, 1)]
    totals = 1e-100 + sum(parts[k] @ weight for k, (_, weight) in enumerate(batch.table.classes))
    return [(np.mean(totals) / totals) @ each / len(points) for each in parts]


def _decrement_bounds(batch: Batch, points: Floats) -> Floats:
    """Once b is solved away, a convex loss can only add to the penalty's Hessian."""
    root, is_singular = lapack.dpotrf(batch.penalty.quadratic.T, lower=True)
    if is_singular:
        return np.full(len(points), np.inf)
    gradients, with_b = batch.at(points, np.arange(len(points)))[1], np.zeros_like(points)
    for which, (rows, weight) in enumerate(batch.table.classes):
        with_b += (_curvatures(batch, which, points) * (weight * rows[:, -1])) @ rows
    move = gradients[:, -1] / np.maximum(with_b[:, -1], 1e-100)
    left = (gradients - move[:, None] * with_b)[:, :-1]
    left = solve_triangular(root, left.T, lower=True, check_finite=False)
    return np.asarray((left * left).sum(axis=0) + move * gradients[:, -1])
