"""Each script in examples/ is run as a notebook would run it, and its lesson is asserted.

To add one, write ``def test_<script name>(lesson)``. The fixture runs examples/<script name>.py in
an empty folder and gives its globals as attributes.
"""

import csv
import re
import runpy
from pathlib import Path
from types import SimpleNamespace

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest

ROOT = Path(__file__).parents[1]
EXAMPLES = ROOT / "examples"


@pytest.fixture
def lesson(request, tmp_path, monkeypatch, capsys):
    """Cell by cell, with no ``__file__`` and no arguments. A figure ends with its cell."""
    script = EXAMPLES / f"{request.node.name.removeprefix('test_')}.py"
    shown = []

    def show():
        shown.extend(plt.get_fignums())
        plt.close("all")

    plt.close("all")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(plt, "show", show)
    monkeypatch.setattr("sys.argv", ["kernel", "-f", "connection.json"])
    before, *cells = re.split(r"^(?=# %%)", script.read_text("utf-8"), flags=re.MULTILINE)
    assert not before, "a lesson starts with a cell"
    names = {"__name__": "__main__"}
    for cell in cells:
        # The padding makes a traceback point at the script's own line.
        exec(compile("\n" * before.count("\n") + cell, str(script), "exec"), names)
        assert not plt.get_fignums(), "the cell that starts a figure shows it"
        before += cell
    printed = capsys.readouterr()
    assert printed.out, "a lesson prints its key numbers"
    assert not re.search(r"\w+(Error|Warning):", printed.out + printed.err)
    assert len(shown) == 1, "a lesson shows one figure"
    assert plt.imread(f"{script.stem}.png").std() > 0, "a lesson saves its figure"
    return SimpleNamespace(**names)


@pytest.fixture
def bank_marketing(tmp_path, monkeypatch):
    script = str(ROOT / "benchmarks" / "bank_marketing.py")
    monkeypatch.chdir(tmp_path)

    def table_for(*arguments):
        monkeypatch.setattr("sys.argv", [script, *map(str, arguments)])
        table = runpy.run_path(script)["table"]
        plt.close("all")
        assert plt.imread("bank_marketing.png").std() > 0
        return table

    return table_for


def test_every_example_has_a_test():
    assert not [each.name for each in EXAMPLES.glob("*.py") if f"test_{each.stem}" not in globals()]


def test_additive(lesson):
    lead, best = lesson.tpr["lead"], lesson.tpr["constrained"]
    assert lead["linear"] > lead["additive"] > lead["pairwise"] > -0.3
    assert best["linear"] < best["additive"] < best["pairwise"]


def test_figure_s2_atoms(lesson):
    # The atom holds 0.4 × 0.6 of the population as negatives, out of 0.57.
    width = lesson.atom.fpr_end - lesson.atom.fpr_start
    assert width == pytest.approx(0.4 * 0.6 / 0.57)
    assert width <= lesson.largest_jump < width + 0.02
    assert lesson.hull_shortfall < 1e-3


def test_figure_s3_not_concave(lesson):
    assert 0.01 <= lesson.dent < 0.02
    assert lesson.before < lesson.dent_fpr < lesson.after
    assert lesson.after - lesson.before > 0.2


def test_figure_s4_weighted_falls_short(lesson):
    assert lesson.shortfall.max() >= 0.15
    assert lesson.shortfall.min() > -1e-9


def test_figure_s5_cutoff_falls_short(lesson):
    assert lesson.logistic_gap >= 0.15
    assert lesson.cutoff_gap >= 0.15
    assert abs(lesson.gap_at_own_fpr) < 1e-8


def test_hinge_cutoff_fails(lesson):
    assert lesson.hinge_rules == 3
    assert lesson.hinge_gap > 0.5
    assert lesson.logistic_gap < 1e-8
    assert lesson.weighted_gap < 1e-8


def made_up_clients(n=400):
    """Both short and long calls sell, which only a curved rule can learn."""
    rng = np.random.default_rng(0)
    sold = rng.random(n) < 0.3
    length = np.where(sold, rng.choice([-3, 3], n, p=[0.3, 0.7]), 0) + rng.normal(size=n)
    job = rng.choice(["admin.", "retired"], n)
    job[0] = "student"  # One half of any split lacks this category.
    duration = (400 + 50 * length).round()
    return pd.DataFrame({"job": job, "duration": duration, "y": np.where(sold, "yes", "no")})


def test_bank_marketing_in_the_publishers_form(bank_marketing):
    made_up_clients().to_csv("bank.csv", sep=";", index=False, quoting=csv.QUOTE_NONNUMERIC)
    table = bank_marketing("bank.csv")
    assert len(table) == 3
    assert table["TPR at 0.1"].between(0.5, 0.85).all()


def test_bank_marketing_with_kernels(bank_marketing):
    clients = made_up_clients()
    clients["label"] = (clients.pop("y") == "yes").astype(int)
    clients.to_csv("bank.csv.gz", index=False)
    tpr = bank_marketing("bank.csv.gz", "--kernels")["TPR at 0.2"]
    assert len(tpr) == 5
    assert tpr.filter(like="RBF").min() > tpr.filter(like="linear").max() + 0.1


