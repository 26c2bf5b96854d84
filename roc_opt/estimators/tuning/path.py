"""The folds' rules under ever weaker penalties, and their losses on the held-out rows."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np

from roc_opt.arrays import Floats

OVERFITTED = 1.1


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
        goes_on: Callable[["Path"], bool],
    ) -> "Path":
        strengths, points, losses = [], [], []
        for strength, each in rules:
            loss, weight = judge(each)
            strengths.append(strength)
            points.append(each)
            losses.append(loss)
            path = cls(strengths, points, np.array(losses), weight)
            if not goes_on(path):
                break
        return path

    @property
    def best(self) -> int:
        return int((self.losses @ self.weight).argmin())

    def near_best(self) -> list[int]:
        """The penalties within one standard error of the best."""
        gain, error = self.gain(self.best)
        return [int(k) for k in np.flatnonzero(gain + error >= 0)]

    def ends_near_best(self) -> bool:
        return len(self.losses) - 1 in self.near_best()

    def may_recover(self) -> bool:
        """The loss may rise a little on noise, before a small contrast of columns gets in."""
        totals = self.losses @ self.weight
        return bool(totals[-1] <= OVERFITTED * totals.min())

    def gain(self, over: int) -> tuple[Floats, Floats]:
        """Each penalty's mean gain over one of them, and its paired standard error."""
        gains, share = self.losses[over] - self.losses, self.weight / (self.weight.sum() or 1.0)
        mean = gains @ share
        return mean, np.sqrt((gains - mean[:, None]) ** 2 @ share**2)
