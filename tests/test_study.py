"""A whole study: what it chooses, what it reports, and what it writes."""

import os
import re
import shutil
import subprocess
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from joblib import Parallel, delayed
from scipy.stats import binomtest, norm
from sklearn.metrics import roc_auc_score

import roc_opt as ro
from roc_opt.cli import main
from roc_opt.data.dataset import Dataset
from roc_opt.studies.aim import Aim
from roc_opt.studies.candidates import Fitted, fit_kinds, fit_rule
from roc_opt.studies.kinds import KINDS, MARKER
from roc_opt.studies.merits import Merit
from roc_opt.studies.splits import forward_plan, read_times, shuffled_plan

AIM = Aim("specificity", 0.9)
NAME = "=<img src=x onerror=document.title=1> $a$ & {{ b }}"


def rows(size, seed=0):
    """One marker that is lower in cases, beside noise."""
    rng = np.random.default_rng(seed)
    y = np.arange(size) % 2
    X = pd.DataFrame({NAME: rng.normal(size=size) - 2 * y, "noise": rng.normal(size=size)})
    return X.assign(site=rng.choice(["a", "b", "c"], size)), y


@pytest.fixture(scope="module")
def found():
    return ro.study(*rows(200), specificity=0.9, prevalence=0.2, repeats=1)


@pytest.fixture(scope="module")
def page(found, tmp_path_factory):
    path = tmp_path_factory.mktemp("report") / "study.html"
    found.save(path, title="<i>Ours</i>")
    return path


def test_one_good_marker_is_recommended_and_does_as_promised(found):
    assert (found.recommended, found.rule.columns) == (MARKER, [NAME])
    new = found.rule.evaluate(*rows(20_000, seed=1))
    assert found.interval[0] < new.tpr[0] < found.interval[1]
    assert new.fpr[0] == pytest.approx(0.1, abs=0.06)
    assert found.rule.evaluate(*rows(200)).training
    assert list(found.models.index) == list(KINDS)
    assert len(found.pairs) == 15
    assert found.stability.loc[NAME, ["used", "same_direction"]].tolist() == [1, 1]


def test_the_markers_table_can_be_recounted(found):
    X, y = rows(200)
    row = found.markers.loc[NAME]
    assert row["direction"] == "lower"
    assert row["auc"] == pytest.approx(roc_auc_score(y, -X[NAME]))
    called = X[NAME] < row["cut"]
    assert [row["sensitivity"], row["specificity"]] == pytest.approx(
        [called[y == 1].mean(), 1 - called[y == 0].mean()]
    )


def test_ratios_predictive_values_and_plans_follow_from_the_counts(found):
    (tp, fp), (fn, tn) = found.counts.to_numpy()
    assert (tp + fn, fp + tn) == (100, 100)
    figures = found.accuracy["estimate"]
    assert figures[["lr_positive", "lr_negative"]].tolist() == pytest.approx([tp / fp, fn / tn])
    assert figures["ppv"] == pytest.approx(0.2 * tp / (0.2 * tp + 0.8 * fp))
    guarantee, _, _, precise, _, _, for_auc = found.planning["needed"]
    rng, shift = np.random.default_rng(0), 2**0.5 * norm.ppf(figures["auc"])
    labels = np.arange(2 * for_auc) % 2
    interval = ro.roc_curve(labels, rng.normal(shift * labels)).auc_interval()
    assert np.ptp(interval) == pytest.approx(0.05, abs=0.008)
    assert 0.9**guarantee <= 0.05 < 0.9 ** (guarantee - 1)
    low, high = binomtest(round(found.sensitivity * precise), precise).proportion_ci()
    assert high - low == pytest.approx(0.1, abs=0.002)


def test_noise_gets_no_rule():
    X = np.random.default_rng(0).normal(size=(80, 25))
    noise = ro.study(X, np.arange(80) % 2, specificity=0.95, repeats=1)
    assert noise.rule is None
    assert "chance" in noise.recommendation
    assert noise.accuracy["low"]["auc"] < 0.5 < noise.accuracy["high"]["auc"]


