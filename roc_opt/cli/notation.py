"""How a file writes numbers and missing values."""

import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import takewhile
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from roc_opt.arrays import Floats
from roc_opt.cli.sheets import Sheet, Texts, may_hold
from roc_opt.data import patterns
from roc_opt.data.cells import (
    BLANK_TEXTS,
    LIMIT_MARKS,
    NO_NUMBER,
    bare_number,
    folded,
    is_missing,
    shown,
    to_number,
)
from roc_opt.data.readings import Reading
from roc_opt.errors import InputError

# So many different numbers such as 1,5 show that a file has decimal commas.
FEWEST_COMMAS = 10
_GROUPED_BY_POINT = re.compile(r"[-+]?[1-9]\d{0,2}\.\d{3}")
_DECIMAL_COMMA = re.compile(r"[-+]?(\d*|[1-9]\d{0,2}(\.\d{3})+),\d+(e[-+]?\d+)?")
_DECIMAL_POINT = re.compile(r"[-+]?[\d,]*\.\d+(e[-+]?\d+)?")
_USUAL_BLANKS = pa.array([*BLANK_TEXTS, *NO_NUMBER, *map(str.upper, NO_NUMBER)])


def looks_numeric(text: str) -> bool:
    return patterns.FORMATTED_NUMBER.fullmatch(text.lower().lstrip(LIMIT_MARKS)) is not None


