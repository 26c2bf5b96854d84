"""The validated rows that problems and algorithms work on."""

from dataclasses import dataclass

from roc_opt.arrays import Bools, Floats, Indices
from roc_opt.data.header import Header


@dataclass(frozen=True, eq=False)
class Sample:
    X: Floats  # (rows, features), finite. It may be the user's own array, so it is never written to
    positive: Bools
    weight: Floats
    header: Header | None = None  # the user's columns, if X is their table as given

    @property
    def codes(self) -> Bools:
        return self.positive

    def take(self, rows: Indices | Bools | slice) -> "Sample":
        """The sample of the given rows."""
        return Sample(self.X[rows], self.positive[rows], self.weight[rows], self.header)
