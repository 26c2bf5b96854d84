"""Limits reach the columns that the user meant, and a limit on a gap leaves a useful rule."""

import numpy as np
import pandas as pd
import pytest

import roc_opt as ro
from roc_opt.rates import call_rate, fpr, tpr

y = np.arange(200) % 2
X = np.random.default_rng(0).normal(np.outer(y, [1.0, 1.5, -1.0]))


def test_a_list_of_costs_goes_by_position_when_names_are_numbers():
    fitted = ro.ConstrainedROC([0.1], costs=[1, 5, 1], max_cost=2)
    coef = fitted.fit(pd.DataFrame(X, columns=[1, 2, 3]), y).coef_[0]
    assert list(coef != 0) == [True, False, True]


def test_a_series_of_bounds_goes_by_its_labels():
    table, lower = pd.DataFrame(X, columns=[*"abc"]), pd.Series({"c": 0, "b": -9, "a": -9})
    assert ro.CutoffROC([0.1], bounds=(lower, None)).fit(table, y).coef_[0, 2] > -1e-9
    assert ro.ConstrainedProblem(table, y, 0.1, bounds=(lower, None)).solve().coef[2] > -1e-9
    with pytest.raises(ro.InputError, match="labels"):
        ro.CutoffROC([0.1], bounds=(lower.rename(str.upper), None)).fit(table, y)


def test_a_gap_that_the_best_rule_nearly_meets_costs_little():
    X, y = ro.population.paper_2d().sample(1000, random_state=0)
    group = np.random.default_rng(1).random(1000) < 0.3
    gap = abs(call_rate(group) - call_rate(~group))
    free = ro.RateProblem(X, y, maximize=tpr() - fpr(), subject_to=fpr() <= 1).solve()
    fair = ro.RateProblem(X, y, maximize=tpr() - fpr(), subject_to=gap <= 0.05).solve()
    assert fair.value > free.value - 0.05


@pytest.mark.parametrize("delta", [None, 0.1])
def test_a_cards_signs_hold_under_a_guarantee_on_the_fnr(delta):
    table, signs = pd.DataFrame(X, columns=[*"abc"]), {"b": 1, "c": -1}
    if delta:
        fitted = ro.PointScoreClassifier(0.1, delta=delta, guarantee="fnr", signs=signs)
    else:
        card = ro.PointScoreClassifier(0.1, signs=signs)
        fitted = ro.NeymanPearsonClassifier(0.1, 0.1, card, guarantee="fnr")
    low, high = fitted.fit(table, y).scores(
        pd.DataFrame({"a": 0.0, "b": [-9, 9.0], "c": [9, -9.0]})
    )
    assert low < high
