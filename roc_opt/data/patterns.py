"""Lower-case text that would be misread as a category: dates, and numbers in some format."""

import re
from collections.abc import Iterable

import numpy as np

from roc_opt.arrays import Bools

_MONTH = (
    r"(jan(uary)?|feb(ruary)?|mar(ch)?|apr(il)?|may|june?|july?|aug(ust)?|sep(t|tember)?"
    r"|oct(ober)?|(nov|dec)(ember)?)\.?"
)
_DAY = r"\d{1,2}(st|nd|rd|th)?"
DATE = re.compile(
    rf"""([a-z]{{3,9}},?\ )?                        # a weekday
    ( \d{{4}}[-/.]\d\d?[-/.]\d\d?                   # 2024-01-31
    | \d\d?[-/.]\d\d?[-/.](\d{{4}}|\d\d)            # 31/01/2024
    | (19|20)\d\d[-/](0[1-9]|1[0-2])                # 2024-01
    | (0?[1-9]|1[0-2])/(19|20)\d\d                  # 01/2024
    | ({_DAY}[-/\ ]?)?{_MONTH}[-/,\ ]*(\d{{4}}|\d\d)  # 31 Jan 2024, Jan-24
    | {_MONTH}\ {_DAY}(,?\ \d{{4}})?                # Jan 31, 2024
    | {_DAY}[-\ ]{_MONTH}                           # 31-Jan
    | (-?\d+\ days?,?\ )?\d\d?:\d\d(:\d\d(\.\d+)?)?(\ ?[ap]m)?  # 09:30; 6 days, 0:00:00
    )([t\ ,]+\d\d?:\d\d.*)?                         # a time after the date
    """,
    re.VERBOSE,
)
_DIGITS = r"[.,]?\d+([.,'’\s]\d+)*(e[-+]?\d+)?"
FORMATTED_NUMBER = re.compile(rf"[-+−($€£¥₹\s]*{_DIGITS}[%‰$€£¥₹)\s]*")
NUMBER_WITH_UNIT = re.compile(
    rf"[-+−$€£¥₹]*{_DIGITS}\s*(°|[^\W\d_])[^\d\s]*|(usd|eur|gbp|chf|rs\.?|[a-z]+\$)\s*{_DIGITS}"
)
DECIMAL_COMMA = re.compile(r"[-+]?\d*,\d+(e[-+]?\d+)?")
THOUSANDS_COMMA = re.compile(r"[-+]?[1-9]\d{0,2},\d{3}")
# Commas mark thousands for certain if a decimal point follows, or if there are two.
SURE_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2}(,\d{3})+(\.\d+|,\d{3})")
CENSORED_NUMBER = re.compile(rf"([<>≤≥]=?|\*+)\s*-?{_DIGITS}")
UNSTATED_LIMIT = re.compile(
    r"""([<>≤≥]=?|below|above|under|over)\ ?[a-z][a-z.\ ]*   # <LOD, below range
    | n\.?d\.? | [ul]?lo[dq] | b(dl|lq|ql|ld|lod|loq) | oor\ ?[<>]?
    | (not?|non|un)[-\ ]?detect(ed|able)?
    """,
    re.VERBOSE,
)
ZERO_PADDED = re.compile(r"0\d+")


def matches(pattern: re.Pattern[str], texts: Iterable[str]) -> Bools:
    """Which of the texts are wholly of the pattern."""
    return np.fromiter(map(bool, map(pattern.fullmatch, texts)), np.bool_)
