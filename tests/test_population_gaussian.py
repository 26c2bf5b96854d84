import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import integrate, optimize, stats
from scipy.special import ndtr, ndtri
from sklearn.linear_model import LogisticRegression

from roc_opt import InputError
from roc_opt.population import GaussianModel, paper_2d, paper_3d
from roc_opt.population.quadratic_form import QuadraticForm
from roc_opt.population.risk import EXPECTED_LOSSES
from roc_opt_solvers.losses import LOSSES

ALPHAS = np.array([0.001, 0.05, 0.3, 0.5, 0.7, 0.95])
BOX = {"bounds": (0, 1), "intercept": -1}


def random_cov(rng, features):
    root = rng.normal(size=(features, features + 1)) * rng.lognormal(size=features + 1)
    return root @ root.T + 0.01 * np.eye(features)


def random_model(seed, features, gap=1.0):
    rng = np.random.default_rng(seed)
    mean = rng.normal(size=features)
    covs = random_cov(rng, features), random_cov(rng, features)
    return GaussianModel(mean + gap * rng.normal(size=features), covs[0], mean, covs[1], 0.3)


def moments(model, coef):
    """The mean and standard deviation of x·β among positives, then negatives."""
    classes = (model.mean_pos, model.cov_pos), (model.mean_neg, model.cov_neg)
    return [(coef @ mean, np.sqrt(((coef @ cov) * coef).sum(axis=-1))) for mean, cov in classes]


def crossings(fpr, tpr, alpha):
    """The TPR wherever the FPR passes α between two rows of a grid."""
    edge = (fpr[:-1] < alpha) != (fpr[1:] < alpha)
    share = (alpha - fpr[:-1][edge]) / np.diff(fpr, axis=0)[edge]
    return tpr[:-1][edge] + share * np.diff(tpr, axis=0)[edge]


def test_the_2d_reference_values(reference):
    known, model = reference["two_gaussians_2d"], paper_2d()
    assert_allclose(model.optimal_roc(known["fpr"]).tpr, known["best_linear_tpr"], atol=1e-6)
    assert_allclose(model.optimal_roc(known["fpr"], "all").tpr, known["best_any_tpr"], atol=1e-3)


def test_the_3d_reference_values(reference):
    known, model = reference["two_gaussians_3d_box"], paper_3d()
    tpr = model.optimal_roc(known["fpr"], **BOX).tpr
    assert_allclose(tpr, known["best_tpr"], atol=2e-3)
    assert (tpr > np.array(known["best_tpr"]) - 5e-5).all()  # they are rounded lower bounds
    curve = model.optimal_roc(np.arange(0.13, 0.42, 0.02), **BOX)
    chords = [np.interp(curve.fpr, curve.fpr[[i, -1]], curve.tpr[[i, -1]])[i:] for i in range(5)]
    gap = max((chord - curve.tpr[i:]).max() for i, chord in enumerate(chords))
    assert gap == pytest.approx(known["largest_gap_to_hull"], abs=2e-3)


@pytest.mark.parametrize("features", [1, 2, 30])
@pytest.mark.parametrize("stretch", [0, 1e-10])
def test_equal_covariances_give_the_binormal_curve(features, stretch):
    rng = np.random.default_rng(features)
    cov, gap = random_cov(rng, features), 0.5 * rng.normal(size=features)
    model = GaussianModel(1 + gap, cov * (1 + stretch), np.ones(features), cov, prevalence=0.2)
    distance = np.sqrt(gap @ np.linalg.solve(cov, gap))
    alphas = np.r_[0, 1e-10, ALPHAS, 1 - 1e-9, 1]
    curves = [model.optimal_roc(alphas), model.optimal_roc(alphas, "all")]
    for loss in EXPECTED_LOSSES:
        curves.append(model.cutoff_roc(alphas, loss, weight=0.2))
        curves += [model.weighted_roc([0.15, 0.25], loss, kind) for kind in ("linear", "all")]
    for curve in curves:
        assert_allclose(curve.tpr, ndtr(distance + ndtri(curve.fpr)), rtol=0, atol=1e-8)
    assert_allclose(curves[0].fpr, alphas, atol=1e-12)
    slope = np.exp(-distance * ndtri(ALPHAS) - distance**2 / 2)
    assert_allclose(model.slope(ALPHAS), slope, rtol=1e-7)
    assert_allclose(model.threshold(ALPHAS), slope / (slope + 4), rtol=1e-7)


