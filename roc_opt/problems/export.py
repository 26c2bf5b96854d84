"""Models out to Pyomo and to files, and rules back from solved models."""

from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pyomo.environ as pyo
from pyomo.opt import ProblemFormat

from roc_opt.arrays import Floats
from roc_opt.data.arguments import refuse_unused
from roc_opt.errors import InputError, SolverError
from roc_opt.models.builders import Builders
from roc_opt.models.dc_step import dc_step, given_up
from roc_opt.models.goals import RowPrices
from roc_opt.models.pyomo_frame import name_classes
from roc_opt.models.statement import Statement
from roc_opt.problems.continuous import solve_continuous
from roc_opt.problems.formulations import read_formulation
from roc_opt.problems.milp import exported_milp
from roc_opt_solvers.kinds import Kind
from roc_opt_solvers.program import RowProgram
from roc_opt_solvers.pyomo_parts import read_rule, set_rule
from roc_opt_solvers.result import Settings

# Given the plain name "lp", Pyomo warns that it does not match the file's.
FORMATS = {"lp": ProblemFormat.cpxlp, "mps": ProblemFormat.mps, "nl": ProblemFormat.nl}


def pyomo_model(
    statement: Statement, formulation: str, at: Floats | None, tighten: bool | None = None
) -> pyo.ConcreteModel:
    formulation = read_formulation(statement, formulation, "pyomo:")
    if formulation == "milp":
        refuse_unused("with tighten=False", at=at is not None and tighten is False)
        return exported_milp(statement, at, tighten if at is None else True)
    if statement.is_discrete:
        raise InputError("With the zero_one loss or max_features, only 'milp' is a single model.")
    refuse_unused(f"with the {formulation!r} formulation", tighten=tighten is False)
    if formulation == "dc" and at is None:
        at = next(solve_continuous([statement], "auto", Settings())).point
        if at is None:
            raise SolverError("No feasible rule was found at which to take a DC step; pass `at`.")
    program = statement.row_program()
    if formulation == "dc" and at is not None:
        model = _whole_step(program, statement.builders, program.margins(at))
    else:
        model = statement.builders.pyomo(program)
    if at is not None:
        set_rule(model, at)
    if not isinstance(statement.goal, RowPrices):
        name_classes(model, statement.sign, statement.share)
    return model


def _whole_step(program: RowProgram, builders: Builders, margins: Floats) -> pyo.ConcreteModel:
    """The DC step, with the rows that it gives up shown at their loss of 1."""
    model, lost = builders.pyomo(dc_step(program, margins)), given_up(margins)
    model.name = "dc_step"
    model.kept = pyo.Set(initialize=np.flatnonzero(~lost).tolist(), doc="rows with zᵢ ≥ 0 now")
    for i in np.flatnonzero(lost).tolist():
        model.loss[i] = 1
        del model.shortfall_covers[i], model.shortfall[i]
    model.objective.expr += float(program.row_cost @ lost)
    # The step's own budgets stop at 0, which would hide that this rule overspends them.
    left = program.budgets - program.loads @ lost
    for row, budget in zip(getattr(model, "budget", {}).values(), left, strict=True):
        row.set_value(row.body <= float(budget))
    return model


def file_format(path: str | PathLike[str], statement: Statement | None = None) -> str:
    suffix = Path(path).suffix.lower()
    if suffix not in (".lp", ".mps", ".nl"):
        raise InputError(f"The file name must end in .lp, .mps or .nl, not {suffix!r}.")
    if statement is None:
        return suffix[1:]
    is_nonlinear = statement.loss.in_a_step.kind(False, False) in (Kind.EXPONENTIAL, Kind.NLP)
    if suffix != ".nl" and is_nonlinear and not statement.loss.counts_rows:
        raise InputError(f"A {suffix} file cannot hold the {statement.loss.name} loss; use .nl.")
    return suffix[1:]


def write_model(model: pyo.ConcreteModel, path: str | PathLike[str]) -> None:
    """Write a model that minimises, in the dialect that the most solvers read."""
    suffix = file_format(path)
    options = {"symbolic_solver_labels": True}
    if suffix == "mps":  # GLPK rejects the line that says "minimise", which is the default.
        options["skip_objective_sense"] = True
    model.write(str(path), format=FORMATS[suffix], io_options=options)
    if suffix == "lp":  # SCIP reads x^2, but not Pyomo's x ^ 2.
        Path(path).write_bytes(Path(path).read_bytes().replace(b" ^ 2", b"^2"))


def read_point(model: Any) -> Floats:
    """(β, b) from a solved CVXPY or Pyomo model."""
    if isinstance(model, pyo.ConcreteModel):
        if model.intercept.value is not None:
            return read_rule(model)
    elif not {"coef", "intercept"} <= getattr(model, "var_dict", {}).keys():
        raise InputError("The model must come from to_cvxpy() or to_pyomo().")
    else:
        from roc_opt_solvers import cvxpy_backend

        if (point := cvxpy_backend.read_rule(model)) is not None:
            return point
    raise InputError("The model holds no rule yet; solve it first.")
