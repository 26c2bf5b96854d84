"""Logistic arithmetic in single precision, for fits that only choose features or a setting."""

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import lapack

from roc_opt.arrays import Floats

Singles = NDArray[np.float32]

BLOCK_ROWS = 2048


def softplus(z: Floats | Singles) -> Floats:
    """log(1 + exp(z)), several times faster than by logaddexp."""
    return np.asarray(np.maximum(z, 0) + np.log1p(np.exp(-np.abs(z))))


def rough_gram(X: Singles, weight: Floats) -> Floats:
    """Xᵀ diag(weight) X. Single precision halves the work, and only steers the steps."""
    total, root = np.zeros((X.shape[1],) * 2), np.sqrt(weight).astype(np.float32)
    # Numbers near the underflow limit would slow the product a hundredfold.
    root[root < 1e-6] = 0
    for start in range(0, len(X), BLOCK_ROWS):
        block = X[start : start + BLOCK_ROWS] * root[start : start + BLOCK_ROWS, None]
        total += block.T @ block
    return total


def inverse_root(hessian: Floats, ridge: Floats) -> Floats:
    """R with RᵀR = (hessian + diag(ridge))⁻¹, allowing for single precision's rounding."""
    lower = np.linalg.cholesky(hessian + np.diag(ridge + 1e-5 * hessian.diagonal()))
    return np.asarray(lapack.dtrtri(lower.T, lower=0, overwrite_c=1)[0].T)
