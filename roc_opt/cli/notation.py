"""How a file writes numbers and missing values."""

import re
from collections.abc import Callable, Hashable, Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress, takewhile
from typing import Any

import numpy as np
import pandas as pd

from roc_opt.arrays import Floats
from roc_opt.data import patterns
from roc_opt.data.cells import (
    BLANK_TEXTS,
    LIMIT_MARKS,
    folded,
    is_missing,
    shown,
    to_code,
    to_number,
)
from roc_opt.data.readings import Reading
from roc_opt.errors import InputError

# Among numbers these are missing values. Among text they are categories: "NA" may be Namibia.
NOT_AVAILABLE = frozenset({"na", "n/a", "#n/a", "null", "?"})
MISSING_NUMBERS = NOT_AVAILABLE | {"n.a.", ".", "-", "--", "–", "—", "missing", "unknown"}
MISSING_NUMBERS |= {"#value!", "#div/0!", "#null!", "#num!", "#ref!", "#name?"}
# So many different numbers such as 1,5 show that a file has decimal commas.
FEWEST_COMMAS = 10
_GROUPED_BY_POINT = re.compile(r"[-+]?[1-9]\d{0,2}\.\d{3}")
_SMALL_INTEGER = re.compile(r"[-+]?\d{1,3}")
_DECIMAL_COMMA = re.compile(r"[-+]?(\d*|[1-9]\d{0,2}(\.\d{3})+),\d+(e[-+]?\d+)?", re.I)
_DECIMAL_POINT = re.compile(r"[-+]?[\d,]*\.\d+(e[-+]?\d+)?", re.I)
_SPACED = re.compile(r"[-+]?[1-9]\d{0,2}([\s'’]\d{3})+([.,]\d+)?")
# Accountants write a negative amount as (3.50).
_IN_BRACKETS = re.compile(r"\(([\d.,]+)\)")
_WIDE = str.maketrans("－．＜＞", "-.<>")
_CURRENCIES = "$€£¥₹"
# A cell that is no small whole number, no "1.200" and no 0 or 1 settles all that those leave open.
_DECISIVE = (False, False, True)
_AS_NAN = dict.fromkeys([*BLANK_TEXTS, *MISSING_NUMBERS, *map(str.upper, MISSING_NUMBERS)], "nan")

Holding = Callable[[str], Iterable[str]]
"""Gives the cells of a file in which a character occurs."""


def looks_numeric(text: str) -> bool:
    return patterns.FORMATTED_NUMBER.fullmatch(text.lower().lstrip(LIMIT_MARKS)) is not None


