"""``ro.validate``: a fixed rule on new rows."""

from __future__ import annotations

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field, replace
from html import escape
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from roc_opt.arrays import Bools, Floats, Indices
from roc_opt.data.arguments import Direction, read_finite, read_rate, read_sign, refuse_unused
from roc_opt.data.dataset import Dataset
from roc_opt.data.header import Header
from roc_opt.data.inputs import Label, TableLike
from roc_opt.data.labels import read_labels
from roc_opt.data.segments import Segments, SegmentsLike
from roc_opt.data.shapes import Table, as_table
from roc_opt.errors import InputError
from roc_opt.features.encoding import Encoding
from roc_opt.features.terms import Number
from roc_opt.guarantees.call_table import CallTable
from roc_opt.guarantees.estimates import LEVEL, checked_limits
from roc_opt.guarantees.rates import NEGATIVE, POSITIVE, UNDECIDED, Limit
from roc_opt.inference.areas import Area
from roc_opt.inference.cases import Cases
from roc_opt.inference.delong import compare_auc
from roc_opt.rates import fnr, fpr, npv, ppv
from roc_opt.rules.randomised import RandomisedRule
from roc_opt.rules.rule import Rule
from roc_opt.rules.scores import GIVEN, LinearScore
from roc_opt.rules.segment_cuts import without_cuts
from roc_opt.rules.threshold import ThresholdRule
from roc_opt.studies import page, validation_wording
from roc_opt.studies.calibration import Calibration, net_benefit
from roc_opt.studies.drift import drift_table
from roc_opt.studies.measures import Calls, roc_table


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Validation:
    """What ``validate`` found. Print it, or ``save`` the report. Without labels it has only drift.

    Attributes
    ----------
    accuracy : DataFrame
        Rates, areas, predictive values and likelihood ratios: ``estimate``, ``low`` and ``high``.
    counts : DataFrame
        The cases and controls by call. With three or more labels: the labels by call.
    segments : DataFrame or None
        The same figures, a row for each segment.
    limits : DataFrame
        Each of the rule's limits, overall and in each segment, with a ``verdict``: "holds" or
        "broken" if its whole interval says so, and else "unclear".
    calibration : Calibration or None
    net_benefit : DataFrame
        By threshold: of treating by the ``rule``, by its ``risk``, ``all`` and ``none``.
    comparison : DataFrame or None
        This rule less the other, on the same rows.
    drift : DataFrame
        For each column and the score: whether it has ``shifted``, and the kind of ``rows`` whose
        share changed most surely, from ``before`` to ``now``.
    """

    rule: Rule
    rows: int
    drift: pd.DataFrame
    notes: list[str] = field(default_factory=list)
    prevalence: float | None = None
    accuracy: pd.DataFrame | None = None
    counts: pd.DataFrame | None = None
    segments: pd.DataFrame | None = None
    limits: pd.DataFrame | None = None
    calibration: Calibration | None = None
    net_benefit: pd.DataFrame | None = None
    comparison: pd.DataFrame | None = None
    roc: pd.DataFrame | None = None

    @property
    def auc(self) -> float:
        """Of the rule's score. Its interval is in ``accuracy``."""
        return np.nan if self.accuracy is None else float(self.accuracy["estimate"]["auc"])

    def save(self, path: str | PathLike[str], title: str = "Validation of a rule") -> None:
        """Write the report as one HTML page, with its tables and figures in a folder beside it."""
        from roc_opt.plots.study import validation_figures

        about = {"report": self, "wording": validation_wording, "title": title}
        page.save_report("validation.html", Path(path), self, validation_figures(self), about)

    def __repr__(self) -> str:
        return validation_wording.summary(self)

    def _repr_html_(self) -> str:
        return f'<pre style="white-space: pre-wrap">{escape(repr(self))}</pre>'


