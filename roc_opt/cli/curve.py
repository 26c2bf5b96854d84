"""``roc-opt curve``: fit, test on held-out rows, check the model, and write the results."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from typer import echo

from roc_opt.arrays import Floats
from roc_opt.cli.columns import Data
from roc_opt.cli.output import (
    MOST_PRINTED_FEATURES,
    Result,
    held_out_table,
    rules_in_print,
    save_figure,
    write_rules,
)
from roc_opt.data.arguments import read_choice, read_rate, read_rates
from roc_opt.data.cells import to_number
from roc_opt.errors import InputError
from roc_opt.estimators.constrained import ConstrainedROC
from roc_opt.estimators.curve_estimator import CurveEstimator
from roc_opt.estimators.cutoff import CutoffROC
from roc_opt.estimators.holdout import hold_out_share
from roc_opt.estimators.validation_check import check_misspecification
from roc_opt.estimators.validation_paired import USUAL_ALPHAS
from roc_opt.estimators.weighted import WeightedROC
from roc_opt_solvers.choice import choose_backend
from roc_opt_solvers.program import Kind

METHODS = ("constrained", "cutoff", "weighted")
HOW_TO_CALL = "positive if intercept + sum of coefficient * value > 0"


@dataclass(frozen=True, eq=False)
class Study:
    """What to fit."""

    methods: list[str]
    alphas: Floats | None
    test_share: float
    solver: str
    seed: int

    @classmethod
    def read(
        cls,
        methods: list[str] | None,
        alphas: list[str] | None,
        test_share: float,
        solver: str,
        seed: int,
    ) -> "Study":
        """From the options, which are all checked before any slow work."""
        names = [read_choice("--methods", name.lower(), METHODS) for name in _items(methods)]
        if solver != "auto":
            choose_backend(solver, Kind.LP)
        test_share = read_rate("--test-share", test_share, closed=False)
        grid = _read_alphas(_items(alphas)) if alphas else None
        return cls(list(dict.fromkeys(names or METHODS[:2])), grid, test_share, solver, seed)

    def estimator(self, method: str) -> CurveEstimator:
        if method == "constrained":
            return ConstrainedROC(self.alphas, solver=self.solver, random_state=self.seed)
        if method == "weighted":
            return WeightedROC(solver=self.solver, random_state=self.seed)
        solver = self.solver
        if solver != "auto" and Kind.EXPONENTIAL not in choose_backend(solver, Kind.LP).kinds:
            echo(f"{solver} cannot fit logistic regression, so the cutoff method uses auto.")
            solver = "auto"
        return CutoffROC(self.alphas, solver=solver, random_state=self.seed)


def run_curve(data: Data, study: Study, plot_path: Path, rules_path: Path) -> None:
    echo("\n".join(data.notes))
    X, y = data.features, data.positive
    test = hold_out_share(X, y, np.ones(len(y)), study.test_share, study.seed) > 0
    results: list[Result] = []
    for method in study.methods:
        fitted = study.estimator(method).fit(X[~test], y[~test])
        results.append((fitted, fitted.evaluate(X[test], y[test])))

    alphas = list(USUAL_ALPHAS if study.alphas is None else study.alphas)
    held_out = f"{test.sum():,} held-out rows ({y[test].sum():,} positive)"
    echo(f"\nFitted on {(~test).sum():,} rows and tested on {held_out}:\n")
    echo(held_out_table(results, alphas))
    if X.shape[1] <= MOST_PRINTED_FEATURES:
        echo(f"\nThe {study.methods[0]} rules ({HOW_TO_CALL}):\n")
        echo(rules_in_print(results[0][0], alphas, X.to_numpy()))
    write_rules(results, rules_path)
    _plot(results, held_out, plot_path)

    inner = [alpha for alpha in alphas if alpha < 1] or USUAL_ALPHAS
    check = check_misspecification(X, y, inner, random_state=study.seed)
    echo(f"\nMisspecification check, by cross-validation on all rows:\n{check.verdict}\n")
    echo(f"Plot:  {plot_path}")
    echo(f"Rules: {rules_path} ({HOW_TO_CALL})")


def _plot(results: list[Result], held_out: str, path: Path) -> None:
    from roc_opt.plots.panels import Panel, plot_panels

    title = path.stem.removesuffix("-curve")
    panel = Panel(f"{title}\n{held_out}", [curve for _, curve in results])
    save_figure(plot_panels([panel]), path)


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
