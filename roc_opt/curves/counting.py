"""The distinct scores, highest first, and how much of each class lies in the first 0, 1, 2, …"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from roc_opt.arrays import Bools, Floats


def count_rows(scores: Floats, positive: Bools) -> tuple[Floats, NDArray[Any], NDArray[Any]]:
    # Sorting values is several times quicker than sorting indices, so each class is sorted by
    # value. A stable argsort of two sorted runs is then a single merge.
    runs = scores.compress(positive), scores.compress(~positive)
    for run in runs:
        run.sort()
    merged = np.concatenate(runs)
    order = merged.argsort(kind="stable")[::-1]
    ordered, ends = merged[order], np.ones(len(order) + 1, bool)
    np.not_equal(ordered[1:], ordered[:-1], out=ends[1:-1])
    called = np.flatnonzero(ends)
    true = _running_total(order < len(runs[0]))
    if len(called) < len(ends):
        ordered, true = ordered[called[:-1]], true[called]
    return ordered, called - true, true


def add_weights(scores: Floats, positive: Bools, weight: Floats) -> tuple[Floats, Floats, Floats]:
    if not weight.all():
        kept = weight > 0
        scores, positive, weight = scores[kept], positive[kept], weight[kept]
    order = scores.argsort()[::-1]
    # The sign carries the label, which saves a third random pass over memory.
    ordered, signed = scores[order], np.where(positive, weight, -weight)[order]
    called = np.flatnonzero(np.concatenate([[True], ordered[1:] != ordered[:-1], [True]]))
    true = np.maximum(signed, 0)
    return ordered[called[:-1]], _running_total(true - signed)[called], _running_total(true)[called]


def _running_total(values: NDArray[Any]) -> NDArray[Any]:
    """0, then the cumulative sums."""
    totals = np.zeros(len(values) + 1, np.result_type(values, np.intp))
    np.cumsum(values, out=totals[1:])
    return totals
