"""From numbers in the user's units to the features that a model sees, and back."""

import math
from functools import partial

import numpy as np
from sklearn.metrics.pairwise import polynomial_kernel, rbf_kernel
from sklearn.preprocessing import StandardScaler
from sklearn.utils import check_random_state, gen_batches

from roc_opt.arrays import Floats
from roc_opt.data.arguments import read_choice, read_count, read_positive
from roc_opt.data.kernels import Kernel, KernelBasis
from roc_opt.data.shapes import check_size
from roc_opt.errors import InputError

MAX_RANK = 500
"""A kernel map is exact up to this many training rows, and has this many landmarks above."""
KEPT_SHARE = 0.6
"""An approximate map keeps this share of its directions: the weakest cost as much as the rest."""

# Work goes through the rows in blocks of this size, so temporaries stay small and in cache.
_BLOCK_CELLS = 2**18
# A spread below this share of a column's values is rounding, as between 0.3 and 0.1 + 0.2.
_ROUNDING = 2 * np.finfo(np.float64).eps


class FeatureMap:
    """x ↦ (x − mean) / scale, followed for a kernel by features z with z(a)ᵀz(b) = k(a, b).

    Parameters
    ----------
    standardize : bool
        Give each column a weighted mean of 0 and variance of 1; a constant column becomes 0.
    kernel : {"linear", "rbf", "poly"} or callable
        "rbf" is exp(−γ‖a − b‖²) and "poly" is (γ aᵀb + 1)^degree. A callable k(A, B) returns the
        Gram matrix, shape (rows of A, rows of B).
    gamma : float or None
        γ. None is 1 / (the sum of the variances of the columns that the kernel sees), which after
        standardising is 1 / (the number of columns that vary).
    degree : int
        The degree of "poly".
    max_rank : int
        The most landmarks, and so the most features, of a kernel map.
    random_state : int, RandomState or None
        Draws the landmarks.

    Attributes
    ----------
    mean_, scale_ : arrays of shape (columns,)
        Zeros and ones if not standardising. A constant column has scale 1.
    gamma_ : float or None
        The γ in use; None unless the kernel is "rbf" or "poly".
    exact_ : bool
        False if the kernel is approximated from a sample of the rows.
    n_features_ : int
        The number of output features.
    """

    def __init__(
        self,
        standardize: bool = True,
        kernel: str | Kernel = "linear",
        gamma: float | None = None,
        degree: int = 3,
        max_rank: int = MAX_RANK,
        random_state: int | np.random.RandomState | None = 0,
    ) -> None:
        self.standardize = standardize
        self.kernel = kernel
        self.gamma = gamma
        self.degree = degree
        self.max_rank = max_rank
        self.random_state = random_state

    @property
    def is_linear(self) -> bool:
        """Whether a linear rule on the features is a linear rule on the user's columns."""
        return self.kernel == "linear"

    def fit_transform(self, X: Floats, weight: Floats | None = None) -> Floats:
        """Fit on the rows with weight, and return the features of all, shape (rows, features)."""
        if not callable(self.kernel):
            read_choice("kernel", self.kernel, ("linear", "rbf", "poly"))
        weight = np.ones(len(X)) if weight is None else weight
        self.n_features_: int = X.shape[1]
        self.mean_: Floats = np.zeros(self.n_features_)
        self.scale_: Floats = np.ones(self.n_features_)
        self.gamma_: float | None = None
        self.exact_ = True
        self._slope = np.ones(self.n_features_)
        if self.standardize:
            self.mean_, deviation = _mean_and_deviation(X, weight)
            self.scale_ = np.where(deviation > 0, deviation, 1.0)
            self._slope = (deviation > 0) / self.scale_
        if not self.is_linear:
            self._fit_kernel(X, weight)
        return self.transform(X)

    def transform(self, X: Floats) -> Floats:
        """The features, shape (rows, features); X itself if the map is the identity."""
        if self.is_linear and not self.standardize:
            return X
        if not self.is_linear:
            check_size(len(X), self.n_features_, "Use fewer rows at a time, or a linear kernel.")
        features = np.empty((len(X), self.n_features_))
        if self.is_linear:
            for rows in _blocks(*X.shape):
                self._scaled(X[rows], out=features[rows])
        else:
            for rows in _blocks(len(X), max(X.shape[1], len(self._basis.landmarks))):
                features[rows] = self._basis.features(self._kernel_input(X[rows]))
        return features

    def to_user_units(self, coef: Floats, intercept: Floats) -> tuple[Floats, Floats]:
        """The same rules on the user's columns: β / scale and b − meanᵀ(β / scale).

        The shapes are (rules, columns) and (rules,), going in and coming out.
        """
        if not self.is_linear:
            raise InputError("A kernel rule has no coefficients on the columns of X.")
        user_coef = coef * self._slope
        return user_coef, intercept - user_coef @ self.mean_

    def _scaled(self, X: Floats, out: Floats | None = None) -> Floats:
        scaled: Floats = np.subtract(X, self.mean_, out=out)
        scaled *= self._slope
        return scaled

    def _kernel_input(self, X: Floats) -> Floats:
        return self._scaled(X) - self._origin

    def _fit_kernel(self, X: Floats, weight: Floats) -> None:
        max_rank = read_count("max_rank", self.max_rank)
        rows = np.flatnonzero(weight)
        self.exact_ = len(rows) <= max_rank
        if not self.exact_:
            rows = check_random_state(self.random_state).permutation(rows)[:max_rank]
        check_size(len(rows), len(rows), "Lower max_rank.")
        # The RBF kernel ignores a shift, but its squared distances lose digits to a large one.
        self._origin = self._scaled(X[rows]).mean(axis=0) if self.kernel == "rbf" else 0.0
        kernel = self.kernel if callable(self.kernel) else self._named_kernel(X, weight)
        rank = max_rank if self.exact_ else math.ceil(KEPT_SHARE * max_rank)
        self._basis = KernelBasis.spanning(kernel, self._kernel_input(X[rows]), rank)
        self.n_features_ = self._basis.rank

    def _named_kernel(self, X: Floats, weight: Floats) -> Kernel:
        if self.gamma is not None:
            self.gamma_ = read_positive("gamma", self.gamma)
        elif self.standardize:
            self.gamma_ = 1 / max(1, int(np.count_nonzero(self._slope)))
        else:
            _, deviation = _mean_and_deviation(X, weight)
            self.gamma_ = 1 / (float(deviation @ deviation) or 1.0)
        if self.kernel == "rbf":
            return partial(rbf_kernel, gamma=self.gamma_)
        degree = read_count("degree", self.degree)
        return partial(polynomial_kernel, gamma=self.gamma_, degree=degree, coef0=1)


