"""The figure of an additive or pairwise rule: a panel for each table, the most important first."""

import math
from collections.abc import Mapping
from textwrap import fill

import numpy as np
import pandas as pd
from matplotlib import pyplot
from matplotlib.axes import Axes

from roc_opt.arrays import Floats
from roc_opt.features.tables import Curve
from roc_opt.plots.style import COLOURS, GREY, plain_text, style_axes
from roc_opt.rules.table_score import TableScore
from roc_opt.rules.table_text import table_frame

PANEL_WIDTH, PANEL_HEIGHT = 3.2, 2.6
MOST_PANELS, MOST_BARS = 100, 20


def plot_tables(scores: Mapping[str, TableScore], ax: Axes | None) -> Axes:
    """The scores come by title. Panels fill the given axes, or a figure whose first is returned."""
    every = [(name, score, *table) for name, score in scores.items() for table in score.tables()]
    tables = every[:MOST_PANELS]
    panels = _panels(len(tables), ax)
    singles = [values for _, _, term, values in tables if len(term.axes) == 1]
    reach = np.concatenate([np.zeros(1), *singles])
    limits = reach.min() - 0.06 * np.ptp(reach), reach.max() + 0.06 * np.ptp(reach)
    for panel, (name, score, term, values) in zip(panels, tables, strict=True):
        frame = table_frame(term, values, score.header.titles)
        style_axes(panel)
        if len(term.axes) == 2:
            _draw_grid(panel, frame)
        else:
            if isinstance(term, Curve):
                _draw_curve(panel, term.knots, values)
            else:
                _draw_bars(panel, frame.iloc[0])
            # One scale for all columns, so that their sizes can be compared.
            panel.set(ylabel="Adds to the score", ylim=limits if reach.any() else None)
        title = f"{name}: " * bool(name) + term.title(score.header.titles)
        panel.set_title(plain_text(fill(title, 32)), loc="left", size=10)
        panel.tick_params(labelsize=8)
    if len(tables) < len(every):
        panels[-1].set_xlabel(f"The first {len(tables)} of {len(every):,} tables")
    return ax or panels[0]


def _panels(count: int, ax: Axes | None) -> list[Axes]:
    across = math.ceil(math.sqrt(count))
    down = math.ceil(count / across)
    if ax is None:
        size = PANEL_WIDTH * across, PANEL_HEIGHT * down
        figure = pyplot.figure(figsize=size, layout="constrained")
        return [figure.add_subplot(down, across, k + 1) for k in range(count)]
    ax.set_axis_off()
    corners = [(k % across / across, 1 - (k // across + 0.85) / down) for k in range(count)]
    return [ax.inset_axes((x, y, 0.7 / across, 0.7 / down)) for x, y in corners]


def _draw_curve(ax: Axes, knots: Floats, values: Floats) -> None:
    ax.plot(knots, values[:-1], marker="o", markersize=3)
    if values[-1]:
        ax.axhline(values[-1], color=GREY, linestyle="--", label="blank")
        ax.legend(frameon=False, fontsize=8)


def _draw_bars(ax: Axes, values: "pd.Series[float]") -> None:
    drawn = values.iloc[np.sort(np.argsort(values.abs().to_numpy())[-MOST_BARS:])]
    ax.bar(range(len(drawn)), drawn, color=COLOURS[0])
    _label_entries(ax, drawn.index)
    if len(drawn) < len(values):
        ax.set_xlabel(f"The {len(drawn)} largest of {len(values):,}", size=8)


def _draw_grid(ax: Axes, grid: pd.DataFrame) -> None:
    reach = float(np.abs(grid.to_numpy()).max()) or 1.0
    image = ax.imshow(grid, cmap="RdBu_r", vmin=-reach, vmax=reach, origin="lower", aspect="auto")
    ax.figure.colorbar(image, cax=ax.inset_axes((1.03, 0, 0.04, 1))).ax.tick_params(labelsize=8)
    _label_entries(ax, grid.columns)
    ax.set_yticks(range(len(grid)), map(plain_text, grid.index))
    ax.set(xlabel=plain_text(grid.columns.name), ylabel=plain_text(grid.index.name))
    ax.grid(False)


def _label_entries(ax: Axes, labels: "pd.Index[str]") -> None:
    ax.set_xticks(
        range(len(labels)), map(plain_text, labels), rotation=60, ha="right", rotation_mode="anchor"
    )
