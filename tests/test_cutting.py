import numpy as np
import pandas as pd
import pytest
from samples import tpr_at_fpr
from scipy.stats import norm
from sklearn.base import clone
from sklearn.ensemble import RandomForestClassifier
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.tree import DecisionTreeClassifier

import roc_opt as ro
from roc_opt.cuts.held_out import Scored, as_new
from roc_opt.cuts.limits import at_fpr
from roc_opt.cuts.steps import threshold_at_fpr
from roc_opt.data.folds import make_folds

INF = np.inf


def cut(negatives, positives, alpha):
    scores = np.array([*negatives, *positives], float)
    positive = np.arange(len(scores)) >= len(negatives)
    return threshold_at_fpr(scores, positive, np.ones(len(scores)), alpha)


@pytest.mark.parametrize("weights", [[1.0], [0.0, 1.0, 3.0], [0.25, 1.5]])
def test_the_cut_is_the_best_of_all_cuts(weights):
    alphas = np.array([0.5, 0.0, 0.1, 0.25, 1.0])
    for seed in range(60):
        rng = np.random.default_rng(seed)
        positive = np.arange(30) % 2 == 0
        scores = np.round(rng.normal(size=30) + positive, seed % 3)
        weight = rng.choice(weights, 30)

        def rate(cuts, rows, scores=scores, weight=weight):
            return weight[rows] @ (scores[rows, None] > cuts) / weight[rows].sum()

        every = np.append(scores, -INF)
        best = [rate(every, positive)[rate(every, ~positive) <= a].max() for a in alphas]
        cuts = threshold_at_fpr(scores, positive, weight, alphas)
        assert np.isfinite(cuts).all()
        assert (rate(cuts, ~positive) <= alphas).all()
        np.testing.assert_allclose(rate(cuts, positive), best)
        np.testing.assert_allclose(tpr_at_fpr(scores, positive, weight, alphas), best)


def test_the_cut_is_halfway_to_the_next_score_of_either_class():
    assert cut([0, 1, 2, 6], [3, 9], 0.25) == pytest.approx(2.5, abs=1e-3)
    assert cut([0, 1, 2, 6], [3, 9], 0.0) == pytest.approx(7.5, abs=1e-3)
    assert cut([0, 1, 2, 6], [3, 9], 0.5) == pytest.approx(1.5, abs=1e-3)


def test_a_budget_that_is_whole_up_to_rounding_is_spent():
    assert 0.29 * 100 < 29
    assert cut(range(100), [200], 0.29) == pytest.approx(70.5, abs=1e-3)


def test_rows_of_no_weight_do_not_move_the_cut():
    scores, positive = np.array([0.0, 1.0, 3.0, 4.0]), np.array([False, True, False, True])
    assert threshold_at_fpr(scores, positive, np.array([1.0, 0, 0, 1]), 0.0) == pytest.approx(
        2.0, abs=1e-3
    )


@pytest.mark.parametrize("scale", [1e-9, 1.0, 1e9])
def test_noise_does_not_split_a_tie(scale):
    negatives, positives = np.array([0, 0.3]), np.array([0.1 + 0.2, 0.3 + 1e-11, 1.3])
    assert cut(scale * negatives, scale * positives, 0.0) == pytest.approx(0.8 * scale, rel=1e-4)


def test_an_outlier_does_not_tie_the_other_scores():
    assert cut(range(20), [20, 1e15], 0.0) == pytest.approx(19.5, abs=1e-3)


def test_constant_scores_give_the_constant_rules():
    assert cut([5, 5], [5 + 1e-15], 0.9) > 5.1
    assert cut([5, 5], [5], 1.0) < 4.9


def test_infinite_scores():
    assert 1 < cut([0, 1], [INF], 0.0) < INF
    assert cut([0, INF], [1, INF], 0.0) == INF
    assert -INF < cut([-INF, 0], [1], 0.5) < 0
    assert cut([-INF], [INF], 0.0) == 0


