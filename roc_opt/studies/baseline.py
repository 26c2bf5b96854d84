"""Who took part: each column by class."""

import numpy as np
import pandas as pd

from roc_opt.arrays import Bools
from roc_opt.data.dataset import Dataset

MOST_COLUMNS, MOST_LEVELS = 100, 10


def baseline_table(data: Dataset) -> pd.DataFrame:
    """As text: a number's median and quartiles, and the count of each category and of blanks."""
    source, rows = data.source, {}
    sides = data.positive, ~data.positive

    def counted(members: Bools) -> list[str]:
        return [f"{members[side].sum():,} ({members[side].mean():.0%})" for side in sides]

    rows["Rows"] = [f"{side.sum():,}" for side in sides]
    for j, column in source.header.columns(data.table, source.used[:MOST_COLUMNS]).items():
        title = source.header.titles[j]
        if levels := source.levels.get(j):
            places = column.positions_or_marks(levels)
            common = np.argsort(-np.bincount(places[places >= 0], minlength=len(levels)))
            rows |= {
                f"{title}: {levels[k]}": counted(places == k) for k in np.sort(common[:MOST_LEVELS])
            }
            blank = column.empty
        elif set((values := column.numbers_or_nan())[~(blank := np.isnan(values))]) <= {0, 1}:
            rows[f"{title}: 1"] = counted(values == 1)
        else:
            spans = (pd.Series(values[side]).quantile([0.5, 0.25, 0.75]) for side in sides)
            rows[title] = ["{:.4g} ({:.4g} to {:.4g})".format(*each) for each in spans]
        rows |= {f"{title}: blank": counted(blank)} if blank.any() else {}
    table = pd.DataFrame.from_dict(rows, orient="index", columns=["cases", "controls"])
    return table.rename_axis("marker")
