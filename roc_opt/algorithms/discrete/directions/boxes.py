"""Branch and bound over boxes of directions: the fast search, for rows in general position.

Over a box u = middle ± half, the score (y − pivot)·u of a row lies in an interval. Positives at
their upper ends and negatives at their lower ends give an optimistic ROC curve, which shows the
thresholds at which some rule of the box might beat the record. With none, the box is closed.
Otherwise rows clear of those thresholds are decided for all smaller boxes, the pivot moves to the
middle of the others (which keeps their intervals short), and the box is halved.

Rows that lie on one hyperplane stay undecided however small the box. Such a box has stalled, and
is handed back for cells.py to finish.
"""

from collections.abc import Iterator

import numpy as np

from roc_opt.algorithms.discrete.directions.coordinates import Box, Points
from roc_opt.algorithms.discrete.directions.record import TURN, WORK, WORTH, needed, offer, worth
from roc_opt.algorithms.discrete.directions.terms import Terms
from roc_opt.arrays import Floats, Indices
from roc_opt_solvers.compiling import compiled

BUCKETS = 32
# A box has stalled once each side has been halved this often and few rows were decided by it.
PATIENCE = 2
# The optimistic curve counts a row that has both labels as right twice, at any size of box, so a
# box has stalled too if such rows make up this share of its undecided weight.
MOST_SHARED = 1 / 6
# With this many undecided rows a dimension or fewer, cutting by the rows beats halving.
FEW = 2
FINEST = 2.0**-20

# A box on the stack is three vectors and a row of numbers.
MIDDLE, HALF, PIVOT = range(3)
LOW, HIGH, TP, FP, UNDECIDED, LAST_PROGRESS, IDLE = range(7)


def search_boxes(
    points: Points,
    terms: Terms,
    record: Floats,
    root: Box,
    level: float,
    trust: float = 1.0,
    finest: float = FINEST,
) -> Iterator[Box | None]:
    """Yield each box that stalls or is no wider than ``finest``, and None after each turn.

    Every other rule of ``root`` is worth less than ``needed``. A ``trust`` below 1 shortens the
    intervals by that factor: a quick way to find good rules, which proves nothing.
    """
    count, d = points.y.shape
    depth = 32 * d + 2
    vectors, numbers = np.zeros((depth, 3, d)), np.zeros((depth, 7))
    vectors[0] = root.middle, root.half, root.pivot
    numbers[0] = root.low, root.high, 0, 0, count, count, 0
    order, top = np.arange(count), 0
    while top >= 0:
        top, stalled = _descend(
            points, terms, record, level, trust, finest, vectors, numbers, order, top
        )
        if stalled:
            middle, half, pivot = vectors[top + 1].copy()
            yield Box(middle, half, pivot, numbers[top + 1, LOW], numbers[top + 1, HIGH])
        else:
            yield None


