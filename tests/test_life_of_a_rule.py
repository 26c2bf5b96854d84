"""Risks, reasons, new cuts, validation and drift, against closed forms and scikit-learn."""

import json
import shlex

import numpy as np
import pandas as pd
import pytest
from contract import ESTIMATORS, by_command, by_sql, rows
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import expit, logit
from scipy.stats import binomtest
from sklearn import metrics
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression

import roc_opt as ro
from roc_opt import rates
from roc_opt.cli import main
from roc_opt.rates import fpr, tpr


def people(seed, size):
    """The last item is the true risk."""
    rng = np.random.default_rng(seed)
    X = pd.DataFrame({"age": rng.normal(60, 12, size).round(), "crp": rng.normal(5, 2, size)})
    X["site"] = rng.choice(["north", "south", "west"], size, p=[0.5, 0.3, 0.2])
    risk = expit(0.08 * X["age"] + 0.6 * X["crp"] + (X["site"] == "west") - 9)
    return X, (rng.random(size) < risk).to_numpy(), risk.to_numpy()


(X, Y, _), (NEW, Y_NEW, TRUE) = people(0, 6000), people(1, 4000)
RULE = ro.CutoffROC([0.1]).fit(X, Y).rules_[0]
BY_SITE = ro.CutoffROC([0.1], thresholds="each").fit(X, Y, segments="site").rules_[0]
MORE = {
    "fnr card": ro.PointScoreClassifier(0.1, guarantee="fnr"),
    "priced": ro.RateClassifier(maximize=tpr(value="age"), subject_to=fpr() <= 0.1),
}


@pytest.mark.parametrize("name", sorted({*ESTIMATORS, *MORE} - {"psi", "gaussian"}))
def test_every_rule_has_calibrated_risks(name):
    (train, y), (new, y_new) = (
        (people(0, 1500)[:2], (NEW, Y_NEW)) if name in MORE else (rows(0), rows(1, 2000))
    )
    rule = clone((ESTIMATORS | MORE)[name]).fit(train, y).rules_[0]
    risk = rule.risk(new)
    assert risk.mean() == pytest.approx(y_new.mean(), abs=0.06)
    assert metrics.brier_score_loss(y_new, risk) < 0.85 * y_new.var()
    assert not ro.validate(rule, new).drift["shifted"].any()


@pytest.mark.parametrize("rule", [RULE, BY_SITE])
def test_risks_are_the_true_ones_in_python_a_file_and_sql(rule, tmp_path):
    assert np.abs(rule.risk(NEW) - TRUE).mean() < 0.015
    moved = logit(rule.risk(NEW, prevalence=0.02)) - logit(rule.risk(NEW))
    assert_allclose(moved, logit(0.02) - logit(Y.mean()))
    written = by_command(rule, NEW, tmp_path, "--risk", "--reasons", "2")
    assert_allclose(written["risk"], rule.risk(NEW))
    assert_array_equal(written["reason 2"].fillna(""), rule.reasons(NEW)["reason 2"].fillna(""))
    assert_allclose(by_sql(rule.to_sql(output="risk"), NEW), rule.risk(NEW))


def test_a_rule_prints_odds_ratios_and_a_card_its_risks():
    assert float(repr(RULE).partition("one unit: age ")[2].partition(",")[0]) == pytest.approx(
        np.exp(0.08), 0.01
    )
    card = ro.PointScoreClassifier(0.1).fit(X, Y).rule_
    assert f"{card.cut}: {card.risk(NEW[card.scores(NEW) == card.cut])[0]:.1%}" in " ".join(
        repr(card).split()
    )


def test_an_older_file_says_that_it_has_no_risks_and_recut_adds_them(tmp_path):
    RULE.save(path := tmp_path / "rule.json")
    document = json.loads(path.read_text())
    for key in ("risks", "summaries", "stated", "in_sample", "cut_on"):
        del document["rule"][key]
    path.write_text(
        json.dumps({"format": document["format"], "version": 1, "rule": document["rule"]})
    )
    with pytest.raises(ro.InputError, match=r"no risks.*recut"):
        (old := ro.load_rule(path)).risk(NEW)
    assert np.abs(old.recut(NEW, Y_NEW).risk(NEW) - TRUE).mean() < 0.02


