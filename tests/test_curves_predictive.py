import numpy as np
import pytest
from scipy.special import ndtr, ndtri
from scipy.stats import binomtest

import roc_opt as ro

pytestmark = pytest.mark.filterwarnings("error")


class Binormal:
    """Negatives N(0, 1) and positives N(1, spread²)."""

    def __init__(self, spread):
        self.spread = spread

    def optimal_roc(self, alphas, model_class="all"):
        return ro.RocCurve(alphas, ndtr((1 + ndtri(alphas)) / self.spread), name=model_class)

    def sample(self, seed, rows):
        y = np.arange(rows) % 2
        noise = np.random.default_rng(seed).normal(size=rows)
        return y, np.where(y, 1 + self.spread * noise, noise)


def test_values_at_the_samples_prevalence_are_counted_shares():
    y, scores = np.array([0, 0, 1, 0, 1, 0, 0, 1]), np.arange(8)
    values = ro.predictive_curve(y, scores, prevalence="sample")
    assert values.prevalence == 3 / 8
    ends = values.intervals()
    for k, threshold in list(enumerate(values.thresholds))[1:-1]:
        called = y[scores > threshold]
        assert values.ppv[k] == pytest.approx(called.mean())
        assert values.npv[k] == pytest.approx(1 - y[scores <= threshold].mean())
        exact = binomtest(called.sum(), len(called)).proportion_ci()
        assert (ends.ppv_low[k], ends.ppv_high[k]) == pytest.approx(exact)
    assert np.isnan(values.ppv[0])
    assert np.isnan(values.npv[-1])


def test_a_stated_prevalence_is_a_reweighted_sample():
    y, scores = Binormal(1).sample(0, 100)
    stated = ro.predictive_curve(y, scores, prevalence=0.1)
    weighted = ro.predictive_curve(y, scores, prevalence="sample", sample_weight=9 - 8 * y)
    np.testing.assert_allclose([stated.ppv, stated.npv], [weighted.ppv, weighted.npv])
    assert "prevalence 0.1" in repr(stated)
    assert (stated.to_frame()["prevalence"] == 0.1).all()


def test_curves_and_models():
    curve = ro.RocCurve([0.1], [0.9])
    for values in (curve.predictive(0.1), ro.predictive_curve(curve, prevalence=0.1)):
        assert (values.ppv[0], values.npv[0]) == pytest.approx((0.5, 81 / 82))
        assert values.thresholds is None
    values = ro.predictive_curve(Binormal(1), prevalence=0.5, alphas=[0.5], model_class="linear")
    assert values.ppv[0] == pytest.approx(ndtr(1) / (ndtr(1) + 0.5))
    assert values.curve.name == "linear"


@pytest.mark.parametrize(("fpr", "tpr"), [(0.002, 0.3), (0.1, 0.7), (0.6, 0.995)])
def test_intervals_cover_even_with_counts_of_zero(fpr, tpr):
    rng = np.random.default_rng(0)
    drawn = rng.binomial(200, fpr, 4000) / 200, rng.binomial(50, tpr, 4000) / 50
    ends = ro.RocCurve(*drawn, totals=(200, 50)).predictive(0.05).intervals()
    truth = ro.RocCurve(fpr, tpr).predictive(0.05)
    assert np.mean((ends.ppv_low <= truth.ppv) & (truth.ppv <= ends.ppv_high)) >= 0.95
    assert np.mean((ends.npv_low <= truth.npv) & (truth.npv <= ends.npv_high)) >= 0.95


def test_intervals_approach_the_delta_method():
    ends = ro.RocCurve(0.1, 0.7, totals=(1e5, 1e5)).predictive(0.2).intervals()
    odds = 7 / 4 * np.exp(ndtri([0.025, 0.975]) * np.sqrt((0.9 / 0.1 + 0.3 / 0.7) / 1e5))
    assert [ends.ppv_low[0], ends.ppv_high[0]] == pytest.approx(odds / (1 + odds), abs=1e-4)


@pytest.mark.parametrize(("spread", "orders"), [(1, (True, True)), (2.5, (False, False))])
def test_orders_of_a_population(spread, orders):
    check = ro.predictive_curve(Binormal(spread), prevalence=0.1).check_orders()
    assert (check.hazard_rate, check.reversed_hazard) == orders


def test_the_check_says_where():
    values = ro.predictive_curve(Binormal(0.5), prevalence=0.1)
    (found,) = (found for found in values.check_orders().violations if found.value == "ppv")
    assert (found.strict, found.loose) == (0, values.ppv.argmax())


@pytest.mark.parametrize("nested", [True, False])
def test_a_real_violation_is_found_in_a_sample(nested):
    y, scores = Binormal(2.5).sample(0, 4000)
    cuts = np.linspace(-4, 4, 17)
    rules = ro.RocCurve.from_decisions(y == 1, scores[:, None] > cuts, grid={"threshold": cuts})
    check = (ro.roc_curve(y, scores) if nested else rules).predictive(0.1).check_orders()
    assert not check.reversed_hazard
    assert (check.to_frame()["threshold_strict"] < 1).all()
    assert "(NPV): broken" in repr(check)


@pytest.mark.parametrize("signal", [0, 1])
def test_noise_is_not_a_violation(signal):
    alarms = 0
    for seed in range(40):
        y, scores = Binormal(1).sample(seed, 400)
        values = ro.predictive_curve(y, scores - (1 - signal) * y, prevalence=0.1)
        assert (np.diff(values.ppv) > 0).any()
        alarms += len(values.check_orders().violations) > 0
    assert alarms <= 2


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: ro.predictive_curve([0, 1], [0, 1]), "prevalence is required"),
        (lambda: ro.predictive_curve([0, 1], [0, 1], prevalence=10), "prevalence"),
        (lambda: ro.predictive_curve([0, 1], prevalence=0.1), "scores are missing"),
        (lambda: ro.predictive_curve(Binormal(1), prevalence="sample"), "no sample"),
        (lambda: ro.predictive_curve(ro.RocCurve(0.1, 0.5), 0.1), "scores cannot"),
    ],
)
def test_bad_input(call, cause):
    with pytest.raises(ro.InputError, match=cause):
        call()
