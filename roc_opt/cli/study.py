"""``roc-opt study``: the columns that place each row, and the files that a study writes."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import pandas as pd
from typer import echo

from roc_opt.cli.findings import Findings
from roc_opt.cli.notation import Notation
from roc_opt.cli.paths import claim, stem_of
from roc_opt.cli.reading import find_column, read_cells
from roc_opt.cli.records import Layout
from roc_opt.data.cells import shown
from roc_opt.data.dataset import Dataset
from roc_opt.errors import InputError
from roc_opt.studies.page import folder_beside
from roc_opt.studies.result import Study

Placing = dict[str, "pd.Series[Any]"]


@dataclass(frozen=True)
class StudyFiles:
    page: Path
    rule: Path
    title: str

    @classmethod
    def claim(cls, file: Path, folder: Path, overwrite: bool) -> "StudyFiles":
        name = stem_of(file)
        page, rule = (
            claim(folder / f"{name}-{end}", overwrite) for end in ("study.html", "rule.json")
        )
        claim(folder_beside(page) / "models.csv", overwrite)
        return cls(page, rule, f"Diagnostic study of {name}")

    def write(self, found: Study) -> None:
        found.save(self.page, self.title)
        echo(f"\nReport: {self.page}\nIts tables and figures: {folder_beside(self.page)}")
        if found.rule is not None:
            found.rule.save(self.rule)
            echo(f"For `roc-opt predict`: {self.rule}")
        elif self.rule.exists():
            self.rule.unlink()
            echo(f"Removed {self.rule}, the rule of the report that this one replaces.")


def placing_columns(
    file: Path, layout: Layout, notation: Notation, label: str, **names: str | None
) -> Placing:
    """The column that each given option names, with the index that `select` gives its rows."""
    given = {option: name for option, name in names.items() if name is not None}
    if not given:
        return {}
    cells = read_cells(file, layout, [label], notation.decimal, Findings())
    notation = notation.shown_by(cells)
    return {
        option: notation.plain(
            cells[find_column(cells, f"--{option}", name)].fillna(""),
            numeric=False if option == "groups" else None,
        )
        for option, name in given.items()
    }


def grouped(data: Dataset, placing: Placing) -> Dataset:
    if "groups" not in placing:
        return data
    return replace(data, groups=pd.factorize(_in_rows(placing["groups"], data))[0])


def times_of(data: Dataset, placing: Placing) -> "pd.Series[Any] | None":
    return _in_rows(placing["time"], data) if "time" in placing else None


def _in_rows(column: "pd.Series[Any]", data: Dataset) -> "pd.Series[Any]":
    column = column.loc[pd.DataFrame(data.table).index]
    if blanks := column.isna().sum():
        raise InputError(f"Column {shown(column.name)} is blank in {blanks:,} rows; fill it in.")
    return column
