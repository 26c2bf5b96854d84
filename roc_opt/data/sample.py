"""The validated rows that problems and algorithms work on."""

from dataclasses import dataclass

from roc_opt.arrays import Bools, Floats, Indices
from roc_opt.data.header import Header


@dataclass(frozen=True, eq=False, repr=False)
class Sample:
    """Features, classes and weights of the same rows.

    Attributes
    ----------
    X : array of shape (rows, features)
        Finite floats. It may be the user's own array, so it is never written to.
    positive : array of shape (rows,)
        True for the positive class.
    weight : array of shape (rows,)
        Sample weights, all ≥ 0.
    header : Header or None
        The user's columns, if X is their table as given.
    """

    X: Floats
    positive: Bools
    weight: Floats
    header: Header | None = None

    def take(self, rows: Indices | Bools | slice) -> "Sample":
        """The sample of the given rows."""
        return Sample(self.X[rows], self.positive[rows], self.weight[rows], self.header)

    def __repr__(self) -> str:
        n_rows, n_features = self.X.shape
        return f"Sample({n_rows:,} rows, {n_features:,} features, {self.positive.sum():,} positive)"
