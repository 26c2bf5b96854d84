"""Files as people save them give the clean file's table, or a message with the option."""

import csv
import gzip
import io
import shlex
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from roc_opt import encode_table
from roc_opt.cli import main

TABLE = pd.DataFrame(
    {
        "blood marker": np.arange(24) * 0.25 - 2,
        "income": np.arange(24) ** 3 + 700,
        "region": ["NA", "None", "Zürich, ZH"] * 8,
        "y": [0, 1] * 12,
    }
)
FEATURES = TABLE[["blood marker", "income"]].assign(
    **{f"region={name}": TABLE["region"] == name for name in ("None", "Zürich, ZH")}
)


def text(table=TABLE, **options):
    return table.to_csv(**{"index": False, "lineterminator": "\n", **options})


def with_cell(name, value):
    table = TABLE.astype(object)
    table.loc[3, name] = value
    return text(table)


def grouped(mark, **options):
    return text(TABLE.assign(income=[f"{n:,}".replace(",", mark) for n in TABLE.income]), **options)


CLEAN = text()
HEADER, BODY = CLEAN.split("\n", 1)


@pytest.fixture
def read(tmp_path, monkeypatch, capsys):
    """Run the command as far as the fit; give its data, or else its message."""
    reached = []

    def note_data(data, notes, *_):
        features = encode_table(data.table)
        reached.append(
            SimpleNamespace(features=features, positive=data.positive, notes="\n".join(notes))
        )

    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("roc_opt.cli.curve.run_curve", note_data)

    def read(content, *options):
        content = content.encode() if isinstance(content, str) else content
        suffix = {b"\x1f\x8b": "csv.gz", b"PK": "xlsx"}.get(content[:2], "csv")
        path = tmp_path / f"data.{suffix}"
        path.write_bytes(content)
        if main(["curve", path.name, "--label", "y", *options]) == 0:
            return reached[-1]
        message = capsys.readouterr().err
        assert len(message.splitlines()) <= 2 or message.startswith("Error: There are")
        return message

    return read


def assert_clean(data, without=()):
    assert list(data.features.columns) == list(FEATURES.columns)
    assert data.features.to_numpy().tolist() == FEATURES.drop(index=[*without]).to_numpy().tolist()
    assert data.positive.tolist() == (TABLE.y.drop(index=[*without]) == 1).tolist()


SAME = {
    "clean": CLEAN,
    "semicolons": text(sep=";"),
    "tabs": text(sep="\t"),
    "bom and quotes": "\ufeff" + text(sep=";", quoting=csv.QUOTE_ALL),
    "crlf": text(lineterminator="\r\n"),
    "empty rows": f",,,\n{HEADER}\n\n,,,\n  \n{BODY}\n\n",
    "gzip": gzip.compress(CLEAN.encode(), mtime=0),
    "spaces": f" blood marker , income,region , y \n{BODY.replace(',1', ', 1')}",
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "trailing separator in the header": f"{HEADER},\n{BODY}",
    "unnamed index": text(TABLE.set_axis(TABLE.index * 3), index=True),
    "row counter": text(index=True, index_label="id"),
    "decimal commas": text(sep=";", decimal=","),
    "thousands points": grouped(".", sep=";", decimal=","),
    "thousands spaces": grouped("\N{NO-BREAK SPACE}"),
    "thousands commas and a point": text(TABLE.assign(income=[f"{n:,.1f}" for n in TABLE.income])),
    "currency": text(TABLE.assign(income=[f"${n}" for n in TABLE.income])),
    "title": f"Results of the study\n\n{CLEAN}",
    "padded title": f"Results,,,\n{CLEAN}",
    "empty first line": f"\n{CLEAN}",
    "footnote and total": f"{CLEAN}Total,92976,,12\nSource: the clinic\n",
    "units": f"{HEADER}\nng/mL,EUR,,\n{BODY}",
    "bars": text(sep="|"),
    "line break in a name": CLEAN.replace("blood marker", '"blood\r\nmarker"'),
    "names": text(TABLE.assign(who=[f"p{n}" for n in range(24)])),
    "dates": text(TABLE.assign(day="2024-01-31")),
    "unnamed column": text(TABLE.assign(**{"": 1})),
    "empty column": text(TABLE.assign(spare="")),
    "Y and N": text(TABLE.assign(y=["N", "Y"] * 12)),
    "yes and no": text(TABLE.assign(y=["No", "yes ", "no", "YES"] * 6)),
}


@pytest.mark.parametrize("name", SAME)
def test_these_forms_need_no_option(read, name):
    assert_clean(read(SAME[name]))


MENDED = {
    "thousands commas": (grouped(","), ["--thousands", ","]),
    "long title": (f"Results,of,the,study\n{CLEAN}", ["--skip-rows", "1"]),
    "cp1252": (CLEAN.encode("cp1252"), ["--encoding", "cp1252"]),
    "utf-16": (text(sep="\t").encode("utf-16"), ["--encoding", "utf-16"]),
    "words": (text(TABLE.assign(y=["well", "ill"] * 12)), ["--positive", "ill"]),
}


@pytest.mark.parametrize("name", MENDED)
def test_these_forms_name_the_option_that_mends_them(read, name):
    content, options = MENDED[name]
    assert options[0] in read(content)
    assert_clean(read(content, *options))


