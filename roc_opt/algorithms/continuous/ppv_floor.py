"""ψ programs with a floor on PPV in place of the FPR budget.

The floor is not monotone in the intercept, and calling nothing positive meets it vacuously, so
it needs its own start. Its best rule lies on the best ROC curve. So the starts of that curve are
the candidate directions, and each is scanned for the largest intercept that meets the floor.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from roc_opt.algorithms.continuous.dc import descend
from roc_opt.algorithms.continuous.rivals import rival_directions
from roc_opt.algorithms.continuous.starts import curve_starts
from roc_opt.arrays import Floats
from roc_opt_solvers.backend import COLD, Backend
from roc_opt_solvers.program import MarginProgram
from roc_opt_solvers.result import Result, Settings, Status

CANDIDATE_FPRS = (0.0, 0.001, 0.003, 0.01, 0.02, 0.05, 0.1, 0.2, 0.35, 0.5, 0.75)
STRETCHES = (1, 2, 4, 16, 256)
"""ψ overstates the errors less as β grows, so a longer β can meet a floor that β misses."""
STARTS_TRIED = 3


def solve_ppv_path(
    programs: Sequence[MarginProgram],
    counts: Floats,
    min_calls: float,
    backend: Backend,
    settings: Settings,
    start: Result = COLD,
) -> Iterator[Result]:
    """Each rule calls positive some rows whose ``counts`` sum to at least ``min_calls``."""
    base = programs[0]
    curve = [replace(base, load=(0.0, 1.0), budget=fpr) for fpr in CANDIDATE_FPRS]
    starts = curve_starts(curve, settings) if start.point is None else [start]
    directions = [each.point[:-1] for each in starts if each.point is not None]
    coefs = [stretch * coef for coef in directions for stretch in STRETCHES]
    candidates = _candidates(programs, coefs, counts, min_calls, settings)
    if not all(candidates):
        # A strong penalty shrinks the starts to nothing, but the floor must be met at any price.
        coefs = _spread_out(base, directions + rival_directions(base, settings))
        more = _candidates(programs, coefs, counts, min_calls, settings)
        candidates = [found or others for found, others in zip(candidates, more, strict=True)]

    for program, found in zip(programs, candidates, strict=True):
        found.sort(key=lambda result: result.objective)
        runs = [descend(program, backend, each, settings) for each in found[:STARTS_TRIED]]
        runs = [_while_calling(run, program, counts, min_calls) for run in runs]
        nothing = Result(Status.FAILED, solver=backend.name)
        yield min(runs, key=lambda run: run.objective, default=nothing)


def _candidates(
    programs: Sequence[MarginProgram],
    coefs: list[Floats],
    counts: Floats,
    min_calls: float,
    settings: Settings,
) -> list[list[Result]]:
    """For each program, the best rule of each β that can meet its floor."""
    base = programs[0]
    coefs = [coef for coef in coefs if base.region.violation(coef) <= 1e-9]
    candidates: list[list[Result]] = [[] for _ in programs]
    for coef in coefs:
        if settings.expired and all(candidates):
            break
        intercepts, miss, false_alarm, calls = _scan(base, coef, counts)
        for program, found in zip(programs, candidates, strict=True):
            spent = program.load[0] * miss + program.load[1] * false_alarm
            allowed = np.flatnonzero((spent <= program.budget + 1e-12) & (calls >= min_calls))
            if len(allowed):
                objective = miss[allowed[-1]] + base.regulariser.value(coef)
                point = np.append(coef, intercepts[allowed[-1]])
                found.append(Result(Status.FEASIBLE, point, objective))
    return candidates


def _spread_out(program: MarginProgram, directions: list[Floats]) -> list[Floats]:
    """The directions at lengths that give their scores each of the spreads in STRETCHES."""
    spreads = [float((program.X @ coef)[program.weight > 0].std()) for coef in directions]
    units = [coef / spread for coef, spread in zip(directions, spreads, strict=True) if spread > 0]
    return [stretch * coef for coef in units for stretch in STRETCHES]


def _scan(program: MarginProgram, coef: Floats, counts: Floats) -> tuple[Floats, ...]:
    """Ascending intercepts, and at each the two mean ψ losses and the number of calls."""
    scores = program.X @ coef
    order = np.argsort(-scores)
    depth, positive, weight = -scores[order], program.sign[order] > 0, program.weight[order]
    # The load is piecewise linear in b, and its dips are where some row's margin is 1.
    intercepts = np.sort(np.where(positive, depth + 1, depth - 1))

    def rising(weight: Floats, b: Floats) -> Floats:
        """Σ weightᵢ clip(b − depthᵢ, 0, 1), from running sums."""
        mass, moment = (np.append(0.0, np.cumsum(each)) for each in (weight, weight * depth))
        full, begun = np.searchsorted(depth, b - 1), np.searchsorted(depth, b)
        total: Floats = mass[full] + b * (mass[begun] - mass[full]) - moment[begun] + moment[full]
        return total

    miss = 1 - rising(weight * positive, intercepts)
    false_alarm = rising(weight * ~positive, intercepts + 1)
    calls = np.append(0.0, np.cumsum(counts[order]))[np.searchsorted(depth, intercepts)]
    return intercepts, miss, false_alarm, calls


def _while_calling(run: Result, program: MarginProgram, counts: Floats, min_calls: float) -> Result:
    """The run up to its last iterate that makes enough calls; a step does not know of them."""
    calls = [counts @ (program.sign * program.margins(at) > 0) for at in run.iterates]
    enough = np.array(calls) >= min_calls
    enough[0] = True
    if enough[-1]:
        return run
    end = int(np.flatnonzero(enough)[-1]) + 1
    iterates, history = run.iterates[:end], run.history[:end]
    cut = replace(run, iterates=iterates, history=history).priced(np.empty(0))
    return replace(cut, status=Status.FEASIBLE, point=iterates[-1], objective=history[-1])
