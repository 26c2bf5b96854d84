import signal
import subprocess
import sys
import time

import numpy as np
import pytest
from joblib import parallel_config
from scipy.optimize import LinearConstraint
from test_direction_search import gaussian
from test_milp import HIGHS, SCIP, zero_one_case

import roc_opt as ro
from roc_opt.algorithms.discrete.directions import schedule
from roc_opt.errors import TooLargeError
from roc_opt.problems import exact, heuristic
from roc_opt_solvers.result import Settings

ALPHAS = [0.0, 0.05, 0.2, 0.5, 1.0]


def problem(rows, features, **options):
    return ro.ConstrainedProblem(*gaussian(rows, features)[:2], 0.1, "zero_one", **options)


@pytest.mark.parametrize(
    ("shape", "options", "solver", "chosen"),
    [
        ((5000, 5), {}, "auto", "search"),
        ((300, 6), {}, "auto", "search"),
        ((5000, 6), {}, "auto", "dc"),
        ((100, 20), {}, "auto", "milp"),
        ((1000, 20), {"max_features": 2}, "auto", "search"),
        ((1000, 60), {"max_features": 4}, "auto", "dc"),
        ((1000, 2), {"bounds": (0, 1)}, "auto", "search"),
        ((1000, 2), {"bounds": (1, 2)}, "auto", "milp"),
        ((1000, 2), {"constraints": LinearConstraint([1, -1], lb=0)}, "auto", "milp"),
        ((1000, 2), {}, "pyomo:highs", "milp"),
        ((1000, 2), {}, "direct", "dc"),
    ],
)
def test_auto(shape, options, solver, chosen):
    assert exact.choose_formulation(problem(*shape, **options).statement, solver) == chosen


def test_dc_is_feasible_and_claims_nothing():
    found = []
    for seed in range(15):
        stated, optimum = zero_one_case(seed)
        solution = stated.solve("dc")
        assert solution.bound is None
        assert solution.status == ("feasible" if solution.has_rule else "failed")
        assert solution.objective >= optimum - 1e-12
        found.append(solution.objective == pytest.approx(optimum))
    assert np.mean(found) >= 0.9


@pytest.mark.parametrize("formulation", ["search", "milp", "dc"])
def test_constant_columns_give_a_constant_rule(formulation):
    stated = ro.WeightedProblem(np.ones((4, 2)), [0, 1, 1, 1], 0.5, "zero_one")
    assert stated.solve(formulation).objective == pytest.approx(0.5 / 4)


def test_an_infeasible_panel_does_not_make_the_problem_infeasible():
    X, y, _ = gaussian(12, 2)
    X[:, 0] += 3 * y
    limits = {"constraints": LinearConstraint([0, 1], 0.01, 0.02), "max_features": 1}
    stated = ro.WeightedProblem(X, y, 0.5, "psi", ro.Penalty(l1=0.01), **limits)
    assert stated.solve("dc").status != "infeasible"
    assert np.flatnonzero(stated.solve("milp").coef).tolist() == [1]


def test_with_many_features_the_default_beats_psi():
    X, y, _ = gaussian(400, 20)
    solution = ro.ConstrainedProblem(X, y, 0.1, "zero_one").solve()
    psi = ro.ConstrainedROC([0.1], "psi", penalty=ro.Penalty(l2=1e-3)).fit(X, y)
    assert (solution.status, solution.bound, solution.violation) == ("feasible", None, 0)
    assert 1 - solution.objective > psi.train_curve_.tpr[0]


def test_dc_finds_the_informative_panel():
    X, y, _ = gaussian(300, 30)
    X[:, [4, 17]] += y[:, None]
    solution = ro.ConstrainedProblem(X, y, 0.1, "zero_one", max_features=2).solve("dc")
    assert np.flatnonzero(solution.coef).tolist() == [4, 17]


def test_an_unfinished_search_is_no_worse_than_dc(monkeypatch):
    stated = problem(300, 8)
    dc = stated.solve("dc")
    solve = heuristic.solve_heuristic
    monkeypatch.setattr(exact, "solve_heuristic", lambda s, *_: solve(s, "auto", Settings(), None))
    solution = stated.solve("search", time_limit=0.2)
    assert (solution.status, solution.solver) == ("time_limit", "search")
    assert 0 <= solution.bound < solution.objective <= dc.objective


def test_compiling_is_not_charged_to_the_time_limit(monkeypatch):
    compile_loops = schedule.compile_loops
    monkeypatch.setattr(schedule, "compile_loops", lambda: (compile_loops(), time.sleep(0.2)))
    assert exact.after_compiling(Settings(deadline=5.0), search=True).deadline >= 5.2


@pytest.mark.parametrize("formulation", ["search", "milp", "dc"])
def test_the_shortest_limit_still_gives_a_rule(formulation):
    solution = problem(100, 3).solve(formulation, time_limit=1e-6)
    assert (solution.status, solution.violation) == ("time_limit", 0)


