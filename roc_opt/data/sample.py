"""The validated rows that problems and algorithms work on."""

from dataclasses import dataclass
from typing import Any

from roc_opt.arrays import Bools, Floats, Indices
from roc_opt.data.labels import read_labels
from roc_opt.data.numbers import read_matrix, read_weights
from roc_opt.data.shapes import check_length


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
    """

    X: Floats
    positive: Bools
    weight: Floats

    def take(self, rows: Indices | Bools | slice) -> "Sample":
        """The sample of the given rows."""
        return Sample(self.X[rows], self.positive[rows], self.weight[rows])

    def __repr__(self) -> str:
        n_rows, n_features = self.X.shape
        return f"Sample({n_rows:,} rows, {n_features:,} features, {self.positive.sum():,} positive)"


def read_sample(X: Any, y: Any, sample_weight: Any = None, pos_label: Any = None) -> Sample:
    """A sample with numeric X exactly as given; rows are paired by position, not by index."""
    matrix = read_matrix(X)
    positive, _ = read_labels(y, pos_label)
    check_length("X", len(matrix), len(positive))
    return Sample(matrix, positive, read_weights(sample_weight, positive))
