"""What the curve estimators share: reading a table, and using the rules once they are fitted."""

from abc import ABC, abstractmethod
from dataclasses import replace
from inspect import cleandoc
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import BaseEstimator

from roc_opt.arrays import Floats
from roc_opt.curves.roc import RocCurve
from roc_opt.data.features import FeatureMap
from roc_opt.data.fitted import check_fitted
from roc_opt.data.folds import make_folds
from roc_opt.data.labels import read_labels
from roc_opt.data.numbers import read_weights
from roc_opt.data.sample import Sample
from roc_opt.data.shapes import as_table, check_length
from roc_opt.data.table import TableEncoder
from roc_opt.errors import InputError
from roc_opt.estimators.randomised import RandomisedRule
from roc_opt.estimators.rules import LinearRules, Rules
from roc_opt.estimators.scoring import reads_tables_itself
from roc_opt.estimators.training import Training
from roc_opt.estimators.tuning.bandwidth import tune_gamma
from roc_opt.models.penalty import Penalty, read_penalty
from roc_opt.parallel import shared_workers
from roc_opt.problems.formulations import read_settings

SHARED_PARAMETERS = """
    penalty : "auto", Penalty or None
        ``"auto"`` tunes it by cross-validation inside the training rows. None is no penalty.
    kernel : "linear", "rbf", "poly" or callable
        The class of rules. A callable k(A, B) returns the Gram matrix.
    gamma : "auto" or float
        The bandwidth γ of ``"rbf"`` and ``"poly"``; ``"auto"`` tunes it.
    degree : int
        The degree of ``"poly"``.
    standardize : bool
        Whether the model sees columns of mean 0 and variance 1.
    solver : str
        A name from ``available_solvers()``, or ``"auto"``. Tuning always uses the direct backend.
    time_limit : float, optional
        Seconds for the whole fit, of which tuning may take half.
    cv : int, splitter or iterable of (train, test) pairs
        The folds for tuning.
    pos_label : optional
        The positive label, unless the labels are 0/1, ±1, booleans, yes/no or true/false.
    n_jobs : int, optional
        The number of joblib workers. It does not change the result.
    random_state : int, RandomState or None
        Shuffles the folds and draws a kernel's landmarks.
    verbose : bool, optional
        Whether to show progress; by default only on long work in a terminal or notebook.

    Attributes
    ----------
    coef_, intercept_ : arrays of shapes (rules, features) and (rules,)
        The linear rules in the user's own units; above 0 is positive.
    feature_names_ : list of str
        The features of ``coef_``: the columns, with categories as indicators.
    problems_, solutions_ : lists
        Each rule's problem and Solution, on the features that the model saw.
    loss_, penalty_, width_, gamma_
        What the fit used, whether given or tuned.
    cv_results_ : DataFrame or None
        The candidates of the tuning, and their held-out figures.
    train_curve_ : RocCurve
        The rates on the training rows, which are optimistic.
    classes_, pos_label_
        Both labels, and the positive one.
    """


