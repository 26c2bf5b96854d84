"""``roc-opt evaluate``: a saved rule's rates on a new file."""

from typing import Any

import pandas as pd
from typer import echo

from roc_opt.cli.app import Classes
from roc_opt.cli.findings import Findings
from roc_opt.cli.labelled import LabelledRows, counted
from roc_opt.cli.new_rows import NewRows
from roc_opt.cli.opening import TableFile
from roc_opt.data.arguments import refuse_unused
from roc_opt.data.cells import listed, spelling
from roc_opt.data.dataset import Dataset
from roc_opt.data.labels import label_key, members_of
from roc_opt.inference.cases import Cases
from roc_opt.rules.rule import Rule


def run_evaluate(rule: Rule, file: TableFile, classes: Classes) -> None:
    known = [label_key(member) for each in rule.labels.classes for member in members_of(each)]
    rows = LabelledRows.read(file, classes, None, known, rule.header.titles)
    y = rows.y
    if rule.labels.are_several:
        refuse_unused("on a rule with three or more labels", **{"--positive": bool(rows.positive)})
    elif rows.positive is not None:
        y = pd.Series(rule.labels.decode(y.isin(rows.positive).to_numpy()), y.index, object)
    elif not rows.has_fault:
        _check_labels(y, rule, rows.findings)
    rows.refuse_split_records([name for name in rule.columns if name in rows.sheet.places])
    new = NewRows(rule, rows.sheet, rows.notation, rows.findings)
    ((_, table),) = list(new.tables([rows.cases], str(rows.y.name)))
    groups, _, notes = rows.people(rule.header.titles)
    data = Dataset.read(table, y, groups=groups, labels=rule.labels)
    if shortage := Cases.of(data).shortage:
        notes.append(f"There are no intervals, and no check of the rule's bounds: {shortage}.")
    echo("\n\n".join([*notes, repr(rule), repr(rule.evaluate_dataset(data))]))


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
