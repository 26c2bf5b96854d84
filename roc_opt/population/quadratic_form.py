"""The distribution of Q = c + Σ (aᵢ Zᵢ² + bᵢ Zᵢ), for independent standard normals Z.

Its tail is an inverse Laplace transform, with K the cumulant generating function:

    P(Q > x) = (1 / 2πi) ∫ exp(K(s) − s x) / s ds,    upwards through some s₀ > 0.

On a vertical line the integrand oscillates and, in few dimensions, barely decays. Its
singularities are all real, so the path may leave the saddle point s₀ along a tilted ray instead,
where it dies quickly and the trapezoid rule converges geometrically.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.optimize.elementwise import find_root

from roc_opt.arrays import Floats

_STEP = 0.08
_NODES = np.arange(-3.6, 50, _STEP)
_RADII = np.exp(_NODES - np.exp(-_NODES))
_WEIGHTS = _STEP * _RADII * (1 + np.exp(-_NODES))
# Within 45° of the vertical, where a normal term still decays.
_RAYS = np.exp(1j * np.pi * np.array([3, 5]) / 8)
_PROBE_EVERY = 12
_NEGLIGIBLE = -36.0


@dataclass(frozen=True, eq=False)
class QuadraticForm:
    """Q, given by square = a and linear = b, both (terms,), and constant = c."""

    square: Floats
    linear: Floats
    constant: float

    @property
    def mean(self) -> float:
        return float(self.constant + self.square.sum())

    @property
    def spread(self) -> float:
        return float(np.sqrt((2 * self.square**2 + self.linear**2).sum()))

    @property
    def greatest(self) -> float:
        """The supremum of Q, taking terms as small as rounding errors for zero."""
        falls = self.square < -1e-13
        if (np.maximum(self.square, np.abs(self.linear))[~falls] > 1e-13).any():
            return np.inf
        return float(self.constant - (self.linear[falls] ** 2 / (4 * self.square[falls])).sum())

    def tail(self, x: Floats) -> Floats:
        """P(Q > x) for a vector x."""
        upper, lower = (x >= self.mean) & (x < np.inf), (x < self.mean) & (x > -np.inf)
        mirror = QuadraticForm(-self.square, self.linear, -self.constant)
        tail = (x < self.mean).astype(float)
        tail[upper] = self._upper_tail(x[upper])
        tail[lower] = 1 - mirror._upper_tail(-x[lower])
        return tail

    def cut(self, rate: Floats) -> Floats:
        """The x with P(Q > x) = rate, for a vector of rates in [0, 1]."""
        x = np.where(rate == 0, self.greatest, -np.inf)
        inside = (rate > 0) & (rate < 1)
        share = rate[inside]
        # Laurent and Massart's tail bound, on either side, gives a bracket.
        depth = 1 - np.array([np.log1p(-share), np.log(share)])
        reach = self.spread * (np.sqrt(2 * depth) + 2 * depth)
        x[inside] = find_root(  # type: ignore[call-overload]
            lambda at, target: self.tail(at) / target - 1,
            (self.mean - reach[0], self.mean + reach[1]),
            args=(share,),
            tolerances={"fatol": 1e-12, "xatol": 1e-15 * self.spread},
        ).x
        return x

    def _upper_tail(self, x: Floats) -> Floats:
        saddle, width = self._saddle(x)
        # Axes: x, ray, radius. A coarse probe picks the ray that dies without growing first.
        probes = _RADII[::_PROBE_EVERY]
        s = saddle[:, None, None] + width[:, None, None] * np.outer(_RAYS, probes)
        size = self._log_integrand(s, x[:, None, None]).real
        size += np.log(np.maximum(probes, 1)) - size[..., :1]
        dead = np.logical_or.accumulate(size < _NEGLIGIBLE, axis=2)
        bulk = np.where(dead, 0, 1e-3 + np.exp(np.minimum(size, 100))).sum(axis=2)
        ray = bulk.argmin(axis=1)
        length = _PROBE_EVERY * (~dead[np.arange(len(x)), ray]).sum(axis=1)

        row, node = np.nonzero(np.arange(len(_RADII)) <= length[:, None])
        stride = (width * _RAYS[ray])[row]
        terms = np.exp(self._log_integrand(saddle[row] + stride * _RADII[node], x[row]))
        integral = np.bincount(row, (terms * stride).imag * _WEIGHTS[node], minlength=len(x))
        return np.asarray(np.clip(integral / np.pi, 0, 1))

    def _log_integrand(self, s: NDArray[np.complex128], x: Floats) -> NDArray[np.complex128]:
        total = s * (self.constant - x) - np.log(s)
        for a, b in zip(self.square, self.linear, strict=True):
            rest = 1 - 2 * a * s
            total += ((b * s) ** 2 / rest - np.log(rest)) / 2
        return np.asarray(total)

    def _saddle(self, x: Floats) -> tuple[Floats, Floats]:
        """The s > 0 at which the integrand is least along the real axis, and its width there."""
        a, b2 = self.square, self.linear**2
        pole = 1 / max(2 * a.max(), 1e-15 * self.spread)
        low, high = np.full(len(x), 1e-3 / self.spread), np.full(len(x), pole)
        for _ in range(30):
            s = np.sqrt(low * high)
            rest = 1 - 2 * np.outer(s, a)
            slope = (a / rest + np.outer(s, b2) * (1 + rest) / (2 * rest**2)).sum(axis=1)
            falling = slope + self.constant - x < 1 / s
            low, high = np.where(falling, s, low), np.where(falling, high, s)
        return s, ((2 * a**2 / rest**2 + b2 / rest**3).sum(axis=1) + 1 / s**2) ** -0.5
