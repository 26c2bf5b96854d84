"""Additive and pairwise rules on simulated rows: skewed markers, noise, and a million rows."""

import argparse
import resource
import time

import numpy as np
from accuracy import ALPHAS, tpr_at
from harness import report
from scipy.special import expit
from sklearn.linear_model import LogisticRegression
from threadpoolctl import threadpool_limits

import roc_opt as ro

SAMPLES, TEST_ROWS = 20, 10_000


def skewed_markers(rows: int, columns: int, spread: float) -> dict[str, object]:
    """Points of TPR of additive rules on raw values, over logistic regression on logarithms."""
    rng, gains = np.random.default_rng(0), []
    for _ in range(SAMPLES):
        y = rng.random(rows + TEST_ROWS) < 0.35
        logs = rng.multivariate_normal(np.zeros(columns), 0.3 + 0.7 * np.eye(columns), len(y))
        logs += np.outer(y, np.linspace(1.2, 0, columns))
        raw = np.exp(spread * logs)
        ours = ro.ConstrainedROC(ALPHAS, kernel="additive").fit(raw[:rows], y[:rows])
        peer = LogisticRegression().fit(logs[:rows], y[:rows])
        scores = ours.scores(raw[rows:]), peer.decision_function(logs[rows:])
        gains.append(100 * np.subtract(*(tpr_at(each, y[rows:]).mean() for each in scores)))
    return {"rows": rows, "markers": columns, "log spread": spread, "points": np.mean(gains)}


def noise(rows: int, columns: int, samples: int = 100) -> dict[str, object]:
    rng, paired = np.random.default_rng(0), 0
    for _ in range(samples):
        X, y = rng.normal(size=(rows, columns)), rng.random(rows) < 0.3
        terms = ro.LikelihoodRatio(kernel="pairwise").fit(X, y).rule_.score.column_terms
        paired += any(len(term.columns) > 1 for term in terms)
    return {"rows": rows, "columns": columns, "share with a pair": paired / samples}


def many_rows(rows: int) -> dict[str, object]:
    """Twenty bent columns, and a pair for each two neighbours."""
    rng = np.random.default_rng(0)
    X = rng.normal(size=(rows, 20))
    odds = 0.15 * np.einsum("ij,ij->i", X, X) + 0.3 * np.einsum("ij,ij->i", X[:, 1:], X[:, :-1])
    y = rng.random(rows) < expit(odds + np.sin(2 * X[:, 0]) - 5)
    model, start = ro.ConstrainedROC(ALPHAS, kernel="pairwise"), time.process_time()
    model.fit(X, y)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
    return {"rows": rows, "seconds": time.process_time() - start, "peak GB on Linux": peak}


if __name__ == "__main__":
    argparse.ArgumentParser(description=__doc__).parse_args()
    with threadpool_limits(1):
        report([skewed_markers(n, *kind) for n in (200, 600) for kind in ((4, 1.0), (8, 1.5))])
        report([noise(200, 3), noise(1000, 10)])
        report([many_rows(rows) for rows in (250_000, 1_000_000)])
