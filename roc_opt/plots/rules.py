"""The figure of a rule: its tables, its cuts on one marker, or else its terms."""

import numpy as np
from matplotlib.axes import Axes

from roc_opt.errors import InputError
from roc_opt.plots.style import COLOURS, GREY, new_axes, plain_text
from roc_opt.plots.tables import plot_tables
from roc_opt.rules.choice import ChoiceRule
from roc_opt.rules.marker_cuts import MarkerCuts
from roc_opt.rules.printing import call_names
from roc_opt.rules.rule import Rule
from roc_opt.rules.table_score import TableScore
from roc_opt.rules.threshold import ThresholdRule

CALL_COLOURS = {-1: COLOURS[0], 0: GREY, 1: COLOURS[1]}
MOST_BARS = 30


def plot_rule(rule: Rule, ax: Axes | None) -> Axes:
    """A rule of two parts gets a panel for each, one above the other."""
    if isinstance(rule, ChoiceRule):
        raise InputError("A choice among calls has no one figure. Print it, or explain some rows.")
    parts = rule.parts
    tables = {title: own for title, part in parts.items() if (own := TableScore.of(part.score))}
    if len(tables) == len(parts):
        return plot_tables(tables, ax)
    panels = [ax := new_axes(ax)]
    if len(parts) > 1:
        panels = [ax.inset_axes((0, bottom, 1, 0.36)) for bottom in (0.6, 0.0)]
        ax.set_axis_off()
    for panel, (title, part) in zip(panels, parts.items(), strict=True):
        if cuts := MarkerCuts.of(part):
            _draw_cuts(panel, cuts.rounded(part.digits))
        else:
            _draw_terms(panel, part)
        panel.set_title(plain_text(title), loc="left", size=10)
    return ax


def _draw_cuts(ax: Axes, marker: MarkerCuts) -> None:
    cuts = marker.cuts if len(marker.cuts) else np.zeros(1)
    reach = np.ptp(cuts) or abs(cuts[0]) / 2 or 1.0
    edges = np.r_[cuts[0] - reach, marker.cuts, cuts[-1] + reach]
    values, names = np.linspace(edges[0], edges[-1], 200), call_names(marker.rule.labels)
    ax.plot(values, marker.scores_at(values), color="black")
    for low, high, call in zip(edges, edges[1:], marker.calls, strict=False):
        label = names.pop(call, None)
        label = label and plain_text(f"{label}: {' or '.join(marker.conditions(call))}")
        ax.axvspan(low, high, color=CALL_COLOURS[call], alpha=0.2, lw=0, label=label)
    ax.set(xlabel=plain_text(marker.name), ylabel=f"Score ({marker.score.scale})")
    ax.set_xlim(edges[0], edges[-1])
    ax.legend(frameon=False, fontsize=9)


def _draw_terms(ax: Axes, rule: ThresholdRule) -> None:
    terms = rule.score.terms()
    if terms is None:
        raise InputError(f"There are no terms to draw: the score is {rule.score.describe()}.")
    slopes = terms.iloc[:-1]
    drawn = slopes.iloc[np.argsort(slopes.abs().to_numpy())[-MOST_BARS:]]
    colours = [CALL_COLOURS[int(sign)] for sign in np.sign(drawn)]
    ax.barh(range(len(drawn)), drawn, color=colours)
    ax.set_yticks(range(len(drawn)), [plain_text(name) for name in drawn.index])
    largest = f"\nThe {len(drawn)} largest of {len(slopes):,} terms" * (len(drawn) < len(slopes))
    ax.set_xlabel(f"Change in the score ({rule.score.scale}) for one unit{largest}")
