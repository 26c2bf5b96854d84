"""A rule as a person would write it."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from roc_opt.arrays import Floats, Indices
from roc_opt.data.cells import shown
from roc_opt.data.labels import Labels
from roc_opt.data.shapes import Table, take_rows
from roc_opt.guarantees.bounds import Zone
from roc_opt.rules.marker_cuts import ROUND_DIGITS, MarkerCuts, remarks_on
from roc_opt.rules.table_score import TableScore
from roc_opt.rules.table_text import format_tables, rounded

if TYPE_CHECKING:
    from roc_opt.rules.threshold import ThresholdRule

USUAL_DIGITS, ALL_DIGITS = 8, 17
# Rounding can change only the calls of rows near a cut.
NEAREST_ROWS = 1000


def call_names(labels: Labels) -> dict[int, str]:
    positive, negative = (shown(each.pos_label) for each in (labels, labels.mirrored()))
    return {1: f"positive ({positive})", -1: f"negative ({negative})", 0: "undecided"}


def describe_rule(
    rule: ThresholdRule, undecided: str = "undecided", unfilled: Collection[int] = ()
) -> str:
    return "\n".join([_calls_and_terms(rule, undecided), *remarks_on(rule, unfilled)])


def _calls_and_terms(rule: ThresholdRule, undecided: str) -> str:
    names = call_names(rule.labels) | {0: undecided}
    if cuts := MarkerCuts.of(rule):
        cuts = cuts.rounded(rule.digits)
        stretches = {call: " or ".join(cuts.conditions(call)) for call in names}
        return "\n".join(f"{names[call]} if {text}" for call, text in stretches.items() if text)
    lower, upper = (_text(cut, rule.digits) for cut in (rule.cuts[0], rule.cuts[-1]))
    lines = [f"{names[1]} if score > {upper}", f"{names[-1]} otherwise"]
    if rule.zone is not None:
        lines = [f"{names[1]} if score >= {upper}", f"{names[-1]} if score < {lower}"]
        lines += [f"{undecided} otherwise"] * (lower != upper)
    lines.append(f"The score ({rule.score.scale}) is {rule.score.describe()}")
    if tables := TableScore.of(rule.score):
        return "\n".join(lines) + f".\n{format_tables(tables, rule.digits)}"
    terms = rule.score.terms()
    if terms is None:
        return "\n".join(lines) + "."
    shown_terms = terms.to_frame().iloc[[*np.flatnonzero(terms.iloc[:-1]), -1]]
    return "\n".join([*lines, format_terms(shown_terms, rule.digits)])


def format_terms(terms: pd.DataFrame, digits: int | list[int]) -> str:
    """Every term, as any left out would make another rule. Digits may differ by column."""
    text = np.vectorize(_text, otypes=[object])(terms.to_numpy(), digits)
    with pd.option_context("display.max_colwidth", None):
        return pd.DataFrame(text, terms.index, terms.columns).to_string()


def fewest_digits(rule: ThresholdRule, features: Floats, scores: Floats) -> int:
    """With which the printed rule keeps its calls on these encoded rows, given their scores."""
    features = features[_nearest(rule, scores)]
    cuts, linear = MarkerCuts.of(rule), rule.score.linear
    if isinstance(linear, TableScore):
        return _digits_of_tables(rule, [each.on(features) for each in _roundings(linear)])
    score = cuts.score if cuts else linear
    if score is None:
        return USUAL_DIGITS

    def printed_calls(digits: int) -> Indices:
        if cuts:
            return cuts.rounded(digits).decide_rows(features)
        assert linear is not None
        numbers = [*linear.coef.tolist(), linear.intercept]
        *coef, intercept = (float(_text(value, digits)) for value in numbers)
        return _with_printed_cuts(rule, digits).calls(features @ coef + intercept)

    calls, tried = rule.calls(score.on(features)), range(ROUND_DIGITS, ALL_DIGITS)
    return next((n for n in tried if np.array_equal(printed_calls(n), calls)), ALL_DIGITS)


def printable_tables(rule: ThresholdRule, table: Table, scores: Floats) -> ThresholdRule:
    """The same for a score of tables, from the rows as given: encoded, they would be huge."""
    score = TableScore.of(rule.score)
    assert score is not None
    found = TableScore.together(_roundings(score), take_rows(table, _nearest(rule, scores)))
    return replace(rule, digits=_digits_of_tables(rule, list(found.T)))


def _roundings(score: TableScore) -> list[TableScore]:
    return [*(rounded(score, digits) for digits in range(ROUND_DIGITS, ALL_DIGITS)), score]


def _digits_of_tables(rule: ThresholdRule, by_rounding: list[Floats]) -> int:
    calls = rule.calls(by_rounding[-1])
    for digits, scores in enumerate(by_rounding, ROUND_DIGITS):
        if np.array_equal(_with_printed_cuts(rule, digits).calls(scores), calls):
            break
    return digits


def _with_printed_cuts(rule: ThresholdRule, digits: int) -> ThresholdRule:
    lower, upper = (float(_text(cut, digits)) for cut in (rule.cuts[0], rule.cuts[-1]))
    return replace(rule, threshold=upper, zone=rule.zone and Zone(lower, upper))


def _nearest(rule: ThresholdRule, scores: Floats) -> Indices:
    if len(scores) <= NEAREST_ROWS:
        return np.arange(len(scores))
    with np.errstate(over="ignore"):
        distance = np.min([np.abs(scores - cut) for cut in rule.cuts], axis=0)
    return np.argpartition(distance, NEAREST_ROWS)[:NEAREST_ROWS]


def _text(value: float, digits: int) -> str:
    return f"{value + 0.0:.{digits}g}"
