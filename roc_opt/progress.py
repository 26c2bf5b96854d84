"""The progress bar for long work."""

import sys
from collections.abc import Iterable
from contextlib import suppress
from typing import TypeVar

from tqdm import tqdm  # Plain text: tqdm.auto warns in a notebook that lacks ipywidgets.

T = TypeVar("T")

QUIET_SECONDS = 2.0


def progress(
    items: Iterable[T], label: str, verbose: bool | None, total: int | None = None
) -> Iterable[T]:
    """Show a bar always (True), never (False), or on long work that a person watches (None)."""
    if sys.stderr is None:  # A windowed program on Windows has no streams.
        return items
    watched = "ipykernel" in sys.modules
    with suppress(ValueError):  # Pyomo, in another thread, swaps the stream and then closes it.
        watched = watched or sys.stderr.isatty()
    if not (watched if verbose is None else verbose):
        return items
    return tqdm(items, label, total, leave=bool(verbose), delay=0 if verbose else QUIET_SECONDS)
