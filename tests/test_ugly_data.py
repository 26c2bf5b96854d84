"""Wild cells, copies, counts, weights and small samples, at the defaults."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.optimize import LinearConstraint
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import precision_recall_curve, roc_auc_score
from sklearn.model_selection import KFold, StratifiedKFold

import roc_opt as ro
from roc_opt.data.dataset import Dataset
from roc_opt.data.folds import folded_cases
from roc_opt.features.wild import tame_range

ZONE = {"max_fpr": 0.05, "max_fnr": 0.05}
UNGUARANTEED = [
    ro.ConstrainedROC([0.05]),
    ro.ConstrainedROC([0.05], penalty=ro.Penalty(l2=1e-3)),
    ro.CutoffROC([0.05]),
    ro.CutoffROC([0.05], estimator=LogisticRegression()),
    ro.WeightedROC([0.5]),
    ro.ConstrainedPrecisionRecall([0.8], 0.3),
    ro.LikelihoodRatio(),
    ro.NeutralZoneClassifier(**ZONE),
]
EVERY = [*UNGUARANTEED, ro.NeymanPearsonClassifier(0.1)]


def draw(rows, seed, shift=(2.5, 0.4), prevalence=0.3):
    rng = np.random.default_rng(seed)
    y = rng.random(rows) < prevalence
    return 100 + 10 * (rng.normal(size=(rows, len(shift))) + np.outer(y, shift)), y


(X, Y), (X_NEW, Y_NEW) = draw(600, 0), draw(10_000, 1)


def tpr(fitted):
    return np.mean(fitted.rules_[0].decide(X_NEW[Y_NEW]) > 0)


@pytest.mark.parametrize("estimator", EVERY, ids=repr)
@pytest.mark.parametrize("value", [999_999, -9999])
def test_a_few_wild_cells_cost_only_their_own_rows(estimator, value):
    wild = X.copy()
    wild[[*np.flatnonzero(~Y)[:2], np.flatnonzero(Y)[0]], [0, 1, 0]] = value
    clean, spoilt = (clone(estimator).fit(table, Y) for table in (X, wild))
    areas = [roc_auc_score(Y_NEW, each.rules_[0].scores(X_NEW)) for each in (clean, spoilt)]
    assert areas[1] > areas[0] - 0.002
    assert tpr(spoilt) > tpr(clean) - 0.04


def test_wild_negatives_never_empty_a_rule():
    wild = X.copy()
    wild[np.flatnonzero(~Y)[:6], 0] = 999_999
    assert tpr(ro.ConstrainedROC([0.01]).fit(wild, Y)) > 0.35


def test_a_rare_class_far_out_is_no_wild_cell():
    table, y = draw(600, 0, (80, 0.4), prevalence=0.03)
    assert_array_equal(ro.ConstrainedROC([0.0]).fit(table, y).predict(table)[:, 0], y)


def test_long_tails_and_mostly_zero_columns_are_seldom_wild():
    rng = np.random.default_rng(0)
    columns = np.exp(rng.normal(size=(200, 300)))
    assert np.mean([tame_range(each) is not None for each in columns]) < 0.02
    sparse = columns * (rng.random(columns.shape) < 0.05)
    assert np.mean([tame_range(each) is not None for each in sparse]) < 0.02
    assert tame_range(np.r_[np.arange(20.0, 90), 999]) == (20, 89)


@pytest.mark.parametrize("estimator", EVERY, ids=repr)
@pytest.mark.parametrize("step", [15, 1e-6])
def test_a_frequency_table_equals_its_rows(estimator, step):
    table, first = np.unique(np.c_[np.round(X / step), Y], axis=0, return_counts=True)
    counts = first * np.random.default_rng(0).integers(0, 4, len(first))
    rows = table.repeat(counts, axis=0)
    tabled = clone(estimator).fit(table[:, :2], table[:, 2], counts=counts)
    listed = clone(estimator).fit(rows[:, :2], rows[:, 2])
    assert_allclose(tabled.scores(table[:, :2]), listed.scores(table[:, :2]), atol=1e-5)


def test_a_billion_counted_cases_fit():
    table, y = np.array([[0], [1], [0], [1]]), [0, 0, 1, 1]
    fitted = ro.CutoffROC([0.15]).fit(table, y, counts=[9e8, 1e8, 2e7, 8e7])
    assert_allclose([fitted.train_curve_.fpr, fitted.train_curve_.tpr], [[0.1], [0.8]])


@pytest.mark.parametrize("estimator", UNGUARANTEED, ids=repr)
def test_the_scale_of_the_weights_changes_nothing(estimator):
    weight = np.random.default_rng(0).integers(1, 9, len(Y))
    whole, tiny = (clone(estimator).fit(X, Y, weight * scale) for scale in (1024, 2.0**-30))
    assert_allclose(whole.scores(X), tiny.scores(X))


@pytest.mark.parametrize("cv", [5, KFold(4, shuffle=True, random_state=0)])
@pytest.mark.parametrize("coarse", [False, True])
def test_copies_stay_in_one_fold(cv, coarse):
    table, y = draw(100, 0, [0.3] * 30)
    order = np.random.default_rng(0).permutation(np.arange(100).repeat(4))
    table = table > 100 if coarse else table
    cases, folds = folded_cases(Dataset.read(table[order], y[order]), cv, 0)
    for train, test in folds:
        assert not {*map(bytes, cases.table[train])} & {*map(bytes, cases.table[test])}


def test_a_table_that_is_merely_coarse_still_splits():
    cases, folds = folded_cases(Dataset.read(X > 110, Y), 5, 0)
    assert (len(cases.table), [len(test) for _, test in folds]) == (600, [120] * 5)


def test_listed_folds_name_the_users_own_rows():
    table, y = (each.repeat(2, axis=0) for each in draw(100, 0, [0.3] * 5))
    listed = list(StratifiedKFold(2).split(table, y))
    cases, folds = folded_cases(Dataset.read(table, y), listed, 0)
    for (_, test), (_, wanted) in zip(folds, listed, strict=True):
        assert {*map(bytes, cases.table[test])} <= {*map(bytes, table[wanted])}


def test_pandas_objects_in_different_orders_are_refused():
    table, y = pd.DataFrame(X), pd.Series(Y)
    for arguments in ((table, y[::-1]), (table, y, y[::-1] + 1.0)):
        with pytest.raises(ro.InputError, match="same index in different orders"):
            ro.CutoffROC().fit(*arguments)


@pytest.mark.parametrize("seed", range(5))
def test_cutoff_rules_are_nested(seed):
    alphas = np.random.default_rng(seed).permutation(np.linspace(0, 1, 41))
    fitted = ro.CutoffROC(alphas).fit(*draw(80, seed, [0.8] * 6))
    assert (np.diff(fitted.intercept_[np.argsort(alphas)]) >= -1e-9).all()


def test_the_hinge_gives_a_score_on_unbalanced_rows():
    fitted = ro.CutoffROC(loss="hinge").fit(*draw(3000, 0, [0.6] * 4, prevalence=0.05))
    assert fitted.evaluate(*draw(20_000, 1, [0.6] * 4)).auc() > 0.78  # The best is 0.802.


@pytest.mark.parametrize(
    "estimator",
    [
        *(each for each in UNGUARANTEED[:6] if getattr(each, "estimator", None) is None),
        ro.ConstrainedROC([0.05], "hinge"),
        ro.ConstrainedROC([0.05], "zero_one"),
        ro.ConstrainedROC([0.05], kernel="rbf"),
        ro.CutoffROC([0.05], "hinge"),
        ro.WeightedROC([0.5], "hinge"),
    ],
    ids=repr,
)
def test_out_of_time_there_is_still_the_logistic_rule(estimator):
    fitted = clone(estimator).set_params(time_limit=1e-9).fit(X, Y)
    curve = fitted.evaluate(X_NEW, Y_NEW)
    assert curve.tpr[0] - curve.fpr[0] > 0.7


@pytest.mark.parametrize("loss", ["auto", "psi"])
def test_a_precision_floor_finds_as_many_as_a_logistic_threshold(loss):
    shift, floors = [1.0, 0.7, 0.5], [0.5, 0.7]
    table, y = draw(1500, 0, shift)
    new, y_new = draw(20_000, 1, shift)
    plain = LogisticRegression().fit(table, y).decision_function(new)
    precision, recall, _ = precision_recall_curve(y_new, plain)
    fitted = ro.ConstrainedPrecisionRecall(floors, y_new.mean(), loss).fit(table, y)
    found = fitted.evaluate_predictive(new, y_new)
    assert_allclose(found.ppv, floors, atol=0.05)
    assert_allclose(found.curve.tpr, [recall[precision >= q].max() for q in found.ppv], atol=0.015)


def test_on_many_columns_the_default_spends_its_alpha():
    new, y_new = draw(5000, 99, [0.3] * 30)
    fits = [ro.ConstrainedROC([0.1]).fit(*draw(120, seed, [0.3] * 30)) for seed in range(25)]
    assert np.mean([each.evaluate(new, y_new).fpr for each in fits]) == pytest.approx(0.1, abs=0.02)


@pytest.mark.parametrize("estimator", [UNGUARANTEED[k] for k in (0, 1, 2, 4, 5)], ids=repr)
def test_limits_hold_in_the_users_units_through_tuning(estimator):
    table, y = draw(500, 0, (1.5, -1, 0.2))
    table = pd.DataFrame(table * [1, 100, 0.01], columns=["a", "b", "c"])

    def coef(**limits):
        return clone(estimator).set_params(**limits).fit(table, y).coef_[0]

    assert coef()[1] < 0
    for limits in ({"bounds": (0, None)}, {"bounds": {"b": (0, None)}}, {"monotone": {1: +1}}):
        assert coef(**limits)[:2] == pytest.approx([abs(coef(**limits)[0]), 0], abs=1e-8)
    assert coef(bounds={"c": (0.5, 0.5)})[2] == pytest.approx(0.5)
    for row in (({"a": 1, "b": 300}, 0, None), LinearConstraint([[1, 300, 0]], lb=0)):
        assert coef(constraints=row) @ [1, 300, 0] == pytest.approx(0, abs=1e-5)
    with pytest.raises(ro.InputError, match="bounds names 'age'"):
        coef(bounds={"age": (0, 1)})
