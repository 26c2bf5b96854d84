"""Features of mean 0 and variance 1, and coefficients back in the user's units."""

from dataclasses import dataclass

import numpy as np

from roc_opt.arrays import Bools, Floats
from roc_opt.errors import InputError

# Work goes through the rows in blocks of this size, so temporaries stay small and in cache.
_BLOCK_CELLS = 2**18
# A spread below this share of a column's values is rounding, as between 0.3 and 0.1 + 0.2.
_ROUNDING = 2 * np.finfo(np.float64).eps
LEAST_DEVIATION = 0.01
LONG_TAIL = 6.0
"""The kurtosis of Laplace's distribution. The normal's is 3."""


@dataclass(frozen=True, eq=False)
class Scaling:
    """x ↦ (x − mean) × slope. A constant feature has slope 0."""

    mean: Floats
    slope: Floats

    @classmethod
    def standardising(cls, X: Floats, weight: Floats) -> "Scaling":
        mean, deviation = mean_and_deviation(X, weight)
        return cls(mean, (deviation > 0) / np.where(deviation > 0, deviation, 1.0))

    @classmethod
    def identity(cls, width: int) -> "Scaling":
        return cls(np.zeros(width), np.ones(width))

    def __call__(self, X: Floats) -> Floats:
        if not self.mean.any() and (self.slope == 1).all():
            return X
        scaled = np.empty(X.shape)
        for rows in blocks(*X.shape):
            np.subtract(X[rows], self.mean, out=scaled[rows])
            scaled[rows] *= self.slope
        return scaled

    def then(self, other: "Scaling") -> "Scaling":
        """This scaling followed by the other."""
        shift = other.mean / np.where(self.slope == 0, 1.0, self.slope)
        return Scaling(self.mean + shift, self.slope * other.slope)

    def to_user_units(self, coef: Floats, intercept: float) -> tuple[Floats, float]:
        """The same linear score on the features before scaling."""
        user_coef = coef * self.slope
        return user_coef, float(intercept - user_coef @ self.mean)


def blocks(n_rows: int, width: int) -> list[slice]:
    size = max(1, _BLOCK_CELLS // max(width, 1))
    return [slice(start, start + size) for start in range(0, n_rows, size)]


def mean_and_deviation(X: Floats, weight: Floats) -> tuple[Floats, Floats]:
    """Each column's weighted mean and standard deviation, which is exactly 0 if it is constant."""
    from sklearn.preprocessing import StandardScaler  # A saved rule needs no scikit-learn.

    heaviest = weight.argmax()
    unweighted = weight.min() == weight[heaviest]
    # Measuring from one row cancels a large offset before any sum can round it.
    origin = X[heaviest]
    scaler = StandardScaler()
    with np.errstate(over="ignore", invalid="ignore"):
        for rows in blocks(*X.shape):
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


def without_tails(X: Floats, positive: Bools, weight: Floats) -> Floats:
    """For standardised columns, a spread that one class's long tail does not inflate.

    It is the geometric mean of the whole deviation and the smaller of the two classes'. Dividing
    by it keeps a ridge from shrinking such a marker away. Other columns keep their own, 1.
    """
    share, spread = weight / weight.sum(), np.ones(X.shape[1])
    kurtosis = sum(share[rows] @ np.square(X[rows] ** 2) for rows in blocks(*X.shape))
    for j in np.flatnonzero(kurtosis > LONG_TAIL):
        x = X[:, j].copy()
        if ((x.min() < x) & (x < x.max())).any():
            classes = [np.cov(x, aweights=share * rows, ddof=0) for rows in (positive, ~positive)]
            spread[j] = np.sqrt(np.sqrt(min(classes)).clip(LEAST_DEVIATION, 1.0))
    return spread
