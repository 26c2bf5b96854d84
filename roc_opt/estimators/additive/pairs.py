"""Which pairs of columns the residuals call for.

A pair's shapes are the products of its columns' shapes. Two matrix products rank every pair, and
the best are then judged one by one, by their Bayes factor against the fit as it stands.
"""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.special import expit, logsumexp

from roc_opt.arrays import Floats, Indices
from roc_opt.estimators.additive.evidence import EvidenceFit, Group
from roc_opt.estimators.additive.shapes import Placed, TrainingColumn
from roc_opt.estimators.additive.single_precision import Singles, rough_gram
from roc_opt.features.tables import Pair

VARIANCES = 10.0 ** np.arange(-2, 1.5, 0.5)
"""A Bayes factor is averaged over these prior variances."""
FIRST_EVIDENCE = 1.0
"""What the first pair needs beyond log(number of pairs), so that noise gets none."""
KEPT_EVIDENCE = 0.3
"""The share of its evidence that must survive the pairs taken before it in its round."""
RANKED_SHAPES, SHORTLIST = 4, 24
BROAD_SHAPES = 8
"""A pair's smoothest shapes have one variance, and its details another."""


@dataclass(frozen=True, eq=False)
class Side:
    """A column as one side of a pair."""

    placed: Placed
    shapes: Floats
    promise: float
    """The log prior odds that it lends a pair: columns that matter alone are likelier to."""

    @classmethod
    def of(cls, column: TrainingColumn, n_knots: int, promise: float) -> "Side":
        placed, shapes = column.side(n_knots)
        return cls(placed, shapes, promise)

    @cached_property
    def values(self) -> Singles:
        return self.placed.at_rows(self.shapes)

    @cached_property
    def sizes(self) -> Floats:
        return np.asarray(self.placed.mass @ self.shapes**2)


@dataclass(frozen=True, eq=False)
class Candidate:
    first: Side
    second: Side
    most_shapes: int

    @property
    def term(self) -> Pair:
        return Pair(self.first.placed.axis.column, self.first.placed.axis, self.second.placed.axis)

    @cached_property
    def products(self) -> tuple[Indices, ...]:
        """Which shape of each side, for the products that the prior makes largest."""
        sizes = np.outer(self.first.sizes, self.second.sizes)
        order = np.argsort(-sizes, axis=None, kind="stable")
        return np.unravel_index(order[: self.most_shapes], sizes.shape)

    def values(self) -> Singles:
        return self.first.values[:, self.products[0]] * self.second.values[:, self.products[1]]

    def with_curves(self) -> Singles:
        """Its shapes at the rows, then those of its two columns, and a constant."""
        ones = np.ones((len(self.first.values), 1), np.float32)
        return np.hstack([self.values(), self.first.values, self.second.values, ones])

    def groups(self, variance: float) -> list[Group]:
        term, values, (i, j) = self.term, self.values(), self.products
        shapes = (self.first.shapes[:, None, i] * self.second.shapes[:, j]).reshape(term.size, -1)
        parts = {"pair": slice(BROAD_SHAPES), "detail": slice(BROAD_SHAPES, None)}
        return [
            Group.new(term, kind, shapes[:, part], values[:, part], variance)
            for kind, part in parts.items()
        ]


@dataclass(frozen=True, eq=False)
class Judged:
    """What a pair adds to its columns' own curves, as independent shapes, and their scores."""

    candidate: Candidate
    mix: Floats
    information: Floats
    score: Floats

    @classmethod
    def of(cls, candidate: Candidate, residual: Singles, noise: Floats) -> "Judged":
        both, n = candidate.with_curves(), len(candidate.products[0])
        whole = rough_gram(both, noise)
        own = whole[n:, n:] + np.diag(1 + 1e-5 * whole.diagonal()[n:])
        explained = np.linalg.solve(own, whole[n:, :n])
        left, turns = np.linalg.eigh(whole[:n, :n] - whole[:n, n:] @ explained)
        mix = np.vstack([turns, -explained @ turns])
        return cls(candidate, mix, left.clip(min=0), (residual @ both) @ mix)

    @cached_property
    def log_factors(self) -> Floats:
        return np.asarray(_log_factors(self.score, self.information).sum(axis=0))

    @property
    def evidence(self) -> float:
        promise = self.candidate.first.promise + self.candidate.second.promise
        return float(np.logaddexp.reduce(self.log_factors)) - math.log(len(VARIANCES)) + promise

    @property
    def variance(self) -> float:
        return float(VARIANCES[self.log_factors.argmax()])

    @property
    def coef(self) -> Singles:
        """Of ``with_curves``, after one Newton step."""
        return (self.mix @ (self.score / (self.information + 1 / self.variance))).astype(np.float32)


def best_pairs(fit: EvidenceFit, sides: list[Side], most: int, most_shapes: int) -> list[Group]:
    """The groups of the pairs with enough evidence, among those that the fit lacks."""
    chance = expit(fit.scores)
    residual = (fit.weight * (fit.positive - chance)).astype(np.float32)
    # Counting the squared residuals keeps a few surprising rows from passing for a pattern.
    noise = (fit.weight * chance * (1 - chance) + residual**2) / 2
    taken = {group.term.columns for group in fit.groups if isinstance(group.term, Pair)}
    ranked = [Candidate(*pair, most_shapes) for pair in _ranked(sides, residual, noise)]
    shortlist = [
        each for each in ranked[: SHORTLIST + len(taken)] if each.term.columns not in taken
    ]
    judged = [Judged.of(each, residual, noise) for each in shortlist]
    groups: list[Group] = []
    found, last = len(taken), len(taken) + most
    for alone in sorted(judged, key=lambda each: -each.evidence):
        # Each pair that is found makes it likelier that there are more.
        needed = math.log((len(ranked) - found) / (found + 1)) + FIRST_EVIDENCE * (found == 0)
        if alone.evidence < needed or found == last:
            break
        # A near copy of a pair that was just taken has little left to explain.
        both = alone.candidate.with_curves()
        now = replace(alone, score=(residual @ both) @ alone.mix)
        if now.evidence >= max(needed, KEPT_EVIDENCE * alone.evidence):
            groups += now.candidate.groups(now.variance)
            residual = residual - noise.astype(np.float32) * (both @ now.coef)
            found += 1
    return groups


def _ranked(sides: list[Side], residual: Singles, noise: Floats) -> list[tuple[Side, Side]]:
    """Every pair, by a rough Bayes factor that takes its first few shapes as independent."""
    U = np.hstack([side.values[:, :RANKED_SHAPES] for side in sides])
    starts = np.cumsum([0, *(min(len(side.sizes), RANKED_SHAPES) for side in sides[:-1])])
    each = _log_factors((U.T * residual) @ U, rough_gram(U * U, noise))
    by_pair = np.add.reduceat(np.add.reduceat(each, starts, axis=0), starts, axis=1)
    first, second = np.triu_indices(len(sides), 1)
    order = np.argsort(-logsumexp(by_pair[first, second], axis=1), kind="stable")
    return [(sides[first[k]], sides[second[k]]) for k in order]


def _log_factors(score: Floats, information: Floats) -> Floats:
    """Of one shape each, with a last axis for the variances."""
    gained = information[..., None] * VARIANCES
    return np.asarray(score[..., None] ** 2 * VARIANCES / (1 + gained) - np.log1p(gained)) / 2
