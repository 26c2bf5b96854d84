"""Fitting a likelihood ratio: by a named model, a class of rules or the user's classifier."""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy.special import expit

from roc_opt.data.arguments import read_choice
from roc_opt.data.copies import independent_cases
from roc_opt.data.dataset import Dataset
from roc_opt.data.inputs import RandomState
from roc_opt.data.shapes import MAX_FEATURES, Table, take_rows
from roc_opt.data.weights import as_effective_rows
from roc_opt.errors import InputError, TooLargeError
from roc_opt.estimators.additive.learning import learn_tables
from roc_opt.estimators.limits import Directions, linear_region
from roc_opt.features.additive import ADDITIVE_KERNELS
from roc_opt.features.pipeline import Features
from roc_opt.features.terms import Number
from roc_opt.rules.adapter import (
    PROBE_ROWS,
    ClassifierScore,
    fit_classifier,
    fit_score,
    inputs_for,
    positive_scores,
)
from roc_opt.rules.curved_scores import score_on
from roc_opt.rules.inspection import is_frozen
from roc_opt.rules.named_ratios import MODELS, ratio_formula

# Pickles of 0.2.0 look for these two classes here.
from roc_opt.rules.named_ratios import Isotonic as Isotonic
from roc_opt.rules.named_ratios import LinearOrQuadratic as LinearOrQuadratic
from roc_opt.rules.scores import RATIO, Score
from roc_opt_solvers.direct.logistic import logistic_regression
from roc_opt_solvers.result import Settings


@dataclass(frozen=True)
class RuleClass:
    """A logistic fit over a class of rules."""

    kernel: str
    monotone: Directions

    def log_odds(self, data: Dataset, random_state: RandomState) -> Score:
        kernel = read_choice("kernel", self.kernel, ("linear", *ADDITIVE_KERNELS))
        data, start = independent_cases(data)[0], None
        if kernel == "linear":
            features, encoded = Features.fit(data)
            X = features.transform(encoded)
            region = linear_region(features, data.source, self.monotone)
        else:
            learned = learn_tables(data, kernel, self.monotone, random_state, Settings())
            features, region = learned.features, learned.region
            X, start = features(data.table), learned.point
        point = logistic_regression(X, data.positive, as_effective_rows(data.weight), region, start)
        return score_on(features, point[:-1], point[-1])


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
        if str(estimator).startswith("gaussian") and rows.table.shape[1] > MAX_FEATURES:
            raise TooLargeError(f"A Gaussian model takes at most {MAX_FEATURES:,} features.")
        if estimator in ("isotonic", "gaussian_unequal"):
            features, rows = _values_alone(features, rows)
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


def _values_alone(features: Features, rows: Dataset) -> tuple[Features, Dataset]:
    """With the features for blank and wild numbers held at 0, which leaves those at their fill.

    An isotonic fit takes one feature, and a Gaussian would find such a one in one class only.
    """
    kept = np.ones(len(features.encoding.names), bool)
    for term, span in zip(features.encoding.terms, features.encoding.spans, strict=True):
        kept[span.start + 1 : span.stop] = not isinstance(term, Number)
    scaling = replace(features.scaling, slope=features.scaling.slope * kept)
    return replace(features, scaling=scaling), replace(rows, table=np.asarray(rows.table) * kept)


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
