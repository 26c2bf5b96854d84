"""How a rule's SQL reads its columns: typed ones in any dialect, or text on SQLite."""

import math
import re
import sys
import unicodedata
from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from roc_opt.data.cells import (
    BLANK_TEXTS,
    CURRENCIES,
    LIMIT_MARKS,
    NO_NUMBER,
    TRUTH,
    folded,
    in_full,
    listed,
    to_code,
    to_number,
)
from roc_opt.data.header import Header
from roc_opt.data.readings import Reading
from roc_opt.errors import InputError

TESTED = ("sqlite", "postgres", "duckdb")
# SQLite refuses an expression more than 1,000 operators deep.
LONGEST_CHAIN = 100
PADDED = r"^(-?\d+\.(\d*[1-9]|0))0+$"  # A NUMERIC column writes 2 as 2.00.
MOST_REPEATS = 3
"""A cell that is read more often is read once, in a subquery."""


class Cells:
    """Gives an expression for each cell, and gathers the conditions under which a row is refused.

    It writes PostgreSQL's SQL where a dialect needs none of its own.
    """

    def __init__(self, header: Header, dialect: str | None) -> None:
        self.header, self.dialect = header, dialect
        self._readings = {each.column: each for each in header.readings}
        self._cells: dict[str, int] = {}
        self._refusals: dict[str, None] = {}

    def number(self, j: int, may_be_flag: bool = False) -> str:
        """NULL for a blank. A flag, which is 0 or 1, may be stored as a boolean."""
        column = self._column(j)
        value = f"CAST({column} AS DOUBLE PRECISION)"
        if self.dialect is None:
            value = _number_in_text(column, self._reading(j).percent)
        elif self.dialect == "sqlite":
            value = f"CAST(NULLIF({column}, '') AS REAL)"
        elif self.dialect == "postgres" and may_be_flag:
            flags = "WHEN 'true' THEN 1 WHEN 'false' THEN 0"
            value = f"CASE CAST({column} AS TEXT) {flags} ELSE {_by_its_digits(column)} END"
        return self._finite(j, value)

    def filled(self, j: int, fill: float | None, may_be_flag: bool = False) -> str:
        """With no fill, a blank is refused."""
        value = self.number(j, may_be_flag)
        if fill is None:
            self.refuse(f"{value} IS NULL")
        return value if fill is None else f"COALESCE({value}, {number(fill)})"

    def compared(self, j: int, operator: str, limit: float, blank: bool) -> str:
        """Whether the cell compares so with the limit. A cell "<0.5" is below 0.5."""
        column, is_flag = self._column(j), operator in ("=", "<>") and limit in (0, 1)
        if is_flag and self.dialect == "postgres" and operator == "=" and not blank:
            return f"{column} = '{limit:g}'"  # In quotes it suits a boolean too.
        # In single precision 0.9 is below 0.9, though it prints as that.
        is_rounded = self.dialect in ("postgres", "duckdb") and float(np.float32(limit)) != limit
        value = self._finite(j, _by_its_digits(column)) if is_rounded else self.number(j, is_flag)
        test = f"{value} {operator} {number(limit)}"
        if self.dialect is None:
            cell = self._text(j)
            side = f"({cell} NOT LIKE '_=%') * (({cell} LIKE '>%') - ({cell} LIKE '<%'))"
            test = f"CASE WHEN {value} = {number(limit)} THEN {side} {operator} 0 ELSE {test} END"
        return f"({test} OR {value} IS NULL)" if blank else test

    def is_blank(self, j: int, of_numbers: bool = True) -> str:
        blanks = self._blanks(j, of_numbers and self.dialect is None)
        return f"{self._text(j)} IN ({', '.join(blanks)})"

    def by_category(
        self, j: int, values: Mapping[str, str], other: str | None, blank: str | None
    ) -> str:
        """A value for each category, whatever its case and spacing. None refuses the row."""
        has_codes = any(math.isfinite(to_code(level)) for level in values)
        cell, arms = self._text(j, has_codes), dict[str, str]()
        for level in self._reading(j).missing:
            arms |= dict.fromkeys(_spellings(level), blank or "NULL")
        for level, value in values.items():
            arms = dict.fromkeys(_spellings(level), value) | arms
        arms = dict.fromkeys(self._blanks(j, False), blank or "NULL") | arms
        if other is None:
            self.refuse(f"{cell} NOT IN ({', '.join(k for k, v in arms.items() if v != 'NULL')})")
        keys: dict[str, list[str]] = {}
        for key, value in reversed(arms.items()):
            keys.setdefault(value, []).append(key)
        cases = [
            f"WHEN {cell} IN ({', '.join(own)}) THEN {value} "
            for value, own in keys.items()
            if value not in (other, "NULL")
        ]
        return f"CASE {''.join(cases)}ELSE {other or 'NULL'} END" if cases else other or "NULL"

    def refuse(self, condition: str) -> None:
        self._refusals[condition] = None

    def whole(self, expression: str) -> str:
        """The expression with its cells, and NULL for a row that is refused."""
        if self._refusals:
            refused = _chain(list(self._refusals), "OR")
            expression = f"CASE WHEN {refused} THEN NULL ELSE {expression} END"
        stem, bound, pieces = self.alias("cell"), dict[str, str](), expression.split("\0")
        uses, written = np.bincount(np.array(pieces[1::2], int), minlength=len(self._cells)), []
        for cell, k in self._cells.items():
            is_bound = uses[k] > (MOST_REPEATS if self.dialect else 1)
            bound |= {f"{stem}{k}": cell} if is_bound else {}
            written.append(f"{stem}{k}" if is_bound else cell)
        pieces[1::2] = [written[int(k)] for k in pieces[1::2]]
        return select("".join(pieces), bound)

    def alias(self, stem: str) -> str:
        """What starts no column's name, as DuckDB would take that for the alias."""
        while any(title.lower().startswith(stem) for title in self.header.titles):
            stem += "_"
        return stem

    def within(self, value: str, low: float = -math.inf, high: float = math.inf) -> str:
        words = ("MAX", "MIN") if self.dialect in (None, "sqlite") else ("GREATEST", "LEAST")
        for word, end in zip(words, (low, high), strict=True):
            value = f"{word}({value}, {number(end)})" if math.isfinite(end) else value
        return value

    def _cell(self, expression: str) -> str:
        """A stand-in for it. No name or text can hold its null characters."""
        return f"\0{self._cells.setdefault(expression, len(self._cells))}\0"

    def _column(self, j: int) -> str:
        """In double quotes, SQLite would read the name of a column that it lacks as text."""
        return _quoted(self.header.titles[j], "`" if self.dialect in (None, "sqlite") else '"')

    def _reading(self, j: int) -> Reading:
        return self._readings.get(j, Reading(j))

    def _finite(self, j: int, value: str) -> str:
        column = self._column(j)
        if self.dialect in ("postgres", "duckdb"):
            self.refuse(f"ABS({self._cell(value)}) = 'Infinity'")
            value = f"NULLIF({value}, 'NaN')"
        elif self.dialect == "sqlite":  # It would read text as 0.
            self.refuse(f"TYPEOF(NULLIF({column}, '')) = 'text' OR ABS({column}) = 9e999")
        for code in filter(math.isfinite, map(to_number, self._reading(j).missing)):
            value = f"NULLIF({value}, {number(code)})"
        cell = self._cell(value)
        if self.dialect is None:
            self.refuse(f"({cell} IS NULL AND NOT {self.is_blank(j)}) OR ABS({cell}) = 9e999")
        return cell

    def _text(self, j: int, has_codes: bool = False) -> str:
        """In lower case, with single spaces between its words; empty for NULL."""
        cell = f"COALESCE(CAST({self._column(j)} AS TEXT), '')"
        if self.dialect in ("postgres", "duckdb"):
            cell = rf"REGEXP_REPLACE({cell}, '[\s\xa0]+', ' ', 'g')"
            cell = rf"REGEXP_REPLACE({cell}, '{PADDED}', '\1')" if has_codes else cell
        elif self.dialect in (None, "sqlite"):
            for space in "\t\n\r\N{NO-BREAK SPACE}":
                cell = f"REPLACE({cell}, CHAR({ord(space)}), ' ')"
            for _ in range(3):
                cell = f"REPLACE({cell}, '  ', ' ')"
        return self._cell(f"LOWER(TRIM({cell}))")

    def _blanks(self, j: int, of_numbers: bool) -> list[str]:
        words = [*BLANK_TEXTS, *(sorted(NO_NUMBER) if of_numbers else ())]
        declared = (form for each in self._reading(j).missing for form in _spellings(each))
        return list(dict.fromkeys([*(text(each.lower()) for each in words), *declared]))


