"""The time spent on building models, as against solving them.

One solve may build a model for every step of an outer loop, so each thread keeps a running total.
"""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

BUILD_SECONDS = ContextVar("build_seconds", default=0.0)


def add_build_time(seconds: float) -> None:
    BUILD_SECONDS.set(BUILD_SECONDS.get() + seconds)


@contextmanager
def building() -> Iterator[None]:
    began = time.perf_counter()
    yield
    add_build_time(time.perf_counter() - began)
