"""A change of variables that gives the columns ordinary means and spreads.

Backends return wrong optima on columns near 1e-10 and fail on mixed scales.
"""

from dataclasses import dataclass, replace

import numpy as np

from .arrays import Floats
from .errors import SolverError
from .fewer_columns import Kept, Span
from .program import Program, Region, SameProgram

ORDINARY_RATIO = 50.0
BLOCK_ROWS = 4096
BULK_ROWS = 500


@dataclass(frozen=True, eq=False)
class Frame:
    """The same program on the columns (x − shift) / scale, after any step to fewer of them."""

    shift: Floats
    scale: Floats
    fewer: "Span | Kept | None" = None

    @classmethod
    def for_program(cls, program: Program) -> "Frame":
        """A frame that suits the program; the identity if its columns are ordinary already."""
        if program.library:  # A user's rows speak of the coefficients in their own units.
            return cls(np.zeros(program.X.shape[1]), np.ones(program.X.shape[1]))
        fewer = Kept.of(program) or Span.of(program)
        return replace(
            cls._scaling(fewer.apply(program.by_row()) if fewer else program), fewer=fewer
        )

    @classmethod
    def _scaling(cls, program: Program) -> "Frame":
        weighty = program.weight > 0
        X = program.X if weighty.all() else program.X[weighty]
        mean, spread = _moments(X)
        # A penalised column needs no magnifying: its coefficient stays small.
        penalty = program.regulariser
        least = np.maximum(np.sqrt(penalty.diagonal), penalty.l1)
        scale = np.maximum(spread, least)
        scale[scale == 0] = 1.0
        if np.max([scale, 1 / scale, np.abs(mean) / scale]) <= ORDINARY_RATIO:
            return cls(np.zeros_like(mean), np.ones_like(scale))
        # A few outliers must not set the scale, or the other rows would all look alike.
        middle, usual = _bulk(X)
        stretched = (usual > 0) & (spread > ORDINARY_RATIO * usual)
        return cls(
            np.where(stretched, middle, mean), np.where(stretched, np.maximum(usual, least), scale)
        )

    def apply(self, program: SameProgram) -> SameProgram:
        program = self.fewer.apply(program) if self.fewer else program
        if not self.shift.any() and (self.scale == 1).all():
            return replace(program, region=self._region(program.region))
        X = program.X - self.shift
        X /= self.scale
        penalty, region = program.regulariser.in_units(self.scale), self._region(program.region)
        return replace(program, X=X, regulariser=penalty, region=region)

    def _region(self, region: Region) -> Region:
        """Each linear row gets a largest entry of 1, as backends drop tiny entries."""
        rows = region.rows / self.scale
        size = np.abs(rows).max(axis=1)
        size[size == 0] = 1.0
        return Region(
            region.lower * self.scale,
            region.upper * self.scale,
            rows / size[:, None],
            region.row_lower / size,
            region.row_upper / size,
        )

    def enter(self, point: Floats) -> Floats:
        coef = self.fewer.enter(point[:-1]) if self.fewer else point[:-1]
        return np.append(coef * self.scale, point[-1] + coef @ self.shift)

    def leave(self, point: Floats) -> Floats:
        coef = point[:-1] / self.scale
        intercept = point[-1] - coef @ self.shift
        return np.append(self.fewer.leave(coef) if self.fewer else coef, intercept)


def _bulk(X: Floats) -> tuple[Floats, Floats]:
    """Column medians, and the distance from them within which most rows lie, from a few rows."""
    few = X[:: 1 + len(X) // BULK_ROWS]
    middle = np.median(few, axis=0)
    return middle, np.quantile(np.abs(few - middle), 0.85, axis=0, method="lower")


def _moments(X: Floats) -> tuple[Floats, Floats]:
    """Column means and spreads, exact for constant columns and with no copy of X."""
    total, squares = np.zeros((2, X.shape[1]))
    for start in range(0, len(X), BLOCK_ROWS):
        block = X[start : start + BLOCK_ROWS] - X[0]
        total += np.ones(len(block)) @ block
        squares += np.einsum("ij,ij->j", block, block)
    if not np.isfinite(squares).all():
        raise SolverError(
            f"Column {squares.argmax()} holds numbers too large to square; rescale it."
        )
    offset = total / len(X)
    return X[0] + offset, np.sqrt(np.maximum(squares / len(X) - offset**2, 0.0))
