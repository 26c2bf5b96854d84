"""A file's rows with their labels and their people: the same way in for every command."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from roc_opt.arrays import Indices
from roc_opt.cli.app import Classes
from roc_opt.cli.findings import Findings
from roc_opt.cli.framing import Reader
from roc_opt.cli.labels_file import with_labels
from roc_opt.cli.notation import Notation
from roc_opt.cli.opening import TableFile
from roc_opt.cli.sheets import Block, Sheet, Texts, find_column, may_hold, split_list, translated
from roc_opt.data.cells import NO_NUMBER, folded, listed, shown
from roc_opt.data.columns import column_of
from roc_opt.data.dataset import Dataset
from roc_opt.data.identifiers import FEWEST_VALUES, has_identifier_name, is_named_identifier
from roc_opt.data.labels import label_key
from roc_opt.data.weights import read_weights
from roc_opt.errors import InputError

AFTER_THE_STEM = r"[-_./ ][^-_./ ]+$"
GROUPED = (
    "{} {} repeats, so rows that share it are treated as one person's. --groups names another "
    "column, and a fit's --drop ignores this one."
)
MOST_COUNTED = 12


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
    horizon: float | None

    @classmethod
    def read(
        cls,
        table: TableFile,
        classes: Classes,
        options: Mapping[str, Any] = {},
        known: Collection[Any] = (0, 1),
        columns: Sequence[str] = (),
    ) -> "LabelledRows":
        """Codes that are ``known`` as labels stay codes. The header should have the ``columns``."""
        findings, joined = Findings(), list[str]()
        sides = {"--groups": classes.groups, **options}
        horizon = sides.pop("--horizon", None)
        if (horizon is None) != (sides.get("--follow-up") is None):
            raise InputError("--follow-up and --horizon go together. Give both, or neither.")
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
        is_named = classes.positive or classes.negative or label_key(labels.get("1")) == "no"
        if labels and (is_named or not {*map(label_key, set(y) - {""})} <= set(known)):
            y, classes = y.map(lambda code: labels.get(code, code)), under_labels(classes, labels)
        problems = len(findings.problems)
        with findings.noting_errors():
            y, positive = read_classes(classes, y, notation, findings)
        rest = len(findings.problems) > problems, named
        no_markers = [label, *(n for key, n in named.items() if key != "--segments"), *joined]
        return cls(sheet, every, notation, findings, y, positive, *rest, no_markers, horizon)

    @cached_property
    def cases(self) -> Block:
        """The rows that have a label."""
        return self.every.take(np.isin(self.every.lines, self.y.index))

    def side(self, option: str) -> "pd.Series[Any]":
        name = self.sides[option]
        is_text = option in ("--groups", "--sites", "--segments")
        column = self.labelled(name) if is_text else self.notation.plain(self.cases[name])
        if blanks := column.isna().sum():
            raise InputError(f"Column {shown(name)} is blank in {blanks:,} rows; fill it in.")
        return column

    def labelled(self, name: str) -> "pd.Series[Any]":
        cells = translated(self.cases.cells[name], self.sheet.value_labels.get(name, {}))
        return self.notation.plain(Block(self.cases.lines, {name: cells})[name], False)

    def weighted(self, data: Dataset, notes: list[str]) -> Dataset:
        """These rows under --weights, and with the outcome at any --horizon."""
        weight = np.ones(len(self.y))
        if "--weights" in self.sides:
            weight = column_of(self.side("--weights")).numbers()
        if self.horizon is not None:
            from roc_opt.studies.censoring import outcome_at

            times = column_of(self.side("--follow-up")).numbers()
            cases, followed = outcome_at(self.horizon, times, data.positive)
            data, weight = replace(data, positive=cases), weight * followed
            notes.append(
                f"A case has the event by {self.sides['--follow-up']} = {self.horizon:g}. "
                f"{(followed == 0).sum():,} rows were lost sooner, and the others are weighted to "
                "stand for them."
            )
        is_weighted = self.horizon is not None or "--weights" in self.sides
        return (
            replace(data, given_weight=read_weights(weight, data.positive)) if is_weighted else data
        )

    def people(self, taken: Collection[str]) -> tuple[Indices | None, str | None, list[str]]:
        """Each row's person; and the repeating identifier that showed it, with a note, if any."""
        if "--groups" in self.sides:
            return pd.factorize(self.side("--groups"))[0], None, []
        found, skipped = [], {*taken, self.y.name, *self.sides.values()}
        keys = self.y.map({each: label_key(each) for each in self.y.unique()})
        keys = self.y.isin(self.positive) if self.positive else keys
        for name in filter(has_identifier_name, [n for n in self.sheet.places if n not in skipped]):
            if not _may_repeat(self.cases.cells[name]):
                continue
            entries = self.notation.plain(self.cases[name], numeric=False).astype("string")
            is_sure = is_named_identifier(name, np.array(entries.value_counts(), np.intp))
            stems = entries.str.replace(AFTER_THE_STEM, "", regex=True)
            ways = ("Column", entries, any), ("The first part of column", stems, all)
            for subject, identifiers, needs in ways:
                codes = _people(identifiers)
                if codes is not None and needs([is_sure, keys.groupby(codes).nunique().max() == 1]):
                    found.append((codes, name, [GROUPED.format(subject, shown(name))]))
        return min(found, key=lambda each: each[0].max(), default=(None, None, []))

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


def _may_repeat(cells: Texts) -> bool:
    """A quick look, which spares a long column of different identifiers the rest."""
    forms = [cells]
    if may_hold(cells, "-_./ "):
        forms.append(pc.replace_substring_regex(cells, AFTER_THE_STEM, ""))
    return any(FEWEST_VALUES <= len(each.unique()) < len(cells) for each in forms)


def _people(identifiers: "pd.Series[Any]") -> Indices | None:
    """Each row's person, if they repeat as people do. A row with none is its own."""
    codes = pd.factorize(identifiers)[0]
    people = pd.factorize(np.where(codes < 0, -1 - np.arange(len(codes)), codes))[0]
    return people if FEWEST_VALUES <= people.max() + 1 < len(people) else None


def under_labels(classes: Classes, labels: dict[str, str]) -> Classes:
    """For a column whose codes have these labels, either of which an option may give."""
    names = set(map(folded, labels.values()))
    positive, negative = (
        [labels.get(name, name) for name in split_list(given, lambda each: folded(each) in names)]
        for given in (classes.positive, classes.negative)
    )
    return replace(classes, positive=positive, negative=negative)


def read_classes(
    classes: Classes, cells: "pd.Series[Any]", notation: Notation, findings: Findings
) -> tuple["pd.Series[Any]", list[str] | None]:
    """The labels of the rows that take part, and the positive ones if the options tell."""
    y = notation.plain(cells)
    values = y.dropna().unique().tolist()
    positive, negative = (
        _named(option, given, values)
        for option, given in (("--positive", classes.positive), ("--negative", classes.negative))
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
    names = split_list(given, lambda value: label_key(value) in keys)
    if absent := [name for name in names if label_key(name) not in keys]:
        raise InputError(f"{option} {listed(absent)} is not one of the labels: {listed(values)}.")
    wanted = set(map(label_key, names))
    return [value for value in values if label_key(value) in wanted]
