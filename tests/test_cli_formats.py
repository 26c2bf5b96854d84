"""Files of statistical packages, Parquet, workbooks and gene tables give what their CSV gives."""

import shlex

import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pyarrow as pa
import pyreadstat
import pytest
from numpy.testing import assert_array_equal
from pandas.testing import assert_frame_equal

import roc_opt as ro
from roc_opt.cli import main

RNG, ILL = np.random.default_rng(0), np.arange(120) % 2
TABLE = pd.DataFrame(
    {
        "marker": RNG.normal(30 + 10 * ILL, 8).round(1),
        "age": np.where(np.arange(120) % 9 == 0, np.nan, RNG.integers(40, 90, 120)),
        "sex": np.where(RNG.random(120) < 0.2 + 0.6 * ILL, "male", "female"),
        "ill": ILL,
    }
)
CODED = TABLE.assign(sex=np.where(TABLE["sex"] == "male", 1, 2))
LABELS = {"sex": {1: "male", 2: "female"}, "ill": {0: "well", 1: "case"}, "age": {888: "refused"}}
SAMPLES = [f"GSM{k:03}" for k in range(120)]


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    return lambda line: (main(shlex.split(line)), "".join(capsys.readouterr()))


@pytest.fixture
def read(run, monkeypatch):
    """The Dataset that a fit would get, or else the message."""

    def read(line):
        reached = []
        monkeypatch.setattr("roc_opt.cli.curve.run_curve", lambda data, *_: reached.append(data))
        status, printed = run(f"curve --label ill {line}")
        return printed if status else reached[0]

    return read


def assert_is(data, table=TABLE):
    expected = ro.encode_table(table.drop(columns="ill"))
    assert_frame_equal(ro.encode_table(data.table).reset_index(drop=True), expected)
    assert_array_equal(data.positive, table["ill"])


def spss(name):
    declared = {"variable_value_labels": LABELS, "missing_ranges": {"age": [888]}}
    pyreadstat.write_sav(CODED.fillna(888), name, **declared)


def workbook(name, *earlier, state="visible"):
    with pd.ExcelWriter(name, engine="openpyxl") as book:
        for sheet in earlier:
            sheet.to_excel(book, sheet_name="First", index=False)
            book.book["First"].sheet_state = state
        TABLE.to_excel(book, sheet_name="Data", index=False)
        book.book.active = len(earlier)


WRITERS = {
    "t.sav": spss,
    "t.dta": lambda name: pyreadstat.write_dta(CODED, name, variable_value_labels=LABELS),
    "t.xpt": lambda name: pyreadstat.write_xport(TABLE, name),
    "t.parquet": TABLE.set_axis(SAMPLES).to_parquet,
    "codebook.xlsx": lambda name: workbook(
        name, pd.DataFrame({"name": ["ill", *TABLE][:4], "is": "x"})
    ),
    "hidden.xlsx": lambda name: workbook(name, TABLE.assign(ill=1 - ILL), state="hidden"),
}


@pytest.mark.parametrize("name", WRITERS)
def test_a_file_is_fitted_called_and_evaluated_as_its_csv_is(read, run, name):
    WRITERS[name](name)
    assert_is(read(name))
    rule = ro.CutoffROC([0.2]).fit(TABLE.iloc[:80, :3], ILL[:80]).rules_[0]
    rule.save("rule.json")
    assert not run(f"predict rule.json {name} --output calls.csv")[0]
    assert pd.read_csv("calls.csv")["score"].to_numpy() == pytest.approx(rule.scores(TABLE))
    assert (
        f"{np.mean(rule.decide(TABLE[ILL == 1]) > 0):.4f}"
        in run(f"evaluate rule.json {name} --label ill")[1]
    )


