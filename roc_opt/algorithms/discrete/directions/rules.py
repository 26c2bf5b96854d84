"""Single rules in standardised units: first guesses, best thresholds and the widest margin."""

import time
from typing import NamedTuple

import numpy as np
from scipy.optimize import nnls

from roc_opt.algorithms.discrete.directions.coordinates import Table, shrinkage
from roc_opt.algorithms.discrete.directions.terms import Terms
from roc_opt.arrays import Floats, Indices
from roc_opt.errors import TooLargeError
from roc_opt.models.panel import Panels

MAX_PANELS = 5000
GUESSES = 16
ROWS_FOR_GUESSES = 500


class RatedRule(NamedTuple):
    """Standardised coefficients followed by the intercept, and their worth for one goal."""

    vector: Floats
    worth: float


def list_panels(panels: Panels) -> list[Indices]:
    """Every set of columns that has no room for another."""
    listed = panels.largest(MAX_PANELS)
    if listed is None:
        raise TooLargeError(
            f"There are more than {MAX_PANELS:,} ways to choose a panel among "
            f"{len(panels.limits.costs)} columns, which is the exact search's limit. Pass fewer "
            "columns, or lower max_features."
        )
    return listed


def rank_panels(
    table: Table, panels: list[Indices], deadline: float
) -> tuple[list[Indices], Floats]:
    """The panels, best least-squares fit first, and directions worth a try.

    These are the first few fits, and the best panel's single columns either way round.
    """
    rows = slice(None, None, -(-len(table.z) // ROWS_FOR_GUESSES))
    positives, negatives = table.positives / table.positives.sum(), table.negatives
    weight = (positives + negatives / negatives.sum())[rows]
    z, root = table.z[rows].clip(-8, 8), np.sqrt(weight)
    z = (z - np.average(z, axis=0, weights=weight)) * root[:, None]
    target = positives[rows] / root
    fits, explained = np.zeros((len(panels), z.shape[1])), np.zeros(len(panels))
    for i, columns in enumerate(panels):
        fits[i, columns] = np.linalg.lstsq(z[:, columns], target, rcond=1e-6)[0]
        explained[i] = target @ z @ fits[i]
        if time.monotonic() > deadline:
            break
    order = np.argsort(-explained, kind="stable")
    single = np.arange(z.shape[1]) == panels[order[0]][:GUESSES, None]
    directions = np.r_[fits[order[:GUESSES]], single, -1.0 * single]
    return [panels[k] for k in order], np.where(directions * table.signs < 0, 0.0, directions)


def constant_rule(table: Table, terms: Terms) -> RatedRule:
    """The better of calling no row positive and calling every row positive."""
    tp, fp = (np.array([0.0, weight.sum()]) for weight in (table.positives, table.negatives))
    worths = terms.worth(tp, fp)
    return RatedRule(np.r_[np.zeros_like(table.centre), 2.0 * worths.argmax() - 1], worths.max())


def improve(
    table: Table, goals: list[Terms], rules: list[RatedRule], directions: Floats
) -> list[RatedRule]:
    """Each goal's rule, or a better one from cutting one of the directions between two rows."""
    rules, shrink = list(rules), shrinkage(table.z)
    for direction in directions[directions.any(axis=1)]:
        direction = direction / np.abs(direction).max()
        scores = table.z @ direction
        order = np.argsort(-scores)
        scores, doubt = scores[order], 2 * table.clearance / shrink[order]
        cuts = np.flatnonzero(scores[:-1] - scores[1:] > doubt[:-1] + doubt[1:])
        if len(cuts) == 0:
            continue
        tp, fp = table.positives[order].cumsum()[cuts], table.negatives[order].cumsum()[cuts]
        for i, terms in enumerate(goals):
            worths = terms.worth(tp, fp)
            best = worths.argmax()
            if worths[best] > rules[i].worth:
                threshold = scores[cuts[best] : cuts[best] + 2].mean()
                rules[i] = RatedRule(np.r_[direction, -threshold], worths[best])
    return rules


def widen(table: Table, rule: Floats) -> Floats:
    """The rule with the widest margin among those with the same calls, columns and signs.

    min ‖w‖ subject to Gw ≥ h is a least-distance problem, whose dual is non-negative least squares.
    """
    used = np.flatnonzero(rule[:-1])
    z, kept = table.z[:, used], np.r_[used, len(rule) - 1]
    rows = np.c_[z, np.ones(len(z))] * shrinkage(z)[:, None]
    calls, wide = rows @ rule[kept] > 0, np.zeros_like(rule)
    if calls.all() or not calls.any():
        wide[-1] = 1.0 if calls[0] else -1.0
        return wide
    rows[~calls] *= -1
    signs = np.r_[table.signs[used], 0.0]
    G = np.r_[rows, np.diag(signs)[signs != 0]]
    h = np.arange(len(G)) < len(rows)
    dual = nnls(np.c_[G, h].T, np.r_[np.zeros(len(kept)), 1.0], maxiter=1000 + 3 * len(G))[0]
    w = dual @ G
    wide[kept] = np.where(w * signs < 0, 0.0, w)
    # The dual loses a margin below about 1e-8 to rounding.
    best = wide if (rows @ wide[kept]).min() > table.clearance * np.abs(wide).max() else rule
    unit: Floats = best / np.linalg.norm(best[:-1])
    return unit
