import pickle
import re
from contextlib import suppress
from itertools import combinations_with_replacement

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import brentq
from scipy.stats import binom, binomtest, norm
from sklearn.base import clone
from sklearn.neighbors import KNeighborsClassifier

import roc_opt as ro
from roc_opt.guarantees.calls import _RatioTest

CLINIC = {"min_ppv": 0.8, "min_npv": 0.99, "prevalence": 0.1}


def on_scores(**options):
    return ro.NeutralZoneClassifier(estimator="precomputed", **options)


def marker(n, seed=0, shift=2.0):
    y = np.arange(n) % 2
    return np.random.default_rng(seed).normal(size=n) + shift * y, y


def true_rates(lower, upper, shift=2.0):
    """PPV, NPV and the share undecided at prevalence 0.1."""
    hits, false = 0.1 * norm.sf(upper - shift), 0.9 * norm.sf(upper)
    misses, cleared = 0.1 * norm.cdf(lower - shift), 0.9 * norm.cdf(lower)
    return hits / (hits + false), cleared / (cleared + misses), 1 - hits - false - misses - cleared


LOWER = brentq(lambda u: true_rates(u, 3)[1] - 0.99, -3, 3)
UPPER = brentq(lambda u: true_rates(0, u)[0] - 0.8, 0, 5)


def test_thresholds_match_brute_force_with_ties():
    outcomes = []
    for seed in range(40):
        rng = np.random.default_rng(seed)
        y = np.arange(rng.integers(30, 90)) % 3 == 0
        spread = np.where(y, rng.uniform(0.3, 2), 1)
        scores = np.round(2 * (rng.normal(size=len(y)) * spread + rng.uniform(0.5, 2) * y))
        max_fpr, max_fnr = rng.choice([0.1, 0.25], 2)
        undecided = [
            0.3 * between[y].mean() + 0.7 * between[~y].mean()
            for lower, upper in combinations_with_replacement([*np.unique(scores), np.inf], 2)
            if binom.cdf(np.sum(scores[~y] >= upper), np.sum(~y), max_fpr) <= 0.5
            and binom.cdf(np.sum(scores[y] < lower), np.sum(y), max_fnr) <= 0.5
            for between in [(lower <= scores) & (scores < upper)]
        ]
        rule = on_scores(prevalence=0.3, max_fpr=max_fpr, max_fnr=max_fnr).fit(scores, y)
        assert rule.summary().undecided == pytest.approx(min(undecided), abs=1e-12)
        calls = rule.decide(scores)
        np.testing.assert_array_equal(rule.predict(scores)[calls != 0], calls[calls != 0] > 0)
        outcomes.append(min(undecided) > 0)
    assert 20 < sum(outcomes) < 40


@pytest.mark.parametrize(("rows", "skew"), [(400, 0), (3000, 0), (3000, 0.5)])
def test_without_delta_each_bound_is_met_half_the_time_or_refused(rows, skew):
    rates = []
    for seed in range(60):
        weight = np.random.default_rng(seed).lognormal(0, skew, rows)
        with suppress(ro.InputError):
            zone = on_scores(**CLINIC).fit(*marker(rows, seed + 100), weight).zone_
            rates.append(true_rates(zone.lower, zone.upper)[:2])
    assert len(rates) > (15 if rows == 400 or skew else 55)
    assert np.less(rates, [0.8, 0.99]).sum(axis=0).max() <= 33


