"""A report: one page that needs no other file, and its tables and figures beside it."""

import csv
import re
from dataclasses import fields
from pathlib import Path
from typing import Any

import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined

from roc_opt.display import percent
from roc_opt.files import written_whole
from roc_opt.spreadsheet import as_text
from roc_opt.studies import sheets

INNER = {"grey_zone": "table", "added_value": "table", "calibration": "bins"}
"""The results that are more than a table, and which table each has."""
FIGURES = ("rule", "predictive-values", "calibration", "decision-curve", "roc")
"""Not every report has these, so an earlier report's must not stay behind."""


def folder_beside(page: Path) -> Path:
    return page.with_name(f"{page.stem}-files")


def save_report(
    template: str, path: Path, found: Any, figures: dict[str, str], about: dict[str, Any]
) -> None:
    files = dict.fromkeys((f"{name}.svg" for name in FIGURES), "")
    files |= {f"{name}.svg": svg for name, svg in figures.items()}
    for name in (each.name for each in fields(found)):
        table = getattr(value := getattr(found, name), INNER.get(name, ""), value)
        if table is None or isinstance(table, pd.DataFrame):
            files[f"{name.replace('_', '-')}.csv"] = "" if table is None else _csv(table)
    with written_whole(path) as page:
        page.write(_render(template, figures, about))
        (folder := folder_beside(path)).mkdir(exist_ok=True)
        for name, text in files.items():
            if not text:
                (folder / name).unlink(missing_ok=True)
                continue
            with written_whole(folder / name) as file:
                file.write(text)


def _csv(table: pd.DataFrame) -> str:
    return table.reset_index().apply(as_text).to_csv(index=False, quoting=csv.QUOTE_NONNUMERIC)


def _render(template: str, figures: dict[str, str], about: dict[str, Any]) -> str:
    environment = Environment(
        loader=PackageLoader("roc_opt.studies", ""),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["percent"] = percent
    inline = {name: _inline(svg) for name, svg in figures.items()}
    return environment.get_template("page.html").render(
        body=template, sheets=sheets, figures=inline, **about
    )


def _inline(svg: str) -> str:
    """Without its XML heading, and without the ids of groups, which every figure repeats."""
    return re.sub(r'<g id="[^"]*"', "<g", svg[svg.index("<svg") :])
