"""Decide from cheap features where they suffice, and measure the costly ones only for the rest."""

from __future__ import annotations

import math
from collections.abc import Hashable, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from roc_opt.arrays import Bools, Floats
from roc_opt.classifiers.one_rule import OneRuleClassifier
from roc_opt.classifiers.ratio_models import fit_ratio, is_named
from roc_opt.classifiers.stages import read_stages
from roc_opt.classifiers.zone_fit import ZoneFit
from roc_opt.cuts.division import Division
from roc_opt.cuts.held_out import Scored
from roc_opt.cuts.limits import at_fpr
from roc_opt.cuts.zones import heavy_cases
from roc_opt.data.arguments import read_positive, read_prevalence, read_rate
from roc_opt.data.cells import listed
from roc_opt.data.dataset import Dataset
from roc_opt.data.holdout import hold_out
from roc_opt.data.inputs import Classifier, Label, RandomState, TableLike
from roc_opt.data.labels import Labels
from roc_opt.errors import InputError, MissingValueError
from roc_opt.estimators.limits import Directions
from roc_opt.guarantees.bounds import EVEN_CHANCE, Bounds, Costs, Zone
from roc_opt.guarantees.two_stage import ReferralCurve, StageScores, TwoStageReport
from roc_opt.guarantees.umbrella import least_rows
from roc_opt.rules.digits import printable
from roc_opt.rules.risks import Risks
from roc_opt.rules.scores import Score
from roc_opt.rules.threshold import ThresholdRule
from roc_opt.rules.two_stage import TwoStageRule, corrected_joint, measured_rows


