"""Independent tasks through joblib, so that they run on processes or on a Dask cluster."""

from collections.abc import Callable, Sequence
from functools import cache
from typing import Any, TypeVar

from joblib import Parallel, delayed
from threadpoolctl import ThreadpoolController

from roc_opt.progress import progress

T = TypeVar("T")


def run_tasks(
    task: Callable[..., T],
    arguments: Sequence[tuple[Any, ...]],
    n_jobs: int | None,
    label: str = "working",
    verbose: bool | None = False,
) -> list[T]:
    """``task(*each)`` for each tuple, on one BLAS thread so that ``n_jobs`` changes no digit."""
    calls = (delayed(_on_one_thread)(task, *each) for each in progress(arguments, label, verbose))
    return list(Parallel(n_jobs)(calls))


def _on_one_thread(task: Callable[..., T], *arguments: Any) -> T:
    with _thread_pools().limit(limits=1):
        return task(*arguments)


@cache
def _thread_pools() -> ThreadpoolController:
    """Finding the loaded libraries is slow, so it is done once."""
    return ThreadpoolController()
