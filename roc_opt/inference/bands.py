"""Bands that hold a whole true curve at once."""

from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import ndtri

from roc_opt.arrays import Floats, Indices
from roc_opt.data.arguments import read_rates
from roc_opt.display import Tabular, percent
from roc_opt.inference.bootstrap import Seed, replicate
from roc_opt.inference.rates import Intervals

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


def rules_band(boxes: Intervals, level: float, fpr: ArrayLike | None) -> Band:
    """The rising lines through the outer corners of boxes that hold all the rules together."""
    order = np.lexsort((boxes.tpr_high, boxes.fpr_low))
    fpr_low, fpr_high, tpr_low, tpr_high = (ends[order] for ends in boxes)
    if fpr is None:
        fpr = np.unique(np.concatenate([[0.0], fpr_low, fpr_high]))
    grid = read_rates("fpr", fpr)
    top = np.maximum.accumulate(tpr_high)
    bottom = np.minimum.accumulate(tpr_low[::-1])[::-1]
    # Rules that share an FPR share a corner: the highest of them above, the lowest below.
    bottom = bottom[fpr_high.searchsorted(fpr_high)]
    upper = np.interp(grid, np.append(fpr_low, 1.0), np.append(top, 1.0))
    lower = np.interp(grid, np.append(0.0, fpr_high), np.append(0.0, bottom))
    return Band(grid, lower, upper, level)


def score_band(
    false: Floats,
    true: Floats,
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
    false and true are the rising counts of positive calls, from none to all; (thresholds,).
    """
    knots = _knots(_stabilised(false, false[-1]) + _stabilised(true, true[-1]))
    false, true = false[knots], true[knots]
    if fpr is None:
        fpr = np.sin(np.linspace(0, np.pi / 2, max(MIN_GRID, 2 * len(knots)))) ** 2
    grid = read_rates("fpr", fpr)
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
    lower, upper = np.ones(len(grid)), np.zeros(len(grid))
    for across, up in zip(radius * np.sin(ANGLES), radius * np.cos(ANGLES), strict=True):
        upper = np.maximum(upper, np.interp(grid, _less(false, across), _more(true, up)))
        lower = np.minimum(lower, np.interp(grid, _more(false, across), _less(true, up)))
    return Band(grid, lower, upper, level)


def _stabilised(count: Floats, total: float) -> Floats:
    """Anscombe's transform, which gives a binomial count a variance of about 1."""
    angle: Floats = np.arcsin(np.sqrt((count + 3 / 8) / (total + 3 / 4)))
    return 2 * float(np.sqrt(total + 0.5)) * angle


def _less(count: Floats, errors: float) -> Floats:
    """The rate that many standard errors below count / count[-1]: close to Clopper-Pearson's."""
    size = count[-1] + 1
    angle = np.arcsin(np.sqrt(count / size)) - errors / (2 * np.sqrt(size))
    rate: Floats = np.sin(np.maximum(angle, 0)) ** 2
    return rate


def _more(count: Floats, errors: float) -> Floats:
    return 1 - _less(count[-1] - count[::-1], errors)[::-1]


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
        drawn = rng.multinomial(int(total), np.diff(count) / total, size).cumsum(axis=1)
        shifts.append(_stabilised(drawn, total) - _stabilised(count[1:], total))
    distances = [np.abs(x[1:] * shifts[0] + y[1:] * shifts[1]).max(axis=1) for x, y in normals]
    greatest: Floats = np.maximum(*distances)
    return greatest
