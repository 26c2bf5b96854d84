"""What is wrong with a column of numbers, and the narrowest option that mends it."""

import re
from dataclasses import dataclass, field

import numpy as np
import pyarrow.compute as pc

from roc_opt.cli.findings import Findings
from roc_opt.cli.notation import looks_numeric
from roc_opt.cli.sheets import Texts, may_hold
from roc_opt.data import patterns
from roc_opt.data.cells import CURRENCIES, bare_number, first_few, folded, listed, shown, to_number
from roc_opt.data.columns import WRITE_THE_LIMIT, Column, places

# More different texts than this are a way of writing, and making them blank would lose it.
MOST_STRAYS = 5
_MAY_BE_WHOLE = r"^([^0-9.]*([0-9]{1,3}|[1-9][0-9]{0,2}\.[0-9]{3})[^0-9]*|[^0-9]*)$"
SAME_SIZE = 10


@dataclass
class Faults:
    """Gathered block by block, so that it does not matter where the blocks end."""

    name: str
    doubts_points: bool
    """Whether it is still open that the point of 1.200 marks thousands."""
    strays: list[str] = field(default_factory=list)
    lines: list[int] = field(default_factory=list)
    count: int = 0
    any_number: bool = False
    any_point: bool = False
    currencies: set[str] = field(default_factory=set)
    whole: set[float] = field(default_factory=set)
    pointed: list[float] = field(default_factory=list)

    def add_numbers(self, cells: Texts) -> "Faults":
        self.any_point = self.any_point or may_hold(cells, ".")
        self.doubts_points = (
            self.doubts_points
            and all(re.match(_MAY_BE_WHOLE, text) for text in cells[:3].to_pylist())
            and pc.all(pc.match_substring_regex(cells, _MAY_BE_WHOLE), min_count=0).as_py()
        )
        for text in cells.unique().to_pylist() if self.doubts_points else ():
            if (size := abs(to_number(bare_number(text)))) >= 0 and "." in text:
                self.pointed = [min([size, *self.pointed]), max([size, *self.pointed])]
            elif size >= 0:
                self.whole |= {size} - {0}
        return self

    def add_strays(self, column: Column) -> "Faults":
        texts = column.values[column.unreadable].tolist()
        lines = column.entries.index[column.entries.isin(texts)]
        self.strays, self.count = first_few([*self.strays, *texts]), self.count + len(lines)
        self.lines = [*self.lines, *lines[:2]][:2]
        self.any_number |= not np.isnan(column.parsed).all()
        self.currencies |= set(CURRENCIES).intersection("".join(column.values))
        return self

    def report(self, findings: Findings, fits: bool) -> None:
        title, usual = f"Column {shown(self.name)}", np.median(list(self.whole) or [np.nan])
        is_near = all(usual / SAME_SIZE < size < usual * SAME_SIZE for size in self.pointed)
        if self.count:
            self._report_strays(title, findings, fits)
        elif len(self.currencies) > 1:
            findings.problem(
                f"{title} mixes the currencies {listed(sorted(self.currencies))}; use one."
            )
        elif self.doubts_points and self.whole and not is_near:
            findings.problem(
                f"{title} holds whole numbers beside '{self.pointed[0]:.3f}', whose point may mark "
                "thousands or decimals.\nSay which, with --thousands . or --decimal ."
            )

    def _report_strays(self, title: str, findings: Findings, fits: bool) -> None:
        texts, where = self.strays, places("line", self.lines, self.count)
        fault = f"{title} should be numbers but holds {listed(texts)} {where}."
        if all(map(patterns.THOUSANDS_COMMA.fullmatch, texts)):
            advice = "Say what the comma marks, with --thousands , or --decimal ,"
        elif any(map(patterns.DECIMAL_COMMA.fullmatch, texts)) and not self.any_point:
            advice = (
                "If the file has decimal commas, pass --decimal , and otherwise mend the cells."
            )
        elif any(patterns.UNSTATED_LIMIT.fullmatch(folded(text)) for text in texts):
            advice = WRITE_THE_LIMIT
        elif (
            len(texts) <= MOST_STRAYS
            and not any(map(looks_numeric, texts))
            and (self.any_number or not fits)
        ):
            options = [word for text in texts for word in ("--missing", f"{self.name}={text}")]
            findings.problem(f"{fault} Mend such cells, or have them read as blank.", *options)
            return
        else:
            advice = "Write them as plain numbers in one unit."
            advice += " If they are codes, name the column in --categorical." * fits
        findings.problem(f"{fault}\n{advice}")
