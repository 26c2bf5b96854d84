import pickle
import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist
from sklearn import exceptions
from sklearn.kernel_approximation import Nystroem
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import Ridge

import roc_opt as ro
from roc_opt.data.dataset import Dataset
from roc_opt.data.fitted import check_fitted
from roc_opt.errors import InputError, RocOptError
from roc_opt.features.kernels import MAX_RANK, NamedKernel
from roc_opt.features.pipeline import Features


def normal(*shape):
    return np.random.default_rng(0).normal(size=shape)


def fit(X, weight=None, standardize=True, kernel="linear", gamma=None, degree=3, **landmarks):
    data = Dataset.read(X, np.arange(len(X)) % 2, weight)
    features, encoded = Features.fit(data, standardize, holds_far=False)
    if kernel == "linear":
        return features
    if isinstance(kernel, str):
        kernel = NamedKernel(kernel, gamma or features.usual_gamma(encoded, data.weight), degree)
    return features.with_kernel(kernel, encoded, data.weight, **landmarks)


def mapped(X, weight=None, **options):
    return fit(X, weight, **options)(X)


def laplacian(A, B):
    return np.exp(-cdist(A, B, "cityblock"))


def test_scaling_is_weighted_and_ignores_rows_without_weight():
    X = normal(20_000, 50)
    weight = np.random.default_rng(1).exponential(size=len(X)) * 1e-12
    X[:12_000], weight[:12_000] = 1e200, 0
    Z = mapped(X, weight)[12_000:]
    assert_allclose(np.average(Z, axis=0, weights=weight[12_000:]), 0, atol=1e-12)
    assert_allclose(np.average(Z**2, axis=0, weights=weight[12_000:]), 1)


@pytest.mark.parametrize("kernel", ["linear", "rbf"])
def test_units_and_offsets_do_not_matter(kernel):
    X = normal(200, 4)
    moved = X * [1e-9, 1e9, 1, 1] + [0, 0, 1e9, -1e9]
    Z, Z_moved = (mapped(data, kernel=kernel) for data in (X, moved))
    assert_allclose(Z_moved @ Z_moved.T, Z @ Z.T, atol=1e-5)


def test_constant_columns_become_zero_and_get_no_coefficient():
    X = np.tile([0.1, 1e9 + 0.1, 0.0, 0.3], (1_000, 1))
    X[::2, 3] = 0.1 + 0.2
    features = fit(X, np.linspace(1, 2, 1_000))
    assert_array_equal(features(X), 0)
    assert_array_equal(features.transform(X + 1), 0)
    assert_array_equal(features.scaling.to_user_units(np.ones(4), 1.0)[0], 0)


@pytest.mark.parametrize("standardize", [True, False])
def test_rules_in_user_units_give_the_same_scores(standardize):
    X = normal(50, 3) * [1e-9, 1, 1e3] + [0, 100, -5]
    features = fit(X, standardize=standardize)
    Z = features(X)
    coef, intercept = normal(3), 0.7
    user_coef, user_intercept = features.scaling.to_user_units(coef, intercept)
    assert_allclose(X @ user_coef.T + user_intercept, Z @ coef.T + intercept)
    assert_allclose(user_coef * (X.std(axis=0) if standardize else 1), coef)
    assert (Z is X) != standardize


@pytest.mark.parametrize(
    ("options", "shape"), [({}, (100_000, 50)), ({"kernel": "rbf", "max_rank": 100}, (50_000, 10))]
)
def test_little_memory_is_taken_beyond_the_features(options, shape):
    X, weight = normal(*shape), np.linspace(1, 2, shape[0])
    tracemalloc.start()
    Z = mapped(X, weight, **options)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 1.2 * Z.nbytes


