"""Points and stretches of a score's curve whose thresholds are chosen on its own rows."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from roc_opt.arrays import Floats, Indices
from roc_opt.curves.geometry import Stretch
from roc_opt.display import interval_text
from roc_opt.inference.bands import tube
from roc_opt.inference.tally import Tally

# So many points trace a curve closely enough for the interval of an area.
MOST_POINTS = 5000


class Cut(NamedTuple):
    """The rule "score > threshold", or "score < threshold" if lower is positive, and its rates."""

    threshold: float
    fpr: float
    tpr: float


@dataclass(frozen=True)
class OperatingPoint:
    """A point of a score's curve at which one of sensitivity and specificity is fixed.

    Attributes
    ----------
    fixed : "specificity" or "sensitivity"
        Which was fixed.
    sensitivity, specificity : float
        The point. Within a tie it is read from the straight line, as R's pROC does.
    interval : (float, float)
        For the one that was not fixed. It allows for the threshold being estimated too.
    cut : Cut
        The best threshold that reaches the fixed rate on these rows, and its rates there.
    threshold_interval : (float, float)
        For the threshold that has the fixed rate in the population.
    level : float
        The level of both intervals.
    """

    fixed: str
    sensitivity: float
    specificity: float
    interval: tuple[float, float]
    cut: Cut
    threshold_interval: tuple[float, float]
    level: float

    def __repr__(self) -> str:
        free = "sensitivity" if self.fixed == "specificity" else "specificity"
        return (
            f"At {self.fixed} {getattr(self, self.fixed):g}: {free} {getattr(self, free):.4f} "
            f"{_ends(self.interval, self.level)}, threshold {self.cut.threshold:.4g} "
            f"{_ends(self.threshold_interval, self.level)}"
        )


@dataclass(frozen=True)
class YoudenCuts:
    """The cuts of a score with the greatest Youden index, sensitivity + specificity − 1.

    Attributes
    ----------
    cuts : tuple of Cut
        All that tie for it, the strictest first.
    interval, threshold_interval : (float, float)
        For the greatest index in the population, and for the threshold that has it.
    level : float
        The level of both intervals.
    """

    cuts: tuple[Cut, ...]
    interval: tuple[float, float]
    threshold_interval: tuple[float, float]
    level: float

    @property
    def index(self) -> float:
        """The greatest index on these rows, which is optimistic."""
        return self.cuts[0].tpr - self.cuts[0].fpr

    def __repr__(self) -> str:
        thresholds = " or ".join(f"{cut.threshold:.4g}" for cut in self.cuts)
        return (
            f"Youden index {self.index:.4f} {_ends(self.interval, self.level)}, "
            f"threshold {thresholds} {_ends(self.threshold_interval, self.level)}"
        )


def rate_at(
    false: Tally, true: Tally, fpr: Floats, level: float
) -> tuple[tuple[float, float], Indices]:
    """An interval for the TPR at one FPR, and the points whose true FPR may be that one."""
    errors = float(ndtri((1 + level) / 2))
    last = len(false.hits) - 1
    first = min(int(np.argmax(false.more(errors) >= fpr)), last)
    final = last - int(np.argmax(false.less(errors)[::-1] <= fpr))
    near = slice(max(min(first, final) - 1, 0), max(first, final) + 2)
    low, high = _tube(false[near], true[near], errors, fpr)
    return (float(low[0]), float(high[0])), np.array([first, final])


def area_over(false: Tally, true: Tally, stretch: Stretch, level: float) -> tuple[float, float]:
    """An interval for a partial area: the areas under the two edges of a tube."""
    # The errors of points cancel a little in their mean, and more so over a longer stretch.
    errors = float(ndtri((1 + level) / 2)) * (0.95 - 0.15 * stretch.width)
    along = np.arcsin(np.sqrt(false.rate)) + np.arcsin(np.sqrt(true.rate))
    steps = np.flatnonzero(np.diff(np.floor(along / np.pi * MOST_POINTS)))
    points = np.union1d(steps, steps + 1)
    fpr = stretch.low + stretch.width * np.linspace(0, 1, 401) ** 2
    edges = _tube(false[points], true[points], errors, fpr)
    low, high = (float(np.trapezoid(edge, fpr)) for edge in edges)
    return low, min(high, stretch.width)


def best_index(false: Tally, true: Tally, level: float) -> tuple[tuple[float, float], Indices]:
    """An interval for the greatest TPR − FPR, and the points that are not clearly worse."""
    gain, errors = true.rate - false.rate, float(ndtri((1 + level) / 2))
    best = int(gain.argmax())
    wrong, right = false[best : best + 1], true[best : best + 1]
    # The best of many cuts is lucky. Kolmogorov and Smirnov's bound says how lucky it can be.
    luck = float(np.sqrt(-2 * np.log((1 - level) / 2)))
    down = np.hypot(right.rate - right.less(luck), wrong.more(luck) - wrong.rate)[0]
    up = np.hypot(right.more(errors) - right.rate, wrong.rate - wrong.less(errors))[0]
    # A cut differs from the best only by the cases between the two.
    variance = sum(
        (np.abs(side.hit_squares - side.hit_squares[best]) + side.heavy**2) / side.hits[-1] ** 2
        for side in (false, true)
    )
    plausible = np.flatnonzero(gain[best] - gain <= errors * np.sqrt(variance))
    return (max(float(gain[best] - down), 0.0), min(float(gain[best] + up), 1.0)), plausible


def _tube(false: Tally, true: Tally, errors: float, fpr: Floats) -> tuple[Floats, Floats]:
    # The widest of many discs is cautious already, so each imagines only half a negative.
    false = replace(false, heavy=false.heavy / 2, heaviest=false.heaviest - false.heavy / 2)
    return tube(false, true, errors, fpr)


def _ends(interval: tuple[float, float], level: float) -> str:
    return f"({interval_text(interval, '.4g', level)})"
