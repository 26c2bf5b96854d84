"""Scores taken apart, term by term."""

import numpy as np
import pandas as pd

from roc_opt.data.inputs import TableLike
from roc_opt.data.shapes import Table, as_table
from roc_opt.errors import InputError
from roc_opt.rules.randomised import RandomisedRule
from roc_opt.rules.rule import Rule
from roc_opt.rules.scores import ComposedScore, GivenScore, Score, SumScore, beside_intercept
from roc_opt.rules.table_score import TableScore
from roc_opt.rules.two_stage import TwoStageRule


def explain(rule: Rule, X: TableLike) -> pd.DataFrame:
    """What each term adds to each row's score, and last the intercept."""
    return _taken_apart(next(iter(rule.parts.values())).score, rows_of(rule, X))


def rows_of(rule: Rule, X: TableLike) -> Table:
    if isinstance(rule, TwoStageRule | RandomisedRule):
        raise InputError("This rule has two scores. Explain its .first or its .second.")
    if isinstance(X, pd.Series):  # One case, as iloc gives it, or else one column.
        return X.to_frame().T.infer_objects() if rule.header.width > 1 else X.to_frame()
    return as_table(X)


def _taken_apart(whole: Score, X: Table) -> pd.DataFrame:
    """A function of several scores has a block of columns for each."""
    if isinstance(whole, ComposedScore):
        blocks = {name: _taken_apart(score, X) for name, score in whole.inner.items()}
        if isinstance(whole, SumScore):
            parts = pd.concat(blocks.values(), axis=1).T.groupby(level=0, sort=False).sum().T
            return parts[[*parts.columns.drop("intercept"), "intercept"]]
        flat = {
            (
                " / ".join([name, *np.array(key, str, ndmin=1)[:-1]]),
                np.array(key, str, ndmin=1)[-1].item(),
            ): values
            for name, block in blocks.items()
            for key, values in block.items()
        }
        return pd.DataFrame(flat)
    tables = TableScore.of(whole)
    score = tables or whole.linear
    if score is None or isinstance(score, GivenScore):
        raise InputError("Only linear, additive and pairwise scores can be taken apart.")
    table, titles = X, score.header.titles
    terms = (
        tables.tables() if tables else [t for t in score.encoding.split(score.coef) if t[1].any()]
    )
    columns = score.header.columns(table, score.used)
    parts = pd.DataFrame(
        {k: term.encode(columns) @ coef for k, (term, coef) in enumerate(terms)}, range(len(table))
    )
    names = beside_intercept([" × ".join(titles[j] for j in term.columns) for term, _ in terms])
    parts = parts.T.groupby(pd.Index(names), sort=False).sum().T.assign(intercept=score.intercept)
    return parts.set_axis(X.index) if isinstance(X, pd.DataFrame) else parts