@pytest.mark.parametrize("features", [1, 2, 7])
@pytest.mark.parametrize("variance", [0.2, 4])
def test_nested_spheres_give_the_chi_square_curve(features, variance):
    zero, identity = np.zeros(features), np.eye(features)
    model, law = GaussianModel(zero, variance * identity, zero, identity), stats.chi2(features)
    alphas = np.r_[0, 1e-9, ALPHAS, 1]
    if variance > 1:
        tpr, first_slope = law.sf(law.isf(alphas) / variance), np.inf
    else:
        tpr, first_slope = law.cdf(law.ppf(alphas) / variance), variance ** (-features / 2)
    assert_allclose(model.optimal_roc(alphas, "all").tpr, tpr, rtol=0, atol=1e-10)
    assert model.slope(0) == pytest.approx(first_slope)


@pytest.mark.parametrize("terms", [1, 2, 50])
@pytest.mark.parametrize("shift", [0.5, 1e4])
def test_quadratic_form_against_the_noncentral_chi_square(terms, shift):
    form = QuadraticForm(np.ones(terms), np.full(terms, 2 * np.sqrt(shift / terms)), shift)
    rates = np.r_[1e-12, ALPHAS]
    assert_allclose(form.tail(stats.ncx2.isf(rates, terms, shift)), rates, rtol=1e-9)


def test_indefinite_quadratic_form_against_the_laplace_distribution():
    form = QuadraticForm(np.array([1.0, 1, -1, -1]), np.zeros(4), 0.0)
    x = np.array([-30, -1, 0, 1e-9, 2, 50])
    assert_allclose(form.tail(x), stats.laplace.sf(x, scale=2), rtol=1e-9)


def test_samples_agree_with_the_exact_rates():
    model = GaussianModel([1, 0, 2], np.eye(3) + 1, [0, 0, 1], np.diag([3, 1, 0.5]), 0.3)
    X, y = model.sample(200_000)
    assert y.mean() == pytest.approx(0.3, abs=0.004)
    assert model.eta(X).mean() == pytest.approx(0.3, abs=0.004)
    density = stats.multivariate_normal.logpdf
    ratio = density(X, model.mean_pos, model.cov_pos) - density(X, model.mean_neg, model.cov_neg)
    assert_allclose(model.log_likelihood_ratio(X), ratio, atol=1e-8)
    linear, best = model.optimal_roc(ALPHAS), model.optimal_roc(ALPHAS, "all")
    for curve, called in (
        (linear, X @ linear.coef.T + linear.intercept > 0),
        (best, model.eta(X)[:, None] > model.threshold(ALPHAS)),
    ):
        assert_allclose(called[y == 0].mean(axis=0), curve.fpr, atol=0.006)
        assert_allclose(called[y == 1].mean(axis=0), curve.tpr, atol=0.006)
    assert_allclose(model.sample(5, random_state=3)[0], model.sample(5, random_state=3)[0])


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("gap", [0, 0.2, 2])
def test_linear_optimum_against_every_direction_in_the_plane(seed, gap):
    model, angle = random_model(seed, 2, gap), np.linspace(0, 2 * np.pi, 50_000)
    (m1, s1), (m0, s0) = moments(model, np.column_stack([np.cos(angle), np.sin(angle)]))
    tpr = ndtr((m1 - m0 + np.outer(ndtri(ALPHAS), s0)) / s1)
    region = model.attainable_set(ALPHAS)
    assert (model.optimal_roc(ALPHAS).tpr >= tpr.max(axis=1) - 1e-12).all()
    assert_allclose([region.tpr_low, region.tpr_high], [tpr.min(1), tpr.max(1)], atol=1e-5)


@pytest.mark.parametrize("seed", range(5))
def test_local_search_finds_the_global_optimum_when_bounds_are_slack(seed):
    model = random_model(seed, 3 + seed, gap=seed / 4)
    searched = model.optimal_roc(ALPHAS, bounds=(-1, 1))
    assert_allclose(searched.tpr, model.optimal_roc(ALPHAS).tpr, atol=1e-7)


def test_local_search_is_not_lured_by_a_steep_rise_past_the_budget():
    cov_pos = [[2.273, 1.016, -1.556], [1.016, 1.961, -1.677], [-1.556, -1.677, 1.723]]
    cov_neg = [[261.72, -155.64, 328.31], [-155.64, 154.71, -200.12], [328.31, -200.12, 412.43]]
    model = GaussianModel([-1.26, -1.56, -0.33], cov_pos, [0, 0, 0], cov_neg)
    searched = model.optimal_roc(ALPHAS, bounds=(-1, 1))
    assert_allclose(searched.tpr, model.optimal_roc(ALPHAS).tpr, atol=1e-7)


