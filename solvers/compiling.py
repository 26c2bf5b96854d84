"""Numba's compiler, with its cache wherever there is somewhere to keep one."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

from numba import njit

F = TypeVar("F", bound=Callable[..., Any])


def compiled(**options: Any) -> Callable[[F], F]:
    def compile_lazily(function: F) -> F:
        try:
            return cast(F, njit(cache=True, **options)(function))
        except RuntimeError:  # A read-only install with no writable home.
            return cast(F, njit(**options)(function))

    return compile_lazily
