"""A validation's findings in sentences."""

from __future__ import annotations

import math
from textwrap import fill
from typing import TYPE_CHECKING

from roc_opt.display import interval_text
from roc_opt.studies import sheets

if TYPE_CHECKING:
    from roc_opt.studies.validation import Validation


def findings(report: Validation) -> list[str]:
    """What a reader must not miss, the gravest first."""
    found = []
    if (limits := report.limits) is not None and len(limits):
        for (rows, limit), each in limits[limits["verdict"] == "broken"].iterrows():  # type: ignore[misc]
            where = "" if rows == "all" else f" in the segment {rows}"  # type: ignore[has-type]
            ends = interval_text(each[["low", "high"]], level=0.95)
            found.append(f"{limit} is clearly broken{where}: it is {each['value']:.3f} ({ends}).")  # type: ignore[has-type]
        if (unchecked := limits["verdict"].str.startswith("not checked")).any():
            why = limits["verdict"][unchecked].iloc[0]
            found.append(f"{unchecked.sum()} of the {len(limits)} limits: {why}")
        found = found or ["No limit of the rule is clearly broken."]
    for name, each in report.drift[report.drift["shifted"]].iterrows():
        change = f"rows {each['rows']} were {each['before']:.0%}, and are now {each['now']:.0%}"
        if math.isnan(each["now"]):
            change = "it has cells that are no numbers"
        found.append(f"{'The score' if name == 'score' else name} has drifted: {change}.")
    if report.drift.empty:
        return [*found, "The rule holds no summaries to check drift against; recut adds them."]
    return found + ["No column has drifted."] * (not report.drift["shifted"].any())


def summary(report: Validation) -> str:
    tables = {
        "Calls": None if report.counts is None else sheets.count_sheet(report.counts),
        "Accuracy": None if report.accuracy is None else sheets.accuracy_sheet(report.accuracy),
        "By segment": None if report.segments is None else sheets.part_sheet(report.segments),
        "Risks": sheets.accuracy_sheet(report.calibration.figures) if report.calibration else None,
        "Against the other rule": None
        if report.comparison is None
        else sheets.comparison_sheet(report.comparison),
    }
    parts = [
        f"{title}:\n{t.to_string(index=False)}" for title, t in tables.items() if t is not None
    ]
    sentences = [fill(each, sheets.WIDTH) for each in (*report.notes, *findings(report))]
    return "\n\n".join([f"The rule on {report.rows:,} new rows.", *parts, "\n".join(sentences)])
