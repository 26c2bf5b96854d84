import itertools
import subprocess
import sys
from types import SimpleNamespace

import joblib
import numpy as np
import pytest
from brute_force import (
    attainable,
    least_miss_rate,
    least_miss_rate_at_ratio,
    least_weighted_error,
)

from roc_opt.algorithms.discrete.directions import cells, schedule
from roc_opt.algorithms.discrete.directions.coordinates import standardise
from roc_opt.algorithms.discrete.directions.regions import surviving_regions
from roc_opt.algorithms.discrete.directions.search import search_directions
from roc_opt.algorithms.discrete.directions.terms import reduce_goals
from roc_opt.data.sample import Sample
from roc_opt.errors import InputError, TooLargeError
from roc_opt.models.goals import FprBudget, PpvFloor, WeightedRisk

CURVE = [FprBudget(alpha) for alpha in np.linspace(0, 1, 25) ** 2]


def weighted_error(weight):
    return WeightedRisk(weight, positive_share=0.5)  # The search counts the share itself.


def ppv_floor(ratio, min_calls):
    return PpvFloor(ratio / (1 + ratio), 0.5, min_calls)


def small_case(seed):
    """Ties, duplicates, decimals, dependent columns, weights, signs and panels, in turn."""
    rng = np.random.default_rng(seed)
    features = rng.integers(1, 5)
    rows = rng.integers(3, [30, 20, 13, 10][features - 1])
    X = rng.integers(0, rng.choice([2, 3, 5, 30]), (rows, features))
    X[rng.integers(rows, size=2)] = X[0]
    if features > 1 and rng.random() < 0.25:
        X[:, -1] = X[:, :-1] @ rng.integers(-1, 3, features - 1) + 3
    positive = np.r_[True, False, rng.random(rows - 2) < rng.uniform(0.3, 0.7)]
    weight = np.r_[1, 1, rng.integers(0, 9, rows - 2)] / rng.choice([1, 10])
    options = {
        "signs": rng.integers(-1, 2, features) if rng.random() < 0.25 else None,
        "max_features": int(rng.integers(1, 4)) if rng.random() < 0.25 else None,
    }
    return X / rng.choice([1, 10]), positive, weight if seed % 2 else np.ones(rows), options


def gaussian(rows, features, seed=0):
    rng = np.random.default_rng(seed)
    positive = rng.random(rows) < 0.5
    X = rng.normal(size=(rows, features)) + positive[:, None] / np.sqrt(features)
    return X, positive, np.ones(rows)


def rates(X, positive, weight, result):
    called = X @ result.coef + result.intercept > 0
    return tuple(np.average(called[rows], weights=weight[rows]) for rows in (~positive, positive))


def objectives(results):
    assert all(result.proven and result.bound == result.objective for result in results)
    return [result.objective for result in results]


def count_turns_as_seconds(monkeypatch):
    monkeypatch.setattr(schedule, "time", SimpleNamespace(monotonic=itertools.count().__next__))


def check_against_brute_force(X, positive, weight, options):
    outcomes = attainable(X, positive, weight, **options)
    expected = {FprBudget(a): least_miss_rate(outcomes, a) for a in (0, 0.1, 0.25, 0.5, 1)}
    expected |= {weighted_error(w): least_weighted_error(outcomes, w) for w in (0, 0.3, 0.5, 1)}
    for floor in (0.01, 1), (1.5, 0), (1.2, 6), (2, 4), (4, 1):
        expected[ppv_floor(*floor)] = least_miss_rate_at_ratio(outcomes, *floor)
    results = search_directions(X, positive, weight, list(expected), **options)
    assert objectives(results) == pytest.approx(list(expected.values()), abs=1e-10)
    for result in results:
        assert (result.fpr, result.tpr) == pytest.approx(rates(X, positive, weight, result))
        assert np.count_nonzero(result.coef) <= (options.get("max_features") or X.shape[1])
        assert options.get("signs") is None or (result.coef * options["signs"] >= 0).all()


@pytest.mark.parametrize(("features", "count"), [(1, 4), (2, 14), (3, 104)])
def test_brute_force_counts_the_threshold_functions(features, count):
    corners = list(itertools.product((0, 1), repeat=features))
    weight = [2**i for i in range(len(corners))]
    assert len(attainable(corners, [True] * len(corners), weight)) == count


