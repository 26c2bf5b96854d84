"""What every estimator promises, whichever way its labels sort."""

import pickle
from functools import cache

import matplotlib.pyplot as plt
import numpy as np
import pytest
from contract import ESTIMATORS, KERNELS, by_command, by_sql, rows
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone, is_classifier
from sklearn.impute import SimpleImputer
from sklearn.metrics import get_scorer, roc_auc_score
from sklearn.model_selection import GridSearchCV, StratifiedKFold
from sklearn.pipeline import make_pipeline

import roc_opt as ro

(X, ILL), (X_NEW, ILL_NEW) = rows(0), rows(1)
every_estimator = pytest.mark.parametrize("name", ESTIMATORS)
both_orders = pytest.mark.parametrize("label", ["case", "sick"])


def named(ill, label):
    return np.where(ill, label, "control")


def unfitted(name, label):
    return clone(ESTIMATORS[name]).set_params(pos_label=label)


@cache
def fitted(name, label):
    return unfitted(name, label).fit(X, named(ILL, label))


def by_rule(values):
    return np.reshape(values, (len(values), -1)).T


@every_estimator
def test_the_order_of_the_labels_changes_nothing(name):
    first, last = fitted(name, "case"), fitted(name, "sick")
    assert_array_equal(first.decide(X_NEW), last.decide(X_NEW))
    assert_array_equal(first.scores(X_NEW), last.scores(X_NEW))
    assert_array_equal(first.predict(X_NEW) == "case", last.predict(X_NEW) == "sick")
    assert repr(first.summary()).replace("'case'", "'sick'") == repr(last.summary())


@every_estimator
@both_orders
def test_the_rules_are_the_estimator(name, label):
    model, y = fitted(name, label), named(ILL_NEW, label)
    answers = (by_rule(method(X_NEW)) for method in (model.scores, model.decide, model.predict))
    for rule, scores, decisions, labels in zip(model.rules_, *answers, strict=True):
        assert isinstance(rule, ro.Rule)
        assert_allclose(rule.scores(X_NEW.iloc[:, ::-1]), scores, atol=1e-7)
        assert_array_equal(rule.decide(X_NEW), decisions)
        assert_array_equal(rule.predict(X_NEW), labels)
        assert (labels[decisions == 1] == label).all()
        assert (labels[decisions == -1] == "control").all()
        assert roc_auc_score(ILL_NEW, scores) > 0.75
        rates = rule.evaluate(X_NEW, y)
        assert getattr(rates, "overall", rates).tpr == pytest.approx(
            np.mean(decisions[ILL_NEW] > 0)
        )
        assert f"positive ('{label}') if" in repr(rule)
    if name not in KERNELS:
        ax = rule.plot()
        assert ax.patches or ax.child_axes[0].patches
        plt.close("all")


@every_estimator
@both_orders
def test_scorers_agree(name, label):
    model, y = fitted(name, label), named(ILL_NEW, label)
    scores = model.rules_[model.rules_near([0.2])[0]].scores(X_NEW)
    curve = ro.roc_curve(ILL_NEW, scores)
    for each in (model, make_pipeline("passthrough", model)):
        assert ro.tpr_scorer(0.2)(each, X_NEW, y) == curve.tpr_at(0.2, interpolate=False)
        assert ro.partial_auc_scorer(0.2)(each, X_NEW, y) == pytest.approx(curve.partial_auc(0.2))
    if is_classifier(model):
        assert get_scorer("roc_auc")(model, X_NEW, y) == pytest.approx(curve.auc(), abs=0.01)
    comparison = ro.compare_methods(model, fitted("cutoff", label), X_NEW, y, [0.2])
    assert comparison.tpr_a == pytest.approx(curve.tpr_at(0.2, interpolate=False))


@every_estimator
@both_orders
def test_clone_pickle_and_pipeline(name, label):
    model, y = fitted(name, label), named(ILL, label)
    for copy in (pickle.loads(pickle.dumps(model)), clone(model).fit(X, y)):
        assert_array_equal(copy.decide(X_NEW), model.decide(X_NEW))
    gappy = X.iloc[:, :2].mask(np.arange(2 * len(X)).reshape(-1, 2) % 17 == 0)
    pipeline = make_pipeline(SimpleImputer(), clone(model)).fit(gappy, y)
    filled = gappy.fillna(gappy.mean()).to_numpy()
    assert np.mean(pipeline.predict(gappy) == clone(model).fit(filled, y).predict(filled)) > 0.99


