import pickle

import numpy as np
import pandas as pd
import pytest
from samples import RIDGE, overlapping
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_curve
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.svm import SVC

import roc_opt as ro

ALPHAS = [0.2, 0.05, 0.5]
ESTIMATORS = [
    ro.ConstrainedROC(ALPHAS),
    ro.ConstrainedROC(ALPHAS, "psi", penalty=RIDGE),
    ro.CutoffROC(ALPHAS),
    ro.WeightedROC([0.5, 0.2, 0.35]),
]
every_estimator = pytest.mark.parametrize("estimator", ESTIMATORS, ids=lambda each: each.method)


def table(seed=0, rows=300):
    X, y = overlapping(seed, rows)
    frame = pd.DataFrame(X * [1, 100, 1e-3, 1] + np.array([0, 50, 0, 0]), columns=list("abcd"))
    frame["d"] = np.where(frame["d"] > 0, "high", "low")
    return frame, np.where(y, "ill", "well")


@every_estimator
def test_rules_come_in_the_users_units_and_labels(estimator):
    X, y = table()
    fitted = clone(estimator).set_params(pos_label="ill").fit(X, y)
    rules, scores = fitted.rules_table(), fitted.scores(X[list("dcba")])
    assert list(rules) == ["intercept", "a", "b", "c", "d=low"]
    by_hand = np.column_stack([np.ones(len(X)), X.a, X.b, X.c, X.d == "low"]) @ rules.T.to_numpy()
    np.testing.assert_allclose(scores, by_hand, atol=1e-8)
    np.testing.assert_array_equal(fitted.predict(X) == "ill", scores > 0)
    curve = fitted.evaluate(X, y)
    np.testing.assert_allclose(curve.fpr, (scores[y == "well"] > 0).mean(axis=0))
    np.testing.assert_allclose(curve.tpr, (scores[y == "ill"] > 0).mean(axis=0))
    assert (curve.tpr > curve.fpr).all()
    assert "training" in repr(fitted.train_curve_)
    copy = pickle.loads(pickle.dumps(fitted))
    np.testing.assert_array_equal(copy.scores(X), scores)


@every_estimator
def test_each_rule_is_the_solution_of_its_problem(estimator):
    X, y = overlapping(1, 400)
    fitted = clone(estimator).fit(X, y)
    for coef, problem, solution in zip(
        fitted.coef_, fitted.problems_, fitted.solutions_, strict=True
    ):
        np.testing.assert_allclose(coef * X.std(axis=0), solution.coef)
        assert problem.solve().objective == pytest.approx(solution.objective, abs=2e-3)
        assert (problem.loss, problem.penalty) == (fitted.loss_, fitted.penalty_)


@every_estimator
@pytest.mark.parametrize("case", ["degenerate", "scales", "wide", "separable", "tiny", "constant"])
def test_awkward_data_give_sound_rules(estimator, case):
    X, y = overlapping(2, {"wide": 30, "tiny": 8}.get(case, 200), 60 if case == "wide" else 3)
    X[:, 0] += y * (20 if case == "separable" else 2)
    if case == "degenerate":
        X = np.column_stack([X, X[:, 0], np.full(len(X), 7.0), X[:, 0] - X[:, 1]])
    X = {"scales": X * np.geomspace(1e-9, 1e9, X.shape[1]), "constant": 0 * X}.get(case, X)
    fitted = clone(estimator).fit(X, y)
    curve = fitted.train_curve_
    assert np.isfinite(fitted.coef_).all()
    assert np.isfinite(fitted.intercept_).all()
    if estimator.method != "weighted":
        assert (curve.fpr <= ALPHAS).all()
    if case == "separable":
        assert (curve.tpr == 1).all()
    elif case != "constant":
        assert (curve.tpr - curve.fpr).max() > 0.3


