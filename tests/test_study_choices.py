"""What a study makes of lucky markers, close contests, copies, repeated people and grey zones."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import ndtr
from scipy.stats import binomtest, fisher_exact, mannwhitneyu

import roc_opt as ro
from roc_opt.cli.app import Classes, Selection
from roc_opt.cli.columns import select
from roc_opt.cli.opening import TableFile
from roc_opt.cli.study import claim_files, write_study
from roc_opt.data.dataset import Dataset
from roc_opt.plots.study import _tables
from roc_opt.studies import sheets, tables, wording
from roc_opt.studies.aim import Aim
from roc_opt.studies.best_marker import best_marker
from roc_opt.studies.kinds import LOGISTIC, MARKER
from roc_opt.studies.markers import marker_table
from roc_opt.studies.verdict import fisher, mann_whitney
from roc_opt.version import __version__

AIM = Aim("specificity", 0.95)


@pytest.fixture(autouse=True)
def two_kinds(monkeypatch):
    monkeypatch.setattr("roc_opt.studies.run.KINDS", (MARKER, LOGISTIC))


def test_the_best_of_many_like_markers_keeps_near_its_specificity():
    rng, y, reached = np.random.default_rng(0), np.arange(120) % 2, []
    for _ in range(60):
        X = rng.normal(size=(120, 25)) + 0.7 * y[:, None]
        reached.append(ndtr(best_marker(Dataset.read(X, y), AIM).threshold))
    assert 0.93 < np.mean(reached) < 0.96


def test_a_marker_without_rivals_pays_nothing_for_luck():
    y = np.arange(400) % 2
    X = np.random.default_rng(0).normal(size=(400, 5)) + np.outer(y, [0, 0, -2, 0, 0])
    called = best_marker(Dataset.read(X, y), AIM).decide(X) > 0
    assert called[y == 0].sum() == 10  # The 10th highest of 200 is passed by 10 / 201.


def test_a_panel_of_three_equal_markers_is_preferred_to_one_of_them():
    rng, y = np.random.default_rng(0), np.arange(100) % 2
    tables = rng.normal(size=(15, 100, 3)) + 1.1 * y[:, None]
    chosen = [ro.study(X, y, specificity=0.95, repeats=1).recommended for X in tables]
    assert chosen.count(LOGISTIC) >= 14


def test_one_much_copied_row_leaves_intervals_narrow_and_a_tripled_table_gains_nothing():
    y = np.arange(2000) % 2
    X = np.random.default_rng(0).normal(size=(2000, 3)) + np.outer(y, [2, 0, 0])

    def width(rows):
        found = ro.study(X[rows], y[rows], specificity=0.95, repeats=1)
        return np.ptp(found.accuracy.loc["specificity", ["low", "high"]].to_numpy())

    every, easy = np.arange(2000), np.flatnonzero((y == 0) & (X[:, 0] < -1))[0]
    assert width(np.r_[every, [easy] * 40]) < 1.15 * width(every)
    assert width(np.tile(every, 3)) == pytest.approx(width(every))


@pytest.fixture
def one_sided():
    """High values rule in, but a third of the cases look healthy, so nothing rules out."""
    rng, y = np.random.default_rng(0), np.arange(600) % 2
    return pd.DataFrame({"x": rng.normal(size=600) + 4 * y * (np.arange(600) % 3 > 0)}), y


def test_a_grey_zone_may_have_one_end_and_is_saved_as_a_rule(one_sided, tmp_path):
    X, y = one_sided
    found = ro.study(X, y, specificity=0.8, prevalence=0.1, min_ppv=0.8, min_npv=0.999, repeats=1)
    assert "Rule in where x >" in found.grey_zone.sentence
    assert "no score that rules out" in found.grey_zone.sentence
    assert found.grey_zone.table.loc["npv"].isna().all()
    write_study(found, *claim_files(tmp_path / "a.csv", tmp_path, False))
    rule = ro.load_rule(tmp_path / "a-grey-zone-rule.json")
    called = rule.decide(X) > 0
    true, false = 0.1 * called[y == 1].mean(), 0.9 * called[y == 0].mean()
    assert true / (true + false) >= 0.8
    assert (rule.decide(X) == 0).mean() > 0.5
    assert (rule.predict(X) == found.rule.predict(X)).all()


def test_a_grey_zone_never_contradicts_the_rule(one_sided):
    X, y = one_sided
    found = ro.study(X, y, specificity=0.99, prevalence=0.1, repeats=1)
    assert ((found.grey_zone.rule.decide(X) > 0) == (found.rule.decide(X) > 0)).all()
    with pytest.raises(ro.InputError, match="needs a prevalence"):
        ro.study(X, y, specificity=0.9, min_ppv=0.8)


def test_a_zone_that_ends_at_a_panels_own_cut_prints_it_plainly():
    y = np.arange(400) % 2
    X = np.random.default_rng(0).normal(size=(400, 3)) + 1.3 * y[:, None]
    found = ro.study(X, y, specificity=0.98, prevalence=0.1, repeats=1)
    assert "Rule in where score ≥ 0. " in found.grey_zone.sentence


def test_a_long_name_stays_within_the_rules_figure():
    y = np.arange(200) % 2
    values = np.random.default_rng(0).normal(size=(200, 3)) * (1 + 2 * y[:, None])
    X = pd.DataFrame(values).add_prefix("Concentration measured on admission, sample ")
    figure = _tables(ro.CutoffROC([0.1], kernel="additive").fit(X, y).rules_[0])
    figure.draw_without_rendering()
    assert figure.get_tightbbox().x1 <= figure.get_figwidth()


def test_the_report_warns_of_a_leak_and_of_few_people_and_names_its_version():
    y = np.arange(120) % 2
    X = pd.DataFrame({"treated": np.where(y, "yes", "no")})
    found = ro.study(X, y, specificity=0.95, groups=np.arange(120) % 40, repeats=1, random_state=3)
    cautions = " ".join(wording.cautions(found))
    assert "treated alone all but gives the label away" in cautions
    assert "20 independent controls are too few" in cautions
    assert wording.rule_text(found).startswith("positive (1) if treated=yes\n")
    assert f"roc-opt {__version__}, with seed 3." in wording.methods(found)

    rates = pd.DataFrame({"estimate": {"sensitivity": 58.6 / 75, "specificity": 0.5}})
    sheet = sheets.count_sheet(tables.count_table(rates, 100, 75))
    assert list(sheet["Cases"]) == ["59", "16", "75"]


@pytest.mark.parametrize("aim", [AIM, Aim("sensitivity", 0.95)])
def test_a_sign_is_shown_at_its_only_cut(aim):
    y = np.repeat([0, 1], 100)
    X = pd.DataFrame({"fever": np.repeat([1.0, 0, 1, 0], [20, 80, 70, 30]), "same": 1.0})
    table = marker_table(Dataset.read(X, y), aim, np.ones(200))
    row = table.loc["fever"]
    assert row[["positive_if", "sensitivity", "specificity"]].tolist() == ["= 1", 0.7, 0.8]
    exact = binomtest(round(100 * row[aim.sought]), 100).proportion_ci()
    assert row[[f"{aim.sought}_low", f"{aim.sought}_high"]].tolist() == pytest.approx(exact)
    assert table.loc["same", "direction"] == "constant"


@pytest.mark.parametrize(
    ("people", "drop", "groups"), [(30, None, 31), (30, ["patient_id"], 0), (90, None, 0)]
)
def test_an_identifier_that_repeats_makes_groups(people, drop, groups, tmp_path):
    ids = ["", *(f"P{k % people}" for k in range(1, 90))]
    table = pd.DataFrame({"patient_id": ids, "x": np.sin(np.arange(90)), "y": np.arange(90) % 2})
    table.to_csv(file := tmp_path / "a.csv", index=False)
    data, notes, _ = select(TableFile(file), Classes("y"), Selection(drop=drop))
    assert (0 if data.groups is None else len(set(data.groups))) == groups
    assert sum("one person's" in note for note in notes) == bool(groups)


def test_a_tied_marker_has_an_interval_that_holds_its_own_cut():
    y = np.arange(600) < 140
    late = np.r_[np.repeat([3.0, 2, 0], [11, 50, 79]), np.repeat([3.0, 2, 0], [14, 90, 356])]
    row = marker_table(Dataset.read(late[:, None], y), Aim.read(0.9, None), np.ones(600)).iloc[0]
    assert row["sensitivity"] == 11 / 140
    assert row["sensitivity_low"] == pytest.approx(binomtest(11, 140).proportion_ci().low)


@pytest.mark.parametrize("samples", [1, 4])
def test_noise_seldom_gets_a_rule(samples):
    rng, person = np.random.default_rng(0), np.arange(40).repeat(samples)
    tables = rng.normal(size=(25, 40, 3))[:, person] + rng.normal(0, 0.2, (25, len(person), 3))
    studies = [ro.study(X, person % 2, specificity=0.8, groups=person, repeats=1) for X in tables]
    assert sum(each.rule is not None for each in studies) <= 2


@pytest.mark.parametrize(("cases", "controls"), [(10, 10), (200, 11)])
def test_a_perfect_marker_is_recommended_and_the_headline_is_its_own(cases, controls):
    X = np.r_[np.linspace(20, 30, cases), np.linspace(1, 10, controls)][:, None]
    found = ro.study(X, X[:, 0] > 15, specificity=0.9, repeats=1)
    assert found.recommended == MARKER
    assert found.sensitivity == found.models["sensitivity"][MARKER] == 1


def test_the_tests_against_chance_equal_scipys():
    y = np.arange(60) < 20
    scores = np.random.default_rng(0).normal(0.8 * y).round(1)
    people = pd.DataFrame({"margin": scores - 1, "label": 1.0 * y})
    peer = mannwhitneyu(scores[y], scores[~y], use_continuity=False, method="asymptotic")
    assert 2 * ndtr(-mann_whitney([people])) == pytest.approx(peer.pvalue)
    peer = fisher_exact(pd.crosstab(y, scores > 1), "greater")
    assert ndtr(-fisher([people])) == pytest.approx(peer.pvalue)


def test_sites_that_differ_in_both_marker_and_prevalence_make_no_rule():
    site = np.arange(900) % 3
    rng = np.random.default_rng(0)
    X, y = rng.normal(2 * site[:, None], size=(900, 2)), rng.random(900) < 0.1 + 0.35 * site
    assert ro.study(X, y, specificity=0.9, sites=site).rule is None


def test_one_person_with_many_samples_does_not_set_the_cut():
    rng, person = np.random.default_rng(1), np.r_[0:80, [79] * 150]
    marker = (rng.normal(size=80) + 1.5 * (np.arange(80) < 35))[person] + rng.normal(0, 0.2, 230)
    found = ro.study(marker[:, None], person < 35, groups=person, specificity=0.9, repeats=1)
    once = ro.study(marker[:80, None], person[:80] < 35, specificity=0.9, repeats=1)
    assert found.rule.threshold == pytest.approx(once.rule.threshold, abs=0.15)
    assert found.markers["rows"].tolist() == [230]


def test_the_headline_is_that_of_folds_which_make_the_rules_calls():
    y = np.arange(300) < 120
    sign = 1 * (np.random.default_rng(8).random((300, 1)) < np.where(y, 0.9, 0.05)[:, None])
    found = ro.study(sign, y, specificity=0.95, repeats=1)
    assert found.sensitivity == pytest.approx(0.9, abs=0.06)


def test_a_single_marker_does_not_take_a_code_for_a_high_value():
    rng, y = np.random.default_rng(0), np.arange(300) % 2
    age = np.where(rng.random(300) < 0.08, 999, rng.normal(50 + 20 * y, 10).round())
    found = ro.study(age[:, None], y, specificity=0.95, repeats=1)
    assert found.rule.decide([[90], [999]]).tolist() == [1, -1]
    assert found.markers["rows"].tolist() == [(age < 999).sum()]


def test_a_marker_whose_cut_would_call_everyone_is_not_recommended():
    y = np.arange(300) % 2
    X = np.maximum(np.random.default_rng(0).normal(1.5 * y) - 1.2, 0)[:, None]
    found = ro.study(X, y, sensitivity=0.9, repeats=1)
    assert found.rule is None
    assert "no useful cut reaches 90% sensitivity" in " ".join(wording.cautions(found))


def test_people_with_very_many_rows_are_groups_and_no_marker(tmp_path):
    person = np.arange(12).repeat(30)
    table = pd.DataFrame({"patient_id": person, "x": np.sin(np.arange(360)), "y": 1 * (person < 6)})
    table.to_csv(file := tmp_path / "a.csv", index=False)
    data = select(TableFile(file), Classes("y"), Selection())[0]
    assert (list(data.table), len(set(data.groups))) == (["x"], 12)
