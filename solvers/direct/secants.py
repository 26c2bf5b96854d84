"""The BFGS correction of an inverse Hessian, kept as the steps that taught it.

With the steps as rows of S, the changes of gradient as rows of Y, and R the upper triangle of
S Yᵀ, the corrected inverse applies in a few thin products (Byrd, Nocedal and Schnabel). Nothing of
the Hessian's own size is touched. Leading axes hold separate problems.
"""

from collections.abc import Callable

import numpy as np

from ..arrays import Bools, Floats


class Secants:
    def __init__(self, shape: tuple[int, ...], memory: int) -> None:
        """For gradients of this shape; beyond ``memory`` steps the oldest is forgotten."""
        *problems, size = shape
        self.moved, self.turned = np.zeros((2, *problems, memory, size))
        self.seen = np.zeros((*problems, memory, 1))
        self.inverse = np.zeros((*problems, memory, memory))
        self.count = 0

    def learn(self, moved: Floats, turned: Floats, seen: Floats | float) -> None:
        """``seen`` is movedᵀturned. Make it infinite for a step that should teach nothing."""
        slot, inverse = self.count % self.seen.shape[-2], self.inverse
        self.count += 1
        inverse[..., slot, :] = inverse[..., slot] = 0.0
        column = -(inverse @ (self.moved @ turned[..., None]))[..., 0]
        column[..., slot] = 1.0
        inverse[..., slot] = column / np.asarray(seen)[..., None]
        self.moved[..., slot, :], self.turned[..., slot, :] = moved, turned
        self.seen[..., slot, 0] = np.where(np.isfinite(seen), seen, 0.0)

    def solve(self, vector: Floats, first: Callable[[Floats], Floats]) -> Floats:
        """The corrected inverse times the vector, where ``first`` applies the uncorrected one."""
        if not self.count:
            return first(vector)
        used = slice(self.count)
        moved, turned = self.moved[..., used, :], self.turned[..., used, :]
        inverse = self.inverse[..., used, used]
        along = inverse @ (moved @ vector[..., None])
        rest = first(vector - (along.mT @ turned)[..., 0, :])
        back = (self.seen[..., used, :] * along - turned @ rest[..., None]).mT @ inverse
        return np.asarray(rest + (back @ moved)[..., 0, :])

    def keep(self, problems: Bools) -> None:
        self.moved, self.turned = self.moved[problems], self.turned[problems]
        self.seen, self.inverse = self.seen[problems], self.inverse[problems]
