"""A cell means the same in a fit, in ``decide``, in SQL and on the command line."""

import numpy as np
import pandas as pd
import pytest
from contract import by_sql
from numpy.testing import assert_array_equal

import roc_opt as ro
from roc_opt.cli import main

RNG = np.random.default_rng(0)
ILL = np.arange(120) % 2 == 1
FLAG = RNG.random(120) < 0.1 + 0.7 * ILL
MARKER = RNG.normal(40 + 20 * ILL, 10).round().astype(int)
COMMANDS = {"points": "card", "curve --alphas 0.1": "rule-0.1"}


def run(line):
    return main(line.split())


@pytest.fixture(autouse=True)
def _in_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write(cells):
    pd.DataFrame({"t": cells, "y": ILL * 1}).to_csv("s.csv", index=False)


@pytest.mark.parametrize("command", COMMANDS)
@pytest.mark.parametrize(("code", "unit"), [("999", ""), ("lost", ""), ("999", "%")])
def test_a_saved_rule_keeps_how_its_file_was_read(command, code, unit, capsys):
    blank = np.arange(120) % 10 == 0
    write(np.where(blank, code, [f"{value}{unit}" for value in MARKER]))
    assert not run(f"{command} s.csv --label y --missing t={code}")
    rule = ro.load_rule(path := f"roc-opt-output/s-{COMMANDS[command]}.json")
    expected = rule.decide(pd.DataFrame({"t": np.where(blank, np.nan, MARKER)}))
    assert set(expected[blank]) == {-1}
    assert f"In t, {code} counts as a blank." in repr(rule)
    assert_array_equal(rule.decide(table := pd.read_csv("s.csv")), expected)
    assert_array_equal(by_sql(rule.to_sql(), table), expected)
    assert not run(f"predict {path} s.csv --output calls.csv")
    assert_array_equal(pd.read_csv("calls.csv")["decision"], expected)
    capsys.readouterr()
    assert not run(f"evaluate {path} s.csv --label y")
    assert "12 blank" in capsys.readouterr().err


def test_percentages_keep_their_name_and_limits_their_side():
    write([f"{value}%" if value >= 45 else "<45%" for value in MARKER])
    assert not run("points s.csv --label y --max-items 1 --require t<45")
    card = ro.load_rule("roc-opt-output/s-card.json")
    assert_array_equal(card.scores(pd.read_csv("s.csv")) != 0, MARKER < 45)
    assert card.training[-1, 1] == pytest.approx((MARKER[ILL] >= 45).mean())


@pytest.mark.parametrize("kind", ["card", "linear", "additive"])
def test_booleans_and_their_spellings_are_one_thing(kind):
    words = [np.where(FLAG, *pair) for pair in (("TRUE", "FALSE"), ("True", "false"))]
    tables = [pd.DataFrame({"t": each}) for each in (FLAG, FLAG * 1, FLAG * 1.0, *words)]
    for fitted_on in (tables[0], tables[3], tables[1].astype("category")):
        model = ro.PointScoreClassifier(0.4) if kind == "card" else ro.CutoffROC([0.4], kernel=kind)
        rule = model.fit(fitted_on, ILL).rules_[0]
        for table in tables:
            assert_array_equal(rule.decide(table) > 0, FLAG)
            assert_array_equal(by_sql(rule.to_sql(), table), 2 * FLAG - 1)


def test_true_among_measurements_is_still_a_slip():
    with pytest.raises(ro.InputError, match="TRUE"):
        ro.CutoffROC().fit(pd.DataFrame({"t": ["TRUE", *map(str, MARKER[1:])]}), ILL)


@pytest.mark.parametrize("word", ["<LOD", "ND", "not detected", ">ULOQ"])
def test_a_value_past_a_limit_is_not_to_be_made_blank(word, capsys):
    write(np.where(MARKER < 30, word, MARKER.astype(str)))
    assert run("points s.csv --label y")
    said = capsys.readouterr().err
    assert "write the limit" in said
    assert "--missing" not in said
    with pytest.raises(ro.InputError, match="write the limit"):
        ro.CutoffROC().fit(pd.read_csv("s.csv")[["t"]], ILL)


def test_blanks_that_all_but_give_the_label_away_are_named():
    table = pd.DataFrame({"t": np.where(ILL | (np.arange(120) == 0), MARKER, np.nan)})
    notes = ro.CutoffROC([0.1]).fit(table, ILL).notes_
    assert any("by its blanks, all but gives the label away" in note for note in notes)
