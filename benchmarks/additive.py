"""Additive and pairwise rules beside logistic regression and three kinds of boosting.

Each rule's threshold is set so that its test FPR is α, and its test TPR is averaged over four α.
The table gives points above logistic regression, the processor seconds of one fit, and the test
FPR of our rules as delivered, over α. Two peers need the catboost and interpret-core packages.
"""

import argparse
import time
from itertools import islice
from pathlib import Path

import pandas as pd
from accuracy import ALPHAS, tpr_at
from peers import PEERS, SETS, peer_scores, splits
from threadpoolctl import threadpool_limits

import roc_opt as ro

KERNELS = ("additive", "pairwise")


def one_split(split: list, peers: list[str], cache: Path, tag: str) -> dict[tuple[str, str], float]:
    X, X_test, y, y_test = split
    found = {peer: peer_scores(peer, split, cache / f"{peer}-{tag}.npz") for peer in peers}
    row = {}
    for kernel in KERNELS:
        start = time.process_time()
        ours = ro.ConstrainedROC(ALPHAS, kernel=kernel).fit(X, y)
        seconds = time.process_time() - start
        found[kernel] = ours.scores(X_test), seconds
        delivered = ours.evaluate(X_test, y_test).fpr / ALPHAS
        row |= {(f"{kernel} FPR/α", str(a)): r for a, r in zip(ALPHAS, delivered, strict=True)}
    tpr = {name: 100 * tpr_at(scores, y_test).mean() for name, (scores, _) in found.items()}
    gains = {("points", name): tpr[name] - tpr["logistic"] for name in found if name != "logistic"}
    return gains | {("seconds", name): seconds for name, (_, seconds) in found.items()} | row


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="folder of NAME.csv.gz files with a label column")
    parser.add_argument("cache", type=Path, help="folder that keeps the peers' scores and times")
    parser.add_argument("--sets", nargs="+", default=SETS)
    parser.add_argument("--splits", type=int, default=10, help="the most splits of a set")
    parser.add_argument("--seed", type=int, default=0, help="that of the first split")
    parser.add_argument("--without-explainable", action="store_true")
    given = parser.parse_args()
    given.cache.mkdir(exist_ok=True)
    peers = [peer for peer in PEERS if not (given.without_explainable and peer == "explainable")]
    rows = {}
    for name in given.sets:
        chosen = enumerate(islice(splits(given.data, name, given.seed), given.splits), given.seed)
        results = [one_split(split, peers, given.cache, f"{name}-{k}") for k, split in chosen]
        rows[name] = pd.DataFrame(results).mean()
    table = pd.DataFrame(rows).T
    table.columns = pd.MultiIndex.from_tuples(table.columns)
    table = pd.concat([table, table.agg(["mean", "median", "min", "sum"])])
    print(table.round(2).to_string())


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
