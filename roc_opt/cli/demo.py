"""``roc-opt demo``: the three methods on real data and on the paper's example."""

from pathlib import Path
from typing import Any

from sklearn.datasets import load_breast_cancer
from sklearn.model_selection import train_test_split
from typer import echo

from roc_opt.cli.output import TestedFit, held_out_table, save_figure
from roc_opt.cli.paths import unused_path
from roc_opt.estimators.constrained import ConstrainedROC
from roc_opt.estimators.cutoff import CutoffROC
from roc_opt.estimators.weighted import WeightedROC
from roc_opt.plots.panels import Panel, plot_panels
from roc_opt.population.paper import paper_2d
from roc_opt.validation.comparison import compare_methods
from roc_opt.validation.misspecification import gain_in_words

METHODS = """A linear rule adds up measurements, each times a weight, and says "ill" above a cut.
Its true-positive rate (TPR) is the share of the ill that it finds. Its false-positive rate (FPR)
is the share of the well that get a false alarm. Three ways to aim at an FPR of alpha:
  constrained  new weights for each alpha, with the highest TPR within it
  cutoff       the standard weights (logistic regression), with only the cut moved
  weighted     a logistic regression for each cost of a false alarm; the one nearest to alpha"""


def run_demo(folder: Path, overwrite: bool) -> None:
    path = unused_path(folder / "demo.png", overwrite)
    echo(METHODS)
    panels = [_breast_cancer(), _paper_example()]
    save_figure(plot_panels(panels), path)
    echo(f"\nPlot: {path}")
    echo("Your own data: roc-opt study FILE --label COLUMN --positive VALUE --specificity 0.95")


def _breast_cancer() -> Panel:
    data = load_breast_cancer()
    # scikit-learn codes the benign tumours as 1.
    malignant = data.target_names[data.target] == "malignant"
    X, X_test, y, y_test = train_test_split(
        data.data, malignant, test_size=0.5, stratify=malignant, random_state=0
    )
    echo("\n1. Wisconsin breast cancer: malignant or benign, from 30 measurements.")
    results = _compare(X, y, X_test, y_test, [0.01, 0.05, 0.1])
    curves = [curve for _, curve in results]
    return Panel("Breast cancer, held-out rows", curves, fpr=(0, 0.3), tpr=(0.7, 1), band=False)


def _paper_example() -> Panel:
    model, alphas = paper_2d(), [0.01, 0.1, 0.7]
    echo("\n2. The paper's 2-D example: two made-up measurements that mislead logistic regression.")
    results = _compare(*model.sample(2_000, 0), *model.sample(20_000, 1), alphas)
    best = ", ".join(f"{tpr:.3f}" for tpr in model.optimal_roc(alphas).tpr)
    echo(f"  The best possible linear rules have TPR {best}.")
    curves = [curve for _, curve in results]
    return Panel("The paper's 2-D example, held-out rows", curves, model.optimal_roc(), band=False)


def _compare(X: Any, y: Any, X_test: Any, y_test: Any, alphas: list[float]) -> list[TestedFit]:
    methods = ConstrainedROC(), CutoffROC(), WeightedROC()
    results: list[TestedFit] = [(each.fit(X, y), each.evaluate(X_test, y_test)) for each in methods]
    echo(f"   Fitted on {len(y):,} rows and tested on {len(y_test):,} held-out rows:\n")
    echo(held_out_table(results, alphas))
    gain = compare_methods(methods[0], methods[1], X_test, y_test, alphas)
    echo(f"\n  {gain_in_words(gain)}")
    return results