@pytest.mark.parametrize("ties", [False, True])
def test_the_untuned_cutoff_curve_is_the_usual_one(ties):
    X, y = overlapping(3, 300, ties=ties)
    alphas = np.linspace(0, 1, 21)
    fitted = ro.CutoffROC(alphas, penalty=ro.Penalty(l2=0.5 / 300), standardize=False).fit(X, y)
    fpr, tpr, _ = roc_curve(
        y, LogisticRegression(tol=1e-10).fit(X, y).decision_function(X), drop_intermediate=False
    )
    np.testing.assert_allclose(
        fitted.train_curve_.tpr, [tpr[fpr <= a + 1e-12].max() for a in alphas]
    )


@pytest.mark.parametrize("kind", [ro.ConstrainedROC, ro.CutoffROC, ro.WeightedROC])
def test_default_grids_cover_the_curve_on_unbalanced_data(kind):
    model = ro.population.GaussianModel([1, 1], np.eye(2), [0, 0], np.eye(2), prevalence=0.05)
    curve = kind().fit(*model.sample(3000, 0)).evaluate(*model.sample(40_000, 1))
    assert len(curve) == 25
    assert np.diff(np.sort(np.r_[0, curve.fpr, 1])).max() < 0.3
    assert curve.auc() == pytest.approx(0.8413, abs=0.015)  # Φ(‖μ₊ − μ₋‖ / √2)


def test_a_wrapped_classifier_gets_the_weights():
    X, y = overlapping(4)
    peer = LogisticRegression(tol=1e-10, C=1 / (2 * len(y) * 1e-3))
    wrapped = ro.WeightedROC([0.2, 0.7], estimator=peer).fit(X, y)
    ours = ro.WeightedROC([0.2, 0.7], "logistic", penalty=RIDGE).fit(X, y)
    np.testing.assert_allclose(wrapped.decision_function(X), ours.decision_function(X), atol=1e-4)
    assert not hasattr(wrapped, "coef_")


def test_a_classifier_without_weights_gets_repeated_rows():
    fitted = ro.WeightedROC([0.9, 0.5, 0.1], estimator=KNeighborsClassifier(15))
    assert (np.diff(fitted.fit(*overlapping(5, 400)).train_curve_.fpr) > 0.03).all()


def test_a_pipeline_gets_the_table_as_given():
    X, y = table()
    encode = make_column_transformer((OneHotEncoder(), ["d"]), ("passthrough", ["a"]))
    pipeline = make_pipeline(encode, LogisticRegression())
    fitted = ro.CutoffROC([0.2], estimator=pipeline, pos_label="ill").fit(X, y)
    scores = pipeline.fit(X, y == "ill").decision_function(X)
    assert np.ptp(fitted.scores(X)[:, 0] - scores) < 1e-9


def test_the_cuts_of_a_classifier_that_memorises_hold_on_new_rows():
    model = ro.population.paper_2d()
    fitted = ro.CutoffROC([0.1, 0.3], estimator=RandomForestClassifier(40))
    curve = fitted.fit(*model.sample(1500, 0)).evaluate(*model.sample(10_000, 1))
    assert (curve.fpr < [0.13, 0.34]).all()
    assert curve.fpr[0] > 0.06


def test_an_exact_kernel_map_solves_the_problem_of_svc():
    X, y = ro.population.paper_2d().sample(200, 0)
    options = {"kernel": "rbf", "gamma": 0.1}
    ours = ro.WeightedROC([0.3], penalty=RIDGE, standardize=False, **options).fit(X, y)
    peer = SVC(C=1 / (200 * 1e-3), tol=1e-8, class_weight={0: 0.3, 1: 0.7}, **options).fit(X, y)
    np.testing.assert_allclose(
        ours.decision_function(X)[:, 0], peer.decision_function(X), atol=1e-3
    )


