"""Additive and pairwise rules, against the functions that made their data."""

import sqlite3
import subprocess
import sys

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from scipy.interpolate import RegularGridInterpolator
from scipy.special import expit
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from typer.testing import CliRunner

import roc_opt as ro
from roc_opt.cli.app import app
from roc_opt.data.header import Header
from roc_opt.errors import InputError
from roc_opt.estimators.additive import learning
from roc_opt.features.tables import Curve, Pair


def clinic(rows, seed=0):
    """A bent, a straight and a useless column, a category, blanks that tell, and one pair."""
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.normal(size=(rows, 4)), columns=["bent", "straight", "useless", "dose"])
    X["ward"] = rng.choice(["a", "b", "o'c"], rows)
    blank = rng.random(rows) < 0.1
    odds = X.bent**2 - 2 + X.straight * ~blank + 1.5 * blank + (X.ward == "b") * (1 + 2 * X.dose)
    X.loc[blank, "straight"] = np.nan
    return X, (rng.random(rows) < expit(odds)).to_numpy(), odds.to_numpy()


def tables_of(rule):
    titles = rule.header.titles
    return {term.title(titles): (term, values) for term, values in rule.score.tables()}


@pytest.fixture(scope="module")
def fitted():
    return ro.ConstrainedROC([0.05, 0.2], kernel="pairwise").fit(*clinic(4000)[:2])


@pytest.fixture(scope="module")
def ugly_rows():
    X = clinic(300, 1)[0]
    X.loc[:9, "bent"], X.loc[5:14, "ward"], X.loc[15:20, "ward"] = np.nan, None, "new"
    X.loc[18:25, "dose"], X.loc[26:30, "dose"], X.loc[31:35, "bent"] = np.nan, 1e9, -1e9
    X["dose"] = X.dose.astype(object).mask(X.index == 50, "<0.5")
    return X


def test_the_true_log_odds_are_found(fitted):
    X, y, odds = clinic(20_000, 1)
    assert roc_auc_score(y, fitted.scores(X)[:, 0]) > roc_auc_score(y, odds) - 0.005
    np.testing.assert_allclose(fitted.evaluate(X, y).fpr, [0.05, 0.2], rtol=0.2)
    tables = tables_of(fitted.rules_[0])
    assert [name for name in tables if "×" in name] == ["dose × ward"]
    assert next(iter(tables)) == "bent"


def test_a_straight_column_is_straight_and_a_useless_one_flat():
    straight, flat = [], []
    for seed in range(6):
        model = ro.LikelihoodRatio(kernel="additive").fit(*clinic(3000, seed)[:2])
        probe = pd.DataFrame({name: np.linspace(-2, 2, 21) for name in model.feature_names_in_})
        parts = model.rule_.explain(probe.assign(ward="a"))
        line = np.polyval(np.polyfit(probe.straight, parts.straight, 1), probe.straight)
        straight.append(np.abs(parts.straight - line).max())
        flat.append(np.ptp(parts.get("useless", 0.0)))
    assert np.median(straight) < 1e-9
    assert np.median(flat) == 0
    assert max(straight + flat) < 0.5


def test_noise_gets_no_pairs():
    for seed in range(10):
        rng = np.random.default_rng(seed)
        X, y = rng.normal(size=(500, 8)), rng.random(500) < 0.3
        terms = ro.LikelihoodRatio(kernel="pairwise").fit(X, y).rule_.score.column_terms
        assert not any(isinstance(term, Pair) for term in terms)


def test_raw_skewed_markers_do_as_well_as_their_logarithms():
    rng, gaps = np.random.default_rng(0), []
    for _ in range(8):
        y = rng.random(4300) < 0.4
        logs = rng.normal(size=(4300, 4)) + np.outer(y, [1, 0.8, 0.5, 0])
        ours = ro.LikelihoodRatio(kernel="additive").fit(np.exp(logs[:300]), y[:300])
        peer = LogisticRegression().fit(logs[:300], y[:300])
        scores = ours.scores(np.exp(logs[300:])), peer.decision_function(logs[300:])
        gaps.append(np.subtract(*(roc_auc_score(y[300:], each) for each in scores)))
    assert np.mean(gaps) > -0.008


