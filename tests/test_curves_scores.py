import numpy as np
import pytest
from scipy.special import ndtr
from sklearn import metrics

import roc_opt as ro


def sample(seed, rows=80, shift=1.0, decimals=None):
    rng = np.random.default_rng(seed)
    y = np.arange(rows) % 2
    scores = rng.normal(size=rows) + shift * y
    return y, scores if decimals is None else scores.round(decimals)


@pytest.mark.parametrize("decimals", [None, 0, 1])
@pytest.mark.parametrize("weighted", [False, True])
def test_matches_scikit_learn(decimals, weighted):
    for seed in range(10):
        y, scores = sample(seed, decimals=decimals)
        weight = np.random.default_rng(seed).random(len(y)) if weighted else None
        curve = ro.roc_curve(y, scores, sample_weight=weight)
        fpr, tpr, _ = metrics.roc_curve(y, scores, sample_weight=weight, drop_intermediate=False)
        np.testing.assert_allclose([curve.fpr, curve.tpr], [fpr, tpr], atol=1e-14)
        assert (curve.fpr[-1], curve.tpr[-1]) == (1, 1)
        assert curve.auc() == pytest.approx(metrics.auc(fpr, tpr))
        partial = metrics.roc_auc_score(y, scores, sample_weight=weight, max_fpr=0.23)
        assert curve.partial_auc(0.23, standardize=True) == pytest.approx(partial)


def test_thresholds_give_their_points_with_near_ties_and_infinities():
    close = [1.0, np.nextafter(1, 2), np.nextafter(np.nextafter(1, 2), 2)]
    pool = [-np.inf, -1.7e308, -0.0, 0.0, 5e-324, *close, 1.7e308, np.inf]
    for seed in range(100):
        rng = np.random.default_rng(seed)
        y, scores = np.arange(6) % 2 == 0, rng.choice(pool, 6)
        curve = ro.roc_curve(y, scores)
        called = scores[:, None] > curve.thresholds[:-1]
        assert np.array_equal(called[y].mean(axis=0), curve.tpr[:-1])
        assert np.array_equal(called[~y].mean(axis=0), curve.fpr[:-1])
        pairs = (scores[y, None] > scores[~y]) + (scores[y, None] == scores[~y]) / 2
        assert curve.auc() == pytest.approx(pairs.mean())


def test_counts_are_repeated_rows():
    y, scores = sample(0, decimals=1)
    weight = np.random.default_rng(0).integers(0, 4, len(y))
    weighted = ro.roc_curve(y, scores, counts=weight)
    repeated = ro.roc_curve(y.repeat(weight), scores.repeat(weight))
    assert weighted.to_frame().equals(repeated.to_frame())
    assert weighted.auc_interval() == repeated.auc_interval()
    assert weighted.band().to_frame().equals(repeated.band().to_frame())


def test_the_direction_is_never_guessed_and_the_input_is_left_alone():
    scores = np.array([3.0, 1.0, 2.0, 0.0])
    assert ro.roc_curve(["a", "b", "a", "b"], scores, pos_label="b").auc() == 0
    assert scores.tolist() == [3, 1, 2, 0]


def test_variance_matches_the_table_of_all_pairs():
    y, scores = sample(1, rows=41, decimals=0)
    pairs = (1 + np.sign(scores[y == 1, None] - scores[y == 0])) / 2
    expected = sum(pairs.mean(axis).var(ddof=1) / pairs.shape[1 - axis] for axis in (0, 1))
    assert ro.roc_curve(y, scores).auc_variance() == pytest.approx(expected)


def test_the_logit_interval_keeps_its_level_at_a_high_auc():
    truth = ndtr(3 / np.sqrt(2))
    ends = np.array(
        [ro.roc_curve(*sample(seed, 60, 3.0)).auc_interval(method="logit") for seed in range(500)]
    )
    assert np.mean((ends[:, 0] <= truth) & (truth <= ends[:, 1])) >= 0.93
    separated = ro.roc_curve([0] * 10 + [1] * 10, range(20))
    assert separated.auc_interval(method="logit") == pytest.approx((0.025**0.1, 1))


