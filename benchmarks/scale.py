"""The default curve on many rows, and a study on two workers. The data are simulated."""

import tracemalloc

from harness import report, simulated, timed
from sklearn.ensemble import HistGradientBoostingClassifier

import roc_opt as ro


def many_rows(rows: int) -> dict[str, object]:
    X, y = simulated(rows, 50)
    seconds, _ = timed(lambda: ro.ConstrainedROC().fit(X, y), repeats=1)
    tracemalloc.start()
    ro.ConstrainedROC().fit(X, y)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return {"rows × 50": rows, "seconds": seconds, "peak with data, over data": 1 + peak / X.nbytes}


def beside_boosting(rows: int, columns: int) -> dict[str, object]:
    X, y = simulated(rows, columns)
    ours, peer = (
        timed(lambda model=model: model.fit(X, y))[0]
        for model in (ro.ConstrainedROC(), HistGradientBoostingClassifier(early_stopping=False))
    )
    return {"rows": rows, "ours s": ours, "boosting s": peer, "times as long": ours / peer}


def two_workers(rows: int, columns: int) -> dict[str, object]:
    X, y = simulated(rows, columns)
    one, two = (timed(lambda n=n: ro.study(X, y, specificity=0.95, n_jobs=n), 2)[0] for n in (1, 2))
    return {"study's rows": rows, "1 worker s": one, "2 workers s": two, "times faster": one / two}


if __name__ == "__main__":
    report([beside_boosting(300_000, 40)])
    report([many_rows(rows) for rows in (100_000, 1_000_000)])
    report([two_workers(500, 9), two_workers(20_000, 20)])
