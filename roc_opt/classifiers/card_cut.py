"""How strict a card's cut must be on a small table, as folds show it.

There a search may find a card with no false positive in training that is still well above α on new
cases. So strictness is measured on a scale that goes on past a training FPR of 0.
"""

from collections.abc import Callable
from contextlib import suppress

import numpy as np

from roc_opt.arrays import Floats, Indices
from roc_opt.data.dataset import Dataset
from roc_opt.data.folds import make_folds
from roc_opt.errors import InputError

FOLDS = 3
# Folds are run on fewer negatives than this, or than the second if there are more items than that.
FEW_NEGATIVES, FEW_FOR_THE_ITEMS = 200, 600
# The share of the TPR in a cut's leniency.
TPR_SHARE = 0.05


def needs_folds(negatives: float, items: int) -> bool:
    return negatives < max(FEW_NEGATIVES, min(items, FEW_FOR_THE_ITEMS))


def leniency(cuts: Floats, totals: Floats, rows: Dataset) -> Floats:
    """For "positive from this total up": the FPR on these rows, with a little of the TPR."""
    called = totals >= cuts[:, None]
    fpr, tpr = (
        np.average(called, 1, rows.weight * side) for side in (~rows.positive, rows.positive)
    )
    return np.asarray(fpr + TPR_SHARE * tpr)


def allowed_leniency(
    cases: Dataset, alpha: float, totals_from: Callable[[Indices], Floats], seed: int
) -> float:
    """The leniency at which cards from other rows call a share α of the negatives positive.

    ``totals_from`` chooses a card on some rows, and gives the totals of all the cases.
    """
    needed, weights = [], []
    for train, test in make_folds(FOLDS, cases.positive, cases.groups, seed):
        rows, held = cases.take(train), test[~cases.positive[test]]
        with suppress(InputError):  # No item may vary in so few rows.
            totals = totals_from(train)
            needed += leniency(totals[held], totals[train], rows).tolist()
            weights += cases.weight[held].tolist()
    if not needed:
        return 1 + TPR_SHARE
    levels, place = np.unique(needed, return_inverse=True)
    reached = np.bincount(place, weights).cumsum() / sum(weights)
    # If no held-out negative beat the training ones, nothing speaks against finding every case.
    strictest = TPR_SHARE if levels[0] > TPR_SHARE else 0.0
    return float(np.interp(alpha, np.r_[0, reached], np.r_[strictest, levels]))