def test_the_search_refuses_what_it_cannot_do():
    with pytest.raises(TooLargeError, match="at most 8"):
        problem(100, 9).solve("search")
    with pytest.raises(ro.InputError, match="needs no solver"):
        problem(100, 2).solve("search", "pyomo:highs")


@pytest.mark.parametrize("formulation", ["auto", "milp"])
def test_a_certified_curve(formulation):
    X, y, _ = gaussian(60, 2)
    with parallel_config("threading"):
        model = ro.ConstrainedROC(ALPHAS, "zero_one", formulation=formulation, n_jobs=2)
        aimed = model.fit(X, y).solutions_
        model.set_params(penalty=None).fit(X, y)
    assert [each.objective for each in aimed] == [each.objective for each in model.solutions_]
    assert {each.status for each in aimed} == {"optimal"}
    table = model.train_curve_.to_frame()
    each = [ro.ConstrainedProblem(X, y, alpha, "zero_one").solve() for alpha in ALPHAS]
    np.testing.assert_allclose(table["tpr"], [1 - solution.objective for solution in each])
    np.testing.assert_allclose(table["gap"], 0, atol=1e-6)
    assert (table["fpr"] <= ALPHAS).all()


def test_an_open_curve_shows_its_gap():
    model = ro.ConstrainedROC([0.1, 0.3], "zero_one", formulation="search", time_limit=0.2)
    curve = model.fit(*gaussian(300, 8)[:2]).train_curve_
    assert (curve.to_frame()["gap"] > 0).all()
    assert any("proven bound" in text.get_text() for text in curve.plot().get_legend().texts)


def test_weighted_rules_are_proven_and_concave():
    model = ro.WeightedROC(loss="zero_one").fit(*gaussian(100, 2)[:2])
    curve = model.train_curve_
    assert {solution.status for solution in model.solutions_} == {"optimal"}
    assert curve.hull().tpr_at(curve.fpr[curve.fpr > 0]) == pytest.approx(curve.tpr[curve.fpr > 0])


def test_a_precision_recall_curve_meets_its_floors():
    X, y, _ = gaussian(100, 2)
    model = ro.ConstrainedPrecisionRecall([0.6, 0.8], 0.5, "zero_one").fit(X, y)
    assert {solution.status for solution in model.solutions_} == {"optimal"}
    assert (model.evaluate_predictive(X, y).ppv >= [0.6, 0.8]).all()


INTERRUPTED = """
import sys, numpy as np, roc_opt as ro
from roc_opt.algorithms.discrete.directions import schedule
from roc_opt_solvers.pyomo_backend import PyomoBackend

def announced(function):
    return lambda *args, **options: print("solving", flush=True) or function(*args, **options)

schedule.search_goals = announced(schedule.search_goals)
PyomoBackend.solve_model = announced(PyomoBackend.solve_model)
rng = np.random.default_rng(0)
problem = ro.ConstrainedProblem(rng.normal(size=(200, 8)), rng.random(200) < 0.5, 0.3, "zero_one")
try:
    problem.solve(*sys.argv[1:], time_limit=600)
except KeyboardInterrupt:
    sys.exit(7)
"""


@pytest.mark.skipif(sys.platform == "win32", reason="needs SIGINT")
@pytest.mark.parametrize("solver", [HIGHS, SCIP, "search"])
def test_ctrl_c_stops_a_solve(solver):
    how = ["search" if solver == "search" else "milp", solver]
    restore = "import signal; signal.signal(signal.SIGINT, signal.default_int_handler)"
    command = [sys.executable, "-c", restore + INTERRUPTED, *how]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as child:
        try:
            assert child.stdout.readline() == b"solving\n"
            time.sleep(0.7)
            child.send_signal(signal.SIGINT)
            assert child.wait(timeout=20) == 7
        finally:
            child.kill()


FORKED = """
import multiprocessing, highspy, numpy as np, roc_opt as ro
from roc_opt_solvers.pyomo_backend import OPTIONS

def solve(threads):
    OPTIONS["highs"]["threads"] = threads
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(16, 2)), rng.random(16) < 0.5
    return ro.ConstrainedProblem(X, y, 0.2, penalty=ro.Penalty(l1=0.05)).solve("milp").status

assert solve(1) == solve(2) == "optimal"
with multiprocessing.get_context("fork").Pool(1) as pool:
    assert pool.apply_async(solve, [2]).get(timeout=40) == "optimal"
"""


@pytest.mark.skipif(sys.platform != "linux", reason="needs fork")
def test_highs_survives_a_change_of_threads_and_a_fork():
    assert subprocess.run([sys.executable, "-c", FORKED], timeout=90, check=False).returncode == 0
