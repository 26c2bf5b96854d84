"""``roc-opt study``: the columns that place each row, and the files that a study writes."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from typer import echo

from roc_opt.cli.columns import Selection
from roc_opt.cli.findings import Findings
from roc_opt.cli.notation import Notation
from roc_opt.cli.paths import claim, stem_of
from roc_opt.cli.reading import Cells, find_column, find_columns
from roc_opt.cli.records import Layout
from roc_opt.data.cells import shown
from roc_opt.data.dataset import Dataset
from roc_opt.data.identifiers import FEWEST_VALUES, MOST_VISITS, has_identifier_name
from roc_opt.errors import InputError
from roc_opt.rules.rule import Rule
from roc_opt.studies.page import folder_beside
from roc_opt.studies.result import Study

Placing = dict[str, "pd.Series[Any]"]


@dataclass(frozen=True)
class StudyFiles:
    page: Path
    rule: Path
    zone: Path
    title: str

    @classmethod
    def claim(cls, file: Path, folder: Path, overwrite: bool) -> "StudyFiles":
        name = stem_of(file)
        ends = "study.html", "rule.json", "grey-zone-rule.json"
        page, rule, zone = (claim(folder / f"{name}-{end}", overwrite) for end in ends)
        claim(folder_beside(page) / "models.csv", overwrite)
        return cls(page, rule, zone, f"Diagnostic study of {name}")

    def write(self, found: Study) -> None:
        found.save(self.page, self.title)
        echo(f"\nReport: {self.page}\nIts tables and figures: {folder_beside(self.page)}")
        _write_rule(found.rule, self.rule, "For `roc-opt predict`")
        zoned = found.grey_zone.rule if found.grey_zone else None
        _write_rule(zoned, self.zone, "With its grey zone")


def _write_rule(rule: Rule | None, path: Path, heading: str) -> None:
    if rule is not None:
        rule.save(path)
        echo(f"{heading}: {path}")
    elif path.exists():
        path.unlink()
        echo(f"Removed {path}, a rule of the report that this one replaces.")


def placing_columns(
    file: Path, layout: Layout, notation: Notation, label: str, **names: str | None
) -> Placing:
    """The column that each given option names, with the index that `select` gives its rows."""
    given = {option: name for option, name in names.items() if name is not None}
    if not given:
        return {}
    cells = Cells(file, layout, [label], notation.decimal, Findings())
    notation = notation.shown_by(cells.holding)
    placing = {}
    for option, title in given.items():
        name = find_column(cells.names, f"--{option}", title)
        numeric = False if option == "groups" else None
        placing[option] = notation.plain(cells.columns([name], short_too=True)[name], numeric)
    return placing


def grouped(data: Dataset, placing: Placing) -> Dataset:
    if "groups" not in placing:
        return data
    return replace(data, groups=pd.factorize(_in_rows(placing["groups"], data))[0])


def grouped_by_id(
    data: Dataset, file: Path, layout: Layout, notation: Notation, selection: Selection
) -> tuple[Dataset, list[str]]:
    """An identifier that repeats marks repeated samples, which would flatter every figure."""
    if data.groups is not None:
        return data, []
    table, label = pd.DataFrame(data.table), selection.classes.label
    cells = Cells(file, layout, [label], notation.decimal, Findings())
    notation, found = notation.shown_by(cells.holding), {}
    dropped = find_columns(cells.names, "--drop", selection.drop, Findings())
    taken = {*table.columns, *dropped, find_column(cells.names, "--label", label)}
    names = [each for each in cells.names if each not in taken and has_identifier_name(each)]
    columns = cells.columns(names).at(table.index)
    for name in names:
        codes = pd.factorize(notation.plain(columns[name], numeric=False))[0]
        # A row with no identifier is a group of its own.
        groups = pd.factorize(np.where(codes < 0, -1 - np.arange(len(codes)), codes))[0]
        if max(FEWEST_VALUES, len(groups) / MOST_VISITS) <= groups.max() + 1 < len(groups):
            found[name] = groups
    if not found:
        return data, []
    name = min(found, key=lambda each: found[each].max())
    note = (
        f"Column {shown(name)} repeats, so rows that share it are treated as one person's. "
        "--groups names another column, and --drop ignores this one."
    )
    return replace(data, groups=found[name]), [note]


def times_of(data: Dataset, placing: Placing) -> "pd.Series[Any] | None":
    return _in_rows(placing["time"], data) if "time" in placing else None


def _in_rows(column: "pd.Series[Any]", data: Dataset) -> "pd.Series[Any]":
    column = column.loc[pd.DataFrame(data.table).index]
    if blanks := column.isna().sum():
        raise InputError(f"Column {shown(column.name)} is blank in {blanks:,} rows; fill it in.")
    return column
