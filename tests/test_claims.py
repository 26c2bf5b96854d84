"""Intervals keep their level, rows count as what they stand for, and scores may point down."""

import pickle

import numpy as np
import pandas as pd
import pytest
from scipy.special import ndtr, ndtri
from scipy.stats import binomtest, ttest_ind_from_stats
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier

import roc_opt as ro

RIDGE = ro.Penalty(l2=1e-3)
ZONE = {"max_fpr": 0.1, "max_fnr": 0.1}
STAGES = {"first_max_fpr": 0.1, "first_max_fnr": 0.1, "prevalence": 0.2}


def draw(rows=400, seed=0):
    rng, y = np.random.default_rng(seed), np.arange(rows) % 2 == 1
    return rng.normal(size=(rows, 2)) + np.outer(y, [1.5, 0.7]), y


X, y = draw()


def covered(ends, truth):
    low, high = np.transpose(ends)
    return np.mean((low <= truth) & (truth <= high))


# Levels


@pytest.mark.parametrize(("positives", "auc"), [(5, 0.98), (5, 0.7), (20, 0.95), (200, 0.8)])
def test_the_auc_interval_covers(positives, auc):
    rng, ill = np.random.default_rng(0), np.arange(200 + positives) < positives
    curves = [ro.roc_curve(ill, rng.normal(ndtri(auc) * 2**0.5 * ill)) for _ in range(300)]
    assert covered([curve.auc_interval() for curve in curves], auc) >= 0.93


def test_in_large_classes_the_defaults_are_no_wider_than_delong():
    (a, b), ill = draw(2000)[0].T, draw(2000)[1]
    curve = ro.roc_curve(ill, a)
    assert curve.auc_interval() == pytest.approx(curve.auc_interval(method="delong"), abs=0.002)
    ours, delong = (ro.compare_auc(ill, a, b, method=m).interval for m in ("beta", "delong"))
    assert ours == pytest.approx(delong, abs=0.001)


def test_a_pvalue_is_the_risk_at_which_the_interval_reaches_zero():
    a, b = ro.roc_curve(y[:80], X[:80, 0]), ro.roc_curve(y[80:160], X[80:160, 1])
    for test in (
        lambda level: ro.compare_auc(y[:80], *X[:80].T, level=level),
        lambda level: a.compare_unpaired(b, level),
    ):
        assert np.abs(test(1 - test(0.95).pvalue).interval).min() == pytest.approx(0, abs=1e-6)
    assert ro.compare_auc([0, 0, 1, 1], [1, 2, 3, 4], [1, 1, 1, 1]).pvalue > 0.05


def test_the_unpaired_delong_test_is_welchs():
    a, b = ro.roc_curve(y[:100], X[:100, 0]), ro.roc_curve(y[100:], X[100:, 1])
    stats = [(c.auc(), np.sqrt(n * c.auc_variance()), n) for c, n in [(a, 100), (b, 300)]]
    expected = ttest_ind_from_stats(*stats[0], *stats[1], equal_var=False)
    found = a.compare_unpaired(b, method="delong")
    assert (found.statistic, found.pvalue) == pytest.approx(tuple(expected))


def test_intervals_cover_when_the_heavy_cases_are_the_errors():
    rng, ill, found = np.random.default_rng(0), np.arange(600) % 2 == 1, []
    for _ in range(200):
        # Under these weights the noise is standard normal.
        noise = rng.normal(size=600) - 1
        scores, weight = np.where(ill, 1.5 - noise, noise), np.exp(noise)
        rule = ro.RocCurve.from_decisions(ill, scores > ndtri(0.95), weight)
        curve = ro.roc_curve(ill, scores, sample_weight=weight)
        found.append([np.ravel(rule.intervals()[:2]), curve.auc_interval()])
    assert covered(np.array(found)[:, 0], 0.05) >= 0.93
    assert covered(np.array(found)[:, 1], ndtr(1.5 / 2**0.5)) >= 0.93


def test_cuts_chosen_on_the_rows_have_intervals_that_cover():
    found = []
    for seed in range(150):
        table, ill = draw(160, seed)
        curve = ro.roc_curve(ill, table[:, 0])
        point, best = curve.sensitivity_at(0.95), curve.youden_cuts()
        ends = point.interval, point.threshold_interval, curve.specificity_at(0.95).interval
        area = curve.partial_auc_interval(0.3, min_fpr=0.1)
        found.append([*ends, best.interval, best.threshold_interval, area])
    rate, area = ndtr(1.5 - ndtri(0.95)), ndtr(1.5 + ndtri(np.linspace(0.1, 0.3))).mean() / 5
    truths = rate, ndtri(0.95), rate, 2 * ndtr(0.75) - 1, 0.75, area
    for ends, truth in zip(np.swapaxes(found, 0, 1), truths, strict=True):
        assert covered(ends, truth) >= 0.93
    # In large samples the error has a part from each class.
    slope = np.exp(1.5 * ndtri(0.95) - 1.5**2 / 2)
    error = np.sqrt((rate * (1 - rate) + slope**2 * 0.05 * 0.95) / 80)
    assert np.diff(found)[:, 0].mean() < 1.3 * 3.92 * error


