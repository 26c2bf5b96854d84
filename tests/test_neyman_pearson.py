import pickle
import re

import numpy as np
import pandas as pd
import pytest
from scipy.stats import binom, norm
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.compose import make_column_transformer
from sklearn.frozen import FrozenEstimator
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils.estimator_checks import check_estimator

import roc_opt as ro
from roc_opt.data.dataset import Dataset
from roc_opt.data.holdout import hold_out
from roc_opt.guarantees.umbrella import least_rows, most_errors
from roc_opt.rules.adapter import fit_classifier, positive_scores


def umbrella_rank(n, alpha, delta):
    errors = most_errors(n, alpha, delta)
    return None if errors < 0 else n - errors


def gaussians(n=600, seed=0):
    rng = np.random.default_rng(seed)
    y = np.arange(n) % 2
    return rng.normal(size=(n, 2)) + np.outer(y, [1.5, 0.5]), y


def logistic(**options):
    return ro.NeymanPearsonClassifier(estimator=LogisticRegression(), **options)


class FirstColumn(ClassifierMixin, BaseEstimator):
    """Scores by the first column, plus rounding noise that depends on the batch."""

    def fit(self, X, y):
        self.seen_ = X
        return self

    def decision_function(self, X):
        return X[:, 0] * (1 + 1e-15 * np.random.default_rng(len(X)).normal(size=len(X)))


def test_ranks_are_nprocs(reference):
    for case in reference["umbrella_rank_by_R_nproc_2.1.5"]["k_star"]:
        assert umbrella_rank(case["n"], case["alpha"], case["delta"]) == case["k_star"]


@pytest.mark.parametrize(("alpha", "delta"), [(0.05, 0.05), (0.01, 0.2), (0.5, 0.5), (0.9, 0.01)])
def test_ranks_follow_the_definition(alpha, delta):
    for n in [1, 7, 58, 59, 160, 161, 1000]:
        ranks = np.flatnonzero(binom.sf(np.arange(n), n, 1 - alpha) <= delta + 1e-12) + 1
        assert umbrella_rank(n, alpha, delta) == (ranks[0] if len(ranks) else None)
    assert least_rows(alpha, delta) == np.ceil(np.log(delta) / np.log(1 - alpha))


@pytest.mark.parametrize("guarantee", ["fpr", "fnr"])
@pytest.mark.parametrize("step", [1e-9, 0.25])
def test_the_true_rate_exceeds_alpha_in_a_share_delta(guarantee, step):
    rng, y, rates = np.random.default_rng(0), np.arange(400) % 2, []
    rule = ro.NeymanPearsonClassifier(0.1, 0.2, "precomputed", guarantee=guarantee)
    for _ in range(300):
        rule.fit(np.floor((rng.normal(size=400) + y) / step), y)
        cut = (np.floor(rule.threshold_) + 1) * step
        rates.append(norm.sf(cut) if guarantee == "fpr" else norm.cdf(cut - 1))
    assert np.mean(np.array(rates) > 0.1) <= 0.2 + 2 * np.sqrt(0.16 / 300)
    assert np.mean(rates) > 0.06


def test_an_overfitted_score_keeps_the_guarantee():
    rates, (X_new, y_new) = [], gaussians(2000, seed=99)
    for seed in range(20):
        rule = ro.NeymanPearsonClassifier(0.1, 0.1, KNeighborsClassifier(8, weights="distance"))
        rates.append(rule.fit(*gaussians(seed=seed)).evaluate(X_new, y_new).fpr[0])
    assert 0.04 < np.mean(rates) < 0.1


def test_held_out_rows_reach_neither_the_scaler_nor_the_fit():
    X, y = gaussians()
    rule = ro.NeymanPearsonClassifier(estimator=FirstColumn()).fit(X, y)
    seen = rule.estimator_.seen_
    assert len(seen) == len(X) - rule.n_holdout_
    np.testing.assert_allclose([seen.mean(axis=0), seen.std(axis=0) - 1], 0, atol=1e-12)


