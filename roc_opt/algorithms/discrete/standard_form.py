"""A problem on standardised columns, with the scale of a 0/1 rule set to suit the solvers.

The 0/1 loss sees only the direction of (β, b). If the limits on β allow 0, a short enough rule
meets all that do not pass through 0, so only those are kept: they form a cone.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.optimize import linprog

from roc_opt.algorithms.discrete.directions.coordinates import Table, standardise
from roc_opt.algorithms.discrete.directions.rules import widen
from roc_opt.algorithms.discrete.directions.terms import Terms, reduce_goals
from roc_opt.arrays import Floats
from roc_opt.models.builders import Builders
from roc_opt.models.goals import Goal
from roc_opt.models.penalty import Penalty
from roc_opt.models.statement import Statement
from roc_opt_solvers.conditioning import Frame
from roc_opt_solvers.program import Region, Regulariser

MOST_WIDENING = 1e9
"""In rows² × features. On more, it costs more than the fit, and the rows leave a rule no room."""
REACH = 100.0
"""The largest 0/1 coefficient. It keeps margins well above the solvers' absolute tolerances."""


@dataclass(frozen=True, eq=False, repr=False)
class _ScaledPenalty(Penalty):
    """A penalty after a change of units, which gives each column its own l1 strength."""

    arrays: Regulariser | None = None

    def regulariser(self, n_features: int) -> Regulariser:
        assert self.arrays is not None
        return self.arrays

    def __call__(self, coef: Floats | list[float]) -> float:
        return self.regulariser(len(coef)).value(np.asarray(coef, dtype=float))


@dataclass(frozen=True, eq=False)
class StandardForm:
    """``statement`` has the rows with weight; its rule w is the user's unit × frame.leave(w)."""

    statement: Statement
    table: Table
    frame: Frame
    unit: float

    @classmethod
    def of(cls, stated: Statement, keep_limits: bool = False) -> "StandardForm":
        """``keep_limits`` is for a model that may get rows to which the rule's length matters."""
        stated = replace(stated.weighted_rows(), builders=Builders())
        table = standardise(stated.sample, signs_of(stated.region))
        frame = Frame(table.centre, table.scale)
        program = frame.apply(stated.row_program())
        region, unit = program.region, 1.0
        if stated.loss.counts_rows and allows_zero(region) and not keep_limits:
            region = cone_of(region)
        elif stated.loss.counts_rows:
            unit = 1.0 if allows_zero(region) else _least_size(region)
            bounds = np.abs(np.r_[region.lower, region.upper])
            if keep_limits and (widest := bounds[np.isfinite(bounds)].max(initial=0.0)):
                unit = widest / REACH if np.isfinite(bounds).all() else max(unit, widest / REACH)
            sides = {name: side / unit for name, side in _sides(region).items()}
            region = Region(rows=region.rows, **sides)
        sample = replace(stated.sample, X=program.X)
        penalty = _ScaledPenalty(arrays=program.regulariser)
        return cls(
            replace(stated, sample=sample, penalty=penalty, region=region), table, frame, unit
        )

    def terms(self, goal: Goal) -> Terms:
        return reduce_goals([goal], self.statement.sample.positive, self.statement.sample.weight)[0]

    def enter(self, point: Floats) -> Floats:
        return self.frame.enter(point) / self.unit

    def leave(self, point: Floats) -> Floats:
        return self.frame.leave(point) * self.unit

    def zero_one_rules(self, vector: Floats, stated: Region) -> list[Floats]:
        """A 0/1 rule in the user's units; first, if it is allowed, its twin of widest margin."""
        if len(self.table.z) ** 2 * np.count_nonzero(vector) > MOST_WIDENING:
            return [scaled_into(stated, self.leave(vector))]
        wide = scaled_into(self.statement.region, widen(self.table, vector))
        vectors = [wide, vector] if self.statement.region.violation(wide[:-1]) < 1e-12 else [vector]
        return [scaled_into(stated, self.leave(each)) for each in vectors]


def allows_zero(region: Region) -> bool:
    return bool((region.inequalities[1] <= 0).all())


def is_cone(region: Region) -> bool:
    return not region.inequalities[1].any()


def cone_of(region: Region) -> Region:
    """The limits that pass through 0, of a region that allows 0."""
    sides = {
        name: np.where(side == 0, 0.0, np.inf if "upper" in name else -np.inf)
        for name, side in _sides(region).items()
    }
    return Region(rows=region.rows, **sides)


def signs_of(region: Region) -> Floats | None:
    """1, −1 or 0 for each coefficient, if its sign is all that the region asks of a direction."""
    cone = cone_of(region)
    signs: Floats = (cone.lower == 0) * 1.0 - (cone.upper == 0)
    only_signs = len(cone.inequalities[1]) == np.count_nonzero(signs)
    return signs if allows_zero(region) and only_signs else None


def scaled_into(region: Region, point: Floats) -> Floats:
    """The nearest multiple of the rule that meets the limits which do not pass through 0."""
    rows, floor = region.inequalities
    values = rows @ point[:-1]
    matters = floor * values > 0
    ratios, values = floor[matters] / values[matters], values[matters]
    least, most = ratios[values > 0].max(initial=0.0), ratios[values < 0].min(initial=np.inf)
    return point * float(min(max(1.0, least), most))


def _sides(region: Region) -> dict[str, Floats]:
    return {name: getattr(region, name) for name in ("lower", "upper", "row_lower", "row_upper")}


def _least_size(region: Region) -> float:
    """The least ‖β‖∞ in the region; 1 if it is empty."""
    rows, floor = region.inequalities
    size, identity = float(floor.max()), np.eye(len(region.lower))
    within = np.c_[np.r_[identity, -identity], -np.ones(2 * len(identity))]
    least = linprog(
        np.r_[np.zeros(len(identity)), 1.0],
        np.r_[np.c_[-rows, np.zeros(len(rows))], within],
        np.r_[-floor / size, np.zeros(len(within))],
        bounds=(None, None),
    ).fun
    return size * least if least else 1.0
