"""How far the constrained rules may stray from logistic regression.

In each fold the rules start at the logistic fit, and the pull towards it is loosened in steps. A
loose pull is chosen only if it gains on the held-out rows beyond their noise. Otherwise the pull
stays firm, and the centre moves towards the mean of the folds' loose rules, which varies far less
than any one of them. How far it moves depends on the evidence that the logistic model is wrong.
"""

from dataclasses import replace

import numpy as np

from roc_opt.algorithms.continuous.rivals import rival_directions
from roc_opt.algorithms.continuous.starts import challenged
from roc_opt.arrays import Floats, Indices
from roc_opt.data.weights import effective_rows
from roc_opt.estimators.training import MANY_FEATURES, Solved, Training
from roc_opt.estimators.tuning.choice import Choice, FoldRules
from roc_opt.estimators.tuning.fold_fits import FoldFits
from roc_opt.estimators.tuning.held_out import HeldOut, anchors_of
from roc_opt.estimators.tuning.misfit import misfit
from roc_opt.estimators.tuning.pilot import Pilot, usual_prior
from roc_opt.estimators.tuning.ridge import (
    MOST_FOR_HESSIANS,
    USUAL_PRIOR,
    RidgeSearch,
    logistic_choice,
    tune_ridge,
)
from roc_opt.estimators.tuning.rows import TOLERANCE, TuningRows, events, smooth_program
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
    # With so few events for so many features, the rules could hardly leave the logistic fit.
    most = MOST_FOR_HESSIANS if rows.region is None else MANY_FEATURES
    is_hopeless = sample.X.shape[1] > max(most, events(sample) / 2)
    if (is_hopeless and may_keep_logistic) or not rows.has_time_for_hessians:
        return _in_haste(training, rows, loss, may_keep_logistic)
    prior, pilot = prior_and_pilot(training, rows, width)
    keep_logistic = logistic_choice(sample, prior)
    firm = Choice(loss, pilot.penalty(STRENGTHS[FIRM]))
    if not rows.folds:
        return keep_logistic if may_keep_logistic else firm

    anchors, tried = anchors_of(alphas), None
    if not rows.settings.expired:
        tried = _cross_validate(training, rows, pilot, prior, anchors, loss)
    # Folds that were fitted apart and cut short are still near the fit to all rows.
    if tried is None or (rows.settings.expired and not _are_together(rows, loss)):
        hasty = _tuned_logistic(training, rows)
        return hasty if may_keep_logistic else replace(firm, fold_rules=hasty.fold_rules)
    fold_pilots, coefs, held_out = tried
    trust = 1 / (1 + HALF_TRUST * pilot.degrees_of_freedom / events(sample))
    doubt = misfit(rows.sample, pilot.point, prior, anchors)
    errors = STANDARD_ERRORS if doubt > SOME_MISFIT else ERRORS_WITHOUT_MISFIT
    best = _choose(held_out, errors / trust, may_keep_logistic)
    trust *= float(np.interp(doubt, [0, CLEAR_MISFIT], [LEAST_MOVE, 1]))
    if may_keep_logistic and events(sample) < fewest_events:
        best = LOGISTIC
    fold_rules, table = FoldRules(rows, coefs[:, :, best], anchors), held_out.table(STRENGTHS, best)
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


def _tuned_logistic(training: Training, rows: TuningRows) -> Choice:
    goals = [weighted_goal(training.sample, 0.5)]
    return replace(tune_ridge(training, Logistic(), goals, rows), keeps_logistic_fit=True)


def _in_haste(training: Training, rows: TuningRows, loss: Loss, may_keep_logistic: bool) -> Choice:
    """The logistic fit with a ridge from the folds, or else a firm and plain pull towards it."""
    choice = _tuned_logistic(training, rows)
    if may_keep_logistic:
        return choice
    if choice.start is None:
        return Choice(loss, choice.penalty, choice.fold_rules)
    # A standardised column's mean curvature under the logistic loss is at most ¼.
    width = one_logit(loss)
    pull = Penalty(float(STRENGTHS[FIRM]) / 4 / width**2, center=choice.start[:-1] * width)
    return Choice(loss, pull, choice.fold_rules)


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
        goal, start = weighted_goal(sample, 0.5), choice.start if start is None else start
        problem, solution = training.solve(WeightedProblem, [goal], *how, start=start)
        return problem * len(alphas), solution * len(alphas)
    goals = [reachable_budget(sample, choice.loss, alpha) for alpha in alphas]
    start = None if start is None else start * one_logit(choice.loss)
    return training.solve(ConstrainedProblem, goals, *how, formulation, start)


