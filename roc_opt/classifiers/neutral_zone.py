"""A classifier that may leave a case undecided."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from roc_opt.classifiers.one_rule import PRECOMPUTED, ThresholdClassifier
from roc_opt.classifiers.ratio_models import is_named
from roc_opt.classifiers.zone_fit import ZoneFit
from roc_opt.cuts.division import Division
from roc_opt.data.arguments import Direction, read_choice, read_prevalence
from roc_opt.data.dataset import Dataset
from roc_opt.data.fitted import check_fitted
from roc_opt.data.inputs import Classifier, Label, RandomState
from roc_opt.estimators.limits import Directions
from roc_opt.guarantees.bounds import Bounds, Zone
from roc_opt.guarantees.zone_rates import ZoneReport
from roc_opt.rules.adapter import fit_score
from roc_opt.rules.digits import printable
from roc_opt.rules.named_ratios import MODELS
from roc_opt.rules.risks import Risks
from roc_opt.rules.scores import Score
from roc_opt.rules.threshold import ThresholdRule

if TYPE_CHECKING:
    from matplotlib.axes import Axes


class NeutralZoneClassifier(ThresholdClassifier[ZoneReport]):
    """Negative below u₀, positive from u₁ up, and the least share undecided that the bounds allow.

    The search is exact over all pairs of thresholds, on held-out scores. `decide`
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
        With it, the bounds hold together on new cases with probability 1 − delta. Without it each
        holds about half the time or more. Bounds that need more rows are refused.
    estimator : str, classifier or None
        What gives the score: a model named in `LikelihoodRatio`, any classifier, or
        "precomputed" if X holds scores that were not fitted on these rows. None is "auto", or
        else a score for each end of the zone where folds set the thresholds and show a gain.
    holdout : float or "auto"
        The share of each class that sets the thresholds and does not fit the score. Without
        `delta`, "auto" fits the score to every row, and folds set the thresholds. With it,
        "auto" is a half, and up to 0.8 when a named model has rows to spare. Precomputed and
        frozen scores are cut on every row.
    direction : "higher" or "lower"
        Which precomputed scores, or values of an "isotonic" marker, mean positive.
        With "lower", `scores` are the negatives of precomputed ones.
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
        The thresholds on `scores`: `lower` is u₀ and `upper` is u₁.
    threshold_ : float
        The single threshold, within the zone, that `predict` uses.
    prevalence_ : float or None
        The prevalence that was used.
    holdout_curve_ : RocCurve
        The score's curve on the rows that set the thresholds.
    """

    method = "neutral zone"

    def __init__(
        self,
        *,
        max_fpr: float | None = None,
        max_fnr: float | None = None,
        min_ppv: float | None = None,
        min_npv: float | None = None,
        prevalence: float | str | None = None,
        delta: float | None = None,
        estimator: Classifier | str | None = None,
        holdout: float | str = "auto",
        direction: Direction = "higher",
        kernel: str = "linear",
        monotone: Directions = None,
        pos_label: Label = None,
        random_state: RandomState = 0,
    ) -> None:
        self._store(locals())

    @property
    def zone_(self) -> Zone:
        assert self.rule_.zone is not None
        return self.rule_.zone

    def summary(self) -> ZoneReport:
        """The zone, and its rates with their intervals on the rows that set it."""
        check_fitted(self, "rules_")
        return self._summary

    def plot(self, ax: Axes | None = None) -> Axes:
        """Draw each class's held-out scores, the zone and its rates.

        Parameters
        ----------
        ax : Axes, optional
            Where to draw; new axes by default.
        """
        from roc_opt.plots.zones import plot_zone

        return plot_zone(self.summary(), self.holdout_curve_, ax)

    def _fit(self, data: Dataset) -> list[ThresholdRule]:
        self.prevalence_ = None
        if any(value is not None for value in (self.prevalence, self.min_ppv, self.min_npv)):
            self.prevalence_ = read_prevalence(self.prevalence, data.positive, data.weight)
        bounds = Bounds(
            self.max_fpr, self.max_fnr, self.min_ppv, self.min_npv, self.prevalence_, self.delta
        )
        if isinstance(self.estimator, str):
            read_choice("estimator", self.estimator, [*MODELS, PRECOMPUTED])
        holdout = None if self._is_fitted_score() else self.holdout
        division = Division.of(
            data, holdout, self.delta, is_named(self.estimator), self.random_state
        )
        score, self.estimator_ = self._fit_score(division.fitting_rows)
        table = division.data.table
        own = score(table)
        unseen = division.unseen(own, lambda rows: self._fit_score(rows)[0](table))
        found = ZoneFit.of(division, bounds, score, own, unseen, fitted=not self._is_precomputed)
        if self.estimator is None:
            found = found.or_two_ends(division.data, self.kernel, self.monotone)
        self.estimator_ = self.estimator_ if found.score is score else None
        self.holdout_curve_ = found.curve
        self._summary = ZoneReport.of(
            found.decisions, found.held, found.zone, bounds, division.role
        )
        rule = ThresholdRule(
            score=found.score,
            threshold=found.single,
            zone=found.zone,
            labels=data.labels,
            bounds=bounds,
            method=self.method,
            risks=Risks.of(found.unseen, division.data),
        )
        return [printable(rule, data)]

    def _fit_score(self, rows: Dataset) -> tuple[Score, Any]:
        if self._is_precomputed:
            return self._given_score(rows), None
        if is_named(self.estimator):
            return self._fit_ratio(rows)
        self._refuse_direction()
        return fit_score(self._model, rows, self.random_state)
