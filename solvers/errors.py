"""The errors that both packages raise; roc_opt exports them."""


class RocOptError(Exception):
    """The root of every error that roc-opt raises."""


class InputError(RocOptError, ValueError):
    """The data or an argument cannot be used; the message names the cause."""


class SolverError(RocOptError):
    """A backend is missing, unfit for the model, or returned no usable answer."""
