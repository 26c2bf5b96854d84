"""Each script in examples/ is run, and its lesson is asserted as a number.

To add one, write ``def test_<script name>(lesson)``. The fixture runs examples/<script name>.py in
an empty folder and gives its globals as attributes. For a script with arguments, call ``run``; to
test a script twice, end the name in ``__<case>``.
"""

import csv
import runpy
from pathlib import Path
from types import SimpleNamespace

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest

EXAMPLES = Path(__file__).parents[1] / "examples"


@pytest.fixture
def run(request, tmp_path, monkeypatch, capsys):
    name = request.node.originalname.removeprefix("test_").partition("__")[0]
    script = EXAMPLES / f"{name}.py"
    monkeypatch.chdir(tmp_path)

    def run_with(*arguments):
        monkeypatch.setattr("sys.argv", [str(script), *map(str, arguments)])
        names = runpy.run_path(str(script), run_name="__main__")
        plt.close("all")
        assert capsys.readouterr().out, "a lesson prints its key numbers"
        assert plt.imread(f"{name}.png").std() > 0, "a lesson draws a figure"
        return SimpleNamespace(**names)

    return run_with


@pytest.fixture
def lesson(run):
    return run()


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


def test_bank_marketing__in_the_publishers_form(run):
    made_up_clients().to_csv("bank.csv", sep=";", index=False, quoting=csv.QUOTE_NONNUMERIC)
    table = run("bank.csv").table
    assert len(table) == 3
    assert table["TPR at 0.1"].between(0.5, 0.85).all()


def test_bank_marketing__with_kernels(run):
    clients = made_up_clients()
    clients["label"] = (clients.pop("y") == "yes").astype(int)
    clients.to_csv("bank.csv.gz", index=False)
    tpr = run("bank.csv.gz", "--kernels").table["TPR at 0.2"]
    assert len(tpr) == 5
    assert tpr.filter(like="RBF").min() > tpr.filter(like="linear").max() + 0.1


def test_bank_marketing__on_the_real_data(run, shared):
    table = run(shared / "data" / "original" / "bank.csv").table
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
        objectives = table[table["status"] == "optimal"].groupby("problem")["objective"]
        assert objectives.ngroups == table["problem"].nunique()
        assert objectives.size().min() >= 2
        assert (objectives.max() - objectives.min()).max() < 1e-4


def test_point_score(lesson):
    assert lesson.card_tpr > lesson.rounded_tpr + 0.2
    assert lesson.card_lax < lesson.rounded_lax
