"""Whether a column only says which row is which. The order of the rows plays no part."""

import re
from collections.abc import Hashable

import numpy as np

from roc_opt.arrays import Floats, Indices

_THINGS = (
    "(patient|pat|pt|u?subject|u?subj|participant|person|sample|specimen|case|record|row|obs|serial"
    "|sl|sr|study|accession|file|customer|cust|client|member|account|loan|application|control"
    "|user|encounter|donor)"
)
_NUMBER = "(no|nr|nbr|num|number)"
_NAME = re.compile(
    rf"""(id|uid|identifier)(\ ({_NUMBER}|code|{_THINGS}))?  # ID, id_patient
    | (.*\ )?(mrn|seqn|barcode|{_THINGS}\ ?(id|uid|identifier))(\ .*)?  # patient_id, USUBJID
    | ({_THINGS}|hospital|nhs)\ ?{_NUMBER} | s\ ?no     # NHS number
    | {_THINGS}(\ \w+)?\ ({_NUMBER}|code|key)           # Sample code number
    | patient|subject|participant|sample|specimen|case|record|row|obs|serial|rownames|nr
    """,
    re.VERBOSE,
)
# A measurement may have such a name too, as "LV ID" does, so its values must bear the name out.
_DOUBTFUL_NAME = re.compile(r".+\ (id|uid|identifier)(\ .*)?|[cefiprs]id|no|pt|pat")
# Nitric oxide and prothrombin time.
_MEASUREMENTS = ("NO", "PT")
# They do if there are more than so many, or if this share of them have equally many rows.
MANY_VALUES, EVEN_SHARE = 60, 0.8
FEWEST_VALUES = 10
# A column with an identifier's name may give each subject up to this many rows.
MOST_VISITS = 20
# A measurement that should have this many ties has none about once in 3,000 times.
EXPECTED_TIES, NEIGHBOURS = 8, 3
PROBE_ROWS = 1_000
# Text with more different values than this is never taken for categories unless declared so.
MOST_LEVELS = 1_000


def has_identifier_name(name: Hashable) -> bool:
    """Whether the name is, or may be, that of an identifier."""
    named = _NAME.fullmatch(words := _words(name)) or _DOUBTFUL_NAME.fullmatch(words)
    return named is not None and name not in _MEASUREMENTS


def _words(name: Hashable) -> str:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", str(name))
    return " ".join(re.findall(r"[a-z]+|\d+", spaced.lower()))


def texts_identify(name: Hashable, counts: Indices) -> bool:
    """From the number of rows that hold each different text."""
    levels, rows = len(counts), counts.sum()
    nearly_unique = levels >= FEWEST_VALUES and levels > 0.9 * rows
    # Real categories, however many, have some common ones.
    thinly_spread = levels > max(60, rows / 5) and np.sort(counts)[-10:].sum() < rows / 5
    return bool(
        nearly_unique or thinly_spread or levels > MOST_LEVELS or is_named_identifier(name, counts)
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
    return bool(untied or is_named_identifier(name, counts))


def is_named_identifier(name: Hashable, counts: Indices) -> bool:
    """Whether it has such a name, and the number of rows with each value bears that out."""
    is_varied = len(counts) >= max(FEWEST_VALUES, counts.sum() / MOST_VISITS)
    if not (is_varied and has_identifier_name(name)):
        return False
    even = np.bincount(counts).max() >= EVEN_SHARE * len(counts)
    return bool(_NAME.fullmatch(_words(name)) or even or len(counts) > MANY_VALUES)
