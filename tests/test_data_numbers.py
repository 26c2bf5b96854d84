import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse

from roc_opt.data.arguments import (
    read_choice,
    read_count,
    read_positive,
    read_prevalence,
    read_rate,
    read_rates,
)
from roc_opt.data.dataset import Dataset
from roc_opt.data.numbers import read_matrix, read_scores
from roc_opt.data.weights import read_weights
from roc_opt.errors import InputError

POSITIVE = np.array([True, False, False, False])


@pytest.mark.parametrize(
    "X",
    [
        [[1, 0], [3, 1]],
        [["1", False], [" 3.0", True]],
        np.asfortranarray([[1, 0], [3, 1]], dtype=np.float32),
        np.array([["1", "0"], ["3e0", "1"]]),
        np.array([(1, 0.0), (3, 1.0)], dtype=[("a", int), ("b", float)]),
        {"a": [1, 3], "b": [0, 1]},
        pd.DataFrame({"a": [1, 3], "b": [False, True]}).convert_dtypes(),
    ],
)
def test_any_numeric_table_becomes_c_ordered_floats(X):
    matrix = read_matrix(X)
    assert matrix.dtype == np.float64
    assert matrix.flags.c_contiguous
    assert_array_equal(matrix, [[1, 0], [3, 1]])


@pytest.mark.parametrize(
    ("X", "message"),
    [
        ([[1, 2], [3, np.nan]], "Column 1 of X.*NaN.*index 1"),
        ([[np.inf, 2], [-np.inf, 1]], r"Column 0 of X.*infinite.*index 0 and 1"),
        (np.ma.array([[1, 2]], mask=[[False, True]]), "Column 1 of X has a missing value"),
        (pd.DataFrame({"job": ["a", "b"]}), "'job' should be numbers but holds 'a'"),
        ([1, 2, 3], "Reshape your data"),
        ([[1, 2], [3]], "differ in length"),
        ({"a": [1, 2], "b": [3]}, "differ in length"),
        ("table.csv", "read_csv"),
        (np.empty((0, 3)), r"0 sample\(s\)"),
        (np.empty((3, 0)), r"0 feature\(s\)"),
        ([[1j]], "Complex data not supported"),
        (sparse.eye_array(3), "sparse.*toarray"),
        (sparse.eye_array(3).todok(), "sparse.*toarray"),
    ],
)
def test_a_bad_matrix_names_the_cause(X, message):
    with pytest.raises(InputError, match=message):
        read_matrix(X)


def test_finite_numbers_whose_sum_overflows_are_accepted():
    assert_array_equal(read_matrix([[1e308], [1e308]]), 1e308)


def test_scores_may_be_infinite_and_are_not_copied():
    scores = np.array([np.inf, 0, -np.inf])
    assert np.shares_memory(read_scores(scores, 3), scores)
    assert_array_equal(read_scores(pd.DataFrame({"s": ["1", "-inf"]})), [1, -np.inf])


@pytest.mark.parametrize(
    ("scores", "message"),
    [
        ([1, np.nan, 2], "marker has a missing value"),
        ([1, "high", 2], "marker should be numbers but holds 'high'"),
        ([1, 2], "marker has 2 rows and y has 3"),
        (np.ones((3, 2)), r"marker should be a 1d array.*\(3, 2\)"),
    ],
)
def test_bad_scores_name_the_cause(scores, message):
    with pytest.raises(InputError, match=message):
        read_scores(scores, 3, name="marker")


@pytest.mark.parametrize(
    ("weight", "message"),
    [
        ([1, -1, 1, 1], "negative"),
        ([1, np.inf, 1, 1], "infinite"),
        ([1, np.nan, 1, 1], "missing"),
        ([0, 1, 1, 1], "zero for the whole positive class"),
        ([1, 0, 0, 0], "zero for the whole negative class"),
        ([1, 1], "lengths differ"),
    ],
)
def test_bad_weights_name_the_cause(weight, message):
    with pytest.raises(InputError, match=message):
        read_weights(weight, POSITIVE)


def test_a_sample_pairs_rows_by_position():
    X = pd.DataFrame({"a": [1, 2, 3]}, index=[7, 1, 0])
    sample = Dataset.read(X, pd.Series([1, 0, 0]), [4, 5, 6]).sample().take(np.array([2, 0]))
    assert_array_equal(sample.X, [[3], [1]])
    assert_array_equal(sample.positive, [False, True])
    np.testing.assert_allclose(sample.weight, [6 / 5, 4 / 5])
    with pytest.raises(InputError, match="X has 3 rows and y has 2"):
        Dataset.read(X, [0, 1], [1, 1, 1])


def test_rates_keep_their_order():
    assert_array_equal(read_rates("alphas", (1, 0, np.float32(0.5))), [1, 0, 0.5])
    assert_array_equal(read_rates("alphas", np.array(0.25)), [0.25])


@pytest.mark.parametrize(
    ("read", "message"),
    [
        (lambda: read_rate("alpha", 5), r"alpha must be a number in \[0, 1\].*pass 0.05"),
        (lambda: read_rate("alpha", np.nan), "not nan"),
        (lambda: read_rate("alpha", "0.1"), "not '0.1'"),
        (lambda: read_rate("alpha", True), "not True"),
        (lambda: read_rate("delta", 0, closed=False), r"\(0, 1\)"),
        (lambda: read_rates("alphas", []), "alphas is empty"),
        (lambda: read_rates("alphas", [0.1, -0.1]), "alphas.*not -0.1"),
        (lambda: read_choice("loss", "hing", ["hinge", "psi"]), "'hing'.*'hinge', 'psi'"),
        (lambda: read_count("degree", 2.5), "degree must be a whole number"),
        (lambda: read_positive("gamma", 0), "gamma must be a positive number"),
        (lambda: read_prevalence(None, POSITIVE), "prevalence is required"),
        (lambda: read_prevalence(1, POSITIVE), r"prevalence must be a number in \(0, 1\)"),
    ],
)
def test_a_bad_argument_is_named(read, message):
    with pytest.raises(InputError, match=message):
        read()


def test_the_prevalence_of_the_sample_is_weighted():
    assert read_prevalence("sample", POSITIVE) == 0.25
    assert read_prevalence("sample", POSITIVE, np.array([3.0, 1, 1, 1])) == 0.5
    assert read_prevalence(0.1, POSITIVE) == 0.1