@every_estimator
@both_orders
def test_the_file_its_sql_and_the_command_reproduce_decide(name, label, tmp_path):
    for rule in fitted(name, label).rules_:
        calls, decisions = by_command(rule, X_NEW, tmp_path), rule.decide(X_NEW)
        assert_array_equal(calls["decision"], decisions)
        assert_array_equal(calls["prediction"], rule.predict(X_NEW))
        assert_allclose(calls["score"], rule.scores(X_NEW), atol=1e-9)
        loaded = ro.load_rule(tmp_path / "rule.json")
        assert_array_equal(loaded.scores(X_NEW), rule.scores(X_NEW))
        assert (repr(loaded), loaded.guarantee) == (repr(rule), rule.guarantee)
        if name in KERNELS:
            assert "training rows" in repr(loaded)
            with pytest.raises(ro.InputError, match="kernel rule has no SQL"):
                loaded.to_sql()
        else:
            assert_array_equal(by_sql(loaded.to_sql(), X_NEW), decisions)


@every_estimator
def test_use_before_fit_and_after_a_failed_one(name):
    model = clone(ESTIMATORS[name])
    for method in (model.scores, model.decide, model.predict, model.decision_function):
        with pytest.raises(ro.NotFittedError):
            method(X)
    with pytest.raises(ro.InputError, match="infinite"):
        model.fit(X, ILL).fit(X.assign(select=np.inf), ILL)
    with pytest.raises(ro.NotFittedError):
        model.summary()


@every_estimator
def test_a_refit_that_is_refused_for_its_labels_leaves_no_old_rules(name):
    model = clone(ESTIMATORS[name]).fit(X, ILL)
    with pytest.raises(ro.InputError, match="one class"):
        model.fit(X, np.ones(len(X)))
    with pytest.raises(ro.NotFittedError):
        model.predict(X)


@pytest.mark.parametrize("name", ["constrained", "guaranteed"])
@both_orders
def test_an_imputer_in_front_inside_cross_validation_and_a_search(name, label):
    gappy, y = X.iloc[:, :2].mask(X.iloc[:, :2] > 85), named(ILL, label)
    pipeline = make_pipeline(SimpleImputer(), unfitted(name, label))
    folds = list(StratifiedKFold(2).split(gappy, y))
    called = []
    for train, test in folds:
        labels = clone(pipeline).fit(gappy.iloc[train], y[train]).predict(gappy.iloc[test])
        called.append(by_rule(labels).T[ILL[test]] == label)
    curve = ro.cross_validated_curve(pipeline, gappy, y, folds)
    assert_allclose(curve.tpr, np.vstack(called).mean(axis=0))
    grid = {"simpleimputer__strategy": ["mean"]}
    search = GridSearchCV(pipeline, grid, scoring=ro.tpr_scorer(0.2), cv=folds).fit(gappy, y)
    assert min(search.best_score_, ro.tpr_scorer(0.2)(search, gappy, y)) > 0.6


@pytest.mark.parametrize("guarantee", ["fpr", "fnr"])
def test_an_inner_estimator_works_in_the_users_units(guarantee):
    inner = ro.ConstrainedROC([0.1], pos_label=0)
    model = ro.NeymanPearsonClassifier(0.1, estimator=inner, guarantee=guarantee, pos_label=0)
    model.fit(X, 1 - ILL)
    assert roc_auc_score(ILL_NEW, model.scores(X_NEW)) > 0.8
    assert_allclose(abs(model.estimator_.scores(X_NEW)[:, 0]), abs(model.scores(X_NEW)), atol=1e-9)


@pytest.mark.parametrize(
    ("estimator", "option"),
    [
        (ro.ConstrainedROC(gamma=0.1), "gamma"),
        (ro.ConstrainedROC(kernel="rbf", degree=2), "degree"),
        (ro.ConstrainedROC(loss="psi", width=1.0), "width"),
        (ro.CutoffROC(penalty=None, cv=3), "cv"),
        (ro.CutoffROC(estimator=ro.LikelihoodRatio(), solver="direct"), "solver"),
        (ro.WeightedROC(estimator=ro.LikelihoodRatio(), loss="logistic"), "loss"),
        (ro.CutoffROC(estimator=make_pipeline(ro.LikelihoodRatio()), kernel="rbf"), "kernel"),
        (ro.NeymanPearsonClassifier(estimator="precomputed", holdout=0.3), "holdout"),
    ],
)
def test_an_option_with_no_effect_is_refused(estimator, option):
    with pytest.raises(ro.InputError, match=f"{option} would have no effect"):
        estimator.fit(X[["select"]], ILL)
