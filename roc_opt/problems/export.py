"""Models out to Pyomo and to files, and rules back from solved models."""

from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pyomo.environ as pyo
from pyomo.opt import ProblemFormat

from roc_opt.arrays import Floats
from roc_opt.errors import InputError, SolverError
from roc_opt.models.dc_step import dc_step_model
from roc_opt.models.nlp import nlp_model
from roc_opt.models.statement import Statement
from roc_opt.problems.continuous import solve_continuous
from roc_opt.problems.formulations import read_formulation
from roc_opt.problems.milp import exported_milp
from roc_opt_solvers.losses import Exponential, Logistic, Sigmoid
from roc_opt_solvers.pyomo_parts import read_rule
from roc_opt_solvers.result import Settings

# Given the plain name "lp", Pyomo warns that it does not match the file's.
FORMATS = {"lp": ProblemFormat.cpxlp, "mps": ProblemFormat.mps, "nl": ProblemFormat.nl}


def pyomo_model(statement: Statement, formulation: str, at: Floats | None) -> pyo.ConcreteModel:
    formulation = read_formulation(statement, formulation, "pyomo:")
    if formulation == "milp":
        return exported_milp(statement, at)
    if statement.loss.name == "zero_one" or statement.max_features is not None:
        raise InputError("With the zero_one loss or max_features, only 'milp' is a single model.")
    if formulation != "dc":
        return nlp_model(statement, at)
    if at is None:
        at = next(solve_continuous([statement], "auto", Settings())).point
    if at is None:
        raise SolverError("No feasible rule was found at which to take a DC step; pass `at`.")
    return dc_step_model(statement, at)


def file_format(path: str | PathLike[str], statement: Statement) -> str:
    suffix = Path(path).suffix.lower()
    if suffix not in (".lp", ".mps", ".nl"):
        raise InputError(f"The file name must end in .lp, .mps or .nl, not {suffix!r}.")
    if suffix != ".nl" and isinstance(statement.loss, Exponential | Logistic | Sigmoid):
        raise InputError(f"A {suffix} file cannot hold the {statement.loss.name} loss; use .nl.")
    return suffix[1:]


def write_model(model: pyo.ConcreteModel, path: str | PathLike[str], statement: Statement) -> None:
    options = {"symbolic_solver_labels": True}
    model.write(str(path), format=FORMATS[file_format(path, statement)], io_options=options)


def read_point(model: Any) -> Floats:
    """(β, b) from a solved CVXPY or Pyomo model."""
    if isinstance(model, pyo.ConcreteModel):
        if model.intercept.value is not None:
            return read_rule(model)
    elif not {"coef", "intercept"} <= getattr(model, "var_dict", {}).keys():
        raise InputError("The model must come from to_cvxpy() or to_pyomo().")
    elif model.var_dict["coef"].value is not None:
        return np.append(model.var_dict["coef"].value, model.var_dict["intercept"].value)
    raise InputError("The model holds no rule yet; solve it first.")
