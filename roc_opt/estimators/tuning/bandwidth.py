"""A kernel's features, with a bandwidth chosen by the held-out loss of small logistic fits."""

from dataclasses import replace

from roc_opt.estimators.training import Training
from roc_opt.estimators.tuning.folds import Folds
from roc_opt.estimators.tuning.tuner import best_ridge
from roc_opt.features.kernels import Kernel, NamedKernel
from roc_opt.features.pipeline import Features
from roc_opt.problems.weighted import weighted_goal
from roc_opt_solvers.losses import Logistic

MOST_ROWS_OF_A_CLASS = 1500
RANK = 200
FACTOR = 2.5
MOST_STEPS = 4


def on_kernel(
    training: Training, features: Features, kernel: str | Kernel, gamma: float | None, degree: int
) -> tuple[Features, float | None]:
    """The kernel's features and any γ, which None tunes. The training table holds encoded rows."""
    encoded, weight = training.sample.X, training.sample.weight
    if isinstance(kernel, str):
        kernel = NamedKernel(kernel, gamma or features.usual_gamma(encoded, weight), degree)
        kernel = kernel if gamma else _tuned(training, features, kernel)
        gamma = kernel.gamma
    return features.with_kernel(kernel, encoded, weight, training.random_state), gamma


def _tuned(training: Training, features: Features, kernel: NamedKernel) -> NamedKernel:
    """Walk downhill from the kernel's own γ."""
    folds, until = Folds.of(training, MOST_ROWS_OF_A_CLASS), training.tuning_time()
    if not folds.splits:
        return kernel
    encoded, sample = training.sample.X[folds.rows], folds.sample
    goals = [weighted_goal(sample, 0.5)]

    def held_out_loss(gamma: float) -> tuple[float, float]:
        trial = features.with_kernel(
            replace(kernel, gamma=gamma), encoded, sample.weight, training.random_state, RANK
        )
        X = trial.transform(encoded)
        on_trial = replace(folds, sample=replace(sample, X=X - X.mean(axis=0)))
        table = best_ridge(on_trial, Logistic(), goals, until)[0].table
        assert table is not None
        return float(table["held_out_loss"].min()), gamma

    best = first = held_out_loss(kernel.gamma)
    for factor in (FACTOR, 1 / FACTOR):
        for _ in until.in_time(range(MOST_STEPS)):
            if (found := held_out_loss(best[1] * factor))[0] >= best[0]:
                break
            best = found
        if best is not first:
            break
    return replace(kernel, gamma=best[1])
