"""An FPR cap in each of three segments, with one threshold: TPR, held-out FPR and solve times."""

import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
from harness import data_folder, halves, load, report
from sklearn.linear_model import LogisticRegression
from threadpoolctl import threadpool_limits

import roc_opt as ro
from roc_opt.rates import fpr, tpr

ALPHA = 0.05
SPLITS = 5
PENALTY = ro.Penalty(l2=1e-3)
# Each data set's first column is the credit limit, or the age.
SEGMENTS: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "credit_default": lambda limit: np.searchsorted(np.quantile(limit, [1 / 3, 2 / 3]), limit),
    "bank_full": lambda age: np.searchsorted([30, 60], age),
}


def split(folder: Path, name: str, seed: int) -> tuple[np.ndarray, ...]:
    X, y = load(folder, name)
    segment = SEGMENTS[name](X[:, 0])
    # The last column tells each half's segments apart, and is then dropped.
    X, X_test, y, y_test = halves(np.column_stack([X, segment]), y, seed)
    ranks = [np.unique(each[:, -1], return_inverse=True)[1] for each in (X, X_test)]
    return X[:, :-1].copy(), X_test[:, :-1], y, y_test, *ranks


def tpr_at_caps(scores: np.ndarray, y: np.ndarray, segment: np.ndarray) -> float:
    """The TPR, in points, at the lowest threshold that keeps every segment's FPR within α."""
    negatives = [scores[(y == 0) & (segment == k)] for k in range(3)]
    cut = max(np.sort(each)[-1 - int(ALPHA * len(each))] for each in negatives)
    return 100 * float(np.mean(scores[y == 1] > cut))


def solved(problem: ro.Problem, solver: str = "auto") -> tuple[float, ro.Solution]:
    began = time.process_time()
    solution = problem.solve(solver=solver)
    return time.process_time() - began, solution


def capped(X: np.ndarray, y: np.ndarray, segment: np.ndarray, loss: str) -> ro.RateProblem:
    caps = [fpr(where=segment == k) <= ALPHA for k in np.unique(segment)]
    return ro.RateProblem(X, y, maximize=tpr(), subject_to=caps, loss=loss, penalty=PENALTY)


def main(folder: Path) -> None:
    speed, held_out = [], []
    for name in SEGMENTS:
        X, X_test, y, y_test, segment, test_segment = split(folder, name, 0)
        logistic = LogisticRegression(max_iter=1000).fit(X, y).decision_function(X_test)
        for loss, solver in [("sigmoid", "auto"), ("psi", "auto"), ("psi", "pyomo:highs")]:
            solved(capped(X[:500], y[:500], 0 * y[:500], loss), solver)  # Imports and compiles.
            seconds, solution = solved(capped(X, y, segment, loss), solver)
            scores = solution.decision_function(X_test)
            speed.append(
                {
                    "data": name,
                    "loss": loss,
                    "solver": solver,
                    "status": solution.status,
                    "test TPR": tpr_at_caps(scores, y_test, test_segment),
                    "logistic": tpr_at_caps(logistic, y_test, test_segment),
                    "CPU seconds": seconds,
                    "with one cap": solved(capped(X, y, 0 * y, loss), solver)[0],
                }
            )
        rates = []
        for seed in range(SPLITS):
            X, X_test, y, y_test, segment, test_segment = split(folder, name, seed)
            calls = capped(X, y, segment, "psi").solve().decision_function(X_test) > 0
            rates.append([calls[(y_test == 0) & (test_segment == k)].mean() for k in range(3)])
        means = np.mean(rates, axis=0)
        held_out.append({"data": name} | {f"test FPR {k}": means[k] for k in range(3)})
    report(speed)
    report(held_out)


if __name__ == "__main__":
    with threadpool_limits(1):
        main(data_folder(__doc__))
