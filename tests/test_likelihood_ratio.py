import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB
from sklearn.svm import LinearSVC

import roc_opt as ro
from roc_opt.errors import RocOptError
from roc_opt.population import GaussianModel

EQUAL = GaussianModel([1, 0.5], [[1, 0.5], [0.5, 2]], [0, 0], [[1, 0.5], [0.5, 2]], 0.2)
UNEQUAL = GaussianModel([1, 0.5], np.diag([2, 0.5]), [0, 0], np.eye(2), 0.2)
MARKER = GaussianModel([1.0], [[1.0]], [0.0], [[1.0]], 0.2)


@pytest.mark.parametrize(
    ("model", "estimator"),
    [
        *[(EQUAL, name) for name in ("auto", "logistic", "gaussian_equal", LogisticRegression())],
        *[(UNEQUAL, name) for name in ("auto", "gaussian_unequal", GaussianNB())],
        (MARKER, "isotonic"),
    ],
)
def test_scores_are_the_log_likelihood_ratio_without_the_samples_prior(model, estimator):
    X, y = model.sample(20_000)
    scores = ro.LikelihoodRatio(estimator).fit(X, y).scores(X)
    assert np.isfinite(scores).all()
    assert np.median(np.abs(scores - model.log_likelihood_ratio(X))) < 0.08


def test_the_default_stays_linear_unless_the_data_are_not():
    linear = ro.LikelihoodRatio().fit(*EQUAL.sample(20_000))
    np.testing.assert_allclose(linear.coef_, [[1, 0]], atol=0.05)
    assert not hasattr(ro.LikelihoodRatio().fit(*UNEQUAL.sample(5000)), "coef_")


def test_a_ratio_does_not_saturate_where_probabilities_do():
    ratio = ro.LikelihoodRatio(LogisticRegression()).fit(*MARKER.sample(20_000))
    np.testing.assert_allclose(ratio.scores([[100], [200]]), [100, 200], rtol=0.05)


@pytest.mark.parametrize("estimator", ["auto", "gaussian_equal", "gaussian_unequal"])
def test_scales_and_redundant_columns_change_nothing(estimator):
    X, y = EQUAL.sample(2000)
    awkward = np.column_stack([X * [1e9, 1e-9], X[:, 0], np.ones(len(X))])
    plain, other = (ro.LikelihoodRatio(estimator).fit(x, y).scores(x) for x in (X, awkward))
    assert np.median(np.abs(plain - other)) < 0.02


@pytest.mark.parametrize(
    ("estimator", "message"),
    [
        (LinearSVC(), "CalibratedClassifierCV"),
        (LogisticRegression(class_weight="balanced"), "class_weight"),
        ("isotonic", "one marker"),
        ("normal", "gaussian_equal"),
    ],
)
def test_models_that_give_no_ratio_are_refused(estimator, message):
    with pytest.raises(ro.InputError, match=message):
        ro.LikelihoodRatio(estimator).fit(*EQUAL.sample(200))


@pytest.mark.parametrize("estimator", ["auto", "gaussian_equal", "gaussian_unequal"])
def test_a_table_that_never_varies_is_refused(estimator):
    with pytest.raises(ro.InputError, match="Every column is constant"):
        ro.LikelihoodRatio(estimator).fit(np.full((40, 2), 0.1), np.arange(40) % 2)


@pytest.mark.parametrize("pos_label", ["ill", "well"])
def test_the_terms_add_up_to_the_score_whichever_label_is_positive(pos_label):
    X, y = EQUAL.sample(500)
    ratio = ro.LikelihoodRatio(pos_label=pos_label).fit(X, np.where(y, "ill", "well"))
    terms = ratio.score_terms()
    np.testing.assert_allclose(X @ terms[["x0", "x1"]] + terms["intercept"], ratio.scores(X))
    with pytest.raises(ro.InputError, match="not linear"):
        ro.LikelihoodRatio("gaussian_unequal").fit(X, y).score_terms()


def test_use_before_fit_is_one_of_our_errors():
    with pytest.raises(RocOptError, match="call fit first"):
        ro.LikelihoodRatio().predict([[1.0]])
