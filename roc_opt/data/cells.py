"""What one entry of a table or of the labels means, and how a message shows it."""

import math
import re
import unicodedata
from collections.abc import Hashable, Iterable, Sequence
from itertools import islice
from typing import Any, TypeVar

import numpy as np
import pandas as pd

BLANK_TEXTS = ("", "nan", "NaN", "<NA>")
# What a laboratory writes before a value at the limit of its assay: <0.01, >=2000, *16.4.
LIMIT_MARKS = "<>≤≥=* "
# Among numbers these are blanks. Among text they are categories: "NA" may be Namibia.
NOT_AVAILABLE = frozenset({"na", "n/a", "#n/a", "null", "?"})
NO_NUMBER = NOT_AVAILABLE | {"n.a.", ".", "-", "--", "–", "—", "missing", "unknown"}
NO_NUMBER |= {"#value!", "#div/0!", "#null!", "#num!", "#ref!", "#name?"}
CURRENCIES = "$€£¥₹"
_SIGNS = str.maketrans("－．＜＞\N{MINUS SIGN}\N{EN DASH}", "-.<>--")
# Accountants write a negative amount as (3.50).
_IN_BRACKETS = re.compile(r"\(([\d.,]+)\)")
_SPACED = re.compile(r"[-+]?[1-9]\d{0,2}([\s'’]\d{3})+([.,]\d+)?")
TRUTH = {"true": 1.0, "false": 0.0}
_T = TypeVar("_T", bound=Hashable)
_LONGEST_SHOWN = 40
_MOST_LISTED = 6


def plain(value: Any) -> Any:
    """The Python value behind a NumPy number or string."""
    return value.item() if isinstance(value, np.number | np.bool_ | np.character) else value


def spelling(value: Any) -> str:
    """A value as text with no outer spaces; 2 and 2.0 are both "2"."""
    if isinstance(value, bytes):
        value = value.decode(errors="replace")
    elif isinstance(value, float | np.floating) and value.is_integer():
        value = int(value)
    return str(value).strip()


def folded(value: Any) -> str:
    """The text by which labels and categories are compared: case and spacing don't count."""
    return " ".join(unicodedata.normalize("NFC", spelling(value)).casefold().split())


def is_missing(value: Any) -> bool:
    """Whether a value is None, NaN, NA or blank, or the "nan" that ``astype(str)`` leaves."""
    if isinstance(value, str | bytes):
        return spelling(value) in BLANK_TEXTS
    return pd.isna(value) is True


def to_number(value: Any) -> float:
    """The number that a value is or spells, and NaN if there is none."""
    # float() would read the age band "18_25" as 1825.
    if isinstance(value, str) and "_" in value:
        return math.nan
    try:
        return float(value)
    except (TypeError, ValueError, OverflowError):
        return math.nan


def bare_number(value: Any) -> str:
    """What is left of a number without a limit's mark, a currency or spaces for thousands."""
    text = re.sub(f"[{CURRENCIES}]", "", folded(value).translate(_SIGNS), count=1)
    text = text.lstrip(LIMIT_MARKS).rstrip()
    if owed := _IN_BRACKETS.fullmatch(text):
        return f"-{owed[1]}"
    return re.sub(r"[\s'’]", "", text) if _SPACED.fullmatch(text) else text


def to_code(value: Any) -> float:
    """As ``to_number``, with "TRUE" and "false" as the booleans that they spell."""
    return TRUTH.get(folded(value), to_number(value))


def limit_side(value: Any) -> int:
    """−1 for "<0.5" and +1 for ">5"; 0 for what may equal its number, such as "<=0.5"."""
    text = value.strip() if isinstance(value, str) else ""
    return 0 if text[1:2] == "=" else {"<": -1, ">": 1}.get(text[:1], 0)


def shown(value: Any) -> str:
    """A value as it appears in a message: quoted if text, and never long."""
    text = repr(plain(value))
    return text if len(text) <= _LONGEST_SHOWN else f"{text[:_LONGEST_SHOWN]}…"


def in_full(number: float) -> str:
    """With every digit that it has, and with no ".0" or "-0"."""
    return repr(number + 0.0).removesuffix(".0")


def listed(values: Sequence[Any] | np.ndarray[Any, Any]) -> str:
    """The first few values, for a message."""
    text = ", ".join(shown(value) for value in islice(values, _MOST_LISTED))
    return text if len(values) <= _MOST_LISTED else f"{text}, …"


def first_few(values: Iterable[_T]) -> list[_T]:
    """Enough of the different values for ``listed`` to show them as it would show them all."""
    return list(dict.fromkeys(values))[: _MOST_LISTED + 1]
