"""Test recall at equal precision: ConstrainedPrecisionRecall beside logistic regression.

For each set, half splits. The floors are the training precisions of logistic regression at 30%, 55%
and 80% recall. Each score is then cut where its test precision is the floor. The last column is the
test precision of our rules as delivered, less the floor.
"""

import numpy as np
import pandas as pd
from accuracy import SETS
from harness import data_folder, halves, load
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import precision_recall_curve

import roc_opt as ro

STARRED = [*SETS, "credit_data", "flchain", "mlc_churn", "hmda"]


def recall_at(scores: np.ndarray, y: np.ndarray, floor: float) -> float:
    precision, recall, _ = precision_recall_curve(y, scores)
    return 100 * recall[precision >= floor].max()


def one_split(X: np.ndarray, y: np.ndarray, seed: int) -> dict[str, float]:
    X, X_test, y, y_test = halves(X, y, seed)
    plain = LogisticRegression().fit(X, y)
    precision, recall, _ = precision_recall_curve(y, plain.decision_function(X))
    floors = np.minimum([precision[recall >= each].max() for each in (0.3, 0.55, 0.8)], 0.95)
    ours = ro.ConstrainedPrecisionRecall(floors, "sample").fit(X, y)
    theirs = np.mean([recall_at(plain.decision_function(X_test), y_test, q) for q in floors])
    scores = ours.scores(X_test).T
    found = np.mean([recall_at(each, y_test, q) for each, q in zip(scores, floors, strict=True)])
    delivered = np.nanmean(ours.evaluate_predictive(X_test, y_test).ppv - floors)
    return {"logistic recall": theirs, "gain": found - theirs, "precision − floor": 100 * delivered}


if __name__ == "__main__":
    folder, rows = data_folder(__doc__), {}
    for name in STARRED:
        X, y = load(folder, name)
        splits = 40 if len(y) < 1500 else 15 if len(y) < 12_000 else 3
        results = pd.DataFrame(one_split(X, y, seed) for seed in range(splits))
        rows[name] = {**results.mean(), "standard error": results["gain"].sem()}
    table = pd.DataFrame(rows).T
    table.loc["mean"] = table.mean()
    print(table.round(2).to_string())
