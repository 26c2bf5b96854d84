"""Redirected output on Windows is cp1252, which lacks most mathematical signs."""

import pytest
from samples import overlapping

import roc_opt as ro

X, y = overlapping(0, 600, 2)


@pytest.mark.parametrize(
    "model",
    [
        ro.ConstrainedROC([0.1]),
        ro.CutoffROC([0.1], kernel="rbf"),
        ro.NeymanPearsonClassifier(),
        ro.NeutralZoneClassifier(max_fpr=0.1, max_fnr=0.1),
    ],
    ids=lambda model: type(model).__name__,
)
def test_summaries_and_rules_can_be_printed(model):
    model.fit(X, y)
    rule = model.rule_ if hasattr(model, "rule_") else model.rules_[0]
    printed = f"{model.summary()}{rule}{rule.evaluate(X, y)}"
    assert printed.encode("cp1252").decode("cp1252") == printed
