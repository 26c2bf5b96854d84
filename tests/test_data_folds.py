import numpy as np
import pytest
from numpy.testing import assert_array_equal, assert_equal
from sklearn.model_selection import GroupKFold, KFold, StratifiedKFold

from roc_opt.data.dataset import Dataset
from roc_opt.data.folds import make_folds
from roc_opt.errors import InputError

pytestmark = pytest.mark.filterwarnings("error")

ROWS = np.arange(60)


def grouped_folds(cv, positive, groups):
    return make_folds(cv, positive, Dataset.of_scores(ROWS, positive, None, groups).groups)


def test_a_number_gives_seeded_stratified_folds_that_test_each_row_once():
    positive = ROWS < 10
    folds = make_folds(5, positive)
    assert [positive[test].sum() for _, test in folds] == [2] * 5
    assert_array_equal(np.sort(np.concatenate([test for _, test in folds])), ROWS)
    assert_equal(make_folds(None, positive), folds)
    assert not np.array_equal(make_folds(5, positive, random_state=1)[0][1], folds[0][1])


@pytest.mark.parametrize(("n_positive", "n_folds"), [(1, 0), (2, 2), (3, 3), (30, 5), (58, 2)])
def test_a_rare_class_reduces_the_folds(n_positive, n_folds):
    assert len(make_folds(5, np.less(ROWS, n_positive))) == n_folds


@pytest.mark.parametrize(("n_positive", "n_folds"), [(6, 0), (18, 3), (30, 5)])
def test_groups_stay_together_and_count_in_place_of_rows(n_positive, n_folds):
    groups = np.array([f"patient {row // 6}" for row in ROWS])
    folds = grouped_folds(5, np.less(ROWS, n_positive), groups)
    assert len(folds) == n_folds
    assert all(set(groups[train]).isdisjoint(groups[test]) for train, test in folds)


def test_a_splitter_is_used_as_given_less_the_folds_that_cannot_be_fitted():
    assert_equal(make_folds(KFold(3), ROWS < 10), list(KFold(3).split(ROWS))[1:])
    assert len(make_folds(StratifiedKFold(5), ROWS < 3)) == 5
    assert len(make_folds(GroupKFold(4), ROWS % 2 == 0, ROWS // 6)) == 4


def test_pairs_may_be_positions_or_masks():
    pairs = iter([([0, 1], [2]), (ROWS < 58, ROWS >= 58), ([0, 1], [])])
    assert_equal(make_folds(pairs, ROWS % 2 == 0), [([0, 1], [2]), (ROWS[:58], ROWS[58:])])


@pytest.mark.parametrize(
    ("cv", "groups", "message"),
    [
        (1, None, "at least 2"),
        (2.5, None, "whole number"),
        ("five", None, "whole number"),
        ([], None, "no folds"),
        ([1, 2], None, "pair of row positions"),
        ([([0, 1], [60])], None, "below 60"),
        ([([0, 1], [1])], None, "overlap"),
        (KFold(100), None, "cannot split"),
        (GroupKFold(3), None, "groups"),
        (KFold(3), ROWS % 5, "one group on both sides"),
        (3, [1, 2], "groups has 2 rows"),
        (3, [None, *ROWS[1:]], "groups has a missing value"),
    ],
)
def test_bad_folds_name_the_cause(cv, groups, message):
    with pytest.raises(InputError, match=message):
        grouped_folds(cv, ROWS % 2 == 0, groups)
