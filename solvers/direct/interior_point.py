"""A dense primal-dual interior-point method (Mehrotra's) for the quadratic program

    minimise ½ θᵀQθ + qᵀθ + costᵀξ
    subject to  A θ + ξ − s = target,    loads ξ + r = budgets,    ξ, s, r ≥ 0.

The first ``n_soft`` rows have a shortfall ξ; the others are hard. The slacks and their duals
are eliminated by hand, which leaves one Cholesky factor of the size of θ for each iteration.

Slacks are stacked as (s, ξ, r) and duals as (u, v, λ). Without a budget, pass one row of zero loads
and a budget of 1. Numba compiles this module, so it is imported late and written in loops.
"""

import numpy as np
from numba import objmode

from ..arrays import Floats
from ..compiling import compiled
from ..result import Settings
from .smooth import gram

MAX_ITERATIONS = 100
TARGET_ERROR = 1e-10
STEP_SHARE = 0.995
LEAK_SHARE = 0.1
LARGE_PRODUCTS, ROW_PRODUCTS = 2 * 10**7, 2000
"""An iteration of more products than this watches the deadline. A row's own loops count too."""


@compiled(error_model="numpy")
def interior_point(
    Q: Floats,
    q: Floats,
    A: Floats,
    target: Floats,
    cost: Floats,
    loads: Floats,
    budgets: Floats,
    start: Floats,
    prices: Floats,
    constant: float,
    deadline: float,
) -> tuple[Floats, Floats, float, float]:
    """The best θ, its duals, its duality gap, and its largest relative residual.

    ``start`` and ``prices`` are guesses at θ and λ; ``constant`` completes the objective.
    """
    m, d, n_soft = len(target), len(q), len(cost)
    first, n_budgets = m + n_soft, len(budgets)
    pairs = first + n_budgets
    theta = start.copy()
    slack, dual = _central_start(A @ theta, target, cost, loads, budgets, prices)
    d_slack, d_dual, goal = np.zeros(pairs), np.zeros(pairs), np.zeros(pairs)
    scaling, coupling, push = np.zeros(m), np.zeros((n_budgets, m)), np.zeros(m)
    budget_error, spent = np.zeros(n_budgets), np.zeros(n_budgets)
    row_error, cost_error, free_shortfall = np.zeros(m), np.zeros(n_soft), np.zeros(n_soft)
    is_large = (m + d) * (d * d + ROW_PRODUCTS) > LARGE_PRODUCTS
    scaled = np.zeros((0 if is_large else m, d))
    best, best_dual, best_gap, best_error = theta.copy(), dual.copy(), np.inf, np.inf
    stalled, doubt = 0, 0.0

    for _ in range(MAX_ITERATIONS):
        # Residuals of the optimality conditions.
        fitted, q_theta, residual = A @ theta, Q @ theta, dual[:m] @ A
        objective, gap, error, size = constant, (slack * dual).sum(), 0.0, 1.0
        for k in range(n_budgets):
            budget_error[k] = budgets[k] - slack[first + k]
        for j in range(d):
            objective += theta[j] * (0.5 * q_theta[j] + q[j])
            size = max(size, abs(q_theta[j]), abs(q[j]))
        for i in range(m):
            row_error[i] = target[i] - fitted[i] + slack[i]
            size = max(size, dual[i])
            if i < n_soft:
                objective += cost[i] * slack[m + i]
                row_error[i] -= slack[m + i]
                cost_error[i] = cost[i] - dual[i] - dual[m + i]
                for k in range(n_budgets):
                    budget_error[k] -= loads[k, i] * slack[m + i]
                    cost_error[i] += dual[first + k] * loads[k, i]
                error = max(error, abs(cost_error[i]) / (1 + dual[i] + dual[m + i]))
            error = max(error, abs(row_error[i]) / (1 + abs(fitted[i])))
        for j in range(d):
            residual[j] -= q_theta[j] + q[j]
            error = max(error, abs(residual[j]) / size)
        for k in range(n_budgets):
            error = max(error, abs(budget_error[k]) / (1 + budgets[k]))
        error = max(error, gap / (1 + abs(objective)))

        if not np.isfinite(gap + objective):  # An infeasible program diverges.
            break
        stalled += 1
        if error < best_error:
            # Small dual residuals still widen the gap if the point is far out.
            leak = abs(residual @ theta) + abs((cost_error * slack[m:first]).sum())
            best, best_dual = theta.copy(), dual.copy()
            best_gap, best_error = gap + leak, error
            stalled, doubt = 0, LEAK_SHARE * leak / (1 + abs(objective))
        if error < TARGET_ERROR or (stalled > 2 and best_error < 1e-7):
            break

        # The normal matrix Q + AᵀDA, and the term of low rank that the budget rows leave.
        stiffness = np.zeros((n_budgets, n_budgets))
        for k in range(n_budgets):
            stiffness[k, k] = slack[first + k] / dual[first + k]
        for i in range(m):
            give = slack[m + i] / dual[m + i] if i < n_soft else 0.0
            scaling[i] = 1 / (give + slack[i] / dual[i])
            if i < n_soft:
                for k in range(n_budgets):
                    coupling[k, i] = scaling[i] * give * loads[k, i]
                    for j in range(n_budgets):
                        stiffness[k, j] += coupling[k, i] * loads[j, i] * slack[i] / dual[i]
        tie, softness = coupling @ A, _inverse(stiffness)
        soft_tie = softness @ tie
        if is_large:
            with objmode(normal="float64[:, ::1]", is_late="boolean"):
                normal, is_late = _large_product(A, scaling, deadline)
            if is_late:
                break
        else:
            for i in range(m):
                for j in range(d):
                    scaled[i, j] = scaling[i] * A[i, j]
            normal = A.T @ scaled
        low_rank = tie.T @ soft_tie
        for j in range(d):
            for k in range(d):
                normal[j, k] += Q[j, k] + low_rank[j, k]
        factor = _cholesky(normal)

        length = 0.0
        for correcting in range(2):
            centre = 0.0
            if correcting:
                reached = 0.0
                for i in range(pairs):
                    reached += (slack[i] + length * d_slack[i]) * (dual[i] + length * d_dual[i])
                centre = (reached / gap) ** 3 * gap / pairs
            # After a short predictor its second-order term is a poor guide.
            trust = min(1.0, 2 * length)
            for i in range(pairs):
                goal[i] = centre - slack[i] * dual[i] - trust * d_slack[i] * d_dual[i]

            for k in range(n_budgets):
                spent[k] = goal[first + k] / dual[first + k] - budget_error[k]
            for i in range(m):
                wanted = row_error[i] + goal[i] / dual[i]
                if i < n_soft:
                    free_shortfall[i] = (goal[m + i] - slack[m + i] * cost_error[i]) / dual[m + i]
                    wanted -= free_shortfall[i]
                    for k in range(n_budgets):
                        spent[k] += loads[k, i] * free_shortfall[i] + coupling[k, i] * wanted
                push[i] = scaling[i] * wanted
            d_theta, tied = push @ A, spent @ soft_tie
            for j in range(d):
                d_theta[j] += residual[j] + tied[j]
            _substitute(factor, d_theta)

            moved, d_price = A @ d_theta, softness @ (spent - tie @ d_theta)
            for k in range(n_budgets):
                d_dual[first + k] = d_price[k]
            for i in range(m):
                d_dual[i] = push[i] - scaling[i] * moved[i]
                if i < n_soft:
                    charged = cost_error[i]
                    for k in range(n_budgets):
                        d_dual[i] += coupling[k, i] * d_price[k]
                        charged += loads[k, i] * d_price[k]
                    d_dual[m + i] = charged - d_dual[i]
            steepest = STEP_SHARE
            for i in range(pairs):
                d_slack[i] = (goal[i] - slack[i] * d_dual[i]) / dual[i]
                steepest = max(steepest, -d_slack[i] / slack[i], -d_dual[i] / dual[i])
            length = STEP_SHARE / steepest

        for j in range(d):
            theta[j] += length * d_theta[j]
        for i in range(pairs):
            slack[i] += length * d_slack[i]
            dual[i] += length * d_dual[i]
    return best, best_dual, best_gap, max(best_error, doubt)


