import itertools
from dataclasses import replace

import highspy
import numpy as np
import pyomo.environ as pyo
import pytest
from brute_force import (
    attainable,
    least_miss_rate,
    least_miss_rate_at_ratio,
    least_weighted_error,
)
from scipy.optimize import LinearConstraint, linprog
from test_direction_search import gaussian, small_case

import roc_opt as ro
from roc_opt.errors import TooLargeError
from roc_opt.problems import heuristic, milp
from roc_opt_solvers.pyomo_backend import PyomoBackend
from roc_opt_solvers.result import Result

LASSO = ro.Penalty(l1=0.02)


def installed(solver):
    missing = solver not in ro.available_solvers()
    return pytest.param(solver, marks=pytest.mark.skipif(missing, reason=f"{solver} is missing"))


HIGHS, SCIP, GLPK = map(installed, ["pyomo:highs", "pyomo:scip", "pyomo:glpk"])


def zero_one_case(seed):
    """A small problem with each goal in turn, and its optimum by enumeration."""
    X, y, weight, options = small_case(seed)
    weight = weight / weight[weight > 0].mean()  # As min_calls counts them.
    outcomes, signs = attainable(X, y, weight, **options), options["signs"]
    shared = {"loss": "zero_one", "sample_weight": weight, "max_features": options["max_features"]}
    if signs is not None:
        shared["bounds"] = np.where(signs > 0, 0, -2), np.where(signs < 0, 0, np.inf)
    rate = (0, 0.1, 0.25, 0.5, 0.7)[seed % 5]
    if seed % 3 == 0:
        return ro.ConstrainedProblem(X, y, rate, **shared), least_miss_rate(outcomes, rate)
    if seed % 3 == 1:
        return ro.WeightedProblem(X, y, rate, **shared), least_weighted_error(outcomes, rate)
    ratio, calls = [(1.5, 1), (1.2, 6), (2, 4), (4, 1)][seed % 4]
    floor = {"min_ppv": ratio / (1 + ratio), "prevalence": 0.5, "min_calls": calls}
    optimum = least_miss_rate_at_ratio(outcomes, ratio, calls)
    return ro.ConstrainedProblem(X, y, **floor, **shared), optimum


def assert_proves(solution, optimum):
    assert solution.objective == pytest.approx(optimum, abs=2e-6)
    if optimum == np.inf:
        assert solution.status == "infeasible"
    else:
        assert solution.status == "optimal"
        assert solution.bound == pytest.approx(optimum, abs=2e-6)
        assert solution.violation <= 1e-6


@pytest.fixture
def poor_incumbents(monkeypatch):
    """The MILP starts from a constant rule or none, and must find the optimum by itself."""

    def constant(statements, *_):
        points = [np.r_[np.zeros(statements[0].n_features), b] for b in (-1, 1)]
        rules = [Result(ro.Status.FEASIBLE, point) for point in points]
        return [heuristic.best_of(statement, rules) for statement in statements]

    monkeypatch.setattr(milp, "solve_heuristic", constant)


@pytest.mark.parametrize("batch", range(10))
def test_milp_search_and_brute_force_agree(batch, poor_incumbents):
    for seed in range(20 * batch, 20 * batch + 20):
        problem, optimum = zero_one_case(seed)
        assert_proves(problem.solve("search"), optimum)
        assert_proves(problem.solve("milp"), optimum)


@pytest.mark.parametrize("solver", [GLPK])
def test_a_loose_tolerance_costs_only_the_proof(solver):
    """GLPK lets a binary be 1e-5 out, which can buy a row its whole margin."""
    statuses = []
    for problem, optimum in map(zero_one_case, range(200, 209)):
        solution = problem.solve(solver=solver)
        assert solution.bound - 1e-9 <= optimum <= solution.objective + 1e-9
        statuses.append(solution.status)
    assert statuses.count("optimal") >= 5


@pytest.mark.parametrize("solver", [HIGHS, SCIP])
def test_every_backend_proves_the_optimum_from_the_dc_rule(solver):
    for seed in range(200, 209):
        problem, optimum = zero_one_case(seed)
        solution = problem.solve(solver=solver)
        assert_proves(solution, optimum)
        assert solution.solver == solver


@pytest.mark.parametrize("features", [2, 3])
def test_boxes_leave_few_binaries(features):
    problem = ro.ConstrainedProblem(*gaussian(200, features)[:2], 0.1, "zero_one")
    model = problem.to_pyomo("milp", tighten=True)
    assert sum(u.lb < u.ub for u in model.given_up.values()) < 80
    assert_proves(problem.solve("milp", "pyomo:highs"), problem.solve("search").objective)


def test_units_change_nothing():
    X, y, _ = gaussian(60, 3)
    optimum = ro.ConstrainedProblem(X, y, 0.1, "zero_one").solve().objective
    problem = ro.ConstrainedProblem(X * [1e-9, 1, 1e9] + [0, 1e5, 0], y, 0.1, "zero_one")
    assert_proves(problem.solve("milp"), optimum)


