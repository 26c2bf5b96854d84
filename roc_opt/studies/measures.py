"""What some calls and scores achieve, overall and in parts of the rows, with intervals."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from roc_opt.arrays import Bools, Floats
from roc_opt.curves.scores import ScoreCurve, score_curve
from roc_opt.data.dataset import Dataset
from roc_opt.data.weights import effective_rows
from roc_opt.guarantees.estimates import LEVEL, proportion
from roc_opt.inference.cases import LEAST_GROUPS
from roc_opt.inference.rates import predictive_values
from roc_opt.inference.tally import Tally, predictive_interval, ratio_interval
from roc_opt.studies.sheets import MEASURES

ENDS = ["estimate", "low", "high"]
CURVE_POINTS = 401
UNKNOWN = (np.nan, np.nan, np.nan)

Figure = tuple[float, float, float]


@dataclass(frozen=True, eq=False)
class Calls:
    """Each row's chance of a positive call and of a negative one, and its score."""

    data: Dataset
    positive: Floats
    negative: Floats
    scores: Floats
    prevalence: float | None
    widening: float = 1.0
    """Of every variance, as for rows that folds have tested."""
    copies: Floats | None = None
    """How many of the user's rows each stands for, if not its count."""

    def take(self, rows: Bools) -> "Calls":
        own = {name: getattr(self, name)[rows] for name in ("positive", "negative", "scores")}
        bare = replace(self.data, table=np.empty((len(rows), 0)))
        return replace(self, data=bare.take(rows), copies=None, **own)

    def figures(self) -> dict[str, Figure]:
        """The predictive values are at the prevalence, or else the rows' own."""
        weight, ill = self.data.weight, self.data.positive
        found, missed = (self._share(each, weight * ill) for each in (self.positive, self.negative))
        false, cleared = (self._share(c, weight * ~ill) for c in (self.positive, self.negative))
        figures = {"sensitivity": _figure(found), "specificity": _figure(cleared)}
        figures |= self._areas() if found and false else {}
        for call, value, calls, right, wrong, truth in (
            ("positive", "ppv", self.positive, found, false, ill),
            ("negative", "npv", self.negative, cleared, missed, ~ill),
        ):
            if self.prevalence is None:
                figures[value] = _figure(self._share(truth, weight * calls))
            elif right and wrong:
                prior = self.prevalence if value == "ppv" else 1 - self.prevalence
                ends = predictive_interval(right, wrong, prior, LEVEL)
                figures[value] = _joined(predictive_values(wrong.rate, right.rate, prior)[0], ends)
            if right and wrong:
                top, bottom = (right, wrong) if value == "ppv" else (wrong, right)
                with np.errstate(divide="ignore", invalid="ignore"):
                    ratio = top.rate / bottom.rate
                figures[f"lr_{call}"] = _joined(ratio, ratio_interval(top, bottom, LEVEL))
        if (undecided := 1 - self.positive - self.negative).max() > 1e-9:
            figures["undecided"] = _figure(
                self._share(undecided, at_prevalence(self.data, self.prevalence))
            )
        figures = {name: figures[name] for name in MEASURES if name in figures}
        if self._has_few_groups:
            return {name: (each[0], np.nan, np.nan) for name, each in figures.items()}
        return figures

    def table(self) -> pd.DataFrame:
        table = pd.DataFrame.from_dict(self.figures(), orient="index", columns=ENDS)
        return table.rename_axis("measure")

    def by_part(self, parts: Mapping[str, Bools], name: str) -> pd.DataFrame:
        rows, counts = {}, self.data.cases if self.copies is None else self.copies
        for title, members in parts.items():
            if self.data.weight @ members > 0:
                part = self.take(members)
                sizes = np.bincount(part.data.positive, counts[members], 2).round().astype(int)
                figures = dict.fromkeys(("auc", "average_precision", "ppv", "npv"), UNKNOWN)
                rows[title] = {"cases": sizes[1], "controls": sizes[0]} | flat(
                    figures | part.figures()
                )
        return pd.DataFrame.from_dict(rows, orient="index").rename_axis(name)

    @cached_property
    def curve(self) -> ScoreCurve:
        return score_curve(self.data, self.scores)

    @property
    def _has_few_groups(self) -> bool:
        groups, ill = self.data.groups, self.data.positive
        sizes = [] if groups is None else [len(np.unique(groups[r])) for r in (ill, ~ill)]
        return any(0 < size < LEAST_GROUPS for size in sizes)

    def _share(self, hits: Floats | Bools, base: Floats) -> Tally | None:
        return proportion(self.data, hits, base).widened(self.widening) if base.any() else None

    def _areas(self) -> dict[str, Figure]:
        """Average precision has a proportion's interval over the positives (Boyd and others)."""
        data, curve = self.data, self.curve
        prior = self.prevalence or float(np.average(data.positive, weights=data.weight))
        ppv = predictive_values(curve.fpr[1:], curve.tpr[1:], prior)[0]
        precision = float(np.diff(curve.tpr) @ ppv)
        size = effective_rows(data.weight * data.positive, data.cases, data.groups) / self.widening
        auc: Figure = curve.auc(), np.nan, np.nan
        if not self._has_few_groups and min(data.sizes) >= 2:
            auc = auc[0], *curve.area().widened(self.widening).interval(LEVEL)
        return {"auc": auc, "average_precision": _figure(Tally.of_counts(precision * size, size))}


def flat(figures: Mapping[str, Figure]) -> dict[str, float]:
    return {
        name + end: value
        for name, figure in figures.items()
        for end, value in zip(("", "_low", "_high"), figure, strict=True)
    }


def at_prevalence(data: Dataset, prevalence: float | None) -> Floats:
    """The rows' weights, with the classes in those shares."""
    if prevalence is None:
        return data.weight
    shares = np.array([1 - prevalence, prevalence]) * data.weight.sum()
    totals = np.bincount(data.positive, data.weight, 2)
    return np.asarray(
        data.weight * (shares / np.where(totals, totals, 1))[data.positive.astype(np.intp)]
    )


def roc_table(curves: Sequence[ScoreCurve], widening: float = 1.0) -> pd.DataFrame:
    """The mean curve, with an interval at each FPR that joins the errors of both rates."""
    fpr, rows = np.linspace(0, 1, CURVE_POINTS), []
    for curve in curves:
        tpr = curve.tpr_at(fpr)
        sizes = np.array(curve.sizes or curve.totals) / widening
        (left, right), (low, high) = (
            Tally.of_counts(rate * size, size).interval(LEVEL)
            for rate, size in zip((fpr, tpr), sizes, strict=True)
        )
        down = np.hypot(tpr - low, tpr - np.interp(left, fpr, tpr))
        up = np.hypot(high - tpr, np.interp(right, fpr, tpr) - tpr)
        rows.append([tpr, tpr - down, tpr + up])
    table = dict(zip(("tpr", "low", "high"), np.mean(rows, axis=0).clip(0, 1), strict=True))
    return pd.DataFrame(table, pd.Index(fpr, name="fpr"))


def _figure(tally: Tally | None) -> Figure:
    return UNKNOWN if tally is None else _joined(tally.rate, tally.interval(LEVEL))


def _joined(value: Floats, ends: tuple[Floats, Floats]) -> Figure:
    return float(value[0]), float(ends[0][0]), float(ends[1][0])