def validate(
    rule: Rule,
    X: TableLike,
    y: ArrayLike | None = None,
    segments: SegmentsLike = None,
    groups: ArrayLike | None = None,
    sample_weight: ArrayLike | None = None,
    prevalence: float | None = None,
    *,
    against: Rule | None = None,
) -> Validation:
    """Measure a fixed rule on rows that took no part in its fit.

    Parameters
    ----------
    rule : Rule
    X, y, groups, sample_weight
        As in ``fit``. Without y, only drift is reported.
    segments : array of shape (rows,), or the name of a column, optional
        Parts of the population, each of which gets the figures. By default, the rule's own.
    prevalence : float, optional
        The share of positives where the rule will be used; by default that of these rows.
    against : Rule, optional
        A second rule, for a paired comparison.
    """
    if not all(isinstance(each, Rule) for each in (rule, against or rule)):
        raise InputError("validate takes a Rule, such as model.rule_ or one from load_rule.")
    if y is None:
        given = {"segments": segments, "groups": groups, "sample_weight": sample_weight}
        given |= {"prevalence": prevalence, "against": against}
        refuse_unused("without y", **{name: each is not None for name, each in given.items()})
        return drift_alone(rule, as_table(X))
    data = rule.read(X, y, sample_weight, None, groups, segments)
    return validate_dataset(rule, data, prevalence, (against, data.table) if against else None)


def published_cut(
    marker: Hashable,
    cut: float,
    direction: Direction = "higher",
    labels: ArrayLike = (0, 1),
    pos_label: Label = None,
) -> ThresholdRule:
    """The rule "positive if the marker is above the cut", or below it if the direction is "lower".

    Parameters
    ----------
    marker : str
        The name of a column of numbers, with no blanks.
    cut, direction
    labels, pos_label
        Both labels, and which is positive.
    """
    sign, encoding = read_sign(direction), Encoding(Header(1, (marker,)), (Number(0),))
    score = LinearScore(encoding, np.array([sign]), 0.0, scale=GIVEN)
    own = read_labels(np.asarray(labels), pos_label)[1]
    threshold = sign * read_finite("cut", cut)
    return ThresholdRule(score=score, threshold=threshold, labels=own, method="published cut")


def drift_alone(rule: Rule, table: Table) -> Validation:
    evidence, rows = rule.evidence(table) if rule.risks else None, table.shape[0]
    drift = drift_table(rule, table, evidence, np.ones(rows), rows)
    return Validation(rule=rule, rows=rows, drift=drift)


def validate_dataset(
    rule: Rule, data: Dataset, prevalence: float | None, against: tuple[Rule, Table] | None
) -> Validation:
    """The other rule comes with the same rows, as it reads them."""
    if rule.was_fitted_on(data):
        raise InputError("These rows fitted the rule, and flatter it. Validation needs new rows.")
    if prevalence is not None:
        prevalence = read_rate("prevalence", prevalence, closed=False)
    evidence, codes = rule.evidence(data.table) if rule.risks else None, _codes(rule, data.table)
    drift = drift_table(rule, data.table, evidence, data.weight, sum(Cases.of(data).sizes))
    parts = _parts(rule, data)
    limits = _limits(rule, data, codes, parts)
    found = Validation(
        rule=rule, rows=len(codes), drift=drift, prevalence=prevalence, limits=limits
    )
    if rule.labels.are_several:
        refuse_unused(
            "with three or more labels", prevalence=bool(prevalence), against=bool(against)
        )
        return replace(found, counts=CallTable.of(codes, data, UNDECIDED in codes, False).counts.T)
    calls = Calls(
        data,
        1.0 * (codes == POSITIVE),
        1.0 * (codes == NEGATIVE),
        rule.scores(data.table),
        prevalence,
    )
    risk = rule.risks(evidence, prevalence) if rule.risks and evidence is not None else None
    return replace(
        found,
        accuracy=calls.table(),
        counts=_counts(data, codes),
        segments=calls.by_part(parts, "segment") if parts else None,
        calibration=None if risk is None else Calibration.of(calls, risk),
        net_benefit=net_benefit(calls, risk),
        comparison=against and _compared(calls, *against),
        roc=roc_table([calls.curve]),
    )


