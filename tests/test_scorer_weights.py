import numpy as np
import pytest
from samples import overlapping
from sklearn import config_context
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV

import roc_opt as ro


@pytest.mark.parametrize("routing", [False, True])
def test_a_search_with_several_scorers_weighs_the_scored_rows(routing):
    X, y = overlapping(0)
    weight = np.random.default_rng(0).lognormal(size=len(y))
    train, test = np.arange(100), np.arange(100, 200)
    scorers = {"tpr": ro.tpr_scorer(0.2), "area": ro.partial_auc_scorer(0.3)}
    with config_context(enable_metadata_routing=routing):
        model = LogisticRegression()
        model = model.set_fit_request(sample_weight=True) if routing else model
        search = GridSearchCV(model, {"C": [1.0]}, scoring=scorers, refit=False, cv=[(train, test)])
        results = search.fit(X, y, sample_weight=weight).cv_results_
    fitted = LogisticRegression().fit(X[train], y[train], weight[train])
    for name, scorer in scorers.items():
        weighted = scorer(fitted, X[test], y[test], weight[test])
        assert results[f"mean_test_{name}"] == pytest.approx([weighted])
        assert weighted != scorer(fitted, X[test], y[test])
