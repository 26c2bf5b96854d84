"""RateClassifier on the public sets, beside the usual way of doing each job. Five half splits.

fairness: the most TPR at FPR ≤ 5% and a TPR gap ≤ 2 points, with the group hidden.
f1: against TunedThresholdClassifierCV on default boosting.
cap: one cap on FPR, against ConstrainedROC, as delivered and at equal test FPR.
zones: the undecided share with test FPR and FNR both set to 5%, and the rates as delivered.
labels: the most of the rarest label, at 5% of each other one, against multinomial logistic
regression with tuned class weights. The sets are in R's modeldata, ggplot2, AER, Ecdat and carData.
"""

import argparse
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from harness import report
from peers import PEERS, SETS, splits
from sklearn.metrics import f1_score
from sklearn.model_selection import TunedThresholdClassifierCV, cross_val_predict

import roc_opt as ro
from roc_opt.rates import called, f1, fnr, fpr, tpr, undecided

GROUPS = {
    "adult": lambda X: X.pop("sex") == "Female",
    "bank_full": lambda X: X.pop("age") > 55,
    "credit_default": lambda X: X.pop("LIMIT_BAL") > 140_000,
    "credit_data": lambda X: X.pop("Age") < 32,
    "flchain": lambda X: X.pop("sex") == "F",
}
ZONE_SETS = [
    *("bank", "credit_data", "credit_default", "flchain", "hmda", "magic", "mammography"),
    *("mlc_churn", "phoneme", "pima", "spambase"),
]


def halves(folder: Path, name: str, count: int) -> Iterator[list]:
    return (next(splits(folder, name, seed)) for seed in range(count))


def seconds(model, X, y) -> float:
    start = time.process_time()
    model.fit(X, y)
    return time.process_time() - start


def fairness(name: str, X, X_test, y, y_test) -> dict[str, float]:
    group, test_group = GROUPS[name](X), GROUPS[name](X_test).to_numpy()
    gap = abs(tpr(where={"group": True}) - tpr(where={"group": False}))
    model = ro.RateClassifier(
        maximize=tpr(), subject_to=[fpr() <= 0.05, gap <= 0.02], kernel="pairwise", hidden="group"
    )
    ours = seconds(model, X.assign(group=group), y)
    found = model.predict(X_test)[y_test == 1]
    inside = test_group[y_test == 1]
    return {
        "TPR": 100 * found.mean(),
        "FPR": 100 * model.predict(X_test)[y_test == 0].mean(),
        "gap": 100 * (found[inside].mean() - found[~inside].mean()),
        "pairwise fits": ours / seconds(ro.ConstrainedROC([0.05], kernel="pairwise"), X, y),
    }


def f_score(_: str, X, X_test, y, y_test) -> dict[str, float]:
    models = {
        "pairwise": ro.RateClassifier(maximize=f1(), kernel="pairwise"),
        "on boosting": ro.RateClassifier(maximize=f1(), estimator=PEERS["boosting"]()),
        "tuned boosting": TunedThresholdClassifierCV(PEERS["boosting"](), scoring="f1"),
        "linear": ro.RateClassifier(maximize=f1()),
        "tuned logistic": TunedThresholdClassifierCV(PEERS["logistic"](), scoring="f1"),
    }
    return {k: 100 * f1_score(y_test, m.fit(X, y).predict(X_test)) for k, m in models.items()}


def cap(_: str, X, X_test, y, y_test) -> dict[str, float]:
    found = {}
    for kernel in ("linear", "pairwise"):
        ours = ro.RateClassifier(maximize=tpr(), subject_to=fpr() <= 0.05, kernel=kernel)
        for name, model in ("ours", ours), ("curve", ro.ConstrainedROC([0.05], kernel=kernel)):
            rule = model.fit(X, y).rules_[0]
            rates, scores = rule.evaluate(X_test, y_test), rule.scores(X_test)
            equal = np.mean(scores[y_test == 1] > np.quantile(scores[y_test == 0], 0.95))
            figures = {"TPR": rates.tpr[0], "FPR": rates.fpr[0], "at 5%": equal}
            found |= {f"{kernel} {name} {key}": 100 * each for key, each in figures.items()}
    return found


