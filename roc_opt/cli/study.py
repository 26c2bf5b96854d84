"""``roc-opt study``: the files that a study writes."""

from pathlib import Path

from typer import echo

from roc_opt.cli.paths import claim, stem_of
from roc_opt.rules.rule import Rule
from roc_opt.studies.page import folder_beside
from roc_opt.studies.result import Study


def claim_files(file: Path, folder: Path, overwrite: bool) -> list[Path]:
    """The report, its rule, and the rule with a grey zone."""
    ends = "study.html", "rule.json", "grey-zone-rule.json"
    files = [claim(folder / f"{stem_of(file)}-{end}", overwrite) for end in ends]
    beside = folder_beside(files[0])
    for path in [beside / "models.csv", *beside.glob("*.csv"), *beside.glob("*.svg")]:
        claim(path, overwrite)
    return files


def write_study(found: Study, page: Path, rule: Path, zone: Path) -> None:
    found.save(page, f"Diagnostic study of {page.stem.removesuffix('-study')}")
    echo(f"\nReport: {page}\nIts tables and figures: {folder_beside(page)}")
    _write_rule(found.rule, rule, "For `roc-opt predict`")
    _write_rule(found.grey_zone.rule if found.grey_zone else None, zone, "With its grey zone")


def _write_rule(rule: Rule | None, path: Path, heading: str) -> None:
    if rule is not None:
        rule.save(path)
        echo(f"{heading}: {path}")
    elif path.exists():
        path.unlink()
        echo(f"Removed {path}, a rule of the report that this one replaces.")
