"""The most sensitive rule whose false-positive rate is guaranteed, and its mirror image."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np

from roc_opt.arrays import Floats
from roc_opt.classifiers.one_rule import ThresholdClassifier
from roc_opt.curves.backwards import refuse_backwards
from roc_opt.curves.roc import RocCurve
from roc_opt.curves.scores import score_curve
from roc_opt.cuts.division import Division, segments_of
from roc_opt.data.arguments import Direction, read_choice, read_rate
from roc_opt.data.dataset import Dataset
from roc_opt.data.inputs import Classifier, Label, RandomState
from roc_opt.estimators.constrained import ConstrainedROC
from roc_opt.estimators.limits import Directions, for_other_class
from roc_opt.guarantees.bounds import Bounds
from roc_opt.guarantees.umbrella import most_errors
from roc_opt.rules.adapter import fit_score
from roc_opt.rules.digits import printable
from roc_opt.rules.inspection import check_classifier, is_ours
from roc_opt.rules.printing import RuleReport
from roc_opt.rules.risks import Risks
from roc_opt.rules.scores import Score
from roc_opt.rules.segment_cuts import has_own_cuts, less_cuts
from roc_opt.rules.threshold import ThresholdRule


class NeymanPearsonClassifier(ThresholdClassifier[RocCurve]):
    """The rule "score > threshold" with P(true FPR > α) ≤ δ, for any distribution.

    Some negatives are held out from scaling, tuning and fitting, and the threshold is an order
    statistic of their scores (the umbrella algorithm). At least log δ / log(1 − α) must be held
    out: 59 at the defaults.

    Parameters
    ----------
    alpha : float
        The bound on the rate that `guarantee` names.
    delta : float
        The greatest probability, over the sample and its split, that the bound is broken.
    estimator : classifier, "precomputed" or None
        What gives the score; by default ``ConstrainedROC(alphas=[alpha])``. Our estimators and a
        Pipeline get X as given, and any other classifier gets it encoded and standardised.
        With "precomputed", X holds scores that were not fitted on these rows. Such scores, and
        those of a ``FrozenEstimator``, are cut on every row.
    guarantee : {"fpr", "fnr"}
        "fnr" is the mirror job: the best specificity at a sensitivity of at least 1 − α. Positives
        are then held out.
    holdout : float
        The share of the guarded class to hold out. It is raised to the least number that the
        guarantee needs, and cases that would only make the threshold stricter go to the fit.
    direction : "higher" or "lower"
        Which precomputed scores mean positive. With "lower", `scores` are the negatives of yours.
    kernel : "linear", "additive" or "pairwise"
        The class of the score, as in ``ConstrainedROC``, if no estimator is given.
    monotone : dict, optional
        As in ``ConstrainedROC``.
    thresholds : "one" or "each"
        With ``segments`` in ``fit``: one threshold for them all, or one for each.
    pos_label : optional
        The positive label; not needed for 0/1, ±1, booleans, yes/no and true/false.
    random_state : int, RandomState or None
        Seeds the split, and an estimator that has no seed.

    Attributes
    ----------
    rule_ : Rule
        The fitted rule, with its guarantee.
    threshold_ : float
        Rows whose `scores` are above it are positive.
    n_holdout_ : int
        The number of cases that were held out.
    rank_ : int, or a list with one for each segment
        The threshold is just past this held-out score, counted from 1 at the safe end.
    coef_, intercept_ : arrays of shape (1, features) and (1,)
        A linear rule's decision_function, in the user's units; see `feature_names_`.
    """

    method = "Neyman-Pearson"
    _takes_segments = True

    def __init__(
        self,
        alpha: float = 0.05,
        delta: float = 0.05,
        estimator: Classifier | str | None = None,
        *,
        guarantee: str = "fpr",
        holdout: float = 0.5,
        direction: Direction = "higher",
        kernel: str = "linear",
        monotone: Directions = None,
        thresholds: str = "one",
        pos_label: Label = None,
        random_state: RandomState = 0,
    ) -> None:
        self._store(locals())

    def summary(self) -> RuleReport:
        """The rule as it can be written down, and its guarantee."""
        report = self._report()
        notes = [f"It rests on {self.n_holdout_:,} held-out {self._guarded}."]
        if np.ndim(self.rank_):
            notes.append(f"It holds in all {np.size(self.rank_)} segments at once.")
        return report.noting(notes)

    def _fit(self, data: Dataset) -> list[ThresholdRule]:
        alpha = read_rate("alpha", self.alpha, closed=False)
        delta = read_rate("delta", self.delta, closed=False)
        mirrored = read_choice("guarantee", self.guarantee, ("fpr", "fnr")) == "fnr"
        own_cuts = has_own_cuts(self.thresholds, data.segments)
        holdout = read_rate("holdout", self.holdout, closed=False)
        job, side = (data.mirrored(), -1) if mirrored else (data, 1)
        segments = segments_of(job)
        each = delta / len(segments)  # so that all segments hold at once
        how = None if self._is_fitted_score() else holdout, self._guarded, self.random_state
        division = Division.guarding(job, alpha, each, *how)
        held = division.held * ~job.positive
        if self._is_precomputed:
            score = self._given_score(data)
        else:
            score, self.estimator_ = self._fit_score(division.fitting_rows, alpha, mirrored)
        own = score(data.table)
        if self.estimator is not None:
            shown = np.where(job.positive, data.cases, held)
            refuse_backwards(
                score_curve(data.part(shown), own[shown > 0]), not self._is_precomputed
            )

        def refit(rows: Dataset) -> Floats:
            return side * self._fit_score(rows, alpha, mirrored)[0](data.table)

        cuts = division.guaranteed_cuts(side * own, score.noise(own), refit, alpha, each, own_cuts)
        sizes = [int(held @ rows) for rows in segments]
        ranks = [size - most_errors(size, alpha, each) for size in sizes]
        self.n_holdout_ = sum(sizes)
        self.rank_: int | list[int] = ranks if data.segments else ranks[0]
        threshold = side * float(cuts[0])
        if own_cuts and data.segments:
            score, threshold = less_cuts(score, data.segments, side * cuts), 0.0
        rule = ThresholdRule(
            score=score,
            threshold=threshold,
            labels=data.labels,
            bounds=Bounds.on_one_rate(self.guarantee, alpha, delta),
            method=self.method,
            risks=self._risks(Risks.of(own, data), side),
        )
        return [printable(rule, data)]

    def _risks(self, apparent: Risks | None, side: int) -> Risks | None:
        """Our own estimator's folds calibrate its score, though with fewer of the guarded class."""
        if apparent is None or self._is_fitted_score():
            return apparent
        inner: Risks | None = self.estimator_.rules_[0].risks if is_ours(self.estimator_) else None
        inner = inner and (inner if side > 0 else inner.mirrored()).at(apparent.prevalence)
        return inner and replace(inner, scores=apparent.scores)

    def _fit_score(self, rows: Dataset, alpha: float, mirrored: bool) -> tuple[Score, Any]:
        self._refuse_direction()
        base = self._model
        if self.estimator is None:
            base = ConstrainedROC(
                [alpha], kernel=self.kernel, monotone=self.monotone, random_state=self.random_state
            )
        if self.estimator is not None or self.thresholds == "each":
            rows = replace(rows, segments=None)
        if mirrored:
            check_classifier(base)
            base = for_other_class(base)
        score, fitted = fit_score(base, rows, self.random_state)
        return score.negated() if mirrored else score, fitted

    @property
    def _guarded(self) -> str:
        return "negatives" if self.guarantee == "fpr" else "positives"
