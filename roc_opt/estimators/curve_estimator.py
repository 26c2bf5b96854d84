"""What the curve estimators share: their options, and the way from a table to its rules."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Mapping
from dataclasses import replace
from inspect import cleandoc
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from roc_opt.arrays import Floats
from roc_opt.curves.roc import RocCurve
from roc_opt.data.arguments import read_choice, read_positive
from roc_opt.data.copies import written_out
from roc_opt.data.dataset import Dataset
from roc_opt.data.folds import Fold, folded_cases
from roc_opt.data.inputs import Classifier, RandomState, Splits, TableLike
from roc_opt.data.labels import Labels
from roc_opt.data.segments import SegmentsLike
from roc_opt.estimators.additive.learning import learn_tables
from roc_opt.estimators.curve_rules import CurveRules
from roc_opt.estimators.limits import Directions, NamedLimits, NamedRows, linear_region
from roc_opt.estimators.training import Fit, Solved, Training
from roc_opt.estimators.tuning.bandwidth import on_kernel
from roc_opt.features.additive import ADDITIVE_KERNELS
from roc_opt.features.kernels import Kernel
from roc_opt.features.pipeline import Features
from roc_opt.guarantees.bounds import Bounds
from roc_opt.models.goals import WeightedRisk
from roc_opt.models.penalty import Penalty, read_penalty
from roc_opt.parallel import shared_workers
from roc_opt.problems.deadlines import after_compiling, read_settings
from roc_opt.rules.adapter import AsGiven
from roc_opt.rules.digits import printable_on_features, printable_tables
from roc_opt.rules.inspection import check_classifier, gets_table, reads_tables_itself
from roc_opt.rules.scores import LinearScore, Score
from roc_opt.rules.segment_cuts import has_own_cuts
from roc_opt.rules.table_score import TableScore
from roc_opt.rules.threshold import ThresholdRule
from roc_opt_solvers.backend import Backend
from roc_opt_solvers.losses import Loss

KERNELS = ("linear", *ADDITIVE_KERNELS, "rbf", "poly")
LIMITS = ("monotone", "bounds", "constraints")

SHARED_PARAMETERS = """
    penalty : "auto", Penalty or None
        ``"auto"`` tunes it by cross-validation inside the training rows. None is no penalty.
    kernel : "linear", "additive", "pairwise", "rbf", "poly" or callable
        The class of rules. ``"additive"`` is a curve for each column, and ``"pairwise"`` adds a few
        pairs of columns; both print as tables. A callable k(A, B) returns the Gram matrix.
    gamma : "auto" or float
        The bandwidth γ of ``"rbf"`` and ``"poly"``; ``"auto"`` tunes it.
    degree : int
        The degree of ``"poly"``.
    monotone : dict, optional
        Such as ``{"age": +1}``: the score never falls, or for −1 never rises, with that column.
    bounds : (lower, upper) or dict, optional
        Bounds on ``coef_``, in your own units: each side None, a number or one for each feature;
        or by name, such as ``{"age": (0, None)}``.
    constraints : row or list of rows, optional
        Linear rows on ``coef_``: a ``scipy.optimize.LinearConstraint``, or by name, such as
        ``({"a": 1, "b": -1}, 0, None)`` for a − b ≥ 0.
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
    rules_ : list of Rule
        One for each point of the grid, to print, save and apply.
    coef_, intercept_ : arrays of shapes (rules, features) and (rules,)
        The linear rules in the user's own units, or the entries of the tables; above 0 is positive.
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
    notes_ : list of str
        What to know about the table: blanks, limits, codes, rare categories.
    classes_, pos_label_
        Both labels, and the positive one.
    """


class CurveEstimator(CurveRules):
    """Fits one rule for each point of a curve. A subclass supplies ``_fit_rules``."""

    estimator: Classifier | None = None
    thresholds = "one"
    loss: str | Loss
    penalty: Penalty | str | None
    kernel: str | Kernel
    gamma: float | str
    degree: int
    monotone: Directions
    bounds: NamedLimits
    constraints: NamedRows
    standardize: bool
    solver: str | Backend
    time_limit: float | None
    cv: Splits
    n_jobs: int | None
    random_state: RandomState
    verbose: bool | None

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        cls.__doc__ = cleandoc(cls.__doc__ or "").replace("{shared}", cleandoc(SHARED_PARAMETERS))

    @abstractmethod
    def _fit_rules(self, training: Training) -> Fit: ...

    def fit(
        self,
        X: TableLike,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        groups: ArrayLike | None = None,
        *,
        counts: ArrayLike | None = None,
        segments: SegmentsLike = None,
    ) -> Self:
        """Fit one rule for each point of the grid.

        Parameters
        ----------
        X : table of shape (rows, columns)
            An array, a list of rows, or a frame of numbers and categories.
        y : array of shape (rows,)
            Two labels.
        sample_weight : array of shape (rows,), optional
            How much each row matters. Its scale changes nothing.
        counts : array of shape (rows,), optional
            For a frequency table: how many cases each row stands for.
        groups : array of shape (rows,), optional
            Rows of one group, such as a patient, stay on the same side of every fold.
        segments : array of shape (rows,), or the name of a column, optional
            Parts of the population, such as age bands. α then holds within each.
        """
        self._begin_fit(segments)
        rows = X, y, sample_weight, groups
        return self.fit_dataset(
            Dataset.read(*rows, counts=counts, segments=segments, pos_label=self.pos_label)
        )

    def _fixed_penalty(self) -> Penalty | None:
        """The penalty that the user gave, or None if it is to be tuned."""
        if is_auto(self.penalty):
            return None
        return read_penalty(self.penalty, "'auto', a Penalty or None")

    def _fit(self, data: Dataset) -> list[ThresholdRule]:
        settings, tunes_gamma = read_settings(self.time_limit), self._check_options()
        own_cuts = has_own_cuts(self.thresholds, data.segments)
        self.gamma_: float | None = None
        self.cv_results_: pd.DataFrame | None = None
        if self._may_compile():
            settings = after_compiling(settings)
        if tunes_gamma or is_auto(self.penalty):
            data, folds = folded_cases(data, self.cv, self.random_state)
        else:
            data, folds = written_out(data), []
        given = AsGiven.of(data)
        options = self.solver, settings, self.n_jobs, self.verbose, self.random_state
        with shared_workers(self.n_jobs):
            tuned = folds if is_auto(self.penalty) else []
            training, encoded = self._on_inputs(Training(data, given, folds, *options))
            fit = self._fit_rules(replace(training, folds=tuned, cuts_each_segment=own_cuts))
        rules, calls = [], []
        for k, (score, values, risks) in enumerate(fit.scores):
            rule = replace(
                self.rule_at(score, fit.grid, k, data.labels), in_sample=fit.in_sample, risks=risks
            )
            if isinstance(score, TableScore):
                rule = printable_tables(rule, data.table, values)
            elif not own_cuts:
                rule = printable_on_features(rule, encoded, values)
            rules.append(rule)
            calls.append(values > 0)
        self.train_curve_ = RocCurve.of_calls(
            data,
            np.transpose(calls),
            name=self.method,
            grid=fit.grid,
            tpr_bound=fit.solved and _proven_tpr(fit.solved),
            training=True,
        )
        if fit.solved is not None:
            self._publish(fit.solved, rules)
        return rules

    def rule_at(
        self, score: Score, grid: Mapping[str, Floats], k: int, labels: Labels
    ) -> ThresholdRule:
        bounds = self._bounds_at(grid, k)
        return ThresholdRule(score=score, labels=labels, bounds=bounds, method=self.method)

    def _bounds_at(self, grid: Mapping[str, Floats], k: int) -> Bounds | None:
        return Bounds(max_fpr=float(grid["alpha"][k])) if "alpha" in grid else None

    def _check_options(self) -> bool:
        """Refuse those that would have no effect, and say whether γ is to be tuned."""
        kernel = "own" if callable(self.kernel) else read_choice("kernel", self.kernel, KERNELS)
        if kernel not in ("rbf", "poly"):
            self._refuse_unused('without kernel="rbf" or "poly"', "gamma")
        if kernel in ADDITIVE_KERNELS:
            self._refuse_unused(f"on {kernel} rules", "bounds", "constraints", "standardize")
        elif kernel != "linear":
            self._refuse_unused("on a kernel's features", *LIMITS)
        if kernel != "poly":
            self._refuse_unused('without kernel="poly"', "degree")
        tunes_gamma = kernel in ("rbf", "poly") and is_auto(self.gamma)
        if not (tunes_gamma or is_auto(self.penalty)):
            self._refuse_unused("when nothing is tuned", "cv")
        if self.estimator is not None:
            check_classifier(self.estimator)
            self._refuse_unused("on your own estimator", "loss", "solver", "time_limit", *LIMITS)
            if reads_tables_itself(self.estimator):
                self._refuse_unused("on a Pipeline, which gets X as given", "kernel", "standardize")
        return tunes_gamma

    def training_on(self, data: Dataset, folds: list[Fold]) -> Training:
        # For a caller that takes the steps of a fit itself, on independent cases.
        options = self.solver, read_settings(None), self.n_jobs, self.verbose, self.random_state
        return self._on_inputs(Training(data, AsGiven.of(data), folds, *options))[0]

    def _on_inputs(self, training: Training) -> tuple[Training, Floats]:
        """The training on what the model sees, and the encoded rows if it sees features of them."""
        data, unencoded = training.data, np.empty((len(training.data.cases), 0))
        if self.kernel == "linear" and gets_table(self.estimator, data):
            return training.on(training.inputs, training.inputs(data.table)), unencoded
        if self.kernel in ADDITIVE_KERNELS:
            how = str(self.kernel), self.monotone, self.random_state, training.settings
            learned = learn_tables(data, *how)
            self.feature_names_ = learned.features.encoding.names
            return training.on_tables(learned), unencoded
        features, encoded = Features.fit(data, self.standardize, not self._counts_errors())
        self.feature_names_ = features.encoding.names
        if self.kernel == "linear":
            region = linear_region(features, data.source, *(getattr(self, each) for each in LIMITS))
            training = replace(training, standardised=bool(self.standardize), region=region)
            if region is None and self._tunes_a_ridge():
                features = features.on_span(encoded)
        else:
            gamma = None if is_auto(self.gamma) else read_positive("gamma", self.gamma)
            plain = training.on(features, encoded)
            features, self.gamma_ = on_kernel(plain, features, self.kernel, gamma, self.degree)
        return training.on_features(features, encoded), encoded

    def _tunes_a_ridge(self) -> bool:
        """Whether the model is our own, with a penalty that favours no column."""
        return self.estimator is None and is_auto(self.penalty) and not self._counts_errors()

    def _may_compile(self) -> bool:
        """Limits on β are met by the hinge's compiled solver, in the tuning too."""
        return any(each is not None for each in (self.bounds, self.constraints, self.monotone))

    def _counts_errors(self) -> bool:
        """The 0/1 loss needs no limits on far values, and its proofs are about linear rules."""
        return self.loss == "zero_one"

    def _publish(self, solved: Solved, rules: list[ThresholdRule]) -> None:
        self.problems_, self.solutions_ = solved
        first = self.problems_[0]
        self.loss_, self.penalty_, self.width_ = first.loss, first.penalty, first.width
        if linear := [each for rule in rules if isinstance(each := rule.score, LinearScore)]:
            self.coef_ = np.array([score.coef for score in linear])
            self.intercept_ = np.array([score.intercept for score in linear])


def _proven_tpr(solved: Solved) -> Floats | None:
    """What the exact methods proved: under the 0/1 loss the objective is 1 − TPR."""
    first = solved[0][0]
    if first.loss != "zero_one" or isinstance(first.statement.goal, WeightedRisk):
        return None
    bounds = np.array([solution.bound for solution in solved[1]], dtype=float)
    return None if np.isnan(bounds).all() else np.minimum(1 - bounds, 1.0)


def is_auto(value: Any) -> bool:
    return isinstance(value, str) and value == "auto"
