"""The folds' rules under ever weaker penalties, and their losses on the held-out rows."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np

from roc_opt.arrays import Floats


@dataclass(frozen=True, eq=False)
class Path:
    strengths: list[float]
    points: list[Floats]
    losses: Floats
    """Shape (penalties, rows)."""
    weight: Floats

    @classmethod
    def walk(
        cls,
        rules: Iterable[tuple[float, Floats]],
        judge: Callable[[Floats], Floats],
        errors: float = 0.0,
        least: int = 1,
    ) -> "Path":
        """Past the ``least`` steps, it goes on while within so many standard errors of the best."""
        strengths, points, losses = [], [], []
        for step, (strength, each) in enumerate(rules):
            loss, weight = judge(each)
            strengths.append(strength)
            points.append(each)
            losses.append(loss)
            path = cls(strengths, points, np.array(losses), weight)
            if step + 1 >= least and step not in path.near_best(errors):
                break
        return path

    @property
    def best(self) -> int:
        return int((self.losses @ self.weight).argmin())

    def near_best(self, errors: float) -> list[int]:
        gain, error = self.gain(self.best)
        return [int(k) for k in np.flatnonzero(gain + errors * error >= 0)]

    def gain(self, over: int) -> tuple[Floats, Floats]:
        """Each penalty's mean gain over one of them, and its paired standard error."""
        gains, share = self.losses[over] - self.losses, self.weight / (self.weight.sum() or 1.0)
        mean = gains @ share
        return mean, np.sqrt((gains - mean[:, None]) ** 2 @ share**2)
