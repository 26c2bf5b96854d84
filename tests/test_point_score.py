"""Point scores from raw tables: their items, limits, cut, card and command."""

import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from contract import by_command, by_sql
from numpy.testing import assert_allclose, assert_array_equal
from scipy.stats import binom
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_curve

import roc_opt as ro
from roc_opt.cli import main
from roc_opt.data.holdout import hold_out
from roc_opt.features.item_making import round_cuts, roundest


def clinic(rows, seed=0):
    """The risk is that of a card, on a cut, a low value, a blank and a category."""
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(
        {
            "age": rng.integers(30, 90, rows),
            "pressure": rng.normal(110, 20, rows),
            "urea": np.where(rng.random(rows) < 0.25, np.nan, rng.lognormal(size=rows)),
            "ward": rng.choice(["A", "B", "O'C", "D", None], rows),
            "smoker": rng.random(rows) < 0.3,
        }
    )
    total = 2 * (X.age >= 60) + 3 * (X.pressure < 90) + X.urea.isna() + 2 * (X.ward == "O'C")
    return X, (total + 0.5 * rng.logistic(size=rows) > 3.5).to_numpy(), total.to_numpy()


(X, Y, _), (X_NEW, Y_NEW, TRUTH) = clinic(800), clinic(10_000, 1)
Card = ro.PointScoreClassifier


def tpr_at(alpha, scores, y=Y_NEW):
    return np.interp(alpha, *roc_curve(y, scores)[:2])


def test_it_finds_a_planted_card():
    model = Card(0.1, 4).fit(*clinic(5000, 2)[:2])
    points, totals = model.rule_.points, model.scores(X_NEW)
    assert set(points.index) == {"age ≥ 60", "pressure < 90", "urea is blank", "ward is O'C"}
    assert points.between(1, 5).all()
    assert tpr_at(0.1, totals) > tpr_at(0.1, TRUTH) - 0.01
    by_hand = [X_NEW.age >= 60, X_NEW.pressure < 90, X_NEW.urea.isna(), X_NEW.ward == "O'C"]
    assert_array_equal(totals, points.to_numpy() @ by_hand)
    assert_array_equal(model.predict(X_NEW), totals >= model.rule_.cut)


def test_on_small_samples_the_default_overfits_less_than_the_training_optimum():
    def sample(rows, seed):
        rng = np.random.default_rng(seed)
        X = rng.random((rows, 20)) < 0.4
        return X, X[:, :4].sum(axis=1) + 0.7 * rng.logistic(size=rows) > 2

    (X_new, y_new), found = sample(5000, 99), {"quick": [], "exact": []}
    for seed in range(8):
        for search, rates in found.items():
            model = Card(0.1, 4, 2, search=search).fit(*sample(200, seed))
            fpr = model.predict(X_new)[~y_new].mean()
            rates.append([fpr, tpr_at(0.1, model.scores(X_new), y_new)])
    (quick_fpr, quick_tpr), (exact_fpr, exact_tpr) = (np.mean(r, axis=0) for r in found.values())
    assert max(quick_fpr, exact_fpr) < 0.11
    assert quick_tpr > exact_tpr


def test_five_items_keep_up_with_logistic_regression_on_a_curved_problem(dataset):
    table = dataset("phoneme").sample(frac=1, random_state=0)
    y, half = table.pop("label"), slice(2700)
    fits = (each.fit(table[half], y[half]) for each in (Card(), LogisticRegression()))
    card, line = (tpr_at(0.1, each.decision_function(table[2700:]), y[2700:]) for each in fits)
    assert card > line + 0.15


@pytest.mark.parametrize("guarantee", ["fpr", "fnr"])
@pytest.mark.parametrize("options", [{}, {"delta": 0.1}, {"search": "exact"}], ids=str)
def test_the_limits_hold_in_every_job(guarantee, options):
    limits = {
        "required": ["smoker", "urea > 2.5"],
        "barred": ["ward"],
        "signs": {"age": -1, "smoker": 1, "urea > 2.5": -1},
    }
    model = Card(0.2, 3, 3, guarantee=guarantee, **limits, **options).fit(X, Y)
    points = model.rule_.points
    assert points["smoker = 1"] > 0 > points["urea > 2.5"]
    assert set(model.rule_.columns) == {"smoker", "urea", "pressure"}
    assert 0 < points.filter(like="pressure <").item() <= 3
    wrong, guarded = model.predict(X) != Y, Y if guarantee == "fnr" else ~Y
    assert wrong[guarded].mean() <= 0.2
    assert model.solution_.status == ("optimal" if "search" in options else "feasible")
    if "delta" not in options:
        assert model.solution_.objective == pytest.approx(wrong[~guarded].mean())


