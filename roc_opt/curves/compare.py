"""A paired comparison of two sets of rules, at equal false-positive rates on the same rows."""

from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import sparse

from roc_opt.arrays import Bools, Floats, Indices
from roc_opt.curves.thresholds import threshold_at_fpr
from roc_opt.data.arguments import read_rate, read_rates
from roc_opt.data.dataset import Dataset
from roc_opt.data.inputs import Label
from roc_opt.data.numbers import read_scores
from roc_opt.data.shapes import check_order
from roc_opt.data.weights import effective_rows
from roc_opt.display import Tabular, verdict
from roc_opt.errors import InputError
from roc_opt.inference.bootstrap import Seed, replicate
from roc_opt.inference.paired import Side, pooled_tprs, tpr_gains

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
    positive: ArrayLike,
    scores_a: ArrayLike,
    scores_b: ArrayLike,
    alphas: ArrayLike,
    weight: ArrayLike | None = None,
    folds: ArrayLike | None = None,
    level: float = 0.95,
    *,
    counts: ArrayLike | None = None,
    groups: ArrayLike | None = None,
    pos_label: Label = None,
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
    positive : array of shape (rows,)
        The labels. No rule may have been fitted on a row that it scores.
    scores_a, scores_b : array of shape (rows, rules), or (rows,) for one score at every α
        Higher means positive.
    alphas : array of shape (rules,)
        The FPR budget of each rule.
    weight, counts : array of shape (rows,), optional
        How much each row matters, and how many cases it stands for.
    folds : array of shape (rows,), optional
        Which fit scored each row. Cuts are set within each fold, and true positives are pooled.
    level : float
        The level of the intervals.
    groups : array of shape (rows,), optional
        Rows of one group are not independent, so whole groups are resampled.
    pos_label : optional
        The positive label; not needed for 0/1, ±1, booleans, yes/no and true/false.
    names : (str, str)
        What to call the methods.
    n_replicates, random_state, n_jobs
        The size of the bootstrap, its seed, and joblib's number of workers, which changes nothing.
    """
    alphas, level = read_rates("alphas", alphas), read_rate("level", level, closed=False)
    check_order(positive=positive, scores_a=scores_a, scores_b=scores_b)
    columns_a = _columns("scores_a", scores_a, len(alphas))
    data = Dataset.of_scores(
        columns_a[0], positive, weight, groups, counts=counts, pos_label=pos_label, name="scores_a"
    )
    positive, weight, groups = data.positive, data.weight, data.groups
    columns_b = _columns("scores_b", scores_b, len(alphas), len(positive))
    columns = columns_a + columns_b
    budgets = np.tile(alphas, 2)
    parts = [
        _fold(
            [scores[rows] for scores in columns],
            positive[rows],
            weight[rows],
            None if groups is None else np.unique(groups[rows], return_inverse=True)[1],
            budgets,
            data.cases[rows],
        )
        for rows in _fold_rows(folds, positive, weight)
    ]
    tpr_a, tpr_b = np.split(pooled_tprs(parts, budgets, None, 1)[0], 2)
    distinct = [not np.array_equal(a, b) for a, b in zip(columns_a, columns_b, strict=True)]
    one_row = (np.array(distinct) & (alphas < 1)) / sum(side.cases for _, side in parts)
    gains = replicate(
        partial(tpr_gains, parts, budgets, one_row),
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


def _columns(name: str, scores: ArrayLike, rules: int, rows: int | None = None) -> list[Floats]:
    if np.ndim(scores) == 1:
        return [read_scores(scores, rows, name)] * rules
    if np.shape(scores)[1:] != (rules,):
        raise InputError(
            f"{name} has shape {np.shape(scores)}; it needs a row for each label and a column for "
            f"each of the {rules} α."
        )
    return [read_scores(column, rows, name) for column in np.asarray(scores).T]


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


def _fold(
    columns: list[Floats],
    positive: Bools,
    weight: Floats,
    group: Indices | None,
    budgets: Floats,
    count: Floats,
) -> tuple[Side, Side]:
    """Bin the rows by the candidate cuts of each column, so that no replicate has to sort."""
    each = weight / count
    negatives = effective_rows(
        weight[~positive], count[~positive], None if group is None else group[~positive]
    )
    bins = np.empty((len(weight), len(columns)), np.intp)
    for k, (scores, alpha) in enumerate(zip(columns, budgets, strict=True)):
        error = np.sqrt(alpha * (1 - alpha) / negatives) + 1 / negatives
        cuts = threshold_at_fpr(scores, positive, weight, np.clip(alpha + error * WINDOW, 0, 1))
        # Bin j holds the rows that cut j is the first to call; the last bin holds the rest.
        bins[:, k] = k * (len(WINDOW) + 1) + np.searchsorted(-cuts, -scores, "right")

    def side(rows: Bools) -> Side:
        entries = each[rows].repeat(len(columns))
        starts = np.arange(0, len(entries) + 1, len(columns))
        shape = len(columns) * (len(WINDOW) + 1), len(starts) - 1
        above = sparse.csc_array((entries, bins[rows].ravel(), starts), shape=shape)
        if group is None:
            return Side(count[rows], above.tocsr(), None, count[rows].sum())
        return Side(count[rows], above.tocsr(), group[rows], len(np.unique(group[rows])))

    return side(~positive), side(positive)
