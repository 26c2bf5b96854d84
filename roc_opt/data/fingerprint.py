"""Recognising the training rows when they come back to be evaluated.

A coarse table's new rows look like its old ones, so a match counts only if chance cannot explain
it. Hashes ignore the order of a frame's columns, and whether a number is text, whole or a float.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Self, TypeAlias, cast

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from roc_opt.data.dataset import Dataset
from roc_opt.data.header import Header
from roc_opt.data.shapes import Table, is_sparse

Keys: TypeAlias = NDArray[np.uint64]

# So many columns tell rows apart about as well as all.
MOST_COLUMNS = 32
# With this many distinct rows, no new sample has each of them just as often.
MANY_PATTERNS = 30
# The rows of each class that are remembered: those with the least hashes, which is a random sample.
REMEMBERED = 128
# Fewer training rows than this share of a table are too few to matter.
LEAST_SHARE = 0.01
ODD = np.uint64(0x9E3779B97F4A7C15)


@dataclass(frozen=True, eq=False)
class Sketch:
    """The hashes of some rows of one class that occurred once only."""

    slots: Keys  # always as many, so that a rule does not grow with its rows
    singles: int  # how many such rows there were
    chance: float  # that a new row equals a given one of them

    @classmethod
    def of(cls, keys: Keys, times: NDArray[np.int64], cases: int) -> Self:
        """From distinct hashes in rising order, and how often each occurred."""
        single = keys[times == 1]
        # Good and Turing's estimate, with two pairs more to be safe.
        chance = 2 * (np.count_nonzero(times == 2) + 2) / max(cases * len(single), 1)
        return cls(np.resize(single[:REMEMBERED], REMEMBERED), len(single), float(chance))

    @property
    def keys(self) -> Keys:
        return self.slots[: self.singles]


@dataclass(frozen=True)
class Fingerprint:
    """Checksums of all the training rows. A saved rule keeps these, and not the sketches."""

    in_order: str
    in_any_order: str | None
    sketches: tuple[Sketch, ...] = field(default=(), compare=False, repr=False)

    @classmethod
    def of(cls, data: Dataset, header: Header, columns: Sequence[int]) -> Self:
        keys, cases = _keys(data, header, columns)
        sketches, patterns = [], 0
        for own in (keys & np.uint64(1) == label for label in (0, 1)):
            # Only once, twice and more often need telling apart.
            written = keys[own].repeat(cases[own].clip(max=3))
            distinct, times = np.unique(written, return_counts=True)
            sketches.append(Sketch.of(distinct, times, int(cases[own].sum())))
            patterns += len(distinct)
        in_order, in_any_order = _checksums(keys, cases)
        return cls(in_order, in_any_order if patterns >= MANY_PATTERNS else None, tuple(sketches))

    def recognises(self, data: Dataset, header: Header, columns: Sequence[int]) -> bool:
        """Whether these are the training rows, or hold enough of them to flatter a rule."""
        if header.absent(data.table, columns):
            # A column of precomputed scores may go by any name.
            return data.table.shape[1] == header.width and self.recognises(
                data, Header(header.width), columns
            )
        keys, cases = _keys(data, header, columns)
        if {self.in_order, self.in_any_order} & set(_checksums(keys, cases)):
            return True
        found = by_chance = shared = 0.0
        for label, sketch in enumerate(self.sketches):
            if len(sketch.keys):
                hits = np.count_nonzero(np.isin(sketch.keys, keys[keys <= sketch.keys[-1]]))
                found += hits
                shared += hits * sketch.singles / len(sketch.keys)
                new = cases[keys & np.uint64(1) == label].sum()
                by_chance += len(sketch.keys) * min(new * sketch.chance, 1)
        return bool(found > 3 * by_chance + 6 and shared >= LEAST_SHARE * cases.sum())


def _keys(data: Dataset, header: Header, columns: Sequence[int]) -> tuple[Keys, NDArray[np.int64]]:
    """Each row's hash, whose last bit is its class, and its number of cases; none has no case."""
    step = -(-len(columns) // MOST_COLUMNS)
    cells = _cells(header.select(data.table, columns[::step]))
    factors = _mixed(np.arange(1, cells.shape[1] + 1, dtype=np.uint64)) | np.uint64(1)
    keys = _mixed(np.einsum("ij,j->i", cells, factors)) << np.uint64(1) | data.positive
    kept = data.cases > 0
    return keys[kept], data.cases[kept].astype(np.int64)


def _cells(table: Table) -> NDArray[np.uint32]:
    """32 bits for each cell. Single precision survives a trip through a file."""
    table = cast(Any, table).toarray() if is_sparse(table) else table
    if isinstance(table, np.ndarray) and table.dtype.kind in "biuf":
        return _bits(table)
    return np.array([_column_bits(column) for _, column in pd.DataFrame(table).items()]).T


def _column_bits(column: "pd.Series[Any]") -> NDArray[np.uint32]:
    if column.dtype.kind in "biuf":
        return _bits(column.to_numpy(float, na_value=np.nan))
    codes, texts = pd.factorize(column.astype(str), use_na_sentinel=False)
    texts = texts.str.strip().str.lower()
    numbers = pd.to_numeric(pd.Series(texts), errors="coerce").to_numpy(float, na_value=np.nan)
    words = pd.util.hash_array(np.asarray(texts, object)).astype(np.uint32)
    bits = np.where(np.isnan(numbers), words, _bits(numbers))[codes]
    # pandas 2 writes a blank as a word, and pandas 3 keeps it.
    return np.where(column.isna(), ~np.uint32(0), bits)


def _bits(numbers: NDArray[Any]) -> NDArray[np.uint32]:
    with np.errstate(over="ignore"):
        single: NDArray[np.float32] = np.add(numbers, 0, dtype=np.float32, casting="unsafe")
    return single.view(np.uint32)  # Adding 0 has made −0 into 0.


def _mixed(keys: Keys) -> Keys:
    for _ in range(2):
        keys = (keys ^ keys >> np.uint64(31)) * ODD
    return keys ^ keys >> np.uint64(29)


def _checksums(keys: Keys, cases: NDArray[np.int64]) -> tuple[str, str]:
    """One that follows the order of the cases and one that does not; a count equals its rows."""
    times = cases.astype(np.uint64)
    places = times * (2 * times.cumsum(dtype=np.uint64) - times)
    return f"{keys @ places:016x}", f"{keys @ times:016x}"
