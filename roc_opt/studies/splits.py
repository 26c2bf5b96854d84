"""Which rows test a rule, and which others fit it."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.utils import check_random_state

from roc_opt.arrays import Bools, Indices
from roc_opt.data.cells import listed
from roc_opt.data.dataset import Dataset
from roc_opt.data.folds import Fold, make_folds
from roc_opt.data.inputs import RandomState
from roc_opt.data.shapes import as_vector, check_length
from roc_opt.errors import InputError

FOLDS, PERIODS, MOST_REPEATS = 5, 6, 5
# By default, rows × repeats stays near this, with each feature counted as some more rows.
EFFORT, ROWS_A_FEATURE = 3000, 40
MANY_FEATURES, MANY_OF_A_CLASS = 35, 500


@dataclass(frozen=True, eq=False)
class Plan:
    repeats: list[list[Fold]]
    by_time: bool = False
    by_site: bool = False

    @property
    def folds(self) -> list[Fold]:
        return [fold for folds in self.repeats for fold in folds]

    @property
    def rows(self) -> Indices:
        """Those that are tested: all, unless the split is by time."""
        return np.concatenate([test for _, test in self.repeats[0]])


def usual_repeats(positive: Bools, features: int) -> int:
    """Small tables get the most: their folds are the noisiest, and the quickest."""
    affordable = round(EFFORT / (len(positive) + ROWS_A_FEATURE * features))
    is_noisy = features <= MANY_FEATURES and np.bincount(positive).min() < MANY_OF_A_CLASS
    return int(np.clip(affordable, 1 + is_noisy, MOST_REPEATS))


def shuffled_plan(data: Dataset, repeats: int, random_state: RandomState) -> Plan:
    random = check_random_state(random_state)
    return Plan([make_folds(FOLDS, data.positive, data.groups, random) for _ in range(repeats)])


def site_plan(data: Dataset, sites: dict[str, Bools]) -> Plan:
    """Each site tests what the others fitted. A group that it shares with them fits nothing."""
    if len(sites) < 2:
        raise InputError("Leaving one site out needs at least two sites.")
    if short := [name for name, rows in sites.items() if not _has_both(data.positive[rows])]:
        raise InputError(
            f"Each site needs 2 cases and 2 controls, which {listed(short)} lacks. Merge it with "
            "another, or pass the sites as segments."
        )
    units = np.arange(len(data.positive)) if data.groups is None else data.groups
    folds = [
        (np.flatnonzero(~np.isin(units, units[rows])), np.flatnonzero(rows))
        for rows in sites.values()
    ]
    if not all(_has_both(data.positive[train]) for train, _ in folds):
        raise InputError("The sites share their groups, so leaving one out leaves too few rows.")
    return Plan([folds], by_site=True)


def forward_plan(data: Dataset, order: Indices) -> Plan:
    """Each period tests what was fitted before it, on groups that are new.

    The first that could is passed by, as its rules saw too little to stand for the final one.
    """
    rarer = data.positive == (data.positive.mean() < 0.5)
    edges = np.quantile(order[rarer], np.arange(1, PERIODS) / PERIODS, method="higher")
    period = np.searchsorted(edges, order, "right")
    splits: list[Fold] = []
    for now in np.unique(period)[1:]:
        earlier, test = period < now, period == now
        if data.groups is not None:
            test &= ~np.isin(data.groups, data.groups[earlier])
        if _has_both(data.positive[earlier]) and _has_both(data.positive[test]):
            splits.append((np.flatnonzero(earlier), np.flatnonzero(test)))
    if len(splits) < 2:
        raise InputError(
            "A split by time needs at least three periods that each hold cases and controls"
            f"{' of new groups' * (data.groups is not None)}. These times give too few."
        )
    return Plan([splits[1:]], by_time=True)


def _has_both(positive: Bools) -> bool:
    return bool(np.bincount(positive, minlength=2).min() >= 2)


def read_times(time: ArrayLike, rows: int) -> Indices:
    """Each row's place among the different times."""
    given = pd.Series(as_vector(time, "time"))
    check_length("time", len(given), rows)
    if given.isna().any():
        raise InputError(f"time is blank in {given.isna().sum():,} rows; every row needs one.")
    times = pd.to_numeric(given, errors="coerce")
    if times.isna().any():
        times = pd.to_datetime(given.astype(str), format="ISO8601", errors="coerce", utc=True)
    if times.isna().any():
        raise InputError(
            "time must hold numbers, or dates with the year first, such as 2024-03-31; "
            f"not {given[times.isna()].iloc[0]!r}."
        )
    return pd.factorize(times, sort=True)[0]
