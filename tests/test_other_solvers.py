"""Solvers that do not install with the package. Each test is skipped without its solver."""

import shutil
import subprocess

import pyomo.environ as pyo
import pytest
from samples import overlapping

import roc_opt as ro
from roc_opt_solvers import cvxpy_backend
from roc_opt_solvers.choice import find_backend, install_command
from roc_opt_solvers.pyomo_classic import run_classic
from roc_opt_solvers.result import Settings

MILP_SOLVERS = ["pyomo:cbc", "pyomo:cplex", "pyomo:glpk", "pyomo:gurobi", "pyomo:xpress"]


def needs(solver):
    if not find_backend(solver).is_installed():
        pytest.skip(f"{solver} is not installed")


@pytest.mark.parametrize("solver", MILP_SOLVERS)
@pytest.mark.parametrize("shape", [(60, 2), (60, 6)])
def test_a_milp_is_proven_at_the_searchs_optimum(solver, shape):
    needs(solver)
    problem = ro.ConstrainedProblem(*overlapping(1, *shape), 0.1, "zero_one")
    solution = problem.solve("milp", solver, 20)
    assert solution.status == "optimal" or solver == "pyomo:glpk"
    assert solution.bound - 1e-6 <= problem.solve("search").objective <= solution.objective + 1e-9


@pytest.mark.parametrize("solver", MILP_SOLVERS)
def test_a_milp_out_of_time_keeps_a_rule(solver):
    needs(solver)
    problem = ro.ConstrainedProblem(*overlapping(0, 400, 9), 0.1, "zero_one")
    solution = problem.solve("milp", solver, 3)
    assert solution.status in ("time_limit", "feasible")
    assert 0 <= solution.bound <= solution.objective < 0.6


@pytest.mark.parametrize(
    "solver",
    [
        "cvxpy:cplex",
        "cvxpy:ecos",
        "cvxpy:gurobi",
        "cvxpy:piqp",
        "cvxpy:scipy",
        "cvxpy:xpress",
        "pyomo:ipopt",
    ],
)
def test_a_time_limit_is_accepted(solver):
    needs(solver)
    problem = ro.ConstrainedProblem(*overlapping(0, 80), 0.3, "hinge", ro.Penalty(l1=1e-2))
    solution = problem.solve(solver=solver, time_limit=60)
    assert solution.objective == pytest.approx(problem.solve().objective, abs=1e-5)
    # Those that take the limit may finish so small a model before they look at their clock.
    if solver in ("cvxpy:ecos", "cvxpy:piqp", "pyomo:ipopt"):
        assert problem.solve(solver=solver, time_limit=1e-6).status == "time_limit"


def test_a_licence_error_is_a_solver_error(monkeypatch):
    def refuse(*_, **__):
        raise OSError("License cannot be located")

    monkeypatch.setattr(cvxpy_backend.cp.Problem, "solve", refuse)
    with pytest.raises(ro.SolverError, match=r"cvxpy:clarabel failed.*License"):
        ro.WeightedProblem(*overlapping(0)).solve(solver="cvxpy:clarabel")


def test_a_solver_that_is_killed_has_run_out_of_time(monkeypatch):
    class Killed:
        def solve(self, *_, **__):
            raise subprocess.TimeoutExpired("glpsol", 1)

    monkeypatch.setattr(pyo, "SolverFactory", lambda _: Killed())
    assert run_classic("glpk", None, Settings.within(1), False, {}) == ("time_limit", None, None)


def test_install_hints_suit_the_library():
    assert install_command("cvxpy:glpk") == "pip install cvxopt"
    assert install_command("cvxpy:cbc") == "pip install cylp"
    assert "conda" in install_command("pyomo:cbc")


def test_scip_reads_a_quadratic_lp_file(tmp_path):
    scip = pytest.importorskip("pyscipopt").Model()
    problem = ro.WeightedProblem(*overlapping(0, 40), penalty=ro.Penalty(l2=0.1))
    problem.write(tmp_path / "model.lp")
    scip.hideOutput()
    scip.readProblem(str(tmp_path / "model.lp"))
    scip.optimize()
    assert scip.getObjVal() == pytest.approx(problem.solve().objective, abs=1e-5)


def test_glpk_reads_an_mps_file(tmp_path):
    ro.WeightedProblem(*overlapping(0, 40)).write(path := tmp_path / "model.mps")
    assert "OBJSENSE" not in path.read_text()
    if shutil.which("glpsol"):
        run = subprocess.run(
            ["glpsol", "--freemps", path], capture_output=True, text=True, check=True
        )
        assert "OPTIMAL" in run.stdout