@pytest.mark.parametrize("guarantee", ["fpr", "fnr"])
def test_rounding_noise_never_moves_a_tied_group(guarantee):
    X, y = gaussians()
    X[:, 0] = X[:, 0].round() * (1 if guarantee == "fpr" else -1)  # It is fitted to the mirror job.
    rule = ro.NeymanPearsonClassifier(estimator=FirstColumn(), guarantee=guarantee).fit(X, y)
    for size in (50, 51, 600):
        calls = pd.Series(rule.predict(X[:size])).groupby(X[:size, 0])
        assert (calls.nunique() == 1).all()
    assert len(set(rule.scores(np.tile(X[:1], (9, 1))))) == 1


def test_too_few_cases_are_refused_with_the_number_needed():
    X, y = gaussians(120)
    with pytest.raises(ro.InputError, match=r"59 held-out negatives.*61 in all.*there are 60"):
        logistic().fit(X, y)
    with pytest.raises(ro.InputError, match="299 held-out positives"):
        logistic(alpha=0.01, guarantee="fnr").fit(X, y)
    assert logistic().fit(*gaussians(160)).n_holdout_ == 59


def test_counts_are_repeated_rows_and_other_weights_are_refused():
    X, y = gaussians(200)
    counts = np.random.default_rng(0).integers(0, 5, 200)
    weighted = logistic().fit(X, y, counts=counts)
    repeated = logistic().fit(X.repeat(counts, axis=0), y.repeat(counts))
    np.testing.assert_allclose(
        weighted.decision_function(X), repeated.decision_function(X), atol=1e-8
    )
    with pytest.raises(ro.InputError, match=r"takes no sample_weight.*counts"):
        logistic().fit(X, y, sample_weight=np.full(200, 0.5))


def test_a_fixed_seed_draws_fairly_from_a_sorted_table_of_counts():
    rng, table, top = np.random.default_rng(0), np.arange(10.0)[:, None], []
    for _ in range(200):
        counts = np.append(rng.multinomial(400, [0.1225] * 8 + [0.02]), 1.0)
        top.append(hold_out(Dataset.read(table, np.arange(10) == 9, counts=counts), (200, 0), 0)[8])
    assert np.mean(top) == pytest.approx(4, abs=0.4)
    assert np.var(top) == pytest.approx(4, abs=1.2)


@pytest.mark.parametrize("guarantee", ["fpr", "fnr"])
@pytest.mark.parametrize("ill", ["case", "sick"])
def test_the_rule_is_oriented_and_written_in_the_users_units(guarantee, ill):
    X, y = gaussians()
    table = pd.DataFrame({"a": X[:, 0] * 1e9, "b": X[:, 1] * 1e-9, "site": ["p", "q", "q"] * 200})
    labels = np.where(y == 1, ill, "control")
    rule = logistic(pos_label=ill, guarantee=guarantee).fit(table, labels)
    decision = rule.decision_function(table[["site", "b", "a"]])
    assert rule.feature_names_ == ["a", "b", "site=q"]
    encoded = np.column_stack([table["a"], table["b"], table["site"] == "q"])
    np.testing.assert_allclose(encoded @ rule.coef_[0] + rule.intercept_, decision, atol=1e-9)
    np.testing.assert_array_equal(rule.predict(table), rule.classes_[(decision > 0).astype(int)])
    curve = rule.evaluate(table, labels)
    assert curve.training
    assert (curve.fpr[0] if guarantee == "fpr" else 1 - curve.tpr[0]) < 0.06
    assert curve.tpr[0] - curve.fpr[0] > 0.2
    assert rule.summary().to_frame().loc["a", "coefficient"] > 0


