"""The fitted rules of a curve: linear in the features, or the scores of wrapped classifiers."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.utils import gen_batches

from roc_opt.arrays import Bools, Floats
from roc_opt.estimators.scoring import positive_scores
from roc_opt.estimators.training import Solved
from roc_opt.models.goals import WeightedRisk
from roc_opt.problems.problem import Problem
from roc_opt.problems.solution import Solution

BLOCK_ROWS = 20_000


@dataclass(frozen=True, eq=False)
class LinearRules:
    grid: Mapping[str, Floats]
    problems: list[Problem]
    solutions: list[Solution]
    coef: Floats
    intercept: Floats

    @classmethod
    def of(
        cls, grid: Mapping[str, Floats], solved: Solved, intercept: Floats | None = None
    ) -> "LinearRules":
        """The solutions' rules, with their own intercepts unless others are given."""
        points = np.array([solution.point for solution in solved[1]])
        return cls(grid, *solved, points[:, :-1], points[:, -1] if intercept is None else intercept)

    def scores(self, features: Floats) -> Floats:
        scores: Floats = features @ self.coef.T
        scores += self.intercept
        return scores

    def calls(self, features: Floats) -> Bools:
        """In blocks, as the scores of every row under every rule can outweigh the data."""
        blocks = gen_batches(len(features), BLOCK_ROWS)
        return np.vstack([self.scores(features[rows]) > 0 for rows in blocks])

    @property
    def training_tpr_bound(self) -> Floats | None:
        """What the exact methods proved: under the 0/1 loss the objective is 1 − TPR."""
        first = self.problems[0]
        if first.loss != "zero_one" or isinstance(first.statement.goal, WeightedRisk):
            return None
        bounds = np.array([solution.bound for solution in self.solutions], dtype=float)
        return None if np.isnan(bounds).all() else np.minimum(1 - bounds, 1.0)


@dataclass(frozen=True, eq=False)
class ClassifierRules:
    """One classifier for each rule, or one for them all, and a threshold for each rule."""

    grid: Mapping[str, Floats]
    classifiers: list[Any]
    thresholds: Floats
    training_tpr_bound = None

    def scores(self, features: Any) -> Floats:
        scores = [positive_scores(classifier, features) for classifier in self.classifiers]
        return np.column_stack(scores) - self.thresholds

    def calls(self, features: Any) -> Bools:
        return self.scores(features) > 0


Rules = LinearRules | ClassifierRules