def test_a_labelled_class_is_named_by_its_label_or_its_code(read, run):
    spss("t.sav")
    for option in ("--positive case", "--positive 1", "--negative well"):
        assert_is(read(f"t.sav {option}"))
    rule = ro.CutoffROC([0.2]).fit(CODED.drop(columns="ill"), ILL).rules_[0]
    rule.save("rule.json")
    run("predict rule.json t.sav --output calls.csv")
    assert_array_equal(pd.read_csv("calls.csv")["decision"], rule.decide(CODED))


def test_a_workbook_is_read_as_it_is_seen(read, run):
    table, book = (
        TABLE.sort_values("ill", kind="stable").reset_index(drop=True),
        openpyxl.Workbook(),
    )
    book.active.append(["Markers", None, "sex", "ill"])
    book.active.append(["marker", "age"])
    for row, (marker, age, sex, ill) in enumerate(table.itertuples(index=False), 3):
        book.active.append([marker / 100, None if np.isnan(age) else age, sex, ill])
        book.active.cell(row, 1).number_format = "0.0%"
    for cells in ("A1:B1", "C1:C2", "D1:D2", "D3:D62", "D63:D122"):
        book.active.merge_cells(cells)
    book.save("t.xlsx")
    assert_is(data := read("t.xlsx"), table)
    for rule in (
        ro.CutoffROC([0.2]).fit_dataset(data).rules_[0],
        ro.CutoffROC([0.2])
        .fit(table.assign(marker=table["marker"] / 100).iloc[:, :3], table["ill"])
        .rules_[0],
    ):
        rule.save("rule.json")
        run("predict rule.json t.xlsx --output calls.csv --overwrite")
        assert (pd.read_csv("calls.csv")["decision"] == 2 * table["ill"] - 1).mean() > 0.7


@pytest.mark.parametrize("corner", ["gene", "", False])
def test_samples_in_columns_take_their_labels_from_another_file(read, run, corner):
    TABLE[["marker", "age"]].set_axis(SAMPLES).T.to_csv("genes.tsv", sep="\t", index_label=corner)
    people = pd.DataFrame({"row": range(120), "accession": SAMPLES, "ill": ILL, "stage": ILL})
    people.sample(frac=1, random_state=0).to_csv("people.csv", index=False)
    assert_is(
        data := read("genes.tsv --transpose --labels-from people.csv"), TABLE.drop(columns="sex")
    )
    ro.CutoffROC([0.2]).fit_dataset(data).rules_[0].save("rule.json")
    assert not run("predict rule.json genes.tsv --transpose --output calls.csv")[0]
    assert pd.read_csv("calls.csv")["sample"].tolist() == SAMPLES
    assert "--transpose" in read("genes.tsv --labels-from people.csv")
    pd.concat([people, people.assign(ill=1).head(1)]).to_csv("people.csv", index=False)
    assert "more than one label" in read("genes.tsv --transpose --labels-from people.csv")


def test_markers_and_outcomes_on_different_rows_are_named(read):
    table = TABLE.assign(record_id=range(120))
    events = [
        table.drop(columns="ill").assign(event="baseline"),
        table[["record_id", "ill"]].assign(event="end"),
    ]
    pd.concat(events).to_csv("t.csv", index=False)
    assert "REDCap" in read("t.csv")


def test_one_number_with_three_decimals_is_no_thousand(read):
    table = TABLE.assign(age=[61.333, *TABLE["age"].fillna(50)[1:]])
    table.to_csv("t.csv", index=False, float_format="%g")
    assert_is(read("t.csv"), table)


@pytest.mark.parametrize("frame", [pl.from_pandas, pa.Table.from_pandas])
def test_other_frames_keep_their_categories(frame):
    table = TABLE.assign(sex=pd.Categorical(CODED["sex"].astype(str))).drop(columns="ill")
    ours, theirs = (ro.CutoffROC([0.2]).fit(each, ILL) for each in (table, frame(table)))
    assert len({"sex=1", "sex=2"} & set(theirs.feature_names_)) == 1
    assert theirs.scores(frame(table)) == pytest.approx(ours.scores(table), abs=1e-4)


