"""Scorers for scikit-learn's model selection that are right whichever label is positive."""

from dataclasses import dataclass
from typing import Any

from sklearn.pipeline import Pipeline

from roc_opt.curves.scores import ScoreCurve, roc_curve
from roc_opt.data.arguments import read_rate
from roc_opt.data.labels import read_labels
from roc_opt.estimators.scoring import positive_scores


def tpr_scorer(fpr: float = 0.05, *, pos_label: Any = None) -> "TprScorer":
    """A scorer: the best TPR of any threshold whose FPR on the scored rows is at most `fpr`.

    It judges a classifier's ranking, and not the threshold that the classifier chose.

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
    max_fpr: float = 0.1, *, standardize: bool = False, pos_label: Any = None
) -> "PartialAucScorer":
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
class TprScorer:
    """See `tpr_scorer`."""

    fpr: float
    pos_label: Any

    def __call__(self, estimator: Any, X: Any, y: Any, sample_weight: Any = None) -> float:
        curve = _curve(estimator, X, y, sample_weight, self.pos_label)
        return float(curve.tpr_at(self.fpr, interpolate=False))


@dataclass(frozen=True)
class PartialAucScorer:
    """See `partial_auc_scorer`."""

    max_fpr: float
    standardize: bool
    pos_label: Any

    def __call__(self, estimator: Any, X: Any, y: Any, sample_weight: Any = None) -> float:
        curve = _curve(estimator, X, y, sample_weight, self.pos_label)
        return curve.partial_auc(self.max_fpr, self.standardize)


def _curve(estimator: Any, X: Any, y: Any, sample_weight: Any, pos_label: Any) -> ScoreCurve:
    pos_label = _own_pos_label(estimator) if pos_label is None else pos_label
    is_positive, labels = read_labels(estimator.classes_, pos_label)
    # scikit-learn's scores rise towards classes_[1].
    scores = positive_scores(estimator, X) * (1 if is_positive[1] else -1)
    return roc_curve(labels.encode(y), scores, sample_weight=sample_weight)


def _own_pos_label(estimator: Any) -> Any:
    if isinstance(estimator, Pipeline):
        return _own_pos_label(estimator[-1])
    if hasattr(estimator, "best_estimator_"):
        return _own_pos_label(estimator.best_estimator_)
    return getattr(estimator, "pos_label", None)
