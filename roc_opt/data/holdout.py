"""Set cases aside for a threshold, so that they are independent of the fitted score."""

import zlib
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.utils import check_random_state

from roc_opt.arrays import Bools, Floats
from roc_opt.data.dataset import Dataset
from roc_opt.data.shapes import row_keys
from roc_opt.errors import InputError, TooLargeError

MAX_CASES = 10**9 - 1
# Up to this many cases, listing them is the quicker way to draw some.
LISTED_CASES = 10**7


def require_counts(data: Dataset) -> None:
    """Refuse weights, under which no guarantee holds."""
    if data.given_weight is not None:
        raise InputError(
            "A guarantee takes no sample_weight, as it counts independent cases. If each row "
            "stands for a whole number of them, pass those numbers as counts."
        )


def mixed_seed(random_state: Any, *patterns: NDArray[Any]) -> list[int]:
    """A seed that also depends on how the rows are arranged.

    With a fixed seed alone, every file sorted by its marker would give up the same ranks, which
    is no random draw.
    """
    checksums = [zlib.crc32(pattern.tobytes()) for pattern in patterns]
    return [int(check_random_state(random_state).randint(2**31 - 1)), *checksums]


def hold_out(data: Dataset, sizes: tuple[int, int], random_state: Any) -> Floats:
    """How many cases of each row are held out, (rows,); sizes counts negatives, then positives.

    Cases are drawn, not rows, so a count may be divided: in a table of a few distinct rows, whole
    rows would be no sample of the population. The draw is the one that repeating each row in place
    would give.
    """
    if (total := data.cases.sum()) > MAX_CASES:
        raise TooLargeError(f"counts adds up to {total:,.0f}, and the limit is {MAX_CASES:,}.")
    rows = np.flatnonzero(data.cases)
    cases, keys, labels = data.cases[rows], row_keys(data.used_table)[rows], data.positive[rows]
    opens_run = np.append(True, (keys[1:] != keys[:-1]) | (labels[1:] != labels[:-1]))
    starts, run = np.flatnonzero(opens_run), np.cumsum(opens_run) - 1
    lengths, run_labels = np.add.reduceat(cases, starts).astype(np.int64), labels[starts]
    rng = np.random.default_rng(mixed_seed(random_state, lengths, run_labels ^ run_labels[0]))
    drawn = np.zeros(len(starts))
    for label in (run_labels[0], ~run_labels[0]):
        runs = run_labels == label
        drawn[runs] = rng.multivariate_hypergeometric(
            lengths[runs],
            sizes[int(label)],
            method="count" if cases.sum() <= LISTED_CASES else "marginals",
        )
    before = np.cumsum(cases) - cases
    held = np.zeros(len(data.cases))
    held[rows] = np.clip(drawn[run] - (before - before[starts][run]), 0, cases)
    return held


def hold_out_share(data: Dataset, share: float, random_state: Any) -> Floats:
    """Hold out this share of each class, with at least one case of each on both sides."""
    totals = np.bincount(data.positive, data.cases, minlength=2)
    if totals.min() < 2:
        raise InputError(
            f"There are {totals[1]:,.0f} positives and {totals[0]:,.0f} negatives to divide, and "
            "at least 2 of each are needed: thresholds never come from rows that fitted the score."
        )
    negatives, positives = np.clip(np.rint(share * totals), 1, totals - 1)
    return hold_out(data, (int(negatives), int(positives)), random_state)


def rows_to_test(data: Dataset, share: float, least_groups: int, random_state: Any) -> Bools:
    """This share of each class's rows; or of the groups that hold it, but no fewer than so many."""
    if data.groups is None:
        return hold_out_share(data, share, random_state) > 0
    random, tested = check_random_state(random_state), np.empty(0, np.intp)
    classes = [np.unique(data.groups[rows]) for rows in (data.positive, ~data.positive)]
    for groups in sorted(classes, key=len):
        if len(groups) < 2 * least_groups:
            raise InputError(
                f"To fit on some groups and test on others, each class needs {2 * least_groups}. "
                f"The positives are in {len(classes[0]):,} and the negatives in "
                f"{len(classes[1]):,}. Add people: more rows of the same ones cannot test a rule."
            )
        size = np.clip(round(share * len(groups)), least_groups, len(groups) - least_groups)
        rest = random.permutation(np.setdiff1d(groups, tested))
        tested = np.append(tested, rest[: max(0, len(rest) + size - len(groups))])
    return np.isin(data.groups, tested)