def draw(rows, seed, shift=(1, 0.8, 0.6, 0, 0, 0)):
    y = np.arange(rows) % 2 == 1
    return np.random.default_rng(seed).normal(size=(rows, len(shift))) + np.outer(y, shift), y


def test_a_score_that_every_fold_shares_is_left_as_it_is():
    scores, y = draw(200, 0, [1.0])
    for own in (scores[:, 0], scores[:, 0].round()):
        folds = [(*fold, 3 * own - k) for k, fold in enumerate(make_folds(5, y))]
        np.testing.assert_allclose(as_new(own, y, folds), own, atol=1e-12)


@pytest.mark.parametrize(("negatives", "alpha"), [(20, 0.1), (49, 0.05), (230, 0.01)])
def test_an_aim_is_met_on_average_by_scores_that_were_not_fitted(negatives, alpha):
    y, rates = np.arange(2 * negatives) % 2 == 1, []
    for seed in range(600):
        scores = np.random.default_rng(seed).normal(1.0 * y)
        rates.append(norm.sf(at_fpr(Scored(y, np.ones(len(y)), scores, scores), alpha)))
    assert 0.85 * alpha < np.mean(rates) < 1.1 * alpha


def test_a_bound_on_the_training_rows_takes_the_strictest_of_the_best_cuts():
    for seed in range(40):
        scores, y = draw(30, seed, [1.0])
        scores = scores[:, 0].round(seed % 2)
        every = scores[:, None] > np.append(scores, -INF)
        fpr, tpr = every[~y].mean(axis=0), every[y].mean(axis=0)
        called = scores > at_fpr(Scored(y, np.ones(30), scores), 0.3)
        assert called[y].mean() == (best := tpr[fpr <= 0.3].max())
        assert called[~y].mean() == fpr[tpr == best].min()


@pytest.mark.parametrize(
    "estimator",
    [
        ro.ConstrainedROC([0.1], max_features=2),
        ro.ConstrainedROC([0.1], "psi", costs=[2, 1, 1, 1, 1, 1], max_cost=3, formulation="dc"),
        ro.CutoffROC([0.1], estimator=RandomForestClassifier(15)),
        ro.PointScoreClassifier(0.1),
        ro.NeutralZoneClassifier(max_fpr=0.1, max_fnr=0.1),
    ],
    ids=repr,
)
def test_alpha_is_an_aim_on_new_rows(estimator):
    new, truth = draw(10_000, 999)
    fits = (clone(estimator).fit(*draw(160, seed)).rules_[0] for seed in range(10))
    assert 0.06 < np.mean([rule.decide(new[~truth]) > 0 for rule in fits]) < 0.125


EVERY_KIND = [
    ro.ConstrainedROC([0.1]),
    ro.ConstrainedROC([0.1], penalty=ro.Penalty(l2=1e-3)),
    ro.ConstrainedROC([0.1], max_features=1),
    ro.CutoffROC([0.1]),
    ro.CutoffROC([0.1], estimator=LogisticRegression()),
    ro.ConstrainedPrecisionRecall([0.8], "sample"),
    ro.NeymanPearsonClassifier(0.1),
    ro.NeymanPearsonClassifier(0.1, guarantee="fnr"),
    ro.NeymanPearsonClassifier(0.1, estimator="precomputed"),
    ro.NeutralZoneClassifier(max_fpr=0.1, max_fnr=0.1),
    ro.NeutralZoneClassifier(max_fpr=0.1, delta=0.1),
    ro.PointScoreClassifier(0.1),
    ro.PointScoreClassifier(0.1, delta=0.1),
]


@pytest.mark.parametrize("estimator", EVERY_KIND, ids=repr)
def test_where_the_classes_part_the_cut_lies_in_the_gap(estimator):
    marker, y = np.r_[np.linspace(1, 10, 150), np.linspace(20, 30, 90)], np.arange(240) >= 150
    rule = clone(estimator).fit(marker[:, None], y).rules_[0]
    np.testing.assert_array_equal(rule.decide(marker[:, None]), np.where(y, 1, -1))