def test_the_users_items_are_kept_as_written_and_proven():
    items = ["age < 60", "pressure<=90", "urea is blank", "ward != O'C or blank"]
    items += ["ward = a or B", "smoker"]
    exact, milp = (Card(0.1, 3, 2, items=items, search=how).fit(X, Y) for how in ("exact", "milp"))
    assert exact.items_ == [
        *("age < 60", "pressure ≤ 90", "urea is blank"),
        *("ward is not O'C, or is blank", "ward is A or B", "smoker = 1"),
    ]
    assert set(exact.rule_.points.index) <= set(exact.items_)
    assert exact.rule_.points["age < 60"] < 0
    assert exact.solution_.objective == pytest.approx(milp.solution_.objective)
    assert "Proven" in repr(milp.summary())
    stopped = Card(0.1, 3, search="exact", time_limit=1e-6).fit(X, Y)
    assert f"up to {stopped.solution_.gap:.3f} higher" in repr(stopped.summary())


def test_a_cards_own_words_can_be_given_back():
    first = Card(0.3, 8, guarantee="fnr").fit(X, ~Y)
    names = list(first.rule_.points.index)
    again = Card(max_items=8, items=names, required=names).fit(X, Y)
    features = [
        pd.DataFrame(m.rule_.score.encoding(X_NEW), columns=m.rule_.points.index)
        for m in (first, again)
    ]
    pd.testing.assert_frame_equal(*features, check_like=True)


def test_a_barred_item_does_not_return_in_another_form():
    items = Card(barred=["ward = O'C", "age < 60", "urea is not blank"]).fit(X, Y).items_
    assert not [name for name in items if "O'C" in name or name in ("age ≥ 60", "urea is blank")]
    assert {"ward is A", "age ≥ 50"} <= set(items)


@pytest.mark.parametrize("guarantee", ["fpr", "fnr"])
def test_the_guaranteed_cut_is_the_umbrella_rules(guarantee, monkeypatch):
    held = []
    monkeypatch.setattr(
        "roc_opt.cuts.division.hold_out",
        lambda *a: held.append(hold_out(*a)) or held[0],
    )
    model = Card(0.2, delta=0.1, guarantee=guarantee).fit(X, Y)
    rows = held[0] > 0
    assert len(model.problem_.statement.sample.X) == len(X) - rows.sum()
    assert rows.sum() == model.n_holdout_
    scores, size = model.scores(X[rows]), rows.sum()
    wrong = [(scores >= cut) != Y[rows] for cut in model.rule_.cut + np.array([0, -1, 1])]
    chances = [binom.cdf(each.sum(), size, 0.2) for each in wrong]
    assert chances[0] <= 0.1 < chances[1 if guarantee == "fpr" else 2]
    assert "Guaranteed" in repr(model.rule_)


def test_counts_are_rows_and_weights_have_no_scale():
    counts = np.random.default_rng(0).integers(0, 4, len(X))
    rows = np.repeat(np.arange(len(X)), counts)
    assert repr(Card().fit(X, Y, counts=counts).rule_) == repr(
        Card().fit(X.iloc[rows], Y[rows]).rule_
    )
    small, large = (Card().fit(X, Y, counts * scale) for scale in (2.0**-30, 2.0**30))
    assert repr(small.rule_) == repr(large.rule_)
    assert np.average(small.predict(X)[~Y], weights=counts[~Y]) <= 0.1
    assert small.rule_.points.equals(
        Card().fit(X[counts > 0], Y[counts > 0], counts[counts > 0]).rule_.points
    )


