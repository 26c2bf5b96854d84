"""Tables with many columns, against the same problems solved the plain way."""

import tracemalloc
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.optimize import lsq_linear
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import roc_opt as ro
from roc_opt.data.dataset import Dataset
from roc_opt.data.folds import make_folds
from roc_opt.errors import TooLargeError
from roc_opt.estimators.training import Training
from roc_opt.estimators.tuning import tuner
from roc_opt.features.encoding import Encoding
from roc_opt.features.notes import table_notes
from roc_opt.features.wild import tame_range
from roc_opt.problems.weighted import weighted_goal
from roc_opt_solvers import fewer_columns
from roc_opt_solvers.backend import COLD
from roc_opt_solvers.choice import find_backend
from roc_opt_solvers.direct.box import step_in_box
from roc_opt_solvers.losses import Logistic, Sigmoid
from roc_opt_solvers.program import Region
from roc_opt_solvers.result import Settings


def genes(rows, columns, seed=0, effect=0.6):
    """Columns that share their noise; the first 40 carry the signal. Then 3,000 new rows."""
    rng = np.random.default_rng(seed)
    y = rng.random(rows + 3000) < 0.4
    X = rng.normal(size=(len(y), columns))
    X += rng.normal(size=(len(y), 8)) @ rng.normal(scale=0.3, size=(8, columns))
    X[:, :40] += effect * y[:, None]
    return X[:rows], y[:rows], X[rows:], y[rows:]


@pytest.mark.parametrize("loss", ["logistic", "hinge"])
def test_a_problem_on_the_span_has_the_optimum_of_its_exported_model(loss):
    X, y, *_ = genes(30, 120)
    problem = ro.WeightedProblem(X * 3 + 5, y, 0.4, loss=loss, penalty=ro.Penalty(l2=0.1))
    solution, model = problem.solve(), problem.to_cvxpy()
    model.solve("CLARABEL")
    assert solution.status == "optimal"
    assert solution.coef == pytest.approx(model.var_dict["coef"].value, abs=1e-4)


@pytest.mark.parametrize(
    "options",
    [
        {"penalty": ro.Penalty(l2=0.1, l1=0.01)},
        {"penalty": ro.Penalty(l2=0.1, center=np.full(80, 0.05))},
        {"penalty": ro.Penalty(l2=0.1, metric=np.diag(np.linspace(0.1, 3, 80)))},
        {"penalty": ro.Penalty(l2=0.1), "bounds": (0, None)},
    ],
)
def test_a_penalty_that_favours_columns_is_not_held_to_the_span(options):
    X, y, *_ = genes(20, 80)
    problem = ro.WeightedProblem(X, y, 0.5, loss="logistic", **options)
    model = problem.to_cvxpy()
    model.solve("CLARABEL")
    assert problem.solve().coef == pytest.approx(model.var_dict["coef"].value, abs=1e-4)


@pytest.mark.parametrize("estimator", [ro.ConstrainedROC([0.1]), ro.CutoffROC([0.1])])
def test_a_tuned_fit_on_the_span_is_the_fit_on_every_column(estimator, monkeypatch):
    X, y, X_new, _ = genes(70, 200)
    on_span = estimator.fit(X, y).scores(X_new)
    assert estimator.coef_.shape == (1, 200)
    assert len(estimator.solutions_[0].coef) == 69
    monkeypatch.setattr(fewer_columns, "WIDER_BY", np.inf)
    whole = estimator.fit(X, y).scores(X_new)
    assert len(estimator.solutions_[0].coef) == 200
    assert np.abs(on_span - whole).max() < 0.03 * whole.std()


def training_on(X, y, **options):
    how = make_folds(5, y), "auto", Settings(), None, False, 0
    return Training(Dataset.read(X, y), None, *how, standardised=True, **options)