def in_dialect(expression: str, dialect: str | None) -> str:
    if dialect in (None, "sqlite"):
        return expression
    from sqlglot import exp, parse_one

    tree = parse_one(expression, read=dialect if dialect in TESTED else "postgres")
    for literal in tree.find_all(exp.Literal) if dialect == "duckdb" else ():
        if literal.is_number and "." in literal.name and "e" not in literal.name:
            literal.set("this", f"{literal.name}e0")  # As a decimal it could overflow.
    return tree.sql(dialect, copy=False)


def read_dialect(dialect: str | None) -> str | None:
    if dialect is None:
        return None
    from sqlglot import Dialects

    known = sorted(each.value for each in Dialects if each.value)
    if (own := str(dialect).lower().replace("postgresql", "postgres")) not in known:
        raise InputError(
            f"dialect must be one of {listed(TESTED)}, or untested {', '.join(known)}; not "
            f"{dialect!r}."
        )
    return own


def number(value: float) -> str:
    """With every digit. The largest float stands for infinity."""
    digits = in_full(min(max(float(value), -sys.float_info.max), sys.float_info.max))
    return f"({digits})" if value < 0 else digits


def select(expression: str, values: Mapping[str, str]) -> str:
    """The expression, in which each of these names stands for its value."""
    named = ", ".join(f"{value} AS {alias}" for alias, value in values.items())
    return f"(SELECT {expression} FROM (SELECT {named}) AS cells)" if values else expression


