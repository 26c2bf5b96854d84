"""Which rule a study recommends, if any.

A kind's merit is the mean of Youden's index at the aim and the Gini index, both on held-out rows.
If some kind beats chance in a rank test, the simplest within a margin of the best merit wins.
"""

import numpy as np
import pandas as pd
from scipy.special import ndtr

from roc_opt.arrays import Bools
from roc_opt.data.dataset import Dataset
from roc_opt.rules.threshold import ThresholdRule
from roc_opt.studies.aim import LEVEL
from roc_opt.studies.candidates import fit_rule
from roc_opt.studies.merits import Tested
from roc_opt.studies.trial import Trial

MARGIN = 0.02
LEAST_YOUDEN = 0.05
"""With less, a rule at the aim does little more than call rows at random."""


def recommend(trial: Trial, models: pd.DataFrame, seed: int) -> tuple[str, ThresholdRule] | None:
    """The kind, and its rule on all rows. One whose cut there falls into a tie is passed by."""
    if not beats_chance(models):
        return None
    merits = models["merit"][models["sensitivity"] + models["specificity"] - 1 > LEAST_YOUDEN]
    while len(merits):
        kind = str((merits >= merits.max() - MARGIN).idxmax())
        rule = fit_rule(kind, trial.data, trial.aim, seed)
        if _youden(rule.decide(trial.data.table) > 0, trial.data) > LEAST_YOUDEN:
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
    """Of the Mann–Whitney test within folds: two-sided, and with Bonferroni's correction.

    A score that is worse than chance on held-out rows is no evidence, and gets 1.
    """
    data = trial.aim.facing(trial.data)
    z = np.mean([_rank_statistic(data, folds) for folds in trial.tested(kind)])
    return min(1.0, float(2 * len(trial.fits) * ndtr(-z)))


def _rank_statistic(data: Dataset, folds: Tested) -> float:
    """A group counts once in each class, by its mean score, however many rows it has."""
    people = np.arange(len(data.positive)) if data.groups is None else data.groups
    total = variance = 0.0
    for fit, test in folds:
        scores = pd.Series(fit.margins[test]).groupby(2 * people[test] + data.positive[test]).mean()
        ranks, label = scores.rank().to_numpy() / (len(scores) + 1), scores.index.to_numpy() % 2
        total += (label - label.mean()) @ ranks
        variance += label.var() * ranks.var() * len(ranks) ** 2 / max(len(ranks) - 1, 1)
    return float(total / np.sqrt(variance)) if variance > 0 else 0.0
