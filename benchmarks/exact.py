"""The exact methods: time to a proof, a plain big-M model, and how far the DC rule falls short."""

from functools import partial

import numpy as np
from harness import data_folder, load, report, timed
from scipy.optimize import Bounds, LinearConstraint, milp

import roc_opt as ro

ALPHA = 0.1
PLAIN_SECONDS = 30
PLAIN_MARGIN = 1e-4
TARGET_SECONDS = {(10_000, 2): 1, (2_000, 3): 1, (1_000, 4): 2, (1_000, 5): 10}
MARKERS = {
    "pancreas": ["ca199", "ca125"],
    "dmd": ["CK", "H", "PK", "LD"],
    "asah": ["s100b", "ndka", "age"],
    "pima": ["glucose", "bmi", "age"],
}


def gaussian_problem(rows, features):
    """Two unit Gaussians whose means are one deviation apart."""
    rng = np.random.default_rng(0)
    y = rng.random(rows) < 0.5
    X = rng.normal(size=(rows, features)) + y[:, None] / np.sqrt(features)
    return ro.ConstrainedProblem(X, y, ALPHA, "zero_one")


def plain_big_m(problem):
    """The textbook model on SciPy's HiGHS: |β|, |b| ≤ 1 and one binary a row."""
    rows = np.c_[problem.X, np.ones(len(problem.X))] * problem.y[:, None]
    none, positive = np.zeros(rows.shape[1]), problem.y > 0
    big_m = np.diag(abs(rows).sum(axis=1) + PLAIN_MARGIN)
    binary = np.r_[none, np.ones(len(rows))]
    return milp(
        np.r_[none, positive / positive.sum()],
        integrality=binary,
        bounds=Bounds(binary - 1, 1),
        constraints=[
            LinearConstraint(np.c_[rows, big_m], lb=PLAIN_MARGIN),
            LinearConstraint(np.r_[none, ~positive], ub=ALPHA * (~positive).sum()),
        ],
        options={"time_limit": PLAIN_SECONDS},
    )


def time_to_proof():
    for (rows, features), target in TARGET_SECONDS.items():
        seconds, solution = timed(gaussian_problem(rows, features).solve)
        size = f"{rows:,} × {features}"
        yield {"size": size, "status": solution.status, "seconds": seconds, "target": target}


def against_plain_big_m():
    for features in 2, 3:
        problem = gaussian_problem(200, features)
        plain_seconds, plain = timed(partial(plain_big_m, problem), repeats=1)
        status = "optimal" if plain.success else "time_limit"
        runs = [("plain big-M", status, plain.fun, plain.mip_dual_bound, plain_seconds)]
        for formulation, solver in ("search", "auto"), ("milp", "pyomo:highs"):
            seconds, found = timed(partial(problem.solve, formulation, solver, PLAIN_SECONDS))
            runs.append((formulation, found.status, found.objective, found.bound, seconds))
        for run in runs:
            row = dict(zip(["method", "status", "objective", "bound", "seconds"], run, strict=True))
            yield {"size": f"200 × {features}", **row, "times faster": plain_seconds / run[-1]}


def real_curves(folder):
    """The gaps are in points of training TPR, over the default grid of α."""
    for name, columns in MARKERS.items():
        X, y = load(folder, name, columns)
        seconds, exact = timed(
            partial(ro.ConstrainedROC(loss="zero_one", penalty=None).fit, X, y), repeats=1
        )
        proven = sum(solution.status == "optimal" for solution in exact.solutions_)
        row = {"data": name, "rows": len(X), "proven": f"{proven}/{len(exact.solutions_)}"}
        row["seconds"] = seconds
        for label, model in {
            "dc": ro.ConstrainedROC(loss="zero_one", formulation="dc", penalty=None),
            "psi": ro.ConstrainedROC(loss="psi", penalty=ro.Penalty(l2=1e-3)),
        }.items():
            gap = 100 * (exact.train_curve_.tpr - model.fit(X, y).train_curve_.tpr)
            row |= {f"{label} mean gap": gap.mean(), f"{label} worst gap": gap.max()}
        yield row


if __name__ == "__main__":
    folder = data_folder(__doc__)
    gaussian_problem(50, 2).solve()  # Numba compiles or loads its loops.
    report(list(time_to_proof()))
    report(list(against_plain_big_m()))
    report(list(real_curves(folder)))