def test_no_row_or_group_helps_to_choose_the_rule_that_it_tests():
    X, y = rows(240)
    data = Dataset.read(X, y, groups=np.arange(240) // 2 % 110)
    time = np.arange(240)
    for plan in (shuffled_plan(data, 2, 0), forward_plan(data, time)):
        for seen, test in plan.folds:
            assert not np.isin(data.groups[test], data.groups[seen]).any()
            assert not plan.by_time or time[seen].max() < time[test].min()


def test_the_figures_that_compare_kinds_are_areas_with_twice_delongs_variance():
    X, y = rows(200)
    scores = -X[NAME].round(1).to_numpy()
    fit = Fitted(None, scores > 0, scores, np.zeros(200, bool))
    merit = Merit.of(Dataset.read(X, y), [[(fit, np.arange(200))]] * 3, AIM)
    curve = ro.roc_curve(y, scores)
    assert merit.auc.value == pytest.approx(roc_auc_score(y, scores))
    assert merit.auc.area.variance == pytest.approx(2 * curve.auc_variance())
    assert merit.matched.value == pytest.approx(curve.partial_auc(0.15, min_fpr=0.05) / 0.1, 1e-3)


def test_a_sign_too_common_in_controls_earns_nothing():
    y = np.arange(200) % 2
    data = Dataset.read(((np.arange(200) % 10 < 3) | y)[:, None] * 1.0, y)
    fit = fit_kinds([MARKER], data, np.arange(200), AIM, (), 0)[MARKER]
    assert Merit.of(data, [[(fit, np.arange(200))]], AIM).matched.value == 0


@pytest.mark.parametrize("kind", KINDS)
def test_a_fixed_sensitivity_gives_rules_for_the_users_own_classes(kind, tmp_path):
    X, y = rows(600)
    data = Dataset.read(X, np.where(y, "ill", "well"), pos_label="ill")
    fit_rule(kind, data, Aim("sensitivity", 0.9), (), 0).save(tmp_path / "rule.json")
    X, y = rows(4000, seed=1)
    called = ro.load_rule(tmp_path / "rule.json").predict(X) == "ill"
    assert 0.85 < called[y == 1].mean() < 0.96
    assert called[y == 0].mean() < 0.45


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"specificity": None}, "either specificity or sensitivity"),
        ({"sensitivity": 0.9}, "either specificity or sensitivity"),
        ({"specificity": 95}, "specificity"),
        ({"groups": np.arange(100) % 8}, "at least 10 cases"),
        ({"time": np.arange(100), "repeats": 2}, "no effect"),
        ({"time": np.arange(100) % 2}, "three periods"),
        ({"time": ["03/04/2020"] * 100}, "year first"),
        ({"time": [np.nan, *range(99)]}, "blank"),
    ],
)
def test_bad_input_is_refused(options, message):
    with pytest.raises(ro.InputError, match=message):
        ro.study(*rows(100), **{"specificity": 0.9} | options)


def test_times_are_numbers_or_dates():
    for times in (["10", "9", "10"], ["2021-01-02", "2020-12-31", "2021-01-02"]):
        assert read_times(times, 3).tolist() == [1, 0, 1]
    assert read_times(pd.to_datetime(times), 3).tolist() == [1, 0, 1]


def test_a_function_that_uses_the_package_can_go_to_another_process():
    # A subpackage with a public function's name would make the module unfit for pickling.
    assert Parallel(2)(delayed(lambda: callable(ro.study))() for _ in range(2)) == [True, True]


def test_the_files_hold_the_figures_and_keep_names_as_text(found, page):
    text, folder = page.read_text("utf-8"), page.with_name("study-files")
    assert "<img" not in text
    assert "<i>" not in text
    assert not re.search(r'(href|src)="(?!#)|url\((?!#)|<script', text)
    models = pd.read_csv(folder / "models.csv", index_col=0)
    pd.testing.assert_frame_equal(models, found.models)
    assert pd.read_csv(folder / "markers.csv")["marker"][0] == f"'{NAME}"
    labels = "".join(ElementTree.parse(folder / "markers.svg").getroot().itertext())
    assert NAME[:39] in labels


