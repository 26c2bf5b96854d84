import pickle
import runpy
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone

import roc_opt as ro
from roc_opt.population import GaussianModel

COVARIANCE = [[1, 0.6], [0.6, 1]]
EQUAL = GaussianModel([1.5, -0.3], COVARIANCE, [0, 0], COVARIANCE)
UNEQUAL = GaussianModel([1.5, 0.5], [[1, -0.5], [-0.5, 2]], [0, 0], COVARIANCE)


def two_stage(**options):
    settings = {"first_max_fpr": 0.03, "first_max_fnr": 0.03, "prevalence": 0.2}
    return ro.TwoStageClassifier(**{"first_stage": [0]} | settings | options)


def error(called, y):
    return 0.8 * called[y == 0].mean() + 0.2 * (1 - called[y == 1].mean())


def with_ideal_second_stage(rule, X, ratio):
    referred, first = rule.refer(X), rule.predict(X)
    return np.where(referred, ratio > np.log(4), first)


@pytest.mark.parametrize("model", [EQUAL, UNEQUAL])
def test_the_error_is_the_optimum_and_below_that_of_the_second_marker_alone(model):
    rule, (X, y) = two_stage().fit(*model.sample(10_000)), model.sample(100_000, 1)
    optimum = error(with_ideal_second_stage(rule, X, model.log_likelihood_ratio(X)), y)
    alone = ro.LikelihoodRatio("gaussian_unequal").fit(X[:, 1:], y).scores(X[:, 1:])
    found = error(rule.predict(X), y)
    assert found == pytest.approx(optimum, abs=0.002)
    assert found < error(with_ideal_second_stage(rule, X, alone), y) - 0.01


def test_costs_move_the_threshold_and_the_report_adds_up():
    rule = two_stage(false_negative_cost=8, referral_cost=0.1).fit(*EQUAL.sample(4000))
    assert rule.threshold_ == pytest.approx(np.log(4 / 8))
    X, y = EQUAL.sample(20_000, 1)
    report, called, referred = rule.evaluate(X, y), rule.predict(X), rule.refer(X)
    fpr, fnr = called[y == 0].mean(), 1 - called[y == 1].mean()
    share = 0.8 * referred[y == 0].mean() + 0.2 * referred[y == 1].mean()
    assert (report.overall.fpr, report.overall.fnr) == pytest.approx((fpr, fnr))
    assert report.second.fpr == pytest.approx(called[referred & (y == 0)].mean())
    assert report.referred == pytest.approx(share)
    assert report.expected_cost == pytest.approx(0.8 * fpr + 0.2 * 8 * fnr + 0.1 * share)
    assert report.overall.error == pytest.approx(report.first.error + share * report.second.error)
    assert max(rule.summary().first.fpr, rule.summary().first.fnr) <= 0.03


def test_max_fpr_bounds_both_stages_together():
    X, y = EQUAL.sample(6000)
    assert two_stage(prevalence=0.5).fit(X, y).summary().overall.fpr > 0.1
    rule = two_stage(prevalence=0.5, max_fpr=0.06)
    assert 0.058 < rule.fit(X, y).summary().overall.fpr <= 0.06
    X_new, y_new = EQUAL.sample(20_000, 99)
    rule.set_params(delta=0.1)
    rates = [rule.fit(*EQUAL.sample(3000, s)).evaluate(X_new, y_new).overall.fpr for s in range(10)]
    assert 0.035 < np.mean(rates) < 0.052


@pytest.mark.parametrize("selection", ["by first stage", "by label"])
def test_stage_two_may_be_missing_in_training(selection):
    X, y = EQUAL.sample(30_000)
    skipped = np.abs(X[:, 0] - 1) > 1.3
    if selection == "by label":
        skipped = np.random.default_rng(0).random(len(y)) < np.where(y == 1, 0.1, 0.8)
    X[skipped, 1] = np.nan
    rule, (X_new, y_new) = two_stage().fit(X, y), EQUAL.sample(100_000, 1)
    ideal = with_ideal_second_stage(rule, X_new, EQUAL.log_likelihood_ratio(X_new))
    assert (rule.predict(X_new) != ideal).mean() < 0.01
    assert rule.summary().overall.error == pytest.approx(error(ideal, y_new), abs=0.01)
    assert "without stage-two values" in repr(rule.summary())


def test_stage_two_values_are_needed_only_for_referred_rows():
    X, y = EQUAL.sample(600)
    table = pd.DataFrame({"cheap": X[:, 0], "costly": X[:, 1], "scan": ["clear", "dark"] * 300})
    table.index = [f"patient {row}" for row in range(600)]
    labels = np.where(y == 1, "case", "control")
    rule = two_stage(first_stage="cheap", pos_label="case").fit(table, labels)
    expected, referred = rule.predict(table), rule.refer(table[["cheap"]])
    sparing = table.astype({"costly": "Float64"})
    sparing.loc[~referred, ["costly", "scan"]] = [pd.NA, ""]
    np.testing.assert_array_equal(rule.predict(sparing[["scan", "costly", "cheap"]]), expected)
    np.testing.assert_array_equal(rule.predict(table[~referred][["cheap"]]), expected[~referred])
    np.testing.assert_array_equal(rule.decision_function(table) > 0, expected == "control")
    row = table.index[referred][3]
    sparing.loc[row, "costly"] = pd.NA
    with pytest.raises(ro.InputError, match=f"Row '{row}' is referred"):
        rule.predict(sparing)
    for copy in (pickle.loads(pickle.dumps(rule)), clone(rule).fit(table, labels)):
        np.testing.assert_array_equal(copy.predict(table), expected)


def test_the_referral_curve_runs_from_one_marker_to_both():
    curve = two_stage().fit(*EQUAL.sample(4000)).referral_curve(*EQUAL.sample(50_000, 1))
    table = curve.to_frame()
    np.testing.assert_allclose(table["referred"], np.linspace(0, 1, 21), atol=1e-3)
    # The Bayes errors at prevalence 0.2, for Mahalanobis distances of 1.5 and √4.5.
    assert table["error"].iloc[[0, -1]].tolist() == pytest.approx([0.1515, 0.1031], abs=0.004)
    np.testing.assert_array_equal(curve.plot().lines[0].get_ydata(), table["error"])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"first_stage": None}, "first_stage must list"),
        ({"first_stage": ["CK"]}, "first_stage lists 'CK'"),
        ({"first_stage": [0, 1]}, "none for stage two"),
        ({"second_stage": [0, 1]}, "Both stages list"),
        ({"prevalence": None}, "prevalence is required"),
        ({"first_max_fnr": None}, "Bound both kinds"),
        ({"false_negative_cost": 0}, "false_negative_cost"),
        ({"delta": 0.1}, r"first_max_fpr=0\.03 needs 99"),
    ],
)
def test_bad_settings_are_named(options, message):
    with pytest.raises(ro.InputError, match=message):
        two_stage(**options).fit(*EQUAL.sample(200))


def test_the_example_spares_many_the_costly_markers(shared, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    script = str(Path(__file__).parents[1] / "benchmarks" / "two_stage_dmd.py")
    monkeypatch.setattr("sys.argv", [script, str(shared / "data" / "dmd.csv.gz")])
    means = runpy.run_path(script)["means"]
    assert means.loc["two stages", "referred"] < 0.6
    assert means.loc["two stages", "error"] < means.loc["CK and H", "error"] - 0.01
    assert means.loc["two stages", "error"] < means.loc["all four", "error"] + 0.01
    assert (tmp_path / "two_stage_dmd.png").exists()
