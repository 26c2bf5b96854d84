"""Linear rows that stand in for a user's rows, which Newton's method cannot see.

A backend finds the allowed β nearest to a given one. If the allowed set is convex, it all lies
beyond the plane through that point which faces the given β. Such planes only guide a start.
"""

from dataclasses import replace

import numpy as np

from roc_opt.algorithms.continuous.starts import lone_starts
from roc_opt.arrays import Floats
from roc_opt.models.region import is_empty
from roc_opt_solvers.backend import COLD, Backend
from roc_opt_solvers.kinds import Kind
from roc_opt_solvers.losses import Hinge
from roc_opt_solvers.program import Regulariser, RowProgram
from roc_opt_solvers.result import Result, Settings, Status

MOST_CUTS = 12
NEAR = 0.01


def guided_start(
    program: RowProgram, backend: Backend, neighbour: Result, settings: Settings
) -> Result:
    """The best start, as the region closes in on what the user's rows allow."""
    region, spread = program.region, program.X.var(axis=0)
    metric = np.diag(np.where(spread > 0, spread, 1.0))
    for cuts in range(MOST_CUTS + 1):
        start = lone_starts(replace(program, region=region), neighbour, settings)[0]
        assert start.point is not None
        nearest = _nearest(program, backend, settings, metric, start.coef)
        if nearest is None:
            break
        normal, length = metric @ (nearest - start.coef), start.coef @ metric @ start.coef
        distance = float(normal @ (nearest - start.coef))
        # A little slack keeps two planes from closing on an equality with no interior.
        floor = normal @ nearest - 0.1 * NEAR * np.sqrt(length * distance)
        region = replace(
            region,
            rows=np.vstack([region.rows, normal]),
            row_lower=np.append(region.row_lower, floor),
            row_upper=np.append(region.row_upper, np.inf),
        )
        if distance <= NEAR**2 * length or cuts == MOST_CUTS or is_empty(region):
            return Result(Status.FEASIBLE, np.append(nearest, start.point[-1]))
    return start


def _nearest(
    program: RowProgram, backend: Backend, settings: Settings, metric: Floats, coef: Floats
) -> Floats | None:
    if Kind.QP not in backend.kinds:
        return None
    # One row that is all intercept keeps b in the model, and costs nothing at b = 1.
    X, one, distance = 0 * program.X[:1], np.ones(1), Regulariser(metric, coef, 0 * coef)
    rest = Hinge(), distance, program.region, program.builders
    found = backend.solve(RowProgram(X, one, one[None], one[:0], *rest), COLD, settings)
    return found.coef if found.status in (Status.OPTIMAL, Status.LOCAL) else None
