"""The fewest digits with which a printed rule makes the same calls on its training rows."""

from dataclasses import replace

import numpy as np

from roc_opt.arrays import Floats, Indices
from roc_opt.data.dataset import Dataset
from roc_opt.data.shapes import Table, take_rows
from roc_opt.features.additive import located
from roc_opt.features.tables import look_up
from roc_opt.guarantees.bounds import Zone
from roc_opt.rules.marker_cuts import ROUND_DIGITS, MarkerCuts
from roc_opt.rules.printing import in_digits
from roc_opt.rules.scores import FormulaScore, GivenScore, Score
from roc_opt.rules.table_score import TableScore
from roc_opt.rules.table_text import rounded
from roc_opt.rules.threshold import USUAL_DIGITS, ThresholdRule

ALL_DIGITS = 17
# Rounding can change only the calls of rows near a cut.
NEAREST_ROWS = 1000


def printable(rule: ThresholdRule, data: Dataset) -> ThresholdRule:
    """The rule, with the digits that it needs to make the same calls on these rows in print."""
    score: Score = rule.score.linear or rule.score
    if TableScore.of(score):
        return printable_tables(rule, data.table, score(data.table))
    if isinstance(score, GivenScore):
        features = np.nan_to_num(np.asarray(data.table))
    elif isinstance(score, FormulaScore) and (score.linear or score.marker is not None):
        features = score.encoding(data.table)
    else:
        return rule
    return printable_on_features(rule, features, score.on(features))


def printable_on_features(rule: ThresholdRule, features: Floats, scores: Floats) -> ThresholdRule:
    """The same for a caller that has the encoded rows and their scores already."""
    return replace(rule, digits=_fewest_digits(rule, features, scores))


def printable_tables(rule: ThresholdRule, table: Table, scores: Floats) -> ThresholdRule:
    """The same for a score of tables, from the rows as given: encoded, they would be huge."""
    score = TableScore.of(rule.score)
    assert score is not None
    ((_, lookups),) = located(score.encoding, take_rows(table, _nearest(rule, scores)))

    def on_nearest(each: TableScore) -> Floats:
        tables = (each.coef[span] for span in each.encoding.spans)
        return np.asarray(sum(map(look_up, lookups, tables)) + each.intercept)

    calls = rule.calls(on_nearest(score))
    for digits in range(ROUND_DIGITS, ALL_DIGITS + 1):
        printed = on_nearest(rounded(score, digits))
        if np.array_equal(_with_printed_cuts(rule, digits).calls(printed), calls):
            break
    return replace(rule, digits=digits)


def _fewest_digits(rule: ThresholdRule, features: Floats, scores: Floats) -> int:
    """With which the printed rule keeps its calls on these encoded rows, given their scores."""
    features = features[_nearest(rule, scores)]
    cuts, linear = MarkerCuts.of(rule), rule.score.linear
    score = cuts.score if cuts else linear
    if score is None:
        return USUAL_DIGITS

    def printed_calls(digits: int) -> Indices:
        if cuts:
            return cuts.rounded(digits).decide_rows(features)
        assert linear is not None
        printed = _in_digits(np.append(linear.coef, linear.intercept), digits)
        return _with_printed_cuts(rule, digits).calls(features @ printed[:-1] + printed[-1])

    calls, tried = rule.calls(score.on(features)), range(ROUND_DIGITS, ALL_DIGITS)
    return next((n for n in tried if np.array_equal(printed_calls(n), calls)), ALL_DIGITS)


def _in_digits(values: Floats, digits: int) -> Floats:
    """As they print, but for the last bit, and without formatting each of very many."""
    with np.errstate(all="ignore"):
        unit = 10.0 ** (np.floor(np.log10(np.abs(values))) + 1 - digits)
        return np.where(unit > 0, np.round(values / unit) * unit, values)


def _with_printed_cuts(rule: ThresholdRule, digits: int) -> ThresholdRule:
    lower, upper = (float(in_digits(cut, digits)) for cut in (rule.cuts[0], rule.cuts[-1]))
    return replace(rule, threshold=upper, zone=rule.zone and Zone(lower, upper))


def _nearest(rule: ThresholdRule, scores: Floats) -> Indices | slice:
    if len(scores) <= NEAREST_ROWS:
        return slice(None)
    with np.errstate(over="ignore"):
        distance = np.min([np.abs(scores - cut) for cut in rule.cuts], axis=0)
    return np.argpartition(distance, NEAREST_ROWS)[:NEAREST_ROWS]
