"""``roc-opt curve``: fit, test on held-out rows, check the model, and write the results."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from typer import echo

from roc_opt.arrays import Floats
from roc_opt.cli.output import (
    MOST_PRINTED_FEATURES,
    TestedFit,
    doubt_about_split,
    held_out_areas,
    held_out_table,
    rules_in_print,
    save_figure,
    write_rules,
)
from roc_opt.cli.paths import claim, stem_of
from roc_opt.data.arguments import read_choice, read_rate, read_rates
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


@dataclass(frozen=True, eq=False)
class CurveOptions:
    """What to fit, and how to test it."""

    methods: list[str]
    alphas: Floats | None
    test_share: float
    solver: str
    seed: int
    kernel: str

    @classmethod
    def read(
        cls,
        methods: list[str] | None,
        alphas: list[str] | None,
        test_share: float,
        solver: str,
        seed: int,
        kernel: str,
    ) -> "CurveOptions":
        """From the options, which are all checked before any slow work."""
        names = [read_choice("--methods", name.lower(), METHODS) for name in _items(methods)]
        if solver != "auto":
            choose_backend(solver, Kind.LP)
        kernel = read_choice("--kernel", kernel.lower(), ("linear", *ADDITIVE_KERNELS))
        test_share = read_rate("--test-share", test_share, closed=False)
        grid = _read_alphas(_items(alphas)) if alphas else None
        return cls(
            list(dict.fromkeys(names or METHODS[:2])), grid, test_share, solver, seed, kernel
        )

    @property
    def printed_alphas(self) -> list[float]:
        return list(USUAL_ALPHAS if self.alphas is None else self.alphas.tolist())

    def estimator(self, method: str) -> CurveEstimator:
        if method == "constrained":
            return ConstrainedROC(
                self.alphas, solver=self.solver, kernel=self.kernel, random_state=self.seed
            )
        if method == "weighted":
            return WeightedROC(solver=self.solver, kernel=self.kernel, random_state=self.seed)
        solver = self.solver
        if solver != "auto" and Kind.EXPONENTIAL not in choose_backend(solver, Kind.LP).kinds:
            echo(f"{solver} cannot fit logistic regression, so the cutoff method uses auto.")
            solver = "auto"
        return CutoffROC(self.alphas, solver=solver, kernel=self.kernel, random_state=self.seed)


@dataclass(frozen=True)
class Outputs:
    plot: Path
    table: Path
    rules: list[Path]

    @classmethod
    def claim(cls, file: Path, folder: Path, alphas: list[float], overwrite: bool) -> "Outputs":
        ends = ["curve.png", "rules.csv", *(f"rule-{alpha:.15g}.json" for alpha in alphas)]
        plot, table, *rules = (claim(folder / f"{stem_of(file)}-{end}", overwrite) for end in ends)
        return cls(plot, table, rules)


def run_curve(data: Dataset, notes: list[str], options: CurveOptions, outputs: Outputs) -> None:
    echo("\n".join(notes))
    held = rows_to_test(data, options.test_share, LEAST_GROUPS, options.seed)
    train, test, alphas = data.take(~held), data.take(held), options.printed_alphas
    fits = [options.estimator(method).fit_dataset(train) for method in options.methods]
    results: list[TestedFit] = [(fitted, fitted.evaluate_dataset(test)) for fitted in fits]

    held_out = f"{held.sum():,} held-out rows ({test.positive.sum():,} positive)"
    echo(f"\nFitted on {(~held).sum():,} rows and tested on {held_out}:\n")
    echo(held_out_table(results, alphas))
    shown = int(np.abs(np.subtract(alphas, PRINTED_ALPHA)).argmin())
    echo(f"\n{held_out_areas(results, test, alphas[shown])}")
    if doubt := doubt_about_split(results[0], test, alphas[shown]):
        echo(f"\n{doubt}")
    rules = [printable(fits[0].rules_[k], data) for k in fits[0].rules_near(alphas)]
    if options.kernel != "linear":
        echo(f"\nThe {options.methods[0]} rule for alpha {alphas[shown]:g}:\n\n{rules[shown]!r}")
    elif len(fits[0].feature_names_) <= MOST_PRINTED_FEATURES:
        how = f" ({HOW_TO_CALL})" * (len(fits[0].feature_names_) > 1)
        echo(f"\nThe {options.methods[0]} rules{how}:\n\n{rules_in_print(rules, alphas)}")
    for rule, path in zip(rules, outputs.rules, strict=True):
        rule.save(path)
    write_rules(results, outputs.table)
    _plot(results, alphas, held_out, outputs.plot)

    inner = [alpha for alpha in alphas if alpha < 1] or USUAL_ALPHAS
    check = check_misspecification(
        data.table,
        data.positive,
        inner,
        groups=data.groups,
        kernel=options.kernel,
        random_state=options.seed,
    )
    verdict = check._verdict("--kernel {}")
    echo(f"\nMisspecification check, by cross-validation on all rows:\n{verdict}\n")
    echo(f"Plot:  {outputs.plot}")
    how = HOW_TO_CALL if options.kernel == "linear" else HOW_TO_CALL_TABLES
    echo(f"Rules: {outputs.table} ({how})")
    echo("For `roc-opt predict`: " + ", ".join(map(str, outputs.rules)))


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
    save_figure(figure, path)


def _items(values: list[str] | None) -> list[str]:
    return [item.strip() for value in values or [] for item in value.split(",")]


def _read_alphas(texts: list[str]) -> Floats:
    numbers = [to_number(text) for text in texts]
    # "0,1" is as likely a decimal comma as a wish for the two trivial rules.
    if np.isnan(numbers).any() or texts == ["0", "1"]:
        raise InputError(
            f"--alphas takes rates with a decimal point, such as 0.01,0.05, not {','.join(texts)}."
        )
    return np.unique(read_rates("--alphas", numbers))