def test_a_score_on_the_threshold_is_negative_whichever_label_that_is():
    y = np.arange(200) % 2
    rule = ro.NeymanPearsonClassifier(estimator="precomputed", pos_label=0).fit(1.0 - y, y)
    assert rule.predict([0.0, 1.0, np.inf, -np.inf]).tolist() == [1, 0, 0, 1]
    assert (rule.decision_function([0.0, 1.0]) > 0).tolist() == [True, False]


def test_a_category_seen_only_in_held_out_rows_is_known():
    X, y = gaussians(200)
    table = pd.DataFrame({"a": X[:, 0], "site": pd.Categorical([*"cddeefgh", *"ab" * 96])})
    assert logistic().fit(table, y).predict(table).shape == (200,)


def test_a_pipeline_gets_the_table_as_given():
    X, y = gaussians()
    table = pd.DataFrame({"a": X[:, 0], "b": np.where(X[:, 1] > 2, np.nan, X[:, 1])})
    steps = make_column_transformer((SimpleImputer(), ["a", "b"]))
    rule = ro.NeymanPearsonClassifier(estimator=make_pipeline(steps, LogisticRegression()))
    rule.fit(table, y, counts=1 + y)
    np.testing.assert_array_equal(rule.predict(table[["b", "a"]]), rule.predict(table))
    assert not hasattr(rule, "coef_")
    with pytest.raises(ro.InputError, match=r"missing columns.*'b'"):
        rule.predict(table[["a"]])


def test_it_works_in_model_selection_and_survives_pickling():
    X, y = gaussians()
    pipeline = make_pipeline(StandardScaler(), logistic(pos_label=0))
    assert cross_val_score(pipeline, X, y, scoring="roc_auc", cv=2).min() > 0.8
    grid = {"neymanpearsonclassifier__estimator__C": [0.1, 1]}
    search = GridSearchCV(pipeline, grid, scoring=ro.tpr_scorer(0.1), cv=2).fit(X, y)
    assert search.best_score_ > 0.5
    rule = search.best_estimator_
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(rule)).predict(X), rule.predict(X))
    np.testing.assert_array_equal(clone(rule).fit(X, y).predict(X), rule.predict(X))


@pytest.mark.parametrize("guarantee", ["fpr", "fnr"])
def test_the_default_is_the_constrained_rule(guarantee):
    rule = ro.NeymanPearsonClassifier(guarantee=guarantee).fit(*gaussians(2000))
    assert isinstance(rule.estimator_, ro.ConstrainedROC)
    assert rule.coef_[0, 0] / rule.coef_[0, 1] == pytest.approx(3, rel=0.3)
    curve = rule.evaluate(*gaussians(20_000, seed=1))
    guarded, other = (curve.fpr[0], 1 - curve.tpr[0])[:: 1 if guarantee == "fpr" else -1]
    assert guarded < 0.05
    assert other < 0.68


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
def test_scikit_learns_estimator_checks():
    exempt = {
        "check_classifiers_classes": "the positive label is never guessed",
    }
    weighted = "weights_pandas_series", "weights_not_an_array", "weights_list", "weights_shape"
    weighted += "weights_not_overwritten", "weight_equivalence_on_dense_data"
    weighted += ("weight_equivalence_on_sparse_data",)
    exempt |= {f"check_sample_{name}": "a guarantee takes no weights" for name in weighted}
    results = check_estimator(
        logistic(alpha=0.5, delta=0.5, pos_label=1), expected_failed_checks=exempt
    )
    assert sum(result["status"] == "passed" for result in results) > 45


