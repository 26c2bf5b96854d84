"""The coordinates that the search works in: standardised columns, then a whitened panel."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from roc_opt.arrays import Floats, Indices
from roc_opt.data.sample import Sample
from roc_opt.errors import InputError, TooLargeError

MAX_DIMENSIONS = 8
LEAST_MARGIN = 1e-9
# Whitening stretches rounding error too, so it stretches no direction more than this.
MAX_STRETCH = 32.0


@dataclass(frozen=True)
class Table:
    """The distinct rows, standardised as z = (x − centre) / scale, with each label's weight."""

    z: Floats
    positives: Floats
    negatives: Floats
    centre: Floats
    scale: Floats
    signs: Floats
    margin: float

    @property
    def clearance(self) -> float:
        """Scores nearer to 0 than this, relative to the rule and the row, may be rounding."""
        return self.margin / 256

    def in_user_units(self, rules: Floats) -> Floats:
        """Standardised rules (…, features + 1), intercept last, as rules on x."""
        coef = rules[..., :-1] / self.scale
        return np.concatenate([coef, rules[..., -1:] - coef @ self.centre[:, None]], axis=-1)


class Points(NamedTuple):
    """The distinct rows of one panel, those with the largest share of positives first.

    ``y`` (rows, d) are whitened coordinates. ``rows`` (rows, d + 1) is (y, 1) × ``shrink``,
    so that a far row counts for no more than a near one. A rule is w = (u, b), with score y·u + b.
    A score counts as 0 within ``clearance``; no rule in scope has one within ``thin``.
    """

    y: Floats
    rows: Floats
    shrink: Floats
    positives: Floats
    negatives: Floats
    clearance: float
    thin: float


class Box(NamedTuple):
    """The rules (y − pivot)·u > t with |u − middle| ≤ half and low ≤ t ≤ high."""

    middle: Floats
    half: Floats
    pivot: Floats
    low: float
    high: float


@dataclass(frozen=True)
class Panel:
    """The points of some columns, and boxes that hold every rule on them but the constant ones.

    ``basis`` (features, d) maps u to standardised coefficients.
    """

    points: Points
    basis: Floats
    faces: list[Box]


def standardise(sample: Sample, signs: Floats | None) -> Table:
    """Centre and scale each column by the median and median deviation of its distinct values."""
    X, positive, weight = sample.X, sample.positive, sample.weight
    signs = np.zeros(X.shape[1]) if signs is None else np.asarray(signs, dtype=float)
    if signs.shape != X.shape[1:] or not np.isin(signs, (-1, 0, 1)).all():
        raise InputError(f"signs must hold 1, -1 or 0 for each of the {X.shape[1]} columns.")
    centre, scale = np.zeros(X.shape[1]), np.ones(X.shape[1])
    offset = 0.0
    for j, column in enumerate(X.T):
        values = np.unique(column)
        centre[j] = values[len(values) // 2]
        if len(values) > 1:
            scale[j] = np.sort(np.abs(values - centre[j]))[len(values) // 2]
            offset = max(offset, abs(centre[j]) / scale[j])
    # Columns far from 0 carry more rounding error, in the data and in any use of a rule.
    margin = float(np.clip(512 * np.finfo(float).eps * offset, LEAST_MARGIN, 1e-4))
    merged = merge((X - centre) / scale, weight * positive, weight * ~positive)
    return Table(*merged, centre, scale, signs, margin)


def merge(z: Floats, positives: Floats, negatives: Floats) -> tuple[Floats, Floats, Floats]:
    """One row for each distinct row, with its copies' weights summed."""
    order = np.argsort(z[:, -1]) if z.shape[1] else np.arange(len(z))
    if z.shape[1] and not np.diff(z[order, -1]).all():  # Only ties need the other columns.
        order = np.lexsort(z.T)
    z = z[order]
    first = np.flatnonzero(np.r_[True, (z[1:] != z[:-1]).any(axis=1)])
    positives, negatives = (np.add.reduceat(w[order], first) for w in (positives, negatives))
    ranked = np.argsort(negatives / (positives + negatives), kind="stable")
    return z[first[ranked]], positives[ranked], negatives[ranked]


def shrinkage(z: Floats) -> Floats:
    """1 / max(1, ‖z‖∞) for each row."""
    shrink: Floats = 1 / np.abs(z).max(axis=1, initial=1.0)
    return shrink


def make_panel(table: Table, columns: Indices) -> Panel:
    """Whiten some columns, and drop the directions in which their rows do not vary."""
    z, positives, negatives = merge(table.z[:, columns], table.positives, table.negatives)
    shrink = shrinkage(z)
    if table.signs[columns].any():
        # A rotation would turn the signs into constraints that a box cannot express.
        varies = z.any(axis=0)
        axes, signs = np.eye(len(columns))[:, varies], table.signs[columns][varies]
    else:
        centred = (z - np.average(z, axis=0, weights=shrink**2)) * shrink[:, None]
        _, spread, directions = np.linalg.svd(centred, full_matrices=False)
        varies = np.abs(centred @ directions.T).max(axis=0) > table.clearance
        axes = directions[varies].T * np.minimum(spread[0] / spread[varies], MAX_STRETCH)
        signs = np.zeros(axes.shape[1])
    if len(signs) > MAX_DIMENSIONS:
        raise TooLargeError(
            f"The exact search handles at most {MAX_DIMENSIONS} independent columns, and these "
            f"have {len(signs)}. Pass fewer columns, set max_features, or use 'dc' or 'milp'."
        )
    basis = np.zeros((table.z.shape[1], len(signs)))
    basis[columns] = axes
    y = np.ascontiguousarray(z @ axes)
    rows = np.c_[y, np.ones(len(y))] * shrink[:, None]
    # Far above rounding error and far below the margin: see cells.py.
    rows += np.random.default_rng(0).uniform(-1, 1, rows.shape) * table.clearance / 16
    points = Points(y, rows, shrink, positives, negatives, table.clearance, table.margin / 4)
    return Panel(points, basis, _faces(signs, 1 + np.abs(y).sum(axis=1).max()))


def _faces(signs: Floats, reach: float) -> list[Box]:
    """The faces of the cube ‖u‖∞ = 1, as far as the signs allow."""
    faces = []
    for axis, allowed in enumerate(signs):
        for side in (allowed,) if allowed else (1.0, -1.0):
            middle, half = signs / 2, 1 - np.abs(signs) / 2
            middle[axis], half[axis] = side, 0.0
            faces.append(Box(middle, half, np.zeros(len(signs)), -reach, reach))
    return faces
