"""RateClassifier against closed forms, other solvers, scikit-learn's metrics and new rows."""

import pickle

import numpy as np
import pandas as pd
import pytest
from contract import by_command, by_sql
from numpy.testing import assert_allclose, assert_array_equal
from scipy.stats import binomtest, norm
from sklearn.base import clone
from sklearn.ensemble import RandomForestClassifier
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import confusion_matrix, fbeta_score, precision_score
from sklearn.model_selection import cross_val_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.utils.estimator_checks import check_estimator

import roc_opt as ro
from roc_opt.cli import main
from roc_opt.guarantees.estimates import checked_limits
from roc_opt.rates import (
    call_rate,
    called,
    changed,
    cost,
    f1,
    fnr,
    fpr,
    npv,
    ppv,
    tpr,
    undecided,
)


def people(seed, size):
    rng = np.random.default_rng(seed)
    ill, woman = rng.random(size) < 0.3, rng.random(size) < 0.4
    a = rng.normal(size=size) * (1 + ill) + ill * (1 + woman)
    b = rng.normal(size=size) + ill + woman
    columns = {"a": a, "b": b, "sex": np.where(woman, "F", "M"), "old": b > 1.2}
    columns |= {"site": rng.choice([*"xyz"], size), "amount": rng.lognormal(b / 2, 0.5)}
    grade = np.select([ill, b + rng.normal(size=size) > 1], ["cancer", "benign"], "healthy")
    return pd.DataFrame(columns), ill, grade


(X, Y, GRADE), (NEW, Y_NEW, GRADE_NEW) = people(2, 6000), people(1, 40_000)
GAP = tpr(where={"sex": "F"}) - tpr(where={"sex": "M"})
ZONE = {"minimize": undecided(), "subject_to": [fpr() <= 0.05, fnr() <= 0.05]}
CANCER = {
    "maximize": called("cancer", given="cancer"),
    "subject_to": [called("cancer", "healthy") <= 0.03, called("cancer", "benign") <= 0.1],
}
MODELS = {
    "gap": {"maximize": tpr(), "subject_to": [fpr() <= 0.1, abs(GAP) <= 0.1]},
    "hidden gap": {"maximize": tpr(), "subject_to": [fpr() <= 0.1, GAP <= 0.1], "hidden": ["sex"]},
    "segments": {"maximize": tpr(), "subject_to": fpr(by="site") <= 0.1, "kernel": "additive"},
    "floors": {"maximize": f1(), "subject_to": [ppv() >= 0.85, npv(prevalence=0.1) >= 0.9]},
    "best ppv": {"maximize": ppv(), "subject_to": tpr() >= 0.5},
    "money": {"maximize": tpr(value="amount"), "subject_to": call_rate() <= 0.1},
    "hidden money": {
        "maximize": tpr(),
        "subject_to": fpr(value="amount") <= 0.1,
        "hidden": "amount",
    },
    "changes": {"maximize": f1(beta=2), "subject_to": changed(against="old") <= 0.1},
    "zone": ZONE,
    "zones": {"minimize": undecided(), "subject_to": [fpr(by="sex") <= 0.1, fnr() <= 0.1]},
    "labels": CANCER | {"kernel": "pairwise"},
}


def labels_for(options):
    return (GRADE, GRADE_NEW) if "cancer" in str(options) else (Y, Y_NEW)


@pytest.mark.parametrize("name", MODELS)
def test_limits_hold_on_new_rows_and_the_rule_leaves_python(name, tmp_path):
    y, y_new = labels_for(options := MODELS[name])
    model = ro.RateClassifier(**options).fit(X, y)
    rule, seen = model.rule_, NEW.drop(columns=options.get("hidden", []))
    found = checked_limits(rule.limits, rule.read(NEW, y_new, None, None), rule.call_codes(seen))
    held = model.constraints_
    for limit, (_, new), (_, old) in zip(
        rule.limits, found.iterrows(), held.iterrows(), strict=True
    ):
        assert limit.side * (new.value - limit.limit) < 0.8 * (old.high - old.low)
        assert not limit.is_broken_by(old.value)
    assert (held["price"] >= 0).all()
    assert held["price"].max() > 0

    few = seen.head(300)
    assert_array_equal(by_command(rule, few, tmp_path)["prediction"], model.predict(few))
    loaded = ro.load_rule(tmp_path / "rule.json")
    assert repr(loaded) == repr(rule)
    assert all(str(each) in repr(loaded) for each in rule.limits)
    assert repr(loaded.evaluate(NEW, y_new)) == repr(rule.evaluate(NEW, y_new))
    assert_array_equal(by_sql(loaded.to_sql(), few), model.decide(few))
    assert_array_equal(pickle.loads(pickle.dumps(model)).decide(few), model.decide(few))
    assert len(rule.explain(few)) == len(few)