@pytest.mark.parametrize("most_for_hessians", [0, 100])
def test_the_folds_fitted_together_are_scikit_learns(most_for_hessians, monkeypatch):
    monkeypatch.setattr("roc_opt.estimators.tuning.folds.MOST_FOR_HESSIANS", most_for_hessians)
    monkeypatch.setattr(tuner, "PRIORS", np.array([10.0]))
    X, y, *_ = genes(200, 70)
    training = training_on(X, y)
    choice = tuner.tune_ridge(training, Logistic(), [weighted_goal(training.sample, 0.5)])
    for coef, (train, _) in zip(choice.fold_rules.coef[:, 0], training.folds, strict=True):
        peer = LogisticRegression(C=20 / len(train), tol=1e-10, max_iter=1000)
        assert coef == pytest.approx(peer.fit(X[train], y[train]).coef_[0], abs=5e-3)


def test_many_weak_independent_columns_get_about_the_difference_of_means():
    rng = np.random.default_rng(0)
    y, shift = np.arange(400) % 2, np.full(300, 0.12)
    X = StandardScaler().fit_transform(rng.normal(size=(400, 300)) + y[:, None] * shift)
    ours, best = ro.CutoffROC([0.1]).fit(X, y).coef_[0], X[y == 1].mean(0) - X[y == 0].mean(0)
    assert ours @ shift / np.linalg.norm(ours) > 0.99 * best @ shift / np.linalg.norm(best)


def test_tuning_together_sees_no_more_of_held_out_rows_than_tuning_apart():
    X, y, *_ = genes(600, 100, effect=0.25)
    together, apart = (
        tuner.Tuning.of(training_on(X, y, region=region)).for_curve(
            np.array([0.05, 0.2]), Sigmoid(4.0)
        )
        for region in (None, Region.everywhere(100))
    )
    gains = [each.table["tpr_gain"][:2].tolist() for each in (together, apart)]
    assert gains[0] == pytest.approx(gains[1], abs=0.006)


def test_the_default_keeps_up_with_logistic_regression_on_columns_that_share_noise():
    gains, rates = [], []
    for seed in range(6):
        X, y, X_new, y_new = genes(100, 300, seed)
        scores = ro.ConstrainedROC([0.1]).fit(X, y).scores(X_new)[:, 0]
        peer = make_pipeline(StandardScaler(), LogisticRegression()).fit(X, y)
        gains.append(
            roc_auc_score(y_new, scores) - roc_auc_score(y_new, peer.decision_function(X_new))
        )
        rates.append((scores[~y_new] > 0).mean())
    assert np.mean(gains) > -0.01
    assert np.mean(rates) < 0.13


@pytest.mark.parametrize("loss", ["auto", "psi"])
def test_with_no_time_for_hessians_the_rule_still_holds_alpha(loss):
    X, y, X_new, y_new = genes(400, 300)
    curve = ro.ConstrainedROC([0.1], loss, time_limit=1e-9).fit(X, y).evaluate(X_new, y_new)
    assert 0.04 < curve.fpr[0] < 0.16
    assert curve.tpr[0] > 0.8


@pytest.mark.parametrize("solver", ["cvxpy:clarabel", "pyomo:highs"])
def test_a_model_too_large_for_the_time_is_not_built(solver):
    X, y, *_ = genes(20, 40)
    program = ro.WeightedProblem(X, y, 0.5, penalty=ro.Penalty(l2=0.1)).statement.program()
    huge = replace(program, X=np.broadcast_to(0.0, (10**6, 40)), builders=None)
    assert find_backend(solver).solve(huge, COLD, Settings.within(1)).status == "time_limit"


