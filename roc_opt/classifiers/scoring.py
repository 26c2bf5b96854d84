"""Log-odds of any class of score, with the values that the training rows would get as new rows."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from roc_opt.arrays import Bools, Floats, Indices
from roc_opt.cuts.calibration import platt
from roc_opt.cuts.division import Division
from roc_opt.cuts.held_out import as_new
from roc_opt.cuts.steps import threshold_at_fpr
from roc_opt.data.arguments import read_choice
from roc_opt.data.dataset import Dataset
from roc_opt.data.folds import DEFAULT_FOLDS, Fold, folded_cases
from roc_opt.data.inputs import RandomState
from roc_opt.data.labels import Labels
from roc_opt.data.weights import as_effective_rows
from roc_opt.errors import InputError
from roc_opt.estimators.constrained import ConstrainedROC
from roc_opt.estimators.cutting import scored_by
from roc_opt.estimators.limits import Directions
from roc_opt.estimators.solving import solve_curve
from roc_opt.estimators.tuning.choice import Choice
from roc_opt.estimators.tuning.tuner import WIDTH, Tuning
from roc_opt.features.additive import ADDITIVE_KERNELS
from roc_opt.rules.adapter import ClassifierScore, fit_score
from roc_opt.rules.inspection import holds_fitted
from roc_opt.rules.scores import Score
from roc_opt.rules.two_ends import TwoEnds, joined
from roc_opt_solvers.losses import Sigmoid

FEWEST_ERRORS = 3
"""A score that is fitted to fewer wrong calls than this would follow their noise."""
YES_OR_NO = Labels(np.array([0, 1]), 1)


@dataclass(frozen=True, eq=False)
class Odds:
    score: Score
    unseen: Floats

    def calibrated(self, data: Dataset, rows: Indices | slice = slice(None)) -> "Odds":
        slope, shift = platt(
            self.unseen[rows], data.positive[rows], as_effective_rows(data.weight[rows])
        )
        scale = "log-odds" if isinstance(rows, slice) else "log-odds near the cut"
        score = replace(self.score.rescaled(slope, shift), scale=scale)
        return Odds(score, slope * self.unseen + shift)


@dataclass(frozen=True, eq=False)
class Scoring:
    """Some independent cases, their folds, and what learns a score from them."""

    data: Dataset
    folds: list[Fold]
    estimator: Any
    kernel: str
    monotone: Directions
    random_state: RandomState

    @classmethod
    def of(
        cls,
        data: Dataset,
        estimator: Any,
        kernel: str,
        monotone: Directions,
        random_state: RandomState,
        columns: list[int] | None = None,
    ) -> Self:
        """The score may read only these ``columns``."""
        read_choice("kernel", kernel, ("linear", *ADDITIVE_KERNELS))
        if estimator is None:
            data, folds = folded_cases(data, DEFAULT_FOLDS, random_state)
        else:  # Copies stay rows, as it may take no weights.
            division = Division.of(data, "auto", None, False, random_state)
            data, folds = division.data, list(division.folds(DEFAULT_FOLDS))
        if sum(len(test) for _, test in folds) < len(data.positive):
            raise InputError(
                "Folds set the calls, so each label needs at least 2 independent rows or groups."
            )
        data = data if columns is None else data.using(columns)
        return cls(data, folds, estimator, kernel, monotone, random_state)

    def about(self, rows: Indices, positive: Bools, weight: Floats) -> "Scoring":
        """For another question, on some of the rows. A row may come twice."""
        data = replace(self.data.take(rows), positive=positive, labels=YES_OR_NO, classes=None)
        data = replace(data, given_weight=None if np.ptp(weight) == 0 else weight / weight.mean())
        folds = [tuple(np.flatnonzero(np.isin(rows, part)) for part in f) for f in self.folds]
        usable = [(a, b) for a, b in folds if len(b) and 0 < positive[a].sum() < len(a)]
        estimator = None if holds_fitted(self.estimator) else self.estimator
        return replace(self, data=data, folds=usable, estimator=estimator, monotone=None)

    @cached_property
    def tuning(self) -> Tuning:
        model = ConstrainedROC(
            kernel=self.kernel, monotone=self.monotone, random_state=self.random_state
        )
        return Tuning.of(model.training_on(self.data, self.folds))

    @cached_property
    def plain(self) -> Odds:
        """That of logistic regression, or of the user's estimator."""
        if self.estimator is None:
            return self._solved(self.tuning, self.tuning.logistic, 0.5).calibrated(self.data)
        score, table = self._fitted(self.data), self.data.table
        folds = [(*fold, self._fitted(self.data.take(fold[0]))(table)) for fold in self.folds]
        unseen = as_new(own := score(table), self.data.positive, folds)
        return Odds(score, np.where(np.isnan(unseen), own, unseen)).calibrated(self.data)

    def focused(self, fpr: float, fnr: float | None = None) -> Odds | None:
        """A score for a cut at this FPR; with ``fnr``, one for a zone between the two.

        Each end is the constrained method's. None if folds show no gain over ``plain``.
        """
        if self.estimator is not None:
            return None
        high = self._end(self.tuning, fpr)
        if fnr is None:
            return high and high.calibrated(self.data)
        low = self._end(self.tuning.mirrored(), fnr, -1.0)
        if high is None and low is None:
            return None
        high, low = (each.calibrated(self.data) if each else self.plain for each in (high, low))
        positive, weight = self.data.positive, self.data.weight
        upper = threshold_at_fpr(high.unseen, positive, weight, max(fpr, 1e-3))
        lower = -threshold_at_fpr(-low.unseen, ~positive, weight, max(fnr, 1e-3))
        if not lower < upper:
            return None
        middle = round(float(lower + upper) / 2, 6)
        score = TwoEnds(high.score, low.score, middle, scale=high.score.scale)
        return Odds(score, joined(high.unseen, low.unseen, middle))

    def _end(self, tuning: Tuning, alpha: float, sign: float = 1.0) -> Odds | None:
        alpha = min(max(alpha, FEWEST_ERRORS / tuning.folds.training.data.sizes[0]), 0.9)
        choice = tuning.for_curve(np.array([alpha]), Sigmoid(WIDTH), True)
        return None if choice.keeps_logistic_fit else self._solved(tuning, choice, alpha, sign)

    @staticmethod
    def _solved(tuning: Tuning, choice: Choice, alpha: float, sign: float = 1.0) -> Odds:
        training = tuning.folds.training
        coef = solve_curve(training, np.array([alpha]), choice)[1][0].coef
        scored = scored_by(training, coef, choice.fold_rules, alpha)
        unseen = np.where(
            scored.tested, scored.own if scored.unseen is None else scored.unseen, scored.own
        )
        return Odds(training.score(sign * coef, 0.0), sign * unseen)

    def _fitted(self, rows: Dataset) -> Score:
        score, fitted = fit_score(self.estimator, rows, self.random_state)
        is_chance = isinstance(score, ClassifierScore) and not hasattr(fitted, "decision_function")
        return replace(score, tempered=True, formula=None) if is_chance else score  # type: ignore[call-arg]
