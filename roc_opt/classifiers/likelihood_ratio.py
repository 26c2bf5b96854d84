"""Scores that estimate log h₁(x) / h₀(x), whatever share of the sample is positive."""

from __future__ import annotations

from dataclasses import replace

from roc_opt.classifiers.one_rule import ThresholdClassifier
from roc_opt.curves.roc import RocCurve
from roc_opt.data.arguments import Direction
from roc_opt.data.dataset import Dataset
from roc_opt.data.inputs import Classifier, Label, RandomState
from roc_opt.estimators.limits import Directions
from roc_opt.rules.digits import printable
from roc_opt.rules.printing import RuleReport
from roc_opt.rules.risks import Risks
from roc_opt.rules.threshold import ThresholdRule


class LikelihoodRatio(ThresholdClassifier[RocCurve]):
    """T(x) = log h₁(x) / h₀(x): the fitted log-odds, less the sample's own log-odds.

    `scores` gives T. It does not depend on the prevalence, and its predictive curve is monotone.
    As a classifier it says positive where T > 0.

    Parameters
    ----------
    estimator : str or probabilistic classifier
        - "auto": logistic regression, with quadratic terms if BIC prefers them.
        - "logistic": logistic regression.
        - "gaussian_equal", "gaussian_unequal": Gaussian classes, with one covariance or two.
          They take no weights.
        - "isotonic": any monotone function of one marker.
        - a classifier with ``predict_proba``. A Pipeline gets X as given, and any other gets it
          encoded and standardised.
    direction : "higher" or "lower"
        For "isotonic", which values of the marker mean positive.
    kernel : "linear", "additive" or "pairwise"
        The class of the score, as in ``ConstrainedROC``, if no estimator is given.
    monotone : dict, optional
        As in ``ConstrainedROC``.
    pos_label : optional
        The positive label; not needed for 0/1, ±1, booleans, yes/no and true/false.
    random_state : int, RandomState or None
        Seeds an estimator that has no seed.
    """

    method = "likelihood ratio"

    def __init__(
        self,
        estimator: Classifier | str | None = "auto",
        *,
        direction: Direction = "higher",
        kernel: str = "linear",
        monotone: Directions = None,
        pos_label: Label = None,
        random_state: RandomState = 0,
    ) -> None:
        self._store(locals())

    def summary(self) -> RuleReport:
        """The rule as it can be written down."""
        return self._report()

    def _fit(self, data: Dataset) -> list[ThresholdRule]:
        score, self.estimator_ = self._fit_ratio(data)
        # The ratio is its own calibration.
        if risks := Risks.of(score(data.table), data):
            risks = replace(risks, slope=1.0, shift=0.0, prevalence=0.5).at(risks.prevalence)
        rule = ThresholdRule(score=score, labels=data.labels, method=self.method, risks=risks)
        return [printable(rule, data)]