def test_the_constrained_step_gains_where_curves_alone_are_wrong():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(24_000, 2))
    y = rng.random(len(X)) < expit(3 * X[:, 0] * X[:, 1] + X.sum(axis=1) - 1)
    ours = ro.ConstrainedROC([0.05], kernel="additive").fit(X[:4000], y[:4000])
    plain = ro.LikelihoodRatio(kernel="additive").fit(X[:4000], y[:4000])
    X, y = X[4000:], y[4000:]
    tpr = [
        np.mean(scores[y] > np.quantile(scores[~y], 0.95))
        for scores in (ours.scores(X)[:, 0], plain.scores(X))
    ]
    assert ours.loss_ == "sigmoid"
    assert tpr[0] > tpr[1] + 0.005


def test_a_pair_is_read_as_scipy_interpolates_it():
    rng = np.random.default_rng(0)
    down, across = np.array([0.0, 1, 4]), np.array([-1.0, 0, 2, 3])
    grid, X = rng.normal(size=(4, 5)), rng.uniform(-2, 5, (200, 2))
    features = Pair(0, Curve(0, down), Curve(1, across)).encode(Header(2).columns(X, [0, 1]))
    peer = RegularGridInterpolator((down, across), grid[:-1, :-1])
    np.testing.assert_allclose(features @ grid.ravel(), peer(X.clip([0, -1], [4, 3])))


def test_sql_json_and_the_explanation_agree_with_the_rule(fitted, ugly_rows, tmp_path):
    rule, database = fitted.rules_[1], sqlite3.connect(":memory:")
    ugly_rows.to_sql("cases", database)
    found = database.execute(
        f"SELECT {rule.to_sql(output='score')}, {rule.to_sql()} FROM cases"
    ).fetchall()
    database.close()
    np.testing.assert_allclose(
        np.transpose(found), [rule.scores(ugly_rows), rule.decide(ugly_rows)]
    )
    rule.save(tmp_path / "rule.json")
    same = ro.load_rule(tmp_path / "rule.json")
    assert (same.scores(ugly_rows) == rule.scores(ugly_rows)).all()
    assert repr(same) == repr(rule)
    parts = rule.explain(ugly_rows)
    np.testing.assert_allclose(parts.sum(axis=1), rule.scores(ugly_rows))
    assert not parts.bent[:10].any(), "training had no blank here"
    assert not parts.ward[5:21].any()
    pd.testing.assert_frame_equal(rule.explain(ugly_rows.iloc[40]), parts.iloc[[40]])


def test_a_saved_rule_needs_neither_scipy_nor_scikit_learn(fitted, tmp_path):
    fitted.rules_[0].save(tmp_path / "rule.json")
    code = (
        "import sys, roc_opt; rule = roc_opt.load_rule('rule.json'); repr(rule);"
        "rule.scores([[0.0, 1.0, 2.0, 3.0, 'a']]); assert not {'scipy', 'sklearn'} & {*sys.modules}"
    )
    assert subprocess.run([sys.executable, "-c", code], cwd=tmp_path, check=False).returncode == 0


def test_the_printed_table_gives_the_score():
    X, y, _ = clinic(300)
    rule = ro.LikelihoodRatio(kernel="additive").fit(X[["bent"]], y).rule_
    lines = [line.removesuffix("\\").split() for line in repr(rule).splitlines() if line]
    knots, values, intercept = (
        [float(cell) for line in lines if line[0] == head for cell in line[1:]]
        for head in ("bent", "adds", "intercept")
    )
    by_hand = np.interp(X.bent, knots, values) + intercept
    np.testing.assert_allclose(by_hand, rule.scores(X), atol=2e-3)
    assert ((by_hand > 0) == (rule.decide(X) > 0)).all()


