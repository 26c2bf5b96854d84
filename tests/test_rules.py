"""A rule in print, in a file, in SQL and on the command line."""

import json
import pickle
import re
import sqlite3
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from contract import STAGES, ZONE, by_command, by_sql, rows
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.linear_model import LogisticRegression
from sklearn.metrics.pairwise import laplacian_kernel

import roc_opt as ro
from roc_opt.cli import main

(X, ILL), (X_NEW, ILL_NEW) = rows(0), rows(1)
MARKER = (X[['a "b"']] / 100).set_axis(["s100b"], axis=1)
RULE = ro.NeymanPearsonClassifier(0.1).fit(X, ILL).rule_


def as_printed(rule, values):
    """The calls that a person would make from the printed rule."""
    calls = np.full(len(values), 9)
    for line in repr(rule).splitlines():
        if match := re.fullmatch(r"(positive|negative|undecided).* if (.*)", line):
            test = match[2].replace("≥", ">=").replace("≤", "<=")
            holds = [eval(test, {"s100b": value}) for value in values]
            calls[holds] = {"positive": 1, "negative": -1, "undecided": 0}[match[1]]
    return calls


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize(
    "estimator",
    [
        ro.ConstrainedROC([0.1]),
        ro.NeymanPearsonClassifier(0.1),
        ro.NeymanPearsonClassifier(0.1, guarantee="fnr"),
        ro.NeymanPearsonClassifier(0.1, estimator="precomputed"),
        ro.NeymanPearsonClassifier(0.1, estimator="precomputed", guarantee="fnr"),
        ro.NeutralZoneClassifier(**ZONE, estimator="logistic"),
        ro.NeutralZoneClassifier(**ZONE, estimator="precomputed"),
        ro.NeutralZoneClassifier(**ZONE, estimator="isotonic"),
        ro.NeutralZoneClassifier(**ZONE, estimator="gaussian_unequal"),
        ro.LikelihoodRatio("isotonic"),
        ro.LikelihoodRatio(),
    ],
    ids=repr,
)
def test_one_marker_is_cut_in_its_own_units(estimator, sign, tmp_path):
    rising_only = getattr(estimator, "estimator", None) in ("precomputed", "isotonic")
    rule = estimator.fit(MARKER * (1 if rising_only else sign), ILL).rules_[0]
    grid = pd.DataFrame({"s100b": np.arange(-1500, 1500) / 1000})
    decisions = rule.decide(grid)
    assert len(set(decisions)) > 1
    assert_array_equal(as_printed(rule, grid["s100b"]), decisions)
    assert_array_equal(by_sql(rule.to_sql(), grid), decisions)
    assert_array_equal(by_command(rule, grid.assign(other=1), tmp_path)["decision"], decisions)
    assert not re.search(r"\d{5}", repr(rule))


def test_a_rule_on_one_marker_reads_as_a_sentence():
    table = pd.DataFrame({"s100b": [0.1, 0.2, 0.53, 0.55, 0.7, 0.9]})
    rule = ro.CutoffROC([0], penalty=ro.Penalty(l2=0.1)).fit(table, [0, 0, 0, 1, 1, 1]).rules_[0]
    assert repr(rule).splitlines()[0] == "positive (1) if s100b > 0.54"