@pytest.mark.parametrize("intercept", [-1, 0, 0.5])
def test_restricted_rules_against_a_grid(intercept):
    model, rules = paper_2d(), {"bounds": ([-0.5, 0.1], [1, 2]), "intercept": intercept}
    coef = np.stack(np.meshgrid(np.linspace(-0.5, 1, 500), np.linspace(0.1, 2, 500)), axis=-1)
    tpr, fpr = (ndtr((mean + intercept) / spread) for mean, spread in moments(model, coef))
    alphas = np.quantile(fpr, [0.02, 0.3, 0.8, 0.99])

    curve = model.optimal_roc(alphas, **rules)
    assert (curve.fpr <= alphas).all()
    assert ((curve.coef >= [-0.5, 0.1]) & (curve.coef <= [1, 2])).all()
    assert (curve.intercept == intercept).all()
    gain = curve.tpr - [tpr[fpr <= alpha].max() for alpha in alphas]
    assert ((gain > -1e-9) & (gain < 3e-3)).all()

    region = model.attainable_set([*alphas, 0.999], **rules)
    near = [np.r_[crossings(fpr, tpr, a), crossings(fpr.T, tpr.T, a)] for a in alphas]
    assert_allclose(region.to_frame()["fpr"], alphas)
    assert_allclose(region.tpr_low, [each.min() for each in near], atol=1e-3)
    assert_allclose(region.tpr_high, [each.max() for each in near], atol=1e-3)

    weighted = model.weighted_roc(0.4, "zero_one", **rules)
    assert 0.6 * weighted.tpr - 0.4 * weighted.fpr >= (0.6 * tpr - 0.4 * fpr).max() - 1e-12


@pytest.mark.parametrize("loss", ["hinge", "squared_hinge", "logistic", "exponential"])
@pytest.mark.parametrize(("m", "s"), [(0.3, 0.05), (-1, 1), (4, 3)])
def test_expected_losses_against_quadrature(loss, m, s):
    def weighted_loss(z):
        return LOSSES[loss].value(np.array(m + s * z)) * np.exp(-z * z / 2) / np.sqrt(2 * np.pi)

    expected = EXPECTED_LOSSES[loss]
    value, *gradient = expected(m, s)
    assert value == pytest.approx(integrate.quad(weighted_loss, -15, 15, points=[(1 - m) / s])[0])
    differences = optimize.approx_fprime([m, s], lambda at: expected(*at)[0])
    assert_allclose(gradient, differences, rtol=1e-5, atol=1e-6)


def test_weighted_logistic_rule_is_the_limit_of_logistic_regression():
    model = random_model(3, 2)
    X, y = model.sample(200_000)
    fit = LogisticRegression(C=1e9, class_weight={0: 0.2, 1: 0.8}, tol=1e-8).fit(X, y)
    curve = model.weighted_roc([0.2], "logistic")
    assert_allclose(curve.coef, fit.coef_, rtol=0.03, atol=0.01)
    assert_allclose(curve.intercept, fit.intercept_, rtol=0.03, atol=0.01)


@pytest.mark.parametrize("weight", [0.05, 0.25, 0.3, 0.5, 0.9])
def test_weighted_hinge_rule_against_nelder_mead(weight):
    model, hinge = paper_2d(), EXPECTED_LOSSES["hinge"]

    def risk(rule):
        (m1, s1), (m0, s0) = moments(model, rule[:2] + 1e-30)
        return (1 - weight) * hinge(m1 + rule[2], s1)[0] + weight * hinge(-m0 - rule[2], s0)[0]

    curve = model.weighted_roc(weight, "hinge")
    peer = optimize.minimize(risk, [1, 1, 0], method="Nelder-Mead", tol=1e-9)
    assert risk(np.append(curve.coef, curve.intercept)) <= peer.fun + 1e-9


def test_a_collapsed_hinge_rule_leaves_nothing_to_cut():
    curve = paper_2d().cutoff_roc([0, 0.5, 1], "hinge", weight=0.02)
    assert not curve.coef.any()
    assert curve.fpr.tolist() == curve.tpr.tolist() == [0, 0, 1]


def test_weighted_zero_one_rules_touch_the_hull_of_the_optimal_curve():
    model, weights = paper_2d(), np.linspace(0.05, 0.95, 19)
    curve, optimal = model.weighted_roc(weights, "zero_one"), model.optimal_roc()
    best = (np.outer(1 - weights, optimal.tpr) - np.outer(weights, optimal.fpr)).max(axis=1)
    assert ((1 - weights) * curve.tpr - weights * curve.fpr >= best - 1e-12).all()
    assert_allclose(curve.tpr, model.optimal_roc(curve.fpr).tpr, atol=1e-8)


