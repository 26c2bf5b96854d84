"""Blanks, detection limits, rare categories and several labels, from the fit to the database."""

import re

import numpy as np
import pandas as pd
import pytest
from contract import ESTIMATORS, KERNELS, STAGES, ZONE, by_command, by_sql, rows
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.metrics import roc_auc_score
from sklearn.pipeline import make_pipeline

import roc_opt as ro
from roc_opt.data.dataset import Dataset
from roc_opt.features.encoding import Encoding

MARKER = 'a "b"'
ILL = ["colon", "lung"]


def ugly(seed, size=400):
    rng, (table, ill) = np.random.default_rng(seed), rows(seed, size)
    marker = table[MARKER].astype(object).mask(table[MARKER] < 42, "<42")
    site = table["site"].mask(rng.random(size) < 0.06, [f"w{seed}{k % 40}" for k in range(size)])
    table = table.assign(**{MARKER: marker}, site=site)
    blank = rng.random(table.shape) < 0.1 + 0.1 * ill[:, None]
    return table.mask(blank), np.where(ill, rng.choice(ILL, size), "well"), ill


(X, Y, POSITIVE), (X_NEW, Y_NEW, POSITIVE_NEW) = ugly(0), ugly(1)


@pytest.mark.parametrize("name", ESTIMATORS)
def test_python_the_file_sql_and_the_command_agree(name, tmp_path):
    model = clone(ESTIMATORS[name]).set_params(pos_label=ILL)
    model = (model.set_params(max_fpr=None) if name == "stages" else model).fit(X, Y)
    rule = model.rules_[-1]
    decisions = rule.decide(X_NEW)
    assert np.mean(decisions[POSITIVE_NEW]) > np.mean(decisions[~POSITIVE_NEW]) + 0.4
    assert_array_equal(by_command(rule, X_NEW, tmp_path)["decision"], decisions)
    loaded = ro.load_rule(tmp_path / "rule.json")
    assert_array_equal(loaded.decide(X_NEW), decisions)
    assert repr(loaded.evaluate(X_NEW, Y_NEW)) == repr(rule.evaluate(X_NEW, Y_NEW))
    assert repr(loaded) == repr(rule)
    assert "blank" in repr(rule)
    assert "positive ('colon or lung')" in repr(rule)
    if name not in KERNELS:
        assert_array_equal(by_sql(loaded.to_sql(), X_NEW), decisions)


def by_hand(text, table):
    """The scores that a person would work out from a printed table of terms."""
    terms = dict(re.findall(r"^ *(\S.*?)  +(-?[\d.]+(?:e[-+]\d+)?)$", text, re.M))
    fills = re.search(r"A blank counts as (.*?)(, and also.*)?\.$", text, re.M)[1]
    fills = {name: float(value) for value, name in (f.split(" in ") for f in fills.split(", "))}
    site = table["site"].map(lambda each: f"site={each}", na_action="ignore")
    named = site.isin([*terms, "site=" + re.search(r'In site, "(.*?)" is the baseline', text)[1]])
    site = site.where(named | site.isna(), "site=(other)").fillna("site is blank")
    scores = float(terms["intercept"]) + site.map(terms).astype(float).fillna(0)
    for name, fill in fills.items():
        values = pd.to_numeric(table[name].replace("<42", 42))
        scores += float(terms[name]) * values.fillna(fill)
        scores += float(terms.get(f"{name} is blank", 0)) * values.isna()
    return scores


def test_the_printed_rule_can_be_worked_out_by_hand():
    rule = ro.NeymanPearsonClassifier(0.1).fit(X, POSITIVE).rule_
    assert_allclose(by_hand(repr(rule), X_NEW), rule.scores(X_NEW), atol=0.05)


def test_stage_two_prints_as_one_table_and_fills_only_stage_one():
    model = ro.TwoStageClassifier([MARKER, "site"], **STAGES, estimator="logistic")
    rule = model.fit(*ugly(2, 900)[::2]).rule_
    lacking = X_NEW["select"].isna()
    assert_array_equal(rule.decide(X_NEW) == 0, rule.refer(X_NEW) & lacking)
    assert "in select" not in repr(rule)
    measured = X_NEW[~lacking]
    assert_allclose(by_hand(repr(rule.second), measured), rule.second.scores(measured), atol=0.01)


