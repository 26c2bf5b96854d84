"""Names, text and numbers in standard SQL."""

import sys
from collections.abc import Mapping, Sequence

from roc_opt.data.cells import folded
from roc_opt.errors import InputError

# SQLite refuses an expression more than 1,000 operators deep.
LONGEST_SUM = 100


def number(value: float) -> str:
    """With every digit. The largest float stands for infinity."""
    return f"({min(max(float(value), -sys.float_info.max), sys.float_info.max)!r})"


def quantity(title: str) -> str:
    """A column of numbers. SQLite would read text as 0, and a name that it lacks as text."""
    value = f"CAST({name(title)} AS DOUBLE PRECISION)"
    return f"(CASE WHEN {name(title)} = {value} THEN {value} END)"


def by_category(title: str, values: Mapping[str, float], other: str = "NULL") -> str:
    """A value for each category, whatever its case and outer spaces."""
    cases = [
        f"WHEN LOWER({text(each)}) THEN {number(value)}"
        for level, value in values.items()
        for each in _spellings(level)
    ]
    return f"(CASE LOWER(TRIM(CAST({name(title)} AS VARCHAR))) {' '.join(cases)} ELSE {other} END)"


def is_blank(title: str) -> str:
    return f"COALESCE(TRIM(CAST({name(title)} AS VARCHAR)), '') = ''"


def call_where(condition: str, otherwise: str = "-1") -> str:
    """1 where the condition holds, and NULL where it is unknown."""
    return f"CASE ({condition}) WHEN (1 = 1) THEN 1 WHEN (1 = 0) THEN {otherwise} END"


def total(parts: Sequence[str]) -> str:
    if len(parts) > LONGEST_SUM:
        return total([total(parts[k : k + LONGEST_SUM]) for k in range(0, len(parts), LONGEST_SUM)])
    return f"({' + '.join(parts)})"


def name(title: str) -> str:
    return _quoted(title, '"')


def text(value: str) -> str:
    return _quoted(value, "'")


def _quoted(value: str, mark: str) -> str:
    if "\0" in value:
        raise InputError(f"SQL cannot hold {value!r}, which has a null character.")
    return mark + value.replace(mark, 2 * mark) + mark


def _spellings(level: str) -> list[str]:
    """SQLite lowers only ASCII, stores booleans as 0 and 1, and writes the float 2 as 2.0."""
    forms = [level, folded(level), level.lower(), level.upper(), level.title()]
    forms += {"True": ["1"], "False": ["0"]}.get(level, [])
    forms += [f"{level}.0"] if level.removeprefix("-").isdecimal() else []
    return list({form.encode().lower(): form for form in reversed(forms)}.values())