def test_saturated_probabilities_keep_their_order():
    X, y = gaussians()
    far = np.column_stack([np.linspace(40, 50, 5), np.zeros(5)])
    classifier = fit_classifier(GaussianNB(), X, y == 1)
    assert (classifier.predict_proba(far)[:, 1] == 1).all()
    assert len(set(positive_scores(classifier, far))) == 5
    tree = fit_classifier(make_pipeline(DecisionTreeClassifier()), X, y == 1, random_state=7)
    assert tree[-1].random_state == 7
    assert np.isfinite(positive_scores(tree, X)).all()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"estimator": LinearRegression()}, "neither decision_function nor predict_proba"),
        ({"estimator": LogisticRegression}, "must be a scikit-learn classifier"),
        ({"estimator": FrozenEstimator(LogisticRegression())}, "not fitted"),
        ({"estimator": "precomputed"}, "1d array"),
        ({"alpha": 5}, "pass 0.05"),
        ({"guarantee": "tpr"}, "'fpr', 'fnr'"),
    ],
)
def test_bad_settings_are_named(options, message):
    X, y = gaussians()
    with pytest.raises(ro.RocOptError, match=message):
        ro.NeymanPearsonClassifier(**options).fit(X, y, counts=1 + y)


def test_the_printed_rule_keeps_the_digits_of_a_small_coefficient():
    rng = np.random.default_rng(0)
    y = np.arange(400) % 2
    rule = ro.NeymanPearsonClassifier(estimator=LogisticRegression())
    rule.fit(5_000 * (y[:, None] + rng.normal(size=(400, 2))), y)
    printed = re.search(r"^x0 +(\S+)", repr(rule.summary()), re.M)[1]
    assert float(printed) == pytest.approx(rule.coef_[0, 0], rel=5e-4)


@pytest.mark.parametrize("guarantee", ["fpr", "fnr"])
def test_limits_speak_of_the_positive_class_in_either_job(guarantee):
    rng = np.random.default_rng(0)
    y = np.arange(600) % 2
    X = pd.DataFrame({"up": rng.normal(y), "down": rng.normal(-y)})
    bounded = ro.ConstrainedROC([0.05], bounds={"up": (0, None), "down": (0, None)})
    terms = (
        ro.NeymanPearsonClassifier(estimator=bounded, guarantee=guarantee).fit(X, y).score_terms()
    )
    assert terms["up"] > 0
    assert terms["down"] == pytest.approx(0, abs=1e-6)
    rising = ro.NeymanPearsonClassifier(monotone={"up": 1, "down": -1}, guarantee=guarantee).fit(
        X, y
    )
    assert np.diff(rising.scores(pd.DataFrame({"up": [-1.0, 1.0], "down": 0.0}))) > 0


def banded(rng, rows=900):
    """Negatives' x is normal with unit spread about 0, 1 or 2, by band."""
    band, y = rng.integers(3, size=rows), rng.integers(2, size=rows)
    return pd.DataFrame({"x": rng.normal(band + 2.0 * y), "band": np.array([*"abc"])[band]}), y


@pytest.mark.parametrize("thresholds", ["one", "each"])
@pytest.mark.parametrize("guarantee", ["fpr", "fnr"])
def test_a_guarantee_holds_in_all_segments_at_once(thresholds, guarantee):
    rng = np.random.default_rng(0)
    new, truth = banded(rng, 30_000)
    guarded = truth == (guarantee == "fnr")
    options = {"guarantee": guarantee, "thresholds": thresholds}
    worst = []
    for _ in range(20):
        fitted = ro.NeymanPearsonClassifier(0.1, 0.1, LogisticRegression(), **options)
        wrong = fitted.fit(*banded(rng), segments="band").predict(new) != truth
        worst.append(pd.Series(wrong)[guarded].groupby(new["band"]).mean().max())
    assert np.mean(np.array(worst) > 0.1) <= 0.25
    assert np.mean(worst) > 0.01  # A rule that never errs would be of no use.
    assert "all 3 segments" in str(fitted.summary())


def test_a_segment_that_is_too_small_is_named():
    X, y = banded(np.random.default_rng(0), 300)
    with pytest.raises(ro.InputError, match="segment 'a'"):
        ro.NeymanPearsonClassifier().fit(X, y, segments="band")
