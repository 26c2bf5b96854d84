"""Seconds that each fit takes under time_limit=2, and the test AUC of the rule that it returns.

Each fit runs in a process of its own, after a small one that loads and compiles what it needs.
"""

import argparse
import time

import numpy as np
from harness import in_own_process, report, shape_of, simulated
from sklearn.metrics import roc_auc_score

import roc_opt as ro

LIMIT, GIVE_UP = 2.0, 12.0
ALLOWED = 1.2 * LIMIT + 1
RIDGE, LASSO = ro.Penalty(l2=1e-3), ro.Penalty(l1=1e-3)
SHAPES = ["200x5000", "3000x500", "3000x3000", "20000x1000", "200000x50", "2000x8"]
FITS = {
    "default": ro.ConstrainedROC(),
    "cutoff": ro.CutoffROC(),
    "weighted": ro.WeightedROC(),
    "precision": ro.ConstrainedPrecisionRecall([0.3, 0.4], "sample"),
    "psi": ro.ConstrainedROC(penalty=RIDGE),
    "hinge": ro.WeightedROC(penalty=RIDGE),
    "lasso": ro.WeightedROC(loss="logistic", penalty=LASSO),
    "bounds": ro.ConstrainedROC(bounds=(0, None)),
    "rbf": ro.ConstrainedROC(kernel="rbf"),
    "pairwise": ro.ConstrainedROC(kernel="pairwise"),
    "zero_one": ro.ConstrainedROC(loss="zero_one"),
    "panel": ro.ConstrainedROC([0.1], max_features=3),
    "milp": ro.ConstrainedROC([0.1], loss="zero_one", formulation="milp"),
    "clarabel": ro.ConstrainedROC(penalty=RIDGE, solver="cvxpy:clarabel"),
    "cvxpy logistic": ro.WeightedROC(loss="logistic", penalty=RIDGE, solver="cvxpy:scs"),
    "highs": ro.ConstrainedROC(penalty=RIDGE, solver="pyomo:highs"),
    "card": ro.PointScoreClassifier(search="exact"),
}


def fit_once(name, shape, started):
    rows, columns = shape_of(shape)
    X, y = simulated(rows + 1000, columns)
    estimator = FITS[name].set_params(time_limit=0.2).fit(*simulated(60, 2, 0.5))
    started()
    start = time.perf_counter()
    estimator.set_params(time_limit=LIMIT).fit(X[:rows], y[:rows])
    seconds = time.perf_counter() - start
    scores = np.reshape(estimator.decision_function(X[rows:]), (1000, -1))
    auc = roc_auc_score(y[rows:], scores[:, scores.shape[1] // 2])
    return f"{seconds:.1f}{'!' * (seconds > ALLOWED)} ({auc:.2f})"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--fits", nargs="+", default=FITS, choices=FITS)
    parser.add_argument("--shapes", nargs="+", default=SHAPES)
    given = parser.parse_args()
    report(
        [
            {"fit": name} | {s: in_own_process(fit_once, (name, s), GIVE_UP) for s in given.shapes}
            for name in given.fits
        ]
    )
