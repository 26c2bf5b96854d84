import datetime
import pickle
import re
import tracemalloc

import numpy as np
import pandas as pd
import pytest
import sklearn
from numpy.testing import assert_array_equal

from roc_opt import errors
from roc_opt.data.dataset import Source
from roc_opt.data.header import Header
from roc_opt.data.shapes import as_table
from roc_opt.features.encoding import Encoding, encode_table
from roc_opt.features.terms import Category, Number


@pytest.fixture
def people():
    return pd.DataFrame(
        {
            "age": pd.array([30, 41, 52, 63], dtype="Int64"),
            "job": ["clerk", "nurse", " CLERK", "baker"],
            "size": pd.Categorical(["S", "L", "M", "S"], categories=["XS", "S", "M", "L"]),
            "owner": pd.array([True, False, True, True], dtype="boolean"),
            "dose": ["0.5", " 1e1", "2", "-3"],
        }
    )


def encoding(X):
    return Encoding.of(Source.whole(as_table(X)))


def encode(entries):
    table = pd.DataFrame({"c": entries})
    return encoding(table)(table)


def test_a_mixed_frame_keeps_its_units_and_names(people):
    encoder = encoding(people)
    assert_array_equal(
        encoder(people),
        [
            [30, 1, 0, 0, 0, 1, 0.5],
            [41, 0, 1, 0, 1, 0, 10],
            [52, 1, 0, 1, 0, 1, 2],
            [63, 0, 0, 0, 0, 1, -3],
        ],
    )
    names = ["age", "job=CLERK", "job=nurse", "size=M", "size=L", "owner", "dose"]
    assert encoder.names == names
    assert encoder.header.names == tuple(people)
    assert [span.start for span in encoder.spans] == [0, 1, 3, 5, 6]


def test_rows_of_mixed_values_need_no_frame():
    rows = [[1.5, "a", True], [2, "b", False]]
    encoder = encoding(rows)
    matrix = encoder(rows)
    assert_array_equal(matrix, [[1.5, 0, 1], [2, 1, 0]])
    assert encoder.header.names is None
    assert encoder.names == ["x0", "x1=b", "x2"]


def test_columns_are_matched_by_name(people):
    expected = encoding(people)(people)
    encoder = pickle.loads(pickle.dumps(encoding(people)))
    shuffled = people.iloc[:, ::-1].assign(unused=None, job=people["job"].str.title())
    assert_array_equal(encoder(shuffled), expected)
    assert_array_equal(encoder(people.iloc[[1]].astype(object)), expected[[1]])
    assert_array_equal(encoder(people.to_numpy()), expected)
    with pytest.raises(errors.InputError, match=r"missing columns.*'job'"):
        encoder(people.drop(columns="job"))
    with pytest.raises(errors.InputError, match=r"X has 1 features, but \w+ is expecting 5"):
        encoder([[1.0]])
    for method in (encoder, encoding):
        with pytest.raises(errors.InputError, match="duplicate column names: 'age'"):
            method(pd.concat([people, people["age"]], axis=1))


def test_new_rows_are_held_to_the_training_columns(people):
    encoder = encoding(people)
    released = Encoding(encoder.header, (Category(1, ("baker", "clerk", "nurse")), Number(0)))
    with pytest.raises(errors.UnseenCategoryError, match=r"'job'.*'pilot'.*'baker'"):
        released(people.assign(job="pilot"))
    with pytest.raises(errors.MissingValueError, match="'age'"):
        released(people.assign(age=None))
    with pytest.raises(errors.TextInNumbersError, match=r"'age'.*'old'"):
        encoder(people.assign(age="old"))


@pytest.mark.parametrize(
    ("entries", "value"),
    [
        ([0.5, "<LOD", 0.7], "<LOD"),
        (["1", "2", "lost", "?"], "lost"),
        (["1", "2", "1,5"], "1,5"),
        (["1,5", "2,25"] * 9, "1,5"),
        (["1,234", "12,000"] * 9, "1,234"),
        (["1.234,5", "2.000,0"] * 9, "1.234,5"),
        (["12%", "7.5 %"] * 9, "12%"),
        ([f"{kilos} kg" for kilos in range(60, 80)] * 9, "60 kg"),
        ([f"USD {price}.50" for price in range(20)] * 9, "USD 0.50"),
    ],
)
def test_numbers_with_text_are_not_read_as_categories(entries, value):
    with pytest.raises(errors.TextInNumbersError, match=f"'c'.*{re.escape(repr(value))}"):
        encode(entries)


