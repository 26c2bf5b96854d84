"""Which rows of a text file or a worksheet are its header, which are cases, and which captions."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Protocol

import numpy as np
import pyarrow.compute as pc

from roc_opt.arrays import Bools
from roc_opt.cli.findings import Findings
from roc_opt.cli.notation import looks_numeric
from roc_opt.cli.sheets import LAYOUT_ADVICE, UNNAMED, Block, Sheet
from roc_opt.data.cells import NO_NUMBER, folded, is_missing, listed
from roc_opt.data.identifiers import FEWEST_VALUES
from roc_opt.errors import InputError

FIRST_ROWS = 30
TOTAL = re.compile(r"((grand )?totals?|sum|average):?")
UNIT = re.compile(r"[(\[].*[)\]]|[^\s/]*[gulm]/[^\s/]*[lgh2]|%|years?|[kmµμnp]?g|[cm]m|mmhg")

Rows = dict[int, list[str]]
"""Fields, by the line on which they start."""


class Grid(Protocol):
    @property
    def head(self) -> Rows:
        """The first rows that are not empty lines."""

    def below(self, line: int, width: int, ragged: Rows) -> Iterator[Block]:
        """From that line on, with columns by position. Rows of another width go in ``ragged``."""

    def is_case(self, line: int) -> bool:
        """For a row of blanks: whether it is more than an empty line."""


@dataclass(frozen=True)
class Reader:
    wanted: Sequence[str]
    """Names that the header should have."""
    findings: Findings = field(default_factory=Findings)
    keeps_rows: bool = False
    """Whether a row stays whenever it could be a case, though it looks like a total."""


def framed(title: str, grid: Grid, reader: Reader) -> Sheet:
    top, header, first = _header(title, grid.head, reader)
    if not reader.wanted and {len(fields) for fields in first.values()} == {len(header) + 1}:
        header = ["", *header]  # R writes no name above its names of rows.
    width = _width(header, first)
    body = _Body(grid, reader, min(first), header, width, _column(first, 0))
    titles = dict(enumerate([*header, *[""] * width][:width]))
    empty = {j for j, name in titles.items() if not name and not any(_column(first, j))}
    for block in body if empty else ():
        empty -= {j for j in empty if block.is_filled(j)}
    places = named(f"Line {top}", {j: t for j, t in titles.items() if j not in empty}, reader)

    def blocks() -> Iterator[Block]:
        return (Block(b.lines, {name: b.cells[j] for name, j in places.items()}) for b in body)

    return Sheet(places, blocks, short=body.short)


def named(where: str, titles: dict[int, str], reader: Reader) -> dict[str, int]:
    """A column with no name is called after its position, so that options can refer to it."""
    names = {j: re.sub(r"\s*[\r\n]\s*", " ", name) or f"{UNNAMED}{j}" for j, name in titles.items()}
    if repeated := [name for name, count in Counter(names.values()).items() if count > 1]:
        reader.findings.problem(
            f"{where} should give each column its own name, but repeats {listed(repeated)}.\n"
            f"Rename the repeats, or add a header if there is none. {LAYOUT_ADVICE}"
        )
        if set(repeated) & set(reader.wanted):
            reader.findings.stop_if_any()
    return {name: j for j, name in names.items()}


def _header(title: str, head: Rows, reader: Reader) -> tuple[int, list[str], Rows]:
    """Its line and its fields, and the first rows of cases."""
    lines, wanted = (
        [n for n, fields in head.items() if any(fields)],
        set(map(folded, reader.wanted)),
    )
    if not lines:
        raise InputError(f"{title} is empty, or --skip-rows leaves nothing of it.")
    filled = [sum(map(bool, head[line])) for line in lines]
    fits = [bool(wanted) and not wanted.isdisjoint(map(folded, head[line])) for line in lines]
    top = fits.index(True) if any(fits[:FIRST_ROWS]) else 0
    # A wanted name may also be a value, below a header that is as full as the rows.
    top = top if 2 * max(filled[:top], default=0) <= filled[top] + 1 else 0
    while fits[top : top + 2] == [True, True] and filled[top + 1] > filled[top]:
        if any(map(looks_numeric, head[lines[top + 1]])):
            break
        top += 1  # Names that are merged down, beside a heading over several columns.
    if top:
        reader.findings.note(f"Left out as titles: line {listed(lines[:top])}.")
    first = {line: fields for line, fields in head.items() if line > lines[top]}
    if not any(map(any, first.values())):
        raise InputError(f"{title} has no rows below a header.")
    if units := _units(first, reader.keeps_rows):
        reader.findings.note(f"Line {min(first)} is left out: it holds units, {listed(units)}.")
        del first[min(first)]
    return lines[top], head[lines[top]], first


def _column(rows: Rows, j: int) -> list[str]:
    return [fields[j] if j < len(fields) else "" for fields in rows.values()]


def _is_numeric(rows: Rows, j: int) -> bool:
    texts = [text for text in _column(rows, j) if text]
    return sum(map(looks_numeric, texts)) > len(texts) / 2


def _units(rows: Rows, only_known: bool) -> list[str]:
    """The first row's text above columns of numbers, if that row can be no case."""
    first, *lines = rows
    texts = {
        j: t for j, t in enumerate(rows[first]) if not is_missing(t) and folded(t) not in NO_NUMBER
    }
    below = {line: rows[line] for line in lines}
    if any(looks_numeric(text) or text in _column(below, j) for j, text in texts.items()):
        return []
    units = [text for j, text in texts.items() if _is_numeric(below, j)]
    sure = len(set(units)) > 1 and not only_known
    return units if sure or any(UNIT.fullmatch(folded(text)) for text in units) else []


