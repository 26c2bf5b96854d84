"""Fit any scikit-learn classifier, and read from it a score that is higher for positives."""

from inspect import Parameter, signature
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.pipeline import Pipeline

from roc_opt.arrays import Bools, Floats
from roc_opt.errors import InputError

# Stands for log 0: just below the logarithm of the least positive float.
LOG_OF_ZERO = -750.0


def fit_classifier(
    estimator: Any, X: Any, positive: Bools, weight: Floats | None = None, random_state: Any = 0
) -> Any:
    """A clone of the classifier, fitted on 0/1 labels with 1 positive.

    Every ``random_state`` left at None, in nested estimators too, takes the one given. Weights go
    to the classifier, or to a Pipeline's last step, unless they are all one.
    """
    check_classifier(estimator)
    classifier = clone(estimator)
    unseeded = [
        name
        for name, value in classifier.get_params().items()
        if name.rpartition("__")[2] == "random_state" and value is None
    ]
    classifier.set_params(**dict.fromkeys(unseeded, random_state))
    weighted = weight is not None and (weight != 1).any()
    arguments = {_weight_argument(classifier): weight} if weighted else {}
    classifier.fit(X, positive.astype(np.int64), **arguments)
    return classifier


def check_classifier(estimator: Any) -> None:
    if isinstance(estimator, type) or not all(
        hasattr(estimator, method) for method in ("fit", "get_params")
    ):
        raise InputError(
            "estimator must be a scikit-learn classifier, such as LogisticRegression(), "
            f"not {estimator!r}."
        )


def positive_scores(classifier: Any, X: Any) -> Floats:
    """The decision function, or else the log-odds, of a classifier fitted on 0/1; (rows,).

    Either way the classifier's own rule is "score > 0".
    """
    if hasattr(classifier, "decision_function"):
        scores = np.asarray(classifier.decision_function(X), np.float64)
        if scores.size != len(scores):
            raise InputError(
                f"{type(classifier).__name__} gives {scores.shape[1]} scores a row, and one is "
                "needed. Give a curve estimator a grid of one point."
            )
        return scores.reshape(-1)
    if not hasattr(classifier, "predict_proba"):
        raise InputError(
            f"{type(classifier).__name__} has neither decision_function nor predict_proba, so it "
            "gives no score to put a threshold on. Use a classifier that has one of them."
        )
    return log_odds(classifier, X)


def log_odds(classifier: Any, X: Any) -> Floats:
    """log P(1 | x) − log P(0 | x), always finite; (rows,).

    Both columns are used, and the classifier's own logarithms where it has them: probabilities
    that round to 1 would tie the very rows that matter at a low false-positive rate.
    """
    with np.errstate(divide="ignore"):
        if hasattr(classifier, "predict_log_proba"):
            logs = classifier.predict_log_proba(X)
        else:
            logs = np.log(classifier.predict_proba(X))
    logs = np.where(logs == -np.inf, LOG_OF_ZERO, logs)
    return np.asarray(logs[:, 1] - logs[:, 0], np.float64)


def reads_tables_itself(estimator: Any) -> bool:
    """A Pipeline, or a search over one, does its own preprocessing and gets the table as given."""
    wrapped = estimator, getattr(estimator, "estimator", None)
    return any(isinstance(each, Pipeline) for each in wrapped)


def takes_weights(estimator: Any) -> bool:
    if isinstance(estimator, Pipeline):
        return takes_weights(estimator.steps[-1][1])
    parameters = signature(estimator.fit).parameters.values()
    return any(p.name == "sample_weight" or p.kind is Parameter.VAR_KEYWORD for p in parameters)


def _weight_argument(classifier: Any) -> str:
    """The name under which ``fit`` takes weights."""
    if isinstance(classifier, Pipeline):
        name, last = classifier.steps[-1]
        return f"{name}__{_weight_argument(last)}"
    if not takes_weights(classifier):
        raise InputError(
            f"{type(classifier).__name__} does not take sample_weight, and this fit needs "
            "weights. Use a classifier that takes them."
        )
    return "sample_weight"
