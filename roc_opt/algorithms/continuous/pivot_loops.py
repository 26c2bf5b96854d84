"""The inner loops of ``pivoting.py``. Numba compiles them, so this module is imported late.

The held rows span the orthonormal rows of ``basis``, and ``mix`` turns a vector's coordinates in
that basis into its share of each held row.
"""

from typing import cast

import numpy as np

from roc_opt.arrays import Floats, Indices
from roc_opt_solvers.compiling import compiled

LOST, RAMP, BEYOND, HELD = cast(list[int], list(np.arange(4)))
"""NumPy's integers, as Numba would compile a function anew for each literal."""
ENDS = np.array([[-np.inf, 0.0], [0.0, 1.0], [1.0, np.inf], [-np.inf, np.inf]])
"""The margins between which a row stays on each side."""
NO_GAIN = 1e-13
SPENT = 1e-11
SHORT_STEP = 1e-5
STIFFENING, MOST_STIFFNESS = 5.0, 1e10

Rows = tuple[Floats, Floats, Indices, Floats]
"""A, each row's cost and load, its side, and the gradients of the cost and the load."""

looped = compiled(error_model="numpy", fastmath={"reassoc", "contract"})


@looped
def read_rows(
    A: Floats, prices: Floats, side: Indices, slopes: Floats, z: Floats, distance: Floats
) -> tuple[float, int]:
    """Put each row on its side, and note how far it is from a corner; the load and the moves."""
    load, moves = 0.0, 0
    for i in range(len(z)):
        distance[i] = min(abs(z[i]), abs(z[i] - 1))
        load += prices[1, i] * min(max(1 - z[i], 0.0), 1.0)
    for i in range(len(z)):
        now = int(z[i] >= 0) + int(z[i] >= 1)
        if now != side[i] and side[i] != HELD and distance[i] > 1e-12:
            _move(A, prices, side, slopes, i, now)
            moves += 1
    return load, moves


@looped
def pivot(
    rows: Rows,
    z: Floats,
    closeness: Floats,
    band: float,
    shift: Floats,
    charge: Floats,
    holding: tuple[Indices, Floats, Floats, Floats],
    count: int,
    most_pivots: int,
) -> tuple[bool, int, int]:
    """Pivot on these rows until rest, or until one of them has moved by the band.

    ``shift`` is θ less the centre, ``charge`` the budget's price, stiffness and excess, and
    ``count`` the number of held rows. Returns whether it is at rest, that number, and the pivots.
    """
    (A, prices, side, slopes), (held, forces, basis, mix) = rows, holding
    m, d = A.shape
    first_z = z.copy()
    step, normal, parts = np.empty(d), np.empty(d), np.empty((2, d))
    reach, length = band / 16, 1.0

    for pivots in range(1, most_pivots + 1):
        gain, price = _direction(slopes, shift, charge, basis, count, step, normal, parts)
        # Letting go before the step is done saves pivots, but could zigzag between two rows.
        patient = length < SHORT_STEP and gain > NO_GAIN
        worst, most, goes = -1, max(gain, NO_GAIN), BEYOND
        for k in range(0 if patient else count):
            force, i = -_dot(mix[k], parts[0], count), held[k]
            forces[k] = force
            over = max(-force, force - prices[0, i] - price * prices[1, i])
            freed = over * over / _dot(mix[k], mix[k], count) if over > 0 else 0.0
            if freed > most:
                worst, most, goes = k, freed, BEYOND if force < 0 else RAMP
        if worst >= 0:
            i = held[worst]
            _move(A, prices, side, slopes, i, goes)
            _let_go(basis, mix, count, worst, parts[0], normal)
            count -= 1
            held[worst] = held[count]
            gain, price = _direction(slopes, shift, charge, basis, count, step, normal, parts)
        if not gain > NO_GAIN:
            if worst >= 0:
                continue
            if not (abs(charge[2]) > SPENT and charge[1] < MOST_STIFFNESS):
                charge[0] = price
                return True, count, pivots
            charge[0], charge[1] = price, STIFFENING * charge[1]
            continue

        change, fastest, drift = A @ step, 1e-300, 0.0
        for i in range(m):
            fastest = max(fastest, abs(change[i]) * closeness[i])
        length, stopper = _walk(
            rows, z, change, step, gain, charge, reach / fastest, band / fastest
        )
        reach = max(reach / 2, length * fastest, 1e-6 * band)
        for i in range(m):
            z[i] += length * change[i]
            drift = max(drift, abs(z[i] - first_z[i]) * closeness[i])
        for j in range(d):
            shift[j] += length * step[j]
        if stopper >= 0 and z[stopper] > 0.5 and _hold(basis, mix, count, A[stopper], normal):
            _move(A, prices, side, slopes, stopper, HELD)
            held[count], count = stopper, count + 1
        if not drift < band:
            return False, count, pivots
    return False, count, most_pivots