def total(parts: Sequence[str]) -> str:
    return f"({_chain([each for each in parts if each != '0'] or ['0'], '+')})"


def name(title: str) -> str:
    return _quoted(title, '"')


def text(value: str) -> str:
    return _quoted(value, "'")


def _chain(parts: Sequence[str], operator: str) -> str:
    if len(parts) > LONGEST_CHAIN:
        starts = range(0, len(parts), LONGEST_CHAIN)
        parts = [f"({_chain(parts[k : k + LONGEST_CHAIN], operator)})" for k in starts]
    return f" {operator} ".join(parts)


def _quoted(value: str, mark: str) -> str:
    if "\0" in value:
        raise InputError(f"SQL cannot hold {value!r}, which has a null character.")
    return mark + value.replace(mark, 2 * mark) + mark


def _by_its_digits(column: str) -> str:
    return f"CAST(CAST({column} AS TEXT) AS DOUBLE PRECISION)"


def _spellings(level: str) -> Iterable[str]:
    """What a cell of this category may lower to. Some databases lower only ASCII."""
    spaced, code = " ".join(level.split()), to_code(level)
    forms = [folded(level), spaced, spaced.lower(), spaced.upper(), spaced.title()]
    forms += [unicodedata.normalize("NFD", each) for each in forms]
    if math.isfinite(code):
        forms += [in_full(code), repr(code), *(word for word in TRUTH if TRUTH[word] == code)]
    lowered = (re.sub("[A-Z]", lambda letter: letter[0].lower(), form) for form in forms)
    return map(text, dict.fromkeys(lowered))


def _number_in_text(column: str, percent: bool) -> str:
    """On SQLite, for cells such as "<0.01", "$5" and "5,902.4"; NULL for other text."""
    bare = f"LTRIM(LOWER(TRIM({column}, ' ' || CHAR(9, 10, 13, 160))), {text(LIMIT_MARKS)})"
    bare = f"TRIM({bare}, {text(' ' + CURRENCIES + '%' * percent)})"
    forms = (
        "WHEN t LIKE '%_,___._%' OR t LIKE '%_,___,___' THEN REPLACE(t, ',', '') "
        "WHEN t GLOB '*[0-9] [0-9][0-9][0-9]*' THEN REPLACE(t, ' ', '') "
        "WHEN t LIKE '(%)' THEN '-' || TRIM(t, '()') "
        "WHEN t IN ('true', 'false') THEN t = 'true' ELSE t"
    )
    digits = f"CASE WHEN TYPEOF(given) = 'text' THEN CASE {forms} END ELSE given END"
    cells = f"SELECT {digits} AS v FROM (SELECT {column} AS given, {bare} AS t)"
    return f"(SELECT CAST(v AS REAL) FROM ({cells}) WHERE v = CAST(v AS NUMERIC))"
