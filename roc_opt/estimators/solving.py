"""The problems of a curve under a tuner's choice, on all rows and in the folds."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from roc_opt.arrays import Floats, Indices
from roc_opt.cuts.limits import at_fpr
from roc_opt.estimators.cutting import scored_by
from roc_opt.estimators.training import Solved, Training
from roc_opt.estimators.tuning.choice import Choice, FoldRules
from roc_opt.models.statement import Statement
from roc_opt.parallel import run_tasks
from roc_opt.problems.constrained import ConstrainedProblem, reachable_budget
from roc_opt.problems.problem import Problem
from roc_opt.problems.rates import RateProblem
from roc_opt.problems.solution import Solution
from roc_opt.problems.together import solve_together
from roc_opt.problems.weighted import WeightedProblem, weighted_goal
from roc_opt.progress import progress
from roc_opt.rates import fpr, tpr
from roc_opt_solvers.result import Settings

HIGHEST_CAP = 0.95
ROUNDS, STEP = 4, 0.7
"""Each round moves a segment's cap by this power of the factor by which its FPR is off."""
FURTHEST = 1.6
"""A cap stays within this factor of its α, as one that does not bind could grow for ever."""


def solve_curve(
    training: Training, alphas: Floats, choice: Choice, formulation: str = "auto"
) -> Solved:
    """A constrained problem for each α, or else the one logistic fit for them all."""
    sample, how = training.sample, (choice.loss, choice.penalty)
    if choice.keeps_logistic_fit:
        goal = weighted_goal(sample, 0.5)
        problem, solution = training.solve(WeightedProblem, [goal], *how, start=choice.start)
        return problem * len(alphas), solution * len(alphas)
    if training.capped_segments:
        caps = alphas if choice.loss.reaches_zero else alphas.clip(0.5 / len(sample.X), HIGHEST_CAP)
        shown = progress(caps.tolist(), "solving", training.verbose)
        problems, solutions = zip(
            *(_levelled(training, c, choice, formulation) for c in shown), strict=True
        )
        return training.checked(list(problems), list(solutions))
    goals = [reachable_budget(sample, choice.loss, alpha) for alpha in alphas]
    return training.solve(ConstrainedProblem, goals, *how, formulation)


def _levelled(
    training: Training, alpha: float, choice: Choice, formulation: str
) -> tuple[Problem, Solution]:
    """One rule under a cap in each segment.

    A smooth FPR is not the true one, and a small segment is overfitted more than a large one. So
    a tuned fit moves the caps until one threshold suits them all, and keeps its best round.
    """
    sample, members, rounds = training.sample, training.capped_segments, []
    caps, centre = np.full(len(members), alpha), choice.penalty.center
    start = None if choice.fold_rules is None or centre is None else np.append(centre, 0.0)
    for _ in range(1 if start is None else ROUNDS):
        limits = [fpr(rows, name=f"segment {k}") <= caps[k] for k, rows in enumerate(members)]
        problem = RateProblem(
            sample.X,
            sample.positive,
            maximize=tpr(),
            subject_to=limits,
            loss=choice.loss,
            penalty=choice.penalty,
            sample_weight=sample.weight,
        )
        free = problem.statement
        limited = training.statement(free.sample, free.goal, free.loss, free.penalty)
        problem.statement = replace(limited, own_weight=free.own_weight)
        (solution,) = solve_together(
            [problem.statement], formulation, training.solver, training.settings, start=start
        )
        if not solution.has_rule:
            break
        start, scored = solution.point, scored_by(training, solution.coef, choice.fold_rules, alpha)
        cut = scored.steps.above(at_fpr(scored, alpha, members))
        rounds.append((scored.rates(sample.positive, new=False)[cut], problem, solution))
        spent = np.array([scored.rates(rows & ~sample.positive, new=True)[cut] for rows in members])
        spent = np.maximum(spent / max(alpha, 1e-9), 0.1)
        caps = caps * (np.exp(np.log(spent).mean()) / spent) ** STEP
        caps = caps.clip(alpha / FURTHEST, min(alpha * FURTHEST, 1))
    return max(rounds, key=lambda each: each[0])[1:] if rounds else (problem, solution)


def with_folds_solved(
    training: Training, choice: Choice, statements: Sequence[Statement], anchors: Floats
) -> Choice:
    """For problems that the tuner does not solve, each fold solves them too, with no proof."""
    until = training.tuning_time()
    tasks = [(statements, train, until) for train, _ in training.folds]
    found = run_tasks(_fold_directions, tasks, training.n_jobs, "folds", training.verbose)
    kept = [k for k, coef in enumerate(found) if np.isfinite(coef).all()]
    if not kept:
        return choice
    splits, coef = [training.folds[k] for k in kept], np.array([found[k] for k in kept])
    return replace(
        choice, fold_rules=FoldRules(np.arange(len(training.sample.X)), splits, coef, anchors)
    )


def _fold_directions(statements: Sequence[Statement], train: Indices, until: Settings) -> Floats:
    sample = statements[0].sample.take(train)
    local = "dc" if statements[0].is_discrete else "auto"
    solutions = solve_together(
        [replace(each, sample=sample) for each in statements], local, "auto", until
    )
    return np.array([each.coef for each in solutions])
