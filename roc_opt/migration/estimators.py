"""The attributes of an estimator that 0.1.0 fitted, turned into rules."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from roc_opt.data.header import Header
from roc_opt.features.encoding import Encoding
from roc_opt.features.kernels import NamedKernel
from roc_opt.features.pipeline import Features
from roc_opt.features.scaling import Scaling
from roc_opt.features.terms import Category, Number
from roc_opt.guarantees.bounds import Bounds
from roc_opt.migration import stored
from roc_opt.rules import scores
from roc_opt.rules.adapter import AsGiven, ClassifierScore
from roc_opt.rules.curved_scores import KernelScore, score_on
from roc_opt.rules.inspection import is_ours
from roc_opt.rules.named_ratios import ratio_formula
from roc_opt.rules.threshold import ThresholdRule
from roc_opt.rules.two_stage import corrected_joint

REPLACED = {"_labels", "_encoder", "_first_if_measured", "_bounds", "_costs", "threshold_", "zone_"}


def with_rules(estimator: Any, state: dict[str, Any]) -> dict[str, Any]:
    vars(estimator).update(state)
    names = state.get("feature_names_in_")
    header = Header(state.get("n_features_in_", 0), None if names is None else tuple(names))
    if "train_curve_" in state:
        state = state | {"rules_": _curve_rules(estimator, header)}
    elif "threshold_" in state and "_stages" in state:
        state = state | {"rules_": [_two_stage_rule(estimator, state)]}
    elif "threshold_" in state:
        rule = _threshold_rule(estimator, state, header)
        state = state | {
            "rules_": [rule],
            "estimator_": getattr(state["_score"], "classifier", None),
        }
    vars(estimator).clear()
    gone = {name for name, value in state.items() if isinstance(value, stored.Stored)}
    gone |= REPLACED
    return {name: value for name, value in state.items() if name not in gone}


def _curve_rules(old: Any, header: Header) -> list[ThresholdRule]:
    rules = old._rules
    inputs: Any = AsGiven(header, list(range(header.width)))
    if old._encoder is not None:
        header = _header(header.width, old._encoder.columns_)
        inputs = _features(old._encoder, old._map, header, range(header.width))
    found: list[scores.Score]
    if hasattr(rules, "coef"):
        found = [score_on(inputs, *each) for each in zip(rules.coef, rules.intercept, strict=True)]
    else:
        classifiers = rules.classifiers * (len(rules.thresholds) // len(rules.classifiers))
        pairs = zip(classifiers, rules.thresholds.tolist(), strict=True)
        found = [ClassifierScore(inputs, each, intercept=-cut) for each, cut in pairs]
    return [old.rule_at(score, rules.grid, k, old._labels) for k, score in enumerate(found)]


def _threshold_rule(old: Any, state: dict[str, Any], header: Header) -> ThresholdRule:
    bounds = state.get("_bounds")
    if "rank_" in state:
        bounds = Bounds.on_one_rate(old.guarantee, old.alpha, old.delta)
    header = _header(header.width, getattr(old._score, "_columns", ["score"]))
    return ThresholdRule(
        score=_score(old._score, header, range(header.width)),
        threshold=state["threshold_"],
        zone=state.get("zone_"),
        labels=old._labels,
        bounds=bounds,
        method=old.method,
    )


def _two_stage_rule(old: Any, state: dict[str, Any]) -> Any:
    cheap, costly = old._stages._first, old._stages._second
    header = _header(old._stages._width, old._stages._names)
    first, joint = _score(old._first, header, cheap), _score(old._joint, header, cheap + costly)
    if old._first_if_measured is not None:
        joint = corrected_joint(joint, _score(old._first_if_measured, header, cheap), first)
    rule = old.rule_of(first, joint, costly, old._costs, old._first_bounds(), old._labels)
    zone, threshold = state["zone_"], state["threshold_"]
    single = float(np.clip(threshold, zone.lower, zone.upper))
    stage_one = replace(rule.first, zone=zone, threshold=single)
    return replace(rule, first=stage_one, second=replace(rule.second, threshold=threshold))


def _score(old: Any, header: Header, columns: Sequence[int]) -> scores.Score:
    """From a score that was fitted on these columns of the table."""
    if isinstance(old, stored.GivenScore):
        return scores.GivenScore.of(header)
    sign = -1.0 if isinstance(old, stored._MirroredScore) else 1.0
    prior = getattr(old, "_prior", 0.0)
    inputs: Any = AsGiven(header, list(columns))
    if old._encoder is not None:
        inputs = _features(old._encoder, old._scaler, header, columns)
    if getattr(old, "_named", False):
        return ratio_formula(old.classifier, inputs, prior)
    linear = old.linear and scores.LinearScore(inputs.encoding, *old.linear)
    if is_ours(old.classifier):
        inner = getattr(old.classifier.rules_[0], "score", None)
        if isinstance(inner, KernelScore):
            inner = replace(
                inner, encoding=inputs.encoding, scaling=inputs.scaling.then(inner.scaling)
            )
            return inner if sign > 0 else inner.negated()
        if isinstance(inner, scores.LinearScore) and linear:
            return linear
    if linear:
        linear = scores.LinearScore(
            inputs.encoding, sign * linear.coef, sign * linear.intercept + prior
        )
    chances = not getattr(old, "_decides_in_logits", True)
    return ClassifierScore(inputs, old.classifier, sign, -prior, chances, linear)


def _features(encoder: Any, old: Any, header: Header, columns: Sequence[int]) -> Features:
    levels = encoder.levels_
    terms = [
        Category(j, tuple(levels[k])) if k in levels else Number(j) for k, j in enumerate(columns)
    ]
    features = Features(Encoding(header, tuple(terms)), Scaling(old.mean_, old._slope))
    if old.kernel == "linear":
        return features
    kernel = old.kernel if callable(old.kernel) else NamedKernel(old.kernel, old.gamma_, old.degree)
    ones = np.ones(len(old.mean_))
    scaling = features.scaling.then(Scaling(old._origin * ones, ones))
    return replace(features, scaling=scaling, basis=replace(old._basis, kernel=kernel))


def _header(width: int, names: list[Any] | None) -> Header:
    return Header(width, None if names is None else tuple(names))