@pytest.mark.parametrize("batch", range(10))
def test_agrees_with_brute_force(batch):
    for seed in range(20 * batch, 20 * batch + 20):
        check_against_brute_force(*small_case(seed))


@pytest.mark.parametrize(("rows", "features"), [(60, 2), (22, 3)])
def test_agrees_with_brute_force_in_general_position(rows, features):
    X, positive, weight = gaussian(rows, features)
    check_against_brute_force(X.round(3), positive, weight, {})


def test_agrees_with_brute_force_on_heavy_tails():
    X, positive, weight = gaussian(30, 2)
    X[:3] *= [[1e12, 1], [-1e6, 1e6], [1, 1e3]]
    check_against_brute_force(X.round(2), positive, weight, {})


@pytest.mark.parametrize("gap", [1e-7, 0, -1e-7])
def test_a_thin_gap_is_told_from_a_tie(gap):
    X = np.array([[0, 0], [0.3, 0.9], [0.1, 0.3 + gap], [0.5, 0.2], [-0.4, 0.6]])
    positive = np.array([False, False, True, False, True])
    (result,) = search_directions(X, positive, np.ones(5), [FprBudget(0)])
    assert (result.tpr, result.proven) == (1 if gap > 0 else 0.5, True)


def test_few_rows_in_many_dimensions_take_few_turns(monkeypatch):
    X, positive, weight = gaussian(8, 5)
    X[0], positive[:3] = (X[1] + X[2]) / 2, (True, False, False)
    count_turns_as_seconds(monkeypatch)
    (result,) = search_directions(X, positive, weight, [weighted_error(0.5)], time_limit=10)
    assert (result.objective, result.proven) == (pytest.approx(1 / 16), True)


def test_more_columns_than_rows():
    X, positive, weight = gaussian(6, 40)
    (result,) = search_directions(X, positive, weight, [FprBudget(0)])
    assert (result.tpr, result.fpr, result.proven) == (1, 0, True)


@pytest.mark.parametrize("decimals", [0, 1, 8])
def test_units_and_dependent_columns_change_nothing(decimals):
    X, positive, weight = gaussian(200, 3)
    X = X.round(decimals)
    goals = [FprBudget(0.1), weighted_error(0.4), ppv_floor(3, 10)]
    expected = objectives(search_directions(X, positive, weight, goals))
    changed = np.c_[X * [1e-9, 1, 1e9] + [0, 1e5, 0], X[:, 0] - X[:, 2], np.full(200, 7.0)]
    assert objectives(search_directions(changed, positive, weight, goals)) == expected


@pytest.mark.parametrize("binary", [0, 1, 2, 4])
def test_boxes_and_cells_prove_the_same_optimum(binary, monkeypatch):
    X, positive, weight = gaussian(300, 4, seed=binary)
    X[:, :binary] = X[:, :binary] > 0
    goals = [FprBudget(0.1), weighted_error(0.5)]
    expected = objectives(search_directions(X, positive, weight, goals))
    monkeypatch.setattr(schedule, "search_boxes", lambda points, terms, record, face, *_: [face])
    assert objectives(search_directions(X, positive, weight, goals)) == expected


def test_the_rule_has_the_widest_margin():
    X = np.array([[-1.0, -1], [-1, 0], [-1, 1], [0, 0], [1, -1], [1, 0], [1, 1]])
    (result,) = search_directions(X, X[:, 0] > 0, np.ones(7), [FprBudget(0)], starts=[[1, 0.49]])
    assert [*result.coef, result.intercept] == pytest.approx([1, 0, -0.5], abs=1e-9)


def test_a_budget_is_not_lost_to_rounding():
    X = np.r_[np.arange(100.0), 70.5][:, None]
    (result,) = search_directions(X, np.arange(101) == 100, np.ones(101), [FprBudget(0.29)])
    assert (result.tpr, result.fpr) == (1, 0.29)


