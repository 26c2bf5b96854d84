"""A user's rows, losses and backends reach the solver; so do limits on a panel."""

import io
import itertools
import sys
from dataclasses import replace

import cvxpy as cp
import numpy as np
import pandas as pd
import pyomo.environ as pyo
import pytest
from samples import RIDGE, overlapping, tpr_at_fpr
from scipy.optimize import LinearConstraint, minimize
from sklearn.linear_model import LogisticRegression

import roc_opt as ro
from roc_opt.models import convex, nlp
from roc_opt.progress import progress
from roc_opt.rates import fpr, tpr
from roc_opt_solvers import compiling
from roc_opt_solvers.result import Result, Status

X, y = overlapping(0, 120, 3)


def test_editing_the_cvxpy_model_changes_what_clarabel_solves(monkeypatch):
    problem = ro.WeightedProblem(X, y, 0.4, "logistic", RIDGE)
    assert abs(problem.solve(solver="cvxpy:clarabel").coef).max() > 0.1
    monkeypatch.setattr(convex, "penalty", lambda R, coef, unit: 1e3 * unit * cp.norm1(coef))
    edited = problem.solve(solver="cvxpy:clarabel")
    assert abs(edited.coef).max() < 1e-6
    assert "norm1" in str(problem.to_cvxpy())


def test_editing_the_pyomo_model_changes_every_dc_step_in_highs(monkeypatch):
    original = nlp.finish_model

    def edited(model, *rest):
        model.tie = pyo.Constraint(expr=model.coef[0] == model.coef[1])
        return original(model, *rest)

    monkeypatch.setattr(nlp, "finish_model", edited)
    problem = ro.ConstrainedProblem(X, y, 0.2, "psi", RIDGE)
    solution = problem.solve(solver="pyomo:highs", start=([0.1, 0.1, 0.1], 0.0))
    assert len(solution.iterates) > 1
    np.testing.assert_allclose(solution.iterates[:, 0], solution.iterates[:, 1], atol=1e-6)
    assert hasattr(problem.to_pyomo(at=solution), "tie")


def tie_in_pyomo(model):
    model.common = pyo.Var()
    model.tie = pyo.Constraint([0, 1], rule=lambda m, j: m.coef[j] == m.common)


TIES = [{"pyomo": tie_in_pyomo}, {"cvxpy": lambda coef, intercept: [coef[0] == coef[1]]}]
TIED = LinearConstraint([[1, -1, 0]], 0, 0)


@pytest.mark.parametrize("added", TIES)
@pytest.mark.parametrize("loss", ["hinge", "psi"])
def test_added_rows_hold_in_every_step_along_a_curve(added, loss):
    problems = [ro.ConstrainedProblem(X, y, alpha, loss, RIDGE) for alpha in (0.3, 0.05, 0.15)]
    solutions = ro.solve_all([each.extended(**added) for each in problems])
    for problem, solution in zip(problems, solutions, strict=True):
        assert solution.status == ("local" if loss == "psi" else "optimal")
        assert solution.constraints.met.all()
        points = np.vstack([solution.iterates, solution.point])
        np.testing.assert_allclose(points[:, 0], points[:, 1], atol=1e-6)
        stated = problem.with_limits(constraints=TIED).solve().objective
        assert solution.objective == pytest.approx(stated, abs=0.02 if loss == "psi" else 1e-5)


def test_added_binaries_make_a_milp():
    def one_column(model):
        model.on = pyo.Var(model.features, within=pyo.Binary)
        model.gate = pyo.Constraint(
            model.features, [1, -1], rule=lambda m, j, s: s * m.coef[j] <= 9 * m.on[j]
        )
        model.one = pyo.Constraint(expr=sum(model.on.values()) == 1)

    solution = ro.WeightedProblem(X, y, 0.35).extended(pyomo=one_column).solve()
    best = min(ro.WeightedProblem(X[:, [j]], y, 0.35).solve().objective for j in range(3))
    assert solution.objective == pytest.approx(best, abs=1e-6)


@pytest.mark.parametrize("loss", ["zero_one", "psi"])
def test_a_loose_milp_stays_valid_under_added_rows(loss):
    options = {"alpha": 0.2, "loss": loss, "bounds": (-5, 5)}
    problem = ro.ConstrainedProblem(X[:24], y[:24], **options)
    best = ro.ConstrainedProblem(X[:24], y[:24], constraints=TIED, **options).solve("milp")
    model = problem.to_pyomo("milp", tighten=False)
    tie_in_pyomo(model)
    pyo.SolverFactory("highs").solve(model, options={"mip_rel_gap": 0})
    assert problem.solve("milp").objective < best.objective
    assert problem.solution_from(model).objective == pytest.approx(best.objective, abs=1e-5)
    extended = problem.extended(pyomo=tie_in_pyomo).solve("milp")
    assert (extended.status, extended.objective) == (
        "optimal",
        pytest.approx(best.objective, abs=1e-5),
    )


