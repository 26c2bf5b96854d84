import cvxpy as cp
import numpy as np
import pytest
from samples import CONVEX_LOSSES, RIDGE, every_option, overlapping
from scipy.optimize import LinearConstraint
from sklearn.linear_model import LogisticRegression
from sklearn.svm import SVC, LinearSVC

import roc_opt as ro
from roc_opt_solvers.choice import find_backend

KINDS = [ro.WeightedProblem, ro.ConstrainedProblem]


def model_optimum(problem):
    return problem.to_cvxpy().solve("CLARABEL", max_step_fraction=0.8)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("loss", CONVEX_LOSSES)
@pytest.mark.parametrize("options", [{}, {"penalty": RIDGE}, every_option(0, 120)])
def test_every_fit_backend_finds_the_optimum_of_the_model(kind, loss, options):
    problem = kind(*overlapping(0, 120), 0.3, loss, **options)
    optimum, needs = model_optimum(problem), problem.statement.program().kind
    solvers = ["direct", "cvxpy:clarabel", "cvxpy:highs", "pyomo:highs"]
    if loss == "hinge":
        solvers += [name for name in ro.available_solvers() if name.endswith("scip")]
    for solver in [name for name in solvers if needs in find_backend(name).kinds]:
        solution = problem.solve(solver=solver)
        assert (solution.status, solution.solver) == ("optimal", solver)
        assert solution.objective == pytest.approx(optimum, abs=1e-6)
        assert solution.violation <= 1e-6
        assert np.abs(solution.coef).max() > 0.05
        assert solution.bound is None or optimum - 1e-5 <= solution.bound <= optimum + 1e-6


@pytest.mark.parametrize("seed", range(24))
def test_the_direct_backend_holds_on_awkward_data(seed):
    rng = np.random.default_rng(seed)
    rows, features = rng.choice([12, 60, 900]), rng.choice([2, 5, 20])
    X, y = overlapping(seed, rows, features, ties=seed % 2)
    X = np.column_stack([X, X[:, 0], np.full(rows, 3.0), X[:, 0] - X[:, 1]])
    penalty = ro.Penalty(l2=rng.choice([1e-4, 1e-2, 1]), l1=rng.choice([0, 0.01]))
    weight = rng.integers(seed % 3 == 0, 4, rows) + (np.arange(rows) < 12)
    loss, level = CONVEX_LOSSES[seed % 4 if seed > 12 else 0], rng.choice([0.03, 0.3, 0.9])
    for kind in KINDS:
        problem = kind(X, y, level, loss, penalty, sample_weight=weight)
        solution = problem.solve(solver="direct")
        assert solution.status == "optimal"
        assert solution.objective == pytest.approx(model_optimum(problem), rel=1e-5, abs=1e-6)


@pytest.mark.parametrize(
    ("loss", "peer"),
    [
        ("logistic", LogisticRegression(tol=1e-10, max_iter=1000)),
        ("hinge", SVC(kernel="linear", tol=1e-8)),
        # liblinear penalises the intercept, unless its column is very large.
        ("squared_hinge", LinearSVC(dual=False, tol=1e-12, intercept_scaling=1e3)),
    ],
)
def test_scikit_learn_solves_the_same_weighted_problem(loss, peer):
    X, y = overlapping(1)
    weight = np.random.default_rng(1).uniform(0.5, 2, len(y))
    problem = ro.WeightedProblem(X, y, 0.3, loss, ro.Penalty(l2=0.01), sample_weight=weight)
    peer.set_params(C=1 / (0.01 * weight.sum()))
    peer.fit(X, y, sample_weight=weight * np.where(y == 1, 0.7, 0.3))
    theirs = problem.objective(peer.coef_[0], peer.intercept_[0])
    assert problem.solve().objective == pytest.approx(theirs, abs=1e-6)