def test_nan_in_a_nullable_column_is_a_blank():
    marker = pd.arrays.FloatingArray(TABLE["age"].to_numpy(), np.zeros(120, bool))
    assert (
        "age is blank" in ro.CutoffROC([0.2]).fit(pd.DataFrame({"age": marker}), ILL).feature_names_
    )


def test_stata_floats_and_long_identifiers_are_read_as_they_are_shown(run):
    rows = TABLE.assign(id=19850101010.0 + 10 * np.arange(120))
    rows.astype({"marker": np.float32}).to_stata("t.dta", write_index=False)
    ro.CutoffROC([0.1]).fit(TABLE[["marker"]], ILL).rules_[0].save("r.json")
    assert run("predict r.json t.dta --output o.csv")[0] == 0
    written = pd.read_csv("o.csv", dtype=str)
    assert written["id"][0] == "19850101010"
    assert_array_equal(written["marker"].astype(float), TABLE["marker"])


def test_a_missing_code_takes_its_label_with_it(read):
    coded = CODED.assign(sex=np.where(np.arange(120) % 7 == 0, 9, CODED["sex"]))
    labels = {"sex": {1: "male", 2: "female", 9: "Refused"}}
    pyreadstat.write_sav(coded, "t.sav", variable_value_labels=labels)
    assert_array_equal(read("t.sav --missing sex=9").table["sex"].isna(), coded["sex"] == 9)


def test_a_one_that_is_labelled_no_is_not_positive(read):
    labels = {"ill": {0: "Yes", 1: "No"}}
    pyreadstat.write_sav(TABLE.assign(ill=1 - ILL), "t.sav", variable_value_labels=labels)
    assert_is(read("t.sav"))


def test_a_first_label_that_equals_its_columns_name_is_no_header(read):
    TABLE.assign(ill=np.where(ILL, "well", "ill")).to_csv("t.csv")
    assert list(read("t.csv --positive ill").table) == ["marker", "age", "sex"]


@pytest.mark.parametrize("line", [" {:6} {:>6} {}", '{}, {}, "{}"'])
def test_padded_text(read, tmp_path, line):
    rows = [("marker", "ill", "sex"), *TABLE[["marker", "ill", "sex"]].to_numpy()]
    (tmp_path / "t.txt").write_text("\n".join(line.format(*row) for row in rows))
    assert_is(read("t.txt"), TABLE.drop(columns="age"))


def test_a_stray_quotation_mark_loses_no_rows(run, tmp_path):
    ro.CutoffROC([0.1]).fit(TABLE[["marker"]], ILL).rules_[0].save("r.json")
    lines = TABLE.to_csv(index=False).splitlines()
    (tmp_path / "t.csv").write_text("\n".join([*lines[:100], '"p q,q,2,1', *lines[100:]]))
    status, printed = run("predict r.json t.csv")
    assert status
    assert "line 101" in printed


def test_parquet_durations_and_intervals_are_no_numbers(read):
    stay = pd.to_timedelta(RNG.integers(2, 400, 120), unit="D")
    TABLE.assign(stay=stay, band=pd.interval_range(0, 120)).to_parquet("t.parquet")
    assert_is(read("t.parquet --drop band"))


def test_a_percent_format_counts_below_many_blanks_and_only_if_the_rule_met_it(run, read):
    rows = TABLE[["marker", "ill"]].rename(columns={"marker": "ef %"})
    rows["ef %"] = (rows["ef %"] / 100).where(rows.index > 70)
    with pd.ExcelWriter("t.xlsx", engine="openpyxl") as book:
        rows.to_excel(book, index=False)
        for cell in book.book.active["A"]:
            cell.number_format = "0.0%"
    assert read("t.xlsx").table["ef %"].max() == pytest.approx(100 * rows["ef %"].max())
    rule = ro.CutoffROC([0.1]).fit(rows[["ef %"]], ILL).rules_[0]
    rule.save("r.json")
    run("predict r.json t.xlsx --output o.csv")
    assert_array_equal(pd.read_csv("o.csv")["decision"], rule.decide(rows))