def test_reasons_are_the_terms_above_a_typical_row():
    row = pd.DataFrame({"age": [90, 40], "crp": [6.0, 1.0], "site": ["north", "north"]})
    found, slopes = RULE.reasons(row), RULE.score.terms()
    assert found.iloc[0, ::2].tolist()[:2] == ["age", "crp"]
    assert found["effect 1"][0] == pytest.approx(slopes["age"] * (90 - X["age"].median()), 0.03)
    assert found.iloc[1].isna().all()
    assert_allclose(BY_SITE.explain(NEW).sum(axis=1), BY_SITE.scores(NEW), atol=1e-9)


def test_a_new_cut_is_the_umbrella_rules_in_each_segment():
    scores, new = RULE.scores(NEW), RULE.recut(NEW, Y_NEW, 0.02, delta=0.05)
    given = ro.NeymanPearsonClassifier(0.02, 0.05, "precomputed").fit(scores, Y_NEW)
    assert_array_equal(new.decide(NEW), given.decide(scores))
    each = RULE.recut(NEW, Y_NEW, 0.05, segments="site")
    assert_allclose(
        NEW[~Y_NEW].assign(c=each.predict(NEW[~Y_NEW])).groupby("site")["c"].mean(),
        0.05,
        atol=0.004,
    )
    assert "guarantee" in repr(RULE.recut(NEW, Y_NEW, 0.05, 0.1, "site")).splitlines()[2]
    sensitive = RULE.recut(NEW, Y_NEW, 0.1, guarantee="fnr")
    assert sensitive.predict(NEW)[Y_NEW].mean() == pytest.approx(0.9, abs=0.003)
    with pytest.raises(ro.InputError, match="new rows"):
        RULE.recut(X, Y)


def test_the_rows_of_a_new_cut_cannot_validate_it(tmp_path):
    RULE.recut(NEW, Y_NEW, 0.05).save(path := tmp_path / "rule.json")
    for seen in ((NEW, Y_NEW), (X, Y)):
        for rule in (ro.load_rule(path), RULE.recut(NEW, Y_NEW, segments="site")):
            with pytest.raises(ro.InputError, match="needs new rows"):
                ro.validate(rule, *seen)


def test_the_same_new_rows_can_set_another_cut():
    again = RULE.recut(NEW, Y_NEW, 0.2).recut(NEW, Y_NEW, 0.05)
    assert again.threshold == RULE.recut(NEW, Y_NEW, 0.05).threshold


def test_a_new_cut_takes_weights_and_the_cap_of_a_model_in_rates():
    model = ro.RateClassifier(maximize=rates.tpr(), subject_to=[rates.fpr() <= 0.2]).fit(X, Y)
    weight = 1 + 9.0 * (model.scores(NEW) > 0)
    called = model.rule_.recut(NEW, Y_NEW, sample_weight=weight).predict(NEW)
    assert np.average(called[~Y_NEW], weights=weight[~Y_NEW]) == pytest.approx(0.2, abs=0.005)


def test_a_segments_own_cut_is_no_reason():
    one, each = RULE.recut(NEW, Y_NEW), RULE.recut(NEW, Y_NEW, segments="site")
    pd.testing.assert_frame_equal(one.reasons(NEW), each.reasons(NEW))


def test_a_score_that_points_the_wrong_way_has_risks_at_the_prevalence():
    assert RULE.recut(NEW, ~Y_NEW).risk(NEW).mean() == pytest.approx(1 - Y_NEW.mean(), abs=0.002)