@pytest.mark.parametrize(
    ("entries", "numbers"),
    [
        (["1", "?", "n/a", "unknown"], [1, np.nan, np.nan, np.nan]),
        ([True, False, "?"], [1, 0, np.nan]),
        (["1 234", "2\N{NO-BREAK SPACE}000"], [1234, 2000]),
        (["$5", "-$1,200.50", "($3)"], [5, -1200.5, -3]),
        (["5 €", "−1.5"], [5, -1.5]),
    ],
)
def test_numbers_are_read_as_people_write_them(entries, numbers):
    np.testing.assert_array_equal(encode_table({"c": np.array(entries, object)})["c"], numbers)


def test_decimal_commas_are_told_apart_from_other_text():
    with pytest.raises(errors.DecimalCommaError, match="decimal point"):
        encode(["3", "1,234", "-1,5"])
    with pytest.raises(errors.TextInNumbersError, match="thousands or decimals") as caught:
        encode(["3", "1,234"])
    assert not isinstance(caught.value, errors.DecimalCommaError)


@pytest.mark.parametrize(
    "entries",
    [
        *(
            [text] * 5
            for text in [
                "2024-01-31",
                "2024-01-31T09:30:00Z",
                "31/01/2024",
                "1/31/24 9:30 PM",
                "31.01.2024",
                "2024-01",
                "31 January 2024",
                "31JAN2024",
                "Jan 31, 2024",
                "Wed, 31 Jan 2024",
                "Jan-24",
                "31-Jan",
                "09:30",
            ]
        ),
        pd.date_range("2024", periods=3),
        pd.date_range("2024", periods=3, tz="UTC"),
        pd.period_range("2024", periods=3, freq="M"),
        pd.to_timedelta([1, 2], unit="D"),
        [datetime.date(2024, 1, 31)],
    ],
)
def test_dates_are_refused(entries):
    with pytest.raises(errors.UnusableColumnError, match="'c' holds dates or times, such as"):
        encode(entries)


@pytest.mark.parametrize(
    "entries",
    [
        [f"P{number}" for number in range(12)],
        [f"P{number}" for number in range(100)] * 3,
        [f"{number:05}" for number in range(50)],
    ],
)
def test_identifiers_are_refused_unless_declared_to_be_categories(entries):
    with pytest.raises(errors.UnusableColumnError, match=f"'c'.*identifiers.*{entries[0]}"):
        encode(entries)
    assert encode(pd.Categorical(entries)).shape[1] == len(set(entries)) - 1


@pytest.mark.parametrize(
    "entries",
    [
        ["A11", "A12", "A14"],
        ["may", "jun", "dec", "mar"],
        ["market10", "junior12", "decile10"],
        ["edu1", "edu2", "edu2"],
        ["18-25", "26-35", "36-45", "65+"],
        ["18_25", "26_35"],
        ["<25", "25-40", ">40"],
        ["<25", ">=25"],
        ["<5", "5", ">5"],
        ["1st", "2nd", "3rd"],
        ["36 months", "60 months"],
        ["0", "A", "B", "A"],
        ["None", "NA", "EU", "?"],
        ["Nan", "Inf", "Bo"],
        [f"type {number}" for number in range(20)] * 5,
        [f"country{number}" for number in range(41)] + ["country0"] * 40,
        pd.Categorical([1, 2, 3]),
        pd.Categorical(["250.1", "250.10", "3+"]),
        pd.cut([1, 5, 9], 3),
    ],
)
def test_honest_categories_are_accepted(entries):
    matrix = encode(entries)
    assert matrix.shape[1] == len(set(entries)) - 1
    assert len(np.unique(matrix, axis=0)) == len(set(entries))


