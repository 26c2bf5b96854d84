"""A new file's cells as the table that a saved rule reads, block by block."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import pyarrow.compute as pc
from typer import echo

from roc_opt.arrays import Floats
from roc_opt.cli.faults import Faults
from roc_opt.cli.findings import Findings
from roc_opt.cli.notation import Notation
from roc_opt.cli.sheets import UNNAMED, Block, Sheet, find_column, translated
from roc_opt.data.cells import folded, listed, shown, to_number
from roc_opt.data.columns import column_of
from roc_opt.errors import InputError
from roc_opt.features.terms import Term, levels_of
from roc_opt.rules.notes import NewRowCounts
from roc_opt.rules.rule import Rule
from roc_opt.rules.two_stage import TwoStageRule

# Seeking a near match for each of thousands of absent columns would take minutes.
MOST_SOUGHT = 5


@dataclass(frozen=True, eq=False)
class NewRows:
    rule: Rule
    sheet: Sheet
    notation: Notation
    findings: Findings

    def tables(
        self, blocks: Iterable[Block], label: str | None = None
    ) -> Iterator[tuple[Block, pd.DataFrame]]:
        """Each block, with the columns that the rule reads under the names that it knows.

        At the end it prints the notes, or raises the problems.
        """
        readers, counts = self._readers(label), NewRowCounts(self.rule)
        for block in blocks:
            seen = {r.name: translated(block.cells[r.name], r.seen) for r in readers.values()}
            block = Block(block.lines, {**block.cells, **seen})
            columns = {j: reader.read(block, self.findings) for j, reader in readers.items()}
            if all(each is not None for each in columns.values()) and not self.findings.problems:
                cells = {key: columns.get(j, np.nan) for j, key in enumerate(self.rule.header.keys)}
                table = pd.DataFrame(cells, pd.Index(block.lines, name="line"), copy=False)
                counts.add(table)
                yield block, table
        if fault := self.sheet.short_lines():
            self.findings.problem(f"{fault} Mend that.")
        for reader in readers.values():
            reader.faults.report(self.findings, fits=False)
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
            levels = {folded(level) for term in terms.get(j, ()) for level in levels_of(term, j)}
            labels = self.sheet.value_labels.get(name, {})
            seen = labels if levels.intersection(map(folded, labels.values())) else {}
            if name in self.sheet.percentages and name in notation.percent:
                seen = self.sheet.percentages[name]
            elif name in self.sheet.percentages:
                self.findings.note(
                    f"Column {shown(name)} shows percentages, which the rule was not fitted on, "
                    "so 12% counts as 0.12."
                )
            numeric = not levels and any(term.kind != "blankness" for term in terms.get(j, ()))
            faults = Faults(name, not (notation.stated or self.sheet.typed))
            readers[j] = _ColumnReader(name, notation, seen, numeric, faults)
        return readers

    def _names_in_file(self, label: str | None) -> dict[int, str]:
        header, present = self.rule.header, [name for name in self.sheet.names if name != label]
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
        for name in self.sheet.names:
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
                find_column(self.sheet.names, "The rule", title)
        if others := absent[MOST_SOUGHT:]:
            self.findings.problem(
                f"{len(others):,} more of its columns are absent: {listed(others)}."
            )
        return names


@dataclass(frozen=True, eq=False)
class _ColumnReader:
    name: str
    notation: Notation
    seen: dict[str, str]
    numeric: bool
    faults: Faults

    def read(
        self, block: Block, findings: Findings
    ) -> "Floats | pd.Categorical | pd.Series[Any] | None":
        """None if the cells have a fault."""
        cells = block.cells[self.name]
        if not self.numeric:
            coded = pc.dictionary_encode(cells)
            texts = pd.Series(coded.dictionary.to_pylist(), dtype=object, name=self.name)
            return pd.Categorical(self.notation.plain(texts, numeric=False)).take(
                coded.indices.to_numpy()
            )
        self.faults.add_numbers(cells)
        if (numbers := self.notation.numbers(self.name, cells)) is not None:
            return numbers
        with findings.noting_errors():
            texts = Block(block.lines, {self.name: cells})[self.name]
            column = column_of(self.notation.plain(texts, numeric=True))
            self.faults.add_strays(column)
            return None if self.faults.count else column.entries
        return None
