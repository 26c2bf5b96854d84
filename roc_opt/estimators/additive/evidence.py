"""Logistic regression in which the rows choose each group's prior variance, with no search.

    minimise  Σ wᵢ log(1 + exp(−yᵢ f(xᵢ))) + Σ_g ‖β_g‖² / (2 v_g)

MacKay's fixed point, v_g = ‖β_g‖² / (degrees of freedom of g), maximises the evidence: the chance
of the labels under the prior, in Laplace's approximation. One group tells little about its own
variance, so each is shrunk towards the pooled value of its kind.
"""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy.special import expit, logit

from roc_opt.arrays import Bools, Floats
from roc_opt.estimators.additive.single_precision import Singles, inverse_root, rough_gram, softplus

FIRST_VARIANCE = {"trend": 0.3, "raw": 0.1, "wiggle": 0.05}
IMAGINED_FREEDOM = {"trend": 3.0, "raw": 3.0, "wiggle": 1.0, "pair": 0.3, "detail": 0.3}
"""The weight of the pooled variance, as so many degrees of freedom."""
MOST_VARIANCE = 10.0
"""In squared logits. Classes that can be separated would ask for no limit at all."""
SPARE_SHARE = 0.03
"""The weakest features are dropped, up to this share of the degrees of freedom."""
LEAST_EVIDENCE = {"trend": -1.5, "raw": -1.0, "wiggle": -0.2}
"""Below this log Bayes factor a group is dropped, unless the scores clearly lean on it."""
LONE_WIGGLE = 1.5
"""How much more a wiggle needs if all of them together do little."""
LEANED_ON = 6.0
"""In deviance, with the other groups held still. Of two copies of a column, neither is needed."""


@dataclass(frozen=True, eq=False)
class Group:
    """Some shapes of a term (entries, features), their values (rows, features) and their fit."""

    term: Any
    kind: str
    shapes: Floats
    values: Singles
    variance: float
    coef: Floats
    freedom: Floats
    """Of each feature, from 0 if the prior settles it to 1 if the rows do."""

    @classmethod
    def new(
        cls, term: Any, kind: str, shapes: Floats, values: Singles, variance: float = 0.0
    ) -> "Group":
        zeros = np.zeros(shapes.shape[1])
        return cls(term, kind, shapes, values, variance or FIRST_VARIANCE[kind], zeros, zeros)

    @property
    def evidence(self) -> float:
        """The log Bayes factor for having it: its prior density at 0 over its posterior density."""
        left = (1 - self.freedom).clip(min=1e-12)
        return float((self.coef**2 / (self.variance * left) + np.log(left)).sum() / 2)


