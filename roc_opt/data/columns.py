"""One column of a user's table, read as numbers or as categories, or refused with the reason."""

import datetime
import re
from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from roc_opt.arrays import Bools, Floats, Indices
from roc_opt.data.cells import folded, is_missing, listed, shown, spelling, to_number
from roc_opt.data.shapes import Table
from roc_opt.errors import (
    CellTypeError,
    DecimalCommaError,
    InputError,
    MissingValueError,
    TextInNumbersError,
    UnseenCategoryError,
    UnusableColumnError,
)

_MONTH = (
    r"(jan(uary)?|feb(ruary)?|mar(ch)?|apr(il)?|may|june?|july?|aug(ust)?|sep(t|tember)?"
    r"|oct(ober)?|(nov|dec)(ember)?)\.?"
)
_DAY = r"\d{1,2}(st|nd|rd|th)?"
_DATE = re.compile(
    rf"""([a-z]{{3,9}},?\ )?                        # a weekday
    ( \d{{4}}[-/.]\d\d?[-/.]\d\d?                   # 2024-01-31
    | \d\d?[-/.]\d\d?[-/.](\d{{4}}|\d\d)            # 31/01/2024
    | (19|20)\d\d[-/](0[1-9]|1[0-2])                # 2024-01
    | (0?[1-9]|1[0-2])/(19|20)\d\d                  # 01/2024
    | ({_DAY}[-/\ ]?)?{_MONTH}[-/,\ ]*(\d{{4}}|\d\d)  # 31 Jan 2024, Jan-24
    | {_MONTH}\ {_DAY}(,?\ \d{{4}})?                # Jan 31, 2024
    | {_DAY}[-\ ]{_MONTH}                           # 31-Jan
    | \d\d?:\d\d(:\d\d(\.\d+)?)?(\ ?[ap]m)?         # 09:30
    )([t\ ,]+\d\d?:\d\d.*)?                         # a time after the date
    """,
    re.VERBOSE,
)
_DIGITS = r"[.,]?\d+([.,'’\s]\d+)*(e[-+]?\d+)?"
_FORMATTED_NUMBER = re.compile(rf"[-+−($€£¥₹\s]*{_DIGITS}[%‰$€£¥₹)\s]*")
_NUMBER_WITH_UNIT = re.compile(
    rf"[-+−$€£¥₹]*{_DIGITS}\s*(°|[^\W\d_])[^\d\s]*|(usd|eur|gbp|chf|rs\.?|[a-z]+\$)\s*{_DIGITS}"
)
_DECIMAL_COMMA = re.compile(r"[-+]?\d*,\d+(e[-+]?\d+)?")
_ZERO_PADDED = re.compile(r"0\d+")
_TIME_TYPES = datetime.date | datetime.time | datetime.timedelta | np.datetime64 | pd.Period
# "36 months" and "60 months" are categories; this many different amounts are measurements.
_FEWEST_MEASUREMENTS = 10

_DECLARE = 'If they really are categories, convert the column with astype("category").'


