import numpy as np
import pandas as pd
import pytest
from samples import overlapping
from sklearn.linear_model import LogisticRegression

import roc_opt as ro
from roc_opt.data.dataset import Dataset
from roc_opt.estimators.training import Training
from roc_opt.estimators.tuning.folds import Folds
from roc_opt_solvers.result import Settings

ALPHAS = [0.05, 0.1, 0.2]


def right_model(features):
    """Equal covariances, under which logistic regression is correct."""
    shift = np.full(features, 2 / np.sqrt(features))
    return ro.population.GaussianModel(shift, np.eye(features), 0 * shift, np.eye(features))


def gain_over_logistic(model, rows, seeds):
    gains = []
    for seed in range(seeds):
        X, y = model.sample(rows, seed)
        ours, peer = ro.ConstrainedROC(ALPHAS).fit(X, y).coef_, LogisticRegression().fit(X, y).coef_
        pairs = zip(ours, ALPHAS, strict=True)
        gains += [model.tpr_at(coef, a) - model.tpr_at(peer[0], a) for coef, a in pairs]
    return np.mean(gains)


@pytest.mark.parametrize(("rows", "features"), [(100, 10), (1000, 5)])
def test_the_default_loses_nothing_where_logistic_regression_is_right(rows, features):
    assert gain_over_logistic(right_model(features), rows, 12) > -0.003


def test_the_default_gains_where_it_is_wrong():
    # At these α the best linear rules gain under 0.02.
    assert gain_over_logistic(ro.population.paper_2d(), 1000, 3) > 0.01


@pytest.mark.parametrize("kind", [ro.ConstrainedROC, ro.CutoffROC])
def test_thresholds_allow_for_overfitting(kind):
    model = right_model(25)
    samples = [model.sample(200, seed) for seed in range(20)]
    tuned = [kind(ALPHAS).fit(*sample) for sample in samples]
    plain = [ro.CutoffROC(ALPHAS, penalty=ro.Penalty(l2=2.5e-3)).fit(*each) for each in samples]
    tuned_fpr, plain_fpr = (
        np.mean([model.rates(fit.coef_, fit.intercept_).fpr for fit in fits], axis=0)
        for fits in (tuned, plain)
    )
    # A fold has fewer rows than the final fit, so its allowance errs on the safe side.
    np.testing.assert_array_less(tuned_fpr, 1.1 * np.array(ALPHAS))
    np.testing.assert_array_less(0.7 * np.array(ALPHAS), tuned_fpr)
    assert plain_fpr[0] > 2 * ALPHAS[0]


def test_the_choice_is_left_on_the_estimator_and_can_be_given_back():
    X, y = ro.population.paper_2d().sample(600, 0)
    tuned = ro.ConstrainedROC(ALPHAS).fit(X, y)
    assert tuned.loss_ == "sigmoid"
    assert tuned.cv_results_["chosen"].sum() == 1
    again = ro.ConstrainedROC(ALPHAS, tuned.loss_, penalty=tuned.penalty_, width=tuned.width_)
    np.testing.assert_allclose(again.fit(X, y).coef_, tuned.coef_)
    assert (tuned.train_curve_.tpr <= again.train_curve_.tpr).all()
    np.testing.assert_array_equal(ro.ConstrainedROC(ALPHAS).fit(X, y).coef_, tuned.coef_)


@pytest.mark.parametrize("positives", [1, 2, 6])
def test_tiny_samples_keep_the_logistic_fit(positives):
    X = np.random.default_rng(0).normal(size=(20, 3))
    y = np.arange(20) < positives
    fitted = ro.ConstrainedROC(ALPHAS).fit(X + y[:, None], y)
    assert fitted.loss_ == "logistic"
    assert isinstance(fitted.problems_[0], ro.WeightedProblem)
    assert (fitted.train_curve_.fpr <= ALPHAS).all()


def test_repeated_rows_hide_no_overfitting_with_or_without_groups():
    model, fprs = right_model(30), []
    for seed in range(6):
        X, y = (each.repeat(5, axis=0) for each in model.sample(120, seed))
        fits = [ro.ConstrainedROC([0.1]).fit(X, y, groups=g) for g in (np.arange(600) // 5, None)]
        fprs.append([model.rates(fit.coef_, fit.intercept_).fpr[0] for fit in fits])
    assert np.mean(fprs, axis=0).max() < 0.14


def test_tuning_on_a_part_of_many_rows_keeps_their_weight():
    X, y = overlapping(0, 3000)
    folds = [(np.arange(1500), np.arange(1500, 3000))]
    training = Training(Dataset.read(X, y), None, folds, "auto", Settings(), None, False, 0)
    part = Folds.of(training, most=400)
    assert len(part.sample.X) == sum(map(len, part.splits[0])) == 800
    assert part.sample.weight @ part.sample.positive == pytest.approx(y.sum())


@pytest.mark.parametrize("loss", ["psi", "sigmoid", "hinge", "logistic"])
def test_any_loss_can_have_its_penalty_tuned(loss):
    model = right_model(4)
    X, y = model.sample(400, 0)
    for estimator in (
        ro.ConstrainedROC([0.2], loss),
        ro.CutoffROC([0.2], loss),
        ro.WeightedROC([0.5], loss),
    ):
        fitted = estimator.fit(X, y)
        assert fitted.loss_ == loss
        assert model.tpr_at(fitted.coef_[0], 0.2) > model.optimal_roc([0.2]).tpr[0] - 0.03


@pytest.mark.parametrize("method", [ro.CutoffROC, ro.ConstrainedROC, ro.WeightedROC])
def test_the_names_of_categories_change_no_score(method):
    rng = np.random.default_rng(4)
    ward, x = rng.choice(4, 200, p=[0.1, 0.2, 0.3, 0.4]), rng.normal(size=200)
    y = rng.logistic(x + np.array([-2, 1, 0, 1])[ward]) > 0
    tables = [pd.DataFrame({"x": x, "ward": np.array([*n])[ward]}) for n in ("abcd", "cdab")]
    first, second = (method([0.3]).fit(X, y).scores(X) for X in tables)
    np.testing.assert_allclose(first, second, atol=1e-3 * first.std())
