"""Work goes to a real local Dask cluster through joblib, and comes back the same."""

import joblib
import numpy as np
import pytest

import roc_opt as ro
from roc_opt.algorithms.discrete.directions.search import search_directions
from roc_opt.models.goals import FprBudget

distributed = pytest.importorskip("distributed")

X, y = ro.population.paper_2d().sample(300, 0)


@pytest.fixture(scope="module")
def client():
    options = {"host": "127.0.0.1", "dashboard_address": None, "worker_dashboard_address": None}
    # Even with no dashboard the scheduler opens an HTTP port: any free one will do.
    options["scheduler_kwargs"] = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    with (
        distributed.LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster,
        distributed.Client(cluster) as client,
    ):
        yield client


def tasks_run(client):
    return sum(client.run(lambda dask_worker: dask_worker.state.executed_count).values())


def tuned_fit():
    fitted = ro.ConstrainedROC([0.05, 0.2], cv=3).fit(X, y)
    return np.c_[fitted.coef_, fitted.intercept_]


def cross_validation():
    return ro.cross_validated_curve(ro.CutoffROC([0.05, 0.2], cv=2), X, y, 3).to_frame()


def misspecification_check():
    return ro.check_misspecification(X, y, 0.1, cv=2).to_frame()


def bootstrap_band():
    band = ro.roc_curve(y, X[:, 0]).band(n_replicates=20_000)
    return band.lower, band.upper


def exact_search():
    found = search_directions(X, y == 1, np.ones(len(y)), [FprBudget(0.05), FprBudget(0.2)])
    return [[*rule.coef, rule.intercept, rule.tpr, rule.proven] for rule in found]


@pytest.mark.parametrize(
    "work", [tuned_fit, cross_validation, misspecification_check, bootstrap_band, exact_search]
)
def test_the_workers_do_the_work_and_change_nothing(client, work):
    alone, before = work(), tasks_run(client)
    with joblib.parallel_config(backend="dask"):
        together = work()
    assert tasks_run(client) >= before + 2
    np.testing.assert_array_equal(together, alone)