def test_a_refusal_names_rows_that_are_enough():
    scores, y = marker(400)
    rule = on_scores(min_ppv=0.8, prevalence=0.01)
    with pytest.raises(ro.InputError, match="held-out negatives") as error:
        rule.fit(scores, y)
    needed = int(re.search(r"about ([\d,]+)", str(error.value))[1].replace(",", ""))
    assert rule.fit(scores, y, counts=np.full(400, needed // 200 + 1)).summary().ppv >= 0.8


def test_a_summary_has_exact_intervals():
    scores, y = marker(400)
    report = on_scores(max_fpr=0.05, max_fnr=0.05, prevalence=0.1).fit(scores, y).summary()
    table = report.to_frame()
    exact = binomtest(round(200 * report.fpr), 200).proportion_ci()
    assert table.loc["fpr", ["low", "high"]].tolist() == pytest.approx(exact)
    assert ((table["low"] < table["value"]) & (table["value"] < table["high"])).all()


def test_thresholds_match_the_closed_form_for_two_gaussians():
    quantiles = norm.ppf((np.arange(100_000) + 0.5) / 100_000)
    scores, y = np.append(quantiles, quantiles + 2), np.repeat([0, 1], 100_000)
    zone = on_scores(max_fpr=0.05, max_fnr=0.02).fit(scores, y).zone_
    assert (zone.lower, zone.upper) == pytest.approx((2 + norm.ppf(0.02), norm.isf(0.05)), abs=1e-3)
    zone = on_scores(**CLINIC).fit(scores, y).zone_
    assert (zone.lower, zone.upper) == pytest.approx((LOWER, UPPER), abs=5e-3)


def test_where_one_threshold_meets_every_bound_there_is_no_zone():
    scores, y = marker(20_000)
    both = on_scores(max_fpr=0.4, max_fnr=0.4, prevalence=0.5).fit(scores, y)
    assert both.zone_.lower == both.zone_.upper == pytest.approx(1, abs=0.2)
    assert on_scores(max_fpr=0.4).fit(scores, y).summary().fpr == pytest.approx(0.4, abs=0.01)
    assert on_scores(max_fnr=0.4).fit(scores, y).summary().fnr == pytest.approx(0.4, abs=0.01)


@pytest.mark.parametrize(
    ("n_right", "n_wrong", "slope"), [(60, 90, 0.1), (40, 20, 0.8), (30, 80, 3)]
)
def test_the_ratio_test_keeps_its_level_at_every_null_point(n_right, n_wrong, slope):
    test, right = _RatioTest(n_right, n_wrong, slope), np.arange(n_right + 1)
    afforded = np.array([test.most_errors(count, 0.1) for count in right])
    tpr = np.linspace(0, min(1, 1 / slope), 200)[:, None]
    level = (binom.pmf(right, n_right, tpr) * binom.cdf(afforded, n_wrong, slope * tpr)).sum(axis=1)
    assert 0.02 < level.max() <= 0.1
    assert (np.diff(afforded) >= 0).all()


def test_with_delta_the_true_rates_meet_the_bounds_and_the_zone_is_narrow():
    rates = []
    for seed in range(40):
        zone = on_scores(**CLINIC, delta=0.1).fit(*marker(20_000, seed)).zone_
        rates.append(true_rates(zone.lower, zone.upper))
    ppv, npv, undecided = np.transpose(rates)
    assert ((ppv < 0.8) | (npv < 0.99)).sum() <= binom.ppf(0.99, 40, 0.1)
    assert undecided.mean() < true_rates(LOWER, UPPER)[2] + 0.03


def test_with_delta_a_bound_on_the_fpr_alone_is_the_umbrella_rule():
    scores, y = marker(1000)
    zone = on_scores(max_fpr=0.05, delta=0.05).fit(scores, y)
    umbrella = ro.NeymanPearsonClassifier(estimator="precomputed").fit(scores, y)
    np.testing.assert_array_equal(zone.predict(scores[y == 1]), umbrella.predict(scores[y == 1]))


def test_with_delta_a_ppv_that_is_not_monotone_can_be_guaranteed():
    scores, y = marker(40_000)
    scores[y == 0] *= 2  # the highest scores are mostly negatives'
    report = on_scores(min_ppv=0.6, prevalence=0.5, delta=0.1).fit(scores, y).summary()
    assert 0.6 < report.ppv < 0.62


def test_thresholds_come_from_rows_that_did_not_fit_the_score():
    scores, y = marker(4000, shift=1)
    memoriser = KNeighborsClassifier(15, weights="distance")
    rule = ro.NeutralZoneClassifier(max_fpr=0.1, max_fnr=0.1, estimator=memoriser)
    scores_new, y_new = marker(4000, seed=1, shift=1)
    report = rule.fit(scores[:, None], y).evaluate(scores_new[:, None], y_new)
    assert max(report.fpr, report.fnr) < 0.13


@pytest.mark.parametrize("delta", [None, 0.1])
def test_bounds_that_cannot_be_met_name_the_best_that_can(delta):
    scores, y = marker(2000, shift=1)
    scores[0] = 9  # only calling nobody has no false positive
    with pytest.raises(ro.InputError, match=r"min_ppv is 0\.99, and the best") as error:
        on_scores(min_ppv=0.99, max_fnr=0.1, prevalence=0.1, delta=delta).fit(scores, y)
    best = float(re.search(r"bounds is ([\d.]+)", str(error.value))[1])
    rule = on_scores(min_ppv=best, max_fnr=0.1, prevalence=0.1, delta=delta)
    assert rule.fit(scores, y).summary().ppv >= best
    with pytest.raises(ro.InputError, match="cannot be"):
        rule.set_params(min_ppv=best + 1e-4).fit(scores, y)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "at least one of the bounds"),
        ({"min_ppv": 0.8}, "prevalence is required"),
        ({"min_npv": 99, "prevalence": 0.1}, "pass 0.99"),
        ({"max_fpr": 0.01, "delta": 0.05}, "needs 299 held-out negatives"),
        ({"max_fpr": 0.001}, "needs 693 held-out negatives"),
        ({"max_fnr": 0, "delta": 0.05}, "beyond any number"),
        ({"max_fpr": 0.1, "estimator": None}, 'estimator="precomputed"'),
    ],
)
def test_bad_settings_are_named(options, message):
    with pytest.raises(ro.InputError, match=message):
        on_scores().set_params(**options).fit(*marker(200))


