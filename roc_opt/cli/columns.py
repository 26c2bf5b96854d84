"""From a file to the features and labels that the options ask for."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from roc_opt import errors
from roc_opt.arrays import Floats
from roc_opt.cli.app import Classes, Selection
from roc_opt.cli.faults import Faults
from roc_opt.cli.findings import Findings
from roc_opt.cli.labelled import LabelledRows, counted
from roc_opt.cli.notation import Notation, looks_numeric
from roc_opt.cli.opening import TableFile
from roc_opt.cli.sheets import UNNAMED, Block, Texts, find_columns, may_hold, translated
from roc_opt.data.cells import NOT_AVAILABLE, folded, shown
from roc_opt.data.columns import column_at, column_of
from roc_opt.data.dataset import Dataset, Source
from roc_opt.data.identifiers import has_identifier_name, numbers_identify
from roc_opt.data.labels import SeveralLabels, label_key, read_labels
from roc_opt.data.readings import Reading
from roc_opt.data.shapes import check_size
from roc_opt.features.encoding import Encoding
from roc_opt.features.notes import by_class, left_out_note, table_notes, worth_a_look

LEAST_OF_A_CLASS = 2
# Numbers and text with up to so many different values, such as 0, 1, 2 and 3+, are grades.
MOST_GRADES = 8


def select(
    file: TableFile, classes: Classes, selection: Selection, sides: Mapping[str, Any] = {}
) -> tuple[Dataset, list[str], LabelledRows]:
    """The rows, notes for the user on what was read and what was left out, and their origin."""
    rows = LabelledRows.read(file, classes, sides)
    findings, names, y, positive = rows.findings, rows.sheet.names, rows.y, rows.positive
    if not rows.has_fault:
        with findings.noting_errors():
            _check_classes(y, positive)
    chosen, dropped, categorical = (
        find_columns(names, f"--{option}", getattr(selection, option), findings)
        for option in ("columns", "drop", "categorical")
    )
    groups, identifier, grouping = rows.people([*chosen, *dropped, *categorical])
    skipped = {*dropped, *rows.no_markers}
    used = [name for name in dict.fromkeys(chosen or names) if name not in skipped]
    rows.refuse_split_records(used)
    if identifier in used:
        used.remove(identifier)
        findings.note(_left_out(identifier, "identifies the rows"))
    table, notation = _features(rows, used, categorical, bool(chosen))
    if (fault := rows.sheet.short_lines()) and selection.drop_incomplete:
        findings.notes.append(f"{fault} Those are left out.")
    elif fault:
        harmless = table.notna().all(axis=None)
        findings.problem(f"{fault}\nMend that{', or pass --drop-incomplete' * bool(harmless)}.")
    findings.stop_if_any()

    table = _without_class_blanks(table, read_labels(y, positive)[0], findings)
    if table.columns.empty:
        raise errors.InputError("\n".join(["No column is left beside the label.", *findings.notes]))
    data = rows.weighted(Dataset.read(table, y, groups=groups, pos_label=positive), findings.notes)
    if selection.drop_incomplete:
        data = _complete(data, table, findings)
    data = _ready(data, y, notation.readings(table, names), findings)
    return data, findings.notes + grouping, rows


def _check_classes(y: "pd.Series[Any]", positive: list[str] | None) -> None:
    title, size = f"The label column {shown(y.name)}", len(set(map(label_key, y.unique())))
    if size == 1:
        raise errors.InputError(f"{title} has only one class, {counted(y)}. Check --label.")
    if positive is None and size > 2:
        raise errors.InputError(
            f"{title} has {size:,} classes: {counted(y)}.\nSay which count, with --positive A,B "
            "or --negative A,B. With both, the other rows are left out."
        )
    try:
        sizes = np.bincount(read_labels(y, positive)[0])
    except errors.PositiveLabelError:
        raise errors.InputError(
            f"{title} holds {counted(y)}, and the positive class is never guessed.\n"
            "Name it with --positive."
        ) from None
    if sizes.min() < LEAST_OF_A_CLASS:
        raise errors.InputError(
            f"{title} has a class with one row, which cannot both fit and test."
        )


def _features(
    rows: LabelledRows, used: list[str], categorical: list[str], chosen: bool
) -> tuple[pd.DataFrame, Notation]:
    sheet, findings, table = rows.sheet, rows.findings, dict[str, "Floats | pd.Series[Any]"]()
    check_size(len(rows.y), len(used))
    seen = sheet.percentages | {
        n: own for n, own in sheet.value_labels.items() if n in sheet.categories
    }
    stored = rows.cases.cells
    cells = {name: translated(stored[name], seen.get(name, {})) for name in used}
    block, declared = Block(rows.cases.lines, cells), {*categorical, *sheet.categories}
    notation = rows.notation.with_percentages(block[n] for n in used if may_hold(cells[n], "%"))
    for name in used:
        with findings.noting_errors():
            if name in declared:
                table[name] = _categories(block[name], notation)
            elif name.startswith(UNNAMED) and not chosen:
                findings.note(_left_out(name, "has no name"))
            else:
                faults = Faults(name, not (notation.stated or sheet.typed))
                values: Any = _measurements(name, cells[name], notation)
                if values is None:
                    values = _feature(block[name], notation, chosen, faults, findings)
                if faults.count or (values is not None and values.dtype != "category"):
                    faults.add_numbers(cells[name]).report(findings, fits=True)
                table |= {} if values is None else {name: values}
    return pd.DataFrame(table, rows.y.index), notation


def _measurements(name: str, cells: Texts, notation: Notation) -> Floats | None:
    """The column if it is bare numbers that cannot be identifiers, as most columns are."""
    if (numbers := notation.numbers(name, cells)) is None or (numbers > np.floor(numbers)).any():
        return numbers
    present = numbers[~np.isnan(numbers)]
    padded = pc.any(pc.match_substring_regex(cells, "^0[0-9]+$")).as_py()
    return None if padded or not len(present) or numbers_identify(name, present) else numbers


def _feature(
    cells: "pd.Series[Any]", notation: Notation, chosen: bool, faults: Faults, findings: Findings
) -> "pd.Series[Any] | None":
    """The column as categories or as numbers; None if it is left out, or has faults."""
    name = str(cells.name)
    entries = notation.plain(cells)
    column = column_of(entries)
    try:
        # Fractions can be neither categories nor identifiers.
        is_measured = column.is_plain and (column.numbers_or_nan() % 1 > 0).any()
        if not is_measured and Source.whole(entries.to_frame()).levels:
            return _categories(cells, notation)
        numbers = column.numbers_or_nan()  # Refuses infinity.
        # As floats, or each fit would read their text again.
        return entries if column.at_limit.any() else pd.Series(numbers, cells.index, name=name)
    except errors.TextInNumbersError:
        strays = column.values[column.unreadable]
        if not len(strays):
            raise
        if has_identifier_name(name) and not chosen:
            reason = "identifies the rows"
        elif entries.nunique() <= MOST_GRADES and not any(map(looks_numeric, strays)):
            findings.notes.append(f"{column.title} mixes numbers and text, so it is categories.")
            return _categories(cells, notation)
        else:
            faults.add_strays(column)
            return None
    except errors.IdentifierError:
        if chosen and column.unreadable.any():
            return _categories(cells, notation)
        if chosen:
            return pd.Series(column.numbers_or_nan(), cells.index, "Float64", cells.name)
        reason = "identifies the rows" + ", or is free text" * bool(column.unreadable.any())
    except errors.UnusableColumnError:
        if chosen:
            raise errors.InputError(
                f"{column.title} holds dates or times. Leave it out of --columns, or turn it into "
                "a number such as days since a start."
            ) from None
        findings.note(f"{column.title} is left out: it holds dates or times.")
        return None
    findings.note(_left_out(name, reason))
    return None


def _left_out(name: str, reason: str) -> str:
    return f"Column {shown(name)} is left out: it {reason}. --columns can keep it."


def _categories(cells: "pd.Series[Any]", notation: Notation) -> "pd.Series[Any]":
    entries = notation.plain(cells, numeric=False)
    order = sorted(entries.dropna().unique(), key=lambda value: (folded(value), value))
    return entries.astype(pd.CategoricalDtype(order))


def _without_class_blanks(table: pd.DataFrame, positive: Any, findings: Findings) -> pd.DataFrame:
    """Here "NA" is blank among text too."""
    data = Dataset.read(positive[:, None], positive)
    is_text = [isinstance(dtype, pd.CategoricalDtype) for dtype in table.dtypes]
    left_out = []
    for j in np.flatnonzero(table.isna().any().to_numpy() | np.array(is_text, bool)).tolist():
        entries = (column := column_at(table, j)).entries
        if is_text[j]:
            absent = [each for each in entries.cat.categories if folded(each) in NOT_AVAILABLE]
            column = replace(column, entries=entries.cat.remove_categories(absent))
        if note := left_out_note(column, data):
            findings.note(note)
            left_out.append(entries.name)
    return table.drop(columns=left_out)


def _complete(data: Dataset, table: pd.DataFrame, findings: Findings) -> Dataset:
    blank = table.isna()
    lost, causes = blank.any(axis=1).to_numpy(), blank.sum().sort_values(ascending=False)
    note = f"Dropped {lost.sum():,} incomplete rows of {len(table):,}."
    if lost.any():
        negatives, positives = np.bincount(data.positive)
        note += f" They are {by_class(lost, data)}, of {positives:,} and {negatives:,}. Blanks: "
        note += "; ".join(
            f"{shown(name)} in {by_class(blank[name].to_numpy(), data)}"
            for name in causes.index[causes > 0]
        )
        note += "."
    if np.bincount(data.positive[~lost], minlength=2).min() < LEAST_OF_A_CLASS:
        raise errors.InputError(
            f"{note}\nToo few are left. Without --drop-incomplete, all rows are used."
        )
    findings.notes.append(note)
    return replace(data.take(~lost), source=Source.whole(table[~lost]))


def _ready(
    data: Dataset, y: "pd.Series[Any]", readings: tuple[Reading, ...], findings: Findings
) -> Dataset:
    """With the readings that a rule must keep, and with notes on its table."""
    source, labels = data.source, data.labels
    columns = source.header.columns(data.table, worth_a_look(data, source.used))
    if any(isinstance(label, SeveralLabels) for label in labels.classes):
        rows = labels.encode(y)
        findings.notes.append(f"Positive: {counted(y[rows])}. Negative: {counted(y[~rows])}.")
    findings.notes += table_notes(data, columns, source.levels, " with --missing COLUMN=VALUE")
    width, size = len(source.used), len(Encoding.of(data).names)
    findings.notes.append(
        f"{len(data.positive):,} rows, of which {data.positive.sum():,} are positive ({y.name} = "
        f"{labels.pos_label}); {width:,} {'column gives' if width == 1 else 'columns give'} "
        f"{size:,} feature{'s' * (size > 1)}."
    )
    return replace(data, source=Source.whole(data.table, readings))
