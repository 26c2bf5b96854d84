"""The most sensitive rule whose false-positive rate is guaranteed, and its mirror image."""

import math

import numpy as np

from roc_opt.classifiers.one_rule import RuleReport, ThresholdClassifier, printable
from roc_opt.curves.backwards import refuse_backwards
from roc_opt.curves.roc import RocCurve
from roc_opt.curves.scores import score_curve
from roc_opt.data.arguments import read_choice, read_rate
from roc_opt.data.dataset import Dataset
from roc_opt.data.direction import Direction
from roc_opt.data.holdout import hold_out, require_counts
from roc_opt.data.inputs import Classifier, Label, RandomState
from roc_opt.data.pool import Pool
from roc_opt.data.shapes import take_rows
from roc_opt.errors import InputError
from roc_opt.estimators.constrained import ConstrainedROC
from roc_opt.estimators.limits import Directions, for_other_class
from roc_opt.guarantees.bounds import Bounds
from roc_opt.guarantees.umbrella import least_rows, most_errors, ranked_score
from roc_opt.rules.adapter import fit_score
from roc_opt.rules.scores import Score
from roc_opt.rules.threshold import ThresholdRule

# The fewest cases of the guarded class that are left to fit the score.
LEAST_TO_FIT = 2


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
        With "precomputed", X
        holds scores that were not fitted on these rows, and every row is used.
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
    rank_ : int
        The threshold is at this held-out score, counted from 1 at the safe end.
    coef_, intercept_ : arrays of shape (1, features) and (1,)
        A linear rule's decision_function, in the user's units; see `feature_names_`.
    """

    method = "Neyman-Pearson"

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
        pos_label: Label = None,
        random_state: RandomState = 0,
    ) -> None:
        self._store(locals())

    def summary(self) -> RuleReport:
        """The rule as it can be written down, and its guarantee."""
        report = self._report()
        return report.noting([f"It rests on {self.n_holdout_:,} held-out {self._guarded}."])

    def _fit(self, data: Dataset) -> list[ThresholdRule]:
        alpha = read_rate("alpha", self.alpha, closed=False)
        delta = read_rate("delta", self.delta, closed=False)
        mirrored = read_choice("guarantee", self.guarantee, ("fpr", "fnr")) == "fnr"
        require_counts(data)
        job = data.mirrored() if mirrored else data
        pool = Pool.of(job, self.random_state, among=~job.positive)
        score: Score
        if self._is_precomputed:
            held, score = pool.cases * ~job.positive, self._given_score(data)
            size = self._holdout_size(pool, alpha, delta)
        else:
            self._refuse_direction()
            size = self._holdout_size(pool, alpha, delta)
            held, base = hold_out(pool.counted, (size, 0), self.random_state), self._model
            if self.estimator is None:
                base = ConstrainedROC(
                    [alpha],
                    kernel=self.kernel,
                    monotone=self.monotone,
                    random_state=self.random_state,
                )
            if mirrored and hasattr(base, "get_params") and not isinstance(base, type):
                base = for_other_class(base)
            score, self.estimator_ = fit_score(base, pool.fitting(held), self.random_state)
            score = score.negated() if mirrored else score
        if self.estimator is not None:
            rows = data.part(np.where(job.positive, data.cases, held))
            refuse_backwards(score_curve(rows, score(rows.table)), not self._is_precomputed)
        scores = (-1 if mirrored else 1) * score(take_rows(data.table, held > 0))
        self.n_holdout_, self.rank_ = size, size - most_errors(size, alpha, delta)
        # Just past the score, so that rounding cannot lift a whole group of tied cases over it.
        cut = ranked_score(scores, held[held > 0], self.rank_) + score.noise(scores)
        rule = ThresholdRule(
            score=score,
            threshold=math.nextafter(-cut, -math.inf) if mirrored else cut,
            labels=data.labels,
            bounds=Bounds(None if mirrored else alpha, alpha if mirrored else None, delta=delta),
            method=self.method,
        )
        return [printable(rule, data)]

    @property
    def _guarded(self) -> str:
        return "negatives" if self.guarantee == "fpr" else "positives"

    def _holdout_size(self, pool: Pool, alpha: float, delta: float) -> int:
        available = int(pool.cases[~pool.data.positive].sum())
        share = read_rate("holdout", self.holdout, closed=False)
        needed = least_rows(alpha, delta)
        to_fit = 0 if self._is_precomputed else LEAST_TO_FIT
        if available < needed + to_fit:
            more = f" and {to_fit} more to fit the score, {needed + to_fit:,} in all" * bool(to_fit)
            raise InputError(
                f"A guarantee at alpha={alpha:g} and delta={delta:g} needs {needed:,} held-out "
                f"{self._guarded}{more}, but there are {available:,}{pool.remark}. Add rows, or "
                "raise alpha or delta."
            )
        if not to_fit:
            return available
        size = min(max(round(share * available), needed), available - to_fit)
        return least_rows(alpha, delta, most_errors(size, alpha, delta))
