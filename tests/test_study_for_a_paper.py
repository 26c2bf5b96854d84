"""Added value, sites, subgroups and censored outcomes."""

import shlex

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.stats import norm

import roc_opt as ro
from roc_opt.cli import main
from roc_opt.studies import wording

RNG, SIZE = np.random.default_rng(0), 600
ILL = np.arange(SIZE) % 2 == 1
X = pd.DataFrame(
    RNG.normal(size=(SIZE, 3)) + np.outer(ILL, [1, 1, 0]), columns=["age", "new", "noise"]
)
SITE = np.repeat(["a", "b", "c"], SIZE // 3)


@pytest.mark.parametrize(
    ("marker", "gain"), [("new", norm.cdf(1) - norm.cdf(0.5**0.5)), ("noise", 0)]
)
def test_added_value(marker, gain):
    found = ro.study(X[["age", marker]], ILL, specificity=0.9, required=["age"], repeats=1)
    added = found.added_value
    assert added.low < gain < added.high
    assert (added.pvalue < 0.05) == (gain > 0)
    assert found.rule.columns == ["age", "new"][: 1 + (gain > 0)]


def test_each_site_is_tested_by_the_others_and_each_label_of_controls_counted(tmp_path):
    labels = np.select([ILL, X["new"] > 0.5], ["cancer", "benign"], "healthy")
    table = X.assign(new=X["new"] + 2 * (SITE == "c"), site=SITE)
    found = ro.study(
        table, labels, specificity=0.9, sites="site", segments=X["age"] > 0, pos_label=["cancer"]
    )
    assert "site" not in found.markers.index
    assert "clearly short at c, so" in " ".join(wording.cautions(found))
    assert found.sites["specificity"]["c"] < 0.7 < found.sites["specificity"]["a"]
    for parts in (found.sites, found.segments, found.controls):
        assert np.average(parts["specificity"], weights=parts["controls"]) == pytest.approx(
            found.specificity
        )
    assert found.counts.to_numpy().sum() == SIZE
    found.save(tmp_path / "study.html")
    assert all(
        word in (tmp_path / "study.html").read_text("utf-8")
        for word in ("STARD", "benign", "Net benefit")
    )
    with pytest.raises(ro.InputError, match="Each site needs"):
        ro.study(X, ILL, specificity=0.9, sites=ILL)


def test_weights_by_hand():
    y, weight = ro.outcome_at(4.5, [1, 2, 2, 3, 4, 5, 6], [1, 1, 0, 0, 1, 1, 0])
    assert y.tolist() == [True, True, False, False, True, False, False]
    assert_allclose(weight, [1, 1, 0, 0, 5 / 3, 5 / 3, 5 / 3])
    with pytest.raises(ro.InputError, match="Nobody is followed"):
        ro.outcome_at(9, [1, 2], [0, 1])


def test_a_censored_cohort_takes_one_command_and_a_second_one_more(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    event, lost = RNG.exponential(np.exp(-X["age"] - X["new"] + 1)), RNG.exponential(2, SIZE)
    cohort = X.assign(days=np.minimum(event, lost).round(4), died=1 * (event < lost))
    cohort[:400].to_csv("a.csv", index=False)
    cohort[400:].to_csv("b.csv", index=False)
    outcome = "--label died --follow-up days --horizon 1"
    assert (
        main(shlex.split(f"study a.csv {outcome} --required age --specificity 0.8 --repeats 1"))
        == 0
    )
    assert "The other markers add to age" in capsys.readouterr().out
    rule = ro.load_rule("roc-opt-output/a-rule.json")
    assert "days" not in rule.header.titles
    assert main(shlex.split(f"validate roc-opt-output/a-rule.json b.csv {outcome}")) == 0
    y, weight = ro.outcome_at(1, cohort["days"][400:], cohort["died"][400:])
    written = pd.read_csv("roc-opt-output/b-validation-files/accuracy.csv", index_col=0)
    assert_allclose(written, ro.validate(rule, X[400:], y, sample_weight=weight).accuracy)