@pytest.mark.parametrize(
    ("content", "options"),
    [
        (with_cell("income", ""), []),
        (with_cell("income", "NA"), []),
        (with_cell("region", " "), []),
        (with_cell("income", "-99.0"), ["--missing", "-99"]),
    ],
    ids=["number", "NA", "category", "marker"],
)
def test_incomplete_rows_stay_unless_dropped_and_counted(read, content, options):
    kept = read(content, *options)
    assert (len(kept.positive), "blanks" in kept.notes) == (24, True)
    data = read(content, "--drop-incomplete", *options)
    assert_clean(data, without=[3])
    assert "Dropped 1 incomplete rows of 24. They are 1 positive and 0 negative" in data.notes
    assert "' in 1 positive and 0 negative" in data.notes


@pytest.mark.parametrize("label", ["", "NA", "?"])
def test_a_row_with_no_label_joins_no_class(read, label):
    data = read(with_cell("y", label), "--negative", "0")
    assert_clean(data, without=[3])
    assert "no label: line 5" in data.notes


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        (CLEAN.replace("727,", "7,27,"), [], "line 5"),
        (f"{HEADER}\n" + BODY.replace("\n", ",1\n"), [], "line 2"),
        (CLEAN.replace("income", "y"), [], "repeats 'y'"),
        (CLEAN.replace("727,", '"727,'), [], "is not a table"),
        (CLEAN, ["--decimal", ","], "no number with the decimal mark"),
        (with_cell("income", "1,5"), ["--thousands", ","], "'1,5'"),
        (with_cell("y", "2"), [], "The label column 'y' has 3 classes"),
        (text(TABLE.assign(y=[1] + [0] * 23)), [], "one row"),
        (HEADER, [], "no rows"),
        ("", [], "data.csv is empty"),
        (CLEAN.replace("727,", ""), [], "fewer at line 5"),
        (CLEAN, ["--sheet", "one"], "--sheet would have no effect"),
        (CLEAN, ["--missing", "incme=0"], "names no column"),
        (CLEAN, ["--positive", "0,1"], "no row for one class"),
        (CLEAN, ["--positive", "1", "--negative", "1"], "both list"),
    ],
    ids=range(15),
)
def test_a_broken_file_is_refused(read, content, options, message):
    assert message in read(content, *options)


def test_columns_are_chosen_and_declared_by_name(read):
    table = TABLE.assign(**{"ward, old": [1, 2, 3] * 8, "notes": ""})
    options = "--columns", "INCOME", "--columns", "ward, old", "--categorical", "ward, old"
    names = read(text(table), *options).features.columns
    assert list(names) == ["income", "ward, old=2", "ward, old=3"]


def test_one_run_reports_every_problem_and_its_advice_does_no_harm(read):
    table = TABLE.astype(object)
    table.loc[3, "income"], table.loc[5, "blood marker"] = "None", "haemolysed"
    message = read(text(table) + "1,2,3,4,5\n", "--drop", "age", "--positive", "2")
    for cause in ("5 problems", "line 26", "'age'", "--positive '2'", "'None'", "'haemolysed'"):
        assert cause in message
    data = read(text(table), *shlex.split(message.split("add: ")[1]))
    assert data.features.isna().sum().tolist() == [1, 1, 0, 0]
    assert data.features["region=None"].sum() == 8


def test_dropping_rows_is_not_advised_where_it_would_cost_others(read):
    short = CLEAN.replace("727,", "")
    assert "--drop-incomplete" in read(short)
    assert_clean(read(short, "--drop-incomplete"), without=[3])
    assert "--drop-incomplete" not in read(short.replace("701,", ","))


@pytest.mark.parametrize("separator", [",", ";", "\t"])
def test_a_name_may_hold_a_comma_and_lines_are_still_counted(read, separator):
    table = TABLE.astype(object).rename(columns={"income": "income, net,\na year"})
    assert "income, net, a year" in read(text(table, sep=separator)).features
    table.iloc[3, 1] = "much"
    assert "'much' at line 6" in read(text(table, sep=separator))
    bare = text(sep=";").replace("income", "income, net, a year, in euros")
    assert "income, net, a year, in euros" in read(bare).features


def test_a_row_of_units_is_named_and_a_first_case_is_no_such_row(read):
    assert "Line 2 is left out: it holds units, 'ng/mL', 'EUR'" in read(SAME["units"]).notes
    assert "'pending' at line 2" in read(f"{HEADER}\npending,,NA,0\n{BODY}")


def test_a_workbook_gives_the_sheet_with_the_label_or_the_one_named(read):
    with pd.ExcelWriter(book := io.BytesIO(), engine="openpyxl") as writer:
        pd.DataFrame({"Read me": ["first"]}).to_excel(writer, sheet_name="About", index=False)
        TABLE.assign(day=pd.Timestamp("2024-01-31")).to_excel(writer, sheet_name="All", index=False)
        TABLE.drop(index=3).to_excel(writer, sheet_name="Some", startrow=2, index=False)
    content = book.getvalue()
    assert_clean(data := read(content))
    assert "Read the sheet 'All'" in data.notes
    assert_clean(read(content, "--sheet", "some"), without=[3])
    assert "'About', 'All', 'Some'" in read(content, "--sheet", "None")
    assert "no effect on a workbook" in read(content, "--separator", ";")
    assert "cannot be read" in read(content[:200])


def test_grades_are_categories_and_percentages_are_numbers(read):
    table = TABLE[["y"]].assign(kids=["0", "1", "3+"] * 8, rate=[f"{n / 2}%" for n in range(24)])
    features = read(text(table)).features
    assert list(features) == ["kids=1", "kids=3+", "rate"]
    assert features["rate"].tolist() == [n / 2 for n in range(24)]


def test_an_identifier_is_kept_on_request(read):
    content = text(TABLE.assign(patient_id=np.arange(24) * 7 % 31))
    assert "'patient_id' is left out" in read(content).notes
    assert list(read(content, "--columns", "patient_id,income").features) == [
        "patient_id",
        "income",
    ]