@pytest.mark.parametrize("model", ["logistic", "gaussian_unequal", "isotonic", "auto"])
def test_one_marker_with_blanks_is_still_cut_in_its_units(model):
    table = X[["select"]].set_axis(["m"], axis=1) * 1e4
    rule = ro.NeutralZoneClassifier(**ZONE, estimator=model).fit(table, POSITIVE).rule_
    grid = pd.DataFrame({"m": [np.nan, *np.arange(-500, 800) / 100]})
    fill = re.search(r"A blank counts as (\S+) in m", repr(rule))
    values, printed = grid["m"].fillna(float(fill[1]) if fill else np.nan), np.full(len(grid), 9)
    for call, test in re.findall(r"^(positive|negative|undecided).* if (.*)", repr(rule), re.M):
        test = test.replace("≥", ">=").replace("≤", "<=").replace("is blank", "!= m")
        printed[[eval(test, {"m": m}) for m in values]] = {"p": 1, "n": -1, "u": 0}[call[0]]
    assert_array_equal(printed, rule.decide(grid))
    assert_array_equal(by_sql(rule.to_sql(), grid), rule.decide(grid))


def test_what_training_lacked_counts_as_the_usual_value():
    table, ill = rows(0, 401)
    rule = ro.CutoffROC([0.1]).fit(table, ill).rules_[0]
    median, usual = table[MARKER].median(), table["site"].mode()[0]
    assert f"{median:g} in {MARKER}" in repr(rule)
    assert f"and a blank as {usual!r}" in repr(rule)
    expected = rule.scores(table.assign(**{MARKER: median}, site=usual))
    for site in (None, "Oslo"):
        assert_allclose(rule.scores(table.assign(**{MARKER: np.nan}, site=site)), expected)


def test_sql_reads_numbers_as_python_does():
    table = pd.DataFrame({"x": np.linspace(0, 9000, 40)})
    rule = ro.CutoffROC([0]).fit(table, table["x"] > 3000).rules_[0]
    cells = pd.DataFrame(
        {"x": ["<1", " >= 4e3", "*5000", "≤-2", "5,902.4", "1,000,000", " ", "nan"]}
    )
    assert by_sql(rule.to_sql(), cells) == list(rule.decide(cells)) == [-1, 1, 1, -1, 1, 1, 1, 1]
    assert by_sql(rule.to_sql(), pd.DataFrame({"x": ["<", "<LOD", "1,5", "1,234"]})) == [None] * 4


def test_only_the_rows_of_a_fit_decide_its_terms():
    table = pd.DataFrame({"x": np.r_[np.ones(50), [9.5] * 60, [np.nan] * 10]})
    table["c"] = ["a", "b"] * 25 + ["c"] * 60 + [None] * 10
    first = np.arange(120) < 50
    whole = Dataset.read(table, np.arange(120) % 2)
    assert Encoding.of(whole).names == ["x", "x is blank", "c=b", "c=c", "c is blank"]
    assert Encoding.of(whole).terms[0].fill == 9.5
    for data in (whole.take(first), Dataset.read(table, whole.positive, 1.0 * first)):
        assert (Encoding.of(data).names, Encoding.of(data).terms[0].fill) == (["x", "c=b"], 1)


def test_counts_equal_repeated_rows():
    counts = np.arange(len(X)) % 3
    tables = Dataset.read(X, POSITIVE, counts=counts), Dataset.read(X, POSITIVE)
    counted, repeated = tables[0], tables[1].take(np.repeat(np.arange(len(X)), counts))
    assert_array_equal(Encoding.of(counted)(X_NEW), Encoding.of(repeated)(X_NEW))


def test_many_categories_are_pooled_and_an_unseen_one_joins_them():
    rng = np.random.default_rng(0)
    town = np.where(rng.random(4000) < 0.1, 0, rng.integers(1, 400, 4000))
    town[:40] = 400
    table = pd.DataFrame({"x": rng.normal(size=4000), "town": [f"t{k}" for k in town]})
    model = ro.CutoffROC([0.1]).fit(table, (table["x"] + rng.normal(size=4000) > 1) | (town == 400))
    assert model.feature_names_[-2:] == ["town=t400", "town=(other)"]
    assert len(model.feature_names_) < 6
    new = pd.DataFrame({"x": 0.0, "town": ["t7", "Atlantis", "t0"]})
    rare, unseen, common = model.scores(new)[:, 0]
    assert rare == unseen != common
    assert "2 of a category rare or unseen" in model.rules_[0].notes(new)[0]


