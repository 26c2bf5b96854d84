"""Tong, Feng and Li's umbrella algorithm: a threshold whose error rate is bounded on new data.

A threshold with true error rate α leaves Binomial(m, α) of m held-out scores above it. One that
leaves so few that P(Binomial(m, α) ≤ that many) ≤ δ has a rate above α with probability ≤ δ.
"""

import math
from bisect import bisect_left

import numpy as np
from scipy.special import betaincc

from roc_opt.arrays import Floats
from roc_opt.data.arguments import ROUNDING


def most_errors(n: int, alpha: float, delta: float) -> int:
    """The largest v with P(Binomial(n, α) ≤ v) ≤ δ; −1 if even 0 is too many."""
    return bisect_left(range(n), True, key=lambda v: not _is_rare(v, n, alpha, delta)) - 1


def least_rows(alpha: float, delta: float, errors: int = 0) -> int:
    """The least n that affords this many errors; for none it is ⌈log δ / log(1 − α)⌉."""
    enough = math.ceil(2 * (errors + 1 - 2 * math.log(delta)) / alpha)  # by Chernoff's bound
    sizes = range(errors + 1, enough + 1)
    return sizes[bisect_left(sizes, True, key=lambda n: _is_rare(errors, n, alpha, delta))]


def umbrella_rank(n: int, alpha: float, delta: float) -> int | None:
    """The least k with P(Binomial(n, 1 − α) ≥ k) ≤ δ, counted from 1; None if n is too small."""
    errors = most_errors(n, alpha, delta)
    return None if errors < 0 else n - errors


def ranked_score(scores: Floats, counts: Floats, rank: int) -> float:
    """The rank-th lowest score, when each stands for its count of rows; both are (rows,)."""
    order = np.argsort(scores)
    return float(scores[order[np.cumsum(counts[order]).searchsorted(rank)]])


def _is_rare(errors: int, n: int, alpha: float, delta: float) -> bool:
    return bool(betaincc(errors + 1, n - errors, alpha) <= delta * ROUNDING)