def test_points_at_a_fixed_specificity_match_proc(dataset, reference):
    table = dataset("asah")
    for name, expected in reference["asah_by_R_pROC_1.18.0"]["markers"].items():
        curve = ro.roc_curve(table["label"], table[name])
        for point in expected["sensitivity_at_specificity_interpolated"]:
            found = curve.sensitivity_at(point["specificity"])
            assert found.sensitivity == pytest.approx(point["sensitivity"])
        cuts = [cut.threshold for cut in curve.youden_cuts().cuts]
        assert cuts == pytest.approx([cut["threshold"] for cut in expected["youden"]])
        wide, narrow = (expected["partial_auc"][k]["raw"] for k in ("spec_0.8_1", "spec_0.9_1"))
        assert curve.partial_auc(0.2, min_fpr=0.1) == pytest.approx(wide - narrow)


def test_a_points_cut_makes_its_calls():
    curve = ro.roc_curve(y, X[:, 0].round(1))
    specific, sensitive = curve.sensitivity_at(0.9).cut, curve.specificity_at(0.9).cut
    assert specific.tpr == curve.tpr[curve.fpr <= 0.1].max()
    assert sensitive.fpr == curve.fpr[curve.tpr >= 0.9].min()
    for cut in (specific, sensitive):
        assert np.mean(X[y, 0].round(1) > cut.threshold) == cut.tpr
    tied = ro.roc_curve([0, 1, 0, 1], [1, 2, 3, 4]).youden_cuts()
    assert [cut.threshold for cut in tied.cuts] == [3.5, 1.5]
    assert "3.5 or 1.5" in repr(tied)


def test_likelihood_ratios_are_near_the_log_method_in_large_samples():
    (row,) = ro.RocCurve([0.2], [0.8], totals=(5000, 5000)).likelihood_ratios().to_dict("records")
    spread = np.exp(ndtri([0.025, 0.5, 0.975]) * np.sqrt(0.2 / 4000 + 0.8 / 1000))
    for name, ratio in {"lr_positive": 4, "lr_negative": 0.25}.items():
        found = [row[name + end] for end in ("_low", "", "_high")]
        assert found == pytest.approx(ratio * spread, rel=0.005)


def test_a_cross_validated_curve_counts_half_its_rows_in_every_interval():
    curve = ro.cross_validated_curve(ro.CutoffROC(penalty=RIDGE), X, y)
    half = ro.RocCurve(curve.fpr, curve.tpr, totals=(100, 100))
    for prevalence in (0.1, "sample"):
        found, expected = (each.predictive(prevalence).intervals() for each in (curve, half))
        np.testing.assert_allclose(found, expected, atol=1e-6)
    single = ro.roc_curve(y, X @ [1.5, 0.7]).auc_interval()
    assert np.ptp(curve.auc_interval()) / np.ptp(single) == pytest.approx(2**0.5, rel=0.15)


def test_the_band_of_many_rules_holds_them_and_is_narrower_than_bonferronis():
    cuts, held = np.linspace(-1, 2.3, 25), 0
    for seed in range(100):
        table, ill = draw(600, seed)
        curve = ro.RocCurve.from_decisions(ill, table[:, :1] > cuts)
        band = curve.band(fpr=ndtr(-cuts))
        held += np.all((band.lower <= ndtr(1.5 - cuts)) & (ndtr(1.5 - cuts) <= band.upper))
    boxes = curve.intervals(1 - 0.05 / 50)
    assert held >= 93
    assert np.mean(boxes.tpr_high - curve.band(fpr=boxes.fpr_low).upper) > 0.02


# What a row stands for


def every_interval(ill, table, weight=None, **rows):
    curve = ro.roc_curve(ill, table[:, 0], sample_weight=weight, **rows)
    rules = ro.RocCurve.from_decisions(ill, table > 1, weight, **rows)
    return np.hstack([
        *curve.intervals(),
        *rules.intervals(),
        *rules.predictive("sample").intervals(),
        curve.auc_interval(),
        curve.partial_auc_interval(0.2),
        curve.specificity_at(0.8).interval,
        curve.band(fpr=[0.1, 0.5], n_replicates=200).lower,
        ro.compare_auc(ill, *table.T, sample_weight=weight, **rows).interval,
        ro.compare_at_fpr(ill, *table.T, [0.1], weight, n_replicates=200, **rows).interval,
    ])  # fmt: skip


