"""The named models of a likelihood ratio, and each fitted one as a formula in the user's units."""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import Any, Self

import numpy as np
from scipy.special import logit
from sklearn import config_context
from sklearn.base import BaseEstimator
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis, QuadraticDiscriminantAnalysis
from sklearn.isotonic import IsotonicRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, PolynomialFeatures, StandardScaler

from roc_opt.arrays import Floats, Indices
from roc_opt.errors import InputError
from roc_opt.features.pipeline import Features
from roc_opt.features.scaling import Scaling, without_tails
from roc_opt.rules.adapter import (
    fit_classifier,
)
from roc_opt.rules.curved_scores import IsotonicScore, QuadraticScore, score_on
from roc_opt.rules.scores import RATIO, FormulaScore
from roc_opt_solvers.direct.logistic import logistic_regression

# Quadratic terms are tried up to this many features, if the rarer class has this many rows a term.
MOST_QUADRATIC_FEATURES, ROWS_A_TERM = 12, 10
# Keeps a Gaussian model's covariances invertible when columns are constant or collinear.
SHRINKAGE = 1e-9


def ratio_formula(model: Any, features: Features, prior: float) -> FormulaScore:
    """A named model that was fitted on these features, less the prior log-odds."""
    encoding, scaling = features.encoding, features.scaling
    if hasattr(model, "coef_"):
        intercept = model.decision_function(np.zeros((1, len(encoding.names))))[0]
        return replace(score_on(features, model.coef_[0], intercept - prior), scale=RATIO)
    if isinstance(model, Isotonic):
        steps = model.regression_
        knots = steps.X_thresholds_ / scaling.slope[0] + scaling.mean[0]
        return IsotonicScore(encoding, knots, steps.y_thresholds_, 1.0, -prior, scale=RATIO)
    form = _clipped_form if isinstance(model, LinearOrQuadratic) else _gaussian_form
    inner, ends, coef, products, intercept = form(model)
    low, high = ends / np.where(scaling.slope > 0, scaling.slope, 1.0) + scaling.mean
    whole = scaling.then(inner)
    terms = coef * whole.slope, products * np.outer(whole.slope, whole.slope), intercept - prior
    return QuadraticScore(encoding, low, high, whole.mean, *terms, scale=RATIO)


# A scaling of the features to u, their ranges, and the log-odds as βᵀu + uᵀQu + b.
Form = tuple[Scaling, Floats, Floats, Floats, float]


def _clipped_form(model: "LinearOrQuadratic") -> Form:
    (ranges, standard, _), logistic = model.model_[0], model.model_[1]
    width = len(model.spread_)
    ends = np.array([ranges.data_min_, ranges.data_max_]) * model.spread_
    scaling = Scaling(ends[0], ranges.scale_ / model.spread_)
    scaling = scaling.then(Scaling(standard.mean_, 1 / standard.scale_))
    products = np.zeros((width, width))
    products[np.triu_indices(width)] = logistic.coef_[0, width:]
    return scaling, ends, logistic.coef_[0, :width], products, float(logistic.intercept_[0])


def _gaussian_form(model: Any) -> Form:
    pca, classes = model
    width = len(pca.mean_)
    coef, products = np.zeros(width), np.zeros((width, width))
    for sign, mean, axes, variances in zip(
        (-1, 1), classes.means_, classes.rotations_, classes.scalings_, strict=True
    ):
        whitening = axes / np.sqrt(variances)
        root = pca.components_.T @ whitening
        coef += sign * root @ (mean @ whitening)
        products -= sign * root @ root.T / 2
    intercept = float(model.decision_function(pca.mean_[None])[0])
    ends = np.outer([-np.inf, np.inf], np.ones(width))
    return Scaling(pca.mean_, np.ones(width)), ends, coef, products, intercept


class LinearOrQuadratic(BaseEstimator):  # type: ignore[misc]
    """Logistic regression, with the quadratic terms of unequal covariances if BIC prefers them."""

    def fit(self, X: Floats, y: Indices, sample_weight: Floats | None = None) -> Self:
        positive = y == 1
        weight = np.ones(len(y)) if sample_weight is None else sample_weight
        self.spread_ = without_tails(X, positive, weight)
        X = X / self.spread_
        self.model_ = fit_classifier(Logistic(), X, positive, weight)
        width = X.shape[1]
        extra = width * (width + 1) // 2
        rarer = np.bincount(y, weight).min()
        if width > MOST_QUADRATIC_FEATURES or rarer < ROWS_A_TERM * (width + extra):
            return self
        # Clipping keeps a parabola from turning back beyond the values that it was fitted on.
        terms = make_pipeline(
            MinMaxScaler(clip=True), StandardScaler(), PolynomialFeatures(include_bias=False)
        )
        with config_context(enable_metadata_routing=False):
            terms.fit(X, standardscaler__sample_weight=weight)
        curved = make_pipeline(
            terms, fit_classifier(Logistic(), terms.transform(X), positive, weight)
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


class Isotonic(BaseEstimator):  # type: ignore[misc]
    """The log-odds of an isotonic regression on one marker."""

    def fit(self, X: Floats, y: Indices, sample_weight: Floats | None = None) -> Self:
        if X[:, 1:].any():
            raise InputError(f'"isotonic" takes one marker, but X gives {X.shape[1]} features.')
        weight = np.ones(len(y)) if sample_weight is None else sample_weight
        # Half a positive at the bottom and half a negative at the top keep the ratio finite.
        self.regression_ = IsotonicRegression(out_of_bounds="clip").fit(
            np.r_[X[:, 0], X[:, 0].min(), X[:, 0].max()],
            np.append(y, [1, 0]),
            np.append(weight, [0.5, 0.5]),
        )
        return self

    def decision_function(self, X: Floats) -> Any:
        return logit(self.regression_.predict(X[:, 0]))


class Logistic(BaseEstimator):  # type: ignore[misc]
    def fit(self, X: Floats, y: Indices, sample_weight: Floats | None = None) -> Self:
        weight = np.ones(len(y)) if sample_weight is None else sample_weight
        point = logistic_regression(X, y == 1, weight)[None]
        self.coef_, self.intercept_ = point[:, :-1], point[:, -1]
        return self

    def decision_function(self, X: Floats) -> Any:
        return X @ self.coef_[0] + self.intercept_


MODELS: dict[str, Callable[[], Any]] = {
    "auto": LinearOrQuadratic,
    "logistic": Logistic,
    "gaussian_equal": lambda: LinearDiscriminantAnalysis(solver="lsqr", shrinkage=SHRINKAGE),
    # Directions with no variance are dropped, or each class's shrinkage would count as evidence.
    "gaussian_unequal": lambda: make_pipeline(
        PCA(1 - SHRINKAGE, svd_solver="full"),
        QuadraticDiscriminantAnalysis(solver="eigen", shrinkage=SHRINKAGE, tol=0.0),
    ),
    "isotonic": Isotonic,
}
