"""A curve from held-out folds, for data too small to spare a test set."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.base import clone

from roc_opt.arrays import Bools, Floats, Indices
from roc_opt.curves.rates import Intervals, are_counts, clopper_pearson
from roc_opt.curves.roc import RocCurve
from roc_opt.data.folds import Fold, make_folds, read_groups
from roc_opt.data.labels import read_labels
from roc_opt.data.numbers import read_weights
from roc_opt.data.shapes import Table, as_table, check_length, take_rows
from roc_opt.data.table import TableEncoder
from roc_opt.errors import InputError
from roc_opt.estimators.curve_estimator import CurveEstimator
from roc_opt.estimators.scoring import reads_tables_itself
from roc_opt.estimators.weighted import WeightedROC
from roc_opt.parallel import run_tasks

# Each row both tests one fit and trains the others. Those two effects on a held-out figure are of
# about one size, and a test set's interval sees only the first.
VARIANCE_FACTOR = 2


class CrossValidatedCurve(RocCurve):
    """Rates pooled over folds: each row is decided by rules that were fitted without it.

    The fits share training rows, so the decisions are not independent. The intervals are those of
    half as many independent rows, and are approximate.
    """

    grouped = False

    def _why_no_intervals(self) -> str | None:
        if self.grouped:
            return "rows of one group are not independent, so they cannot be counted as cases"
        return super()._why_no_intervals()

    def _intervals(self, rows: Indices | slice, level: float) -> Intervals:
        false, true, negatives, positives = (n / VARIANCE_FACTOR for n in self._counts(rows))
        return Intervals(
            *clopper_pearson(false, negatives, level), *clopper_pearson(true, positives, level)
        )

    def _heading(self) -> str:
        return self._described("Cross-validated ROC curve") + " (approximate)" * self.has_intervals


def cross_validated_curve(
    estimator: CurveEstimator,
    X: Any,
    y: Any,
    cv: Any = 5,
    *,
    groups: Any = None,
    sample_weight: Any = None,
    n_jobs: int | None = None,
    random_state: Any = 0,
    verbose: bool | None = None,
) -> RocCurve:
    """The FPR and TPR of each rule, counted over held-out folds.

    Tuning and thresholds are done afresh inside each fold's training rows. The intervals are
    approximate, and widened because the fits share rows; with groups there are none.

    Parameters
    ----------
    estimator : ConstrainedROC, CutoffROC or WeightedROC
        It is cloned, never changed. A weighted curve with no grid is first fitted to all rows,
        only to fix one grid of weights for every fold.
    X, y
        As for ``fit``.
    cv : int, splitter or iterable of (train, test) pairs
        A number gives shuffled, stratified folds. A row that is tested several times counts once,
        with its decisions averaged.
    groups : array of shape (rows,), optional
        Rows of one group stay on the same side of every fold, those of the tuning included.
    sample_weight : array of shape (rows,), optional
        Weighs both the fits and the rates.
    n_jobs : int, optional
        The number of joblib workers. It does not change the result.
    random_state : int, RandomState or None
        Shuffles the folds.
    verbose : bool, optional
        Whether to show progress; by default only on long work in a terminal or notebook.
    """
    if not isinstance(estimator, CurveEstimator):
        raise InputError(
            "estimator must be a ConstrainedROC(), CutoffROC() or WeightedROC(). Wrap any other "
            "classifier or pipeline as CutoffROC(estimator=...)."
        )
    if isinstance(estimator.cv, Iterable):
        raise InputError(
            "The estimator's own cv lists rows, which a fold renumbers. Give it a number or a "
            "splitter, and pass the list as the cv of cross_validated_curve."
        )
    encode = not reads_tables_itself(getattr(estimator, "estimator", None))
    rows = FoldedRows.read(
        X, y, sample_weight, groups, estimator.pos_label, cv, random_state, encode
    )
    if isinstance(estimator, WeightedROC) and estimator.weights is None:
        whole = rows.fit(estimator, np.arange(len(rows.positive)))
        estimator = clone(estimator).set_params(weights=whole.weights_)
    tasks = [(estimator, rows, fold) for fold in rows.folds]
    results = run_tasks(_held_out_calls, tasks, n_jobs, "cross-validating", verbose)
    tested, times = rows.tested, np.bincount(rows.tested)
    pooled = RocCurve.from_decisions(
        rows.positive[tested],
        np.vstack([called for called, _ in results]),
        rows.weight[tested] / times[tested],
    )
    once = np.flatnonzero(times)
    negatives, positives = np.bincount(rows.positive[once], rows.weight[once])
    curve = CrossValidatedCurve(
        pooled.fpr,
        pooled.tpr,
        name=estimator.method,
        grid=results[0][1],
        totals=(float(negatives), float(positives)),
        counted=are_counts(rows.weight),
    )
    curve.grouped = groups is not None
    return curve


@dataclass(frozen=True, eq=False)
class FoldedRows:
    """A user's rows, read once, and their folds."""

    X: Table
    positive: Bools
    weight: Floats
    groups: Indices | None
    folds: list[Fold]

    @classmethod
    def read(
        cls,
        X: Any,
        y: Any,
        sample_weight: Any,
        groups: Any,
        pos_label: Any,
        cv: Any,
        random_state: Any,
        encode: bool = True,
    ) -> "FoldedRows":
        """Categories are encoded before the split, so that no fold meets an unseen one."""
        table, (positive, _) = as_table(X), read_labels(y, pos_label)
        check_length("X", len(table), len(positive))
        weight, groups = read_weights(sample_weight, positive), read_groups(groups, len(positive))
        folds = make_folds(cv, positive, groups, random_state)
        tested = np.concatenate([test for _, test in folds]) if folds else np.arange(0)
        if len(set(positive[tested])) < 2:
            raise InputError(
                "No folds can both train and test on each class: that needs at least 2 "
                f"{'rows' if groups is None else 'groups'} of each."
            )
        table = TableEncoder().fit_transform(table) if encode else table
        return cls(table, positive, weight, groups, folds)

    @property
    def tested(self) -> Indices:
        """The test rows of one fold after another."""
        return np.concatenate([test for _, test in self.folds])

    def fit(self, estimator: CurveEstimator, rows: Indices) -> Any:
        """A clone of the estimator, fitted to these rows."""
        groups = None if self.groups is None else self.groups[rows]
        quiet = clone(estimator).set_params(pos_label=None, verbose=False)
        return quiet.fit(take_rows(self.X, rows), self.positive[rows], self.weight[rows], groups)


def _held_out_calls(
    estimator: CurveEstimator, rows: FoldedRows, fold: Fold
) -> tuple[Bools, dict[str, Floats]]:
    """The decisions on the fold's test rows, (rows, rules), and the grid of the rules."""
    fitted = rows.fit(estimator, fold[0])
    return fitted.decision_function(take_rows(rows.X, fold[1])) > 0, fitted.train_curve_.grid
