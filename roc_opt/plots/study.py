"""The figures of a report, as SVG at the width of a printed page."""

from __future__ import annotations

import math
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from io import StringIO
from textwrap import fill
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from matplotlib import pyplot, style
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from roc_opt.display import interval_text
from roc_opt.plots.style import COLOURS, GREY, plain_text, style_axes
from roc_opt.rules.rule import Rule
from roc_opt.rules.table_score import TableScore
from roc_opt.studies.kinds import KINDS, REQUIRED

if TYPE_CHECKING:
    from roc_opt.studies.result import Study
    from roc_opt.studies.validation import Validation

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
DASHES = ("-", (0, (4, 1.5)), "-", (0, (1, 1)), (0, (5, 1, 1, 1)), (0, (2, 2)), (0, (1, 3)))
STYLES = dict(zip((*KINDS, REQUIRED), zip(COLOURS, DASHES, strict=True), strict=True))


@contextmanager
def _house_style() -> Iterator[None]:
    with style.context(["default", SETTINGS]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        yield


def validation_figures(report: Validation) -> dict[str, str]:
    with _house_style():
        figures = _of_risks(report, COLOURS[0])
        if report.roc is not None and report.accuracy is not None:
            figures["roc"], (ax,) = _panels(1, 3.6, 3.9)
            _roc_axes(ax, report.roc, report.accuracy, COLOURS[0])
            ax.plot(report.roc["tpr"], color=COLOURS[0], label=_auc_text(report.accuracy))
            ax.legend(loc="lower right", frameon=False)
        return {name: _svg(figure) for name, figure in figures.items()}


def study_figures(study: Study) -> dict[str, str]:
    with _house_style():
        figures = {"markers": _markers(study), "roc": _curves(study), "models": _models(study)}
        figures |= _of_risks(study, _colour(study.recommended))
        if study.rule is not None and study.prevalence is not None:
            figures["predictive-values"] = _after_a_call(study, study.prevalence)
        if study.rule is not None and TableScore.of(study.rule.score):
            figures["rule"] = _tables(study.rule)
        return {name: _svg(figure) for name, figure in figures.items()}


def _colour(kind: object) -> str:
    """One for each kind of rule, in every figure."""
    return STYLES.get(str(kind).lower(), COLOURS)[0]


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
        colour, marker = _colour(label if name != "auc" else None), "D" if label == marked else "o"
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
        _roc_axes(ax, study.roc, study.accuracy, _colour(study.recommended))
        for kind, values in study.curves.items():
            sought, chosen = np.r_[0.0, values], kind == study.recommended
            x, y = (1 - fixed, sought) if aim.side > 0 else (1 - sought, fixed)
            auc = study.models["auc"][str(kind)]
            label = f"{str(kind).capitalize()}{' *' * chosen}, AUC {auc:.2f}"
            ax.plot(
                x,
                y,
                color=_colour(kind),
                linestyle=STYLES[str(kind)][1],
                lw=1.9 if chosen else 1.1,
                zorder=2 + chosen,
                label=label,
            )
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


def _roc_axes(ax: Axes, roc: pd.DataFrame | None, accuracy: pd.DataFrame, colour: str) -> None:
    """With the line of chance, the band, and the operating point."""
    ax.plot([0, 1], [0, 1], color=GREY, linestyle=":", lw=1)
    if roc is not None:
        ax.fill_between(roc.index, roc["low"], roc["high"], color=colour, alpha=0.15, lw=0)
    rates = accuracy["estimate"]
    ax.plot(
        1 - rates["specificity"], rates["sensitivity"], "o", color=colour, mec="black", zorder=4
    )
    ax.set(xlabel="1 − specificity", ylabel="Sensitivity", xlim=(-0.01, 1.01), ylim=(-0.01, 1.01))
    ax.set_box_aspect(1)


def _auc_text(accuracy: pd.DataFrame) -> str:
    auc, *ends = accuracy.loc["auc"].to_numpy(float)
    return f"AUC {auc:.2f}" + f" ({interval_text(ends, '.2f')})" * bool(np.isfinite(ends).all())


def _of_risks(found: Study | Validation, colour: str) -> dict[str, Figure]:
    figures = {}
    if calibration := found.calibration:
        figures["calibration"], (ax,) = _panels(1, 3.4, 3.7)
        risk, observed, low, high = calibration.bins.to_numpy().T
        top = min(1.0, 1.05 * max(high.max(), risk.max()))
        ax.plot([0, 1], [0, 1], color=GREY, linestyle=":", lw=1)
        ax.vlines(risk, low, high, color=colour, lw=1)
        ax.plot(risk, observed, "o-", color=colour, markersize=4, clip_on=False)
        ax.set(xlabel="Risk", ylabel="Share of cases", xlim=(0, top), ylim=(0, top))
        ax.set_title(
            f"Slope {calibration.slope:z.2f}, intercept {calibration.intercept:z.2f}", size=9
        )
    if (benefit := found.net_benefit) is not None:
        figures["decision-curve"], (ax,) = _panels(1, 3.2, 5.6)
        lines = {
            "risk": ("Treat by risk", colour, "-"),
            "rule": ("Treat by the rule's call", colour, "--"),
            "all": ("Treat all", GREY, "-"),
            "none": ("Treat none", "black", ":"),
        }
        for name, values in benefit.items():
            label, own, dashes = lines[str(name)]
            ax.plot(values, color=own, linestyle=dashes, label=label)
        top = max(benefit.to_numpy().max(), 1e-3)
        ax.set(
            xlabel="Threshold risk", ylabel="Net benefit", xlim=(0, 1), ylim=(-top / 5, 1.05 * top)
        )
        ax.legend(frameon=False)
    return figures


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
    colour = _colour(study.recommended)
    for dashes, call in (("-", "positive"), ("--", "negative")):
        ratios = study.accuracy.loc[f"lr_{call}"].to_numpy(float)
        after, low, high = 1 - 1 / (1 + np.outer(ratios, before / (1 - before)))
        ax.plot(before, after, color=colour, linestyle=dashes, label=f"After a {call} call")
        ax.fill_between(before, low, high, color=colour, alpha=0.15, lw=0)
        ax.plot(prevalence, after[before == prevalence][0], "o", color=colour, clip_on=False)
    ax.plot([0, 1], [0, 1], color=GREY, linestyle=":", lw=1, label="With no test")
    ax.set(xlabel="Prevalence", ylabel="Chance of being a case", xlim=(0, 1), ylim=(0, 1))
    figure.legend(loc="outside right center", frameon=False)
    return figure
