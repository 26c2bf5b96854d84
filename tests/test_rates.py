"""RateProblem against brute force, other backends and the true rates."""

import os

import numpy as np
import pandas as pd
import pytest
from brute_force import _callable_sets
from samples import CONVEX_LOSSES, RIDGE, overlapping

import roc_opt as ro
from roc_opt.rates import call_rate, fnr, fpr, npv, ppv, tnr, tpr

# Set ROC_OPT_SEEDS=200 for the long run.
SEEDS = range(int(os.environ.get("ROC_OPT_SEEDS", "10")))


def random_problem(seed, rows, loose=False):
    """Data, an objective and constraints; and the same as plain functions of the calls."""
    rng = np.random.default_rng(seed)
    y = np.arange(rows) % 2 == 0
    group = np.arange(rows) % 4 < 2
    X = np.round(
        2 * rng.normal(size=(rows, 2))
        + np.outer(y, [7, 3] if loose else [3, 1])
        + np.outer(group, [0, 2])
    )
    amount = rng.integers(1, 9, rows)
    a, b, c = rng.uniform(0.3, 0.7, 3) if loose else rng.uniform(0.05, 0.45, 3)
    ones, others = group & ~y, ~group & ~y
    menu = [
        (fpr(group) <= a, lambda k: k[ones].mean() - a),
        (tnr(~group) >= 1 - b, lambda k: k[others].mean() - b),
        (call_rate() <= 0.3 + c, lambda k: k.mean() - 0.3 - c),
        (tpr(group) >= 0.8 - a, lambda k: 0.8 - a - k[group & y].mean()),
        (ppv() >= 1 - b, lambda k: (1 - b) * k.sum() - k[y].sum()),
        (npv() >= 0.9 - c, lambda k: (0.9 - c) * (~k).sum() - (~k)[~y].sum()),
        (fpr(group) - fpr(~group) <= c, lambda k: k[ones].mean() - k[others].mean() - c),
    ]
    chosen = [menu[k] for k in rng.choice(len(menu), rng.integers(2, 4), replace=False)]
    goal, worth = [
        ({"maximize": tpr()}, lambda k: k[y].mean()),
        ({"maximize": tpr(value=amount)}, lambda k: np.average(k[y], weights=amount[y])),
        ({"minimize": 2 * fnr() + fpr()}, lambda k: -2 * (~k[y]).mean() - k[~y].mean()),
    ][seed % 3]
    stated = {"X": X, "y": y, "subject_to": [each[0] for each in chosen]} | goal
    return stated, worth, lambda calls: all(each[1](calls) <= 1e-12 for each in chosen)


def every_pattern(X):
    points = [(*map(int, row), 1) for row in X]
    sets = _callable_sets(frozenset(points))
    return [np.array([point in called for point in points]) for called in sets]


@pytest.mark.parametrize("seed", SEEDS)
def test_the_milp_agrees_with_brute_force(seed):
    stated, worth, meets = random_problem(seed, 16)
    best = max(map(worth, filter(meets, every_pattern(stated["X"]))), default=None)
    solution = ro.RateProblem(**stated, loss="zero_one").solve("milp")
    if best is None:
        assert (solution.status, bool(solution.unmet)) == ("infeasible", True)
    else:
        calls = solution.decision_function(stated["X"]) > 0
        assert (solution.status, meets(calls)) == ("optimal", True)
        assert (
            worth(calls) == pytest.approx(best) == pytest.approx(np.copysign(solution.value, best))
        )


@pytest.mark.parametrize("seed", SEEDS)
def test_convex_problems_agree_across_backends(seed):
    stated, _, meets = random_problem(seed, 60 if seed % 8 else 400, loose=True)
    loss = ["hinge", *CONVEX_LOSSES][seed % 5]
    problem = ro.RateProblem(**stated, loss=loss, penalty=ro.Penalty(l2=1e-2, l1=seed % 2 / 100))
    model = problem.to_cvxpy()
    model.solve("CLARABEL", max_step_fraction=0.8, tol_feas=1e-10)
    if model.status == "infeasible":
        assert problem.solve().status == "infeasible"
        return
    for solver in ["direct", "cvxpy:clarabel"] + ["pyomo:highs"] * (loss == "hinge"):
        solution = problem.solve(solver=solver)
        assert solution.status == "optimal", solver
        assert solution.objective == pytest.approx(model.value, abs=1e-5)
        assert meets(solution.decision_function(stated["X"]) > 0)


@pytest.mark.parametrize("loss", ["psi", "sigmoid"])
@pytest.mark.parametrize("seed", SEEDS)
def test_a_local_solution_meets_its_true_constraints(seed, loss):
    stated, worth, meets = random_problem(seed, 40)
    solution = ro.RateProblem(**stated, loss=loss, penalty=RIDGE).solve()
    if solution.has_rule:
        calls = solution.decision_function(stated["X"]) > 0
        assert meets(calls)
        assert solution.constraints.met.all()
        assert abs(solution.value) == pytest.approx(abs(worth(calls)))
    else:
        assert solution.unmet
        # The sigmoid overstates every error, so it can fail where some rule would do.
        assert loss == "sigmoid" or not any(map(meets, every_pattern(stated["X"])))


