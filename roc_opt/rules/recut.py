"""A new cut for a rule's score, from rows that did not fit it."""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from roc_opt.cuts.division import Division, segments_of
from roc_opt.cuts.limits import at_fpr
from roc_opt.data.arguments import read_choice, read_rate
from roc_opt.data.dataset import Dataset
from roc_opt.data.fingerprint import Fingerprint
from roc_opt.data.header import Header
from roc_opt.errors import InputError
from roc_opt.guarantees.bounds import Bounds
from roc_opt.rules.card import PointCard
from roc_opt.rules.digits import printable
from roc_opt.rules.risks import Risks, column_summaries
from roc_opt.rules.rule import Rule
from roc_opt.rules.segment_cuts import less_cuts, without_cuts
from roc_opt.rules.threshold import ThresholdRule

CAPPED = {("fpr()", 1): "fpr", ("tnr()", -1): "fpr", ("fnr()", 1): "fnr", ("tpr()", -1): "fnr"}


def recut(
    rule: Rule, data: Dataset, alpha: float | None, delta: float | None, guarantee: str | None
) -> ThresholdRule:
    if not isinstance(rule, ThresholdRule):
        raise InputError("Only a rule with one score can be cut again; this one has several.")
    if replace(rule, cut_on=None).was_fitted_on(data):
        raise InputError("These rows fitted the rule, and flatter it. A new cut needs new rows.")
    caps = {rate: getattr(rule.bounds, f"max_{rate}", None) for rate in ("fpr", "fnr")}
    for limit in rule.limits:
        if rate := CAPPED.get((str(limit.quantity), limit.side)):
            caps[rate] = min(caps[rate] or 1, limit.limit if limit.side > 0 else 1 - limit.limit)
    own = "fnr" if caps["fpr"] is None and caps["fnr"] is not None else "fpr"
    guarantee = read_choice("guarantee", guarantee or own, ("fpr", "fnr"))
    if alpha is None and (alpha := caps[guarantee]) is None:
        raise InputError(f"Give alpha, as the rule has no limit on {guarantee.upper()} to keep.")
    bounds = Bounds.on_one_rate(guarantee, alpha := read_rate("alpha", alpha, closed=False), delta)
    job, side, guarded = (
        (data, 1, "negatives") if guarantee == "fpr" else (data.mirrored(), -1, "positives")
    )
    score, parts = without_cuts(rule.score)[0], segments_of(job)
    values, each = score(data.table), delta and delta / len(parts)
    if each is None:
        division = Division.of(job, None, None, False, 0)
    else:
        division = Division.guarding(job, alpha, each, None, guarded, 0)
    unseen = np.where(division.held > 0, side * values, np.nan)
    scored = division.scored(side * values, unseen, score.noise(values))
    column = None
    if data.segments and data.segments.column is not None and rule.header.names:
        name = Header.of(data.table).keys[data.segments.column]
        column = rule.header.position(str(name))
    threshold = side * float(at_fpr(scored, alpha, parts, each))
    risks = Risks.of(score.evidence(data.table), data)
    if data.segments and column is not None:
        cuts = np.array([at_fpr(scored.take(rows), alpha, delta=each) for rows in parts])
        score, threshold = less_cuts(score, replace(data.segments, column=column), side * cuts), 0.0
    renewed: dict[str, Any] = {
        "bounds": bounds,
        "risks": risks,
        "summaries": tuple(column_summaries([score], data).items()),
        "cut_on": Fingerprint.of(data, score.header, score.used) if score.used else None,
    }
    if isinstance(rule, PointCard) and column is None:
        threshold = side * (math.floor(side * threshold) + 0.5)
        return replace(rule, threshold=threshold, **renewed)
    new = ThresholdRule(score=score, threshold=threshold, labels=rule.labels, **renewed)
    return printable(replace(new, method=rule.method, fitted_on=rule.fitted_on), data)
