"""Which rows of a file are positive, which negative, and which are left out."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import pandas as pd

from roc_opt.cli.findings import Findings
from roc_opt.cli.notation import Notation
from roc_opt.data.cells import NO_NUMBER, folded, listed, shown
from roc_opt.data.labels import label_key
from roc_opt.errors import InputError

MOST_COUNTED = 12


@dataclass(frozen=True)
class Classes:
    """The label column, and the values that the options name."""

    label: str
    positive: list[str] | None = None
    negative: list[str] | None = None
    labels_from: Path | None = None
    groups: str | None = None

    def labelled(self, labels: dict[str, str]) -> "Classes":
        """For a column whose codes have these labels, either of which an option may give."""
        positive, negative = (
            given
            and [
                labels.get(name, name)
                for each in given
                for name in (each.split(",") if set(each.split(",")) <= set(labels) else [each])
            ]
            for given in (self.positive, self.negative)
        )
        return replace(self, positive=positive, negative=negative)

    def read(
        self, cells: "pd.Series[Any]", notation: Notation, findings: Findings
    ) -> tuple["pd.Series[Any]", list[str] | None]:
        """The labels of the rows that take part, and the positive ones if the options tell."""
        y = notation.plain(cells)
        values = y.dropna().unique().tolist()
        positive, negative = (
            _named(option, given, values)
            for option, given in (("--positive", self.positive), ("--negative", self.negative))
        )
        if both := [value for value in positive if value in negative]:
            raise InputError(f"--positive and --negative both list {listed(both)}.")
        # "NA" must not join the rest as a class, but "-" may be one of two.
        unknown = [v for v in values if folded(v) in NO_NUMBER and v not in positive + negative]
        blank = y.isna() | y.isin(unknown if len(values) - len(unknown) >= 2 else [])
        if blank.all():
            raise InputError(f"The label column {shown(cells.name)} has no values.")
        if blank.any():
            findings.notes.append(
                f"Left out {blank.sum():,} of {len(y):,} rows for having no label: line "
                f"{listed(y.index[blank].tolist())}."
            )
        y = y[~blank]
        if positive and negative and (neither := ~y.isin(positive + negative)).any():
            findings.notes.append(
                f"Left out {neither.sum():,} of {len(blank):,} rows for being of neither class: "
                f"{counted(y[neither])}."
            )
            y = y[~neither]
        if negative and not positive:
            positive = [value for value in y.unique() if value not in negative]
        if (positive or negative) and y.isin(positive).nunique() == 1:
            raise InputError(f"That leaves no row for one class; the labels are {counted(y)}.")
        return y, positive or None


def counted(y: "pd.Series[Any]") -> str:
    counts = y.value_counts()
    text = ", ".join(f"{shown(value)} ({n:,})" for value, n in counts.head(MOST_COUNTED).items())
    return text + ", …" * (len(counts) > MOST_COUNTED)


def _named(option: str, given: list[str] | None, values: list[str]) -> list[str]:
    """Every spelling of the labels that an option lists. A label may itself hold a comma."""
    keys = {label_key(value) for value in values}
    names = [
        name.strip()
        for each in given or []
        for name in ([each] if label_key(each) in keys else each.split(","))
    ]
    if absent := [name for name in names if label_key(name) not in keys]:
        raise InputError(f"{option} {listed(absent)} is not one of the labels: {listed(values)}.")
    wanted = set(map(label_key, names))
    return [value for value in values if label_key(value) in wanted]