def test_bank_marketing_on_the_real_data(bank_marketing, shared):
    table = bank_marketing(shared / "data" / "original" / "bank.csv")
    assert len(table) == 3
    assert table["AUC"].between(0.84, 0.93).all()


def test_convex_constrained_is_weighted(lesson):
    assert lesson.difference < 1e-3
    assert (np.diff(lesson.weights) < 0).all()
    assert lesson.logistic_gap > 0.04
    assert lesson.psi_gap < 0.015


def test_convergence(lesson):
    constrained, cutoff = lesson.shortfall["constrained"], lesson.shortfall["cutoff"]
    assert constrained.iloc[-1] < min(0.003, constrained.iloc[0] / 5)
    assert cutoff.min() > 0.06


def test_dc_iterations(lesson):
    history = lesson.history
    assert len(history) >= 4
    assert (np.diff(history) < 0).all()
    assert history[-1] < history[0] - 0.4
    assert lesson.solution.status == "local"
    assert lesson.by_hand.status == "feasible"
    assert lesson.by_hand.objective == pytest.approx(history[2], abs=0.01)


def test_own_constraints(lesson):
    free, signed, spread = lesson.coef.to_numpy().T
    assert free.min() < -0.1
    assert min(signed.min(), spread.min()) >= 0
    assert spread.max() / spread.sum() <= lesson.CAP + 1e-6 < signed.max() / signed.sum()
    assert lesson.rates.fpr.max() <= 0.05
    assert lesson.rates.tpr.min() > lesson.rates.tpr[0] - 0.06


def test_extend_a_model(lesson):
    before, after, _ = lesson.rates["FPR, large tumours"]
    assert after <= lesson.ALPHA < before
    assert lesson.whole.coef == pytest.approx(lesson.whole.coef.round(), abs=1e-5)
    assert lesson.whole.coef.any()
    for changed in (lesson.even, lesson.whole):
        assert changed.status == "feasible"
        assert changed.objective > lesson.plain.objective + 1e-3


def test_kernels(lesson):
    table = lesson.table
    assert lesson.shortfall.abs().max() < 0.02
    assert (table["fpr"] - table["alpha"]).abs().max() < 0.03
    assert (table["tpr"] > table["best linear"] + 0.1).all()


def test_randomised_rule(lesson):
    assert lesson.fpr == pytest.approx(lesson.FPR, abs=0.02)
    assert lesson.tpr > lesson.best_single + 0.05


def test_compare_solvers(lesson):
    for table in (lesson.convex, lesson.exact):
        assert "error" not in set(table["status"])
        objectives = table[table["status"] == "optimal"].groupby("problem")["objective"]
        assert objectives.ngroups == table["problem"].nunique()
        assert objectives.size().min() >= 2
        assert (objectives.max() - objectives.min()).max() < 1e-4


def test_point_score(lesson):
    assert lesson.card_tpr > lesson.rounded_tpr + 0.2
    assert lesson.card_lax < lesson.rounded_lax


def test_segment_caps(lesson):
    assert lesson.rates.loc["one cap", "old"] > 2 * lesson.ALPHA
    assert lesson.rates.iloc[1:].to_numpy().max() <= 1.25 * lesson.ALPHA
    assert lesson.found["a cap each"] > lesson.found["its threshold raised"] + 0.05
    slope = np.diff(lesson.reached)[1] / np.diff(lesson.grid)[1]
    assert lesson.price == pytest.approx(slope, rel=0.4)


def test_calls_or_psi(lesson):
    lead = lesson.found.loc["LP over calls"] - lesson.found.loc["ψ model"]
    assert lead["right chances"] > 0.05
    assert lead["wrong chances"] < -0.1
    assert lesson.both > lesson.found.loc["ψ model", "wrong chances"] - 0.01


def test_two_ends(lesson):
    one, two, best = lesson.true["undecided"]
    assert best < two < one - 0.1
    assert lesson.true[["FPR", "FNR"]].to_numpy().max() < 0.027


def test_three_labels(lesson):
    pooled, each, best = lesson.true.to_dict("records")
    assert pooled["benign"] > 0.15 > 0.062 > each["benign"]
    assert each["cancer"] == pytest.approx(best["cancer"], abs=0.03)


def test_money_caught(lesson):
    cases, money = lesson.caught.loc["most cases"], lesson.caught.loc["most money"]
    assert lesson.caught.alerts.max() < 1.2 * lesson.ALERTS
    assert money.money > 1.8 * cases.money
    assert cases.cases > 1.5 * money.cases


def test_own_loss(lesson):
    # The best possible error is Φ(−√2), which is 0.079.
    assert lesson.errors["Savage"] < 0.085 < 0.13 < lesson.errors["logistic"]


def test_predictive_curve_not_monotone(lesson):
    assert lesson.fall["raw marker"] > 0.25
    assert lesson.fall["likelihood ratio"] < 0.05


def test_two_stages(lesson):
    error = lesson.means["error"]
    assert lesson.means.loc["two stages", "referred"] < 0.65
    assert error["two stages"] < error["size"] - 0.04
    assert error["two stages"] < error["size and shape"] + 0.02
