"""A score for each of three or more labels, whose softmax gives their chances."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.linalg import solve_triangular
from scipy.optimize import minimize
from scipy.special import log_softmax

from roc_opt.arrays import Floats, Indices
from roc_opt.classifiers.scoring import Odds, Scoring
from roc_opt.data.dataset import Dataset
from roc_opt.data.weights import effective_rows
from roc_opt.errors import InputError
from roc_opt.rules.adapter import ClassifierScore, fit_classifier, fit_with, fresh, inputs_for
from roc_opt.rules.inspection import check_classifier, holds_fitted


def label_odds(scoring: Scoring) -> list[Odds]:
    data = scoring.data
    if scoring.estimator is None:
        return _multinomial(scoring)
    scores, unseen = (
        _by_estimator(scoring, data),
        np.zeros((len(data.labels.classes), len(data.codes))),
    )
    for train, test in scoring.folds:
        unseen[:, test] = [
            each(data.take(test).table) for each in _by_estimator(scoring, data.take(train))
        ]
    # Each label's slope and shift, with a ridge of one row towards leaving it as it is.
    ridge = np.eye(1) / effective_rows(data.weight)
    fit = _Softmax([each[:, None] for each in unseen], [ridge] * len(unseen), data, unseen)
    lines = [(1 + slope, shift) for slope, shift in fit.points(np.arange(len(data.codes)))]
    return [
        Odds(score.rescaled(slope, shift), slope * own + shift)
        for score, own, (slope, shift) in zip(scores, unseen, lines, strict=True)
    ]


def _multinomial(scoring: Scoring) -> list[Odds]:
    """Each label has the features and the ridge that tell it from the rest."""
    data, everyone = scoring.data, np.arange(len(scoring.data.codes))
    tunings = [
        scoring.about(everyone, data.codes == code, data.weight).tuning
        for code in range(len(data.labels.classes))
    ]
    trainings = [each.folds.training for each in tunings]
    tables = [each.sample.X for each in trainings]
    # A weighted problem halves its loss.
    ridges = [2 * t.logistic.penalty.regulariser(len(t.logistic_coef)).quadratic for t in tunings]
    fit = _Softmax(tables, ridges, data, np.zeros((len(tables), len(everyone))))
    points, unseen = fit.points(everyone), np.zeros((len(tables), len(everyone)))
    for train, test in scoring.folds:
        unseen[:, test] = [
            X[test] @ p[:-1] + p[-1] for X, p in zip(tables, fit.points(train), strict=True)
        ]
    return [
        Odds(training.score(point[:-1], point[-1]), own)
        for training, point, own in zip(trainings, points, unseen, strict=True)
    ]


def _by_estimator(scoring: Scoring, data: Dataset) -> list[ClassifierScore]:
    check_classifier(estimator := scoring.estimator)
    if not hasattr(estimator, "predict_proba"):
        raise InputError(
            f"{type(estimator).__name__} has no predict_proba, which three or more labels need. "
            "Wrap it in CalibratedClassifierCV."
        )
    (inputs, rows), seed = inputs_for(estimator, data), scoring.random_state
    if holds_fitted(estimator):
        fitted = fit_with(fresh(estimator, seed), rows.table, data.labels.classes[rows.codes])
        codes = data.labels.codes(fitted.classes_, "The estimator").tolist()
    else:
        fitted = fit_classifier(estimator, rows.table, rows.codes, rows.weight, seed, rows.groups)
        codes = list(fitted.classes_)
    if len(codes) < len(data.labels.classes):
        raise InputError("The estimator met only some of the labels. Add rows of the rarest.")
    score = ClassifierScore(inputs, fitted, tempered=True)
    return [replace(score, column=codes.index(code)) for code in range(len(codes))]


class _Softmax:
    """Multinomial logistic regression. Each fit starts from the one before."""

    def __init__(
        self, tables: Sequence[Floats], ridges: Sequence[Floats], data: Dataset, offsets: Floats
    ) -> None:
        self.codes, self.weight, self.offsets = data.codes.astype(np.intp), data.weight, offsets
        share = data.weight / data.weight.sum()
        self.turns, self.tables, self.ridges = [], [], []
        # L-BFGS works in coordinates in which each label's curvature is about 1.
        for X, ridge, prior in zip(tables, ridges, np.bincount(self.codes, share), strict=True):
            rows, padded = np.column_stack([X, np.ones(len(X))]), np.pad(ridge, (0, 1))
            hessian = prior * (1 - prior) * (rows.T * share) @ rows + padded
            root = np.linalg.cholesky(hessian + 1e-10 * np.eye(len(hessian)))
            self.turns.append(turn := solve_triangular(root, np.eye(len(root)), lower=True).T)
            self.tables.append(rows @ turn)
            self.ridges.append(turn.T @ padded @ turn)
        self.ends = np.cumsum([len(each) for each in self.turns])
        self.start = np.zeros(self.ends[-1])

    def points(self, rows: Indices) -> list[Floats]:
        """(β, b) for each label, fitted on these rows."""
        tables, share = [X[rows] for X in self.tables], self.weight[rows] / self.weight[rows].sum()
        truth, offsets = np.eye(len(tables))[:, self.codes[rows]], self.offsets[:, rows]

        def loss(point: Floats) -> tuple[float, Floats]:
            parts = np.split(point, self.ends[:-1])
            logs = log_softmax(offsets + list(map(np.dot, tables, parts)), axis=0)
            pull = np.concatenate(list(map(np.dot, self.ridges, parts)))
            slopes = np.concatenate(list(map(np.dot, (np.exp(logs) - truth) * share, tables)))
            return pull @ point / 2 - (logs * truth).sum(axis=0) @ share, slopes + pull

        self.start = minimize(loss, self.start, jac=True, method="L-BFGS-B", tol=1e-10).x
        return list(map(np.dot, self.turns, np.split(self.start, self.ends[:-1])))
