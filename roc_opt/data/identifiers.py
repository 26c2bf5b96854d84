"""Whether a column only says which row is which. The order of the rows plays no part."""

import re
from collections.abc import Hashable

import numpy as np

from roc_opt.arrays import Floats, Indices

_THINGS = (
    "(patient|pat|pt|subject|subj|participant|person|sample|specimen|case|record|row|obs|serial"
    "|sl|sr|s|study|accession|file|customer|cust|client|member|account|loan|application|control)"
)
_NAME = re.compile(
    rf"""(.*\ )?(id|uid|identifier|mrn|seqn)(\ .*)?  # patient_id, SK_ID_CURR
    | {_THINGS}(id|no|nr|num|number)                 # PATIENTID
    | {_THINGS}(\ \w+)?\ (no|nr|num|number|code|key) # Sample code number
    | patient|subject|participant|sample|specimen|case|record|row|obs|serial|rownames|nr
    """,
    re.VERBOSE,
)
FEWEST_VALUES = 10
# A column with an identifier's name may give each subject up to this many rows.
MOST_VISITS = 20
# A measurement that should have this many ties has none about once in 3,000 times.
EXPECTED_TIES, NEIGHBOURS = 8, 3
PROBE_ROWS = 1_000
# Text with more different values than this is never taken for categories unless declared so.
MOST_LEVELS = 1_000


def has_identifier_name(name: Hashable) -> bool:
    words = re.findall(r"[a-z]+|\d+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", str(name)).lower())
    return _NAME.fullmatch(" ".join(words)) is not None


def texts_identify(name: Hashable, counts: Indices) -> bool:
    """From the number of rows that hold each different text."""
    levels, rows = len(counts), counts.sum()
    nearly_unique = levels >= FEWEST_VALUES and levels > 0.9 * rows
    # Real categories, however many, have some common ones.
    thinly_spread = levels > max(60, rows / 5) and np.sort(counts)[-10:].sum() < rows / 5
    return bool(
        nearly_unique or thinly_spread or levels > MOST_LEVELS or _named(name, levels, rows)
    )


def numbers_identify(name: Hashable, numbers: Floats) -> bool:
    """Whole numbers with an identifier's name, or too close together to have no ties by chance."""
    probe = numbers[:PROBE_ROWS]
    if not has_identifier_name(name) and len(np.unique(probe)) < len(probe) / 2:
        return False
    if not ((np.abs(numbers) < 2**62) & (numbers == np.rint(numbers))).all():
        return False
    values, counts = np.unique(numbers.astype(np.int64), return_counts=True)
    if len(values) < FEWEST_VALUES:
        return False
    # Two measurements are as likely to be equal as to differ by +1 step, or by −1, or by +2.
    reach = NEIGHBOURS * np.gcd.reduce(np.diff(values))
    near = np.searchsorted(values, values + reach, "right") - np.arange(1, len(values) + 1)
    expected, ties = near.sum() / (2 * NEIGHBOURS), (counts - 1).sum()
    untied = expected >= EXPECTED_TIES and ties <= expected / 10
    return bool(untied or _named(name, len(values), len(numbers)))


def _named(name: Hashable, values: int, rows: int) -> bool:
    return values >= max(FEWEST_VALUES, rows / MOST_VISITS) and has_identifier_name(name)
