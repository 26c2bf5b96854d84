"""A change of variables that gives the columns ordinary means and spreads.

Backends return wrong optima on columns near 1e-10 and fail on mixed scales.
"""

from dataclasses import dataclass, replace

import numpy as np

from .arrays import Floats
from .program import MarginProgram, Region, Regulariser

ORDINARY_RATIO = 50.0
BLOCK_ROWS = 4096


@dataclass(frozen=True, eq=False)
class Frame:
    """The same program on the columns (x − shift) / scale."""

    shift: Floats
    scale: Floats

    @classmethod
    def for_program(cls, program: MarginProgram) -> "Frame":
        """A frame that suits the program; the identity if its columns are ordinary already."""
        mean, spread = _moments(program.X)
        # A penalised column needs no magnifying: its coefficient stays small.
        penalty = program.regulariser
        scale = np.max([spread, np.sqrt(penalty.quadratic.diagonal()), penalty.l1], axis=0)
        scale[scale == 0] = 1.0
        if np.max([scale, 1 / scale, np.abs(mean) / scale]) <= ORDINARY_RATIO:
            return cls(np.zeros_like(mean), np.ones_like(scale))
        return cls(mean, scale)

    def apply(self, program: MarginProgram) -> MarginProgram:
        if not self.shift.any() and (self.scale == 1).all():
            return program
        scale, penalty, region = self.scale, program.regulariser, program.region
        X = program.X - self.shift
        X /= scale
        rows = region.rows / scale
        size = np.abs(rows).max(axis=1)
        size[size == 0] = 1.0
        return replace(
            program,
            X=X,
            regulariser=Regulariser(
                penalty.quadratic / np.outer(scale, scale),
                penalty.center * scale,
                penalty.l1 / scale,
            ),
            region=Region(
                region.lower * scale,
                region.upper * scale,
                rows / size[:, None],
                region.row_lower / size,
                region.row_upper / size,
            ),
        )

    def enter(self, point: Floats) -> Floats:
        return np.append(point[:-1] * self.scale, point[-1] + point[:-1] @ self.shift)

    def leave(self, point: Floats) -> Floats:
        coef = point[:-1] / self.scale
        return np.append(coef, point[-1] - coef @ self.shift)


def _moments(X: Floats) -> tuple[Floats, Floats]:
    """Column means and spreads, exact for constant columns and with no copy of X."""
    total, squares = np.zeros((2, X.shape[1]))
    for start in range(0, len(X), BLOCK_ROWS):
        block = X[start : start + BLOCK_ROWS] - X[0]
        total += np.ones(len(block)) @ block
        squares += np.einsum("ij,ij->j", block, block)
    offset = total / len(X)
    return X[0] + offset, np.sqrt(np.maximum(squares / len(X) - offset**2, 0.0))