@pytest.mark.parametrize("weighted", [False, True])
def test_the_figures_equal_scikit_learns(weighted):
    weight = np.random.default_rng(0).uniform(0.5, 2, len(NEW)) if weighted else None
    report, w = (
        ro.validate(RULE, NEW, Y_NEW, "site", sample_weight=weight),
        {"sample_weight": weight},
    )
    calls, scores, risk = RULE.predict(NEW), RULE.scores(NEW), RULE.risk(NEW)
    expected = {
        "sensitivity": metrics.recall_score(Y_NEW, calls, **w),
        "specificity": metrics.recall_score(~Y_NEW, ~calls, **w),
        "ppv": metrics.precision_score(Y_NEW, calls, **w),
        "npv": metrics.precision_score(~Y_NEW, ~calls, **w),
        "auc": metrics.roc_auc_score(Y_NEW, scores, **w),
        "average_precision": metrics.average_precision_score(Y_NEW, scores, **w),
        "lr_positive": metrics.class_likelihood_ratios(Y_NEW, calls, **w)[0],
    }
    assert_allclose(report.accuracy["estimate"][list(expected)], list(expected.values()))
    assert_array_equal(report.counts, metrics.confusion_matrix(Y_NEW, calls).T[::-1, ::-1])
    line = LogisticRegression(C=1e9, tol=1e-10).fit(logit(risk)[:, None], Y_NEW, weight)
    assert report.calibration.slope == pytest.approx(line.coef_.item(), 1e-4)
    assert report.calibration.brier == pytest.approx(metrics.brier_score_loss(Y_NEW, risk, **w))
    gains = (risk >= 0.2) * np.where(Y_NEW, 1, -0.25)
    assert report.net_benefit.loc[0.2, "risk"] == pytest.approx(np.average(gains, weights=weight))
    west = (NEW["site"] == "west").to_numpy()
    if not weighted:
        exact = binomtest(int(calls[west & Y_NEW].sum()), int(Y_NEW[west].sum())).proportion_ci()
        assert_allclose(report.segments.loc["west", ["sensitivity_low", "sensitivity_high"]], exact)


def test_a_limit_that_breaks_in_one_segment_is_named(tmp_path):
    report = ro.validate(RULE, NEW, Y_NEW, np.where(NEW["age"] > 75, "<b>old", "young"))
    assert report.limits["verdict"].droplevel(1).to_dict()["<b>old"] == "broken"
    assert "clearly broken in the segment <b>old" in repr(report)
    report.save(tmp_path / "report.html")
    assert "<b>old" not in (tmp_path / "report.html").read_text("utf-8")
    assert (tmp_path / "report-files" / "decision-curve.svg").exists()


@pytest.mark.parametrize(
    ("column", "change"),
    [
        ("crp", lambda values: 100 * values),
        ("age", lambda values: values + 6),
        ("site", lambda values: values.mask(values.index % 10 == 0, "east")),
        ("crp", lambda values: values.mask(values.index % 10 == 0)),
    ],
)
def test_drift_is_found_in_its_column_alone(column, change):
    drift = ro.validate(RULE, NEW[:1000].assign(**{column: change(NEW[column][:1000])})).drift
    assert drift["shifted"].drop("score").to_dict() == {name: name == column for name in X}


def test_the_commands(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    RULE.save("rule.json")
    NEW.assign(ill=Y_NEW).to_csv("later.csv", index=False)

    def run(line):
        assert main(shlex.split(line)) == 0
        return capsys.readouterr().out

    cut = ro.published_cut("crp", 7, labels=[False, True])
    expected = ro.validate(RULE, NEW, Y_NEW, "site", against=cut)
    assert repr(expected) in run(
        "validate rule.json later.csv --label ill --segments site --marker crp --cut 7"
    )
    assert expected.comparison.loc["auc", "other"] == pytest.approx(
        metrics.roc_auc_score(Y_NEW, NEW["crp"])
    )
    assert "No column has drifted" in run("validate rule.json later.csv --overwrite")
    assert not (tmp_path / "roc-opt-output" / "later-validation-files" / "counts.csv").exists()
    assert "Specificity" in run("validate later.csv --label ill --marker crp --cut 7 --overwrite")
    run("recut rule.json later.csv --label ill --alpha .02 --delta .1 --segments site --output new")
    assert_array_equal(
        ro.load_rule("new").decide(X), RULE.recut(NEW, Y_NEW, 0.02, 0.1, "site").decide(X)
    )
