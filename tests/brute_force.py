"""Every outcome of a linear rule on a small sample, by exact enumeration.

It shares no code with the package. Write each distinct row as a = (x, 1), so that a rule is a
vector w and its calls are the signs of a·w. The rules with the same calls form an open cone. If
the rows span r dimensions, each such cone has an edge w₀ on r − 1 independent rows. Next to w₀,
rows off its hyperplane keep their sign and rows on it take any signs that they can take among
themselves: the same problem, one dimension down.
"""

import itertools
import math
from fractions import Fraction
from functools import cache


def attainable(X, positive, weight=None, max_features=None, signs=None):
    """The set of (false positives, true positives), in weight, over all rules x·β + b > 0.

    Numbers are read as the decimals that they print as, so 0.1 is a tenth. ``signs`` holds 1 for
    β ≥ 0, −1 for β ≤ 0 and 0 for a free coefficient.
    """
    rows = [[Fraction(str(value)) for value in row] for row in X]
    weights = [Fraction(str(w)) for w in ([1] * len(rows) if weight is None else weight)]
    weights = [int(w) if w.denominator == 1 else w for w in weights]
    features = range(len(rows[0]))
    outcomes = set()
    for columns in itertools.combinations(features, min(max_features or math.inf, len(features))):
        points = [_whole([*(row[j] for j in columns), 1]) for row in rows]
        # A sign is one more point that must be called positive. A coefficient of 0 needs no case
        # of its own: the cones are open, so it can be nudged.
        walls = {
            (*(int(signs[j]) * (k == j) for k in columns), 0)
            for j in columns
            if signs is not None and signs[j]
        }
        for called in _callable_sets(frozenset(points) | walls):
            if walls <= called:
                counts = [0, 0]
                for point, label, w in zip(points, positive, weights, strict=True):
                    if point in called:
                        counts[bool(label)] += w
                outcomes.add(tuple(counts))
    _callable_sets.cache_clear()
    return outcomes


def least_miss_rate(outcomes, alpha):
    """The least 1 − TPR with FPR ≤ alpha."""
    negatives, positives = max(outcomes)
    cap = Fraction(str(alpha)) * negatives
    return float(1 - Fraction(max(tp for fp, tp in outcomes if fp <= cap)) / positives)


def least_weighted_error(outcomes, weight):
    """The least (weight × false positives + (1 − weight) × false negatives) / total."""
    negatives, positives = max(outcomes)
    errors = (weight * fp + (1 - weight) * (positives - tp) for fp, tp in outcomes)
    return float(min(errors) / (negatives + positives))


def least_miss_rate_at_ratio(outcomes, ratio, min_calls):
    """The least 1 − TPR with TPR ≥ ratio × FPR and enough positive calls; ∞ if there is none."""
    negatives, positives = max(outcomes)
    slope = Fraction(str(ratio)) * positives / negatives
    hits = [tp for fp, tp in outcomes if tp >= slope * fp and tp + fp >= min_calls]
    return float(1 - Fraction(max(hits)) / positives) if hits else math.inf


@cache
def _callable_sets(points):
    """Every set {a : a·w > 0} with no a·w equal to 0."""
    if not points:
        return {frozenset()}
    axes = _independent_columns(list(points))
    short = {point: [point[k] for k in axes] for point in points}
    found, seen = set(), set()
    for chosen in itertools.combinations(short.values(), len(axes) - 1):
        edge = [
            (-1) ** k * _determinant([row[:k] + row[k + 1 :] for row in chosen])
            for k in range(len(axes))
        ]
        score = {point: sum(map(int.__mul__, short[point], edge)) for point in points}
        on = frozenset(point for point in points if score[point] == 0)
        if any(edge) and on not in seen:
            seen.add(on)
            above = frozenset(point for point in points if score[point] > 0)
            for side in above, points - on - above:
                found.update(side | rest for rest in _callable_sets(on))
    return found


def _whole(vector):
    """A positive multiple of the vector with integer entries."""
    factor = math.lcm(*(entry.denominator for entry in vector))
    return tuple(int(entry * factor) for entry in vector)


def _independent_columns(rows):
    axes = []
    for k in range(len(rows[0])):
        pivot = next((row for row in rows if row[k]), None)
        if pivot:
            axes.append(k)
            rows = [
                [a * pivot[k] - b * row[k] for a, b in zip(row, pivot, strict=True)] for row in rows
            ]
    return axes


def _determinant(rows):
    if not rows:
        return 1
    return sum(
        (-1) ** k * entry * _determinant([row[:k] + row[k + 1 :] for row in rows[1:]])
        for k, entry in enumerate(rows[0])
        if entry
    )
