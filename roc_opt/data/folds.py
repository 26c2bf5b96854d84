"""Cross-validation folds on which a rule can always be fitted."""

import warnings
from collections.abc import Iterable
from typing import Any, TypeAlias

import numpy as np
from sklearn.model_selection import StratifiedGroupKFold, StratifiedKFold

from roc_opt.arrays import Bools, Indices
from roc_opt.data.arguments import read_count
from roc_opt.data.copies import independent_cases
from roc_opt.data.dataset import Dataset
from roc_opt.data.inputs import RandomState, Splits
from roc_opt.errors import InputError

Fold: TypeAlias = tuple[Indices, Indices]

DEFAULT_FOLDS = 5


def folded_cases(
    data: Dataset, cv: Splits, random_state: RandomState
) -> tuple[Dataset, list[Fold]]:
    """The independent cases among these rows, and folds of them."""
    cases, origin = independent_cases(data)
    if not (hasattr(cv, "test_fold") or (isinstance(cv, Iterable) and not isinstance(cv, str))):
        return cases, make_folds(cv, cases.codes, cases.groups, random_state)
    # These folds list the user's own rows.
    listed = make_folds(cv, data.positive, data.groups)
    pairs = [[np.flatnonzero(np.isin(origin, rows)) for rows in fold] for fold in listed]
    return cases, make_folds(pairs, cases.positive, cases.groups) if pairs else []


def make_folds(
    cv: Any,
    positive: Bools | Indices,
    group: Indices | None = None,
    random_state: int | np.random.RandomState | None = 0,
) -> list[Fold]:
    """(training rows, test rows) of each fold; none if the sample is too small to have any.

    docs/data.md says what ``cv`` may be; None is 5. A group stays on one side of every fold.
    """
    if isinstance(cv, str) or not (hasattr(cv, "split") or isinstance(cv, Iterable)):
        asked = DEFAULT_FOLDS if cv is None else read_count("cv", cv, least=2)
        classes = [positive == code for code in range(max(int(positive.max()) + 1, 2))]
        units = np.arange(len(positive)) if group is None else group
        n_folds = min(asked, *(len(np.unique(units[rows])) for rows in classes))
        if n_folds < 2:
            return []
        splitter = StratifiedKFold if group is None else StratifiedGroupKFold
        folds = _split(splitter(n_folds, shuffle=True, random_state=random_state), positive, group)
    else:
        pairs = _split(cv, positive, group) if hasattr(cv, "split") else list(cv)
        if not pairs:
            raise InputError("cv holds no folds. A generator runs only once: pass list(cv).")
        folds = [_read_fold(pair, len(positive), group) for pair in pairs]
    return [
        (train, test)
        for train, test in folds
        if len(test) and 0 < np.count_nonzero(positive[train]) < len(train)
    ]


def _split(splitter: Any, positive: Bools | Indices, group: Indices | None) -> list[Fold]:
    no_features = np.empty((len(positive), 0))
    # scikit-learn warns of a rare class and of ignored groups; both are dealt with here.
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        try:
            return list(splitter.split(no_features, positive, group))
        except ValueError as error:
            raise InputError(f"cv cannot split these rows: {error}") from error


def _read_fold(pair: Any, n_rows: int, group: Indices | None) -> Fold:
    every_row = np.arange(n_rows)
    try:
        train, test = (every_row[np.asarray(part)] if len(part) else every_row[:0] for part in pair)
    except (IndexError, TypeError, ValueError) as error:
        raise InputError(
            f"Each fold of cv must be a (train, test) pair of row positions below {n_rows:,}."
        ) from error
    if np.isin(test, train).any():
        raise InputError("A fold of cv tests on rows that it trains on; the two must not overlap.")
    if group is not None and np.isin(group[test], group[train]).any():
        raise InputError(
            "A fold of cv puts one group on both sides. Pass a number of folds, or a splitter "
            "that uses groups, such as StratifiedGroupKFold."
        )
    return train, test
