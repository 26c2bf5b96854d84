"""The scores that are not linear in their features: quadratic, isotonic and kernel."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Self

import numpy as np
import pandas as pd

from roc_opt.arrays import Floats, Indices
from roc_opt.data.inputs import TableLike
from roc_opt.errors import InputError
from roc_opt.features import sql
from roc_opt.features.additive import TableBasis
from roc_opt.features.kernels import Kernel, NamedKernel, gram_matrix
from roc_opt.features.pipeline import Features
from roc_opt.features.scaling import Scaling, blocks
from roc_opt.features.terms import Number
from roc_opt.rules.scores import CANCELLATION, FormulaScore, LinearScore
from roc_opt.rules.table_score import TableScore


def score_on(features: Features, coef: Floats, intercept: float) -> FormulaScore:
    """A model's linear score on its features, as a score on the user's columns."""
    encoding, scaling, basis = features.encoding, features.scaling, features.basis
    if basis is None:
        return LinearScore(encoding, *features.to_user_units(coef, intercept))
    if isinstance(basis, TableBasis):
        if basis.is_held_flat(coef):
            # The cut was then set among the noise too, unless it lies clear of it.
            clear = abs(intercept) > np.abs(basis.entries(coef)).sum()
            coef, intercept = np.zeros_like(coef), float(np.sign(intercept) * clear)
        return TableScore(encoding, basis.entries(coef), float(intercept), basis.importance(coef))
    weights = basis.projection @ coef
    return KernelScore(encoding, scaling, basis.kernel, basis.landmarks, weights, float(intercept))


def row_by_row(rows: Floats, matrix: Floats) -> Floats:
    """rows @ matrix, with last digits that do not depend on which other rows are there."""
    return (np.ascontiguousarray(rows)[:, None] @ matrix)[:, 0]


@dataclass(frozen=True, eq=False)
class KernelScore(FormulaScore):
    """intercept + Σ coefₗ k(scaled features, landmarkₗ). The landmarks are training rows."""

    kind = "kernel"
    signed = ("coef", "intercept")
    scaling: Scaling
    kernel: NamedKernel | Kernel
    landmarks: Floats
    coef: Floats
    intercept: float

    def __post_init__(self) -> None:
        size = len(self.encoding.names)
        self._check_shapes(coef=(self.coef.size,), landmarks=(self.coef.size, size))
        if not self.scaling.mean.shape == self.scaling.slope.shape == (size,):
            raise InputError(f"A kernel's scaling needs {size} means and slopes.")

    def on(self, features: Floats) -> Floats:
        return self._sums(features, self.coef) + self.intercept

    @classmethod
    def together(cls, scores: Sequence[Self], X: TableLike) -> Floats:
        found = scores[0]._sums(scores[0].encoding(X), np.transpose([s.coef for s in scores]))
        found += [score.intercept for score in scores]
        return found

    def _sums(self, features: Floats, coef: Floats) -> Floats:
        sums = np.empty((len(features), *coef.shape[1:]))
        product: Callable[[Floats, Floats], Floats] = row_by_row if coef.ndim == 1 else np.matmul
        kernel = self.kernel
        if isinstance(kernel, NamedKernel):
            kernel = partial(kernel, product=product)
        for rows in blocks(len(features), max(self.landmarks.shape)):
            gram = gram_matrix(kernel, self.scaling(features[rows]), self.landmarks)
            sums[rows] = product(gram, coef)
        return sums

    def describe(self) -> str:
        name = self.kernel.name if isinstance(self.kernel, NamedKernel) else "your own"
        return (
            f"a kernel sum ({name}) over {len(self.coef):,} landmarks. These are training rows: "
            "treat the rule as you treat the data"
        )

    @property
    def cancellation(self) -> float:
        return CANCELLATION * float(np.abs(self.coef).sum())

    def to_sql(self, cells: sql.Cells) -> str:
        raise InputError("A kernel rule has no SQL, as it sums over its landmarks. Use save().")


@dataclass(frozen=True, eq=False)
class QuadraticScore(FormulaScore):
    """intercept + coefᵀu + uᵀ products u, where u = clip(features, low, high) − centre."""

    kind = "quadratic"
    signed = ("coef", "products", "intercept")
    low: Floats
    high: Floats
    centre: Floats
    coef: Floats
    products: Floats
    intercept: float

    def __post_init__(self) -> None:
        size = (len(self.encoding.names),)
        self._check_shapes(centre=size, coef=size, products=2 * size)
        if not (self.low.shape == self.high.shape == size and (self.low <= self.high).all()):
            raise InputError("A quadratic score needs a range for each feature.")

    def on(self, features: Floats) -> Floats:
        u = features.clip(self.low, self.high) - self.centre
        return np.asarray(
            np.einsum("ij,ij->i", u, row_by_row(u, self.products) + self.coef) + self.intercept
        )

    @property
    def _pairs(self) -> tuple[Indices, Indices, Floats]:
        first, second = np.triu_indices(len(self.coef))
        both = self.products + self.products.T - np.diag(self.products.diagonal())
        return first, second, both[first, second]

    def terms(self) -> "pd.Series[float]":
        first, second, products = self._pairs
        names = [f"u({name})" for name in self.encoding.names]
        names += [f"{names[j]} × {names[k]}" for j, k in zip(first, second, strict=True)]
        values = [*self.coef, *products, self.intercept]
        return pd.Series(values, index=[*names, "intercept"], name="coefficient")

    def describe(self) -> str:
        meanings = [
            f"\n  u({name}) = {name} - {centre:.10g}"
            + f", with {name} held within {low:.10g} to {high:.10g}" * bool(np.isfinite(high - low))
            for name, centre, low, high in zip(
                self.encoding.names, self.centre, self.low, self.high, strict=True
            )
        ]
        return f"the sum of these terms, where{''.join(meanings)}"

    @property
    def marker(self) -> int | None:
        alone = [isinstance(term, Number) for term in self.encoding.terms] == [True]
        return 0 if alone or len(self.coef) == 1 else None

    def crossings(self, level: float) -> Floats:
        u = np.r_[0.0, -self.centre[1:]]  # The marker is not blank.
        slope = self.coef[0] + (self.products[0] + self.products[:, 0]) @ u
        height = self.intercept + u @ (self.coef + self.products @ u)
        roots = np.roots([self.products[0, 0], slope, height - level])
        return np.asarray(roots.real + self.centre[0])

    def to_sql(self, cells: sql.Cells) -> str:
        u = [
            f"(CASE WHEN {x} < {low} THEN {low} WHEN {x} > {high} THEN {high} ELSE {x} END - {mid})"
            for x, low, high, mid in zip(
                self.feature_sql(cells),
                *(map(sql.number, each) for each in (self.low, self.high, self.centre)),
                strict=True,
            )
        ]
        parts = [f"{sql.number(coef)} * {each}" for coef, each in zip(self.coef, u, strict=True)]
        parts += [
            f"{sql.number(c)} * {u[j]} * {u[k]}" for j, k, c in zip(*self._pairs, strict=True)
        ]
        return sql.total([*parts, sql.number(self.intercept)])


@dataclass(frozen=True, eq=False)
class IsotonicScore(FormulaScore):
    """intercept + sign × logit(p), where p runs straight between the chances at some knots."""

    kind = "isotonic"
    signed = ("sign", "intercept")
    knots: Floats
    chances: Floats
    sign: float
    intercept: float

    def __post_init__(self) -> None:
        self._check_shapes(knots=(self.knots.size or 1,), chances=self.knots.shape)
        rising = (np.diff([self.knots, self.chances]) >= 0).all()
        if not (rising and self.chances[0] > 0 and self.chances[-1] < 1):
            raise InputError("An isotonic score needs rising knots, and rising chances in (0, 1).")

    def on(self, features: Floats) -> Floats:
        chance = np.interp(features[:, 0], self.knots, self.chances)
        return np.asarray(self.intercept + self.sign * np.log(chance / (1 - chance)))

    def describe(self) -> str:
        return f"a monotone function of {self.encoding.names[0]}"

    @property
    def marker(self) -> int:
        return 0

    def crossings(self, level: float) -> Floats:
        chance = 0.5 + 0.5 * np.tanh(self.sign * (level - self.intercept) / 2)
        return np.append(self.knots, np.interp(chance, self.chances, self.knots))

    def to_sql(self, cells: sql.Cells) -> str:
        raise InputError("An isotonic score goes into SQL only as cuts on its marker.")
