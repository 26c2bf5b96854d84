"""The paths that many columns or a deadline open, against the plain ones."""

import itertools
from types import SimpleNamespace

import numpy as np
import pytest
from samples import CONVEX_LOSSES, RIDGE
from sklearn.metrics import roc_auc_score

import roc_opt as ro
from roc_opt.algorithms.continuous import joint_convex
from roc_opt.problems.continuous import solve_continuous
from roc_opt_solvers import result
from roc_opt_solvers.direct import interior_point
from roc_opt_solvers.direct.secants import Secants

WEIGHTS = [0.02, 0.3, 0.5, 0.9]


def few_of_many(rows, columns):
    """Correlated columns, of which five tell the classes apart."""
    rng = np.random.default_rng(0)
    y = np.arange(rows) % 3 == 0
    X = rng.normal(size=(rows, columns)) + 0.5 * rng.normal(size=(rows, 1))
    X[y, :5] += 1.0
    return X, y.astype(int)


def test_kept_steps_are_the_bfgs_update_of_the_latest_ones():
    rng = np.random.default_rng(0)
    moves, vector = rng.normal(size=(6, 5)), rng.normal(size=5)
    turns = moves * rng.uniform(1, 2, (6, 5))
    secants, hessian = Secants((5,), memory=4), 2 * np.eye(5)
    for k, (moved, turned) in enumerate(zip(moves, turns, strict=True)):
        secants.learn(moved, turned, np.inf if k == 3 else moved @ turned)
        if k in (2, 4, 5):
            bent = hessian @ moved
            hessian += np.outer(turned, turned) / (moved @ turned)
            hessian -= np.outer(bent, bent) / (moved @ bent)
    np.testing.assert_allclose(hessian @ secants.solve(vector, lambda v: v / 2), vector)


@pytest.mark.parametrize("steps_work", [True, False])
@pytest.mark.parametrize("loss", CONVEX_LOSSES[1:])
def test_a_curve_solved_together_has_each_point_s_optimum(loss, steps_work, monkeypatch):
    if not steps_work:
        monkeypatch.setattr(joint_convex, "SINGLE", 1e-5)
        monkeypatch.setattr(joint_convex, "ROOM", 1e7)
    X, y = few_of_many(400, 110)
    weight = np.random.default_rng(0).integers(0, 3, len(y))
    curve = ro.WeightedROC(WEIGHTS, loss, penalty=RIDGE).fit(X, y, sample_weight=weight)
    for problem, solution in zip(curve.problems_, curve.solutions_, strict=True):
        assert (solution.status, solution.solver) == ("optimal", "direct")
        assert solution.objective == pytest.approx(problem.solve().objective, abs=1e-11)


@pytest.mark.parametrize("loss", ["hinge", "logistic"])
@pytest.mark.parametrize("kind", [ro.WeightedProblem, ro.ConstrainedProblem])
@pytest.mark.parametrize(
    "options",
    [
        {"penalty": ro.Penalty(l1=0.02)},
        {"penalty": RIDGE, "bounds": (None, 0)},
        {"penalty": ro.Penalty(l2=0.01, l1=0.01), "bounds": (0, 0.3)},
    ],
)
def test_leaving_out_columns_at_zero_keeps_the_optimum(kind, loss, options):
    problem = kind(*few_of_many(45, 130), 0.3, loss, **options)
    ours, theirs = problem.solve(solver="direct"), problem.solve(solver="cvxpy:clarabel")
    assert ours.status == theirs.status == "optimal"
    assert ours.objective == pytest.approx(theirs.objective, abs=1e-6)


def test_the_large_product_counts_rows_on_an_axis():
    rng = np.random.default_rng(0)
    A, scaling = np.vstack([rng.normal(size=(5, 3)), -2 * np.eye(3), np.eye(3)]), rng.random(11)
    product, expired = interior_point._large_product(A, scaling, np.inf)
    np.testing.assert_allclose(product, A.T * scaling @ A)
    assert not expired


@pytest.mark.parametrize("shape", [(22_000, 6), (400, 260)])
@pytest.mark.parametrize(
    ("kind", "loss", "bounds"),
    [
        (ro.ConstrainedProblem, "psi", None),
        (ro.ConstrainedProblem, "sigmoid", (0, None)),
        (ro.ConstrainedProblem, "hinge", None),
        (ro.WeightedProblem, "hinge", (-1, 1)),
        (ro.WeightedProblem, "logistic", None),
    ],
)
def test_a_deadline_at_any_moment_leaves_a_usable_rule(kind, loss, bounds, shape, monkeypatch):
    """The clock ticks once each time it is read."""
    X, y = few_of_many(*shape)
    problems = [kind(X, y, at, loss, RIDGE, bounds=bounds) for at in (0.2, 0.3, 0.4)]
    for deadline in (0, 4, 12, 30, 70):
        monkeypatch.setattr(result, "time", SimpleNamespace(time=itertools.count().__next__))
        monkeypatch.setattr("roc_opt.problems.deadlines.time", SimpleNamespace(time=lambda: 0))
        statements = [each.statement for each in problems]
        found = list(solve_continuous(statements, "auto", result.Settings(deadline)))
        for statement, each in zip(statements, found, strict=True):
            assert each.status in ("time_limit", "optimal", "local")
            assert deadline or each.status == "time_limit"
            assert statement.program().violation(each.point) <= 1e-6
            assert roc_auc_score(y, X @ each.coef) > 0.75
