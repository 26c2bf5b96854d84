"""A study's report: one page that needs no other file, and its tables and figures beside it."""

from __future__ import annotations

import csv
import re
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined

from roc_opt.display import percent
from roc_opt.files import written_whole
from roc_opt.spreadsheet import as_text
from roc_opt.studies import sheets, wording

if TYPE_CHECKING:
    from roc_opt.studies.result import Study

# Not every study has these, so an earlier report's must not stay behind.
OPTIONAL_FILES = ("stability.csv", "grey-zone.csv", "rule.svg", "predictive-values.svg")


def folder_beside(page: Path) -> Path:
    return page.with_name(f"{page.stem}-files")


def save_report(study: Study, path: Path, title: str) -> None:
    from roc_opt.plots.study import study_figures

    figures = study_figures(study)
    files = {f"{name}.svg": svg for name, svg in figures.items()}
    files |= {f"{name}.csv": _csv(table) for name, table in _tables(study).items()}
    with written_whole(path) as page:
        page.write(_render(study, title, figures))
        folder = folder_beside(path)
        folder.mkdir(exist_ok=True)
        for name, text in files.items():
            with written_whole(folder / name) as file:
                file.write(text)
        for name in set(OPTIONAL_FILES) - set(files):
            (folder / name).unlink(missing_ok=True)


def _tables(study: Study) -> dict[str, pd.DataFrame]:
    names = ("accuracy", "counts", "markers", "models", "pairs", "curves", "stability", "planning")
    tables = {name: getattr(study, name) for name in names}
    tables["grey-zone"] = study.grey_zone and study.grey_zone.table
    return {name: table for name, table in tables.items() if table is not None}


def _csv(table: pd.DataFrame) -> str:
    return table.reset_index().apply(as_text).to_csv(index=False, quoting=csv.QUOTE_NONNUMERIC)


def _render(study: Study, title: str, figures: dict[str, str]) -> str:
    environment = Environment(
        loader=PackageLoader("roc_opt.studies", ""),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["percent"] = percent
    return environment.get_template("page.html").render(
        title=title,
        study=study,
        aim=study.aim,
        sheets=sheets,
        wording=wording,
        figures={name: _inline(svg) for name, svg in figures.items()},
    )


def _inline(svg: str) -> str:
    """Without its XML heading, and without the ids of groups, which every figure repeats."""
    return re.sub(r'<g id="[^"]*"', "<g", svg[svg.index("<svg") :])
