"""Whether new rows are spread as the training rows were.

Each stored quantile, category and share of blanks has Fisher's exact test. All the tests of a
report share one level.
"""

import numpy as np
import pandas as pd
from scipy.stats import hypergeom

from roc_opt.arrays import Floats
from roc_opt.data.columns import Column
from roc_opt.data.shapes import Table
from roc_opt.data.summaries import Summary
from roc_opt.errors import InputError
from roc_opt.rules.rule import Rule

FALSE_ALARMS = 0.04
LEAST_CHANGE = 0.02
"""On very many rows, a share that has moved less than this is sure, and of no interest."""


def drift_table(
    rule: Rule, table: Table, evidence: Floats | None, weight: Floats, size: float
) -> pd.DataFrame:
    header, summaries = rule.header, dict(rule.summaries)
    absent = header.absent(table, list(summaries))
    columns = header.columns(table, [j for j in summaries if header.keys[j] not in absent])
    subjects: dict[str, tuple[Summary, Column | Floats]] = {
        header.titles[j] + " (column)" * (header.titles[j] == "score"): (summaries[j], column)
        for j, column in columns.items()
    }
    if rule.risks and evidence is not None:
        subjects["score"] = rule.risks.scores, evidence
    rows = {name: _most_changed(*each, weight, size) for name, each in subjects.items()}
    found = pd.DataFrame.from_dict(
        rows, orient="index", columns=["rows", "before", "now", "pvalue"]
    )
    pvalue = (found["pvalue"].astype(float) * len(found)).clip(upper=1)
    return found.assign(pvalue=pvalue, shifted=pvalue < FALSE_ALARMS).rename_axis("column")


def _most_changed(
    summary: Summary, values: Column | Floats, weight: Floats, size: float
) -> tuple[str, float, float, float]:
    """The kind of rows whose share has changed most surely, both shares, and the p-value."""
    try:
        old, new = summary.shares, summary.shares_of(values, weight)
    except InputError:
        return "that are no numbers", 0.0, np.nan, 0.0
    names = [*(f"in {level}" for level in summary.levels), "in a rare or new category", "blank"]
    if not summary.levels:
        names = [*(f"up to {edge:.4g}" for edge in summary.edges), "blank"]
        old, new = (np.append(each[:-2].cumsum(), each[-1]) for each in (old, new))
    sizes = np.array([max(round(summary.size), 1), max(round(size), 1)])
    pvalues = 2 * len(names) * _lesser_tail(np.rint([old * sizes[0], new * sizes[1]]), sizes)
    pvalues[np.abs(new - old) < LEAST_CHANGE] = 1.0
    k = np.lexsort((-np.abs(new - old), pvalues.clip(1e-300, 1)))[0]
    return names[k], float(old[k]), float(new[k]), float(pvalues[k])


def _lesser_tail(counts: Floats, sizes: Floats) -> Floats:
    shape = sizes.sum(), counts.sum(axis=0), sizes[0]
    return np.asarray(
        np.minimum(hypergeom.cdf(counts[0], *shape), hypergeom.sf(counts[0] - 1, *shape))
    )
