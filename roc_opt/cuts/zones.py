"""The two thresholds that leave the least share undecided, under bounds on the four rates.

FPR and PPV depend on the upper threshold alone, and FNR and NPV on the lower one. So each threshold
has its own feasible set, and the best pair is the nearest two members: a sort and a few passes.
"""

from bisect import bisect_left
from dataclasses import replace
from typing import Any

import numpy as np

from roc_opt.arrays import Bools, Floats, Indices
from roc_opt.cuts.held_out import Scored
from roc_opt.errors import InputError
from roc_opt.guarantees.bounds import EVEN_CHANCE, Bounds, Zone
from roc_opt.guarantees.calls import Calls
from roc_opt.guarantees.umbrella import least_rows
from roc_opt.inference.cases import Cases

# An error names the best predictive value that can be met, in steps of 1 / STEPS.
STEPS = 10_000
# It looks for enough rows among these multiples of those at hand.
GROWTH = np.geomspace(1.1, 1000, 64).tolist()


def best_zone(
    scored: Scored, cases: Cases, bounds: Bounds, seed: Any = 0, around: float | None = None
) -> tuple[Zone, float]:
    """The narrowest zone for the held-out scores of these cases, and the best single cut in it.

    When several thresholds meet every bound with no zone, the one with the least error is taken;
    if only one kind of call is bounded, the one that makes the most right calls of that kind.
    A zone that must hold the score ``around`` may have to give up one kind of call.
    """
    search = _Search(scored, cases, seed)
    pairs = search.pairs(bounds)
    if pairs is None:
        raise InputError(search.why_not(bounds))
    upper, lower = pairs if around is None else search.nearest(bounds, around)
    prevalence = 0.5 if bounds.prevalence is None else bounds.prevalence
    false, true = (1 - prevalence) * search.fpr, prevalence * search.tpr
    error, shared = false - true, upper[upper == lower]
    if len(shared):
        if not bounds.on_negative_calls:
            shared = shared[true[shared] == true[shared[-1]]]
        elif not bounds.on_positive_calls:
            shared = shared[false[shared] == false[shared[0]]]
        single = search.threshold(shared[error[shared].argmin()])
        return Zone(single, single), single
    called = false + true
    best = (called[lower] - called[upper]).argmin()
    zone = Zone(search.threshold(lower[best]), search.threshold(upper[best]))
    # An infinite threshold would leave a decision function with nothing to rank by.
    error[[0, -1]] = np.inf
    return zone, search.threshold(upper[best] + error[upper[best] : lower[best] + 1].argmin())


