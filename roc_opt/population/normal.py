"""One Gaussian class, and what a linear rule does on it."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.linalg import cholesky, solve_triangular
from scipy.special import ndtri

from roc_opt.arrays import Floats
from roc_opt.errors import InputError

from .arguments import read_finite


@dataclass(frozen=True, eq=False)
class Normal:
    """N(mean, root rootᵀ), with mean (features,) and root (features, features)."""

    mean: Floats
    root: Floats

    @property
    def cov(self) -> Floats:
        return self.root @ self.root.T

    def spread(self, coef: Floats) -> Floats:
        """The standard deviation of x·β; coef is (features,) or (rules, features)."""
        return np.asarray(np.linalg.norm(coef @ self.root, axis=-1))

    def probit(self, coef: Floats, intercept: Floats) -> Floats:
        """Φ⁻¹(P(x·β + b > 0)) = (μ·β + b) / sd(x·β), which is ±∞ for a constant rule."""
        centre, spread = coef @ self.mean + intercept, self.spread(coef)
        constant = np.where(centre > 0, np.inf, -np.inf)
        return np.divide(centre, spread, out=constant, where=spread > 0)

    def cut(self, coef: Floats, rate: Floats) -> Floats:
        """The intercept that calls this share of the class positive, or none if β = 0."""
        spread = self.spread(coef)
        probit = np.where((spread > 0) | (rate == 1), ndtri(rate), -np.inf)
        return np.asarray(probit * np.where(spread > 0, spread, 1) - coef @ self.mean)

    def log_density(self, X: Floats) -> Floats:
        """The log-density of each row, less the constant that all normals share."""
        white = solve_triangular(self.root, (X - self.mean).T, lower=True)
        return np.asarray(-0.5 * (white**2).sum(axis=0) - np.log(np.diag(self.root)).sum())


def read_normal(side: str, mean: ArrayLike, cov: ArrayLike) -> Normal:
    """Check one class's mean and covariance; side is "pos" or "neg". The root is triangular."""
    centre = np.atleast_1d(read_finite(f"mean_{side}", mean))
    matrix = np.atleast_2d(read_finite(f"cov_{side}", cov))
    if centre.ndim != 1:
        raise InputError(f"mean_{side} must be a vector, but has shape {centre.shape}.")
    if matrix.shape != centre.shape * 2:
        raise InputError(
            f"cov_{side} must have shape {centre.shape * 2} to match mean_{side}, not "
            f"{np.shape(cov)}. For independent features pass np.diag(variances)."
        )
    scale = np.sqrt(np.abs(np.diag(matrix)))
    if (np.abs(matrix - matrix.T) > 1e-8 * np.outer(scale, scale)).any():
        raise InputError(f"cov_{side} must be symmetric.")
    has_variances = (np.diag(matrix) > 0).all()
    if not has_variances or np.linalg.eigvalsh(matrix / scale / scale[:, None])[0] < 1e-12:
        raise InputError(
            f"cov_{side} must be positive definite. Check its entries, and drop any feature "
            "that is constant or a combination of the others."
        )
    return Normal(centre, cholesky(matrix, lower=True))


def diagonalise(first: Normal, second: Normal) -> tuple[Floats, Floats]:
    """A basis B and variances λ with Bᵀ Σ₁ B = I and Bᵀ Σ₂ B = diag(λ)."""
    axes, spreads, _ = np.linalg.svd(solve_triangular(first.root, second.root, lower=True))
    return solve_triangular(first.root.T, axes), spreads**2
