import pickle

import numpy as np
import pytest
from scipy.spatial import ConvexHull
from scipy.stats import binomtest

import roc_opt as ro
from roc_opt.curves.geometry import ALWAYS, NEVER

POSITIVE = np.array([False] * 4 + [True] * 4)
CALLED = np.array([0, 1, 2, 5, 3, 4, 6, 7])[:, None] > np.array([4.5, -1, 2.5, 9])


def random_curve(seed):
    rng = np.random.default_rng(seed)
    fpr, tpr = rng.integers(0, 11, size=(2, 1 + seed % 15)) / 10
    return ro.RocCurve(fpr, tpr, grid={"weight": np.arange(len(fpr))})


def test_rates_keep_the_order_of_the_rules():
    curve = ro.RocCurve.from_decisions(POSITIVE, CALLED)
    assert curve.fpr.tolist() == [0.25, 1, 0.25, 0]
    assert curve.tpr.tolist() == [0.5, 1, 1, 0]
    assert curve.auc() == 0.25 * 0.25 + 0.75


def test_counts_are_repeated_rows():
    weight = np.array([1, 0, 2, 3, 1, 4, 1, 2])
    weighted = ro.RocCurve.from_decisions(POSITIVE, CALLED, counts=weight)
    repeated = ro.RocCurve.from_decisions(POSITIVE.repeat(weight), CALLED.repeat(weight, axis=0))
    assert weighted.to_frame().equals(repeated.to_frame())


def test_frontier_is_the_undominated_points():
    for curve in map(random_curve, range(100)):
        points = set(zip(curve.fpr, curve.tpr, strict=True))
        best = [p for p in points if not any(q[0] <= p[0] and q[1] >= p[1] for q in points - {p})]
        frontier = curve.frontier()
        assert list(zip(frontier.fpr, frontier.tpr, strict=True)) == sorted(best)
        assert np.array_equal(curve.tpr[frontier.rules], frontier.tpr)
        assert np.array_equal(frontier.grid["weight"], frontier.rules)


def test_hull_matches_qhull():
    for curve in map(random_curve, range(100)):
        points = np.vstack([np.column_stack([curve.fpr, curve.tpr]), [[0, 0], [1, 1], [1, 0]]])
        expected, hull = ConvexHull(points), curve.hull()
        assert hull.auc() == pytest.approx(expected.volume)
        assert len(hull) == len(expected.vertices) - 1
        own = hull.rules >= 0
        assert np.array_equal(curve.fpr[hull.rules[own]], hull.fpr[own])
        assert np.array_equal(curve.frontier().hull().tpr, hull.tpr)


def test_mix_reaches_the_hull():
    curve = ro.RocCurve([0.6, 0.4, 0.2], [0.9, 0.5, 0.6])
    assert curve.mix(0.3) == pytest.approx((2, 0, 0.25, 0.3, 0.675))
    assert curve.mix(0.1) == pytest.approx((NEVER, 2, 0.5, 0.1, 0.3))
    assert curve.mix(1.0) == (ALWAYS, ALWAYS, 0, 1, 1)
    assert curve.frontier().mix(0.3) == curve.mix(0.3)


def test_areas_of_a_known_curve():
    fpr = np.linspace(0, 1, 2001) ** 2
    curve = ro.RocCurve(fpr, np.sqrt(fpr))
    assert curve.auc() == pytest.approx(2 / 3, abs=1e-6)
    assert curve.partial_auc(0.3) == pytest.approx(2 / 3 * 0.3**1.5, abs=1e-6)
    assert ro.RocCurve(fpr, fpr).partial_auc(0.3, standardize=True) == pytest.approx(0.5)


@pytest.mark.parametrize("top", [0.8, 1.0])
def test_an_area_beyond_the_grid_is_refused(top):
    curve = ro.RocCurve([0.02, 0.04, 0.07], [0.5, 0.7, top], grid={"alpha": [0.01, 0.05, 0.1]})
    for call in (
        curve.auc,
        curve.frontier().auc,
        lambda: curve.partial_auc(0.2),
        lambda: curve.partial_auc(0.001),
        lambda: curve.tpr_at(0.5),
    ):
        with pytest.raises(ro.InputError, match="span of the rules"):
            call()
    assert 0.04 < curve.partial_auc(0.1) < 0.1


