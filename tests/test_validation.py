import pickle
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.metrics import roc_curve
from sklearn.model_selection import RepeatedStratifiedKFold, StratifiedKFold
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

import roc_opt as ro
from roc_opt.curves.compare import compare_at_fpr

MODEL = ro.population.paper_2d()
X, y = MODEL.sample(400, 0)
X_test, y_test = MODEL.sample(1500, 1)
RIDGE = ro.Penalty(l2=1e-3)
ALPHAS = [0.05, 0.2]


def cutoff(alphas=ALPHAS, **options):
    return ro.CutoffROC(alphas, penalty=RIDGE, **options)


def best_tpr(scores, alpha):
    fpr, tpr, _ = roc_curve(y_test, scores, drop_intermediate=False)
    return tpr[fpr <= alpha].max()


def test_each_alpha_compares_the_rules_fitted_for_it():
    a = ro.ConstrainedROC([0.7, 0.05, 0.2], "sigmoid", penalty=RIDGE).fit(X, y)
    b = cutoff([0.05, 0.7]).fit(X, y)
    result = ro.compare_methods(a, b, X_test, y_test)
    assert result.alphas.tolist() == [0.05, 0.7]
    assert result.names == ("constrained", "cutoff")
    for k, (alpha, rule) in enumerate([(0.05, 1), (0.7, 0)]):
        assert result.tpr_a[k] == pytest.approx(best_tpr(X_test @ a.coef_[rule], alpha))
        assert result.tpr_b[k] == pytest.approx(best_tpr(X_test @ b.coef_[0], alpha))


def test_a_weighted_curve_enters_its_nearest_rule_that_is_not_constant():
    weighted = ro.WeightedROC([1 - 1e-9, 0.7, 0.3], "logistic", penalty=RIDGE).fit(X, y)
    alphas = [0.001, weighted.train_curve_.fpr[2]]
    result = ro.compare_methods(weighted, cutoff().fit(X, y), X_test, y_test, alphas)
    expected = [best_tpr(X_test @ weighted.coef_[k + 1], alphas[k]) for k in range(2)]
    assert result.tpr_a == pytest.approx(expected)


@pytest.mark.parametrize("classifier", [LogisticRegression(), GaussianNB()])
def test_plain_classifiers_face_the_positive_label(classifier):
    words = np.array(["well", "ill"])
    ours = make_pipeline(StandardScaler(), cutoff(pos_label="ill")).fit(X, words[y])
    theirs = clone(classifier).fit(X, words[y])
    result = ro.compare_methods(ours, theirs, X_test, words[y_test])
    scores = theirs.predict_proba(X_test)[:, 0]
    assert result.tpr_b == pytest.approx([best_tpr(scores, alpha) for alpha in ALPHAS])
    assert result.tpr_a == pytest.approx(result.tpr_b, abs=0.2)
    with pytest.raises(ro.InputError, match="never guessed"):
        ro.compare_methods(theirs, theirs, X_test, words[y_test])


def test_a_one_rule_classifier_keeps_its_positive_label():
    one = ro.NeymanPearsonClassifier(0.2, 0.2, estimator=LogisticRegression(), pos_label=0)
    result = ro.compare_methods(one.fit(X, y), LogisticRegression().fit(X, y), X_test, y_test, 0.4)
    assert min(result.tpr_a[0], result.tpr_b[0]) > 0.6


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (cutoff, "not fitted"),
        (lambda: X_test[:, 0], "compare_auc"),
        (lambda: LinearRegression().fit(X, y), "neither decision_function"),
        (lambda: cutoff(pos_label=0).fit(X, y), "positive labels differ"),
        (lambda: cutoff([0.5]).fit(X, y), "share no α"),
        (lambda: LogisticRegression().fit(X, y + 5), "label 5"),
    ],
)
def test_what_cannot_be_compared_is_named(make, message):
    with pytest.raises(ro.RocOptError, match=message):
        ro.compare_methods(cutoff().fit(X, y), make(), X_test, y_test)


def test_copies_of_a_row_in_one_group_add_no_certainty():
    def width(rows, groups=None):
        scores = X[rows, 0], X[rows, 1]
        return np.ptp(compare_at_fpr(y[rows] == 1, *scores, [0.2], groups=groups).interval)

    rows = np.arange(len(y))
    copies = rows.repeat(9)
    assert width(copies, groups=copies) == pytest.approx(width(rows), rel=0.15)
    assert width(copies) < 0.6 * width(rows)


