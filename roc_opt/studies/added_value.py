"""What the other columns add to the required ones."""

from dataclasses import dataclass, replace
from typing import Self

import pandas as pd
from scipy.special import ndtr

from roc_opt.studies.kinds import KERNELS, LOGISTIC, REQUIRED
from roc_opt.studies.trial import Trial


@dataclass(frozen=True, eq=False)
class AddedValue:
    """One kind of rule with and without the other columns, on the same held-out rows.

    Attributes
    ----------
    difference, low, high : float
        The gain in AUC, and its 95% interval.
    pvalue : float
        One-sided, against no gain.
    table : DataFrame
        The same for the AUC and for the sought rate at the aim, beside both rules' figures.
    kind : str
        The recommended kind, or logistic regression if that is no simpler.
    required : list of str
    """

    difference: float
    low: float
    high: float
    pvalue: float
    table: pd.DataFrame
    kind: str
    required: list[str]

    @classmethod
    def of(cls, trial: Trial, recommended: str | None) -> Self:
        kind = recommended if recommended in KERNELS else LOGISTIC
        full, base = trial.merits[kind], trial.merits[REQUIRED]
        if kind != LOGISTIC:
            alone = trial.data.using(list(trial.required))
            base = replace(trial, data=alone).run([kind]).merits[kind]
        rows = {}
        for name, own, other in (
            ("auc", full.auc, base.auc),
            (trial.aim.sought, full.matched, base.matched),
        ):
            gain = own - other
            pvalue = float(ndtr(-gain.value / gain.error))
            rows[name] = own.value, other.value, gain.value, *gain.interval, pvalue
        columns = ["with", "without", "difference", "low", "high", "pvalue"]
        table = pd.DataFrame.from_dict(rows, orient="index", columns=columns).rename_axis("measure")
        names = [trial.data.source.header.titles[j] for j in trial.required]
        difference, low, high, pvalue = rows["auc"][2:]
        return cls(difference, low, high, pvalue, table, kind, names)
