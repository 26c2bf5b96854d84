"""Redraw docs/figures/: the README's figure, and that of every script in examples/.

    python docs/make_figures.py --bank bank.csv --dmd dmd.csv.gz [NAME ...]

An example whose data file is not given keeps the figure that it has.
"""

import argparse
import contextlib
import runpy
import sys
import tempfile
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
from PIL import Image

import roc_opt as ro
from roc_opt.plots.style import COLOURS, new_axes

FIGURES = Path(__file__).resolve().with_name("figures")
EXAMPLES = FIGURES.parents[1] / "examples"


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
    names = given.names or ["headline", *sorted(script.stem for script in EXAMPLES.glob("*.py"))]
    plt.switch_backend("agg")
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        for name in names:
            options = arguments.get(name, [])
            if options is None:
                print(f"--- {name}: kept, as its data file was not given")
                continue
            print(f"--- {name}")
            if name == "headline":
                draw_headline()
            else:
                sys.argv = [str(EXAMPLES / f"{name}.py"), *options]
                runpy.run_path(sys.argv[0], run_name="__main__")
            plt.close("all")
            with Image.open(f"{name}.png") as image:
                small = image.convert("RGB").quantize(method=Image.Quantize.MAXCOVERAGE)
            small.save(FIGURES / f"{name}.png", optimize=True)


if __name__ == "__main__":
    main()
