"""Redraw docs/figures/: the tutorial's study, the three methods, and the gallery.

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
import numpy as np
import pandas as pd
from PIL import Image

import roc_opt as ro
from roc_opt.plots.style import COLOURS, new_axes, style_axes

FIGURES = Path(__file__).resolve().with_name("figures")
ROOT = FIGURES.parents[1]


def draw_study() -> None:
    """The tutorial's study, on the file that its first block writes."""
    tutorial = (ROOT / "docs" / "tutorial.md").read_text(encoding="utf-8")
    exec(re.findall(r"```python\n(.*?)```", tutorial, re.DOTALL)[0], {})
    table = pd.read_csv("patients.csv", index_col="patient")
    outcome = table.pop("outcome")
    found = ro.study(table, outcome, specificity=0.95, pos_label="ill")

    figure, panels = plt.subplots(1, 2, figsize=(9, 3.5), layout="constrained")
    figure.suptitle(textwrap.fill(found.recommendation, 100), x=0.01, ha="left", size=11.5)
    figure.get_layout_engine().set(h_pad=0.1, wspace=0.08)
    parts = {
        "Each marker alone": found.markers.dropna(subset="sensitivity_low"),
        "Each kind of rule, tested on unseen rows": found.models,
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


def draw_headline() -> None:
    """The paper's 2-D example, with each fitted rule at its true rates."""
    model = ro.population.paper_2d()
    X, y = model.sample(2000, random_state=0)
    fpr = np.linspace(0, 1, 201) ** 2
    rules = ro.ConstrainedROC().fit(X, y)
    logistic = ro.CutoffROC(fpr).fit(X, y)
    constrained, cutoff = (model.rates(fit.coef_, fit.intercept_) for fit in (rules, logistic))
    optimal = model.optimal_roc(fpr)
    blue, red = COLOURS[:2]

    ax = new_axes()
    plt.gcf().set_size_inches(6.8, 4.2)
    usual = cutoff.tpr_at(optimal.fpr)
    ax.fill_between(optimal.fpr, usual, optimal.tpr, color=red, alpha=0.1, lw=0)
    optimal.plot(ax, color="black", lw=1.2, label="the best that linear rules can do")
    constrained.plot(
        ax, color=blue, ls="", markersize=6, label="constrained method: a rule for each FPR"
    )
    cutoff.plot(ax, color=red, marker="", lw=2, label="logistic regression, threshold moved")
    low, high = float(cutoff.tpr_at(0.7)), float(constrained.tpr_at(0.7))
    ax.annotate("", (0.7, high - 0.005), (0.7, low), arrowprops={"arrowstyle": "<->"})
    ax.text(0.712, (low + high) / 2 + 0.02, f"+{high - low:.2f} TPR")
    ax.set(ylim=(0.45, 1.02), title="Two ways to fit linear rules to the same 2,000 rows")
    ax.legend(loc="lower right", framealpha=1, edgecolor="white")
    plt.savefig("headline.png", dpi=130)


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
    drawings = {"study": draw_study, "headline": draw_headline}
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
