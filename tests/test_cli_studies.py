"""Tables of the kinds that real studies keep, through the whole command."""

import re
import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import roc_opt as ro
from roc_opt.cli import main

# Each kind's options, what the output must say, and the columns of the rule.
KINDS = {
    "id_with_gaps": ("", "'subject_id' is left out.*120 rows", ["noise"]),
    "sentinel": ("", r"holds 99999999 at line \d+ and \d+.*120 rows", ["income", "other"]),
    "sentinel missing": ("--missing 99999999", r"'income' \(2\).*120 rows", ["income", "other"]),
    "blanks_by_class": ("", "go with the label in 'extra'.*120 rows", ["marker", "extra"]),
    "one_class_left": ("", "'stage' is left out: it is blank in every.*120 rows", ["marker"]),
    "detection_limits": (
        "",
        r"'il6' has \d+ values at a detection limit \(\d+ positive and \d+ negative\)"
        ".*'cea' has.*120 rows.*2 features",
        ["il6", "cea"],
    ),
    "several_diseases": (
        "--label group --negative healthy",
        "120 rows, of which 60 are positive .group = colon, liver or lung",
        ["marker"],
    ),
    "missing_hits_features": (
        "--label status --positive 2 --negative 1",
        "Left out 1 of 120 rows.*119 rows",
        ["debt", "marker"],
    ),
}


def built(name):
    rng, ill, row = np.random.default_rng(1), np.repeat([0, 1], 60), np.arange(120)
    marker, noise = rng.normal([10 + 4 * ill, np.full(120, 10)], 2).round(2)
    columns = {
        "id_with_gaps": {"subject_id": row + row // 20, "noise": noise},
        "sentinel": {"income": np.where(row % 70 == 3, 99999999.0, marker), "other": noise},
        "blanks_by_class": {"marker": marker, "extra": np.where(row > 77, np.nan, noise)},
        "one_class_left": {"marker": marker, "stage": np.where(ill, "II", "")},
        "detection_limits": {
            "il6": np.where(marker < 9, "<9", marker.astype(str)),
            "cea": np.where(noise < 8, np.char.add("*", noise.astype(str)), noise.astype(str)),
        },
        "several_diseases": {
            "group": np.where(ill, rng.choice(["colon", "liver", "lung"], 120), "healthy"),
            "marker": marker,
        },
        "missing_hits_features": {
            "status": (1 + ill) * (row > 0),
            "debt": (row % 5 == 0) * noise,
            "marker": marker,
        },
    }[name]
    return pd.DataFrame(columns if {"group", "status"} & set(columns) else columns | {"ill": ill})


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    return lambda line: (main(shlex.split(line)), *capsys.readouterr())


@pytest.fixture
def quick(monkeypatch):
    monkeypatch.setattr("roc_opt.cli.curve._plot", lambda *_: None)


@pytest.mark.usefixtures("quick")
@pytest.mark.parametrize("kind", KINDS)
def test_each_kind_of_table_runs_at_the_first_try(run, kind):
    (options, says, columns), name = KINDS[kind], kind.split()[0]
    file = Path(f"{name}.csv")
    built(name).to_csv(file, index=False)
    status, out, err = run(f"curve '{file}' --label ill {options} --alphas 0.2 --methods cutoff")
    assert (status, err) == (0, "")
    assert re.search(says, out, re.S)
    assert ro.load_rule(f"roc-opt-output/{name}-rule-0.2.json").columns == columns
    tpr = pd.read_csv(f"roc-opt-output/{name}-rules.csv")["tpr"][0]
    least, most = {"id_with_gaps": (0, 0.45), "sentinel": (0.75, 1)}.get(name, (0, 1))
    assert least <= tpr <= most


@pytest.mark.usefixtures("quick")
def test_predict_and_evaluate_read_new_rows_as_curve_did(run):
    table = built("several_diseases").assign(
        site=["north", "south"] * 60, rate=[f"{n % 17}.5%" for n in range(120)]
    )
    table.to_csv("old.csv", index=False)
    assert run("curve old.csv --label group --positive lung,liver --negative healthy")[0] == 0
    new = table.astype(object)
    new.loc[:2, "marker"], new.loc[3, "site"] = ["<3", "NA", ""], "east"
    new.to_excel("new.xlsx", sheet_name="later", index=False, engine="openpyxl")
    rule = "roc-opt-output/old-rule-0.1.json"
    status, _, err = run(f"predict {rule} new.xlsx --sheet later --output calls.csv")
    assert status == 0
    assert "'marker': 2 blank; 1 at a detection limit" in err
    assert "'site': 1 of a category rare or unseen in training ('east')" in err
    plain = new.replace("NA", None).assign(**{"rate (%)": np.arange(120) % 17 + 0.5})
    calls = pd.read_csv("calls.csv")
    assert calls["score"].to_numpy() == pytest.approx(ro.load_rule(rule).scores(plain))
    assert set(calls["prediction"]) == {"healthy", "liver or lung"}

    status, _, err = run(f"evaluate {rule} new.xlsx --label group")
    assert (status, "not 'colon'" in err) == (1, True)
    for options, ill in (
        (err.split("add: ")[1], ["lung", "liver"]),
        ("--negative healthy", ["lung", "liver", "colon"]),
    ):
        status, out, _ = run(f"evaluate {rule} new.xlsx --label group {options}")
        assert f"{np.mean(calls['decision'][new['group'].isin(ill)] > 0):.4f}" in out

    new.assign(marker="high").drop(columns="site").to_csv("bad.csv", index=False)
    assert re.search("2 problems.*'site'.*'high'", run(f"predict {rule} bad.csv")[2], re.S)


def test_every_public_table_is_read_whole_with_its_label_alone(run, shared, monkeypatch):
    read = []
    monkeypatch.setattr("roc_opt.cli.curve.run_curve", lambda data, *_: read.append(data.table))
    for file in sorted((shared / "data").glob("*.csv.gz")):
        if file.stat().st_size < 100_000:
            assert run(f"curve '{file}' --label label")[0] == 0
            assert read[-1].shape == pd.read_csv(file).drop(columns="label").shape, file.name