@pytest.mark.parametrize("name", ["hidden gap", "segments", "zones", "labels"])
def test_every_backend_finds_the_same_optimum_and_prices(name, tmp_path):
    options = MODELS[name]
    problem = ro.RateClassifier(**options).fit(X[:500], labels_for(options)[0][:500]).problem_
    table = ro.compare_solvers(problem, ["direct", "cvxpy:clarabel", "pyomo:highs"])
    assert (table["status"] == "optimal").all()
    assert np.ptp(table["objective"]) < 1e-6
    exported = problem.to_cvxpy()
    exported.solve("CLARABEL")
    duals = [each.dual_value for each in exported.constraints[:-1]]
    assert_allclose(problem.solve().prices, duals, rtol=1e-2, atol=1e-4)
    problem.write(tmp_path / "calls.lp")
    assert "one_call" in (tmp_path / "calls.lp").read_text()


def test_rates_equal_scikit_learns():
    rule = ro.CutoffROC([0.2]).fit(X, Y).rules_[0]
    data, calls = rule.read(X, Y, None, None), rule.predict(X)
    prices = {True: {False: 5}, False: {True: 1}}
    (_, false), (missed, _) = confusion_matrix(Y, calls)
    expected = {
        f1(beta=2) >= 0: fbeta_score(Y, calls, beta=2),
        ppv(value="amount") >= 0: precision_score(Y, calls, sample_weight=X["amount"]),
        changed("old", where={"site": ["x", "y"]}) <= 1: (calls != X["old"])[
            X["site"] != "z"
        ].mean(),
        cost(prices) <= 1: (5 * missed + false) / len(Y),
        called(True, given=False) <= 1: calls[~Y].mean(),
    }
    table = checked_limits(list(expected), data, rule.call_codes(X))
    assert_allclose(table["value"], list(expected.values()))
    exact = binomtest(int(false), int((~Y).sum())).proportion_ci()
    assert_allclose(table.iloc[-1][["low", "high"]].astype(float), exact)


def test_the_gaussian_optimum_has_its_closed_form():
    world = ro.population.GaussianClasses({0: (0.7, 0, 1), 1: (0.3, 1.5, 1)})
    best, z = world.optimum(**ZONE), norm.isf(0.05)
    assert best.value == pytest.approx(norm.cdf(z - 1.5) - 0.05, abs=1e-3)
    best = world.optimum(maximize=tpr(), subject_to=fpr() <= 0.05)
    assert best.value == pytest.approx(norm.sf(z - 1.5), abs=1e-3)
    assert best.constraints["price"].iloc[0] == pytest.approx(norm.pdf(z - 1.5) / norm.pdf(z), 0.01)
    # On a line the cap that lies furthest up sets the cut.
    world = ro.population.GaussianClasses({k: (1, 1.5 * k, 1) for k in range(3)})
    caps = [called(2, given=0) <= 0.001, called(2, given=1) <= 0.1]
    best = world.optimum(maximize=called(2, given=2), subject_to=caps)
    assert best.value == pytest.approx(norm.sf(norm.isf(0.001) - 3), abs=2e-3)


@pytest.mark.parametrize(
    "estimator", [None, LogisticRegression(), RandomForestClassifier(40, min_samples_leaf=20)]
)
def test_a_cost_matrix_gives_bayes_rule(estimator):
    means = {"a": [0, 0], "b": [2, 0], "c": [0, 2]}
    world = ro.population.GaussianClasses({k: (1, mean, np.eye(2)) for k, mean in means.items()})
    goal = cost(pd.DataFrame([[0, 1, 1], [1, 0, 1], [6, 3, 0]], [*"abc"], [*"abc"]))
    model = ro.RateClassifier(minimize=goal, estimator=estimator).fit(*world.sample(3000))
    assert world.rate(goal, model.rule_) < 1.08 * world.optimum(minimize=goal).value


