"""A user's table of numbers and categories as one matrix, term by term."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate, pairwise

import numpy as np
import pandas as pd

from roc_opt.arrays import Floats, Indices
from roc_opt.data.dataset import Dataset, Source
from roc_opt.data.header import Header
from roc_opt.data.inputs import TableLike
from roc_opt.data.numbers import complete_columns
from roc_opt.data.shapes import MAX_CELLS, Table, as_table, check_size
from roc_opt.errors import InputError
from roc_opt.features.learning import learnt_terms, winsorised
from roc_opt.features.terms import Category, Number, Term
from roc_opt.features.wild import wild_columns


@dataclass(frozen=True, eq=False)
class Encoding:
    """The features of some terms, side by side and in the user's units."""

    header: Header
    terms: tuple[Term, ...]

    def __post_init__(self) -> None:
        if not all(0 <= j < self.header.width for j in self.used):
            raise InputError(f"A term reads none of the table's {self.header.width} columns.")

    @classmethod
    def of(cls, rows: Dataset | Source) -> Encoding:
        """Numbers as they are, and categories as indicators.

        From a fit's rows it learns how to treat blanks and rare categories. From a source alone it
        learns nothing: every category has a feature, and a blank number stays NaN.
        """
        source = rows.source if isinstance(rows, Dataset) else rows
        terms = learnt_terms(rows) if isinstance(rows, Dataset) else _plain_terms(source)
        encoding = cls(source.header, tuple(terms))
        encoding.check_size(len(rows.table))
        if not encoding.names:
            raise InputError(
                "Every column of X holds a single category, or only rare ones, or is blank "
                "throughout a class; add one that varies."
            )
        return encoding

    def winsorised(self, encoded: Floats, data: Dataset, holds_far: bool) -> Encoding:
        """With limits and codes for the numbers that have wild cells in these encoded rows."""
        wild = set(wild_columns(encoded if data.weight.all() else encoded[data.weight > 0]))
        pairs = zip(self.terms, self.spans, strict=True)
        odd = {t.column: t for t, span in pairs if isinstance(t, Number) and span.start in wild}
        columns = self.header.columns(data.table, list(odd))
        new = {j: winsorised(term, columns[j], data, holds_far) for j, term in odd.items()}
        return replace(self, terms=tuple(new.get(term.column, term) for term in self.terms))

    @cached_property
    def used(self) -> list[int]:
        """The positions of the columns that it reads."""
        return sorted({j for term in self.terms for j in term.columns})

    @cached_property
    def names(self) -> list[str]:
        """One for each feature, such as "age" or "job=student"."""
        return [name for term in self.terms for name in term.names(self.header.titles)]

    @cached_property
    def spans(self) -> list[slice]:
        """The features of each term."""
        return spans_of(len(term.names(self.header.titles)) for term in self.terms)

    @cached_property
    def owners(self) -> Indices:
        """Each feature's term."""
        return np.repeat(np.arange(len(self.terms)), [s.stop - s.start for s in self.spans])

    @property
    def columns(self) -> Indices:
        """Each feature's column."""
        return np.array([term.column for term in self.terms])[self.owners]

    def split(self, coef: Floats) -> Iterator[tuple[Term, Floats]]:
        """Each term with its own coefficients."""
        return ((term, coef[span]) for term, span in zip(self.terms, self.spans, strict=True))

    def __call__(self, X: TableLike) -> Floats:
        """The features, shape (rows, features); X itself if it already is that."""
        table = as_table(X)
        if table.shape[0] * len(self.names) > MAX_CELLS:
            self.check_size(table.shape[0])
        self.header.find(table, self.used)
        complete, values = complete_columns(self.header, table, list(self._plain))
        if complete == list(self._plain) and len(complete) == len(self.names):
            return np.ascontiguousarray(values)
        matrix = np.empty((len(table), len(self.names)))
        matrix[:, [self._plain[j] for j in complete]] = values
        done = {self._plain[j] for j in complete}
        spans = zip(self.terms, self.spans, strict=True)
        others = [
            (term, span)
            for term, span in spans
            if span.start not in done or span.stop == span.start
        ]
        columns = self.header.columns(table, sorted({j for t, _ in others for j in t.columns}))
        for term, span in others:
            matrix[:, span] = term.encode(columns)
        return matrix

    def check_size(self, rows: int) -> None:
        check_size(rows, len(self.names), self._advice)

    def is_identity(self, table: Table) -> bool:
        """Whether the table is an array of numbers, each column of which is its own feature."""
        numeric = isinstance(table, np.ndarray) and table.dtype.kind in "biuf"
        return numeric and table.shape[1] == self._plain_width and not self.header.readings

    @cached_property
    def _plain(self) -> dict[int, int]:
        """The columns that are a feature as they are, and that feature's position."""
        spans = zip(self.terms, self.spans, strict=True)
        return {t.column: span.start for t, span in spans if type(t) is Number and not t.flagged}

    @cached_property
    def _plain_width(self) -> int | None:
        in_place = self._plain == {j: j for j in range(self.header.width)}
        return len(self.names) if in_place and len(self.names) == self.header.width else None

    @cached_property
    def _advice(self) -> str:
        sizes = [span.stop - span.start for span in self.spans]
        if max(sizes, default=0) <= 1:
            return "Use fewer rows or columns."
        title = self.header.titles[self.terms[np.argmax(sizes)].column]
        return f"Use fewer rows or columns. Column {title!r} gives the most, {max(sizes):,}."


def spans_of(sizes: Iterable[int]) -> list[slice]:
    """Where blocks of these sizes lie, end to end."""
    return [slice(*pair) for pair in pairwise(accumulate(sizes, initial=0))]


def _plain_terms(source: Source) -> list[Term]:
    levels = source.levels
    columns = source.header.columns(source.table, list(levels))
    return [
        Category(j, tuple(levels[j]), 0, flagged=bool(columns[j].blank.any()))
        if j in levels
        else Number(j, np.nan)
        for j in source.used
    ]


def encode_table(X: TableLike) -> pd.DataFrame:
    """A whole table as a numeric frame with named features, to be split by rows afterwards.

    No split of the result can leave a rare category unseen. Nothing leaks from test rows to
    training rows either: the encoding uses no label and no statistic, only the list of categories.

    Parameters
    ----------
    X : table of shape (rows, columns)
        A frame, an array or a list of rows, with numbers and categories.

    Returns
    -------
    DataFrame of shape (rows, features)
        Numbers as they were, and a 0/1 column such as "job=student" for each category but the
        first. A blank number stays NaN, and blank categories get a column such as "job is blank".
        The index of a frame is kept.
    """
    table = as_table(X)
    encoding = Encoding.of(Source.whole(table))
    index = X.index if isinstance(X, pd.DataFrame) else None
    return pd.DataFrame(encoding(table), index=index, columns=encoding.names, copy=False)
