"""Which rows are one person's, and when each was taken: the same way for every command."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from roc_opt.arrays import Bools, Indices
from roc_opt.cli.columns import Selection, select
from roc_opt.cli.findings import Findings
from roc_opt.cli.notation import Notation
from roc_opt.cli.reading import Cells, find_column, find_columns
from roc_opt.cli.records import Layout
from roc_opt.data.cells import shown
from roc_opt.data.dataset import Dataset
from roc_opt.data.identifiers import (
    FEWEST_VALUES,
    has_identifier_name,
    is_named_identifier,
)
from roc_opt.errors import InputError

AFTER_THE_STEM = r"[-_./ ][^-_./ ]+$"


@dataclass(frozen=True)
class SideColumns:
    """A file's columns that place its rows, and are no markers."""

    cells: Cells
    notation: Notation
    label: str

    @classmethod
    def of(cls, file: Path, layout: Layout, notation: Notation, label: str) -> "SideColumns":
        cells = Cells(file, layout, [label], notation.decimal, Findings())
        return cls(cells, notation.shown_by(cells.holding), label)

    def read(self, option: str, title: str, data: Dataset) -> "pd.Series[Any]":
        name = find_column(self.cells.names, option, title)
        if name == find_column(self.cells.names, "--label", self.label):
            raise InputError(f"{option} names the label column, {shown(name)}.")
        column = self._entries(name, data, numeric=False if option == "--groups" else None)
        if blanks := column.isna().sum():
            raise InputError(f"Column {shown(name)} is blank in {blanks:,} rows; fill it in.")
        return column

    def grouped(
        self, data: Dataset, title: str | None, drop: list[str] | None = None
    ) -> tuple[Dataset, list[str]]:
        """By the named column, or by an identifier that repeats, which would flatter a figure."""
        if title is not None:
            return replace(data, groups=pd.factorize(self.read("--groups", title, data))[0]), []
        found = self.people(data, [*(drop or ()), *map(str, pd.DataFrame(data.table))])
        if not found:
            return data, []
        subject = min(found, key=lambda each: found[each].max())
        note = (
            f"{subject} repeats, so rows that share it are treated as one person's. --groups names "
            "another column, and a fit's --drop ignores this one."
        )
        return replace(data, groups=found[subject]), [note]

    def people(self, data: Dataset, taken: list[str]) -> dict[str, Indices]:
        """Each way in which an identifier that is not taken, or its stem, marks people."""
        names, found = self.cells.names, {}
        skipped = {find_column(names, "--label", self.label)}
        skipped |= set(find_columns(names, "--drop", taken, Findings()))
        for name in filter(has_identifier_name, [each for each in names if each not in skipped]):
            entries = self._entries(name, data, numeric=False).astype("string")
            whole = _people(entries)
            stems = _people(entries.str.replace(AFTER_THE_STEM, "", regex=True))
            is_sure = is_named_identifier(name, np.array(entries.value_counts(), np.intp))
            if whole is not None and (is_sure or _one_label_each(whole, data.positive)):
                found[f"Column {shown(name)}"] = whole
            if stems is not None and is_sure and _one_label_each(stems, data.positive):
                found[f"The first part of column {shown(name)}"] = stems
        return found

    def _entries(self, name: str, data: Dataset, numeric: bool | None) -> "pd.Series[Any]":
        column = self.notation.plain(self.cells.columns([name], short_too=True)[name], numeric)
        return column.loc[pd.DataFrame(data.table).index]


def select_people(
    file: Path,
    layout: Layout,
    selection: Selection,
    notation: Notation,
    groups: str | None,
    time: str | None = None,
) -> tuple[Dataset, list[str], "pd.Series[Any] | None"]:
    """The rows with their groups, notes on them, and any times."""
    side = SideColumns.of(file, layout, notation, selection.classes.label)
    given = {"--groups": groups, "--time": time}
    named = [find_column(side.cells.names, option, name) for option, name in given.items() if name]
    drop = [*(selection.drop or ()), *named]
    data, notes = select(file, layout, replace(selection, drop=drop), notation)
    if not selection.columns:
        # With very many rows each, people pass for a marker until their labels are seen.
        people = side.people(data, drop)
        if ids := [str(n) for n in pd.DataFrame(data.table) if f"Column {shown(n)}" in people]:
            data, notes = select(file, layout, replace(selection, drop=[*drop, *ids]), notation)
    data, more = side.grouped(data, groups, drop)
    return data, notes + more, None if time is None else side.read("--time", time, data)


def _people(identifiers: "pd.Series[Any]") -> Indices | None:
    """Each row's person, if they repeat as people do. A row with none is its own."""
    codes = pd.factorize(identifiers)[0]
    people = pd.factorize(np.where(codes < 0, -1 - np.arange(len(codes)), codes))[0]
    return people if FEWEST_VALUES <= people.max() + 1 < len(people) else None


def _one_label_each(people: Indices, positive: Bools) -> bool:
    return not np.intersect1d(people[positive], people[~positive]).size