@pytest.mark.parametrize("turns", [0, 8, 16])
def test_the_bound_is_valid_when_time_runs_out(turns, monkeypatch):
    data, goals = gaussian(600, 5), [FprBudget(0.1)]
    (best,) = objectives(search_directions(*data, goals))
    count_turns_as_seconds(monkeypatch)
    (result,) = search_directions(*data, goals, time_limit=turns + 1)
    assert not result.proven
    assert result.bound <= best <= result.objective
    assert result.fpr <= 0.1
    assert result.bound > 0 or turns == 0


def test_no_result_is_worse_than_the_starts():
    data = gaussian(300, 3)
    best = search_directions(*data, CURVE)
    starts = np.array([result.coef for result in best])
    hurried = search_directions(*data, CURVE, starts=starts, time_limit=1e-9)
    assert [result.objective for result in hurried] == objectives(best)
    assert not all(result.proven for result in hurried)


def test_a_cell_that_outgrows_memory_leaves_a_gap(monkeypatch):
    X, positive, weight = gaussian(200, 3)
    data, goals = (X.round(), positive, weight), [FprBudget(0.2)]
    (best,) = objectives(search_directions(*data, goals))
    monkeypatch.setattr(cells, "DEPTH", 3)
    (result,) = search_directions(*data, goals)
    assert not result.proven
    assert result.bound <= best <= result.objective


def test_workers_give_the_same_rules():
    data = gaussian(200, 3)
    alone = search_directions(*data, CURVE)
    with joblib.parallel_config("threading"):
        shared = search_directions(*data, CURVE, n_jobs=2)
    assert objectives(shared) == objectives(alone)
    assert np.array_equal([r.coef for r in shared], [r.coef for r in alone])


@pytest.mark.parametrize(
    ("name", "columns"),
    [
        ("pancreas", ["ca199", "ca125"]),
        ("dmd", ["CK", "H", "PK", "LD"]),
        ("asah", ["s100b", "ndka", "age"]),
        ("pima", ["glucose", "bmi", "age"]),
    ],
)
def test_certifies_whole_curves_of_real_markers(dataset, name, columns):
    table = dataset(name).dropna(subset=columns)
    X, positive = table[columns].to_numpy(float), table["label"].to_numpy() == 1
    results = search_directions(X, positive, np.ones(len(X)), CURVE)
    assert objectives(results) == sorted(objectives(results), reverse=True)
    assert all(
        result.fpr <= goal.budget + 1e-12 for result, goal in zip(results, CURVE, strict=True)
    )


@pytest.mark.parametrize("depth", [0, 3])
def test_regions_hold_the_best_rule(depth):
    X, positive, weight = gaussian(200, 3)
    (best,) = search_directions(X, positive, weight, [FprBudget(0.1)])
    table = standardise(Sample(X, positive, weight), None)
    (terms,) = reduce_goals([FprBudget(0.1)], positive, weight)
    rule = np.r_[best.coef * table.scale, best.intercept + best.coef @ table.centre]
    rows, holding = np.c_[table.z, np.ones(len(X))], 0
    boxes = surviving_regions(table, np.arange(3)[None], terms, best.objective, depth)
    for box in filter(None, boxes):
        v = np.linalg.solve(box.to_rule, rule)
        size = np.abs(v[:-1]).max()
        if (abs(v / size - box.middle) <= box.half + 1e-12).all():
            holding += 1
            scores, (lowest, highest) = rows @ rule / size, box.span(rows)
            assert ((lowest <= scores) & (scores <= highest)).all()
            assert depth == 0 or np.mean(lowest * highest > 0) > 0.5
    assert holding == 1


@pytest.mark.parametrize(
    ("features", "options", "message"),
    [
        (9, {}, "at most 8 independent columns"),
        (12, {"max_features": 10}, "at most 8 independent columns"),
        (60, {"max_features": 4}, "more than 5,000 ways"),
        (2, {"max_features": 0}, "max_features"),
        (2, {"signs": [1]}, "signs"),
        (2, {"starts": [[1, np.nan]]}, "starts"),
    ],
)
def test_refusals(features, options, message):
    with pytest.raises(TooLargeError if features > 2 else InputError, match=message):
        search_directions(*gaussian(100, features), [FprBudget(0.1)], **options)


def test_numba_is_imported_late():
    code = "import sys, roc_opt.problems.exact, roc_opt.algorithms.discrete.directions.regions; "
    code += "sys.exit('numba' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
