"""The default constrained curve on many rows, and on two workers. The data are simulated."""

import tracemalloc

from harness import report, simulated, timed

import roc_opt as ro


def many_rows(rows: int) -> dict[str, object]:
    X, y = simulated(rows, 50)
    seconds, _ = timed(lambda: ro.ConstrainedROC().fit(X, y), repeats=1)
    tracemalloc.start()
    ro.ConstrainedROC().fit(X, y)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return {"rows × 50": rows, "seconds": seconds, "peak with data, over data": 1 + peak / X.nbytes}


def two_workers(name: str, estimator, rows: int, columns: int) -> dict[str, object]:
    X, y = simulated(rows, columns)
    (one, first), (two, second) = (
        timed(lambda n=n: estimator.set_params(n_jobs=n).fit(X, y).coef_) for n in (1, 2)
    )
    times = {"1 worker s": one, "2 workers s": two, "times faster": one / two}
    return (
        {"fit": name, "rows": rows, "columns": columns} | times | {"same": (first == second).all()}
    )


if __name__ == "__main__":
    report([many_rows(rows) for rows in (100_000, 1_000_000)])
    fits = {
        "default curve": ro.ConstrainedROC(),
        "default, 4 α": ro.ConstrainedROC([0.01, 0.05, 0.1, 0.2]),
    }
    sizes = [(10_000, 20), (100_000, 50), (5_000, 200)]
    report([two_workers(name, fit, *size) for name, fit in fits.items() for size in sizes])
