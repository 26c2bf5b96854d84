"""How a file wrote a column, which a rule keeps so that it reads new rows in the same way."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from roc_opt.data.cells import folded, to_number
from roc_opt.data.columns import Column


@dataclass(frozen=True)
class Reading:
    column: int
    """Its position in the training table."""
    missing: tuple[str, ...] = ()
    """Further spellings of a blank. Case does not count, and numbers match by value."""
    percent: bool = False
    """Whether "12%" is 12."""

    def __call__(self, column: Column) -> Column:
        """The column with those cells blank, and without percent signs."""
        entries, codes = column.entries, [to_number(each) for each in self.missing]
        if entries.dtype.kind in "biuf":
            blank = np.isin(entries.to_numpy(np.float64, na_value=np.nan), codes)
            return replace(column, entries=entries.mask(blank)) if blank.any() else column
        place, distinct = pd.factorize(entries)
        words, cells = set(map(folded, self.missing)), list(distinct)
        plain = [c.replace("%", "") if self.percent and isinstance(c, str) else c for c in cells]
        read = [
            None if folded(cell) in words or to_number(each) + 0.0 in codes else each
            for cell, each in zip(cells, plain, strict=True)
        ]
        if all(new is old for new, old in zip(read, cells, strict=True)):
            return column
        # pandas codes a missing entry as -1, which picks the appended None.
        every = np.array([*read, None], object)[place]
        return replace(column, entries=pd.Series(every, entries.index, object, entries.name))


def describe_readings(readings: Mapping[str, Reading]) -> list[str]:
    """A line for each way of reading, with the titles of its columns."""
    titles: dict[str, list[str]] = {}
    for title, each in readings.items():
        facts = [f"{' or '.join(each.missing)} counts as a blank"] * bool(each.missing)
        for fact in facts + ["12% counts as 12"] * each.percent:
            titles.setdefault(fact, []).append(title)
    return [f"In {', '.join(names)}, {fact}." for fact, names in titles.items()]
