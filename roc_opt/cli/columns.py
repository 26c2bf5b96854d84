"""From a file's cells to the features and labels that the options ask for."""

import shlex
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from roc_opt.cli.notation import Notation
from roc_opt.cli.reading import UNNAMED, find_column, find_columns
from roc_opt.data.cells import listed, shown
from roc_opt.data.columns import columns_of
from roc_opt.data.dataset import Dataset
from roc_opt.errors import InputError, PositiveLabelError, UnusableColumnError
from roc_opt.features.encoding import Encoding

# A shorter run of consecutive numbers may be a measurement.
LEAST_COUNTER = 20
LEAST_OF_A_CLASS = 2


@dataclass(frozen=True)
class Selection:
    label: str
    positive: str | None
    columns: list[str] | None
    drop: list[str] | None
    categorical: list[str] | None
    drop_incomplete: bool


def select(
    cells: pd.DataFrame, selection: Selection, notation: Notation
) -> tuple[Dataset, list[str]]:
    """The rows, and notes for the user on what was read and what was left out."""
    label = find_column(cells, "--label", selection.label)
    categorical = find_columns(cells, "--categorical", selection.categorical)
    names, notes = _feature_columns(cells, label, selection)
    table = pd.DataFrame(
        {name: notation.plain(cells[name], name in categorical) for name in [*names, label]}
    )
    _refuse_unusable(table[[name for name in names if name not in categorical]])
    if selection.drop_incomplete:
        complete = table.notna().all(axis=1) & cells.notna().all(axis=1)
        notes.append(f"Dropped {(~complete).sum():,} incomplete rows of {len(table):,}.")
        if not complete.any():
            emptiest = table.isna().sum().idxmax()
            raise InputError(f"Every row is incomplete. Try --drop {shown(emptiest)}.")
        table = table[complete]
    else:
        _refuse_incomplete(cells, table)
    y, categories = table.pop(label), [name for name in names if name in categorical]
    table = table.astype(dict.fromkeys(categories, "category"))
    data = _labelled(table, y, selection.positive)
    n_features = len(Encoding.of(data.source).names)
    # Each fit would otherwise read the text of the numbers again.
    columns = data.source.header.columns(data.table, data.source.used)
    numbers = {
        names[j]: each.numbers() for j, each in columns.items() if j not in data.source.levels
    }
    notes.append(
        f"{len(table):,} rows, of which {data.positive.sum():,} are positive ({label} = "
        f"{data.labels.pos_label}); {len(names):,} columns give {n_features:,} features."
    )
    table = pd.DataFrame({name: numbers.get(name, table[name]) for name in names})
    return replace(data, table=table), notes


def _feature_columns(
    cells: pd.DataFrame, label: str, selection: Selection
) -> tuple[list[str], list[str]]:
    """The columns to use, and notes on any that were left out unasked."""
    chosen = find_columns(cells, "--columns", selection.columns)
    dropped = [label, *find_columns(cells, "--drop", selection.drop)]
    names = [name for name in dict.fromkeys(chosen or cells.columns) if name not in dropped]
    # Files are often sorted by class, and a row number would then pass for a fine marker.
    counters = [] if chosen else [name for name in names if _labels_the_rows(cells, name)]
    names = [name for name in names if name not in counters]
    if not names:
        raise InputError("No column is left beside the label; check --columns and --drop.")
    if not chosen and (unnamed := [name for name in names if name.startswith(UNNAMED)]):
        raise InputError(
            f"The header has no name for a column, the one called {shown(unnamed[0])} here.\n"
            "Name it in the file, or pass that name to --drop or --columns."
        )
    note = f"Left out {listed(counters)}, which only numbers the rows; --columns can keep it."
    return names, [note] if counters else []


def _labels_the_rows(cells: pd.DataFrame, name: str) -> bool:
    """Whether the column is an index as pandas and R write it, or counts the rows."""
    column = cells[name].dropna()
    if not column.is_unique:
        return False
    if name in (f"{UNNAMED}0", f"{UNNAMED}0.1"):
        return True
    numbers = np.sort(pd.to_numeric(column, errors="coerce").to_numpy(float))
    return len(numbers) >= LEAST_COUNTER and bool((np.diff(numbers) == 1).all())


def _refuse_unusable(table: pd.DataFrame) -> None:
    """Name the dates, identifiers, notes and empty columns at once, before they cost any row."""
    faults = {}
    for name in table:
        (column,) = columns_of(table[[name]].dropna())
        option = f"--drop {shlex.quote(str(name))}"
        if column.entries.empty:
            faults[option] = f"{column.title} has no values."
        with suppress(InputError):  # Any other fault may lie in a row that is then dropped.
            try:
                column.holds_categories()
            except UnusableColumnError as error:
                faults[option] = str(error)
    if faults:
        first = next(iter(faults.values()))
        raise InputError(f"{first}\nTo leave out every such column, add: {' '.join(faults)}")


def _refuse_incomplete(cells: pd.DataFrame, table: pd.DataFrame) -> None:
    fields = cells.notna().sum(axis=1)
    if (short := fields < cells.shape[1]).any():
        raise InputError(
            f"Line {short.idxmax()} has {fields[short].iloc[0]} fields, and the header has "
            f"{cells.shape[1]}.\nMend it, or pass --drop-incomplete to leave out such rows "
            f"({short.sum():,} of {len(cells):,})."
        )
    missing = table.isna()
    if (rows := missing.any(axis=1)).any():
        name = missing.sum().idxmax()
        line = missing[name].idxmax()
        raise InputError(
            f"Column {shown(name)} has a missing value, {shown(cells.at[line, name])}, at line "
            f"{line}.\nPass --drop-incomplete to leave out the incomplete rows ({rows.sum():,} of "
            f"{len(table):,}), or --drop the column."
        )


def _labelled(table: pd.DataFrame, column: "pd.Series[Any]", pos_label: str | None) -> Dataset:
    title = f"The label column {shown(column.name)}"
    try:
        data = Dataset.read(table, column, pos_label=pos_label)
    except PositiveLabelError:
        raise
    except InputError as error:
        raise InputError(
            f"{str(error).replace('y has', f'{title} has', 1)}\nCheck --label. To leave out the "
            "rows of one label, pass --missing LABEL with --drop-incomplete."
        ) from None
    if np.bincount(data.positive).min() < LEAST_OF_A_CLASS:
        raise InputError(f"{title} has a class with one row, which cannot both fit and test.")
    return data
