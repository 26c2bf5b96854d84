"""The rows and the options of one fit, as the steps of a curve estimator need them."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from roc_opt.arrays import Bools, Floats
from roc_opt.cuts.steps import clear_of
from roc_opt.data.dataset import Dataset
from roc_opt.data.folds import Fold
from roc_opt.data.inputs import RandomState
from roc_opt.data.sample import Sample
from roc_opt.data.shapes import Table
from roc_opt.errors import SolverError
from roc_opt.estimators.additive.learning import Learned
from roc_opt.features.pipeline import Features
from roc_opt.features.scaling import without_tails
from roc_opt.models.goals import Goal
from roc_opt.models.penalty import Penalty
from roc_opt.models.statement import Statement
from roc_opt.problems.problem import Problem, read_statement
from roc_opt.problems.solution import Solution
from roc_opt.problems.together import solve_together
from roc_opt.rules.adapter import AsGiven
from roc_opt.rules.curved_scores import score_on
from roc_opt.rules.risks import Risks
from roc_opt.rules.scores import Score
from roc_opt_solvers.backend import Backend
from roc_opt_solvers.losses import Loss
from roc_opt_solvers.program import Region
from roc_opt_solvers.result import Settings

Solved = tuple[list[Problem], list[Solution]]
Found = tuple[Score, Floats, Risks | None]

MANY_FEATURES = 64
FAR_SHARE = 0.02
"""Each long-tailed column has about one row far out. Fewer rows than this hardly move a cut."""


@dataclass(frozen=True, eq=False)
class Fit:
    """What a method found: for each point of its grid, a score that is above 0 for positives."""

    grid: Mapping[str, Floats]
    scores: Iterable[Found]
    """With their values on the training rows; one at a time, as together they are large."""
    solved: Solved | None = None
    in_sample: bool = False
    """Whether no held-out scores set the cuts."""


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
    region: Region | None = None
    """The limits on β, if there are any."""
    panel: Mapping[str, Any] = field(default_factory=dict)
    """The limits on which features a rule may use, as the problems take them."""
    start: Floats | None = None
    """The logistic fit (β, b), if learning the features has found it already."""
    cuts_each_segment: bool = False
    caps_each_segment: bool = False
    """Whether the model has a budget for each segment, so that one cut can serve them all."""
    metric: Floats | None = None
    """Of a tuned ridge, if it is not the identity."""
    as_new: Floats | None = None
    """Each row's features if it had no say in their scale and limits, where that matters."""

    @cached_property
    def sample(self) -> Sample:
        return self.data.sample(np.asarray(self.data.table))

    @property
    def is_centred(self) -> bool:
        return self.standardised or self.start is not None

    @property
    def has_many_columns(self) -> bool:
        """For a linear rule, before they are turned into the span of the rows."""
        is_linear = isinstance(self.inputs, Features) and self.inputs.basis is None
        return is_linear and len(self.inputs.used) > MANY_FEATURES

    @cached_property
    def members(self) -> list[Bools]:
        """The rows of each segment."""
        segments = self.data.segments
        return segments.members(~self.data.positive & (self.data.weight > 0)) if segments else []

    @property
    def capped_segments(self) -> list[Bools]:
        return self.members if self.caps_each_segment else []

    def tuning_time(self) -> Settings:
        """Half of the time that is left."""
        return Settings.within(self.settings.seconds_left / 2)

    def on(self, inputs: Features | AsGiven, table: Table) -> "Training":
        return replace(self, inputs=inputs, data=replace(self.data, table=table))

    def on_features(self, features: Features, encoded: Floats) -> "Training":
        data, X = self.data, features.transform(encoded)
        if not self.standardised:
            return self.on(features, X)
        width = len(features.encoding.names)
        is_wide = width > max(MANY_FEATURES, len(X) / 2)
        # Among very many columns, some tails lie in one class by chance and would fool the folds.
        spread = np.ones(width) if is_wide else without_tails(X, data.positive, data.weight)
        has_far_rows = is_wide or np.count_nonzero(spread < 1) > FAR_SHARE * len(X)
        as_new = features.as_new(encoded, data.table, data.weight) if has_far_rows else None
        metric = features.ridge_metric(spread) if features.span is None else None
        return replace(self, as_new=as_new, metric=metric).on(features, X)

    def on_tables(self, learned: Learned) -> "Training":
        training = replace(self, region=learned.region, start=learned.point)
        return training.on(learned.features, learned.features(self.data.table))

    def scores(self, coef: Floats) -> Floats:
        """Each row's xᵀβ; (..., rows)."""
        return np.asarray(coef @ self.sample.X.T)

    def score(self, coef: Floats, intercept: float) -> Score:
        assert isinstance(self.inputs, Features)
        return score_on(self.inputs, coef, intercept)

    def as_solved(self, solution: Solution, risks: Risks | None) -> Found:
        """With the model's own intercept, or one just beside it. The risks are those of xᵀβ."""
        values = self.scores(solution.coef) + solution.intercept
        noise = self.score(solution.coef, solution.intercept).noise(values)
        cut = clear_of(values, noise, noise)
        score = self.score(solution.coef, solution.intercept - cut)
        return score, values - cut, risks and risks.less(cut - solution.intercept)

    def statements(self, goals: Sequence[Goal], loss: Loss, penalty: Penalty) -> list[Statement]:
        first = self.statement(self.sample, goals[0], loss, penalty)
        return [replace(first, goal=goal) for goal in goals]

    def statement(self, *parts: Any) -> Statement:
        """Of a sample, goal, loss and penalty, under the limits on β and on the panel."""
        statement = read_statement(*parts, **self.panel)
        return replace(statement, region=self.region or statement.region)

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
        statements = self.statements(goals, loss, penalty)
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
