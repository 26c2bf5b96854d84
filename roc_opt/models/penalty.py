"""R(β) = (l2/2) (β − β₀)ᵀ M (β − β₀) + l1 ‖β‖₁. The intercept is never penalised."""

from __future__ import annotations

import math
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np
from scipy.linalg import lapack

from roc_opt.arrays import Floats
from roc_opt.errors import InputError
from roc_opt_solvers.program import Regulariser

ROUNDING = 1e-9


@dataclass(frozen=True, eq=False, repr=False)
class Penalty:
    """R(β) = (l2/2) (β − β₀)ᵀ M (β − β₀) + l1 ‖β‖₁.

    Parameters
    ----------
    l2, l1 : float
        The strengths of the two terms, each 0 or more.
    center : array of shape (features,), optional
        β₀, towards which the l2 term shrinks; zero by default.
    metric : array of shape (features, features), optional
        M, symmetric and positive semi-definite; the identity by default.
    """

    l2: float = 0.0
    l1: float = 0.0
    center: Floats | None = None
    metric: Floats | None = None

    def __post_init__(self) -> None:
        for name in ("l2", "l1"):
            strength = getattr(self, name)
            if not (isinstance(strength, Real) and 0 <= float(strength) < math.inf):
                raise InputError(f"Penalty {name} must be a finite number ≥ 0, not {strength!r}.")
        if self.center is not None:
            object.__setattr__(self, "center", _finite_array("center", self.center, 1))
        if self.metric is not None:
            object.__setattr__(self, "metric", _read_metric(self.metric))

    @property
    def is_zero(self) -> bool:
        return self.l2 == 0 and self.l1 == 0

    def regulariser(self, n_features: int) -> Regulariser:
        """The same penalty as arrays, for that many features."""
        center = self._center(n_features)
        ridge = np.full(n_features, float(self.l2))
        curvature = ridge if self.metric is None else self.l2 * self.metric
        return Regulariser(curvature, center, np.full(n_features, float(self.l1)))

    def __call__(self, coef: Floats | list[float]) -> float:
        """R(β)."""
        shift = coef - self._center(len(coef))
        bent = shift if self.metric is None else self.metric @ shift
        return float(0.5 * self.l2 * (shift @ bent) + self.l1 * np.abs(coef).sum())

    def _center(self, n_features: int) -> Floats:
        """β₀, once both arrays are known to suit that many features."""
        for name, array in (("center", self.center), ("metric", self.metric)):
            if array is not None and len(array) != n_features:
                raise InputError(
                    f"The penalty's {name} has shape {array.shape}, but the model has "
                    f"{n_features} features."
                )
        return np.zeros(n_features) if self.center is None else self.center

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Penalty) and all(
            np.array_equal(value, vars(other)[name]) for name, value in vars(self).items()
        )

    def __hash__(self) -> int:
        return hash((self.l2, self.l1))

    def __repr__(self) -> str:
        parts = [f"{name}={vars(self)[name]:.3g}" for name in ("l2", "l1") if vars(self)[name]]
        parts += [f"{name}=…" for name in ("center", "metric") if vars(self)[name] is not None]
        return f"Penalty({', '.join(parts)})"


def read_penalty(penalty: Any, expected: str = "a Penalty or None") -> Penalty:
    if not isinstance(penalty, Penalty | None):
        raise InputError(f"penalty must be {expected}, such as Penalty(l2=1e-3), not {penalty!r}.")
    return penalty or Penalty()


def _finite_array(name: str, values: Any, dimensions: int) -> Floats:
    message = f"Penalty {name} must be a {dimensions}-D array of finite numbers."
    try:
        array = np.array(values, dtype=float)
    except (TypeError, ValueError) as error:
        raise InputError(message) from error
    if array.ndim != dimensions or array.size == 0 or not np.isfinite(array).all():
        raise InputError(message)
    return array


def _read_metric(values: Any) -> Floats:
    metric = _finite_array("metric", values, 2)
    noise = ROUNDING * np.abs(metric).max()
    if metric.shape != metric.T.shape or np.abs(metric - metric.T).max() > noise:
        raise InputError("Penalty metric must be a square, symmetric matrix.")
    if noise and lapack.dpotrf(metric + noise * np.eye(len(metric)))[1]:
        raise InputError("Penalty metric must be positive semi-definite.")
    return (metric + metric.T) / 2
