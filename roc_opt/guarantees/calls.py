"""The thresholds at which one kind of call, positive or negative, meets its bounds.

For positive calls, with slope = (1 − q) π₁ / (q π₀):

    FPR ≤ a and PPV ≥ q    ⇔    FPR ≤ min(a, slope × TPR)

Negative calls are the mirror image. docs/guarantees.md gives the argument for both tests.
"""

import math
from bisect import bisect_left
from dataclasses import dataclass

import numpy as np
from scipy.special import betaincinv, ndtr, ndtri
from scipy.stats import binom

from roc_opt.arrays import Bools, Floats, Indices
from roc_opt.data.arguments import ROUNDING
from roc_opt.guarantees.bounds import EVEN_CHANCE
from roc_opt.guarantees.umbrella import most_errors
from roc_opt.inference.tally import Tally

# The share of the called class that only says where testing starts. It costs little, because
# nearly all the noise of a high predictive value comes from the other class.
SCOUT_SHARE = 0.15
# The test of a ratio covers the unknown TPR with this many slices, and gives up this share of its
# level for each of the two tails beyond them.
SLICES, TAIL_SHARE = 48, 0.01
# A clear pass is this many standard errors for each e-fold of wrong calls that the bound allows, up
# to a limit. A PPV that is just too low at every cut then passes about half the time.
CLEARLY, CLEAREST = 0.22, 2.0
# The standard errors that pay for taking the last cut that passes.
MARGIN = 0.2


@dataclass(frozen=True)
class Calls:
    """One kind of call, as its threshold moves inwards from making none to making all.

    right, wrong: (cuts,), the weight of the rows called rightly and wrongly; both start at 0.
    """

    right: Floats
    wrong: Floats

    def times(self, factor: float) -> "Calls":
        """The same rates on that many times as many cases."""
        right, wrong = (x * (round(x[-1] * factor) / x[-1]) for x in (self.right, self.wrong))
        return Calls(right.round(6), wrong.round(6))

    def within(self, max_rate: float, slope: float | None) -> Bools:
        """The cuts that meet the bounds on these rows; (cuts,).

        A cut that makes no call has no predictive value, and so meets no bound on it.
        """
        total = self.wrong[-1] * ROUNDING
        met: Bools = self.wrong <= max_rate * total
        if slope is not None:
            met &= (self.wrong <= self.right * (slope * total / self.right[-1])) & (self.right > 0)
        return met

    def likely(self, max_rate: float, slope: float | None) -> Bools:
        """Cuts that meet the bounds in the population at least about half the time; (cuts,).

        Each is judged with one more wrong call than it made, as new cases would have it. Among
        many cuts some pass by luck, so a run of passes counts only if one of them passes clearly.
        """
        n_wrong = int(self.wrong[-1])
        met = self.wrong <= _rate_errors(n_wrong, max_rate, EVEN_CHANCE)
        if slope is None:
            return met
        # Of cuts with the same wrong calls, only the one with the most right calls is of use.
        cuts = np.flatnonzero(met & (np.diff(self.wrong, append=np.inf) > 0))
        right, wrong = (Tally.of_counts(x[cuts], x[-1]) for x in (self.right, self.wrong))

        def passes(errors: float) -> Bools:
            doubt = slope * (right.rate - right.less(errors)), wrong.more(errors) - wrong.rate
            return np.asarray(slope * right.rate - wrong.rate >= np.hypot(*doubt))

        even = passes(MARGIN)
        run = np.cumsum(~even)
        clear = run[passes(min(CLEARLY * math.log1p(n_wrong * min(slope, max_rate)), CLEAREST))]
        met[:] = False
        met[cuts[even & np.isin(run, clear)]] = True
        return met

    def certified(
        self, max_rate: float, slope: float | None, delta: float, rng: np.random.Generator
    ) -> Bools:
        """Cuts that all meet the bounds in the population, with probability 1 − delta; (cuts,).

        Cuts are tested in a fixed order, which needs no correction for their number. The outermost
        make too few calls to show a predictive value, so testing starts further in, at several
        places. Each start brings a part of delta, which is handed on while the tests pass.
        """
        n_wrong = int(self.wrong[-1])
        if slope is None:
            return self.wrong <= _rate_errors(n_wrong, max_rate, delta)
        scouts = np.cumsum(rng.binomial(np.diff(self.right, prepend=0).astype(int), SCOUT_SHARE))
        right = self.right - scouts
        test = _RatioTest(int(right[-1]), n_wrong, slope)
        starts, parts = _starts(scouts, test, delta)
        met = np.zeros(len(right), bool)
        level = 0.0
        for start, stop, part in zip(starts, [*starts[1:], len(met)], parts, strict=True):
            level += part
            cut, most = start, _rate_errors(n_wrong, max_rate, level)
            while cut < stop:
                afforded = min(most, test.most_errors(right[cut], level))
                if self.wrong[cut] > afforded:
                    level = 0.0
                    break
                # Later cuts afford no less, so all pass until their errors exceed this number.
                cut = self.wrong.searchsorted(afforded, "right")
            met[start : min(cut, stop)] = True
        return met


@dataclass(frozen=True)
class _RatioTest:
    """An exact test that FPR ≤ slope × TPR, from two independent binomial counts.

    The normal scores of the counts' p-values are combined as w₁ z₁ + w₀ z₀, with w₁² + w₀² = 1,
    and the sum must be low whatever the true TPR. Weights that follow the counts' standard errors
    make it about as powerful as the normal approximation.
    """

    n_right: int
    n_wrong: int
    slope: float

    def most_errors(self, right: float, level: float) -> int:
        """The most wrong calls that pass beside this many right calls; negative if none does."""
        if right == 0:
            return -1
        angle = math.atan(min(3.0, math.sqrt(self.slope * self.n_wrong / (2 * self.n_right))))
        edges = np.linspace(1, -1, SLICES + 1) * ndtri(TAIL_SHARE * level)
        critical = ndtri((1 - 2 * TAIL_SHARE) * level)
        # Each slice is tested at its least TPR, and at the level of its stricter edge.
        tpr = betaincinv(right, self.n_right - right + 1, ndtr(edges[:-1]))
        levels = ndtr((critical - math.sin(angle) * edges[1:]) / math.cos(angle))
        fpr = np.minimum(self.slope * tpr, 1)
        return int(np.min(binom.ppf(levels, self.n_wrong, fpr))) - 1


def _starts(scouts: Indices, test: _RatioTest, delta: float) -> tuple[Indices, Floats]:
    """The cuts where testing starts, and their parts of delta; only the scouts' scores decide.

    Most of delta goes to a few times the fewest calls that could pass: far enough in to have
    power, and far enough out that a useful score is still well within its bound.
    """
    n_right, n_scouts = test.n_right, int(scouts[-1])
    fewest = bisect_left(range(n_right), 0, key=lambda right: test.most_errors(right, delta))
    ranks = np.unique(np.rint(np.geomspace(1, max(n_scouts, 1), 24)))
    calls = ranks * (n_right + 1) / (n_scouts + 1)
    centre = max(fewest, 1) ** (2 / 3) * (n_right + 1) ** (1 / 3)
    width = max(math.log((n_right + 1) / max(fewest, 1)), 0.5) / 6
    parts = (1 + (np.log(calls / centre) / width) ** 2) ** -2.0
    return scouts.searchsorted(ranks), delta * parts / parts.sum()


def _rate_errors(n_wrong: int, max_rate: float, delta: float) -> int:
    return n_wrong if max_rate == 1 else most_errors(n_wrong, max_rate, delta)