def test_the_objectives_are_the_formulas():
    X, y = overlapping(2)
    coef, center, sign = np.array([1.0, -2, 0.5, 0]), np.ones(4), 2 * y - 1
    penalty, z = ro.Penalty(l2=0.3, l1=0.1, center=center), sign * (X @ coef + 0.2)
    R = 0.15 * np.sum((coef - center) ** 2) + 0.1 * 3.5
    formulas = {
        "hinge": np.maximum(0, 1 - z),
        "squared_hinge": np.maximum(0, 1 - z) ** 2,
        "logistic": np.log(1 + np.exp(-z)),
        "exponential": np.exp(-z),
        "psi": np.minimum(1, np.maximum(0, 1 - z)),
        "sigmoid": 1 / (1 + np.exp((z - 0.5) / 0.25)),
    }
    for loss, V in formulas.items():
        weighted = ro.WeightedProblem(X, y, 0.7, loss, penalty).objective(coef, 0.2)
        assert weighted == pytest.approx(np.mean(np.where(y, 0.3, 0.7) * V) + R)
        constrained = ro.ConstrainedProblem(X, y, 0.1, loss, penalty).objective(coef, 0.2)
        assert constrained == pytest.approx(V[y == 1].mean() + R)


@pytest.mark.parametrize("loss", ["hinge", "logistic"])
def test_the_multiplier_names_the_equivalent_weighted_problem(loss):
    X, y = overlapping(3)
    solution = ro.ConstrainedProblem(X, y, budget=1.2, loss=loss, penalty=RIDGE).solve()
    on_positives, on_negatives = 1 / y.mean(), solution.multiplier / (1 - y.mean())
    total = on_positives + on_negatives
    twin = ro.WeightedProblem(X, y, on_negatives / total, loss, ro.Penalty(l2=1e-3 / total))
    assert twin.objective(solution.coef, solution.intercept) == pytest.approx(
        twin.solve().objective, abs=1e-7
    )


@pytest.mark.parametrize("weight", [0.2, 0.5, 0.9, 0.99])
def test_a_hinge_with_most_rows_on_its_kink(weight):
    rng = np.random.default_rng(4)
    X = np.column_stack([rng.random(3000) < 0.05, rng.normal(size=(3000, 3))])
    y = rng.random(3000) < np.where(X[:, 0], 0.7, 0.1 + 0.03 * (X[:, 1] > 0))
    problem = ro.WeightedProblem(X, y, weight, "hinge", RIDGE)
    solution = problem.solve(solver="direct")
    assert solution.status == "optimal"
    assert solution.objective == pytest.approx(model_optimum(problem), rel=1e-6)


@pytest.mark.parametrize("solver", ["auto", "cvxpy:clarabel", "pyomo:highs"])
def test_columns_of_any_scale_and_offset(solver):
    X, y = overlapping(5)
    plain = ro.WeightedProblem(X, y, 0.4).solve()
    wild = ro.WeightedProblem((X + np.array([0, 1e4, 0, 0])) * [1e-10, 1, 1e9, 1], y, 0.4).solve(
        solver=solver
    )
    assert wild.status == "optimal"
    assert wild.objective == pytest.approx(plain.objective, abs=1e-7)


@pytest.mark.parametrize("solver", ["HIGHS", "CLARABEL"])
def test_the_exported_hinge_is_not_misread_as_zero(solver):
    problem = ro.WeightedProblem(*overlapping(6), 0.4, "hinge", RIDGE)
    model = problem.to_cvxpy()
    assert model.solve(solver) == pytest.approx(problem.solve().objective, abs=1e-6)
    assert np.abs(problem.solution_from(model).coef).max() > 0.1


def test_an_extended_model_gives_its_rule_back():
    X, y = overlapping(7)
    problem = ro.WeightedProblem(X, y, 0.4, "logistic", RIDGE)
    model = problem.to_cvxpy()
    with pytest.raises(ro.InputError, match="solve it first"):
        problem.solution_from(model)
    extended = cp.Problem(model.objective, [*model.constraints, model.var_dict["coef"] >= 0])
    extended.solve("CLARABEL")
    solution = problem.solution_from(extended)
    bounded = ro.WeightedProblem(X, y, 0.4, "logistic", RIDGE, bounds=(0, None)).solve()
    assert solution.status == "feasible"
    assert solution.objective == pytest.approx(bounded.objective, abs=1e-6)
    assert bounded.objective > problem.solve().objective + 1e-3


