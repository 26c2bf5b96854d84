"""Compare two fitted methods on the same test rows, at equal false-positive rates."""

from functools import reduce
from typing import Any

import numpy as np
from sklearn.pipeline import Pipeline

from roc_opt.arrays import Floats, Indices
from roc_opt.curves.bootstrap import Seed
from roc_opt.curves.compare import TprComparison, compare_at_fpr
from roc_opt.data.arguments import read_rates
from roc_opt.data.cells import listed
from roc_opt.data.fitted import check_fitted
from roc_opt.data.folds import read_groups
from roc_opt.data.labels import Labels, read_labels
from roc_opt.data.shapes import check_length
from roc_opt.errors import InputError
from roc_opt.estimators.curve_estimator import CurveEstimator
from roc_opt.estimators.scoring import positive_scores

USUAL_ALPHAS = (0.01, 0.05, 0.1, 0.2)


def compare_methods(
    fitted_a: Any,
    fitted_b: Any,
    X_test: Any,
    y_test: Any,
    alphas: Any = None,
    *,
    sample_weight: Any = None,
    groups: Any = None,
    pos_label: Any = None,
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
        Whole numbers stand for that many rows.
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
    pair = fitted_a, fitted_b
    cores = [_core(fitted) for fitted in pair]
    labels = _shared_labels(cores, pos_label)
    positive = labels.encode(y_test)
    if positive.all() or not positive.any():
        raise InputError("y_test holds only one class; FPR and TPR need both.")
    alphas = _shared_alphas(cores) if alphas is None else read_rates("alphas", alphas)
    scores_a, scores_b = (_scores(fitted, X_test, alphas, labels) for fitted in pair)
    check_length("X_test", len(scores_a), len(positive), "y_test")
    return compare_at_fpr(
        positive,
        scores_a,
        scores_b,
        alphas,
        sample_weight,
        level=level,
        groups=read_groups(groups, len(positive)),
        names=names or _names(cores),
        n_replicates=n_replicates,
        random_state=random_state,
        n_jobs=n_jobs,
    )


def rules_near(fitted: CurveEstimator, alphas: Any) -> Indices:
    """The rule that stands for each α, chosen with no look at test rows; (alphas,)."""
    curve = fitted.train_curve_
    aims = curve.grid.get("alpha", curve.fpr)
    distance = np.abs(np.sqrt(alphas)[:, None] - np.sqrt(aims))
    if "alpha" not in curve.grid:
        # A weighted rule that has collapsed to one call has no direction to cut: it comes last.
        distance += (curve.fpr == curve.tpr) & np.isin(curve.fpr, (0, 1))
        # Of rules with one FPR, the best.
        distance -= 1e-9 * curve.tpr
    return np.asarray(distance.argmin(axis=1))


def _core(fitted: Any) -> Any:
    """The estimator at the end of any searches and pipelines."""
    if isinstance(fitted, Pipeline):
        return _core(fitted[-1])
    if hasattr(fitted, "best_estimator_"):
        return _core(fitted.best_estimator_)
    if isinstance(fitted, type) or not hasattr(fitted, "fit"):
        raise InputError(
            f"compare_methods takes fitted estimators, not a {type(fitted).__name__}. For two "
            "arrays of scores, use compare_auc."
        )
    if not hasattr(fitted, "decision_function") and not hasattr(fitted, "predict_proba"):
        raise InputError(
            f"{type(fitted).__name__} has neither decision_function nor predict_proba, so it "
            "cannot be cut at a false-positive rate."
        )
    check_fitted(fitted, "classes_")
    return fitted


def _shared_labels(cores: list[Any], pos_label: Any) -> Labels:
    """The labels of both fits. Ours know their positive class, and must agree on it."""
    named = [core._labels.pos_label for core in cores if hasattr(core, "_labels")]
    named += [] if pos_label is None else [pos_label]
    _, labels = read_labels(cores[0].classes_, named[0] if named else None)
    if len(cores[1].classes_) != 2 or labels.encode(cores[1].classes_).sum() != 1:
        raise InputError(f"fitted_b has the classes {listed(cores[1].classes_)}; two are needed.")
    if named and not labels.encode(named).all():
        raise InputError(f"The positive labels differ ({listed(named)}); use one pos_label.")
    return labels


def _shared_alphas(cores: list[Any]) -> Floats:
    curves = [core for core in cores if isinstance(core, CurveEstimator)]
    grids = [core.alphas_ for core in curves if getattr(core, "alphas", None) is not None]
    alphas = np.unique(reduce(np.intersect1d, grids) if grids else USUAL_ALPHAS)
    if not (alphas < 1).any():
        raise InputError("The estimators share no α below 1; say where to compare with alphas.")
    # At FPR 1 every method finds every positive, which would only dilute the mean.
    return np.asarray(alphas[alphas < 1], float)


def _scores(fitted: Any, X: Any, alphas: Floats, labels: Labels) -> Floats:
    """Higher means positive; (rows, alphas) or (rows,)."""
    if isinstance(core := _core(fitted), CurveEstimator):
        return np.asarray(fitted.decision_function(X)[:, rules_near(core, alphas)])
    scores = positive_scores(fitted, X)
    return scores if labels.encode(core.classes_)[1] else -scores


def _names(cores: list[Any]) -> tuple[str, str]:
    a, b = (
        core.method if isinstance(core, CurveEstimator) else type(core).__name__ for core in cores
    )
    return (a, b) if a != b else (f"{a} a", f"{b} b")