class CurveEstimator(BaseEstimator, ABC):  # type: ignore[misc]
    """One rule for each point of a curve."""

    method: str
    penalty: Any
    kernel: Any
    gamma: Any
    degree: int
    standardize: bool
    solver: str
    time_limit: float | None
    cv: Any
    pos_label: Any
    n_jobs: int | None
    random_state: Any
    verbose: bool | None

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        cls.__doc__ = cleandoc(cls.__doc__ or "").replace("{shared}", cleandoc(SHARED_PARAMETERS))

    def _store(self, arguments: dict[str, Any]) -> None:
        """Keep a constructor's arguments under their own names, as scikit-learn asks."""
        for name in self._get_param_names():
            setattr(self, name, arguments[name])

    @abstractmethod
    def _fit_rules(self, training: Training) -> Rules: ...

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        """Fit one rule for each point of the grid.

        Parameters
        ----------
        X : table of shape (rows, columns)
            An array, a list of rows, or a frame of numbers and categories.
        y : array of shape (rows,)
            Two labels.
        sample_weight : array of shape (rows,), optional
            Makes every mean a weighted mean.
        groups : array of shape (rows,), optional
            Rows of one group, such as a patient, stay on the same side of every fold.
        """
        for name in [name for name in vars(self) if name.endswith("_")]:
            delattr(self, name)
        settings, table = read_settings(self.time_limit), as_table(X)
        positive, self._labels = read_labels(y, self.pos_label)
        check_length("X", len(table), len(positive))
        weight = read_weights(sample_weight, positive)
        tunes_gamma = self.kernel in ("rbf", "poly") and is_auto(self.gamma)
        needs_folds = tunes_gamma or is_auto(self.penalty)
        folds = make_folds(self.cv, positive, groups, self.random_state) if needs_folds else []

        self._encoder: TableEncoder | None = None
        self.gamma_: float | None = None
        self.cv_results_: pd.DataFrame | None = None
        options = folds, self.solver, settings, self.n_jobs, self.verbose, self.random_state
        training = Training(Sample(table, positive, weight), *options)  # type: ignore[arg-type]
        with shared_workers(self.n_jobs):
            if not reads_tables_itself(getattr(self, "estimator", None)):
                training = self._fit_features(training, tunes_gamma)
            self._rules = self._fit_rules(training)
        self.classes_, self.pos_label_ = self._labels.classes, self._labels.pos_label
        self.n_features_in_ = table.shape[1]
        if isinstance(table, pd.DataFrame) and all(isinstance(name, str) for name in table):
            self.feature_names_in_ = np.array(table.columns, dtype=object)
        if isinstance(self._rules, LinearRules):
            self._publish(self._rules)
        self.train_curve_ = self._curve(training.sample, training=True)
        return self

    def decision_function(self, X: Any) -> Floats:
        """Each rule's score for each row, shape (rows, rules); above 0 is positive."""
        features = self._features(X)
        return self._rules.scores(features)

    def predict(self, X: Any) -> NDArray[Any]:
        """Each rule's label for each row, shape (rows, rules)."""
        called = self.decision_function(X) > 0
        return self._labels.decode(called)

    def evaluate(self, X: Any, y: Any, sample_weight: Any = None) -> RocCurve:
        """The FPR and TPR of each rule as it is, in the grid's order.

        Parameters
        ----------
        X, y, sample_weight
            Rows that took no part in the fit, in the form that ``fit`` takes.
        """
        features, positive = self._features(X), self._labels.encode(y)
        if positive.all() or not positive.any():
            raise InputError("y holds only one class; FPR and TPR need both.")
        return self._curve(Sample(features, positive, read_weights(sample_weight, positive)))

    def rules_table(self) -> pd.DataFrame:
        """The linear rules in the user's units, a row each: call positive if the sum is above 0."""
        check_fitted(self, "train_curve_")
        if not hasattr(self, "coef_"):
            raise InputError("Only linear rules have a table of coefficients.")
        ((name, grid),) = self._rules.grid.items()
        values = np.column_stack([self.intercept_, self.coef_])
        return pd.DataFrame(values, pd.Index(grid, name=name), ["intercept", *self.feature_names_])

    def randomised_rule(self, fpr: float, curve: RocCurve | None = None) -> RandomisedRule:
        """The mixture of two rules that reaches the hull of a curve at the given FPR.

        Parameters
        ----------
        fpr : float
        curve : RocCurve, optional
            This estimator's curve on validation rows; by default its training curve.
        """
        check_fitted(self, "train_curve_")
        curve = self.train_curve_ if curve is None else curve
        if len(curve) != len(self.train_curve_):
            raise InputError("curve must have one point for each rule, as evaluate() gives.")
        return RandomisedRule(self, self._labels, curve.mix(fpr), curve.training)

    def _fixed_penalty(self) -> Penalty | None:
        """The penalty that the user gave, or None if it is to be tuned."""
        if is_auto(self.penalty):
            return None
        return read_penalty(self.penalty, "'auto', a Penalty or None")

    def _fit_features(self, training: Training, tunes_gamma: bool) -> Training:
        self._encoder = TableEncoder()
        training = training.on(self._encoder.fit_transform(training.sample.X))
        gamma = None if is_auto(self.gamma) else self.gamma
        self._map = FeatureMap(
            self.standardize, self.kernel, gamma, self.degree, random_state=self.random_state
        )
        if tunes_gamma:
            self._map.gamma = tune_gamma(training, self._map)
        features = self._map.fit_transform(training.sample.X, training.sample.weight)
        self.gamma_, self.feature_names_ = self._map.gamma_, self._encoder.feature_names_
        standardised = bool(self.standardize) and self._map.is_linear
        return replace(training.on(features), standardised=standardised)

    def _publish(self, rules: LinearRules) -> None:
        self.problems_, self.solutions_ = rules.problems, rules.solutions
        first = rules.problems[0]
        self.loss_, self.penalty_, self.width_ = first.loss, first.penalty, first.width
        if self._map.is_linear:
            self.coef_, self.intercept_ = self._map.to_user_units(rules.coef, rules.intercept)

    def _features(self, X: Any) -> Any:
        check_fitted(self, "train_curve_")
        if self._encoder is None:
            return as_table(X)
        return self._map.transform(self._encoder.transform(X))

    def _curve(self, sample: Sample, training: bool = False) -> RocCurve:
        return RocCurve.from_decisions(
            sample.positive,
            self._rules.calls(sample.X),
            sample.weight,
            name=self.method,
            grid=self._rules.grid,
            tpr_bound=self._rules.training_tpr_bound if training else None,
            training=training,
        )


def is_auto(value: Any) -> bool:
    return isinstance(value, str) and value == "auto"