@pytest.mark.parametrize("loss", ["hinge", "exponential", "psi", "zero_one"])
def test_the_released_problems_are_cases(loss):
    X, y = overlapping(0, 80, 2)
    options = {"loss": loss, "penalty": None if loss == "zero_one" else RIDGE}
    p = y.mean()
    pairs = [
        (ro.ConstrainedProblem(X, y, 0.2, **options), {"maximize": tpr()}, fpr() <= 0.2),
        (
            ro.WeightedProblem(X, y, 0.3, **options),
            {"minimize": 0.7 * p * fnr() + 0.3 * (1 - p) * fpr()},
            [],
        ),
    ]
    if loss in ("psi", "zero_one"):
        floor = ro.ConstrainedProblem(X, y, min_ppv=0.7, prevalence=0.3, **options)
        pairs.append((floor, {"maximize": tpr()}, ppv(prevalence=0.3) >= 0.7))
    for released, goal, limit in pairs:
        theirs = released.solve()
        ours = ro.RateProblem(X, y, **goal, subject_to=limit, **options).solve()
        assert (ours.solver, ours.status) == (theirs.solver, theirs.status)
        assert (ours.objective, ours.value) == pytest.approx(
            (theirs.objective, theirs.value), abs=1e-6
        )
        np.testing.assert_allclose(ours.constraints.price, theirs.constraints.price, rtol=1e-3)


def test_an_alert_budget_takes_the_search():
    stated, worth, _ = random_problem(1, 20)
    solution = ro.RateProblem(
        **stated | {"subject_to": call_rate() <= 0.3}, loss="zero_one"
    ).solve()
    best = max(worth(calls) for calls in every_pattern(stated["X"]) if calls.mean() <= 0.3)
    assert (solution.solver, solution.status) == ("search", "optimal")
    assert solution.value == pytest.approx(best)


@pytest.mark.parametrize("loss", ["hinge", "logistic", "sigmoid"])
def test_a_price_is_the_slope_of_the_objective(loss):
    X, y = overlapping(1, 400)
    side = X[:, 0] > 0

    def solved(a, b):
        caps = [3 * fpr(side) <= a, tnr(~side) >= b]
        return ro.RateProblem(
            X, y, maximize=5 * tpr(), subject_to=caps, loss=loss, penalty=ro.Penalty(l2=0.1)
        ).solve()

    here, h = solved(0.9, 0.7), 1e-4
    gains = [
        here.objective - each.objective for each in (solved(0.9 + h, 0.7), solved(0.9, 0.7 - h))
    ]
    assert max(gains) > 0
    np.testing.assert_allclose(here.constraints.price, np.divide(gains, h), rtol=0.02, atol=1e-2)


@pytest.mark.parametrize("loss", ["psi", "zero_one"])
def test_equal_fpr_costs_little_where_a_column_can_correct_it(loss):
    rng = np.random.default_rng(0)
    y, group = rng.random((2, 1000)) < [[0.3], [0.5]]
    X = np.column_stack([rng.normal(size=1000) + 2 * y + group, group])
    limits = [fpr() <= 0.1, abs(fpr(group) - fpr(~group)) <= 0.02]
    penalty = None if loss == "zero_one" else ro.Penalty(l2=1e-5)
    problem = ro.RateProblem(X, y, maximize=tpr(), subject_to=limits, loss=loss, penalty=penalty)
    calls = problem.solve("dc" if loss == "zero_one" else "auto").decision_function(X) > 0
    assert abs(calls[group & ~y].mean() - calls[~group & ~y].mean()) <= 0.02
    assert calls[~y].mean() <= 0.1
    assert calls[y].mean() > 0.68  # The population's best is 0.76.


@pytest.mark.parametrize("loss", ["hinge", "logistic", "psi", "zero_one"])
def test_it_says_which_constraints_clash(loss):
    X, y = overlapping(0, 30, 2)
    limits = [fpr() <= 0.99, tpr() >= 0.9, call_rate() <= 0.1]
    solution = ro.RateProblem(X, y, maximize=tpr(), subject_to=limits, loss=loss).solve()
    assert solution.status == ("failed" if loss == "psi" else "infeasible")
    assert "tpr() >= 0.9" in solution.unmet
    assert len(solution.unmet) == 2
    assert "cannot meet" in repr(solution)


def test_it_prints_as_its_mathematics():
    X, y = overlapping(0)
    side, amount = X[:, 0] > 0, pd.Series(np.ones(200), name="amount")
    limits = [abs(fpr(side, name="a") - fpr(~side, name="b") / 2) <= 0.01, ppv() >= 0.5]
    goal = np.float64(2) * tpr(value=amount) - call_rate() + 1
    assert str(ro.RateProblem(X, y, maximize=goal, subject_to=limits)).splitlines()[:4] == [
        "maximize    2 tpr(by amount) - call_rate() + 1",
        "subject to  fpr(a) - 0.5 fpr(b) <= 0.01",
        "            fpr(a) - 0.5 fpr(b) >= -0.01",
        "            ppv() >= 0.5",
    ]


@pytest.mark.parametrize(
    ("limit", "cause"),
    [
        (lambda y: fpr([0, 5, 7]) <= 0.1, "True or False"),
        (lambda y: fpr([True]) <= 0.1, "1 entries for 200 rows"),
        (lambda y: fpr(y == 1) <= 0.1, "no negative row"),
        (lambda y: tpr(value=-1.0 * y) >= 0.1, "value must be"),
        (lambda y: fpr() * tpr() <= 0.1, "by numbers only"),
        (lambda y: fpr() == tpr(), "Give a tolerance"),
        (lambda y: 0.1 <= fpr() <= 0.2, "each side"),
        (lambda y: ppv() <= 0.5, "only have a floor"),
        (lambda y: fpr() <= np.nan, "finite number"),
        (lambda y: fpr(), "takes constraints"),
    ],
)
def test_bad_statements_name_their_cause(limit, cause):
    X, y = overlapping(0)
    with pytest.raises(ro.InputError, match=cause):
        ro.RateProblem(X, y, maximize=tpr(), subject_to=[limit(y)])