def test_counts_are_repeated_rows_and_a_guarantee_refuses_other_weights():
    scores, y = marker(1000)
    counts = np.random.default_rng(0).integers(0, 9, 1000)
    rule = on_scores(min_ppv=0.6, min_npv=0.98, prevalence=0.1, delta=0.1)
    zone = rule.fit(scores, y, counts=counts).zone_
    assert rule.fit(scores.repeat(counts), y.repeat(counts)).zone_ == zone
    with pytest.raises(ro.InputError, match="counts"):
        rule.fit(scores, y, counts / 2)


def test_infinite_scores_can_be_left_undecided():
    scores, y = np.array([-np.inf, 0, 1, np.inf, np.inf]), [0, 0, 1, 1, 0]
    rule = on_scores(max_fpr=0.1, max_fnr=0.1).fit(scores, y, counts=[9] * 5)
    assert rule.decide(scores).tolist() == [-1, -1, 0, 0, 0]
    assert rule.plot().get_xlim()[1] < 2


def test_a_table_with_labels_prints_plots_pickles_and_clones():
    scores, y = marker(3000)
    table = pd.DataFrame({"marker": scores, "site": ["a", "b", "c"] * 1000})
    labels = np.where(y == 1, "case", "control")
    rule = ro.NeutralZoneClassifier(**CLINIC, pos_label="case").fit(table, labels)
    calls = rule.decide(table)
    assert y[calls == 1].mean() > 0.95 > 0.1 > y[calls == -1].mean()
    assert (rule.decision_function(table)[calls == 1] < 0).all()
    for copy in (pickle.loads(pickle.dumps(rule)), clone(rule).fit(table, labels)):
        np.testing.assert_array_equal(copy.decide(table), calls)
    report = rule.summary()
    assert report.ppv >= 0.8
    assert report.npv >= 0.99
    for text in (repr(report), report._repr_html_(), rule.plot().get_title("right")):
        assert "prevalence 0.1" in text
        assert "set the thresholds" in text
    unstated = on_scores(max_fpr=0.1, max_fnr=0.1).fit(scores, y).summary()
    assert "no prevalence stated" in repr(unstated)
    assert "ppv" not in unstated.to_frame().index