def test_units_do_not_matter():
    model, unit, origin = paper_2d(), np.array([1e6, 1e-5]), np.array([1e9, 3e-3])
    square = np.outer(unit, unit)
    moved = GaussianModel(
        model.mean_pos * unit + origin,
        model.cov_pos * square,
        model.mean_neg * unit + origin,
        model.cov_neg * square,
    )
    for curve in (
        lambda m: m.optimal_roc(ALPHAS),
        lambda m: m.optimal_roc(ALPHAS, "all"),
        lambda m: m.optimal_roc(ALPHAS, bounds=(0, None)),
        lambda m: m.cutoff_roc(ALPHAS, bounds=(0, None)),
        lambda m: m.weighted_roc(ALPHAS, "hinge"),
    ):
        assert_allclose(curve(moved).tpr, curve(model).tpr, atol=1e-6)


def test_identical_classes_give_the_diagonal():
    model = GaussianModel([1, 2], [[2, 1], [1, 2]], [1, 2], [[2, 1], [1, 2]], prevalence=0.3)
    for model_class in ("linear", "all"):
        assert_allclose(model.optimal_roc(ALPHAS, model_class).tpr, ALPHAS)
    assert model.straight_pieces()["eta"].tolist() == [0.3]
    assert paper_2d().straight_pieces().empty
    assert paper_2d().mass_at_zero == paper_2d().mass_at_one == 0


def test_rates_of_one_rule_many_rules_and_constant_rules():
    model = paper_2d()
    assert_allclose(model.rates([1, 0], [0, 1]).fpr, [ndtr(-1), 0.5])
    assert_allclose(model.rates([[1, 0], [0, 1]], 0).tpr, ndtr([8**-0.5, 0.5]))
    constants = model.rates([[0, 0], [0, 0], [1, 1], [1, 1]], [0, 1, -np.inf, np.inf])
    assert constants.fpr.tolist() == constants.tpr.tolist() == [0, 1, 0, 1]
    assert isinstance(model.tpr_at([1, 0], 0.5), float)
    assert_allclose(model.tpr_at([[1, 0], [0, 0]], 0.5), [ndtr(2 / 8**0.5), 0])


def test_models_and_results_pickle_and_print():
    model = pickle.loads(pickle.dumps(paper_2d()))
    curve, region = pickle.loads(pickle.dumps((model.optimal_roc(), model.attainable_set())))
    assert curve.coef.shape == (101, 2)
    assert "n_features=2" in repr(model)
    assert "tpr_low" in repr(region)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"cov_pos": [[1, 2], [2, 1]]}, "cov_pos must be positive definite"),
        ({"cov_pos": [[1, 1], [1, 1]]}, "cov_pos must be positive definite"),
        ({"cov_neg": [[0, 0], [0, 1]]}, "cov_neg must be positive definite"),
        ({"cov_neg": [[1, 0.5], [0, 1]]}, "symmetric"),
        ({"cov_neg": [1, 1]}, "np.diag"),
        ({"mean_neg": 0, "cov_neg": 1}, "mean_neg has 1 features"),
        ({"mean_pos": [[1, 1]]}, "vector"),
        ({"mean_pos": [1, np.nan]}, "NaN"),
        ({"mean_pos": [1, np.inf]}, "finite"),
        ({"mean_pos": ["a", "b"]}, "numbers"),
        ({"prevalence": 1}, "prevalence"),
    ],
)
def test_bad_classes_are_refused(change, message):
    good = {"mean_pos": [1, 1], "cov_pos": np.eye(2), "mean_neg": [0, 0], "cov_neg": np.eye(2)}
    with pytest.raises(InputError, match=message):
        GaussianModel(**good | change)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda m: m.optimal_roc([5]), "alphas"),
        (lambda m: m.optimal_roc(0.1, "quadratic"), "model_class"),
        (lambda m: m.optimal_roc(0.1, "all", bounds=(0, 1)), "restrict linear"),
        (lambda m: m.optimal_roc(0.1, bounds=1), "lower, upper"),
        (lambda m: m.optimal_roc(0.1, bounds=([0, 0, 0], 1)), "lower, upper"),
        (lambda m: m.optimal_roc(0.1, bounds=(1, 0)), "no rule"),
        (lambda m: m.optimal_roc(0.1, bounds=(0, 0)), "every coefficient"),
        (lambda m: m.optimal_roc(0.1, intercept=[1, 2]), "one number"),
        (lambda m: m.optimal_roc(0.1, bounds=(1, 2), intercept=9), "No rule within"),
        (lambda m: m.weighted_roc([0]), "weights"),
        (lambda m: m.cutoff_roc(loss="psi"), "loss"),
        (lambda m: m.rates([1, 2, 3], 0), "3 features"),
        (lambda m: m.rates(np.ones((2, 2)), [1, 2, 3]), "shape"),
        (lambda m: m.log_likelihood_ratio(np.ones((2, 3))), "3 features"),
        (lambda m: m.sample(0), "whole number"),
    ],
)
def test_bad_requests_are_refused(call, message):
    with pytest.raises(InputError, match=message):
        call(paper_2d())
