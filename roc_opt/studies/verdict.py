"""Which rule a study recommends, if any.

A kind's merit is the mean of Youden's index at the aim and the Gini index, both on held-out rows.
If some kind beats chance by its scores or its calls, the simplest near the best merit wins.
"""

import numpy as np
import pandas as pd
from scipy.special import ndtr, ndtri
from scipy.stats import hypergeom

from roc_opt.arrays import Bools, Indices
from roc_opt.data.dataset import Dataset
from roc_opt.rules.threshold import ThresholdRule
from roc_opt.studies.aim import LEVEL
from roc_opt.studies.candidates import Fitted, fit_rule
from roc_opt.studies.trial import Trial

MARGIN = 0.02
LEAST_YOUDEN = 0.05
"""With less, a rule at the aim does little more than call rows at random."""


def recommend(trial: Trial, models: pd.DataFrame) -> tuple[str, ThresholdRule] | None:
    """The kind, and its rule on all rows. One whose cut there falls into a tie is passed by."""
    if not beats_chance(models):
        return None
    held_out = models["sensitivity"] + models["specificity"] - 1
    merits = models["merit"][held_out > 1e-9]
    while len(merits):
        kind = str((merits >= merits.max() - MARGIN).idxmax())
        rule = fit_rule(kind, trial.data, trial.aim, trial.required, trial.seed)
        own = _youden(rule.decide(trial.data.table) > 0, trial.data)
        if min(own, (own + held_out[kind]) / 2) > LEAST_YOUDEN:
            return kind, rule
        merits = merits.drop(kind)
    return None


def merit_of(models: pd.DataFrame) -> "pd.Series[float]":
    return (models["sensitivity"] + models["specificity"] - 1 + 2 * models["auc"] - 1) / 2


def beats_chance(models: pd.DataFrame) -> bool:
    return bool(models["pvalue"].min() < 1 - LEVEL)


def _youden(called: Bools, data: Dataset) -> float:
    false, true = np.bincount(data.positive, data.weight * called)
    return float(np.diff([false, true] / np.bincount(data.positive, data.weight))[0])


def chance_pvalue(trial: Trial, kind: str) -> float:
    """Of its scores or its calls, whichever is less, with Bonferroni's correction for all tests."""
    data = trial.aim.facing(trial.data)
    repeats = [[_people(data, *fold) for fold in folds] for folds in trial.tested(kind)]
    differ = trial.plan.by_site or trial.plan.by_time
    z = np.mean(
        [[mann_whitney(each), fisher(each if differ else [pd.concat(each)])] for each in repeats], 0
    )
    return min(1.0, float(2 * len(trial.fits) * ndtr(-z.max())))


def _people(data: Dataset, fit: Fitted, test: Indices) -> pd.DataFrame:
    """A group counts once in each class, by its mean margin, however many rows it has."""
    people = test if data.groups is None else data.groups[test]
    units, unit = np.unique(2 * people + data.positive[test], return_inverse=True)
    margins = np.bincount(unit, fit.margins[test]) / np.bincount(unit)
    return pd.DataFrame({"margin": margins, "label": units % 2})


def mann_whitney(folds: list[pd.DataFrame]) -> float:
    """z, from the ranks within each fold."""
    total = variance = 0.0
    for fold in folds:
        ranks, label = fold["margin"].rank().to_numpy() / (len(fold) + 1), fold["label"].to_numpy()
        total += (label - label.mean()) @ ranks
        variance += label.var() * ranks.var() * len(fold) ** 2 / max(len(fold) - 1, 1)
    return float(total / np.sqrt(variance)) if variance > 0 else 0.0


def fisher(strata: list[pd.DataFrame]) -> float:
    """The z that has the one-sided p-value of the exact test of their calls, within each."""
    law, hits = np.ones(1), 0
    for people in strata:
        called, label = people["margin"] > 0, people["label"] > 0
        sizes = len(people), label.sum(), called.sum()
        law = np.convolve(law, np.exp(hypergeom.logpmf(np.arange(min(sizes) + 1), *sizes)))
        hits += (called & label).sum()
    return float(-ndtri(np.clip(law[hits:].sum(), 1e-300, 0.5)))