@dataclass(frozen=True)
class Notation:
    decimal: str = "."
    thousands: str = ""
    missing: frozenset[str] = frozenset()
    stated: bool = False
    percent: frozenset[str] = frozenset()
    """The columns in which "12%" is 12, beside those with a % in their names."""

    @classmethod
    def read(
        cls, decimal: str | None, thousands: str | None, missing: list[str] | None
    ) -> "Notation":
        """From the options. Points that mark thousands leave the comma to mark decimals."""
        mark = decimal or ("," if thousands == "." else ".")
        if mark not in (".", ","):
            raise InputError(f'--decimal takes "." or ",", not {mark!r}.')
        if thousands and (len(thousands) > 1 or thousands.isalnum() or thousands == mark):
            raise InputError("--thousands takes one character, which is not the decimal mark.")
        markers = frozenset(folded(text) for text in missing or [])
        return cls(mark, thousands or "," * (decimal == "."), markers, bool(decimal or thousands))

    def shown_by(self, sheet: Sheet) -> "Notation":
        """With the marks that the options left open, if the file's numbers leave no doubt.

        A missing code takes its value label with it.
        """
        if self.stated or not sheet.may_hold_commas:
            labelled = {
                _scope(name) + folded(labels[code])
                for name, labels in sheet.value_labels.items()
                for code in self._markers(name).intersection(labels)
            }
            return replace(self, missing=self.missing | labelled)
        sure, thousands = set[str](), False
        for number in map(
            bare_number, takewhile(lambda _: len(sure) < FEWEST_COMMAS, sheet.holding(","))
        ):
            thousands = thousands or bool(patterns.SURE_THOUSANDS.fullmatch(number))
            if _DECIMAL_COMMA.fullmatch(number) and not patterns.THOUSANDS_COMMA.fullmatch(number):
                sure.add(number)
        if thousands and not sure:
            return replace(self, thousands=",", stated=True)
        points = filter(_DECIMAL_POINT.fullmatch, map(bare_number, sheet.holding(".")))
        if len(sure) >= FEWEST_COMMAS and all(map(_GROUPED_BY_POINT.fullmatch, points)):
            return replace(self, decimal=",", thousands=".", stated=True)
        return self

    def with_percentages(self, columns: Iterable["pd.Series[Any]"]) -> "Notation":
        """Knowing those of the columns whose numbers all end in a percent sign."""

        def all_marked(column: "pd.Series[Any]") -> bool:
            texts = self.plain(column.head(1000), numeric=False).dropna().unique()
            return {text.endswith("%") for text in texts if looks_numeric(text)} == {True}

        return replace(self, percent=frozenset(str(c.name) for c in columns if all_marked(c)))

    def readings(self, table: pd.DataFrame, header: list[str]) -> tuple[Reading, ...]:
        """What a rule must keep of this, for a table of some of the columns in a file's header."""
        scopes, found = tuple(map(_scope, header if self.missing else ())), []
        for j, name in enumerate(map(str, table)):
            own = {self._respelt(m) for m in self._markers(name) if not m.startswith(scopes)}
            percent = name in self.percent and not isinstance(
                table[name].dtype, pd.CategoricalDtype
            )
            if own or percent:
                found.append(Reading(j, tuple(sorted(own)), percent))
        return tuple(found)

    def following(self, reading: Reading, name: str) -> "Notation":
        """For a new file's column, which a rule reads in this way."""
        missing = self.missing | {_scope(name) + folded(each) for each in reading.missing}
        return replace(self, missing=missing, percent=frozenset([name] * reading.percent))

    def _markers(self, name: str) -> set[str]:
        return {marker.removeprefix(_scope(name)).strip() for marker in self.missing}

    def check_missing(self, sheet: Sheet) -> None:
        starts = tuple(map(_scope, sheet.places if self.missing else ()))
        strays = {each for each in self.missing if "=" in each and not each.startswith(starts)}
        strays.difference_update(map(folded, sheet.holding("=") if strays else ()))
        if strays:
            raise InputError(
                f"--missing {shown(min(strays))} names no column, and matches no cell."
            )

    def numbers(self, name: str, cells: Texts) -> Floats | None:
        """Bare numbers and usual blanks, at once; None if the column has any other cell."""
        if may_hold(cells, self.thousands + "." * (self.decimal == ",")):
            return None
        if self.decimal == ",":
            cells = pc.replace_substring(cells, ",", ".")
        # Looking every cell up costs as much as converting it, and most blanks are empty.
        for test, blanks in ((pc.equal, ""), (pc.is_in, _USUAL_BLANKS)):
            with suppress(pa.ArrowInvalid):
                blank = test(cells, blanks)
                stored = (pc.if_else(blank, None, cells) if blank.true_count else cells).cast(
                    pa.float64()
                )
                numbers: Floats = stored.to_numpy(zero_copy_only=False)
                if np.count_nonzero(np.isfinite(numbers)) + stored.null_count == len(numbers):
                    codes = self._missing_values(name)
                    return np.where(np.isin(numbers, codes), np.nan, numbers) if codes else numbers
        return None

    def plain(self, cells: "pd.Series[Any]", numeric: bool | None = None) -> "pd.Series[Any]":
        """The column with None for missing cells, and a decimal point in its numbers.

        Unless told, it takes the column for numbers if most of its different values are.
        """
        name, (codes, distinct) = str(cells.name), pd.factorize(cells.to_numpy(object))
        markers = self._markers(name)
        texts = [
            None if is_missing(t) or (markers and folded(t) in markers) else t for t in distinct
        ]
        if numeric is None:
            present = [text for text in texts if text and text.casefold() not in NO_NUMBER]
            numeric = 2 * sum(map(looks_numeric, present)) >= len(present)
        if numeric:
            texts = [t if t and t.casefold() not in NO_NUMBER else None for t in texts]
            if "%" in name or name in self.percent:
                texts = [t.replace("%", "").strip() if t and looks_numeric(t) else t for t in texts]
            if self.decimal == "," or self.thousands:
                texts = [text and self._respelt(text, name) for text in texts]
        entries = np.array([*texts, None], object)[:-1]
        if values := self._missing_values(name):
            entries[np.isin([to_number(text) for text in texts], values)] = None
        return pd.Series(entries[codes], cells.index, object, cells.name, copy=False)

    def _missing_values(self, name: str) -> list[float]:
        values = (to_number(self._respelt(marker)) for marker in self._markers(name))
        return [value for value in values if not np.isnan(value)]

    def _respelt(self, text: str, name: str | None = None) -> str:
        """With the name of its column, a number that goes against the notation is refused."""
        if self._number.fullmatch(bare_number(text)):
            return re.sub(rf"(?<=\d){self._grouping}(?=\d)", "", text).replace(self.decimal, ".")
        if name and self.decimal == "," and _DECIMAL_POINT.fullmatch(bare_number(text)):
            raise InputError(
                f"Column {shown(name)} holds {shown(text)}, which is no number with the "
                "decimal mark ','.\nMend the cell, or check --decimal and --thousands."
            )
        return text

    @cached_property
    def _grouping(self) -> str:
        """Any kind of space stands for a space, as spreadsheets write unbreakable ones."""
        return r"\s" if self.thousands.isspace() else re.escape(self.thousands)

    @cached_property
    def _number(self) -> re.Pattern[str]:
        grouped = rf"[1-9]\d{{0,2}}({self._grouping}\d{{2,3}})*{self._grouping}\d{{3}}"
        whole = rf"({grouped}|\d*)" if self.thousands else r"\d*"
        return re.compile(rf"[-+]?{whole}({re.escape(self.decimal)}\d*)?([eE][-+]?\d+)?")


def _scope(name: object) -> str:
    """What comes before a value of --missing that is meant for this column alone."""
    return f"{folded(name)}="
