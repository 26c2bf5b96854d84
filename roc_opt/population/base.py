"""What any known distribution says about the class of all classifiers."""

from __future__ import annotations

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from roc_opt.arrays import Floats
from roc_opt.curves.roc import RocCurve
from roc_opt.data.arguments import ROUNDING, read_choice, read_rate

from .arguments import read_alphas, read_class_weights
from .laws import DiscreteLaw, GaussianLaw
from .results import AttainableSet
from .risk import SIGN_LOSSES, read_loss


class Population:
    """The base of the models: the curves that follow from the law of η(X) = P(Y = 1 | X).

    Attributes
    ----------
    prevalence : float
        p⁺ = P(Y = 1), the mean of η; p⁻ is 1 − p⁺.
    """

    prevalence: float
    _law: DiscreteLaw | GaussianLaw

    @property
    def mass_at_zero(self) -> float:
        """P(η = 0). The optimal curve reaches TPR 1 at FPR 1 − P(η = 0) / p⁻."""
        return self._mass_at(0)

    @property
    def mass_at_one(self) -> float:
        """P(η = 1). The optimal curve starts from TPR P(η = 1) / p⁺."""
        return self._mass_at(1)

    def threshold(self, alphas: ArrayLike) -> Floats:
        """c(α) = inf{c ≥ 0 : P(η > c | Y = −1) ≤ α}, where the best classifier cuts η.

        Parameters
        ----------
        alphas : float or array of shape (points,)
            False-positive rates. The result has the same shape.
        """
        return self._law.cut(read_alphas(alphas)).threshold.reshape(np.shape(alphas))[()]

    def slope(self, alphas: ArrayLike) -> Floats:
        """p⁻ c(α) / (p⁺ (1 − c(α))), the right slope of the optimal curve over all classifiers.

        Parameters
        ----------
        alphas : float or array of shape (points,)
            False-positive rates. The result has the same shape.
        """
        return self._law.cut(read_alphas(alphas)).slope.reshape(np.shape(alphas))[()]

    def straight_pieces(self) -> pd.DataFrame:
        """A row for each atom of η in (0, 1): the straight piece it makes on the optimal curve.

        The columns are eta, mass, slope, fpr_start, fpr_end, tpr_start and tpr_end.
        """
        columns = ["eta", "mass", "slope", "fpr_start", "fpr_end", "tpr_start", "tpr_end"]
        law = self._law
        if isinstance(law, GaussianLaw):
            return pd.DataFrame(np.empty((0, len(columns))), columns=columns)
        at = np.flatnonzero((law.eta > 0) & (law.eta < 1))
        ends = [rate[at + step] for rate in (law.fpr, law.tpr) for step in (0, 1)]
        values = [law.eta[at], law.mass[at], law.slope(law.eta[at]), *ends]
        return pd.DataFrame(np.column_stack(values), columns=columns)

    def optimal_roc(self, alphas: ArrayLike | None = None, model_class: str = "all") -> RocCurve:
        """s(α): say positive where η > c(α), and at random where η = c(α) until the FPR is α.

        The curve's table also shows c(α) and the slope.

        Parameters
        ----------
        alphas : array of shape (points,), optional
            False-positive rates; by default 101 from 0 to 1.
        model_class : {"all"}
            All classifiers, randomised ones included.
        """
        read_choice("model_class", model_class, ["all"])
        alphas = read_alphas(alphas)
        cut = self._law.cut(alphas)
        grid = {"alpha": alphas, "threshold": cut.threshold, "slope": cut.slope}
        return RocCurve(alphas, cut.randomised_tpr(alphas), name="optimal, all rules", grid=grid)

    def weighted_roc(
        self, weights: ArrayLike | None = None, loss: str = "hinge", model_class: str = "all"
    ) -> RocCurve:
        """The rates of the minimiser of E[c V(Y f(X))], c being 1 − w for positives and else w.

        Over all classifiers every loss gives the rule η > w, so the curve is the optimal one
        without the insides of its straight pieces.

        Parameters
        ----------
        weights : array of shape (points,), optional
            Weights w of negatives, in (0, 1); by default 81 around the prevalence.
        loss : {"hinge", "squared_hinge", "logistic", "exponential", "zero_one"}
            The loss V.
        model_class : {"all"}
            All classifiers.
        """
        read_choice("model_class", model_class, ["all"])
        name = f"weighted {read_loss(loss)}, all rules"
        weights = read_class_weights(weights, self.prevalence)
        return RocCurve(*self._law.rates_above(weights), name=name, grid={"weight": weights})

    def cutoff_roc(
        self,
        alphas: ArrayLike | None = None,
        loss: str = "logistic",
        weight: float = 0.5,
        model_class: str = "all",
    ) -> RocCurve:
        """For each α, the best threshold with FPR ≤ α on the score that one weighted problem gives.

        That score is `best_score(η)`. Under the hinge and the 0/1 loss it has two values, so the
        only rules are η > w and the two constant ones.

        Parameters
        ----------
        alphas : array of shape (points,), optional
            Budgets for the FPR; by default 101 from 0 to 1.
        loss : {"logistic", "exponential", "squared_hinge", "hinge", "zero_one"}
            The loss V.
        weight : float in (0, 1)
            The weight w of negatives.
        model_class : {"all"}
            All classifiers.
        """
        read_choice("model_class", model_class, ["all"])
        alphas, weight = read_alphas(alphas), read_rate("weight", weight, closed=False)
        if read_loss(loss) in SIGN_LOSSES:
            fpr, tpr = (np.r_[0, rate, 1] for rate in self._law.rates_above(np.array([weight])))
            best = np.searchsorted(fpr, alphas * ROUNDING, side="right") - 1
            fpr, tpr = fpr[best], tpr[best]
        else:
            _, _, fpr, tpr = self._law.cut(alphas)
        return RocCurve(fpr, tpr, name=f"cutoff {loss}, all rules", grid={"alpha": alphas})

    def attainable_set(
        self, fpr: ArrayLike | None = None, model_class: str = "all"
    ) -> AttainableSet:
        """The pairs with 1 − s(1 − FPR) ≤ TPR ≤ s(FPR): the worst rule reverses a best one.

        Parameters
        ----------
        fpr : array of shape (points,), optional
            Where to measure the set; by default 101 rates from 0 to 1.
        model_class : {"all"}
            All classifiers, randomised ones included.
        """
        fpr = read_alphas(fpr, "fpr")
        best, reverse = np.split(self.optimal_roc(np.append(fpr, 1 - fpr), model_class).tpr, 2)
        return AttainableSet(fpr, 1 - reverse, best)

    def _mass_at(self, eta: int) -> float:
        law = self._law
        return float(law.mass[law.eta == eta].sum()) if isinstance(law, DiscreteLaw) else 0.0