def test_columns_read_together_get_the_terms_and_notes_of_columns_read_alone():
    rng = np.random.default_rng(0)
    y, table = rng.random(200) < 0.4, pd.DataFrame(rng.lognormal(size=(200, 30))).add_prefix("g")
    table = table.assign(
        leak=rng.normal(-9.0 * y), count=rng.poisson(2, 200), flag=y ^ (table.g0 > 1)
    )
    table.loc[:30, "g1"], table.loc[3, "g2"], table.loc[5, "g3"] = 999.0, 1e7, np.nan
    weight = rng.integers(1, 4, 200)
    # Nullable columns are read one by one.
    alone = table.astype(dict.fromkeys(table, "Float64"))
    for weights in (None, weight):
        data, slow = (Dataset.read(each, y, counts=weights) for each in (table, alone))
        encodings = Encoding.of(data), Encoding.of(slow)
        assert [vars(t) for t in encodings[0].terms] == [vars(t) for t in encodings[1].terms]
        assert np.array_equal(encodings[0](table), encodings[1](alone))
        median = np.quantile(table.g9, 0.5, weights=data.weight, method="inverted_cdf")
        assert encodings[0].terms[9].fill == pytest.approx(median, abs=0.002)
    data = Dataset.read(table, y)
    every = table_notes(data, data.source.header.columns(table, data.source.used), {})
    assert ro.CutoffROC([0.1]).fit(table, y).notes_ == every
    assert all(any(name in note for note in every) for name in ("leak", "g1", "g2", "g3"))


def test_sizes_that_tables_and_proofs_cannot_do_are_refused():
    X, y, *_ = genes(50, 501)
    with pytest.raises(TooLargeError, match="at most 500 columns"):
        ro.ConstrainedROC(kernel="additive").fit(X, y)
    with pytest.raises(TooLargeError, match="at most 1,000 features"):
        ro.CutoffROC(bounds=(0, None)).fit(np.hstack([X, X]), y)


def test_a_card_and_the_misspecification_check_take_more_columns_than_tables_do():
    X, y, *_ = genes(120, 600, effect=0.0)
    X[:, 517] += 3 * y
    assert "x517" in ro.PointScoreClassifier().fit(X, y).rule_.columns
    assert ro.check_misspecification(X[:60], y[:60], [0.1], cv=2).richer == {}


def test_columns_held_at_zero_leave_the_problem_on_the_others():
    X, y, *_ = genes(60, 50)
    kept, options = np.arange(50) % 10 == 0, {"penalty": ro.Penalty(l2=0.01, l1=0.002)}
    reach = np.where(kept, np.inf, 0.0)
    held = ro.ConstrainedProblem(X, y, 0.4, loss="hinge", bounds=(-reach, reach), **options).solve()
    fewer = ro.ConstrainedProblem(X[:, kept], y, 0.4, loss="hinge", **options).solve()
    assert not held.coef[~kept].any()
    assert held.coef[kept] == pytest.approx(fewer.coef, abs=1e-7)


def test_a_step_in_a_box_is_the_bounded_least_squares_solution():
    rng, solved = np.random.default_rng(0), 0
    for _ in range(200):
        A, target = rng.normal(size=(12, 8)), rng.normal(size=12)
        lower = rng.choice([-np.inf, -0.2, 0.0, 0.1], 8)
        upper = np.maximum(lower, -0.3) + rng.choice([np.inf, 0.2, 0.3], 8)
        step = step_in_box(A.T @ A, -A.T @ target, lower, upper)
        if step is not None:
            solved += 1
            assert step == pytest.approx(lsq_linear(A, target, (lower, upper), "bvls").x, abs=1e-8)
    assert solved > 190


def test_a_sparse_column_whose_ties_differ_by_rounding_is_not_wild():
    rng = np.random.default_rng(0)
    column = np.where(np.arange(1000) < 40, rng.exponential(size=1000), 0.0) - 0.3
    assert tame_range(column * (1 + 1e-14 * rng.normal(size=1000))) is None


def false_rates(estimator, change=lambda X, rng: X, shape=(100, 200), seeds=8):
    """The FPR on new rows of the first rule, for tables that are changed in some way."""
    rates = []
    for seed in range(seeds):
        X, y, X_new, y_new = genes(*shape, seed)
        rng = np.random.default_rng(seed)
        whole = change(np.vstack([X, X_new]), rng)
        called = estimator.fit(whole[: len(X)], y).decide(whole[len(X) :])[:, 0] > 0
        rates.append(called[~y_new].mean())
    return np.array(rates)


