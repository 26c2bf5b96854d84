"""The best rule so far, as the compiled searches keep it.

A record is one array: the best worth, the largest bound of any region that was given up, the
work done in this turn (about one unit a multiplication), and then the best rule.
"""

import numpy as np

from roc_opt.algorithms.discrete.directions.coordinates import MAX_DIMENSIONS, Points
from roc_opt.algorithms.discrete.directions.terms import Terms
from roc_opt.arrays import Floats
from roc_opt_solvers.compiling import compiled

WORTH, GIVEN_UP, WORK, RULE = range(4)
# A compiled loop returns to Python, which sees Ctrl-C and the clock, after this much work.
TURN = 1e7


def new_record(start: float) -> Floats:
    """A record that rules must be worth more than ``start`` to enter."""
    return np.concatenate([[start, -np.inf], np.zeros(MAX_DIMENSIONS + 2)])


@compiled()
def worth(terms: Terms, tp: float, fp: float, calls: float) -> float:
    """``Terms.worth`` of one rule. It grows with tp and calls and falls with fp, so it bounds."""
    if fp > terms.cap + terms.slope * tp or calls < terms.calls:
        return -np.inf
    return terms.gain * tp - terms.cost * fp


@compiled()
def needed(terms: Terms, record: Floats, level: float) -> float:
    """The least worth that is of interest: better than the record, and no less than ``level``."""
    best: float = record[WORTH]
    return max(best + terms.step * (1 - 1e-6), level, -1e300)


@compiled()
def offer(points: Points, terms: Terms, record: Floats, rule: Floats) -> None:
    """Recount a rule on every row, and keep it if it is the best and no row is in doubt."""
    rows = points.rows
    record[WORK] += 2 * rows.size
    size = tp = fp = 0.0
    for k in range(len(rule)):
        size = max(size, abs(rule[k]))
    for i in range(len(rows)):
        score = 0.0
        for k in range(len(rule)):
            score += rows[i, k] * rule[k]
        if abs(score) <= points.clearance * size:
            return
        if score > 0:
            tp += points.positives[i]
            fp += points.negatives[i]
    if worth(terms, tp, fp, tp + fp) > record[WORTH]:
        record[WORTH] = worth(terms, tp, fp, tp + fp)
        for k in range(len(rule)):
            record[RULE + k] = rule[k]
