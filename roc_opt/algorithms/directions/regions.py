"""Coarse boxes that hold every good rule: a source of small big-M values for a MILP."""

from dataclasses import dataclass

import numpy as np

from roc_opt.algorithms.directions.coordinates import make_panel, standardise
from roc_opt.algorithms.directions.goals import Goal, reduce_goals
from roc_opt.arrays import Bools, Floats
from roc_opt.data.sample import Sample


@dataclass(frozen=True)
class Region:
    """The rules (coef, intercept) = to_rule @ v with lower ≤ v ≤ upper.

    Attributes:
        to_rule: Shape (features + 1, d + 1). v is a whitened direction, then a threshold.
        lower: Shape (d + 1,). One direction entry is fixed at ±1, which sets the rules' scale.
        upper: Shape (d + 1,).
        lowest: Each row's least score x·coef + intercept over the region, shape (rows,).
        highest: Each row's greatest score, shape (rows,).
    """

    to_rule: Floats
    lower: Floats
    upper: Floats
    lowest: Floats
    highest: Floats


def surviving_regions(
    X: Floats,
    positive: Bools,
    weight: Floats,
    goal: Goal,
    objective: float,
    *,
    depth: int,
    signs: Floats | None = None,
) -> list[Region]:
    """Regions that hold every rule in scope, constants apart, whose objective is this or lower.

    A rule is held up to a positive factor, and up to changes that alter no row's score. Each side
    of a region has been halved ``depth`` times from [−1, 1], or less where that would not help.
    The other arguments are those of ``search_directions``.
    """
    from roc_opt.algorithms.directions.boxes import search_boxes  # Imports Numba.
    from roc_opt.algorithms.directions.record import WORK, new_record

    sample = Sample(X, positive, weight).take(np.flatnonzero(weight > 0))
    (terms,) = reduce_goals([goal], sample.positive, sample.weight)
    table = standardise(sample, signs)
    panel = make_panel(table, np.arange(X.shape[1]))
    # With every row in doubt no rule becomes a record, so only ``level`` closes boxes.
    points, record = panel.points._replace(clearance=np.inf), new_record(-np.inf)
    level = terms.perfect - objective * terms.total - terms.step / 2
    regions = []
    for face in panel.faces:
        for box in search_boxes(points, terms, record, face, level, finest=2.0**-depth):
            record[WORK] = 0
            if box is None:
                continue
            standardised = np.block([[panel.basis.T, -box.pivot[:, None]], [0 * table.scale, -1]])
            to_rule = table.in_user_units(standardised).T
            middle = np.r_[box.middle, (box.high + box.low) / 2]
            half = np.r_[box.half, (box.high - box.low) / 2]
            slopes = X @ to_rule[:-1] + to_rule[-1]
            score, radius = slopes @ middle, np.abs(slopes) @ half
            regions.append(
                Region(to_rule, middle - half, middle + half, score - radius, score + radius)
            )
    return regions
