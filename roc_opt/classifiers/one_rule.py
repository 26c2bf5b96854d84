"""What the classifiers with a single rule share."""

from __future__ import annotations

from typing import Any, Generic, Self, TypeVar

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from sklearn.base import ClassifierMixin
from sklearn.utils.validation import column_or_1d

from roc_opt.arrays import Floats, Indices
from roc_opt.classifiers.ratio_models import RuleClass, fit_ratio
from roc_opt.curves.backwards import refuse_backwards
from roc_opt.curves.scores import score_curve
from roc_opt.data.arguments import Direction, read_sign
from roc_opt.data.dataset import Dataset
from roc_opt.data.fitted import check_fitted
from roc_opt.data.inputs import RandomState, TableLike
from roc_opt.data.labels import Labels
from roc_opt.data.numbers import read_scores
from roc_opt.data.segments import SegmentsLike
from roc_opt.data.shapes import check_order
from roc_opt.errors import InputError
from roc_opt.estimators.base import Estimator
from roc_opt.estimators.limits import Directions
from roc_opt.rules.adapter import ClassifierScore, decision_values, orientation
from roc_opt.rules.inspection import is_frozen
from roc_opt.rules.printing import RuleReport
from roc_opt.rules.rule import Rule
from roc_opt.rules.scores import FormulaScore, GivenScore, LinearScore, Score
from roc_opt.rules.threshold import ThresholdRule

PRECOMPUTED = "precomputed"

OwnRule = TypeVar("OwnRule", bound=Rule)
OwnRates = TypeVar("OwnRates")