def _width(header: list[str], first: Rows) -> int:
    """A separator may end the header alone, or every line but the header."""
    ((usual, _),) = Counter(len(fields) for fields in first.values() if any(fields)).most_common(1)
    beyond = (fields[len(header) :] for fields in first.values() if len(fields) == usual)
    return len(header) if any(header[usual:]) or any(map(any, beyond)) else usual


@dataclass(frozen=True, eq=False)
class _Body:
    """The cases, without empty rows and the footers."""

    grid: Grid
    reader: Reader
    start: int
    header: list[str]
    width: int
    firsts: list[str]
    """Some cells of the first column."""
    short: set[int] = field(default_factory=set)

    def __iter__(self) -> Iterator[Block]:
        ragged, held, values, last = Rows(), list[Block](), set[str](), 0
        for block in self.grid.below(self.start, self.width, ragged):
            block = Block.joined([*held, block.take(self._are_cases(block))])
            end = len(block)
            if not self.reader.keeps_rows:
                firsts = block.cells[0][: max(end - FIRST_ROWS, 0)].unique().to_pylist()
                values.update(filter(TOTAL.fullmatch, map(str.lower, firsts)))
            while end and self._is_footer(block, end - 1, values):
                end -= 1
            is_sure = np.arange(len(block)) < end
            held = [block.take(~is_sure)] * (end < len(block))
            if end:
                last = block.lines[end - 1]
                yield block.take(is_sure)
        self._report(ragged, last, [line for block in held for line in block.lines.tolist()])

    def _are_cases(self, block: Block) -> Bools:
        blank = np.ones(len(block), bool)
        for texts in block.cells.values():
            blank &= pc.binary_length(texts).to_numpy() == 0
            if not blank.any():
                return ~blank
        # With no identifier or other column, a row of blanks may well be a case.
        if set(map(folded, self.header)) <= set(map(folded, self.reader.wanted)):
            blank[blank] = [not self.grid.is_case(line) for line in block.lines[blank].tolist()]
        return ~blank

    def _is_footer(self, block: Block, row: int, values: set[str]) -> bool:
        """A word such as "average" is a value if an earlier row has it."""
        first = block.cells[0][row].as_py().lower()
        numbers = sum(map(looks_numeric, self.firsts)) > len(self.firsts) / 2
        has_no_categories = numbers or len(set(self.firsts)) == len(self.firsts) >= FEWEST_VALUES
        if TOTAL.fullmatch(first) and (has_no_categories or not self.reader.keeps_rows):
            earlier = block.cells[0][max(row - FIRST_ROWS, 0) : row].to_pylist()
            return first not in {*values, *map(str.lower, earlier)}
        is_sentence = numbers and first.count(" ") > 1 and not looks_numeric(first)
        return is_sentence and not any(block.cells[j][row].as_py() for j in range(1, self.width))

    def _report(self, ragged: Rows, last: int, footers: list[int]) -> None:
        long = []
        for line, (first, *rest) in ragged.items():
            is_sentence = self.width > 2 and " " in first and not rest
            if line > last and (is_sentence or TOTAL.fullmatch(first.lower())):
                footers.append(line)
            elif len(rest) < self.width:
                self.short.add(line)
            else:
                long.append(line)
        if footers:
            self.reader.findings.note(
                f"Left out as totals or footnotes: line {listed(sorted(footers))}."
            )
        if long:
            self.reader.findings.problem(
                f"The header has {len(self.header)} fields, and there are more at line "
                f"{listed(long)}.\nPut quotes around a cell that holds the separator. "
                + LAYOUT_ADVICE
            )
        if not last and long:
            self.reader.findings.stop_if_any()
