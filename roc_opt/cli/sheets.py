"""Any file as named columns of text, which come block by block."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from difflib import get_close_matches
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from roc_opt.arrays import Bools, Indices
from roc_opt.cli.findings import Findings
from roc_opt.data.cells import folded, listed, shown
from roc_opt.data.identifiers import has_identifier_name
from roc_opt.data.shapes import MAX_CELLS
from roc_opt.errors import InputError, TooLargeError

Texts: TypeAlias = Any
"""An Arrow array of strings, with no nulls and no outer spaces."""

UTF_8, UNNAMED = "utf-8-sig", "Unnamed: "
LAYOUT_ADVICE = (
    "If lines are above the header, pass --skip-rows N; if the fields are split wrongly, pass "
    "--separator CHAR."
)


@dataclass(frozen=True, eq=False)
class Block:
    """Some rows, and the line on which each starts."""

    lines: Indices
    cells: Mapping[Any, Texts]

    @classmethod
    def joined(cls, blocks: Sequence["Block"]) -> "Block":
        if len(blocks) == 1:
            return blocks[0]
        cells = {key: pa.concat_arrays([b.cells[key] for b in blocks]) for key in blocks[0].cells}
        return cls(np.hstack([block.lines for block in blocks]), cells)

    def __len__(self) -> int:
        return len(self.lines)

    def take(self, rows: Bools) -> "Block":
        if rows.all():
            return self
        mask = pa.array(rows)
        return Block(self.lines[rows], {key: own.filter(mask) for key, own in self.cells.items()})

    @property
    def identifiers(self) -> list[str]:
        """The columns that may be: the first, and any with such a name."""
        return [name for k, name in enumerate(self.cells) if k == 0 or has_identifier_name(name)]

    def is_filled(self, key: Any) -> bool:
        return bool(pc.max(pc.binary_length(self.cells[key])).as_py())

    def __getitem__(self, name: str) -> "pd.Series[Any]":
        texts = self.cells[name].to_numpy(zero_copy_only=False)
        return pd.Series(texts, pd.Index(self.lines, name="line"), object, name)


@dataclass(frozen=True, eq=False)
class Sheet:
    places: Mapping[str, int]
    """Each column's position in the file."""
    blocks: Callable[[], Iterator[Block]]
    typed: bool = False
    """Whether the file stores numbers as such, and not as someone wrote them."""
    may_hold_commas: bool = False
    categories: set[str] = field(default_factory=set)
    """The columns that the file declares to be categories."""
    value_labels: dict[str, dict[str, str]] = field(default_factory=dict)
    percentages: dict[str, dict[str, str]] = field(default_factory=dict)
    """Each gives, for some columns, the text that a person sees for each stored one."""
    short: set[int] = field(default_factory=set)
    """The lines with too few fields, once the blocks have been read."""

    @classmethod
    def of(cls, block: Block, **more: Any) -> "Sheet":
        return cls({name: j for j, name in enumerate(block.cells)}, lambda: iter([block]), **more)

    @property
    def names(self) -> list[str]:
        return list(self.places)

    def whole(self) -> Block:
        blocks, rows = [], 0
        for block in self.blocks():
            blocks.append(block)
            if (rows := rows + len(block)) * len(self.places) > MAX_CELLS:
                raise TooLargeError(f"The file has more than {MAX_CELLS:,} cells, the limit.")
        empty = Block(np.empty(0, np.intp), dict.fromkeys(self.names, pa.array([], pa.string())))
        return Block.joined(blocks or [empty])

    def holding(self, mark: str) -> Iterator[str]:
        """The cells in which this character occurs, without most of the repeats."""
        for texts in (each for block in self.blocks() for each in block.cells.values()):
            if may_hold(texts, mark):
                yield from texts.filter(pc.match_substring(texts, mark)).unique().to_pylist()

    def short_lines(self) -> str:
        lines, size = listed(sorted(self.short)), len(self.places)
        return lines and f"The header has {size} fields, and there are fewer at line {lines}."


def may_hold(texts: Texts, marks: str) -> bool:
    """A quick look at the bytes, which spares most columns a search of every cell."""
    data = texts.buffers()[2]
    held = b"" if data is None else data.to_pybytes()
    return any(mark.encode()[:1] in held for mark in marks)


def translated(texts: Texts, seen: Mapping[str, str]) -> Texts:
    if not seen:
        return texts
    places = pc.index_in(texts, pa.array(list(seen), pa.string()))
    return pc.coalesce(pa.array(list(seen.values()), pa.string()).take(places), texts)


def find_columns(
    header: list[str], option: str, values: list[str] | None, findings: Findings
) -> list[str]:
    found = []
    for name in split_list(values, lambda value: folded(value) in map(folded, header)):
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


def split_list(
    values: list[str] | None, is_whole: Callable[[str], bool] | None = None
) -> list[str]:
    """What an option names, whether it is repeated or lists them. A name may hold a comma."""
    lists = ([each] if is_whole and is_whole(each) else each.split(",") for each in values or [])
    return [name.strip() for names in lists for name in names]
