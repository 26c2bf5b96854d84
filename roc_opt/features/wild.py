"""Finding wild cells: codes such as 999 for "unknown", and values far from the rest of a column.

One of them would set its column's scale and skew any convex loss. A value is far if a gap several
times as wide as the rest of its column parts it from that rest.
"""

import numpy as np

from roc_opt.arrays import Bools, Floats
from roc_opt.features.scaling import blocks

GAP = 2.0
"""In ranges of the column's other values."""
BELL_REACH = 4.5
"""The range of a bell-shaped column, in standard deviations. A longer tail needs a wider gap."""
MOST_WILD = 0.1
"""A larger share of a column is part of the data."""
FEWEST_TAME = 3
"""For each wild cell, this many others must differ from the column's commonest value."""
ROUNDING = 1e-12
PROBE_ROWS = 1000
_NINES = [10.0**digits - less for digits in range(2, 16) for less in (1, 2, 3)]
CODES = np.array([-7, -8, -9, *_NINES, *np.negative(_NINES)])
"""Such as 999 and −9998, which often stand for "unknown"."""
REPEATS = 5
_REPDIGITS = [float(digit * size) for digit in "5678" for size in range(2, 10)]
MAYBE_CODES = np.array([*range(-6, 0), *_REPDIGITS, *np.negative(_REPDIGITS)])
"""Such as −1 and 888, which are codes only if they are far and repeat."""


def wild_columns(matrix: Floats) -> list[int]:
    """Those that may have a wild cell, found without sorting every column of a tall table."""
    least, most, found = matrix.min(axis=0), matrix.max(axis=0), []
    coded = np.isin(least, CODES) | np.isin(most, CODES)
    probe = matrix[:: max(1, len(matrix) // PROBE_ROWS)]
    for own in blocks(matrix.shape[1], len(probe)):
        low, high = np.sort(probe[:, own], axis=0)[[len(probe) // 7, -1 - len(probe) // 7]]
        with np.errstate(over="ignore"):
            far = np.maximum(most[own] - high, low - least[own]) > GAP * (high - low)
        found += (own.start + np.flatnonzero(far & ((least[own] != 0) | (most[own] != 1)))).tolist()
    wild = np.flatnonzero(coded).tolist()
    for own in blocks(len(found), len(matrix)):
        ordered = np.sort(matrix.T[found[own]])
        has_gap = _gaps(ordered).any(axis=1) | _gaps(-ordered[:, ::-1]).any(axis=1)
        wild += [found[own][k] for k in np.flatnonzero(has_gap) if tame_range(ordered[k])]
    return sorted(set(wild))


def wild_values(column: Floats) -> tuple[Floats, Floats]:
    """The column's codes, and its other far values; each once, in rising order."""
    rest = column[~np.isin(column, CODES)]
    if not len(rest):
        return rest, rest
    low, high = tame_range(rest) or (rest.min(), rest.max())
    values, counts = np.unique(column[(column < low) | (column > high)], return_counts=True)
    is_nines, repeats = np.isin(values, CODES), counts >= REPEATS
    is_code = np.isin(values, MAYBE_CODES) & repeats
    others = np.r_[low, high, values[~is_nines & ~is_code]]
    for k in np.flatnonzero(is_nines):
        gap = np.abs(others[: 2 if repeats[k] else None] - values[k]).min()
        is_negative = repeats[k] and values[k] < 0 <= low
        is_code[k] = is_negative or gap > max(high / 2 - low / 2, abs(values[k]) / 3)
    # Nines that are no code are far only in the company of far values.
    is_far = np.where(values > high, others.max() > high, others.min() < low)
    return values[is_code], values[is_far & ~is_code]


def tame_range(column: Floats) -> tuple[float, float] | None:
    """The least and greatest of the values that are not wild; None if none is."""
    ordered = np.sort(column)
    low, high = -_last_tame(-ordered[::-1]), _last_tame(ordered)
    return None if (low, high) == (ordered[0], ordered[-1]) else (low, high)


def _gaps(ordered: Floats) -> Bools:
    """Which steps among the highest values are wide enough; values rise along the last axis."""
    most = int(MOST_WILD * ordered.shape[-1])
    tail = ordered[..., -most - 1 :]
    with np.errstate(over="ignore"):
        return np.asarray(np.diff(tail) > GAP * (tail[..., :-1] - ordered[..., most, None]))


def _last_tame(ordered: Floats) -> float:
    most, size = int(MOST_WILD * len(ordered)), len(ordered)
    tail = ordered[size - most - 1 :]
    for k in np.flatnonzero(_gaps(ordered)):
        rest = ordered[: size - most + k]
        usual = rest[len(rest) // 2]
        others = np.count_nonzero(np.abs(rest - usual) > ROUNDING * abs(usual))
        if others < FEWEST_TAME * (most - k):
            continue
        reach = tail[k] - ordered[most]
        if tail[k + 1] - tail[k] > GAP * reach * (reach / rest[most:].std() / BELL_REACH) ** 2:
            return float(tail[k])
    return float(ordered[-1])
