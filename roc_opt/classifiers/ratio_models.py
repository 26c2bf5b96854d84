"""The models of a likelihood ratio, and each fitted one as a formula in the user's units."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from scipy.special import expit, logit
from sklearn import config_context
from sklearn.base import BaseEstimator
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis, QuadraticDiscriminantAnalysis
from sklearn.isotonic import IsotonicRegression
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, PolynomialFeatures, StandardScaler

from roc_opt.arrays import Floats, Indices
from roc_opt.data.arguments import read_choice
from roc_opt.data.copies import independent_cases
from roc_opt.data.dataset import Dataset
from roc_opt.data.inputs import RandomState
from roc_opt.data.sample import Sample
from roc_opt.data.shapes import Table, take_rows
from roc_opt.errors import InputError
from roc_opt.estimators.additive.learning import learn_tables
from roc_opt.estimators.limits import Directions, linear_region
from roc_opt.estimators.tuning.ridge import USUAL_PRIOR, logistic_program
from roc_opt.features.additive import ADDITIVE_KERNELS
from roc_opt.features.pipeline import Features
from roc_opt.features.scaling import Scaling
from roc_opt.features.terms import Number
from roc_opt.rules.adapter import (
    PROBE_ROWS,
    ClassifierScore,
    fit_classifier,
    fit_score,
    inputs_for,
    positive_scores,
)
from roc_opt.rules.curved_scores import IsotonicScore, QuadraticScore, score_on
from roc_opt.rules.inspection import is_frozen
from roc_opt.rules.scores import RATIO, FormulaScore, Score
from roc_opt_solvers.backend import COLD
from roc_opt_solvers.direct.newton import solve_smooth
from roc_opt_solvers.result import Result, Settings, Status

# Quadratic terms are tried up to this many features, if the rarer class has this many rows a term.
MOST_QUADRATIC_FEATURES, ROWS_A_TERM = 12, 10
# The least interquartile range, in standard deviations, by which a feature is rescaled.
LEAST_SPREAD = 0.1
# Keeps a Gaussian model's covariances invertible when columns are constant or collinear.
SHRINKAGE = 1e-9


@dataclass(frozen=True)
class RuleClass:
    """A logistic fit over a class of rules."""

    kernel: str
    monotone: Directions

    def log_odds(self, data: Dataset, random_state: RandomState) -> Score:
        kernel = read_choice("kernel", self.kernel, ("linear", *ADDITIVE_KERNELS))
        data, start = independent_cases(data)[0], COLD
        if kernel == "linear":
            features, rows = Features.fit(data)
            sample = Sample(features.transform(rows.values), data.positive, rows.weight)
            region = linear_region(features, None, None, self.monotone)
        else:
            learned = learn_tables(data, kernel, self.monotone, random_state, Settings())
            features, region = learned.features, learned.region
            sample = data.sample(features(data.table))
            start = Result(Status.FEASIBLE, learned.point)
        program = logistic_program(sample, USUAL_PRIOR, region)
        point = solve_smooth(program, start, Settings()).point
        assert point is not None
        return score_on(
            features, point[:-1].clip(program.region.lower, program.region.upper), point[-1]
        )


def is_named(estimator: Any) -> bool:
    return estimator is None or isinstance(estimator, str)


def fit_ratio(estimator: Any, data: Dataset, random_state: RandomState) -> tuple[Score, Any]:
    """The log-likelihood ratio from a named model or a probabilistic classifier, and that model."""
    prior = math.log(data.weight[data.positive].sum() / data.weight[~data.positive].sum())
    if isinstance(estimator, RuleClass):
        odds: Any = estimator.log_odds(data, random_state)
        return replace(odds, intercept=odds.intercept - prior, scale=RATIO), None
    if is_named(estimator):
        model = MODELS["auto" if estimator is None else read_choice("estimator", estimator, MODELS)]
        features, rows = inputs_for(None, data)
        assert isinstance(features, Features)
        if model is Isotonic:
            features, rows = _marker_alone(features, rows)
        if not features.scaling.slope.any():
            raise InputError(
                "Every column is constant on the rows that fit the score, so nothing tells the "
                "classes apart. Add a column that varies."
            )
        fitted = fit_classifier(model(), rows.table, rows.positive, rows.weight, random_state)
        return ratio_formula(fitted, features, prior), fitted
    if not hasattr(estimator, "predict_proba"):
        raise InputError(
            f"{type(estimator).__name__} has no predict_proba, which a likelihood ratio needs. "
            "Wrap it in CalibratedClassifierCV."
        )
    if is_frozen(estimator):
        raise InputError(
            "A frozen model's probabilities carry the prior of the rows that fitted it, which is "
            "unknown here. Wrap it in CalibratedClassifierCV."
        )
    score, fitted = fit_score(estimator, data, random_state)
    assert isinstance(score, ClassifierScore)
    if not _decides_in_logits(fitted, score.inputs(take_rows(data.table, slice(PROBE_ROWS)))):
        score = replace(score, from_probabilities=True, formula=None)
    return replace(score, intercept=-prior, scale=RATIO), fitted


def _marker_alone(features: Features, rows: Dataset) -> tuple[Features, Dataset]:
    """Without its feature for blanks, which then count as the median."""
    term, *others = features.encoding.terms
    if others or not isinstance(term, Number):
        return features, rows
    encoding = replace(features.encoding, terms=(replace(term, flagged=False),))
    scaling = Scaling(features.scaling.mean[:1], features.scaling.slope[:1])
    return Features(encoding, scaling), replace(rows, table=np.asarray(rows.table)[:, :1])


def _decides_in_logits(fitted: Any, probe: Table) -> bool:
    """Whether decision_function is the log-odds, which never saturates as probabilities do."""
    for key, value in fitted.get_params().items():
        own_prior = key.rpartition("__")[2] in ("class_weight", "priors", "class_prior")
        if own_prior and value is not None and not hasattr(fitted, "calibrated_classifiers_"):
            raise InputError(
                f"{type(fitted).__name__} sets {key}, so its probabilities do not carry the "
                "sample's prior, which is the one taken out. Leave it at None."
            )
    return np.allclose(expit(positive_scores(fitted, probe)), fitted.predict_proba(probe)[:, 1])


def ratio_formula(model: Any, features: Features, prior: float) -> FormulaScore:
    """A named model that was fitted on these features, less the prior log-odds."""
    encoding, scaling = features.encoding, features.scaling
    if hasattr(model, "coef_"):
        intercept = model.decision_function(np.zeros((1, len(encoding.names))))[0]
        return replace(score_on(features, model.coef_[0], intercept - prior), scale=RATIO)
    if isinstance(model, Isotonic):
        steps = model.regression_
        knots = steps.X_thresholds_ / scaling.slope + scaling.mean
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
        )
        with config_context(enable_metadata_routing=False):
            terms.fit(X, standardscaler__sample_weight=weight)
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


class Isotonic(BaseEstimator):  # type: ignore[misc]
    """The log-odds of an isotonic regression on one marker."""

    def fit(self, X: Floats, y: Indices, sample_weight: Floats | None = None) -> Self:
        if X.shape[1] != 1:
            raise InputError(f'"isotonic" takes one marker, but X gives {X.shape[1]} features.')
        weight = np.ones(len(y)) if sample_weight is None else sample_weight
        # Half a positive at the bottom and half a negative at the top keep the ratio finite.
        self.regression_ = IsotonicRegression(out_of_bounds="clip").fit(
            np.append(X, [X.min(), X.max()]), np.append(y, [1, 0]), np.append(weight, [0.5, 0.5])
        )
        return self

    def decision_function(self, X: Floats) -> Any:
        return logit(self.regression_.predict(X[:, 0]))


def _logistic() -> Any:
    return LogisticRegression(max_iter=1000)


MODELS: dict[str, Callable[[], Any]] = {
    "auto": LinearOrQuadratic,
    "logistic": _logistic,
    "gaussian_equal": lambda: LinearDiscriminantAnalysis(solver="lsqr", shrinkage=SHRINKAGE),
    # Directions with no variance are dropped, or each class's shrinkage would count as evidence.
    "gaussian_unequal": lambda: make_pipeline(
        PCA(1 - SHRINKAGE, svd_solver="full"),
        QuadraticDiscriminantAnalysis(solver="eigen", shrinkage=SHRINKAGE, tol=0.0),
    ),
    "isotonic": Isotonic,
}
