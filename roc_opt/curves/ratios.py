"""The likelihood ratios of a curve's rules."""

from __future__ import annotations

from typing import TYPE_CHECKING

import pandas as pd

from roc_opt.inference.tally import ratio_interval

if TYPE_CHECKING:
    from roc_opt.curves.roc import RocCurve


def ratio_table(curve: RocCurve, level: float) -> pd.DataFrame:
    table = curve.to_frame(None)[[*curve._labels, "fpr", "tpr"]]
    table["lr_positive"] = table["tpr"] / table["fpr"]
    table["lr_negative"] = (1 - table["tpr"]) / (1 - table["fpr"])
    if curve.has_intervals:
        false, true = curve._tallies()
        pairs = {"lr_positive": (true, false), "lr_negative": (true.opposite, false.opposite)}
        for name, pair in pairs.items():
            table[f"{name}_low"], table[f"{name}_high"] = ratio_interval(*pair, level)
    return table
