"""Far values, codes and long tails; and columns that give several features."""

import re

import numpy as np
import pandas as pd
import pytest
from contract import by_sql
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import roc_opt as ro
from roc_opt.features.wild import wild_values
from roc_opt.rates import fpr, tpr


def coded(seed, rows=800):
    """998 marks cases and 999 controls. Far values of troponin belong to cases."""
    rng = np.random.default_rng(seed)
    y, draw = rng.random(rows) < 0.5, rng.random(rows)
    age = np.select([y & (draw < 0.1), ~y & (draw < 0.1)], [998, 999], rng.normal(50 + 8 * y, 9))
    troponin = rng.normal(40.0 * (y & (draw > 0.9)))
    return pd.DataFrame({"age": age.round(), "troponin": troponin}).mask(
        draw[:, None] % 0.1 < [0.004, 0]
    ), y


(X, Y), (NEW, _) = coded(0), coded(1)


@pytest.mark.parametrize("columns", [["age"], ["troponin"], ["age", "troponin"]])
@pytest.mark.parametrize(
    "estimator", [ro.ConstrainedROC([0.1]), ro.LikelihoodRatio(), ro.NeymanPearsonClassifier(0.1)]
)
def test_codes_and_far_values_have_their_own_calls_everywhere(estimator, columns, tmp_path):
    rule = estimator.fit(X[columns], Y).rules_[0]
    calls = rule.decide(NEW)
    if "age" in columns:
        assert (calls[NEW["age"] == 998] == 1).all()
        assert (calls[NEW["age"] == 999] == -1).all()
        assert "age = 999" in str(rule)
    if "troponin" in columns:
        assert (calls[NEW["troponin"] > 20] == 1).all()
    rule.save(tmp_path / "rule.json")
    assert_array_equal(ro.load_rule(tmp_path / "rule.json").scores(NEW), rule.scores(NEW))
    assert_array_equal(by_sql(rule.to_sql(), NEW), calls)


def test_one_slip_is_held_at_the_end_and_turns_no_call():
    y = np.arange(200) % 2
    values = np.random.default_rng(0).normal(10 + 2 * y)[:, None]
    values[0] = 1020.5
    model = ro.CutoffROC([0.1]).fit(np.c_[values, np.sin(np.arange(200))], y)
    end, far = model.scores([[values[1:].max(), 0], [5000, 0]])[:, 0]
    assert 0 < end <= far < end + 1


@pytest.mark.parametrize(
    ("values", "codes"),
    [
        (np.r_[18:91, 99], []),
        (np.r_[95:100].repeat(9), []),
        (np.r_[0:11, 98, 99], [98, 99]),
        (np.r_[0:500, [-9, -8] * 5], [-9, -8]),
        (np.r_[-12:30], []),
        (np.r_[0:9:0.1, 60, 75, 98, 120, 340], []),
        (np.r_[0:9:0.1, [200] * 6], []),
        (np.r_[0:100:0.5, [8888] * 5], [8888]),
    ],
)
def test_what_is_a_code(values, codes):
    assert wild_values(values.astype(float))[0].tolist() == codes


def test_a_detection_limit_is_no_code():
    y = np.arange(300) < 100
    cells = np.random.default_rng(0).normal(5 + 2 * y, 2).round(1).astype(object)
    cells[[*range(5), -1, -2, -3]] = ">999"
    rule = ro.CutoffROC([0.05], monotone={0: 1}).fit(cells[:, None], y).rules_[0]
    assert rule.decide([["12"], [">999"], ["1000"]]).tolist() == [1, 1, 1]


def test_a_code_is_excepted_from_the_stretch_that_holds_it():
    printed = str(ro.CutoffROC([0.2]).fit(X[["age"]], Y).rules_[0]).splitlines()
    assert re.search(r"positive .* if age > [\d.]+ \(but not age = 999\)", printed[0])
    assert "or age = 999" in printed[1]


def test_a_code_of_one_class_leaves_a_gaussian_ratio_sound():
    rng, y = np.random.default_rng(0), np.arange(2000) % 2
    values = np.where((rng.random(2000) < 0.02) & (y == 1), -9, rng.normal(50 + 15 * y, 10))
    ratio = ro.LikelihoodRatio("gaussian_unequal").fit(values[:, None], y)
    assert ratio.scores([[70]])[0] == pytest.approx(1.875, abs=0.3)


def test_a_long_tail_is_not_shrunk_away():
    rng, y = np.random.default_rng(0), np.arange(4100) % 2 == 1
    found = []
    for _ in range(10):
        table = rng.normal(size=(4100, 6))
        table[:, 0] = np.exp(table[:, 0] * (0.7 + y) + 2 * y)
        ours = ro.ConstrainedROC([0.05]).fit(table[:100], y[:100]).scores(table[100:])[:, 0]
        plain = make_pipeline(StandardScaler(), LogisticRegression()).fit(table[:100], y[:100])
        scores = ours, plain.decision_function(table[100:])
        found.append([ro.roc_curve(y[100:], each).tpr_at([0.05])[0] for each in scores])
    ours, plain = np.mean(found, axis=0)
    assert ours > plain + 0.03


def graded(rows=300):
    rng = np.random.default_rng(0)
    grade, x = rng.integers(0, 4, rows), rng.normal(size=(rows, 2))
    y = rng.logistic(np.array([-3, 1.5, 0, 3])[grade] + x @ [1.5, 0.5]) > 0
    names = ["none", "mild", "bad", "worst"]
    grades = pd.Categorical.from_codes(grade, names, ordered=True)
    return pd.DataFrame(
        {"grade": grades, "a": np.where(x[:, 1] > 1, np.nan, x[:, 0]), "b": x[:, 1]}
    ), y


@pytest.mark.parametrize("kernel", ["linear", "additive"])
def test_ordered_categories_can_be_monotone(kernel):
    table, y = graded()
    ladder = pd.DataFrame({"grade": table["grade"].cat.categories, "a": 0.0, "b": 0.0})
    free, rising = (
        np.diff(
            ro.CutoffROC([0.1], kernel=kernel, monotone=each).fit(table, y).scores(ladder)[:, 0]
        )
        for each in (None, {"grade": 1})
    )
    assert free[1] < -0.3
    assert_allclose(rising[1], 0, atol=1e-4)
    assert rising[[0, 2]].min() > 1
    with pytest.raises(ro.InputError, match="no order"):
        ro.CutoffROC(kernel=kernel, monotone={"grade": 1}).fit(table.astype({"grade": str}), y)


def test_a_card_cuts_ordered_categories_in_their_order():
    table, y = graded()
    card = ro.PointScoreClassifier(0.1, signs={"grade": 1}).fit(table[["grade"]], y)
    totals = card.scores(pd.DataFrame({"grade": table["grade"].cat.categories}))
    assert np.diff(totals).min() >= 0 < np.ptp(totals)


@pytest.mark.parametrize("formulation", ["search", "milp", "dc"])
@pytest.mark.parametrize("limit", [{"max_features": 1}, {"costs": [2, 2, 2], "max_cost": 3}])
def test_a_column_counts_once_in_a_panel(formulation, limit):
    table, y = graded(60)
    stated = {"maximize": tpr(), "subject_to": fpr() <= 0.2, "loss": "zero_one"}
    problem = ro.RateProblem(table, y, **stated, **limit)
    solution = problem.solve(formulation)
    assert len(problem.rule(solution).columns) == 1
    assert solution.value == max(
        ro.RateProblem(table[[c]], y, **stated).solve().value for c in table
    )
