"""Every kind of rule makes its own calls on SQLite, DuckDB and PostgreSQL.

ROC_OPT_POSTGRES is a connection string. Without it, the tests on PostgreSQL are skipped.
"""

import os
import sqlite3
import unicodedata
from contextlib import closing
from dataclasses import replace
from functools import cache

import duckdb
import numpy as np
import pandas as pd
import psycopg
import pytest
import sqlglot
from contract import ESTIMATORS, KERNELS, by_sql
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone

import roc_opt as ro
from roc_opt.data.readings import Reading
from roc_opt.features.sql import name
from roc_opt.rates import called, fnr, fpr, tpr, undecided
from roc_opt.rules.two_ends import TwoEnds

AGE, SITES = 'a "b"', ["O'Neill; --", "Zürich", "Staff nurse", r"back\slash"]
TYPES = {"b": "BOOLEAN", "i": "BIGINT", "f": "DOUBLE PRECISION", "O": "TEXT"}


def table(seed, size=500):
    rng = np.random.default_rng(seed)
    y = rng.random(size) < 0.45
    a, b = rng.normal(size=(2, size)) * (1 + y) + 1.5 * y
    columns = {
        AGE: np.where(rng.random(size) < 0.03, 999, 50 + 10 * a).astype(int),
        "select": np.where(rng.random(size) < 0.1, np.nan, (b * (1 + (a > 0))).round(1)),
        "cell0": np.array(SITES)[(rng.random(size) ** (1 + y) * 4).astype(int)],
        "fever %": rng.random(size) < 0.2 + 0.4 * y,
        "ward": pd.Categorical(rng.integers(1, 3 + y)),
    }
    return pd.DataFrame(columns).astype({"cell0": object}), y


X, Y = table(0)
MORE = {
    "additive": ro.CutoffROC([0.1], kernel="additive"),
    "pairwise": ro.CutoffROC([0.1], kernel="pairwise"),
    "hidden gap": ro.RateClassifier(
        maximize=tpr(),
        subject_to=[fpr() <= 0.1, tpr(where={"fever %": True}) - tpr() <= -0.02],
        hidden="fever %",
    ),
    "choice": ro.RateClassifier(
        minimize=undecided(),
        subject_to=[fpr(by="fever %") <= 0.05, fnr() <= 0.05],
        kernel="additive",
    ),
    "isotonic": ro.LikelihoodRatio("isotonic"),
    "stages": ro.TwoStageClassifier([0, 2], first_max_fpr=0.05, first_max_fnr=0.05, prevalence=0.2),
}
KINDS = [*{name for name in ESTIMATORS | MORE if name not in KERNELS}, "segments"]


@cache
def rule_of(kind):
    if kind == "segments":
        return ro.CutoffROC([0.1], thresholds="each").fit(X, Y, segments="fever %").rules_[0]
    rows = X[["select"]] if kind == "isotonic" else X
    return clone((ESTIMATORS | MORE)[kind]).fit(rows, Y).rules_[0]


def new_rows(rule):
    """With NULLs, other spellings, unseen categories and the values at the rule's knots."""
    new = table(1, 300)[0].astype({AGE: float, "ward": int})
    odd = [None, "", "new", " staff \t NURSE\r", "Staff\xa0nurse", "ZÜRICH"]
    new.loc[:6, "cell0"] = [*odd, unicodedata.normalize("NFD", "Zürich")]
    new.loc[7, "ward"], new.loc[8:10, AGE] = 9, np.nan
    for term in rule.parts[next(iter(rule.parts))].score.column_terms:
        values = np.atleast_1d(getattr(term, "knots", getattr(term, "value", [])))
        if len(values) and term.column < 2:
            new.loc[20 : 19 + len(values), rule.header.titles[term.column]] = values
    return new


@pytest.fixture(params=["sqlite", "duckdb", "postgres"])
def database(request):
    """Its dialect, and a function that gives an expression's values on a table."""
    dialect = request.param
    if dialect == "postgres" and not os.environ.get("ROC_OPT_POSTGRES"):
        pytest.skip("ROC_OPT_POSTGRES names no server")
    connect = {
        "sqlite": lambda: sqlite3.connect(":memory:"),
        "duckdb": duckdb.connect,
        "postgres": lambda: psycopg.connect(os.environ["ROC_OPT_POSTGRES"], options="-c jit=off"),
    }[dialect]

    def run(expression, rows, **types):
        rows, mark = rows.reset_index(), "%s" if dialect == "postgres" else "?"
        columns = [f"{name(c)} {types.get(c, TYPES[rows[c].dtype.kind])}" for c in rows]
        cells = rows.astype(object).where(rows.notna(), None).to_numpy().tolist()
        row = f"({', '.join([mark] * len(columns))})"
        with closing(connect()) as connection:
            connection.execute(f"CREATE TEMPORARY TABLE t ({', '.join(columns)})")
            values = [cell for each in cells for cell in each]
            connection.execute(f"INSERT INTO t VALUES {', '.join([row] * len(cells))}", values)
            found = connection.execute(f'SELECT {expression} FROM t ORDER BY "index"').fetchall()
        return np.array([np.nan if value is None else float(value) for (value,) in found])

    return dialect, run


