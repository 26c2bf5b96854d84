"""A file as a table of text, with its header and its line numbers."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from difflib import get_close_matches
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from roc_opt.arrays import Bools
from roc_opt.cli.block import Block
from roc_opt.cli.body import Body, filled_rows
from roc_opt.cli.findings import Findings
from roc_opt.cli.notation import MISSING_NUMBERS, looks_numeric
from roc_opt.cli.records import FIRST_ROWS, Layout, read_records
from roc_opt.cli.spool import Spool
from roc_opt.cli.text_columns import TextColumns
from roc_opt.data.cells import first_few, folded, is_missing, listed, shown
from roc_opt.errors import InputError

UNNAMED = "Unnamed: "
LAYOUT_ADVICE = (
    "If lines are above the header, pass --skip-rows N; if the fields are split wrongly, pass "
    "--separator CHAR."
)
UNIT = re.compile(r"[(\[].*[)\]]|[^\s/]*[gulm]/[^\s/]*[lgh2]|%|years?|[kmµμnp]?g|[cm]m|mmhg")


class Cells:
    """A file's cells with no outer spaces, block by block; a field that its line lacks is empty.

    All that depends on the whole file is settled first, so the blocks may end anywhere.
    """

    def __init__(
        self, file: Path, layout: Layout, wanted: Sequence[str], decimal: str, findings: Findings
    ) -> None:
        """``wanted`` are names that the header should have."""
        blocks = Spool(read_records(file, layout, wanted, decimal, findings))
        if not any(filled_rows(blocks)):
            raise InputError(
                f"{file.name} is empty{' after --skip-rows' * bool(layout.skip_rows)}."
            )
        self._body = Body.of(blocks, wanted, findings)
        if not any(block.filled.any() for block in self._body):
            raise InputError(f"{file.name} has no rows below a header.")
        self._widths, self._width = self._body.widths(), len(self._body.header)
        self._report_long_lines(findings)
        self.places = _named(self._body.top, self._titles(), wanted, findings)
        self.names = list(self.places)
        first = dict(islice((row for block in self for row in block.rows()), FIRST_ROWS))
        padded = [fields + [""] * self._width for fields in first.values()]
        if units := _units([[fields[j] for fields in padded] for j in self.places.values()]):
            line = next(iter(first))
            findings.notes.append(f"Line {line} is left out: it holds units, {listed(units)}.")
            self._body = replace(self._body, top=line)

    def __iter__(self) -> Iterator[Block]:
        return filter(None, (block.take(~self._is_long(block)) for block in self._body))

    def whole_rows(self) -> Iterator[Block]:
        """The blocks without the rows that lack a column's field."""
        return filter(None, (block.take(~self._is_short(block)) for block in self))

    def short_lines(self) -> str | None:
        lines = (line for block in self for line in block.lines[self._is_short(block)].tolist())
        if min(self._widths) < self._width and (short := first_few(lines)):
            size = len(self.names)
            return f"The header has {size} fields, and there are fewer at line {listed(short)}."
        return None

    def holding(self, mark: str) -> Iterator[str]:
        """The cells in which this character occurs, without most of the repeats."""
        for block in (block for block in self if mark in block.text):
            for texts in map(block.column, self.places.values()):
                if mark in "".join(texts):
                    yield from (text for text in set(texts) if mark in text)

    def columns(self, names: Sequence[str], short_too: bool = False) -> TextColumns:
        marks, lines = list[str](), [np.empty(0, np.intp)]

        def pieces() -> Iterator[str]:
            for block in self if short_too else self.whole_rows():
                marks.append(block.mark)
                lines.append(block.lines)
                yield from (block.mark.join(block.column(self.places[name])) for name in names)

        spool, index = Spool(pieces()), pd.Index(np.hstack(lines), name="line")
        places = {name: range(j, len(spool), len(names)) for j, name in enumerate(names)}
        return TextColumns(spool, places, marks, index, np.ones(len(index), bool))

    def _is_short(self, block: Block) -> Bools:
        return block.widths <= self.places[self.names[-1]]

    def _is_long(self, block: Block) -> Bools:
        # A separator may end every line but the header.
        return (block.widths if len(self._widths) > 1 else block.reaches) > self._width

    def _report_long_lines(self, findings: Findings) -> None:
        def lines() -> Iterator[int]:
            return (n for block in self._body for n in block.lines[self._is_long(block)].tolist())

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
        for block in self if empty else ():
            empty -= {j for j in empty if j < block.reaches.max() and any(block.column(j))}
        return {j: title for j, title in enumerate(self._body.header) if j not in empty}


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


def _units(columns: list[list[str]]) -> list[str]:
    """The first row's text above columns of numbers, if that row can be no case."""
    texts = [
        (text, below)
        for text, *below in filter(None, columns)
        if not is_missing(text) and folded(text) not in MISSING_NUMBERS
    ]
    if any(looks_numeric(text) or text in below for text, below in texts):
        return []
    units = [text for text, below in texts if sum(map(looks_numeric, below)) > len(below) / 2]
    sure = len(set(units)) > 1 or any(UNIT.fullmatch(folded(text)) for text in units)
    return units if sure else []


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
