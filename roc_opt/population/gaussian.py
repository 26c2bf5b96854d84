"""Two Gaussian classes, for which linear rules have exact rates."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import expit, logit, ndtr

from roc_opt.arrays import Floats, Indices
from roc_opt.curves.roc import RocCurve
from roc_opt.data.arguments import read_choice, read_count, read_rate, read_rates
from roc_opt.data.numbers import read_matrix
from roc_opt.errors import InputError
from roc_opt.inference.bootstrap import Seed

from .arguments import Box, read_alphas, read_class_weights, read_finite, read_numbers
from .base import Population
from .laws import gaussian_law
from .linear import LinearRules
from .normal import read_normal
from .results import AttainableSet, LinearRoc
from .risk import read_loss


class GaussianModel(Population):
    """X | positive ~ N(mean_pos, cov_pos) and X | negative ~ N(mean_neg, cov_neg).

    Its curves are over linear rules unless ``model_class="all"``; those over linear rules are
    `LinearRoc`s, which hold the rules too. `threshold`, `slope` and `straight_pieces` describe
    the curve over all classifiers.

    Parameters
    ----------
    mean_pos, mean_neg : array of shape (features,)
        The means; plain numbers for one feature.
    cov_pos, cov_neg : array of shape (features, features)
        Positive definite covariances; variances for one feature.
    prevalence : float in (0, 1)
        P(Y = 1). The optimal curves do not depend on it.
    """

    def __init__(
        self,
        mean_pos: ArrayLike,
        cov_pos: ArrayLike,
        mean_neg: ArrayLike,
        cov_neg: ArrayLike,
        prevalence: float = 0.5,
    ) -> None:
        self._pos = read_normal("pos", mean_pos, cov_pos)
        self._neg = read_normal("neg", mean_neg, cov_neg)
        self.mean_pos, self.cov_pos = self._pos.mean, self._pos.cov
        self.mean_neg, self.cov_neg = self._neg.mean, self._neg.cov
        self.n_features = len(self.mean_pos)
        self._check_features("mean_neg", self.mean_neg)
        self.prevalence = read_rate("prevalence", prevalence, closed=False)
        self._law = gaussian_law(self._pos, self._neg, self.prevalence)

    def __repr__(self) -> str:
        return f"GaussianModel(n_features={self.n_features}, prevalence={self.prevalence:.4g})"

    def sample(self, n: int, random_state: Seed = 0) -> tuple[Floats, Indices]:
        """Draw X of shape (n, features) and y, 0 or 1, of shape (n,).

        Parameters
        ----------
        n : int
            The number of rows; each is positive with probability `prevalence`.
        random_state : int, Generator or None
            The seed.
        """
        rng = np.random.default_rng(random_state)
        positive = rng.random(read_count("n", n)) < self.prevalence
        X = rng.standard_normal((n, self.n_features))
        for rows, normal in ((positive, self._pos), (~positive, self._neg)):
            X[rows] = normal.mean + X[rows] @ normal.root.T
        return X, positive.astype(np.intp)

    def log_likelihood_ratio(self, X: ArrayLike) -> Floats:
        """log(density among positives / density among negatives): the best score there is.

        Parameters
        ----------
        X : array of shape (rows, features)
            The points.
        """
        rows = read_matrix(X)
        self._check_features("X", rows)
        return self._pos.log_density(rows) - self._neg.log_density(rows)

    def eta(self, X: ArrayLike) -> Floats:
        """η(x) = P(Y = 1 | x).

        Parameters
        ----------
        X : array of shape (rows, features)
            The points.
        """
        return np.asarray(expit(self.log_likelihood_ratio(X) + logit(self.prevalence)))

    def rates(self, coef: ArrayLike, intercept: ArrayLike) -> LinearRoc:
        """Φ((μ·β + b) / sd(x·β)) in each class: the exact FPR and TPR of the rules x·β + b > 0.

        Parameters
        ----------
        coef : array of shape (features,) or (rules, features)
            β, such as a fitted estimator's ``coef_``.
        intercept : float or array of shape (rules,)
            b. A single β or b serves every rule.
        """
        rules = np.column_stack(self._pair(coef, "intercept", read_numbers("intercept", intercept)))
        return self._curve(rules, "population")

    def tpr_at(self, coef: ArrayLike, fpr: ArrayLike) -> Floats:
        """The exact TPR of the score x·β when it is cut at this exact FPR.

        The result is a number for one β and one FPR, and otherwise has shape (rules,). With
        β = 0 there is nothing to cut, and the TPR is 0 for any FPR below 1.

        Parameters
        ----------
        coef : array of shape (features,) or (rules, features)
            β.
        fpr : float or array of shape (rules,)
            The false-positive rates. A single β or rate serves every rule.
        """
        directions, rates = self._pair(coef, "fpr", read_rates("fpr", fpr))
        tpr = ndtr(self._pos.probit(directions, self._neg.cut(directions, rates)))
        return np.asarray(tpr).reshape(() if np.ndim(coef) < 2 and np.ndim(fpr) == 0 else -1)[()]

    def optimal_roc(
        self,
        alphas: ArrayLike | None = None,
        model_class: str = "linear",
        *,
        bounds: Box | None = None,
        intercept: float | None = None,
    ) -> RocCurve:
        """For each α, the rule of the model class with the highest TPR and FPR ≤ α.

        This is the global optimum, except under `bounds` or a fixed `intercept`: there it is the
        best of several local searches, so its TPR is reached but not proven highest.

        Parameters
        ----------
        alphas : array of shape (points,), optional
            Budgets for the FPR; by default 101 from 0 to 1.
        model_class : {"linear", "all"}
            The rules x·β + b > 0, or all classifiers.
        bounds : (lower, upper), optional
            Limits on β; each is None, a number or an array of shape (features,).
        intercept : float, optional
            Fixes b.
        """
        linear = self._linear_rules(model_class, bounds, intercept)
        if linear is None:
            return super().optimal_roc(alphas)
        alphas = read_alphas(alphas)
        name = "optimal, linear" if linear.is_free else "best found, restricted linear"
        return self._curve(linear.constrained(alphas), name, {"alpha": alphas})

    def weighted_roc(
        self,
        weights: ArrayLike | None = None,
        loss: str = "hinge",
        model_class: str = "linear",
        *,
        bounds: Box | None = None,
        intercept: float | None = None,
    ) -> RocCurve:
        """For each w, the rule that minimises (1 − w) p⁺ E₊V(f(X)) + w p⁻ E₋V(−f(X)).

        Parameters
        ----------
        weights : array of shape (points,), optional
            Weights w of negatives, in (0, 1); by default 81 around the prevalence.
        loss : {"hinge", "squared_hinge", "logistic", "exponential", "zero_one"}
            The loss V.
        model_class, bounds, intercept
            As for `optimal_roc`.
        """
        linear = self._linear_rules(model_class, bounds, intercept)
        if linear is None:
            return super().weighted_roc(weights, loss)
        weights, loss = read_class_weights(weights, self.prevalence), read_loss(loss)
        rules = np.array([linear.weighted(weight, loss, self.prevalence) for weight in weights])
        return self._curve(rules, f"weighted {loss}, linear", {"weight": weights})

    def cutoff_roc(
        self,
        alphas: ArrayLike | None = None,
        loss: str = "logistic",
        weight: float = 0.5,
        model_class: str = "linear",
        *,
        bounds: Box | None = None,
    ) -> RocCurve:
        """The score that solves one weighted problem, cut at each α.

        Parameters
        ----------
        alphas : array of shape (points,), optional
            Budgets for the FPR; by default 101 from 0 to 1.
        loss : {"logistic", "exponential", "squared_hinge", "hinge", "zero_one"}
            The loss V.
        weight : float in (0, 1)
            The weight w of negatives.
        model_class, bounds
            As for `optimal_roc`.
        """
        linear = self._linear_rules(model_class, bounds, None)
        if linear is None:
            return super().cutoff_roc(alphas, loss, weight)
        alphas, weight = read_alphas(alphas), read_rate("weight", weight, closed=False)
        coef = linear.weighted(weight, read_loss(loss), self.prevalence)[:-1]
        rules = linear.cut(np.tile(coef, (len(alphas), 1)), alphas)
        return self._curve(rules, f"cutoff {loss}, linear", {"alpha": alphas})

    def attainable_set(
        self,
        fpr: ArrayLike | None = None,
        model_class: str = "linear",
        *,
        bounds: Box | None = None,
        intercept: float | None = None,
    ) -> AttainableSet:
        """The least and the greatest TPR of the model class's rules with just each FPR.

        Parameters
        ----------
        fpr : array of shape (points,), optional
            Where to measure the set; by default 101 rates from 0 to 1. A rate for which no rule
            is found is left out.
        model_class, bounds, intercept
            As for `optimal_roc`.
        """
        linear = self._linear_rules(model_class, bounds, intercept)
        if linear is None or linear.is_free:
            return super().attainable_set(fpr, model_class)
        outline = np.array([(rate, *linear.tpr_range(rate)) for rate in read_alphas(fpr, "fpr")])
        return AttainableSet(*outline[~np.isnan(outline[:, 1])].T)

    def _linear_rules(
        self, model_class: str, bounds: Box | None, intercept: float | None
    ) -> LinearRules | None:
        """The class of linear rules that these arguments name; None for all classifiers."""
        if read_choice("model_class", model_class, ["linear", "all"]) == "linear":
            return LinearRules(self._pos, self._neg, bounds, intercept)
        if bounds is not None or intercept is not None:
            raise InputError(
                'bounds and intercept restrict linear rules; use model_class="linear".'
            )
        return None

    def _curve(
        self, rules: Floats, name: str, grid: Mapping[str, Floats] | None = None
    ) -> LinearRoc:
        coef, intercept = rules[:, :-1], rules[:, -1]
        fpr, tpr = (ndtr(normal.probit(coef, intercept)) for normal in (self._neg, self._pos))
        return LinearRoc(fpr, tpr, coef, intercept, name=name, grid=grid)

    def _pair(self, coef: ArrayLike, name: str, values: Floats) -> tuple[Floats, Floats]:
        """β, (rules, features), and one value a rule, repeating whichever is single."""
        directions, values = np.atleast_2d(read_finite("coef", coef)), np.atleast_1d(values)
        self._check_features("coef", directions)
        rules = max(len(directions), len(values))
        if directions.ndim > 2 or values.ndim > 1 or {len(directions), len(values)} - {1, rules}:
            raise InputError(
                f"coef has shape {directions.shape} and {name} {values.shape}; "
                "give (rules, features) and (rules,)."
            )
        return np.resize(directions, (rules, self.n_features)), np.resize(values, rules)

    def _check_features(self, name: str, values: Floats) -> None:
        if values.shape[-1] != self.n_features:
            raise InputError(
                f"{name} has {values.shape[-1]} features, but mean_pos has {self.n_features}."
            )