@looped
def _direction(
    slopes: Floats,
    shift: Floats,
    charge: Floats,
    basis: Floats,
    count: int,
    step: Floats,
    normal: Floats,
    parts: Floats,
) -> tuple[float, float]:
    """The best step that leaves the held rows alone; its gain, and the budget's price at its end.

    ``parts[0]`` becomes the force that the held rows must resist there.
    """
    d, stiffness = len(step), charge[1]
    price = charge[0] + stiffness * charge[2]
    for j in range(d):
        step[j], normal[j] = (
            -shift[j] * (j < d - 1) - slopes[0, j] - price * slopes[1, j],
            slopes[1, j],
        )
    for k in range(count):
        parts[0, k], parts[1, k] = _take_out(basis[k], step), _take_out(basis[k], normal)
    along = _dot(normal, step, d)
    dearer = stiffness * along / (1 + stiffness * _dot(normal, normal, d))
    _add(step, -dearer, normal, d)
    _add(parts[0], -dearer, parts[1], count)
    return _dot(step, step, d) + dearer * dearer / stiffness, price + dearer


@looped
def _walk(
    rows: Rows,
    z: Floats,
    change: Floats,
    step: Floats,
    gain: float,
    charge: Floats,
    horizon: float,
    longest: float,
) -> tuple[float, int]:
    """From corner to corner until the slope turns; the length, and the row that turned it or −1.

    Only the corners within a horizon are sorted, and the horizon recedes as the walk reaches it.
    """
    A, prices, side, slopes = rows
    curvature, spending = _dot(step, step, len(step) - 1), _dot(slopes[1], step, len(step))
    slope, length, times, corners = -gain, 0.0, np.empty(len(z)), np.empty(len(z), np.intp)
    while length < longest:
        found = 0
        for i in range(len(z)):
            ahead, low, high = z[i] + horizon * change[i], ENDS[side[i], 0], ENDS[side[i], 1]
            if (ahead < low or ahead > high) and abs(change[i]) * horizon > 1e-13:
                corner = high if change[i] > 0 else low
                times[found], corners[found] = max((corner - z[i]) / change[i], length), i
                found += 1
        order = np.argsort(times[:found])
        for k in range(found + 1):
            until = min(times[order[k]], horizon) if k < found else horizon
            total_curvature = curvature + charge[1] * spending * spending
            if slope + total_curvature * (until - length) >= 0:
                charge[2] -= spending * slope / total_curvature
                return length - slope / total_curvature, -1
            charge[2] += spending * (until - length)
            slope, length = slope + total_curvature * (until - length), until
            if k == found:
                break
            i = corners[order[k]]
            jump = change[i] if side[i] == RAMP else -change[i]
            slope += jump * (prices[0, i] + (charge[0] + charge[1] * charge[2]) * prices[1, i])
            spending += jump * prices[1, i]
            if slope >= 0:
                return length, i
            _move(A, prices, side, slopes, i, side[i] + (1 if change[i] > 0 else -1))
        horizon *= 3
    return length, -1


@looped
def _move(A: Floats, prices: Floats, side: Indices, slopes: Floats, i: int, to: int) -> None:
    change = int(side[i] == RAMP) - int(to == RAMP)
    side[i] = to
    for kind in range(2):
        share = change * prices[kind, i]
        if share != 0:
            for j in range(A.shape[1]):
                slopes[kind, j] += share * A[i, j]


@looped
def _hold(basis: Floats, mix: Floats, count: int, row: Floats, parts: Floats) -> bool:
    """False if the held rows span this one already."""
    d = len(row)
    if count == d:
        return False
    new = basis[count]
    for j in range(d):
        new[j] = row[j]
    for k in range(count):
        parts[k] = _take_out(basis[k], new)
    whole = _dot(row, row, d)
    if _dot(new, new, d) < 0.01 * whole:  # Twice is enough to keep the basis orthogonal.
        for k in range(count):
            _take_out(basis[k], new)
    size = np.sqrt(_dot(new, new, d))
    if size * size < 1e-18 * whole:
        return False
    for j in range(d):
        new[j] /= size
    for k in range(count):
        mix[k, count], mix[count, k] = -_dot(mix[k], parts, count) / size, 0.0
    mix[count, count] = 1 / size
    return True


@looped
def _let_go(
    basis: Floats, mix: Floats, count: int, gone: int, mirror: Floats, turn: Floats
) -> None:
    """Reflect the basis so that only this row needs its last vector. The last row moves in."""
    last, d = count - 1, len(turn)
    for k in range(count):
        mirror[k], mix[gone, k] = mix[gone, k], mix[last, k]
    mirror[last] += np.copysign(np.sqrt(_dot(mirror, mirror, count)), mirror[last])
    twice = 2 / _dot(mirror, mirror, count)
    turn[:] = 0.0
    for k in range(count):
        _add(turn, mirror[k], basis[k], d)
    for k in range(last):
        _add(basis[k], -twice * mirror[k], turn, d)
        _add(mix[k], -twice * _dot(mix[k], mirror, count), mirror, count)


@looped
def _take_out(unit: Floats, vector: Floats) -> float:
    """Take a unit vector out of the vector, and say how much of it there was."""
    part = _dot(unit, vector, len(vector))
    _add(vector, -part, unit, len(vector))
    return part


@looped
def _dot(first: Floats, second: Floats, size: int) -> float:
    total = 0.0
    for j in range(size):
        total += first[j] * second[j]
    return total


@looped
def _add(vector: Floats, times: float, other: Floats, size: int) -> None:
    for j in range(size):
        vector[j] += times * other[j]
