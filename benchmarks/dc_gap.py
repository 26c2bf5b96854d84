"""How far the DC rule is from the proven optimum, on small random problems in rates.

    python benchmarks/dc_gap.py [PROBLEMS]

Figures are points of the true objective on the problem's own rows.
"""

import sys

import numpy as np
import pandas as pd
from joblib import Parallel, delayed

import roc_opt as ro
from roc_opt.rates import call_rate, fpr, ppv, tnr, tpr

SECONDS = 5


def draw(seed: int) -> tuple[str, ro.RateProblem]:
    rng = np.random.default_rng(seed)
    rows, columns = rng.integers(24, 61), rng.integers(1, 4)
    y, young = np.arange(rows) < 0.4 * rows, np.arange(rows) % 2 == 0
    X = rng.normal(size=(rows, columns)) + np.outer(y, rng.uniform(0, 1.5, columns))
    X = [X, np.exp(X), np.round(2 * X)][rng.integers(3)]
    cap, gap = rng.uniform(0.05, 0.3), abs(tpr(young) - tpr(~young)) <= 0.1
    problems = {
        "one cap": (tpr(), fpr() <= cap),
        "two caps": (tpr(), [fpr(young) <= cap, fpr(~young) <= cap / 2]),
        "alerts": (tpr(value=rng.lognormal(size=rows)), call_rate() <= cap),
        "gap": (tpr() + tnr(), gap),
        "cap and gap": (tpr(), [fpr() <= cap, gap]),
        "precision": (tpr(), ppv() >= 1 - cap),
        "sensitivity": (tnr(), tpr() >= 1 - cap),
    }
    goal, limits = problems[kind := list(problems)[seed % len(problems)]]
    return kind, ro.RateProblem(X, y, maximize=goal, subject_to=limits)


def compare(seed: int) -> dict[str, object]:
    kind, problem = draw(seed)
    local, exact = problem.solve("dc"), problem.solve("milp", time_limit=SECONDS)
    short = 100 * (exact.value - (local.value or 0.0)) if exact.status == "optimal" else np.nan
    return {"kind": kind, "short": short, "seconds": local.seconds}


if __name__ == "__main__":
    seeds = range(int(sys.argv[1]) if sys.argv[1:] else 210)
    found = pd.DataFrame(Parallel(-1)(map(delayed(compare), seeds))).dropna()
    table = pd.concat([found, found.assign(kind="all")]).groupby("kind", sort=False)
    print(table.agg({"short": ["count", "mean", "max"], "seconds": "median"}).round(2))
