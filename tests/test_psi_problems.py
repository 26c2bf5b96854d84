import pickle

import cvxpy as cp
import highspy
import numpy as np
import pyomo.environ as pyo
import pytest
from samples import RIDGE, every_option, overlapping
from scipy import sparse
from scipy.optimize import minimize
from sklearn.metrics import precision_score

import roc_opt as ro
from roc_opt.algorithms.continuous import nonconvex_path, pivot_loops, pivoting, starts
from roc_opt.algorithms.continuous.dc import descend
from roc_opt.algorithms.continuous.logistic import logistic_fit
from roc_opt.algorithms.continuous.ppv_floor import _while_calling
from roc_opt.algorithms.continuous.refining import evaluated
from roc_opt_solvers.direct import DirectBackend
from roc_opt_solvers.result import NO_LIMIT

ALPHAS = [0, 0.01, 0.05, 0.1, 0.2, 0.3, 0.5, 0.8, 1]


def psi(z):
    return np.clip(1 - z, 0, 1)


def step_optimum(problem, at, folder):
    """The exported step, read from its file. Clarabel solves it, as HiGHS can cycle on a QP."""
    problem.write(folder / "step.lp", "dc", at)
    highs = highspy.Highs()
    highs.silent()
    highs.readModel(str(folder / "step.lp"))
    model = highs.getModel()
    lp, hessian, x = model.lp_, model.hessian_, cp.Variable(model.lp_.num_col_)
    objective = np.array(lp.col_cost_) @ x + lp.offset_
    if hessian.dim_:
        lower = sparse.csc_array((hessian.value_, hessian.index_, hessian.start_), (x.size,) * 2)
        objective += cp.quad_form(x, cp.psd_wrap(lower + sparse.tril(lower, -1).T)) / 2
    A = lp.a_matrix_
    rows = sparse.csc_array((A.value_, A.index_, A.start_), (lp.num_row_, x.size))
    values = cp.hstack([x, rows @ x])
    low, high = np.r_[lp.col_lower_, lp.row_lower_], np.r_[lp.col_upper_, lp.row_upper_]
    above, below = np.isfinite(low), np.isfinite(high)
    limits = [values[above] >= low[above], values[below] <= high[below]]
    return cp.Problem(cp.Minimize(objective), limits).solve("CLARABEL")


@pytest.mark.parametrize("seed", range(12))
def test_properties_of_a_curve(seed):
    X, y = overlapping(seed, [40, 300, 1500][seed % 3], ties=seed % 2)
    fitted = ro.ConstrainedROC(ALPHAS, "psi", penalty=RIDGE).fit(X, y)
    for alpha, problem, solution in zip(ALPHAS, fitted.problems_, fitted.solutions_, strict=True):
        assert psi(-solution.decision_function(problem.X[y == 0])).mean() <= alpha + 1e-9
        assert solution.status == ("optimal" if alpha == 1 else "local")
        assert (np.diff(solution.history) <= 0).all()
    assert (np.diff([solution.objective for solution in fitted.solutions_]) <= 1e-9).all()
    called = X @ fitted.coef_.T + fitted.intercept_ > 0
    assert (called[y == 0].mean(axis=0) <= np.array(ALPHAS) + 1e-12).all()
    np.testing.assert_allclose(called[y == 1].mean(axis=0), fitted.train_curve_.tpr)


@pytest.mark.parametrize("seed", range(8))
def test_rescaling_a_column_or_shuffling_rows_changes_no_rule(seed):
    X, y = overlapping(seed, [150, 1500][seed % 2], ties=seed > 5)
    curve = ro.ConstrainedROC(ALPHAS[:-1], "psi", penalty=RIDGE)
    scores = curve.fit(X, y).decision_function(X)
    rescaled = X * [1e6, 1, 1e-5, 1]
    np.testing.assert_allclose(
        curve.fit(rescaled, y).decision_function(rescaled), scores, atol=1e-5
    )
    order = np.random.default_rng(seed).permutation(len(y))
    np.testing.assert_allclose(
        curve.fit(X[order], y[order]).decision_function(X), scores, atol=1e-5
    )


