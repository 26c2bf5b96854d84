"""Tong, Feng and Li's umbrella algorithm: a threshold whose error rate is bounded on new data.

A threshold with true error rate α leaves Binomial(m, α) of m held-out scores above it. One that
leaves so few that P(Binomial(m, α) ≤ that many) ≤ δ has a rate above α with probability ≤ δ.
"""

import math
from bisect import bisect_left

from scipy.special import betaincc

from roc_opt.data.arguments import ROUNDING


def most_errors(n: int, alpha: float, delta: float) -> int:
    """The largest v with P(Binomial(n, α) ≤ v) ≤ δ; −1 if even 0 is too many."""
    return bisect_left(range(n), True, key=lambda v: not _is_rare(v, n, alpha, delta)) - 1


def least_rows(alpha: float, delta: float, errors: int = 0) -> int:
    """The least n that affords this many errors; for none it is ⌈log δ / log(1 − α)⌉."""
    enough = math.ceil(2 * (errors + 1 - 2 * math.log(delta)) / alpha)  # by Chernoff's bound
    sizes = range(errors + 1, enough + 1)
    return sizes[bisect_left(sizes, True, key=lambda n: _is_rare(errors, n, alpha, delta))]


def _is_rare(errors: int, n: int, alpha: float, delta: float) -> bool:
    return bool(betaincc(errors + 1, n - errors, alpha) <= delta * ROUNDING)
