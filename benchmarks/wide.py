"""Default fits with many features, beside scikit-learn's, in one run on one thread.

Wide tables: simulated columns that share their noise, as genes do, against LogisticRegressionCV.
Kernels: tuned RBF rules on the 17 public sets, against default HistGradientBoostingClassifier.
TPR is measured as in accuracy.py.
"""

import tracemalloc
import warnings
from itertools import islice

import numpy as np
import pandas as pd
from accuracy import ALPHAS, tpr_at
from harness import data_folder, report, timed
from peers import PEERS, SETS, splits
from sklearn.linear_model import LogisticRegressionCV
from sklearn.preprocessing import StandardScaler

import roc_opt as ro

SHAPES = [(200, 1000), (100, 5000), (3000, 300), (500, 2000), (10_000, 150), (2000, 2000)]
SAMPLES, NEW_ROWS = 5, 4000


def genes(rows: int, columns: int, seed: int) -> tuple[np.ndarray, ...]:
    """Eight shared factors and noise; the first 40 columns carry the signal."""
    rng = np.random.default_rng(seed)
    y = rng.random(rows + NEW_ROWS) < 0.35
    X = rng.normal(size=(len(y), columns))
    X += rng.normal(size=(len(y), 8)) @ rng.normal(scale=0.3, size=(8, columns))
    X[:, :40] += y[:, None] * (0.6 if rows < 1000 else 0.3)
    X = StandardScaler().fit(X[:rows]).transform(X)
    return X[:rows], X[rows:], y[:rows], y[rows:]


def beside(ours, peer, X, X_test, y, y_test) -> dict[str, float]:
    (our_seconds, _), (peer_seconds, _) = (timed(lambda m=m: m.fit(X, y), 1) for m in (ours, peer))
    our_tpr, peer_tpr = (
        100 * tpr_at(each.decision_function(X_test), y_test).mean() for each in (ours, peer)
    )
    delivered = (ours.evaluate(X_test, y_test).fpr / ALPHAS)[1:].mean()
    seconds = {"ours s": our_seconds, "peer s": peer_seconds}
    return seconds | {"our TPR": our_tpr, "peer TPR": peer_tpr, "FPR/α": delivered}


def summary(name: str, runs: list[dict[str, float]]) -> dict[str, object]:
    mean = pd.DataFrame(runs).mean()
    return {"data": name, **mean, "times as long": mean["ours s"] / mean["peer s"]}


def gene_table(ours) -> dict[str, float]:
    """At 100 × 50,000, with the memory that the fit adds."""
    X, y = np.random.default_rng(0).normal(size=(100, 50_000)), np.arange(100) % 2
    X[:, :200] += 0.7 * y[:, None]
    seconds = [timed(lambda m=m: m.fit(X, y))[0] for m in (ours, LogisticRegressionCV())]
    tracemalloc.start()
    ours.fit(X, y)
    added = tracemalloc.get_traced_memory()[1] / X.nbytes
    tracemalloc.stop()
    return {"ours s": seconds[0], "peer s": seconds[1], "tables of memory": added}


if __name__ == "__main__":
    warnings.simplefilter("ignore")  # The peer often stops at its iteration limit.
    folder, linear = data_folder(__doc__), ro.ConstrainedROC(ALPHAS)
    beside(linear, LogisticRegressionCV(), *genes(100, 100, 0))  # Loads what the fits need.
    report([gene_table(ro.ConstrainedROC())])
    runs = {
        f"{n:,} × {d:,}": [
            beside(linear, LogisticRegressionCV(), *genes(n, d, seed)) for seed in range(SAMPLES)
        ]
        for n, d in SHAPES
    }
    report([summary(*each) for each in runs.items()])
    rbf = ro.ConstrainedROC(ALPHAS, kernel="rbf")
    rows = [
        summary(
            name,
            [beside(rbf, PEERS["boosting"](), *split) for split in islice(splits(folder, name), 3)],
        )
        for name in SETS
    ]
    means = pd.DataFrame(rows).drop(columns=["data", "times as long"]).to_dict("records")
    report([*rows, summary("mean", means)])