def test_nor_does_it_on_wide_data_with_many_local_optima():
    X, y = overlapping(0, 6000, 40)
    X, y = X**3, np.where(np.arange(6000) % 7, y, 1 - y)
    curve = ro.ConstrainedROC([0.005, 0.01, 0.05], "psi", penalty=RIDGE)
    coef = curve.fit(X, y).coef_
    order, units = np.random.default_rng(0).permutation(len(y)), np.geomspace(1e-4, 1e4, 40)
    np.testing.assert_allclose(curve.fit(X[order] * units, y[order]).coef_ * units, coef, atol=1e-6)


@pytest.mark.parametrize("kind", [ro.ConstrainedProblem, ro.WeightedProblem])
@pytest.mark.parametrize("seed", range(4))
def test_the_exported_step_cannot_improve_on_the_solution(kind, seed, tmp_path):
    options = [{"penalty": RIDGE}, every_option(seed, 300), {"penalty": ro.Penalty(l1=1e-3)}, {}]
    problem = kind(*overlapping(seed, 300), 0.2, "psi", **options[seed])
    solution = problem.solve()
    assert solution.status == "local"
    assert step_optimum(problem, solution, tmp_path) == pytest.approx(solution.objective, abs=2e-6)


def test_each_iterate_solves_the_exported_step_at_the_one_before(tmp_path):
    problem = ro.ConstrainedProblem(*overlapping(1, 300), 0.2, "psi", ro.Penalty(l2=0.01))
    solution = problem.solve(start=(np.array([1.0, 0, 0, 1]), 0.0))
    assert len(solution.history) > 3
    for at, objective in zip(solution.iterates[:3], solution.history[1:], strict=False):
        # The loop then spends any budget that the step has freed.
        assert objective <= step_optimum(problem, (at[:-1], at[-1]), tmp_path) + 1e-6
        assert problem.objective(at[:-1], at[-1]) > objective


@pytest.mark.parametrize("solver", ["cvxpy:clarabel", "pyomo:highs"])
def test_a_named_backend_runs_the_same_loop(solver):
    problem = ro.ConstrainedProblem(*overlapping(2, 2000), 0.1, "psi", RIDGE)
    solution = problem.solve(solver=solver)
    assert (solution.status, solution.solver) == ("local", solver)
    assert solution.objective == pytest.approx(problem.solve().objective, abs=1e-6)
    assert solution.violation <= 1e-12


@pytest.mark.parametrize("seed", range(3))
def test_no_rule_on_a_fine_grid_is_much_better(seed):
    X, y = overlapping(seed, 150, 2)
    solution = ro.ConstrainedProblem(X, y, 0.2, "psi", ro.Penalty(l2=0.01)).solve()
    angle, length = np.meshgrid(np.linspace(0, 2 * np.pi, 240), np.geomspace(0.3, 8, 16))
    coefs = length.ravel() * np.array([np.cos(angle.ravel()), np.sin(angle.ravel())])
    low, high = np.full((2, coefs.shape[1]), [[-80.0], [80.0]])
    for _ in range(30):
        middle = (low + high) / 2
        within = psi(-(X[y == 0] @ coefs + middle)).mean(axis=0) <= 0.2
        low, high = np.where(within, middle, low), np.where(within, high, middle)
    grid = psi(X[y == 1] @ coefs + low).mean(axis=0) + 0.005 * (coefs**2).sum(axis=0)
    # DC promises only a local optimum; on 150 rows one positive is worth 0.02.
    assert solution.objective <= grid.min() + 0.01


def test_the_paper_example_reaches_the_best_linear_rules():
    model, fprs = ro.population.paper_2d(), [0.01, 0.05, 0.1, 0.2, 0.3, 0.5, 0.7]
    # ψ needs a light penalty: its margin biases the direction near FPR 0.5, where that turns fast.
    for options in ({"loss": "psi", "penalty": ro.Penalty(l2=1e-5)}, {}):
        fits = [ro.ConstrainedROC(fprs, **options).fit(*model.sample(2000, k)) for k in range(5)]
        reached = [
            [model.tpr_at(*pair) for pair in zip(fit.coef_, fprs, strict=True)] for fit in fits
        ]
        shortfall = model.optimal_roc(fprs, model_class="linear").tpr - np.mean(reached, axis=0)
        assert shortfall.max() < 0.01


