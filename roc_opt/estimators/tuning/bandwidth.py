"""A kernel's features, with a bandwidth chosen by the held-out loss of small logistic fits."""

from dataclasses import replace

import numpy as np

from roc_opt.estimators.training import Training
from roc_opt.estimators.tuning.ridge import RidgeSearch
from roc_opt.estimators.tuning.rows import TuningRows
from roc_opt.features.kernels import MAX_RANK, Kernel, NamedKernel
from roc_opt.features.pipeline import Features
from roc_opt.problems.weighted import weighted_goal
from roc_opt_solvers.losses import Logistic

MOST_ROWS_OF_A_CLASS = 1500
RANK = 200
FACTOR = 2.5
MOST_STEPS = 4
LEAST_RANK, EXP_FLOPS = 50, 200


def on_kernel(
    training: Training, features: Features, kernel: str | Kernel, gamma: float | None, degree: int
) -> tuple[Features, float | None]:
    """The kernel's features and any γ, which None tunes. The training table holds encoded rows."""
    encoded, weight = training.sample.X, training.sample.weight
    if isinstance(kernel, str):
        kernel = NamedKernel(kernel, gamma or features.usual_gamma(encoded, weight), degree)
        kernel = kernel if gamma else _tuned(training, features, kernel)
        gamma = kernel.gamma
    rank = MAX_RANK
    return features.with_kernel(kernel, encoded, weight, training.random_state, rank), gamma


def _tuned(training: Training, features: Features, kernel: NamedKernel) -> NamedKernel:
    """Walk downhill from the kernel's own γ."""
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
            if rows.settings.expired:
                break
            found = held_out_loss(best[1] * factor)
            if found[0] >= best[0] or rows.settings.expired:
                break
            best = found
        if best is not first:
            break
    return replace(kernel, gamma=best[1])
