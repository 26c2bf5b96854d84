"""From the cost of each call to the simplest rule that makes the cheapest."""

from typing import Any

import numpy as np

from roc_opt.arrays import Bools, Floats
from roc_opt.classifiers.stakes import Stakes
from roc_opt.cuts.steps import Steps
from roc_opt.data.segments import Segments
from roc_opt.features.terms import Category
from roc_opt.guarantees.bounds import Zone
from roc_opt.rules.chances import COLUMN, PricedScore
from roc_opt.rules.choice import ChoiceRule
from roc_opt.rules.digits import printable
from roc_opt.rules.rule import Rule
from roc_opt.rules.segment_cuts import less_cuts
from roc_opt.rules.threshold import ThresholdRule

RISING = np.array([-1, 1, 0])
"""The decision of each call, by which they rank."""


def priced_rule(stakes: Stakes, costs: Floats, **about: Any) -> Rule:
    """Cuts on the one score, in each segment if need be; or else the priced chances."""
    data, gains = stakes.data, costs[:, :1] - costs
    gains = gains / (np.abs(gains).max() or 1.0)
    about |= {"labels": data.labels}
    if not data.labels.are_several and (rule := _as_cuts(stakes, gains, about)):
        return printable(rule, data)
    if stakes.n_calls > 2:
        return ChoiceRule(chances=stakes.chances, prices=gains, **about)
    return ThresholdRule(
        score=PricedScore(stakes.chances, gains[:, 1], scale="expected gain"), **about
    )


def _as_cuts(stakes: Stakes, gains: Floats, about: dict[str, Any]) -> ThresholdRule | None:
    (label, *others), table = stakes.chances.factors, stakes.data.table
    own = label.score(table)
    if not others:
        if (cuts := _cuts(stakes, gains, own, np.ones(len(own), bool))) is None:
            return None
        zone = Zone(cuts[0], cuts[2]) if stakes.n_calls > 2 else None
        return ThresholdRule(score=label.score, threshold=cuts[1], zone=zone, **about)
    terms = [term for each in others for term in each.score.column_terms]
    by_segment = all(isinstance(term, Category) and term.usual is None for term in terms)
    is_one_column = len({term.column for term in terms}) == 1
    if (
        not (by_segment and is_one_column and {f.link for f in others} == {COLUMN})
        or stakes.n_calls > 2
    ):
        return None
    segments = Segments.read(label.score.header.keys[terms[0].column], table)
    found = [_cuts(stakes, gains, own, segments.codes == k) for k in range(len(segments.names))]
    if None in found:
        return None
    each = np.array([cuts[1] for cuts in found if cuts])
    return ThresholdRule(score=less_cuts(label.score, segments, each), **about)


def _cuts(stakes: Stakes, gains: Floats, own: Floats, rows: Bools) -> list[float] | None:
    """A zone's lower end, the cut between the labels, and its upper end; if the calls rise."""
    scores = np.tile(stakes.scores[:, rows], 2)
    scores[0, : np.count_nonzero(rows)] = own[rows]
    steps = Steps.of(scores[0], stakes.chances.factors[0].score.noise(own))
    found = (stakes.chances.of(scores) @ gains)[steps.order]
    decisions, is_positive = RISING[found.argmax(axis=1)], found[:, 1] > found[:, 0]
    if (np.diff([decisions, is_positive]) > 0).any():
        return None
    called = [np.count_nonzero(each) for each in (decisions >= 0, is_positive, decisions > 0)]
    cuts: list[float] = steps.threshold(steps.called.searchsorted(called, "right") - 1).tolist()
    return cuts
