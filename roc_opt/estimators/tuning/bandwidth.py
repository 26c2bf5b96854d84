"""A kernel's bandwidth, chosen by the held-out loss of small logistic fits."""

import copy
from dataclasses import replace

import numpy as np

from roc_opt.data.features import FeatureMap
from roc_opt.estimators.training import Training
from roc_opt.estimators.tuning.ridge import RidgeSearch
from roc_opt.estimators.tuning.rows import TuningRows
from roc_opt.problems.weighted import weighted_goal
from roc_opt_solvers.losses import Logistic

MOST_ROWS_OF_A_CLASS = 1500
RANK = 200
FACTOR = 2.5
MOST_STEPS = 4


def tune_gamma(training: Training, feature_map: FeatureMap) -> float | None:
    """Walk downhill from the map's default γ; None keeps it, as there are no folds."""
    rows = TuningRows.of(training, MOST_ROWS_OF_A_CLASS)
    if not rows.folds:
        return None
    trial = copy.copy(feature_map)
    trial.max_rank = RANK

    def held_out_loss(gamma: float | None) -> tuple[float, float]:
        trial.gamma = gamma
        sample = replace(rows.sample, X=trial.fit_transform(rows.sample.X, rows.sample.weight))
        goals = [weighted_goal(sample, 0.5)]
        search = RidgeSearch.run(replace(rows, sample=sample), Logistic(), goals, training)
        return float(np.min(search.losses)), trial.gamma_ or 1.0

    best = first = held_out_loss(None)
    for factor in (FACTOR, 1 / FACTOR):
        for _ in range(MOST_STEPS):
            found = held_out_loss(best[1] * factor)
            if found[0] >= best[0]:
                break
            best = found
        if best is not first:
            break
    return best[1]
