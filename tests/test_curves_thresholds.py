import numpy as np
import pytest
from samples import tpr_at_fpr

from roc_opt.curves.thresholds import threshold_at_fpr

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
    assert cut([0, 1, 2, 6], [3, 9], 0.25) == 2.5
    assert cut([0, 1, 2, 6], [3, 9], 0.0) == 7.5
    assert cut([0, 1, 2, 6], [3, 9], 0.5) == 1.5


def test_a_budget_that_is_whole_up_to_rounding_is_spent():
    assert 0.29 * 100 < 29
    assert cut(range(100), [200], 0.29) == 70.5


def test_rows_of_no_weight_do_not_move_the_cut():
    scores, positive = np.array([0.0, 1.0, 3.0, 4.0]), np.array([False, True, False, True])
    assert threshold_at_fpr(scores, positive, np.array([1.0, 0, 0, 1]), 0.0) == 2.0


@pytest.mark.parametrize("scale", [1e-9, 1.0, 1e9])
def test_noise_does_not_split_a_tie(scale):
    negatives, positives = np.array([0, 0.3]), np.array([0.1 + 0.2, 0.3 + 1e-11, 1.3])
    assert cut(scale * negatives, scale * positives, 0.0) == pytest.approx(0.8 * scale)


def test_an_outlier_does_not_tie_the_other_scores():
    assert cut(range(20), [20, 1e15], 0.0) == 19.5


def test_constant_scores_give_the_constant_rules():
    assert cut([5, 5], [5 + 1e-15], 0.9) > 5.1
    assert cut([5, 5], [5], 1.0) < 4.9


def test_infinite_scores():
    assert 1 < cut([0, 1], [INF], 0.0) < INF
    assert cut([0, INF], [1, INF], 0.0) == INF
    assert -INF < cut([-INF, 0], [1], 0.5) < 0
    assert cut([-INF], [INF], 0.0) == 0
