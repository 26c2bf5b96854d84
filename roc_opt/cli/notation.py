"""How a file writes numbers and missing values."""

import re
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from roc_opt.data import patterns
from roc_opt.data.cells import is_missing, shown, to_number
from roc_opt.errors import InputError

# Among numbers these are missing values. Among text they are categories: "NA" may be Namibia.
MISSING_NUMBERS = frozenset({"na", "n/a", "#n/a", "null"})
_GROUPED_BY_POINT = re.compile(r"[-+]?[1-9]\d{0,2}\.\d{3}")
_SMALL_INTEGER = re.compile(r"[-+]?\d{1,3}")


@dataclass(frozen=True)
class Notation:
    decimal: str
    thousands: str
    missing: frozenset[str]
    stated: bool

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
        markers = frozenset(text.strip().casefold() for text in missing or [])
        return cls(mark, thousands or "", markers, bool(decimal or thousands))

    def plain(self, cells: "pd.Series[Any]", categorical: bool = False) -> "pd.Series[Any]":
        """The column with None for missing cells, and its numbers spelt as Python spells them."""
        codes, distinct = pd.factorize(cells)
        texts = [None if self._is_missing(text) else text for text in distinct]
        if not categorical:
            texts = self._plain_numbers(str(cells.name), texts)
        # pandas codes an absent field as -1, which picks the appended None.
        return pd.Series(np.array([*texts, None], object)[codes], cells.index, object, cells.name)

    def _is_missing(self, text: str) -> bool:
        return is_missing(text) or text.casefold() in self.missing

    def _plain_numbers(self, name: str, texts: list[str | None]) -> list[str | None]:
        present = [text for text in texts if text and text.casefold() not in MISSING_NUMBERS]
        if not self.stated:
            _refuse_points_as_thousands(name, present)
        plain = {text: self._respelt(name, text) for text in present}
        if plain and not np.isnan([to_number(text) for text in plain.values()]).any():
            return [plain.get(text or "") for text in texts]
        return [text and plain.get(text, text) for text in texts]

    def _respelt(self, name: str, text: str) -> str:
        text = re.sub(r"^\N{MINUS SIGN}(?=\d)", "-", text) if not text.isascii() else text
        if self.decimal == "." and not self.thousands:
            return text
        if self._number.fullmatch(text):
            return re.sub(self._grouping, "", text).replace(self.decimal, ".")
        if re.fullmatch(r"[-+]?[\d.,]*\d(e[-+]?\d+)?", text, re.I) and not patterns.DATE.match(
            text
        ):
            raise InputError(
                f"Column {shown(name)} holds {shown(text)}, which is no number with the decimal "
                f"mark {self.decimal!r}.\nCheck --decimal and --thousands, or name the column in "
                "--categorical."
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