class _Search:
    """The cuts of a score, from the one that calls no row positive to the one that calls all."""

    def __init__(self, scored: Scored, cases: Cases, seed: Any) -> None:
        self.steps, self.seed = scored.steps, seed
        self.fpr, self.tpr = (
            scored.rates(rows, new=True) for rows in (~scored.positive, scored.positive)
        )
        self.counted, sizes = np.array_equal(cases.weight, cases.count), heavy_cases(cases)
        false, true = (self.fpr * sizes[0]).round(6), (self.tpr * sizes[1]).round(6)
        self.positive = Calls(true, false)
        self.negative = Calls(false[-1] - false[::-1], true[-1] - true[::-1])

    def threshold(self, cut: int | np.intp) -> float:
        if cut in (0, len(self.fpr) - 1):
            return -np.inf if cut else np.inf
        return float(self.steps.threshold(cut))

    def pairs(self, bounds: Bounds) -> tuple[Indices, Indices] | None:
        """Each feasible upper cut, and the nearest feasible lower cut at or below it."""
        upper = np.flatnonzero(self._feasible(bounds, positive=True))
        lower = np.flatnonzero(self._feasible(bounds, positive=False)[::-1])
        if not (len(upper) and len(lower) and upper[0] <= lower[-1]):
            return None
        upper = upper[upper <= lower[-1]]
        return upper, lower[lower.searchsorted(upper)]

    def nearest(self, bounds: Bounds, score: float) -> tuple[Indices, Indices]:
        """The feasible upper cut and lower cut that lie nearest to this score, on either side."""
        upper = np.flatnonzero(self._feasible(bounds, positive=True))
        lower = np.flatnonzero(self._feasible(bounds, positive=False)[::-1])
        cut, last = self.steps.above(score), len(self.fpr) - 1
        ends = upper[upper <= cut].max(initial=0), lower[lower >= cut].min(initial=last)
        return np.array(ends[:1]), np.array(ends[1:])

    def _feasible(self, bounds: Bounds, positive: bool, factor: float = 1.0) -> Bools:
        calls = self.positive if positive else self.negative
        calls = calls if factor == 1 else calls.times(factor)
        if bounds.delta is None:
            return calls.likely(*_limits(bounds, positive))
        rng = np.random.default_rng(self.seed)
        return calls.certified(*_limits(bounds, positive), _delta_each(bounds), rng)

    def why_not(self, bounds: Bounds) -> str:
        """Which bounds are at fault, the best that can be met, and the rows that they need."""
        held = f"{self.positive.right[-1]:,.0f} positives and {self.positive.wrong[-1]:,.0f}"
        held = f"these {held}" if self.counted else f"weights worth {held}"
        how = "met" if bounds.delta is None else f"guaranteed at delta={bounds.delta:g}"
        reasons = []
        for positive, name in ((True, "min_ppv"), (False, "min_npv")):
            if not self._feasible(bounds, positive).any():
                reasons.append(self._best(bounds, name, positive))
                reasons += self._rows_needed(bounds, name, positive)
        if not reasons:
            # Each side can be met alone, but only by thresholds in the wrong order.
            names = [name for name in ("min_ppv", "min_npv") if getattr(bounds, name)]
            reasons = [self._best(bounds, name, None) for name in names]
        return (
            f"The bounds cannot be {how} for new cases from {held} negatives: "
            f"{'; '.join(reasons)}. Loosen the bounds, or use a better score or more rows."
        )

    def _rows_needed(self, bounds: Bounds, name: str, positive: bool) -> list[str]:
        """For a predictive bound: as many as would show it if this sample's rates were to last."""
        calls = self.positive if positive else self.negative
        rate, slope = _limits(bounds, positive)
        if slope is None:
            return []
        bound, kinds = bounds.prefix + name, ("negatives", "positives")[:: 1 if positive else -1]
        if not min(rate, slope):
            return [f"no number of rows can show {bound} beside a rate of 0 or 1"]
        factors = GROWTH if calls.within(rate, slope).any() else []
        step = bisect_left(
            factors, True, key=lambda k: bool(self._feasible(bounds, positive, k).any())
        )
        if step < len(factors):
            more = calls.times(factors[step])
            return [
                f"at the rates seen here {bound} needs about {more.wrong[-1]:,.0f} held-out "
                f"{kinds[0]} and {more.right[-1]:,.0f} {kinds[1]}"
            ]
        least = least_rows(min(rate, slope, 1 - 1e-9), _delta_each(bounds))
        return [f"even with a perfect score {bound} needs {least:,} held-out {kinds[0]}"]

    def _best(self, bounds: Bounds, name: str, positive: bool | None) -> str:
        """The best value of a predictive bound, for one kind of call or (None) for both."""

        def fails(step: int) -> bool:
            changes: dict[str, Any] = {name: step / STEPS}
            trial = replace(bounds, **changes)
            if positive is None:
                return self.pairs(trial) is None
            return not self._feasible(trial, positive).any()

        wanted = getattr(bounds, name)
        if wanted:
            best = bisect_left(range(1, int(wanted * STEPS) + 1), True, key=fails) / STEPS
            if best:
                return (
                    f"{bounds.prefix}{name} is {wanted:g}, and the best beside the other bounds is "
                    f"{best:g} at prevalence {bounds.prevalence:.4g}"
                )
        rate_name, kind = ("max_fpr", "negative") if name == "min_ppv" else ("max_fnr", "positive")
        rate, calls = getattr(bounds, rate_name), self.positive if positive else self.negative
        if rate is not None and positive is not None:
            delta = _delta_each(bounds)
            least = 1 - delta ** (1 / calls.wrong[-1])
            if rate < least:
                need = f"needs {least_rows(rate, delta):,}" if rate else "is beyond any number of"
                return (
                    f"{bounds.prefix}{rate_name}={rate:g} {need} held-out {kind}s, and the best "
                    f"with these is {np.ceil(least * STEPS) / STEPS:g}"
                )
        return f"the other bounds leave no threshold that can meet any {bounds.prefix}{name}"


def heavy_cases(cases: Cases) -> Floats:
    """How many equal cases of each class would miss a bound as often as these weighted ones."""
    return np.asarray(np.floor(cases.totals / cases.heavy + 1e-6))


def _limits(bounds: Bounds, positive: bool) -> tuple[float, float | None]:
    """The greatest rate of wrong calls of one kind, and its greatest ratio to the right ones."""
    rate = bounds.max_fpr if positive else bounds.max_fnr
    value = bounds.min_ppv if positive else bounds.min_npv
    rate = 1.0 if rate is None else rate
    if not value:
        return rate, None
    assert bounds.prevalence is not None
    odds = bounds.prevalence / (1 - bounds.prevalence)
    return rate, (1 - value) / value * (odds if positive else 1 / odds)


def _delta_each(bounds: Bounds) -> float:
    """The part of delta for one kind of call."""
    if bounds.delta is None:
        return EVEN_CHANCE
    return bounds.delta / (bounds.on_positive_calls + bounds.on_negative_calls)