def test_the_table_is_each_totals_rates():
    card = Card(prevalence=0.02).fit(X, Y).rule_
    for table, rows, y in ((card.table(), X, Y), (card.table(X_NEW, Y_NEW), X_NEW, Y_NEW)):
        called = card.scores(rows) >= table.index.to_numpy()[:, None]
        tpr, fpr = called[:, y].mean(axis=1), called[:, ~y].mean(axis=1)
        expected = np.c_[tpr, 1 - fpr, 0.02 * tpr / (0.02 * tpr + 0.98 * fpr)]
        assert_allclose(table[["sensitivity", "specificity", "PPV"]], expected)
    assert "training rows" in repr(card)
    assert "prevalence 0.02" in repr(card)
    assert "PPV" not in repr(Card().fit(X, Y).rule_)


def test_blanks_and_unseen_categories_agree_in_python_sql_and_the_command(tmp_path):
    items = [
        "age >= 60",
        "urea < 1 or blank",
        "urea is not blank",
        "ward != A",
        "ward = B or blank",
    ]
    items.append("smoker = true")
    card = Card(0.3, 6, items=items, required=items).fit(X, Y).rule_
    new = X_NEW[:300].assign(age=X_NEW.age.mask(X_NEW.index % 3 == 0)).replace({"D": "new"})
    answers = [new.age >= 60, ~(new.urea >= 1), new.urea.notna()]
    answers += [
        new.ward.notna() & (new.ward != "A"),
        new.ward.isna() | (new.ward == "B"),
        new.smoker,
    ]
    assert_array_equal(card.scores(new), card.points.to_numpy() @ answers)
    assert_array_equal(by_sql(card.to_sql(output="score"), new), card.scores(new))
    assert_array_equal(by_command(card, new, tmp_path)["score"], card.scores(new))


def test_a_saved_card_loads_lightly_and_a_broken_one_not_at_all(tmp_path):
    Card().fit(X, Y).rule_.save(path := tmp_path / "card.json")
    row = X.dropna()[:1].to_dict("list")
    code = f"import sys, roc_opt; roc_opt.load_rule({str(path)!r}).scores({row})"
    code += "; assert not {'scipy', 'sklearn'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)
    document = json.loads(path.read_text())
    document["rule"]["score"]["coef"][0] = 0.5
    path.write_text(json.dumps(document))
    with pytest.raises(ro.RuleFileError, match="whole points"):
        ro.load_rule(path)


def test_cuts_are_round_and_part_the_values():
    ranges = (57, 63), (0.012, 0.019), (-3.2, -2.9), (-1, 4), (1e15, 1e15 + 1), (101, 104)
    assert [roundest(*pair) for pair in ranges] == [60, 0.015, -3, 0, 1e15 + 1, 102]
    rng = np.random.default_rng(0)
    for low, high in np.sort(rng.normal(size=(300, 2)) * 10.0 ** rng.integers(-300, 300, (300, 1))):
        assert low < roundest(low, high) <= high
    mostly_zero = np.r_[np.zeros(900), np.linspace(0.013, 9, 100)]
    assert round_cuts(mostly_zero, np.ones(1000), 10)[0] == (">", 0)


@pytest.mark.parametrize("search", ["quick", "exact"])
def test_ugly_tables(search, tmp_path):
    wild = X.assign(pressure=X.pressure.mask(X.index == 3, 1e300), none=np.nan, same=1)
    assert tpr_at(0.1, Card(0.1, 2, search=search).fit(wild, Y).scores(X_NEW)) > 0.5
    assert list(Card(search=search).fit([[0.5], [2.5]], [0, 1]).predict([[0], [3]])) == [0, 1]
    useless = Card(search=search).fit([[0], [1], [0], [1]], [0, 0, 1, 1]).rule_
    useless.save(tmp_path / "card.json")
    assert not ro.load_rule(tmp_path / "card.json").predict([[0], [1]]).any()