def _large_product(A: Floats, scaling: Floats, deadline: float) -> tuple[Floats, bool]:
    """AᵀDA, and whether time ran out. Numba has neither a symmetric product nor a clock."""
    settings, on_axis = Settings(deadline), np.count_nonzero(A, axis=1) == 1
    product = gram(A, scaling, ~on_axis, settings)[:-1, :-1].copy()
    # A bound or an l1 term adds only to the diagonal.
    np.einsum("jj->j", product)[:] += scaling[on_axis] @ A[on_axis] ** 2
    return product, settings.expired


@compiled(error_model="numpy")
def _central_start(
    fitted: Floats, target: Floats, cost: Floats, loads: Floats, budgets: Floats, prices: Floats
) -> tuple[Floats, Floats]:
    """Slacks and duals whose products are all equal, and which satisfy every soft row."""
    m, n_soft = len(target), len(cost)
    slack, dual = np.zeros(m + n_soft + len(budgets)), np.zeros(m + n_soft + len(budgets))
    charge, left = cost.copy(), budgets.copy()
    logarithm = 0.0
    for i in range(n_soft):
        for k in range(len(budgets)):
            charge[i] += prices[k] * loads[k, i]
            left[k] -= loads[k, i] * max(target[i] - fitted[i], 0.0)
        logarithm += np.log(charge[i] * (1e-3 + abs(target[i] - fitted[i])))
    product = np.exp(logarithm / max(n_soft, 1))

    for i in range(m):
        short = target[i] - fitted[i]
        if i < n_soft:
            full = charge[i]
            force = full * abs(short)
            nearer = product / full * (1 + 2 * product / (np.hypot(force, 2 * product) + force))
            slack[i], slack[m + i] = nearer + max(-short, 0.0), nearer + max(short, 0.0)
        else:
            slack[i] = abs(short) + np.sqrt(product)
    for k in range(len(budgets)):
        slack[m + n_soft + k] = max(left[k], product / prices[k])
    for i in range(len(slack)):
        dual[i] = product / slack[i]
    return slack, dual


