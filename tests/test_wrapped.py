"""A user's own classifier gets what it needs, and keeps its own curve."""

import numpy as np
import pandas as pd
import pytest
import sklearn
from numpy.testing import assert_allclose
from sklearn.calibration import CalibratedClassifierCV
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import get_scorer, make_scorer, recall_score, roc_auc_score
from sklearn.model_selection import GridSearchCV, GroupKFold, TunedThresholdClassifierCV
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

import roc_opt as ro


def rows(seed, size=400, ill="case"):
    rng = np.random.default_rng(seed)
    y = rng.random(size) < 0.4
    X = pd.DataFrame(
        100 + 10 * (rng.normal(size=(size, 2)) + np.outer(y, [2, 0.5])), columns=["a", "b"]
    )
    return X, np.where(y, ill, "control")


def around(estimator, **options):
    return [
        ro.CutoffROC([0.1], estimator=estimator, **options),
        ro.NeymanPearsonClassifier(0.1, estimator=estimator, **options),
        ro.NeymanPearsonClassifier(0.1, estimator=estimator, guarantee="fnr", **options),
        ro.NeutralZoneClassifier(max_fpr=0.05, max_fnr=0.05, estimator=estimator, **options),
    ]


@pytest.mark.parametrize("ill", ["case", "sick"])
@pytest.mark.parametrize("wrap", [lambda each: each, CalibratedClassifierCV])
@pytest.mark.parametrize("kind", ["theirs", "ours"])
def test_a_fitted_model_gets_the_table_and_labels_that_it_knows(ill, wrap, kind):
    model = LogisticRegression() if kind == "theirs" else ro.LikelihoodRatio(pos_label=ill)
    frozen, (X, y) = FrozenEstimator(model.fit(*rows(0, ill=ill))), rows(2, 2000, ill)
    expected = roc_auc_score(y == ill, model.decision_function(X) * (1 if ill == "sick" else -1))
    for each in around(wrap(frozen), pos_label=ill):
        rule = each.fit(*rows(1, ill=ill)).rules_[0]
        assert roc_auc_score(y == ill, rule.scores(X[["b", "a"]])) == pytest.approx(expected)


def test_a_frozen_model_with_other_labels_or_weights_is_refused():
    X, y = rows(0)
    frozen = FrozenEstimator(LogisticRegression().fit(X, y))
    with pytest.raises(ro.InputError, match="'case'"):
        ro.CutoffROC(estimator=frozen).fit(X, y == "case")
    with pytest.raises(ro.InputError, match="frozen"):
        ro.WeightedROC(estimator=frozen, pos_label="case").fit(X, y)


def test_a_precomputed_kernel_equals_the_kernel():
    (X, y), (new, _) = rows(0), rows(1)
    X, new = (each.to_numpy() / 10 - 10 for each in (X, new))
    given = around(SVC(kernel="precomputed", tol=1e-9), pos_label="case")
    named = around(make_pipeline(SVC(kernel="linear", tol=1e-9)), pos_label="case")
    for a, b in zip(given, named, strict=True):
        assert_allclose(a.fit(X @ X.T, y).scores(new @ X.T), b.fit(X, y).scores(new), atol=1e-3)


def test_a_classifier_that_takes_blanks_can_use_them():
    X, y = rows(0)
    X = X[["b"]].mask((y == "case")[:, None] & (X[["b"]] > 95))
    for each in around(HistGradientBoostingClassifier(max_iter=10), pos_label="case"):
        assert roc_auc_score(y == "case", each.fit(X, y).rules_[0].scores(X)) > 0.95


@pytest.mark.parametrize("routing", [False, True])
def test_weights_reach_the_end_of_a_search_over_a_pipeline(routing):
    X, y = rows(0)
    pipeline = make_pipeline(StandardScaler(), LogisticRegression())
    search = GridSearchCV(pipeline, {"logisticregression__C": [1]}, cv=2)
    plain = ro.WeightedROC([0.2, 0.8], estimator=pipeline, pos_label="case").fit(X, y)
    with sklearn.config_context(enable_metadata_routing=routing):
        nested = ro.WeightedROC([0.2, 0.8], estimator=search, pos_label="case").fit(X, y)
        assert_allclose(nested.scores(X), plain.scores(X))
    assert (np.diff((plain.scores(X) > 0).mean(axis=0)) < -0.1).all()


@pytest.mark.parametrize("method", [ro.CutoffROC, ro.ConstrainedROC, ro.WeightedROC])
def test_scikit_learn_scores_a_curve_however_its_labels_sort(method):
    X, y = rows(0)
    fitted = method([0.3], pos_label="case").fit(X, y)
    own = roc_auc_score(y == "case", fitted.scores(X))
    assert own > 0.9
    assert roc_auc_score(y, fitted.decision_function(X)) == pytest.approx(own)
    if not sklearn.__version__.startswith("1.8."):  # That one scores only classifiers.
        assert get_scorer("roc_auc")(fitted, X, y) == pytest.approx(own)


@pytest.mark.parametrize("labels", [("case", "control"), (0, 1)])
def test_an_inner_scorer_gets_the_class_that_it_names(labels):
    X, y = rows(0)
    y, always = np.where(y == "case", *labels), {"constant": [1]}
    for label, recall in zip(labels, (1, 0), strict=True):
        scoring = make_scorer(recall_score, pos_label=label)
        search = GridSearchCV(DummyClassifier(strategy="constant"), always, scoring=scoring)
        fitted = ro.CutoffROC([0.1], estimator=search, pos_label=labels[0]).fit(X, y)
        assert fitted.estimator_.best_score_ == recall
    scoring = ro.tpr_scorer(0.2, pos_label=labels[0])
    search = GridSearchCV(LogisticRegression(), {"C": [1]}, scoring=scoring, error_score="raise")
    for each in around(search, pos_label=labels[0]):
        assert each.fit(X, y).estimator_.best_score_ > 0.8


def test_groups_reach_a_splitter_that_needs_them():
    X, y = rows(0)
    search = GridSearchCV(LogisticRegression(), {"C": [1]}, cv=GroupKFold(3))
    for model in (search, make_pipeline(StandardScaler(), search)):
        for each in around(model, pos_label="case"):
            scores = each.fit(X, y, groups=np.arange(len(y)) // 2).scores(X)
            assert roc_auc_score(y == "case", scores) > 0.9


def test_wrappers_that_hide_their_model_or_pass_no_weights():
    X, y = rows(0)
    y, model = y == "case", make_pipeline(StandardScaler(), LogisticRegression())
    tuned = TunedThresholdClassifierCV(model, cv=2).fit(X, y)
    assert ro.tpr_scorer(0.2)(tuned, X, y) == ro.tpr_scorer(0.2)(model.fit(X, y), X, y)
    fitted = ro.WeightedROC([0.2, 0.8], estimator=OneVsRestClassifier(LogisticRegression()))
    assert np.diff(fitted.fit(X, y).train_curve_.fpr) < 0
    with pytest.raises(ro.InputError, match="turn the labels into 0 and 1"):
        OneVsRestClassifier(ro.NeymanPearsonClassifier(pos_label="case")).fit(*rows(0))
