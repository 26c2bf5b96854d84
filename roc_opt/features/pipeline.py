"""The one way from a user's table to what a model sees: terms, then scaling, then any kernel."""

import math
from dataclasses import dataclass, replace

import numpy as np

from roc_opt.arrays import Floats
from roc_opt.data.dataset import Dataset
from roc_opt.data.header import Header
from roc_opt.data.inputs import RandomState, TableLike
from roc_opt.data.shapes import Table, as_table, check_size
from roc_opt.features.additive import TableBasis
from roc_opt.features.encoding import Encoding
from roc_opt.features.kernels import KEPT_SHARE, MAX_RANK, Kernel, KernelBasis, NamedKernel
from roc_opt.features.scaling import Scaling, blocks, mean_and_deviation
from roc_opt.features.terms import Category, Winsorised
from roc_opt_solvers.fewer_columns import row_space, span_pays

LEAST_VARIANCE_LEFT = 0.01
"""With less, the column is all but constant without the row."""


@dataclass(frozen=True, eq=False)
class Features:
    encoding: Encoding
    scaling: Scaling
    basis: KernelBasis | TableBasis | None = None
    span: Floats | None = None
    """For linear rules on a wide table: the directions, (features, rank), that its rows span."""

    @classmethod
    def fit(
        cls, data: Dataset, standardize: bool = True, holds_far: bool = True
    ) -> "tuple[Features, Floats]":
        """The features of linear rules, and the encoded rows."""
        encoding = Encoding.of(data)
        encoded = encoding(data.table)
        if (tamed := encoding.winsorised(encoded, data, holds_far)).terms != encoding.terms:
            encoding, encoded = tamed, tamed(data.table)
        if standardize:
            return cls(encoding, Scaling.standardising(encoded, data.weight)), encoded
        return cls(encoding, Scaling.identity(encoded.shape[1])), encoded

    @property
    def header(self) -> Header:
        return self.encoding.header

    @property
    def used(self) -> list[int]:
        return self.encoding.used

    def usual_gamma(self, encoded: Floats, weight: Floats) -> float:
        """1 over the summed variances of what a kernel sees."""
        spread = mean_and_deviation(encoded, weight)[1] * self.scaling.slope
        return 1 / (float(spread @ spread) or 1.0)

    def with_kernel(
        self,
        kernel: Kernel,
        encoded: Floats,
        weight: Floats,
        random_state: RandomState = 0,
        max_rank: int = MAX_RANK,
    ) -> "Features":
        """Features z with z(a)ᵀz(b) = k(a, b), on landmarks drawn from the rows with weight."""
        from sklearn.utils import check_random_state

        rows, rank, scaling = np.flatnonzero(weight), max_rank, self.scaling
        if len(rows) > max_rank:
            rows = check_random_state(random_state).permutation(rows)[:max_rank]
            rank = math.ceil(KEPT_SHARE * max_rank)
        if isinstance(kernel, NamedKernel) and kernel.name == "rbf":
            # This kernel ignores a shift, but its squared distances lose digits to a large one.
            scaling = replace(scaling, mean=encoded[rows].mean(axis=0))
        basis = KernelBasis.spanning(kernel, scaling(encoded[rows]), rank)
        return Features(self.encoding, scaling, basis)

    def on_span(self, encoded: Floats) -> "Features":
        """As many features as the rows have directions, which a plain ridge allows, if it pays."""
        scale = None if (self.scaling.slope == 1).all() else self.scaling.slope
        return replace(self, span=row_space(encoded, scale)) if span_pays(encoded, scale) else self

    def ridge_metric(self, spread: Floats) -> Floats | None:
        """For features of these spreads; None is the identity.

        It shrinks a column's categories towards their mean, so that the baseline is no matter.
        Two categories would be shrunk as a balanced column of 0 and 1 is.
        """
        pairs = zip(self.encoding.terms, self.encoding.spans, strict=True)
        spans = [s for term, s in pairs if isinstance(term, Category) and s.stop > s.start + 1]
        if not spans and (spread == 1).all():
            return None
        metric = np.diag(spread**2)
        for span in spans:
            slope = self.scaling.slope[span]
            around_mean = np.eye(len(slope)) - 1 / (len(slope) + 1)
            metric[span, span] = np.outer(slope, slope) * around_mean / 2 + np.diag(slope == 0)
        return metric

    def as_new(self, encoded: Floats, table: Table, weight: Floats) -> Floats:
        """The standardised rows as a fit would score them if it had seen only the others.

        Under a ridge a column's weight falls with its variance. A row far out in a skewed column
        raised that variance, or made it a code or a limit, so it looks tamer than a new one would.
        """
        given = {}
        for term, span in zip(self.encoding.terms, self.encoding.spans, strict=True):
            if isinstance(term, Winsorised):
                values = self.header.columns(table, term.columns)[term.column].numbers_or_nan()
                flags = encoded[:, span.start + 1 : span.stop]
                is_shared = flags[:, flags.sum(axis=0) > 1].any(axis=1) | np.isnan(values)
                given[span.start] = np.where(is_shared, encoded[:, span.start], values)
        unlimited = np.reshape(list(given.values()), (len(given), len(encoded))).T
        found, share = [], weight / (weight.sum() - weight)
        for rows in blocks(*encoded.shape):
            left = 1 - self.scaling(own := encoded[rows].copy()) ** 2 * share[rows, None]
            own[:, list(given)] = unlimited[rows]
            own = (
                self.scaling(own)
                * (left > LEAST_VARIANCE_LEFT)
                / left.clip(min=LEAST_VARIANCE_LEFT)
            )
            found.append(own if self.span is None else own @ self.span)
        return np.vstack(found)

    def to_user_units(self, coef: Floats, intercept: float) -> tuple[Floats, float]:
        """A linear score on the features, as one on the encoded rows."""
        return self.scaling.to_user_units(
            coef if self.span is None else self.span @ coef, intercept
        )

    def transform(self, encoded: Floats) -> Floats:
        """Shape (rows, features); the encoded rows themselves if nothing changes them."""
        if self.basis is None:
            if self.span is None:
                return self.scaling(encoded)
            return np.vstack(
                [self.scaling(encoded[rows]) @ self.span for rows in blocks(*encoded.shape)]
            )
        assert isinstance(self.basis, KernelBasis)
        check_size(len(encoded), self.basis.rank, "Use fewer rows at a time, or a linear kernel.")
        features = np.empty((len(encoded), self.basis.rank))
        for rows in blocks(len(encoded), max(self.basis.landmarks.shape)):
            features[rows] = self.basis.features(self.scaling(encoded[rows]))
        return features

    def __call__(self, X: TableLike) -> Floats:
        if isinstance(self.basis, TableBasis):
            return self.basis.features(self.encoding, as_table(X))
        return self.transform(self.encoding(X))
