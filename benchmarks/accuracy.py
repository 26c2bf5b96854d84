"""Test TPR at equal FPR: the default ConstrainedROC beside the usual methods.

For each set, five stratified half splits. Each rule's threshold is set so that its test FPR is α,
and its test TPR is averaged over four α. The table gives points above scikit-learn's default
logistic regression. The last columns give the test FPR of our rules as delivered, over α.
"""

import warnings

import numpy as np
import pandas as pd
from harness import data_folder, halves, load
from joblib import Parallel, delayed
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold
from sklearn.svm import LinearSVC

import roc_opt as ro

SETS = [
    *("bank", "bank_full", "credit_default", "german_credit", "heart_cleveland", "htru2"),
    *("ionosphere", "magic", "mammography", "phoneme", "pima", "spambase", "wdbc"),
]
ALPHAS = np.array([0.01, 0.05, 0.1, 0.2])
WEIGHTS = (0.05, 0.1, 0.2, 0.35, 0.5, 0.65, 0.8, 0.9, 0.95)
SEEDS = range(5)


def tpr_at(scores: np.ndarray, y: np.ndarray) -> np.ndarray:
    """The best TPR with FPR ≤ α for each α; scores are (rows,), or (rows, alphas)."""
    columns = np.broadcast_to(scores.reshape(len(y), -1), (len(y), len(ALPHAS)))
    ranked = -np.sort(-columns[y == 0], axis=0)
    cuts = ranked[(ALPHAS * len(ranked) + 1e-9).astype(int), np.arange(len(ALPHAS))]
    return (columns[y == 1] > cuts).mean(axis=0)


def with_tuned_weight(model, X: np.ndarray, y: np.ndarray, X_test: np.ndarray) -> np.ndarray:
    """Test scores (rows, alphas), with the class weight for each α chosen by five folds."""

    def fit(w: float, rows):
        return model.set_params(class_weight={0: 2 * w, 1: 2 * (1 - w)}).fit(X[rows], y[rows])

    folds = list(StratifiedKFold(5, shuffle=True, random_state=0).split(X, y))
    held_out = [
        sum(tpr_at(fit(w, train).decision_function(X[test]), y[test]) for train, test in folds)
        for w in WEIGHTS
    ]
    best = np.argmax(held_out, axis=0)
    scores = {k: fit(WEIGHTS[k], slice(None)).decision_function(X_test) for k in set(best)}
    return np.column_stack([scores[k] for k in best])


def one_split(X: np.ndarray, y: np.ndarray, seed: int) -> dict[str, float]:
    warnings.simplefilter("ignore")  # liblinear often stops at its iteration limit.
    X, X_test, y, y_test = halves(X, y, seed)
    ours, svm = ro.ConstrainedROC(ALPHAS).fit(X, y), LinearSVC(loss="hinge", random_state=0)
    scores = {
        "constrained": ours.decision_function(X_test),
        "cutoff SVM": svm.fit(X, y).decision_function(X_test),
        "weighted logistic": with_tuned_weight(LogisticRegression(), X, y, X_test),
        "weighted SVM": with_tuned_weight(svm, X, y, X_test),
    }
    logistic = 100 * tpr_at(LogisticRegression().fit(X, y).decision_function(X_test), y_test).mean()
    row = {name: 100 * tpr_at(each, y_test).mean() - logistic for name, each in scores.items()}
    delivered = ours.evaluate(X_test, y_test).fpr / ALPHAS
    ratios = {f"FPR/{alpha}": ratio for alpha, ratio in zip(ALPHAS, delivered, strict=True)}
    return {"logistic TPR": logistic} | row | ratios


if __name__ == "__main__":
    folder, rows = data_folder(__doc__), {}
    for name in SETS:
        X, y = load(folder, name)
        rows[name] = pd.DataFrame(Parallel(-1)(delayed(one_split)(X, y, k) for k in SEEDS)).mean()
    table = pd.DataFrame(rows).T
    table.loc["mean"] = table.mean()
    print(table.round(2).to_string())
