"""Redraw docs/figures/: the statistician's study, the teacher's lesson, and the gallery.

    python docs/make_figures.py --bank bank.csv --dmd dmd.csv.gz [NAME ...]

A script whose data file is not given keeps the figure that it has.
"""

import argparse
import contextlib
import re
import runpy
import sys
import tempfile
import textwrap
from pathlib import Path

import matplotlib.pyplot as plt
import pandas as pd
from PIL import Image

import roc_opt as ro
from roc_opt.plots.style import COLOURS, style_axes

FIGURES = Path(__file__).resolve().with_name("figures")
ROOT = FIGURES.parents[1]


def draw_study() -> None:
    """The tutorial's study, on the file that its first block writes."""
    tutorial = (ROOT / "docs" / "tutorial.md").read_text(encoding="utf-8")
    exec(re.findall(r"```python\n(.*?)```", tutorial, re.DOTALL)[0], {})
    table = pd.read_csv("patients.csv", index_col="patient")
    outcome = table.pop("outcome")
    found = ro.study(table, outcome, specificity=0.95, pos_label="ill", required=["age", "smoker"])

    figure, panels = plt.subplots(1, 2, figsize=(9, 3.5), layout="constrained")
    figure.suptitle(textwrap.fill(found.recommendation, 104), x=0.01, ha="left", size=11.5)
    figure.get_layout_engine().set(h_pad=0.1, wspace=0.08)
    parts = {
        "Each marker alone": found.markers.dropna(subset="sensitivity_low"),
        "Each kind, on held-out rows": found.models,
    }
    for ax, (title, rows) in zip(panels, parts.items(), strict=True):
        style_axes(ax)
        for place, (name, row) in enumerate(rows.iterrows()):
            chosen = name == found.recommended
            ax.plot(row[["sensitivity_low", "sensitivity_high"]], [place] * 2, c=COLOURS[chosen])
            ax.plot(row["sensitivity"], place, "oD"[chosen], c=COLOURS[chosen])
            if chosen:
                ax.text(
                    row["sensitivity_high"],
                    place,
                    " recommended",
                    c=COLOURS[1],
                    va="center",
                    size=9,
                )
        ax.set_yticks(range(len(rows)), rows.index)
        ax.set(
            xlim=(0, 1), ylim=(len(rows) - 0.5, -0.5), xlabel="Sensitivity, with its 95% interval"
        )
        ax.set_title(title, loc="left", size=10, weight="bold")
        ax.xaxis.set_major_formatter("{x:.0%}")
        ax.grid(False, axis="y")
    figure.savefig("study.png", dpi=130)


def draw_lesson() -> None:
    """The teacher's guide saves its own figure."""
    page = (ROOT / "docs" / "teaching.md").read_text(encoding="utf-8")
    exec("\n".join(re.findall(r"```python\n(.*?)```", page, re.DOTALL)), {})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("names", nargs="*", help="the figures to redraw; all by default")
    parser.add_argument("--bank", type=Path, help="the data of bank_marketing.py")
    parser.add_argument("--dmd", type=Path, help="the data of two_stage_dmd.py")
    given = parser.parse_args()
    arguments = {
        "bank_marketing": given.bank and [str(given.bank.resolve()), "--kernels"],
        "two_stage_dmd": given.dmd and [str(given.dmd.resolve())],
    }
    drawings = {"study": draw_study, "lesson": draw_lesson}
    scripts = {script.stem: script for script in sorted(ROOT.glob("examples/*.py"))}
    scripts |= {name: ROOT / "benchmarks" / f"{name}.py" for name in arguments}
    names = given.names or [*drawings, *scripts]
    plt.switch_backend("agg")
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        for name in names:
            options = arguments.get(name, [])
            if options is None:
                print(f"--- {name}: kept, as its data file was not given")
                continue
            print(f"--- {name}")
            if name in drawings:
                drawings[name]()
            else:
                sys.argv = [str(scripts[name]), *options]
                runpy.run_path(sys.argv[0], run_name="__main__")
            plt.close("all")
            with Image.open(f"{name}.png") as image:
                small = image.convert("RGB").quantize(method=Image.Quantize.MAXCOVERAGE)
            small.save(FIGURES / f"{name}.png", optimize=True)


if __name__ == "__main__":
    main()
