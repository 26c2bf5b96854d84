"""The files of a report."""

from pathlib import Path
from typing import Any

from typer import echo

from roc_opt.cli.paths import claim
from roc_opt.studies.page import folder_beside


def claim_report(page: Path, overwrite: bool) -> Path:
    beside = folder_beside(claim(page, overwrite))
    for path in [beside / "models.csv", *beside.glob("*.csv"), *beside.glob("*.svg")]:
        claim(path, overwrite)
    return page


def write_report(found: Any, page: Path, title: str) -> None:
    found.save(page, title)
    echo(f"\nReport: {page}\nIts tables and figures: {folder_beside(page)}")
