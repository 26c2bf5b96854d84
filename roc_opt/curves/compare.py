"""A paired comparison of two sets of rules, at equal false-positive rates on the same rows."""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import sparse

from roc_opt.arrays import Bools, Floats, Indices
from roc_opt.cuts.steps import threshold_at_fpr
from roc_opt.data.arguments import TwoDirections, read_level, read_rates, read_signs
from roc_opt.data.dataset import Dataset
from roc_opt.data.inputs import Label
from roc_opt.data.numbers import read_scores
from roc_opt.data.shapes import check_order, row_keys
from roc_opt.data.weights import heavy_weight
from roc_opt.display import Tabular, verdict
from roc_opt.errors import InputError
from roc_opt.inference.bootstrap import Seed, replicate
from roc_opt.inference.cases import Cases
from roc_opt.inference.paired import Part, pooled_tprs, tpr_gains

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
    direction: TwoDirections = "higher",
    names: tuple[str, str] = ("a", "b"),
    n_replicates: int = 2000,
    random_state: Seed = 0,
    n_jobs: int | None = None,
) -> TprComparison:
    """Compare two methods' TPRs, with rule k of each cut at the FPR alphas[k] on these rows.

    Each replicate weights the cases at random and sets the cuts again. The rules themselves
    are taken as given: the intervals do not cover fitting them again on other rows.

    Parameters
    ----------
    positive : array of shape (rows,)
        The labels. No rule may have been fitted on a row that it scores.
    scores_a, scores_b : array of shape (rows, rules), or (rows,) for one score at every α
        Each rule's scores.
    alphas : array of shape (rules,)
        The FPR budget of each rule.
    weight, counts : array of shape (rows,), optional
        How much each row matters, and how many cases it stands for.
    folds : array of shape (rows,), optional
        Which fit scored each row. Cuts are set within each fold, and true positives are pooled.
    level : float
        The level of the intervals.
    groups : array of shape (rows,), optional
        Rows of one group are not independent, so a group is weighted as one. Each class needs 5.
    pos_label : optional
        The positive label; not needed for 0/1, ±1, booleans, yes/no and true/false.
    direction : "higher", "lower" or a pair of them
        Which scores mean positive: for both methods, or for each.
    names : (str, str)
        What to call the methods.
    n_replicates, random_state, n_jobs
        The size of the bootstrap, its seed, and joblib's number of workers, which changes nothing.
    """
    alphas, level = read_rates("alphas", alphas), read_level(level)
    check_order(positive=positive, scores_a=scores_a, scores_b=scores_b)
    columns_a = _columns("scores_a", scores_a, len(alphas))
    data = Dataset.of_scores(
        columns_a[0], positive, weight, groups, counts=counts, pos_label=pos_label, name="scores_a"
    )
    cases, signs = Cases.of(data), read_signs(direction)
    cases.require_groups()
    columns_b = _columns("scores_b", scores_b, len(alphas), len(data.positive))
    columns = [signs[0] * each for each in columns_a] + [signs[1] * each for each in columns_b]
    options = n_replicates, random_state, n_jobs
    return compare_columns(columns, cases, alphas, folds, level, names, *options)


def compare_columns(
    columns: list[Floats],
    cases: Cases,
    alphas: Floats,
    folds: ArrayLike | None,
    level: float,
    names: tuple[str, str],
    n_replicates: int,
    random_state: Seed,
    n_jobs: int | None,
    slope: float = 1.0,
) -> TprComparison:
    """The first method's scores for each α are followed by the second's."""
    parts = [
        _fold([scores[rows] for scores in columns], cases.take(rows), np.tile(alphas, 2), slope)
        for rows in _fold_rows(folds, cases.positive, cases.weight)
    ]
    (tpr_a,), (tpr_b,) = pooled_tprs([part.found() for part in parts])
    gains = replicate(
        partial(tpr_gains, parts, cases.heavy[1] / cases.totals[1], cases.scarcer_groups),
        n_replicates,
        level,
        cells=max(sum(part.true.shape) for part in parts) // 2,
        random_state=random_state,
        n_jobs=n_jobs,
    )
    pairs = zip(columns[: len(alphas)], columns[len(alphas) :], strict=True)
    gains *= np.array([not np.array_equal(a, b) for a, b in pairs]) & (alphas < 1)
    gains = np.column_stack([gains, gains.mean(axis=1)])
    found = np.append(tpr_a - tpr_b, np.mean(tpr_a - tpr_b))
    # Replicates that lean one way say that the sample leans that way from the truth.
    lean = gains.mean(axis=0) - found
    down, up = (gains - lean.clip(min=0)).clip(min=-1), (gains - lean.clip(max=0)).clip(max=1)
    low = np.minimum(np.quantile(down, (1 - level) / 2, axis=0), found)
    high = np.maximum(np.quantile(up, (1 + level) / 2, axis=0), found)
    against = min(np.count_nonzero(down[:, -1] <= 0), np.count_nonzero(up[:, -1] >= 0))
    return TprComparison(
        alphas=alphas,
        tpr_a=tpr_a,
        tpr_b=tpr_b,
        differences=tpr_a - tpr_b,
        low=low[:-1],
        high=high[:-1],
        difference=float(found[-1]),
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


def _fold(columns: list[Floats], cases: Cases, budgets: Floats, slope: float) -> Part:
    """Bin the rows by the candidate cuts of each column, so that no replicate has to sort."""
    positive, weight = cases.positive, cases.weight
    negatives = cases.totals[0] / cases.heavy[0]
    bins = np.empty((len(weight), len(columns)), np.intp)
    for k, (scores, alpha) in enumerate(zip(columns, budgets, strict=True)):
        error = np.sqrt(alpha * (1 - alpha) / negatives) + 1 / negatives
        cuts = threshold_at_fpr(scores, positive, weight, np.clip(alpha + error * WINDOW, 0, 1))
        # Bin j holds the rows that cut j is the first to call; the last bin holds the rest.
        bins[:, k] = k * (len(WINDOW) + 1) + np.searchsorted(-cuts, -scores, "right")
    if cases.groups is None:
        # Cases that are alike here make one unit, so a frequency table equals its rows.
        alike = row_keys(np.column_stack([bins, positive, cases.each.astype(np.float32)]))
        unit = pd.factorize(alike)[0]
        seen = np.asarray(np.bincount(unit, cases.count), float)
    else:
        unit = pd.factorize(cases.groups)[0]
        seen = np.ones(unit.max() + 1)

    def side(rows: Bools) -> sparse.csr_array:
        entries, units = (x[rows].repeat(len(columns)) for x in (weight / seen[unit], unit))
        shape = len(columns) * (len(WINDOW) + 1), len(seen)
        return sparse.csr_array((entries, (bins[rows].ravel(), units)), shape=shape)

    negative = heavy_weight(weight[~positive], cases.count[~positive])
    return Part(side(~positive), side(positive), seen, budgets, negative, slope)
