"""A rule whose limits all hold with probability 1 − δ, by testing rules in a fixed order.

The rows that fit the scores also give a ladder of rules, from very safe ones to bold ones. Other
rows test them in that order, until one fails. A rule passes if each of its limits does, so neither
the rules nor the limits divide δ (Angelopoulos and others' Learn then Test).
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from roc_opt.arrays import Floats, Indices
from roc_opt.classifiers.pricing import Priced, Pricing
from roc_opt.data.dataset import Dataset
from roc_opt.errors import InputError
from roc_opt.guarantees.binding import bound, without_rows
from roc_opt.guarantees.estimates import Estimate
from roc_opt.guarantees.rates import Limit, Rate
from roc_opt.rules.rule import Rule

MARGINS = (0, 0.4, 0.7, 1, 1.2, 1.4, 1.6, 1.9, 2.3, 2.8, 3.5, 4.5, 6)
"""In units of the distance from a rate to its bound."""
MOST_OF_THE_ROOM = 0.95
GROWTH = np.geomspace(1.25, 1e4, 60)


def certified(
    pricing: Pricing, bold: Priced, held: Dataset, delta: float, rule_of: Callable[[Priced], Rule]
) -> tuple[Priced, Rule]:
    data, limits = pricing.stakes.data, pricing.model.constraints
    growth = held.cases.sum() / len(data.weight)
    room = MOST_OF_THE_ROOM * np.array([_room(each, data) for each in limits])
    priced, doubt, ladder, best, passed = bold, np.zeros(len(limits)), list[Priced](), -np.inf, None
    for margin in MARGINS:
        if margin:
            pairs = zip(limits, np.minimum(margin * doubt, room), strict=True)
            priced = pricing.solve([replace(e, limit=e.limit - e.side * m) for e, m in pairs])
        slack, own = _slack(limits, data, priced.calls, delta, growth)
        doubt = np.fmax(doubt, np.where(own < 1, own, 0.0))
        # A rule that is no likelier to pass than a bolder one would only stand in its way.
        if not ladder or (priced.holds and np.min(slack / own) > best):
            ladder, best = [priced, *ladder], np.nan_to_num(np.min(slack / own), nan=-np.inf)
    tested = bound(without_rows(pricing.model), held).constraints
    for priced in ladder:
        calls = (rule := rule_of(priced)).call_codes(held.table)
        if failed := [each for each in tested if not _is_sure(each, held, calls, delta)]:
            break
        passed = priced, rule
    if passed is None:
        raise InputError(
            _why_not(failed, held, calls, delta, (held.cases.sum() + len(data.weight)))
        )
    return passed


def _slack(
    limits: tuple[Limit, ...], data: Dataset, calls: Indices, delta: float, growth: float
) -> tuple[Floats, Floats]:
    """From each rate to its limit, and to its bound."""
    found = [(each, Estimate.of(each.quantity, data, calls)) for each in limits]
    return (
        np.array([each.side * (each.limit - e.value) for each, e in found]),
        np.array(
            [abs(e.sure_bound(each.side, delta, growth) - e.value) + 1e-12 for each, e in found]
        ),
    )


def _room(limit: Limit, data: Dataset) -> float:
    """How much tighter it could be, if some rule gave every row the same call."""
    if not isinstance(limit.quantity, Rate):
        return 1 - limit.limit
    calls = (np.full(len(data.weight), code) for code in range(-1, len(data.labels.classes)))
    return max(0.0, *(-limit.excess(data).at(data, each) for each in calls))


def _is_sure(
    limit: Limit, data: Dataset, calls: Indices, delta: float, growth: float = 1.0
) -> bool:
    end = Estimate.of(limit.quantity, data, calls).sure_bound(limit.side, delta, growth)
    return not limit.is_broken_by(end)


def _why_not(failed: list[Limit], held: Dataset, calls: Indices, delta: float, rows: float) -> str:
    enough = (k for k in GROWTH if all(_is_sure(each, held, calls, delta, k) for each in failed))
    advice = "Even the safest rule breaks that on them. Loosen it, or add rows."
    if growth := next(enough, None):
        needed = float(f"{growth * rows:.2g}")
        advice = f"At the rates seen there, that needs about {needed:,.0f} rows in all."
    return (
        f"{' and '.join(map(str, failed))} cannot be guaranteed at delta={delta:g} from "
        f"{held.cases.sum():,.0f} held-out rows. {advice}"
    )
