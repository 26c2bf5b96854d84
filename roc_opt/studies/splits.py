"""Which rows test a rule, and which others choose it. No row does both."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.utils import check_random_state

from roc_opt.arrays import Bools, Indices
from roc_opt.data.dataset import Dataset
from roc_opt.data.folds import make_folds
from roc_opt.data.inputs import RandomState
from roc_opt.data.shapes import as_vector, check_length
from roc_opt.errors import InputError

FOLDS, PERIODS, MOST_REPEATS = 5, 6, 5
# By default, rows × repeats stays near this, with each feature counted as some more rows.
EFFORT, ROWS_A_FEATURE = 3000, 40
MANY_FEATURES = 35


@dataclass(frozen=True, eq=False)
class Split:
    """Training rows, as a position in `Plan.trainings`, and the rows that test their rules."""

    training: int
    test: Indices


@dataclass(frozen=True, eq=False)
class Round:
    """A fold, and the folds within its training rows that choose its rule."""

    outer: Split
    inner: list[Split]


@dataclass(frozen=True, eq=False)
class Plan:
    trainings: list[Indices]
    repeats: list[list[Round]]
    by_time: bool = False


def usual_repeats(rows: int, features: int) -> int:
    """Small tables get the most: their folds are the noisiest, and the quickest."""
    affordable = round(EFFORT / (rows + ROWS_A_FEATURE * features))
    return int(np.clip(affordable, 1 if features > MANY_FEATURES else 2, MOST_REPEATS))


def shuffled_plan(data: Dataset, repeats: int, random_state: RandomState) -> Plan:
    """The fit without folds i and j serves twice: to choose for i on j, and for j on i."""
    random, plan = check_random_state(random_state), Plan([], [])
    for _ in range(repeats):
        tests = [test for _, test in make_folds(FOLDS, data.positive, data.groups, random)]
        folds, place = range(len(tests)), {}
        for left_out in [*combinations(folds, 1), *combinations(folds, 2)]:
            place[frozenset(left_out)] = len(plan.trainings)
            kept = [tests[k] for k in folds if k not in left_out]
            plan.trainings.append(np.sort(np.concatenate(kept)))
        split = {(i, j): Split(place[frozenset((i, j))], tests[j]) for i in folds for j in folds}
        plan.repeats.append(
            [Round(split[i, i], [split[i, j] for j in folds if j != i]) for i in folds]
        )
    return plan


def forward_plan(data: Dataset, order: Indices) -> Plan:
    """Each period tests what was fitted and chosen before it, on groups that are new."""
    rarer = data.positive == (data.positive.mean() < 0.5)
    edges = np.quantile(order[rarer], np.arange(1, PERIODS) / PERIODS, method="higher")
    period = np.searchsorted(edges, order, "right")
    trainings: list[Indices] = []
    splits: list[Split] = []
    for now in np.unique(period)[1:]:
        earlier, test = period < now, period == now
        if data.groups is not None:
            test &= ~np.isin(data.groups, data.groups[earlier])
        if _has_both(data.positive[earlier]) and _has_both(data.positive[test]):
            splits.append(Split(len(trainings), np.flatnonzero(test)))
            trainings.append(np.flatnonzero(earlier))
    if len(splits) < 2:
        raise InputError(
            "A split by time needs at least three periods that each hold cases and controls"
            f"{' of new groups' * (data.groups is not None)}. These times give too few."
        )
    rounds = [Round(splits[k], splits[:k]) for k in range(1, len(splits))]
    return Plan(trainings, [rounds], by_time=True)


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
