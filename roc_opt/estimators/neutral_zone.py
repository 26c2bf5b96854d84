"""A classifier that may leave a case undecided."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from roc_opt.arrays import Bools, Floats, Indices
from roc_opt.curves.neutral_zone import Bounds, Zone, best_zone
from roc_opt.curves.scores import ScoreCurve, roc_curve
from roc_opt.curves.zone_rates import ZoneReport, call_shares
from roc_opt.data.arguments import read_choice, read_prevalence, read_rate
from roc_opt.data.fitted import check_fitted
from roc_opt.data.shapes import Table, take_rows
from roc_opt.estimators.holdout import count_cases, hold_out_share, mixed_seed, require_counts
from roc_opt.estimators.likelihood_ratio import MODELS, RatioScore
from roc_opt.estimators.one_rule import (
    ThresholdClassifier,
    describe_rows,
    is_precomputed,
    score_table,
)
from roc_opt.estimators.table_score import PRECOMPUTED, GivenScore, TableScore

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# A named model gains little from more cases of each class than this, for each feature. Thresholds
# go on gaining, so they get the rest, within these limits.
CASES_A_FEATURE, HOLDOUT_RANGE = 100, (0.5, 0.8)


class NeutralZoneClassifier(ThresholdClassifier):
    """Negative below u₀, positive from u₁ up, and the least share undecided that the bounds allow.

    The search is exact over all pairs of thresholds, on rows that did not fit the score. `decide`
    gives the three-way answer. `predict` must give a label, so inside the zone it gives the one
    with the least error; the bounds say nothing about those labels.

    Parameters
    ----------
    max_fpr, max_fnr : float, optional
        Bounds on the wrong calls, as shares of all negatives and of all positives.
    min_ppv, min_npv : float, optional
        Bounds on the shares of positive calls and of negative calls that are right.
    prevalence : float or "sample", optional
        The share of positives where the rule will be used. A bound on PPV or NPV requires it.
    delta : float, optional
        With it, the bounds hold together on new cases with probability 1 − delta. Without it they
        hold on the held-out rows, and on new cases each is about as likely to be missed as met.
    estimator : str, classifier or None
        What gives the score: a model named in `LikelihoodRatio` (by default "auto"), any
        classifier, or "precomputed" if X holds scores that were not fitted on these rows.
    holdout : float or "auto"
        The share of each class that sets the thresholds. "auto" is a half, and up to 0.8 when a
        named model has rows to spare. Precomputed scores use every row.
    pos_label : optional
        The positive label; not needed for 0/1, ±1, booleans, yes/no and true/false.
    random_state : int, RandomState or None
        Seeds the split, the guarantee, and an estimator that has no seed.

    Attributes
    ----------
    zone_ : Zone
        The thresholds on `scores`: `lower` is u₀ and `upper` is u₁.
    threshold_ : float
        The single threshold, within the zone, that `predict` uses.
    prevalence_ : float or None
        The prevalence that was used.
    holdout_curve_ : RocCurve
        The score's curve on the rows that set the thresholds.
    """

    def __init__(
        self,
        *,
        max_fpr: float | None = None,
        max_fnr: float | None = None,
        min_ppv: float | None = None,
        min_npv: float | None = None,
        prevalence: float | str | None = None,
        delta: float | None = None,
        estimator: Any = None,
        holdout: float | str = "auto",
        pos_label: Any = None,
        random_state: Any = 0,
    ) -> None:
        self.max_fpr = max_fpr
        self.max_fnr = max_fnr
        self.min_ppv = min_ppv
        self.min_npv = min_npv
        self.prevalence = prevalence
        self.delta = delta
        self.estimator = estimator
        self.holdout = holdout
        self.pos_label = pos_label
        self.random_state = random_state

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Fit the score on some rows, and the thresholds on the others.

        Parameters
        ----------
        X : table of shape (rows, columns)
            Numbers and categories; or scores of shape (rows,) if they are precomputed.
        y : array of shape (rows,)
            The labels.
        sample_weight : array of shape (rows,), optional
            Whole numbers count independent cases. With `delta`, other weights are refused.
        """
        table, positive, weight = self._read(score_table(X, self.estimator), y, sample_weight)
        self.prevalence_ = None
        if any(value is not None for value in (self.prevalence, self.min_ppv, self.min_npv)):
            self.prevalence_ = read_prevalence(self.prevalence, positive, weight)
        self._bounds = Bounds(
            self.max_fpr, self.max_fnr, self.min_ppv, self.min_npv, self.prevalence_, self.delta
        )
        if self.delta is not None:
            require_counts(weight)
        if is_precomputed(self.estimator):
            self._score, scores = GivenScore(), np.asarray(table)[:, 0]
        else:
            if isinstance(self.estimator, str):
                read_choice("estimator", self.estimator, [*MODELS, PRECOMPUTED])
            named = self.estimator is None or isinstance(self.estimator, str)
            share = holdout_share(self.holdout, named, table, positive, weight)
            held = hold_out_share(table, positive, weight, share, self.random_state)
            score = (RatioScore if named else TableScore)(self.estimator, self.random_state)
            self._score = score.fit(table, positive, weight - held)
            rows = held > 0
            scores, positive, weight = score(take_rows(table, rows)), positive[rows], held[rows]
        self.holdout_curve_, self.zone_, single = fit_zone(
            scores, positive, weight, self._bounds, self._score.noise(scores), self.random_state
        )
        self._summary = self._report(scores, positive, weight, "that set the thresholds")
        self.threshold_ = math.nextafter(single, -math.inf)  # "≥ single", written with ">"
        return self

    def decide(self, X: Any) -> Indices:
        """+1 for positive, −1 for negative and 0 for undecided; (rows,).

        Parameters
        ----------
        X : table of shape (rows, columns)
            The rows to decide, or their scores if they are precomputed.
        """
        scores = self.scores(X)
        return self.zone_.decide(scores)

    def summary(self) -> ZoneReport:
        """The zone and its rates on the rows that set it, where the bounds hold by construction."""
        check_fitted(self, "threshold_")
        return self._summary

    def evaluate(self, X: Any, y: Any, sample_weight: Any = None) -> ZoneReport:
        """The zone and its rates on new rows.

        Parameters
        ----------
        X, y, sample_weight
            As for `fit`, but rows that it did not see.
        """
        scores = self.scores(X)
        positive, weight = self._read_test(y, sample_weight, len(scores))
        return self._report(scores, positive, weight, "given to evaluate()")

    def plot(self, ax: Axes | None = None) -> Axes:
        """Draw each class's held-out scores, the zone and its rates.

        Parameters
        ----------
        ax : Axes, optional
            Where to draw; new axes by default.
        """
        from roc_opt.plots.zones import plot_zone

        return plot_zone(self.summary(), self.holdout_curve_, ax)

    def _report(self, scores: Floats, positive: Bools, weight: Floats, kind: str) -> ZoneReport:
        shares = call_shares(self.zone_.decide(scores), positive, weight)
        rows = describe_rows(positive, weight, kind)
        return ZoneReport(*shares, self.prevalence_ or math.nan, self.zone_, self._bounds, rows)


def holdout_share(
    holdout: Any, named: bool, table: Table, positive: Bools, weight: Floats
) -> float:
    """The share of each class that sets thresholds; `named` says that the model is one of ours."""
    if not isinstance(holdout, str):
        return read_rate("holdout", holdout, closed=False)
    read_choice("holdout", holdout, ["auto"])
    rarer = np.bincount(positive, count_cases(weight)).min()
    spare = 1 - CASES_A_FEATURE * table.shape[1] / rarer if named else 0.0
    return float(np.clip(spare, *HOLDOUT_RANGE))


def fit_zone(
    scores: Floats, positive: Bools, weight: Floats, bounds: Bounds, noise: float, random_state: Any
) -> tuple[ScoreCurve, Zone, float]:
    """The curve of held-out scores, its best zone, and the best single threshold in the zone."""
    curve = roc_curve(positive, scores, sample_weight=None if (weight == 1).all() else weight)
    seed = None if bounds.delta is None else mixed_seed(random_state, curve.fpr, curve.tpr)
    return curve, *best_zone(curve, bounds, noise, seed)
