"""A curve from held-out folds, for data too small to spare a test set."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import clone

from roc_opt.arrays import Bools, Floats, Indices
from roc_opt.curves.geometry import area
from roc_opt.curves.roc import RocCurve
from roc_opt.data.arguments import read_level
from roc_opt.data.dataset import Dataset
from roc_opt.data.folds import Fold, folded_cases
from roc_opt.data.inputs import Classifier, RandomState, Splits, TableLike
from roc_opt.data.shapes import take_rows
from roc_opt.errors import InputError
from roc_opt.estimators.base import Estimator
from roc_opt.estimators.curve_estimator import CurveEstimator
from roc_opt.estimators.weighted import WeightedROC
from roc_opt.inference.areas import Area
from roc_opt.inference.cases import Cases
from roc_opt.inference.tally import Tally
from roc_opt.parallel import run_tasks
from roc_opt.rules.adapter import fit_with
from roc_opt.rules.inspection import core, core_input

# Each row both tests one fit and trains the others. Those two effects on a held-out figure are of
# about one size, and a test set's interval sees only the first.
VARIANCE_FACTOR = 2


class CrossValidatedCurve(RocCurve):
    """Rates pooled over folds: each row is decided by rules that were fitted without it.

    The fits share training rows, so the decisions are not independent. The intervals are those of
    half as many independent rows, and are approximate.
    """

    grouped = False  # 0.1.0 kept no tallies of groups
    _area: Area | None = None

    def auc_interval(self, level: float = 0.95) -> tuple[float, float]:
        """A confidence interval (low, high) for `auc`, the area under the method's rules.

        Parameters
        ----------
        level : float
            The confidence level.
        """
        level = read_level(level)
        self._span.check_area(1.0)
        self._sizes()
        if self._area is None:
            raise InputError("This curve was stored without what that needs; make it again.")
        return self._area.widened(VARIANCE_FACTOR).interval(level)

    def _why_no_intervals(self) -> str | None:
        if self.grouped:
            return "rows of one group are not independent, so they cannot be counted as cases"
        return super()._why_no_intervals()

    def _tallies(self, rows: Indices | slice = slice(None)) -> tuple[Tally, Tally]:
        false, true = super()._tallies(rows)
        return false.widened(VARIANCE_FACTOR), true.widened(VARIANCE_FACTOR)

    def _heading(self) -> str:
        return self._described("Cross-validated ROC curve") + " (approximate)" * self.has_intervals


def cross_validated_curve(
    estimator: Classifier,
    X: TableLike,
    y: ArrayLike,
    cv: Splits = 5,
    *,
    groups: ArrayLike | None = None,
    sample_weight: ArrayLike | None = None,
    counts: ArrayLike | None = None,
    n_jobs: int | None = None,
    random_state: RandomState = 0,
    verbose: bool | None = None,
) -> CrossValidatedCurve:
    """The FPR and TPR of each rule, counted over held-out folds.

    Tuning and thresholds are done afresh inside each fold's training rows. The intervals are
    approximate, and widened because the fits share rows.

    Parameters
    ----------
    estimator : one of roc-opt's, or a Pipeline that ends in one
        It is cloned, never changed. A weighted curve with no grid is first fitted to all rows,
        only to fix one grid of weights for every fold.
    X, y
        As for ``fit``.
    cv : int, splitter or iterable of (train, test) pairs
        A number gives shuffled, stratified folds. A row that is tested several times counts once,
        with its decisions averaged.
    groups : array of shape (rows,), optional
        Rows of one group stay on the same side of every fold, those of the tuning included.
        The intervals allow for them, and need 5 groups with each class.
    sample_weight : array of shape (rows,), optional
        How much each row matters. Its scale changes nothing.
    counts : array of shape (rows,), optional
        For a frequency table: how many cases each row stands for.
    n_jobs : int, optional
        The number of joblib workers. It does not change the result.
    random_state : int, RandomState or None
        Shuffles the folds.
    verbose : bool, optional
        Whether to show progress; by default only on long work in a terminal or notebook.
    """
    inner = core(estimator)
    if not isinstance(inner, Estimator):
        raise InputError(
            "estimator must be one of roc-opt's, such as ConstrainedROC(), or a Pipeline that ends "
            "in one. Wrap any other classifier or pipeline as CutoffROC(estimator=...)."
        )
    if isinstance(getattr(inner, "cv", None), Iterable):
        raise InputError(
            "The estimator's own cv lists rows, which a fold renumbers. Give it a number or a "
            "splitter, and pass the list as the cv of cross_validated_curve."
        )
    data = Dataset.read(X, y, sample_weight, groups, counts=counts, pos_label=inner.pos_label)
    (data, folds), estimator = testing_folds(data, cv, random_state), clone(estimator)
    if isinstance(inner, WeightedROC) and inner.weights is None:
        core(estimator).weights = core(fit_clone(estimator, data)).weights_
    tasks = [(estimator, data, fold) for fold in folds]
    results = run_tasks(_held_out_calls, tasks, n_jobs, "cross-validating", verbose)
    calls = [(called, test) for (called, _), (_, test) in zip(results, folds, strict=True)]
    data, chances = pooled_calls(data, calls)
    curve = CrossValidatedCurve.of_calls(data, chances, name=inner.method, grid=results[0][1])
    if curve.has_intervals and np.bincount(data.positive).min() > 1:
        curve._area = _area_of_rules(curve, chances, Cases.of(data))
    return curve


def pooled_calls(data: Dataset, calls: Sequence[tuple[Bools, Indices]]) -> tuple[Dataset, Floats]:
    """The tested rows and the mean of each one's calls, from each fold's calls and test rows."""
    called, tested = map(np.concatenate, zip(*calls, strict=True))
    times = np.bincount(tested)
    totals = np.zeros((len(times), called.shape[1]))
    np.add.at(totals, tested, called)
    rows = np.flatnonzero(times)
    return data.take(rows), totals[rows] / times[rows, None]


def _area_of_rules(curve: RocCurve, chances: Floats, cases: Cases) -> Area:
    """A call moves its rule up or across, and adds or takes the strip that lies beside the rule."""
    chances = chances[:, np.lexsort((curve.tpr, curve.fpr))]
    across, up = ((line[2:] - line[:-2]) / 2 for line in curve._line)
    adds = np.where(cases.positive, chances @ across, -chances @ up)
    return Area.of(area(*curve._line, 1.0), cases, adds)


def testing_folds(
    data: Dataset, cv: Splits, random_state: RandomState
) -> tuple[Dataset, list[Fold]]:
    data, folds = folded_cases(data, cv, random_state)
    if len({label for _, test in folds for label in np.unique(data.positive[test])}) < 2:
        raise InputError(
            "No folds can both train and test on each class: that needs at least 2 "
            f"{'rows' if data.groups is None else 'groups'} of each."
        )
    return data, folds


def fit_clone(estimator: Any, data: Dataset) -> Any:
    """A quiet copy of one of our estimators, or of a Pipeline around one, fitted to these rows."""
    copy = clone(estimator)
    if isinstance(core(copy), CurveEstimator):
        core(copy).verbose = False
    if isinstance(copy, Estimator):
        return copy.fit_dataset(data)
    y = data.labels.decode(data.positive)
    return fit_with(copy, data.table, y, sample_weight=data.given_weight, groups=data.groups)


def _held_out_calls(estimator: Any, data: Dataset, fold: Fold) -> tuple[Bools, dict[str, Floats]]:
    """The positive calls on the fold's test rows, (rows, rules), and the grid of the rules."""
    fitted, test = fit_clone(estimator, data.take(fold[0])), take_rows(data.table, fold[1])
    inner = core(fitted)
    called = inner.decide(core_input(fitted, test)).reshape(len(fold[1]), -1) > 0
    return called, inner.train_curve_.grid if isinstance(inner, CurveEstimator) else {}
