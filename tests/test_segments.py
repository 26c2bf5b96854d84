"""α, or a guarantee, in each segment; and panels with required columns and costs."""

import numpy as np
import pandas as pd
import pytest
from contract import by_command, by_sql
from numpy.testing import assert_array_equal
from sklearn.base import clone

import roc_opt as ro

RIDGE = ro.Penalty(l2=1e-3)


def rows(seed, size=3000):
    """In the small segment, healthy rows score higher and more of them are ill."""
    rng = np.random.default_rng(seed)
    band = rng.choice(3, size, p=[0.45, 0.4, 0.15])
    ill = rng.random(size) < np.array([0.15, 0.3, 0.5])[band]
    a, b = rng.normal(size=(2, size)) + [[1.5], [0.7]] * ill + [[0.6], [0]] * band
    return pd.DataFrame({"a": a, "b": b, "band": np.array(["young", "mid", "old"])[band]}), ill


NEW, ILL = rows(99, 60_000)


def by_segment(rule):
    return pd.Series(rule.decide(NEW) > 0)[~ILL].groupby(NEW["band"]).mean()


@pytest.mark.parametrize(
    "estimator",
    [
        ro.ConstrainedROC([0.1]),
        ro.ConstrainedROC([0.1], penalty=RIDGE),
        ro.ConstrainedROC([0.1], thresholds="each"),
        ro.CutoffROC([0.1], thresholds="each"),
        ro.CutoffROC([0.1], kernel="additive", thresholds="each"),
    ],
    ids=repr,
)
def test_alpha_holds_in_each_segment(estimator):
    fits = [clone(estimator).fit(*rows(seed), segments="band") for seed in range(4)]
    rates = np.mean([by_segment(fit.rules_[0]) for fit in fits], axis=0)
    assert rates == pytest.approx([0.1] * 3, abs=0.025)
    assert np.mean([fit.evaluate(NEW, ILL).tpr for fit in fits]) > 0.61  # The best is 0.646.


@pytest.mark.parametrize("options", [{"kernel": "additive"}, {"kernel": "rbf"}, {"loss": "psi"}])
def test_no_segment_is_above_alpha_in_any_class_of_rules(options):
    fitted = ro.ConstrainedROC([0.1], **options).fit(*rows(0, 1500), segments="band")
    assert 0.06 < by_segment(fitted.rules_[0]).max() < 0.14


def test_one_threshold_needs_no_segment_and_beats_a_cutoff():
    X, y = rows(0)
    ours, usual = (
        kind([0.0, 0.1, 1.0]).fit(X, y, segments=X["band"].to_numpy())
        for kind in (ro.ConstrainedROC, ro.CutoffROC)
    )
    assert by_segment(ro.CutoffROC([0.1]).fit(X, y).rules_[0]).max() > 0.2
    assert by_segment(usual.rules_[1]).max() < 0.13
    assert ours.evaluate(NEW, ILL).tpr[1] > usual.evaluate(NEW, ILL).tpr[1] + 0.15
    assert_array_equal(ours.train_curve_.fpr[[0, 2]], [0, 1])
    assert isinstance(ours.problems_[1], ro.RateProblem)


@pytest.mark.parametrize("codes", [False, True])
def test_a_threshold_for_each_segment_leaves_python(codes, tmp_path):
    X, y = rows(0)
    X = X.assign(band=pd.factorize(X["band"])[0]) if codes else X
    rule = ro.CutoffROC([0.1], thresholds="each").fit(X, y, segments="band").rules_[0]
    assert_array_equal(by_sql(rule.to_sql(), X), rule.decide(X))
    assert_array_equal(by_command(rule, X, tmp_path)["decision"], rule.decide(X))
    assert "the cut of its band" in repr(rule)
    with pytest.raises(ro.InputError, match="never seen"):
        rule.decide(X.assign(band=7))


@pytest.mark.parametrize(
    ("estimator", "segments", "message"),
    [
        (ro.WeightedROC(), "band", "segments is for"),
        (ro.CutoffROC(thresholds="each"), None, "no effect"),
        (ro.CutoffROC(thresholds="each"), np.arange(300) % 2, "name of a column"),
        (ro.CutoffROC(), "age", "segments names 'age'"),
        (ro.CutoffROC(), "a", "limit is 50"),
        (ro.CutoffROC(), rows(0, 300)[1], "'True' has no row"),
    ],
)
def test_bad_segments_name_the_cause(estimator, segments, message):
    with pytest.raises(ro.InputError, match=message):
        estimator.fit(*rows(0, 300), segments=segments)


def test_required_columns_and_costs_choose_the_panel():
    X, y = rows(0, 200)
    X = X[["a", "b"]].assign(c=np.random.default_rng(0).normal(size=200))

    def used(**limits):
        return set(ro.ConstrainedROC([0.1], **limits).fit(X, y).rules_[0].columns)

    assert used(max_features=1) == {"a"}
    assert used(max_features=1, required=["b"]) == {"b"}
    assert {"b"} <= used(costs={"a": 10, "b": 1}, max_cost=5) <= {"b", "c"}
    assert used(costs=[10, 1, 5], max_cost=5) == {"b"}
