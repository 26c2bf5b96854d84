"""Whole curves beside the peers' loops, in one run on one thread, on standardised features.

The peers fit the same 25 weighted problems at l2 = 1e-3. "excess" is the worst relative amount by
which our objective lies above the peer's; below zero, ours is better at every weight.
"""

import warnings
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from harness import data_folder, halves, load, report, simulated, timed
from rehline import ReHLine
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC, LinearSVC

import roc_opt as ro

L2 = 1e-3
RIDGE = ro.Penalty(l2=L2)
WEIGHTS = np.linspace(0.02, 0.98, 25)
TALL_SETS = [
    *("adult", "bank", "bank_full", "credit_data", "credit_default", "flchain", "htru2", "magic"),
    *("mammography", "mlc_churn", "phoneme", "spambase"),
]
"""The public sets of 4,000 rows or more."""


def costs(y: np.ndarray, w: float) -> np.ndarray:
    return np.where(y == 1, 1 - w, w)


def sweep(model, X: np.ndarray, y: np.ndarray) -> list[tuple[np.ndarray, float]]:
    model.set_params(C=1 / (L2 * len(y)))
    fits = (model.fit(X, y, sample_weight=costs(y, w)) for w in WEIGHTS)
    return [(fit.coef_[0].copy(), fit.intercept_[0]) for fit in fits]


def rehline_sweep(X: np.ndarray, y: np.ndarray) -> list[tuple[np.ndarray, float]]:
    """Like LinearSVC, it takes the intercept as one more penalised column."""
    with_ones, rules = np.column_stack([X, np.ones(len(X))]), []
    for w in WEIGHTS:
        cost = costs(y, w)[None] / (L2 * len(y))
        model = ReHLine(U=-cost * (2 * y - 1), V=cost).fit(with_ones)
        rules.append((model.coef_[:-1], model.coef_[-1]))
    return rules


def row(job: str, peer: str, ours: float, theirs: float, **more: float) -> dict[str, object]:
    times = {"ours s": ours, "peer s": theirs, "times faster": theirs / ours}
    return {"job": job, "peer": peer} | times | more


def linear_curves(name: str, X: np.ndarray, y: np.ndarray) -> list[dict[str, object]]:
    peers = [
        ("hinge", "LinearSVC", lambda: sweep(LinearSVC(loss="hinge", random_state=0), X, y)),
        ("hinge", "ReHLine", lambda: rehline_sweep(X, y)),
        ("logistic", "LogisticRegression", lambda: sweep(LogisticRegression(), X, y)),
    ]
    rows = []
    for loss, peer, work in peers:
        curve = ro.WeightedROC(WEIGHTS, loss, penalty=RIDGE, standardize=False)
        (ours, _), (theirs, rules) = timed(lambda curve=curve: curve.fit(X, y)), timed(work)
        reached = [each.objective(*rule) for each, rule in zip(curve.problems_, rules, strict=True)]
        excess = (np.array([each.objective for each in curve.solutions_]) / reached - 1).max()
        rows.append(row(f"{loss} curve, {name}", peer, ours, theirs, excess=excess))
    return rows


def tuned_fit(X: np.ndarray, y: np.ndarray) -> dict[str, object]:
    ours, _ = timed(lambda: ro.ConstrainedROC([0.01, 0.05, 0.1, 0.2]).fit(X, y))
    theirs, _ = timed(lambda: LinearSVC(loss="hinge").fit(X, y))
    return row("default fit at 4 α, half of bank_full", "one LinearSVC", ours, theirs)


def kernel_curve(X, X_test, y, y_test) -> dict[str, object]:
    gamma = 1 / X.shape[1]
    curve = ro.WeightedROC(WEIGHTS, penalty=RIDGE, kernel="rbf", gamma=gamma)
    ours, _ = timed(lambda: curve.fit(X, y))
    options = {"C": 1 / (L2 * len(y)), "gamma": gamma}
    theirs, fits = timed(lambda: [SVC(**options).fit(X, y, costs(y, w)) for w in WEIGHTS], 1)
    called = np.column_stack([fit.decision_function(X_test) > 0 for fit in fits])
    peer = ro.RocCurve.from_decisions(y_test == 1, called)
    shortfall = (peer.tpr - curve.evaluate(X_test, y_test).tpr_at(peer.fpr)).max()
    return row("RBF curve, half of magic", "SVC", ours, theirs, tpr_shortfall=shortfall)


def correlated(rows: int, columns: int, groups: int, positive: int) -> tuple[np.ndarray, ...]:
    """Groups in a few hidden dimensions, as in tables of letters or pixels; some are positive."""
    rng, hidden = np.random.default_rng(0), 8
    group = rng.integers(groups, size=rows)
    means, spreads = rng.normal(size=(groups, hidden)), rng.uniform(0.4, 1.3, (groups, hidden))
    loadings = rng.normal(size=(hidden, columns)) * 0.75 ** np.arange(hidden)[:, None]
    X = (means[group] + spreads[group] * rng.normal(size=(rows, hidden))) @ loadings
    return np.round(3 * X + rng.normal(size=X.shape)), (group < positive).astype(int)


def tall_tables(folder: Path) -> Iterator[tuple[str, np.ndarray, np.ndarray]]:
    for name in TALL_SETS:
        yield name, *load(folder, name)
    yield "20,000 × 16, correlated", *correlated(20_000, 16, 26, 13)
    yield "6,400 × 36, correlated", *correlated(6400, 36, 6, 1)
    yield "4,000 × 5", *simulated(4000, 5)
    yield "20,000 × 20, 1% positive", *simulated(20_000, 20, 0.01)


def psi_curve(name: str, X: np.ndarray, y: np.ndarray) -> dict[str, object]:
    curve = ro.ConstrainedROC(loss="psi", penalty=RIDGE, standardize=False)
    ours, _ = timed(lambda: curve.fit(X, y))
    theirs, _ = timed(lambda: sweep(LinearSVC(loss="hinge", random_state=0), X, y))
    objective = np.mean([each.objective for each in curve.solutions_])
    return row(f"ψ curve, {name}", "LinearSVC", ours, theirs, mean_objective=objective)


if __name__ == "__main__":
    warnings.simplefilter("ignore")  # The peers often stop at their iteration limits.
    folder = data_folder(__doc__)
    for name in ("bank", "magic", "bank_full", "spambase", "credit_default"):
        X, y = load(folder, name)
        report(linear_curves(name, StandardScaler().fit_transform(X), y))
    tables = tall_tables(folder)
    report([psi_curve(name, StandardScaler().fit_transform(X), y) for name, X, y in tables])
    X, _, y, _ = halves(*load(folder, "bank_full"))
    report([tuned_fit(X, y)])
    report([kernel_curve(*halves(*load(folder, "magic")))])
