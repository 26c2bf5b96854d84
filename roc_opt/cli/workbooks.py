"""The sheet of a workbook that holds the data, as a person sees it."""

from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from roc_opt.cli.framing import FIRST_ROWS, Reader, Rows, framed
from roc_opt.cli.notation import looks_numeric
from roc_opt.cli.sheets import Block, Sheet
from roc_opt.data.cells import folded, listed, shown, spelling, to_number
from roc_opt.errors import InputError

MERGING = (".xlsx", ".xlsm", ".xls")
"""The formats whose merged cells calamine reads."""


@dataclass(frozen=True)
class _Worksheet:
    rows: Rows

    @property
    def head(self) -> Rows:
        filled = [line for line, fields in self.rows.items() if any(fields)]
        lines = range(filled[0], filled[: 2 * FIRST_ROWS][-1] + 1) if filled else []
        return {line: self.rows[line] for line in lines}

    def below(self, line: int, width: int, ragged: Rows) -> Iterator[Block]:
        lines = [each for each in self.rows if each >= line]
        columns = zip(*(self.rows[each] for each in lines), strict=True)
        yield Block(np.array(lines), {j: pa.array(c, pa.string()) for j, c in enumerate(columns)})

    def is_case(self, line: int) -> bool:
        return True


def read_workbook(
    file: Path, wish: str | None, skip_rows: int, decimal: str, reader: Reader
) -> Sheet:
    with CalamineWorkbook.from_path(file) as book:
        name, merges = _sheet_name(book, wish, reader), file.suffix.lower() in MERGING
        worksheet = book.get_sheet_by_name(name, load_merged_cells=merges)
    cells = worksheet.to_python(skip_empty_area=False)
    for (top, left), (bottom, _) in worksheet.merged_cell_ranges or ():
        for row in cells[top + 1 : bottom + 1]:
            row[left : left + 1] = cells[top][left : left + 1]
    texts = ([_text(cell, decimal) for cell in row] for row in cells[skip_rows:])
    grid = _Worksheet(dict(enumerate(texts, skip_rows + 1)))
    sheet = replace(framed(file.name, grid, reader), typed=True, may_hold_commas=True)
    return replace(sheet, percentages=_percentages(file, name, sheet, grid, decimal))


def _text(cell: Any, decimal: str) -> str:
    return spelling(cell).replace(".", decimal) if isinstance(cell, float) else spelling(cell)


def _sheet_name(book: CalamineWorkbook, wish: str | None, reader: Reader) -> str:
    sheets = [each for each in book.sheets_metadata if each.typ == SheetTypeEnum.WorkSheet]
    if wish is not None:
        names = [each.name for each in sheets]
        if not (fitting := [name for name in names if folded(name) == folded(wish)]):
            raise InputError(f"--sheet names {shown(wish)}; there are {listed(names)}.")
        return fitting[0]
    names = [each.name for each in sheets if each.visible == SheetVisibleEnum.Visible]
    if len(names) > 1:
        tops = {
            name: book.get_sheet_by_name(name, load_merged_cells=False).to_python(
                nrows=2 * FIRST_ROWS
            )
            for name in names
        }
        wanted = set(map(folded, reader.wanted))
        names = (
            sorted(filter(tops.get, names), key=lambda name: not _has_data(tops[name], wanted))
            or names
        )
    if names[1:]:
        reader.findings.note(
            f"Read the sheet {shown(names[0])}; --sheet chooses among {listed(names[1:])}."
        )
    return names[0]


def _has_data(rows: list[list[Any]], wanted: set[str]) -> bool:
    """Whether values stand below a wanted name. In a codebook, other names or a remark do."""
    for column in zip(*rows, strict=True):
        texts = list(filter(None, map(folded, column)))
        below = next((texts[k + 1 :] for k, text in enumerate(texts) if text in wanted), [])
        repeats = len(set(below)) < len(below) and len(wanted.intersection(texts)) == 1
        if repeats or sum(map(looks_numeric, below)) > len(below) / 2:
            return True
    return not wanted and any(isinstance(cell, float) for row in rows for cell in row)


def _percentages(
    file: Path, name: str, sheet: Sheet, grid: _Worksheet, decimal: str
) -> dict[str, dict[str, str]]:
    """A workbook stores 12% as 0.12 and a format, which only openpyxl reads."""
    if file.suffix.lower() not in (".xlsx", ".xlsm"):
        return {}
    from openpyxl import load_workbook

    starts = [
        next((line for line, text in zip(grid.rows, column, strict=True) if looks_numeric(text)), 0)
        for column in zip(*grid.rows.values(), strict=True)
    ]
    votes, found, last = dict[int, int](), {}, max(*starts, max(grid.head))
    with closing(load_workbook(file, read_only=True, data_only=True)) as book:
        for row in book[name].iter_rows(min(grid.head), last + FIRST_ROWS, 1, len(starts)):
            for j, cell in enumerate(row):
                if isinstance(cell.value, int | float):
                    is_percent = "%" in cell.number_format.replace('"%"', "").replace(r"\%", "")
                    votes[j] = votes.get(j, 0) + (1 if is_percent else -1)
    for title, j in sheet.places.items():
        if votes.get(j, 0) > 0:
            stored = {
                fields[j]: to_number(fields[j].replace(decimal, "."))
                for fields in grid.rows.values()
            }
            found[title] = {
                t: f"{100 * x:.15g}%".replace(".", decimal) for t, x in stored.items() if x == x
            }
    return found