@compiled(error_model="numpy")
def _descend(
    points: Points,
    terms: Terms,
    record: Floats,
    level: float,
    trust: float,
    finest: float,
    vectors: Floats,
    numbers: Floats,
    order: Indices,
    top: int,
) -> tuple[int, bool]:
    """Work depth first; a box's undecided rows are the first UNDECIDED entries of ``order``."""
    y, positives, negatives = points.y, points.positives, points.negatives
    d, ends = y.shape[1], np.empty((len(y), 3))
    # By bucket: positives and negatives by upper end, negatives by lower end, both by middle.
    tally, sums, rule = np.empty((BUCKETS + 2, 5)), np.empty((2, d)), np.empty(d + 1)
    while top >= 0 and record[WORK] < TURN:
        count, low = int(numbers[top, UNDECIDED]), numbers[top, LOW]
        width = (numbers[top, HIGH] - low) / BUCKETS
        density = 1 / width
        record[WORK] += (count + 16) * 4 * d

        # Buckets 1 to BUCKETS span the thresholds; the two outer ones take what lies beyond.
        for bucket in range(BUCKETS + 2):
            for k in range(5):
                tally[bucket, k] = 0.0
        for i in range(count):
            row, score, radius = np.uintp(order[i]), 0.0, 0.0
            for k in range(d):
                offset = y[row, k] - vectors[top, PIVOT, k]
                score += offset * vectors[top, MIDDLE, k]
                radius += abs(offset) * vectors[top, HALF, k]
            score, radius = (score - low) * density + 1, radius * density
            ends[i, 0], ends[i, 1], ends[i, 2] = score - radius, score + radius, score
            lower, upper = _bucket(score - trust * radius), _bucket(score + trust * radius)
            tally[upper, 0] += positives[row]
            tally[upper, 1] += negatives[row]
            tally[lower, 2] += negatives[row]

        need, first, last = needed(terms, record, level), 0, 0
        tp, fp = numbers[top, TP], numbers[top, FP]
        most_tp, most_fp, least_fp = tp + tally[-1, 0], fp + tally[-1, 1], fp
        for bucket in range(BUCKETS, 0, -1):
            most_tp += tally[bucket, 0]
            most_fp += tally[bucket, 1]
            least_fp += tally[bucket + 1, 2]
            if worth(terms, most_tp, least_fp, most_tp + most_fp) >= need:
                first, last = bucket, max(last, bucket)
        if last == 0:
            top -= 1
            continue

        kept, mass, weight, shared = 0, 1e-300, 0.0, 0.0
        for k in range(d):
            sums[0, k] = sums[1, k] = 0.0
        for i in range(count):
            row = np.uintp(order[i])
            if ends[i, 0] >= last + 1:
                tp += positives[row]
                fp += negatives[row]
            elif ends[i, 1] >= first:
                order[i], order[kept] = order[kept], row
                kept += 1
                tally[_bucket(ends[i, 2]), 3] += positives[row]
                tally[_bucket(ends[i, 2]), 4] += negatives[row]
                weight += positives[row] + negatives[row]
                if positives[row] > 0 and negatives[row] > 0:
                    shared += positives[row] + negatives[row]
                share = points.shrink[row] ** 2
                mass += share
                for k in range(d):
                    offset = share * (y[row, k] - vectors[top, PIVOT, k])
                    sums[0, k] += offset
                    sums[1, k] += abs(offset)
        numbers[top, TP], numbers[top, FP], numbers[top, UNDECIDED] = tp, fp, kept

        # The middle direction, cut at its best bucket edge, may itself be a record.
        best, cut = needed(terms, record, -np.inf), -1
        for bucket in range(BUCKETS + 1, first - 1, -1):
            tp += tally[bucket, 3]
            fp += tally[bucket, 4]
            if bucket <= last + 1 and worth(terms, tp, fp, tp + fp) >= best:
                best, cut = worth(terms, tp, fp, tp + fp), bucket
        if cut > 0:
            rule[d] = -low - (cut - 1) * width
            for k in range(d):
                rule[k] = vectors[top, MIDDLE, k]
                rule[d] -= rule[k] * vectors[top, PIVOT, k]
            offer(points, terms, record, rule)
            if trust < 1 and record[WORTH] < best:
                top -= 1  # It lies past thresholds that were dropped on trust, and is miscounted.
                continue

        pad = 1e-12 * (1 + abs(low) + abs(numbers[top, HIGH]))
        low, high = low + (first - 1) * width - pad, low + last * width + pad
        axis, effect = 0, -1.0
        for k in range(d):
            move, half = sums[0, k] / mass, vectors[top, HALF, k]
            vectors[top, PIVOT, k] += move
            low -= move * vectors[top, MIDDLE, k] + abs(move) * half
            high -= move * vectors[top, MIDDLE, k] - abs(move) * half
            if half > finest and sums[1, k] * half > effect:
                axis, effect = k, sums[1, k] * half
        numbers[top, LOW], numbers[top, HIGH] = low, high
        if width > 4 and high - low < 8 * width:
            continue  # Far rows made the buckets coarse: look again before halving.

        if kept < 0.8 * numbers[top, LAST_PROGRESS]:
            numbers[top, LAST_PROGRESS], numbers[top, IDLE] = kept, 0
        if vectors[top, HALF, axis] <= 0.25:
            numbers[top, IDLE] += 1
        idle = effect <= 0 or numbers[top, IDLE] > PATIENCE * (d - 1)
        if idle or kept <= FEW * d or shared > MOST_SHARED * weight:
            return top - 1, True

        vectors[top, HALF, axis] /= 2
        for k in range(d):
            for part in range(3):
                vectors[top + 1, part, k] = vectors[top, part, k]
        for k in range(7):
            numbers[top + 1, k] = numbers[top, k]
        vectors[top, MIDDLE, axis] -= vectors[top, HALF, axis]
        top += 1
        vectors[top, MIDDLE, axis] += vectors[top, HALF, axis]
    return top, False


@compiled()
def _bucket(position: float) -> np.uint32:
    return np.uint32(min(max(position, 0.0), BUCKETS + 1.0))
