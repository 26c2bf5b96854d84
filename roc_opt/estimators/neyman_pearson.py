"""The most sensitive rule whose false-positive rate is guaranteed, and its mirror image."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from roc_opt.arrays import Floats
from roc_opt.curves.display import percent
from roc_opt.curves.roc import RocCurve
from roc_opt.curves.umbrella import least_rows, most_errors, ranked_score
from roc_opt.curves.zone_rates import Report
from roc_opt.data.arguments import read_choice, read_rate
from roc_opt.data.fitted import check_fitted
from roc_opt.data.shapes import take_rows
from roc_opt.errors import InputError
from roc_opt.estimators.holdout import count_cases, hold_out, require_counts
from roc_opt.estimators.one_rule import ThresholdClassifier, is_precomputed, score_table
from roc_opt.estimators.table_score import GivenScore, TableScore

# The fewest cases of the guarded class that are left to fit the score.
LEAST_TO_FIT = 2


class NeymanPearsonClassifier(ThresholdClassifier):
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
        What gives the score; by default ``ConstrainedROC(alphas=[alpha])``. A Pipeline gets X as
        given, and any other classifier gets it encoded and standardised. With "precomputed", X
        holds scores that were not fitted on these rows, and every row is used.
    guarantee : {"fpr", "fnr"}
        "fnr" is the mirror job: the best specificity at a sensitivity of at least 1 − α. Positives
        are then held out.
    holdout : float
        The share of the guarded class to hold out. It is raised to the least number that the
        guarantee needs, and cases that would only make the threshold stricter go to the fit.
    pos_label : optional
        The positive label; not needed for 0/1, ±1, booleans, yes/no and true/false.
    random_state : int, RandomState or None
        Seeds the split, and an estimator that has no seed.

    Attributes
    ----------
    threshold_ : float
        Rows whose `scores` are above it are positive.
    n_holdout_ : int
        The number of cases that were held out.
    rank_ : int
        The threshold is at this held-out score, counted from 1 at the safe end.
    coef_, intercept_ : arrays of shape (1, features) and (1,)
        A linear rule's decision_function, in the user's units; see `feature_names_`.
    """

    def __init__(
        self,
        alpha: float = 0.05,
        delta: float = 0.05,
        estimator: Any = None,
        *,
        guarantee: str = "fpr",
        holdout: float = 0.5,
        pos_label: Any = None,
        random_state: Any = 0,
    ) -> None:
        self.alpha = alpha
        self.delta = delta
        self.estimator = estimator
        self.guarantee = guarantee
        self.holdout = holdout
        self.pos_label = pos_label
        self.random_state = random_state

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Fit the score, and set its threshold on the held-out cases.

        Parameters
        ----------
        X : table of shape (rows, columns)
            Numbers and categories; or scores of shape (rows,) if they are precomputed.
        y : array of shape (rows,)
            The labels.
        sample_weight : array of shape (rows,), optional
            Counts: how many independent cases have each row's values. Other weights are refused.
        """
        alpha = read_rate("alpha", self.alpha, closed=False)
        delta = read_rate("delta", self.delta, closed=False)
        mirrored = read_choice("guarantee", self.guarantee, ("fpr", "fnr")) == "fnr"
        table, positive, weight = self._read(score_table(X, self.estimator), y, sample_weight)
        require_counts(weight)
        guarded = positive if mirrored else ~positive
        size = self._holdout_size(int(count_cases(weight)[guarded].sum()), alpha, delta)
        if is_precomputed(self.estimator):
            held, self._score = weight * guarded, GivenScore()
        else:
            held = hold_out(table, ~guarded, weight, (size, 0), self.random_state)
            score = (_MirroredScore if mirrored else TableScore)(self._base(), self.random_state)
            self._score = score.fit(table, ~guarded, weight - held)
        sign = -1 if mirrored else 1
        scores = sign * self._score(take_rows(table, held > 0))
        self.n_holdout_, self.rank_ = size, size - most_errors(size, alpha, delta)
        # Just past the score, so that rounding cannot lift a whole group of tied cases over it.
        cut = ranked_score(scores, held[held > 0], self.rank_) + self._score.noise(scores)
        with np.errstate(over="ignore"):
            self.threshold_ = float(np.nextafter(-cut, -np.inf)) if mirrored else cut
        return self

    def evaluate(self, X: Any, y: Any, sample_weight: Any = None) -> RocCurve:
        """The rule's FPR and TPR on new rows, with exact intervals, as a curve of one rule.

        Parameters
        ----------
        X, y, sample_weight
            As for `fit`, but rows that it did not see.
        """
        called = self._margin(X) > 0
        positive, weight = self._read_test(y, sample_weight, len(called))
        grid = {"alpha" if self.guarantee == "fpr" else "max_fnr": [self.alpha]}
        return RocCurve.from_decisions(positive, called, weight, name="Neyman-Pearson", grid=grid)

    def summary(self) -> "RuleReport":
        """The guarantee, and the rule as it can be written down."""
        check_fitted(self, "threshold_")
        whole_score = pd.Series({"score": 1.0, "intercept": 0.0})
        table = self.score_terms() if self._score.linear else whole_score
        table.iloc[-1] -= self.threshold_
        heading = (
            f"{self.guarantee.upper()} ≤ {self.alpha:g} with probability "
            f"{percent(1 - self.delta)}, from {self.n_holdout_:,} held-out {self._guarded}.\n"
            f"The rule says {self.pos_label_!r} when these terms add up to more than 0."
        )
        return RuleReport(heading, table.to_frame("coefficient"))

    @property
    def _guarded(self) -> str:
        return "negatives" if self.guarantee == "fpr" else "positives"

    def _base(self) -> Any:
        if self.estimator is not None:
            return self.estimator
        from roc_opt.estimators.constrained import ConstrainedROC

        return ConstrainedROC(alphas=[self.alpha], random_state=self.random_state)

    def _holdout_size(self, available: int, alpha: float, delta: float) -> int:
        share = read_rate("holdout", self.holdout, closed=False)
        needed = least_rows(alpha, delta)
        to_fit = 0 if is_precomputed(self.estimator) else LEAST_TO_FIT
        if available < needed + to_fit:
            more = f" and {to_fit} more to fit the score, {needed + to_fit:,} in all" * bool(to_fit)
            raise InputError(
                f"A guarantee at alpha={alpha:g} and delta={delta:g} needs {needed:,} held-out "
                f"{self._guarded}{more}, but there are {available:,}. Add rows, or raise alpha or "
                "delta."
            )
        if not to_fit:
            return available
        size = min(max(round(share * available), needed), available - to_fit)
        return least_rows(alpha, delta, most_errors(size, alpha, delta))


class _MirroredScore(TableScore):
    """Fitted with the classes swapped, as the mirror job needs, and turned back."""

    def _scores(self, features: Any) -> Floats:
        return -super()._scores(features)

    def _coefficients(self) -> Floats:
        return -super()._coefficients()


@dataclass(frozen=True, eq=False, repr=False)
class RuleReport(Report):
    """A rule's guarantee in words, and a table of its coefficients."""

    heading: str
    table: pd.DataFrame

    def to_frame(self) -> pd.DataFrame:
        """A row a term."""
        return self.table

    def _heading(self) -> str:
        return self.heading

    def _shown(self) -> tuple[str, pd.DataFrame]:
        return self.heading, self.table  # a rule with terms left out is another rule

    def _number(self, value: float) -> str:
        return f"{value:.6g}"  # four decimals would leave one digit of a small coefficient
