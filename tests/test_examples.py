"""Each script in examples/ is run, and its lesson is asserted as a number.

To add one, write ``def test_<script name>(lesson)``. The fixture runs examples/<script name>.py in
an empty folder and gives its globals as attributes.
"""

import runpy
from pathlib import Path
from types import SimpleNamespace

import matplotlib.pyplot as plt
import pytest

EXAMPLES = Path(__file__).parents[1] / "examples"


@pytest.fixture
def lesson(request, tmp_path, monkeypatch, capsys):
    name = request.node.originalname.removeprefix("test_")
    script = EXAMPLES / f"{name}.py"
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("sys.argv", [str(script)])
    names = runpy.run_path(str(script), run_name="__main__")
    plt.close("all")
    assert capsys.readouterr().out, "a lesson prints its key numbers"
    assert plt.imread(f"{name}.png").std() > 0, "a lesson draws a figure"
    return SimpleNamespace(**names)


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
