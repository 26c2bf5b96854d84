"""Thresholds for the rules of a curve, with an allowance for overfitting.

A fitted score looks better on its training rows than on new ones, so a cut with training FPR α
lets more than α through. The folds show by how much: each row has a score from a rule that did not
see it, and the allowance is how far the cut must rise for α of those scores to pass.
"""

from typing import Any

import numpy as np
from scipy.optimize import isotonic_regression

from roc_opt.arrays import Floats, Indices
from roc_opt.curves.thresholds import threshold_at_fpr
from roc_opt.data.dataset import Dataset
from roc_opt.data.folds import Fold
from roc_opt.data.sample import Sample
from roc_opt.data.shapes import take_rows
from roc_opt.data.weights import effective_rows
from roc_opt.estimators.training import Fit, Solved, Training
from roc_opt.estimators.tuning.choice import Choice, FoldRules
from roc_opt.estimators.wrapped import fit_weighted
from roc_opt.parallel import run_tasks
from roc_opt.rules.adapter import positive_scores


def cut_rules(training: Training, alphas: Floats, solved: Solved, choice: Choice) -> Fit:
    """The solutions' directions, each with the intercept that its α calls for."""
    solutions, cuts = solved[1], np.empty(len(alphas))
    for solution in dict.fromkeys(solutions):
        own = np.flatnonzero([each is solution for each in solutions])
        found = _training_cuts(training, solution.coef, alphas[own])
        if choice.fold_rules is not None:
            found += _allowances(choice.fold_rules, solution.coef, alphas[own])
        cuts[own] = _nested(found, alphas[own])
    return training.fit_of({"alpha": alphas}, solved, -cuts)


def _training_cuts(training: Training, coef: Floats, alphas: Floats) -> Floats:
    """A wild negative that scores high uses up its part of α, but all together at most half."""
    scores, sample = training.scores(coef), training.sample
    if training.wild is None:
        return _cuts(scores, sample, alphas)
    on_all = threshold_at_fpr(scores, sample.positive, training.wild.weight, alphas)
    return np.minimum(on_all, _cuts(sample.X @ coef, sample, alphas / 2))


def _nested(cuts: Floats, alphas: Floats) -> Floats:
    """The nearest cuts of one score that never rise with α."""
    order, nested = np.argsort(alphas), np.empty(len(cuts))
    nested[order] = isotonic_regression(cuts[order], increasing=False).x
    return nested


def cuts_of_classifier(
    classifier: Any, weight: float, training: Training, alphas: Floats
) -> Floats:
    """A flexible classifier's training scores say little, so its held-out scores set the cuts."""
    data = training.data
    cuts = _cuts(positive_scores(classifier, data.table), data, alphas)
    if not training.folds:
        return cuts
    tasks = [(classifier, data, fold, weight, training.random_state) for fold in training.folds]
    scores = run_tasks(_held_out_scores, tasks, training.n_jobs, "folds", training.verbose)
    tested = np.concatenate([test for _, test in training.folds])
    return np.maximum(cuts, _new_row_cuts(np.concatenate(scores), data, tested, alphas))


def _held_out_scores(
    estimator: Any, data: Dataset, fold: Fold, weight: float, random_state: Any
) -> Floats:
    classifier = fit_weighted(estimator, data.take(fold[0]), weight, random_state)
    return positive_scores(classifier, take_rows(data.table, fold[1]))


def _cuts(scores: Floats, sample: Sample | Dataset, alphas: Floats) -> Floats:
    return threshold_at_fpr(scores, sample.positive, sample.weight, alphas)


def _new_row_cuts(
    scores: Floats, sample: Sample | Dataset, rows: Indices, alphas: Floats
) -> Floats:
    """Cuts from held-out scores, whose FPR on yet other rows is about α."""
    positive, weight = sample.positive[rows], sample.weight[rows]
    if not weight @ ~positive:
        return np.full(len(alphas), -np.inf)
    # A cut that passes k of m negatives passes about (k + ½) / m of new ones.
    passed = (alphas - 0.5 / effective_rows(weight[~positive])).clip(min=0)
    return np.where(alphas < 1, threshold_at_fpr(scores, positive, weight, passed), -np.inf)


def _allowances(fold_rules: FoldRules, coef: Floats, alphas: Floats) -> Floats:
    tested, own, unseen = fold_rules.scores_like(coef, float(np.median(alphas)))
    sample = fold_rules.rows.sample
    positive, weight = sample.positive[tested], sample.weight[tested]
    if positive.all():
        return np.zeros(len(alphas))
    needed = _new_row_cuts(unseen, sample, tested, alphas)
    return np.maximum(needed - threshold_at_fpr(own, positive, weight, alphas), 0.0)