@pytest.mark.parametrize(
    ("kernel", "formula"),
    [
        ("rbf", lambda A, B: np.exp(-cdist(A, B, "sqeuclidean") / 3)),
        ("poly", lambda A, B: (A @ B.T / 3 + 1) ** 3),
        (laplacian, laplacian),
    ],
)
def test_on_small_data_ridge_on_the_features_is_kernel_ridge(kernel, formula):
    X, X_new = np.split(normal(150, 3) * [1, 10, 100] + 5, [100])
    A, B = ((rows - X.mean(axis=0)) / X.std(axis=0) for rows in (X, X_new))
    features = fit(X, kernel=kernel)
    Z = features(X)
    assert_allclose(Z @ Z.T, formula(A, A), atol=1e-7)

    target = np.sin(A[:, 0])
    peer = KernelRidge(alpha=0.1, kernel="precomputed").fit(formula(A, A), target)
    ridge = Ridge(alpha=0.1, fit_intercept=False).fit(Z, target)
    Z_new = pickle.loads(pickle.dumps(features)).transform(X_new)
    assert_allclose(ridge.predict(Z_new), peer.predict(formula(B, A)), atol=1e-5)


def test_on_large_data_the_map_is_the_strongest_part_of_scikit_learns_nystroem():
    X = normal(MAX_RANK + 1, 5)
    features = fit(X, standardize=False, kernel="rbf", gamma=0.3, random_state=4)
    Z = features(X)
    nystroem = Nystroem(gamma=0.3, n_components=MAX_RANK, random_state=4).fit(X)
    strongest = np.linalg.svd(nystroem.transform(nystroem.components_))[2][:300]
    peer = nystroem.transform(X) @ strongest.T
    assert features.basis.rank == 300
    assert_allclose(Z @ Z.T, peer @ peer.T, atol=1e-7)


def test_null_directions_are_dropped():
    # The monomials of degree at most 3 in 2 variables span 10 dimensions.
    assert mapped(normal(2_000, 2), kernel="poly").shape == (2_000, 10)
    assert mapped(np.tile(normal(7, 2), (9, 1)), kernel="rbf").shape == (63, 7)
    single = mapped(normal(300, 4), kernel=lambda A, B: np.float32(A) @ np.float32(B).T)
    assert single.shape == (300, 4)


def test_the_default_bandwidth_follows_the_spread():
    X = np.column_stack([normal(80, 2) * 10 + 1e9, np.ones(80)])
    scaled, raw = fit(X, kernel="rbf"), fit(X, kernel="rbf", standardize=False)
    Z = raw(X)
    assert scaled.basis.kernel.gamma == pytest.approx(1 / 2)
    assert raw.basis.kernel.gamma == pytest.approx(1 / X.var(axis=0).sum())
    assert_allclose(
        Z @ Z.T, np.exp(-raw.basis.kernel.gamma * cdist(X, X, "sqeuclidean")), atol=1e-7
    )


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"kernel": "gaussian"}, "'gaussian'.*'rbf'"),
        ({"kernel": "rbf", "gamma": -1}, "gamma"),
        ({"kernel": "poly", "degree": 0}, "degree"),
        ({"kernel": "poly", "degree": 5_000}, "infinity"),
        ({"kernel": cdist}, "not positive semi-definite"),
        ({"kernel": lambda A, B: -A @ B.T}, "not positive semi-definite"),
        ({"kernel": lambda A, B: A @ (B + 1).T}, "not symmetric"),
        ({"kernel": lambda A, B: np.sum(A * B)}, r"shape \(30, 30\) here, not \(\)"),
        ({"kernel": lambda A, B: 0 * A @ B.T}, "zero"),
    ],
)
def test_a_bad_kernel_names_the_cause(options, message):
    with pytest.raises(InputError, match=message):
        mapped(normal(30, 2), **options)


def test_numbers_whose_variance_overflows_are_refused():
    with pytest.raises(InputError, match=r"Feature 1.*too large"):
        mapped(normal(30, 2) * [1, 1e200])


def test_use_before_fit_is_an_error_of_both_libraries():
    with pytest.raises(exceptions.NotFittedError, match="CutoffROC is not fitted") as caught:
        check_fitted(ro.CutoffROC(), "rules_")
    assert isinstance(caught.value, RocOptError)
