"""A rule's risks on the public sets, and how often drift is flagged in simulations.

The peer is CalibratedClassifierCV, whose five folds calibrate the same kind of score.
"""

import numpy as np
import pandas as pd
from harness import data_folder, report
from joblib import Parallel, delayed
from peers import SETS, splits
from sklearn.calibration import CalibratedClassifierCV
from sklearn.metrics import brier_score_loss

import roc_opt as ro
from roc_opt.rates import fpr, tpr

CHANGES = {
    "units": lambda X: X.assign(skewed=100 * X["skewed"]),
    "half a deviation": lambda X: X.assign(x0=X["x0"] + 0.5),
    "new category": lambda X: X.assign(site=X["site"].mask(X.index % 10 == 0, "new")),
}


def risks(folder, name: str, kernel: str) -> dict[str, object]:
    found = []
    for X, X_test, y, y_test in (next(splits(folder, name, seed)) for seed in range(3)):
        rule = ro.ConstrainedROC([0.05], kernel=kernel).fit(X, y).rules_[0]
        ours = ro.validate(rule, X_test, y_test)
        same = ro.RateClassifier(maximize=tpr(), subject_to=fpr() <= 0.05, kernel=kernel)
        peer = CalibratedClassifierCV(same, ensemble=False).fit(X, y).predict_proba(X_test)[:, 1]
        found.append(
            [
                ours.calibration.slope,
                ours.calibration.brier,
                brier_score_loss(y_test, peer),
                ours.drift["shifted"].any(),
            ]
        )
    return {
        "data": name,
        **dict(
            zip(("slope", "Brier", "peer's", "drifted"), np.nanmean(found, axis=0), strict=True)
        ),
    }


def people(size: int, rng: np.random.Generator) -> tuple[pd.DataFrame, np.ndarray]:
    X = pd.DataFrame(rng.normal(size=(size, 7))).add_prefix("x")
    X["skewed"], X["count"] = rng.lognormal(size=size), rng.poisson(1, size)
    X["site"] = rng.choice([*"abcde"], size, p=[0.4, 0.3, 0.2, 0.08, 0.02])
    X.loc[rng.random(size) < 0.1, "x1"] = np.nan
    return X, rng.logistic(size=size) < X["x0"] + X["x2"] + np.log(X["skewed"]) - 1


def flags(training_rows: int, run: int) -> dict[str, object]:
    rng = np.random.default_rng([training_rows, run])
    rule = ro.ConstrainedROC([0.05]).fit(*people(training_rows, rng)).rules_[0]
    X = people(200_000, rng)[0]
    tables = {"unchanged, 200": X[:200], "unchanged, 200,000": X}
    found = {name: ro.validate(rule, rows).drift["shifted"].any() for name, rows in tables.items()}
    for (name, change), column in zip(CHANGES.items(), ("skewed", "x0", "site"), strict=True):
        found[name] = ro.validate(rule, change(X[:1000])).drift.loc[column, "shifted"]
    return {"training rows": training_rows} | found


if __name__ == "__main__":
    folder = data_folder(__doc__)
    for kernel in ("linear", "pairwise"):
        rows = Parallel(2)(delayed(risks)(folder, name, kernel) for name in SETS)
        report([*rows, {"data": f"mean, {kernel}", **pd.DataFrame(rows).mean(numeric_only=True)}])
    runs = Parallel(2)(delayed(flags)(size, run) for size in (300, 3000) for run in range(200))
    print(pd.DataFrame(runs).groupby("training rows").mean().to_string())