@pytest.mark.parametrize("loss", ["hinge", "logistic", "psi"])
def test_l1_gives_exact_zeros(loss):
    X, y = overlapping(8, 400, 3)
    X = np.column_stack([X, np.random.default_rng(8).normal(size=(400, 5))])
    coef = ro.WeightedProblem(X, y, 0.35, loss, ro.Penalty(l1=0.02)).solve().coef
    assert coef[:3].any()
    assert np.count_nonzero(coef[3:]) <= 2


@pytest.mark.parametrize("loss", ["hinge", "squared_hinge"])
@pytest.mark.parametrize("rows", [100, 800])
def test_a_budget_of_zero_makes_the_negatives_hard(loss, rows):
    problem = ro.ConstrainedProblem(*overlapping(9, rows), 0.0, loss, RIDGE)
    solution, hard = problem.solve(), problem.to_cvxpy()
    f = problem.X[problem.y < 0] @ hard.var_dict["coef"] + hard.var_dict["intercept"]
    assert solution.status == "optimal"
    assert solution.objective == pytest.approx(
        cp.Problem(hard.objective, [f <= -1]).solve("CLARABEL"), abs=1e-5
    )


def test_infeasible_problems_say_so():
    X, y = overlapping(0)
    impossible = {"bounds": (0, 1), "constraints": LinearConstraint(np.ones(4), 5, np.inf)}
    for problem in (
        ro.ConstrainedProblem(X, y, 0.0, "logistic"),
        ro.ConstrainedProblem(X, y, 0.0, "sigmoid"),
        ro.ConstrainedProblem(X, y, 0.1, "psi", **impossible),
        ro.WeightedProblem(X, y, 0.5, **impossible),
    ):
        solution = problem.solve()
        assert (solution.status, solution.objective) == ("infeasible", np.inf)
        assert not solution.has_rule


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"y": np.ones(200)}, "one class"),
        ({"y": np.arange(200) % 3}, "binary"),
        ({"y": np.arange(200) % 2 + 1}, "pos_label"),
        ({"y": np.arange(199) % 2}, "199"),
        ({"X": np.full((200, 4), np.nan)}, "NaN"),
        ({"X": np.full((200, 4), np.inf)}, "inf"),
        ({"alpha": 1.5}, r"alpha must be a number in \[0, 1\]"),
        ({"alpha": None}, "exactly one of"),
        ({"alpha": None, "budget": 2}, "convex losses"),
        ({"loss": "huber"}, "Unknown loss 'huber'"),
        ({"loss": "zero_one", "penalty": RIDGE}, "takes no penalty"),
        ({"penalty": 0.1}, "must be a Penalty"),
        ({"penalty": ro.Penalty(l2=1, center=[1, 2])}, "4 features"),
        ({"bounds": (1, 0)}, "above its upper"),
        ({"bounds": ([0, 0], None)}, "4 numbers"),
        ({"constraints": LinearConstraint(np.ones(3), 0, 1)}, "4 features"),
        ({"constraints": "x > 0"}, "LinearConstraint"),
    ],
)
def test_bad_input_names_its_cause(change, cause):
    X, y = overlapping(0)
    with pytest.raises(ro.InputError, match=cause):
        ro.ConstrainedProblem(**{"X": X, "y": y, "alpha": 0.1} | change)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"l2": -1}, "l2 must be"),
        ({"l1": np.nan}, "l1 must be"),
        ({"metric": [[1, 2], [0, 1]]}, "symmetric"),
        ({"metric": [[1, 2], [2, 1]]}, "semi-definite"),
        ({"center": [np.nan]}, "finite"),
    ],
)
def test_bad_penalties(arguments, cause):
    with pytest.raises(ro.InputError, match=cause):
        ro.Penalty(**arguments)
