"""Text that a spreadsheet shows as written, and does not run."""

import re
from typing import Any

import pandas as pd

# A cell that starts like this is run as a formula, unless it is only signs, digits and marks.
FORMULA = re.compile(r"(?![-+][\d.,' ]*([eE][-+]?\d+)?%?\Z)[-=+@\t\r]")


def as_text(cells: "pd.Series[Any]") -> "pd.Series[Any]":
    changed = {cell: _cell(cell) for cell in cells.unique() if isinstance(cell, str)}
    return cells.map(lambda cell: changed.get(cell, cell))


def distinct_name(name: str, taken: list[str]) -> str:
    name = _cell(name)
    while name in taken:
        name += " (column)"
    return name


def _cell(text: str) -> str:
    return f"'{text}" if FORMULA.match(text) else text
