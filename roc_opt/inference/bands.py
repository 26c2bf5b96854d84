"""Bands that hold a whole true curve at once."""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.optimize import brentq
from scipy.special import ndtr, ndtri

from roc_opt.arrays import Floats, Indices
from roc_opt.data.arguments import read_rates
from roc_opt.display import Tabular, percent
from roc_opt.inference.bootstrap import Seed, replicate
from roc_opt.inference.tally import Tally

# Lengths along a curve in standard errors: between the thresholds that the bootstrap follows,
# and of the chord that gives the curve's direction at each.
KNOT_SPACING = 1.5
CHORD = 4.0
# Directions in which a disc's edge is traced; between two of them 0.1% of the radius is lost.
ANGLES = np.linspace(0, np.pi / 2, 17)
MIN_GRID = 401


@dataclass(frozen=True, eq=False, repr=False)
class Band(Tabular):
    """With probability `level`, the true curve is between `lower` and `upper` at every FPR.

    Attributes
    ----------
    fpr, lower, upper : array of shape (points,)
        False-positive rates, and the least and greatest TPR at each.
    level : float
        The probability that the band holds the whole curve.
    """

    fpr: Floats
    lower: Floats
    upper: Floats
    level: float

    def to_frame(self) -> pd.DataFrame:
        """A row for each false-positive rate."""
        return self._table(np.arange(len(self)))

    def __len__(self) -> int:
        return len(self.fpr)

    def _heading(self) -> str:
        return f"Simultaneous {percent(self.level)} band for the TPR at {len(self):,} FPRs"

    def _table(self, rows: Indices) -> pd.DataFrame:
        columns = {"fpr": self.fpr, "lower": self.lower, "upper": self.upper}
        return pd.DataFrame({key: values[rows] for key, values in columns.items()}, index=rows)


def rules_band(false: Tally, true: Tally, level: float, fpr: ArrayLike | None) -> Band:
    """The rising lines around a disc about each rule, with radii in standard errors.

    A rule's true rates leave the band only by an error across the curve, which is one direction
    for each rule, or at a bend; and a concave curve bends through a right angle in all.
    """
    order = np.lexsort((true.rate, false.rate))
    false, true = false[order], true[order]
    rules = len(np.unique(np.column_stack([false.rate, true.rate]), axis=0))
    radius = brentq(lambda r: 2 * rules * ndtr(-r) + np.exp(-(r**2) / 2) / 2 - (1 - level), 0, 40)
    if fpr is None:
        fpr = _grid(MIN_GRID) * false.more(radius).max()
    grid = read_rates("fpr", fpr)
    return Band(grid, *tube(false, true, radius, grid), level)


def score_band(
    tallies: tuple[Tally, Tally],
    sizes: tuple[float, float],
    level: float,
    fpr: ArrayLike | None,
    n_replicates: int,
    random_state: Seed,
    n_jobs: int | None,
) -> Band:
    """A tube of constant radius about the curve, in the coordinates 2 √n arcsin √rate.

    There both rates have standard error 1 at every threshold, even where the counts are small, so
    the tube does not pinch near FPR 0 or TPR 1 as a percentile band does. The bootstrap gives the
    radius: a quantile of the greatest distance of a replicate from the curve.
    The tallies run from no positive call to all, and the classes are worth `sizes` equal cases.
    """
    false, true = (each.rate * np.ceil(size) for each, size in zip(tallies, sizes, strict=True))
    knots = _knots(_stabilised(false, false[-1]) + _stabilised(true, true[-1]))
    false, true = false[knots], true[knots]
    grid = read_rates("fpr", _grid(max(MIN_GRID, 2 * len(knots))) if fpr is None else fpr)
    distances = replicate(
        partial(_greatest_distances, false, true, _normals(false, true)),
        n_replicates,
        level,
        cells=len(knots),
        random_state=random_state,
        n_jobs=n_jobs,
    )
    # Replicates of separated classes never leave the curve, yet both of its ends are uncertain.
    radius = max(float(np.quantile(distances, level)), -ndtri((1 - level) / 4))
    return Band(grid, *tube(tallies[0][knots], tallies[1][knots], radius, grid), level)


def tube(false: Tally, true: Tally, radius: float, fpr: Floats) -> tuple[Floats, Floats]:
    """The least and greatest TPR within so many standard errors of rules that rise in FPR."""
    lower, upper = np.ones(len(fpr)), np.zeros(len(fpr))
    for across, up in zip(radius * np.sin(ANGLES), radius * np.cos(ANGLES), strict=True):
        upper = np.maximum(upper, _line_above(false.less(across), true.more(up), fpr))
        # The lower line is the upper one of the picture turned half a turn.
        turned = _line_above(1 - false.more(across)[::-1], 1 - true.less(up)[::-1], 1 - fpr)
        lower = np.minimum(lower, 1 - turned)
    return lower, upper


def _line_above(x: Floats, y: Floats, at: Floats) -> Floats:
    """A rising line to (1, 1) with no point above it or to its left."""
    x, y = np.minimum.accumulate(x[::-1])[::-1], np.maximum.accumulate(y)
    return np.asarray(np.interp(at, np.append(x, 1.0), np.append(y, 1.0)))


def _grid(points: int) -> Floats:
    """From 0 to 1, densest at both ends."""
    return np.asarray(np.sin(np.linspace(0, np.pi / 2, points)) ** 2)


def _stabilised(count: Floats, total: float) -> Floats:
    """Anscombe's transform, which gives a binomial count a variance of about 1."""
    angle: Floats = np.arcsin(np.sqrt((count + 3 / 8) / (total + 3 / 4)))
    return 2 * float(np.sqrt(total + 0.5)) * angle


def _knots(length: Floats) -> Indices:
    """Thresholds about KNOT_SPACING apart, with both ends of every longer step (a tie)."""
    spaced = np.flatnonzero(np.diff(np.floor(length / KNOT_SPACING))) + 1
    long_steps = np.flatnonzero(np.diff(length) > KNOT_SPACING)
    return np.unique(np.concatenate([[0], spaced, long_steps, [len(length) - 1]]))


def _normals(false: Floats, true: Floats) -> Floats:
    """Unit normals to the chords before and after each knot; (2 chords, 2 rates, knots)."""
    points = np.array([_stabilised(false, false[-1]), _stabilised(true, true[-1])])
    length = points.sum(axis=0)
    normals = []
    for step in (-CHORD, CHORD):
        run, rise = (np.interp(length + step, length, axis) - axis for axis in points)
        normals.append(np.array([-rise, run]) / np.maximum(np.hypot(run, rise), 1e-12))
    return np.array(normals)


def _greatest_distances(
    false: Floats, true: Floats, normals: Floats, rng: np.random.Generator, size: int
) -> Floats:
    """Resample each class as counts between knots, so that no replicate sorts or reads a row."""
    shifts = []
    for count in (false, true):
        total = count[-1]
        drawn = rng.multinomial(round(total), np.diff(count) / total, size).cumsum(axis=1)
        shifts.append(_stabilised(drawn, total) - _stabilised(count[1:], total))
    distances = [np.abs(x[1:] * shifts[0] + y[1:] * shifts[1]).max(axis=1) for x, y in normals]
    greatest: Floats = np.maximum(*distances)
    return greatest
