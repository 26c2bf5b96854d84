"""A ψ curve beside the textbook DC algorithm, at l2 = 1e-3 on half of each set, one thread each.

The baseline starts each α from scikit-learn's logistic regression with its largest feasible
intercept. Each step is a fresh CVXPY problem on all rows, solved by Clarabel, until the objective
falls by less than 1e-5 or for 50 steps. Times are for one α: our curve's time over its points.
"""

import cvxpy as cp
import numpy as np
from harness import data_folder, halves, load, report, timed
from scipy.optimize import brentq
from sklearn.linear_model import LogisticRegression

import roc_opt as ro

L2 = 1e-3
ALPHAS = [0.01, 0.02, 0.05, 0.1, 0.2, 0.3, 0.5, 0.7]
BASELINE_ALPHAS = {"bank": ALPHAS, "magic": ALPHAS, "bank_full": [0.05]}


def psi(z: np.ndarray) -> np.ndarray:
    return np.clip(1 - z, 0, 1)


def textbook(X: np.ndarray, y: np.ndarray, alpha: float) -> float:
    """The objective that the baseline reaches."""
    P, N = X[y == 1], X[y == 0]
    coef = LogisticRegression().fit(X, y).coef_[0]
    scores = N @ coef
    b = brentq(lambda b: psi(-scores - b).mean() - alpha, -scores.max() - 2, -scores.min() + 2)
    objective = psi(P @ coef + b).mean() + L2 / 2 * coef @ coef
    for _ in range(50):
        kept_P, kept_N = P[P @ coef + b >= 0], N[N @ coef + b <= 0]
        beta, intercept = cp.Variable(X.shape[1]), cp.Variable()
        miss = cp.sum(cp.pos(1 - kept_P @ beta - intercept)) / len(P)
        spent = cp.sum(cp.pos(1 + kept_N @ beta + intercept)) + len(N) - len(kept_N)
        step = cp.Problem(
            cp.Minimize(miss + L2 / 2 * cp.sum_squares(beta)), [spent <= alpha * len(N)]
        )
        step.solve("CLARABEL")
        coef, b, before = beta.value, float(intercept.value), objective
        objective = psi(P @ coef + b).mean() + L2 / 2 * coef @ coef
        if before - objective < 1e-5:
            break
    return objective


def compare(name: str, X: np.ndarray, y: np.ndarray) -> list[dict[str, object]]:
    alphas, rows = BASELINE_ALPHAS[name], []
    theirs, reached = timed(lambda: [textbook(X, y, alpha) for alpha in alphas], repeats=1)
    for solver in ["auto", "pyomo:highs"] if name == "magic" else ["auto"]:
        curve = ro.ConstrainedROC(ALPHAS, "psi", penalty=ro.Penalty(l2=L2), solver=solver)
        ours, _ = timed(lambda curve=curve: curve.fit(X, y))
        excess = [curve.solutions_[ALPHAS.index(a)].objective for a in alphas] - np.array(reached)
        seconds = {"baseline s": theirs / len(alphas), "ours s": ours / len(ALPHAS)}
        speed = {"times faster": seconds["baseline s"] / seconds["ours s"]}
        quality = {"objective, mean change": excess.mean(), "worst": excess.max()}
        rows.append({"data": name, "solver": solver} | seconds | speed | quality)
    return rows


if __name__ == "__main__":
    folder = data_folder(__doc__)
    for name in BASELINE_ALPHAS:
        X, _, y, _ = halves(*load(folder, name))
        report(compare(name, X, y))
