import numpy as np
import pytest
from matplotlib import pyplot

import roc_opt as ro

pytestmark = pytest.mark.filterwarnings("error")

POSITIVE = np.arange(100) % 2 == 0
SCORES = np.random.default_rng(0).normal(size=100) + POSITIVE
CALLED = SCORES[:, None] > np.array([0, 2, 1])


@pytest.fixture
def ax():
    figure, axes = pyplot.subplots()
    yield axes
    figure.canvas.draw()
    pyplot.close("all")


def legend(ax):
    return [text.get_text() for text in ax.get_legend().get_texts()]


def test_curves_share_axes_and_show_their_uncertainty(ax):
    rules = ro.RocCurve.from_decisions(POSITIVE, CALLED, name="rules")
    assert rules.plot(ax, color="red") is ax
    assert len(ax.collections) == 3
    assert np.array_equal(ax.lines[-1].get_xdata(), np.sort(rules.fpr))
    ro.roc_curve(POSITIVE, SCORES).plot(ax, label="score")
    assert len(ax.collections) == 4
    assert legend(ax) == ["rules", "score"]


def test_a_training_curve_is_named_so_and_has_no_band(ax):
    ro.RocCurve.from_decisions(POSITIVE, CALLED, name="fit", training=True).plot(ax)
    assert legend(ax) == ["fit (training rows)"]
    assert not ax.collections


def test_the_gap_to_the_bound_is_drawn(ax):
    ro.RocCurve([0.1], [0.5], tpr_bound=[0.7]).plot(ax)
    assert ax.collections[0].get_segments()[0].tolist() == [[0.1, 0.5], [0.1, 0.7]]
    assert legend(ax) == ["proven bound"]


@pytest.mark.parametrize("name", [r"$\nosuchsymbol$", "_hidden", r"a\$b$"])
def test_names_stay_text(ax, name):
    ro.RocCurve([0.1], [0.5], name=name).plot(ax)
    (label,) = legend(ax)
    assert label.replace(r"\$", "$").lstrip("\N{ZERO WIDTH SPACE}") == name


def test_the_predictive_plot_shows_its_prevalence(ax):
    values = ro.predictive_curve(POSITIVE, SCORES, prevalence=0.1)
    assert values.plot(ax) is ax
    assert legend(ax) == ["prevalence 0.1"]
    np.testing.assert_array_equal(ax.lines[0].get_xydata().T, [1 - values.npv, values.ppv])
    assert len(ax.collections) == 2
