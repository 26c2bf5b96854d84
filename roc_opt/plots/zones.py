"""The figures of a neutral zone, and of a two-stage rule's referrals."""

import numpy as np
from matplotlib.axes import Axes

from roc_opt.curves.scores import ScoreCurve
from roc_opt.display import interval_text
from roc_opt.guarantees.two_stage import ReferralCurve
from roc_opt.guarantees.zone_rates import UNDECIDED, ZoneReport, describe_rates
from roc_opt.plots.style import COLOURS, GREY, new_axes

MOST_BINS = 50
# This share of each class, at each end, is piled into the end bins so that outliers set no scale.
TRIM = 0.01


def plot_zone(report: ZoneReport, curve: ScoreCurve, ax: Axes | None) -> Axes:
    """A histogram of each class's scores, with the zone shaded and its rates in the legend."""
    ax, scores, zone = new_axes(ax), curve.levels, report.zone
    shares = {"negatives": np.diff(curve.fpr), "positives": np.diff(curve.tpr)}
    drawn = np.abs(scores) < 1e300
    weight = (shares["negatives"] + shares["positives"])[drawn]
    ends = np.quantile(scores[drawn], [TRIM, 1 - TRIM], weights=weight, method="inverted_cdf")
    shown = [*ends, *(cut for cut in (zone.lower, zone.upper) if abs(cut) < 1e300)]
    bins = min(MOST_BINS, 2 * int(np.sqrt(len(scores))) + 4)
    edges = np.histogram_bin_edges(shown, bins)
    for (name, share), colour in zip(shares.items(), COLOURS, strict=False):
        heights, _ = np.histogram(np.clip(scores, edges[0], edges[-1]), edges, weights=share)
        ax.stairs(heights, edges, fill=True, alpha=0.55, color=colour, label=name)
    lower, upper = np.clip([zone.lower, zone.upper], edges[0], edges[-1])
    label = f"undecided:\n{interval_text((zone.lower, zone.upper), '.3g')}"
    if zone.lower == zone.upper:
        label = f"no zone:\ncut at {zone.upper:.3g}"
    ax.axvspan(lower, upper, 0, 0.7, facecolor=(GREY, 0.2), edgecolor=GREY, zorder=0.6, label=label)
    table = report.to_frame().drop(["tpr", "tnr", "error", *UNDECIDED], errors="ignore")
    lines = []
    for name, row in zip(table.index, table.to_dict("records"), strict=True):
        span = f" [{row['low']:.3f}, {row['high']:.3f}]" if report.has_intervals else ""
        bound = row["bound"] and f" ({row['bound']})"
        lines.append(f"{name.upper() if len(name) == 3 else name} {row['value']:.3f}{span}{bound}")
    ax.text(0.98, 0.98, "\n".join(lines), transform=ax.transAxes, ha="right", va="top", size=8)
    ax.set(xlabel="Score", ylabel="Share of the class", ylim=(0, 1.5 * ax.get_ylim()[1]))
    ax.set_title(_caption(report.prevalence, report.rows), loc="right", size=8, c=GREY)
    ax.legend(loc="upper left", frameon=False, fontsize=9)
    return ax


def plot_referrals(curve: ReferralCurve, ax: Axes | None) -> Axes:
    """The overall error against the share referred."""
    ax, table, first = new_axes(ax), curve.to_frame(), curve.reports[0]
    ax.plot(table["referred"], table["error"], "o-", markersize=4)
    ax.set(xlabel="Share referred to stage two", ylabel="Overall error: π₀ FPR + π₁ FNR")
    ax.set(xlim=(-0.02, 1.02), ylim=(0, 1.1 * ax.get_ylim()[1]))
    ax.set_title(_caption(first.costs.prevalence, first.rows), loc="right", size=8, c=GREY)
    return ax


def _caption(prevalence: float, rows: str) -> str:
    return ",\n".join(describe_rates(prevalence, rows).rsplit(", ", 1))
