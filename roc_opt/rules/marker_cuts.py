"""A rule on one marker, as cuts in that marker's own units."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass, replace
from decimal import ROUND_CEILING, ROUND_FLOOR, Context
from functools import cached_property
from itertools import pairwise
from typing import TYPE_CHECKING

import numpy as np

from roc_opt.arrays import Bools, Floats, Indices
from roc_opt.data.cells import in_full
from roc_opt.features import sql
from roc_opt.features.terms import Number, Winsorised, blank_name
from roc_opt.rules.scores import FormulaScore

if TYPE_CHECKING:
    from roc_opt.rules.threshold import ThresholdRule

# A threshold whose score is this near to that of a round value was set just beside it.
BESIDE = 1e-4
ROUND_DIGITS = 4


@dataclass(frozen=True, eq=False)
class MarkerCuts:
    """Rising cuts, and the call below the first, between each two and above the last."""

    rule: ThresholdRule
    score: FormulaScore
    feature: int
    cuts: Floats
    calls: Indices

    @classmethod
    def of(cls, rule: ThresholdRule) -> MarkerCuts | None:
        score = rule.score.linear or rule.score
        if not isinstance(score, FormulaScore) or score.marker is None:
            return None
        found = [score.crossings(level) for level in rule.cuts if abs(level) < 1e300]
        whole = cls(rule, score, score.marker, np.empty(0), np.empty(0, np.intp))
        if isinstance(term := whole.term, Winsorised):
            found.append(np.array([each for each in (term.low, term.high) if np.isfinite(each)]))
        cuts = np.unique([cut for each in found for cut in each] or [0.0])
        reach = 1 + np.abs(cuts).max()
        probes = np.r_[cuts[0] - reach, cuts[1:] / 2 + cuts[:-1] / 2, cuts[-1] + reach]
        calls = rule.calls(whole.scores_at(probes))
        changes = np.diff(calls) != 0
        return replace(whole, cuts=cuts[changes], calls=calls[np.r_[True, changes]])

    @property
    def name(self) -> str:
        return self.score.encoding.names[self.feature]

    @cached_property
    def term(self) -> Number | None:
        """The marker's, unless it is one category against another."""
        pairs = zip(self.score.encoding.terms, self.score.encoding.spans, strict=True)
        own = (t for t, span in pairs if isinstance(t, Number) and span.start == self.feature)
        return next(own, None)

    def scores_at(self, values: Floats, as_codes: bool = False) -> Floats:
        """NaN is a blank. Without ``as_codes``, a code is a number like its neighbours."""
        term = self.term
        if isinstance(term, Winsorised) and not as_codes:
            term = replace(term, codes=())
        own = values[:, None] if term is None else term.features_of(values)
        features = np.zeros((len(values), len(self.score.encoding.names)))
        features[:, self.feature : self.feature + own.shape[1]] = own
        return self.score.on(features)

    def _call_at(self, value: float) -> int:
        return int(self.rule.calls(self.scores_at(np.array([value]), as_codes=True))[0])

    @property
    def own_blank_call(self) -> int | None:
        """The call for a blank, if blanks have a feature and so count as no value."""
        return self._call_at(np.nan) if self.term and self.term.flagged else None

    @property
    def code_calls(self) -> dict[float, int]:
        codes = self.term.codes if isinstance(self.term, Winsorised) else ()
        return {code: self._call_at(code) for code in codes}

    @property
    def goes_up(self) -> Bools:
        """Whether a value exactly at each cut gets the call above it."""
        return np.asarray(self.rule.calls(self.scores_at(self.cuts)) == self.calls[1:])

    def decide_rows(self, features: Floats) -> Indices:
        """A row with a feature for its blank, code or far value gets the rule's own call."""
        calls = self.calls[self._stretches(features[:, self.feature])]
        size = len(self.term.blank_features) if self.term else 1
        odd = features[:, self.feature + 1 : self.feature + size].any(axis=1)
        calls[odd] = self.rule.calls(self.score.on(features[odd]))
        return calls

    def _stretches(self, values: Floats) -> Indices:
        passed = np.where(self.goes_up, values[:, None] >= self.cuts, values[:, None] > self.cuts)
        return np.asarray(passed.sum(axis=1))

    def rounded(self, digits: int) -> MarkerCuts:
        """Each cut goes to its less positive side, so values with so few digits keep their call."""
        cuts = []
        for cut, rise in zip(self.cuts.tolist(), np.diff(self.calls), strict=True):
            context = Context(digits, ROUND_FLOOR if rise > 0 else ROUND_CEILING)
            plain = np.array([0.0, float(f"{cut:.{digits}g}")])
            beside = plain[np.abs(self.scores_at(plain) - self.scores_at(np.r_[cut])) < BESIDE]
            is_round = digits == ROUND_DIGITS and len(beside)
            cuts.append(beside[0] if is_round else float(context.create_decimal(repr(cut))))
        return replace(self, cuts=np.array(cuts))

    def conditions(self, call: int) -> list[str]:
        """Each stretch of the marker that gets this call, such as "0.2 <= s100b < 0.54"."""
        texts = [in_full(cut) for cut in self.cuts.tolist()]
        ends = list(zip(texts, self.goes_up, strict=True))
        stretches, codes = [], self.code_calls
        homes = dict(zip(codes, self._stretches(np.array(list(codes), float)), strict=True))
        equals = {code: f"{self.name} = {in_full(code)}" for code in codes}
        for k, (low, high) in enumerate(pairwise([None, *ends, None])):
            below = f" {'<' if high[1] else '<='} {high[0]}" if high else ""
            if low and high:
                text = f"{low[0]} {'<=' if low[1] else '<'} {self.name}{below}"
            elif low:
                text = f"{self.name} {'>=' if low[1] else '>'} {low[0]}"
            else:
                text = f"{self.name}{below or ' has any value'}"
            if others := [equals[c] for c in codes if homes[c] == k and codes[c] != call]:
                text += f" (but not {' or '.join(others)})"
            stretches += [text] * int(self.calls[k] == call)
        stretches += [equals[c] for c in codes if codes[c] == call != self.calls[homes[c]]]
        return stretches + [blank_name(self.name)] * (self.own_blank_call == call)

    def to_sql(self, cells: sql.Cells) -> str:
        term, cases = self.term, []
        if term is None:
            x = self.score.feature_sql(cells)[self.feature]
        elif term.fill is None:
            x = cells.filled(term.column, None, may_be_flag=True)
        else:
            x = cells.number(term.column, may_be_flag=term.fill in (0, 1))
            cases.append(f"WHEN {x} IS NULL THEN {self._call_at(np.nan)} ")
        cases += [f"WHEN {x} = {sql.number(c)} THEN {call} " for c, call in self.code_calls.items()]
        cases += [
            f"WHEN {x} {'<' if up else '<='} {sql.number(cut)} THEN {call} "
            for cut, up, call in zip(self.cuts, self.goes_up, self.calls, strict=False)
        ]
        return f"CASE {''.join(cases)}ELSE {self.calls[-1]} END" if cases else str(self.calls[-1])


def remarks_on(rule: ThresholdRule, without: Collection[int] = ()) -> list[str]:
    """Its score's remarks, less those that its cuts make needless."""
    lines = rule.score.remarks(without)
    if not (cuts := MarkerCuts.of(rule)) or cuts.term is None:
        return lines
    return lines[:1] if cuts.own_blank_call is None else []