def test_whole_weights_are_repeated_rows():
    X, y = overlapping(3, 120)
    counts = np.random.default_rng(3).integers(0, 4, len(y))
    weighted = ro.ConstrainedProblem(X, y, 0.1, "psi", RIDGE, sample_weight=counts).solve()
    repeated = ro.ConstrainedProblem(X.repeat(counts, 0), y.repeat(counts), 0.1, "psi", RIDGE)
    np.testing.assert_allclose(weighted.coef, repeated.solve().coef, atol=1e-5)


@pytest.mark.parametrize("options", [{"penalty": RIDGE}, every_option(4, 200)])
def test_the_sigmoid_solution_is_a_local_optimum_of_the_exported_nlp(options):
    problem = ro.ConstrainedProblem(*overlapping(4), 0.1, "sigmoid", **options)
    solution = problem.solve()
    model = problem.to_pyomo("nlp", at=solution)
    for j in model.magnitude:
        model.magnitude[j].value = abs(solution.coef[j])
    assert solution.status == "local"
    assert pyo.value(model.objective) == pytest.approx(solution.objective)
    assert pyo.value(model.false_alarm) == pytest.approx(0.1)

    statement = problem.statement
    rows, floor = statement.region.inequalities

    def slack(point):
        spent = statement.mean_losses(statement.scores(point))[1]
        return np.append(rows @ point[:-1] - floor, 0.1 - spent)

    peer = minimize(
        lambda point: problem.objective(point[:-1], point[-1]),
        solution.point,
        constraints={"type": "ineq", "fun": slack},
        method="SLSQP",
    )
    assert peer.fun >= solution.objective - 1e-6


def test_pyomo_components_are_documented():
    X, y = overlapping(0, 30)
    for loss in ("psi", "sigmoid", "hinge"):
        model = ro.ConstrainedProblem(X, y, 0.1, loss, **every_option(0, 30)).to_pyomo()
        kinds = (pyo.Var, pyo.Constraint, pyo.Objective, pyo.Expression)
        assert all(component.doc for component in model.component_objects(kinds))


def test_out_of_time_still_gives_a_feasible_rule():
    solution = ro.ConstrainedProblem(*overlapping(5, 3000), 0.1, "psi", RIDGE).solve(
        time_limit=1e-6
    )
    assert (solution.status, solution.bound) == ("time_limit", None)
    assert solution.violation <= 1e-12


@pytest.mark.parametrize("floor", [0.5, 0.7, 0.9])
def test_a_floor_on_ppv_holds_and_is_not_vacuous(floor, tmp_path):
    X, y = ro.population.paper_2d().sample(400, 0)
    options = {"min_ppv": floor, "prevalence": "sample", "min_calls": 10}
    problem = ro.ConstrainedProblem(X, y, loss="psi", penalty=RIDGE, **options)
    solution = problem.solve()
    called = solution.decision_function(X) > 0
    assert precision_score(y, called) >= floor
    assert called[y == 1].mean() > 0.6
    assert step_optimum(problem, solution, tmp_path) == pytest.approx(solution.objective, abs=2e-6)


def test_a_floor_that_no_start_meets_is_not_called_infeasible():
    X, y = np.tile([[0.0], [1.0]], (40, 1)), np.repeat([0, 1], 40)
    problem = ro.ConstrainedProblem(X, y, penalty=RIDGE, min_ppv=0.9, prevalence=0.1)
    assert problem.solve().status == "failed"


def test_problems_and_solutions_pickle():
    problem = ro.ConstrainedProblem(*overlapping(0), 0.1, "psi", RIDGE)
    solution = problem.solve(solver="pyomo:highs")
    problem, copy = pickle.loads(pickle.dumps((problem, solution)))
    assert repr(copy) == repr(solution)
    assert problem.objective(copy.coef, copy.intercept) == solution.objective


def test_requests_that_do_not_fit_the_loss(tmp_path):
    X, y = overlapping(0)
    with pytest.raises(ro.InputError, match="not convex"):
        ro.ConstrainedProblem(X, y, 0.1).to_cvxpy()
    with pytest.raises(ro.InputError, match="use 'convex'"):
        ro.WeightedProblem(X, y).solve("dc")
    with pytest.raises(ro.InputError, match="Unknown formulation"):
        ro.WeightedProblem(X, y).solve("lp")
    with pytest.raises(ro.InputError, match="cannot hold the logistic loss"):
        ro.WeightedProblem(X, y, loss="logistic").write(tmp_path / "model.lp")
    with pytest.raises(ro.InputError, match="1e15"):
        ro.WeightedProblem(X * 1e15, y).to_pyomo()