def test_the_cross_validated_curve_counts_held_out_decisions():
    folds = list(StratifiedKFold(3).split(X, y))
    weight = np.random.default_rng(0).integers(1, 4, len(y))
    called = np.empty((len(y), 2))
    for train, test in folds:
        called[test] = cutoff().fit(X[train], y[train], weight[train]).predict(X[test])
    curve = ro.cross_validated_curve(cutoff(), X, y, folds, sample_weight=weight)
    assert curve.fpr == pytest.approx(np.average(called, 0, weight * (1 - y)))
    assert curve.tpr == pytest.approx(np.average(called, 0, weight * y))
    assert curve.grid["alpha"].tolist() == ALPHAS
    assert "approximate" in repr(pickle.loads(pickle.dumps(curve)))


def test_repeated_folds_count_each_row_once():
    cv = RepeatedStratifiedKFold(n_splits=2, n_repeats=3, random_state=0)
    curve = ro.cross_validated_curve(cutoff(), X, y, cv)
    assert curve.totals == (len(y) - y.sum(), y.sum())
    assert curve.has_intervals
    with pytest.raises(ro.InputError, match="more than once"):
        ro.check_misspecification(X, y, cv=cv)


def test_a_default_weighted_grid_is_fixed_first():
    estimator = ro.WeightedROC(loss="logistic", penalty=RIDGE)
    curve = ro.cross_validated_curve(estimator, X, y, 2)
    assert estimator.weights is None
    weights = estimator.fit(X, y).weights_
    fixed = ro.cross_validated_curve(estimator.set_params(weights=weights), X, y, 2)
    assert curve.grid["weight"] == pytest.approx(weights)
    assert curve.tpr.tolist() == fixed.tpr.tolist()


def test_groups_stay_together_and_widen_the_intervals():
    rng = np.random.default_rng(0)
    patients = np.arange(60).repeat(5)
    noise, sick = rng.normal(size=(60, 60))[patients], patients % 2
    noise += 1e-9 * rng.normal(size=noise.shape)
    leaky = ro.cross_validated_curve(cutoff([0.2]), noise, sick)
    honest = ro.cross_validated_curve(cutoff([0.2]), noise, sick, groups=patients)
    assert leaky.tpr - leaky.fpr > 0.7
    assert honest.tpr - honest.fpr < 0.35
    assert np.ptp(honest.intervals()[2:]) > 0.35  # As of 15 cases; 150 rows would give 0.16.


def test_a_rare_category_is_never_unseen():
    table = pd.DataFrame(X).assign(site=["rare", *["a", "b", "c"] * 133])
    assert len(ro.cross_validated_curve(cutoff(), table, y)) == 2
    assert len(ro.check_misspecification(table, y, 0.1, cv=2)) == 1


def test_a_wrapped_pipeline_gets_the_table_as_it_is():
    table = pd.DataFrame({"site": np.where(y, "a", "b")})
    steps = make_column_transformer((OneHotEncoder(), ["site"])), LogisticRegression()
    estimator = ro.CutoffROC([0.1], estimator=make_pipeline(*steps), penalty=None)
    assert ro.cross_validated_curve(estimator, table, y, 2).tpr.tolist() == [1]


def test_folds_that_cannot_work_are_refused():
    with pytest.raises(ro.InputError, match="at least 2 rows"):
        ro.check_misspecification(X[:9], [1] + [0] * 8)
    with pytest.raises(ro.InputError, match=r"CutoffROC\(estimator"):
        ro.cross_validated_curve(LogisticRegression(), X, y)
    with pytest.raises(ro.InputError, match="renumbers"):
        ro.cross_validated_curve(cutoff(cv=[([0], [1])]), X, y)


def test_the_check_finds_a_wrong_model():
    rng = np.random.default_rng(0)
    sick = np.arange(1200) % 2
    # The second marker has the larger shift, but is useless at a low FPR.
    first = np.where(sick, rng.normal(0, 4, 1200), rng.normal(0, 0.3, 1200))
    second = np.where(sick, rng.normal(3, 0.5, 1200), rng.normal(0, 3, 1200))
    check = ro.check_misspecification(np.c_[first, second], sick, [0.01, 0.05], cv=3)
    assert check.misspecified
    assert check.interval[0] < check.difference < check.interval[1]
    assert "use the constrained method" in repr(pickle.loads(pickle.dumps(check)))


def test_the_check_accepts_a_right_model_and_words_each_outcome():
    right = ro.population.GaussianModel([1, 1], np.eye(2), [0, 0], np.eye(2))
    check = ro.check_misspecification(*right.sample(600), cv=3, groups=np.arange(600) // 2)
    assert not check.misspecified
    assert "does better" in replace(check, interval=(-0.03, -0.01)).verdict
    assert "about as well" in replace(check, interval=(-0.004, 0.004)).verdict
    assert "cannot rule it out" in replace(check, interval=(-0.01, 0.05)).verdict
