"""Limits on the coefficients, from the user's columns and units to the model's features."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from scipy.optimize import Bounds, LinearConstraint
from sklearn.base import clone

from roc_opt.arrays import Floats
from roc_opt.data.cells import listed, shown
from roc_opt.data.dataset import Source
from roc_opt.errors import InputError, TooLargeError
from roc_opt.features.encoding import Encoding
from roc_opt.features.pipeline import Features
from roc_opt.models.region import Limits, read_region
from roc_opt.rules.inspection import is_frozen
from roc_opt_solvers.program import Region

Range: TypeAlias = tuple[float | None, float | None]
NamedLimits: TypeAlias = Limits | Mapping[Hashable, Range]
NamedRow: TypeAlias = LinearConstraint | tuple[Mapping[Hashable, float], float | None, float | None]
NamedRows: TypeAlias = NamedRow | list[NamedRow] | None
Directions: TypeAlias = Mapping[Hashable, int] | None

MOST_LIMITED_FEATURES = 1_000
"""Under limits every fold is fitted on its own, at the cube of the features for each step."""


def linear_region(
    features: Features,
    source: Source,
    monotone: Directions,
    bounds: NamedLimits = None,
    constraints: NamedRows = None,
) -> Region | None:
    """The region of a linear rule's β; None if nothing limits it."""
    if bounds is None and constraints is None and not monotone:
        return None
    encoding, slope = features.encoding, features.scaling.slope
    if len(slope) > MOST_LIMITED_FEATURES:
        raise TooLargeError(
            f"bounds, constraints and monotone take at most {MOST_LIMITED_FEATURES:,} features, "
            f"and X gives {len(slope):,}. Use fewer columns."
        )
    single = isinstance(constraints, tuple) and isinstance(constraints[0], Mapping)
    rows = constraints if isinstance(constraints, list | tuple) and not single else [constraints]
    stated = [_row(encoding, row) for row in rows if row is not None]
    steps = _monotone_steps(encoding, source, monotone)
    is_sign = np.count_nonzero(steps, axis=1) == 1  # A bound is quicker to hold than a row.
    stated += [LinearConstraint(steps[~is_sign], 0)] if not is_sign.all() else []
    region = read_region(_bounds(encoding, bounds), stated, len(slope), encoding.names)
    lower = np.where((steps[is_sign] > 0).any(axis=0), region.lower.clip(min=0), region.lower)
    upper = np.where((steps[is_sign] < 0).any(axis=0), region.upper.clip(max=0), region.upper)
    if (lower > upper).any() or ((slope == 0) & ((lower > 0) | (upper < 0))).any():
        raise InputError("No coefficient can meet these bounds, or its column is constant.")
    scale = np.where(slope > 0, slope, 1.0)
    return replace(region, lower=lower / scale, upper=upper / scale, rows=region.rows * slope)


def _monotone_steps(encoding: Encoding, source: Source, monotone: Directions) -> Floats:
    """Rows R for which R @ coef ≥ 0 says that the score moves in these directions."""
    axes = np.eye(len(encoding.names))
    blocks = [axes[:0]]
    for name, sign in read_directions(monotone).items():
        if (column := encoding.header.position(name)) is None:
            blocks.append(sign * axes[features_named(encoding, name, "monotone")])
        for term, span in zip(encoding.terms, encoding.spans, strict=True):
            if term.column == column:
                check_order_of(source, term.column, name)
                blocks.append(sign * term.steps(span.stop - span.start) @ axes[span])
    return np.vstack(blocks)


def check_order_of(source: Source, column: int, name: Hashable) -> None:
    if len(source.levels.get(column, ())) > 2 and column not in source.ordered:
        raise InputError(
            f"monotone names {shown(name)}, whose categories have no order. Declare one, as in "
            'pd.Categorical(grade, ["low", "mid", "high"], ordered=True).'
        )


def read_directions(monotone: Directions) -> Mapping[Hashable, int]:
    if monotone is None:
        return {}
    if not isinstance(monotone, Mapping) or not set(monotone.values()) <= {1, -1}:
        raise InputError(f'monotone must be like {{"age": +1, "income": -1}}, not {monotone!r}.')
    return monotone


def features_named(encoding: Encoding, name: Hashable, option: str) -> list[int]:
    """One feature by its name, or those of a column by its name or position."""
    if (column := encoding.header.position(name)) is None:
        if name in encoding.names:
            return [encoding.names.index(str(name))]
        raise InputError(f"{option} names {shown(name)}, but X has {listed(encoding.names)}.")
    return [
        span.start + k
        for term, span in zip(encoding.terms, encoding.spans, strict=True)
        if term.columns == (column,)
        for k in term.value_features(span.stop - span.start)
    ]


def _bounds(encoding: Encoding, bounds: NamedLimits) -> Any:
    if not isinstance(bounds, Mapping):
        return bounds
    sides: Any = np.full((2, len(encoding.names)), None)
    for name, pair in bounds.items():
        if not (isinstance(pair, Sequence) and len(pair) == 2):
            raise InputError(f"bounds gives {shown(name)} {pair!r}; it needs (lower, upper).")
        sides[:, features_named(encoding, name, "bounds")] = [[pair[0]], [pair[1]]]
    return tuple(sides)


def _row(encoding: Encoding, row: Any) -> Any:
    if not (isinstance(row, tuple) and len(row) == 3 and isinstance(row[0], Mapping)):
        return row
    factors: Floats = np.zeros(len(encoding.names))
    for name, factor in row[0].items():
        factors[features_named(encoding, name, "constraints")] = factor
    lower, upper = -np.inf if row[1] is None else row[1], np.inf if row[2] is None else row[2]
    return LinearConstraint(factors[None], lower, upper)


def for_other_class(estimator: Any) -> Any:
    """A copy for a fit with the classes swapped, whose score is then turned back.

    Its limits speak of the user's positive class, so they are turned too.
    """
    if is_frozen(estimator):
        return estimator
    changes = {
        name: _TURNED[own](value)
        for name, value in estimator.get_params().items()
        if (own := name.rpartition("__")[2]) in _TURNED and value is not None
    }
    return clone(estimator).set_params(**changes) if changes else estimator


def _minus(values: Any) -> Any:
    if isinstance(values, pd.Series):
        return -values
    if isinstance(values, Mapping):
        return {name: _minus(each) for name, each in values.items()}
    return None if values is None else list(map(_minus, values)) if np.ndim(values) else -values


def _turned_bounds(bounds: Any) -> Any:
    if isinstance(bounds, Mapping):
        return {name: _turned_bounds(pair) for name, pair in bounds.items()}
    lower, upper = (bounds.lb, bounds.ub) if isinstance(bounds, Bounds) else bounds
    return _minus(upper), _minus(lower)


def _turned_rows(rows: Any) -> Any:
    if isinstance(rows, LinearConstraint):
        factors: Any = rows.A
        return LinearConstraint(-factors, rows.lb, rows.ub)
    if isinstance(rows[0], Mapping):
        return _minus(rows[0]), *rows[1:]
    return [_turned_rows(row) for row in rows]


_TURNED = {
    "monotone": lambda directions: _minus(read_directions(directions)),
    "monotonic_cst": _minus,
    "signs": _minus,
    "bounds": _turned_bounds,
    "constraints": _turned_rows,
}
