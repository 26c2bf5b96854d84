"""``roc-opt predict`` and ``roc-opt evaluate``: a saved rule on a new file."""

import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from typer import echo

from roc_opt.cli.notation import MISSING_NUMBERS, Notation
from roc_opt.cli.paths import claim
from roc_opt.cli.reading import UNNAMED, find_column, read_cells
from roc_opt.cli.spreadsheet import as_text, distinct_name
from roc_opt.data.cells import listed, to_number
from roc_opt.data.dataset import Dataset
from roc_opt.errors import InputError
from roc_opt.features.terms import Number
from roc_opt.files import written_whole
from roc_opt.rules.json_format import load_rule
from roc_opt.rules.randomised import RandomisedRule
from roc_opt.rules.rule import Rule
from roc_opt.rules.two_stage import TwoStageRule

IN_NUMBERS = {"true": "1", "false": "0"} | dict.fromkeys(MISSING_NUMBERS, "")


@dataclass(frozen=True, eq=False)
class NewRows:
    """A file's cells, to be read as a rule needs them."""

    rule: Rule
    cells: pd.DataFrame
    notation: Notation

    @classmethod
    def read(
        cls,
        rule: Path,
        file: Path,
        layout: tuple[str | None, str, int],
        notation: tuple[str | None, str | None, list[str] | None],
    ) -> "NewRows":
        return cls(load_rule(rule), read_cells(file, *layout), Notation.read(*notation))

    def table(self, label: str | None = None) -> pd.DataFrame:
        """The columns that the rule reads, under the names that it knows them by."""
        header, cells = self.rule.header, self.cells
        if (short := cells.isna().any(axis=1)).any():
            raise InputError(f"Line {short.idxmax()} has fewer fields than the header; mend it.")
        names = self._names_in_file(label)
        numbers = {
            term.column
            for part in self.rule.parts.values()
            for term in part.score.column_terms
            if isinstance(term, Number)
        }
        table = {
            j if header.names is None else header.names[j]: (
                self._column(names[j], j in numbers) if j in names else None
            )
            for j in range(header.width)
        }
        return pd.DataFrame(table, cells.index)

    def _column(self, name: str, is_number: bool) -> "pd.Series[Any]":
        cells = self.cells[name]
        if is_number:
            cells = cells.str.casefold().map(IN_NUMBERS).fillna(cells)
        return self.notation.plain(cells, categorical=not is_number)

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
        known, names = {str(name).casefold() for name in present}, {}
        for j, title in enumerate(header.titles):
            if j in optional and title.strip().casefold() not in known:
                echo(
                    f"The file has no column {title!r}, so referred rows stay undecided.", err=True
                )
            elif title in self.rule.columns:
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


def run_evaluate(rows: NewRows, label: str) -> None:
    label = find_column(rows.cells, "--label", label)
    table, y = rows.table(label), rows.notation.plain(rows.cells[label])
    data = Dataset.read(table, y, labels=rows.rule.labels)
    echo(f"{rows.rule!r}\n\n{rows.rule.evaluate_dataset(data)!r}")
