"""A delimited file, or a sheet of a workbook, as rows of text with their line numbers."""

import bz2
import csv
import gzip
import lzma
import zipfile
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice, tee
from pathlib import Path
from typing import Any

import pandas as pd

from roc_opt.cli.block import Block, Rows
from roc_opt.cli.findings import Findings
from roc_opt.data.arguments import refuse_unused
from roc_opt.data.cells import folded, listed, shown, spelling
from roc_opt.errors import InputError

UTF_8 = "utf-8-sig"
WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
# Where several would do, the first is taken: commas also occur in names and numbers.
SEPARATORS = "\t;,| "
FIRST_ROWS = 30
# A block has about so many cells, but enough rows to be worth the work on each of its columns.
BLOCK_CELLS, FEWEST_BLOCK_ROWS = 2**15, 500


def _only_member(file: Path, _: str, **options: Any) -> Any:
    (member,) = zipfile.Path(file).iterdir()
    return member.open("r", **options)


OPENERS: dict[str, Callable[..., Any]] = {
    ".gz": gzip.open,
    ".bz2": bz2.open,
    ".xz": lzma.open,
    ".zip": _only_member,
}


@dataclass(frozen=True)
class Layout:
    separator: str | None = None
    encoding: str = UTF_8
    skip_rows: int = 0
    sheet: str | None = None


def read_records(
    file: Path, layout: Layout, wanted: Sequence[str], decimal: str, findings: Findings
) -> Iterator[Block]:
    """Block by block. Of several sheets it takes the first that has a wanted name."""
    lines, widths, cells = list[int](), list[int](), list[str]()
    for line, fields in _rows(file, layout, wanted, decimal, findings):
        lines.append(line)
        widths.append(len(fields))
        cells += fields
        if len(cells) + len(lines) >= BLOCK_CELLS and len(lines) >= FEWEST_BLOCK_ROWS:
            yield Block.of(lines, widths, cells)
            lines, widths, cells = [], [], []
    yield Block.of(lines, widths, cells)


def _rows(
    file: Path, layout: Layout, wanted: Sequence[str], decimal: str, findings: Findings
) -> Rows:
    try:
        if file.suffix.lower() in WORKBOOKS:
            given = {"--separator": layout.separator, "--encoding": layout.encoding != UTF_8}
            refuse_unused("on a workbook", **{name: bool(given[name]) for name in given})
            yield from _sheet(file, layout, wanted, decimal, findings)
            return
        refuse_unused("on a file that is no workbook", **{"--sheet": layout.sheet is not None})
        opener = OPENERS.get(file.suffix.lower(), open)
        with opener(file, "rt", encoding=layout.encoding, newline="") as text:
            yield from _delimited(file, islice(text, layout.skip_rows, None), layout)
    except UnicodeError:
        raise InputError(
            f"{file.name} is not {layout.encoding.removesuffix('-sig')} text.\nName its encoding, "
            "such as --encoding cp1252 or --encoding utf-16."
        ) from None
    except LookupError:
        raise InputError(
            f"Unknown --encoding {layout.encoding!r}; try utf-8, cp1252 or utf-16."
        ) from None
    except (FileNotFoundError, InputError):
        raise
    except Exception as error:  # Each kind of archive and workbook has errors of its own.
        raise InputError(f"{file} cannot be read: {error}") from None


def _delimited(file: Path, lines: Iterator[str], layout: Layout) -> Rows:
    separator, lines = (layout.separator, lines) if layout.separator else _likeliest(lines)
    separator = "\t" if separator in ("tab", r"\t") else separator
    if len(separator) != 1:
        raise InputError(f'--separator takes one character or "tab", not {separator!r}.')
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    line = first = layout.skip_rows + 1
    try:
        for fields in reader:
            yield line, fields
            line = first + reader.line_num
    except csv.Error as error:
        raise InputError(
            f"{file.name} is not a table: {error}, in the row that starts at line {line}.\n"
            "Check its quotation marks, and --separator."
        ) from None


def _likeliest(lines: Iterator[str]) -> tuple[str, Iterator[str]]:
    """The separator that the first rows show, and all the lines again."""
    lines, *trials = tee(lines, 1 + len(SEPARATORS))
    merits = list(map(_regularity, trials, SEPARATORS))
    return SEPARATORS[merits.index(max(merits))], lines


def _regularity(lines: Iterable[str], separator: str) -> float:
    """How many of the first rows it splits into the same number of fields, two or more."""
    try:
        reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
        widths = Counter(len(fields) for fields in islice(filter(None, reader), FIRST_ROWS))
    except csv.Error:
        return 0
    most = max((count for width, count in widths.items() if width > 1), default=0)
    if separator == " ":  # Names and categories hold spaces too.
        return most * (len(widths) == 1)
    return most or 0.5 * (separator == ",")


def _sheet(
    file: Path, layout: Layout, wanted: Sequence[str], decimal: str, findings: Findings
) -> Rows:
    with pd.ExcelFile(file, engine="calamine") as book:
        names = [str(name) for name in book.sheet_names]

        def rows(name: str, most: int | None = None) -> list[list[Any]]:
            sheet = pd.read_excel(
                book, name, header=None, nrows=most, dtype=object, na_filter=False
            )
            return list(sheet.to_numpy().tolist())

        if layout.sheet is not None:
            if not (fitting := [name for name in names if folded(name) == folded(layout.sheet)]):
                raise InputError(f"--sheet names {shown(layout.sheet)}; there are {listed(names)}.")
        elif len(fitting := names) > 1:
            tops = {n: {folded(cell) for row in rows(n, FIRST_ROWS) for cell in row} for n in names}
            fitting = [name for name in names if tops[name] & set(map(folded, wanted))] or names
            if others := [name for name in names if tops[name] and name != fitting[0]]:
                findings.notes.append(
                    f"Read the sheet {shown(fitting[0])}; --sheet chooses among {listed(others)}."
                )
        numbered = islice(enumerate(rows(fitting[0]), 1), layout.skip_rows, None)
        return ((line, [_text(cell, decimal) for cell in row]) for line, row in numbered)


def _text(cell: Any, decimal: str) -> str:
    return spelling(cell).replace(".", decimal) if isinstance(cell, float) else spelling(cell)