@pytest.mark.skipif(not shutil.which("chromium"), reason="no chromium on PATH")
def test_a_browser_shows_the_page_within_its_width(page, tmp_path):
    probe = """<script>document.body.dataset.seen = [
        document.title, document.images.length,
        [...document.querySelectorAll("svg")].filter(svg => svg.clientHeight > 50).length,
        document.documentElement.scrollWidth <= innerWidth,
        document.querySelector(".verdict").textContent.includes("$a$ & {{ b }}")]</script>"""
    (copy := tmp_path / "alone.html").write_text(page.read_text("utf-8") + probe, "utf-8")
    flags = ["headless", "disable-gpu", "disable-quic", "no-first-run", "disable-sync", "dump-dom"]
    flags += ["disable-background-networking", "disable-component-update", "window-size=600,800"]
    flags += [f"user-data-dir={tmp_path / 'profile'}"]
    flags += ["no-sandbox"] * (hasattr(os, "geteuid") and os.geteuid() == 0)
    command = ["chromium", *(f"--{flag}" for flag in flags), copy.as_uri()]
    shown = subprocess.run(command, capture_output=True, encoding="utf-8", timeout=120, check=True)
    assert re.search(r'data-seen="(&lt;|<)i(&gt;|>)Ours[^,]*,0,6,true,true"', shown.stdout)


def test_the_command_splits_by_time_and_keeps_groups_out_of_the_rule(tmp_path, capsys):
    X, y = rows(240)
    table = X.assign(label=y, family=np.arange(240) // 3)
    table["seen"] = pd.date_range("2020-01-01", periods=240)
    table.sample(frac=1, random_state=0).to_csv(file := tmp_path / "ours.csv", index=False)
    command = ["study", str(file), "--label", "label", "--sensitivity", "0.9"]
    command += ["--groups", "family", "--time", "seen", "--output", str(tmp_path)]
    assert main(command) == 0
    printed = capsys.readouterr()
    assert "240 rows, in 80 groups" in printed.out
    assert "3 columns" in printed.out
    assert not printed.err
    assert "order of time" in (tmp_path / "ours-study.html").read_text("utf-8")
    assert NAME in ro.load_rule(tmp_path / "ours-rule.json").columns
    assert main(command) == 1
    assert "--overwrite" in capsys.readouterr().err


@pytest.mark.parametrize(("size", "doubted"), [(100, True), (3000, False)])
def test_curve_prints_auc_and_doubts_a_small_split(size, doubted, tmp_path, capsys):
    X, y = rows(size)
    X[[NAME]].assign(label=y).to_csv(file := tmp_path / "ours.csv", index=False)
    options = ["--alphas", "0.1", "--methods", "cutoff", "--output", str(tmp_path)]
    assert main(["curve", str(file), "--label", "label", *options]) == 0
    out = capsys.readouterr().out
    low, high = re.search(r"AUC.*\n.*interval (\S+) to (\S+)\)", out).groups()
    assert float(low) < 0.9214 < float(high)  # Φ(2 / √2)
    assert ("too small to trust" in out) == doubted


def test_the_command_groups_by_a_repeated_id_and_saves_the_grey_zone(tmp_path, capsys):
    X, y = rows(120)
    table = X[[NAME]].assign(label=y, patient_id=np.arange(120) % 60)
    table.to_csv(file := tmp_path / "ours.csv", index=False)
    command = ["study", str(file), "--label", "label", "--specificity", "0.9", "--repeats", "1"]
    command += ["--prevalence", "0.3", "--min-ppv", "0.9"]
    assert main([*command, "--output", str(tmp_path)]) == 0
    assert "in 60 groups" in capsys.readouterr().out
    assert ro.load_rule(tmp_path / "ours-grey-zone-rule.json").bounds.min_ppv == 0.9
