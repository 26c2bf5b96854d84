"""Wild cells, such as 999999 for "unknown", kept from spoiling a fit.

One of them would set its column's scale and skew any convex loss. A cell is wild if a gap several
times as wide as the rest of its column parts it from that rest.
"""

from dataclasses import dataclass

import numpy as np

from roc_opt.arrays import Bools, Floats, Indices

GAP = 2.0
"""In ranges of the column's other values."""
BELL_REACH = 4.5
"""The range of a bell-shaped column, in standard deviations. A longer tail needs a wider gap."""
MOST_WILD = 0.1
"""A larger share of a column, or of a class, is part of the data."""
FEWEST_TAME = 3
"""For each wild cell, this many others must differ from the column's commonest value."""
ROUNDING = 1e-12
PROBE_ROWS = 1000


@dataclass(frozen=True, eq=False)
class Tamed:
    """Encoded rows as a fit sees them."""

    values: Floats
    """Each wild cell is moved to the end of its column's other values."""
    weight: Floats
    """0 for a row that held one, unless its class has many such rows."""
    rows: Indices
    actual: Floats
    """Those rows as they really are."""

    @classmethod
    def untouched(cls, encoded: Floats, weight: Floats) -> "Tamed":
        return cls(encoded, weight, np.empty(0, np.intp), np.empty((0, encoded.shape[1])))

    @classmethod
    def of(cls, encoded: Floats, positive: Bools, weight: Floats) -> "Tamed":
        if not (limits := tame_ranges(encoded)):
            return cls.untouched(encoded, weight)
        values, wild = encoded.copy(), np.zeros(len(encoded), bool)
        for j, ends in limits.items():
            values[:, j] = encoded[:, j].clip(*ends)
            wild |= values[:, j] != encoded[:, j]
        few = np.bincount(positive, weight * wild) <= MOST_WILD * np.bincount(positive, weight)
        dropped = wild & few[positive.astype(np.intp)]
        return cls(values, weight * ~dropped, np.flatnonzero(wild), encoded[wild])


def tame_ranges(encoded: Floats) -> dict[int, tuple[float, float]]:
    """For each column that has a wild cell."""
    return {j: ends for j in _suspects(encoded) if (ends := tame_range(encoded[:, j]))}


def tame_range(column: Floats) -> tuple[float, float] | None:
    """The least and greatest of the values that are not wild; None if none is."""
    ordered = np.sort(column)
    low, high = -_last_tame(-ordered[::-1]), _last_tame(ordered)
    return None if (low, high) == (ordered[0], ordered[-1]) else (low, high)


def _last_tame(ordered: Floats) -> float:
    most, size = int(MOST_WILD * len(ordered)), len(ordered)
    tail = ordered[size - most - 1 :]
    with np.errstate(over="ignore"):
        parted = np.flatnonzero(np.diff(tail) > GAP * (tail[:-1] - ordered[most]))
    for k in parted:
        rest = ordered[: size - most + k]
        usual = rest[len(rest) // 2]
        others = np.count_nonzero(np.abs(rest - usual) > ROUNDING * abs(usual))
        if others < FEWEST_TAME * (most - k):
            continue
        reach = tail[k] - ordered[most]
        if tail[k + 1] - tail[k] > GAP * reach * (reach / rest[most:].std() / BELL_REACH) ** 2:
            return float(tail[k])
    return float(ordered[-1])


def _suspects(encoded: Floats) -> list[int]:
    """The columns whose extremes lie far enough out, which spares sorting the others."""
    probe = np.sort(encoded[:: max(1, len(encoded) // PROBE_ROWS)], axis=0)
    low, high = probe[len(probe) // 7], probe[-1 - len(probe) // 7]
    least, most = encoded.min(axis=0), encoded.max(axis=0)
    with np.errstate(over="ignore"):
        far = np.maximum(most - high, low - least) > GAP * (high - low)
    return [int(j) for j in np.flatnonzero(far & ((least != 0) | (most != 1)))]
