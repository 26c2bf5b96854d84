"""Which pairs of columns the residuals call for.

A pair's shapes are the products of its columns' shapes. Two matrix products rank every pair, and
the best are then judged one by one, by their Bayes factor against the fit as it stands.
"""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import expit, logsumexp

from roc_opt.arrays import Floats, Indices
from roc_opt.estimators.additive.evidence import EvidenceFit, Group, Singles, gram
from roc_opt.estimators.additive.shapes import Placed
from roc_opt.features.tables import Pair

import os
def K(n,d): return float(os.environ.get(n,d))
VARIANCES = 10.0 ** np.arange(-2, 1.5, 0.5)
"""A Bayes factor is averaged over these prior variances."""
FIRST_EVIDENCE = K("FE",1.5)
"""What the first pair needs beyond log(number of pairs), so that noise gets none."""
RANKED_SHAPES, SHORTLIST = 4, int(K("SL",24))
BROAD_SHAPES = 8
"""A pair's smoothest shapes have one variance, and its details another."""


@dataclass(frozen=True, eq=False)
class Side:
    """A column as one side of a pair."""

    placed: Placed
    shapes: Floats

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

    def log_factors(self, residual: Singles, noise: Floats) -> Floats:
        """At each variance, for what the pair adds to its two columns' own curves."""
        n, ones = len(self.products[0]), np.ones((len(noise), 1), np.float32)
        both = np.hstack([self.values(), self.first.values, self.second.values, ones])
        score, information = residual @ both, gram(both, noise)
        own = information[n:, n:] + np.diag(1 + 1e-5 * information.diagonal()[n:])
        explained = np.linalg.solve(own, information[n:, :n]).T
        left, turns = np.linalg.eigh(information[:n, :n] - explained @ information[n:, :n])
        score = (score[:n] - explained @ score[n:]) @ turns
        return np.asarray(_log_factors(score, left.clip(min=0)).sum(axis=0))

    def groups(self, variance: float) -> list[Group]:
        term, values, (i, j) = self.term, self.values(), self.products
        shapes = (self.first.shapes[:, None, i] * self.second.shapes[:, j]).reshape(term.size, -1)
        parts = {"pair": slice(BROAD_SHAPES), "detail": slice(BROAD_SHAPES, None)}
        return [
            Group.new(term, kind, shapes[:, part], values[:, part], variance)
            for kind, part in parts.items()
        ]


def best_pairs(fit: EvidenceFit, sides: list[Side], most: int, most_shapes: int) -> list[Group]:
    """The groups of the pairs with enough evidence, among those that the fit lacks."""
    chance = expit(fit.scores)
    residual = (fit.weight * (fit.positive - chance)).astype(np.float32)
    # Counting the squared residuals keeps a few surprising rows from passing for a pattern.
    noise = (fit.weight * chance * (1 - chance) + residual**2) / 2
    taken = {group.term.columns for group in fit.groups if isinstance(group.term, Pair)}
    ranked = [Candidate(*pair, most_shapes) for pair in _ranked(sides, residual, noise)]
    shortlist = [each for each in ranked[: SHORTLIST + len(taken)] if each.term.columns not in taken]
    factors = {each: each.log_factors(residual, noise) for each in shortlist}
    evidence = {each: logsumexp(own) - math.log(len(own)) for each, own in factors.items()}
    groups: list[Group] = []
    best = sorted(shortlist, key=lambda each: -evidence[each])[:most]
    for found, candidate in enumerate(best, len(taken)):
        # Each pair that is found makes it likelier that there are more.
        odds_against = (len(ranked) - found) / (found + 1)**K("FP",1)
        if evidence[candidate] < math.log(odds_against) + (FIRST_EVIDENCE if found==0 else K("LE2",0)):
            break
        groups += candidate.groups(VARIANCES[factors[candidate].argmax()])
    return groups


def _ranked(sides: list[Side], residual: Singles, noise: Floats) -> list[tuple[Side, Side]]:
    """Every pair, by a rough Bayes factor that takes its first few shapes as independent."""
    U = np.hstack([side.values[:, :RANKED_SHAPES] for side in sides])
    starts = np.cumsum([0, *(min(len(side.sizes), RANKED_SHAPES) for side in sides[:-1])])
    each = _log_factors((U.T * residual) @ U, gram(U * U, noise))
    by_pair = np.add.reduceat(np.add.reduceat(each, starts, axis=0), starts, axis=1)
    first, second = np.triu_indices(len(sides), 1)
    order = np.argsort(-logsumexp(by_pair[first, second], axis=1), kind="stable")
    return [(sides[first[k]], sides[second[k]]) for k in order]


def _log_factors(score: Floats, information: Floats) -> Floats:
    """Of one shape each, with a last axis for the variances."""
    gained = information[..., None] * VARIANCES
    return np.asarray(score[..., None] ** 2 * VARIANCES / (1 + gained) - np.log1p(gained)) / 2