def test_rules_that_end_near_the_corner_give_an_area():
    assert ro.RocCurve([0.01, 0.3, 0.9], [0.4, 0.9, 0.99]).auc() == pytest.approx(0.857)
    with pytest.raises(ro.InputError, match="span of the rules"):
        ro.RocCurve([0.01, 0.3], [0.4, 0.9]).auc()


def test_tpr_on_a_grid():
    curve = ro.RocCurve([0.1, 0.1, 0.5, 1], [0.2, 0.6, 0.8, 1])
    assert curve.tpr_at([0.05, 1 - 0.9, 0.3]) == pytest.approx([0.1, 0.6, 0.7])
    assert curve.tpr_at([0.05, 1 - 0.9, 0.3], interpolate=False).tolist() == [0, 0.6, 0.6]
    assert isinstance(curve.tpr_at(0.5), float)


def test_intervals_are_exact_binomial():
    ends = ro.RocCurve.from_decisions(POSITIVE, CALLED).intervals(0.9)
    for rule, (false, true) in enumerate([(1, 2), (4, 4), (1, 4), (0, 0)]):
        expected = [*binomtest(false, 4).proportion_ci(0.9), *binomtest(true, 4).proportion_ci(0.9)]
        assert [end[rule] for end in ends] == pytest.approx(expected)


def test_band_holds_every_interval_even_when_rules_cross():
    for seed in range(50):
        rates = random_curve(seed)
        curve = ro.RocCurve(rates.fpr, rates.tpr, totals=(200, 100))
        ends, band = curve.intervals(), curve.band(fpr=curve.fpr)
        assert (band.upper >= ends.tpr_high).all()
        assert (band.lower <= ends.tpr_low).all()
        assert (curve.band(fpr=ends.fpr_low).upper >= curve.tpr).all()
    band = ro.RocCurve([0.2], [0.7], totals=(10_000, 10_000)).band(fpr=0.2)
    assert 0.64 < band.lower[0] < 0.7 < band.upper[0] < 0.73


@pytest.mark.parametrize(
    ("curve", "reason"),
    [
        (ro.RocCurve([0.1], [0.5]), "not counted"),
        (ro.RocCurve.from_decisions(POSITIVE, CALLED, training=True), "fitted on the same"),
        (ro.RocCurve([0.1], [0.5], totals=(1.5, 2.5), counted=False), "do not count"),
        (ro.RocCurve.from_decisions(POSITIVE, CALLED).hull(), "selected on the same"),
    ],
)
def test_no_intervals_where_they_would_not_hold(curve, reason):
    for call in (curve.intervals, curve.band, curve.predictive(0.1).intervals):
        with pytest.raises(ro.InputError, match=reason):
            call()
    assert "tpr_low" not in curve.to_frame()
    assert "ppv_low" not in curve.predictive(0.1).to_frame()


def test_table_and_printing():
    curve = ro.RocCurve(
        [0.1, 0.2], [0.5, 0.6], name="<b>", grid={"alpha": [0.1, 0.2]}, tpr_bound=[0.5, 0.75]
    )
    assert list(curve.to_frame()) == ["alpha", "fpr", "tpr", "tpr_bound", "gap"]
    assert curve.to_frame()["gap"].tolist() == pytest.approx([0, 0.15])
    assert "(&lt;b&gt;)" in curve._repr_html_()
    assert repr(pickle.loads(pickle.dumps(curve))) == repr(curve)
    assert "optimistic" in repr(ro.RocCurve([0.1], [0.5], training=True))


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: ro.RocCurve([0.1, 0.2], [0.5]), "tpr has 1"),
        (lambda: ro.RocCurve(np.array([1.2]), [0.5]), "fpr"),
        (lambda: ro.RocCurve([0.1], np.array([np.nan])), "tpr"),
        (lambda: ro.RocCurve.from_decisions(POSITIVE, CALLED * 1.0), "boolean"),
        (lambda: ro.RocCurve.from_decisions(POSITIVE[:4], CALLED[:4]), "both classes"),
        (lambda: ro.RocCurve([1], [1]).partial_auc(0), "max_fpr"),
        (lambda: ro.RocCurve.from_decisions(POSITIVE, CALLED).band(95), "level"),
    ],
)
def test_bad_input(call, cause):
    with pytest.raises(ro.InputError, match=cause):
        call()
