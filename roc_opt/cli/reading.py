"""A file as a table of text, with its header and its line numbers."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from difflib import get_close_matches
from itertools import chain, islice
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from roc_opt.cli.body import Body, filled_rows
from roc_opt.cli.findings import Findings
from roc_opt.cli.notation import MISSING_NUMBERS, looks_numeric
from roc_opt.cli.records import FIRST_ROWS, Layout, Records, read_records
from roc_opt.data.cells import first_few, folded, is_missing, listed, shown
from roc_opt.errors import InputError

UNNAMED = "Unnamed: "
LAYOUT_ADVICE = (
    "If lines are above the header, pass --skip-rows N; if the fields are split wrongly, pass "
    "--separator CHAR."
)
UNIT = re.compile(r"[(\[].*[)\]]|[^\s/]*[gulm]/[^\s/]*[lgh2]|%|years?|[kmµμnp]?g|[cm]m|mmhg")


class Cells:
    """A file's cells with no outer spaces, block by block; a field that its line lacks is missing.

    All that depends on the whole file is settled first, so the blocks may end anywhere.
    """

    def __init__(
        self,
        file: Path,
        layout: Layout,
        wanted: Sequence[str],
        decimal: str,
        findings: Findings,
        keep: Callable[[Iterator[Records]], Sequence[Records]] = list,
    ) -> None:
        """``wanted`` are names that the header should have, and ``keep`` stores the blocks."""
        blocks = keep(read_records(file, layout, wanted, decimal, findings))
        if not any(filled_rows(blocks)):
            raise InputError(
                f"{file.name} is empty{' after --skip-rows' * bool(layout.skip_rows)}."
            )
        self._body = Body.of(blocks, wanted, findings)
        if not any(any(fields) for _, fields in self._body.rows()):
            raise InputError(f"{file.name} has no rows below a header.")
        self._widths, self._width = self._body.widths(), len(self._body.header)
        self._report_long_lines(findings)
        self._places = _named(self._body.top, self._titles(), wanted, findings)
        self.names = list(self._places)
        rows = (row for row in self._body.rows() if not self._is_long(row[1]))
        if units := _units(first := self._table(dict(islice(rows, FIRST_ROWS)))):
            line = first.index[0]
            findings.notes.append(f"Line {line} is left out: it holds units, {listed(units)}.")
            self._body = replace(self._body, top=line)

    def __iter__(self) -> Iterator[pd.DataFrame]:
        return (table for table in map(self._table, self._body) if len(table))

    def whole(self) -> pd.DataFrame:
        return self._table(dict(self._body.rows()))

    @property
    def may_be_short(self) -> bool:
        return min(self._widths) < self._width

    def _table(self, records: Records) -> pd.DataFrame:
        rows: Mapping[int, Sequence[str | None]] = records
        if self._widths.keys() != {self._width}:
            rows = {
                line: [*fields[: self._width], *[None] * (self._width - len(fields))]
                for line, fields in records.items()
                if not self._is_long(fields)
            }
        cells = np.fromiter(chain.from_iterable(rows.values()), object, len(rows) * self._width)
        cells = cells.reshape(-1, self._width)
        if len(self.names) < self._width:
            cells = cells[:, list(self._places.values())]
        lines = pd.Index(np.fromiter(rows, np.int64), name="line")
        return pd.DataFrame(cells, lines, self.names, dtype=object, copy=False)

    def _is_long(self, fields: list[str]) -> bool:
        # A separator may end every line but the header.
        return len(fields) > self._width and (len(self._widths) > 1 or any(fields[self._width :]))

    def _report_long_lines(self, findings: Findings) -> None:
        def lines() -> Iterator[int]:
            return (line for line, fields in self._body.rows() if self._is_long(fields))

        if max(self._widths) > self._width and (long := first_few(lines())):
            findings.problem(
                f"The header has {self._width} fields, and there are more at line {listed(long)}.\n"
                f"Put quotes around a cell that holds the separator. {LAYOUT_ADVICE}"
            )
            if sum(1 for _ in lines()) > self._widths.total() / 2:
                findings.stop_if_any()

    def _titles(self) -> dict[int, str]:
        """By position, for the columns that have a name or a value."""
        empty = {j for j, title in enumerate(self._body.header) if not title}
        for _, fields in self._body.rows():
            if not empty:
                break
            if not self._is_long(fields):
                empty = {j for j in empty if j >= len(fields) or not fields[j]}
        return {j: title for j, title in enumerate(self._body.header) if j not in empty}


def read_cells(
    file: Path, layout: Layout, wanted: Sequence[str], decimal: str, findings: Findings
) -> pd.DataFrame:
    return Cells(file, layout, wanted, decimal, findings).whole()


def _named(
    line: int, titles: dict[int, str], wanted: Sequence[str], findings: Findings
) -> dict[str, int]:
    """A column with no name is called after its position, so that options can refer to it."""
    names = {j: re.sub(r"\s*[\r\n]\s*", " ", name) or f"{UNNAMED}{j}" for j, name in titles.items()}
    if repeated := [name for name, count in Counter(names.values()).items() if count > 1]:
        findings.problem(
            f"Line {line} should give each column its own name, but repeats "
            f"{listed(repeated)}.\nRename the repeats, or add a header if there is none. "
            f"{LAYOUT_ADVICE}"
        )
        if set(repeated) & set(wanted):
            findings.stop_if_any()
    places: dict[str, int] = {}
    for j, name in names.items():
        places.setdefault(name, j)
    return places


def _units(cells: pd.DataFrame) -> list[str]:
    """The first row's text above columns of numbers, if that row can be no case."""
    first, below = cells.iloc[0], cells.iloc[1:]
    filled = {name: text for name, text in first.items() if not is_missing(text)}
    texts = {name: text for name, text in filled.items() if folded(text) not in MISSING_NUMBERS}
    if any(looks_numeric(text) or (below[name] == text).any() for name, text in texts.items()):
        return []
    below = below.fillna("")
    units = [text for name, text in texts.items() if below[name].map(looks_numeric).mean() > 0.5]
    sure = len(set(units)) > 1 or any(UNIT.fullmatch(folded(text)) for text in units)
    return units if sure else []


def short_lines(blocks: Iterable[pd.DataFrame]) -> str | None:
    lines: list[int] = []
    for cells in blocks:
        lines = first_few([*lines, *cells.index[cells.iloc[:, -1].isna()].tolist()])
    if lines:
        return (
            f"The header has {cells.shape[1]} fields, and there are fewer at line {listed(lines)}."
        )
    return None


def find_columns(
    header: list[str], option: str, values: list[str] | None, findings: Findings
) -> list[str]:
    """The columns that an option names, whether it is repeated or lists them with commas."""
    names = [
        name.strip()
        for value in values or []
        for name in ([value] if folded(value) in map(folded, header) else value.split(","))
    ]
    found = []
    for name in names:
        with findings.noting_errors():
            found.append(find_column(header, option, name))
    return found


def find_column(columns: Iterable[Any], option: str, name: str) -> str:
    """The column of that name; case and spacing count only if they tell two columns apart."""
    header: list[str] = list(columns)
    if name in header:
        return name
    alike = [each for each in header if folded(each) == folded(name)]
    if len(alike) == 1:
        return alike[0]
    near = get_close_matches(name, header, n=1)
    advice = f"Did you mean {shown(near[0])}?" if near else LAYOUT_ADVICE
    raise InputError(
        f"{option} names {shown(name)}, but the header has only {listed(header)}.\n{advice}"
    )
