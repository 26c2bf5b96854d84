"""``roc-opt study``: what it reads beside the markers, and the files that it writes."""

from pathlib import Path

import pandas as pd
from typer import echo

from roc_opt.cli.labelled import LabelledRows
from roc_opt.cli.paths import claim, stem_of
from roc_opt.cli.reports import claim_report, write_report
from roc_opt.cli.sheets import find_columns
from roc_opt.data.dataset import Dataset
from roc_opt.rules.rule import Rule
from roc_opt.studies.result import Study
from roc_opt.studies.run import Parts


def parts_of(rows: LabelledRows, data: Dataset, required: list[str] | None) -> Parts:
    """Of the rows that are left in the data."""
    lines, names = pd.DataFrame(data.table).index, data.source.header.titles
    time, sites, segments = (
        rows.side(option).loc[lines] if option in rows.sides else None
        for option in ("--time", "--sites", "--segments")
    )
    kept = find_columns(names, "--required", required, rows.findings)
    rows.findings.stop_if_any()
    flow = {"in the file": len(rows.every), "with a label of either class": len(rows.y)}
    flow |= {"with no blank": len(lines)} if len(lines) < len(rows.y) else {}
    return Parts(kept, time, sites, segments, rows.y.loc[lines], flow)


def claim_files(file: Path, folder: Path, overwrite: bool) -> list[Path]:
    """The report, its rule, and the rule with a grey zone."""
    page, *rules = (
        folder / f"{stem_of(file)}-{end}"
        for end in ("study.html", "rule.json", "grey-zone-rule.json")
    )
    return [claim_report(page, overwrite), *(claim(each, overwrite) for each in rules)]


def write_study(found: Study, page: Path, rule: Path, zone: Path) -> None:
    write_report(found, page, f"Diagnostic study of {page.stem.removesuffix('-study')}")
    _write_rule(found.rule, rule, "For `roc-opt predict`")
    _write_rule(found.grey_zone.rule if found.grey_zone else None, zone, "With its grey zone")


def _write_rule(rule: Rule | None, path: Path, heading: str) -> None:
    if rule is not None:
        rule.save(path)
        echo(f"{heading}: {path}")
    elif path.exists():
        path.unlink()
        echo(f"Removed {path}, a rule of the report that this one replaces.")
