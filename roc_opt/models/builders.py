"""The way from a program to its model in each library, for export and for solving alike."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from roc_opt.errors import InputError
from roc_opt_solvers.program import RowProgram


@dataclass(frozen=True)
class Builders:
    """``additions`` are a user's functions, which add variables and rows in one ``library``."""

    library: str | None = None
    additions: tuple[Callable[..., Any], ...] = ()

    def cvxpy(self, program: RowProgram, unit: float = 1.0) -> Any:
        import cvxpy as cp

        from roc_opt.models.convex import convex_model

        model = convex_model(program, unit)
        for add in self._additions_in("cvxpy"):
            rows = add(model.var_dict["coef"], model.var_dict["intercept"])
            rows = list(rows) if isinstance(rows, list | tuple) else [rows]
            if not all(isinstance(row, cp.Constraint) and row.is_dcp() for row in rows):
                raise InputError("The cvxpy function must return convex CVXPY constraints.")
            model = cp.Problem(model.objective, [*model.constraints, *rows])
        return model

    def pyomo(self, program: RowProgram, unit: float = 1.0) -> Any:
        from roc_opt.models.nlp import nlp_model

        return nlp_model(program, unit)

    def add_to(self, model: Any) -> None:
        """Add the user's variables and rows to a Pyomo model."""
        for add in self._additions_in("pyomo"):
            add(model)

    def _additions_in(self, library: str) -> tuple[Callable[..., Any], ...]:
        if self.library not in (None, library):
            raise InputError(
                f"This problem has rows in {self.library}, which {library} cannot read."
            )
        return self.additions