def test_the_notes_name_what_a_table_holds():
    table, ill = rows(0)
    rng = np.random.default_rng(5)
    assert ro.CutoffROC([0.1]).fit(table, ill).notes_ == []
    table = table.assign(
        extra=np.where(ill & (rng.random(400) < 0.5), np.nan, rng.random(400)),
        stage=np.where(ill, rng.choice(["I", "II"], 400), None),
        sex=["female.", *rng.choice(["female", "male"], 399)],
        treated=ill ^ (np.arange(400) < 3),
        income=np.where(np.arange(400) < 2, 99999999, rng.normal(size=400)),
        age=np.where(rng.random(400) < 0.3, 999, rng.integers(20, 80, 400)),
        il6=["<0.5" if value < 0.5 else value for value in rng.random(400)],
    )
    model = ro.CutoffROC([0.1]).fit(table, ill)
    notes = "\n".join(model.notes_)
    for part in (
        "go with the label in 'extra'",
        "'stage' is left out",
        "occur once, which may be slips: 'female.'",
        "'treated' all but gives the label away",
        "holds 99999999 at index 0 and 1",
        "'age' holds 999",
        f"({(table['il6'][ill] == '<0.5').sum()} positive and",
    ):
        assert part in notes
    assert "stage" not in model.rules_[0].columns


def test_bounds_skip_the_terms_for_blanks():
    table = X[["select"]].mask(~POSITIVE[:, None] & (np.arange(400) % 2 == 0)[:, None])
    model = ro.CutoffROC([0.1], bounds={"select": (0, None)}).fit(table, POSITIVE)
    assert model.coef_[0, 0] > 0 > model.coef_[0, 1]


def test_several_labels_pass_through_scorers_folds_and_pipelines():
    named, plain = ro.CutoffROC([0.1], pos_label=ILL), ro.CutoffROC([0.1])
    expected = ro.tpr_scorer(0.1)(plain.fit(X, POSITIVE), X_NEW, POSITIVE_NEW)
    assert ro.tpr_scorer(0.1)(named.fit(X, Y), X_NEW, Y_NEW) == expected
    folds = [(np.arange(200), np.arange(200, 400))]
    curve = ro.cross_validated_curve(make_pipeline("passthrough", named), X, Y, folds)
    assert curve.tpr == ro.cross_validated_curve(plain, X, POSITIVE, folds).tpr
    ratio = ro.LikelihoodRatio(pos_label=ILL).fit(X, Y)
    assert ratio.score(X, Y) == np.mean((ratio.predict(X) != "well") == POSITIVE)


def test_the_guarantee_holds_when_blanks_tie_many_rows():
    def draw(size, seed):
        rng, ill = np.random.default_rng(seed), np.arange(size) % 2 == 1
        return np.where(rng.random(size) < 0.04 + 0.4 * ill, np.nan, rng.normal(ill))[:, None], ill

    new, ill = draw(40_000, 999)
    model = ro.NeymanPearsonClassifier(0.1, delta=0.1, estimator=ro.LikelihoodRatio("logistic"))
    rates = [np.mean(model.fit(*draw(400, seed)).decide(new[~ill]) > 0) for seed in range(60)]
    assert np.mean(np.greater(rates, 0.1)) <= 0.18
    assert np.mean(rates) > 0.02


def test_ordered_categories_are_a_score():
    order = ["low", "medium", "high"]
    ranks = np.random.default_rng(0).integers(0, 2, 400) + POSITIVE
    grades = pd.Series(pd.Categorical.from_codes(ranks, order, ordered=True))
    assert ro.roc_curve(POSITIVE, grades).auc() == pytest.approx(roc_auc_score(POSITIVE, ranks))
    for scores in (grades.cat.as_unordered(), grades.mask(ranks == 0)):
        with pytest.raises(ro.InputError):
            ro.roc_curve(POSITIVE, scores)


def test_a_count_is_no_detection_limit():
    with pytest.raises(ro.InputError, match="'<5'"):
        ro.roc_curve([0, 1], [1, 2], counts=["<5", "9"])
