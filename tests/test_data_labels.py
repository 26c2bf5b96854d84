import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from roc_opt.data.labels import read_labels
from roc_opt.errors import InputError, MissingValueError, PositiveLabelError

POSITIVE = [True, False, False, True]


@pytest.mark.parametrize(
    "y",
    [
        [1, 0, 0, 1],
        (1, -1, -1, 1),
        [1.0, -0.0, 0.0, 1.0],
        POSITIVE,
        np.array([1, 0, 0, 1], dtype=np.uint8),
        np.array([1, 0, 0, 1], dtype=object),
        np.array([[1], [0], [0], [1]]),
        np.array([b"yes", b"no", b"no", b"yes"]),
        ["1", "0", " 0", "1.0"],
        ["+1", "-1", "-1", "1"],
        ["Yes", "no", "NO ", " yes"],
        ["Y", "N", "n", "y"],
        ["TRUE", "false", "False", "true"],
        pd.Series(POSITIVE, dtype="boolean"),
        pd.Series([1, 0, 0, 1], dtype="Int64", index=[3, 2, 1, 0]),
        pd.Series(["yes", "no", "no", "yes"], dtype="string"),
        pd.Categorical(["yes", "no", "no", "yes"], categories=["yes", "unused", "no"]),
        pd.DataFrame({"y": [1, 0, 0, 1]}),
    ],
)
def test_conventional_labels_need_no_pos_label(y):
    positive, labels = read_labels(y)
    assert positive.dtype == bool
    assert_array_equal(positive, POSITIVE)
    assert_array_equal(labels.encode(y), POSITIVE)
    assert_array_equal(labels.encode(labels.decode(positive)), POSITIVE)
    assert_array_equal(labels.classes, np.sort(labels.classes))


@pytest.mark.parametrize("y", [[1, 2], [0, 2], [-1, 0], ["sick", "well"], ["t", "n"], ["yes", 0]])
def test_the_positive_class_is_never_guessed(y):
    with pytest.raises(PositiveLabelError, match="pos_label"):
        read_labels(y)


@pytest.mark.parametrize(
    ("y", "pos_label", "stored"),
    [
        ([2, 1, 1, 2], "2", 2),
        ([2.0, 1.0, 1.0, 2.0], 2, 2.0),
        (["2", "1", "1", "2"], 2, "2"),
        ([0, 1, 1, 0], 0, 0),
        ([False, True, True, False], "false", False),
        (["Sick", "well", "well", "Sick"], " SICK", "Sick"),
        (np.float32([0.1, 0.2, 0.2, 0.1]), "0.1", np.float32(0.1)),
        ([2**60 + 1, 2**60, 2**60, 2**60 + 1], str(2**60 + 1), 2**60 + 1),
    ],
)
def test_pos_label_matches_however_it_is_typed(y, pos_label, stored):
    positive, labels = read_labels(y, pos_label)
    assert_array_equal(positive, POSITIVE)
    assert labels.pos_label == stored == labels.classes[labels.pos_index]
    assert_array_equal(pickle.loads(pickle.dumps(labels)).decode(positive), y)


@pytest.mark.parametrize(
    ("y", "message"),
    [
        ([1, 1, 1], "one class, 1"),
        (["Yes", "yes "], "one class"),
        ([0, 1, 2, 1], r"Only binary classification is supported\. y has 3 classes \(0, 1, 2\)"),
        (["yes", "no", "?"], r"'\?'"),
        (np.linspace(0, 1, 50), "50 continuous values"),
        ([0, np.inf], "infinite"),
        ([], "0 samples"),
        (None, "y should be a 1d array"),
        ("label", "y should be a 1d array"),
        (np.eye(3), r"shape \(3, 3\)"),
        ([1j, 0], "Complex data not supported"),
        ([{}, {"a": 1}], "Unknown label type"),
    ],
)
def test_bad_labels_name_the_cause(y, message):
    with pytest.raises(InputError, match=message):
        read_labels(y)


@pytest.mark.parametrize(
    "y",
    [
        [1, np.nan, 0],
        [1, np.nan, 1],
        [1, None, 0],
        ["yes", " ", "no"],
        ["yes", np.nan, "no"],
        pd.Series([True, None, False], dtype="boolean"),
        pd.Series(["a", None, "b"], dtype="category"),
        np.ma.array([1, 0, 0], mask=[False, True, False]),
    ],
)
def test_a_missing_label_is_located(y):
    with pytest.raises(MissingValueError, match=r"1 of 3 rows.*position 1"):
        read_labels(y)


def test_an_unknown_pos_label_lists_the_labels():
    with pytest.raises(PositiveLabelError, match=r"'c' is not one of.*'a' or 'b'"):
        read_labels(["a", "b"], "c")


def test_new_labels_may_be_of_one_class_but_not_of_a_new_one():
    _, labels = read_labels([0, 1])
    assert_array_equal(labels.encode([1, 1]), [True, True])
    assert_array_equal(labels.encode([0.0]), [False])
    assert_array_equal(labels.encode(["1", "0"]), [True, False])
    with pytest.raises(InputError, match="label -1"):
        labels.encode([1, -1])


def test_predictions_use_the_commonest_spelling():
    _, labels = read_labels(["YES ", "yes", "no", "yes"])
    assert labels.classes.tolist() == ["no", "yes"]


@pytest.mark.parametrize("y", [[0, 1, 1], [True, False], [1.0, -1.0]])
def test_two_numeric_labels_are_neither_hashed_nor_sorted(y, monkeypatch):
    monkeypatch.delattr(pd, "factorize")
    monkeypatch.delattr(np, "unique")
    assert_array_equal(read_labels(y)[0], np.array(y) > 0)


@pytest.mark.parametrize(
    ("y", "pos_label", "names"),
    [
        (["lung", "well", "Well", "colon"], ["Colon", "lung"], ["colon or lung", "well"]),
        ([2, 0, 1, 2], [2], ["2", "0 or 1"]),
        ([3.0, 0.0, 1.0, 2.0], ("2", 3), ["2 or 3", "0 or 1"]),
        ([2, 1, 1, 2], [2], [2, 1]),
    ],
)
def test_a_list_names_the_positive_labels(y, pos_label, names):
    positive, labels = read_labels(y, pos_label)
    labels = pickle.loads(pickle.dumps(labels))
    assert_array_equal(positive, POSITIVE)
    assert labels.decode(np.array([True, False])).tolist() == names
    for each in (y, labels.decode(positive)):
        assert_array_equal(labels.encode(each), POSITIVE)
        assert_array_equal(read_labels(each, pos_label)[0], POSITIVE)
    with pytest.raises(InputError, match="'kidney'"):
        labels.encode(["kidney"])


@pytest.mark.parametrize(
    ("pos_label", "message"),
    [(["a", "x"], "lists 'x'"), ([], "some but"), (list("abc"), "not all")],
)
def test_a_wrong_list_is_refused(pos_label, message):
    with pytest.raises(PositiveLabelError, match=message):
        read_labels(list("abc"), pos_label)
