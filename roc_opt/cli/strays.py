"""Text among a file's numbers, and the narrowest option that mends it."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from roc_opt.arrays import Bools
from roc_opt.cli.findings import Findings
from roc_opt.cli.notation import looks_numeric
from roc_opt.data import patterns
from roc_opt.data.cells import first_few, folded, listed, shown
from roc_opt.data.columns import WRITE_THE_LIMIT, places

# More different texts than this are a way of writing, and making them blank would lose it.
MOST_STRAYS = 5


@dataclass
class Strays:
    """The cells of one column that spell no number, gathered block by block."""

    name: str
    texts: list[str] = field(default_factory=list)
    lines: list[int] = field(default_factory=list)
    count: int = 0
    all_may_be_thousands: bool = True
    any_decimal_comma: bool = False
    any_unstated_limit: bool = False
    any_number: bool = False
    any_point: bool = False

    def add(self, entries: "pd.Series[Any]", rows: Bools) -> "Strays":
        """Those rows of the column are strays, and its others are numbers or blanks."""
        self.add_numbers(filter(None, entries.to_numpy()[~rows]), ".")
        if not rows.any():
            return self
        texts = entries[rows].unique().tolist()
        self.texts = first_few([*self.texts, *texts])
        self.lines = [*self.lines, *entries.index[rows][:2]][:2]
        self.count += int(rows.sum())
        self.all_may_be_thousands &= all(map(patterns.THOUSANDS_COMMA.fullmatch, texts))
        self.any_decimal_comma |= any(map(patterns.DECIMAL_COMMA.fullmatch, texts))
        self.any_unstated_limit |= any(patterns.UNSTATED_LIMIT.fullmatch(folded(t)) for t in texts)
        return self

    def add_numbers(self, texts: Iterable[str], decimal: str) -> None:
        if not self.any_point:
            self.any_number |= bool(joined := "".join(texts))
            self.any_point = decimal in joined

    def report(self, findings: Findings, fits: bool) -> None:
        texts, where = self.texts, places("line", self.lines, self.count)
        fault = f"Column {shown(self.name)} should be numbers but holds {listed(texts)} {where}."
        if self.all_may_be_thousands:
            advice = "Say what the comma marks, with --thousands , or --decimal ,"
        elif self.any_decimal_comma and not self.any_point:
            advice = (
                "If the file has decimal commas, pass --decimal , and otherwise mend the cells."
            )
        elif self.any_unstated_limit:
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
