"""The rows and the options of one fit, as the steps of a curve estimator need them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from roc_opt.arrays import Floats
from roc_opt.data.folds import Fold
from roc_opt.data.sample import Sample
from roc_opt.errors import SolverError
from roc_opt.models.goals import Goal
from roc_opt.models.penalty import Penalty
from roc_opt.problems.formulations import solve_together
from roc_opt.problems.problem import Problem, read_statement
from roc_opt.problems.solution import Solution
from roc_opt_solvers.losses import Loss
from roc_opt_solvers.result import Settings

Solved = tuple[list[Problem], list[Solution]]


@dataclass(frozen=True, eq=False)
class Training:
    sample: Sample
    folds: list[Fold]
    solver: str
    settings: Settings
    n_jobs: int | None
    verbose: bool | None
    random_state: Any
    standardised: bool = False
    """Whether each feature has mean 0 and variance 1."""

    def on(self, features: Floats) -> "Training":
        return replace(self, sample=replace(self.sample, X=features))

    def solve(
        self,
        kind: type[Problem],
        goals: Sequence[Goal],
        loss: Loss,
        penalty: Penalty,
        formulation: str = "auto",
        max_features: int | None = None,
    ) -> Solved:
        """A problem for each goal, and its solution, which is sure to hold a rule."""
        first = read_statement(self.sample, goals[0], loss, penalty, max_features=max_features)
        statements = [replace(first, goal=goal) for goal in goals]
        solutions = solve_together(
            statements,
            formulation,
            self.solver,
            self.settings,
            n_jobs=self.n_jobs,
            show_progress=self.verbose,
        )
        problems = [kind.from_statement(statement) for statement in statements]
        for problem, solution in zip(problems, solutions, strict=True):
            if not solution.has_rule:
                raise SolverError(
                    f"{solution.solver} found no rule for {problem}; its status is "
                    f"'{solution.status}'. Loosen that point of the grid, allow more time, or try "
                    "another solver."
                )
        return problems, solutions
