"""Every estimator at its defaults beside the plain scikit-learn way, on ugly simulated tables.

    python benchmarks/ugly.py [SPLITS]

A cell is our mean lead in points, with its standard error, on 6,000 new rows of the same kind. The
plain way is logistic regression on standardised columns, used as each job's docstring says.
"""

import sys
import warnings

import numpy as np
import pandas as pd
from accuracy import ALPHAS, tpr_at
from joblib import Parallel, delayed
from precision_recall import recall_at
from scipy import special
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import roc_opt as ro

TABLES = [
    *(("plain", 60, 4), ("plain", 300, 8), ("plain", 5000, 8)),
    *(("skew", 100, 5), ("skew", 1000, 5), ("wild", 150, 5), ("wild", 1000, 5)),
    *(("ties", 60, 5), ("ties", 600, 5), ("copies", 100, 10), ("rare", 600, 6), ("rare", 5000, 6)),
    *(("wide", 60, 100), ("wide", 120, 30)),
]
NEW_ROWS = 6000


def draw(kind: str, rows: int, columns: int, seed: int) -> tuple[np.ndarray, ...]:
    """The logistic model holds in each, on the logarithms where the columns are skewed."""
    rng, size = np.random.default_rng([seed, rows, columns]), rows + NEW_ROWS
    shared = rng.choice([0, 0.3, 0.6])
    X = (1 - shared) ** 0.5 * rng.normal(size=(size, columns))
    X += shared**0.5 * rng.normal(size=(size, 1))
    X = np.round(1.2 * X).clip(-2, 2) if kind == "ties" else X
    logits = X @ np.r_[1, rng.normal(size=columns - 1) * (rng.random(columns - 1) < 0.7)]
    logits = rng.uniform(1.5, 3) * logits / logits.std()
    y = 1 * (
        rng.random(size) < special.expit(logits - (2.6 if kind == "rare" else 0.4) * logits.std())
    )
    X = np.exp(X) if kind == "skew" else X
    if kind == "wild":
        X[rng.integers(rows, size=3), rng.integers(columns, size=3)] = 999_999
    train = np.arange(rows).repeat(4 if kind == "copies" else 1)
    return X[train], y[train], X[rows:], y[rows:]


def plain(**options):
    return make_pipeline(StandardScaler(), LogisticRegression(max_iter=1000, **options))


def ranking(ours, X, y, X_new, y_new):
    """TPR at equal FPR."""
    theirs = tpr_at(plain().fit(X, y).decision_function(X_new), y_new)
    return np.mean(tpr_at(ours.fit(X, y).scores(X_new), y_new) - theirs)


def weighted(X, y, X_new, y_new):
    """The weighted error, beside class_weight, at three weights."""
    weights = special.expit(np.log(y.mean() / (1 - y.mean())) + np.array([1, 0, -1]))
    leads = []
    for w, ours in zip(weights, ro.WeightedROC(weights).fit(X, y).predict(X_new).T, strict=True):
        theirs = plain(class_weight={0: 2 * w, 1: 2 * (1 - w)}).fit(X, y).predict(X_new)
        cost = np.where(y_new, 1 - w, w)
        leads.append(np.average(1.0 * (theirs != y_new) - (ours != y_new), weights=cost))
    return np.mean(leads)


def precision(X, y, X_new, y_new):
    """Recall at equal precision."""
    floor = (1 + y_new.mean()) / 2
    ours = ro.ConstrainedPrecisionRecall([floor], "sample").fit(X, y).scores(X_new)[:, 0]
    theirs = plain().fit(X, y).decision_function(X_new)
    return (recall_at(ours, y_new, floor) - recall_at(theirs, y_new, floor)) / 100


def with_plain_score(make, worth, X, y, X_new, y_new):
    """The same classifier and split, with the plain score in place of ours."""
    ours, theirs = (make(each).fit(X, y).decide(X_new) for each in (None, plain()))
    return worth(ours, y_new) - worth(theirs, y_new)


def right_less_wrong(decisions, y):
    return np.mean(decisions[y == 1]) / 2 - np.mean(decisions[y == 0]) / 2


JOBS = {
    "Constrained": lambda *rows: ranking(ro.ConstrainedROC(ALPHAS), *rows),
    "Cutoff": lambda *rows: ranking(ro.CutoffROC(ALPHAS), *rows),
    "Weighted": weighted,
    "Precision": precision,
    "Ratio": lambda *rows: ranking(ro.LikelihoodRatio(), *rows),
    "Guaranteed": lambda *rows: with_plain_score(
        lambda score: ro.NeymanPearsonClassifier(0.2, 0.1, score), right_less_wrong, *rows
    ),
    "Zone": lambda *rows: with_plain_score(
        lambda score: ro.NeutralZoneClassifier(max_fpr=0.15, max_fnr=0.15, estimator=score),
        right_less_wrong,
        *rows,
    ),
    "Two stages": lambda *rows: with_plain_score(
        lambda score: ro.TwoStageClassifier(
            [0], first_max_fpr=0.15, first_max_fnr=0.15, prevalence=0.5, estimator=score
        ),
        right_less_wrong,
        *rows,
    ),
}


def one_split(table: tuple[str, int, int], seed: int) -> dict[str, float]:
    warnings.simplefilter("ignore")
    rows, leads = draw(*table, seed), {}
    for name, job in JOBS.items():
        try:
            leads[name] = 100 * job(*rows)
        except ro.RocOptError:  # Too few rows for the bounds, which is said and counted below.
            leads[name] = np.nan
    return leads


if __name__ == "__main__":
    splits, cells = int(sys.argv[1]) if sys.argv[1:] else 100, {}
    for table in TABLES:
        seeds = range(splits if table[1] < 5000 else splits // 5)
        leads = pd.DataFrame(Parallel(-1)(delayed(one_split)(table, seed) for seed in seeds))
        cells["{} {} × {}".format(*table)] = {
            name: f"{lead.mean():+.1f} ± {lead.sem():.1f}"
            + f" ({lead.isna().sum()} refused)" * bool(lead.isna().any())
            for name, lead in leads.items()
        }
    print(pd.DataFrame(cells).T.to_string())
