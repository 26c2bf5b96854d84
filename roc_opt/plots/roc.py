"""The figure of a ROC curve."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from roc_opt.arrays import Floats
from roc_opt.curves.roc import RocCurve
from roc_opt.curves.scores import ScoreCurve
from roc_opt.display import percent
from roc_opt.plots.style import GREY, new_axes, plain_text

# With more rules than this, markers and crosses hide the line.
MAX_MARKERS = 40
MAX_CROSSES = 12


def plot_roc(
    curve: RocCurve,
    ax: Axes | None,
    level: float,
    band: bool,
    intervals: bool | None,
    style: dict[str, Any],
) -> Axes:
    """Draw the curve with its band, intervals and bound, as RocCurve.plot describes."""
    ax = new_axes(ax)
    if not any(line.get_gid() == "chance" for line in ax.lines):
        ax.plot([0, 1], [0, 1], color=GREY, linestyle=":", linewidth=1, gid="chance")
    label = curve_label(curve, style.pop("label", curve.name))
    line = draw_rules(ax, curve, curve.fpr, curve.tpr, label, style)
    colour = line.get_color()
    if curve.has_intervals and band:
        limits = curve.band(level)
        ax.fill_between(limits.fpr, limits.lower, limits.upper, color=colour, alpha=0.13, lw=0)
        ax.set_title(f"Shaded: simultaneous {percent(level)} band", loc="right", size=8, c=GREY)
    if intervals is None:
        intervals = len(curve) <= MAX_CROSSES and not isinstance(curve, ScoreCurve)
    if curve.has_intervals and intervals:
        draw_crosses(ax, line, curve.fpr, curve.tpr, *curve.intervals(level))
    if curve.tpr_bound is not None and np.isfinite(curve.tpr_bound).any():
        bound = f"{label}: proven bound" if label else "proven bound"
        ax.vlines(curve.fpr, curve.tpr, curve.tpr_bound, color=colour, linewidth=4, alpha=0.3)
        ax.plot(curve.fpr, curve.tpr_bound, "_", color=colour, markersize=9, label=bound)
    ax.set(xlabel="False-positive rate", ylabel="True-positive rate")
    ax.set(xlim=(-0.01, 1.01), ylim=(-0.01, 1.01))
    if ax.get_legend_handles_labels()[0]:
        ax.legend(loc="lower right", frameon=False)
    return ax


def curve_label(curve: RocCurve, name: str | None) -> str:
    """The name as plain text; it always says so when the rates are from training rows."""
    name = "" if name is None else str(name)
    if curve.training and "training" not in name:
        name = f"{name} (training rows)" if name else "training rows"
    return plain_text(name)


def draw_rules(
    ax: Axes, curve: RocCurve, x: Floats, y: Floats, label: str, style: dict[str, Any]
) -> Line2D:
    """Join the curve's rules by rising FPR, at the coordinates (x, y)."""
    if isinstance(curve, ScoreCurve):
        return ax.plot(x, y, label=label, **style)[0]
    order = np.lexsort((curve.tpr, curve.fpr))
    (line,) = ax.plot(x[order], y[order], label=label, **style)
    if len(curve) <= MAX_MARKERS:
        line.set(marker="o", markersize=3.5)
        line.set(**style)
    return line


def draw_crosses(ax: Axes, line: Line2D, x: Floats, y: Floats, *ends: Floats) -> None:
    """Intervals through each point; the ends are x_low, x_high, y_low and y_high."""
    ax.hlines(y, ends[0], ends[1], color=line.get_color(), linewidth=0.9, alpha=0.6)
    ax.vlines(x, ends[2], ends[3], color=line.get_color(), linewidth=0.9, alpha=0.6)