def test_counts_equal_their_rows_and_the_scale_of_weights_is_nothing():
    counts = np.random.default_rng(0).integers(0, 4, len(y))
    rows = y.repeat(counts), X.repeat(counts, 0)
    assert every_interval(y, X, counts=counts) == pytest.approx(every_interval(*rows))
    assert every_interval(y, X, counts * 1e3) == pytest.approx(every_interval(y, X, counts / 7))


@pytest.mark.parametrize("coarse", [True, False])
@pytest.mark.parametrize(
    "estimator",
    [
        ro.NeymanPearsonClassifier(0.1, estimator=LogisticRegression()),
        ro.NeutralZoneClassifier(**ZONE, delta=0.2, estimator="logistic"),
        ro.TwoStageClassifier([0], **STAGES, max_fpr=0.2, delta=0.3, estimator="logistic"),
    ],
)
def test_counts_equal_their_rows_in_guarantees_and_folds(estimator, coarse):
    table, counts = X.round() if coarse else X, np.random.default_rng(0).integers(0, 4, len(y))
    rows = table.repeat(counts, 0), y.repeat(counts)
    calls = estimator.fit(table, y, counts=counts).decide(X)
    assert (estimator.fit(*rows).decide(X) == calls).all()


def test_counts_equal_their_rows_in_a_cross_validated_curve():
    counts, method = (
        np.random.default_rng(0).integers(0, 4, len(y)),
        ro.CutoffROC(0.1, penalty=RIDGE),
    )
    found = ro.cross_validated_curve(method, X.round(), y, counts=counts)
    expected = ro.cross_validated_curve(method, X.round().repeat(counts, 0), y.repeat(counts))
    pd.testing.assert_frame_equal(found.to_frame(), expected.to_frame())


def test_copies_in_a_group_count_once():
    rows = np.arange(len(y)).repeat(3)
    found, expected = every_interval(y[rows], X[rows], groups=rows), every_interval(y, X)
    assert found[:-2] == pytest.approx(expected[:-2], abs=1e-9)
    assert found[-2:] == pytest.approx(expected[-2:], abs=0.04)
    ends = ro.RocCurve.from_decisions(y[rows], X[rows, 0] > 1, groups=rows).intervals()
    exact = binomtest(int(np.sum(X[y, 0] > 1)), 200).proportion_ci()
    assert np.ravel(ends[2:]) == pytest.approx(exact)


def test_too_few_groups_are_an_error():
    groups = np.arange(len(y)) // 100
    for ask in (
        lambda: ro.roc_curve(y, X[:, 0], groups=groups).auc_interval(),
        lambda: ro.compare_auc(y, *X.T, groups=groups),
        lambda: ro.compare_at_fpr(y, *X.T, [0.1], groups=groups),
        lambda: ro.check_misspecification(X, y, groups=groups),
        lambda: ro.cross_validated_curve(
            ro.CutoffROC(0.1, penalty=RIDGE), X, y, groups=groups
        ).band(),
    ):
        with pytest.raises(ro.InputError, match="at least 5 groups"):
            ask()
    with pytest.raises(ro.InputError, match="one for each group"):
        ro.NeymanPearsonClassifier().fit(X, y, groups=groups)


@pytest.mark.parametrize("named", [True, False])
def test_a_guarantee_holds_out_whole_groups_and_sets_of_copies(named):
    rows = np.arange(len(y)).repeat(5)
    table = X[rows] + named * np.random.default_rng(0).normal(0, 1e-6, (len(rows), 2))
    rule = ro.NeymanPearsonClassifier(estimator=KNeighborsClassifier(2))
    rule.fit(table, y[rows], groups=rows if named else None)
    assert rule.n_holdout_ <= 100
    assert rule.evaluate(*draw(2000, 1)).fpr[0] < 0.05


# Training rows


@pytest.mark.parametrize(
    "estimator",
    [
        ro.CutoffROC([0.1, 0.2], penalty=RIDGE),
        ro.NeymanPearsonClassifier(estimator=LogisticRegression()),
        ro.LikelihoodRatio(),
        ro.NeutralZoneClassifier(**ZONE),
        ro.TwoStageClassifier(["a"], **STAGES),
    ],
)
def test_training_rows_are_known_again(estimator, tmp_path):
    table, ill = draw(1200, 1)
    table = pd.DataFrame(table, columns=["a", "b"])
    estimator.fit(table[:600], ill[:600])
    for judge in (estimator, pickle.loads(pickle.dumps(estimator.rules_[0]))):
        for rows in (slice(600), slice(599, None, -1), slice(80), slice(1200), slice(400, 900)):
            result = judge.evaluate(table[["b", "a"]][rows].astype("float32"), ill[rows])
            assert not result.has_intervals
            assert "optimistic" in repr(result)
        assert judge.evaluate(table[600:], ill[600:]).has_intervals
    if not isinstance(estimator, ro.NeymanPearsonClassifier):
        estimator.rules_[0].save(tmp_path / "rule.json")
        rule = ro.load_rule(tmp_path / "rule.json")
        assert not rule.evaluate(table[:600].astype(str), ill[:600]).has_intervals
    with pytest.raises(ro.InputError, match="training rows"):
        ro.compare_methods(estimator, estimator, table[:600], ill[:600], [0.1])


