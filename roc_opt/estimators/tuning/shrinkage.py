"""How far the constrained rules may stray from logistic regression.

In each fold the rules start at the logistic fit, and the pull towards it is loosened in steps. A
loose pull is chosen only if it gains on the held-out rows beyond their noise. Otherwise the pull
stays firm, and the centre moves towards the mean of the folds' loose rules, which varies far less
than any one of them. How far it moves depends on the evidence that the logistic model is wrong.
"""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from roc_opt.algorithms.continuous.centred_start import challenged
from roc_opt.algorithms.continuous.rivals import rival_directions
from roc_opt.arrays import Floats
from roc_opt.curves.thresholds import threshold_at_fpr
from roc_opt.data.folds import Fold
from roc_opt.data.sample import Sample
from roc_opt.data.weights import effective_rows
from roc_opt.estimators.training import Solved, Training
from roc_opt.estimators.tuning.choice import Choice, FoldRules
from roc_opt.estimators.tuning.evidence import misfit
from roc_opt.estimators.tuning.pilot import Pilot, events, usual_prior
from roc_opt.estimators.tuning.ridge import PRIORS, USUAL_PRIOR, RidgeSearch, ridge
from roc_opt.estimators.tuning.rows import TOLERANCE, TuningRows, smooth_program
from roc_opt.models.goals import FprBudget
from roc_opt.models.penalty import Penalty
from roc_opt.parallel import run_tasks
from roc_opt.problems.constrained import ConstrainedProblem, reachable_budget
from roc_opt.problems.weighted import WeightedProblem, weighted_goal
from roc_opt_solvers.direct.newton import solve_smooth
from roc_opt_solvers.losses import Logistic, Loss, Sigmoid
from roc_opt_solvers.result import Result, Settings, Status

STRENGTHS = np.array([np.inf, 3.0, 0.3, 0.03, 0.003, 0.0003])
LOGISTIC, FIRM, LOOSE = 0, 1, slice(3, None)
WIDTH = 4.0
"""A sigmoid judges the two classes at cuts 1 apart. At this width, that gap hardly biases it."""
STANDARD_ERRORS, ERRORS_WITHOUT_MISFIT = 1.2, 3.0
"""The held-out gain that it takes to leave the firm pull; more where events are few."""
HALF_TRUST = 8.0
"""The events for each degree of freedom at which the centre moves halfway to the folds' rules."""
SOME_MISFIT, CLEAR_MISFIT, LEAST_MOVE = 1.0, 2.5, 0.3
"""With no misfit the centre makes only that share of its move, and with a clear one all of it."""
FEWEST_EVENTS = 10
PRIOR_STEPS = 3
MOST_ANCHORS = 5
NEGLIGIBLE_SHARE = 0.05
"""A looser pull that keeps all but this share of the best gain does about as well."""


