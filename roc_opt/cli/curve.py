"""``roc-opt curve``: fit, test on held-out rows, check the model, and write the results."""

from pathlib import Path
from typing import Any

import numpy as np
from typer import echo

from roc_opt.arrays import Floats
from roc_opt.cli import output
from roc_opt.cli.output import TestedFit
from roc_opt.cli.paths import claim
from roc_opt.cli.sheets import split_list
from roc_opt.data.arguments import read_choice, read_rates
from roc_opt.data.cells import to_number
from roc_opt.data.dataset import Dataset
from roc_opt.data.holdout import rows_to_test
from roc_opt.errors import InputError
from roc_opt.estimators.constrained import ConstrainedROC
from roc_opt.estimators.curve_estimator import CurveEstimator
from roc_opt.estimators.cutoff import CutoffROC
from roc_opt.estimators.weighted import WeightedROC
from roc_opt.features.additive import ADDITIVE_KERNELS
from roc_opt.inference.cases import LEAST_GROUPS
from roc_opt.rules.digits import printable
from roc_opt.validation.comparison import USUAL_ALPHAS
from roc_opt.validation.misspecification import check_misspecification
from roc_opt_solvers.choice import choose_backend
from roc_opt_solvers.kinds import Kind

METHODS = ("constrained", "cutoff", "weighted")
PRINTED_ALPHA = 0.05
HOW_TO_CALL_TABLES = "positive if intercept + table values > 0"
HOW_TO_CALL = "positive if intercept + sum of coefficient * value > 0"


def estimators(
    methods: list[str] | None, grid: Floats | None, kernel: str, solver: str, seed: int
) -> list[CurveEstimator]:
    """From the options, which are all checked before any slow work."""
    names = [read_choice("--methods", name.lower(), METHODS) for name in split_list(methods)]
    kernel = read_choice("--kernel", kernel.lower(), ("linear", *ADDITIVE_KERNELS))
    shared: dict[str, Any] = {"solver": solver, "kernel": kernel, "random_state": seed}
    every = ConstrainedROC(grid, **shared), CutoffROC(grid, **shared), WeightedROC(**shared)
    chosen = {name: every[METHODS.index(name)] for name in names or METHODS[:2]}
    fits_logistic = solver == "auto" or Kind.EXPONENTIAL in choose_backend(solver, Kind.LP).kinds
    if "cutoff" in chosen and not fits_logistic:
        echo(f"{solver} cannot fit logistic regression, so the cutoff method uses auto.")
        chosen["cutoff"].set_params(solver="auto")
    return list(chosen.values())


def run_curve(
    data: Dataset,
    notes: list[str],
    methods: list[CurveEstimator],
    grid: Floats | None,
    share: float,
    stem: Path,
    overwrite: bool,
) -> None:
    alphas = list(USUAL_ALPHAS if grid is None else grid.tolist())
    ends = ["curve.png", "rules.csv", *(f"rule-{alpha:.15g}.json" for alpha in alphas)]
    plot, table, *rule_files = (claim(Path(f"{stem}-{end}"), overwrite) for end in ends)
    kernel, seed = methods[0].kernel, methods[0].random_state
    echo("\n".join(notes))
    held = rows_to_test(data, share, LEAST_GROUPS, seed)
    train, test = data.take(~held), data.take(held)
    fits = [method.fit_dataset(train) for method in methods]
    results: list[TestedFit] = [(fitted, fitted.evaluate_dataset(test)) for fitted in fits]

    held_out = f"{held.sum():,} held-out rows ({test.positive.sum():,} positive)"
    echo(f"\nFitted on {(~held).sum():,} rows and tested on {held_out}:\n")
    echo(output.held_out_table(results, alphas))
    shown = int(np.abs(np.subtract(alphas, PRINTED_ALPHA)).argmin())
    echo(f"\n{output.held_out_areas(results, test, alphas[shown])}")
    if doubt := output.doubt_about_split(results[0], test, alphas[shown]):
        echo(f"\n{doubt}")
    rules = [printable(fits[0].rules_[k], data) for k in fits[0].rules_near(alphas)]
    if kernel != "linear":
        echo(f"\nThe {fits[0].method} rule for alpha {alphas[shown]:g}:\n\n{rules[shown]!r}")
    elif len(fits[0].feature_names_) <= output.MOST_PRINTED_FEATURES:
        how = f" ({HOW_TO_CALL})" * (len(fits[0].feature_names_) > 1)
        echo(f"\nThe {fits[0].method} rules{how}:\n\n{output.rules_in_print(rules, alphas)}")
    for rule, path in zip(rules, rule_files, strict=True):
        rule.save(path)
    output.write_rules(results, table)
    _plot(results, alphas, held_out, plot)

    inner = [alpha for alpha in alphas if alpha < 1] or USUAL_ALPHAS
    check = check_misspecification(
        data.table, data.positive, inner, groups=data.groups, kernel=kernel, random_state=seed
    )
    verdict = check._verdict("--kernel {}")
    echo(f"\nMisspecification check, by cross-validation on all rows:\n{verdict}\n")
    echo(f"Plot:  {plot}")
    how = HOW_TO_CALL if kernel == "linear" else HOW_TO_CALL_TABLES
    echo(f"Rules: {table} ({how})")
    echo("For `roc-opt predict`: " + ", ".join(map(str, rule_files)))


def _plot(results: list[TestedFit], alphas: list[float], held_out: str, path: Path) -> None:
    """The methods' bands would cover each other, so the printed rules get intervals instead."""
    from roc_opt.plots.panels import Panel, plot_panels
    from roc_opt.plots.roc import MAX_CROSSES, draw_crosses
    from roc_opt.plots.style import GREY

    title = path.stem.removesuffix("-curve")
    panel = Panel(f"{title}\n{held_out}", [curve for _, curve in results], band=False)
    figure = plot_panels([panel])
    (ax,) = figure.axes
    for (fitted, curve), line in zip(results, ax.get_lines()[1:], strict=False):
        if len(curve) > MAX_CROSSES:
            rules = fitted.rules_near(alphas)
            draw_crosses(ax, line, *np.array([curve.fpr, curve.tpr, *curve.intervals()])[:, rules])
    ax.set_title("Crosses: 95% intervals", loc="right", size=8, c=GREY)
    output.save_figure(figure, path)


def read_alphas(values: list[str]) -> Floats:
    texts = split_list(values)
    numbers = [to_number(text) for text in texts]
    # "0,1" is as likely a decimal comma as a wish for the two trivial rules.
    if np.isnan(numbers).any() or texts == ["0", "1"]:
        raise InputError(
            f"--alphas takes rates with a decimal point, such as 0.01,0.05, not {','.join(texts)}."
        )
    return np.unique(read_rates("--alphas", numbers))