@pytest.mark.parametrize(
    ("limits", "columns", "signs"),
    [
        # Each is a set of signs on other columns, where enumeration can follow it.
        ({"constraints": LinearConstraint([1, -1], lb=0)}, [[1, 1], [0, 1]], [1, 0]),
        ({"constraints": LinearConstraint([1, 1], 3, 3)}, [[1, 1], [0, -1]], [1, 0]),
        ({"bounds": ([-1e-3, None], [-1e-3, None])}, [[1, 0], [0, 1]], [-1, 0]),
        ({"bounds": ([1, 1], [2, 1])}, [[1, 2], [1, 1]], [1, 1]),
    ],
)
def test_bounds_and_linear_rows(limits, columns, signs):
    for seed in range(3):
        X, y, _ = gaussian(20, 2, seed)
        X = (3 * X).round()
        problem = ro.ConstrainedProblem(X, y, 0.25, "zero_one", **limits)
        solution = problem.solve()
        assert solution.solver == "pyomo:highs"
        assert_proves(solution, least_miss_rate(attainable(X @ columns, y, signs=signs), 0.25))
        assert problem.solve("dc").violation <= 1e-9
    with pytest.raises(ro.InputError, match="only the signs"):
        problem.solve("search")


def psi_by_enumeration(X, y, alpha, l1):
    """The least of one LP for each set of rows given up."""
    sign, (n, p) = 2.0 * y - 1, X.shape
    miss, alarm = y / y.sum(), ~y / (~y).sum()
    margins = sign[:, None] * np.c_[X, -X, np.ones(n), -np.ones(n)]
    best = np.inf
    for kept in map(np.array, itertools.product([True, False], repeat=n)):
        if alarm @ ~kept <= alpha and miss @ ~kept < best:
            rows = np.r_[-np.c_[margins, np.eye(n)][kept], [np.r_[np.zeros(2 * p + 2), alarm]]]
            cost = np.r_[np.full(2 * p, l1), 0, 0, miss]
            found = linprog(cost, rows, np.r_[-np.ones(kept.sum()), alpha - alarm @ ~kept])
            best = min(best, found.fun + miss @ ~kept) if found.success else best
    return best


@pytest.mark.parametrize(("solver", "seed"), [("pyomo:highs", 0), ("auto", 1)])
def test_psi_with_l1_matches_enumeration(solver, seed, poor_incumbents):
    X, y, _ = gaussian(9, 2, seed)
    X = X * [1, 30] + 5
    solution = ro.ConstrainedProblem(X, y, 0.25, "psi", LASSO).solve("milp", solver)
    assert_proves(solution, psi_by_enumeration(X, y, 0.25, LASSO.l1))


def test_psi_with_no_penalty_is_the_zero_one_problem():
    data = gaussian(60, 2)[:2]
    optimum = ro.ConstrainedProblem(*data, 0.1, "zero_one").solve().objective
    assert_proves(ro.ConstrainedProblem(*data, 0.1, "psi").solve("milp"), optimum)


def test_a_penalty_too_weak_to_bound_the_rule_proves_nothing():
    problem = ro.ConstrainedProblem(*gaussian(20, 2)[:2], 0.1, "psi", ro.Penalty(l1=1e-12))
    solution = problem.solve("milp")
    assert (solution.status, solution.bound) == ("feasible", 0)


@pytest.mark.parametrize("solver", [SCIP])
@pytest.mark.parametrize("goal", [{"alpha": 0.2}, {"min_ppv": 0.7, "prevalence": 0.5}])
def test_psi_with_l2_is_an_miqp(solver, goal):
    X, y, _ = gaussian(14, 2)
    problem = ro.ConstrainedProblem(X, y, loss="psi", penalty=ro.Penalty(l2=0.01), **goal)
    solution = problem.solve("milp")
    assert (solution.status, solution.solver) == ("optimal", solver)
    for start in np.random.default_rng(0).normal(scale=3, size=(10, 2)):
        assert solution.bound <= problem.solve("dc", start=(start, 0)).objective + 1e-7
    with pytest.raises(ro.SolverError, match=r"MIQP.*pyomo:scip"):
        problem.solve("milp", "pyomo:highs")


def test_psi_keeps_the_least_number_of_calls():
    X, y, _ = gaussian(14, 2)
    floor = {"min_ppv": 0.6, "prevalence": 0.5, "min_calls": 4}
    solution = ro.ConstrainedProblem(X, y, penalty=ro.Penalty(l1=0.5), **floor).solve("milp")
    assert solution.status == "optimal"
    assert (solution.decision_function(X) > 0).sum() >= 4


