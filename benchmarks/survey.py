"""Every estimator on simulated data of many shapes, beside the nearest job in scikit-learn.

Each cell is our seconds, then how many times faster that is than the peer; one thread each.
"""

import warnings

import numpy as np
from harness import report, simulated, timed
from sklearn.linear_model import LogisticRegression, LogisticRegressionCV
from sklearn.svm import LinearSVC

import roc_opt as ro

L2 = 1e-3
RIDGE = ro.Penalty(l2=L2)
SHAPES = {
    "300 × 2": lambda: simulated(300, 2),
    "3,000 × 500": lambda: simulated(3000, 500),
    "20,000 × 20, 1% positive": lambda: simulated(20_000, 20, 0.01),
    "20,000 × 10, tied": lambda: tuple(np.sign(np.round(1.0 * a)) for a in simulated(20_000, 10)),
    "300,000 × 10": lambda: simulated(300_000, 10),
}


def sweep(model, X, y):
    """25 weighted fits."""
    model.set_params(C=1 / (L2 * len(y)))
    return [model.fit(X, y, np.where(y, 1 - w, w)) for w in np.linspace(0.02, 0.98, 25)]


PEERS = {
    "25 LinearSVC": lambda X, y: sweep(LinearSVC(loss="hinge", random_state=0), X, y),
    "25 LogisticRegression": lambda X, y: sweep(LogisticRegression(), X, y),
    "LogisticRegressionCV": lambda X, y: LogisticRegressionCV().fit(X, y),
}
JOBS = {
    "hinge curve": (ro.WeightedROC(penalty=RIDGE), "25 LinearSVC"),
    "ψ curve": (ro.ConstrainedROC(penalty=RIDGE), "25 LinearSVC"),
    "logistic curve": (ro.WeightedROC(loss="logistic", penalty=RIDGE), "25 LogisticRegression"),
    "default WeightedROC": (ro.WeightedROC(), "25 LinearSVC"),
    "default ConstrainedROC": (ro.ConstrainedROC(), "25 LinearSVC"),
    "default CutoffROC": (ro.CutoffROC(), "LogisticRegressionCV"),
    "NeymanPearsonClassifier": (ro.NeymanPearsonClassifier(), "LogisticRegressionCV"),
}

if __name__ == "__main__":
    warnings.simplefilter("ignore")  # The peers often stop at their iteration limits.
    ro.WeightedROC([0.5], penalty=RIDGE).fit(*simulated(50, 2))  # Numba compiles or loads.
    rows = {job: {"job": job, "peer": peer} for job, (_, peer) in JOBS.items()}
    for shape, make in SHAPES.items():
        X, y = make()
        theirs = {name: timed(lambda f=fit, X=X, y=y: f(X, y), 1)[0] for name, fit in PEERS.items()}
        for job, (estimator, peer) in JOBS.items():
            ours, _ = timed(lambda e=estimator, X=X, y=y: e.fit(X, y), 1)
            rows[job][shape] = f"{ours:.2f} s, {theirs[peer] / ours:.1f}×"
    report(list(rows.values()))
