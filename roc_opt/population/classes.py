"""Two to ten Gaussian classes, and the best of all rules for a goal in rates."""

from __future__ import annotations

from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from scipy.stats import qmc

from roc_opt.arrays import Floats
from roc_opt.classifiers.priced_rule import priced_rule
from roc_opt.classifiers.pricing import Pricing
from roc_opt.classifiers.scoring import Odds, Scoring
from roc_opt.classifiers.stakes import Stakes
from roc_opt.data.arguments import read_count, read_positive, refuse_unused
from roc_opt.data.dataset import Dataset
from roc_opt.data.header import Header
from roc_opt.data.inputs import Label
from roc_opt.data.labels import read_labels, several_labels
from roc_opt.errors import InputError
from roc_opt.features.encoding import Encoding
from roc_opt.features.terms import Number
from roc_opt.guarantees.binding import bound, without_rows
from roc_opt.guarantees.rates import Constraints, Quantity, Rate, RateModel
from roc_opt.inference.bootstrap import Seed
from roc_opt.rules.curved_scores import QuadraticScore
from roc_opt.rules.rule import Rule

from .normal import read_normal

POINTS = 2**16
"""Of each class, in a Sobol sequence."""


@dataclass(frozen=True, eq=False)
class Optimum:
    """The best rule of all.

    Attributes
    ----------
    value : float
        The goal that it reaches.
    constraints : DataFrame
        Each limit's ``value``, ``limit`` and ``price``.
    rule : Rule
    """

    value: float
    constraints: pd.DataFrame
    rule: Rule


class GaussianClasses:
    """X | label ~ N(mean, covariance). Rates are integrals, by quasi-Monte Carlo to about 10⁻³.

    Parameters
    ----------
    classes : dict
        For each label: its share of the population, its mean and its covariance.
    pos_label : optional
        With two labels, as in an estimator.
    """

    def __init__(
        self,
        classes: Mapping[Hashable, tuple[float, ArrayLike, ArrayLike]],
        pos_label: Label = None,
    ) -> None:
        names = np.array(list(classes))
        self.labels = several_labels(names) or read_labels(names, pos_label)[1]
        refuse_unused("on several labels", pos_label=len(names) > 2 and pos_label is not None)
        given = dict(zip(self.labels.codes(names).tolist(), classes.items(), strict=True))
        ordered = [given[code] for code in range(len(names))]
        shares = np.array([read_positive("Each share", own[0]) for _, own in ordered])
        self._normals = [read_normal(str(label), *own[1:]) for label, own in ordered]
        self._shares, self.n_features = shares / shares.sum(), len(self._normals[0].mean)
        if any(len(each.mean) != self.n_features for each in self._normals):
            raise InputError("The classes must all have the same number of features.")

    def sample(self, n: int, random_state: Seed = 0) -> tuple[Floats, NDArray[Any]]:
        """Draw X of shape (n, features), and the labels."""
        rng = np.random.default_rng(random_state)
        codes = rng.choice(len(self._shares), read_count("n", n), p=self._shares)
        X = rng.standard_normal((n, self.n_features))
        for code, normal in enumerate(self._normals):
            X[codes == code] = normal.mean + X[codes == code] @ normal.root.T
        return X, self.labels.by_code[codes]

    def rate(self, quantity: Quantity, rule: Rule) -> float:
        """The true value of an expression in ``roc_opt.rates`` under any rule."""
        data = self._points()
        model = bound(RateModel(quantity, True, ()), data)
        return model.objective.at(data, rule.call_codes(data.table))

    def optimum(
        self,
        *,
        maximize: Quantity | None = None,
        minimize: Rate | None = None,
        subject_to: Constraints = (),
    ) -> Optimum:
        """The problem of a ``RateClassifier``, solved on the true chances."""
        data = self._points()
        model = bound(RateModel.read(maximize, minimize, subject_to), data)
        logs = [self._log_share(code) for code in range(len(self._shares))]
        logs = logs if self.labels.are_several else [logs[1] - logs[0]]
        odds = [Odds(score := self._score(each), score(data.table)) for each in logs]
        stakes = Stakes.of(model, Scoring(data, [], None, "linear", None, 0), odds)
        priced = (pricing := Pricing(model, stakes)).solve(limits := model.constraints)
        if not priced.holds:
            raise InputError(f"No rule meets {' and '.join(map(str, pricing.clash(limits)))}.")
        rows = [(each.quantity.at(data, priced.calls), each.limit) for each in limits]
        table = pd.DataFrame(rows, list(map(str, limits)), ["value", "limit"])
        rule = priced_rule(stakes, priced.costs, stated=without_rows(model), method="optimum")
        value = model.objective.at(data, priced.calls)
        return Optimum(value, table.assign(price=pricing.prices(priced)), rule)

    def _points(self) -> Dataset:
        white = qmc.MultivariateNormalQMC(np.zeros(self.n_features), seed=0).random(POINTS)
        X = np.vstack([each.mean + white @ each.root.T for each in self._normals])
        y, weight = (np.repeat(each, POINTS) for each in (self.labels.by_code, self._shares))
        return Dataset.read(X, y, weight, labels=self.labels)

    def _log_share(self, code: int) -> Floats:
        """A, where log(share × density) is (x, 1)ᵀ A (x, 1) up to what all classes have."""
        normal = self._normals[code]
        white = np.linalg.solve(
            normal.root, np.column_stack([np.eye(self.n_features), -normal.mean])
        )
        form = -0.5 * white.T @ white
        form[-1, -1] += np.log(self._shares[code]) - np.log(normal.root.diagonal()).sum()
        return np.asarray(form)

    def _score(self, form: Floats) -> QuadraticScore:
        size = self.n_features
        encoding, far = (
            Encoding(Header(size), tuple(map(Number, range(size)))),
            np.full(size, np.inf),
        )
        terms = 2 * form[-1, :-1], form[:-1, :-1], float(form[-1, -1])
        return QuadraticScore(encoding, -far, far, np.zeros(size), *terms, scale="log-odds")