def test_one_cap_gives_the_constrained_rule():
    ours = ro.RateClassifier(maximize=tpr(), subject_to=fpr() <= 0.1).fit(X, Y)
    assert (
        np.mean(ours.predict(NEW) == ro.ConstrainedROC([0.1]).fit(X, Y).predict(NEW).ravel()) > 0.99
    )


def test_two_scores_narrow_a_zone_where_the_ends_differ():
    world = ro.population.paper_2d()
    rows, new = world.sample(4000, 0), world.sample(20_000, 1)
    one = ro.NeutralZoneClassifier(max_fpr=0.05, max_fnr=0.05, estimator="logistic").fit(*rows)
    problem = ro.RateProblem(*rows, **ZONE, penalty=ro.Penalty(l2=1e-4))
    solution = problem.solve()
    assert solution.constraints["met"].all()
    assert problem.to_pyomo().coef.dim() == 1
    for rule in ro.RateClassifier(**ZONE).fit(*rows).rule_, problem.rule(solution):
        calls = rule.decide(new[0])
        assert np.mean(calls == 0) < np.mean(one.decide(new[0]) == 0) - 0.05
        assert max(np.mean(calls[new[1] == 0] > 0), np.mean(calls[new[1] == 1] < 0)) < 0.065


def test_a_first_stage_makes_no_call_against_the_costs():
    stages = ro.TwoStageClassifier(["b"], first_max_fpr=0.2, first_max_fnr=0.05, prevalence=0.02)
    rule = stages.fit(X[["a", "b"]], Y).rule_
    scores = rule.first.scores(X)
    assert (scores[rule.first.decide(X) > 0] > rule.costs.threshold - 0.1).all()


def test_a_guarantee_holds_or_says_how_many_rows_it_needs():
    limits = [fpr(by="sex") <= 0.1, ppv() >= 0.75, abs(GAP) <= 0.15]
    model = ro.RateClassifier(maximize=tpr(), subject_to=limits, delta=0.05)
    rule = model.fit(X, Y).rule_
    assert "Guaranteed" in repr(rule)
    found = checked_limits(rule.limits, rule.read(NEW, Y_NEW, None, None), rule.call_codes(NEW))
    assert not any(map(ro.rates.Limit.is_broken_by, rule.limits, found["value"]))
    assert np.mean(rule.predict(NEW)[Y_NEW]) > 0.3
    with pytest.raises(ro.InputError, match=r"fpr\(\) <= 0.01 cannot .* needs about [\d,]+ rows"):
        model.set_params(subject_to=fpr() <= 0.01).fit(X[:200], Y[:200])


def test_evaluate_counts_calls_by_label(tmp_path, capsys):
    rule = ro.RateClassifier(**CANCER).fit(X, GRADE).rule_
    report = rule.evaluate(NEW, GRADE_NEW)
    assert_array_equal(report.counts, confusion_matrix(GRADE_NEW, rule.predict(NEW)))
    assert rule.evaluate(X, GRADE).to_frame()["low"].isna().all()
    rule.save(tmp_path / "rule.json")
    NEW[:500].assign(grade=GRADE_NEW[:500]).to_csv(tmp_path / "new.csv", index=False)
    assert (
        main(["evaluate", *(str(tmp_path / f) for f in ("rule.json", "new.csv")), "--label=grade"])
        == 0
    )
    assert repr(rule.evaluate(NEW[:500], GRADE_NEW[:500])) in capsys.readouterr().out


def test_ties_break_no_limit_and_an_unseen_segment_is_refused():
    coarse = X[["old", "site"]]
    model = ro.RateClassifier(maximize=tpr(), subject_to=fpr(by="site") <= 0.1).fit(coarse, Y)
    assert model.predict(NEW)[~Y_NEW].mean() <= 0.1
    with pytest.raises(ro.InputError, match="never seen"):
        model.predict(coarse.assign(site="w"))