@pytest.mark.parametrize(
    "options",
    [{"loss": "zero_one"}, {"loss": "psi"}, {"loss": "psi", "penalty": ro.Penalty(l1=0.01)}],
)
def test_an_exported_milp_takes_a_row_that_rules_out_the_best_marker(options):
    rng = np.random.default_rng(1)
    y = np.arange(20) % 2
    X = rng.normal(size=(20, 2)) + np.outer(y, [4, 0.5])
    model = ro.ConstrainedProblem(X, y, 0.1, **options).to_pyomo("milp")
    model.without = pyo.Constraint(expr=model.coef[0] == 0)
    pyo.SolverFactory("highs").solve(model, options={"mip_rel_gap": 0})
    best = ro.ConstrainedProblem(X[:, 1:], y, 0.1, **options).solve("milp")
    assert best.objective > 0.3
    assert pyo.value(model.objective) == pytest.approx(best.objective, abs=1e-4)


def test_solve_all_keeps_the_order_of_a_mixed_list():
    def capped(alpha):
        caps = [fpr(X[:, 0] > 0) <= alpha, fpr(X[:, 0] <= 0) <= alpha]
        return ro.RateProblem(X, y, maximize=tpr(), subject_to=caps, loss="hinge", penalty=RIDGE)

    weighted = [ro.WeightedProblem(X[:n], y[:n], w) for n, w in ((120, 0.6), (80, 0.3), (120, 0.2))]
    problems = [capped(0.4), *weighted, capped(0.2), ro.ConstrainedProblem(X, y, 0.3, "logistic")]
    alone = [each.solve().objective for each in problems]
    assert [each.objective for each in ro.solve_all(problems)] == pytest.approx(alone, abs=1e-7)


class Steep(ro.Loss):
    """exp(−2z), which is the exponential loss of a rule twice as long."""

    def derivatives(self, z):
        value = np.exp(-2 * z.clip(min=-200))
        return value, -2 * value, 4 * value

    def cvxpy(self, z):
        return cp.exp(-2 * z)


class Kinked(ro.Loss):
    smooth = False

    def derivatives(self, z):
        return np.maximum(1 - 2 * z, 0), -2.0 * (z <= 0.5), 0 * z

    def cvxpy(self, z):
        return cp.pos(1 - 2 * z)


class Bump(ro.Loss):
    convex = False

    def derivatives(self, z):
        t = np.tanh(z)
        return 1 - t, t * t - 1, 2 * t * (1 - t * t)


@pytest.mark.parametrize(("loss", "twin"), [(Steep(), "exponential"), (Kinked(), "hinge")])
def test_a_users_convex_loss_runs_on_each_backend_that_can_state_it(loss, twin):
    table = ro.compare_solvers(ro.ConstrainedProblem(X, y, 0.4, loss), formulations="convex")
    table = table.set_index("solver").loc[
        lambda t: t.index.isin(["direct", "cvxpy:clarabel", "pyomo:highs"])
    ]
    assert set(table.index) == {"cvxpy:clarabel"} | ({"direct"} if loss.smooth else set())
    expected = ro.ConstrainedProblem(X, y, 0.4, twin).solve().objective
    np.testing.assert_allclose(table.objective, expected, atol=1e-6)
    assert ro.ConstrainedProblem(X, y, 0.4, loss).solve().status == "optimal"
    with pytest.raises(ro.SolverError, match="pyomo"):
        ro.ConstrainedProblem(X, y, 0.4, loss).to_pyomo()


def test_a_users_bounded_loss_gets_a_local_optimum():
    solution = ro.ConstrainedProblem(X, y, 0.1, Bump(), RIDGE).solve()
    assert (solution.status, solution.constraints.met.all()) == ("local", True)
    assert solution.value > 0.8 * ro.ConstrainedProblem(X, y, 0.1, "sigmoid", RIDGE).solve().value


@pytest.mark.parametrize(
    ("base", "changes", "cause"),
    [
        (Bump, {"convex": True}, "not convex"),
        (Kinked, {"smooth": True}, "kink"),
        (Steep, {"derivatives": lambda _, z: (np.exp(z),) * 3}, "never rise"),
        (Steep, {"derivatives": lambda _, z: (np.exp(-z), -2 * np.exp(-z), z)}, "not the slope"),
    ],
)
def test_a_loss_that_is_not_as_declared_is_refused(base, changes, cause):
    with pytest.raises(ro.InputError, match=cause):
        ro.WeightedProblem(X, y, loss=type("Mine", (base,), changes)())


