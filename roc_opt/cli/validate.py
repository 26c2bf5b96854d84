"""``roc-opt evaluate``, ``validate`` and ``recut``: saved rules on a new file."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import pandas as pd

from roc_opt.cli.app import Classes
from roc_opt.cli.findings import Findings
from roc_opt.cli.framing import Reader
from roc_opt.cli.labelled import LabelledRows, counted
from roc_opt.cli.new_rows import NewRows
from roc_opt.cli.opening import TableFile
from roc_opt.data.arguments import refuse_unused
from roc_opt.data.cells import listed, spelling
from roc_opt.data.dataset import Dataset
from roc_opt.data.header import Header
from roc_opt.data.labels import label_key, members_of
from roc_opt.data.segments import Segments
from roc_opt.rules.rule import Rule


def unlabelled_rows(rule: Rule, file: TableFile) -> pd.DataFrame:
    sheet = file.open(Reader(rule.header.titles, findings := Findings(), keeps_rows=True))
    new = NewRows(rule, sheet, file.notation.shown_by(sheet), findings)
    ((_, table),) = list(new.tables([sheet.whole()]))
    return table


def labelled_rows(
    rules: Sequence[Rule], file: TableFile, classes: Classes, sides: dict[str, Any]
) -> tuple[Dataset, list[pd.DataFrame], list[str]]:
    """The rows for the first rule, the table of each, and notes."""
    rule, titles = rules[0], [title for each in rules for title in each.header.titles]
    known = [label_key(member) for each in rule.labels.classes for member in members_of(each)]
    rows = LabelledRows.read(file, classes, sides, known, titles)
    y = rows.y
    if rule.labels.are_several:
        refuse_unused("on a rule with three or more labels", **{"--positive": bool(rows.positive)})
    elif rows.positive is not None:
        y = pd.Series(rule.labels.decode(y.isin(rows.positive).to_numpy()), y.index, object)
    elif not rows.has_fault:
        _check_labels(y, rule, rows.findings)
    rows.refuse_split_records([name for name in rule.columns if name in rows.sheet.places])
    tables = [_table(each, rows) for each in rules]
    groups, _, notes = rows.people(titles)
    data = rows.weighted(Dataset.read(tables[0], y, groups=groups, labels=rule.labels), notes)
    if name := rows.sides.get("--segments"):
        segments = Segments.read(rows.side("--segments").to_numpy(), data.table)
        data = replace(
            data, segments=replace(segments, column=Header.of(data.table).position(name))
        )
    return data, tables, notes


def _table(rule: Rule, rows: LabelledRows) -> pd.DataFrame:
    """With any columns that only its limits, or --segments, read."""
    new = NewRows(rule, rows.sheet, rows.notation, rows.findings)
    ((_, table),) = list(new.tables([rows.cases], str(rows.y.name)))
    named: list[Any] = [rows.sides.get("--segments")]
    for quantity in rule.stated.quantities if rule.stated else ():
        named += [n for each in quantity.subsets for n in (*dict(each.members), each.value_column)]
        named += [share.against for _, share in getattr(quantity, "terms", ())]
    for name in {*named} & {*rows.sheet.names} & {*rule.header.titles} - {*rule.columns}:
        table[name] = rows.labelled(name)
    return table


def _check_labels(y: "pd.Series[Any]", rule: Rule, findings: Findings) -> None:
    keys = {value: label_key(value) for value in y.unique()}
    present, options = set(keys.values()), []
    known: set[object] = set()
    for option, side in (("--positive", rule.labels), ("--negative", rule.labels.mirrored())):
        for member in (side.pos_label, *members_of(side.pos_label)):
            if label_key(member) in present - known:
                options += [option, spelling(member)]
            known.add(label_key(member))
    if (other := y.isin([value for value, key in keys.items() if key not in known])).any():
        fault = (
            f"The rule knows the classes {listed(rule.labels.classes)}, not {counted(y[other])}."
        )
        if {"--positive", "--negative"} <= set(options):
            findings.problem(f"{fault} Those rows can be left out.", *options)
        else:
            findings.problem(f"{fault}\nSay which are which, with --positive or --negative.")
