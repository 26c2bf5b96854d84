"""The ROC curve of one score, as its threshold moves."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from roc_opt.arrays import Floats, Indices
from roc_opt.curves.backwards import refuse_backwards
from roc_opt.curves.counting import add_weights, count_rows
from roc_opt.curves.cuts import Cut as Cut  # 0.1.0 pickled it from here.
from roc_opt.curves.cuts import OperatingPoint, YoudenCuts, area_over, best_index, rate_at
from roc_opt.curves.geometry import Span, Stretch
from roc_opt.curves.roc import RocCurve
from roc_opt.cuts.steps import halfway, reach
from roc_opt.data.arguments import Direction, read_choice, read_level, read_rate, read_sign
from roc_opt.data.dataset import Dataset
from roc_opt.data.inputs import Label
from roc_opt.errors import InputError
from roc_opt.inference.areas import Area, placements
from roc_opt.inference.bands import Band, score_band
from roc_opt.inference.bootstrap import Seed
from roc_opt.inference.cases import Cases
from roc_opt.inference.delong import AucComparison, compare_areas, normal_interval
from roc_opt.inference.tally import Tally


class ScoreCurve(RocCurve):
    """The RocCurve of the rules "score > threshold", from (0, 0) to (1, 1); see `roc_curve`.

    Parameters
    ----------
    levels : array of shape (points - 1,)
        The distinct scores, highest first; kept as `levels`.
    false, true : array of shape (points,)
        The weight of the negatives and of the positives in the first 0, 1, 2, ... levels.
    counted, sizes, name, training
        As for RocCurve.
    """

    _sign = 1.0  # the levels are the user's scores times this
    _rows: tuple[Floats, Cases] | None = None  # if the cases are weighted or grouped

    def __init__(
        self,
        levels: Floats,
        false: NDArray[Any],
        true: NDArray[Any],
        *,
        counted: bool = True,
        sizes: tuple[float, float] | None = None,
        name: str | None = None,
        training: bool = False,
    ) -> None:
        totals = float(false[-1]), float(true[-1])
        fpr, tpr = false / totals[0], true / totals[1]
        super().__init__(
            fpr, tpr, name=name, totals=totals, counted=counted, sizes=sizes, training=training
        )
        self.levels = levels

    @cached_property
    def thresholds(self) -> Floats:
        """One a point, falling, each halfway between two neighbouring scores.

        The first is +inf and calls no row positive. The last is -inf and stands for calling every
        row positive, those that score -inf too. With ``direction="lower"`` they rise instead.
        """
        finite = self.levels[np.isfinite(self.levels)]
        between = halfway(self.levels[1:], self.levels[:-1], reach(finite[::-1]))
        return np.asarray(self._sign * np.concatenate([[np.inf], between, [-np.inf]]))

    def youden(self) -> Cut:
        """The cut with the greatest TPR − FPR; of equals, the strictest.

        Its rates are optimistic, as it is selected on these rows; see `youden_cuts`.
        """
        return self._best_cuts()[0]

    def youden_cuts(self, level: float = 0.95) -> YoudenCuts:
        """Every cut with the greatest TPR − FPR, and intervals for that index and its threshold.

        Parameters
        ----------
        level : float
            The confidence level.
        """
        level = read_level(level)
        cuts, (index, plausible) = self._best_cuts(), best_index(*self._tallies(), level)
        return YoudenCuts(cuts, index, self._scores_around(plausible), level)

    def sensitivity_at(self, specificity: float, level: float = 0.95) -> OperatingPoint:
        """The sensitivity at this specificity and the threshold there, each with an interval.

        Parameters
        ----------
        specificity : float
            The share of negatives to call negative, which is 1 − FPR.
        level : float
            The confidence level.
        """
        specificity = read_rate("specificity", specificity)
        level = read_level(level)
        refuse_backwards(self)
        fpr, (false, true) = np.array([1 - specificity]), self._tallies()
        (sensitivity,) = self.tpr_at(fpr).tolist()
        (low, high), plausible = rate_at(false, true, fpr, level)
        cut = self.tpr.searchsorted(self.tpr_at(fpr, interpolate=False))[0]
        return OperatingPoint(
            fixed="specificity",
            sensitivity=sensitivity,
            specificity=specificity,
            interval=(min(low, sensitivity), max(high, sensitivity)),
            cut=self._cut(cut),
            threshold_interval=self._scores_around(np.append(plausible, cut)),
            level=level,
        )

    def specificity_at(self, sensitivity: float, level: float = 0.95) -> OperatingPoint:
        """The specificity at this sensitivity and the threshold there, each with an interval.

        Parameters
        ----------
        sensitivity : float
            The share of positives to call positive, which is the TPR.
        level : float
            The confidence level.
        """
        found = self.mirrored().sensitivity_at(read_rate("sensitivity", sensitivity), level)
        return replace(
            found,
            fixed="sensitivity",
            sensitivity=found.specificity,
            specificity=found.sensitivity,
            cut=self._cut(np.abs(self.fpr + self.tpr - 2 + sum(found.cut[1:])).argmin()),
        )

    def mirrored(self) -> ScoreCurve:
        """The curve with the classes exchanged: specificity against 1 − sensitivity."""
        assert self.totals is not None
        false, true = (1 - self.tpr[::-1]) * self.totals[1], (1 - self.fpr[::-1]) * self.totals[0]
        curve = ScoreCurve(
            -self.levels[::-1],
            false,
            true,
            counted=self.counted,
            sizes=self.sizes and self.sizes[::-1],
            name=self.name,
            training=self.training,
        )
        curve._sign, curve._shortage = -self._sign, self._shortage
        if self._rows is not None:
            scores, cases = self._rows
            curve._rows = -scores, replace(cases, positive=~cases.positive)
        return curve

    def auc_variance(self) -> float:
        """DeLong's estimate of the variance of the AUC."""
        return self.area().variance

    def auc_interval(self, level: float = 0.95, method: str = "beta") -> tuple[float, float]:
        """A confidence interval (low, high) for the AUC.

        Parameters
        ----------
        level : float
            The confidence level.
        method : {"beta", "delong", "logit"}
            "beta" keeps its level however few the cases are. "delong" is AUC ± z standard errors,
            as R's pROC gives it, and is too short for a small class with a high AUC. "logit" is
            that on the logit scale, with one imagined row of each class that wins half its pairs.
        """
        level = read_level(level)
        method, area = read_choice("method", method, ("beta", "delong", "logit")), self.area()
        if method == "delong":
            return normal_interval(area.value, area.variance, level)
        return area.interval(level) if method == "beta" else area.on_logits(self._sizes(), level)

    def partial_auc_interval(
        self,
        max_fpr: float,
        standardize: bool = False,
        *,
        min_fpr: float = 0.0,
        level: float = 0.95,
    ) -> tuple[float, float]:
        """A confidence interval (low, high) for `partial_auc`.

        Parameters
        ----------
        max_fpr, standardize, min_fpr
            As in `partial_auc`.
        level : float
            The confidence level.
        """
        stretch, level = Stretch.read(min_fpr, max_fpr), read_level(level)
        if stretch.width == 1:
            return self.auc_interval(level)
        area, (least, most) = stretch.area(*self._line), area_over(*self._tallies(), stretch, level)
        low, high = (
            stretch.scaled(end, standardize) for end in (min(least, area), max(most, area))
        )
        return low, high

    def compare_unpaired(
        self, other: ScoreCurve, level: float = 0.95, method: str = "beta"
    ) -> AucComparison:
        """A test of whether this curve and one from other cases have the same AUC.

        Parameters
        ----------
        other : ScoreCurve
            It must share no case or group with this one; for the same rows use `compare_auc`.
        level : float
            The level of the interval for the difference.
        method : {"beta", "delong"}
            "beta" joins the two AUCs' own intervals. "delong" is the unpaired test of R's pROC.
        """
        if not isinstance(other, ScoreCurve):
            raise InputError("other must be the curve of a score, as roc_curve(y, scores) gives.")
        level = read_level(level)
        method = read_choice("method", method, ("beta", "delong"))
        rows = sum(self._sizes()), sum(other._sizes())
        return compare_areas(self.area(), other.area(), rows, level, method)

    def band(
        self,
        level: float = 0.95,
        *,
        fpr: ArrayLike | None = None,
        n_replicates: int = 2000,
        random_state: Seed = 0,
        n_jobs: int | None = None,
    ) -> Band:
        """A bootstrap band that holds the score's whole true curve with probability `level`.

        Parameters
        ----------
        level : float
            The confidence level.
        fpr : array of shape (points,), optional
            Where to report the band; by default a fine grid from 0 to 1.
        n_replicates : int
            How many times each class is resampled.
        random_state : int, Generator or None
            The seed.
        n_jobs : int, optional
            joblib's number of workers. The band does not depend on it.
        """
        level = read_level(level)
        sizes = self._sizes() if self._rows is None else self._rows[1].sizes
        return score_band(self._tallies(), sizes, level, fpr, n_replicates, random_state, n_jobs)

    def _cut(self, point: int | np.intp) -> Cut:
        return Cut(float(self.thresholds[point]), float(self.fpr[point]), float(self.tpr[point]))

    def _best_cuts(self) -> tuple[Cut, ...]:
        refuse_backwards(self)
        gain = self.tpr - self.fpr
        return tuple(map(self._cut, np.flatnonzero(gain >= gain.max() - 1e-14)))

    def _scores_around(self, points: Indices) -> tuple[float, float]:
        """The scores between which a threshold makes the calls of one of these points."""
        edges = np.concatenate([[np.inf], self.levels, [-np.inf]])
        low, high = sorted((self._sign * edges[[points.min(), points.max() + 1]]).tolist())
        return low, high

    def _cases(self) -> tuple[Indices, Cases]:
        """The cases behind the curve, and the position of each one's score among the levels."""
        sizes = self._sizes()
        if self._rows is not None:
            return np.unique(-self._rows[0], return_inverse=True)[1], self._rows[1]
        count = np.diff([self.fpr, self.tpr]) * np.array(sizes)[:, None]
        label, level = np.nonzero(count)
        return level, Cases(label == 1, count[label, level], count[label, level])

    def _tallies(self, rows: Indices | slice = slice(None)) -> tuple[Tally, Tally]:
        if self._rows is not None and self._tallied is None:
            level, cases = self._cases()
            self._tallied = cases.running_tallies(level, len(self.levels))
        return super()._tallies(rows)

    def area(self) -> Area:
        level, cases = self._cases()
        won = np.where(cases.positive, -placements(self.fpr)[level], placements(self.tpr)[level])
        return Area.of(self.auc(), cases, won)

    @cached_property
    def _line(self) -> tuple[Floats, Floats]:
        return self.fpr, self.tpr

    @cached_property
    def _span(self) -> Span:
        return Span(0.0, 1.0, 1.0, aimed=False)

    @property
    def _labels(self) -> Mapping[str, NDArray[Any]]:
        return {"threshold": self.thresholds}

    def _heading(self) -> str:
        turned = "; positive below the threshold" * (self._sign < 0)
        return f"{super()._heading()}{turned}; AUC {self.auc():.4f}"