def undecided_share(scores: np.ndarray, y: np.ndarray) -> float:
    inside = (scores >= np.quantile(scores[y == 1], 0.05)) & (
        scores <= np.quantile(scores[y == 0], 0.95)
    )
    return 50 * (inside[y == 0].mean() + inside[y == 1].mean())


def zones(_: str, X, X_test, y, y_test) -> dict[str, float]:
    plain = PEERS["logistic"]().fit(X, y).decision_function(X_test)
    found, limits = {"logistic": undecided_share(plain, y_test)}, [fpr() <= 0.05, fnr() <= 0.05]
    for kernel in ("linear", "pairwise"):
        models = {
            "rates": ro.RateClassifier(minimize=undecided(prevalence=0.5), subject_to=limits),
            "zone": ro.NeutralZoneClassifier(max_fpr=0.05, max_fnr=0.05),
        }
        for name, model in models.items():
            rates = model.set_params(kernel=kernel).fit(X, y).evaluate(X_test, y_test)
            found[f"{kernel} {name}"] = undecided_share(model.scores(X_test), y_test)
            found |= {f"{kernel} {name} {k}": 100 * getattr(rates, k) for k in ("fpr", "fnr")}
    return found


def labels(_: str, X, X_test, y, y_test) -> dict[str, float]:
    """The peer's class weights are the best of 3,000 on its cross-validated probabilities."""
    names, sizes = np.unique(y, return_counts=True)
    rare = sizes.argmin()
    others = np.delete(names, rare)

    def figures(is_called: np.ndarray, truth: np.ndarray) -> tuple[float, float]:
        spent = max(is_called[truth == each].mean() for each in others)
        return 100 * is_called[truth == names[rare]].mean(), 100 * spent

    held = cross_val_predict(PEERS["logistic"](), X, y, method="predict_proba")
    tried = np.exp(np.random.default_rng(0).normal(scale=1.5, size=(3000, len(names))))
    merits = [figures((held * each).argmax(axis=1) == rare, y) for each in tried]
    weights = tried[np.argmax([found * (spent <= 5) for found, spent in merits])]
    chances = PEERS["logistic"]().fit(X, y).predict_proba(X_test)
    calls = {"weighted": (chances * weights).argmax(axis=1) == rare}
    goal = called(names[rare], given=names[rare])
    caps = [called(names[rare], given=each) <= 0.05 for each in others]
    for kernel in ("linear", "pairwise"):
        model = ro.RateClassifier(maximize=goal, subject_to=caps, kernel=kernel).fit(X, y)
        calls[kernel] = model.predict(X_test) == names[rare]
    return {
        f"{name} {key}": value
        for name, own in calls.items()
        for key, value in zip(("found", "worst cap"), figures(own, y_test), strict=True)
    }


JOBS = {
    "labels": (labels, ("hpc_data", "diamonds", "NMES1988", "Fishing", "BEPS")),
    "fairness": (fairness, GROUPS),
    "f1": (f_score, SETS),
    "cap": (cap, SETS),
    "zones": (zones, ZONE_SETS),
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="folder of NAME.csv.gz files with a label column")
    parser.add_argument("jobs", nargs="+", choices=JOBS)
    parser.add_argument("--splits", type=int, default=5)
    options = parser.parse_args()
    for job, names in map(JOBS.get, options.jobs):
        means = {
            name: pd.DataFrame(
                job(name, *split) for split in halves(options.data, name, options.splits)
            ).mean()
            for name in names
        }
        means["mean size"] = pd.DataFrame(means).abs().mean(axis=1)
        report([{"data": name, **row} for name, row in means.items()])
