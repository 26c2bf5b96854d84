import pickle

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score, roc_curve
from sklearn.naive_bayes import GaussianNB

import roc_opt as ro

RNG = np.random.default_rng(0)
ILL = np.arange(400) % 4 == 0
X = RNG.normal(size=(400, 2)) * (1 + ILL[:, None]) + ILL[:, None]


@pytest.mark.parametrize("classifier", [LogisticRegression(), GaussianNB()])
@pytest.mark.parametrize("label", ["case", "sick"])
def test_scorers_match_scikit_learn_whichever_label_is_positive(classifier, label):
    y, weight = np.where(ILL, label, "control"), np.linspace(0.5, 2, 400)
    classifier.fit(X, y)
    chance = classifier.predict_proba(X)[:, list(classifier.classes_).index(label)]
    fpr, tpr, _ = roc_curve(ILL, chance, sample_weight=weight, drop_intermediate=False)
    scorer = pickle.loads(pickle.dumps(ro.tpr_scorer(0.1, pos_label=label)))
    assert scorer(classifier, X, y, weight) == pytest.approx(tpr[fpr <= 0.1].max())
    area = ro.partial_auc_scorer(0.2, standardize=True, pos_label=label)(classifier, X, y)
    assert area == pytest.approx(roc_auc_score(ILL, chance, max_fpr=0.2))


def test_the_positive_label_is_the_classifiers_own_and_never_guessed():
    y = np.where(ILL, "case", "control")
    rule = ro.LikelihoodRatio(pos_label="case").fit(X, y)
    expected = ro.roc_curve(ILL, rule.scores(X)).partial_auc(0.1)
    assert ro.partial_auc_scorer(0.1)(rule, X, y) == pytest.approx(expected)
    with pytest.raises(ro.InputError, match="pos_label"):
        ro.tpr_scorer()(LogisticRegression().fit(X, y), X, y)