class OneRuleClassifier(ClassifierMixin, Estimator, Generic[OwnRule, OwnRates]):  # type: ignore[misc]
    """A binary scikit-learn classifier for which either label may be the positive one."""

    estimator: Any
    kernel: str
    monotone: Directions

    @property
    def rule_(self) -> OwnRule:
        """The fitted ``Rule``, to print, save and apply."""
        check_fitted(self, "rules_")
        rule: OwnRule = self.rules_[0]
        return rule

    def fit(
        self,
        X: TableLike,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        *,
        counts: ArrayLike | None = None,
        groups: ArrayLike | None = None,
        segments: SegmentsLike = None,
    ) -> Self:
        """Fit the rule.

        Parameters
        ----------
        X : table of shape (rows, columns)
            Numbers and categories; or scores of shape (rows,) if they are precomputed.
        y : array of shape (rows,)
            The labels.
        sample_weight : array of shape (rows,), optional
            How much each row matters. Its scale changes nothing. A guarantee refuses it.
        counts : array of shape (rows,), optional
            For a frequency table: how many cases each row stands for.
        groups : array of shape (rows,), optional
            Rows of one group, such as a patient, are held out together, and one of them at random
            sets thresholds. Bounds are then about one row of a new group.
        segments : array of shape (rows,), or the name of a column, optional
            For ``NeymanPearsonClassifier``: parts of the population, in all of which the guarantee
            holds at once.
        """
        self._begin_fit(segments)
        if isinstance(y, np.ndarray) and y.shape[1:] == (1,):
            y = column_or_1d(y, warn=True)  # as every scikit-learn classifier does
        if self._is_precomputed:
            check_order(X=X, y=y)
            name = X.columns[0] if isinstance(X, pd.DataFrame) else getattr(X, "name", None)
            scores = read_scores(X, name="X (precomputed scores)")
            X = pd.DataFrame({"score" if name is None else name: scores}, copy=False)
        elif isinstance(X, np.ndarray | pd.Series) and X.ndim == 1 and X.dtype.kind == "f":
            raise InputError(
                f'X has one dimension. If it holds scores, pass estimator="{PRECOMPUTED}". Reshape '
                "your data with X.reshape(-1, 1) or frame[[name]] to fit a score to one column."
            )
        rows = X, y, sample_weight, groups
        about: dict[str, Any] = {"pos_label": self.pos_label, "labels": self._labels_of(y)}
        return self.fit_dataset(Dataset.read(*rows, counts=counts, segments=segments, **about))

    def _labels_of(self, y: ArrayLike) -> Labels | None:
        """For a classifier that takes more than two."""
        return None

    def scores(self, X: TableLike) -> Floats:
        """What the thresholds apply to; higher means positive, whichever label that is."""
        return self.rule_.scores(X)

    def decide(self, X: TableLike) -> Indices:
        """+1 for positive, −1 for negative and 0 for undecided; (rows,)."""
        return self.rule_.decide(X)

    def predict(self, X: TableLike) -> NDArray[Any]:
        """The label of each row, in the values that y had; (rows,)."""
        return self.rule_.predict(X)

    def score(self, X: TableLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> float:
        """The share of rows whose class ``predict`` gets right."""
        right = self.rule_.labels.encode(y) == (self.rule_.margins(X) > 0)
        return float(np.average(right, weights=sample_weight))  # type: ignore[arg-type]

    def decision_function(self, X: TableLike) -> Floats:
        """Above 0 for ``classes_[1]`` and below for ``classes_[0]``, whichever is positive."""
        return decision_values(self.rule_.margins(X), self.rule_.labels)

    def evaluate(
        self,
        X: TableLike,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        *,
        counts: ArrayLike | None = None,
        groups: ArrayLike | None = None,
    ) -> OwnRates:
        """The rule's rates on new rows.

        Parameters
        ----------
        X, y, sample_weight, counts, groups
            Rows that took no part in the fit, in the form that ``fit`` takes.
        """
        return self.rule_.evaluate(X, y, sample_weight, counts=counts, groups=groups)  # type: ignore[return-value]

    @property
    def _model(self) -> Any:
        """What gives the score: the estimator, or else the class of rules that was asked for."""
        if not (self.estimator is None or self.estimator == "auto"):
            self._refuse_unused("beside estimator", "kernel", "monotone")
        elif self.kernel != "linear" or self.monotone:
            return RuleClass(self.kernel, self.monotone)
        return self.estimator

    @property
    def _is_precomputed(self) -> bool:
        return isinstance(self.estimator, str) and self.estimator == PRECOMPUTED

    def _is_fitted_score(self) -> bool:
        """Whether the score learns nothing from these rows, and so gives up none of them."""
        is_fitted = self._is_precomputed or is_frozen(self.estimator)
        if is_fitted:
            self._refuse_unused("on a precomputed or frozen score, which uses every row", "holdout")
        return is_fitted

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        tags.classifier_tags.poor_score = True  # accuracy is not what these rules aim at
        tags.input_tags.string = True
        return tags


class ThresholdClassifier(OneRuleClassifier[ThresholdRule, OwnRates]):
    """The rule "score > threshold_"."""

    estimator_: Any
    direction: Direction
    random_state: RandomState

    @property
    def threshold_(self) -> float:
        # Unlike a plain float, this is not rounded when it meets scores in single precision.
        return np.float64(self.rule_.threshold)

    def score_terms(self) -> pd.Series[float]:
        """A linear score's coefficients in the user's units, then its intercept.

        They add up to `scores`. `coef_` differs: as in scikit-learn it points to ``classes_[1]``.
        """
        if self._linear_score is None:
            raise InputError("This score is not linear in the columns, so it has no coefficients.")
        return self._linear_score.terms()

    @property
    def feature_names_(self) -> list[str] | None:
        """The names of the encoded features; None for a Pipeline or precomputed scores."""
        score = self.rule_.score
        encoding = getattr(
            score.inputs if isinstance(score, ClassifierScore) else score, "encoding", None
        )
        return None if encoding is None or isinstance(score, GivenScore) else encoding.names

    @property
    def coef_(self) -> Floats:
        """(1, features), in the user's units: decision_function is ``X coef_ᵀ + intercept_``."""
        return self._towards_second_class()[None, 1:]

    @property
    def intercept_(self) -> Floats:
        """(1,), with the threshold taken in."""
        return self._towards_second_class()[:1]

    def _given_score(self, data: Dataset) -> Score:
        """Precomputed scores, turned so that higher means positive."""
        self._refuse_unused("on precomputed scores", "kernel", "monotone")
        self.estimator_, score = None, GivenScore.of(data.source.header)
        return score if read_sign(self.direction) > 0 else score.negated()

    def _fit_ratio(self, data: Dataset) -> tuple[Score, Any]:
        """A likelihood ratio, and the model behind it."""
        if self.estimator != "isotonic":
            self._refuse_direction()
            return fit_ratio(self._model, data, self.random_state)
        # A ratio that falls is the other class's ratio that rises.
        sign = read_sign(self.direction)
        rows = data if sign > 0 else data.mirrored()
        score, model = fit_ratio(self._model, rows, self.random_state)
        if isinstance(score, FormulaScore):
            refuse_backwards(score_curve(rows, score.encoding(rows.table)[:, 0]))
        return score if sign > 0 else score.negated(), model

    def _refuse_direction(self) -> None:
        self._refuse_unused("on a fitted score, which finds its own direction", "direction")

    def _towards_second_class(self) -> Floats:
        if self._linear_score is None:
            raise AttributeError(
                "Only a linear score, outside a Pipeline, has coef_ and intercept_."
            )
        return np.asarray(orientation(self.rule_.labels) * self.rules_table().iloc[0])

    @property
    def _linear_score(self) -> LinearScore | None:
        return None if isinstance(self.rule_.score, GivenScore) else self.rule_.score.linear

    def _report(self) -> RuleReport:
        terms = pd.Series({"score": read_sign(self.direction), "intercept": 0.0})
        terms = terms if self._linear_score is None else self.score_terms()
        terms.iloc[-1] -= self.threshold_
        return RuleReport(repr(self.rule_), terms.to_frame("coefficient"))
