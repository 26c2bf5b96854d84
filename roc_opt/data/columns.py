"""One column of a user's table, read as numbers or as categories, or refused with the reason."""

import datetime
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from roc_opt import errors
from roc_opt.arrays import Bools, Floats, Indices
from roc_opt.data import cells, patterns
from roc_opt.data.cells import folded, is_missing, listed, shown, spelling, to_code, to_number
from roc_opt.data.shapes import Table

_TIME_TYPES = datetime.date | datetime.time | datetime.timedelta | np.datetime64 | pd.Period

BLANK, UNSEEN = -1, -2

EITHER_COMMA = "The comma may mark thousands or decimals. Use a point and no thousands separator."
WRITE_THE_LIMIT = (
    "For a value past a detection limit, write the limit, as in <0.01 or >2000: a blank would "
    "count as a usual value. Make a cell blank only if it was not measured."
)


@dataclass(frozen=True)
class Column:
    """A column's entries, and the title by which messages call it."""

    title: str
    entries: "pd.Series[Any]"

    def numbers(self, allow_infinite: bool = False) -> Floats:
        """The entries as floats, shape (rows,)."""
        numbers = self._numbers(allow_infinite)
        self._refuse_missing(np.isnan(numbers))
        return numbers

    def numbers_or_nan(self) -> Floats:
        """The same, with NaN for a blank or a word such as "NA"."""
        return self._numbers(allow_infinite=False).copy()

    def _numbers(self, allow_infinite: bool) -> Floats:
        if (numbers := self.floats) is None or not self.is_plain:
            if self.unreadable.any():
                raise self.text_error()
            numbers = np.append(self.parsed, np.nan)[self._distinct[0]]
        if not allow_infinite and (infinite := np.isinf(numbers)).any():
            raise errors.InputError(
                f"{self.title} holds an infinite value ({numbers[infinite][0]}) "
                f"{self.where(infinite)}. Use finite numbers, or drop those rows."
            )
        return numbers

    def levels(self) -> list[str]:
        """The categories that occur: in their declared order if there is one, else sorted."""
        if isinstance(self.entries.dtype, pd.CategoricalDtype):
            occurring = set(self.values)
            ordered = [value for value in self.entries.dtype.categories if value in occurring]
        else:
            ordered = sorted(self.values, key=lambda value: (folded(value), spelling(value)))
        names: dict[str, str] = {}
        for value in ordered:
            names.setdefault(folded(value), spelling(value))
        return list(names.values())

    def positions_in(self, levels: list[str]) -> Indices:
        """Each entry's position in the levels of a training column, shape (rows,)."""
        self._refuse_missing(self.empty)
        positions = self._matches(levels)
        if (unseen := positions < 0).any():
            raise errors.UnseenCategoryError(
                f"{self.title} holds a category never seen in training, "
                f"{self._example(unseen.argmax())}. Replace it with a known one "
                f"({listed(levels)}), drop those rows, or fit on rows that include it."
            )
        return positions[self.codes]

    @cached_property
    def empty(self) -> Bools:
        """Which entries are missing, whatever the column holds."""
        if self.entries.dtype.kind in "biuf" or self.is_plain:
            assert self.floats is not None
            return np.isnan(self.floats)
        return self._distinct[2]

    @cached_property
    def no_number(self) -> Bools:
        """Which are blank if the column is read as numbers."""
        return self.empty if self.is_plain else np.append(self._words, True)[self._distinct[0]]

    @cached_property
    def blank(self) -> Bools:
        """A word such as "NA" is one if the other entries are numbers."""
        if self.is_plain or isinstance(self.entries.dtype, pd.CategoricalDtype):
            return self.empty
        has_words = (self.no_number != self.empty).any() and not self._words.all()
        return self.no_number if has_words and not self.unreadable.any() else self.empty

    @property
    def present(self) -> "Column":
        """The entries that are not missing."""
        # Caching self would make a cycle, which keeps the rows until the next full collection.
        return self._without_blanks or self

    @cached_property
    def _without_blanks(self) -> "Column | None":
        return Column(self.title, self.entries[~self.blank]) if self.blank.any() else None

    @cached_property
    def at_limit(self) -> Bools:
        """Which entries are written as a detection limit, such as "<0.01"."""
        if self.is_plain:
            return np.zeros(len(self.entries), bool)
        codes, values, _ = self._distinct
        marked = [
            isinstance(v, str) and v.strip().startswith(tuple(cells.LIMIT_MARKS)) for v in values
        ]
        return np.array([*marked, False])[codes]

    def sided_numbers(self) -> Floats:
        """As ``numbers_or_nan``, with "<0.5" just below 0.5 and ">5" just above 5."""
        numbers = self.numbers_or_nan()
        if not self.at_limit.any():
            return numbers
        codes, values, _ = self._distinct
        side = np.array([*map(cells.limit_side, values), 0])[codes]
        return np.where(side, np.nextafter(numbers, np.copysign(np.inf, side)), numbers)

    def positions_or_marks(self, levels: Sequence[str]) -> Indices:
        """Each entry's position in some levels; else BLANK, or UNSEEN."""
        codes, _, empty = self._distinct
        return np.where(empty, BLANK, np.append(self._matches(levels), BLANK)[codes])

    @property
    def codes(self) -> Indices:
        """Each entry's position among the distinct values, shape (rows,)."""
        self._refuse_missing(self.empty)
        return self._distinct[0]

    def _matches(self, levels: Sequence[str]) -> Indices:
        """The position of each distinct value in the levels, or UNSEEN."""
        known = {folded(level): position for position, level in enumerate(levels)}
        # A file may write the code 2 as "2.0" or "02", and TRUE as 1. NaN, for text, equals no key.
        by_value = {to_code(level): position for position, level in enumerate(levels)}
        return np.array(
            [known.get(folded(v), by_value.get(to_code(v) + 0.0, UNSEEN)) for v in self.values],
            np.intp,
        )

    @cached_property
    def floats(self) -> Floats | None:
        """The entries converted in one call, or None if they need to be read one by one."""
        if self.entries.dtype.kind in "biuf":
            return self.entries.to_numpy(dtype=np.float64, na_value=np.nan)
        kind = pd.api.types.infer_dtype(self.entries)
        if kind not in ("floating", "integer", "mixed-integer-float", "boolean", "string"):
            return None
        objects = np.asarray(self.entries, dtype=object)
        try:
            numbers = objects.astype(np.float64)
            # float() reads the age band "18_25" as 1825.
            has_bands = kind == "string" and "_" in "".join(objects[~np.isnan(numbers)].tolist())
            return None if has_bands else numbers
        except (TypeError, ValueError, OverflowError):
            return None

    @cached_property
    def is_plain(self) -> bool:
        """Whether one call reads it: each entry is a plain number, or is None or NaN."""
        if self.entries.dtype.kind in "biuf":
            return True
        numbers = self.floats
        return numbers is not None and bool(pd.isna(self.entries.array[np.isnan(numbers)]).all())

    @cached_property
    def _distinct(self) -> tuple[Indices, NDArray[Any], Bools]:
        """Codes, distinct values and blanks, so that each text is looked at only once."""
        try:
            codes, distinct = pd.factorize(self.entries)
        except TypeError:
            odd = next(cell for cell in self.entries if not pd.api.types.is_hashable(cell))
            raise errors.CellTypeError(
                f"{self.title} holds {shown(odd)}, but each entry of this argument must be a "
                "string or a number. Split the column into plain ones, or drop it."
            ) from None
        values = np.asarray(distinct.astype(object))
        # pandas codes a missing entry as -1, which picks the appended True.
        return codes, values, np.array([*map(is_missing, values), True])[codes]

    @property
    def values(self) -> NDArray[Any]:
        """The distinct entries."""
        return self._distinct[1]

    @cached_property
    def _words(self) -> Bools:
        """Which distinct values say that there is no number."""
        words = [
            is_missing(each) or (isinstance(each, str) and folded(each) in cells.NO_NUMBER)
            for each in self.values
        ]
        return np.array(words, bool)

    @property
    def unreadable(self) -> Bools:
        """Which distinct values are neither numbers nor blanks."""
        return np.asarray(np.isnan(self.parsed) & ~self._words)

    @cached_property
    def parsed(self) -> Floats:
        """The number that each distinct value spells, or NaN. Every cell is read here."""
        for value in self.values:
            if isinstance(value, _TIME_TYPES):
                raise self.dates_error(str(value))
            if isinstance(value, complex):
                raise errors.UnusableColumnError(
                    f"Complex data not supported: {self.title} holds {shown(value)}. "
                    "Use its real and imaginary parts as two columns."
                )
        numbers = np.array([to_number(value) for value in self.values], dtype=np.float64)
        odd = np.isnan(numbers)
        texts = [cells.bare_number(value) for value in self.values[odd]]
        if (grouped := patterns.matches(patterns.SURE_THOUSANDS, texts)).any():
            grouped |= patterns.matches(patterns.THOUSANDS_COMMA, texts)
        numbers[odd] = [
            to_code(text.replace(",", "") if commas else text)
            for text, commas in zip(texts, grouped, strict=True)
        ]
        return numbers

    def _refuse_missing(self, missing: Bools) -> None:
        if missing.any():
            raise errors.MissingValueError(
                f"{self.title} has a missing value (NaN or empty) {self.where(missing)}. "
                "Drop the incomplete rows or fill them in."
            )

    def dates_error(self, value: Any) -> errors.UnusableColumnError:
        return errors.UnusableColumnError(
            f"{self.title} holds dates or times, such as {shown(value)}. "
            "Drop it, or turn it into a number such as days since a start."
        )

    def text_error(self, advice: str = "") -> errors.TextInNumbersError:
        codes = np.flatnonzero(self.unreadable)
        texts = [folded(value) for value in self.values[codes]]
        commas = patterns.matches(patterns.DECIMAL_COMMA, texts)
        decimal = commas & ~patterns.matches(patterns.THOUSANDS_COMMA, texts)
        censored = patterns.matches(patterns.UNSTATED_LIMIT, texts)
        odd, advice = codes, f"Replace such entries with plain numbers, or make them blank.{advice}"
        if decimal.any():
            odd, advice = codes[decimal], "Write each decimal comma as a decimal point."
        elif commas.any():
            odd, advice = codes[commas], EITHER_COMMA
        elif censored.any():
            odd, advice = codes[censored], WRITE_THE_LIMIT
        kind = errors.DecimalCommaError if decimal.any() else errors.TextInNumbersError
        return kind(f"{self.title} should be numbers but holds {self._example(odd[0])}. {advice}")

    def _example(self, code: int | np.intp) -> str:
        return f"{shown(self.values[code])} {self.where(self._distinct[0] == code)}"

    def where(self, rows: Bools) -> str:
        index = self.entries.index
        return places(
            index.name or "index", index[np.flatnonzero(rows)[:2]], int(np.count_nonzero(rows))
        )


def places(unit: Hashable, first: Sequence[Any] | pd.Index, count: int) -> str:
    """Such as "at line 5 (and 3 more)", from the first two of so many."""
    start = f"at {unit} {shown(first[0])}"
    if count == 2:
        return f"{start} and {shown(first[1])}"
    return f"{start} (and {count - 1:,} more)" if count > 1 else start


def column_at(table: Table, position: int) -> Column:
    """A frame's column is called by its name, and an array's by its position."""
    if isinstance(table, pd.DataFrame):
        return Column(f"Column {shown(table.columns[position])}", table.iloc[:, position])
    return column_from(f"Column {shown(position)} of X", table[:, position])


def column_of(entries: "pd.Series[Any]") -> Column:
    return Column(f"Column {shown(entries.name)}", entries)


def column_from(title: str, entries: NDArray[Any]) -> Column:
    """A column over a 1-D array."""
    dtype = object if entries.dtype.kind in "OSUT" else None
    return Column(title, pd.Series(entries, dtype=dtype, copy=False))
