"""From a file's cells to the features and labels that the options ask for."""

import shlex
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from roc_opt.arrays import Bools
from roc_opt.cli.notation import Notation
from roc_opt.cli.reading import find_column, find_columns
from roc_opt.data.cells import listed, shown
from roc_opt.data.columns import columns_of
from roc_opt.data.labels import read_labels
from roc_opt.data.table import encode_table
from roc_opt.errors import InputError, PositiveLabelError, UnusableColumnError

UNNAMED = "Unnamed: "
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


@dataclass(frozen=True, eq=False)
class Data:
    features: pd.DataFrame
    positive: Bools
    notes: list[str]
    """What was read and what was left out, for the user."""


def select(cells: pd.DataFrame, selection: Selection, notation: Notation) -> Data:
    """Categories are encoded here, on all rows, so that no split leaves one unseen."""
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
    positive, pos_label = _read_label(table.pop(label), selection.positive)
    categories = [name for name in names if name in categorical]
    features = encode_table(table.astype(dict.fromkeys(categories, "category")))
    notes.append(
        f"{len(table):,} rows, of which {positive.sum():,} are positive ({label} = {pos_label}); "
        f"{len(names):,} columns give {features.shape[1]:,} features."
    )
    return Data(features, positive, notes)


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


def _read_label(column: "pd.Series[Any]", pos_label: str | None) -> tuple[Bools, str]:
    title = f"The label column {shown(column.name)}"
    try:
        positive, labels = read_labels(column, pos_label)
    except PositiveLabelError:
        raise
    except InputError as error:
        raise InputError(
            f"{str(error).replace('y has', f'{title} has', 1)}\nCheck --label. To leave out the "
            "rows of one label, pass --missing LABEL with --drop-incomplete."
        ) from None
    if np.bincount(positive).min() < LEAST_OF_A_CLASS:
        raise InputError(f"{title} has a class with one row, which cannot both fit and test.")
    return positive, labels.pos_label
