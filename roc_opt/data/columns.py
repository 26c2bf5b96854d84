"""One column of a user's table, read as numbers or as categories, or refused with the reason."""

import datetime
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from roc_opt.arrays import Bools, Floats, Indices
from roc_opt.data import identifiers, patterns
from roc_opt.data.cells import (
    LIMIT_MARKS,
    TRUTH,
    folded,
    is_missing,
    limit_side,
    listed,
    shown,
    spelling,
    to_code,
    to_number,
)
from roc_opt.data.shapes import Table
from roc_opt.errors import (
    CellTypeError,
    DecimalCommaError,
    IdentifierError,
    InputError,
    MissingValueError,
    TextInNumbersError,
    UnseenCategoryError,
    UnusableColumnError,
)

_TIME_TYPES = datetime.date | datetime.time | datetime.timedelta | np.datetime64 | pd.Period

BLANK, UNSEEN = -1, -2

WRITE_THE_LIMIT = (
    "For a value past a detection limit, write the limit, as in <0.01 or >2000: a blank would "
    "count as a usual value. Make a cell blank only if it was not measured."
)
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
        if self.entries.dtype.kind in "biuf":
            return False
        if self._floats is not None:
            first_texts = map(
                str.strip, map(str, self.entries.head(identifiers.PROBE_ROWS).tolist())
            )
            if patterns.matches(patterns.ZERO_PADDED, first_texts).any():
                self._refuse_text_identifiers(self.codes)
            return False
        texts = [folded(value) for value in self._values]
        if not np.isnan(self._parsed).any():
            return set(texts) <= TRUTH.keys() or self._holds_bands(texts)
        is_date = patterns.matches(patterns.DATE, texts)
        if self._is_mostly(is_date):
            raise self._dates_error(self._values[is_date.argmax()])
        if self._is_mostly(self._looks_numeric(texts)):
            raise self._text_error(f" {_DECLARE}")
        self._refuse_text_identifiers(pd.factorize(np.array(texts, object))[0][self.codes])
        return True

    def numbers(self, allow_infinite: bool = False) -> Floats:
        """The entries as floats, shape (rows,)."""
        numbers = self._floats
        if numbers is None:
            if np.isnan(self._parsed).any():
                raise self._text_error()
            numbers = self._parsed[self.codes]
        self._refuse_missing(np.isnan(numbers))
        if not allow_infinite and (infinite := np.isinf(numbers)).any():
            raise InputError(
                f"{self.title} holds an infinite value ({numbers[infinite][0]}) "
                f"{self.where(infinite)}. Use finite numbers, or drop those rows."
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
        positions = self._matches(levels)
        if (unseen := positions < 0).any():
            raise UnseenCategoryError(
                f"{self.title} holds a category never seen in training, "
                f"{self._example(unseen.argmax())}. Replace it with a known one "
                f"({listed(levels)}), drop those rows, or fit on rows that include it."
            )
        return positions[self.codes]

    @cached_property
    def blank(self) -> Bools:
        """Which entries are missing."""
        if self.entries.dtype.kind in "biuf":
            return np.asarray(self.entries.array.isna())
        return (
            np.isnan(self._floats)
            if self._floats is not None and self.is_plain
            else self._distinct[2]
        )

    @property
    def present(self) -> "Column":
        """The entries that are not missing."""
        # Caching self would make a cycle, which keeps the rows until the next full collection.
        return self._without_blanks or self

    @cached_property
    def _without_blanks(self) -> "Column | None":
        return Column(self.title, self.entries[~self.blank]) if self.blank.any() else None

    def numbers_or_nan(self) -> Floats:
        """The entries as floats, with NaN for the missing ones."""
        if not self.blank.any():
            return self.numbers()
        if self._floats is not None and self.is_plain and not np.isinf(self._floats).any():
            return self._floats.copy()
        numbers = np.full(len(self.entries), np.nan)
        if not self.blank.all():
            numbers[~self.blank] = self.present.numbers()
        return numbers

    @cached_property
    def at_limit(self) -> Bools:
        """Which entries are written as a detection limit, such as "<0.01"."""
        if self.is_plain:
            return np.zeros(len(self.entries), bool)
        codes, values, _ = self._distinct
        marked = [isinstance(v, str) and v.strip().startswith(tuple(LIMIT_MARKS)) for v in values]
        return np.array([*marked, False])[codes]

    def sided_numbers(self) -> Floats:
        """As ``numbers_or_nan``, with "<0.5" just below 0.5 and ">5" just above 5."""
        numbers = self.numbers_or_nan()
        if not self.at_limit.any():
            return numbers
        codes, values, _ = self._distinct
        side = np.array([*map(limit_side, values), 0])[codes]
        return np.where(side, np.nextafter(numbers, np.copysign(np.inf, side)), numbers)

    def converted(self) -> NDArray[Any]:
        """Floats with NaN for blanks, and limits as text. No entry then depends on another."""
        if self._floats is not None and self.is_plain:
            return self._floats
        numbers = np.full(len(self.entries), np.nan)
        numbers[~self.blank] = self.present._parsed[self.present.codes]
        if not self.at_limit.any():
            return numbers
        entries = numbers.astype(object)
        entries[self.at_limit] = [text.replace(",", "") for text in self.entries[self.at_limit]]
        return entries

    def not_numbers(self) -> list[Any]:
        """The different entries that spell no number."""
        return list(self._values[np.isnan(self._parsed)])

    def refuse_row_numbers(self) -> None:
        """Refuse a column of numbers that identifies the rows.

        Floats need such a name, or a blank, for which pandas turns whole numbers into floats.
        """
        name, dtype = self.entries.name, self.entries.dtype
        measured = dtype.kind in "bf" and not (
            self.blank.any() or identifiers.has_identifier_name(name)
        )
        if measured or isinstance(dtype, pd.Float64Dtype):
            return
        if identifiers.numbers_identify(name, self.present.numbers()):
            raise self.present._identifier_error(
                'If it really is a measurement, convert the column with astype("Float64").'
            )

    def positions_or_marks(self, levels: Sequence[str]) -> Indices:
        """Each entry's position in some levels; else BLANK, or UNSEEN."""
        positions = np.full(len(self.entries), BLANK)
        positions[~self.blank] = self.present._matches(levels)[self.present.codes]
        return positions

    @property
    def codes(self) -> Indices:
        """Each entry's position among the distinct values, shape (rows,)."""
        return self._factorised[0]

    def _matches(self, levels: Sequence[str]) -> Indices:
        """The position of each distinct value in the levels, or UNSEEN."""
        known = {folded(level): position for position, level in enumerate(levels)}
        # A file may write the code 2 as "2.0" or "02", and TRUE as 1. NaN, for text, equals no key.
        by_value = {to_code(level): position for position, level in enumerate(levels)}
        return np.array(
            [known.get(folded(v), by_value.get(to_code(v) + 0.0, UNSEEN)) for v in self._values],
            np.intp,
        )

    @cached_property
    def _floats(self) -> Floats | None:
        """The entries converted in one call, or None if they need to be read one by one."""
        if self.entries.dtype.kind in "biuf":
            return self.entries.to_numpy(dtype=np.float64, na_value=np.nan)
        kind = pd.api.types.infer_dtype(self.entries)
        if kind not in ("floating", "integer", "mixed-integer-float", "boolean", "string"):
            return None
        cells = np.asarray(self.entries, dtype=object)
        try:
            numbers = cells.astype(np.float64)
            return (
                None
                if kind == "string" and "_" in "".join(cells[~np.isnan(numbers)].tolist())
                else numbers
            )
        except (TypeError, ValueError, OverflowError):
            return None

    @cached_property
    def is_plain(self) -> bool:
        """Whether one call reads it: each entry is a plain number, or is None or NaN."""
        if self.entries.dtype.kind in "biuf":
            return True
        numbers = self._floats
        return numbers is not None and bool(pd.isna(self.entries.array[np.isnan(numbers)]).all())

    @cached_property
    def _factorised(self) -> tuple[Indices, NDArray[Any]]:
        codes, values, blank = self._distinct
        self._refuse_missing(blank)
        return codes, values

    @cached_property
    def _distinct(self) -> tuple[Indices, NDArray[Any], Bools]:
        """Codes, distinct values and blanks, so that each text is looked at only once."""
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
        return codes, values, np.array([*map(is_missing, values), True])[codes]

    @property
    def _values(self) -> NDArray[Any]:
        return self._factorised[1]

    @cached_property
    def _parsed(self) -> Floats:
        """The number that each distinct value spells, or NaN.

        Where one value's reading depends on others, ``Notation.add_telling`` must keep such a one.
        """
        for value in self._values:
            if isinstance(value, _TIME_TYPES):
                raise self._dates_error(str(value))
            if isinstance(value, complex):
                raise UnusableColumnError(
                    f"Complex data not supported: {self.title} holds {shown(value)}. "
                    "Use its real and imaginary parts as two columns."
                )
        numbers = np.array([to_number(value) for value in self._values], dtype=np.float64)
        odd = np.isnan(numbers)
        # Among other numbers, "true" is a slip.
        if np.isin(numbers[~odd], (0, 1)).all():
            codes = np.array([to_code(value) for value in self._values], dtype=np.float64)
            if not np.isnan(codes).any():
                return codes
        texts = [folded(value).lstrip(LIMIT_MARKS) for value in self._values[odd]]
        if (grouped := patterns.matches(patterns.SURE_THOUSANDS, texts)).any():
            grouped |= patterns.matches(patterns.THOUSANDS_COMMA, texts)
        numbers[odd] = [
            to_number(text.replace(",", "") if commas else text)
            for text, commas in zip(texts, grouped, strict=True)
        ]
        return numbers

    def _holds_bands(self, texts: list[str]) -> bool:
        """Whether "<25" and the like name ranges: no number is plain, or one has both sides."""
        sides = [
            set(self._parsed[[text.startswith(marks) for text in texts]].tolist())
            for marks in (("<", "≤"), (">", "≥"))
        ]
        return bool(self.at_limit.all() or sides[0] & sides[1])

    def _looks_numeric(self, texts: list[str]) -> Bools:
        """Which distinct values a person would read as numbers."""
        is_number = ~np.isnan([to_number(value) for value in self._values])
        looks_numeric = is_number | patterns.matches(patterns.FORMATTED_NUMBER, texts)
        # "<25" is a band among other bands, but a detection limit among numbers.
        if looks_numeric.any():
            looks_numeric |= patterns.matches(patterns.CENSORED_NUMBER, texts)
        # "36 months" and "60 months" are categories, but many different amounts are measurements.
        has_unit = patterns.matches(patterns.NUMBER_WITH_UNIT, texts)
        return looks_numeric | has_unit if has_unit.sum() >= 10 else looks_numeric

    def _is_mostly(self, chosen: Bools) -> bool:
        """Whether the chosen distinct values are half of the rows, or most of the values."""
        return bool(chosen.mean() > 0.5 or chosen[self.codes].mean() >= 0.5)

    def _refuse_missing(self, missing: Bools) -> None:
        if missing.any():
            raise MissingValueError(
                f"{self.title} has a missing value (NaN or empty) {self.where(missing)}. "
                "Drop the incomplete rows or fill them in."
            )

    def _refuse_text_identifiers(self, codes: Indices) -> None:
        if identifiers.texts_identify(self.entries.name, np.bincount(codes)):
            raise self._identifier_error(_DECLARE)

    def _identifier_error(self, advice: str) -> IdentifierError:
        return IdentifierError(
            f"{self.title} looks like identifiers or free text: {len(self._values):,} different "
            f"values in {len(self.entries):,} rows, such as {shown(self._values[0])}. Drop it. "
            f"{advice}"
        )

    def _dates_error(self, value: Any) -> UnusableColumnError:
        return UnusableColumnError(
            f"{self.title} holds dates or times, such as {shown(value)}. "
            "Drop it, or turn it into a number such as days since a start."
        )

    def _text_error(self, advice: str = "") -> TextInNumbersError:
        not_numbers = np.flatnonzero(np.isnan(self._parsed))
        texts = [folded(value) for value in self._values[not_numbers]]
        commas = patterns.matches(patterns.DECIMAL_COMMA, texts)
        decimal = commas & ~patterns.matches(patterns.THOUSANDS_COMMA, texts)
        if decimal.any():
            return DecimalCommaError(
                f"{self.title} holds numbers with a decimal comma, such as "
                f"{self._example(not_numbers[decimal.argmax()])}. Write them with a decimal point."
            )
        if commas.any():
            return TextInNumbersError(
                f"{self.title} holds {self._example(not_numbers[commas.argmax()])}, where the "
                "comma may mark thousands or decimals. Write the numbers with a decimal point and "
                "no thousands separator."
            )
        if (censored := patterns.matches(patterns.UNSTATED_LIMIT, texts)).any():
            return TextInNumbersError(
                f"{self.title} should be numbers but holds "
                f"{self._example(not_numbers[censored.argmax()])}. {WRITE_THE_LIMIT}"
            )
        return TextInNumbersError(
            f"{self.title} should be numbers but holds {self._example(not_numbers[0])}. "
            f"Replace such entries with plain numbers, or make them blank.{advice}"
        )

    def _example(self, code: int | np.intp) -> str:
        return f"{shown(self._values[code])} {self.where(self.codes == code)}"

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


def columns_of(table: Table) -> Iterator[Column]:
    return (column_at(table, position) for position in range(table.shape[1]))


def column_at(table: Table, position: int) -> Column:
    """A frame's column is called by its name, and an array's by its position."""
    if isinstance(table, pd.DataFrame):
        return Column(_title(table.columns[position]), table.iloc[:, position])
    return column_from(f"{_title(position)} of X", table[:, position])


def column_of(entries: "pd.Series[Any]") -> Column:
    return Column(_title(entries.name), entries)


def column_from(title: str, entries: NDArray[Any]) -> Column:
    """A column over a 1-D array."""
    dtype = object if entries.dtype.kind in "OSUT" else None
    return Column(title, pd.Series(entries, dtype=dtype, copy=False))


def _title(name: Hashable) -> str:
    return f"Column {shown(name)}"
