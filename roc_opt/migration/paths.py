"""The modules that old pickles name, served from where their contents live now."""

import sys
from functools import partial
from importlib import import_module
from importlib.machinery import ModuleSpec
from importlib.util import module_from_spec
from typing import Any

STORED = "migration.stored"
# For each module that is gone, the new homes and the names that each has taken.
MOVED = {
    "curves.bands": {"inference.bands": "Band"},
    "curves.delong": {"inference.delong": "AucComparison compare_auc"},
    "curves.neutral_zone": {"guarantees.bounds": "Bounds Zone"},
    "curves.rates": {"inference.rates": "Intervals"},
    "curves.two_stage": {
        "guarantees.bounds": "Costs",
        "guarantees.two_stage": "ReferralCurve StageScores TwoStageReport",
    },
    "curves.zone_rates": {"guarantees.zone_rates": "Rates ZoneReport"},
    "data.features": {STORED: "FeatureMap"},
    "data.kernels": {"features.kernels": "KernelBasis"},
    "data.table": {STORED: "TableEncoder", "features.encoding": "encode_table"},
    "estimators.likelihood_ratio": {
        STORED: "RatioScore _Isotonic _LinearOrQuadratic",
        "classifiers.likelihood_ratio": "LikelihoodRatio",
    },
    "estimators.neutral_zone": {"classifiers.neutral_zone": "NeutralZoneClassifier"},
    "estimators.neyman_pearson": {
        STORED: "RuleReport _MirroredScore",
        "classifiers.neyman_pearson": "NeymanPearsonClassifier",
    },
    "estimators.randomised": {STORED: "RandomisedRule"},
    "estimators.rules": {STORED: "ClassifierRules LinearRules"},
    "estimators.scorers": {
        "validation.scorers": "PartialAucScorer TprScorer partial_auc_scorer tpr_scorer"
    },
    "estimators.stages": {STORED: "Stages"},
    "estimators.table_score": {STORED: "GivenScore TableScore"},
    "estimators.two_stage": {"classifiers.two_stage": "TwoStageClassifier"},
    "estimators.validation_check": {
        "validation.misspecification": "MisspecificationCheck check_misspecification"
    },
    "estimators.validation_folds": {
        "validation.cross_validation": "CrossValidatedCurve cross_validated_curve"
    },
    "models.rates": {"guarantees.rates": "Limit PredictiveValue Rate Rows Share"},
}


def install() -> None:
    """Register an empty module for each, which imports a name's home when it is asked for."""
    for old in MOVED:
        alias = module_from_spec(ModuleSpec(f"roc_opt.{old}", None))
        vars(alias)["__getattr__"] = partial(_find, old)
        sys.modules[alias.__name__] = alias
        package, _, name = alias.__name__.rpartition(".")
        setattr(import_module(package), name, alias)


def _find(old: str, name: str) -> Any:
    for home, names in MOVED[old].items():
        if name in names.split():
            return getattr(import_module(f"roc_opt.{home}"), name)
    raise AttributeError(f"roc_opt.{old} has no {name}.")
