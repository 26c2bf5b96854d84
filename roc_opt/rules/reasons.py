"""Which columns raise a row's score most."""

from dataclasses import replace

import numpy as np
import pandas as pd

from roc_opt.arrays import Floats
from roc_opt.data.arguments import read_count
from roc_opt.data.inputs import TableLike
from roc_opt.errors import InputError
from roc_opt.rules.explanation import rows_of
from roc_opt.rules.rule import Rule
from roc_opt.rules.segment_cuts import without_cuts
from roc_opt.rules.threshold import ThresholdRule


def reasons(rule: Rule, X: TableLike, top: int) -> pd.DataFrame:
    """A column's effect is what the score would lose if that column alone were typical."""
    if isinstance(rule, ThresholdRule):
        rule = replace(rule, score=without_cuts(rule.score)[0])
    top, header = read_count("top", top), rule.header
    table = pd.DataFrame(rows_of(rule, X))
    if not rule.summaries:
        raise InputError(
            "This rule keeps no summaries of its columns, so it knows no typical row. It is from "
            "an older file, where recut adds them, or it reads more than 500 columns."
        )
    own, columns = rule.scores(table).reshape(len(table), -1), [j for j, _ in rule.summaries]
    is_called = np.arange(len(own)), own.argmax(axis=1)

    def scores(rows: pd.DataFrame) -> Floats:
        return np.asarray(rule.scores(rows).reshape(len(own), -1)[is_called])

    whole, effects = own[is_called], np.empty((len(table), len(columns)))
    for k, place in enumerate(header.find(table, columns)):
        changed, typical = table.copy(deep=False), rule.summaries[k][1].typical
        changed.isetitem(place, np.full(len(table), np.nan if typical is None else typical))
        effects[:, k] = whole - scores(changed)
    order, found = np.argsort(-effects, axis=1, kind="stable"), {}
    names = np.array([header.titles[j] for j in columns], object)
    for k, best in enumerate(order.T[:top]):
        effect = effects[np.arange(len(table)), best]
        raises = effect > 1e-9 * (1 + np.abs(whole))
        found[f"reason {k + 1}"] = np.where(raises, names[best], np.array(None))
        found[f"effect {k + 1}"] = np.where(raises, effect, np.nan)
    return pd.DataFrame(found, table.index)