def test_counts_equal_their_rows_and_a_frozen_model_gives_its_score():
    model, counts = ro.RateClassifier(**MODELS["gap"]), np.arange(len(Y)) % 3
    rows = np.repeat(np.arange(len(Y)), counts)
    counted = clone(model).fit(X, Y, counts=counts).predict(NEW)
    assert np.mean(counted == model.fit(X.iloc[rows], Y[rows]).predict(NEW)) > 0.995
    frozen = FrozenEstimator(LogisticRegression().fit(NEW[["a", "b"]], GRADE_NEW))
    rule = ro.RateClassifier(**CANCER, estimator=frozen).fit(X[["a", "b"]], GRADE).rule_
    assert rule.evaluate(NEW, GRADE_NEW).shares.loc["healthy", "cancer"] < 0.04


def test_it_is_a_scikit_learn_classifier():
    scores = cross_val_score(
        ro.RateClassifier(**MODELS["hidden gap"]), X, Y, scoring="recall", cv=3
    )
    assert scores.min() > 0.35
    exempt = {"check_classifiers_classes": "the positive label is never guessed"}
    exempt["check_sample_weight_equivalence_on_dense_data"] = "a weight is no count"
    model = ro.RateClassifier(minimize=fpr() + fnr(), pos_label=1)
    results = check_estimator(model, expected_failed_checks=exempt, on_skip=None, on_fail=None)
    assert sum(each["status"] == "passed" for each in results) > 50
    assert [each["check_name"] for each in results if each["status"] == "failed"] == []


@pytest.mark.parametrize(
    ("options", "y", "cause"),
    [
        (
            {"subject_to": [tpr() >= 0.95, call_rate() <= 0.9, fpr() <= 0.05]},
            Y,
            r"meets tpr\(\) >= 0.95 and fpr\(\) <= 0.05 on",
        ),
        ({"subject_to": fpr(where=Y) <= 0.1}, Y, "name columns"),
        ({"subject_to": fpr(where={"sex": "W"}) <= 0.1}, Y, "covers no negative row"),
        ({"subject_to": fpr(by="Sex") <= 0.1}, Y, "no column 'Sex'"),
        ({"subject_to": fpr(by="a") <= 0.1}, Y, "bands"),
        ({"subject_to": changed("site") <= 0.1}, Y, "Old calls are"),
        ({"subject_to": fpr(value="amount") <= 0.1, "delta": 0.1}, Y, "counts cases"),
        ({"maximize": tpr(by="site")}, Y, "no goal"),
        ({"maximize": ppv()}, Y, "Add a limit"),
        ({"hidden": list(X)}, Y, "every column"),
        ({}, GRADE, "needs two classes"),
        ({"maximize": called("tumour")}, GRADE, "'tumour'"),
        ({}, np.arange(len(Y)) % 11, "limit is 10"),
    ],
)
def test_bad_statements_name_their_cause(options, y, cause):
    with pytest.raises(ro.InputError, match=cause):
        ro.RateClassifier(**{"maximize": tpr()} | options).fit(X, y)


@pytest.mark.parametrize(
    "options",
    [MODELS["best ppv"], ZONE | {"delta": 0.1}, {"maximize": tpr(), "subject_to": fpr() <= 0.05}],
)
def test_no_limit_is_spent_where_the_classes_part(options):
    rows, new = (np.random.default_rng(0).normal(12.0 * y, size=(2, len(y))).T for y in (Y, Y_NEW))
    assert_array_equal(
        ro.RateClassifier(**options).fit(rows[:1000], Y[:1000]).decide(new), 2 * Y_NEW - 1
    )


def test_a_classifier_of_few_chances_and_no_weights_does_as_well_as_its_own_calls():
    rows, y = pd.concat([X[:1500], X[:1]])[["a", "b"]], np.append(Y[:1500], Y[0])
    ours = ro.RateClassifier(maximize=f1(), estimator=KNeighborsClassifier()).fit(rows, y)
    own = KNeighborsClassifier().fit(rows, y).predict(NEW[["a", "b"]])
    assert fbeta_score(Y_NEW, ours.predict(NEW), beta=1) > fbeta_score(Y_NEW, own, beta=1) - 0.02


def test_old_calls_keep_their_meaning():
    old = np.select([X["b"] > 1.5, X["b"] < 0], [1, -1], 0)
    limits = [changed("old") <= 0.05, undecided() <= 0.6]
    rule = (
        ro.RateClassifier(minimize=fpr() + fnr(), subject_to=limits).fit(X.assign(old=old), Y).rule_
    )
    assert "changed" not in str(rule.evaluate(X.assign(old=old)[old >= 0], Y[old >= 0]).notes)
