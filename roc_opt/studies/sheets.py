"""A study's tables as a reader sees them: rounded, and each figure beside its interval."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from roc_opt.display import interval_text

if TYPE_CHECKING:
    from roc_opt.studies.result import Study

NONE, WIDTH = "–", 100
MEASURES = {
    "sensitivity": "Sensitivity",
    "specificity": "Specificity",
    "auc": "AUC",
    "lr_positive": "Likelihood ratio of a positive call",
    "lr_negative": "Likelihood ratio of a negative call",
    "ppv": "Positive predictive value",
    "npv": "Negative predictive value",
    "undecided": "Share of people in the grey zone",
    "average_precision": "Average precision",
    "slope": "Calibration slope",
    "intercept": "Calibration intercept",
    "brier": "Brier score",
}


def accuracy_sheet(table: pd.DataFrame) -> pd.DataFrame:
    figures = [
        _figure(value, low, high, ".3f" if name in ("ppv", "npv", "brier") else ".2f")
        for name, value, low, high in table.itertuples()
    ]
    return pd.DataFrame({"Measure": table.index.map(MEASURES), "Estimate (95% interval)": figures})


def count_sheet(table: pd.DataFrame) -> pd.DataFrame:
    counts = table.rename(str).rename(columns=str).assign(total=table.sum(axis=1).to_numpy())
    counts.loc["total"] = counts.sum()
    return (
        counts.map(lambda count: f"{count:,.1f}".removesuffix(".0"))
        .rename(_capital)
        .reset_index()
        .rename(columns=_capital)
    )


def _capital(name: str) -> str:
    """A user's labels stay as they are."""
    ours = "call", "cases", "controls", "total", "positive", "negative", "undecided"
    return name.capitalize() if name in ours else name


def part_sheet(
    table: pd.DataFrame, names: Sequence[str] = ("sensitivity", "specificity", "auc")
) -> pd.DataFrame:
    sheet: dict[str, object] = {str(table.index.name).capitalize(): table.index}
    sheet |= {
        n.capitalize(): table[n].map("{:,}".format) for n in ("cases", "controls") if table[n].any()
    }
    return _sheet(sheet | {MEASURES[name]: _figures(table, name) for name in names})


def comparison_sheet(table: pd.DataFrame) -> pd.DataFrame:
    ends = table[["difference", "low", "high"]].to_numpy()
    return _sheet(
        {"Measure": table.index.map(MEASURES)}
        | {
            name.capitalize(): [_number(each, ".3f") for each in table[name]]
            for name in table.columns[:2]
        }
        | {"Difference (95% interval)": [_figure(*row, form="+z.3f") for row in ends]}  # type: ignore[misc]
        | {"p": table["pvalue"].map(pvalue_text)}
    )


def limit_sheet(table: pd.DataFrame) -> pd.DataFrame:
    rows, limits = (table.index.get_level_values(k) for k in range(2))
    values = [_figure(*row, form=".3f") for row in table[["value", "low", "high"]].to_numpy(float)]  # type: ignore[misc]
    return _sheet(
        {"Limit": limits, "Rows": rows, "Verdict": table["verdict"], "Value (95% interval)": values}
    )


def drift_sheet(table: pd.DataFrame) -> pd.DataFrame:
    shares = {
        name.capitalize(): [_number(each, ".1%") for each in table[name]]
        for name in ("before", "now")
    }
    shifted = np.where(table["shifted"], "yes", "no")
    return _sheet({"Marker": table.index, "Drifted": shifted, "Rows": table["rows"]} | shares)


def baseline_sheet(table: pd.DataFrame) -> pd.DataFrame:
    return table.reset_index().rename(columns=str.capitalize)


def pvalue_text(pvalue: float) -> str:
    return "< 0.001" if pvalue < 0.001 else f"{pvalue:.2g}"


def marker_sheet(study: Study) -> pd.DataFrame:
    table, aim = study.markers, study.aim
    return _sheet(
        {
            "Marker": table.index,
            "Rows": table["rows"].map("{:,}".format),
            "Direction": table["direction"],
            "AUC": _figures(table, "auc"),
            "Positive if": table["positive_if"]
            + np.where(table.get("reaches_aim", True), "", " (cannot reach the aim)"),
            MEASURES[aim.sought]: _figures(table, aim.sought),
            MEASURES[aim.fixed]: table[aim.fixed].map(_number),
        }
    )


def model_sheet(study: Study) -> pd.DataFrame:
    table = study.models
    names = [kind.capitalize() + " *" * (kind == study.recommended) for kind in table.index]
    return _sheet(
        {"Rule": names}
        | {MEASURES[name]: _figures(table, name) for name in ("sensitivity", "specificity", "auc")}
        | {f"Matched {study.aim.sought}": table["matched"].map(_number)}
        | {"Merit": table["merit"].map("{:z.2f}".format)}
    )


def pair_sheet(study: Study) -> pd.DataFrame:
    table = study.pairs.reset_index()
    gains = [_figure(row["gain"], row["low"], row["high"], "+z.2f") for _, row in table.iterrows()]
    return _sheet(
        {
            "Rule": table["model"].str.capitalize(),
            "Against": table["against"],
            "Gain (95% interval)": gains,
            "Gain in AUC": [_number(gain, "+z.3f") for gain in table["auc_gain"]],
            "SE": table["auc_standard_error"].map("{:.3f}".format),
        }
    )


def stability_sheet(table: pd.DataFrame) -> pd.DataFrame:
    shares = table.map(lambda share: NONE if np.isnan(share) else f"{share:.0%}")
    return _sheet(
        {
            "Term": table.index,
            "Share of the score": shares["share"],
            "Its range in the folds": shares["share_low"] + " to " + shares["share_high"],
            "Folds that use it": shares["used"],
            "Folds with the same direction": shares["same_direction"],
        }
    )


def planning_sheet(study: Study) -> pd.DataFrame:
    table = study.planning
    sheet = {"Goal": table.index, "Needs": table["needed"].map("{:,} ".format) + table["of"]}
    if "people" in table:
        sheet["People, at this prevalence"] = table["people"].map("{:,}".format)
    return _sheet(sheet)


def _sheet(columns: Mapping[str, object]) -> pd.DataFrame:
    return pd.DataFrame({name: np.asarray(column, object) for name, column in columns.items()})


def _figures(table: pd.DataFrame, name: str) -> list[str]:
    return [_figure(*row) for row in table[[name, f"{name}_low", f"{name}_high"]].to_numpy()]


def _figure(value: float, low: float, high: float, form: str = ".2f") -> str:
    if np.isnan([value, low, high]).any():
        return _number(value, form)
    return _typeset(f"{value:{form}} ({interval_text((low, high), form)})")


def _number(value: float, form: str = ".2f") -> str:
    return NONE if np.isnan(value) else _typeset(f"{value:{form}}")


def _typeset(figures: str) -> str:
    return figures.replace("inf", "∞").replace("-", "−")