@dataclass(frozen=True, eq=False)
class EvidenceFit:
    positive: Bools
    weight: Floats
    groups: list[Group]
    intercept: float
    scores: Floats

    @classmethod
    def empty(cls, positive: Bools, weight: Floats) -> "EvidenceFit":
        intercept = float(logit(np.average(positive, weights=weight)))
        return cls(positive, weight, [], intercept, np.full(len(weight), intercept))

    def features(self) -> Singles:
        ones = np.ones((len(self.weight), 1), np.float32)
        return np.hstack([*(group.values for group in self.groups), ones])

    def adding(self, new: list[Group], rounds: int, most: float = MOST_VARIANCE) -> "EvidenceFit":
        """Refitted with more groups. A round takes one Hessian and updates the variances twice."""
        groups = [group for group in self.groups + new if group.shapes.size]
        sizes = [group.shapes.shape[1] for group in groups]
        cuts = np.cumsum(sizes)
        X, scores = replace(self, groups=groups).features(), self.scores
        point = np.concatenate([*(group.coef for group in groups), [self.intercept]])
        variance = np.array([group.variance for group in groups])
        for turn in range(rounds):
            chance = expit(scores)
            hessian = rough_gram(X, self.weight * chance * (1 - chance))
            for last in (False, True):
                ridge = np.append(1 / np.repeat(variance, sizes), 1e-6)
                root = inverse_root(hessian, ridge)
                point, scores = self._step(X, point, scores, ridge, root)
                freedom = (1 - ridge * np.einsum("ij,ij->j", root, root))[:-1].clip(min=1e-12)
                if (turn or self.groups) and not (last and turn == rounds - 1):
                    squares = np.add.reduceat(point[:-1] ** 2, cuts - sizes)
                    variance = _variances(groups, squares, np.add.reduceat(freedom, cuts - sizes))
                    variance = variance.clip(1e-8, most)
        fitted = zip(groups, variance, np.split(point, cuts), np.split(freedom, cuts), strict=False)
        groups = [replace(g, variance=v, coef=coef, freedom=own) for g, v, coef, own in fitted]
        return replace(self, groups=groups, intercept=point[-1], scores=scores)._pruned()

    def _step(
        self, X: Singles, point: Floats, scores: Floats, ridge: Floats, root: Floats
    ) -> tuple[Floats, Floats]:
        """Newton's step, halved until it gains."""
        sign = np.where(self.positive, -1.0, 1.0)

        def objective(point: Floats, scores: Floats) -> float:
            return float(self.weight @ softplus(sign * scores) + ridge @ point**2 / 2)

        residual = (self.weight * (self.positive - expit(scores))).astype(np.float32)
        step = root.T @ (root @ (residual @ X - ridge * point))
        change, before = X @ step.astype(np.float32), objective(point, scores)
        for length in 0.5 ** np.arange(12):
            there = point + length * step, scores + length * change
            if objective(*there) <= before:
                return there
        return point, scores

    def simplified(self) -> "EvidenceFit":
        """Refitted without the groups that the rows speak against."""
        chance = expit(self.scores)
        curvature = self.weight * chance * (1 - chance) + 1e-300
        parts = {group: group.values @ group.coef.astype(np.float32) for group in self.groups}

        def leaned_on(groups: list[Group]) -> bool:
            part = sum((parts[group] for group in groups), np.zeros(len(curvature)))
            return bool(curvature @ (part - np.average(part, weights=curvature)) ** 2 > LEANED_ON)

        least = dict(LEAST_EVIDENCE)
        if not leaned_on([group for group in self.groups if group.kind == "wiggle"]):
            least["wiggle"] += LONE_WIGGLE
        best = max(self.groups, key=lambda group: group.evidence)
        groups = [g for g in parts if g.evidence > least[g.kind] or leaned_on([g]) or g is best]
        scores = self.scores - sum(part for g, part in parts.items() if g not in groups)
        return replace(self, groups=groups, scores=scores).adding([], 1)

    def _pruned(self) -> "EvidenceFit":
        freedom = np.sort(np.concatenate([group.freedom for group in self.groups]))
        least = min(freedom[np.searchsorted(np.cumsum(freedom), SPARE_SHARE * freedom.sum())], 0.2)
        groups, scores = [], self.scores
        for g in self.groups:
            kept = g.freedom >= least
            if kept.all():
                groups.append(g)
                continue
            scores = scores - g.values @ (g.coef * ~kept).astype(np.float32)
            if kept.any():
                shapes, values = g.shapes[:, kept], g.values[:, kept]
                groups.append(
                    Group(g.term, g.kind, shapes, values, g.variance, g.coef[kept], g.freedom[kept])
                )
        return replace(self, groups=groups, scores=scores)


def _variances(groups: list[Group], squares: Floats, freedom: Floats) -> Floats:
    kinds = np.unique([group.kind for group in groups], return_inverse=True)[1]
    pooled = (np.bincount(kinds, squares) / np.bincount(kinds, freedom))[kinds]
    imagined = np.array([IMAGINED_FREEDOM[group.kind] for group in groups])
    return np.asarray((squares + imagined * pooled) / (freedom + imagined))
