"""The most sensitive rule whose false-positive rate is guaranteed, and its mirror image."""

import math
from dataclasses import replace

import numpy as np

from roc_opt.arrays import Bools, Floats
from roc_opt.classifiers.one_rule import ThresholdClassifier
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
from roc_opt.rules.digits import printable
from roc_opt.rules.inspection import check_classifier
from roc_opt.rules.printing import RuleReport
from roc_opt.rules.scores import Score
from roc_opt.rules.segment_cuts import has_own_cuts, less_cuts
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
        With "precomputed", X holds scores that were not fitted on these rows, and all are used.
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
        require_counts(data)
        job = data.mirrored() if mirrored else data
        pool = Pool.of(job, self.random_state, among=~job.positive)
        parts = _parts(job)
        shared = delta / len(parts)  # so that all parts hold at once
        held = np.zeros(len(job.cases))
        for where, rows in parts.items():
            held += self._held(pool, rows, where, alpha, shared)
        if self._is_precomputed:
            score = self._given_score(data)
        else:
            score = self._fit_score(pool, held, alpha, mirrored)
        if self.estimator is not None:
            shown = data.part(np.where(job.positive, data.cases, held))
            refuse_backwards(score_curve(shown, score(shown.table)), not self._is_precomputed)
        side, used = -1 if mirrored else 1, held > 0
        scores, cases = side * score(take_rows(data.table, used)), held[used]
        ranks, cuts = [], np.empty(len(parts))
        for k, rows in enumerate(parts.values()):
            size = int(held[rows].sum())
            ranks.append(size - most_errors(size, alpha, shared))
            cuts[k] = ranked_score(scores[rows[used]], cases[rows[used]], ranks[k])
        self.n_holdout_ = int(held.sum())
        self.rank_: int | list[int] = ranks if data.segments else ranks[0]
        # Just past the score, so that rounding cannot lift a whole group of tied cases over it.
        cuts += score.noise(scores)
        cut = float(cuts.max())
        if own_cuts and data.segments:
            cuts += 8 * np.spacing(np.abs(cuts).max())  # Taking a cut off the score rounds too.
            score, cut = less_cuts(score, data.segments, side * cuts), 0.0
        rule = ThresholdRule(
            score=score,
            threshold=math.nextafter(-cut, -math.inf) if mirrored else cut,
            labels=data.labels,
            bounds=Bounds.on_one_rate(self.guarantee, alpha, delta),
            method=self.method,
        )
        return [printable(rule, data)]

    def _fit_score(self, pool: Pool, held: Floats, alpha: float, mirrored: bool) -> Score:
        self._refuse_direction()
        base, rows = self._model, pool.fitting(held)
        if self.estimator is None:
            base = ConstrainedROC(
                [alpha], kernel=self.kernel, monotone=self.monotone, random_state=self.random_state
            )
        if self.estimator is not None or self.thresholds == "each":
            rows = replace(rows, segments=None)
        if mirrored:
            check_classifier(base)
            base = for_other_class(base)
        score, self.estimator_ = fit_score(base, rows, self.random_state)
        return score.negated() if mirrored else score

    @property
    def _guarded(self) -> str:
        return "negatives" if self.guarantee == "fpr" else "positives"

    def _held(self, pool: Pool, rows: Bools, where: str, alpha: float, delta: float) -> Floats:
        """How many cases of each of these rows, all of the guarded class, set the threshold."""
        available = int(pool.cases[rows].sum())
        share = read_rate("holdout", self.holdout, closed=False)
        needed = least_rows(alpha, delta)
        to_fit = 0 if self._is_precomputed else LEAST_TO_FIT
        if available < needed + to_fit:
            more = f" and {to_fit} more to fit the score, {needed + to_fit:,} in all" * bool(to_fit)
            raise InputError(
                f"A guarantee at alpha={alpha:g} and delta={delta:g}{where} needs {needed:,} "
                f"held-out {self._guarded}{more}, but there are {available:,}{pool.remark}. Add "
                "rows, or raise alpha or delta."
            )
        if not to_fit:
            return pool.cases * rows
        size = min(max(round(share * available), needed), available - to_fit)
        size = least_rows(alpha, delta, most_errors(size, alpha, delta))
        part = replace(pool.counted, counts=pool.cases * (rows | pool.data.positive))
        return hold_out(part, (size, 0), self.random_state)


def _parts(job: Dataset) -> dict[str, Bools]:
    """The guarded rows of each segment, under the words that name it in an error."""
    guarded = ~job.positive
    if job.segments is None:
        return {"": guarded}
    names, members = job.segments.names, job.segments.members(guarded)
    return {
        f" (the share of the segment {name!r})": rows & guarded
        for name, rows in zip(names, members, strict=True)
    }
