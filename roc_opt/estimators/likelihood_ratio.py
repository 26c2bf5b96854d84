"""Scores that estimate log h₁(x) / h₀(x), whatever share of the sample is positive."""

import math
from collections.abc import Callable
from typing import Any, Self

import numpy as np
from scipy.special import expit, logit
from sklearn.base import BaseEstimator
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis, QuadraticDiscriminantAnalysis
from sklearn.isotonic import IsotonicRegression
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, PolynomialFeatures, StandardScaler

from roc_opt.arrays import Bools, Floats, Indices
from roc_opt.curves.rates import are_counts
from roc_opt.data.arguments import read_choice
from roc_opt.data.shapes import Table
from roc_opt.errors import InputError
from roc_opt.estimators.one_rule import ThresholdClassifier
from roc_opt.estimators.scoring import fit_classifier, log_odds, positive_scores
from roc_opt.estimators.table_score import PROBE_ROWS, TableScore

# Quadratic terms are tried up to this many features, if the rarer class has this many rows a term.
MOST_QUADRATIC_FEATURES, ROWS_A_TERM = 12, 10
# The least interquartile range, in standard deviations, by which a feature is rescaled.
LEAST_SPREAD = 0.1
# Keeps a Gaussian model's covariances invertible when columns are constant or collinear.
SHRINKAGE = 1e-9


