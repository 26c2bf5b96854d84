"""The figure of a predictive curve: PPV against 1 − NPV."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes

from roc_opt.curves.predictive import PredictiveCurve
from roc_opt.data.arguments import read_level
from roc_opt.display import percent
from roc_opt.plots.roc import MAX_CROSSES, curve_label, draw_crosses, draw_rules
from roc_opt.plots.style import GREY, new_axes


def plot_predictive(
    values: PredictiveCurve, ax: Axes | None, level: float | None, style: dict[str, Any]
) -> Axes:
    """Draw the predictive values and their intervals, as PredictiveCurve.plot describes."""
    ax, curve = new_axes(ax), values.curve
    name = curve_label(curve, style.pop("label", curve.name))
    label = ", ".join(filter(None, [name, f"prevalence {values.prevalence:.4g}"]))
    x, y = 1 - values.npv, values.ppv
    line = draw_rules(ax, curve, x, y, label, style)
    # A test that tells nothing sits here at every threshold.
    ax.plot(values.prevalence, values.prevalence, "+", color=GREY, gid="prevalence")
    rows = np.flatnonzero(np.isfinite(x + y))
    if level is not None and curve.has_intervals and len(rows):
        if len(rows) > MAX_CROSSES:
            # Evenly spaced rules would crowd where most rows are, at a low PPV.
            wanted = np.linspace(0, 1, MAX_CROSSES + 2)[1:-1]
            progress = (curve.fpr + curve.tpr)[rows] / 2
            rows = np.unique([rows[np.abs(progress - share).argmin()] for share in wanted])
        ends = values._intervals(rows, read_level(level))
        across = 1 - ends.npv_high, 1 - ends.npv_low
        draw_crosses(ax, line, x[rows], y[rows], *across, ends.ppv_low, ends.ppv_high)
        ax.set_title(f"Crosses: {percent(level)} intervals", loc="right", size=8, c=GREY)
    # The last few negative calls can put 1 − NPV anywhere, which would squeeze all the rest.
    highest = max(np.max(mark.get_xdata()) for mark in ax.lines if mark.get_gid() == "prevalence")
    ax.set_xlim(0, 1.03 * min(ax.dataLim.x1, 2 * highest))
    ax.set(xlabel="1 − NPV: positives among negative calls", ylim=(-0.01, 1.01))
    ax.set(ylabel="PPV: positives among positive calls")
    ax.legend(loc="best", frameon=False)
    return ax
