"""The paired bootstrap of TPRs at equal FPR, on rows that are already binned by their cuts.

It is the Bayesian bootstrap: each case, or each group, gets a random exponential weight.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse
from scipy.special import ndtr, ndtri

from roc_opt.arrays import Floats
from roc_opt.data.arguments import ROUNDING


@dataclass(frozen=True, eq=False)
class Part:
    """One fold. A unit is a group, or all the cases that fall into the same bins."""

    false: sparse.csr_array  # (columns × bins, units): a unit's negatives in each bin of a column
    true: sparse.csr_array  # the same of its positives
    seen: Floats  # (units,): how many times each was seen
    budgets: Floats  # (columns,)
    negative: float  # the weight of one negative
    slope: float  # the mean slope of a curve beyond the highest negative, in normal scores

    def called(self, drawn: Floats) -> tuple[Floats, Floats]:
        """The negatives and positives that each cut calls, and last all; (columns, bins, size)."""
        false, true = (
            (side @ drawn).reshape(len(self.budgets), -1, drawn.shape[1]).cumsum(axis=1)
            for side in (self.false, self.true)
        )
        return false, true

    def found(self) -> tuple[Floats, Floats]:
        """The positives found within each budget in the sample, and all of them; (columns, 1)."""
        false, true = self.called(self.seen[:, None])
        within = false[:, :-1] <= (self.budgets[:, None] * ROUNDING * false[:, -1])[:, None]
        return true[:, :-1].max(axis=1, where=within, initial=0), true[:, -1]

    def replicate(self, rng: np.random.Generator, size: int) -> tuple[Floats, Floats]:
        """The same in replicates; (columns, size)."""
        false, true = self.called(rng.standard_gamma(self.seen[:, None], (len(self.seen), size)))
        # n negatives cut their population into n + 1 parts.
        negatives = false[:, -1] + self.negative * rng.standard_exponential(size)
        allowed = self.budgets[:, None] * ROUNDING * negatives
        cut = np.maximum((false[:, :-1] <= allowed[:, None]).sum(axis=1) - 1, 0)
        found, spent = (np.take_along_axis(x, cut[:, None], 1)[:, 0] for x in (true, false))
        # The true cut lies somewhere between two negatives, and for each method somewhere else.
        place = rng.random((2, size)).repeat(len(cut) // 2, axis=0)
        between = found - place * np.take_along_axis(self._gaps, cut, 1)
        # Above the highest negative the rows say nothing, and the curve falls at an unknown slope.
        first = false.min(axis=1, where=false > 0, initial=np.inf) / negatives
        beyond = ndtri(first.clip(max=1 - 1e-9)) - ndtri(self.budgets[:, None].clip(1e-9, 0.5))
        positives = true[:, -1]
        top = ndtri((found / positives).clip(max=1 - 0.5 / self.seen.sum()))
        above = positives * ndtr(top + np.log1p(-place) * self.slope * beyond.clip(min=0))
        found = np.where(self.budgets[:, None] < 1, np.where(spent > 0, between, above), found)
        return found.clip(min=0), positives

    @cached_property
    def _gaps(self) -> Floats:
        """The positives that each cut gains for its last negative; (columns, bins)."""
        false, true = (side[..., 0] for side in self.called(self.seen[:, None]))
        before = np.array([row.searchsorted(row) - 1 for row in false]).clip(min=0)
        run, rise = (x - np.take_along_axis(x, before, 1) for x in (false, true))
        gaps: Floats = rise * self.negative / np.maximum(run, self.negative)
        return gaps


def pooled_tprs(found: list[tuple[Floats, Floats]]) -> list[Floats]:
    """The TPRs of the first method and the second over all folds; each is (size, rules)."""
    hits, positives = np.sum(found, axis=0)
    return np.split((hits / positives).T, 2, axis=1)


def tpr_gains(
    parts: list[Part], heavy: float, groups: float | None, rng: np.random.Generator, size: int
) -> Floats:
    """The first method's TPRs less the second's in `size` replicates; (size, rules).

    heavy is the share of an imagined positive, and groups says what the scarcer class is worth.
    """
    gains = np.subtract(*pooled_tprs([part.replicate(rng, size) for part in parts]))
    if groups is not None:
        # A few groups show their own spread only roughly, as in Student's t.
        centre = np.subtract(*pooled_tprs([part.found() for part in parts]))
        stretch = np.sqrt((groups + 1) / rng.chisquare(max(groups - 1, 2), (size, 1)))
        gains = centre + (gains - centre) * stretch
    # Resampling cannot show a disagreement that the sample lacks. So each method also finds one
    # imagined positive of random weight alone; with no disagreement that gives the rule of three.
    return np.asarray(gains + heavy * rng.laplace(size=(size, 1))).clip(-1, 1)
