"""Using a fitted curve: the scores, calls and rates of all its rules at once."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from roc_opt.arrays import Floats, Indices
from roc_opt.curves.roc import RocCurve
from roc_opt.data.dataset import Dataset
from roc_opt.data.fitted import check_fitted
from roc_opt.data.inputs import TableLike
from roc_opt.errors import InputError
from roc_opt.estimators.base import Estimator
from roc_opt.rules.adapter import decision_values
from roc_opt.rules.randomised import RandomisedRule
from roc_opt.rules.threshold import ThresholdRule


class CurveRules(Estimator):
    """An estimator with one rule for each point of a grid."""

    rules_: list[ThresholdRule]
    train_curve_: RocCurve

    def scores(self, X: TableLike) -> Floats:
        """Each rule's score for each row, shape (rows, rules); above 0 is positive."""
        check_fitted(self, "rules_")
        scores = [rule.score for rule in self.rules_]
        return scores[0].together(scores, X)

    def decision_function(self, X: TableLike) -> Floats:
        """``scores``, turned to rise towards ``classes_[1]`` as scikit-learn's scorers assume.

        ``coef_`` and ``intercept_`` are not turned: they give ``scores``.
        """
        return decision_values(self.scores(X), self._fitted_rules[0].labels)

    def decide(self, X: TableLike) -> Indices:
        """Each rule's call for each row, +1 or −1, shape (rows, rules)."""
        return np.where(self.scores(X) > 0, 1, -1)

    def predict(self, X: TableLike) -> NDArray[Any]:
        """Each rule's label for each row, shape (rows, rules)."""
        return self._fitted_rules[0].labels.decode(self.scores(X) > 0)

    def evaluate(
        self,
        X: TableLike,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        *,
        counts: ArrayLike | None = None,
        groups: ArrayLike | None = None,
    ) -> RocCurve:
        """The FPR and TPR of each rule as it is, in the grid's order.

        Parameters
        ----------
        X, y, sample_weight, counts, groups
            Rows that took no part in the fit, in the form that ``fit`` takes.
        """
        return self.evaluate_dataset(
            self._fitted_rules[0].read(X, y, sample_weight, counts, groups)
        )

    def evaluate_dataset(self, data: Dataset) -> RocCurve:
        called, grid = self.scores(data.table) > 0, self.train_curve_.grid
        return RocCurve.of_calls(
            data, called, name=self.method, grid=grid, training=self._was_fitted_on(data)
        )

    def summary(self) -> RocCurve:
        """The rates on the training rows, which are optimistic."""
        check_fitted(self, "rules_")
        return self.train_curve_

    def rules_table(self) -> pd.DataFrame:
        ((name, grid),) = self.summary().grid.items()
        return super().rules_table().set_axis(pd.Index(grid, name=name))

    def rules_near(self, alphas: ArrayLike) -> Indices:
        # The rule that stands for each α is chosen with no look at test rows.
        curve = self.summary()
        aims = curve.grid.get("alpha", curve.fpr)
        distance = np.abs(np.sqrt(alphas)[:, None] - np.sqrt(aims))
        if "alpha" not in curve.grid:
            # A rule that has collapsed to one call has no direction to cut: it comes last.
            distance += (curve.fpr == curve.tpr) & np.isin(curve.fpr, (0, 1))
            # Of rules with one FPR, the best.
            distance -= 1e-9 * curve.tpr
        return np.asarray(distance.argmin(axis=1))

    def randomised_rule(self, fpr: float, curve: RocCurve | None = None) -> RandomisedRule:
        """The mixture of two rules that reaches the hull of a curve at the given FPR.

        Parameters
        ----------
        fpr : float
        curve : RocCurve, optional
            This estimator's curve on validation rows; by default its training curve.
        """
        curve = self.summary() if curve is None else curve
        if len(curve) != len(self._fitted_rules):
            raise InputError("curve must have one point for each rule, as evaluate() gives.")
        return RandomisedRule.mixing(self.rules_, curve.mix(fpr), curve.training)
