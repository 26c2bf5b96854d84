"""The logistic fit towards which the tuned constrained rules are pulled."""

from dataclasses import dataclass

import numpy as np

from roc_opt.arrays import Floats
from roc_opt.data.sample import Sample
from roc_opt.estimators.training import Training
from roc_opt.estimators.tuning.ridge import ENOUGH_EVENTS, ridge
from roc_opt.estimators.tuning.rows import TuningRows, events, smooth_program
from roc_opt.models.penalty import Penalty
from roc_opt.problems.weighted import weighted_goal
from roc_opt_solvers.backend import COLD
from roc_opt_solvers.direct.newton import LEAST_CURVATURE, solve_smooth
from roc_opt_solvers.direct.smooth import SmoothFunction, without_intercept
from roc_opt_solvers.losses import Logistic
from roc_opt_solvers.result import Result, Status


def usual_prior(training: Training) -> float:
    """scikit-learn's default ridge, or more where events are few. For standardised columns."""
    return max(1.0, ENOUGH_EVENTS * training.n_features / events(training.sample))


@dataclass(frozen=True, eq=False)
class Pilot:
    """A logistic fit, in units in which a given width is one logit.

    The metric is the fit's mean Hessian, so the pull is firmest where the data are surest.
    """

    point: Floats
    """(β, b) in logits."""
    center: Floats
    metric: Floats
    degrees_of_freedom: float

    @classmethod
    def fit(
        cls,
        sample: Sample,
        prior: float,
        width: float,
        rows: TuningRows,
        near: Floats | None = None,
    ) -> "Pilot":
        goal = weighted_goal(sample, 0.5)
        penalty = ridge(sample, [goal], prior)
        program = smooth_program(sample, goal, Logistic(), penalty, rows.region)
        start = COLD if near is None else Result(Status.FEASIBLE, near)
        point = solve_smooth(program, start, rows.settings).point
        assert point is not None
        full = SmoothFunction(program).at(point, sample.X @ point[:-1]).hessian()
        hessian = without_intercept(full)
        # Large collinear columns would lose the ridge to rounding.
        hessian += np.diag((LEAST_CURVATURE * full.diagonal()[:-1] - penalty.l2).clip(min=0))
        freedom = len(hessian) - penalty.l2 * np.trace(np.linalg.inv(hessian))
        metric = hessian / goal.risk(1.0, 1.0) / width**2
        return cls(point, point[:-1] * width, metric, max(float(freedom), 1.0))

    @property
    def evident_prior(self) -> float:
        """One step towards the ridge under which the rows are likeliest."""
        coef = self.point[:-1]
        return (self.degrees_of_freedom + 1) / (float(coef @ coef) + 0.5)

    def penalty(self, strength: float, center: Floats | None = None) -> Penalty:
        return Penalty(
            strength, center=self.center if center is None else center, metric=self.metric
        )

    def blend(self, coefs: Floats, share: float) -> Floats:
        """The centre moved this share of the way to the mean of some directions, (…, features)."""
        rules = np.vstack([self.center, coefs.reshape(-1, len(self.center))])
        lengths = np.sqrt(((rules @ self.metric) * rules).sum(axis=1)) + 1e-300
        mean = (rules[1:] / lengths[1:, None]).mean(axis=0) * lengths[0]
        return np.asarray((1 - share) * self.center + share * mean)
