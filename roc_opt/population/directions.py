"""The best linear rule for two Gaussian classes at each FPR: the global optimum.

With d = μ₊ − μ₋, and z and t the probits of 1 − FPR and TPR, a direction β gives

    t = (d·β − z σ₋(β)) / σ₊(β).

This is not concave in β when z < 0 or t < 0. But β is optimal if d·β' ≤ t σ₊(β') + z σ₋(β') for
every β', and that holds when β = M⁻¹d for a positive definite M = a Σ₊ + b Σ₋ with t = a σ₊(β)
and z = b σ₋(β), whatever the signs of a and b. These matrices form one arc, along which z falls
from +∞ to −∞, so a bisection on the arc finds the optimum in any dimension.
"""

import numpy as np
from scipy.special import expit

from roc_opt.arrays import Floats

from .normal import Normal, diagonalise

_ARC = 100.0  # the logit of the position on the arc stays within ±this
_HALVINGS = 64


def best_directions(pos: Normal, neg: Normal, z: Floats) -> Floats:
    """Unit directions (rules, features) of the highest TPR at FPR = Φ(−z)."""
    basis, variance = diagonalise(pos, neg)
    gap = (pos.mean - neg.mean) @ basis
    # Where an end axis has no gap the optimum needs a singular M; a tiny gap reaches that limit.
    gap = np.where(np.abs(gap) < 1e-13, 1e-13, gap)
    least = variance.min()
    most = max(variance.max(), least * (1 + 1e-13))

    low, high = np.full(len(z), -_ARC), np.full(len(z), _ARC)
    for _ in range(_HALVINGS):
        middle = (low + high) / 2
        behind, ahead = expit(middle), expit(-middle)
        direction = gap / (np.outer(ahead, variance - least) + np.outer(behind, most - variance))
        too_strict = (ahead - behind) * np.sqrt(direction**2 @ variance) > z
        low, high = np.where(too_strict, middle, low), np.where(too_strict, high, middle)
    coef = direction @ basis.T
    return np.asarray(coef / np.linalg.norm(coef, axis=1, keepdims=True))