def test_the_plot_has_a_panel_for_each_table_by_importance(fitted):
    rule = fitted.rules_[0]
    titles = [panel.get_title("left") for panel in rule.plot().figure.axes]
    spreads = rule.explain(clinic(4000)[0]).drop(columns="intercept").std()
    assert titles == list(spreads.sort_values(ascending=False).index)
    own = plt.subplots()[1]
    assert len(rule.plot(own).child_axes) == len(titles)
    plt.close("all")


@pytest.mark.parametrize(
    "model",
    [
        ro.ConstrainedROC([0.1], kernel="pairwise"),
        ro.CutoffROC([0.1], kernel="additive"),
        ro.LikelihoodRatio(kernel="pairwise"),
        ro.LikelihoodRatio(),
    ],
)
def test_monotone_curves_hold_against_the_data(model):
    X, y, _ = clinic(600)
    X = X.fillna(0.0)
    model.set_params(monotone={"bent": +1, "dose": -1}).fit(X, y)
    for name, sign in (("bent", 1), ("dose", -1)):
        for case in range(5):
            probe = X.iloc[[case] * 50].assign(**{name: np.linspace(-4, 4, 50)})
            assert (sign * np.diff(model.rules_[0].scores(probe)) >= -1e-12).all()
    assert roc_auc_score(y, model.rules_[0].scores(X)) > 0.65


@pytest.mark.parametrize(
    "model",
    [
        ro.WeightedROC([0.5]),
        ro.ConstrainedROC([0.1], "psi", penalty=ro.Penalty(l2=1e-3), solver="cvxpy:clarabel"),
        ro.ConstrainedPrecisionRecall([0.7], "sample"),
        ro.NeymanPearsonClassifier(alpha=0.1),
        ro.NeutralZoneClassifier(max_fpr=0.1, max_fnr=0.1),
        ro.TwoStageClassifier(["bent"], first_max_fpr=0.1, first_max_fnr=0.1, prevalence="sample"),
    ],
)
def test_every_method_finds_what_a_linear_rule_cannot(model):
    X, y, _ = clinic(3500)
    X = X[["bent", "useless"]]
    rule = model.set_params(kernel="additive").fit(X[:500], y[:500]).rules_[0]
    assert roc_auc_score(y[500:], rule.scores(X[500:])) > 0.65
    assert "bent" in repr(rule)


def test_problems_hold_the_explicit_model():
    X, y, _ = clinic(300)
    model = ro.CutoffROC([0.1], kernel="additive", penalty=ro.Penalty(l2=1e-3)).fit(X, y)
    again = model.problems_[0].solve(solver="cvxpy:clarabel")
    scores = model.problems_[0].statement.scores(again.point)
    assert np.ptp(scores - model.scores(X)[:, 0]) < 1e-3


def test_rows_of_no_weight_have_no_influence():
    X, y, _ = clinic(500)
    odd = X.assign(bent=50.0, ward="z")[:40]
    weight = np.r_[np.ones(500), np.zeros(40)]
    model = ro.ConstrainedROC([0.1], kernel="pairwise")
    alone = model.fit(X, y).scores(X)
    both = model.fit(pd.concat([X, odd], ignore_index=True), np.r_[y, y[:40]], weight).scores(X)
    np.testing.assert_allclose(both, alone, atol=1e-9)


def test_rows_past_the_thinned_ones_still_count(monkeypatch):
    X, y, odds = clinic(24_000)
    monkeypatch.setattr(learning, "MOST_ROWS", 2000)
    monkeypatch.setattr(learning, "MOST_CELLS", 8 * len(y))
    many, few = (ro.LikelihoodRatio(kernel="pairwise").fit(X[:n], y[:n]) for n in (24_000, 2000))
    errors = [
        np.median(np.abs(e - np.median(e))) for e in (many.scores(X) - odds, few.scores(X) - odds)
    ]
    assert errors[0] < 0.6 * errors[1]


