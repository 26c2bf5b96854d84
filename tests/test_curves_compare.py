import numpy as np
import pytest
from samples import tpr_at_fpr
from scipy.special import ndtr, ndtri

import roc_opt as ro
from roc_opt.curves.compare import compare_at_fpr

ALPHAS = np.array([0.2, 0.05])


def pair(seed, rows=300, shifts=(1.5, 1.0)):
    rng = np.random.default_rng(seed)
    y = np.arange(rows) % 2 == 0
    first, second = rng.normal(size=(2, rows))
    return y, first + shifts[0] * y, 0.6 * first + 0.8 * second + shifts[1] * y


def test_the_auc_test_matches_proc(dataset, reference):
    table = dataset("asah")
    for expected in reference["asah_by_R_pROC_1.18.0"]["paired_delong"]:
        pair = table[expected["first"]], table[expected["second"]]
        result = ro.compare_auc(table["label"], *pair, method="delong")
        assert result.statistic == pytest.approx(expected["z"], abs=1e-9)
        assert result.pvalue == pytest.approx(expected["p_two_sided"], abs=1e-9)


def test_the_auc_test_matches_the_table_of_all_pairs():
    y, a, b = pair(0, 51)
    a, weight = a.round(), np.random.default_rng(0).integers(0, 3, 51)
    result = ro.compare_auc(y, a, b, counts=weight, method="delong")
    y, a, b = (values.repeat(weight) for values in (y, a, b))
    gain = (np.sign(a[y, None] - a[~y]) - np.sign(b[y, None] - b[~y])) / 2
    error = np.sqrt(sum(gain.mean(axis).var(ddof=1) / gain.shape[1 - axis] for axis in (0, 1)))
    assert result.statistic == pytest.approx(gain.mean() / error)
    assert result.interval == pytest.approx(gain.mean() + error * ndtri([0.025, 0.975]))


def test_a_score_does_not_differ_from_itself():
    y, a, _ = pair(0)
    for result in (ro.compare_auc(y, a, 2 * a), compare_at_fpr(y, a, a, ALPHAS)):
        assert (result.difference, result.interval, result.pvalue) == (0, (0, 0), 1)
        assert "p = 1" in repr(result)


@pytest.mark.parametrize("weights", [[1.0], [0.0, 1.0, 3.0], [0.3, 1.1]])
def test_each_rule_is_cut_within_each_fold(weights):
    y, a, b = pair(1)
    rng = np.random.default_rng(1)
    weight, folds = rng.choice(weights, len(y)), rng.integers(3, size=len(y))
    rules = np.column_stack([a.round(1), b]) + 100 * folds[:, None]
    result = compare_at_fpr(y, rules, rules[:, ::-1], ALPHAS, weight, folds, n_replicates=200)
    for k, alpha in enumerate(ALPHAS):
        found = sum(
            tpr_at_fpr(rules[rows, k], y[rows], weight[rows], alpha)[0] * weight[rows & y].sum()
            for rows in folds == np.arange(3)[:, None]
        )
        assert result.tpr_a[k] == pytest.approx(found / weight[y].sum())
    assert (result.low < result.differences).all()
    assert (result.differences < result.high).all()


def test_the_interval_matches_a_plain_bootstrap():
    y, a, b = pair(2, 1000)
    rng, gains = np.random.default_rng(0), []
    for _ in range(1500):
        weight = rng.multinomial(500, np.full(500, 1 / 500), 2).T.ravel().astype(float)
        gains.append(np.mean(tpr_at_fpr(a, y, weight, ALPHAS) - tpr_at_fpr(b, y, weight, ALPHAS)))
    result = compare_at_fpr(y, a, b, ALPHAS)
    assert result.interval == pytest.approx(np.quantile(gains, [0.025, 0.975]), abs=0.008)
    assert result.pvalue < 0.01
    assert result.to_frame().equals(compare_at_fpr(y, a, b, ALPHAS, n_jobs=2).to_frame())


def test_the_interval_covers_the_true_difference():
    truth = np.mean(ndtr(1.5 + ndtri(ALPHAS)) - ndtr(1.0 + ndtri(ALPHAS)))
    ends = np.array(
        [compare_at_fpr(*pair(seed), ALPHAS, n_replicates=200).interval for seed in range(150)]
    )
    assert np.mean((ends[:, 0] <= truth) & (truth <= ends[:, 1])) >= 0.93


def test_methods_that_agree_on_every_row_may_still_differ():
    result = compare_at_fpr(*pair(0, 200, shifts=(20, 20)), ALPHAS)
    assert result.interval == pytest.approx((-3 / 100, 3 / 100), abs=0.005)


def test_bad_input():
    y, a, b = pair(0)
    with pytest.raises(ro.InputError, match="whole numbers"):
        ro.compare_auc(y, a, b, counts=np.full(len(y), 0.5))
    with pytest.raises(ro.InputError, match="scores_b"):
        ro.compare_auc(y, a, b[1:])
    with pytest.raises(ro.InputError, match="column for each"):
        compare_at_fpr(y, a[:, None], b, ALPHAS)
    with pytest.raises(ro.InputError, match="no negatives"):
        compare_at_fpr(y, a, b, ALPHAS, folds=y)


def test_a_cut_above_every_negative_is_no_proof_of_a_gain():
    y, a, b = pair(0, 60, shifts=(3, 2))
    result = compare_at_fpr(y, a, b, [0.01, 1.0])
    assert result.low[0] <= 0 < result.differences[0]
    assert (result.low[1], result.high[1]) == (0, 0)
