"""Whether the constrained method beats the cutoff method on a user's own data."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtr, ndtri
from sklearn.utils import check_random_state

from roc_opt.arrays import Floats
from roc_opt.curves.compare import TprComparison, compare_columns
from roc_opt.data.arguments import read_level, read_rates
from roc_opt.data.dataset import Dataset
from roc_opt.data.folds import Fold
from roc_opt.data.inputs import Label, RandomState, Splits, TableLike
from roc_opt.data.shapes import take_rows
from roc_opt.display import interval_text
from roc_opt.errors import InputError
from roc_opt.estimators.constrained import ConstrainedROC
from roc_opt.estimators.curve_estimator import CurveEstimator
from roc_opt.estimators.cutoff import CutoffROC
from roc_opt.features.kernels import Kernel
from roc_opt.inference.cases import Cases
from roc_opt.parallel import run_tasks
from roc_opt.validation.comparison import USUAL_ALPHAS
from roc_opt.validation.cross_validation import VARIANCE_FACTOR, fit_clone, testing_folds
from roc_opt.validation.richer import advised_kernel, richer_kernels

# An interval that ends below this gain in TPR leaves nothing to look for.
NEGLIGIBLE_GAIN = 0.01
REPLICATES = 2000
# Refitting does not add to the doubt beyond the highest negative, so that starts smaller.
SLOPE = 0.45


@dataclass(frozen=True, eq=False, repr=False)
class MisspecificationCheck(TprComparison):
    """A ``TprComparison`` of the constrained (a) and cutoff (b) methods, with a verdict.

    Attributes
    ----------
    richer : dict of TprComparison
        By ``kernel``, the constrained rules of each richer class against that same cutoff method.
    """

    richer: dict[str, TprComparison] = field(default_factory=dict)

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update({"richer": {}} | state)  # A dict can be no class-level default.

    @property
    def advised_kernel(self) -> str | None:
        """The simplest richer class that clearly gains more, if any does."""
        return advised_kernel(self, self.richer)

    @property
    def misspecified(self) -> bool:
        """Whether the constrained method or a richer class clearly gains. False proves nothing."""
        return self.interval[0] > 0 or self.advised_kernel is not None

    @property
    def verdict(self) -> str:
        """The gain, its interval and what follows from them, in plain words."""
        return self._verdict('kernel="{}"')

    def _verdict(self, option: str) -> str:
        """``option`` is how the reader asks for a kernel."""
        high = self.interval[1]
        if kernel := self.advised_kernel:
            advice = f"use the constrained method with {option.format(kernel)}"
            finding = f"Logistic regression is misspecified here: {advice}."
        elif self.misspecified:
            finding = "Logistic regression is misspecified here: use the constrained method."
        elif high < 0:
            finding = "The cutoff method does better here."
        elif high < NEGLIGIBLE_GAIN:
            finding = "No sign of misspecification: the cutoff method does about as well."
        else:
            finding = "No clear sign of misspecification, though these rows cannot rule it out."
        gains = map(gain_in_words, [self, *self.richer.values()])
        return "\n".join([finding, *gains])

    def _heading(self) -> str:
        return self.verdict


def gain_in_words(comparison: TprComparison) -> str:
    first, second = comparison.names
    gain, *ends = 100 * np.array([comparison.difference, *comparison.interval])
    return (
        f"Mean gain of {first} over {second} at equal FPR: {gain:+.1f} points of TPR "
        f"({interval_text(ends, '+.1f', comparison.level)})."
    )


def check_misspecification(
    X: TableLike,
    y: ArrayLike,
    alphas: ArrayLike = USUAL_ALPHAS,
    cv: Splits = 5,
    *,
    groups: ArrayLike | None = None,
    sample_weight: ArrayLike | None = None,
    counts: ArrayLike | None = None,
    pos_label: Label = None,
    kernel: str | Kernel = "linear",
    level: float = 0.95,
    n_jobs: int | None = None,
    random_state: RandomState = 0,
    verbose: bool | None = None,
) -> MisspecificationCheck:
    """Held-out TPR of the constrained method − that of the cutoff method, averaged over α.

    Where the logistic model is right its score is the best there is, so a gain is evidence that it
    is wrong. Both methods are tuned and fitted on each fold's training rows, and cut at the same
    FPR on its test rows. The interval is a paired bootstrap of the held-out rows, widened by
    √2 for the variation of the fits, and is approximate.

    Parameters
    ----------
    X, y
        As for ``fit``.
    alphas : array of shape (points,)
        The false-positive rates that matter to you.
    cv : int, splitter or iterable of (train, test) pairs
        The folds. No row may be tested twice.
    groups : array of shape (rows,), optional
        Rows of one group stay on the same side of every fold, and are resampled together.
        Each class needs 5.
    sample_weight : array of shape (rows,), optional
        How much each row matters. Its scale changes nothing.
    counts : array of shape (rows,), optional
        For a frequency table: how many cases each row stands for.
    pos_label : optional
        The positive label, unless the labels are 0/1, ±1, booleans, yes/no or true/false.
    kernel : "linear", "additive", "pairwise", "rbf", "poly" or callable
        The class of rules of both methods. Additive and pairwise rules are tried too, if richer.
    level : float
        The level of the intervals.
    n_jobs : int, optional
        The number of joblib workers. It does not change the result.
    random_state : int, RandomState or None
        Seeds the folds, the fits and the bootstrap.
    verbose : bool, optional
        Whether to show progress; by default only on long work in a terminal or notebook.
    """
    alphas, level = read_rates("alphas", alphas), read_level(level)
    data = Dataset.read(X, y, sample_weight, groups, counts=counts, pos_label=pos_label)
    Cases.of(data).require_groups()
    data, folds = testing_folds(data, cv, random_state)
    tested = np.concatenate([test for _, test in folds])
    if np.bincount(tested).max() > 1:
        raise InputError(
            "cv tests some rows more than once, which would make the interval too narrow. Use a "
            "number of folds, or a splitter without repeats such as StratifiedKFold."
        )
    seed = int(check_random_state(random_state).randint(2**31 - 1))
    methods = [
        kind(alphas, kernel=kernel, random_state=seed) for kind in (ConstrainedROC, CutoffROC)
    ]
    richer = richer_kernels(kernel, len(data.source.used))
    methods += [ConstrainedROC(alphas, kernel=each, random_state=seed) for each in richer]
    tasks = [(methods, data, fold) for fold in folds]
    scores = run_tasks(_held_out_scores, tasks, n_jobs, "checking the model", verbose)
    constrained, cutoff, *others = np.concatenate(scores, axis=1)

    def against_cutoff(own: Floats, name: str) -> TprComparison:
        comparison = compare_columns(
            [*own.T, *cutoff.T],
            Cases.of(data).take(tested),
            alphas,
            np.repeat(np.arange(len(folds)), [len(test) for _, test in folds]),
            level,
            names=(name, methods[1].method),
            n_replicates=REPLICATES,
            random_state=seed,
            n_jobs=n_jobs,
            slope=SLOPE,
        )
        return _widened(comparison)

    gains = {k: against_cutoff(own, f"{k} rules") for k, own in zip(richer, others, strict=True)}
    return MisspecificationCheck(
        **vars(against_cutoff(constrained, methods[0].method)), richer=gains
    )


def _widened(comparison: TprComparison) -> TprComparison:
    factor = np.sqrt(VARIANCE_FACTOR)

    def widen(low: Any, high: Any) -> Floats:
        extra = (factor - 1) * (high - low) / 2
        return np.array([low - extra, high + extra]).clip(-1, 1)

    low, high = widen(comparison.low, comparison.high)
    interval = tuple(widen(*comparison.interval).tolist())
    pvalue = float(2 * ndtr(ndtri(comparison.pvalue / 2) / factor))
    changed = {"low": low, "high": high, "interval": interval, "pvalue": pvalue}
    return replace(comparison, **changed)


def _held_out_scores(methods: list[CurveEstimator], data: Dataset, fold: Fold) -> Floats:
    """Shape (methods, test rows, alphas)."""
    train, test = data.take(fold[0]), take_rows(data.table, fold[1])
    return np.array([fit_clone(method, train).scores(test) for method in methods])