def _codes(rule: Rule, table: Table) -> Indices:
    if isinstance(rule, RandomisedRule):  # One fixed toss for each row, so that a report repeats.
        return (rule.decide(table, 0) > 0).astype(np.intp)
    return rule.call_codes(table)


def _parts(rule: Rule, data: Dataset) -> dict[str, Bools]:
    segments = data.segments
    if segments is None and isinstance(rule, ThresholdRule):
        cuts = without_cuts(rule.score)[1]
        segments = None if cuts is None else Segments.read(cuts.index.name, data.table)
    return {name: segments.codes == k for k, name in enumerate(segments.names)} if segments else {}


def _counts(data: Dataset, codes: Indices) -> pd.DataFrame:
    counts = np.bincount(2 * ((1 - codes) % 3) + ~data.positive, data.cases, 6).reshape(3, 2)
    calls = pd.Index(["positive", "negative", "undecided"], name="call")
    return pd.DataFrame(counts.astype(int), calls, ["cases", "controls"])[: 2 + counts[2].any()]


def _limits(rule: Rule, data: Dataset, codes: Indices, parts: Mapping[str, Bools]) -> pd.DataFrame:
    limits: list[Limit] = list(rule.limits)
    if (bounds := rule.bounds) and not rule.stated:
        caps = (fpr(), bounds.max_fpr), (fnr(), bounds.max_fnr)
        floors = (ppv, bounds.min_ppv), (npv, bounds.min_npv)
        limits += [rate <= cap for rate, cap in caps if cap is not None]
        limits += [
            of(prevalence=bounds.prevalence) >= floor for of, floor in floors if floor is not None
        ]
    whole = [e for e in limits if not any(rows.members for rows in e.quantity.subsets)]
    tables = {"all": checked_limits(limits, data, codes)}
    tables |= {
        name + " (segment)" * (name == "all"): checked_limits(whole, data.take(rows), codes[rows])
        for name, rows in parts.items()
        if whole
    }
    return pd.concat(tables, names=["rows"])


def _compared(calls: Calls, other: Rule, table: Table) -> pd.DataFrame:
    data, codes, rows = calls.data, _codes(other, table), dict[str, Any]()
    if other.labels.are_several or other.was_fitted_on(replace(data, table=table)):
        raise InputError(
            "The second rule must have two labels, and must not be fitted on these rows."
        )
    if not other.labels.encode(data.labels.by_code[1:])[0]:
        raise InputError(f"The second rule's positive label is not {data.labels.pos_label!r}.")
    sides = {
        "sensitivity": (data.positive, calls.positive, codes == POSITIVE),
        "specificity": (~data.positive, calls.negative, codes == NEGATIVE),
    }
    Cases.of(data).require_groups()
    for name, (members, own, rival) in sides.items():
        a, b = (float(np.average(each, weights=data.weight * members)) for each in (own, rival))
        # Halved and moved, a difference is a mean of values in [0, 1] as an area is.
        area = Area.of((1 + a - b) / 2, Cases.of(data), members * (own - rival) / 2)
        rows[name] = a, b, a - b, *(2 * end - 1 for end in area.interval(LEVEL)), area.pvalue(0.5)
    scores: tuple[Floats, Floats] = calls.scores, other.scores(table)
    test = compare_auc(data.positive, *scores, sample_weight=data.given_weight, groups=data.groups)
    rows["auc"] = test.auc_a, test.auc_b, test.difference, *test.interval, test.pvalue
    columns = ["rule", "other", "difference", "low", "high", "pvalue"]
    return pd.DataFrame.from_dict(rows, orient="index", columns=columns).rename_axis("measure")
