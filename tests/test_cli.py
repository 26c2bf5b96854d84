"""The commands, from their arguments to what they print and write."""

import re

import numpy as np
import pandas as pd
import pytest

import roc_opt as ro
from roc_opt.cli import main
from roc_opt.data.dataset import Dataset
from roc_opt.data.holdout import hold_out_share

ROW = re.compile(r"(constrained|cutoff|weighted) +([\d.]+) \(.*?\) +([\d.]+) \(")
QUICK = "curve", "study.csv", "--label", "sick", "--alphas", "0.1", "--methods", "cutoff"


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    return lambda *arguments: (main([str(each) for each in arguments]), *capsys.readouterr())


@pytest.fixture
def study(tmp_path):
    X, y = ro.population.paper_2d().sample(200, 0)
    site = np.random.default_rng(0).choice(["NA", "None", "rare"], 200)
    table = pd.DataFrame({"=cmd": X[:, 0] * 1e-9, "intercept": X[:, 1] + 1e6, "$x$": site})
    table.assign(sick=y).to_csv(tmp_path / "study.csv", index=False)
    return table, y == 1


def test_the_demo_prints_three_methods_twice_and_keeps_existing_files(run, tmp_path):
    (tmp_path / "demo.png").write_text("mine")
    status, out, err = run("demo", "--output", ".")
    assert (status, err) == (0, "")
    rows = ROW.findall(out)
    assert [name for name, _, _ in rows] == ["constrained", "cutoff", "weighted"] * 6
    assert all(float(tpr) > float(fpr) for _, fpr, tpr in rows)
    assert (tmp_path / "demo.png").read_text() == "mine"
    assert (tmp_path / "demo-2.png").read_bytes().startswith(b"\x89PNG")
    assert "demo-2.png" in out
    assert "roc-opt study FILE" in out.splitlines()[-1]


def test_solvers_lists_what_is_installed_and_how_to_get_the_rest(run):
    status, out, _ = run("solvers")
    installed, missing = out.split("Not installed")
    assert status == 0
    assert re.findall(r"^  (\S+)", installed, re.M) == ro.available_solvers()
    assert re.search(r"pyomo:highs +LP, QP, MILP", installed)
    assert "pip install" in missing


def test_the_saved_rules_give_the_printed_rates_on_the_users_own_values(run, study):
    table, positive = study
    status, out, err = run(*QUICK, "--methods", "constrained,weighted", "--alphas", "0.3")
    assert (status, err) == (0, "")
    assert "Misspecification check" in out
    rules = pd.read_csv("roc-opt-output/study-rules.csv")
    names = ["'=cmd", "intercept (column)", "$x$=None", "$x$=rare"]
    assert list(rules.columns[-5:]) == ["intercept", *names]

    features = ro.encode_table(table)
    test = hold_out_share(Dataset.read(features, positive), 0.3, 0) > 0
    called = features.to_numpy() @ rules[names].to_numpy().T + rules["intercept"].to_numpy() > 0
    assert called[test & positive].mean(axis=0) == pytest.approx(rules["tpr"].to_numpy())
    assert called[test & ~positive].mean(axis=0) == pytest.approx(rules["fpr"].to_numpy())
    saved = {(rule.method, f"{rule.fpr:.3f}", f"{rule.tpr:.3f}") for rule in rules.itertuples()}
    assert len(ROW.findall(out)) == 6
    assert set(ROW.findall(out)) <= saved


def test_output_is_replaced_only_when_asked(run, study, tmp_path):
    rules = tmp_path / "study-rules.csv"
    rules.write_text("mine")
    status, out, err = run(*QUICK, "--output", ".")
    assert (status, out, rules.read_text()) == (1, "", "mine")
    assert "--overwrite" in err
    assert run(*QUICK, "--output", ".", "--overwrite")[0] == 0
    assert "cutoff" in rules.read_text()


def test_a_solver_without_logistic_regression_leaves_the_cutoff_to_auto(run, study, tmp_path):
    (tmp_path / "study.csv").rename(tmp_path / r"$\x$.csv")
    status, out, _ = run("curve", r"$\x$.csv", *QUICK[2:], "--solver", "pyomo:highs")
    assert status == 0
    assert "cutoff method uses auto" in out


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--alphas", "5"], "For 5%, pass 0.05"),
        (["--alphas", "low"], "decimal point"),
        (["--methods", "best"], "'constrained', 'cutoff', 'weighted'"),
        (["--solver", "fast"], "Unknown solver"),
        (["--solver", "pyomo:nothing"], "roc-opt solvers"),
        (["--test-share", "30"], "--test-share"),
        (["--seed", "-1"], "--seed"),
        (["--label", "sik"], "Did you mean 'sick'"),
        (["--positive", "2"], "--positive '2' is not one of the labels"),
        (["--drop", "age"], "--drop names 'age'"),
        (["--columns", "sick"], "No column is left"),
        (["--encoding", "klingon"], "Unknown --encoding"),
        (["--separator", "::"], "one ASCII character"),
        (["--decimal", ";"], "--decimal takes"),
        (["--skip-rows", "999"], "--skip-rows"),
        (["--output", "study.csv"], "another --output"),
        (["--colour"], "--colour"),
    ],
)
def test_a_wrong_option_is_a_line_or_two_before_any_work(run, study, options, message):
    status, out, err = run(*QUICK, *options)
    assert (status > 0, out) == (True, "")
    assert message in err
    assert len(err.splitlines()) <= 2


@pytest.mark.parametrize("name", ["absent.csv", ".", "plain.csv.gz"])
def test_a_file_that_cannot_be_opened_is_one_line(run, tmp_path, name):
    (tmp_path / "plain.csv.gz").write_text("a,y\n1,0\n")
    status, _, err = run("curve", name, "--label", "y")
    assert (status, len(err.splitlines())) == (1, 1)
    assert name in err


def test_the_publishers_bank_file_needs_only_its_label(run, shared):
    status, out, _ = run("curve", shared / "data" / "original" / "bank.csv", "--label", "y")
    assert status == 0
    assert "4,521 rows, of which 521 are positive" in out


def test_the_printed_rule_makes_the_calls_of_the_saved_one(run, study):
    out = run(*QUICK)[1]
    lines = out.split("The cutoff rules")[1].split("\n\n")[1].splitlines()[1:]
    printed = np.array([float(line.split()[-1]) for line in lines])
    saved = pd.read_csv("roc-opt-output/study-rules.csv").loc[0, "intercept":].to_numpy(float)
    terms = np.column_stack([np.ones(200), ro.encode_table(study[0])])
    assert np.array_equal(terms @ printed > 0, terms @ saved > 0)
