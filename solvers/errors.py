"""The errors that both packages raise; roc_opt exports them."""

from collections.abc import Iterator
from contextlib import contextmanager


class RocOptError(Exception):
    """The root of every error that roc-opt raises."""


class InputError(RocOptError, ValueError):
    """The data or an argument cannot be used; the message names the cause."""


class SolverError(RocOptError):
    """A backend is missing, unfit for the model, or returned no usable answer."""


@contextmanager
def failures_of(solver: str) -> Iterator[None]:
    """Each solver has errors of its own, for a missing or size-limited licence above all."""
    try:
        yield
    except (RocOptError, MemoryError):
        raise
    except Exception as error:
        raise SolverError(f"{solver} failed ({type(error).__name__}): {error}") from error
