"""A new file's cells as the table that a saved rule reads, block by block."""

from collections.abc import Hashable, Iterator
from itertools import compress
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from typer import echo

from roc_opt.arrays import Floats
from roc_opt.cli.block import Block
from roc_opt.cli.findings import Findings
from roc_opt.cli.notation import Notation, is_settled
from roc_opt.cli.reading import UNNAMED, Cells, find_column
from roc_opt.cli.records import Layout
from roc_opt.cli.strays import Strays
from roc_opt.data.cells import folded, listed, to_number
from roc_opt.data.columns import column_of
from roc_opt.errors import InputError
from roc_opt.features.terms import Term
from roc_opt.rules.notes import NewRowCounts, levels_of
from roc_opt.rules.rule import Rule
from roc_opt.rules.two_stage import TwoStageRule

# Seeking a near match for each of thousands of absent columns would take minutes.
MOST_SOUGHT = 5


class NewRows:
    def __init__(self, rule: Rule, file: Path, layout: Layout, notation: Notation) -> None:
        findings = Findings()
        cells = Cells(file, layout, rule.header.titles, notation.decimal, findings)
        if fault := cells.short_lines():
            findings.problem(f"{fault} Mend that.")
        with findings.noting_errors():
            notation.check_missing(cells.names, cells.holding)
        self.rule, self.cells, self.findings = rule, cells, findings
        self.notation = notation.shown_by(cells.holding)

    def column(self, name: str) -> "pd.Series[Any]":
        return self.cells.columns([name])[name]

    def _blocks(self, lines: pd.Index | None) -> Iterator[Block]:
        """Of the lines that have all their fields, all or these."""
        for block in self.cells.whole_rows():
            own = pd.Index(block.lines)
            yield block if lines is None else block.take(lines.get_indexer(own) >= 0)

    def tables(
        self, label: str | None = None, lines: pd.Index | None = None
    ) -> Iterator[tuple[Block, pd.DataFrame]]:
        """Each block, with the columns that the rule reads under the names that it knows.

        At the end it prints the notes, or raises the problems.
        """
        readers, counts = self._readers(label), NewRowCounts(self.rule)
        for block in self._blocks(lines):
            marked = self.notation.has_format_mark(block.text)
            for reader in readers.values():
                reader.survey(block, marked)
        for block in self._blocks(lines):
            index = pd.Index(block.lines, name="line")
            columns = {key: reader.read(block, index) for key, reader in readers.items()}
            is_read = all(each is not None for each in columns.values())
            if len(block) and is_read and not self.findings.problems:
                keys = self.rule.header.keys
                table = pd.DataFrame(
                    {key: columns.get(j, np.nan) for j, key in enumerate(keys)}, index
                )
                counts.add(table)
                yield block, table
        for reader in readers.values():
            reader.report(self.findings)
        self.findings.stop_if_any()
        for note in self.findings.notes + counts.notes():
            echo(note, err=True)

    def _readers(self, label: str | None) -> dict[int, "_ColumnReader"]:
        header, terms = self.rule.header, dict[int, list[Term]]()
        for term in (term for part in self.rule.parts.values() for term in part.score.column_terms):
            for j in term.columns:
                terms.setdefault(j, []).append(term)
        readings, readers = {each.column: each for each in header.readings}, {}
        for j, name in self._names_in_file(label).items():
            notation = (
                self.notation.following(readings[j], name) if j in readings else self.notation
            )
            numeric = not any(levels_of(term, j) for term in terms.get(j, ()))
            valued = any(term.kind != "blankness" for term in terms.get(j, ()))
            readers[j] = _ColumnReader(name, self.cells.places[name], notation, numeric, valued)
        return readers

    def _names_in_file(self, label: str | None) -> dict[int, str]:
        header, present = self.rule.header, [name for name in self.cells.names if name != label]
        needed = set(self.rule.columns)
        if header.names is None and not needed <= set(present):
            present = [name for name in present if not str(name).startswith(UNNAMED)]
            has_numbers = not np.isnan([to_number(name) for name in present]).all()
            if has_numbers and present != [*map(str, range(len(present)))]:
                raise InputError(
                    "The file's first line holds numbers, not a header.\nAdd one, with the names "
                    f"{listed(header.titles)}."
                )
            if len(present) != header.width:
                raise InputError(
                    f"The rule was fitted on {header.width} columns without names, and the file "
                    f"has {len(present)}.\nName them {listed(header.titles)} in its header."
                )
            echo(f"Took the columns by position: {listed(present)}.", err=True)
            return dict(enumerate(map(str, present)))
        optional = self.rule.second_columns if isinstance(self.rule, TwoStageRule) else ()
        alike, names, absent = dict[str, list[str]](), {}, []
        for name in self.cells.names:
            alike.setdefault(folded(name), []).append(name)
        for j, title in enumerate(header.titles):
            found = alike.get(folded(title), [])
            if j in optional and not set(found) - {label}:
                self.findings.notes.append(
                    f"The file has no column {title!r}, so referred rows stay undecided."
                )
            elif title in needed and (title in found or len(found) == 1):
                names[j] = find_column(found, "The rule", title)
            elif title in needed:
                absent.append(title)
        for title in absent[:MOST_SOUGHT]:
            with self.findings.noting_errors():
                find_column(self.cells.names, "The rule", title)
        if others := absent[MOST_SOUGHT:]:
            self.findings.problem(
                f"{len(others):,} more of its columns are absent: {listed(others)}."
            )
        return names


class _ColumnReader:
    def __init__(
        self, name: str, place: int, notation: Notation, numeric: bool, valued: bool
    ) -> None:
        """A column is not ``valued`` if the rule asks only whether it is blank."""
        self._name, self._place, self._notation = name, place, notation
        self._numeric, self._valued = numeric, valued
        self._evidence: dict[Hashable, str] = {}
        self._strays, self._error = Strays(name), ""

    def survey(self, block: Block, marked: bool) -> None:
        if self._numeric and (marked or not is_settled(self._evidence)):
            self._notation.add_evidence(self._name, self._evidence, block.column(self._place))

    def read(self, block: Block, index: pd.Index) -> "Floats | pd.Series[Any] | None":
        """None if the cells have a fault, which ``report`` tells of."""
        cells = block.column(self._place)
        if not self._numeric:
            return self._notation.plain(pd.Series(cells, index, object, self._name), numeric=False)
        evidence = list(dict.fromkeys(self._evidence.values()))
        texts, own = evidence + cells, slice(len(evidence), None)
        if self._valued and (numbers := self._notation.numbers(self._name, texts)) is not None:
            present = compress(texts, (~np.isnan(numbers)).tobytes())
            self._strays.add_numbers(present, self._notation.decimal)
            return numbers[own]
        try:
            column = column_of(
                self._notation.plain(pd.Series(texts, None, object, self._name), numeric=True)
            )
        except InputError as error:
            self._error = self._error or str(error)
            return None
        entries = pd.Series(column.entries.to_numpy()[own], index, object, copy=False)
        if not self._valued:
            return entries
        strays = [] if column.is_plain else column.present.not_numbers()
        self._strays.add(
            entries, entries.isin(strays).to_numpy() if strays else np.zeros(len(cells), bool)
        )
        if strays:
            return None
        numbers = column.converted()[own]
        return pd.Series(numbers, index, numbers.dtype, copy=False)

    def report(self, findings: Findings) -> None:
        if self._error:
            findings.problem(self._error)
        elif self._strays.count:
            self._strays.report(findings, fits=False)