@pytest.mark.parametrize("marker", ["s100b", "ndka", "wfns"])
def test_matches_proc(marker, dataset, reference):
    expected = reference["asah_by_R_pROC_1.18.0"]["markers"][marker]
    table = dataset("asah")
    curve = ro.roc_curve(table["label"], table[marker])

    def same(value):
        return pytest.approx(value, abs=1e-9)

    assert curve.auc() == same(expected["auc"])
    assert curve.auc_variance() == same(expected["delong_var"])
    assert curve.auc_interval(method="delong") == same(expected["delong_ci95"])
    for key, max_fpr in {"spec_0.9_1": 0.1, "spec_0.8_1": 0.2}.items():
        assert curve.partial_auc(max_fpr) == same(expected["partial_auc"][key]["raw"])
        assert curve.partial_auc(max_fpr, True) == same(expected["partial_auc"][key]["mcclish"])
    for point in expected["sensitivity_at_specificity_interpolated"]:
        assert curve.tpr_at(1 - point["specificity"]) == same(point["sensitivity"])
    (best,) = expected["youden"]
    assert curve.youden() == same((best["threshold"], 1 - best["specificity"], best["sensitivity"]))
    values = curve.predictive("sample")
    at = values.thresholds == curve.youden().threshold
    assert (values.ppv[at][0], values.npv[at][0]) == same((best["ppv"], best["npv"]))


@pytest.mark.parametrize(("shift", "decimals"), [(1.2, None), (3.5, None), (1.2, 0)])
def test_the_band_holds_the_whole_true_curve(shift, decimals):
    cuts = np.linspace(9, -9, 1001) if decimals is None else np.arange(9.5, -10, -1)
    held = []
    for seed in range(150):
        band = ro.roc_curve(*sample(seed, 200, shift, decimals)).band(n_replicates=200)
        truth = np.interp(band.fpr, ndtr(-cuts), ndtr(shift - cuts))
        held.append(((band.lower <= truth + 1e-9) & (truth <= band.upper + 1e-9)).all())
    assert np.mean(held) >= 0.93


def test_the_band_is_narrower_than_kolmogorov_boxes():
    curve = ro.roc_curve(*sample(0, 4000))
    band, side = curve.band(fpr=np.linspace(0.05, 0.95, 19)), 1.48 / np.sqrt(2000)
    boxes = curve.tpr_at(band.fpr + side) - curve.tpr_at(band.fpr - side) + 2 * side
    assert (band.upper - band.lower < 0.85 * boxes).all()


def test_the_band_is_seeded_and_the_same_on_any_number_of_workers():
    curve = ro.roc_curve(*sample(0, 2000))
    assert np.array_equal(curve.band().lower, curve.band(n_jobs=2).lower)
    assert not np.array_equal(curve.band().lower, curve.band(random_state=1).lower)


@pytest.mark.parametrize("scores", [[0, 0, 0, 0], [0, 1, 2, 3], [3, 2, 1, 0]])
def test_a_band_from_next_to_no_rows_is_wide(scores):
    band = ro.roc_curve([0, 0, 1, 1], scores).band(fpr=0.5)
    assert band.upper[0] - band.lower[0] > 0.8


def test_a_long_curve_prints_briefly():
    text = repr(ro.roc_curve(*sample(0, 5000)))
    assert "AUC 0.7" in text
    assert len(text.splitlines()) < 16


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: ro.roc_curve([0, 1], [0, np.nan]), "scores"),
        (lambda: ro.roc_curve([0, 1, 1], [0, 1]), "scores"),
        (lambda: ro.roc_curve([0, 1, 1], [0, 1, 2]).auc_interval(), "two rows"),
        (lambda: ro.roc_curve(*sample(0)).auc_interval(method="exact"), "delong"),
        (lambda: ro.roc_curve(*sample(0)).band(n_replicates=10), "n_replicates"),
        (lambda: ro.roc_curve(*sample(0), training=True).auc_interval(), "same rows"),
        (lambda: ro.roc_curve(*sample(0), counts=np.full(80, 0.5)).band(), "whole"),
    ],
)
def test_bad_input(call, cause):
    with pytest.raises(ro.InputError, match=cause):
        call()
