"""Branch and bound over cells of rules: the search that ends on any data.

A cell is a polytope of rules, held as its vertices. A row is decided if its score has one sign
at all of them. Otherwise the row's own hyperplane cuts the cell in two and decides it in both
parts, so ties, shared hyperplanes and rows with both labels cannot keep a cell open.

The rows were jittered by far less than the margin, which changes no rule in scope and puts them
in general position. Each vertex then lies on exactly d facets, and two vertices share an edge
when they share d − 1: a question of bits, which rounding cannot get wrong. New vertices are
convex combinations of old ones, so their error only adds up, about 1e-16 a cut.
"""

from collections.abc import Iterator

import numpy as np

from roc_opt.algorithms.discrete.directions.coordinates import Box, Points
from roc_opt.algorithms.discrete.directions.record import (
    GIVEN_UP,
    TURN,
    WORK,
    WORTH,
    needed,
    offer,
    worth,
)
from roc_opt.algorithms.discrete.directions.terms import Terms
from roc_opt.arrays import Floats, Indices
from roc_opt_solvers.compiling import compiled

# A cell on the stack is a run of vertices, a run of undecided rows and the weight called positive.
FIRST_VERTEX, VERTICES, FIRST_ROW, ROWS = range(4)
DEPTH = 1024


def search_cells(
    points: Points, terms: Terms, record: Floats, box: Box, level: float
) -> Iterator[None]:
    """Show that no rule of the box is worth ``needed``, raising the record on the way.

    Yields after each turn. Memory is fixed: a cell that outgrows it goes to ``record[GIVEN_UP]``.
    """
    count, d = points.y.shape
    vertices, facets = np.empty((2 ** (d + 10), d + 1)), np.empty(2 ** (d + 10), np.int64)
    rows = np.empty(64 * count + 2**16, np.intp)
    runs, called = np.empty((DEPTH, 4), np.intp), np.empty((DEPTH, 2))
    shift, slack = float(box.pivot @ box.middle), float(np.abs(box.pivot) @ box.half)
    least, most = -box.high - shift - slack, -box.low - shift + slack
    # With one sign of b, vertices scaled to ‖u‖∞ + |b| = 1 give every rule between them that size.
    for low, high in (least, min(most, 0.0)), (max(least, 0.0), most):
        if low >= high:
            continue
        sides = (np.arange(2**d)[:, None] >> np.arange(d)) & 1
        corners = vertices[: 2**d]
        corners[:, :d] = box.middle + box.half * (2 * sides - 1)
        # The box lies in a face of the cube, so b takes the place of that flat side.
        corners[:, d] = np.where(sides[:, box.half.argmin()], high, low)
        corners /= 1 + np.abs(corners[:, d:])
        facets[: 2**d] = (1 << (2 * np.arange(d) + sides)).sum(axis=1)
        rows[:count] = np.arange(count)
        runs[0], called[0], top = (0, 2**d, 0, count), 0.0, 0
        while top >= 0:
            top = _descend(points, terms, record, level, vertices, facets, rows, runs, called, top)
            yield


@compiled(error_model="numpy")
def _descend(
    points: Points,
    terms: Terms,
    record: Floats,
    level: float,
    vertices: Floats,
    facets: Indices,
    rows: Indices,
    runs: Indices,
    called: Floats,
    top: int,
) -> int:
    """Work depth first; a cell's parts are stored right after it."""
    positives, negatives = points.positives, points.negatives
    size = vertices.shape[1]
    scratch = np.empty((size + 3, len(positives)))
    score, lowest, highest = scratch[size], scratch[size + 1], scratch[size + 2]
    middle = np.empty(size)
    while top >= 0 and record[WORK] < TURN:
        start, first_row, count = runs[top, FIRST_VERTEX], runs[top, FIRST_ROW], runs[top, ROWS]
        stop, tp, fp = start + runs[top, VERTICES], called[top, 0], called[top, 1]
        record[WORK] += (count + 16) * (stop - start + 8) * size / 4
        top -= 1

        for i in range(count):
            lowest[i], highest[i] = np.inf, -np.inf
            for k in range(size):
                scratch[k, i] = points.rows[rows[first_row + i], k]
        for k in range(size):
            middle[k] = 0.0
        for vertex in range(start, stop):
            for i in range(count):
                score[i] = 0.0
            for k in range(size):
                entry = vertices[vertex, k]
                middle[k] += entry / (stop - start)
                for i in range(count):
                    score[i] += scratch[k, i] * entry
            for i in range(count):
                lowest[i], highest[i] = min(lowest[i], score[i]), max(highest[i], score[i])

        # Undecided rows come best first, so filling the budget greedily bounds their knapsack.
        first_kept, kept, chosen, promise, in_scope = first_row + count, 0, 0, 0.0, True
        for i in range(count):
            row = rows[first_row + i]
            in_scope &= max(highest[i], -lowest[i]) > points.thin
            depth = min(highest[i], -lowest[i])
            if depth > points.clearance:
                rows[first_kept + kept] = row
                kept += 1
                depth *= positives[row] + negatives[row]
                if depth > promise:
                    chosen, promise = row, depth
            elif highest[i] > -lowest[i]:
                tp += positives[row]
                fp += negatives[row]
        bound = _knapsack(points, terms, rows[first_kept : first_kept + kept], tp, fp)
        if not in_scope or bound < needed(terms, record, level):
            continue

        middle_tp, middle_fp = tp, fp
        for i in range(first_kept, first_kept + kept):
            if _score(points.rows, rows[i], middle) > 0:
                middle_tp += positives[rows[i]]
                middle_fp += negatives[rows[i]]
        if worth(terms, middle_tp, middle_fp, middle_tp + middle_fp) > record[WORTH]:
            offer(points, terms, record, middle)
            if bound < needed(terms, record, level):
                continue

        above = below = 0
        if kept > 0 and top + 2 < len(runs) and first_kept + 2 * kept <= len(rows):
            record[WORK] += (stop - start) ** 2 / 4
            above, below = _cut(points.rows[chosen], vertices, facets, start, stop)
        if above == 0:
            record[GIVEN_UP] = max(record[GIVEN_UP], bound)
            continue
        for first, length in (stop, above), (stop + above, below):
            top += 1
            runs[top, FIRST_VERTEX], runs[top, VERTICES] = first, length
            runs[top, FIRST_ROW], runs[top, ROWS] = first_kept, kept
            called[top, 0], called[top, 1] = tp, fp
    return top


