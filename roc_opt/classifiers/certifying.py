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

MARGINS = np.array([6, 4.5, 3.5, 2.8, 2.3, 1.9, 1.6, 1.3, 1, 0.7, 0.4, 0])
"""In units of the distance from a rate to its bound."""
MOST_OF_THE_ROOM = 0.95
GROWTH = np.geomspace(1.25, 1e4, 60)


def certified(
    pricing: Pricing, bold: Priced, held: Dataset, delta: float, rule_of: Callable[[Priced], Rule]
) -> tuple[Priced, Rule]:
    data, limits = pricing.stakes.data, pricing.model.constraints
    growth = held.cases.sum() / len(data.weight)
    doubt = np.nan_to_num(_slack(limits, data, bold.calls, delta, growth)[1], nan=1.0).clip(max=1)
    room, ladder = MOST_OF_THE_ROOM * np.array([_room(each, data) for each in limits]), []
    for margins in np.unique(np.minimum(np.outer(MARGINS, doubt), room), axis=0)[::-1]:
        pairs = zip(limits, margins, strict=True)
        priced = pricing.solve(
            [replace(each, limit=each.limit - each.side * m) for each, m in pairs]
        )
        ladder += [priced] * priced.holds
    ladder = ladder or [bold]
    # A ratio's safest rule makes too few calls to prove anything, so testing starts at the surest.
    sureness = [np.min(np.divide(*_slack(limits, data, p.calls, delta, growth))) for p in ladder]
    ladder, passed = ladder[int(np.nan_to_num(sureness, nan=-np.inf).argmax()) :], None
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
