"""Figures that set several methods' curves side by side."""

from collections.abc import Sequence
from typing import NamedTuple

from matplotlib.figure import Figure

from roc_opt.curves.roc import RocCurve
from roc_opt.plots.style import HEIGHT, WIDTH, plain_text, style_axes


class Panel(NamedTuple):
    """Some curves on one pair of axes, the population optimum if it is known, and the view."""

    title: str
    curves: Sequence[RocCurve]
    optimum: RocCurve | None = None
    fpr: tuple[float, float] = (0, 1)
    tpr: tuple[float, float] = (0, 1)
    band: bool = True


def plot_panels(panels: Sequence[Panel]) -> Figure:
    """The panels in a row, on a figure that needs no window."""
    figure = Figure((WIDTH * len(panels), HEIGHT), layout="constrained")
    for ax, panel in zip(figure.subplots(1, len(panels), squeeze=False)[0], panels, strict=True):
        style_axes(ax)
        for rank, curve in enumerate(panel.curves):
            # Each line is thinner than the one beneath it, so curves that coincide all show.
            width = 3 / (1 + rank)
            curve.plot(ax, band=panel.band, linewidth=width, markersize=1.5 + 1.5 * width)
        if panel.optimum is not None:
            label = "best possible linear rules"
            ax.plot(panel.optimum.fpr, panel.optimum.tpr, "k--", lw=1, label=label)
        ax.legend(loc="lower right", frameon=False)
        ax.set_title(plain_text(panel.title), loc="left", size=10)
        ax.set(xlim=_with_margins(*panel.fpr), ylim=_with_margins(*panel.tpr))
    return figure


def _with_margins(low: float, high: float) -> tuple[float, float]:
    margin = (high - low) / 100
    return low - margin, high + margin