@compiled(error_model="numpy")
def _knapsack(points: Points, terms: Terms, rows: Indices, tp: float, fp: float) -> float:
    """The most worth that calling any fractions of these rows positive adds up to."""
    calls, room = tp + fp, terms.cap + terms.slope * tp - fp
    bound = terms.gain * tp - terms.cost * fp
    for row in rows:
        hit, miss = points.positives[row], points.negatives[row]
        calls += hit + miss
        profit, use = terms.gain * hit - terms.cost * miss, miss - terms.slope * hit
        if use <= 0 or (room > 0 and profit > 0):
            share = 1.0 if use <= max(room, 0.0) else room / use
            bound += share * max(profit, 0.0)
            room = room - use if share == 1 else 0.0
    return bound if room >= 0 and calls >= terms.calls else -np.inf


@compiled()
def _score(matrix: Floats, row: int, vector: Floats) -> float:
    score = 0.0
    for k in range(len(vector)):
        score += matrix[row, k] * vector[k]
    return score


@compiled(error_model="numpy")
def _cut(row: Floats, vertices: Floats, facets: Indices, start: int, stop: int) -> tuple[int, int]:
    """Store the parts above and below a row's hyperplane from ``stop`` on; count their vertices.

    ``facets`` holds a bit for each facet that a vertex lies on. (0, 0) means there is no room.
    """
    scores, used, above = np.empty(stop - start), 0, 0
    for vertex in range(start, stop):
        scores[vertex - start] = _score(vertices, vertex, row)
        used |= facets[vertex]
        above += scores[vertex - start] > 0
    below, new_facet = stop - start - above, ~used & (used + 1)
    most_new = min(above, below) * len(row)
    if new_facet == 0 or 2 * stop - start + 2 * most_new > len(facets):
        return 0, 0

    # Laid out as: above, on the hyperplane, on the hyperplane again, below.
    end = stop
    for vertex in range(start, stop):
        if scores[vertex - start] > 0:
            end = _copy(vertices, facets, vertex, end)
    first_new = end
    for one in range(start, stop):
        if scores[one - start] <= 0:
            continue
        for other in range(start, stop):
            lost = facets[one] & ~facets[other]
            if lost & (lost - 1) == 0 and scores[other - start] <= 0:
                if end == first_new + most_new:
                    return 0, 0
                share = scores[one - start] / (scores[one - start] - scores[other - start])
                for k in range(len(row)):
                    vertices[end, k] = (1 - share) * vertices[one, k] + share * vertices[other, k]
                facets[end] = facets[one] & facets[other] | new_facet
                end += 1
    new = end - first_new
    for vertex in range(first_new, first_new + new):
        end = _copy(vertices, facets, vertex, end)
    for vertex in range(start, stop):
        if scores[vertex - start] <= 0:
            end = _copy(vertices, facets, vertex, end)
    return above + new, below + new


@compiled()
def _copy(vertices: Floats, facets: Indices, source: int, target: int) -> int:
    for k in range(vertices.shape[1]):
        vertices[target, k] = vertices[source, k]
    facets[target] = facets[source]
    return target + 1
