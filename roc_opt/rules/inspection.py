"""What is inside a scikit-learn estimator: its pipelines, searches and tags."""

from collections.abc import Iterator
from inspect import Parameter, signature
from typing import Any

import pandas as pd
from sklearn.frozen import FrozenEstimator
from sklearn.model_selection import FixedThresholdClassifier, TunedThresholdClassifierCV
from sklearn.multiclass import OneVsOneClassifier, OneVsRestClassifier, OutputCodeClassifier
from sklearn.pipeline import Pipeline
from sklearn.utils import get_tags

from roc_opt.data.dataset import Dataset
from roc_opt.data.fitted import check_fitted
from roc_opt.data.inputs import TableLike
from roc_opt.data.shapes import is_sparse
from roc_opt.errors import InputError

ROUTING_ONLY = (
    FixedThresholdClassifier,
    OneVsOneClassifier,
    OneVsRestClassifier,
    OutputCodeClassifier,
    TunedThresholdClassifierCV,
)
"""Their ``fit`` takes ``**params`` only under metadata routing, which our fits turn off."""


def is_ours(estimator: Any) -> bool:
    return hasattr(type(estimator), "fit_dataset")


def _layers(estimator: Any) -> Iterator[Any]:
    """The estimator, then what is inside it through pipelines, searches and freezing."""
    yield estimator
    if isinstance(estimator, Pipeline):
        yield from _layers(estimator.steps[-1][1])
    elif isinstance(estimator, FrozenEstimator):
        yield from _layers(estimator.estimator)
    elif hasattr(estimator, "refit") and hasattr(estimator, "estimator"):
        inner = getattr(estimator, "estimator_", estimator.estimator)
        yield from _layers(getattr(estimator, "best_estimator_", inner))


def core(estimator: Any) -> Any:
    """The estimator at the end of any pipelines and searches."""
    return list(_layers(estimator))[-1]


def core_input(fitted: Any, X: TableLike) -> Any:
    """X as the core gets it."""
    for layer in _layers(fitted):
        if isinstance(layer, Pipeline) and len(layer) > 1:
            X = layer[:-1].transform(X)
    return X


def _inside(estimator: Any) -> list[Any]:
    """The estimator and every value among its parameters, at any depth."""
    has_parameters = hasattr(estimator, "get_params") and not isinstance(estimator, type)
    return [estimator, *(estimator.get_params().values() if has_parameters else ())]


def is_frozen(estimator: Any) -> bool:
    """Whether fitting it changes nothing."""
    return any(isinstance(each, FrozenEstimator) for each in _layers(estimator))


def holds_fitted(estimator: Any) -> bool:
    return any(isinstance(each, FrozenEstimator) for each in _inside(estimator))


def has_tag(estimator: Any, name: str) -> bool:
    return hasattr(estimator, "__sklearn_tags__") and getattr(get_tags(estimator).input_tags, name)


def reads_tables_itself(estimator: Any) -> bool:
    """Whether it does its own preprocessing, was fitted on the user's table, or takes a kernel."""
    own = any(isinstance(each, Pipeline | FrozenEstimator) for each in _inside(estimator))
    return own or has_tag(estimator, "pairwise")


def gets_table(estimator: Any, data: Dataset) -> bool:
    """That, or the table is sparse, or it has its own way with the blanks in a table of numbers."""
    is_own = estimator is not None and not is_ours(estimator)
    if reads_tables_itself(estimator) or (is_own and is_sparse(data.table)):
        return True
    if not is_own or not has_tag(estimator, "allow_nan"):
        return False
    table = pd.DataFrame(data.source.header.select(data.source.table, data.source.used), copy=False)
    return all(kind.kind in "biuf" for kind in table.dtypes) and bool(table.isna().any(axis=None))


def check_classifier(estimator: Any) -> None:
    has_methods = hasattr(estimator, "fit") and hasattr(estimator, "get_params")
    if isinstance(estimator, type) or not has_methods:
        raise InputError(
            "estimator must be a scikit-learn classifier, such as LogisticRegression(), "
            f"not {estimator!r}."
        )
    if is_frozen(estimator):
        check_fitted(core(estimator), "classes_")


def checked_fit(fitted: Any) -> Any:
    if isinstance(fitted, type) or not hasattr(fitted, "fit"):
        raise InputError(
            f"This takes fitted estimators, not a {type(fitted).__name__}. For two arrays of "
            "scores, use compare_auc or compare_at_fpr."
        )
    if not hasattr(fitted, "decision_function") and not hasattr(fitted, "predict_proba"):
        raise InputError(
            f"{type(fitted).__name__} has neither decision_function nor predict_proba, so it "
            "cannot be cut at a false-positive rate."
        )
    check_fitted(fitted, "classes_")
    return fitted


def last_steps(estimator: Any) -> list[str]:
    """The names by which an argument reaches the core."""
    return [each.steps[-1][0] for each in _layers(estimator) if isinstance(each, Pipeline)]


def passes_weights(estimator: Any) -> bool:
    if is_frozen(estimator):
        return True
    parameters = signature(core(estimator).fit).parameters.values()
    named = any(p.name == "sample_weight" or p.kind is Parameter.VAR_KEYWORD for p in parameters)
    return named and not any(isinstance(each, ROUTING_ONLY) for each in _layers(estimator))


def groups_argument(estimator: Any) -> str | None:
    """The name by which groups reach a search inside it, if its splitter needs them."""
    steps = []
    for each in _layers(estimator):
        if isinstance(each, ROUTING_ONLY):
            break
        if isinstance(each, Pipeline):
            steps.append(each.steps[-1][0])
        elif hasattr(each, "refit") and hasattr(getattr(each, "cv", None), "set_split_request"):
            return "__".join([*steps, "groups"])
    return None
