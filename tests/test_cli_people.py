"""Every command keeps one person's rows together."""

import re
import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import roc_opt as ro
from roc_opt.cli import main

PERSON = np.repeat(np.arange(40), 5)
NAMES = [f"P{person:02}_{k % 5}" for k, person in enumerate(PERSON)]


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    return lambda line: (main(shlex.split(line)), "".join(capsys.readouterr()))


def write(ill=PERSON % 2, **more):
    """Each person has their own markers, which say nothing of the label."""
    rng = np.random.default_rng(3)
    markers = rng.normal(size=(40, 15))[PERSON] + rng.normal(0, 0.05, (200, 15))
    table = pd.DataFrame(markers).add_prefix("m").assign(ill=ill, **more)
    table.to_csv("t.csv", index=False)
    return table


@pytest.mark.parametrize(
    ("column", "option"),
    [({"patient": PERSON}, ""), ({"sample": NAMES}, ""), ({"family": PERSON}, "--groups family")],
)
def test_a_curve_finds_nothing_in_people_of_noise(run, column, option):
    write(**column)
    status, printed = run(f"curve t.csv --label ill --methods cutoff --alphas 0.2 {option}")
    assert not status
    assert float(re.search(r"AUC.*?(0\.\d+) to", printed, re.S)[1]) < 0.5
    assert ("one person's" in printed) == (not option)


def test_a_stem_with_both_labels_is_no_person(run):
    write(np.arange(200) % 2, sample=NAMES)
    assert "one person's" not in run("points t.csv --label ill --max-items 1")[1]


def test_evaluate_counts_people(run):
    table = write(patient=PERSON).drop(columns="patient")
    y = table.pop("ill")
    rule = ro.CutoffROC([0.2]).fit(table + 1, y[::-1].to_numpy() ^ (PERSON < 9)).rules_[0]
    rule.save("rule.json")
    expected = repr(rule.evaluate(table, y, groups=PERSON))
    assert expected != repr(rule.evaluate(table, y))
    assert expected in run("evaluate rule.json t.csv --label ill")[1]
    assert "names the label" in run("evaluate rule.json t.csv --label ill --groups ill")[1]
    write(site_id=np.random.default_rng(0).integers(12, size=200))
    assert repr(rule.evaluate(table, y)) in run("evaluate rule.json t.csv --label ill")[1]
    write((PERSON < 2) * 1, patient=PERSON)
    assert "at least 5 groups" in run("evaluate rule.json t.csv --label ill")[1]


def test_a_study_keeps_a_file_in_its_folder(run):
    write()
    own = Path("roc-opt-output/t-study-files/stability.csv")
    own.parent.mkdir(parents=True)
    own.write_text("mine")
    status, printed = run("study t.csv --label ill --specificity 0.9")
    assert status
    assert "--overwrite" in printed
    assert own.read_text() == "mine"


@pytest.mark.parametrize("values", [("yes", "no"), (1, 0)])
def test_a_value_that_only_cases_have_is_noted(run, values):
    write(treated=np.where((PERSON % 4 == 1), *values))
    printed = run("points t.csv --label ill --max-items 1")[1]
    assert re.search("'treated' is .* in 50% of positives and 0% of negatives", printed)
