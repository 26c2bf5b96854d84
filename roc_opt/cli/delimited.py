"""A text file of separated fields, streamed through PyArrow."""

import bz2
import csv
import gzip
import lzma
import weakref
import zipfile
from collections import Counter, deque
from collections.abc import Callable, Iterator
from functools import cached_property
from itertools import islice
from pathlib import Path
from shutil import copyfileobj
from tempfile import NamedTemporaryFile
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from roc_opt.cli.framing import FIRST_ROWS, Rows
from roc_opt.cli.sheets import UTF_8, Block, Texts, may_hold
from roc_opt.errors import InputError

# Where several would do, the first is taken: commas also occur in names and numbers.
SEPARATORS = "\t;,| "
BLOCK_BYTES, FEWEST_BLOCK_ROWS = 2**20, 100


def _only_member(file: Path, _: str, **options: Any) -> Any:
    (member,) = zipfile.Path(file).iterdir()
    return member.open("r", **options)


OPENERS: dict[str, Callable[..., Any]] = {
    ".gz": gzip.open,
    ".bz2": bz2.open,
    ".xz": lzma.open,
    ".zip": _only_member,
}


class Delimited:
    def __init__(self, file: Path, separator: str | None, encoding: str, skip_rows: int) -> None:
        self._title, self._path, self._skipped = file.name, file, skip_rows
        opener = OPENERS.get(file.suffix.lower(), open)
        if opener is not open or encoding != UTF_8 or not file.is_file():
            # It is read more than once, which a pipe does not allow.
            with opener(file, "rt", encoding=encoding, newline="") as text, self._copy() as copy:
                copyfileobj(text, copy)
        separator = separator or max(SEPARATORS, key=self._regularity)
        self._separator = "\t" if separator in ("tab", r"\t") else separator
        if len(self._separator.encode()) != 1:
            raise InputError(f'--separator takes one ASCII character or "tab", not {separator!r}.')
        self.head = dict(islice(self._rows(self._separator), 2 * FIRST_ROWS))
        # Arrow cannot skip the spaces that align columns, or that come before a quotation mark.
        with self._path.open(encoding=UTF_8, newline="") as text:
            top = "".join(islice(text, max(self.head, default=0)))
            if self._separator == " " or f'{self._separator} "' in top:
                text.seek(0)
                with self._copy() as copy:
                    rows = csv.reader(text, delimiter=self._separator, skipinitialspace=True)
                    csv.writer(copy, delimiter=self._separator).writerows(rows)

    def _copy(self) -> Any:
        """A new file, which is read from now on."""
        copy = NamedTemporaryFile("w", encoding="utf-8", newline="", delete=False)  # noqa: SIM115
        self._path = Path(copy.name)
        weakref.finalize(self, self._path.unlink)
        return copy

    @property
    def may_hold_commas(self) -> bool:
        mark = '"' if self._separator == "," else ","
        with self._path.open(encoding=UTF_8, newline="") as text:  # This checks the encoding too.
            return sum(mark in part for part in iter(lambda: text.read(2**18), "")) > 0

    def below(self, line: int, width: int, ragged: Rows) -> Iterator[Block]:
        odd: dict[int, str] = {}
        record, breaks = line, 0
        for batch in self._batches(line, width, odd):
            if not (size := len(batch)):
                continue
            records = np.arange(record, record + size + len(odd))
            records = records[~np.isin(records, list(odd))][:size]
            added = np.zeros(records[-1] + 1 - record, np.intp)
            passed = {n: odd.pop(n) for n in list(odd) if n < records[-1]}
            added[[n - record for n in passed]] = [text.count("\n") for text in passed.values()]
            for texts in (each for each in batch.columns if may_hold(each, "\n")):
                added[records - record] += pc.count_substring(texts, "\n").to_numpy()
            lines = np.arange(record, records[-1] + 1) + breaks + added.cumsum() - added
            self._add_ragged({int(lines[n - record]): text for n, text in passed.items()}, ragged)
            if added.any() and not breaks:
                self._check_quotes()
            yield Block(lines[records - record], dict(enumerate(map(_trimmed, batch.columns))))
            record, breaks = int(records[-1]) + 1, breaks + int(added.sum())
        self._add_ragged({n + breaks: text for n, text in odd.items()}, ragged)

    def is_case(self, line: int) -> bool:
        """In a file of one column, a blank is an empty line."""
        empty, last = self._empty_lines
        return line not in empty or (line < last and max(map(len, self.head.values())) == 1)

    @cached_property
    def _empty_lines(self) -> tuple[set[int], int]:
        """And the last line that is not one."""
        empty, last = set(), 0
        with self._path.open(encoding=UTF_8) as text:
            for line, content in enumerate(text, 1):
                if content.strip("\r\n "):
                    last = line
                else:
                    empty.add(line)
        return empty, last

    def _batches(self, line: int, width: int, odd: dict[int, str]) -> Iterator[Any]:
        def set_aside(row: Any) -> str:
            odd[row.number] = row.text
            return "skip"

        names = [str(j) for j in range(width)]
        longest = max(sum(map(len, fields)) + 4 * len(fields) for fields in self.head.values())
        size = min(max(BLOCK_BYTES, FEWEST_BLOCK_ROWS * longest), 2**30)
        options = (
            pa.csv.ReadOptions(
                use_threads=False, block_size=size, skip_rows=line - 1, column_names=names
            ),
            pa.csv.ParseOptions(
                delimiter=self._separator,
                newlines_in_values=True,
                ignore_empty_lines=False,
                invalid_row_handler=set_aside,
            ),
            pa.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string())),
        )
        try:
            with pa.OSFile(str(self._path)) as file, pa.csv.open_csv(file, *options) as batches:
                yield from batches
        except pa.ArrowInvalid as error:
            raise InputError(f"{self._title} is not a table: {error}") from None

    def _add_ragged(self, texts: dict[int, str], ragged: Rows) -> None:
        if any("\n" in text.strip() for text in texts.values()):
            self._check_quotes()
        for line, text in texts.items():
            fields = next(csv.reader([text], delimiter=self._separator))
            if any(map(str.strip, fields)):
                ragged[line] = [fields[0].strip(), *[""] * (len(fields) - 1)]

    def _check_quotes(self) -> None:
        """Arrow lets a stray quotation mark swallow rows."""
        deque(self._rows(self._separator), 0)

    def _rows(self, separator: str, strict: bool = True) -> Iterator[tuple[int, list[str]]]:
        with self._path.open(encoding=UTF_8, newline="") as text:
            lines = islice(text, self._skipped, None)
            reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)
            line = first = self._skipped + 1
            try:
                for fields in reader:
                    if len(fields) > 1 or "".join(fields).strip() or fields == [""]:
                        yield line, [each.strip() for each in fields]
                    line = first + reader.line_num
            except csv.Error as error:
                raise InputError(
                    f"{self._title} is not a table: {error}, in the row that starts at line "
                    f"{line}.\nCheck its quotation marks, and --separator."
                ) from None

    def _regularity(self, separator: str) -> float:
        """How many of the first rows it splits into the same number of fields, two or more."""
        try:
            rows = islice(self._rows(separator, strict=False), FIRST_ROWS)
            widths = Counter(len(fields) for _, fields in rows)
        except InputError:
            return 0
        most = max((count for width, count in widths.items() if width > 1), default=0)
        if separator == " ":  # Names and categories hold spaces too.
            return most * (len(widths) == 1)
        return most or 0.5 * (separator == ",")


def _trimmed(texts: Texts) -> Texts:
    if may_hold(texts, '"'):  # Arrow sees no quotes after a space.
        texts = pc.replace_substring_regex(texts, r'^ +"(.*)" *$', r"\1")
    is_bare = not may_hold(texts, " \t\r\n\N{NO-BREAK SPACE}\N{IDEOGRAPHIC SPACE}")
    return texts if is_bare else pc.utf8_trim_whitespace(texts)