@pytest.mark.parametrize("kind", sorted(KINDS))
def test_sql_equals_decide_and_scores(database, kind):
    (dialect, run), rule = database, rule_of(kind)
    expected = rule.apply(new := new_rows(rule))
    assert_array_equal(run(rule.to_sql(dialect), new), expected["decision"])
    if kind != "isotonic":
        assert_allclose(run(rule.to_sql(dialect, "score"), new), expected["score"], atol=1e-9)


@pytest.mark.parametrize("kind", sorted(KINDS))
def test_with_no_dialect_sqlite_reads_numbers_in_text(kind):
    new = new_rows(rule := rule_of(kind)).astype({AGE: object})
    new.loc[:7, AGE] = ["NA", "?", "$55", "(3.50)", "5 902", "<40", " 61 ", "1,234.5"]
    assert_array_equal(by_sql(rule.to_sql(), new), rule.decide(new))


def test_a_randomised_rule_takes_its_tosses_from_a_column_or_the_database(database):
    (dialect, run), rule = database, ro.CutoffROC([0.01, 0.9]).fit(X, Y).randomised_rule(0.3)
    new = new_rows(rule).assign(u=np.random.RandomState(0).random(300))
    assert_array_equal(run(rule.to_sql(dialect, toss="u"), new), rule.decide(new, 0))
    drawn = run(rule.to_sql(dialect), new)
    assert np.mean(drawn > 0) == pytest.approx(rule.scores(new).mean(), abs=0.1)


@pytest.mark.parametrize("kind", ["cutoff", "additive", "points"])
def test_a_row_that_python_refuses_gives_null(database, kind):
    (dialect, run), rule = database, rule_of(kind)
    new = new_rows(rule).head(3).assign(select=[np.inf, -np.inf, 1.0])
    assert np.isnan(run(rule.to_sql(dialect), new)).tolist() == [True, True, False]


def test_a_rule_on_an_array_keeps_its_missing_values(database):
    dialect, run = database
    rule = ro.CutoffROC([0.1], kernel="additive").fit(X[["select", AGE]].to_numpy(), Y).rules_[0]
    encoding = rule.score.encoding
    header = replace(encoding.header, readings=(Reading(1, ("999",)),))
    rule = replace(rule, score=replace(rule.score, encoding=replace(encoding, header=header)))
    new = pd.DataFrame({"x0": X["select"], "x1": X[AGE]})
    assert_array_equal(run(rule.to_sql(dialect), new), rule.decide(new))


def test_an_item_holds_at_its_value_in_single_precision(database):
    dialect, run = database
    card = ro.PointScoreClassifier(0.4, items=["select >= 0.9"]).fit(X, Y).rule_
    new = pd.DataFrame({"select": [0.8, 0.9, 1.0]})
    assert run(card.to_sql(dialect), new, select="REAL").tolist() == [-1, 1, 1]


def test_codes_in_a_numeric_column_and_a_category_named_as_its_column(database):
    dialect, run = database
    rows = X[["ward", "select"]].assign(smoker=np.where(X["fever %"], "smoker", "never"))
    rule = ro.CutoffROC([0.1]).fit(rows, Y).rules_[0]
    rows = rows.astype({"ward": int, "smoker": object})
    found = run(rule.to_sql(dialect, "score"), rows, ward="NUMERIC(5, 2)")
    assert_allclose(found, rule.scores(rows))


def test_three_labels_and_two_ends(database):
    (dialect, run), new = database, new_rows(rule_of("cutoff"))
    grades = np.where(Y, np.where(X["fever %"], 2, 1), 0)
    caps = [called(2, given=0) <= 0.02, undecided() <= 0.1]
    rule = (
        ro.RateClassifier(maximize=called(2, 2) - called(0, 1), subject_to=caps)
        .fit(X, grades)
        .rule_
    )
    assert_array_equal(run(rule.to_sql(dialect), new), rule.decide(new))
    assert_allclose(run(rule.to_sql(dialect, "score"), new), rule.apply(new)["score"], atol=1e-9)
    ends = TwoEnds(rule_of("cutoff").score, rule_of("additive").score, -0.5)
    rule = replace(rule_of("zone"), score=ends)
    assert_allclose(run(rule.to_sql(dialect, "score"), new), rule.scores(new), atol=1e-9)


def test_a_card_of_five_items_is_short():
    items = [f"{AGE} >= 60", "select >= 0.9", "select >= 2.5", "fever % = 1", "cell0 = Zürich"]
    card = ro.PointScoreClassifier(0.1, required=items).fit(X, Y).rule_
    assert len(card.to_sql("postgres")) < 1000


@pytest.mark.parametrize("dialect", ["mysql", "bigquery", "snowflake", "tsql"])
def test_other_dialects_parse(dialect):
    assert sqlglot.parse_one(rule_of("cutoff").to_sql(dialect), dialect).find(sqlglot.exp.Column)


def test_an_unknown_dialect_or_output_is_refused():
    for options in ({"dialect": "excel"}, {"output": "label"}):
        with pytest.raises(ro.InputError, match=next(iter(options))):
            rule_of("cutoff").to_sql(**options)
