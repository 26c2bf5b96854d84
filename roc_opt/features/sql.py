"""Names, text and numbers in standard SQL."""

import math
import sys
from collections.abc import Mapping, Sequence

from roc_opt.data.cells import BLANK_TEXTS, LIMIT_MARKS, folded, to_number
from roc_opt.errors import InputError

# SQLite refuses an expression more than 1,000 operators deep.
LONGEST_SUM = 100
SPACES = " \t\N{NO-BREAK SPACE}"


def number(value: float) -> str:
    """With every digit. The largest float stands for infinity."""
    return f"({min(max(float(value), -sys.float_info.max), sys.float_info.max)!r})"


def quantity(title: str) -> str:
    """A column of numbers, which may be written as "<0.01" or "5,902.4"; NULL for other text."""
    bare = f"LTRIM({_trimmed(title)}, {text(LIMIT_MARKS)})"
    grouped = f"{bare} LIKE '%_,___._%' OR {bare} LIKE '%_,___,___'"
    digits = f"REPLACE({bare}, CASE WHEN {grouped} THEN ',' ELSE '' END, '')"
    return f"COALESCE({_plain(name(title))}, {_plain(digits)})"


def _plain(cell: str) -> str:
    """SQLite would read text as 0, and a name that it lacks as text."""
    value = f"CAST({cell} AS DOUBLE PRECISION)"
    return f"(CASE WHEN {cell} = {value} OR {cell} = CAST({cell} AS NUMERIC) THEN {value} END)"


def by_category(title: str, values: Mapping[str, float], other: str = "NULL") -> str:
    """A value for each category, whatever its case and outer spaces. Codes match by value."""
    codes = {to_number(level): value for level, value in values.items()}
    if len(codes) == len(values) and all(map(math.isfinite, codes)):
        cell, keys = _plain(name(title)), {number(code): value for code, value in codes.items()}
    else:
        cell = f"LOWER({_trimmed(title)})"
        keys = {
            f"LOWER({text(each)})": v for level, v in values.items() for each in _spellings(level)
        }
    cases = " ".join(f"WHEN {key} THEN {number(value)}" for key, value in keys.items())
    if other != "NULL":
        # SQLite reads the name of a column that it lacks as text, which is no new category.
        other = f"(CASE WHEN {_trimmed(title)} = {text(title.strip())} THEN NULL ELSE {other} END)"
    return f"(CASE {cell} {cases} ELSE {other} END)"


def unless_blank(title: str, value: str, blank: str) -> str:
    return f"(CASE WHEN {is_blank(title)} THEN {blank} ELSE {value} END)"


def is_blank(title: str) -> str:
    return f"COALESCE({_trimmed(title)}, '') IN ({', '.join(map(text, BLANK_TEXTS))})"


def _trimmed(title: str) -> str:
    return f"TRIM(CAST({name(title)} AS VARCHAR), '{SPACES}')"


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
    """SQLite lowers only ASCII, and stores booleans as 0 and 1."""
    forms = [level, folded(level), level.lower(), level.upper(), level.title()]
    forms += {"True": ["1"], "False": ["0"]}.get(level, [])
    return list({form.encode().lower(): form for form in reversed(forms)}.values())
