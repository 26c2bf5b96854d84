"""Scorers for scikit-learn's model selection that are right whichever label is positive."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils.metadata_routing import MetadataRequest

from roc_opt.curves.scores import ScoreCurve, roc_curve
from roc_opt.data.arguments import read_rate
from roc_opt.data.inputs import Label, TableLike
from roc_opt.rules.adapter import labels_of, ranking


class _TakesWeights:
    """scikit-learn's two ways of asking whether a scorer wants the rows' weights."""

    _weight_request: bool | str | None = True

    def _accept_sample_weight(self) -> bool:
        return True

    def set_score_request(self, *, sample_weight: bool | str | None) -> Self:
        """Under metadata routing: whether, or by what name, to take weights. It does by default."""
        object.__setattr__(self, "_weight_request", sample_weight)
        return self

    def get_metadata_routing(self) -> MetadataRequest:
        request = MetadataRequest(owner=type(self).__name__)
        request.score.add_request(param="sample_weight", alias=self._weight_request)
        return request


def tpr_scorer(fpr: float = 0.05, *, pos_label: Label = None) -> TprScorer:
    """A scorer: the best TPR of any threshold whose FPR on the scored rows is at most `fpr`.

    It judges a classifier's ranking, and not the threshold that the classifier chose. A curve
    estimator enters the rule that it fitted for the nearest α.

    Parameters
    ----------
    fpr : float
        The false-positive rate.
    pos_label : optional
        The positive label. By default it is the classifier's own ``pos_label``, or else the usual
        one of 0/1, ±1, booleans, yes/no and true/false.
    """
    return TprScorer(read_rate("fpr", fpr), pos_label)


def partial_auc_scorer(
    max_fpr: float = 0.1, *, standardize: bool = False, pos_label: Label = None
) -> PartialAucScorer:
    """A scorer: the area under the ROC curve from FPR 0 to `max_fpr`.

    Parameters
    ----------
    max_fpr : float
        Where the area ends.
    standardize : bool
        Give McClish's index, which is 0.5 for chance and 1 for a perfect ranking.
    pos_label : optional
        As in `tpr_scorer`.
    """
    max_fpr = 1.0 if max_fpr == 1 else read_rate("max_fpr", max_fpr, closed=False)
    return PartialAucScorer(max_fpr, standardize, pos_label)


@dataclass(frozen=True)
class TprScorer(_TakesWeights):
    """What `tpr_scorer` returns."""

    fpr: float
    pos_label: Label

    def __call__(
        self, estimator: Any, X: TableLike, y: ArrayLike, sample_weight: ArrayLike | None = None
    ) -> float:
        curve = _curve(estimator, X, y, sample_weight, self.pos_label, self.fpr)
        return float(curve.tpr_at(self.fpr, interpolate=False))


@dataclass(frozen=True)
class PartialAucScorer(_TakesWeights):
    """What `partial_auc_scorer` returns."""

    max_fpr: float
    standardize: bool
    pos_label: Label

    def __call__(
        self, estimator: Any, X: TableLike, y: ArrayLike, sample_weight: ArrayLike | None = None
    ) -> float:
        curve = _curve(estimator, X, y, sample_weight, self.pos_label, self.max_fpr)
        return curve.partial_auc(self.max_fpr, self.standardize)


def _curve(
    estimator: Any, X: TableLike, y: Any, sample_weight: Any, pos_label: Label, fpr: float
) -> ScoreCurve:
    labels = labels_of([estimator], pos_label)
    scores = ranking(estimator, X, labels, np.array([fpr]))
    return roc_curve(labels.encode(y), scores, sample_weight=sample_weight)