class LikelihoodRatio(ThresholdClassifier):
    """T(x) = log h₁(x) / h₀(x): the fitted log-odds, less the sample's own log-odds.

    `scores` gives T. It does not depend on the prevalence, and its predictive curve is monotone.
    As a classifier it says positive where T > 0.

    Parameters
    ----------
    estimator : str or probabilistic classifier
        - "auto": logistic regression, with quadratic terms if BIC prefers them.
        - "logistic": logistic regression.
        - "gaussian_equal", "gaussian_unequal": Gaussian classes, with one covariance or two.
        - "isotonic": any rising function of one marker.
        - a classifier with ``predict_proba``. A Pipeline gets X as given, and any other gets it
          encoded and standardised.
    pos_label : optional
        The positive label; not needed for 0/1, ±1, booleans, yes/no and true/false.
    random_state : int, RandomState or None
        Seeds an estimator that has no seed.
    """

    def __init__(
        self, estimator: Any = "auto", *, pos_label: Any = None, random_state: Any = 0
    ) -> None:
        self.estimator = estimator
        self.pos_label = pos_label
        self.random_state = random_state

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Fit the model on all rows.

        Parameters
        ----------
        X : table of shape (rows, columns)
            Numbers and categories.
        y : array of shape (rows,)
            The labels.
        sample_weight : array of shape (rows,), optional
            Not for the Gaussian models, which take none in scikit-learn.
        """
        score = RatioScore(self.estimator, self.random_state)
        self._score, self.threshold_ = score.fit(*self._read(X, y, sample_weight)), 0.0
        return self


class RatioScore(TableScore):
    """The log-likelihood ratio from a named model or a probabilistic classifier."""

    def __init__(self, estimator: Any, random_state: Any) -> None:
        self._named = estimator is None or isinstance(estimator, str)
        if self._named:
            name = "auto" if estimator is None else read_choice("estimator", estimator, MODELS)
            estimator = MODELS[name]()
        super().__init__(estimator, random_state)
        self._takes_table &= not self._named

    def _fit(self, features: Table, positive: Bools, weight: Floats) -> None:
        if self._named and not np.ptp(features, axis=0).any():
            raise InputError(
                "Every column is constant on the rows that fit the score, so nothing tells the "
                "classes apart. Add a column that varies."
            )
        super()._fit(features, positive, weight)
        self._prior = math.log(weight[positive].sum() / weight[~positive].sum())
        self._decides_in_logits = self._named or self._check_probabilities(features[:PROBE_ROWS])

    def _scores(self, features: Table) -> Floats:
        read = positive_scores if self._decides_in_logits else log_odds
        return read(self.classifier, features) - self._prior

    def _check_probabilities(self, probe: Table) -> bool:
        """Whether decision_function is the log-odds, which never saturates as probabilities do."""
        name = type(self.classifier).__name__
        if not hasattr(self.classifier, "predict_proba"):
            raise InputError(
                f"{name} has no predict_proba, which a likelihood ratio needs. Wrap it in "
                "CalibratedClassifierCV."
            )
        for key, value in self.classifier.get_params().items():
            calibrated = hasattr(self.classifier, "calibrated_classifiers_")
            own_prior = key.rpartition("__")[2] in ("class_weight", "priors", "class_prior")
            if own_prior and value is not None and not calibrated:
                raise InputError(
                    f"{name} sets {key}, so its probabilities do not carry the sample's prior, "
                    "which is the one taken out. Leave it at None."
                )
        chances = self.classifier.predict_proba(probe)[:, 1]
        return np.allclose(expit(positive_scores(self.classifier, probe)), chances)


class _LinearOrQuadratic(BaseEstimator):  # type: ignore[misc]
    """Logistic regression, with the quadratic terms of unequal covariances if BIC prefers them."""

    def fit(self, X: Floats, y: Indices, sample_weight: Floats | None = None) -> Self:
        positive = y == 1
        weight = np.ones(len(y)) if sample_weight is None else sample_weight
        weight = weight if are_counts(weight) else weight / weight.mean()
        # A long tail inflates a standard deviation, and the penalty would then flatten that marker.
        low, high = np.quantile(X, [0.25, 0.75], axis=0, weights=weight, method="inverted_cdf")
        self.spread_ = np.where(high > low, np.clip(high - low, LEAST_SPREAD, 1), 1)
        X = X / self.spread_
        self.model_ = fit_classifier(_logistic(), X, positive, weight)
        width = X.shape[1]
        extra = width * (width + 1) // 2
        rarer = np.bincount(y, weight).min()
        if width > MOST_QUADRATIC_FEATURES or rarer < ROWS_A_TERM * (width + extra):
            return self
        # Clipping keeps a parabola from turning back beyond the values that it was fitted on.
        terms = make_pipeline(
            MinMaxScaler(clip=True), StandardScaler(), PolynomialFeatures(include_bias=False)
        ).fit(X, standardscaler__sample_weight=weight)
        curved = make_pipeline(
            terms, fit_classifier(_logistic(), terms.transform(X), positive, weight)
        )
        linear_loss, curved_loss = (
            weight @ np.logaddexp(0, (1 - 2 * y) * model.decision_function(X))
            for model in (self.model_, curved)
        )
        if 2 * (linear_loss - curved_loss) > extra * math.log(weight.sum()):
            self.model_ = curved
        return self

    @property
    def coef_(self) -> Any:
        return self.model_.coef_ / self.spread_

    def decision_function(self, X: Floats) -> Any:
        return self.model_.decision_function(X / self.spread_)


class _Isotonic(BaseEstimator):  # type: ignore[misc]
    """The log-odds of an isotonic regression on one marker."""

    def fit(self, X: Floats, y: Indices, sample_weight: Floats | None = None) -> Self:
        if X.shape[1] != 1:
            raise InputError(f'"isotonic" takes one marker, but X gives {X.shape[1]} features.')
        weight = np.ones(len(y)) if sample_weight is None else sample_weight
        # Half a positive at the bottom and half a negative at the top keep the ratio finite.
        half = (1 if are_counts(weight) else weight.mean()) / 2
        self.regression_ = IsotonicRegression(out_of_bounds="clip").fit(
            np.append(X, [X.min(), X.max()]), np.append(y, [1, 0]), np.append(weight, [half, half])
        )
        return self

    def decision_function(self, X: Floats) -> Any:
        return logit(self.regression_.predict(X[:, 0]))


def _logistic() -> Any:
    return LogisticRegression(max_iter=1000)


MODELS: dict[str, Callable[[], Any]] = {
    "auto": _LinearOrQuadratic,
    "logistic": _logistic,
    "gaussian_equal": lambda: LinearDiscriminantAnalysis(solver="lsqr", shrinkage=SHRINKAGE),
    # Directions with no variance are dropped, or each class's shrinkage would count as evidence.
    "gaussian_unequal": lambda: make_pipeline(
        PCA(1 - SHRINKAGE, svd_solver="full"),
        QuadraticDiscriminantAnalysis(solver="eigen", shrinkage=SHRINKAGE, tol=0.0),
    ),
    "isotonic": _Isotonic,
}
