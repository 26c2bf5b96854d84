"""Text that a spreadsheet shows as written, and does not run."""

import re
from collections.abc import Iterable
from typing import Any

import pandas as pd

# A cell that starts like this is run as a formula, unless it is only signs, digits and marks.
FORMULA_START, PLAIN_NUMBER = r"[-=+@\t\r]", r"[-+][\d.,' ]*([eE][-+]?\d+)?%?"
FORMULA = re.compile(rf"(?!{PLAIN_NUMBER}\Z){FORMULA_START}")


def as_text(cells: "pd.Series[Any]") -> "pd.Series[Any]":
    changed = {cell: _cell(cell) for cell in cells.unique() if isinstance(cell, str)}
    return cells.map(lambda cell: changed.get(cell, cell))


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
