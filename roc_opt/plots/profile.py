"""Dolan and Moré's performance profile of a solver comparison."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from roc_opt.plots.style import COLOURS, new_axes, plain_text

FINISHED = ("optimal", "local", "feasible")
DASHES = ("-", "--", ":", "-.")


def time_ratios(table: pd.DataFrame, tolerance: float) -> pd.DataFrame:
    """Each method's time over the fastest, shape (problems, methods); ∞ where it did not solve."""
    feasible = table["objective"].where(table["violation"] <= tolerance)
    best = feasible.groupby(table["problem"], sort=False).transform("min")
    solved = table["status"].isin(FINISHED) & (feasible <= best + tolerance)
    runs = table.assign(
        method=table["solver"].where(
            table["solver"] == table["formulation"], table["formulation"] + " on " + table["solver"]
        ),
        seconds=(table["build_seconds"] + table["solve_seconds"]).where(solved, np.inf),
    )
    seconds = runs.pivot_table("seconds", "problem", "method", aggfunc="min", sort=False)
    return seconds.div(seconds.min(axis=1), axis=0).fillna(np.inf)


def plot_profile(table: pd.DataFrame, ax: Axes | None, tolerance: float) -> Axes:
    ax, ratios = new_axes(ax), time_ratios(table, tolerance)
    end = 2 * ratios.to_numpy().max(where=np.isfinite(ratios.to_numpy()), initial=1.0)
    for k, (method, column) in enumerate(ratios.items()):
        solved = np.sort(column[np.isfinite(column)])
        share = np.r_[np.arange(len(solved) + 1), len(solved)] / len(column)
        dash = DASHES[k // len(COLOURS) % len(DASHES)]
        ax.step(np.r_[1, solved, end], share, where="post", ls=dash, label=plain_text(method))
    ax.set(xscale="log", xlim=(0.95, end), ylim=(-0.02, 1.02))
    ax.set(xlabel="Time, as a multiple of the fastest", ylabel="Share of problems solved")
    ax.legend(loc="upper center", bbox_to_anchor=(0.5, -0.14), ncols=2, frameon=False, fontsize=9)
    return ax
