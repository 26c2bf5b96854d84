"""Checks on the arguments that many entry points share."""

import math
from collections.abc import Iterable
from numbers import Integral, Real
from typing import Any, Literal, TypeAlias

import numpy as np

from roc_opt.arrays import Bools, Floats
from roc_opt.data.cells import shown
from roc_opt.errors import InputError

# Multiplies a budget, so that 0.29 × 100 = 28.999999999999996 counts as 29.
ROUNDING = 1 + 1e-12
Direction: TypeAlias = Literal["higher", "lower"]
TwoDirections: TypeAlias = Direction | tuple[Direction, Direction]


def read_sign(direction: object) -> float:
    """What turns the scores so that higher means positive."""
    return 1.0 if read_choice("direction", direction, ("higher", "lower")) == "higher" else -1.0


def read_signs(direction: object) -> tuple[float, float]:
    """The same for two scores, given one direction for both or one each."""
    pair = direction if isinstance(direction, tuple | list) else (direction, direction)
    if len(pair) != 2:
        raise InputError(f"direction has {len(pair)} entries; give one, or one for each score.")
    return read_sign(pair[0]), read_sign(pair[1])


def read_rate(name: str, value: Any, closed: bool = True) -> float:
    """A number in [0, 1], or in (0, 1) when ``closed`` is false."""
    rate = _real(value)
    if not _is_rate(rate, closed):
        interval = "[0, 1]" if closed else "(0, 1)"
        hint = f" For {rate:g}%, pass {rate / 100:g}." if 1 < rate < 100 else ""
        raise InputError(f"{name} must be a number in {interval}, not {shown(value)}.{hint}")
    return rate


def read_level(level: Any) -> float:
    """The confidence level of an interval or a test."""
    return read_rate("level", level, closed=False)


def read_rates(name: str, values: Any, closed: bool = True, copy: bool = True) -> Floats:
    """A grid of rates in the order given, shape (points,); a scalar becomes one entry."""
    # A score's curve may have millions of points, which their two extremes vouch for.
    floats = type(values) is np.ndarray and values.dtype == np.float64 and values.ndim == 1
    if floats and len(values) and _is_rate(values.min(), closed) and _is_rate(values.max(), closed):
        return np.array(values, copy=copy)
    entries = list(values) if np.iterable(values) and not isinstance(values, str) else [values]
    if not entries:
        raise InputError(f"{name} is empty; give at least one value.")
    return np.array([read_rate(f"Each of {name}", entry, closed) for entry in entries])


def read_finite(name: str, value: Any) -> float:
    if not math.isfinite(number := _real(value)):
        raise InputError(f"{name} must be a finite number, not {shown(value)}.")
    return number


def read_positive(name: str, value: Any) -> float:
    """A finite number above 0."""
    number = _real(value)
    if not 0 < number < math.inf:
        raise InputError(f"{name} must be a positive number, not {shown(value)}.")
    return number


def read_count(name: str, value: Any, least: int = 1) -> int:
    """A whole number no smaller than ``least``."""
    if not isinstance(value, Integral) or not _real(value) >= least:
        raise InputError(f"{name} must be a whole number of at least {least}, not {shown(value)}.")
    return int(value)


def read_choice(name: str, value: Any, options: Iterable[str]) -> str:
    """One of the named options."""
    names = list(options)
    if not isinstance(value, str) or value not in names:
        raise InputError(
            f"Unknown {name} {shown(value)}; choose from {', '.join(map(repr, names))}."
        )
    return value


def read_prevalence(prevalence: Any, positive: Bools, weight: Floats | None = None) -> float:
    """The share of positives where a rule will be used: a number in (0, 1), or the sample's."""
    if isinstance(prevalence, str) and prevalence == "sample":
        return float(np.average(positive, weights=weight))
    if prevalence is None or isinstance(prevalence, str):
        raise InputError(
            "prevalence is required: the share of positives where the rule will be used, as a "
            f'number in (0, 1), or "sample" if these rows have that share; got {shown(prevalence)}.'
        )
    return read_rate("prevalence", prevalence, closed=False)


def refuse_unused(reason: str, **given: bool) -> None:
    """Refuse the options that were given though they would have no effect."""
    if names := [name for name, is_given in given.items() if is_given]:
        raise InputError(f"{' and '.join(names)} would have no effect {reason}. Leave it out.")


def _is_rate(number: float, closed: bool) -> bool:
    return 0 <= number <= 1 if closed else 0 < number < 1


def _real(value: Any) -> float:
    """The value as a float; NaN, which fails every range check, if it is not a number."""
    if isinstance(value, np.ndarray) and value.ndim == 0:
        value = value.item()
    return float(value) if isinstance(value, Real) and not isinstance(value, bool) else math.nan
