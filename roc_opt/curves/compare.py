"""A paired comparison of two sets of rules, at equal false-positive rates on the same rows."""

from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import sparse

from roc_opt.arrays import Bools, Floats, Indices
from roc_opt.curves.bootstrap import Seed, replicate
from roc_opt.curves.display import Tabular, verdict
from roc_opt.curves.rates import are_counts
from roc_opt.curves.thresholds import ROUNDING, threshold_at_fpr
from roc_opt.data.arguments import read_rate, read_rates
from roc_opt.data.numbers import read_scores, read_weights
from roc_opt.errors import InputError

# A replicate picks its cut among those at α plus these many standard errors; the middle one is α.
WINDOW = np.linspace(-6, 6, 97)


@dataclass(frozen=True, eq=False, repr=False)
class TprComparison(Tabular):
    """The TPRs of two methods at the same FPRs; differences are the first less the second.

    Attributes
    ----------
    alphas, tpr_a, tpr_b, differences, low, high : array of shape (rules,)
        At each α: both TPRs, their difference, and its paired bootstrap interval at `level`.
    difference : float
        The mean difference over the α.
    interval : (float, float)
        Its paired bootstrap interval.
    pvalue : float
        The two-sided bootstrap p-value for a mean difference of zero.
    names : (str, str)
        What the table calls the methods.
    """

    alphas: Floats
    tpr_a: Floats
    tpr_b: Floats
    differences: Floats
    low: Floats
    high: Floats
    difference: float
    interval: tuple[float, float]
    level: float
    pvalue: float
    names: tuple[str, str]

    def to_frame(self) -> pd.DataFrame:
        """A row for each α."""
        return self._table(np.arange(len(self)))

    def __len__(self) -> int:
        return len(self.alphas)

    def _heading(self) -> str:
        test = verdict(self.difference, self.interval, self.level, self.pvalue)
        return f"TPR of {self.names[0]} less {self.names[1]} at equal FPR: mean {test}"

    def _table(self, rows: Indices) -> pd.DataFrame:
        values = [self.alphas, self.tpr_a, self.tpr_b, self.differences, self.low, self.high]
        columns = ["alpha", "tpr_a", "tpr_b", "difference", "low", "high"]
        return pd.DataFrame(np.column_stack(values)[rows], pd.Index(rows, name="rule"), columns)


