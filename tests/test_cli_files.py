"""Files as people save them give the clean file's table, or a message with the option."""

import csv
import gzip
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
        reached.append(SimpleNamespace(features=features, positive=data.positive, notes=notes))

    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("roc_opt.cli.curve.run_curve", note_data)

    def read(content, *options):
        content = content.encode() if isinstance(content, str) else content
        path = tmp_path / ("data.csv.gz" if content.startswith(b"\x1f\x8b") else "data.csv")
        path.write_bytes(content)
        if main(["curve", path.name, "--label", "y", *options]) == 0:
            return reached[-1]
        message = capsys.readouterr().err
        assert len(message.splitlines()) <= 2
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
    "yes and no": text(TABLE.assign(y=["No", "yes ", "no", "YES"] * 6)),
}


@pytest.mark.parametrize("name", SAME)
def test_these_forms_need_no_option(read, name):
    assert_clean(read(SAME[name]))


MENDED = {
    "decimal commas": (text(sep=";", decimal=","), ["--decimal", ","]),
    "thousands commas": (grouped(","), ["--thousands", ","]),
    "thousands points": (grouped(".", sep=";", decimal=","), ["--thousands", "."]),
    "thousands spaces": (grouped("\N{NO-BREAK SPACE}"), ["--thousands", " "]),
    "title": (f"Results of the study\n\n{CLEAN}", ["--skip-rows", "2"]),
    "padded title": (f"Results,,,\n{CLEAN}", ["--skip-rows", "1"]),
    "empty first line": (f"\n{CLEAN}", ["--skip-rows", "1"]),
    "cp1252": (CLEAN.encode("cp1252"), ["--encoding", "cp1252"]),
    "utf-16": (text(sep="\t").encode("utf-16"), ["--encoding", "utf-16"]),
    "bars": (text(sep="|"), ["--separator", "|"]),
    "names": (text(TABLE.assign(who=[f"p{n}" for n in range(24)])), ["--drop", "who"]),
    "dates": (text(TABLE.assign(day="2024-01-31")), ["--drop", "day"]),
    "unnamed column": (text(TABLE.assign(**{"": 1})), ["--drop", "Unnamed: 4"]),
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
        (with_cell("y", ""), []),
        (with_cell("income", "?"), ["--missing", "?"]),
        (CLEAN.replace("727,", ""), []),
    ],
    ids=["number", "NA", "category", "label", "marker", "field"],
)
def test_incomplete_rows_are_refused_or_dropped_and_counted(read, content, options):
    message = read(content)
    assert "line 5" in message.lower()
    assert "--drop-incomplete" in message
    data = read(content, "--drop-incomplete", *options)
    assert_clean(data, without=[3])
    assert "Dropped 1 incomplete rows of 24." in data.notes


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
        ("", [], "data.csv"),
    ],
    ids=range(10),
)
def test_a_broken_file_is_refused(read, content, options, message):
    assert message in read(content, *options)


def test_columns_are_chosen_and_declared_by_name(read):
    table = TABLE.assign(**{"ward, old": [1, 2, 3] * 8, "notes": ""})
    options = "--columns", "INCOME", "--columns", "ward, old", "--categorical", "ward, old"
    names = read(text(table), *options).features.columns
    assert list(names) == ["income", "ward, old=2", "ward, old=3"]


def test_one_message_gives_the_options_for_all_the_unusable_columns(read):
    extra = {
        "patient ID": [f"p{n}" for n in range(24)],
        "spare": "",
        "visit, first": "31/01/2024",
        "notes": [f"seen by {n}" if n % 2 else "" for n in range(24)],
    }
    content = text(TABLE.assign(**extra))
    assert_clean(read(content, *shlex.split(read(content).split("add: ")[1])))
