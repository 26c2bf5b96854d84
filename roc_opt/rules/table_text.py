"""A score of tables in print."""

import math
from dataclasses import replace

import numpy as np
import pandas as pd

from roc_opt.arrays import Floats
from roc_opt.features.tables import TableTerm
from roc_opt.rules.table_score import TableScore

LINE_WIDTH = 96
HOW_TO_READ = (
    "A table runs straight between its numbers, and is flat beyond them.\n"
    "A blank or a category that it does not list adds 0."
)


def rounded(score: TableScore, digits: int) -> TableScore:
    """With so many digits in its largest entry, and as many decimals in all others."""
    places = _decimals(score, digits)
    return replace(score, coef=score.coef.round(places), intercept=round(score.intercept, places))


def format_tables(score: TableScore, digits: int) -> str:
    """The most important first."""
    places, score = max(_decimals(score, digits), 0), rounded(score, digits)

    def text(value: float) -> str:
        return f"{value + 0.0:.{places}f}"

    blocks = [f"{HOW_TO_READ}\n\nintercept  {text(score.intercept)}"]
    for term, values in score.tables():
        if values.any():
            frame = table_frame(term, values, score.header.titles).map(text)
            with pd.option_context("display.max_colwidth", None):
                lines = frame.to_string(line_width=LINE_WIDTH).splitlines()
            blocks.append("\n".join(line.rstrip() for line in lines if line))
    return "\n\n".join(blocks)


def table_frame(term: TableTerm, values: Floats, titles: list[str]) -> pd.DataFrame:
    """A pair's grid, or one row. Blanks and other categories are left out where they add 0."""
    grid = np.atleast_2d(values.reshape(term.shape))
    across = term.axes[-1]
    columns = across.listed(grid.any(axis=0))
    heads = pd.Index(across.labels, name=titles[across.column])[columns]
    if len(term.axes) == 1:
        return pd.DataFrame(grid[:, columns], ["adds"], heads)
    rows = term.axes[0].listed(grid.any(axis=1))
    sides = pd.Index(term.axes[0].labels, name=titles[term.column])[rows]
    return pd.DataFrame(grid[rows][:, columns], sides, heads)


def _decimals(score: TableScore, digits: int) -> int:
    largest = float(np.abs(score.coef).max()) or 1.0
    return min(digits - 1 - math.floor(math.log10(largest)), 20)
