"""Which of a file's rows are its header, which are its cases, and which are captions."""

import math
import re
from collections import Counter
from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np

from roc_opt.cli.block import Block, Rows
from roc_opt.cli.findings import Findings
from roc_opt.cli.records import FIRST_ROWS
from roc_opt.data.cells import first_few, folded, listed

TOTAL = re.compile(r"((grand )?totals?|sum|average):?")


@dataclass(frozen=True)
class Body:
    """The rows below the line ``top``, without empty ones or the footers from the line ``end``."""

    blocks: Sequence[Block]
    header: list[str]
    top: int
    end: float
    blank_is_case: bool

    @classmethod
    def of(cls, blocks: Sequence[Block], wanted: Sequence[str], findings: Findings) -> "Body":
        """Titles may be above the header, and totals or footnotes below the last row."""
        first, names = dict(islice(filled_rows(blocks), FIRST_ROWS + 1)), set(map(folded, wanted))
        lines = list(first)
        filled = [sum(map(bool, first[line])) for line in lines[:FIRST_ROWS]]
        top = next((k for k in range(len(filled)) if names & set(map(folded, first[lines[k]]))), 0)
        # A wanted name may also be a value, below a header that is as full as the rows.
        titles = lines[:top] if 2 * max(filled[:top], default=0) <= filled[top] + 1 else []
        footers = _footers(blocks, lines[: top + 2][-1], max(filled))
        if titles or footers:
            findings.notes.append(
                f"Left out as titles, totals or footnotes: line {listed(titles + footers)}."
            )
        header = first[line := lines[len(titles)]]
        # With no identifier or other column, a row of blanks may well be a case.
        return cls(blocks, header, line, min(footers, default=math.inf), set(header) <= set(wanted))

    def __iter__(self) -> Iterator[Block]:
        for block in self.blocks:
            blank_case = self.blank_is_case & (block.widths == len(self.header))
            is_case = np.where(block.filled, block.lines < self.end, blank_case)
            yield block.take(is_case & (block.lines > self.top))

    def widths(self) -> Counter[int]:
        """How many rows have each number of fields."""
        found = (np.transpose(np.unique(block.widths, return_counts=True)) for block in self)
        return sum((Counter(dict(pairs.tolist())) for pairs in found), Counter())


def filled_rows(blocks: Sequence[Block]) -> Rows:
    return (row for block in blocks for row in block.take(block.filled).rows())


def _footers(blocks: Sequence[Block], below: int, width: int) -> list[int]:
    """The first few of their lines. A word such as "average" is a value if earlier rows have it."""

    def trailing(values: Container[str]) -> list[int]:
        lines: list[int] = []
        for line, fields in (row for block in reversed(blocks) for row in [*block.rows()][::-1]):
            if line <= below or (any(fields) and not _is_footer(fields, width, values)):
                break
            if any(fields):
                lines = first_few([line, *lines])
        return lines

    if not (lines := trailing(())):
        return []
    top, _ = next(filled_rows(blocks))
    earlier = (block.take((top < block.lines) & (block.lines < lines[0])) for block in blocks)
    firsts = (text for block in earlier for text in set(block.column(0)))
    return trailing({text for text in firsts if TOTAL.fullmatch(text.lower())})


def _is_footer(fields: list[str], width: int, values: Container[str]) -> bool:
    is_sentence = width > 2 and len(fields) == 1 and " " in fields[0]
    return is_sentence or (fields[0] not in values and bool(TOTAL.fullmatch(folded(fields[0]))))
