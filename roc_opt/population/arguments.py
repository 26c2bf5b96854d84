"""Checks on the numbers that define a population."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import expit, logit

from roc_opt.arrays import Floats
from roc_opt.data.arguments import read_rates
from roc_opt.errors import InputError

Box = tuple[ArrayLike | None, ArrayLike | None]


def read_alphas(alphas: ArrayLike | None, name: str = "alphas") -> Floats:
    """The given rates, or 101 from 0 to 1 that are densest at the ends."""
    if alphas is None:
        return np.asarray(np.sin(np.linspace(0, np.pi / 2, 101)) ** 2).round(5)
    return read_rates(name, alphas)


def read_class_weights(weights: ArrayLike | None, prevalence: float) -> Floats:
    """The given weights of negatives, or 81 falling ones whose odds centre on the prevalence's."""
    if weights is None:
        return np.asarray(expit(logit(prevalence) + np.sinh(np.linspace(2.6, -2.6, 81))))
    return read_rates("weights", weights, closed=False)


def read_numbers(name: str, values: ArrayLike) -> Floats:
    """A non-empty copy of any shape; ±inf is allowed and NaN is not."""
    try:
        numbers = np.array(values, dtype=float)
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} must be an array of numbers: {error}") from error
    if numbers.size == 0 or np.isnan(numbers).any():
        raise InputError(f"{name} must hold at least one number, and no NaN or None.")
    return numbers


def read_finite(name: str, values: ArrayLike) -> Floats:
    """A non-empty, finite copy of any shape."""
    numbers = read_numbers(name, values)
    if np.isinf(numbers).any():
        raise InputError(f"{name} must be finite.")
    return numbers


def read_box(bounds: Box | None, intercept: float | None, features: int) -> tuple[Floats, Floats]:
    """The lower and upper limits of (β, b), each (features + 1,)."""
    box = np.outer([-np.inf, np.inf], np.ones(features + 1))
    if bounds is not None:
        try:
            for row, side in zip(box, bounds, strict=True):
                if side is not None:
                    row[:-1] = read_numbers("bounds", side)
        except (TypeError, ValueError) as error:
            raise InputError(
                f"bounds must be (lower, upper), each None, a number or {features} numbers."
            ) from error
    lower, upper = box
    if ((lower > upper) | (lower == np.inf) | (upper == -np.inf)).any():
        raise InputError("bounds leave no rule: each lower bound must be at most its upper bound.")
    if not box[:, :-1].any():
        raise InputError("bounds fix every coefficient at 0. Leave at least one room to move.")
    if intercept is not None:
        fixed = read_finite("intercept", intercept)
        if fixed.ndim:
            raise InputError("intercept must be one number, or None to leave it free.")
        box[:, -1] = fixed
    return lower, upper