@pytest.mark.parametrize(
    "estimator",
    [
        ro.ConstrainedROC([0.1]),
        ro.ConstrainedROC([0.1], bounds=(0, None)),
        ro.ConstrainedROC([0.1], kernel="rbf"),
        ro.CutoffROC([0.1], "hinge"),
    ],
)
def test_alpha_holds_when_time_is_up_before_the_tuning(estimator, monkeypatch):
    monkeypatch.setattr(Training, "tuning_time", lambda _: Settings(deadline=0.0))
    assert false_rates(estimator, seeds=5).mean() < 0.16


@pytest.mark.parametrize(
    ("change", "options"),
    [
        (lambda X, rng: rng.poisson(np.exp(1.5 * X - 3)).astype(float), {}),
        (lambda X, rng: np.where(rng.random(X.shape) < 0.005, 9999.0, X), {}),
        (lambda X, rng: 1e4 * X, {"standardize": False}),
    ],
)
def test_alpha_holds_on_wide_counts_codes_and_large_units(change, options):
    assert false_rates(ro.ConstrainedROC([0.1], **options), change).mean() < 0.14


def test_a_huge_column_does_not_drown_the_others_and_a_constant_one_is_not_read():
    X, y, *_ = genes(40, 120)
    X[:, 1] = 5.0

    def solved(table):
        return ro.WeightedProblem(table, y, loss="logistic", penalty=ro.Penalty(l2=0.01)).solve()

    timed = np.column_stack([X, 1.7e15 + 1e13 * np.random.default_rng(0).random(40)])
    assert solved(timed).objective <= solved(X).objective + 1e-9
    assert solved(X).coef[1] == 0


def test_many_blanks_get_features_only_if_they_go_with_the_label():
    X, y, *_ = genes(100, 200)
    chance = np.random.default_rng(1).random(X.shape)
    idle, informative = (np.where(chance < 0.1 + gap * y[:, None], np.nan, X) for gap in (0, 0.1))
    assert len(ro.CutoffROC([0.1]).fit(idle, y).feature_names_) < 205
    assert len(ro.CutoffROC([0.1]).fit(informative, y).feature_names_) > 390


# With the weak effect, the floor is all but out of any rule's reach.
@pytest.mark.parametrize(("effect", "least"), [(0.5, 0.89), (0.35, 0.83)])
def test_a_floor_on_precision_holds_where_the_training_rows_are_separable(effect, least):
    precisions = []
    for seed in range(8):
        X, y, X_new, y_new = genes(200, 300, seed, effect=effect)
        called = ro.ConstrainedPrecisionRecall([0.9], 0.4).fit(X, y).decide(X_new)[:, 0] > 0
        precisions.append(y_new[called].mean())
    assert np.mean(precisions) > least


def test_twenty_thousand_columns_fit_in_little_memory_as_ridge_regression_does():
    y = np.arange(60) % 2
    X = np.random.default_rng(0).normal(size=(60, 20_000)) + np.outer(y, np.arange(20_000) < 300)
    tracemalloc.start()
    model = ro.CutoffROC([0.1], penalty=ro.Penalty(l2=1.0), standardize=False).fit(X, y)
    assert tracemalloc.get_traced_memory()[1] < 10 * X.nbytes
    tracemalloc.stop()
    peer = LogisticRegression(C=0.5 / 60, tol=1e-8).fit(X, y)
    assert np.corrcoef(model.coef_[0], peer.coef_[0])[0, 1] > 0.9999
    assert np.count_nonzero(ro.CutoffROC([0.1], penalty=ro.Penalty(l1=0.05)).fit(X, y).coef_) < 60


def test_a_sparse_matrix_of_any_width_goes_to_the_users_estimator():
    y = np.arange(200) % 2
    counts = sparse.csr_array(np.random.default_rng(0).poisson(0.3 + y[:, None], (200, 5)))
    X = sparse.hstack([sparse.eye_array(200, 100_000), counts]).tocoo()
    model = ro.CutoffROC([0.1], estimator=MultinomialNB(), penalty=None).fit(X, y)
    odds = np.diff(MultinomialNB().fit(X, y).predict_log_proba(X))
    assert np.ptp(model.scores(X) - odds) < 1e-9
    with pytest.raises(ro.InputError, match="sparse"):
        ro.CutoffROC([0.1]).fit(X, y)
