import numpy as np
import pandas as pd
import pytest
from joblib import parallel_config
from samples import every_option, overlapping
from test_milp import GLPK, SCIP

import roc_opt as ro
from roc_opt.models import nlp
from roc_opt.plots.profile import time_ratios
from roc_opt_solvers import pyomo_backend
from roc_opt_solvers.backend import COLD
from roc_opt_solvers.result import Settings

DATA = overlapping(0, 40, 2)
HINGE = ro.WeightedProblem(*DATA, 0.4, "hinge", ro.Penalty(l1=0.01))


def test_by_default_every_fit_backend_runs():
    table = ro.compare_solvers({"lp": HINGE, "logit": ro.WeightedProblem(*DATA, loss="logistic")})
    runs = table.set_index(["problem", "solver"])
    assert set(runs.loc["lp"].index) == set(ro.available_solvers())
    assert "pyomo:highs" not in runs.loc["logit"].index
    assert runs.loc["lp", "objective"].to_numpy() == pytest.approx(
        HINGE.solve().objective, abs=1e-5
    )
    assert (runs.loc["lp", "build_seconds"].drop("direct") > 0).all()
    assert (table["solve_seconds"] > 0).all()


def test_a_failing_backend_is_a_row(monkeypatch):
    monkeypatch.setattr(nlp, "nlp_model", lambda *_: 1 / 0)
    table = ro.compare_solvers(HINGE, ["direct", "pyomo:highs", "nonesuch"])
    assert table["status"].tolist() == ["optimal", "error", "error"]
    assert table["error"].str.partition(":")[0].tolist() == ["", "ZeroDivisionError", "InputError"]


def test_workers_give_the_same_table():
    problems = [ro.ConstrainedProblem(*DATA, 0.2, "zero_one")]
    solvers = ["search", "pyomo:highs"]
    alone = ro.compare_solvers(problems, solvers, ["search", "milp"])
    with parallel_config("threading"):
        shared = ro.compare_solvers(problems, solvers, ["search", "milp"], n_jobs=2)
    assert alone["status"].tolist() == ["optimal"] * 2
    pd.testing.assert_frame_equal(alone.loc[:, :"violation"], shared.loc[:, :"violation"])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [([[]], "problems"), (["x"], "problems"), ([HINGE, None, "milp"], "None of these")],
)
def test_refusals(arguments, message):
    with pytest.raises(ro.InputError, match=message):
        ro.compare_solvers(*arguments)


def test_the_profile_counts_only_finished_runs_at_the_best_objective():
    table = pd.DataFrame(
        {
            "problem": [0, 0, 0, 1, 1, 1],
            "formulation": "dc",
            "solver": ["a", "b", "$c$"] * 2,
            "status": ["local", "local", "error", "time_limit", "local", "local"],
            "objective": [0.1, 0.1, np.nan, 0.2, 0.2, 0.3],
            "solve_seconds": [1, 3, np.nan, 1, 5, 1],
        }
    ).assign(violation=0.0, build_seconds=1.0, bound=np.nan, gap=np.nan)
    ratios = time_ratios(table, 1e-5)
    assert ratios.to_numpy().tolist() == [[1, 2, np.inf], [np.inf, 1, np.inf]]
    assert [line.get_ydata()[-1] for line in ro.plot_performance_profile(table).lines] == [
        0.5,
        1,
        0,
    ]


@pytest.mark.parametrize("solver", [SCIP])
def test_scip_closes_the_kinds_that_it_claims(solver):
    X, y = overlapping(0, 150)
    problem = ro.ConstrainedProblem(X, y, 0.4, "squared_hinge", **every_option(0, 150))
    solution = problem.solve(solver=solver)
    assert solution.status == "optimal"
    assert solution.objective == pytest.approx(problem.solve().objective, abs=1e-6)
    with pytest.raises(ro.SolverError, match="cannot solve this exponential cone"):
        ro.WeightedProblem(X, y, loss="logistic").solve(solver=solver)


@pytest.mark.parametrize("solver", [SCIP])
def test_scip_stops_at_the_default_limit(solver, monkeypatch):
    monkeypatch.setattr(pyomo_backend, "DEFAULT_TIME_LIMIT", 0.3)
    problem = ro.ConstrainedProblem(*overlapping(0, 150), 0.1, "sigmoid", ro.Penalty(l2=0.01))
    result = pyomo_backend.PyomoBackend("scip").solve(problem.statement.program(), COLD, Settings())
    assert result.status == "time_limit"


@pytest.mark.parametrize("solver", [GLPK])
def test_the_classic_route_solves_an_lp(solver):
    solution = HINGE.solve(solver=solver)
    assert (solution.status, solution.solver) == ("optimal", solver)
    assert solution.objective == pytest.approx(HINGE.solve().objective, abs=1e-7)
