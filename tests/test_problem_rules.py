"""A problem's solution as a rule that can be printed, saved and applied."""

import pickle
import sqlite3
from dataclasses import replace
from itertools import product

import numpy as np
import pandas as pd
import pytest

import roc_opt as ro
from roc_opt.cli import main
from roc_opt.errors import MissingValueError
from roc_opt.rates import call_rate, fpr, tpr


def ward_table(seed, rows=200):
    rng = np.random.default_rng(seed)
    ill, ward = rng.random(rows) < 0.4, rng.choice(["ICU", "medical", "surgical"], rows)
    lactate = rng.normal(2 + 1.5 * ill + (ward == "ICU")).round(1)
    X = pd.DataFrame({"ward": ward, "lactate": lactate, "pulse": rng.normal(80 + 10 * ill, 12)})
    X.loc[rng.random(rows) < 0.1, "lactate"] = np.nan
    # The positive label sorts first.
    return X, pd.Series(np.where(ill, "sepsis", "well"))


@pytest.fixture(scope="module")
def solved():
    X, y = ward_table(0)
    limits = [fpr() <= 0.2, fpr(X["ward"] == "ICU") <= 0.1]
    problem = ro.RateProblem(X, y, maximize=tpr(), subject_to=limits, pos_label="sepsis")
    return X, y, problem, problem.solve()


def in_sql(rule, X):
    database = sqlite3.connect(":memory:")
    X.to_sql("t", database)
    calls = [call for (call,) in database.execute(f"SELECT {rule.to_sql()} FROM t")]
    database.close()
    return np.array(calls)


def test_the_rule_makes_the_counted_calls_on_a_raw_table_and_promises_nothing(solved):
    X, y, problem, solution = solved
    rule = problem.rule(solution)
    called, ill = rule.predict(X) == "sepsis", y == "sepsis"
    assert called[ill].mean() == pytest.approx(solution.value)
    assert solution.value > 0.6
    false_alarms = [called[~ill].mean(), called[~ill & (X["ward"] == "ICU")].mean()]
    assert false_alarms == pytest.approx(list(solution.constraints["value"]))
    assert rule.columns == list(X)
    assert all(name in str(rule) for name in ("'sepsis'", "ward=medical", "lactate is blank"))
    assert (rule.bounds, rule.guarantee, rule.alpha) == (None, None, None)
    assert rule.was_fitted_on(rule.read(X, y, None, None))
    assert not rule.was_fitted_on(rule.read(*ward_table(1), None, None))


def test_it_goes_through_a_file_to_the_command_line(solved, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    problem, solution = pickle.loads(pickle.dumps(solved[2:]))
    new = ward_table(1)[0].iloc[:, ::-1]
    new.to_csv("new.csv", index=False)
    problem.rule(solution).save("rule.json")
    assert main(["predict", "rule.json", "new.csv", "--output", "calls.csv"]) == 0
    calls, scores = pd.read_csv("calls.csv"), solution.decision_function(new)
    np.testing.assert_allclose(calls["score"], scores, atol=1e-9)
    assert list(calls["prediction"]) == list(np.where(scores > 0, "sepsis", "well"))


@pytest.mark.parametrize("intercept", [-0.3, -0.6, -0.9, -1.2, 0.0])
def test_rows_on_the_cut_get_one_call_however_the_sum_is_rounded(intercept):
    X = pd.DataFrame(product(range(-3, 4), repeat=3), columns=["a", "b", "c"])
    y = np.arange(len(X)) % 2
    problem = ro.RateProblem(X, y, maximize=tpr(), subject_to=call_rate() <= 0.5, loss="hinge")
    model = problem.to_cvxpy()
    model.var_dict["coef"].value = np.array([0.1, 0.2, 0.3])
    model.var_dict["intercept"].value = np.full(model.var_dict["intercept"].shape, intercept)
    solution = problem.solution_from(model)
    rule, exact = problem.rule(solution), X @ [1, 2, 3] + round(10 * intercept) > 0
    assert solution.constraints["value"].iloc[0] == pytest.approx(exact.mean())
    for calls in (rule.decide(X), rule.decide(X.to_numpy()), in_sql(rule, X)):
        np.testing.assert_array_equal(calls == 1, exact)


def test_a_row_just_above_the_cut_stays_positive():
    X, y = np.arange(6.0)[:, None], np.arange(6) >= 3
    rule = ro.RateProblem(X, y, maximize=tpr()).rule(([1.0], -np.nextafter(3.0, 0)))
    assert list(rule.predict(X)) == list(y)


def test_a_rule_may_use_no_column(solved):
    X, _, problem, solution = solved
    rule = problem.rule(replace(solution, coef=0 * solution.coef, intercept=0.0))
    assert set(rule.predict(X)) == {"well"}


def test_what_cannot_be_a_rule_is_refused(solved):
    X, y, problem, solution = solved
    clash = [tpr() >= 0.9, call_rate() <= 0.1]
    greedy = ro.RateProblem(X, y, maximize=tpr(), subject_to=clash, loss="hinge", pos_label="well")
    with pytest.raises(ro.InputError, match=r"no rule.*cannot meet"):
        greedy.rule(greedy.solve())
    other = ro.RateProblem(X.iloc[:, ::-1], y, maximize=tpr(), pos_label="sepsis")
    with pytest.raises(ro.InputError, match="other columns"):
        other.rule(solution)
    with pytest.raises(ro.InputError, match="rules_"):
        ro.Problem.from_statement(problem.statement).rule(solution)


@pytest.mark.parametrize("loss", ["hinge", "psi", "zero_one"])
@pytest.mark.parametrize("kind", [ro.ConstrainedProblem, ro.WeightedProblem])
def test_the_other_problems_give_rules_too(kind, loss):
    X, y = ward_table(2, 60)
    X = X[["lactate", "pulse"]].fillna(2).round()
    problem = kind(X, y, 0.3, loss, pos_label="sepsis")
    solution = problem.solve()
    rule = problem.rule(solution)
    assert list(rule.predict(X) == "sepsis") == list(solution.decision_function(X) > 0)
    assert set(rule.columns) <= set(X)


@pytest.mark.parametrize("value", [1.5, "II"])
@pytest.mark.parametrize(
    ("blank", "fault"),
    [
        (["well"], "is blank in every negative row"),
        (["sepsis"], "is blank in every positive row"),
        (["well", "sepsis"], "has no values"),
    ],
)
def test_a_column_that_a_class_leaves_blank_is_refused_by_name(value, blank, fault):
    X, y = ward_table(0)
    X["stage"] = pd.Series(value, X.index).mask(y.isin(blank))
    with pytest.raises(MissingValueError, match=f"^Column 'stage' {fault}.*Drop it"):
        ro.RateProblem(X, y, maximize=tpr(), pos_label="sepsis")


def test_a_limit_written_as_a_percentage_is_refused():
    X, y = ward_table(0)
    gap = fpr(X["ward"] == "ICU") - fpr()
    for slip in (fpr() <= 5, tpr() >= 5, abs(gap) <= 5):
        with pytest.raises(ro.InputError, match=r"write 5% as 0\.05"):
            ro.RateProblem(X, y, maximize=tpr(), subject_to=slip, pos_label="sepsis")
    meant = [fpr() <= 1, 100 * fpr() <= 5, tpr() + call_rate() <= 1.5]
    problem = ro.RateProblem(X, y, maximize=tpr(), subject_to=meant, pos_label="sepsis")
    assert problem.solve().constraints["met"].all()
