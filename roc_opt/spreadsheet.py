"""Text that a spreadsheet shows as written, and does not run."""

import re
from collections.abc import Iterable
from typing import Any

import pandas as pd

# A cell that starts like this is run as a formula, unless it is only signs, digits and marks.
FORMULA = re.compile(r"(?![-+][\d.,' ]*([eE][-+]?\d+)?%?\Z)[-=+@\t\r]")
_SUSPECT = re.compile(r"\0(?:[=+@\t\r]|-[0-9.,]*+(?:[eE][-+]?[0-9]++)?+[^\0])")


def as_text(cells: "pd.Series[Any]") -> "pd.Series[Any]":
    changed = {cell: _cell(cell) for cell in cells.unique() if isinstance(cell, str)}
    return cells.map(lambda cell: changed.get(cell, cell))


def texts_as_text(texts: list[str]) -> list[str]:
    """One search clears a column whose cells start with no such mark, or are negative numbers."""
    joined = "\0".join(["", *texts, ""])
    is_clear = joined.count("\0") == len(texts) + 1 and not _SUSPECT.search(joined)
    return texts if is_clear else list(map(_cell, texts))


def distinct_names(names: Iterable[str], taken: Iterable[str]) -> list[str]:
    used, found = set(taken), []
    for name in map(_cell, names):
        while name in used:
            name += " (column)"
        used.add(name)
        found.append(name)
    return found


def _cell(text: str) -> str:
    return f"'{text}" if FORMULA.match(text) else text