def compare_at_fpr(
    positive: Bools,
    scores_a: Floats,
    scores_b: Floats,
    alphas: ArrayLike,
    weight: Floats | None = None,
    folds: ArrayLike | None = None,
    level: float = 0.95,
    *,
    groups: Indices | None = None,
    names: tuple[str, str] = ("a", "b"),
    n_replicates: int = 2000,
    random_state: Seed = 0,
    n_jobs: int | None = None,
) -> TprComparison:
    """Compare two methods' TPRs, with rule k of each cut at the FPR alphas[k] on these rows.

    Each replicate resamples the rows of each class and sets the cuts again. The rules themselves
    are taken as given: the intervals do not cover fitting them again on other rows.

    Parameters
    ----------
    positive : bool array of shape (rows,)
        Which rows are positive. No rule may have been fitted on a row that it scores.
    scores_a, scores_b : array of shape (rows, rules), or (rows,) for one score at every α
        Higher means positive.
    alphas : array of shape (rules,)
        The FPR budget of each rule.
    weight : array of shape (rows,), optional
        Whole numbers stand for that many rows; other weights are resampled with their rows.
    folds : array of shape (rows,), optional
        Which fit scored each row. Cuts are set within each fold, and true positives are pooled.
    level : float
        The level of the intervals.
    groups : integer array of shape (rows,), optional
        Rows of one group are not independent, so whole groups are resampled.
    names : (str, str)
        What to call the methods.
    n_replicates, random_state, n_jobs
        The size of the bootstrap, its seed, and joblib's number of workers, which changes nothing.
    """
    alphas, level = read_rates("alphas", alphas), read_rate("level", level, closed=False)
    weight = read_weights(weight, positive)
    shape = len(positive), len(alphas)
    columns_a, columns_b = (
        _columns("scores_a", scores_a, shape),
        _columns("scores_b", scores_b, shape),
    )
    columns = columns_a + columns_b
    budgets, counted = np.tile(alphas, 2), are_counts(weight)
    parts = [
        _fold(
            [scores[rows] for scores in columns],
            positive[rows],
            weight[rows],
            None if groups is None else np.unique(groups[rows], return_inverse=True)[1],
            budgets,
            counted,
        )
        for rows in _fold_rows(folds, positive, weight)
    ]
    tpr_a, tpr_b = np.split(_pooled_tprs(parts, budgets, None, 1)[0], 2)
    distinct = [not np.array_equal(a, b) for a, b in zip(columns_a, columns_b, strict=True)]
    one_row = (np.array(distinct) & (alphas < 1)) / sum(side.cases for _, side in parts)
    gains = replicate(
        partial(_gains, parts, budgets, one_row),
        n_replicates,
        level,
        cells=max(sum(side.above.shape) for part in parts for side in part) // 4,
        random_state=random_state,
        n_jobs=n_jobs,
    )
    mean_gains = gains.mean(axis=1)
    tails = [(1 - level) / 2, (1 + level) / 2]
    low, high = np.quantile(np.column_stack([gains, mean_gains]), tails, axis=0)
    against = min(np.count_nonzero(mean_gains <= 0), np.count_nonzero(mean_gains >= 0))
    return TprComparison(
        alphas=alphas,
        tpr_a=tpr_a,
        tpr_b=tpr_b,
        differences=tpr_a - tpr_b,
        low=low[:-1],
        high=high[:-1],
        difference=float(np.mean(tpr_a - tpr_b)),
        interval=(float(low[-1]), float(high[-1])),
        level=level,
        pvalue=min(1.0, 2 * (int(against) + 1) / (n_replicates + 1)),
        names=names,
    )


def _columns(name: str, scores: Floats, shape: tuple[int, int]) -> list[Floats]:
    if np.shape(scores) == shape[:1]:
        return [read_scores(scores, shape[0], name)] * shape[1]
    if np.shape(scores) != shape:
        raise InputError(
            f"{name} has shape {np.shape(scores)}; it needs {shape}: a row for each label and a "
            "column for each α."
        )
    return [read_scores(column, shape[0], name) for column in np.transpose(scores)]


def _fold_rows(folds: ArrayLike | None, positive: Bools, weight: Floats) -> list[Indices]:
    """The rows of each fold that has positives to find."""
    labels = np.zeros(len(positive)) if folds is None else np.asarray(folds)
    if labels.shape != positive.shape:
        raise InputError(
            f"folds has {labels.size} entries; give one for each of {len(positive)} rows."
        )
    used = weight > 0
    parts = [np.flatnonzero(used & (labels == fold)) for fold in np.unique(labels[used & positive])]
    if any(positive[rows].all() for rows in parts):
        raise InputError("A fold has no negatives to set its cuts by; use fewer folds.")
    return parts


class _Side(NamedTuple):
    """One class of one fold."""

    seen: Floats  # (rows,): how many times each row was seen
    above: sparse.csr_array  # (columns × bins, rows): each row's weight, in its bin of each column
    group: Indices | None  # (rows,): numbered from 0 within the fold
    cases: float  # how many independent rows or groups there are


