"""The rows that a model is tuned and fitted on: one for each independent case.

A frequency table is written out, so that it equals its rows. Exact copies of a row become one row
with their weight, or the folds would test on what they trained on.
"""

from dataclasses import replace

import numpy as np
import pandas as pd

from roc_opt.arrays import Bools, Floats, Indices
from roc_opt.data.dataset import Dataset
from roc_opt.data.shapes import is_sparse, row_keys

# More cases than this are written out in bundles. So many need no more care in tuning.
MOST_CASES = 500_000
# Equal rows are copies if chance, on columns as coarse as theirs, gives under this share of them.
BY_CHANCE = 0.05
# A pattern this common in its class, and this many times commoner than the usual one, is a state
# that many cases share, such as "no symptoms".
COMMON_SHARE, COMMON_TIMES = 0.05, 5


def written_out(data: Dataset) -> Dataset:
    """A frequency table as its rows."""
    return data if data.counts is None else independent_cases(data, merge=False)[0]


def independent_cases(data: Dataset, merge: bool = True) -> tuple[Dataset, Indices]:
    """Those rows, with weights and no counts, and the position in ``data`` that each comes from."""
    chosen = np.flatnonzero(data.cases)
    rows = data if len(chosen) == len(data.positive) else data.take(chosen)
    cases, weight = rows.cases, rows.weight
    pattern, copied = find_copies(rows) if merge else _all_distinct(rows)
    if data.counts is None and not copied.any():
        return rows, chosen
    first = np.zeros(len(cases), bool)
    first[np.unique(pattern, return_index=True)[1]] = True
    bundle = max(1.0, cases[~copied].sum() / max(MOST_CASES, len(cases)))
    times = np.where(copied, first, np.ceil(cases / bundle)).astype(np.intp)
    weight = np.where(copied, np.bincount(pattern, weight)[pattern], weight / np.maximum(times, 1))
    origin = np.repeat(np.arange(len(cases)), times)
    weight = weight[origin] / weight[origin].mean()
    given = None if (weight == weight[0]).all() else weight
    return replace(rows.take(origin), given_weight=given, counts=None), chosen[origin]


def _all_distinct(data: Dataset) -> tuple[Indices, Bools]:
    return np.arange(len(data.cases)), np.zeros(len(data.cases), bool)


def find_copies(data: Dataset) -> tuple[Indices, Bools]:
    """Each row's pattern, numbered from 0, and whether that pattern's cases are copies."""
    table, cases = data.used_table, data.cases
    frame = pd.DataFrame(row_keys(table) if is_sparse(table) else table, copy=False)
    if data.counts is None and frame.iloc[:, 0].is_unique:
        return _all_distinct(data)
    pattern = pd.factorize(row_keys(frame))[0]
    size, positives = np.bincount(pattern, cases), np.bincount(pattern, cases * data.positive)
    copied = (size > 1) & ((positives == 0) | (positives == size))
    for own in (positives > 0, positives < size):
        common = size > max(COMMON_SHARE * size[own].sum(), COMMON_TIMES * np.median(size[own]))
        copied &= ~(own & common)
    if copied.any():
        copied &= _expected(frame, cases, pattern, copied) < BY_CHANCE * size
    # The same row in two groups, labels or segments is two cases.
    for part in (data.groups, data.classes, data.segments.codes if data.segments else None):
        if part is not None:
            copied &= (pd.Series(part).groupby(pattern).nunique() == 1).to_numpy()
    return pattern, copied[pattern]


def _expected(frame: pd.DataFrame, cases: Floats, pattern: Indices, wanted: Bools) -> Floats:
    """How many cases each wanted pattern would have if the columns were independent."""
    rows = np.unique(pattern, return_index=True)[1][wanted]
    expected = np.full(len(wanted), cases.sum())
    for _, column in frame.items():
        codes = pd.factorize(column, use_na_sentinel=False)[0]
        expected[wanted] *= np.bincount(codes, cases)[codes[rows]] / cases.sum()
        if expected[wanted].max() < BY_CHANCE:
            break
    return expected
