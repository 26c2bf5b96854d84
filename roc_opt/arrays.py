"""Names for the array types in annotations."""

from roc_opt_solvers.arrays import Bools, Floats, Indices

__all__ = ["Bools", "Floats", "Indices"]
