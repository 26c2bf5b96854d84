"""Point scores beside FasterRisk's: test TPR and processor seconds; and the time to a proof.

Five items of up to 5 points, on five stratified half splits of each set. The test TPR of a card's
totals is interpolated at FPR 0.05, 0.1 and 0.2. We fit a card for each of these from the raw table.
FasterRisk fits one, at its defaults, from cuts at the deciles, every category and every blank.
It needs an older NumPy, and so an interpreter of its own. Its answers are kept in the cache.
"""

import argparse
import os
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from harness import report
from sklearn.metrics import roc_curve
from sklearn.model_selection import train_test_split
from threadpoolctl import threadpool_limits

import roc_opt as ro

SETS = [
    *("pima", "heart_cleveland", "german_credit", "spambase", "phoneme", "magic"),
    *("mammography", "bank", "credit_data", "hmda", "flchain"),
]
ALPHAS, SEEDS = (0.05, 0.1, 0.2), range(5)


def split(folder: Path, name: str, seed: int) -> list:
    table = pd.read_csv(folder / f"{name}.csv.gz")
    y = table.pop("label").to_numpy() == 1
    return train_test_split(table, y, test_size=0.5, stratify=y, random_state=seed)


def decile_items(X: pd.DataFrame, X_test: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    both, items = pd.concat([X, X_test]), []
    for name, column in both.items():
        if column.dtype.kind in "biuf":
            cuts = X[name].quantile(np.arange(1, 10) / 10).unique()
            items += [column <= cut for cut in cuts]
        else:
            items += [column == level for level in X[name].dropna().unique()]
        items.append(column.isna())
    matrix = np.column_stack(items)
    matrix = matrix[:, np.ptp(matrix[: len(X)].astype(int), axis=0) > 0]
    return matrix[: len(X)], matrix[len(X) :]


def peer(python: Path, answer: Path, X: pd.DataFrame, X_test: pd.DataFrame, y: np.ndarray) -> dict:
    """FasterRisk's test scores and seconds."""
    if not answer.exists():
        answer.parent.mkdir(parents=True, exist_ok=True)
        items, test_items = decile_items(X, X_test)
        with tempfile.TemporaryDirectory() as folder:
            np.savez(given := f"{folder}/split.npz", items=items, test_items=test_items, positive=y)
            command = [python, Path(__file__).with_name("points_peer.py"), given, answer]
            one_thread = os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
            subprocess.run(command, check=True, env=one_thread, stdout=subprocess.DEVNULL)
    return dict(np.load(answer))


def tpr_at(alpha: float, scores: np.ndarray, y: np.ndarray) -> float:
    fpr, tpr, _ = roc_curve(y, scores)
    return 100 * float(np.interp(alpha, fpr, tpr))


def one_split(options: argparse.Namespace, name: str, seed: int) -> pd.Series:
    X, X_test, y, y_test = split(options.data, name, seed)
    theirs, rows = peer(options.python, options.cache / f"{name}-{seed}.npz", X, X_test, y), []
    for alpha in ALPHAS:
        start = time.process_time()
        model = ro.PointScoreClassifier(alpha, max_items=5, max_points=5).fit(X, y)
        seconds, delivered = time.process_time() - start, model.evaluate(X_test, y_test)
        rows.append(
            {
                "TPR": tpr_at(alpha, model.scores(X_test), y_test),
                "FasterRisk": tpr_at(alpha, theirs["scores"], y_test),
                "FPR/α": delivered.fpr[0] / alpha,
                "seconds": seconds,
                "FasterRisk's": float(theirs["seconds"]),
            }
        )
    return pd.DataFrame(rows).mean()


def proofs(folder: Path) -> None:
    """The best four of 40 items on 5,000 rows."""
    rows = []
    for name in ("magic", "phoneme", "mammography", "flchain", "credit_default"):
        table = pd.read_csv(folder / f"{name}.csv.gz").sample(5000, random_state=0)
        y = table.pop("label")
        items = decile_items(table, table.iloc[:0])[0]
        items = items[:, np.linspace(0, items.shape[1] - 1, 40).astype(int)]
        start = time.process_time()
        solution = ro.PointScoreProblem(items, y, alpha=0.1, max_items=4).solve()
        rows.append({"set": name, "status": solution.status, "s": time.process_time() - start})
    report(rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="folder of NAME.csv.gz files with a label column")
    parser.add_argument("python", type=Path, help="an interpreter that has FasterRisk")
    parser.add_argument("cache", type=Path, help="folder for FasterRisk's answers")
    parser.add_argument("--sets", nargs="+", default=SETS)
    options = parser.parse_args()
    with threadpool_limits(1):
        means = {
            name: pd.DataFrame(one_split(options, name, seed) for seed in SEEDS).mean()
            for name in options.sets
        }
        table = pd.DataFrame(means).T
        table.insert(2, "gain", table["TPR"] - table["FasterRisk"])
        table.loc["mean"] = table.mean()
        print(table.round(2).to_string(), end="\n\n")
        proofs(options.data)
