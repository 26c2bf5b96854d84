import numpy as np
import pytest
from samples import RIDGE, overlapping

import roc_opt as ro
from roc_opt_solvers.cvxpy_backend import CvxpyBackend
from roc_opt_solvers.losses import Exponential


class Mine(Exponential):
    pass


@pytest.mark.parametrize("estimator", [ro.ConstrainedROC, ro.WeightedROC, ro.CutoffROC])
@pytest.mark.parametrize("penalty", ["auto", RIDGE])
def test_an_object_does_what_its_name_does(estimator, penalty):
    X, y = overlapping(0)
    named = estimator([0.3], loss="exponential", penalty=penalty).fit(X, y)
    own = estimator([0.3], loss=Mine(), penalty=penalty, solver=CvxpyBackend("CLARABEL")).fit(X, y)
    assert own.solutions_[0].solver == "cvxpy:clarabel"
    if penalty is RIDGE or estimator is not ro.CutoffROC:  # It has a usual ridge for that name.
        np.testing.assert_allclose(own.coef_, named.coef_, atol=2e-3)
