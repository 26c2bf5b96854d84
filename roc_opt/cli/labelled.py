"""A file's rows with their labels and their people: the same way in for every command."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from roc_opt.arrays import Indices
from roc_opt.cli.classes import Classes
from roc_opt.cli.findings import Findings
from roc_opt.cli.framing import Reader
from roc_opt.cli.labels_file import with_labels
from roc_opt.cli.notation import Notation
from roc_opt.cli.opening import TableFile
from roc_opt.cli.sheets import Block, Sheet, find_column
from roc_opt.data.cells import listed, shown
from roc_opt.data.identifiers import FEWEST_VALUES, has_identifier_name, is_named_identifier
from roc_opt.data.labels import label_key
from roc_opt.errors import InputError

AFTER_THE_STEM = r"[-_./ ][^-_./ ]+$"
GROUPED = (
    "{} {} repeats, so rows that share it are treated as one person's. --groups names another "
    "column, and a fit's --drop ignores this one."
)


@dataclass(frozen=True)
class People:
    codes: Indices | None = None
    column: str | None = None
    """The identifier that they were found by."""
    notes: list[str] = field(default_factory=list)


@dataclass(frozen=True, eq=False)
class LabelledRows:
    sheet: Sheet
    every: Block
    notation: Notation
    findings: Findings
    y: "pd.Series[Any]"
    positive: list[str] | None
    has_fault: bool
    """Whether the labels have one, which the findings hold."""
    sides: dict[str, str]
    """The columns that options such as --groups name."""
    no_markers: list[str]

    @classmethod
    def read(
        cls,
        table: TableFile,
        classes: Classes,
        time: str | None = None,
        known: Collection[Any] = (0, 1),
        columns: Sequence[str] = (),
    ) -> "LabelledRows":
        """Codes that are ``known`` as labels stay codes. The header should have the ``columns``."""
        findings, joined = Findings(), list[str]()
        sides = {"--groups": classes.groups, "--time": time}
        wanted = [classes.label, *filter(None, sides.values())]
        reader = Reader([*columns, *([] if classes.labels_from else wanted[:1])], findings)
        sheet = table.open(reader)
        if classes.labels_from:
            sheet, joined = with_labels(sheet, classes.labels_from, Reader(wanted, findings))
        every = sheet.whole()
        try:
            label = find_column(sheet.names, "--label", classes.label)
            named = {
                option: find_column(sheet.names, option, name)
                for option, name in sides.items()
                if name
            }
        except InputError as error:
            findings.problems.insert(0, str(error))
            findings.stop_if_any()
        if not len(every):
            raise InputError(
                f"{sheet.short_lines() or f'{table.path.name} has no rows.'} Check its header."
            )
        for option in [option for option in named if named[option] == label]:
            raise InputError(f"{option} names the label column, {shown(label)}.")
        notation = table.notation.shown_by(sheet)
        with findings.noting_errors():
            notation.check_missing(sheet)
        y, positive, labels = every[label], None, sheet.value_labels.get(label, {})
        if labels and (
            classes.positive
            or classes.negative
            or not {*map(label_key, set(y) - {""})} <= set(known)
        ):
            y, classes = y.map(lambda code: labels.get(code, code)), classes.labelled(labels)
        problems = len(findings.problems)
        with findings.noting_errors():
            y, positive = classes.read(y, notation, findings)
        rest = len(findings.problems) > problems, named, [label, *named.values(), *joined]
        return cls(sheet, every, notation, findings, y, positive, *rest)

    @cached_property
    def cases(self) -> Block:
        """The rows that have a label."""
        return self.every.take(np.isin(self.every.lines, self.y.index))

    def side(self, option: str) -> "pd.Series[Any]":
        name = self.sides[option]
        column = self.notation.plain(self.cases[name], False if option == "--groups" else None)
        if blanks := column.isna().sum():
            raise InputError(f"Column {shown(name)} is blank in {blanks:,} rows; fill it in.")
        return column

    def people(self, taken: Collection[str]) -> People:
        """By the named column, or by an identifier that repeats, which would flatter a figure."""
        if "--groups" in self.sides:
            return People(pd.factorize(self.side("--groups"))[0])
        found, skipped = [], {*taken, self.y.name, *self.sides.values()}
        keys = self.y.isin(self.positive) if self.positive else self.y.map(label_key)
        for name in filter(has_identifier_name, [n for n in self.sheet.places if n not in skipped]):
            entries = self.notation.plain(self.cases[name], numeric=False).astype("string")
            is_sure = is_named_identifier(name, np.array(entries.value_counts(), np.intp))
            stems = entries.str.replace(AFTER_THE_STEM, "", regex=True)
            ways = ("Column", entries, any), ("The first part of column", stems, all)
            for subject, identifiers, needs in ways:
                codes = _people(identifiers)
                if codes is not None and needs([is_sure, keys.groupby(codes).nunique().max() == 1]):
                    found.append(
                        (codes.max(), People(codes, name, [GROUPED.format(subject, shown(name))]))
                    )
        return min(found, key=lambda each: each[0])[1] if found else People()

    def refuse_split_records(self, used: Sequence[str]) -> None:
        """In a table of events, a person's markers and label may be on different rows."""
        others = self.every.take(
            self.notation.plain(self.every[str(self.y.name)]).isna().to_numpy()
        )
        apart = [n for n in used if len(others) and others.is_filled(n) > self.cases.is_filled(n)]
        for name in self.every.identifiers if apart else ():
            ids = set(self.cases[name]) - {""}
            if len(ids & set(others[name])) > max(len(ids), FEWEST_VALUES) / 2:
                raise InputError(
                    f"Each {shown(name)} has {shown(self.y.name)} on one row and {listed(apart)} "
                    "on another, as in a REDCap export of events.\nMerge each person's rows into "
                    "one, or leave those columns out with --drop."
                )


def _people(identifiers: "pd.Series[Any]") -> Indices | None:
    """Each row's person, if they repeat as people do. A row with none is its own."""
    codes = pd.factorize(identifiers)[0]
    people = pd.factorize(np.where(codes < 0, -1 - np.arange(len(codes)), codes))[0]
    return people if FEWEST_VALUES <= people.max() + 1 < len(people) else None
