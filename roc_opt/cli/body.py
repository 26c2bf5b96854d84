"""Which of a file's rows are its header, which are its cases, and which are captions."""

import math
import re
from collections import Counter
from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice, takewhile

from roc_opt.cli.findings import Findings
from roc_opt.cli.records import FIRST_ROWS, Records, Rows
from roc_opt.data.cells import first_few, folded, listed

TOTAL = re.compile(r"((grand )?totals?|sum|average):?")


@dataclass(frozen=True)
class Body:
    """The rows below the line ``top``, without empty ones or the footers from the line ``end``."""

    blocks: Sequence[Records]
    header: list[str]
    top: int
    end: float
    blank_is_case: bool

    @classmethod
    def of(cls, blocks: Sequence[Records], wanted: Sequence[str], findings: Findings) -> "Body":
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

    def __iter__(self) -> Iterator[Records]:
        blank = [""] * len(self.header) if self.blank_is_case else None
        for block in filter(None, self.blocks):
            inside = self.top < next(iter(block)) and next(reversed(block)) < self.end
            if inside and all(map(any, block.values())):
                yield block
            else:
                yield {
                    line: fields
                    for line, fields in block.items()
                    if line > self.top and (line < self.end if any(fields) else fields == blank)
                }

    def rows(self) -> Rows:
        return (row for block in self for row in block.items())

    def widths(self) -> Counter[int]:
        """How many rows have each number of fields."""
        return sum((Counter(map(len, block.values())) for block in self), Counter())


def filled_rows(blocks: Sequence[Records]) -> Rows:
    return (row for block in blocks for row in block.items() if any(row[1]))


def _footers(blocks: Sequence[Records], below: int, width: int) -> list[int]:
    """The first few of their lines. A word such as "average" is a value if earlier rows have it."""

    def trailing(values: Container[str]) -> list[int]:
        lines: list[int] = []
        for line, fields in (row for block in reversed(blocks) for row in reversed(block.items())):
            if line <= below or (any(fields) and not _is_footer(fields, width, values)):
                break
            if any(fields):
                lines = first_few([line, *lines])
        return lines

    if not (lines := trailing(())):
        return []
    earlier = takewhile(lambda row: row[0] < lines[0], islice(filled_rows(blocks), 1, None))
    return trailing({fields[0] for _, fields in earlier if TOTAL.fullmatch(fields[0].lower())})


def _is_footer(fields: list[str], width: int, values: Container[str]) -> bool:
    is_sentence = width > 2 and len(fields) == 1 and " " in fields[0]
    return is_sentence or (fields[0] not in values and bool(TOTAL.fullmatch(folded(fields[0]))))