@pytest.mark.parametrize("estimator", EVERY_KIND, ids=repr)
def test_single_precision_changes_no_call_on_a_grid(estimator):
    X, y = draw(400, 0, [1.5])
    grid = pd.DataFrame({"marker": np.arange(-50, 150) / 10})
    rule = clone(estimator).fit(pd.DataFrame({"marker": (5 + X[:, 0]).round(1)}), y).rules_[0]
    np.testing.assert_array_equal(rule.decide(grid.astype("float32")), rule.decide(grid))


def test_positives_that_were_memorised_do_not_raise_a_guaranteed_cut():
    memoriser = KNeighborsClassifier(25, weights="distance")
    fitted = ro.NeymanPearsonClassifier(0.1, estimator=memoriser).fit(*draw(600, 0))
    assert fitted.evaluate(*draw(4000, 1)).tpr[0] > 0.25


def test_a_frozen_score_gives_up_no_rows():
    frozen, (X, y) = FrozenEstimator(LogisticRegression().fit(*draw(200, 1))), draw(300, 0)
    assert ro.NeymanPearsonClassifier(estimator=frozen).fit(X, y).n_holdout_ == 150
    zone = ro.NeutralZoneClassifier(max_fpr=0.1, max_fnr=0.1, estimator=frozen, delta=0.1)
    assert zone.fit(X, y).summary().rows.startswith("150 positives and 150 negatives")


def test_a_rule_says_if_its_limits_are_those_of_the_training_rows(tmp_path):
    X, y = draw(100, 0)
    problem = ro.ConstrainedProblem(X, y, 0.1)
    assert "aims at" in repr(ro.ConstrainedROC([0.1]).fit(X, y).rules_[0])
    given = ro.ConstrainedROC([0.1], penalty=ro.Penalty(l2=1e-3)).fit(X, y).rules_[0]
    for rule in (given, problem.rule(problem.solve())):
        rule.save(tmp_path / "rule.json")
        assert "training rows only" in repr(ro.load_rule(tmp_path / "rule.json"))


@pytest.mark.parametrize("alpha", [0, 0.05, 0.2])
def test_a_tie_that_breaks_the_limit_on_new_rows_is_not_called(alpha):
    fitted = ro.CutoffROC([alpha], estimator=DecisionTreeClassifier()).fit(*draw(400, 0))
    X, y = draw(4000, 1)
    assert (fitted.rules_[0].decide(X[~y]) > 0).mean() <= alpha


def test_a_few_positives_do_not_make_overlapping_classes_part():
    y, rates = np.arange(105) < 5, []
    for seed in range(300):
        scores = np.random.default_rng(seed).normal(3.0 * y)
        rates.append(norm.sf(at_fpr(Scored(y, np.ones(len(y)), scores, scores), 0.05)))
    assert 0.035 < np.mean(rates) < 0.055


def test_folds_of_a_forest_keep_the_classes_in_order():
    for seed in range(25):
        zone = ro.NeutralZoneClassifier(
            max_fpr=0.2, max_fnr=0.2, estimator=RandomForestClassifier(10)
        ).fit(*draw(60, seed, (2, 1, 0, 0)))
        assert zone.holdout_curve_.auc() > 0.7


def test_the_ridge_lets_in_a_small_difference_of_two_columns():
    def before_and_after(rows, seed):
        X, y = draw(rows, seed, (2, 0, 0, 0, 0))
        X[:, 0] = X[:, 1] + X[:, 0] / 10
        return X, y

    new, truth = before_and_after(4000, 99)
    for seed in range(10):
        rule = ro.CutoffROC([0.05]).fit(*before_and_after(200, seed)).rules_[0]
        assert roc_auc_score(truth, rule.scores(new)) > 0.88


def test_a_tuned_ridge_leaves_psi_a_rule():
    for seed in range(8):
        assert ro.CutoffROC([0.2], loss="psi").fit(*draw(60, seed)).solutions_[0].coef.any()
