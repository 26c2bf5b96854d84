"""Labels that come in a file of their own, joined on the identifier."""

from dataclasses import replace
from pathlib import Path

import pyarrow as pa

from roc_opt.cli.framing import Reader
from roc_opt.cli.opening import TableFile
from roc_opt.cli.sheets import UNNAMED, Block, Sheet, find_column
from roc_opt.data.cells import folded, listed, shown
from roc_opt.data.identifiers import has_identifier_name
from roc_opt.errors import InputError


def with_labels(sheet: Sheet, file: Path, reader: Reader) -> tuple[Sheet, list[str]]:
    """With that file's identifiers and wanted columns; and the columns that are no markers."""
    other = TableFile(file).open(reader)
    rows, labels = sheet.whole(), other.whole()
    if other.short:
        raise InputError(f"In {file.name}: {other.short_lines()} Mend that.")
    label = find_column(other.names, "--label", reader.wanted[0])
    if folded(label) in map(folded, sheet.names):
        raise InputError(
            f"Both files have a column {shown(label)}. Leave --labels-from out, or rename one."
        )
    own, key = _keys(rows, labels, label, file)
    keys = labels[key].map(folded)
    if (clashing := keys[labels[label].groupby(keys).transform("nunique") > 1]).any():
        raise InputError(f"{file.name} gives {listed(clashing.unique())} more than one label.")
    reader.findings.note(f"Joined {shown(own)} to {shown(key)} of {file.name}.")
    wanted, ids = set(map(folded, reader.wanted)), rows[own].map(folded)
    added = {
        name: pa.array(
            ids.map(dict(zip(keys, labels[name], strict=True)) | {"": ""}).fillna(""), pa.string()
        )
        for name in other.names
        if name not in (key, *sheet.names) and (folded(name) in wanted or has_identifier_name(name))
    }
    block = Block(rows.lines, {**rows.cells, **added})
    joined = replace(sheet, places=Sheet.of(block).places, blocks=lambda: iter([block]))
    return replace(joined, value_labels=other.value_labels | sheet.value_labels), [own, *added]


def _keys(rows: Block, labels: Block, label: str, file: Path) -> tuple[str, str]:
    """The pair of columns with the most values in common. Row numbers are no evidence."""
    ours = {name: set(rows[name].map(folded)) - {""} for name in rows.identifiers}
    shared = {
        (own, key): len(ids.intersection(labels[key].map(folded)))
        for own, ids in ours.items()
        for key in labels.cells
        if key != label and (_are_named_alike(own, key) or not all(map(str.isdecimal, ids)))
    }
    if not any(shared.values()):
        raise InputError(
            f"No column of {file.name} holds the identifiers in {listed(list(ours))}.\nGive both "
            "files an identifier of the same name. For samples in columns, pass --transpose."
        )
    return max(
        shared,
        key=lambda pair: (folded(pair[0]) == folded(pair[1]) and shared[pair] > 0, shared[pair]),
    )


def _are_named_alike(own: str, key: str) -> bool:
    same = folded(own) == folded(key) and not own.startswith(UNNAMED)
    return same or (has_identifier_name(own) and has_identifier_name(key))
