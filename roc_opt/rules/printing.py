"""A rule as a person would write it."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from roc_opt.data.cells import shown
from roc_opt.data.labels import Labels
from roc_opt.display import Report
from roc_opt.rules.marker_cuts import MarkerCuts, remarks_on
from roc_opt.rules.risks import Risks
from roc_opt.rules.scores import ComposedScore, Score, SumScore
from roc_opt.rules.segment_cuts import without_cuts
from roc_opt.rules.table_score import TableScore
from roc_opt.rules.table_text import format_tables

if TYPE_CHECKING:
    from roc_opt.rules.threshold import ThresholdRule

MOST_RATIOS = 100


def call_names(labels: Labels) -> dict[int, str]:
    positive, negative = (shown(each.pos_label) for each in (labels, labels.mirrored()))
    return {1: f"positive ({positive})", -1: f"negative ({negative})", 0: "undecided"}


def describe_rule(
    rule: ThresholdRule, undecided: str = "undecided", unfilled: Collection[int] = ()
) -> str:
    score, cuts = without_cuts(rule.score)
    if cuts is not None:
        return _by_segment(replace(rule, score=score), cuts)
    lines = [_calls_and_terms(rule, undecided), *remarks_on(rule, unfilled)]
    if rule.risks and score.evidence is score and not MarkerCuts.of(rule):
        lines += [rule.risks.describe(), *_odds_ratios(score, rule.risks)]
    return "\n".join(lines)


def _by_segment(rule: ThresholdRule, cuts: pd.Series[float]) -> str:
    names, column = call_names(rule.labels), cuts.index.name
    table = pd.DataFrame(
        {"cut": [in_digits(rule.threshold + cut, rule.digits) for cut in cuts]}, cuts.index
    )
    if rule.bounds and not rule.stated:
        kind = "guarantee" if rule.bounds.delta else "training bound" if rule.in_sample else "aim"
        table[kind] = " and ".join(f"{k.upper()} {v}" for k, v in rule.bounds.stated.items())
    lines = [
        f"{names[1]} if the score is above the cut of its {column}",
        f"{names[-1]} otherwise; another {column} or a blank gets no call",
        table.reset_index().to_string(index=False),
        f"The score ({rule.score.scale}) is {describe_score(rule.score, rule.digits, True)}",
    ]
    return "\n".join([*lines, rule.risks.describe()] if rule.risks else lines)


def _odds_ratios(score: Score, risks: Risks) -> list[str]:
    if TableScore.of(score) or (linear := score.linear) is None or len(linear.coef) > MOST_RATIOS:
        return []
    with np.errstate(over="ignore"):
        ratios = np.exp(risks.slope * linear.terms().iloc[:-1])[linear.coef != 0]
    listed = ", ".join(f"{name} {ratio:.4g}" for name, ratio in ratios.items())
    return [f"Its odds ratios, for one unit: {listed}."] * bool(listed)


def _calls_and_terms(rule: ThresholdRule, undecided: str) -> str:
    names = call_names(rule.labels) | {0: undecided}
    if cuts := MarkerCuts.of(rule):
        cuts = cuts.rounded(rule.digits)
        stretches = {call: " or ".join(cuts.conditions(call)) for call in names}
        return "\n".join(f"{names[call]} if {text}" for call, text in stretches.items() if text)
    lower, upper = (in_digits(cut, rule.digits) for cut in (rule.cuts[0], rule.cuts[-1]))
    lines = [f"{names[1]} if score > {upper}", f"{names[-1]} otherwise"]
    if rule.zone is not None:
        lines = [f"{names[1]} if score >= {upper}"] * (upper != "inf")
        lines += [f"{names[-1]} if score < {lower}"] * (lower != "-inf")
        lines += [f"{undecided} otherwise"] * (lower != upper)
    lines.append(f"The score ({rule.score.scale}) is {describe_score(rule.score, rule.digits)}")
    return "\n".join(lines)


def describe_score(score: Score, digits: int, remarks: bool = False) -> str:
    """What follows "The score is", with its terms or tables."""
    text = score.describe()
    if tables := TableScore.of(score):
        text += f".\n{format_tables(tables, digits)}"
    elif (terms := score.terms()) is not None:
        shown_terms = terms.to_frame().iloc[[*np.flatnonzero(terms.iloc[:-1]), -1]]
        text += f"\n{format_terms(shown_terms, digits)}"
    elif isinstance(score, SumScore) or not isinstance(score, ComposedScore):
        text += "."
    return "\n".join([text, *(score.remarks() if remarks else ())])


def format_terms(terms: pd.DataFrame, digits: int | list[int]) -> str:
    """Every term, as any left out would make another rule. Digits may differ by column."""
    text = np.vectorize(in_digits, otypes=[object])(terms.to_numpy(), digits)
    with pd.option_context("display.max_colwidth", None):
        return pd.DataFrame(text, terms.index, terms.columns).to_string()


def in_digits(value: float, digits: int) -> str:
    return f"{value + 0.0:.{digits}g}"


@dataclass(frozen=True, eq=False, repr=False)
class RuleReport(Report):
    """A rule and any guarantee in words."""

    heading: str
    table: pd.DataFrame

    def to_frame(self) -> pd.DataFrame:
        """A row a term; the rule says positive when they add up to more than 0."""
        return self.table

    def _heading(self) -> str:
        return self.heading

    def _shown(self) -> tuple[str, pd.DataFrame]:
        return self.heading, self.table.iloc[:0]  # The heading holds every term.