@compiled(error_model="numpy")
def _cholesky(matrix: Floats) -> Floats:
    """The lower factor, with the least ridge that lets a singular matrix through."""
    ridge = 1e-15
    while ridge < 1:
        for j in range(len(matrix)):
            matrix[j, j] += ridge * matrix[j, j] + ridge
        try:
            return np.ascontiguousarray(np.linalg.cholesky(matrix))
        except Exception:
            ridge *= 100
    return np.full(matrix.shape, np.nan)


@compiled(error_model="numpy")
def _inverse(matrix: Floats) -> Floats:
    """Of a small positive definite matrix, whose diagonal may span many orders of size."""
    n = len(matrix)
    scale, inverse = np.zeros(n), np.zeros((n, n))
    for j in range(n):
        scale[j] = 1 / np.sqrt(matrix[j, j])
        for k in range(j + 1):
            matrix[j, k] *= scale[j] * scale[k]
            matrix[k, j] = matrix[j, k]
    factor = _cholesky(matrix)
    for j in range(n):
        inverse[j, j] = scale[j]
        _substitute(factor, inverse[j])
        for k in range(n):
            inverse[j, k] *= scale[k]
    return inverse


@compiled(error_model="numpy")
def _substitute(factor: Floats, x: Floats) -> None:
    """Overwrite x with (L Lᵀ)⁻¹ x."""
    for j in range(len(x)):
        for k in range(j):
            x[j] -= factor[j, k] * x[k]
        x[j] /= factor[j, j]
    for j in range(len(x) - 1, -1, -1):
        x[j] /= factor[j, j]
        for k in range(j):
            x[k] -= factor[j, k] * x[j]
