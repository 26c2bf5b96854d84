"""Badly scaled, outlying and degenerate data, on which a solve once went wrong."""

import numpy as np
import pytest
from samples import RIDGE, overlapping
from scipy.optimize import LinearConstraint

import roc_opt as ro
from roc_opt_solvers.backend import COLD
from roc_opt_solvers.choice import AutomaticBackend
from roc_opt_solvers.cvxpy_backend import CvxpyBackend
from roc_opt_solvers.direct import DirectBackend, quadratic
from roc_opt_solvers.result import Result, Settings, Status

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def with_outliers(seed, rows, features):
    X, y = overlapping(seed, rows, features)
    X[:3] *= 1e6
    return X, y


@pytest.mark.parametrize("loss", ["hinge", "logistic", "psi"])
def test_a_linear_row_of_tiny_entries_is_the_same_row(loss):
    X, y = overlapping(0)
    rows = [LinearConstraint(np.full((1, 4), size), size, size) for size in (1, 1e-10)]
    usual, tiny = (ro.WeightedProblem(X, y, 0.4, loss, RIDGE, constraints=r).solve() for r in rows)
    assert tiny.status == usual.status
    assert tiny.objective == pytest.approx(usual.objective)


@pytest.mark.parametrize("kind", [ro.ConstrainedROC, ro.CutoffROC, ro.WeightedROC])
def test_tuning_ignores_a_large_offset(kind):
    X, y = overlapping(1, rows=400)
    near, far = (kind([0.1, 0.3], standardize=False).fit(X + offset, y) for offset in (0, 1e9))
    np.testing.assert_allclose(far.coef_, near.coef_, rtol=1e-3, atol=1e-4)


@pytest.mark.parametrize("seed", range(3))
def test_tuning_takes_large_collinear_columns(seed):
    X, y = overlapping(seed)
    X = np.column_stack([X, X[:, 0]]) * 1e9
    curve = ro.ConstrainedROC([0.2], standardize=False).fit(X, y).train_curve_
    assert curve.tpr[0] > 0.2 >= curve.fpr[0]


@pytest.mark.parametrize("penalty", [ro.Penalty(l1=1), ro.Penalty(l2=100)])
def test_a_ppv_floor_is_met_under_a_strong_penalty(penalty):
    X, y = overlapping(2)
    curve = ro.ConstrainedPrecisionRecall([0.7], 0.5, penalty=penalty).fit(X, y).train_curve_
    assert curve.tpr[0] >= 0.7 * (curve.tpr[0] + curve.fpr[0]) > 0


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("loss", ["logistic", "squared_hinge"])
def test_newton_converges_among_outliers(seed, loss):
    problem = ro.WeightedProblem(*with_outliers(seed, 1000, 4), 0.5, loss, RIDGE)
    assert problem.solve(solver="direct").status == "optimal"


@pytest.mark.parametrize("seed", range(4))
def test_outliers_do_not_set_the_scale(seed):
    problem = ro.ConstrainedProblem(*with_outliers(seed, 30, 50), 0.1, "hinge", ro.Penalty(l1=0.01))
    solution = problem.solve()
    with np.errstate(invalid="ignore"):  # CVXPY's bound propagation multiplies 0 by ∞.
        least = problem.to_cvxpy().solve("HIGHS")
    assert (solution.status, solution.objective) == ("optimal", pytest.approx(least, abs=1e-6))


@pytest.mark.parametrize("seed", range(6))
def test_optimal_is_not_claimed_short_of_zero_on_huge_columns(seed):
    X, y = overlapping(seed, 30, 50)
    row, penalty = LinearConstraint(np.full((1, 50), 1e9), 1, 1), ro.Penalty(l2=1e-2, l1=1e-3)
    problem = ro.WeightedProblem(1e9 * X, y, 1.0, "hinge", penalty, constraints=row)
    solution = problem.solve(solver="direct")
    assert solution.status != "optimal" or solution.objective < 1e-6


def test_a_newton_step_uphill_is_not_convergence(monkeypatch):
    monkeypatch.setattr(quadratic, "constrained_step", lambda program, point, slope, *_: slope)
    problem = ro.WeightedProblem(*overlapping(0), 0.5, "logistic", bounds=(-5, 5))
    assert problem.solve(solver="direct").status == "inaccurate"


def test_a_better_rule_in_hand_refutes_the_second_backend(monkeypatch):
    program = ro.WeightedProblem(*overlapping(0), 0.5, "logistic").statement.program()
    best = DirectBackend().solve(program, COLD, Settings())
    unproven = Result(Status.ITERATION_LIMIT, best.point, best.objective)
    wrong = Result(Status.OPTIMAL, 0 * best.point, program.objective(0 * best.point))
    monkeypatch.setattr(DirectBackend, "_solve", lambda *_: unproven)
    monkeypatch.setattr(CvxpyBackend, "_solve", lambda *_: wrong)
    result = AutomaticBackend().solve(program, COLD, Settings())
    assert (result.status, result.objective) == (Status.ITERATION_LIMIT, best.objective)
