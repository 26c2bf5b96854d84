"""The rows and the options of one fit, as the steps of a curve estimator need them."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from roc_opt.arrays import Floats, Indices
from roc_opt.data.dataset import Dataset
from roc_opt.data.folds import Fold
from roc_opt.data.inputs import RandomState
from roc_opt.data.sample import Sample
from roc_opt.data.shapes import Table
from roc_opt.errors import SolverError
from roc_opt.estimators.additive.learning import Learned
from roc_opt.features.pipeline import Features
from roc_opt.features.wild import Tamed
from roc_opt.models.goals import Goal
from roc_opt.models.penalty import Penalty
from roc_opt.problems.problem import Problem, read_statement
from roc_opt.problems.solution import Solution
from roc_opt.problems.together import solve_together
from roc_opt.rules.adapter import AsGiven
from roc_opt.rules.curved_scores import score_on
from roc_opt.rules.scores import Score
from roc_opt_solvers.backend import Backend
from roc_opt_solvers.losses import Loss
from roc_opt_solvers.program import Region
from roc_opt_solvers.result import Settings

Solved = tuple[list[Problem], list[Solution]]

# A new row may lie exactly on a cut. Moving the cut by this share of a score decides its side.
TIE_BREAK = 1e-12
MANY_FEATURES = 64


@dataclass(frozen=True, eq=False)
class Fit:
    """What a method found: for each point of its grid, a score that is above 0 for positives."""

    grid: Mapping[str, Floats]
    scores: Iterable[tuple[Score, Floats]]
    """Each with its values on the training rows; one at a time, as together they are large."""
    solved: Solved | None = None
    overfitting: Floats | None = None
    """If it is known for each segment: the odds of a false positive on new rows, over these."""


@dataclass(frozen=True, eq=False)
class Wild:
    """The rows with a wild cell, their features as they really are, and every row's own weight."""

    rows: Indices
    features: Floats
    weight: Floats


@dataclass(frozen=True, eq=False)
class Training:
    data: Dataset
    """Its table is what the model sees."""
    inputs: Features | AsGiven
    folds: list[Fold]
    solver: str | Backend
    settings: Settings
    n_jobs: int | None
    verbose: bool | None
    random_state: RandomState
    standardised: bool = False
    """Whether each feature has mean 0 and variance 1."""
    wild: Wild | None = None
    region: Region | None = None
    """The limits on β, if there are any."""
    panel: Mapping[str, Any] = field(default_factory=dict)
    """The limits on which features a rule may use, as the problems take them."""
    start: Floats | None = None
    """The logistic fit (β, b), if learning the features has found it already."""

    as_new: Floats | None = None
    """On a wide table, each row's features if it had no say in their scale and wild cells."""

    @cached_property
    def sample(self) -> Sample:
        return self.data.sample(np.asarray(self.data.table))

    @property
    def n_features(self) -> int:
        """Before any reduction to the span of the rows."""
        span = self.inputs.span if isinstance(self.inputs, Features) else None
        return self.sample.X.shape[1] if span is None else len(span)

    def on(self, inputs: Features | AsGiven, table: Table) -> "Training":
        return replace(self, inputs=inputs, data=replace(self.data, table=table))

    def on_tamed(self, rows: Tamed) -> "Training":
        """On the encoded rows, with their wild cells kept out of the fit."""
        weight = rows.weight if len(rows.rows) else self.data.given_weight
        return replace(self, data=replace(self.data, table=rows.values, given_weight=weight))

    def on_features(self, features: Features, rows: Tamed, weight: Floats) -> "Training":
        """``weight`` is each row's own, wild or not."""
        wild = Wild(rows.rows, features.transform(rows.actual), weight) if len(rows.rows) else None
        is_wide = len(features.encoding.names) > max(MANY_FEATURES, len(weight) / 2)
        as_new = features.as_new(rows) if self.standardised and is_wide else None
        return replace(self, wild=wild, as_new=as_new).on(features, features.transform(rows.values))

    def on_tables(self, learned: Learned) -> "Training":
        training = replace(self, region=learned.region, start=learned.point)
        return training.on(learned.features, learned.features(self.data.table))

    def scores(self, coef: Floats) -> Floats:
        """Each row's xᵀβ, with its wild cells as they really are."""
        scores: Floats = self.sample.X @ coef
        if self.wild is not None:
            scores[self.wild.rows] = self.wild.features @ coef
        return scores

    def fit_of(
        self, grid: Mapping[str, Floats], solved: Solved, intercepts: Floats | None = None
    ) -> Fit:
        """The solutions' rules, with their own intercepts unless others are given."""

        def scores() -> Iterator[tuple[Score, Floats]]:
            assert isinstance(self.inputs, Features)
            for k, solution in enumerate(solved[1]):
                intercept = solution.intercept if intercepts is None else intercepts[k]
                values = self.scores(solution.coef) + intercept
                shift = score_on(self.inputs, solution.coef, intercept).cancellation
                shift += TIE_BREAK * np.sort(np.abs(values[:99]))[len(values[:99]) // 2]
                yield score_on(self.inputs, solution.coef, intercept - shift), values - shift

        return Fit(grid, scores(), solved)

    def solve(
        self,
        kind: type[Problem],
        goals: Sequence[Goal],
        loss: Loss,
        penalty: Penalty,
        formulation: str = "auto",
        start: Floats | None = None,
    ) -> Solved:
        """A problem for each goal, and its solution, which is sure to hold a rule."""
        first = read_statement(self.sample, goals[0], loss, penalty, **self.panel)
        statements = [
            replace(first, goal=goal, region=self.region or first.region) for goal in goals
        ]
        solutions = solve_together(
            statements,
            formulation,
            self.solver,
            self.settings,
            start=start,
            n_jobs=self.n_jobs,
            show_progress=self.verbose,
        )
        return self.checked([kind.from_statement(each) for each in statements], solutions)

    @staticmethod
    def checked(problems: list[Problem], solutions: list[Solution]) -> Solved:
        for problem, solution in zip(problems, solutions, strict=True):
            if not solution.has_rule:
                raise SolverError(
                    f"{solution.solver} found no rule for {problem}; its status is "
                    f"'{solution.status}'. Loosen that point of the grid, allow more time, or try "
                    "another solver."
                )
        return problems, solutions
