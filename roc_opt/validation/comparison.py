"""Compare two fitted methods on the same test rows, at equal false-positive rates."""

from __future__ import annotations

from functools import reduce
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from roc_opt.arrays import Floats
from roc_opt.curves.compare import TprComparison, compare_at_fpr
from roc_opt.data.arguments import read_rates
from roc_opt.data.dataset import Dataset
from roc_opt.data.inputs import Classifier, Label, TableLike
from roc_opt.data.shapes import check_order
from roc_opt.errors import InputError
from roc_opt.estimators.base import Estimator
from roc_opt.estimators.curve_estimator import CurveEstimator
from roc_opt.inference.bootstrap import Seed
from roc_opt.rules.adapter import labels_of, ranking
from roc_opt.rules.inspection import core, core_input

USUAL_ALPHAS = (0.01, 0.05, 0.1, 0.2)


def compare_methods(
    fitted_a: Classifier,
    fitted_b: Classifier,
    X_test: TableLike,
    y_test: ArrayLike,
    alphas: ArrayLike | None = None,
    *,
    sample_weight: ArrayLike | None = None,
    counts: ArrayLike | None = None,
    groups: ArrayLike | None = None,
    pos_label: Label = None,
    level: float = 0.95,
    names: tuple[str, str] | None = None,
    n_replicates: int = 2000,
    random_state: Seed = 0,
    n_jobs: int | None = None,
) -> TprComparison:
    """TPR of a − TPR of b, with both cut at the same FPR on the test rows.

    At each α a curve estimator enters the rule that was fitted for the nearest α, or for a
    weighted curve the rule whose training FPR is nearest. A classifier enters its one score. The
    intervals come from a paired bootstrap of the test rows, and are about these two fits.

    Parameters
    ----------
    fitted_a, fitted_b : fitted curve estimators or scikit-learn classifiers
        A classifier needs ``decision_function`` or ``predict_proba``.
    X_test, y_test
        Rows that took no part in either fit.
    alphas : array of shape (points,), optional
        The false-positive rates. By default those that the estimators were given, and 0.01, 0.05,
        0.1 and 0.2 if neither was given any.
    sample_weight : array of shape (rows,), optional
        How much each row matters. Its scale changes nothing.
    counts : array of shape (rows,), optional
        For a frequency table: how many cases each row stands for.
    groups : array of shape (rows,), optional
        Rows of one group, such as a patient, are resampled together.
    pos_label : optional
        The positive label, if neither the estimators nor the labels settle it.
    level : float
        The level of the intervals.
    names : (str, str), optional
        What to call the methods.
    n_replicates, random_state, n_jobs
        The size of the bootstrap, its seed, and joblib's number of workers, which changes nothing.
    """
    check_order(
        X_test=X_test, y_test=y_test, sample_weight=sample_weight, counts=counts, groups=groups
    )
    pair = fitted_a, fitted_b
    labels, cores = labels_of(pair, pos_label), [core(fitted) for fitted in pair]
    alphas = _shared_alphas(cores) if alphas is None else read_rates("alphas", alphas)
    scores_a, scores_b = (ranking(fitted, X_test, labels, alphas) for fitted in pair)
    positive = Dataset.read(scores_a, y_test, labels=labels, name="X_test").positive
    for fitted, inner in zip(pair, cores, strict=True):
        if isinstance(inner, Estimator) and inner._was_fitted_on(
            inner.rules_[0].read(core_input(fitted, X_test), y_test, sample_weight, counts)
        ):
            raise InputError(
                "X_test holds training rows, on which the method that overfits most would win. "
                "Compare on rows that neither was fitted on."
            )
    return compare_at_fpr(
        positive,
        scores_a,
        scores_b,
        alphas,
        sample_weight,
        level=level,
        counts=counts,
        groups=groups,
        names=names or _names(cores),
        n_replicates=n_replicates,
        random_state=random_state,
        n_jobs=n_jobs,
    )


def _shared_alphas(cores: list[Any]) -> Floats:
    curves = [each for each in cores if isinstance(each, CurveEstimator)]
    grids = [each.alphas_ for each in curves if getattr(each, "alphas", None) is not None]
    alphas = np.unique(reduce(np.intersect1d, grids) if grids else USUAL_ALPHAS)
    if not (alphas < 1).any():
        raise InputError("The estimators share no α below 1; say where to compare with alphas.")
    # At FPR 1 every method finds every positive, which would only dilute the mean.
    return np.asarray(alphas[alphas < 1], float)


def _names(cores: list[Any]) -> tuple[str, str]:
    a, b = (
        each.method if isinstance(each, CurveEstimator) else type(each).__name__ for each in cores
    )
    return (a, b) if a != b else (f"{a} a", f"{b} b")
