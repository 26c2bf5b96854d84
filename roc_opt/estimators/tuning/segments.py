"""One rule and one threshold under an FPR cap in each segment.

A smooth FPR is not the true one, and a small segment is overfitted more than a large one. So each
segment's cap is moved until the same threshold is right for all of them.
"""

from dataclasses import dataclass, replace

import numpy as np

from roc_opt.arrays import Bools, Floats, Indices
from roc_opt.curves.thresholds import threshold_at_fpr
from roc_opt.data.folds import Fold
from roc_opt.data.sample import Sample
from roc_opt.data.weights import effective_rows
from roc_opt.estimators.tuning.pilot import Pilot
from roc_opt.models.penalty import Penalty
from roc_opt.problems.formulations import solve_together
from roc_opt.problems.problem import Problem
from roc_opt.problems.rates import RateProblem
from roc_opt.problems.solution import Solution
from roc_opt.rates import fpr, tpr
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
    loss: Loss
    region: Region | None
    settings: Settings
    solver: str = "auto"
    formulation: str = "auto"

    @property
    def size(self) -> int:
        return int(self.segment.max()) + 1

    def take(self, rows: Indices) -> "Capped":
        return replace(self, sample=self.sample.take(rows), segment=self.segment[rows])

    def solve(
        self, caps: Floats, penalty: Penalty, start: Floats | None
    ) -> tuple[Problem, Solution]:
        X, positive, weight = self.sample.X, self.sample.positive, self.sample.weight
        limits = [fpr(self.segment == k, name=f"segment {k}") <= cap for k, cap in enumerate(caps)]
        problem = RateProblem(
            X,
            positive,
            maximize=tpr(),
            subject_to=limits,
            loss=self.loss,
            penalty=penalty,
            sample_weight=weight,
        )
        problem.statement = replace(
            problem.statement, region=self.region or problem.statement.region
        )
        how = self.formulation, self.solver, self.settings
        return problem, solve_together([problem.statement], *how, start=start)[0]

    def cuts(self, scores: Floats, alphas: Floats) -> Floats:
        """Each segment's own cut at its α."""
        rows = [self.segment == k for k in range(len(alphas))]
        positive, weight = self.sample.positive, self.sample.weight
        return np.array(
            [
                threshold_at_fpr(scores[own], positive[own], weight[own], float(alpha))
                for own, alpha in zip(rows, alphas, strict=True)
            ]
        )

    def rates(self, values: Floats) -> Floats:
        """The mean of some values over each segment's negatives."""
        weight = self.sample.weight * ~self.sample.positive
        return np.asarray(
            np.bincount(self.segment, weight * values) / np.bincount(self.segment, weight)
        )

    def called(self, coef: Floats, alphas: Floats) -> Bools:
        """The calls at the one threshold that meets every α."""
        scores = self.sample.X @ coef
        return np.asarray(scores > self.cuts(scores, alphas).max())

    def levelled(
        self, alphas: Floats, penalty: Penalty, start: Floats | None
    ) -> tuple[Problem, Solution]:
        """The round whose one threshold finds the most positives."""
        caps, rounds = alphas, []
        while len(rounds) < ROUNDS and not (rounds and self.settings.expired):
            problem, solution = self.solve(caps, penalty, start)
            if not solution.has_rule:
                break
            start, called = solution.point, self.called(solution.coef, alphas)
            rounds.append((self.sample.weight @ (called & self.sample.positive), problem, solution))
            spent = np.maximum(self.rates(called) / alphas, 0.1)
            usual = np.exp(np.log(spent).mean())
            caps = (caps * (usual / spent) ** STEP).clip(
                alphas / FURTHEST, np.minimum(alphas * FURTHEST, 1)
            )
        return max(rounds, key=lambda each: each[0])[1:] if rounds else (problem, solution)


def tune_caps(
    rows: Capped, folds: list[Fold], pilots: list[Pilot], alpha: float
) -> tuple[float, Floats]:
    """The pull's strength, and each segment's training FPR that is worth α on new rows."""
    alphas, sample = np.full(rows.size, alpha), rows.sample
    margins, seen = np.zeros((len(STRENGTHS), len(sample.X))), np.zeros((len(STRENGTHS), rows.size))
    for (train, test), pilot in zip(folds, pilots, strict=True):
        part, start = rows.take(train), np.append(pilot.center, 0.0)
        for k, strength in enumerate(STRENGTHS):
            solution = part.solve(alphas, pilot.penalty(strength), start)[1]
            start = solution.point if solution.has_rule else start
            scores = sample.X @ start[:-1]
            cut = part.cuts(scores[train], alphas).max()
            margins[k, test] = (scores[test] - cut) / (scores.std() or 1.0)
            seen[k] += part.rates(scores[train] > cut) / len(folds)
    negatives = np.array(
        [
            effective_rows(sample.weight[(rows.segment == k) & ~sample.positive])
            for k in range(rows.size)
        ]
    )
    # A small segment's noise alone must not decide between strengths.
    lenient = np.minimum(alpha + np.sqrt(alpha * (1 - alpha) / negatives), 1)
    found = [
        sample.weight @ (sample.positive & (each > rows.cuts(each, lenient).max()))
        for each in margins
    ]
    best = int(np.argmax(found))
    imagined = IMAGINED_FALSE / negatives
    inflation = (rows.rates(margins[best] > 0) + imagined) / (seen[best] + imagined)
    return STRENGTHS[best], alpha / np.maximum(inflation, 1)
