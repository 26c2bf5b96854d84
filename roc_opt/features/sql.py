"""Names, text and numbers in standard SQL."""

import math
import sys
from collections.abc import Mapping, Sequence

from roc_opt.data.cells import BLANK_TEXTS, LIMIT_MARKS, TRUTH, folded, to_code, to_number
from roc_opt.data.readings import Reading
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
    return f"COALESCE({_plain(name(title))}, {_plain(digits)}, {_truth(title)})"


def side_of(title: str, value: float) -> str:
    """Negative below the value, 0 at it and positive above. A cell "<0.5" is below 0.5."""
    cell = _trimmed(title)
    marks = (
        f"WHEN {cell} LIKE '_=%' THEN 0 WHEN {cell} LIKE '<%' THEN -1 WHEN {cell} LIKE '>%' THEN 1"
    )
    x, limit = quantity(title), number(value)
    at = f"(CASE {marks} ELSE 0 END)"
    return f"(CASE WHEN {x} = {limit} THEN {at} ELSE {x} - {limit} END)"


def _truth(title: str) -> str:
    cases = " ".join(f"WHEN {text(word)} THEN {value:g}" for word, value in TRUTH.items())
    return f"(CASE LOWER({_trimmed(title)}) {cases} END)"


def _plain(cell: str) -> str:
    """SQLite would read text as 0, and a name that it lacks as text."""
    value = f"CAST({cell} AS DOUBLE PRECISION)"
    return f"(CASE WHEN {cell} = {value} OR {cell} = CAST({cell} AS NUMERIC) THEN {value} END)"


def by_category(title: str, values: Mapping[str, float], other: str = "NULL") -> str:
    """A value for each category, whatever its case and outer spaces. Codes match by value."""
    codes = {to_code(level): value for level, value in values.items()}
    if len(codes) == len(values) and all(map(math.isfinite, codes)):
        cell = f"COALESCE({_plain(name(title))}, {_truth(title)})"
        keys = {number(code): value for code, value in codes.items()}
    else:
        cell = f"LOWER({_trimmed(title)})"
        keys = {
            f"LOWER({text(each)})": v for level, v in values.items() for each in _spellings(level)
        }
        for word, code in TRUTH.items():
            for each in (word, f"{code:g}", str(code)) if code in codes else ():
                keys.setdefault(f"LOWER({text(each)})", codes[code])
    cases = " ".join(f"WHEN {key} THEN {number(value)}" for key, value in keys.items())
    if other != "NULL":
        # SQLite reads the name of a column that it lacks as text, which is no new category.
        other = f"(CASE WHEN {_trimmed(title)} = {text(title.strip())} THEN NULL ELSE {other} END)"
    return f"(CASE {cell} {cases} ELSE {other} END)"


def after_reading(expression: str, readings: Mapping[str, Reading]) -> str:
    """The expression on these columns as their readings leave them."""
    if not readings:
        return expression
    cells = ", ".join(f"{_read(title, each)} AS {name(title)}" for title, each in readings.items())
    return f"(SELECT {expression} FROM (SELECT {cells}) AS cells)"


def _read(title: str, reading: Reading) -> str:
    cell = f"TRIM(REPLACE({_trimmed(title)}, '%', ''))" if reading.percent else name(title)
    tests = [
        f"LOWER({_trimmed(title)}) = LOWER({text(form)})"
        for each in reading.missing
        for form in _spellings(each)
    ]
    codes = filter(math.isfinite, map(to_number, reading.missing))
    tests += [f"{_plain(cell)} = {number(code)}" for code in codes]
    return f"(CASE WHEN {' OR '.join(tests)} THEN NULL ELSE {cell} END)" if tests else cell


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
    """SQLite lowers only ASCII."""
    forms = [level, folded(level), level.lower(), level.upper(), level.title()]
    return list({form.encode().lower(): form for form in reversed(forms)}.values())
