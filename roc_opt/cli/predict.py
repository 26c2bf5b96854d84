"""``roc-opt predict``: a file of any length written again, with a saved rule's calls."""

import os
import sys
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from shutil import copyfileobj
from tempfile import SpooledTemporaryFile
from typing import IO

import numpy as np
import pandas as pd
from typer import echo

from roc_opt.cli.block import Block
from roc_opt.cli.new_rows import NewRows
from roc_opt.cli.notation import Notation
from roc_opt.cli.paths import claim
from roc_opt.cli.records import Layout
from roc_opt.cli.spool import HELD_BYTES
from roc_opt.errors import InputError
from roc_opt.files import written_whole
from roc_opt.rules.randomised import RandomisedRule
from roc_opt.rules.rule import Rule
from roc_opt.spreadsheet import distinct_names, texts_as_text

ADDED = ("score", "decision", "prediction")
_NEEDS_QUOTES = '",\r\n'


def run_predict(
    rule: Rule,
    file: Path,
    layout: Layout,
    notation: Notation,
    output: Path | None,
    overwrite: bool,
    seed: int | None,
) -> None:
    """The file's own cells, then each row's score, decision and prediction."""
    if output is not None:
        claim(output, overwrite)
    if seed is not None and not isinstance(rule, RandomisedRule):
        raise InputError("--seed would have no effect, as this rule tosses no coin. Leave it out.")
    counts = Counter[int]()
    rows = NewRows(rule, file, layout, notation)
    ending = "\n" if output is None else os.linesep
    with _printed_whole() if output is None else written_whole(output) as text:
        text.write(",".join(_quoted([*distinct_names(rows.cells.names, ADDED), *ADDED])) + ending)
        for block, calls in _called(rows, seed):
            own = [_quoted(texts_as_text(block.column(j))) for j in rows.cells.places.values()]
            lines = map(",".join, zip(*own, *_spelt(calls), strict=True))
            text.write(ending.join([*lines, ""]))
            counts.update(calls["decision"].tolist())
    if output is not None:
        echo(
            f"{counts[1]:,} positive, {counts[-1]:,} negative and {counts[0]:,} undecided: {output}"
        )


def _called(rows: NewRows, seed: int | None) -> Iterator[tuple[Block, pd.DataFrame]]:
    """Each block with its calls. The file's problems come before a row that the rule refuses."""
    rule, refusal = rows.rule, None
    random = np.random.RandomState(seed) if isinstance(rule, RandomisedRule) else None
    for block, table in rows.tables():
        if refusal is None:
            try:
                if isinstance(rule, RandomisedRule):
                    yield block, rule.apply(table, random)
                else:
                    yield block, rule.apply(table)
            except InputError:
                refusal = _first_refusal(rule, table)
    if refusal is not None:
        raise refusal


def _first_refusal(rule: Rule, table: pd.DataFrame) -> InputError:
    """The error for the first such row alone: a count would be that of one block."""

    def fault(last: int) -> str:
        try:
            rule.apply(table.iloc[: last + 1])
        except InputError as error:
            return str(error)
        return ""

    row = bisect_left(range(len(table) - 1), True, key=lambda last: bool(fault(last)))
    return InputError(f"{fault(row)}\nLine {table.index[row]} is the first that the rule refuses.")


def _spelt(calls: pd.DataFrame) -> list[list[str]]:
    """An undecided row of a two-stage rule has no score and no prediction."""
    columns = [list(map(str, calls["score"].to_numpy(object, na_value="").tolist()))]
    for name in ADDED[1:]:
        codes, values = pd.factorize(calls[name])
        # pandas codes a missing entry as -1, which picks the appended blank.
        texts = _quoted(texts_as_text([*map(str, values.tolist()), ""]))
        columns.append(np.array(texts, object)[codes].tolist())
    return columns


def _quoted(texts: list[str]) -> list[str]:
    """As fields of a CSV file. The csv module takes longer over them than all the reading."""
    joined = "".join(texts)
    if not any(mark in joined for mark in _NEEDS_QUOTES):
        return texts
    is_bare = frozenset(_NEEDS_QUOTES).isdisjoint
    return [text if is_bare(text) else '"' + text.replace('"', '""') + '"' for text in texts]


@contextmanager
def _printed_whole() -> Iterator[IO[str]]:
    """A pipe must not get the rows before a fault, as it would take them for the whole file."""
    with SpooledTemporaryFile(HELD_BYTES, "w+", encoding="utf-8", newline="") as text:
        yield text
        text.seek(0)
        copyfileobj(text, sys.stdout)