@dataclass(frozen=True)
class Column:
    """A column's entries, and the title by which messages call it."""

    title: str
    entries: "pd.Series[Any]"

    def holds_categories(self) -> bool:
        """Whether a training column is categories rather than numbers; refuse it if neither."""
        if isinstance(self.entries.dtype, pd.CategoricalDtype):
            return True
        if self._has_numeric_dtype:
            return False
        texts = [folded(value) for value in self._values]
        is_number = ~np.isnan(self._parsed)
        if is_number.all():
            if any(map(_ZERO_PADDED.fullmatch, texts)):
                self._refuse_identifiers(len(texts))
            return False
        is_date = _matches(_DATE, texts)
        if self._is_mostly(is_date):
            raise self._dates_error(self._values[is_date.argmax()])
        looks_numeric = is_number | _matches(_FORMATTED_NUMBER, texts)
        has_unit = _matches(_NUMBER_WITH_UNIT, texts)
        if has_unit.sum() >= _FEWEST_MEASUREMENTS:
            looks_numeric |= has_unit
        if self._is_mostly(looks_numeric):
            raise self._text_error(f" {_DECLARE}")
        self._refuse_identifiers(len(set(texts)))
        return True

    def numbers(self, allow_infinite: bool = False) -> Floats:
        """The entries as floats, shape (rows,)."""
        if self._has_numeric_dtype:
            numbers = self.entries.to_numpy(dtype=np.float64, na_value=np.nan)
            self._refuse_missing(np.isnan(numbers))
        elif np.isnan(self._parsed).any():
            raise self._text_error()
        else:
            numbers = self._parsed[self.codes]
        if not allow_infinite and (infinite := np.isinf(numbers)).any():
            raise InputError(
                f"{self.title} holds an infinite value ({numbers[infinite][0]}) "
                f"{self._where(infinite)}. Use finite numbers, or drop those rows."
            )
        return numbers

    def levels(self) -> list[str]:
        """The categories that occur: in their declared order if there is one, else sorted."""
        if isinstance(self.entries.dtype, pd.CategoricalDtype):
            occurring = set(self._values)
            ordered = [value for value in self.entries.dtype.categories if value in occurring]
        else:
            ordered = sorted(self._values, key=lambda value: (folded(value), spelling(value)))
        names: dict[str, str] = {}
        for value in ordered:
            names.setdefault(folded(value), spelling(value))
        return list(names.values())

    def positions_in(self, levels: list[str]) -> Indices:
        """Each entry's position in the levels of a training column, shape (rows,)."""
        known = {folded(level): position for position, level in enumerate(levels)}
        positions = np.array([known.get(folded(value), -1) for value in self._values], np.intp)
        if (unseen := positions < 0).any():
            raise UnseenCategoryError(
                f"{self.title} holds a category never seen in training, "
                f"{self._example(unseen.argmax())}. Replace it with a known one "
                f"({listed(levels)}), drop those rows, or fit on rows that include it."
            )
        return positions[self.codes]

    @property
    def codes(self) -> Indices:
        """Each entry's position among the distinct values, shape (rows,)."""
        return self._factorised[0]

    @property
    def _has_numeric_dtype(self) -> bool:
        return self.entries.dtype.kind in "biuf"

    @cached_property
    def _factorised(self) -> tuple[Indices, NDArray[Any]]:
        """Codes and distinct values, so that each text is looked at once however many rows."""
        try:
            codes, distinct = pd.factorize(self.entries)
        except TypeError:
            odd = next(cell for cell in self.entries if not pd.api.types.is_hashable(cell))
            raise CellTypeError(
                f"{self.title} holds {shown(odd)}, but each entry of this argument must be a "
                "string or a number. Split the column into plain ones, or drop it."
            ) from None
        values = np.asarray(distinct.astype(object))
        # pandas codes a missing entry as -1, which picks the appended True.
        self._refuse_missing(np.array([*map(is_missing, values), True])[codes])
        return codes, values

    @property
    def _values(self) -> NDArray[Any]:
        return self._factorised[1]

    @cached_property
    def _parsed(self) -> Floats:
        """The number that each distinct value spells, or NaN."""
        for value in self._values:
            if isinstance(value, _TIME_TYPES):
                raise self._dates_error(str(value))
            if isinstance(value, complex):
                raise UnusableColumnError(
                    f"Complex data not supported: {self.title} holds {shown(value)}. "
                    "Use its real and imaginary parts as two columns."
                )
        return np.array([to_number(value) for value in self._values], dtype=np.float64)

    def _is_mostly(self, chosen: Bools) -> bool:
        """Whether the chosen distinct values are half of the rows, or most of the values."""
        return bool(chosen.mean() > 0.5 or chosen[self.codes].mean() >= 0.5)

    def _refuse_missing(self, missing: Bools) -> None:
        if missing.any():
            raise MissingValueError(
                f"{self.title} has a missing value (NaN or empty) {self._where(missing)}. "
                "Drop the incomplete rows or fill them in."
            )

    def _refuse_identifiers(self, n_levels: int) -> None:
        n_rows = len(self.entries)
        nearly_unique = n_levels >= 10 and n_levels > 0.9 * n_rows
        thinly_spread = n_levels > 60 and n_levels > n_rows / 5
        if nearly_unique or thinly_spread or n_levels > 1_000:
            raise UnusableColumnError(
                f"{self.title} looks like identifiers or free text: {n_levels:,} different values "
                f"in {n_rows:,} rows, such as {shown(self._values[0])}. Drop it. {_DECLARE}"
            )

    def _dates_error(self, value: Any) -> UnusableColumnError:
        return UnusableColumnError(
            f"{self.title} holds dates or times, such as {shown(value)}. "
            "Drop it, or turn it into a number such as days since a start."
        )

    def _text_error(self, advice: str = "") -> TextInNumbersError:
        not_numbers = np.flatnonzero(np.isnan(self._parsed))
        commas = _matches(_DECIMAL_COMMA, [folded(value) for value in self._values[not_numbers]])
        if commas.any():
            return DecimalCommaError(
                f"{self.title} holds numbers with a comma, such as "
                f"{self._example(not_numbers[commas.argmax()])}. "
                "Write them with a decimal point and no thousands separator."
            )
        return TextInNumbersError(
            f"{self.title} should be numbers but holds {self._example(not_numbers[0])}. "
            f"Replace such entries with plain numbers, or drop their rows.{advice}"
        )

    def _example(self, code: int | np.intp) -> str:
        return f"{shown(self._values[code])} {self._where(self.codes == code)}"

    def _where(self, rows: Bools) -> str:
        first = f"at index {shown(self.entries.index[int(rows.argmax())])}"
        others = np.count_nonzero(rows) - 1
        return f"{first} and {others:,} more" if others else first


def columns_of(table: Table) -> Iterator[Column]:
    """The columns of a frame, called by name, or of an array, called by position."""
    if isinstance(table, pd.DataFrame):
        return (Column(_title(name), entries) for name, entries in table.items())
    return (column_from(f"{_title(j)} of X", entries) for j, entries in enumerate(table.T))


def column_from(title: str, entries: NDArray[Any]) -> Column:
    """A column over a 1-D array."""
    dtype = object if entries.dtype.kind in "OSUT" else None
    return Column(title, pd.Series(entries, dtype=dtype, copy=False))


def _title(name: Hashable) -> str:
    return f"Column {shown(name)}"


def _matches(pattern: re.Pattern[str], texts: list[str]) -> Bools:
    return np.array([pattern.fullmatch(text) is not None for text in texts], dtype=np.bool_)