def _fold(
    columns: list[Floats],
    positive: Bools,
    weight: Floats,
    group: Indices | None,
    budgets: Floats,
    counted: bool,
) -> tuple[_Side, _Side]:
    """Bin the rows by the candidate cuts of each column, so that no replicate has to sort."""
    count = weight if counted else np.ones(len(weight))
    each = weight / count
    negatives = weight[~positive].sum() ** 2 / (weight * each)[~positive].sum()
    if group is not None:
        shares = np.bincount(group[~positive], weight[~positive])
        negatives = shares.sum() ** 2 / (shares @ shares)
    bins = np.empty((len(weight), len(columns)), np.intp)
    for k, (scores, alpha) in enumerate(zip(columns, budgets, strict=True)):
        error = np.sqrt(alpha * (1 - alpha) / negatives) + 1 / negatives
        cuts = threshold_at_fpr(scores, positive, weight, np.clip(alpha + error * WINDOW, 0, 1))
        # Bin j holds the rows that cut j is the first to call; the last bin holds the rest.
        bins[:, k] = k * (len(WINDOW) + 1) + np.searchsorted(-cuts, -scores, "right")

    def side(rows: Bools) -> _Side:
        entries = each[rows].repeat(len(columns))
        starts = np.arange(0, len(entries) + 1, len(columns))
        shape = len(columns) * (len(WINDOW) + 1), len(starts) - 1
        above = sparse.csc_array((entries, bins[rows].ravel(), starts), shape=shape)
        if group is None:
            return _Side(count[rows], above.tocsr(), None, count[rows].sum())
        return _Side(count[rows], above.tocsr(), group[rows], len(np.unique(group[rows])))

    return side(~positive), side(positive)


def _gains(
    parts: list[tuple[_Side, _Side]],
    budgets: Floats,
    one_row: Floats,
    rng: np.random.Generator,
    size: int,
) -> Floats:
    """The first method's TPRs less the second's in `size` replicates; (size, rules)."""
    first, second = np.split(_pooled_tprs(parts, budgets, rng, size), 2, axis=1)
    # Resampling cannot show a disagreement that the sample lacks. So each method also finds one
    # imagined positive of random weight alone; with no disagreement that gives the rule of three.
    return first - second + one_row * rng.laplace(size=(size, 1))


def _pooled_tprs(
    parts: list[tuple[_Side, _Side]], budgets: Floats, rng: np.random.Generator | None, size: int
) -> Floats:
    """Each column's TPR in `size` replicates, or without rng in the sample; (size, columns)."""
    found, total = np.zeros((2, len(budgets), size))
    for part in parts:
        false, true = (
            (side.above @ drawn).reshape(len(budgets), -1, size).cumsum(axis=1)
            for side, drawn in zip(part, _resample_fold(part, rng, size), strict=True)
        )
        if rng is not None:
            # Resampling cannot go above the highest negative, which matters when α allows only a
            # few. Half an imagined negative, as in Jeffreys' prior, outscores every row.
            false += rng.poisson(0.5 / len(parts), size) * false[:, -1:] / part[0].cases
        allowed = false[:, :-1] <= (budgets[:, None] * ROUNDING * false[:, -1])[:, None]
        found += true[:, :-1].max(axis=1, where=allowed, initial=0)
        total += true[:, -1]
    tprs: Floats = (found / total).T
    return tprs


def _resample_fold(
    part: tuple[_Side, _Side], rng: np.random.Generator | None, size: int
) -> list[Floats]:
    """How many times each negative and each positive row is drawn."""
    negatives, positives = (side.group for side in part)
    if negatives is None or positives is None:
        return [_resample(side.seen, rng, size) for side in part]
    # Groups of negatives, of positives and of both are drawn apart, so no class can vanish.
    groups = np.arange(max(negatives.max(), positives.max()) + 1)
    kinds = np.isin(groups, negatives) + 2 * np.isin(groups, positives)
    drawn = np.empty((len(groups), size))
    for kind in np.unique(kinds):
        drawn[kinds == kind] = _resample(np.ones(np.count_nonzero(kinds == kind)), rng, size)
    return [side.seen[:, None] * drawn[side.group] for side in part]


def _resample(count: Floats, rng: np.random.Generator | None, size: int) -> Floats:
    """How many times each row is drawn; (rows, size)."""
    if rng is None:
        return count[:, None]
    rows, total = len(count), int(count.sum())
    if total > rows:
        return rng.multinomial(total, count / total, size).T.astype(float)
    # Drawing rows and counting them is several times quicker than a multinomial over rows.
    cells = rng.integers(rows, size=(rows, size)) * size + np.arange(size)
    return np.bincount(cells.ravel(), minlength=rows * size).reshape(rows, size).astype(float)