def tune_shrinkage(
    training: Training,
    alphas: Floats,
    loss: Loss,
    may_keep_logistic: bool = False,
    fewest_events: int = FEWEST_EVENTS,
) -> Choice:
    """The penalty for the loss, or else the logistic fit itself if that is allowed and best."""
    sample, rows = training.sample, TuningRows.of_features(training)
    width = one_logit(loss)
    prior, pilot = prior_and_pilot(training, rows, width)
    keep_logistic = Choice(
        Logistic(), ridge(sample, [weighted_goal(sample, 0.5)], prior), keeps_logistic_fit=True
    )
    if not rows.folds or rows.settings.expired:
        return keep_logistic if may_keep_logistic else Choice(loss, pilot.penalty(STRENGTHS[FIRM]))

    anchors = _anchors(alphas)
    fold_pilots = [
        Pilot.fit(rows.sample.take(train), prior, width, rows, near=pilot)
        for train, _ in rows.folds
    ]
    coefs, held_out = _cross_validate(training, rows, fold_pilots, anchors, loss)
    trust = 1 / (1 + HALF_TRUST * pilot.degrees_of_freedom / events(sample))
    doubt = misfit(rows.sample, pilot.point, prior, anchors)
    errors = STANDARD_ERRORS if doubt > SOME_MISFIT else ERRORS_WITHOUT_MISFIT
    best = held_out.choose(errors / trust, may_keep_logistic)
    trust *= float(np.interp(doubt, [0, CLEAR_MISFIT], [LEAST_MOVE, 1]))
    if may_keep_logistic and events(sample) < fewest_events:
        best = LOGISTIC
    fold_rules, table = FoldRules(rows, coefs[:, :, best], anchors), held_out.table(best)
    if best == LOGISTIC:
        return replace(keep_logistic, fold_rules=fold_rules, table=table)

    strength = STRENGTHS[best]
    if best == FIRM:
        strength = 1 / trust
        blends = [
            each.blend(own[:, LOOSE], trust) for each, own in zip(fold_pilots, coefs, strict=True)
        ]
        moves = np.array(blends) - [each.center for each in fold_pilots]
        fold_rules = replace(fold_rules, coef=fold_rules.coef + moves[:, None])
    penalty = pilot.penalty(float(strength), pilot.blend(coefs[:, :, LOOSE], trust))
    return Choice(loss, penalty, fold_rules, table)


def solve_choice(
    training: Training,
    alphas: Floats,
    choice: Choice,
    formulation: str = "auto",
    start: Floats | None = None,
) -> Solved:
    """A constrained problem for each α, or else the one logistic fit for them all."""
    sample, how = training.sample, (choice.loss, choice.penalty)
    if choice.keeps_logistic_fit:
        goal = weighted_goal(sample, 0.5)
        problem, solution = training.solve(WeightedProblem, [goal], *how, start=start)
        return problem * len(alphas), solution * len(alphas)
    goals = [reachable_budget(sample, choice.loss, alpha) for alpha in alphas]
    start = None if start is None else start * one_logit(choice.loss)
    return training.solve(ConstrainedProblem, goals, *how, formulation, start)


@dataclass(frozen=True, eq=False)
class HeldOut:
    """How often each held-out positive is found at each strength, over the anchors."""

    found: Floats
    """Shape (positives, strengths)."""
    weight: Floats

    def gain(self, over: int) -> tuple[Floats, Floats]:
        """Each strength's gain in TPR over the given one, and its paired standard error."""
        if not len(self.weight):
            return np.zeros(len(STRENGTHS)), np.zeros(len(STRENGTHS))
        gains = self.found - self.found[:, [over]]
        mean = np.average(gains, axis=0, weights=self.weight)
        variance = np.average((gains - mean) ** 2, axis=0, weights=self.weight)
        return mean, np.sqrt(variance / effective_rows(self.weight))

    def choose(self, standard_errors: float, may_keep_logistic: bool) -> int:
        gain, error = self.gain(FIRM)
        proven = gain > standard_errors * error
        proven[LOGISTIC] &= may_keep_logistic
        if not proven.any():
            return FIRM
        best = int(np.where(proven, gain, -np.inf).argmax())
        # The final fit has more rows than a fold, so take the loosest that does about as well.
        shortfall, error = self.gain(best)
        allowed = np.maximum(error, NEGLIGIBLE_SHARE * gain[best])
        return int(np.flatnonzero(proven & (shortfall >= -allowed))[-1])

    def table(self, best: int) -> pd.DataFrame:
        gain, error = self.gain(LOGISTIC)
        table = pd.DataFrame({"l2": STRENGTHS, "tpr_gain": gain, "standard_error": error})
        return table.assign(chosen=table.index == best)


def one_logit(loss: Loss) -> float:
    """The length of margin over which the loss does what the logistic does over one unit."""
    return 1.0 if loss.convex else loss.width if isinstance(loss, Sigmoid) else Sigmoid.width


