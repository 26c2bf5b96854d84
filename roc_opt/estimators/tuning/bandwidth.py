"""A kernel's bandwidth, chosen by the held-out loss of small logistic fits."""

from dataclasses import replace

import numpy as np

from roc_opt.estimators.training import Training
from roc_opt.estimators.tuning.ridge import RidgeSearch
from roc_opt.estimators.tuning.rows import TuningRows
from roc_opt.features.kernels import NamedKernel
from roc_opt.features.pipeline import Features
from roc_opt.problems.weighted import weighted_goal
from roc_opt_solvers.losses import Logistic

MOST_ROWS_OF_A_CLASS = 1500
RANK = 200
FACTOR = 2.5
MOST_STEPS = 4


def tune_gamma(training: Training, features: Features, kernel: NamedKernel) -> NamedKernel:
    """Walk downhill from the kernel's own γ. The training table holds the encoded rows."""
    rows = TuningRows.of(training, MOST_ROWS_OF_A_CLASS)
    if not rows.folds:
        return kernel
    encoded, weight = rows.sample.X, rows.sample.weight

    def held_out_loss(gamma: float) -> tuple[float, float]:
        trial = features.with_kernel(
            replace(kernel, gamma=gamma), encoded, weight, training.random_state, RANK
        )
        X = trial.transform(encoded)
        sample = replace(rows.sample, X=X - X.mean(axis=0))
        goals = [weighted_goal(sample, 0.5)]
        search = RidgeSearch.run(replace(rows, sample=sample), Logistic(), goals, training)
        return float(np.min(search.losses)), gamma

    best = first = held_out_loss(kernel.gamma)
    for factor in (FACTOR, 1 / FACTOR):
        for _ in range(MOST_STEPS):
            found = held_out_loss(best[1] * factor)
            if found[0] >= best[0]:
                break
            best = found
        if best is not first:
            break
    return replace(kernel, gamma=best[1])
