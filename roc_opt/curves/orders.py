"""Where a predictive curve is not monotone.

PPV rises with the threshold exactly when the classes' scores are in hazard-rate order, and NPV
falls exactly when they are in reversed-hazard order. The second is the first with the classes and
the calls exchanged, so one search serves both.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import expit

from roc_opt.arrays import Bools, Floats, Indices
from roc_opt.curves.roc import RocCurve
from roc_opt.curves.scores import ScoreCurve
from roc_opt.data.arguments import read_level
from roc_opt.display import Tabular, percent
from roc_opt.inference.rates import predictive_values
from roc_opt.inference.tally import Tally

# On a sample, this many rules are compared in pairs. More would cost power and find little.
KNOTS = 30
# On a population curve, a smaller change of a predictive value is numerical error.
EXACT = 1e-7


class Violation(NamedTuple):
    """From rule `strict` to the looser rule `loose`, "ppv" rises or "npv" falls."""

    value: str
    strict: int
    loose: int


@dataclass(frozen=True, eq=False, repr=False)
class OrderCheck(Tabular):
    """The stretches of a curve on which a predictive value moves the wrong way.

    Attributes
    ----------
    curve : RocCurve
        The curve that was checked; violations give positions in its arrays.
    violations : tuple of Violation
        The stretches found.
    level : float or None
        On a sample, a monotone curve shows no violation with at least this probability.
        None for a population curve, which has no sampling noise.
    """

    curve: RocCurve
    violations: tuple[Violation, ...]
    level: float | None

    @property
    def hazard_rate(self) -> bool:
        """False if PPV is shown to fall somewhere as the threshold rises."""
        return all(found.value != "ppv" for found in self.violations)

    @property
    def reversed_hazard(self) -> bool:
        """False if NPV is shown to rise somewhere as the threshold rises."""
        return all(found.value != "npv" for found in self.violations)

    def to_frame(self) -> pd.DataFrame:
        """A row a stretch, with the FPR and the threshold or grid value at both of its ends."""
        return self._table(np.arange(len(self)))

    def __len__(self) -> int:
        return len(self.violations)

    def _heading(self) -> str:
        held = "holds" if self.level is None else f"not rejected at {percent(1 - self.level)}"
        ppv, npv = (held if ok else "broken" for ok in (self.hazard_rate, self.reversed_hazard))
        return f"Hazard-rate order (PPV): {ppv}. Reversed-hazard order (NPV): {npv}."

    def _table(self, rows: Indices) -> pd.DataFrame:
        found = pd.DataFrame([self.violations[row] for row in rows], columns=Violation._fields)
        table = found[["value"]].copy()
        for key, values in {**self.curve._labels, "fpr": self.curve.fpr}.items():
            for end in ("strict", "loose"):
                table[f"{key}_{end}"] = values[found[end].to_numpy(np.intp)]
        return table


def check_orders(curve: RocCurve, level: float) -> OrderCheck:
    """Find the stretches on which PPV rises, or NPV falls, as the rules get looser."""
    level = read_level(level)
    order = np.lexsort((curve.tpr, curve.fpr))
    if curve.totals is None:
        ppv, npv = predictive_values(curve.fpr[order], curve.tpr[order], 0.5)
        rising, falling = _exact_rises(ppv), _exact_rises(npv[::-1])
    else:
        negatives, positives = curve._sizes()
        calls = curve.fpr * negatives + curve.tpr * positives
        order = order[_knots(calls[order], negatives + positives)]
        exact = isinstance(curve, ScoreCurve) and curve.counted and curve._tallied is None
        rises, risk = _nested_rises if exact else _separate_rises, (1 - level) / 2
        false, true = curve._tallies(order)
        rising = _shortest(rises(true, false, risk))
        falling = _shortest(rises(false.opposite[::-1], true.opposite[::-1], risk))
    found = [Violation("ppv", int(order[i]), int(order[j])) for i, j in _joined(rising)]
    found += [Violation("npv", int(order[~j]), int(order[~i])) for i, j in _joined(falling)[::-1]]
    return OrderCheck(curve, tuple(found), None if curve.totals is None else level)


def _knots(calls: Floats, rows: float) -> Indices:
    """Rules spread by their number of calls, densest at both ends; the labels play no part."""
    if len(calls) <= KNOTS:
        return np.arange(len(calls))
    edge = np.log(max(rows / 5, 2))
    wanted = rows * expit(np.linspace(-edge, edge, KNOTS - 2))
    inner = np.maximum.accumulate(calls)[:-1].searchsorted(wanted)
    return np.union1d(inner, [0, len(calls) - 1])


def _exact_rises(values: Floats) -> list[tuple[int, int]]:
    """Steps up between neighbours."""
    return [(int(i), int(i) + 1) for i in np.flatnonzero(np.diff(values) > EXACT)]


def _nested_rises(rightly: Tally, wrongly: Tally, risk: float) -> Bools:
    """[i, j]: by Fisher's exact test, rule i's calls are less often right than those j adds."""
    from scipy.stats import hypergeom  # Slow to import.

    right, calls = rightly.hits, rightly.hits + wrongly.hits
    i, j = np.triu_indices(len(right), 1)
    rises = np.zeros((len(right), len(right)), bool)
    rises[i, j] = hypergeom.cdf(right[i], calls[j], right[j], calls[i]) < risk / len(i)
    return rises


def _separate_rises(right: Tally, wrong: Tally, risk: float) -> Bools:
    """[i, j]: rule i's predictive value is below rule j's, by intervals that hold together."""
    level = 1 - risk / (2 * len(right.hits))
    right_low, right_high = right.interval(level)
    wrong_low, wrong_high = wrong.interval(level)
    return np.triu(np.outer(right_high, wrong_high) < np.outer(wrong_low, right_low), 1)


def _shortest(rises: Bools) -> list[tuple[int, int]]:
    """The stretches (i, j) that have no other inside them."""
    inside = rises[::-1].cumsum(axis=0)[::-1].cumsum(axis=1)
    return [(int(i), int(j)) for i, j in np.argwhere(rises & (inside == 1))]


def _joined(stretches: list[tuple[int, int]]) -> list[tuple[int, int]]:
    """Sorted stretches, with those that touch made one."""
    joined: list[tuple[int, int]] = []
    for start, end in stretches:
        if joined and start <= joined[-1][1]:
            start = joined.pop()[0]
        joined.append((start, end))
    return joined