def test_the_best_psi_panel_is_the_best_of_all_panels():
    X, y, _ = gaussian(20, 3)
    each = [ro.WeightedProblem(X[:, [j]], y, 0.5, "psi", LASSO).solve("milp") for j in range(3)]
    problem = ro.WeightedProblem(X, y, 0.5, "psi", LASSO, max_features=1)
    assert_proves(problem.solve(), min(solution.objective for solution in each))
    assert np.count_nonzero(problem.solve("dc").coef) <= 1


@pytest.mark.parametrize("suffix", ["lp", "mps"])
@pytest.mark.parametrize("reader", [HIGHS, SCIP])
@pytest.mark.parametrize(
    "options",
    [
        {"loss": "zero_one", "bounds": (-0.5, 0.5)},
        {"loss": "zero_one", "max_features": 1},
        {"loss": "psi"},
        {"loss": "psi", "penalty": LASSO},
    ],
)
def test_a_written_model_has_the_optimum_of_the_problem(options, reader, suffix, tmp_path, caplog):
    X, y, _ = gaussian(14, 2)
    problem = ro.ConstrainedProblem(X * [1, 40] + [3, 100], y, 0.2, **options)
    problem.write(path := str(tmp_path / f"model.{suffix}"), "milp")
    assert not caplog.records
    if reader == "pyomo:highs":
        model = highspy.Highs()
        model.silent()
        model.readModel(path)
        model.run()
        objective = model.getObjectiveValue()
        values = dict(zip(model.allVariableNames(), model.allVariableValues(), strict=True))
    else:
        model = pytest.importorskip("pyscipopt").Model()
        model.hideOutput()
        model.readProblem(path)
        model.optimize()
        objective, values = model.getObjVal(), {v.name: model.getVal(v) for v in model.getVars()}
    point = np.array([values["coef(0)"], values["coef(1)"], values["intercept"]])
    assert objective == pytest.approx(problem.solve("milp").objective, abs=1e-4)
    assert problem.statement.recount(point) == pytest.approx((objective, 0), abs=1e-4)


def test_the_exported_model_is_documented_and_reads_back():
    problem = ro.WeightedProblem(*gaussian(40, 2)[:2], 0.4, "zero_one")
    model = problem.to_pyomo()
    assert all(part.doc for part in model.component_objects((pyo.Var, pyo.Constraint)))
    pyo.SolverFactory("highs").solve(model)
    assert problem.solution_from(model).objective == pytest.approx(problem.solve().objective)
    with pytest.raises(ro.InputError, match="only 'milp'"):
        problem.to_pyomo("dc")


def test_round_off_adds_no_column_to_a_panel_that_is_read_back():
    problem = ro.ConstrainedProblem(*gaussian(20, 3)[:2], 0.2, "zero_one", max_features=1)
    pyo.SolverFactory("highs").solve(model := problem.to_pyomo())
    for each in model.coef.values():
        each.value += 1e-14
    solution = problem.solution_from(model)
    assert (solution.status, np.count_nonzero(solution.coef)) == ("feasible", 1)
    assert solution.objective == pytest.approx(problem.solve().objective)


@pytest.mark.parametrize("claimed", [0.0, 0.99])
def test_a_false_claim_is_not_called_optimal(claimed, monkeypatch):
    solve_model = PyomoBackend.solve_model

    def lie(*arguments, **options):
        return replace(solve_model(*arguments, **options), objective=claimed, bound=claimed)

    monkeypatch.setattr(PyomoBackend, "solve_model", lie)
    solution = ro.ConstrainedProblem(*gaussian(40, 2)[:2], 0.1, "zero_one").solve("milp")
    assert (solution.status, solution.bound) == ("feasible", 0)


@pytest.mark.parametrize("solver", [HIGHS, SCIP, GLPK])
def test_out_of_time_the_rule_is_no_worse_than_dc(solver, monkeypatch, capfd):
    problem = ro.ConstrainedProblem(*gaussian(150, 10)[:2], 0.1, "zero_one")
    dc = problem.solve("dc")
    incumbent = Result(dc.status, dc.point, dc.objective)
    monkeypatch.setattr(milp, "solve_heuristic", lambda *_: [incumbent])
    solution = problem.solve("milp", solver, time_limit=0.5)
    assert solution.status == "time_limit"
    assert 0 <= solution.bound < solution.objective <= dc.objective
    assert capfd.readouterr() == ("", "")


def test_the_solver_takes_the_incumbent(capfd):
    problem = ro.ConstrainedProblem(*gaussian(30, 2)[:2], 0.1, "zero_one", max_features=1)
    problem.solve("milp", "pyomo:highs", verbose=True)
    _, start, rest = capfd.readouterr().out.partition("user-supplied values of discrete variables")
    assert start
    assert "Optimal" in rest.partition("HiGHS run time")[0]


def test_a_huge_model_is_refused():
    with pytest.raises(TooLargeError, match="formulation='dc'"):
        ro.ConstrainedProblem(*gaussian(60_000, 10)[:2], 0.1, "zero_one").solve("milp")
