"""A solved problem beside the plain cuts that anyone could make on its rows."""

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import scale

import roc_opt as ro
from roc_opt.rates import call_rate, fpr, tnr, tpr


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("loss", ["psi", "zero_one"])
def test_dc_is_no_worse_than_a_cut_of_one_column_or_of_the_logistic_score(seed, loss):
    rng = np.random.default_rng(seed)
    y, young = rng.random((2, 200)) < 0.35
    X = np.exp(1.5 * rng.normal(np.outer(y, [1.5, 0.5, -1]))) * [1, 1000, 0.01]
    scores = np.c_[X, -X, LogisticRegression().fit(scale(X), y).decision_function(scale(X))].T
    calls = np.vstack([each > np.r_[-np.inf, each][:, None] for each in scores])
    found, false = calls[:, y].mean(axis=1), calls[:, ~y].mean(axis=1)
    gaps = abs(calls[:, y & young].mean(axis=1) - calls[:, y & ~young].mean(axis=1))
    for goal, limit, best in [
        (tpr(), call_rate() <= 0.1, found[calls.mean(axis=1) <= 0.1].max()),
        (
            tpr() + tnr(),
            abs(tpr(young) - tpr(~young)) <= 0.03,
            (found + 1 - false)[gaps <= 0.03].max(),
        ),
    ]:
        solution = ro.RateProblem(X, y, maximize=goal, subject_to=limit, loss=loss).solve("dc")
        assert solution.value >= best - 1e-12
        assert solution.constraints["met"].all()


def test_a_price_is_blank_unless_it_is_a_slope():
    X, y = ro.population.paper_2d().sample(200, random_state=0)
    bare, ridged = (
        ro.RateProblem(X, y, maximize=tpr(), subject_to=fpr() <= 0.1, penalty=each).solve()
        for each in (None, ro.Penalty(l2=1e-2))
    )
    assert bare.constraints["price"].isna().all()
    assert (ridged.constraints["price"] > 0).all()