def _blocks(n_rows: int, width: int) -> list[slice]:
    return list(gen_batches(n_rows, max(1, _BLOCK_CELLS // width))) if n_rows else []


def _mean_and_deviation(X: Floats, weight: Floats) -> tuple[Floats, Floats]:
    """Each column's weighted mean and standard deviation, which is exactly 0 if it is constant."""
    heaviest = weight.argmax()
    unweighted = weight.min() == weight[heaviest]
    # Measuring from one row cancels a large offset before any sum can round it.
    origin = X[heaviest]
    scaler = StandardScaler()
    with np.errstate(over="ignore", invalid="ignore"):
        for rows in _blocks(*X.shape):
            if unweighted:
                scaler.partial_fit(X[rows] - origin)
            elif (counted := weight[rows] > 0).any():
                share = weight[rows][counted] / weight[heaviest]
                scaler.partial_fit(X[rows][counted] - origin, sample_weight=share)
    if not (finite := np.isfinite(scaler.var_)).all():
        raise InputError(
            f"Feature {finite.argmin()} of X holds numbers too large to square, up to "
            f"{np.abs(X[:, finite.argmin()]).max():.3g}. Rescale it or take its logarithm."
        )
    deviation = np.sqrt(scaler.var_.clip(min=0))
    deviation[deviation <= _ROUNDING * np.abs(origin)] = 0
    return origin + scaler.mean_, deviation
