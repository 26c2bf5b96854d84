"""The search, the MILP and brute force agree on the best card."""

from itertools import combinations, product

import highspy
import numpy as np
import pytest

import roc_opt as ro
from roc_opt_solvers.pyomo_backend import PyomoBackend
from roc_opt_solvers.result import Settings


def small_case(seed, most_items=3, rows=(8, 25)):
    """Few rows on few items, so that totals, rates and whole columns tie."""
    rng = np.random.default_rng(seed)
    n, m = rng.integers(*rows), rng.integers(1, most_items + 3)
    X = rng.random((n, m)) < rng.choice([0, 0.3, 0.5, 0.8], m, p=[0.05, 0.35, 0.4, 0.2])
    y = np.r_[True, False, (X @ rng.normal(size=m) + rng.normal(size=n) > 0)[2:]]
    size = int(rng.integers(1, most_items + 1))
    options = {
        "alpha": rng.choice(
            [0, 0.1, 0.25, 0.5, 1 / (~y).sum(), 1], p=[0.1, 0.2, 0.3, 0.2, 0.18, 0.02]
        ),
        "max_items": size,
        "max_points": int(rng.integers(1, 4)),
        "signs": rng.integers(-1, 2, m) * (seed % 2),
        "required": rng.permutation(m)[: rng.integers(size + 1) * (seed % 3 == 0)].tolist(),
        "sample_weight": [np.ones(n), rng.integers(1, 4, n), rng.random(n) + 0.1][seed % 5 % 3],
    }
    return X, y, options


def best_tpr(X, y, alpha, max_items, max_points, signs, required, sample_weight):
    negative, positive = (sample_weight * side / (sample_weight @ side) for side in (~y, y))
    size, best = min(max_items, X.shape[1]), 0.0
    choices = np.array(list(product(range(-max_points, max_points + 1), repeat=size)))
    for items in combinations(range(X.shape[1]), size):
        points = np.zeros((len(choices), X.shape[1]))
        points[:, items] = choices
        totals = points[(points * signs >= 0).all(1) & points[:, required].all(1)] @ X.T
        for cut in np.unique(totals):
            called = totals >= cut
            best = (called @ positive)[called @ negative <= alpha + 1e-12].max(initial=best)
    return best


def check(solution, X, y, options, expected):
    points, weight = solution.coef, options["sample_weight"]
    called = X @ points + solution.intercept > 0
    assert solution.status == "optimal"
    assert np.average(called[y], weights=weight[y]) == pytest.approx(expected)
    assert np.average(called[~y], weights=weight[~y]) <= options["alpha"] + 1e-12
    assert (solution.objective, solution.bound) == pytest.approx([1 - expected] * 2, abs=1e-6)
    assert (points % 1 == 0).all()
    assert abs(points).max() <= options["max_points"]
    assert np.count_nonzero(points) <= options["max_items"]
    assert points[options["required"]].all()
    assert (points * options["signs"] >= 0).all()


@pytest.fixture
def poor_start(monkeypatch):
    """The quick search often has the answer already, and would hide a fault of the others."""

    def start(patterns, limits, merit, settings):
        return np.where(limits.signs < 0, -1, 1) * (limits.group >= 0)

    monkeypatch.setattr("roc_opt.problems.points.search_quickly", start)


@pytest.mark.usefixtures("poor_start")
def test_the_search_the_milp_and_brute_force_agree():
    for seed in range(200):
        X, y, options = small_case(seed)
        problem, expected = ro.PointScoreProblem(X, y, **options), best_tpr(X, y, **options)
        for formulation in ("search", "milp"):
            check(problem.solve(formulation), X, y, options, expected)


@pytest.mark.usefixtures("poor_start")
def test_the_search_on_longer_cards():
    for seed in range(30):
        X, y, options = small_case(seed, most_items=5, rows=(40, 90))
        options["max_points"] = min(options["max_points"], 7 - options["max_items"])
        check(
            ro.PointScoreProblem(X, y, **options).solve(), X, y, options, best_tpr(X, y, **options)
        )


def test_the_quick_start_meets_the_limits():
    for seed in range(30):
        X, y, options = small_case(seed)
        check(
            ro.PointScoreProblem(X, y, **options).solve(), X, y, options, best_tpr(X, y, **options)
        )


def noisy(rows, items):
    rng = np.random.default_rng(0)
    X = rng.random((rows, items)) < 0.4
    return X, X[:, :6] @ np.arange(6) + rng.logistic(size=rows) * 2 > 7


@pytest.mark.usefixtures("poor_start")
@pytest.mark.parametrize("formulation", ["search", "milp"])
def test_a_time_limit_leaves_a_true_bound(formulation):
    problem = ro.PointScoreProblem(*noisy(300, 10), max_items=3)
    best, stopped = problem.solve(), problem.solve(formulation, time_limit=1e-6)
    assert (best.status, stopped.status) == ("optimal", "time_limit")
    assert stopped.bound <= best.objective < stopped.objective
    assert stopped.gap > 0


def test_the_exported_model_and_its_files_have_the_same_optimum(tmp_path):
    problem = ro.PointScoreProblem(
        *noisy(60, 6), 0.2, 3, 2, required=[0], signs=[-1, 0, 0, 1, 0, 0]
    )
    best, model = problem.solve(), problem.to_pyomo()
    PyomoBackend("highs").solve_model(model, Settings())
    assert problem.solution_from(model).objective == pytest.approx(best.objective)
    model.coef[0].value = 0
    assert problem.solution_from(model).status == "inaccurate"
    for suffix in ("lp", "mps"):
        problem.write(path := tmp_path / f"card.{suffix}")
        highs = highspy.Highs()
        highs.silent()
        highs.readModel(str(path))
        highs.run()
        assert highs.getObjectiveValue() == pytest.approx(best.objective)


@pytest.mark.parametrize(
    ("options", "solving", "message"),
    [
        ({"X": np.full((50, 8), 2)}, {}, "only 0 and 1"),
        ({"signs": [1]}, {}, "each of the 8 items"),
        ({"required": [8]}, {}, "from 0 to 7"),
        ({"required": [0, 1], "max_items": 1}, {}, "2 items are required"),
        ({"max_points": 0}, {}, "max_points must be"),
        ({"max_items": 21}, {}, "limit is 20"),
        ({"max_items": 7}, {"formulation": "search"}, "use the MILP"),
        ({}, {"formulation": "search", "solver": "pyomo:highs"}, "solver would have no effect"),
    ],
)
def test_refusals(options, solving, message):
    X, y = noisy(50, 8)
    with pytest.raises(ro.RocOptError, match=message):
        ro.PointScoreProblem(**{"X": X, "y": y} | options).solve(**solving)