@dataclass(frozen=True)
class Notation:
    decimal: str
    thousands: str
    missing: frozenset[str]
    stated: bool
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
        return cls(mark, thousands or "", markers, bool(decimal or thousands))

    def shown_by(self, holding: Holding) -> "Notation":
        """With the marks that the options left open, if the file's numbers leave no doubt."""
        if self.stated:
            return self
        sure, thousands = set[str](), False
        for text in takewhile(lambda _: len(sure) < FEWEST_COMMAS, holding(",")):
            number = _number_in(text)
            thousands = thousands or bool(patterns.SURE_THOUSANDS.fullmatch(number))
            sure.update([text] * _has_decimal_comma(number))
        if thousands and not sure:
            return replace(self, thousands=",", stated=True)
        points = map(_has_decimal_point, map(_number_in, holding(".")))
        if len(sure) >= FEWEST_COMMAS and not any(points):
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
        scopes, found = tuple(map(_scope, header)), []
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

    def check_missing(self, names: Iterable[Any], holding: Holding) -> None:
        starts = tuple(map(_scope, names))
        strays = {each for each in self.missing if "=" in each and not each.startswith(starts)}
        strays.difference_update(map(folded, holding("=") if strays else ()))
        if strays:
            raise InputError(
                f"--missing {shown(min(strays))} names no column, and matches no cell."
            )

    def numbers(self, name: str, texts: list[str]) -> Floats | None:
        """What ``plain`` makes of bare numbers and usual blanks, at once; None for other cells."""
        joined = "".join(texts)
        if any(mark in joined for mark in "_" + self.thousands + "." * (self.decimal == ",")):
            return None
        pointed = [text.replace(",", ".") for text in texts] if self.decimal == "," else texts
        if (numbers := _floats(pointed)) is None:
            return None
        if not all(texts[k] in _AS_NAN for k in np.flatnonzero(~np.isfinite(numbers)).tolist()):
            return None
        if values := self._missing_values(self._markers(name)):
            numbers[np.isin(numbers, values)] = np.nan
        present = compress(texts, (~np.isnan(numbers)).tobytes())
        return None if not self.stated and "." in joined and _may_be_whole(present) else numbers

    def plain(self, cells: "pd.Series[Any]", numeric: bool | None = None) -> "pd.Series[Any]":
        """The column with None for missing cells, and its numbers spelt as Python spells them.

        Unless told, it takes the column for numbers if most of its different values are.
        """
        name, (codes, texts) = str(cells.name), pd.factorize(cells.to_numpy(object))
        markers = self._markers(name)
        # Most cells are simple numbers, and need none of the work that is done one by one.
        simple = patterns.matches(self._simple_number, texts.tolist())
        for marker in markers:
            simple &= texts != marker
        texts[~simple] = others = [None if _is_blank(t, markers) else t for t in texts[~simple]]
        present = [text for text in others if text and text.casefold() not in MISSING_NUMBERS]
        if numeric is None:
            numeric = bool(simple.sum() + 2 * sum(map(looks_numeric, present)) >= len(present))
        if numeric:
            bare = dict(zip(present, self._unsigned(name, present), strict=True))
            texts[~simple] = [bare.get(text or "") for text in others]
            self._refuse_doubtful_points(name, texts, bare.values())
            texts[~simple] = [text and self._respelt(text) for text in texts[~simple]]
            if self.decimal == ",":
                texts[simple] = [text.replace(",", ".") for text in texts[simple]]
        if values := self._missing_values(markers):
            texts[np.isin([to_number(text) for text in texts], values)] = None
        # pandas codes an absent field as -1, which picks the appended None.
        entries = np.append(texts, np.array([None]))[codes]
        return pd.Series(entries, cells.index, object, cells.name, copy=False)

    def add_evidence(self, name: str, known: dict[Hashable, str], texts: list[str]) -> None:
        """Add the first cell of each kind that bears on how a column's other numbers are read.

        Beside these few cells, any part of the column is read as it would be in the whole.
        """
        markers, marked = self._markers(name), self.has_format_mark("".join(texts))
        values, has_mark = self._missing_values(markers), re.compile(f"[{self._marks}]").search
        for text in dict.fromkeys(texts) if marked or not is_settled(known) else ():
            if not marked and is_settled(known):
                return
            if is_settled(known) and not has_mark(text):
                continue
            if _is_blank(text, markers) or text.casefold() in MISSING_NUMBERS:
                continue
            (bare,) = self._unsigned(name, [text])
            number = self._respelt(bare)
            counts = to_number(number) not in values
            kind = (
                bool(_SMALL_INTEGER.fullmatch(bare)),
                bool(_GROUPED_BY_POINT.fullmatch(bare)),
                counts and to_code(number) not in (0, 1),
            )
            known.setdefault(kind, text)
            if has_mark(text):
                sure = patterns.SURE_THOUSANDS.fullmatch(folded(number).lstrip(LIMIT_MARKS))
                signs = frozenset(_CURRENCIES).intersection(text)
                known.setdefault((signs, bool(sure), self._has_wrong_point(bare)), text)

    def has_format_mark(self, text: str) -> bool:
        return any(mark in text for mark in self._marks)

    @property
    def _marks(self) -> str:
        return _CURRENCIES + (".．" if self.decimal == "," else ",")

    def _missing_values(self, markers: set[str]) -> list[float]:
        values = (to_number(self._respelt(marker)) for marker in markers)
        return [value for value in values if not np.isnan(value)]

    def _unsigned(self, name: str, texts: list[str]) -> list[str]:
        """Without one currency's sign, or the percent sign of a column of percentages."""
        signs = set(_CURRENCIES) & set("".join(texts))
        for sign in [*signs] * (len(signs) == 1) + ["%"] * ("%" in name or name in self.percent):
            texts = [t.replace(sign, "").strip() if looks_numeric(t) else t for t in texts]
        return texts

    def _refuse_doubtful_points(
        self, name: str, texts: Iterable[str | None], odd: Iterable[str]
    ) -> None:
        if not self.stated:
            _refuse_points_as_thousands(name, list(filter(None, texts)))
        if wrong := next(filter(self._has_wrong_point, odd), None):
            raise InputError(
                f"Column {shown(name)} holds {shown(wrong)}, which is no number with the "
                "decimal mark ','.\nMend the cell, or check --decimal and --thousands."
            )

    def _has_wrong_point(self, text: str) -> bool:
        if self.decimal != "," or not _DECIMAL_POINT.fullmatch(bare := text.lstrip(LIMIT_MARKS)):
            return False
        return not self._number.fullmatch(bare)

    def _respelt(self, text: str) -> str:
        if not text.isascii():
            text = re.sub(r"[\N{MINUS SIGN}\N{EN DASH}](?=\d)", "-", text.translate(_WIDE))
        if text.endswith(")") and (owed := _IN_BRACKETS.fullmatch(text)):
            text = f"-{owed[1]}"
        text = _unspaced(text)
        bare = text.lstrip(LIMIT_MARKS)
        if (self.decimal == "." and not self.thousands) or not self._number.fullmatch(bare):
            return text
        return text.removesuffix(bare) + re.sub(self._grouping, "", bare).replace(self.decimal, ".")

    @cached_property
    def _grouping(self) -> str:
        """Any kind of space stands for a space, as spreadsheets write unbreakable ones."""
        return r"\s" if self.thousands.isspace() else re.escape(self.thousands)

    @cached_property
    def _simple_number(self) -> re.Pattern[str]:
        return re.compile(rf"-?[0-9]++[{self.decimal}]?+[0-9]*+")

    @cached_property
    def _number(self) -> re.Pattern[str]:
        grouped = rf"[1-9]\d{{0,2}}({self._grouping}\d{{2,3}})*{self._grouping}\d{{3}}"
        whole = rf"({grouped}|\d*)" if self.thousands else r"\d*"
        return re.compile(rf"[-+]?{whole}({re.escape(self.decimal)}\d*)?([eE][-+]?\d+)?")


