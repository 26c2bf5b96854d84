"""One point of a curve as an optimisation problem."""

from roc_opt_solvers.backend import Backend
from roc_opt_solvers.choice import available_solvers
from roc_opt_solvers.kinds import Kind
from roc_opt_solvers.losses import Loss
from roc_opt_solvers.program import Regulariser
from roc_opt_solvers.result import Result, Status

__all__ = ["Backend", "Kind", "Loss", "Regulariser", "Result", "Status", "available_solvers"]