def prior_and_pilot(training: Training, rows: TuningRows, width: float) -> tuple[float, Pilot]:
    """Standardised columns have a usual ridge, which the rows move; for others it is searched."""
    # However short the time, the logistic fit is finished: it is the least that a user gets.
    prior, near, unhurried = (
        USUAL_PRIOR,
        None,
        replace(rows, settings=Settings(tolerance=TOLERANCE)),
    )
    if training.standardised:
        prior = usual = usual_prior(training.sample)
        for _ in range(PRIOR_STEPS):
            near = Pilot.fit(rows.sample, prior, width, unhurried, near)
            if rows.settings.expired:
                return prior, near
            prior = near.evident_prior
        prior = float(np.sqrt(prior * usual))
    elif rows.folds:
        goals = [weighted_goal(training.sample, 0.5)]
        prior = float(PRIORS[RidgeSearch.run(rows, Logistic(), goals, training).best])
    return prior, Pilot.fit(rows.sample, prior, width, unhurried, near)


def _anchors(alphas: Floats) -> Floats:
    """The few α at which the folds are fitted, spread over the grid."""
    inner = np.unique(alphas[alphas < 1].clip(0.002, 0.9)) if alphas.min() < 1 else np.array([0.9])
    if len(inner) <= MOST_ANCHORS:
        return inner
    return inner.take(((np.arange(MOST_ANCHORS) + 0.5) * len(inner) / MOST_ANCHORS).astype(int))


def _cross_validate(
    training: Training, rows: TuningRows, pilots: list[Pilot], anchors: Floats, loss: Loss
) -> tuple[Floats, HeldOut]:
    """The folds' rules, shape (folds, anchors, strengths, features), and how they did."""
    tasks = [
        (rows, fold, pilot.penalty(1.0), loss, alpha)
        for fold, pilot in zip(rows.folds, pilots, strict=True)
        for alpha in anchors
    ]
    paths = run_tasks(_loosen, tasks, training.n_jobs, "tuning", training.verbose)
    by_fold = [paths[k : k + len(anchors)] for k in range(0, len(paths), len(anchors))]
    coefs = np.array([[path[0] for path in fold] for fold in by_fold])
    found = np.vstack([np.mean([path[1] for path in fold], axis=0) for fold in by_fold])
    return coefs, HeldOut(found, np.concatenate([fold[0][2] for fold in by_fold]))


def _loosen(
    rows: TuningRows, fold: Fold, pull: Penalty, loss: Loss, alpha: float
) -> tuple[Floats, Floats, Floats]:
    """One fold's rule at each strength, which held-out positives it finds, and their weights."""
    train, test, settings = rows.sample.take(fold[0]), rows.sample.take(fold[1]), rows.settings
    program = smooth_program(train, FprBudget(alpha), loss, pull, rows.region)
    center = program.regulariser.center
    result, coefs = Result(Status.FEASIBLE, np.append(center, 0.0)), [center]
    for strength in STRENGTHS[1:]:
        looser = replace(program, regulariser=program.regulariser.scaled(strength))
        result = solve_smooth(looser, result, settings)
        if strength == STRENGTHS[-1]:
            result = challenged(looser, result, rival_directions(program), settings)
        coefs.append(result.coef)

    # A test fold of one class can set no cut, and so says nothing.
    scored = test.positive & (not test.positive.all())
    found = np.zeros((np.count_nonzero(scored), len(coefs)))
    for k, scores in enumerate(np.array(coefs) @ test.X.T if scored.any() else []):
        cuts = threshold_at_fpr(scores, test.positive, test.weight, _nearby(alpha, test))
        found[:, k] = (scores[scored] > cuts[:, None]).mean(axis=0)
    return np.array(coefs), found, test.weight[scored]


def _nearby(alpha: float, test: Sample) -> Floats:
    """The FPRs that these rows can hardly tell from α. Averaging over them steadies the TPR."""
    error = np.sqrt(alpha * (1 - alpha) / effective_rows(test.weight[~test.positive]))
    return alpha + min(2 * error, 0.4 * alpha, 0.1 * (1 - alpha)) * np.linspace(-1, 1, 9)