def test_a_wide_table_keeps_its_informative_columns():
    wide = np.random.default_rng(0).normal(size=(300, 150))
    model = Card(max_items=2, required=[7]).fit(wide, wide[:, 140] > 0.5)
    assert model.rule_.columns == ["x7", "x140"]
    assert len(model.items_) <= 1000


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"items": "age"}, "must be a list"),
        ({"items": ["height > 2"]}, "neither a column nor an item"),
        ({"items": ["age > old"]}, "holds numbers"),
        ({"items": ["ward > A"]}, "holds categories"),
        ({"items": ["age > 200"]}, "No item varies"),
        ({"required": ["ward = Z"]}, "no category 'Z'"),
        ({"required": ["age > 50"], "barred": ["age"]}, "is barred"),
        ({"required": ["age", "urea"], "max_items": 1}, "2 items are required"),
        ({"signs": {"ward": 1}}, "have no order"),
        ({"signs": {"age": 2}}, "signs must be like"),
        ({"signs": {"age": 1, "age < 50": 1}}, "against that of its column"),
        ({"items": ["age > 60"], "signs": {"age > 70": 1}}, "no effect"),
        ({"time_limit": 5}, "time_limit would have no effect"),
        ({"alpha": 0.001, "delta": 0.01}, "held-out negatives"),
        ({"prevalence": 5}, "prevalence must be"),
    ],
)
def test_refusals(options, message):
    with pytest.raises(ro.InputError, match=message):
        Card(**options).fit(X, Y)


def test_the_command_prints_and_saves_the_card(tmp_path, capsys):
    table = X.drop(columns=["urea", "ward"]).astype(int)
    table.assign(died=Y).to_csv(file := tmp_path / "ward.csv", index=False)
    command = ["points", str(file), "--label", "died", "--output", str(tmp_path)]
    options = ["--sensitivity", "0.8", "--require", "age >= 65", "--prevalence", "0.1"]
    assert main([*command, *options]) == 0
    out, saved = capsys.readouterr().out, ro.load_rule(tmp_path / "ward-card.json")
    model = Card(0.2, guarantee="fnr", required=["age >= 65"], prevalence=0.1)
    assert_array_equal(saved.scores(table), model.fit(table, Y).scores(table))
    assert repr(saved) in out
    assert f"sensitivity {ro.cross_validated_curve(model, table, Y).tpr[0]:.3f} (" in out
    assert main(command) != 0
    assert "--overwrite" in capsys.readouterr().err


def test_a_card_with_no_errors_has_no_spare_items():
    model = Card().fit(X, (X.age >= 60) & X.smoker)
    assert model.rule_.points.to_dict() == {"age ≥ 60": 1, "smoker = 1": 1}


@pytest.mark.parametrize(("guarantee", "sizes"), [("fpr", (25, 20)), ("fnr", (150, 20))])
def test_a_small_table_delivers_about_alpha(guarantee, sizes):
    def draw(rng, sizes):
        y = np.repeat([False, True], sizes)
        return rng.normal(size=(len(y), 6)) + np.outer(y, [0.8, 0.8, 0.8, 0, 0, 0]), y

    rates = []
    for rng in map(np.random.default_rng, range(100, 125)):
        card = Card(0.1, guarantee=guarantee).fit(*draw(rng, sizes))
        new, y = draw(rng, (1000, 1000))
        rates.append((card.predict(new) != y)[y == (guarantee == "fnr")].mean())
    assert 0.05 < np.mean(rates) < 0.14


@pytest.mark.parametrize(
    ("item", "met"),
    [("c < 0.5", [1, 0, 0, 0, 0, 0]), ("c > 5", [0, 0, 0, 0, 0, 1]), ("c = 5", [0, 0, 0, 1, 1, 0])],
)
def test_a_cell_at_a_limit_lies_on_its_side_of_a_cut(item, met):
    cells = pd.DataFrame({"c": ["<0.5", "<=0.5", "0.5", "5", "≥5", " >5"]})
    card = Card(items=[item]).fit(pd.concat([cells] * 20), met * 20).rule_
    assert_array_equal(card.scores(cells), met)
    assert_array_equal(by_sql(card.to_sql(), cells), card.decide(cells))


@pytest.mark.parametrize(("item", "rows"), [("age > 100", "no"), ("age < 100", "every")])
def test_a_required_item_must_vary(item, rows):
    with pytest.raises(ro.InputError, match=f"{rows} row meets it"):
        Card(required=[item]).fit(X, Y)


def test_folds_do_not_raise_the_cut_between_classes_that_lie_apart():
    y = np.arange(80) % 2 == 1
    X = np.random.default_rng(0).normal(size=(80, 3)) + 12 * y[:, None]
    assert_array_equal(Card(0.01).fit(X, y).predict(X), y)