@pytest.mark.parametrize(
    "entries",
    [
        [1.0, np.nan, 2.0],
        ["1", "", "2"],
        ["1", None, "2"],
        ["1", "nan", "2"],
        np.array([1, None, 2.5], dtype=object),
        ["a", None, "b"],
        ["a", "  ", "b"],
        pd.array([1, None, 2], dtype="Int64"),
        pd.array([True, None, False], dtype="boolean"),
        pd.Categorical(["a", None, "b"]),
    ],
)
def test_every_kind_of_blank_shows_in_the_encoded_table(entries):
    last = encode_table({"c": pd.Series(entries)}).iloc[:, -1]
    assert (last == 1 if last.name == "c is blank" else last.isna()).tolist() == [0, 1, 0]


def test_detection_limits_and_sure_thousands_are_numbers():
    texts = ["<0.01", " >= 2000", "*16.4", "≤ -3", "5,902.4", "1,234", ">1,000,000", "7"]
    assert encode(texts)[:, 0].tolist() == [0.01, 2000, 16.4, -3, 5902.4, 1234, 1e6, 7]


@pytest.mark.parametrize(
    ("entries", "message"),
    [
        (["1", "inf"], "'c' holds an infinite value"),
        ([1j, 2], "Complex data not supported"),
        ([[1, 2], 3], r"'c' holds \[1, 2\].*string or a number"),
        (["a", "A"], "single category"),
    ],
)
def test_other_unusable_columns_name_the_cause(entries, message):
    with pytest.raises(errors.InputError, match=message):
        encode(entries)


def test_a_whole_table_can_be_encoded_and_then_split(people):
    frame = encode_table(people.set_axis(list("wxyz")))
    encoder = encoding(frame.loc[["w", "y"]])
    assert encoder.names == encoding(people).names
    assert_array_equal(encoder(frame.loc[["x"]]), [[41, 0, 1, 0, 1, 0, 10]])


def test_the_global_output_setting_of_scikit_learn_changes_nothing():
    with sklearn.config_context(transform_output="pandas"):
        assert_array_equal(encode(["a", "b"]), [[0], [1]])


@pytest.fixture
def peak_memory():
    tracemalloc.start()
    yield lambda: tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()


def test_a_float_array_passes_through_untouched(peak_memory):
    X = np.ones((100_000, 50))
    assert encoding(X)(X) is X
    assert peak_memory() < 1.02 * X.nbytes


def test_size_limits_apply_before_memory_is_taken(peak_memory):
    with pytest.raises(errors.TooLargeError, match=r"5,999 features.*5,000.*'c'"):
        encode(pd.Categorical(np.arange(6_000)))
    with pytest.raises(errors.TooLargeError, match="100,000 rows × 2,999 features"):
        encode(pd.Categorical(np.arange(100_000) % 3_000))
    with pytest.raises(errors.TooLargeError, match="cells"):
        encoding(np.broadcast_to(1.0, (10**7, 100)))
    assert peak_memory() < 20e6


@pytest.mark.parametrize("name", ["adult", "bank", "german_credit", "credit_default", "asah"])
def test_real_tables_are_encoded_as_pandas_would(dataset, name):
    table = dataset(name).dropna()
    expected = pd.get_dummies(table, prefix_sep="=", dtype=float)
    encoded = encode_table(table)
    assert encoded.shape[1] == pd.get_dummies(table, drop_first=True).shape[1]
    assert_array_equal(encoded, expected[encoded.columns])


@pytest.mark.parametrize(
    ("names", "found"),
    [
        (("a", "b"), {"b": 1, 1: 1, np.int64(0): 0, "x0": None, 2: None, -1: None}),
        (None, {"x1": 1, 0: 0, "a": None}),
        ((1, 0), {0: 1, "1": 0}),
        (("a", "b"), {True: None, np.False_: None}),
        (("a", "b"), {1.0: None}),
        ((True, False), {True: 0, np.False_: 1}),
    ],
)
def test_a_column_is_found_by_its_name_and_then_by_its_position(names, found):
    assert {column: Header(2, names).position(column) for column in found} == found
