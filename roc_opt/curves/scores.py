"""The ROC curve of one score, as its threshold moves."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import expit, logit, ndtri

from roc_opt.arrays import Bools, Floats
from roc_opt.curves.geometry import Span
from roc_opt.curves.roc import RocCurve
from roc_opt.curves.thresholds import halfway, reach
from roc_opt.data.arguments import read_choice, read_rate
from roc_opt.data.dataset import Dataset
from roc_opt.data.inputs import Label
from roc_opt.inference.bands import Band, score_band
from roc_opt.inference.bootstrap import Seed
from roc_opt.inference.delong import placements, variance_of_mean


class Cut(NamedTuple):
    """The rule "score > threshold" and its rates."""

    threshold: float
    fpr: float
    tpr: float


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
        row positive, those that score -inf too.
        """
        finite = self.levels[np.isfinite(self.levels)]
        between = halfway(self.levels[1:], self.levels[:-1], reach(finite[::-1]))
        return np.concatenate([[np.inf], between, [-np.inf]])

    def youden(self) -> Cut:
        """The cut with the greatest TPR − FPR; of equals, the strictest.

        Its rates are optimistic, as it is selected on these rows.
        """
        gain = self.tpr - self.fpr
        best = np.argmax(gain >= gain.max() - 1e-14)
        return Cut(float(self.thresholds[best]), float(self.fpr[best]), float(self.tpr[best]))

    def auc_variance(self) -> float:
        """DeLong's estimate of the variance of the AUC."""
        negatives, positives = self._sizes()
        from_negatives = variance_of_mean(placements(self.tpr), np.diff(self.fpr), negatives)
        return from_negatives + variance_of_mean(placements(self.fpr), np.diff(self.tpr), positives)

    def auc_interval(self, level: float = 0.95, method: str = "delong") -> tuple[float, float]:
        """A confidence interval (low, high) for the AUC.

        Parameters
        ----------
        level : float
            The confidence level.
        method : {"delong", "logit"}
            "delong" is AUC ± z standard errors, cut to [0, 1], as R's pROC gives it. It is too
            short when few pairs are out of order: a small class with a high AUC. "logit" keeps its
            level there. It works on the logit scale, and adds to the variance one imagined row of
            each class that wins half its pairs.
        """
        tail = (1 - read_rate("level", level, closed=False)) / 2
        method = read_choice("method", method, ("delong", "logit"))
        auc, variance, z = self.auc(), self.auc_variance(), -ndtri(tail)
        if method == "delong":
            half = z * np.sqrt(variance)
            return float(max(auc - half, 0.0)), float(min(auc + half, 1.0))
        sizes = np.array(self._sizes())
        if variance < 1e-24:
            # Every pair agrees. Of n disjoint pairs that is unlikely unless this share of all do.
            agree = float(tail ** (1 / sizes.min()))
            return auc * agree, auc * agree + (1 - agree)
        half = z * np.sqrt(variance + np.sum(((auc - 0.5) / sizes) ** 2)) / (auc * (1 - auc))
        return float(expit(logit(auc) - half)), float(expit(logit(auc) + half))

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
        level = read_rate("level", level, closed=False)
        false, true, _, _ = self._counts()
        return score_band(false, true, level, fpr, n_replicates, random_state, n_jobs)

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
        return f"{super()._heading()}; AUC {self.auc():.4f}"


def roc_curve(
    y: ArrayLike,
    scores: ArrayLike,
    *,
    sample_weight: ArrayLike | None = None,
    counts: ArrayLike | None = None,
    pos_label: Label = None,
    name: str | None = None,
    training: bool = False,
) -> ScoreCurve:
    """The ROC curve of scores that you already have, with a point for each distinct score.

    Parameters
    ----------
    y : array of shape (rows,)
        The labels.
    scores : array of shape (rows,)
        Higher means positive; the direction is never guessed. ±inf is allowed. Only equal scores
        are tied.
    sample_weight : array of shape (rows,), optional
        How much each row matters. Its scale changes nothing.
    counts : array of shape (rows,), optional
        For a frequency table: how many cases each row stands for.
    pos_label : optional
        The positive label; not needed for 0/1, ±1, booleans, yes/no and true/false.
    name : str, optional
        Shown in the heading and in a plot's legend.
    training : bool
        Whether the score was fitted on these rows; the curve then has no intervals.
    """
    data = Dataset.of_scores(scores, y, sample_weight, counts=counts, pos_label=pos_label)
    return score_curve(data, data.scores, name, training)


def score_curve(
    data: Dataset, scores: Floats, name: str | None = None, training: bool = False
) -> ScoreCurve:
    if data.given_weight is None and data.counts is None:
        return ScoreCurve(*_count_rows(scores, data.positive), name=name, training=training)
    tally = _add_weights(scores, data.positive, data.weight)
    sizes = None if data.counted else data.sizes
    return ScoreCurve(*tally, counted=sizes is None, sizes=sizes, name=name, training=training)


def _count_rows(scores: Floats, positive: Bools) -> tuple[Floats, NDArray[Any], NDArray[Any]]:
    # Sorting values is several times quicker than sorting indices, so each class is sorted by
    # value. A stable argsort of two sorted runs is then a single merge.
    runs = scores.compress(positive), scores.compress(~positive)
    for run in runs:
        run.sort()
    merged = np.concatenate(runs)
    order = merged.argsort(kind="stable")[::-1]
    ordered, ends = merged[order], np.ones(len(order) + 1, bool)
    np.not_equal(ordered[1:], ordered[:-1], out=ends[1:-1])
    called = np.flatnonzero(ends)
    true = _running_total(order < len(runs[0]))
    if len(called) < len(ends):
        ordered, true = ordered[called[:-1]], true[called]
    return ordered, called - true, true


def _add_weights(scores: Floats, positive: Bools, weight: Floats) -> tuple[Floats, Floats, Floats]:
    if not weight.all():
        kept = weight > 0
        scores, positive, weight = scores[kept], positive[kept], weight[kept]
    order = scores.argsort()[::-1]
    # The sign carries the label, which saves a third random pass over memory.
    ordered, signed = scores[order], np.where(positive, weight, -weight)[order]
    called = np.flatnonzero(np.concatenate([[True], ordered[1:] != ordered[:-1], [True]]))
    true = np.maximum(signed, 0)
    return ordered[called[:-1]], _running_total(true - signed)[called], _running_total(true)[called]


def _running_total(values: NDArray[Any]) -> NDArray[Any]:
    """0, then the cumulative sums."""
    totals = np.zeros(len(values) + 1, np.result_type(values, np.intp))
    np.cumsum(values, out=totals[1:])
    return totals
