"""A class of linear rules on two Gaussian classes, and the best of them for each purpose.

A rule is one vector, β followed by b. It matters only through four moments: the mean and the
standard deviation of its score in each class. So every problem here is small and smooth, and
SLSQP solves it. Those that are not convex start from the best few of thousands of fixed rules.
"""

from collections.abc import Callable
from functools import cached_property, partial
from typing import Any

import numpy as np
from scipy.linalg import cholesky
from scipy.optimize import Bounds, minimize
from scipy.special import ndtr, ndtri

from roc_opt.arrays import Floats
from roc_opt.errors import InputError

from .arguments import Box, read_box
from .directions import best_directions
from .normal import Normal
from .risk import EXPECTED_LOSSES, best_score

# From the moments (m₊, s₊, m₋, s₋) to a value and its gradient.
Smooth = Callable[[Floats], tuple[float, Floats]]

_RANDOM_RULES = 4000
_STARTS = 4
_MARGIN = 1e-9  # in probits: aim this far inside the budget, so that rounding cannot break it


class LinearRules:
    """The rules x·β + b > 0 with β in a box, and b free (None) or fixed."""

    def __init__(
        self, pos: Normal, neg: Normal, bounds: Box | None, intercept: float | None
    ) -> None:
        self.pos, self.neg, self.intercept = pos, neg, intercept
        self.lower, self.upper = read_box(bounds, intercept, len(pos.mean))
        self.unbounded = bool(np.isinf([self.lower[:-1], self.upper[:-1]]).all())
        self.is_free = self.unbounded and intercept is None
        self.pooled = Normal((pos.mean + neg.mean) / 2, cholesky(pos.cov + neg.cov, lower=True))

    def probits(self, rules: Floats) -> tuple[Floats, Floats]:
        """Φ⁻¹(FPR) and Φ⁻¹(TPR) of each rule."""
        coef, intercept = rules[:, :-1], rules[:, -1]
        return self.neg.probit(coef, intercept), self.pos.probit(coef, intercept)

    def cut(self, coef: Floats, alphas: Floats) -> Floats:
        """The rules that cut each direction at its α."""
        return np.column_stack([coef, self.neg.cut(coef, alphas)])

    def constrained(self, alphas: Floats) -> Floats:
        """For each α, the rule of the highest TPR with FPR ≤ α."""
        if self.is_free:
            return self.cut(best_directions(self.pos, self.neg, -ndtri(alphas)), alphas)
        rules = np.vstack([self._pool, *(self._search(a, 1, "ineq") for a in np.unique(alphas))])
        false, true = self.probits(rules)
        order = np.lexsort([false, -true])
        least_so_far = np.minimum.accumulate(false[order])
        first_feasible = np.searchsorted(-least_so_far, -ndtri(alphas))
        if first_feasible.max() == len(rules):
            raise InputError(
                f"No rule within these bounds was found with FPR ≤ {alphas.min():g}; the least "
                f"found is {ndtr(false.min()):.4g}. Raise alphas, or widen the bounds."
            )
        return np.asarray(rules[order[first_feasible]])

    def tpr_range(self, fpr: float) -> tuple[float, float]:
        """The least and the greatest TPR of the rules with just this FPR; NaN if there is none."""
        found = [self._search(fpr, sign, "eq") for sign in (1, -1)]
        false, true = self.probits(np.vstack([self._pool, *found]))
        tpr = ndtr(true[np.isclose(false, ndtri(fpr), rtol=0, atol=1e-7)])
        return (tpr.min(), tpr.max()) if len(tpr) else (np.nan, np.nan)

    def weighted(self, weight: float, loss: str, prevalence: float) -> Floats:
        """The rule that minimises (1 − w) p⁺ E₊V(f) + w p⁻ E₋V(−f)."""
        cost_pos, cost_neg = (1 - weight) * prevalence, weight * (1 - prevalence)
        log_risk = partial(_log_risk, loss, cost_pos, cost_neg)
        if loss == "zero_one":

            def risk(rules: Floats) -> Floats:
                false, true = self.probits(rules)
                return np.asarray(cost_pos * ndtr(-true) + cost_neg * ndtr(false))

            starts = self._starts(self._pool, -risk(self._pool))
            rules = np.vstack([self._pool, *(self._polish(start, log_risk) for start in starts)])
            return np.asarray(rules[risk(rules).argmin()])

        rule = self._polish(self._convex_start, log_risk)
        # The hinge's risk has a corner at β = 0, which a smooth method nears but never reaches.
        constant = np.append(0 * rule[:-1], best_score(prevalence, loss, weight))
        constant = constant.clip(self.lower, self.upper)
        values = [log_risk(self._moments(each)[0])[0] for each in (constant, rule)]
        return constant if values[0] <= values[1] + 1e-11 else rule

    @cached_property
    def _pool(self) -> Floats:
        """Rules spread over the class: the best free directions and random ones, at many sizes."""
        rng = np.random.default_rng(0)
        z = np.linspace(-8, 8, 321)
        arc = best_directions(self.pos, self.neg, z)
        scale = np.linalg.norm(self.pooled.root, axis=1)
        coef = np.vstack([arc, -arc, rng.normal(size=(_RANDOM_RULES, len(scale))) / scale])
        z = np.concatenate([z, -z, rng.normal(0, 2, _RANDOM_RULES)])

        # A fixed intercept and each finite bound suggest a size for the score.
        sizes = np.abs([self.lower, self.upper]) * np.append(scale, 1)
        sizes = np.append(sizes[np.isfinite(sizes) & (sizes > 0)], 1)
        size = rng.choice(sizes, len(z)) * 10 ** rng.uniform(-1.5, 1.5, len(z))
        coef *= (size / self.pooled.spread(coef))[:, None]
        coef = coef.clip(self.lower[:-1], self.upper[:-1])
        constants = np.column_stack([np.zeros((2, len(scale))), [-np.inf, np.inf]])
        return np.vstack([constants, self.cut(coef, ndtr(-z))]).clip(self.lower, self.upper)

    @cached_property
    def _convex_start(self) -> Floats:
        """The pool's best-separating direction, with a score of unit spread about zero."""
        coef = self._pool[self._pool[:, :-1].any(axis=1), :-1]
        coef = coef / self.pooled.spread(coef)[:, None]
        best = coef[(coef @ (self.pos.mean - self.neg.mean)).argmax()]
        return np.append(best, -best @ self.pooled.mean).clip(self.lower, self.upper)

    def _search(self, alpha: float, sign: int, kind: str) -> Floats:
        """Candidates for the greatest sign × TPR with FPR at most ("ineq") or at ("eq") α."""
        target = np.clip(ndtri(alpha) - _MARGIN, -37, 37)
        best = sign * best_directions(self.pos, self.neg, np.array([-sign * target]))
        coef = np.vstack([best, self._pool[:, :-1]])
        intercept = target * self.neg.spread(coef) - coef @ self.neg.mean
        moved = np.column_stack([coef, intercept])
        if self.intercept is not None:  # stretch β in place of moving b
            moved = moved[intercept * self.intercept > 0]
            moved *= self.intercept / moved[:, -1:]
        rules = np.vstack([moved.clip(self.lower, self.upper), self._pool])
        false, true = np.clip(self.probits(rules), -40, 40)
        miss = np.abs(false - target) if kind == "eq" else np.maximum(false - target, 0)
        # Start from rules that meet the budget, and from good ones that nearly do.
        both = [self._starts(rules, sign * true - price * miss) for price in (1e6, 10)]
        starts = np.unique(np.vstack(both), axis=0)
        objective = partial(_scaled_probit, 0, -sign, 0.0)
        budget = partial(_scaled_probit, 2, -1, target)
        return np.vstack([starts, *(self._polish(s, objective, (kind, budget)) for s in starts)])

    def _starts(self, rules: Floats, merit: Floats) -> Floats:
        """The rules of most merit that are neither constant nor like a better one."""
        usable = rules[:, :-1].any(axis=1) & np.isfinite(rules[:, -1])
        rules, merit = rules[usable], merit[usable]
        coef = rules[:, :-1]
        shape = np.column_stack([coef @ self.pooled.root, coef @ self.pooled.mean + rules[:, -1]])
        shape /= np.linalg.norm(shape, axis=1, keepdims=True)
        chosen: list[np.intp] = []
        while len(chosen) < _STARTS and merit.max() > -np.inf:
            chosen.append(merit.argmax())
            merit[shape @ shape[chosen[-1]] > 0.95] = -np.inf
        return rules[chosen]

    def _moments(self, rule: Floats) -> tuple[Floats, Floats]:
        """(m₊, s₊, m₋, s₋) and their Jacobian, (4, features + 1)."""
        moments, jacobian = np.empty(4), np.zeros((4, len(rule)))
        for row, normal in ((0, self.pos), (2, self.neg)):
            white = rule[:-1] @ normal.root
            spread = max(float(np.sqrt(white @ white)), 1e-100)
            moments[row : row + 2] = rule[:-1] @ normal.mean + rule[-1], spread
            jacobian[row, :-1], jacobian[row, -1] = normal.mean, 1
            jacobian[row + 1, :-1] = normal.root @ white / spread
        return moments, jacobian

    def _polish(
        self, start: Floats, objective: Smooth, constraint: tuple[str, Smooth] | None = None
    ) -> Floats:
        """A local minimum near `start`, sought in coordinates that are free of the units."""
        root = self.pooled.root
        # Whitening mixes the coefficients, so under bounds they are only rescaled.
        basis = np.eye(len(start))
        basis[:-1, :-1] = np.linalg.inv(
            root.T if self.unbounded else np.diag(np.linalg.norm(root, axis=1))
        )
        if self.intercept is None:
            basis[-1, :-1] = -self.pooled.mean @ basis[:-1, :-1]
        basis *= self.pooled.spread(start[:-1])

        def evaluate(function: Smooth, point: Floats) -> tuple[float, Floats]:
            moments, jacobian = self._moments(basis @ point)
            value, gradient = function(moments)
            return value, gradient @ jacobian @ basis

        rows: list[Any] = []
        if constraint is not None:
            row = partial(evaluate, constraint[1])
            rows = [{"type": constraint[0], "fun": lambda x: row(x)[0], "jac": lambda x: row(x)[1]}]
        result = minimize(
            partial(evaluate, objective),
            np.linalg.solve(basis, start),
            jac=True,
            method="SLSQP",
            bounds=Bounds(self.lower / np.diag(basis), self.upper / np.diag(basis)),
            constraints=rows,
            options={"ftol": 1e-14, "maxiter": 100 + 10 * len(start)},
        )
        rule: Floats = (basis @ result.x).clip(self.lower, self.upper)
        return rule if np.isfinite(rule).all() else start


def _scaled_probit(first: int, sign: int, shift: float, moments: Floats) -> tuple[float, Floats]:
    """sign × m / s + shift, for the class whose moments begin at `first`."""
    mean, spread = moments[first : first + 2]
    gradient = np.zeros(4)
    gradient[first : first + 2] = sign / spread, -sign * mean / spread**2
    return sign * mean / spread + shift, gradient


def _log_risk(loss: str, cost_pos: float, cost_neg: float, moments: Floats) -> tuple[float, Floats]:
    """The logarithm keeps the tolerance relative, however well the classes separate."""
    on_pos = cost_pos * np.array(EXPECTED_LOSSES[loss](moments[0], moments[1]))
    on_neg = cost_neg * np.array(EXPECTED_LOSSES[loss](-moments[2], moments[3]))
    risk = on_pos[0] + on_neg[0] + 1e-300
    return np.log(risk), np.array([on_pos[1], on_pos[2], -on_neg[1], on_neg[2]]) / risk
