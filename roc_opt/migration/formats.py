"""The number that an estimator's pickle carries, and the upgrades that it selects."""

from typing import Any

from roc_opt.errors import InputError
from roc_opt.migration.estimators import with_rules
from roc_opt.version import __version__

FORMAT, KEY = 3, "_pickle_format"
# From a format to the next. A format that is not listed needs no change.
UPGRADES = {1: with_rules}


def numbered(state: dict[str, Any]) -> dict[str, Any]:
    return state | {KEY: FORMAT}


def upgraded(estimator: Any, state: dict[str, Any]) -> dict[str, Any]:
    """The state to restore, in today's format and without its number."""
    state = dict(state)
    # 0.1.0 and 0.2.0 wrote no number. Until they are fitted, their estimators are alike.
    written = state.pop(KEY, 1 if "_labels" in state else 2)
    if written > FORMAT:
        raise InputError(
            f"This {type(estimator).__name__} was pickled by a newer roc-opt, in format {written}, "
            f"and roc-opt {__version__} reads up to format {FORMAT}. Upgrade roc-opt."
        )
    for number, upgrade in UPGRADES.items():
        if number >= written:
            state = upgrade(estimator, state)
    return state
