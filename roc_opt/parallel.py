"""Independent tasks through joblib, so that they run on processes or on a Dask cluster."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import Context, ContextVar
from functools import cache
from numbers import Integral
from typing import Any, TypeVar

from joblib import Parallel, delayed, parallel_config
from threadpoolctl import ThreadpoolController

from roc_opt.errors import InputError
from roc_opt.progress import progress

T = TypeVar("T")

_pool: ContextVar[Parallel | None] = ContextVar("pool", default=None)


def run_tasks(
    task: Callable[..., T],
    arguments: Sequence[tuple[Any, ...]],
    n_jobs: int | None,
    label: str = "working",
    verbose: bool | None = False,
) -> list[T]:
    """``task(*each)`` for each tuple, on one BLAS thread so that ``n_jobs`` changes no digit."""
    calls = (delayed(_on_one_thread)(task, *each) for each in progress(arguments, label, verbose))
    # A task that runs in this process must not find the pool, which is busy with it.
    pool = _pool.get() or Parallel(_checked(n_jobs))
    return list(Context().run(pool, calls))


@contextmanager
def shared_workers(n_jobs: int | None) -> Iterator[None]:
    """Let the calls of ``run_tasks`` inside share a pool, so that the data are shipped once."""
    with Parallel(_checked(n_jobs)) as pool:
        token = _pool.set(pool)
        try:
            yield
        finally:
            _pool.reset(token)


def _checked(n_jobs: Any) -> Any:
    if n_jobs is not None and (not isinstance(n_jobs, Integral) or n_jobs == 0):
        raise InputError(
            f"n_jobs must be None, a number of workers, or -1 for all; not {n_jobs!r}."
        )
    return n_jobs


def _on_one_thread(task: Callable[..., T], *arguments: Any) -> T:
    # Tasks that start tasks of their own can deadlock a cluster whose workers are all waiting.
    with _thread_pools().limit(limits=1), parallel_config("sequential"):
        return task(*arguments)


@cache
def _thread_pools() -> ThreadpoolController:
    """Finding the loaded libraries is slow, so it is done once."""
    return ThreadpoolController()
