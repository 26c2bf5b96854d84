"""The same program on fewer columns: those that are not held at 0, or the span of the rows."""

from dataclasses import dataclass, replace

import numpy as np

from .arrays import Bools, Floats
from .program import Program, Region, Regulariser, SameProgram

FEW_COLUMNS = 64
WIDER_BY = 1.5
"""With fewer columns for each row, finding the span costs more than it saves."""
WIDEST_RATIO = 1e7


def is_wide(X: Floats) -> bool:
    return bool(X.shape[1] > max(FEW_COLUMNS, WIDER_BY * len(X)))


def span_pays(X: Floats) -> bool:
    if not is_wide(X):
        return False
    # In a sum with a huge column, the small ones would be lost to rounding.
    ranges = np.ptp(X, axis=0)
    return bool(np.abs(X).max() < WIDEST_RATIO * ranges[ranges > 0].min(initial=np.inf))


def row_space(X: Floats) -> Floats:
    """Orthonormal directions that span the differences between rows, shape (columns, rank)."""
    differences = X - X[0]
    directions, sizes, _ = np.linalg.svd(differences.T, full_matrices=False)
    rank = np.count_nonzero(sizes > sizes[0] * X.shape[1] * np.finfo(float).eps)
    return np.asarray(directions[:, : max(int(rank), 1)] * differences.any(axis=0)[:, None])


@dataclass(frozen=True, eq=False)
class Span:
    """Only the part of β that lies in the span of the rows parts their scores, and a plain ridge
    keeps the rest at 0. The span has no more directions than there are rows."""

    directions: Floats

    @classmethod
    def of(cls, program: Program) -> "Span | None":
        penalty, ridge = program.regulariser, program.regulariser.quadratic.diagonal()
        if penalty.l1.any() or penalty.center.any() or not span_pays(program.X):
            return None
        is_diagonal = np.count_nonzero(penalty.quadratic) == np.count_nonzero(ridge)
        is_round = is_diagonal and (ridge == ridge[0]).all() and program.region.is_everywhere
        return cls(row_space(program.X)) if is_round else None

    def apply(self, program: SameProgram) -> SameProgram:
        X, rank = program.X @ self.directions, self.directions.shape[1]
        ridge = program.regulariser.quadratic[0, 0] * np.eye(rank)
        penalty = Regulariser(ridge, np.zeros(rank), np.zeros(rank))
        return replace(program, X=X, regulariser=penalty, region=Region.everywhere(rank))

    def enter(self, coef: Floats) -> Floats:
        return coef @ self.directions

    def leave(self, coef: Floats) -> Floats:
        return self.directions @ coef


@dataclass(frozen=True, eq=False)
class Kept:
    """Some of the columns. The coefficients of the others are 0."""

    columns: Bools

    @classmethod
    def of(cls, program: Program) -> "Kept | None":
        """Those whose bounds allow a coefficient other than 0."""
        free = (program.region.lower != 0) | (program.region.upper != 0)
        is_part = free.any() and not free.all()
        return cls(free) if is_part and not program.regulariser.center.any() else None

    def apply(self, program: SameProgram) -> SameProgram:
        kept, old = self.columns, program.regulariser
        penalty = Regulariser(old.quadratic[np.ix_(kept, kept)], old.center[kept], old.l1[kept])
        X, region = program.X.compress(kept, axis=1), program.region.on(kept)
        return replace(program, X=X, regulariser=penalty, region=region)

    def enter(self, coef: Floats) -> Floats:
        return coef[self.columns]

    def leave(self, coef: Floats) -> Floats:
        whole = np.zeros(len(self.columns))
        whole[self.columns] = coef
        return whole

    def whole_point(self, point: Floats) -> Floats:
        return np.append(self.leave(point[:-1]), point[-1])
