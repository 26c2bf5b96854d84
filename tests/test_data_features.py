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

from roc_opt.data.features import MAX_RANK, FeatureMap
from roc_opt.data.fitted import check_fitted
from roc_opt.errors import InputError, RocOptError


def normal(*shape):
    return np.random.default_rng(0).normal(size=shape)


def laplacian(A, B):
    return np.exp(-cdist(A, B, "cityblock"))


def test_scaling_is_weighted_and_ignores_rows_without_weight():
    X = normal(20_000, 50)
    weight = np.random.default_rng(1).exponential(size=len(X)) * 1e-12
    X[:12_000], weight[:12_000] = 1e200, 0
    Z = FeatureMap().fit_transform(X, weight)[12_000:]
    assert_allclose(np.average(Z, axis=0, weights=weight[12_000:]), 0, atol=1e-12)
    assert_allclose(np.average(Z**2, axis=0, weights=weight[12_000:]), 1)


@pytest.mark.parametrize("kernel", ["linear", "rbf"])
def test_units_and_offsets_do_not_matter(kernel):
    X = normal(200, 4)
    moved = X * [1e-9, 1e9, 1, 1] + [0, 0, 1e9, -1e9]
    Z, Z_moved = (FeatureMap(kernel=kernel).fit_transform(data) for data in (X, moved))
    assert_allclose(Z_moved @ Z_moved.T, Z @ Z.T, atol=1e-5)


def test_constant_columns_become_zero_and_get_no_coefficient():
    X = np.tile([0.1, 1e9 + 0.1, 0.0, 0.3], (1_000, 1))
    X[::2, 3] = 0.1 + 0.2
    features = FeatureMap()
    assert_array_equal(features.fit_transform(X, np.linspace(1, 2, 1_000)), 0)
    assert_array_equal(features.transform(X + 1), 0)
    assert_array_equal(features.scale_, 1)
    assert_array_equal(features.to_user_units(np.ones((2, 4)), np.ones(2))[0], 0)


@pytest.mark.parametrize("standardize", [True, False])
def test_rules_in_user_units_give_the_same_scores(standardize):
    X = normal(50, 3) * [1e-9, 1, 1e3] + [0, 100, -5]
    features = FeatureMap(standardize=standardize)
    Z = features.fit_transform(X)
    coef, intercept = normal(4, 3), normal(4)
    user_coef, user_intercept = features.to_user_units(coef, intercept)
    assert_allclose(X @ user_coef.T + user_intercept, Z @ coef.T + intercept)
    assert_allclose(user_coef * features.scale_, coef)
    assert (Z is X) != standardize


@pytest.mark.parametrize(
    ("options", "shape"), [({}, (100_000, 50)), ({"kernel": "rbf", "max_rank": 100}, (50_000, 10))]
)
def test_little_memory_is_taken_beyond_the_features(options, shape):
    X, weight = normal(*shape), np.linspace(1, 2, shape[0])
    tracemalloc.start()
    Z = FeatureMap(**options).fit_transform(X, weight)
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
    features = FeatureMap(kernel=kernel)
    Z = features.fit_transform(X)
    assert features.exact_
    assert_allclose(Z @ Z.T, formula(A, A), atol=1e-7)

    target = np.sin(A[:, 0])
    peer = KernelRidge(alpha=0.1, kernel="precomputed").fit(formula(A, A), target)
    ridge = Ridge(alpha=0.1, fit_intercept=False).fit(Z, target)
    Z_new = pickle.loads(pickle.dumps(features)).transform(X_new)
    assert_allclose(ridge.predict(Z_new), peer.predict(formula(B, A)), atol=1e-5)


def test_on_large_data_the_map_is_the_strongest_part_of_scikit_learns_nystroem():
    X = normal(MAX_RANK + 1, 5)
    features = FeatureMap(standardize=False, kernel="rbf", gamma=0.3, random_state=4)
    Z = features.fit_transform(X)
    nystroem = Nystroem(gamma=0.3, n_components=MAX_RANK, random_state=4).fit(X)
    strongest = np.linalg.svd(nystroem.transform(nystroem.components_))[2][:300]
    peer = nystroem.transform(X) @ strongest.T
    assert not features.exact_
    assert_allclose(Z @ Z.T, peer @ peer.T, atol=1e-7)


def test_null_directions_are_dropped():
    # The monomials of degree at most 3 in 2 variables span 10 dimensions.
    assert FeatureMap(kernel="poly").fit_transform(normal(2_000, 2)).shape == (2_000, 10)
    assert FeatureMap(kernel="rbf").fit_transform(np.tile(normal(7, 2), (9, 1))).shape == (63, 7)
    single = FeatureMap(kernel=lambda A, B: np.float32(A) @ np.float32(B).T)
    assert single.fit_transform(normal(300, 4)).shape == (300, 4)


def test_the_default_bandwidth_follows_the_spread():
    X = np.column_stack([normal(80, 2) * 10 + 1e9, np.ones(80)])
    scaled, raw = FeatureMap(kernel="rbf"), FeatureMap(kernel="rbf", standardize=False)
    scaled.fit_transform(X)
    Z = raw.fit_transform(X)
    assert scaled.gamma_ == 1 / 2
    assert raw.gamma_ == pytest.approx(1 / X.var(axis=0).sum())
    assert_allclose(Z @ Z.T, np.exp(-raw.gamma_ * cdist(X, X, "sqeuclidean")), atol=1e-7)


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
        FeatureMap(**options).fit_transform(normal(30, 2))


def test_numbers_whose_variance_overflows_are_refused():
    with pytest.raises(InputError, match=r"Feature 1.*too large"):
        FeatureMap().fit_transform(normal(30, 2) * [1, 1e200])


def test_use_before_fit_is_an_error_of_both_libraries():
    with pytest.raises(exceptions.NotFittedError, match="FeatureMap is not fitted") as caught:
        check_fitted(FeatureMap(), "scale_")
    assert isinstance(caught.value, RocOptError)
