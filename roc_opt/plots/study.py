"""The figures of a study, as SVG at the width of a printed page."""

import math
import warnings
from io import StringIO
from textwrap import fill

import numpy as np
import pandas as pd
from matplotlib import pyplot, style
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from roc_opt.plots.style import COLOURS, GREY, plain_text, style_axes
from roc_opt.rules.rule import Rule
from roc_opt.rules.table_score import TableScore
from roc_opt.studies.result import Study

PAGE_WIDTH, MOST_MARKERS, LONGEST_NAME = 6.8, 30, 40
MOST_TABLES, TABLES_ACROSS, TITLE_WIDTH = 15, 3, 24
# Text stays text, for editors and for every script. The salt makes the files repeatable.
SETTINGS = {
    "svg.fonttype": "none",
    "svg.hashsalt": "roc-opt",
    "font.size": 9,
    "font.sans-serif": ["DejaVu Sans", "Helvetica", "Arial"],
}
# So that the curves differ in black and white too.
DASHES = ("-", (0, (4, 1.5)), "-", (0, (1, 1)), (0, (5, 1, 1, 1)), (0, (2, 2)))


def study_figures(study: Study) -> dict[str, str]:
    with style.context(["default", SETTINGS]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        figures = {"markers": _markers(study), "roc": _curves(study), "models": _models(study)}
        if study.rule is not None and study.prevalence is not None:
            figures["predictive-values"] = _after_a_call(study, study.prevalence)
        if study.rule is not None and TableScore.of(study.rule.score):
            figures["rule"] = _tables(study.rule)
        return {name: _svg(figure) for name, figure in figures.items()}


def _svg(figure: Figure) -> str:
    text = StringIO()
    figure.savefig(
        text, format="svg", metadata=dict.fromkeys(["Date", "Creator", "Format", "Type"])
    )
    return text.getvalue()


def _panels(
    count: int, height: float, width: float = PAGE_WIDTH, sharey: bool = False
) -> tuple[Figure, list[Axes]]:
    figure = Figure((width, height), layout="constrained")
    panels = list(figure.subplots(1, count, sharey=sharey, squeeze=False)[0])
    for letter, ax in zip("AB", panels, strict=False):
        style_axes(ax)
        ax.set_title(letter * (count > 1), loc="left", weight="bold", size=10)
    return figure, panels


def _forest(ax: Axes, table: pd.DataFrame, name: str, marked: str | None = None) -> None:
    for row, (label, each) in enumerate(table.iterrows()):
        colour, marker = (COLOURS[1], "D") if label == marked else (COLOURS[0], "o")
        ax.plot(each[[f"{name}_low", f"{name}_high"]], [row, row], color=colour, lw=1.3)
        ax.plot(each[name], row, marker, color=colour, markersize=5, clip_on=False)
    names = [n if len(n) <= LONGEST_NAME else n[: LONGEST_NAME - 1] + "…" for n in table.index]
    ax.set_yticks(range(len(table)), map(plain_text, names))
    ax.set_ylim(len(table) - 0.5, -0.5)
    ax.grid(False, axis="y")


def _markers(study: Study) -> Figure:
    table = study.markers.head(MOST_MARKERS)
    figure, (ax,) = _panels(1, 0.7 + 0.22 * len(table), 5.6)
    _forest(ax, table, "auc")
    ax.axvline(0.5, color=GREY, linestyle=":")
    ax.set(xlabel="AUC", xlim=(min(0.48, ax.get_xlim()[0]), 1))
    return figure


def _models(study: Study) -> Figure:
    figure, panels = _panels(2, 2.4, sharey=True)
    marked = study.recommended and study.recommended.capitalize()
    for ax, rate in zip(panels, ("sensitivity", "specificity"), strict=True):
        _forest(ax, study.models.rename(str.capitalize), rate, marked)
        if rate == study.aim.fixed:
            ax.axvline(study.aim.rate, color=GREY, linestyle="--", lw=1, zorder=1)
        ax.set(
            xlabel=rate.capitalize(), xlim=(max(0, ax.get_xlim()[0]) * (rate == study.aim.fixed), 1)
        )
    return figure


def _curves(study: Study) -> Figure:
    figure, panels = _panels(2, 3.9)
    aim, fixed = study.aim, np.r_[1.0, study.curves.index]
    for ax in panels:
        ax.plot([0, 1], [0, 1], color=GREY, linestyle=":", lw=1)
        for k, (kind, values) in enumerate(study.curves.items()):
            sought, chosen = np.r_[0.0, values], kind == study.recommended
            x, y = (1 - fixed, sought) if aim.side > 0 else (1 - sought, fixed)
            label = str(kind).capitalize() + " (recommended)" * chosen
            ax.plot(
                x,
                y,
                color=COLOURS[k],
                linestyle=DASHES[k],
                lw=1.9 if chosen else 1.1,
                zorder=2 + chosen,
                label=label,
            )
        ax.set(
            xlabel="1 − specificity", ylabel="Sensitivity", xlim=(-0.01, 1.01), ylim=(-0.01, 1.01)
        )
        ax.set_box_aspect(1)
    reach = min(1.0, max(4 * aim.alpha, 0.04))
    if aim.side > 0:
        panels[1].axvline(aim.alpha, color=GREY, linestyle="--", lw=1)
        panels[1].set_xlim(-reach / 100, reach)
    else:
        panels[1].axhline(aim.rate, color=GREY, linestyle="--", lw=1)
        panels[1].set_ylim(1 - reach, 1 + reach / 100)
    panels[1].locator_params("x" if aim.side > 0 else "y", nbins=5)
    entries = panels[0].get_legend_handles_labels()
    figure.legend(*entries, loc="outside lower center", ncols=3, frameon=False, handlelength=3)
    return figure


def _tables(rule: Rule) -> Figure:
    """The rule's own figure, laid out again to be legible on a page."""
    figure = rule.plot().figure
    assert isinstance(figure, Figure)
    pyplot.close(figure)
    for ax in figure.axes[MOST_TABLES:]:
        ax.remove()
    across = min(len(figure.axes), TABLES_ACROSS)
    grid = figure.add_gridspec(math.ceil(len(figure.axes) / across), across)
    for k, ax in enumerate(figure.axes):
        ax.set_subplotspec(grid[k])
        ax.set_title(fill(ax.get_title("left"), TITLE_WIDTH), loc="left", size=9)
    figure.set_size_inches(2.6 * across, 2.1 * grid.nrows)
    return figure


def _after_a_call(study: Study, prevalence: float) -> Figure:
    figure, (ax,) = _panels(1, 3.2, 5.6)
    before = np.unique(np.r_[np.linspace(1e-4, 1 - 1e-4, 300), prevalence])
    for colour, dashes, call in ((COLOURS[1], "-", "positive"), (COLOURS[0], "--", "negative")):
        ratios = study.accuracy.loc[f"lr_{call}"].to_numpy(float)
        after, low, high = 1 - 1 / (1 + np.outer(ratios, before / (1 - before)))
        ax.plot(before, after, color=colour, linestyle=dashes, label=f"After a {call} call")
        ax.fill_between(before, low, high, color=colour, alpha=0.15, lw=0)
        ax.plot(prevalence, after[before == prevalence][0], "o", color=colour, clip_on=False)
    ax.plot([0, 1], [0, 1], color=GREY, linestyle=":", lw=1, label="With no test")
    ax.set(xlabel="Prevalence", ylabel="Chance of being a case", xlim=(0, 1), ylim=(0, 1))
    figure.legend(loc="outside right center", frameon=False)
    return figure
