"""Scores taken apart, term by term."""

import pandas as pd

from roc_opt.data.inputs import TableLike
from roc_opt.data.shapes import as_table
from roc_opt.errors import InputError
from roc_opt.rules.rule import Rule
from roc_opt.rules.scores import GivenScore, beside_intercept
from roc_opt.rules.table_score import TableScore


def explain(rule: Rule, X: TableLike) -> pd.DataFrame:
    """What each term adds to each row's score, and last the intercept."""
    if len(rule.parts) > 1:
        raise InputError("This rule has two scores. Explain its .first or its .second.")
    (part,) = rule.parts.values()
    tables = TableScore.of(part.score)
    score = tables or part.score.linear
    if score is None or isinstance(score, GivenScore):
        raise InputError("Only linear, additive and pairwise scores can be taken apart.")
    if isinstance(X, pd.Series) and score.header.width > 1:  # One case, as iloc gives it.
        X = X.to_frame().T.infer_objects()
    table, titles = as_table(X), score.header.titles
    terms = (
        tables.tables() if tables else [t for t in score.encoding.split(score.coef) if t[1].any()]
    )
    columns = score.header.columns(table, score.used)
    parts = pd.DataFrame(
        {k: term.encode(columns) @ coef for k, (term, coef) in enumerate(terms)}, range(len(table))
    )
    names = beside_intercept([" × ".join(titles[j] for j in term.columns) for term, _ in terms])
    parts = parts.T.groupby(pd.Index(names), sort=False).sum().T.assign(intercept=score.intercept)
    return parts.set_axis(X.index) if isinstance(X, pd.DataFrame | pd.Series) else parts