MANY_ROWS = [
    {"penalty": RIDGE},
    {"penalty": RIDGE, "sample_weight": np.random.default_rng(0).integers(0, 4, 2400)},
    {"penalty": ro.Penalty(l2=0.01, center=[1, 0, 0, 1], metric=np.eye(4) + 0.5)},
    {"penalty": ro.Penalty(l2=0.0)},
]


@pytest.mark.parametrize("kind", [ro.ConstrainedProblem, ro.WeightedProblem])
@pytest.mark.parametrize("seed", range(len(MANY_ROWS)))
def test_pivots_end_where_the_exported_step_cannot_improve(kind, seed, tmp_path):
    problem = kind(*overlapping(seed, 2400, ties=seed % 2), 0.2, "psi", **MANY_ROWS[seed])
    solution = problem.solve()
    assert (solution.status, solution.solver) == ("local", "direct")
    assert solution.violation <= 1e-12
    assert step_optimum(problem, solution, tmp_path) == pytest.approx(solution.objective, abs=2e-6)


@pytest.mark.parametrize("seed", range(4))
def test_pivots_prove_a_fixed_point_only_at_one(seed, monkeypatch):
    data = overlapping(seed, 2000, 8, ties=seed % 2)
    program = ro.ConstrainedProblem(*data, 0.1, "psi", RIDGE).statement.program()
    start = logistic_fit(program, NO_LIMIT)
    start = evaluated(program, start).point
    found = pivoting.Pivoting(program).descend(program, start, NO_LIMIT)
    stepped = descend(program, DirectBackend(), found, NO_LIMIT)
    assert found.status == stepped.status == "local"
    assert found.objective == pytest.approx(stepped.objective, abs=1e-8)
    assert found.multiplier == pytest.approx(stepped.multiplier, rel=1e-3)

    # Loops that come to rest too soon are not believed.
    def resting(*arguments):
        return True, *real(*arguments[:-1], 2)[1:]

    real = pivot_loops.pivot
    monkeypatch.setattr(pivot_loops, "pivot", resting)
    early = pivoting.Pivoting(program).descend(program, start, NO_LIMIT)
    assert early.status == "feasible"
    assert program.violation(early.point) <= 1e-12


@pytest.mark.parametrize(("loss", "rows"), [("psi", 3000), ("psi", 40_000), ("sigmoid", 3000)])
def test_a_curve_started_jointly_is_as_good_as_one_started_in_turn(loss, rows, monkeypatch):
    X, y = overlapping(3, rows)
    curve = ro.ConstrainedROC(ALPHAS[loss != "psi" : -1], loss, penalty=RIDGE)
    jointly = curve.fit(X, y).solutions_
    assert {each.status for each in jointly} == {"local"}
    assert max(each.violation for each in jointly) <= 1e-12
    monkeypatch.setattr(nonconvex_path, "MANY_ROWS", np.inf)
    monkeypatch.setattr(starts, "BATCHED_MARGINS", np.inf)
    in_turn = curve.fit(X, y).solutions_
    excess = [a.objective - b.objective for a, b in zip(jointly, in_turn, strict=True)]
    assert np.mean(excess) < 5e-4
    assert max(excess) < 5e-3


def test_a_run_cut_back_for_its_calls_keeps_no_price_of_a_later_step():
    problem = ro.ConstrainedProblem([[0], [1], [2]], [0, 1, 1], min_ppv=0.9, prevalence="sample")
    calling, silent = np.array([2.0, -1.0]), np.array([0.0, -1.0])
    run = ro.Result(ro.Status.LOCAL, silent, iterates=(calling, silent), history=(0.5, 0.4))
    cut = _while_calling(run.priced(np.array([3.0])), problem.statement.program(), np.ones(3), 1)
    solution = ro.Solution.from_result(problem.statement, cut, 0.0)
    assert solution.point.tolist() == calling.tolist()
    assert (solution.multiplier, solution.multipliers) == (None, ())