def roc_curve(
    y: ArrayLike,
    scores: ArrayLike,
    *,
    sample_weight: ArrayLike | None = None,
    counts: ArrayLike | None = None,
    groups: ArrayLike | None = None,
    pos_label: Label = None,
    direction: Direction = "higher",
    name: str | None = None,
    training: bool = False,
) -> ScoreCurve:
    """The ROC curve of scores that you already have, with a point for each distinct score.

    Parameters
    ----------
    y : array of shape (rows,)
        The labels.
    scores : array of shape (rows,)
        ±inf is allowed. Only equal scores are tied.
    sample_weight : array of shape (rows,), optional
        How much each row matters. Its scale changes nothing.
    counts : array of shape (rows,), optional
        For a frequency table: how many cases each row stands for.
    groups : array of shape (rows,), optional
        Rows of one group, such as a patient, are not independent; intervals allow for that. They
        need 5 groups with each class.
    pos_label : optional
        The positive label; not needed for 0/1, ±1, booleans, yes/no and true/false.
    direction : "higher" or "lower"
        Which scores mean positive; it is never guessed. Thresholds stay in the scores' own units.
    name : str, optional
        Shown in the heading and in a plot's legend.
    training : bool
        Whether the score was fitted on these rows; the curve then has no intervals.
    """
    sign = read_sign(direction)
    data = Dataset.of_scores(scores, y, sample_weight, groups, counts=counts, pos_label=pos_label)
    curve = score_curve(data, data.scores if sign > 0 else -data.scores, name, training)
    curve._sign = sign
    return curve


def score_curve(
    data: Dataset, scores: Floats, name: str | None = None, training: bool = False
) -> ScoreCurve:
    if data.given_weight is None and data.counts is None:
        tally = count_rows(scores, data.positive)
    else:
        tally = add_weights(scores, data.positive, data.weight)
    if data.groups is None and (data.given_weight is None or data.counted):
        return ScoreCurve(*tally, name=name, training=training)
    sizes, kept = None if data.counted else data.sizes, data.weight > 0
    curve = ScoreCurve(*tally, counted=sizes is None, sizes=sizes, name=name, training=training)
    cases = Cases.of(data).take(kept)
    curve._rows, curve._shortage = (scores[kept], cases), cases.shortage
    return curve
