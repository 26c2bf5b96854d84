"""Recognising the training rows when they come back to be evaluated."""

from roc_opt.data.dataset import Dataset
from roc_opt.data.holdout import row_keys


def fingerprint(data: Dataset) -> int:
    """The same for the same rows in any order."""
    return int((row_keys(data.table) + data.positive).sum())