class Slsqp(ro.Backend):
    def _solve(self, program, start, settings):
        limits = {"type": "ineq", "fun": lambda point: -program.excess(point)}
        found = minimize(program.objective, np.zeros(4), constraints=limits, tol=1e-10)
        return Result(Status.FEASIBLE, found.x, found.fun)


class Boastful(Slsqp):
    def _solve(self, program, start, settings):
        return replace(super()._solve(program, start, settings), status=Status.OPTIMAL, objective=0)


def test_a_users_backend_is_taken_wherever_a_name_is_and_is_recounted():
    problem = ro.ConstrainedProblem(X, y, 0.4, "logistic", RIDGE)
    table = ro.compare_solvers(problem, ["direct", Slsqp(), Boastful()])
    assert table.solver.tolist() == ["direct", "Slsqp", "Boastful"]
    assert table.status.tolist() == ["optimal", "feasible", "inaccurate"]
    np.testing.assert_allclose(table.objective, table.objective[0], atol=1e-6)


@pytest.mark.parametrize(
    ("loss", "formulation"),
    [("zero_one", "search"), ("zero_one", "milp"), ("zero_one", "dc"), ("psi", "dc")],
)
def test_a_panel_holds_its_required_columns_within_its_cost(loss, formulation):
    table, labels = overlapping(3, 36, 5)
    table, costs = pd.DataFrame(table, columns=list("abcde")), np.array([1, 4, 2, 2, 3])
    panels = [[0, *rest] for k in (1, 2) for rest in itertools.combinations(range(1, 5), k)]
    best = min(
        ro.ConstrainedProblem(table.iloc[:, each], labels, 0.1, "zero_one").solve().objective
        for each in panels
        if costs[each].sum() <= 5
    )
    limits = {"required": ["a"], "costs": dict(zip(table, costs, strict=True)), "max_cost": 5}
    solution = ro.ConstrainedProblem(table, labels, 0.1, loss, **limits).solve(formulation)
    assert costs[1:] @ (solution.coef[1:] != 0) <= 4
    assert solution.objective >= best - 1e-9
    if formulation != "dc":
        assert (solution.status, solution.objective) == ("optimal", pytest.approx(best))


@pytest.mark.parametrize(
    "limit",
    [
        {"bounds": ([None, 0, None], [None, 0, None])},
        {"constraints": LinearConstraint([[0, 2, 0]], 0, 0)},
    ],
)
def test_a_coefficient_held_at_zero_keeps_the_search(limit):
    held = ro.ConstrainedProblem(X, y, 0.1, "zero_one", **limit).solve()
    dropped = ro.ConstrainedProblem(X[:, [0, 2]], y, 0.1, "zero_one").solve()
    assert (held.status, held.solver, held.coef[1]) == ("optimal", "search", 0)
    assert held.objective == dropped.objective


@pytest.mark.parametrize("loss", ["psi", "sigmoid", "hinge", "logistic", "zero_one"])
@pytest.mark.parametrize("penalty", [None, ro.Penalty(l2=1e-3)])
def test_out_of_time_a_rule_ranks_as_well_as_the_logistic_fit(loss, penalty):
    X, y = overlapping(0, 600, 10)
    options = {"loss": loss, "penalty": None if loss == "zero_one" else penalty}
    caps = [fpr(X[:, 0] > 0) <= 0.2, fpr(X[:, 0] <= 0) <= 0.2]
    logistic = LogisticRegression().fit(X, y).decision_function(X)
    for problem in (
        ro.ConstrainedProblem(X, y, 0.2, **options),
        ro.WeightedProblem(X, y, 0.4, **options),
        ro.RateProblem(X, y, maximize=tpr(), subject_to=caps, **options),
    ):
        solution = problem.solve(time_limit=1e-9)
        assert solution.status == "time_limit"
        assert solution.violation <= 1e-6
        ours, theirs = (
            tpr_at_fpr(s, y == 1, np.ones(600), 0.2) for s in (X @ solution.coef, logistic)
        )
        assert ours >= theirs - 0.03


def test_numba_compiles_where_it_cannot_cache():
    scope = {}
    exec("def twice(x):\n    return 2 * x", scope)  # It has no file, so no place for a cache.
    assert compiling.compiled()(scope["twice"])(4) == 8


def test_progress_survives_a_closed_stream(monkeypatch):
    (stream := io.StringIO()).close()
    monkeypatch.setattr("sys.stderr", stream)
    assert list(progress([1, 2], "working", None)) == [1, 2]


def test_progress_needs_no_streams(monkeypatch):
    monkeypatch.setattr(sys, "stderr", None)
    assert list(progress([1, 2], "working", True)) == [1, 2]
