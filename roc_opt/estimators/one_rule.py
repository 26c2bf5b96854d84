"""What the classifiers with a single rule share: labels, orientation and the linear form."""

from abc import ABC, abstractmethod
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import column_or_1d

from roc_opt.arrays import Bools, Floats
from roc_opt.curves.rates import are_counts
from roc_opt.data.fitted import check_fitted
from roc_opt.data.labels import read_labels
from roc_opt.data.numbers import read_weights
from roc_opt.data.shapes import Table, as_table, check_length
from roc_opt.errors import InputError
from roc_opt.estimators.table_score import PRECOMPUTED, GivenScore, TableScore

TINY = float(np.finfo(float).tiny)


class OneRuleClassifier(ClassifierMixin, BaseEstimator, ABC):  # type: ignore[misc]
    """A binary scikit-learn classifier for which either label may be the positive one."""

    pos_label: Any

    def decision_function(self, X: Any) -> Floats:
        """Above 0 for ``classes_[1]`` and below for ``classes_[0]``, whichever is positive.

        Parameters
        ----------
        X : table of shape (rows, columns)
            The rows to classify. The result has shape (rows,).
        """
        margin = self._margin(X)
        return self._orientation * np.where(margin == 0, -TINY, margin)

    def predict(self, X: Any) -> NDArray[Any]:
        """The label of each row, in the values that y had.

        Parameters
        ----------
        X : table of shape (rows, columns)
            The rows to classify. The result has shape (rows,).
        """
        called = self._margin(X) > 0
        return self._labels.decode(called)

    @abstractmethod
    def _margin(self, X: Any) -> Floats:
        """Above 0 exactly where the rule says positive."""

    @property
    def _orientation(self) -> int:
        return 1 if self._labels.pos_index else -1

    def _read(self, X: Any, y: Any, sample_weight: Any) -> tuple[Table, Bools, Floats]:
        """The training input; this sets what scikit-learn expects a classifier to know of it."""
        self.__dict__.pop("threshold_", None)  # a failed refit must not leave the old rule in use
        if y is None:
            raise InputError("fit requires y to be passed, but the target y is None.")
        if isinstance(y, np.ndarray) and y.shape[1:] == (1,):
            y = column_or_1d(y, warn=True)  # as every scikit-learn classifier does
        table = as_table(X)
        positive, self._labels = read_labels(y, self.pos_label)
        check_length("X", len(table), len(positive))
        self.classes_, self.pos_label_ = self._labels.classes, self._labels.pos_label
        self.n_features_in_ = table.shape[1]
        self.__dict__.pop("feature_names_in_", None)
        if isinstance(table, pd.DataFrame) and all(isinstance(c, str) for c in table.columns):
            self.feature_names_in_ = np.array(table.columns, dtype=object)
        return table, positive, read_weights(sample_weight, positive)

    def _read_test(self, y: Any, sample_weight: Any, n_rows: int) -> tuple[Bools, Floats]:
        positive = self._labels.encode(y)
        check_length("X", n_rows, len(positive))
        if positive.all() or not positive.any():
            raise InputError("y has only one class; rates need both positive and negative rows.")
        return positive, read_weights(sample_weight, positive)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "threshold_")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        tags.classifier_tags.poor_score = True  # accuracy is not what these rules aim at
        tags.input_tags.string = True
        return tags


class ThresholdClassifier(OneRuleClassifier):
    """The rule "score > threshold_"."""

    _score: TableScore | GivenScore
    threshold_: float

    def scores(self, X: Any) -> Floats:
        """The score that the thresholds apply to; higher means positive, whichever label that is.

        Parameters
        ----------
        X : table of shape (rows, columns)
            The rows to score. The result has shape (rows,).
        """
        check_fitted(self, "threshold_")
        return self._score(X)

    def score_terms(self) -> "pd.Series[float]":
        """A linear score's coefficients in the user's units, then its intercept.

        They add up to `scores`. `coef_` differs: as in scikit-learn it points to ``classes_[1]``.
        """
        check_fitted(self, "threshold_")
        if self._score.linear is None:
            raise InputError("This score is not linear in the columns, so it has no coefficients.")
        coef, intercept = self._score.linear
        names = [*(self.feature_names_ or []), "intercept"]
        return pd.Series([*coef, intercept], index=names, name="coefficient")

    @property
    def estimator_(self) -> Any:
        """The fitted classifier behind the score; None for precomputed scores."""
        return self._score.classifier

    @property
    def feature_names_(self) -> list[str] | None:
        """The names of the encoded features; None for a Pipeline or precomputed scores."""
        return self._score.feature_names

    @property
    def coef_(self) -> Floats:
        """(1, features), in the user's units: decision_function is X coef_ᵀ + intercept_."""
        return self._orientation * self._linear[0][None]

    @property
    def intercept_(self) -> Floats:
        """(1,), with the threshold taken in."""
        return np.array([self._orientation * (self._linear[1] - self.threshold_)])

    @property
    def _linear(self) -> tuple[Floats, float]:
        if self._score.linear is None:
            raise AttributeError(
                "Only a linear score, outside a Pipeline, has coef_ and intercept_."
            )
        return self._score.linear

    def _margin(self, X: Any) -> Floats:
        with np.errstate(over="ignore"):
            return np.nan_to_num(self.scores(X) - self.threshold_)


def is_precomputed(estimator: Any) -> bool:
    return isinstance(estimator, str) and estimator == PRECOMPUTED


def score_table(X: Any, estimator: Any) -> Any:
    """X as a table: precomputed scores become its one column."""
    if is_precomputed(estimator):
        return GivenScore()(X)[:, None]
    if isinstance(X, np.ndarray | pd.Series) and X.ndim == 1 and X.dtype.kind == "f":
        raise InputError(
            f'X has one dimension. If it holds scores, pass estimator="{PRECOMPUTED}". Reshape '
            "your data with X.reshape(-1, 1) or frame[[name]] to fit a score to one column."
        )
    return X


def describe_rows(positive: Bools, weight: Floats, kind: str) -> str:
    """Such as "40 positives and 60 negatives that set the thresholds"."""
    negatives, positives = np.bincount(positive, weight if are_counts(weight) else weight > 0, 2)
    return f"{positives:,.0f} positives and {negatives:,.0f} negatives {kind}"
