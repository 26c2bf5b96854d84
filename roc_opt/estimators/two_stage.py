"""Decide from cheap features where they suffice, and measure the costly ones only for the rest."""

import math
from dataclasses import replace
from typing import Any, Self

import numpy as np

from roc_opt.arrays import Bools, Floats
from roc_opt.curves.neutral_zone import Bounds
from roc_opt.curves.thresholds import threshold_at_fpr
from roc_opt.curves.two_stage import Costs, ReferralCurve, StageScores, TwoStageReport
from roc_opt.curves.umbrella import least_rows, ranked_score, umbrella_rank
from roc_opt.data.arguments import read_positive, read_prevalence, read_rate
from roc_opt.data.fitted import check_fitted
from roc_opt.data.shapes import Table, as_table, take_rows
from roc_opt.errors import InputError, MissingValueError
from roc_opt.estimators.holdout import hold_out, hold_out_share, require_counts
from roc_opt.estimators.likelihood_ratio import RatioScore
from roc_opt.estimators.neutral_zone import fit_zone, holdout_share
from roc_opt.estimators.one_rule import TINY, OneRuleClassifier, describe_rows
from roc_opt.estimators.stages import Stages


class TwoStageClassifier(OneRuleClassifier):
    """A neutral zone on x₁; in it, positive where h₁(x₁, x₂) / h₀(x₁, x₂) > π₀ c_FP / (π₁ c_FN).

    For any zone, that second stage on the joint likelihood ratio has the least expected cost.
    Both ratios are fitted on some rows, and the thresholds and rates come from the others.

    Parameters
    ----------
    first_stage : list
        The cheap columns: names for a frame, positions for an array.
    second_stage : list, optional
        The costly columns; by default all the others.
    first_max_fpr, first_max_fnr, first_min_ppv, first_min_npv : float, optional
        Bounds on stage one's calls, as in `NeutralZoneClassifier`. Both kinds of call need one.
    prevalence : float or "sample"
        Required: the share of positives where the rule will be used.
    max_fpr : float, optional
        A bound on the FPR of both stages together. Stage two's threshold is raised to meet it,
        and stage one's FPR is held to it too.
    delta : float, optional
        With it, all the bounds hold together on new cases with probability 1 − delta. Without it
        they hold on the held-out rows.
    false_positive_cost, false_negative_cost : float
        c_FP and c_FN.
    referral_cost : float
        The cost of measuring stage two. It enters the expected cost, and changes no threshold.
    estimator : str, classifier or None
        The model of both likelihood ratios, as in `LikelihoodRatio`; by default "auto".
    holdout : float or "auto"
        The share of each class that sets the thresholds, as in `NeutralZoneClassifier`.
    pos_label : optional
        The positive label; not needed for 0/1, ±1, booleans, yes/no and true/false.
    random_state : int, RandomState or None
        Seeds the split, the guarantee, and an estimator that has no seed.

    Attributes
    ----------
    zone_ : Zone
        The first log-likelihood ratios that are referred, from `lower` up to `upper`.
    threshold_ : float
        Stage two says positive above this joint log-likelihood ratio.
    prevalence_ : float
        The prevalence that was used.
    """

    def __init__(
        self,
        first_stage: Any = None,
        second_stage: Any = None,
        *,
        first_max_fpr: float | None = None,
        first_max_fnr: float | None = None,
        first_min_ppv: float | None = None,
        first_min_npv: float | None = None,
        prevalence: float | str | None = None,
        max_fpr: float | None = None,
        delta: float | None = None,
        false_positive_cost: float = 1.0,
        false_negative_cost: float = 1.0,
        referral_cost: float = 0.0,
        estimator: Any = None,
        holdout: float | str = "auto",
        pos_label: Any = None,
        random_state: Any = 0,
    ) -> None:
        self.first_stage = first_stage
        self.second_stage = second_stage
        self.first_max_fpr = first_max_fpr
        self.first_max_fnr = first_max_fnr
        self.first_min_ppv = first_min_ppv
        self.first_min_npv = first_min_npv
        self.prevalence = prevalence
        self.max_fpr = max_fpr
        self.delta = delta
        self.false_positive_cost = false_positive_cost
        self.false_negative_cost = false_negative_cost
        self.referral_cost = referral_cost
        self.estimator = estimator
        self.holdout = holdout
        self.pos_label = pos_label
        self.random_state = random_state

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Fit both likelihood ratios on some rows, and the thresholds on the others.

        Parameters
        ----------
        X : table of shape (rows, columns)
            Stage-two values may be missing, if that depends only on the label and on stage one's
            columns. Such rows still serve stage one.
        y : array of shape (rows,)
            The labels.
        sample_weight : array of shape (rows,), optional
            Whole numbers count independent cases. With `delta`, other weights are refused.
        """
        table, positive, weight = self._read(X, y, sample_weight)
        self._stages = Stages(table, self.first_stage, self.second_stage)
        self.prevalence_ = read_prevalence(self.prevalence, positive, weight)
        self._costs = Costs(
            self.prevalence_,
            read_positive("false_positive_cost", self.false_positive_cost),
            read_positive("false_negative_cost", self.false_negative_cost),
            0.0 if self.referral_cost == 0 else read_positive("referral_cost", self.referral_cost),
        )
        bounds = self._first_bounds()
        if self.delta is not None:
            require_counts(weight)
        used = self._stages.both(table)
        named = self.estimator is None or isinstance(self.estimator, str)
        share = holdout_share(self.holdout, named, used, positive, weight)
        held = hold_out_share(used, positive, weight, share, self.random_state)
        self._fit_ratios(table, positive, weight - held)
        scores = self._stage_scores(table, positive, held, "that set the thresholds")
        for_zone = scores.weight
        if self.delta is not None and self.max_fpr is not None:
            # The overall FPR depends on the zone, so its guarantee needs negatives of its own.
            sizes = int(scores.weight[~scores.positive].sum()) // 2, 0
            rows = take_rows(used, held > 0)
            for_zone = for_zone - hold_out(
                rows, scores.positive, for_zone, sizes, self.random_state
            )
        noise = self._first.noise(scores.first)
        _, self.zone_, _ = fit_zone(
            scores.first, scores.positive, for_zone, bounds, noise, self.random_state
        )
        threshold = self._costs.threshold
        if self.max_fpr is not None:
            threshold = max(threshold, self._threshold_for(self.max_fpr, scores, for_zone, bounds))
        self._held_out, self.threshold_ = scores, threshold
        return self

    def refer(self, X: Any) -> Bools:
        """Which rows need stage two; (rows,).

        Parameters
        ----------
        X : table of shape (rows, columns)
            Only stage one's columns are read, and a frame needs no others.
        """
        check_fitted(self, "threshold_")
        referred: Bools = self.zone_.decide(self._first(self._stages.first(as_table(X)))) == 0
        return referred

    def summary(self) -> TwoStageReport:
        """Each stage's rates and the overall ones, on the rows that set the thresholds."""
        check_fitted(self, "threshold_")
        return self._held_out.report(self.zone_, self.threshold_, self._costs)

    def evaluate(self, X: Any, y: Any, sample_weight: Any = None) -> TwoStageReport:
        """The same report on new rows.

        Parameters
        ----------
        X, y, sample_weight
            As for `fit`, but rows that it did not see.
        """
        scores = self._test_scores(X, y, sample_weight)
        return scores.report(self.zone_, self.threshold_, self._costs)

    def referral_curve(
        self, X: Any = None, y: Any = None, sample_weight: Any = None
    ) -> ReferralCurve:
        """The overall error against the share referred, for zones of every width.

        Parameters
        ----------
        X, y, sample_weight : optional
            New rows; by default those that were held out.
        """
        check_fitted(self, "threshold_")
        scores = self._held_out if X is None else self._test_scores(X, y, sample_weight)
        return scores.referral_curve(self.threshold_, self._costs)

    def _first_bounds(self) -> Bounds:
        rates = self.first_max_fpr, self.first_max_fnr, self.first_min_ppv, self.first_min_npv
        fpr, fnr, ppv, npv = (rate is not None for rate in rates)
        if not ((fpr or ppv) and (fnr or npv)):
            raise InputError(
                "Bound both kinds of call, or nobody is referred: give first_max_fpr or "
                "first_min_ppv, and first_max_fnr or first_min_npv."
            )
        bounds = Bounds(*rates, self.prevalence_, self.delta, prefix="first_")
        if self.max_fpr is None:
            return bounds
        overall = read_rate("max_fpr", self.max_fpr, closed=False)
        first = overall if bounds.max_fpr is None else min(overall, bounds.max_fpr)
        return replace(bounds, max_fpr=first, delta=bounds.delta and bounds.delta / 2)

    def _fit_ratios(self, table: Table, positive: Bools, weight: Floats) -> None:
        def ratio(columns: Table, rows: Bools) -> RatioScore:
            score = RatioScore(self.estimator, self.random_state)
            return score.fit(take_rows(columns, rows), positive[rows], weight[rows])

        first, measured = self._stages.first(table), self._stages.measured(table)
        if np.bincount(positive, weight * measured).min() == 0:
            raise MissingValueError(
                "Among the rows that fit the scores, one class has none with all the stage-two "
                f"values ({self._stages.second_names}). Add such rows, or drop a stage-two column."
            )
        self._first = ratio(first, np.ones(len(table), bool))
        self._joint = ratio(self._stages.both(table), measured)
        self._first_if_measured = ratio(first, measured) if weight[~measured].any() else None

    def _joint_ratio(self, table: Table, first: Floats) -> Floats:
        joint = self._joint(self._stages.both(table))
        if self._first_if_measured is None:
            return joint
        # The measured rows are a selection, and right only about what x₂ adds to x₁.
        return joint - self._first_if_measured(self._stages.first(table)) + first

    def _stage_scores(
        self, table: Table, positive: Bools, weight: Floats, kind: str
    ) -> StageScores:
        rows = weight > 0
        table, positive, weight = take_rows(table, rows), positive[rows], weight[rows]
        first, measured = self._first(self._stages.first(table)), self._stages.measured(table)
        joint = np.full(len(first), np.nan)
        if measured.any():
            joint[measured] = self._joint_ratio(take_rows(table, measured), first[measured])
        return StageScores(first, joint, positive, weight, describe_rows(positive, weight, kind))

    def _test_scores(self, X: Any, y: Any, sample_weight: Any) -> StageScores:
        check_fitted(self, "threshold_")
        table = as_table(X)
        positive, weight = self._read_test(y, sample_weight, len(table))
        return self._stage_scores(table, positive, weight, "given to evaluate()")

    def _threshold_for(
        self, max_fpr: float, scores: StageScores, for_zone: Floats, bounds: Bounds
    ) -> float:
        """The least threshold of stage two that keeps the overall FPR within its bound."""
        settled = scores.settled(self.zone_)
        if bounds.delta is None:
            weight = scores.measured_weight(self.zone_)
            certain = np.average(settled == np.inf, weights=weight * ~scores.positive)
            if certain <= max_fpr or math.isclose(certain, max_fpr):
                return threshold_at_fpr(settled, scores.positive, weight, max_fpr)
        else:
            own = scores.weight - for_zone
            rank = umbrella_rank(int(own.sum()), max_fpr, bounds.delta)
            if rank is None:
                raise InputError(
                    f"A guarantee of max_fpr={max_fpr:g} needs "
                    f"{2 * least_rows(max_fpr, bounds.delta):,} held-out negatives; add rows."
                )
            if (cut := ranked_score(settled, own, rank)) < np.inf:
                return cut + self._joint.noise(settled)
        raise InputError(
            f"max_fpr={max_fpr:g} is used up by stage one's false positives and by referred "
            "negatives without stage-two values. Lower first_max_fpr, or raise max_fpr."
        )

    def _margin(self, X: Any) -> Floats:
        check_fitted(self, "threshold_")
        table = as_table(X)
        first = self._first(self._stages.first(table))
        calls = self.zone_.decide(first)
        # Stage one's calls are ranked by their own ratio, but keep their side of the threshold.
        margin = np.copysign(np.maximum(calls * (first - self.threshold_), TINY), calls)
        if (referred := calls == 0).any():
            self._stages.require_measured(table, referred)
            joint = self._joint_ratio(take_rows(table, referred), first[referred])
            margin[referred] = joint - self.threshold_
        return np.asarray(margin, np.float64)