def test_ugly_columns_do_no_harm():
    X, y, _ = clinic(3000)
    X = X.assign(
        leak=np.where(y, 1.0, np.nan),
        constant=1.0,
        empty=np.nan,
        copy=X.bent,
        huge=X.useless * 1e300,
        one="x",
    )
    X["rare"], X["tiny"] = np.arange(len(X)) == 3, 1e9 + 1e-6 * X.useless
    X.loc[::40, "dose"] = 999_999.0
    model = ro.ConstrainedROC([0.1], kernel="pairwise").fit(X[:1000], y[:1000])
    assert roc_auc_score(y[1000:], model.scores(X[1000:])[:, 0]) > 0.82
    assert not {"leak", "constant", "empty", "one"} & {*model.rules_[0].columns}


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (ro.ConstrainedROC(kernel="additive", bounds=(0, None)), "bounds"),
        (ro.ConstrainedROC(kernel="additive", standardize=False), "standardize"),
        (ro.ConstrainedROC(kernel="additive", monotone={"ward": 1}), "categories"),
        (ro.ConstrainedROC(kernel="additive", monotone={"age": 1}), "age"),
        (ro.LikelihoodRatio(kernel="rbf"), "pairwise"),
    ],
)
def test_what_cannot_work_is_refused(model, message):
    with pytest.raises(InputError, match=message):
        model.fit(*clinic(100)[:2])


def test_repeated_visits_do_not_pass_for_evidence():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(3200, 8))
    y = rng.random(3200) < expit(X[:, 0])
    patient = np.repeat(np.arange(200), 5)
    visits = X[patient] + 0.05 * rng.normal(size=(1000, 8))
    model = ro.ConstrainedROC([0.2], kernel="pairwise").fit(visits, y[patient], groups=patient)
    assert roc_auc_score(y, model.scores(X)[:, 0]) > roc_auc_score(y, X[:, 0]) - 0.04


def test_a_sum_of_scores_has_one_table_for_each_column():
    X, y, _ = clinic(1500)
    X.loc[X.bent.abs() < 0.3, "dose"] = np.nan
    bounds = {"first_max_fpr": 0.1, "first_max_fnr": 0.3, "prevalence": "sample"}
    model = ro.TwoStageClassifier(["bent", "ward"], ["dose"], kernel="additive", **bounds)
    second = model.fit(X, y).rule_.second
    np.testing.assert_allclose(second.explain(X).sum(axis=1), second.scores(X))
    assert len(second.plot().figure.axes) == len(second.columns)
    plt.close("all")


def test_the_check_advises_curves_for_raw_skewed_markers():
    rng = np.random.default_rng(0)
    y = rng.random(1500) < 0.4
    logs = rng.normal(size=(1500, 4)) + 0.8 * y[:, None]
    raw, right = (ro.check_misspecification(X, y) for X in (np.exp(2 * logs), logs))
    assert raw.misspecified
    assert 'kernel="additive"' in raw.verdict
    assert raw.richer["additive"].difference > 0.05
    assert right.advised_kernel is None


def test_the_command_line_fits_and_applies_tables(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    X, y, _ = clinic(600)
    X = X.drop(columns="straight")
    X.assign(ill=y.astype(int)).to_csv("ward.csv", index=False)
    fit = "curve ward.csv --label ill --kernel pairwise --alphas 0.1 --output ."
    assert "a value from each table" in CliRunner().invoke(app, fit).output
    CliRunner().invoke(app, "predict ward-rule-0.1.json ward.csv --output calls.csv")
    rule = ro.load_rule("ward-rule-0.1.json")
    np.testing.assert_allclose(pd.read_csv("calls.csv")["score"], rule.scores(X), atol=1e-5)


def test_curves_that_are_all_held_flat_are_exactly_flat():
    X = np.random.default_rng(0).normal(size=(200, 2))
    model = ro.ConstrainedROC([0.1, 1], kernel="additive", monotone={0: -1, 1: -1})
    some, every = model.fit(X, X.sum(axis=1) > 0).rules_
    assert "adds  " not in repr(some)
    assert not some.scores(X).any()
    assert (every.decide(X) > 0).all()