def test_precomputed_scores_are_known_by_any_name():
    rule = ro.NeymanPearsonClassifier(estimator="precomputed").fit(X[:, 0], y)
    assert rule.evaluate(pd.DataFrame({"marker": X[:, 0]}), y).training


@pytest.mark.parametrize("step", [3, 1, 0.3, 0.1, 0.03])
def test_new_rows_of_a_coarse_table_keep_their_intervals(step):
    for rows in (30, 2000):
        table, ill = draw(rows, 100)
        rule = ro.LikelihoodRatio("logistic").fit((table / step).round(), ill)
        for seed, size in enumerate([30, 30, 300, 2000, 20_000]):
            table, ill = draw(size, seed)
            assert rule.evaluate((table / step).round(), ill).has_intervals


# Direction


@pytest.mark.parametrize(
    "rule",
    [
        ro.NeymanPearsonClassifier(estimator="precomputed"),
        ro.NeymanPearsonClassifier(estimator="precomputed", guarantee="fnr"),
        ro.NeutralZoneClassifier(**ZONE, estimator="precomputed"),
        ro.NeutralZoneClassifier(**ZONE, estimator="isotonic"),
        ro.LikelihoodRatio("isotonic"),
    ],
)
def test_a_falling_marker_is_refused_until_it_is_named(rule):
    calls = rule.set_params(direction="higher").fit(X[:, :1], y).decide(X[:, :1])
    with pytest.raises(ro.InputError, match='direction="lower"'):
        rule.fit(-X[:, :1], y)
    rule.set_params(direction="lower").fit(-X[:, :1], y)
    assert (rule.decide(-X[:, :1]) == calls).all()


class Backwards(LogisticRegression):
    def decision_function(self, X):
        return -super().decision_function(X)


def test_a_fitted_score_takes_no_direction_and_may_not_point_backwards():
    for rule in (ro.NeymanPearsonClassifier(), ro.NeutralZoneClassifier(**ZONE)):
        with pytest.raises(ro.InputError, match="worse than chance"):
            rule.set_params(estimator=Backwards()).fit(*draw(400, 1))
        with pytest.raises(ro.InputError, match="no effect"):
            rule.set_params(estimator=None, direction="lower").fit(X, y)


def test_score_functions_take_a_direction():
    up, down = ro.roc_curve(y, X[:, 0]), ro.roc_curve(y, -X[:, 0], direction="lower")
    assert down.auc() == up.auc()
    assert down.youden() == up.youden()._replace(threshold=-up.youden().threshold)
    ends = up.sensitivity_at(0.9).threshold_interval
    assert down.sensitivity_at(0.9).threshold_interval == (-ends[1], -ends[0])
    mixed = {"direction": ("lower", "higher")}
    assert ro.compare_auc(y, -X[:, 0], X[:, 1], **mixed) == ro.compare_auc(y, *X.T)
    assert ro.compare_at_fpr(y, -X[:, 0], X[:, 0], [0.1], **mixed).interval == (0, 0)
    values = ro.predictive_curve(y, -X[:, 0], prevalence=0.1, direction="lower")
    np.testing.assert_array_equal(values.ppv, up.predictive(0.1).ppv)
    with pytest.raises(ro.InputError, match="worse than chance"):
        ro.roc_curve(y, -X[:, 0]).youden()


def test_a_low_auc_with_a_useful_tail_is_no_error():
    scores = np.where(y, np.where(np.arange(400) < 120, 9, -9), X[:, 0])
    assert ro.roc_curve(y, scores).youden().tpr == 0.3


def test_thresholds_work_on_scores_in_single_precision():
    scores = np.float32(1) + np.arange(400, dtype=np.float32) * np.finfo(np.float32).eps
    curve = ro.roc_curve(y, scores)
    assert [np.sum(scores > cut) for cut in curve.thresholds.tolist()] == list(range(401))
    rule = ro.NeymanPearsonClassifier(estimator="precomputed", guarantee="fnr").fit(scores, y)
    assert ((scores > rule.threshold_) == rule.predict(scores)).all()
