import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import linprog

from roc_opt import InputError
from roc_opt.population import DiscreteModel, SampledModel, best_score
from roc_opt_solvers.losses import LOSSES

ALPHAS = np.linspace(0, 1, 11)


@pytest.fixture
def model():
    """p⁺ = 0.5; the corners are (0, 0.2), (0.2, 0.8), (0.8, 1) and (1, 1)."""
    return DiscreteModel([0.25, 1, 0.75, 0, 0.25, 0.6], [0.2, 0.1, 0.4, 0.1, 0.2, 0])


def uniform(n, rng):
    return rng.random((n, 1))


@pytest.mark.parametrize("seed", range(5))
def test_optimal_curve_against_a_linear_program(seed):
    rng = np.random.default_rng(seed)
    eta, mass = rng.integers(0, 6, 12) / 5, rng.dirichlet(np.ones(12))
    pos, neg = mass * eta / (mass @ eta), mass * (1 - eta) / (mass @ (1 - eta))
    high = [-linprog(-pos, [neg], [alpha], bounds=(0, 1)).fun for alpha in ALPHAS]
    low = [linprog(pos, A_eq=[neg], b_eq=[alpha], bounds=(0, 1)).fun for alpha in ALPHAS]
    model = DiscreteModel(eta, mass)
    assert_allclose(model.optimal_roc(ALPHAS).tpr, high, atol=1e-12)
    assert_allclose(model.attainable_set(ALPHAS).tpr_low, low, atol=1e-12)


def test_atoms_thresholds_and_slopes(model):
    alphas = [0, 0.1, 0.2, 0.5, 0.8, 1]
    assert_allclose([model.prevalence, model.mass_at_zero, model.mass_at_one], [0.5, 0.1, 0.1])
    assert_allclose(model.optimal_roc(alphas).tpr, [0.2, 0.5, 0.8, 0.9, 1, 1])
    assert_allclose(model.threshold(alphas), [0.75, 0.75, 0.25, 0.25, 0, 0])
    assert_allclose(model.slope(alphas), [3, 3, 1 / 3, 1 / 3, 0, 0])
    pieces = [[0.75, 0.4, 3, 0, 0.2, 0.2, 0.8], [0.25, 0.4, 1 / 3, 0.2, 0.8, 0.8, 1]]
    assert_allclose(model.straight_pieces(), pieces)


def test_separable_classes_have_the_perfect_curve():
    assert_allclose(DiscreteModel([0, 1], [0.7, 0.3]).optimal_roc(ALPHAS).tpr, 1)


def test_weighted_and_cutoff_methods_reach_only_corners(model):
    weighted = model.weighted_roc([0.9, 0.75, 0.5, 0.1])
    assert_allclose([weighted.fpr, weighted.tpr], [[0, 0, 0.2, 0.8], [0.2, 0.2, 0.8, 1]])
    alphas = [0.1, 0.2, 0.9, 1]
    for loss in ("logistic", "exponential", "squared_hinge"):
        assert_allclose(model.cutoff_roc(alphas, loss).tpr, [0.2, 0.8, 1, 1])
    for loss in ("hinge", "zero_one"):
        assert_allclose(model.cutoff_roc(alphas, loss).tpr, [0, 0.8, 0.8, 1])


@pytest.mark.parametrize("loss", ["hinge", "squared_hinge", "logistic", "exponential"])
def test_best_score_against_a_grid(loss):
    eta, score, value = np.array([0.1, 0.25, 0.35, 0.9]), np.arange(-5, 5, 1e-3), LOSSES[loss].value
    risk = 0.7 * np.outer(eta, value(score)) + 0.3 * np.outer(1 - eta, value(-score))
    assert_allclose(best_score(eta, loss, weight=0.3), score[risk.argmin(axis=1)], atol=1e-3)


def test_samples_follow_eta_and_mass(model):
    X, y = model.sample(50_000)
    assert_allclose(np.bincount(X[:, 0], minlength=6) / len(y), model.mass, atol=0.01)
    assert_allclose(np.bincount(X[:, 0], y) / np.bincount(X[:, 0]), model.eta[:5], atol=0.02)


def test_sampled_model_is_as_accurate_as_it_says():
    # η(X) = X is uniform, so c(α) = 1 − √α and s(α) = 1 − c(α)².
    alphas = np.array([0.05, 0.3, 0.7])
    models = [SampledModel(lambda X: X, uniform, n=2000, random_state=s) for s in range(200)]
    errors = np.array([m.optimal_roc(alphas).tpr for m in models]) - (2 * alphas**0.5 - alphas)
    assert_allclose(np.sqrt((errors**2).mean(axis=0)), models[0].standard_error(alphas), rtol=0.2)
    assert "Monte Carlo" in repr(models[0])


def test_sampled_model_finds_only_true_atoms():
    model = SampledModel(lambda X: X[:, 0].clip(0.3, None), uniform, n=20_000)
    assert_allclose(model.straight_pieces()[["eta", "mass"]], [[0.3, 0.3]], atol=0.01)
    X, y = model.sample(20_000, random_state=1)
    assert y[X[:, 0] < 0.3].mean() == pytest.approx(0.3, abs=0.02)


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: DiscreteModel([0.2, 0.8], [1, 1]), "sum to 1"),
        (lambda: DiscreteModel([0.2, 0.8], [1.5, -0.5]), "negative"),
        (lambda: DiscreteModel([0.2, 0.8], [[0.5, 0.5]]), "vector"),
        (lambda: DiscreteModel([0.2], [0.5, 0.5]), "shape"),
        (lambda: DiscreteModel([0.2, 1.2], [0.5, 0.5]), "probabilities"),
        (lambda: DiscreteModel([0.2, np.nan], [0.5, 0.5]), "NaN"),
        (lambda: DiscreteModel([], []), "at least one"),
        (lambda: DiscreteModel([1, 0.5], [1, 0]), "one class"),
        (lambda: DiscreteModel([0.5], [1]).optimal_roc(0.1, "linear"), "model_class"),
        (lambda: SampledModel([0.5], uniform), "functions"),
        (lambda: SampledModel(lambda X: np.c_[X, 1 - X], uniform, n=10), "shape"),
        (lambda: SampledModel(lambda X: X + 1, uniform, n=10), "probabilities"),
    ],
)
def test_bad_input_is_refused(build, message):
    with pytest.raises(InputError, match=message):
        build()
