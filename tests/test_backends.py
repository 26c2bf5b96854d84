import numpy as np
import pytest
from joblib import Parallel, delayed
from samples import RIDGE, overlapping
from scipy.optimize import approx_fprime

import roc_opt as ro
from roc_opt.rates import fnr, fpr, tnr, tpr
from roc_opt_solvers.backend import COLD, recounted
from roc_opt_solvers.choice import choose_backend
from roc_opt_solvers.direct.smooth import SmoothFunction
from roc_opt_solvers.intercept import InterceptSearch, best_intercept
from roc_opt_solvers.program import Kind
from roc_opt_solvers.result import Result, Settings, Status


def test_the_backends_that_install_with_the_package():
    assert {"direct", "cvxpy:clarabel", "pyomo:highs"} <= set(ro.available_solvers())


@pytest.mark.parametrize(
    ("solver", "loss", "cause"),
    [
        ("pyomo:highs", "logistic", "cannot solve this exponential cone model.*cvxpy:clarabel"),
        ("cvxpy:clarabel", "sigmoid", "cannot solve this NLP model.*direct"),
        ("cvxpy:mosek", "hinge", r"not installed \(pip install mosek\).*cvxpy:clarabel"),
        ("pyomo:nonesuch", "hinge", "unknown or not installed.*pyomo:highs"),
        ("cvxpy:nonesuch", "hinge", "unknown or not installed.*pyomo:highs"),
        ("highs", "hinge", "Unknown solver 'highs'.*pyomo:highs"),
    ],
)
def test_a_missing_or_unfit_backend_names_one_that_would_do(solver, loss, cause):
    with pytest.raises(ro.RocOptError, match=cause):
        ro.WeightedProblem(*overlapping(0), 0.5, loss, RIDGE).solve(solver=solver)


def test_nothing_prints_unless_asked(capfd):
    problem = ro.ConstrainedProblem(*overlapping(0, 60), 0.2, "psi", RIDGE)
    for solver in ro.available_solvers():
        if solver.endswith(("direct", "clarabel", "highs", "scip")):
            problem.solve(solver=solver)
    assert capfd.readouterr() == ("", "")
    problem.solve(solver="cvxpy:clarabel", verbose=True)
    assert "clarabel" in "".join(capfd.readouterr()).lower()


def test_pyomo_solves_in_threads_do_not_deadlock():
    problems = [ro.WeightedProblem(*overlapping(seed, 80), 0.4, penalty=RIDGE) for seed in range(6)]
    solve = delayed(lambda problem: problem.solve(solver="pyomo:highs").objective)
    objectives = Parallel(3, prefer="threads", timeout=60)(map(solve, problems))
    np.testing.assert_allclose(objectives, [each.solve().objective for each in problems], atol=1e-6)


def test_highs_solves_a_hinge_too_large_for_its_qp_solver():
    problem = ro.WeightedProblem(*overlapping(1, 4000, 8), 0.4, penalty=RIDGE)
    solution = problem.solve(solver="pyomo:highs")
    assert solution.status == "optimal"
    assert solution.objective == pytest.approx(problem.solve().objective, abs=1e-7)


def test_a_claim_that_a_recount_refutes_is_dropped():
    program = ro.WeightedProblem(*overlapping(0)).statement.program()
    result = recounted(Result(Status.OPTIMAL, np.zeros(5), objective=0.0, bound=0.0), program)
    assert (result.status, result.objective, result.bound) == (
        "inaccurate",
        pytest.approx(0.5),
        None,
    )


def test_highs_out_of_time_does_not_pass_off_zeros():
    program = ro.ConstrainedProblem(*overlapping(0, 3000, 20), 0.1, "hinge").statement.program()
    result = choose_backend("cvxpy:highs", Kind.LP).solve(program, COLD, Settings(deadline=0.0))
    assert result.status == "time_limit"
    assert result.point is None or program.violation(result.point) < 1e-6


@pytest.mark.parametrize("loss", ["psi", "sigmoid", "hinge", "logistic", "exponential"])
@pytest.mark.parametrize("guess", [-1e6, 0, 1e6])
def test_the_intercept_is_the_largest_that_the_budget_allows(loss, guess):
    X, y = overlapping(2, ties=True)
    for alpha in (0.1, 0.5, 1e-4):
        program = ro.ConstrainedProblem(X, y, alpha, loss).statement.program()
        point = np.array([3.0, -7, 0, 2, 0])
        point[-1] = InterceptSearch(program)(X @ point[:-1], guess)
        assert program.violation(point) <= 1e-12
        assert program.violation(point + np.eye(5)[-1] * 1e-6) > 0


@pytest.mark.parametrize("kind", [ro.WeightedProblem, ro.ConstrainedProblem])
@pytest.mark.parametrize("loss", ["sigmoid", "logistic", "exponential"])
def test_derivatives_match_finite_differences(kind, loss):
    X, y = overlapping(3)
    function = SmoothFunction(kind(X, y, 0.3, loss, RIDGE).statement.program())

    def at(point):
        return function.at(point, X @ point[:-1])

    here = at(np.array([0.5, -0.3, 0.2, 0.1, 0.0]))
    slope = approx_fprime(here.point, lambda point: at(point).objective, 1e-7)
    np.testing.assert_allclose(here.gradient, slope, atol=1e-5)
    bend = approx_fprime(here.point, lambda point: at(point).gradient, 1e-6)
    np.testing.assert_allclose(np.subtract(*here.curvatures())[:4, :4], bend[:4, :4], atol=2e-3)


@pytest.mark.parametrize("loss", ["psi", "sigmoid", "hinge"])
@pytest.mark.parametrize("side", [1, -1])
def test_under_several_caps_the_intercept_spends_the_tightest(loss, side):
    X, y = overlapping(2)
    gain, harm = (tpr, fpr) if side == 1 else (tnr, fnr)
    caps = [harm(X[:, 0] > 0) <= 0.3, harm(X[:, 0] <= 0) <= 0.1, harm() <= 1]
    problem = ro.RateProblem(X, y, maximize=gain(), subject_to=caps, loss=loss)
    program, point = problem.statement.row_program(), np.array([3.0, -7, 0, 2, 0])
    point[-1] = best_intercept(program, X @ point[:-1], 0.0)
    assert program.violation(point) <= 1e-12
    assert program.violation(point + side * np.eye(5)[-1] * 1e-6) > 0


@pytest.mark.parametrize("loss", ["psi", "sigmoid"])
def test_out_of_time_a_budget_that_cannot_bind_calls_every_case_at_a_modest_intercept(loss):
    X, y = overlapping(2)
    solution = ro.ConstrainedProblem(X, y, 1.0, loss, RIDGE).solve(time_limit=1e-9)
    assert (solution.decision_function(X[y == 1]) > 0).all()
    assert solution.intercept < 100
