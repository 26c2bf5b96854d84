"""``roc-opt predict``: a file of any length written again, with a saved rule's calls."""

import os
import sys
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from shutil import copyfileobj
from tempfile import TemporaryFile
from typing import TextIO

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from typer import echo

from roc_opt.cli.findings import Findings
from roc_opt.cli.framing import Reader
from roc_opt.cli.new_rows import NewRows
from roc_opt.cli.opening import TableFile
from roc_opt.cli.paths import claim
from roc_opt.cli.sheets import Block, Texts, may_hold
from roc_opt.data.cells import shown
from roc_opt.errors import InputError
from roc_opt.files import written_whole
from roc_opt.rules.randomised import RandomisedRule
from roc_opt.rules.rule import Rule
from roc_opt.spreadsheet import FORMULA_START, PLAIN_NUMBER, distinct_names

ADDED = ("score", "decision", "prediction")


@dataclass(frozen=True)
class Extras:
    risk: bool
    prevalence: float | None
    reasons: int

    def names(self, rule: Rule) -> list[str]:
        risks = (
            [f"risk of {each}" for each in rule.labels.classes]
            if rule.labels.are_several
            else ["risk"]
        )
        top = range(1, min(self.reasons, len(rule.summaries) or 1) + 1)
        return [*ADDED, *risks * self.has_risk, *(f"reason {k}" for k in top)]

    @property
    def has_risk(self) -> bool:
        return self.risk or self.prevalence is not None

    def columns(self, rule: Rule, table: pd.DataFrame) -> pd.DataFrame:
        found = (
            [pd.DataFrame(rule.risk(table, self.prevalence), table.index)] if self.has_risk else []
        )
        found += [rule.reasons(table, self.reasons).iloc[:, ::2]] if self.reasons else []
        return pd.concat(found, axis=1) if found else table.iloc[:, :0]


def run_predict(
    rule: Rule,
    file: TableFile,
    output: Path | None,
    overwrite: bool,
    seed: int | None,
    extra: Extras,
) -> None:
    """The file's own cells, then each row's score, decision and prediction."""
    if output is not None:
        claim(output, overwrite)
    if seed is not None and not isinstance(rule, RandomisedRule):
        raise InputError("--seed would have no effect, as this rule tosses no coin. Leave it out.")
    reader = Reader(rule.header.titles, findings := Findings(), keeps_rows=True)
    sheet, notation = file.open(reader), file.notation
    with findings.noting_errors():
        notation.check_missing(sheet)
    rows, counts = NewRows(rule, sheet, notation.shown_by(sheet), findings), Counter[object]()
    added = extra.names(rule)
    names = [_quoted(pa.array([name])) for name in (*distinct_names(sheet.names, added), *added)]
    ending = "\n" if output is None else os.linesep
    # Arrow works without Python's lock, so one block is written while the next is read.
    with (
        _printed_whole() if output is None else written_whole(output) as text,
        ThreadPoolExecutor(1) as pool,
    ):
        writing = pool.submit(_write, text, names, ending)
        for block, calls in _called(rows, seed, extra):
            writing.result()
            writing = pool.submit(lambda b, c: _write(text, _fields(b, c), ending), block, calls)
            counts.update(dict(calls["decision"].value_counts().items()))
        writing.result()
    if output is not None:
        kinds = {1: "positive", -1: "negative", 0: "undecided"}
        if rule.labels.are_several:
            kinds = dict(enumerate(map(shown, rule.labels.classes))) | {-1: "undecided"}
        *first, last = (f"{counts[code]:,} {kind}" for code, kind in kinds.items())
        echo(f"{', '.join(first)} and {last}: {output}")


def _called(rows: NewRows, seed: int | None, extra: Extras) -> Iterator[tuple[Block, pd.DataFrame]]:
    """Each block with its calls. The file's problems come before a row that the rule refuses."""
    rule, refusal = rows.rule, None
    tosses = [np.random.RandomState(seed)] * isinstance(rule, RandomisedRule)
    for block, table in rows.tables(rows.sheet.blocks()):
        if refusal is None:
            try:
                calls = rule.apply(table, *tosses)
            except InputError:
                refusal = _first_refusal(rule, table)
            else:
                yield block, pd.concat([calls, extra.columns(rule, table)], axis=1)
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


def _fields(block: Block, calls: pd.DataFrame) -> list[Texts]:
    """An undecided row of a two-stage rule has no score and no prediction."""
    own = [_quoted(_as_text(texts)) for texts in block.cells.values()]
    for name, values in calls.items():
        if str(name).startswith(("prediction", "reason")):
            codes, labels = pd.factorize(values)
            # pandas codes a missing entry as -1, which picks the appended blank.
            spelt = _quoted(_as_text(pa.array([*map(str, labels.tolist()), ""])))
            own.append(spelt.take(codes % len(spelt)))
        else:
            own.append(pa.array(values, from_pandas=True).cast(pa.string()).fill_null(""))
    return own


def _as_text(texts: Texts) -> Texts:
    """So that a spreadsheet runs no cell as a formula."""
    with suppress(pa.ArrowInvalid):  # Negative numbers are common, and need no search.
        if not may_hold(texts, "=+@"):
            texts.filter(pc.starts_with(texts, "-")).cast(pa.float64())
            return texts
    starts, is_number = (
        pc.match_substring_regex(texts, f"^{each}") for each in (FORMULA_START, f"{PLAIN_NUMBER}$")
    )
    return pc.if_else(
        pc.and_not(starts, is_number), pc.binary_join_element_wise("'", texts, ""), texts
    )


def _quoted(texts: Texts) -> Texts:
    if not may_hold(texts, '",\r\n'):
        return texts
    quoted = pc.binary_join_element_wise('"', pc.replace_substring(texts, '"', '""'), '"', "")
    return pc.if_else(pc.match_substring_regex(texts, '[",\r\n]'), quoted, texts)


def _write(file: TextIO, fields: list[Texts], ending: str) -> None:
    """Arrow's own writer would put quotes around every cell."""
    last = pc.binary_join_element_wise(fields[-1], ending, "")
    lines = pc.binary_join_element_wise(*fields[:-1], last, ",")
    file.buffer.write(lines.buffers()[2][: pc.sum(pc.binary_length(lines)).as_py() or 0])


@contextmanager
def _printed_whole() -> Iterator[TextIO]:
    """A pipe must not get the rows before a fault, as it would take them for the whole file."""
    with TemporaryFile("w+", encoding="utf-8", newline="") as text:
        yield text
        text.seek(0)
        copyfileobj(text, sys.stdout)