class TwoStageClassifier(OneRuleClassifier[TwoStageRule, TwoStageReport]):
    """A neutral zone on x₁; in it, positive where h₁(x₁, x₂) / h₀(x₁, x₂) > π₀ c_FP / (π₁ c_FN).

    For any zone, that second stage on the joint likelihood ratio has the least expected cost.
    The zone holds that threshold, as a call from its wrong side is worse than referring.
    The thresholds and rates come from held-out scores, as in `NeutralZoneClassifier`. In
    training, stage-two values may be missing if that depends only on the label and on stage one's
    columns. Such rows still serve stage one.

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
        each holds about half the time or more. Bounds that need more rows are refused.
    false_positive_cost, false_negative_cost : float
        c_FP and c_FN.
    referral_cost : float
        The cost of measuring stage two. It enters the expected cost, and changes no threshold.
    estimator : str, classifier or None
        The model of both likelihood ratios, as in `LikelihoodRatio`. None is "auto", and lets
        stage one take two scores, as in `NeutralZoneClassifier`.
    holdout : float or "auto"
        The share of each class that sets the thresholds, as in `NeutralZoneClassifier`.
    kernel : "linear", "additive" or "pairwise"
        The class of the score, as in ``ConstrainedROC``, if no estimator is given.
    monotone : dict, optional
        As in ``ConstrainedROC``.
    pos_label : optional
        The positive label; not needed for 0/1, ±1, booleans, yes/no and true/false.
    random_state : int, RandomState or None
        Seeds the split, the guarantee, and an estimator that has no seed.

    Attributes
    ----------
    rule_ : Rule
        The fitted rule.
    zone_ : Zone
        The first log-likelihood ratios that are referred, from `lower` up to `upper`.
    threshold_ : float
        Stage two says positive above this joint log-likelihood ratio.
    prevalence_ : float
        The prevalence that was used.
    """

    method = "two stages"

    def __init__(
        self,
        first_stage: Hashable | Sequence[Hashable] = None,
        second_stage: Hashable | Sequence[Hashable] = None,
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
        estimator: Classifier | str | None = None,
        holdout: float | str = "auto",
        kernel: str = "linear",
        monotone: Directions = None,
        pos_label: Label = None,
        random_state: RandomState = 0,
    ) -> None:
        self._store(locals())

    @property
    def zone_(self) -> Zone:
        return self.rule_.zone

    @property
    def threshold_(self) -> float:
        return self.rule_.second.threshold

    def refer(self, X: TableLike) -> Bools:
        """Which rows need stage two; (rows,). Only stage one's columns are read."""
        return self.rule_.refer(X)

    def summary(self) -> TwoStageReport:
        """Each stage's rates and the overall ones, with intervals, on the held-out rows."""
        zone = self.zone_
        return self._held_out.report(zone, self.threshold_, self.rule_.costs)

    def referral_curve(
        self,
        X: TableLike | None = None,
        y: ArrayLike | None = None,
        sample_weight: ArrayLike | None = None,
        *,
        counts: ArrayLike | None = None,
    ) -> ReferralCurve:
        """The overall error against the share referred, for zones of every width.

        Parameters
        ----------
        X, y, sample_weight, counts : optional
            New rows; by default those that were held out.
        """
        rule = self.rule_
        if (X is None) != (y is None):
            raise InputError("Give both X and y, or neither.")
        scores = self._held_out
        if X is not None and y is not None:
            scores = rule.stage_scores(rule.read(X, y, sample_weight, counts=counts))
        return scores.referral_curve(self.threshold_, rule.costs)

    def _fit(self, data: Dataset) -> list[TwoStageRule]:
        first, second = read_stages(data.source.header, self.first_stage, self.second_stage)
        self.prevalence_ = read_prevalence(self.prevalence, data.positive, data.weight)
        costs = Costs(
            self.prevalence_,
            read_positive("false_positive_cost", self.false_positive_cost),
            read_positive("false_negative_cost", self.false_negative_cost),
            0.0 if self.referral_cost == 0 else read_positive("referral_cost", self.referral_cost),
        )
        bounds = self._first_bounds()
        named = is_named(self.estimator)
        division = Division.of(
            data.using(first + second), self.holdout, self.delta, named, self.random_state
        )
        data = division.data

        def fit(rows: Dataset) -> TwoStageRule:
            return self.rule_of(
                *self._fit_ratios(rows, first, second), second, costs, bounds, data.labels
            )

        rule = fit(division.fitting_rows)
        own = rule.ratios(data.table)
        unseen = division.unseen(own, lambda rows: fit(rows).ratios(data.table))
        cases = division.held * ~np.isnan(unseen[0])
        held, for_zone = division.pool.held(cases), cases.copy()
        if self.delta is not None and self.max_fpr is not None:
            # The overall FPR depends on the zone, so its guarantee needs negatives of its own.
            sizes = int(held.weight[~held.positive].sum()) // 2, 0
            for_zone[cases > 0] -= hold_out(held, sizes, self.random_state)
        ratio = rule.first.score, own[0], unseen[0]
        found = ZoneFit.of(replace(division, held=for_zone), bounds, *ratio, costs.threshold)
        if self.estimator is None:
            found = found.or_two_ends(data.using(first), self.kernel, self.monotone)
        unseen[0] = np.where(for_zone > 0, found.unseen, unseen[0])
        zoned = replace(rule.first, score=found.score, zone=found.zone, threshold=found.single)
        rule = replace(rule, first=printable(zoned, data))
        first_ratios, joint_ratios = unseen[:, cases > 0]
        scores = replace(
            rule.stage_scores(held, division.role), first=first_ratios, joint=joint_ratios
        )
        self._held_out, threshold = scores, costs.threshold
        if self.max_fpr is not None:
            least = self._threshold_for(self.max_fpr, scores, for_zone[cases > 0], bounds, rule)
            threshold = max(threshold, least)
        settled = np.where(found.zone.decide(unseen[0]) == 0, unseen[1], unseen[0])
        # Unmeasured referrals are no random part of the rows.
        if not np.isnan(settled[cases > 0]).any():
            rule = replace(rule, risks=Risks.of(settled, data))
        measured = data.take(~np.isnan(own[1]))
        return [
            replace(rule, second=printable(replace(rule.second, threshold=threshold), measured))
        ]

    def rule_of(
        self,
        first: Score,
        joint: Score,
        second: list[int],
        costs: Costs,
        bounds: Bounds,
        labels: Labels,
    ) -> TwoStageRule:
        # Its thresholds are yet to be set.
        bounds, everyone = replace(bounds, delta=self.delta), Zone(-math.inf, math.inf)
        return TwoStageRule(
            first=ThresholdRule(score=first, zone=everyone, labels=labels, bounds=bounds),
            second=ThresholdRule(score=joint, labels=labels),
            second_columns=tuple(second),
            costs=costs,
            labels=labels,
            bounds=None if self.max_fpr is None else Bounds(self.max_fpr, delta=self.delta),
            method=self.method,
        )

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

    def _fit_ratios(
        self, data: Dataset, first: list[int], second: list[int]
    ) -> tuple[Score, Score]:
        """Stage one's ratio and the joint one."""

        def ratio(columns: list[int], rows: Bools) -> Score:
            return fit_ratio(self._model, data.take(rows).using(columns), self.random_state)[0]

        header = data.source.header
        measured = measured_rows(header, data.table, second)
        if np.bincount(data.positive, measured).min() == 0:
            raise MissingValueError(
                "Among the rows that fit the scores, one class has none with all the stage-two "
                f"values ({listed([header.titles[j] for j in second])}). Add such rows, or drop a "
                "stage-two column."
            )
        alone, joint = ratio(first, np.ones_like(measured)), ratio(first + second, measured)
        if measured.all():
            return alone, joint
        return alone, corrected_joint(joint, ratio(first, measured), alone)

    def _threshold_for(
        self,
        max_fpr: float,
        scores: StageScores,
        for_zone: Floats,
        bounds: Bounds,
        rule: TwoStageRule,
    ) -> float:
        """The least threshold of stage two that keeps the overall FPR within its bound."""
        settled, delta = scores.settled(rule.zone), bounds.delta or EVEN_CHANCE
        weight = scores.weight - for_zone
        if bounds.delta is None:
            weight = scores.measured_weight(rule.zone)
            weight *= heavy_cases(scores.cases(weight))[0] / (weight @ ~scores.positive)
        if round(float(weight @ ~scores.positive)) < (least := least_rows(max_fpr, delta)):
            needed = least if bounds.delta is None else 2 * least
            raise InputError(f"max_fpr={max_fpr:g} needs {needed:,} held-out negatives; add rows.")
        scored = Scored(scores.positive, weight, settled, settled, rule.second.score.noise(settled))
        if (cut := float(at_fpr(scored, max_fpr, delta=delta))) < np.inf:
            return cut
        raise InputError(
            f"max_fpr={max_fpr:g} is used up by stage one's false positives and by referred "
            "negatives without stage-two values. Lower first_max_fpr, or raise max_fpr."
        )
