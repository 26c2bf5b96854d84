"""What the commands print and write."""

import csv
import os
import warnings
from collections.abc import Sequence
from itertools import count
from pathlib import Path
from textwrap import indent
from typing import Any

import numpy as np
import pandas as pd

from roc_opt.arrays import Floats
from roc_opt.curves.roc import RocCurve
from roc_opt.errors import InputError
from roc_opt.estimators.curve_estimator import CurveEstimator
from roc_opt.estimators.validation_paired import rules_near

# A spreadsheet runs a cell that starts with one of these.
FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
ARCHIVES = (".gz", ".bz2", ".xz", ".zip")
# Longer rules are only saved.
MOST_PRINTED_FEATURES = 15

Result = tuple[CurveEstimator, RocCurve]
"""A fitted method, and its curve on held-out rows."""


def claim_outputs(file: Path, folder: Path, overwrite: bool) -> tuple[Path, Path]:
    """The paths of a file's plot and rules, once it is sure that they may be written."""
    stem = Path(file.stem).stem if file.suffix.lower() in ARCHIVES else file.stem
    paths = folder / f"{stem}-curve.png", folder / f"{stem}-rules.csv"
    for path in paths:
        if os.path.lexists(path) and not overwrite:
            raise InputError(f"{path} exists. Pass --overwrite, or another --output folder.")
        _check_writable(path)
    return paths


def unused_path(path: Path, overwrite: bool) -> Path:
    """The path itself, or if it is taken the first free one of name-2, name-3, ..."""
    numbered = (path.with_stem(f"{path.stem}-{n}") if n > 1 else path for n in count(1))
    path = next(each for each in numbered if overwrite or not os.path.lexists(each))
    _check_writable(path)
    return path


def _check_writable(path: Path) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(
            f"The folder {path.parent} cannot be made ({error.strerror}); pass another --output."
        ) from None
    if path.is_dir() or not os.access(path if path.exists() else path.parent, os.W_OK):
        raise InputError(f"{path} cannot be written; pass another --output folder.")


def held_out_table(results: Sequence[Result], alphas: Sequence[float]) -> str:
    """Each method's rule for each α, with its rates and their 95% intervals."""
    lines = [f"{'alpha':<8}{'method':<13}{'FPR (95% interval)':<25}TPR (95% interval)"]
    for alpha in alphas:
        for k, (fitted, curve) in enumerate(results):
            rule = curve.to_frame().iloc[rules_near(fitted, [alpha])[0]]
            fpr, tpr = (
                f"{rule[rate]:.3f} ({rule[f'{rate}_low']:.3f} to {rule[f'{rate}_high']:.3f})"
                for rate in ("fpr", "tpr")
            )
            lines.append(f"{'' if k else f'{alpha:g}':<7} {fitted.method:<13}{fpr:<25}{tpr}")
    return indent("\n".join(lines), "  ")


def rules_in_print(fitted: CurveEstimator, alphas: Sequence[float], X: Floats) -> str:
    """The rule for each α, with the fewest digits, from four up, that change no call on X."""
    rules = fitted.rules_table().iloc[rules_near(fitted, alphas)].T
    rules.columns = pd.Index([f"{alpha:g}" for alpha in alphas], name="alpha")

    def calls(table: pd.DataFrame) -> Any:
        terms = table.to_numpy(float)
        return X @ terms[1:] + terms[0] > 0

    for digits in range(4, 18):
        rounded = rules.map(f"{{:.{digits}g}}".format)
        if np.array_equal(calls(rounded), calls(rules)):
            break
    return indent(rounded.to_string(), "  ")


def write_rules(results: Sequence[Result], path: Path) -> None:
    """A row a rule: its held-out rates, then its intercept and coefficients in the user's units."""
    about = pd.concat(
        curve.to_frame().assign(method=fitted.method, intercept=fitted.intercept_)
        for fitted, curve in results
    ).rename(columns={"weight": "class_weight"})
    first = [name for name in ("method", "alpha", "class_weight") if name in about]
    about = about[[*first, *about.columns.drop(first)]].reset_index(drop=True)
    names = list(about.columns)
    for name in results[0][0].feature_names_:
        names.append(_header_cell(name, names))
    coef = pd.DataFrame(np.vstack([fitted.coef_ for fitted, _ in results]))
    table = pd.concat([about, coef], axis=1)
    table.to_csv(path, header=names, index=False, quoting=csv.QUOTE_NONNUMERIC)


def _header_cell(name: str, taken: list[str]) -> str:
    name = f"'{name}" if name.startswith(FORMULA_STARTS) else name
    while name in taken:
        name += " (column)"
    return name


def save_figure(figure: Any, path: Path) -> None:
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        figure.savefig(path, dpi=150)
