"""Coarse boxes that hold every good rule: a source of small big-M values for a MILP."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from roc_opt.algorithms.discrete.directions.coordinates import Table, make_panel
from roc_opt.algorithms.discrete.directions.terms import Terms
from roc_opt.arrays import Floats, Indices


@dataclass(frozen=True)
class RuleBox:
    """The standardised rules (β, b) = to_rule @ v with |v − middle| ≤ half.

    v is a whitened direction with one entry fixed at ±1, so that ‖β‖₂ ≥ 1, and then a threshold.
    """

    to_rule: Floats
    middle: Floats
    half: Floats

    def span(self, forms: Floats) -> tuple[Floats, Floats]:
        """The least and greatest value in the box of each linear form of (β, b)."""
        slopes = forms @ self.to_rule
        centre, radius = slopes @ self.middle, np.abs(slopes) @ self.half
        return centre - radius, centre + radius


def surviving_regions(
    table: Table, panels: list[Indices], terms: Terms, objective: float, depth: int
) -> Iterator[RuleBox | None]:
    """Boxes that hold every rule in scope, constants apart, whose objective is this or lower.

    A rule is held up to a positive factor, and up to changes that alter no row's score. Each side
    of a box has been halved ``depth`` times from [−1, 1], or less where that would not help.
    None comes after each turn of work, so that the caller can look at the clock.
    """
    from roc_opt.algorithms.discrete.directions.boxes import search_boxes  # Imports Numba.
    from roc_opt.algorithms.discrete.directions.record import WORK, new_record

    level = terms.perfect - objective * terms.total - terms.step / 2
    for columns in panels:
        panel = make_panel(table, columns)
        # With every row in doubt no rule becomes a record, so only ``level`` closes boxes.
        points, record = panel.points._replace(clearance=np.inf), new_record(-np.inf)
        for face in panel.faces:
            for box in search_boxes(points, terms, record, face, level, 1.0, 2.0**-depth):
                record[WORK] = 0
                if box is None:
                    yield None
                    continue
                to_rule = np.block([[panel.basis, 0 * table.scale[:, None]], [-box.pivot, -1]])
                middle = np.r_[box.middle, (box.high + box.low) / 2]
                yield RuleBox(to_rule, middle, np.r_[box.half, (box.high - box.low) / 2])
