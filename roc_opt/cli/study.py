"""``roc-opt study``: the files that a study writes."""

from dataclasses import dataclass
from pathlib import Path

from typer import echo

from roc_opt.cli.paths import claim, stem_of
from roc_opt.rules.rule import Rule
from roc_opt.studies.page import folder_beside
from roc_opt.studies.result import Study


@dataclass(frozen=True)
class StudyFiles:
    page: Path
    rule: Path
    zone: Path
    title: str

    @classmethod
    def claim(cls, file: Path, folder: Path, overwrite: bool) -> "StudyFiles":
        name = stem_of(file)
        ends = "study.html", "rule.json", "grey-zone-rule.json"
        page, rule, zone = (claim(folder / f"{name}-{end}", overwrite) for end in ends)
        beside = folder_beside(page)
        for path in [beside / "models.csv", *beside.glob("*.csv"), *beside.glob("*.svg")]:
            claim(path, overwrite)
        return cls(page, rule, zone, f"Diagnostic study of {name}")

    def write(self, found: Study) -> None:
        found.save(self.page, self.title)
        echo(f"\nReport: {self.page}\nIts tables and figures: {folder_beside(self.page)}")
        _write_rule(found.rule, self.rule, "For `roc-opt predict`")
        zoned = found.grey_zone.rule if found.grey_zone else None
        _write_rule(zoned, self.zone, "With its grey zone")


def _write_rule(rule: Rule | None, path: Path, heading: str) -> None:
    if rule is not None:
        rule.save(path)
        echo(f"{heading}: {path}")
    elif path.exists():
        path.unlink()
        echo(f"Removed {path}, a rule of the report that this one replaces.")
