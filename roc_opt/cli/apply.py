"""``roc-opt predict`` and ``roc-opt evaluate``: a saved rule on a new file."""

import sys
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from typer import echo

from roc_opt.cli.classes import Classes, counted
from roc_opt.cli.findings import Findings
from roc_opt.cli.notation import Notation
from roc_opt.cli.paths import claim
from roc_opt.cli.reading import UNNAMED, find_column, read_cells, short_lines
from roc_opt.cli.records import Layout
from roc_opt.cli.strays import report_strays
from roc_opt.data.cells import folded, listed, spelling, to_number
from roc_opt.data.columns import column_at
from roc_opt.data.dataset import Dataset
from roc_opt.data.labels import label_key, members_of
from roc_opt.errors import InputError
from roc_opt.files import written_whole
from roc_opt.rules.json_format import load_rule
from roc_opt.rules.notes import levels_of, notes_on_new_rows
from roc_opt.rules.randomised import RandomisedRule
from roc_opt.rules.rule import Rule
from roc_opt.rules.two_stage import TwoStageRule
from roc_opt.spreadsheet import as_text, distinct_name


@dataclass(frozen=True, eq=False)
class NewRows:
    """A file's cells, to be read as a rule needs them."""

    rule: Rule
    cells: pd.DataFrame
    notation: Notation
    findings: Findings

    @classmethod
    def read(cls, path: Path, file: Path, layout: Layout, notation: Notation) -> "NewRows":
        rule, findings = load_rule(path), Findings()
        cells = read_cells(file, layout, rule.header.titles, notation.decimal, findings)
        if fault := short_lines(cells):
            findings.problem(f"{fault} Mend that.")
        with findings.noting_errors():
            notation.check_missing(cells)
        return cls(rule, cells.dropna(), notation.shown_by(cells), findings)

    def table(self, label: str | None = None) -> pd.DataFrame:
        """The columns that the rule reads, under the names that it knows them by."""
        header, columns = self.rule.header, {}
        for j, name in self._names_in_file(label).items():
            with self.findings.noting_errors():
                columns[j] = self._column(j, self.cells[name])
        self.findings.stop_if_any()
        keys = header.names or range(header.width)
        table = pd.DataFrame({key: columns.get(j) for j, key in enumerate(keys)}, self.cells.index)
        for note in self.findings.notes + notes_on_new_rows([self.rule], table):
            echo(note, err=True)
        return table

    def _column(self, j: int, cells: "pd.Series[Any]") -> "pd.Series[Any]":
        scores = [part.score for part in self.rule.parts.values()]
        terms = [term for score in scores for term in score.column_terms if j in term.columns]
        notation, header = self.notation, self.rule.header
        for reading in header.readings_of([header.titles[j]]).values():
            notation = notation.following(reading, str(cells.name))
        if any(levels_of(term, j) for term in terms):
            return notation.plain(cells, numeric=False)
        entries = notation.plain(cells, numeric=True)
        column = column_at(entries.to_frame(), 0).present
        if column.not_numbers() and any(term.kind != "blankness" for term in terms):
            report_strays(column, self.findings, fits=False)
        return entries

    def _names_in_file(self, label: str | None) -> dict[int, str]:
        header, present = self.rule.header, [name for name in self.cells if name != label]
        if header.names is None and not set(self.rule.columns) <= set(present):
            present = [name for name in present if not str(name).startswith(UNNAMED)]
            if not np.isnan([to_number(name) for name in present]).all() and present != [
                *map(str, range(len(present)))
            ]:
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
        known, names = set(map(folded, present)), {}
        for j, title in enumerate(header.titles):
            if j in optional and folded(title) not in known:
                self.findings.notes.append(
                    f"The file has no column {title!r}, so referred rows stay undecided."
                )
            elif title in self.rule.columns:
                with self.findings.noting_errors():
                    names[j] = find_column(self.cells, "The rule", title)
        return names


def run_predict(rows: NewRows, output: Path | None, overwrite: bool, seed: int | None) -> None:
    """The file's own cells, then each row's score, decision and prediction."""
    rule, table = rows.rule, rows.table()
    if output is not None:
        claim(output, overwrite)
    if seed is not None and not isinstance(rule, RandomisedRule):
        raise InputError("--seed would have no effect, as this rule tosses no coin. Leave it out.")
    calls = rule.apply(table, seed) if isinstance(rule, RandomisedRule) else rule.apply(table)
    names = list(calls.columns)
    for name in rows.cells:
        names.append(distinct_name(str(name), names))
    calls["prediction"] = as_text(calls["prediction"])
    result = pd.concat([rows.cells.apply(as_text), calls], axis=1)
    header = names[calls.shape[1] :] + names[: calls.shape[1]]
    if output is None:
        result.to_csv(sys.stdout, header=header, index=False, lineterminator="\n")
        return
    with written_whole(output) as file:
        result.to_csv(file, header=header, index=False)
    counts = [(calls["decision"] == call).sum() for call in (1, -1, 0)]
    echo("{:,} positive, {:,} negative and {:,} undecided: ".format(*counts) + str(output))


def run_evaluate(rows: NewRows, classes: Classes) -> None:
    rule, findings, label = rows.rule, rows.findings, classes.label
    with findings.noting_errors():
        label = find_column(rows.cells, "--label", label)
        y, positive = classes.read(rows.cells[label], rows.notation, findings)
        rows = replace(rows, cells=rows.cells.loc[y.index])
        if positive is None:
            _check_labels(y, rule, findings)
        else:
            y = pd.Series(rule.labels.decode(y.isin(positive).to_numpy()), y.index, object)
    table = rows.table(label)
    echo(f"{rule!r}\n\n{rule.evaluate_dataset(Dataset.read(table, y, labels=rule.labels))!r}")


def _check_labels(y: "pd.Series[Any]", rule: Rule, findings: Findings) -> None:
    present, options = set(map(label_key, y.unique())), []
    known: set[object] = set()
    for option, side in (("--positive", rule.labels), ("--negative", rule.labels.mirrored())):
        for member in (side.pos_label, *members_of(side.pos_label)):
            if label_key(member) in present - known:
                options += [option, spelling(member)]
            known.add(label_key(member))
    if (other := ~y.map(label_key).isin(known)).any():
        fault = (
            f"The rule knows the classes {listed(rule.labels.classes)}, not {counted(y[other])}."
        )
        if {"--positive", "--negative"} <= set(options):
            findings.problem(f"{fault} Those rows can be left out.", *options)
        else:
            findings.problem(f"{fault}\nSay which are which, with --positive or --negative.")
