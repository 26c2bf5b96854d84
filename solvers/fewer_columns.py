"""The same program on fewer columns: those that are not held at 0, or the span of the rows."""

from dataclasses import dataclass, replace

import numpy as np

from .arrays import Bools, Floats
from .program import Program, Region, Regulariser, SameProgram

FEW_COLUMNS = 64
WIDER_BY = 1.5
"""With fewer columns for each row, finding the span costs more than it saves."""
WIDEST_RATIO = 1e7
BLOCK_CELLS = 2**17


def is_wide(X: Floats) -> bool:
    return bool(X.shape[1] > max(FEW_COLUMNS, WIDER_BY * len(X)))


def span_pays(X: Floats, scale: Floats | None = None) -> bool:
    """With a ``scale``, it is for the columns centred and times that."""
    if not is_wide(X):
        return False
    # In a sum with a huge column, the small ones would be lost to rounding.
    ranges = np.ptp(X, axis=0) * (1.0 if scale is None else scale)
    largest = max(X.max(), -X.min()) if scale is None else ranges.max()
    return bool(largest < WIDEST_RATIO * ranges[ranges > 0].min(initial=np.inf))


def row_space(X: Floats, scale: Floats | None = None) -> Floats:
    """Orthonormal directions that span the differences between rows, shape (columns, rank).

    It takes the columns a block at a time, so that it holds no other copy of X.
    """

    def differences(own: slice) -> Floats:
        return np.asarray((X[:, own] - X[0, own]) * (1.0 if scale is None else scale[own])).T

    step = max(4 * len(X), BLOCK_CELLS // len(X))
    blocks, root = [slice(k, k + step) for k in range(0, X.shape[1], step)], np.empty((0, len(X)))
    for own in blocks:
        root = np.asarray(np.linalg.qr(np.vstack([root, differences(own)]), mode="r"))
    _, sizes, turns = np.linalg.svd(root)
    rank = max(int(np.count_nonzero(sizes > sizes[0] * X.shape[1] * np.finfo(float).eps)), 1)
    directions, mixing = (
        np.empty((X.shape[1], rank)),
        turns[:rank].T / sizes[:rank].clip(min=1e-300),
    )
    for own in blocks:
        directions[own] = differences(own) @ mixing
    return directions


@dataclass(frozen=True, eq=False)
class Span:
    """Only the part of β that lies in the span of the rows parts their scores, and a plain ridge
    keeps the rest at 0. The span has no more directions than there are rows."""

    directions: Floats

    @classmethod
    def of(cls, program: Program) -> "Span | None":
        penalty, ridge = program.regulariser, program.regulariser.diagonal
        if penalty.l1.any() or penalty.center.any() or not span_pays(program.X):
            return None
        is_diagonal = np.count_nonzero(penalty.curvature) == np.count_nonzero(ridge)
        is_round = is_diagonal and (ridge == ridge[0]).all() and program.region.is_everywhere
        return cls(row_space(program.X)) if is_round else None

    def apply(self, program: SameProgram) -> SameProgram:
        X, rank = program.X @ self.directions, self.directions.shape[1]
        ridge = np.full(rank, program.regulariser.diagonal[0])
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
        kept = self.columns
        X, region = program.X.compress(kept, axis=1), program.region.on(kept)
        return replace(program, X=X, regulariser=program.regulariser.on(kept), region=region)

    def enter(self, coef: Floats) -> Floats:
        return coef[self.columns]

    def leave(self, coef: Floats) -> Floats:
        whole = np.zeros(len(self.columns))
        whole[self.columns] = coef
        return whole

    def whole_point(self, point: Floats) -> Floats:
        return np.append(self.leave(point[:-1]), point[-1])