def is_settled(known: dict[Hashable, str]) -> bool:
    """Whether, after this evidence, only a cell with a format mark can add anything."""
    return _DECISIVE in known


def _floats(texts: list[str]) -> Floats | None:
    # Looking every cell up costs nearly as much as converting it, and most columns have no blank.
    for cells in (texts, map(_AS_NAN.get, texts, texts)):
        with suppress(ValueError):
            return np.fromiter(map(float, cells), np.float64, len(texts))
    return None


def _may_be_whole(texts: Iterable[str]) -> bool:
    return all(_SMALL_INTEGER.fullmatch(t) or _GROUPED_BY_POINT.fullmatch(t) for t in texts)


def _is_blank(text: str, markers: set[str]) -> bool:
    return is_missing(text) or (bool(markers) and folded(text) in markers)


def _number_in(text: str) -> str:
    return _unspaced(text.lstrip(LIMIT_MARKS))


def _has_decimal_point(number: str) -> bool:
    return bool(_DECIMAL_POINT.fullmatch(number) and not _GROUPED_BY_POINT.fullmatch(number))


def _has_decimal_comma(number: str) -> bool:
    return bool(_DECIMAL_COMMA.fullmatch(number) and not patterns.THOUSANDS_COMMA.fullmatch(number))


def _scope(name: object) -> str:
    """What comes before a value of --missing that is meant for this column alone."""
    return f"{folded(name)}="


def _unspaced(text: str) -> str:
    """Spaces and apostrophes between groups of three digits can only mark thousands."""
    return re.sub(r"[\s'’]", "", text) if _SPACED.fullmatch(text) else text


def _refuse_points_as_thousands(name: str, texts: list[str]) -> None:
    """Whole numbers such as 950 beside 1.200 and 12.500, and no other kind, may be thousands."""
    if not _may_be_whole(texts):
        return
    pointed = [text for text in texts if "." in text]
    if 0 < len(pointed) < len(texts):
        raise InputError(
            f"Column {shown(name)} holds whole numbers beside {shown(pointed[0])}, whose point "
            "may mark thousands or decimals.\nSay which, with --thousands . or --decimal ."
        )