def test_rbf_rules_near_the_best_of_all_classifiers():
    model, fprs = ro.population.paper_2d(), [0.05, 0.1, 0.2]
    fitted = ro.ConstrainedROC(fprs, kernel="rbf").fit(*model.sample(2000, 0))
    X, y = model.sample(60_000, 1)
    scores = fitted.decision_function(X).T
    reached = [ro.roc_curve(y, each).tpr_at(fpr) for each, fpr in zip(scores, fprs, strict=True)]
    assert (model.optimal_roc(fprs, model_class="all").tpr - reached).max() < 0.02


@pytest.mark.parametrize("kernel", ["poly", lambda A, B: (A @ B.T + 1) ** 2])
@pytest.mark.parametrize("kind", [ro.ConstrainedROC, ro.CutoffROC, ro.WeightedROC])
def test_other_kernels_find_a_ring(kind, kernel):
    X = np.random.default_rng(0).normal(size=(600, 2))
    y = (X**2).sum(axis=1) > 1.5
    curve = kind([0.1, 0.4], kernel=kernel).fit(X[:200], y[:200]).evaluate(X[200:], y[200:])
    assert (curve.tpr - curve.fpr).max() > 0.8


def test_the_randomised_rule_reaches_the_hull():
    X, y = overlapping(6, 400)
    fitted = ro.CutoffROC([0.05, 0.5], penalty=RIDGE).fit(X, y)
    for fpr in (0.01, 0.2, 0.9):
        chance = fitted.randomised_rule(fpr).positive_probability(X)
        assert chance[y == 0].mean() == pytest.approx(fpr)
        assert chance[y == 1].mean() == pytest.approx(fitted.train_curve_.hull().tpr_at(fpr))


@pytest.mark.parametrize("loss", ["psi", "zero_one"])
def test_the_precision_recall_curve_meets_its_floors(loss):
    X, y = ro.population.paper_2d().sample(300, 0)
    floors = [0.3, 0.5, 0.8]
    fitted = ro.ConstrainedPrecisionRecall(floors, prevalence=0.2, loss=loss).fit(X, y)
    assert (fitted.train_curve_.predictive(0.2).ppv >= np.array(floors) - 1e-9).all()
    assert fitted.train_curve_.tpr.min() > 0.5


@pytest.mark.parametrize(
    ("estimator", "cause"),
    [
        (ro.ConstrainedROC([0.1, 1.2]), r"alphas must be a number in \[0, 1\]"),
        (ro.ConstrainedROC([]), "empty"),
        (ro.ConstrainedROC(loss="huber"), "Unknown loss"),
        (ro.ConstrainedROC(formulation="lp"), "Unknown formulation"),
        (ro.ConstrainedROC(solver="best"), "Unknown solver"),
        (ro.ConstrainedROC(penalty=0.1), "'auto', a Penalty or None"),
        (ro.ConstrainedROC(time_limit=0), "time_limit"),
        (ro.ConstrainedROC(n_jobs=0), "n_jobs"),
        (ro.CutoffROC(kernel="sigmoid"), "Unknown kernel"),
        (ro.CutoffROC(estimator=SVC(), penalty=RIDGE), "your own estimator"),
        (ro.CutoffROC(estimator="svm"), "scikit-learn classifier"),
        (ro.WeightedROC([0, 0.5], estimator=SVC()), "strictly inside"),
        (ro.WeightedROC(estimator="svm"), "scikit-learn classifier"),
        (ro.ConstrainedPrecisionRecall([0.8]), "prevalence is required"),
    ],
)
def test_bad_options_name_their_cause(estimator, cause):
    with pytest.raises(ro.InputError, match=cause):
        estimator.fit(*overlapping(0, 60))


def test_use_before_fit():
    with pytest.raises(ro.NotFittedError):
        ro.ConstrainedROC().decision_function([[1.0]])


def test_progress_shows_only_when_asked(capfd):
    ro.ConstrainedROC([0.1]).fit(*overlapping(0))
    assert capfd.readouterr() == ("", "")
    ro.ConstrainedROC([0.1], verbose=True).fit(*overlapping(0))
    assert "tuning" in capfd.readouterr().err