@pytest.mark.parametrize("offset", [0, 1e7])
def test_the_printed_table_makes_the_same_calls_on_tied_rows(offset):
    table = pd.DataFrame({"a": X.iloc[:, 0] // 10 + offset, "b": X["select"] > 1e-4})
    rule = ro.NeymanPearsonClassifier(0.1).fit(table, ILL).rule_
    text = repr(rule)
    cut, a, b, intercept = (
        float(re.search(rf"{start} +(\S+)$", text, re.M)[1])
        for start in ("score >", "^a", "^b", "^intercept")
    )
    assert_array_equal(a * table.a + b * table.b + intercept > cut, rule.decide(table) > 0)
    assert "arbitrary units" in text


@pytest.mark.parametrize("model", ["auto", "gaussian_equal", "gaussian_unequal"])
def test_a_ratio_as_a_formula_equals_its_model(model):
    table = X.iloc[:, :2].to_numpy()
    ratio = ro.LikelihoodRatio(model).fit(table, ILL)
    new = 3 * X_NEW.iloc[:, :2].to_numpy() - 2 * table.mean(axis=0)
    odds = ratio.estimator_.decision_function((new - table.mean(axis=0)) / table.std(axis=0))
    assert_allclose(ratio.scores(new), odds - np.log(ILL.sum() / (~ILL).sum()), atol=1e-8)


def test_a_rule_carries_its_guarantee_and_no_rows():
    assert (RULE.alpha, RULE.delta, RULE.guarantee.max_fpr) == (0.1, 0.05, 0.1)
    small, large = (ro.ConstrainedROC([0.1]).fit(*rows(0, n)).rules_[0] for n in (100, 3000))
    assert (large.alpha, large.guarantee) == (0.1, None)
    assert len(pickle.dumps(large)) < len(pickle.dumps(small)) + 500


def test_a_panel_needs_only_its_own_columns():
    rule = ro.ConstrainedROC([0.1], max_features=1).fit(X, ILL).rules_[0]
    assert len(rule.columns) == 1
    assert_array_equal(rule.decide(X[rule.columns]), rule.decide(X))


@pytest.mark.parametrize("fpr", [0.01, 0.2, 0.9])
def test_a_randomised_rule_leaves_python_too(fpr, tmp_path):
    rule = ro.CutoffROC([0.05, 0.5]).fit(X, ILL).randomised_rule(fpr)
    decisions, toss = rule.decide(X, 3), np.random.RandomState(3).random(len(X))
    assert_array_equal(by_command(rule, X, tmp_path, "--seed", "3")["decision"], decisions)
    assert_array_equal(by_sql(rule.to_sql(toss="toss"), X.assign(toss=toss)), decisions)
    drawn = np.equal(by_sql(rule.to_sql(), pd.concat([X[~ILL]] * 100)), 1)
    assert drawn.mean() == pytest.approx(fpr, abs=0.015)
    assert rule.evaluate(X, ILL).fpr == pytest.approx(fpr)


def test_a_referred_row_without_stage_two_is_undecided_everywhere(tmp_path):
    gappy = X.assign(select=X["select"].mask(np.arange(len(X)) % 3 == 0))
    rule = ro.TwoStageClassifier([0], **STAGES).fit(gappy, ILL).rule_
    decisions = rule.decide(gappy)
    assert_array_equal(decisions == 0, rule.refer(gappy) & gappy["select"].isna())
    assert_array_equal(by_sql(rule.to_sql(), gappy), decisions)
    calls = by_command(rule, gappy, tmp_path)
    assert_array_equal(calls["decision"], decisions)
    assert_array_equal(calls["prediction"].isna(), decisions == 0)
    assert_array_equal(by_command(rule, X.iloc[:, :1], tmp_path)["decision"] == 0, rule.refer(X))


def test_sql_gives_null_for_what_is_no_number_and_fails_without_a_column():
    odd = X.head(3).astype(object).assign(select=["n/a", "lost", "1e-4"])
    assert [call is None for call in by_sql(RULE.to_sql(), odd)] == [False, True, False]
    for name in ("select", "site"):
        with pytest.raises(sqlite3.OperationalError, match=f"no such column: {name}"):
            by_sql(RULE.to_sql(), X.drop(columns=name))
    shouting = X.assign(site=" " + X["site"].str.upper())
    assert_array_equal(by_sql(RULE.to_sql(), shouting), RULE.decide(X))


def test_sql_takes_more_terms_than_sqlite_can_nest():
    wide = pd.DataFrame(np.random.default_rng(0).normal(size=(20, 1100))).add_prefix("x")
    rule = ro.LikelihoodRatio("logistic").fit(wide.to_numpy(), np.arange(20) % 2).rule_
    assert_array_equal(by_sql(rule.to_sql(), wide), rule.decide(wide))


@pytest.mark.parametrize(
    ("estimator", "reason"),
    [
        (ro.NeymanPearsonClassifier(estimator=LogisticRegression()), "own LogisticRegression"),
        (ro.CutoffROC([0.1], kernel=laplacian_kernel), "your own function"),
    ],
)
def test_a_users_code_is_not_saved_and_the_old_file_stays(estimator, reason, tmp_path):
    RULE.save(tmp_path / "rule.json")
    with pytest.raises(ro.InputError, match=reason):
        estimator.fit(X, ILL).rules_[0].save(tmp_path / "rule.json")
    assert repr(ro.load_rule(tmp_path / "rule.json")) == repr(RULE)


def test_a_write_that_fails_leaves_nothing(tmp_path, monkeypatch):
    def fail(document, file, **_):
        file.write("{")
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(json, "dump", fail)
    with pytest.raises(OSError, match=r"No space.*rule\.json"):
        RULE.save(tmp_path / "rule.json")
    assert not list(tmp_path.iterdir())


def places(node):
    for key in node if isinstance(node, dict) else range(len(node)):
        yield node, key
        if isinstance(node[key], dict | list):
            yield from places(node[key])


def test_any_damage_is_one_of_our_errors(tmp_path):
    path = tmp_path / "rule.json"
    ro.TwoStageClassifier([0], **STAGES).fit(X, ILL).rule_.save(path)
    text, document = path.read_text(), json.loads(path.read_text())
    for damaged in ("", text[:-9], "[1]", "[" * 10**5, text.replace("0.2", "0.3")):
        path.write_text(damaged)
        with pytest.raises(ro.RuleFileError):
            ro.load_rule(path)
    del document["checksum"]
    refused = 0
    for node, key in list(places(document["rule"])):
        kept = node[key]
        for node[key] in ("os.system", None, [[1], 2], {}, -7):
            path.write_text(json.dumps(document))
            try:
                ro.load_rule(path).decide(X[:5])
            except ro.InputError:
                refused += 1
        node[key] = kept
    assert refused > 400


def test_a_newer_version_says_so_and_a_new_layout_is_no_damage(tmp_path):
    RULE.save(path := tmp_path / "rule.json")
    document = json.loads(path.read_text())
    path.write_text(json.dumps(document, sort_keys=True, ensure_ascii=False), "utf-16")
    assert repr(ro.load_rule(path)) == repr(RULE)
    path.write_text(json.dumps(document | {"version": 99}))
    with pytest.raises(ro.RuleFileError, match=r"version 99.*newer.*Upgrade"):
        ro.load_rule(path)


def test_the_manual_names_every_field_of_the_format():
    from roc_opt.features.terms import Term
    from roc_opt.rules import json_format
    from roc_opt.rules.scores import Score

    page = (Path(__file__).parents[1] / "docs" / "rule-format.md").read_text("utf-8")
    kinds = [c for b in (ro.Rule, Score, Term) for c in json_format._family(b) if "kind" in vars(c)]
    words = {word for cls in kinds for word in (cls.kind, *json_format._saved(cls))}
    assert {word for word in words if f"`{word}`" not in page} == set()


def test_loading_and_scoring_import_nothing_heavy(tmp_path):
    ro.ConstrainedROC([0.1]).fit(np.eye(4), [0, 0, 1, 1]).rules_[0].save(tmp_path / "r.json")
    code = (
        "import sys, roc_opt as ro; ro.load_rule('r.json').decide([[1] * 4]); print(*sys.modules)"
    )
    run = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, cwd=tmp_path)
    heavy = {"cvxpy", "pyomo", "highspy", "numba", "scipy", "sklearn", "matplotlib"}
    assert set(run.stdout.split()) & (heavy | {"pandas"}) == {"pandas"}


def test_evaluate_says_when_the_fpr_is_clearly_too_high(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    old, ill = rows(2, 2000)  # Enough for the rule's FPR to be near its alpha.
    old.assign(y=np.where(ill, "ill", "well")).to_csv("old.csv", index=False)
    assert main(["curve", "old.csv", "--label", "y", "--positive", "ill", "--alphas", "0.1"]) == 0
    for drift in (0, 3e-4):
        new = X_NEW.assign(select=X_NEW["select"] + drift, y=np.where(ILL_NEW, "ill", "well"))
        new.to_csv("new.csv", index=False)
        capsys.readouterr()
        rule = "roc-opt-output/old-rule-0.1.json"
        assert main(["evaluate", rule, "new.csv", "--label", "y"]) == 0
        out = capsys.readouterr().out
        assert f"{np.mean(ro.load_rule(rule).decide(new)[~ILL_NEW] > 0):.4f}" in out
        assert ("clearly above" in out) == bool(drift)


def test_predict_keeps_the_users_cells_as_text(tmp_path):
    table = X.head(3).assign(score=["007", "=1+1", "-2.50"])
    by_command(RULE, table, tmp_path)
    calls = pd.read_csv(tmp_path / "calls.csv", dtype=str)
    assert list(calls)[-4:] == ["score (column)", "score", "decision", "prediction"]
    assert calls["score (column)"].tolist() == ["007", "'=1+1", "-2.50"]
    paths = [str(tmp_path / name) for name in ("rule.json", "new.csv")]
    assert main(["predict", *paths, "--output", paths[0], "--overwrite"]) == 2


@pytest.mark.parametrize(
    "column",
    [
        X["select"] > 1e-4,
        pd.Categorical(np.where(X["select"] > 1e-4, 2.0, 1e-5)),
        pd.Categorical(np.where(X["select"] > 1e-4, "01", "02")),
        X["site"] + "\N{NO-BREAK SPACE}",
        (X["select"] * 1e19).astype(np.int64) + 17 * 10**17 + 1,
    ],
)
def test_each_type_of_column_survives_a_file_and_a_database(column, tmp_path):
    table = X.iloc[:, :1].assign(c=column)
    rule = ro.CutoffROC([0.2]).fit(table, ILL).rules_[0]
    assert_array_equal(by_command(rule, table, tmp_path)["decision"], rule.decide(table))
    assert_array_equal(rule.decide(pd.read_csv(tmp_path / "new.csv")), rule.decide(table))
    assert_array_equal(by_sql(rule.to_sql(), table), rule.decide(table))


def test_a_rule_from_an_array_takes_no_index_and_no_first_row_for_a_header(tmp_path, capsys):
    table = X.iloc[:, :2]
    rule = ro.CutoffROC([0.2]).fit(table.to_numpy(), ILL).rules_[0]
    swapped = table.set_axis(["x0", "x1"], axis=1).iloc[:, ::-1]
    for each in (table, swapped):
        assert_array_equal(by_command(rule, each, tmp_path)["decision"], rule.decide(table))
    assert_array_equal(rule.decide(swapped), rule.decide(table))
    command = ["predict", str(tmp_path / "rule.json"), str(tmp_path / "new.csv")]
    for text in (table.iloc[:, :1].to_csv(), table.to_csv(index=False, header=False)):
        (tmp_path / "new.csv").write_text(text)
        assert main(command) == 1
        assert "'x0', 'x1'" in capsys.readouterr().err
