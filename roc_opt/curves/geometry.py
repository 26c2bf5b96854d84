"""Frontier, hull and area of points in ROC space."""

from typing import NamedTuple

import numpy as np

from roc_opt.arrays import Floats, Indices
from roc_opt.data.arguments import ROUNDING, read_rate
from roc_opt.errors import InputError

# A turn smaller than this share of its two cross-product terms is rounding: the points are in line.
COLLINEAR = 1e-9
# Among the rules of a hull, the two constant ones that it adds.
NEVER, ALWAYS = -1, -2
# The share of an area that may lie unseen beyond the last rule, and the share of its width
# by which a grid of α may stop short.
UNSEEN_AREA = 0.005
UNSEEN_WIDTH = 0.1


class Mixture(NamedTuple):
    """Use rule `second` with this probability and rule `first` otherwise, to reach (fpr, tpr).

    Rules are positions in the grid; -1 never says positive and -2 always does.
    """

    first: int
    second: int
    probability: float
    fpr: float
    tpr: float


class Span(NamedTuple):
    """The FPRs that rules reach or, when `aimed`, were fitted for: on new rows they land near α."""

    low: float
    high: float
    top_tpr: float
    aimed: bool

    def check_rate(self, fpr: float, what: str = "The TPR at") -> None:
        short = fpr - self.high * ROUNDING
        unseen = short * (1 - self.top_tpr)
        if unseen > UNSEEN_AREA * fpr or (self.aimed and short > UNSEEN_WIDTH * fpr):
            raise self._refusal(what, fpr)

    def check_area(self, max_fpr: float) -> None:
        if max_fpr * ROUNDING < self.low:
            raise self._refusal("The area up to", max_fpr)
        self.check_rate(max_fpr, "The area up to")

    def _refusal(self, what: str, fpr: float) -> InputError:
        return InputError(
            f"{what} FPR {fpr:g} is beyond the span of the rules, FPR {self.low:.4g} to "
            f"{self.high:.4g}. Use partial_auc or tpr_at within it, or fit rules on a wider grid."
        )


class Stretch(NamedTuple):
    """The FPRs between which a partial area lies."""

    low: float
    high: float

    @classmethod
    def read(cls, min_fpr: float, max_fpr: float) -> "Stretch":
        low, high = read_rate("min_fpr", min_fpr), read_rate("max_fpr", max_fpr)
        if high <= low:
            raise InputError(
                f"max_fpr is {high:g}, which leaves no area; give a rate above {low:g}."
            )
        return cls(low, high)

    @property
    def width(self) -> float:
        return self.high - self.low

    def area(self, fpr: Floats, tpr: Floats) -> float:
        return area(fpr, tpr, self.high) - area(fpr, tpr, self.low)

    def scaled(self, area: float, standardize: bool) -> float:
        """McClish's scale runs from 0.5 for the diagonal to 1 for a perfect curve."""
        chance = (self.high**2 - self.low**2) / 2
        return (1 + (area - chance) / (self.width - chance)) / 2 if standardize else area


def frontier(fpr: Floats, tpr: Floats) -> Indices:
    """The points that no other matches in one rate and beats in the other, by rising FPR."""
    order = np.lexsort((-tpr, fpr))
    best_before = np.maximum.accumulate(np.concatenate([[-1.0], tpr[order[:-1]]]))
    return order[tpr[order] > best_before]


def hull(fpr: Floats, tpr: Floats) -> Indices:
    """The corners of the least concave curve above n points, from (0, 0) to (1, 1).

    Positions n and n + 1 stand for (1, 1) and (0, 0), where no point is there already.
    """
    from scipy.optimize import isotonic_regression  # A saved rule loads this module, not SciPy.

    fpr, tpr = np.append(fpr, [1.0, 0.0]), np.append(tpr, [1.0, 0.0])
    points = frontier(fpr, tpr)
    if len(points) > 2:
        # The hull's slopes are the falling isotonic fit to the slopes of the pieces.
        run, rise = np.diff(fpr[points]), np.diff(tpr[points])
        points = points[isotonic_regression(rise / run, weights=run, increasing=False).blocks]
        run, rise = np.diff(fpr[points]), np.diff(tpr[points])
        turns = rise[:-1] * run[1:] > rise[1:] * run[:-1] * (1 + COLLINEAR)
        points = points[np.concatenate([[True], turns, [True]])]
    if tpr[points[0]] > 0:
        points = np.insert(points, 0, np.argmax((fpr == 0) & (tpr == 0)))
    if fpr[points[-1]] < 1:
        points = np.append(points, np.argmax((fpr == 1) & (tpr == 1)))
    return points


def mix(fpr: Floats, tpr: Floats, rules: Indices, target: float) -> Mixture:
    """The neighbouring corners of a hull between which the target FPR lies."""
    first = int(fpr.searchsorted(target, "right")) - 1
    second = first if fpr[first] == target else first + 1
    chance = float((target - fpr[first]) / (fpr[second] - fpr[first] or 1.0))
    reached = float((1 - chance) * tpr[first] + chance * tpr[second])
    return Mixture(int(rules[first]), int(rules[second]), chance, target, reached)


def height(fpr: Floats, tpr: Floats, at: Floats, interpolate: bool) -> Floats:
    """A line's TPR at some FPRs, the top of it where it is vertical; or the best point so far."""
    last = fpr.searchsorted(at * ROUNDING, "right") - 1
    if interpolate:
        return np.interp(np.maximum(at, fpr[last]), fpr, tpr)
    best: Floats = np.maximum.accumulate(tpr)[last]
    return best


def area(fpr: Floats, tpr: Floats, max_fpr: float) -> float:
    """The area under a line that runs from FPR 0 to FPR 1, as far as max_fpr."""
    end = int(fpr.searchsorted(max_fpr, "right"))
    twice = np.diff(fpr[:end]) @ (tpr[: end - 1] + tpr[1:end])
    if end < len(fpr):
        last = np.interp(max_fpr, fpr[end - 1 : end + 1], tpr[end - 1 : end + 1])
        twice += (max_fpr - fpr[end - 1]) * (tpr[end - 1] + last)
    return min(float(twice) / 2, max_fpr)
