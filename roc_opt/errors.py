"""Every error derives from RocOptError; those about input are also ValueErrors."""

from roc_opt_solvers.errors import InputError, RocOptError, SolverError

__all__ = ["InputError", "RocOptError", "SolverError"]