def _choose(held_out: HeldOut, standard_errors: float, may_keep_logistic: bool) -> int:
    gain, error = held_out.gain(FIRM)
    proven = gain > standard_errors * error
    proven[LOGISTIC] &= may_keep_logistic
    if not proven.any():
        return FIRM
    best = int(np.where(proven, gain, -np.inf).argmax())
    # The final fit has more rows than a fold, so take the loosest that does about as well.
    shortfall, error = held_out.gain(best)
    allowed = np.maximum(error, NEGLIGIBLE_SHARE * gain[best])
    return int(np.flatnonzero(proven & (shortfall >= -allowed))[-1])


def one_logit(loss: Loss) -> float:
    """The length of margin over which the loss does what the logistic does over one unit."""
    return 1.0 if loss.convex else loss.width if isinstance(loss, Sigmoid) else Sigmoid.width


def prior_and_pilot(training: Training, rows: TuningRows, width: float) -> tuple[float, Pilot]:
    """Standardised columns have a usual ridge, which the rows move; for others it is searched."""
    # However short the time, the logistic fit is finished: it is the least that a user gets.
    prior, start = USUAL_PRIOR, None
    unhurried = replace(rows, settings=Settings(tolerance=TOLERANCE))
    if training.standardised:
        prior = usual = usual_prior(training)
        for _ in range(PRIOR_STEPS):
            near = Pilot.fit(rows.sample, prior, width, unhurried, start)
            if rows.settings.expired:
                return prior, near
            prior, start = near.evident_prior, near.point
        prior = float(np.sqrt(prior * usual))
    # Many columns that share their noise, as genes do, need a weak ridge to cancel it.
    if rows.folds and (rows.fits_together or not training.standardised):
        search = RidgeSearch.run(rows, Logistic(), [weighted_goal(training.sample, 0.5)], training)
        if search.is_sound:
            best, start = float(search.priors[search.best]), search.mean_point
            prior = float(np.sqrt(prior * best)) if training.standardised else best
    return prior, Pilot.fit(rows.sample, prior, width, unhurried, start)


def _are_together(rows: TuningRows, loss: Loss) -> bool:
    return rows.fits_together and isinstance(loss, Sigmoid)


def _cross_validate(
    training: Training, rows: TuningRows, pilot: Pilot, prior: float, anchors: Floats, loss: Loss
) -> tuple[list[Pilot], Floats, HeldOut]:
    """The folds' logistic fits, their rules (folds, anchors, strengths, features), and how those
    did. With many features, the loosest strengths are tried only if they may gain."""
    if _are_together(rows, loss):
        assert isinstance(loss, Sigmoid)
        fits = FoldFits.near(pilot.point, rows, prior / effective_rows(rows.sample.weight))
        path = fits.loosening(anchors, STRENGTHS[1:], loss)
        coefs, held_out = HeldOut.while_gaining(rows, path, anchors, LOOSE.start + 1)
        return [replace(pilot, center=center) for center in coefs[:, 0, LOGISTIC]], coefs, held_out
    pilots = [
        Pilot.fit(rows.sample.take(train), prior, one_logit(loss), rows, pilot.point)
        for train, _ in rows.folds
    ]
    tasks = [
        (rows, train, own.penalty(1.0), loss, alpha)
        for (train, _), own in zip(rows.folds, pilots, strict=True)
        for alpha in anchors
    ]
    paths = run_tasks(_loosen, tasks, training.n_jobs, "tuning", training.verbose)
    coefs = np.reshape(paths, (len(pilots), len(anchors), len(STRENGTHS), -1))
    return pilots, coefs, HeldOut.of(rows, coefs, anchors)


def _loosen(rows: TuningRows, train: Indices, pull: Penalty, loss: Loss, alpha: float) -> Floats:
    """One fold's rule at each strength."""
    assert pull.center is not None
    if rows.settings.expired:
        return np.tile(pull.center, (len(STRENGTHS), 1))
    program = smooth_program(rows.sample.take(train), FprBudget(alpha), loss, pull, rows.region)
    center, settings = program.regulariser.center, rows.settings
    result, coefs = Result(Status.FEASIBLE, np.append(center, 0.0)), [center]
    for strength in STRENGTHS[1:]:
        looser = replace(program, regulariser=program.regulariser.scaled(strength))
        result = solve_smooth(looser, result, settings)
        if strength == STRENGTHS[-1]:
            result = challenged(looser, result, rival_directions(program), settings)
        coefs.append(result.coef)
    return np.array(coefs)
