"""One rule and one threshold under an FPR cap in each segment.

A smooth FPR is not the true one, and a small segment is overfitted more than a large one. So each
segment's cap is moved until the same threshold is right for all of them.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from roc_opt.arrays import Bools, Floats, Indices
from roc_opt.curves.thresholds import threshold_at_fpr
from roc_opt.data.folds import Fold
from roc_opt.data.sample import Sample
from roc_opt.data.weights import effective_rows
from roc_opt.estimators.tuning.pilot import Pilot
from roc_opt.models.penalty import Penalty
from roc_opt.problems.problem import Problem
from roc_opt.problems.rates import RateProblem
from roc_opt.problems.solution import Solution
from roc_opt.problems.together import solve_together
from roc_opt.rates import fpr, tpr
from roc_opt_solvers.backend import Backend
from roc_opt_solvers.losses import Loss
from roc_opt_solvers.program import Region
from roc_opt_solvers.result import Settings

STRENGTHS = (3.0, 0.3, 0.03, 0.003)
ROUNDS, STEP = 4, 0.7
"""Each round moves a cap by this power of the factor by which its segment's FPR is off."""
FURTHEST = 1.6
"""A cap stays within this factor of its α, as one that does not bind could grow for ever."""
IMAGINED_FALSE = 3.0
"""So many false positives, in training and held out alike, steady a segment's overfitting."""


@dataclass(frozen=True, eq=False)
class Capped:
    """Rows in segments, and how to solve on them."""

    sample: Sample
    segment: Indices
    size: int
    loss: Loss
    region: Region | None
    settings: Settings
    solver: str | Backend = "auto"
    formulation: str = "auto"
    panel: Mapping[str, Any] = field(default_factory=dict)

    @cached_property
    def members(self) -> dict[int, Bools]:
        """The rows of each segment that has negatives; in a fold, one may have none."""
        counted = np.unique(self.segment[~self.sample.positive & (self.sample.weight > 0)])
        return {int(k): self.segment == k for k in counted}

    def take(self, rows: Indices) -> "Capped":
        return replace(self, sample=self.sample.take(rows), segment=self.segment[rows])

    def solve(
        self, caps: Floats, penalty: Penalty, start: Floats | None
    ) -> tuple[Problem, Solution]:
        X, positive, weight = self.sample.X, self.sample.positive, self.sample.weight
        limits = [fpr(rows, name=f"segment {k}") <= caps[k] for k, rows in self.members.items()]
        problem = RateProblem(
            X,
            positive,
            maximize=tpr(),
            subject_to=limits,
            loss=self.loss,
            penalty=penalty,
            sample_weight=weight,
            **self.panel,
        )
        problem.statement = replace(
            problem.statement, region=self.region or problem.statement.region
        )
        how = self.formulation, self.solver, self.settings
        return problem, solve_together([problem.statement], *how, start=start)[0]

    def cuts(self, scores: Floats, alphas: Floats) -> Floats:
        """Each segment's own cut at its α."""
        cuts = np.full(self.size, -np.inf)
        positive = self.sample.positive
        weight = self.sample.weight
        for k, own in self.members.items():
            cuts[k] = threshold_at_fpr(scores[own], positive[own], weight[own], float(alphas[k]))
        return cuts

    def rates(self, called: Bools) -> Floats:
        """Each segment's FPR."""
        weight = self.sample.weight * ~self.sample.positive
        false, all_ = (
            np.bincount(self.segment, each, self.size) for each in (weight * called, weight)
        )
        return np.asarray(false / np.maximum(all_, 1e-300))

    def called(self, coef: Floats, alphas: Floats) -> Bools:
        """The calls at the one threshold that meets every α."""
        scores = self.sample.X @ coef
        return np.asarray(scores > self.cuts(scores, alphas).max())

    def levelled(
        self, alphas: Floats, penalty: Penalty, start: Floats | None
    ) -> tuple[Problem, Solution]:
        """The round whose one threshold finds the most positives."""
        caps = alphas
        rounds: list[tuple[float, Problem, Solution]] = []
        while len(rounds) < ROUNDS and not (rounds and self.settings.expired):
            problem, solution = self.solve(caps, penalty, start)
            if not solution.has_rule:
                break
            start, called = solution.point, self.called(solution.coef, alphas)
            found = float(self.sample.weight @ (called & self.sample.positive))
            rounds.append((found, problem, solution))
            spent = np.maximum(self.rates(called) / alphas.clip(1e-9), 0.1)
            usual = np.exp(np.log(spent).mean())
            caps = caps * (usual / spent) ** STEP
            caps = caps.clip(alphas / FURTHEST, np.minimum(alphas * FURTHEST, 1))
        return max(rounds, key=lambda each: each[0])[1:] if rounds else (problem, solution)


def tune_caps(
    rows: Capped, folds: list[Fold], pilots: list[Pilot], alpha: float
) -> tuple[float, Floats]:
    """The pull's strength, and by what factor each segment's FPR is higher on new rows."""
    alphas, sample = np.full(rows.size, alpha), rows.sample
    margins, seen = np.zeros((len(STRENGTHS), len(sample.X))), np.zeros((len(STRENGTHS), rows.size))
    tested = np.unique(np.concatenate([test for _, test in folds]))
    for (train, test), pilot in zip(folds, pilots, strict=True):
        part, start = rows.take(train), np.append(pilot.center, 0.0)
        for k, strength in enumerate(STRENGTHS):
            solution = part.solve(alphas, pilot.penalty(strength), start)[1]
            start = solution.point if solution.has_rule else start
            scores = sample.X @ start[:-1]
            cut = part.cuts(scores[train], alphas).max()
            margins[k, test] = (scores[test] - cut) / (scores.std() or 1.0)
            seen[k] += part.rates(scores[train] > cut) / len(folds)
    rows, margins = rows.take(tested), margins[:, tested]
    sample, negatives = rows.sample, np.ones(rows.size)
    for k, own in rows.members.items():
        negatives[k] = effective_rows(sample.weight[own & ~sample.positive])
    # A small segment's noise alone must not decide between strengths.
    lenient = np.minimum(alpha + np.sqrt(alpha * (1 - alpha) / negatives), 1)
    found = [
        sample.weight @ (sample.positive & (each > rows.cuts(each, lenient).max()))
        for each in margins
    ]
    best = int(np.argmax(found))
    imagined = IMAGINED_FALSE / negatives
    inflation = (rows.rates(margins[best] > 0) + imagined) / (seen[best] + imagined)
    return STRENGTHS[best], np.maximum(inflation, 1)
