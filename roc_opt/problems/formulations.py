"""How a problem is to be solved: which formulation fits its loss, and in what time."""

from roc_opt.data.arguments import read_choice
from roc_opt.errors import InputError
from roc_opt.models.statement import Statement
from roc_opt.problems.exact import choose_formulation
from roc_opt_solvers.choice import Solver

FORMULATIONS = ("convex", "dc", "nlp", "milp", "search")


def formulations_for(statement: Statement) -> tuple[str, ...]:
    """The formulations that fit the statement's loss."""
    fitting = statement.loss.formulations
    if statement.loss.counts_rows and not statement.has_fast_path:
        return ("milp",) if statement.builders.library else ("milp", "dc")
    return fitting


def read_formulation(statement: Statement, formulation: str, solver: Solver = "auto") -> str:
    fitting = formulations_for(statement)
    if read_choice("formulation", formulation, ("auto", *FORMULATIONS)) == "auto":
        return choose_formulation(statement, solver) if statement.is_discrete else fitting[0]
    if formulation not in fitting:
        raise InputError(
            f"The {formulation!r} formulation does not fit this problem with the "
            f"{statement.loss.name} loss; use {' or '.join(map(repr, fitting))}."
        )
    return formulation
