"""How a file writes numbers and missing values."""

import re
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from roc_opt.data import patterns
from roc_opt.data.cells import LIMIT_MARKS, folded, is_missing, shown, to_number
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

    def shown_by(self, cells: pd.DataFrame) -> "Notation":
        """With the marks that the options left open, if the file's numbers leave no doubt."""
        if self.stated:
            return self
        texts = [_unspaced(t.lstrip(LIMIT_MARKS)) for t in set(cells.to_numpy().flat) if t]
        commas = [text for text in texts if "," in text and _DECIMAL_COMMA.fullmatch(text)]
        sure = len(commas) - patterns.matches(patterns.THOUSANDS_COMMA, commas).sum()
        if not sure and any("," in t and patterns.SURE_THOUSANDS.fullmatch(t) for t in texts):
            return replace(self, thousands=",", stated=True)
        points = (t for t in texts if _DECIMAL_POINT.fullmatch(t))
        if sure >= FEWEST_COMMAS and all(map(_GROUPED_BY_POINT.fullmatch, points)):
            return replace(self, decimal=",", thousands=".", stated=True)
        return self

    def with_percentages(self, cells: pd.DataFrame) -> "Notation":
        """Knowing the columns whose numbers all end in a percent sign."""

        def all_marked(column: "pd.Series[Any]") -> bool:
            texts = self.plain(column.head(1000), numeric=False).dropna().unique()
            return {text.endswith("%") for text in texts if looks_numeric(text)} == {True}

        return replace(self, percent=frozenset(str(n) for n in cells if all_marked(cells[n])))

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

    def check_missing(self, cells: pd.DataFrame) -> None:
        starts = tuple(_scope(name) for name in cells)
        for marker in sorted(self.missing):
            stray = "=" in marker and not marker.startswith(starts)
            if stray and marker not in map(folded, set(cells.to_numpy().flat)):
                raise InputError(f"--missing {shown(marker)} names no column, and matches no cell.")

    def plain(self, cells: "pd.Series[Any]", numeric: bool | None = None) -> "pd.Series[Any]":
        """The column with None for missing cells, and its numbers spelt as Python spells them.

        Unless told, it takes the column for numbers if most of its different values are.
        """
        name, (codes, distinct) = str(cells.name), pd.factorize(cells)
        markers = self._markers(name)
        texts = [
            None if is_missing(text) or (markers and folded(text) in markers) else text
            for text in distinct
        ]
        present = [text for text in texts if text and text.casefold() not in MISSING_NUMBERS]
        if numeric or (numeric is None and 2 * sum(map(looks_numeric, present)) >= len(present)):
            plain = dict(zip(present, self._plain_numbers(name, present), strict=True))
            texts = [plain.get(text or "") for text in texts]
        if markers:
            # NaN, for text, equals nothing.
            values = [to_number(self._respelt(marker)) for marker in markers]
            texts = [None if to_number(text) + 0.0 in values else text for text in texts]
        # pandas codes an absent field as -1, which picks the appended None.
        return pd.Series(np.array([*texts, None], object)[codes], cells.index, object, cells.name)

    def _plain_numbers(self, name: str, texts: list[str]) -> list[str]:
        """Without one currency's sign, or the percent sign of a column of percentages."""
        signs = set(_CURRENCIES) & set("".join(texts))
        for sign in [*signs] * (len(signs) == 1) + ["%"] * ("%" in name or name in self.percent):
            texts = [t.replace(sign, "").strip() if looks_numeric(t) else t for t in texts]
        if not self.stated:
            _refuse_points_as_thousands(name, texts)
        for text in texts if self.decimal == "," else ():
            if _DECIMAL_POINT.fullmatch(bare := text.lstrip(LIMIT_MARKS)) and not (
                self._number.fullmatch(bare)
            ):
                raise InputError(
                    f"Column {shown(name)} holds {shown(text)}, which is no number with the "
                    "decimal mark ','.\nMend the cell, or check --decimal and --thousands."
                )
        return [self._respelt(text) for text in texts]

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
    def _number(self) -> re.Pattern[str]:
        grouped = rf"[1-9]\d{{0,2}}({self._grouping}\d{{2,3}})*{self._grouping}\d{{3}}"
        whole = rf"({grouped}|\d*)" if self.thousands else r"\d*"
        return re.compile(rf"[-+]?{whole}({re.escape(self.decimal)}\d*)?([eE][-+]?\d+)?")


def _scope(name: object) -> str:
    """What comes before a value of --missing that is meant for this column alone."""
    return f"{folded(name)}="


def _unspaced(text: str) -> str:
    """Spaces and apostrophes between groups of three digits can only mark thousands."""
    return re.sub(r"[\s'’]", "", text) if _SPACED.fullmatch(text) else text


def _refuse_points_as_thousands(name: str, texts: list[str]) -> None:
    """Whole numbers such as 950 beside 1.200 and 12.500, and no other kind, may be thousands."""
    if not all(_SMALL_INTEGER.fullmatch(t) or _GROUPED_BY_POINT.fullmatch(t) for t in texts):
        return
    pointed = [text for text in texts if "." in text]
    if 0 < len(pointed) < len(texts):
        raise InputError(
            f"Column {shown(name)} holds whole numbers beside {shown(pointed[0])}, whose point "
            "may mark thousands or decimals.\nSay which, with --thousands . or --decimal ."
        )
