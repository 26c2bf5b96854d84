"""Every estimator, and ways to apply a rule outside Python."""

import sqlite3
from contextlib import closing

import numpy as np
import pandas as pd

import roc_opt as ro
from roc_opt.cli import main
from roc_opt.rates import f1, fnr, fpr, undecided

ALPHAS = [0.05, 0.2]
ZONE = {"max_fpr": 0.1, "max_fnr": 0.1}
STAGES = {"first_max_fpr": 0.05, "first_max_fnr": 0.05, "prevalence": 0.2}
ESTIMATORS = {
    "constrained": ro.ConstrainedROC(ALPHAS),
    "psi": ro.ConstrainedROC(ALPHAS, penalty=ro.Penalty(l2=1e-3)),
    "panel": ro.ConstrainedROC(ALPHAS, max_features=1),
    "rbf": ro.ConstrainedROC([0.1], kernel="rbf", gamma=0.3),
    "cutoff": ro.CutoffROC(ALPHAS),
    "poly": ro.CutoffROC(ALPHAS, kernel="poly", gamma=0.3, degree=2),
    "weighted": ro.WeightedROC([0.7, 0.4]),
    "precision": ro.ConstrainedPrecisionRecall([0.7], 0.3),
    "guaranteed": ro.NeymanPearsonClassifier(0.1),
    "mirrored": ro.NeymanPearsonClassifier(0.1, guarantee="fnr"),
    "points": ro.PointScoreClassifier(0.1),
    "certified points": ro.PointScoreClassifier(0.2, delta=0.2, guarantee="fnr"),
    "ratio": ro.LikelihoodRatio(),
    "gaussian": ro.LikelihoodRatio("gaussian_unequal"),
    "zone": ro.NeutralZoneClassifier(**ZONE, estimator="logistic"),
    "certified": ro.NeutralZoneClassifier(**ZONE, delta=0.2),
    "rates": ro.RateClassifier(maximize=f1(), subject_to=fpr() <= 0.1),
    "rates with a zone": ro.RateClassifier(
        minimize=undecided(), subject_to=[fpr() <= 0.05, fnr() <= 0.05]
    ),
    "stages": ro.TwoStageClassifier([0], **STAGES, max_fpr=0.1),
}
KERNELS = ("rbf", "poly")


def rows(seed, size=400):
    """Awkward names, whole numbers with ties, and classes that differ in spread."""
    rng = np.random.default_rng(seed)
    ill = rng.random(size) < 0.45
    a, b = (rng.normal(size=(size, 2)) * (1 + ill[:, None]) + 2 * ill[:, None]).T
    site = np.where(rng.random(size) < 0.3 + 0.3 * ill, "O'Neill; --", "Zürich")
    return pd.DataFrame({'a "b"': np.round(50 + 10 * a), "select": b * 1e-4, "site": site}), ill


def by_sql(expression, table):
    with closing(sqlite3.connect(":memory:")) as database:
        table.to_sql("cases", database, index=False)
        return [call for (call,) in database.execute(f"SELECT {expression} FROM cases")]


def by_command(rule, table, folder, *options):
    paths = [str(folder / name) for name in ("rule.json", "new.csv", "calls.csv")]
    rule.save(paths[0])
    table.to_csv(paths[1], index=False)
    assert main(["predict", *paths[:2], "--output", paths[2], "--overwrite", *options]) == 0
    return pd.read_csv(paths[2])
