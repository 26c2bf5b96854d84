"""A user's rows, read once for every entry point."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from roc_opt.arrays import Bools, Floats, Indices
from roc_opt.data import shapes
from roc_opt.data.column_kinds import holds_categories, refuse_row_numbers
from roc_opt.data.columns import column_from
from roc_opt.data.header import Header
from roc_opt.data.identifiers import has_identifier_name, numbers_identify
from roc_opt.data.inputs import Label, TableLike
from roc_opt.data.labels import Labels, read_labels
from roc_opt.data.numbers import complete_columns, read_matrix, read_scores
from roc_opt.data.readings import Reading
from roc_opt.data.sample import Sample
from roc_opt.data.segments import Segments, SegmentsLike
from roc_opt.data.shapes import Table
from roc_opt.data.weights import check_both_classes, effective_rows, read_counts, read_weights
from roc_opt.errors import InputError


@dataclass(frozen=True, eq=False)
class Source:
    """The table before any split, and the positions of the columns that a fit may use.

    It says which columns are categories, for every split. All else is learnt from a fit's own rows.
    """

    table: Table
    used: tuple[int, ...]
    readings: tuple[Reading, ...] = ()

    @classmethod
    def whole(cls, table: Table, readings: tuple[Reading, ...] = ()) -> "Source":
        return cls(table, tuple(range(table.shape[1])), readings)

    @cached_property
    def header(self) -> Header:
        return replace(Header.of(self.table), readings=self.readings)

    @cached_property
    def levels(self) -> dict[int, list[str]]:
        """The categories of each column that holds any. Dates and identifiers are refused."""
        shapes.refuse_sparse(self.table)
        shapes.check_size(len(self.table), len(self.used))
        if isinstance(self.table, np.ndarray) and self.table.dtype.kind in "biuf":
            return {}
        levels = {}
        for j, each in self.header.columns(self.table, self._doubtful()).items():
            if len(each.present.entries) and holds_categories(each.present):
                levels[j] = each.present.levels()
            elif self.header.names is not None:
                refuse_row_numbers(each)
        return levels

    @cached_property
    def ordered(self) -> set[int]:
        """The columns of categories that have a declared order."""
        dtypes = self.table.dtypes.tolist() if isinstance(self.table, pd.DataFrame) else []
        return {j for j, each in enumerate(dtypes) if getattr(each, "ordered", False)}

    def _doubtful(self) -> list[int]:
        """The used columns, less the complete ones that are seen to identify no rows."""
        if not isinstance(self.table, pd.DataFrame):
            return list(self.used)
        complete, matrix = complete_columns(self.header, self.table, self.used)
        names, dtypes = self.table.columns.tolist(), self.table.dtypes.tolist()
        measured = {
            j
            for j, numbers in zip(complete, matrix.T, strict=True)
            if (dtypes[j].kind == "f" and not has_identifier_name(names[j]))
            or not numbers_identify(names[j], numbers)
        }
        return [j for j in self.used if j not in measured]


@dataclass(frozen=True, eq=False)
class Dataset:
    """A table with its classes, weights and groups. Rows are paired by position."""

    table: Table
    positive: Bools
    labels: Labels
    source: Source
    given_weight: Floats | None = None
    groups: Indices | None = None
    counts: Floats | None = None
    segments: Segments | None = None
    classes: Indices | None = None
    """With three or more labels, each row's place among them. The rarest is ``positive``."""

    @classmethod
    def read(
        cls,
        X: TableLike,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        groups: ArrayLike | None = None,
        *,
        counts: ArrayLike | None = None,
        segments: SegmentsLike = None,
        pos_label: Label = None,
        labels: Labels | None = None,
        name: str = "X",
    ) -> "Dataset":
        """With ``labels``, these are new rows for a rule that has them."""
        shapes.check_order(
            **{name: X}, y=y, sample_weight=sample_weight, groups=groups, counts=counts
        )
        table = shapes.as_table(X)
        if y is None:
            raise InputError("This call requires y to be passed, but the target y is None.")
        classes = None
        if labels is None:
            positive, labels = read_labels(y, pos_label)
        elif labels.are_several:
            sizes = np.bincount(classes := labels.codes(y))
            positive = classes == np.where(sizes, sizes, np.inf).argmin()
        elif (positive := labels.encode(y)).all() or not positive.any():
            raise InputError("y has only one class; rates need both positive and negative rows.")
        shapes.check_length(name, table.shape[0], len(positive))
        weight = None if sample_weight is None else read_weights(sample_weight, positive)
        cases = None if counts is None else read_counts(counts, positive)
        if weight is not None and cases is not None:
            check_both_classes("sample_weight × counts", weight * cases, positive)
            weight = weight / np.average(weight, weights=cases * (weight > 0))
        people = None
        if groups is not None:
            people = column_from("groups", shapes.as_vector(groups, "groups", len(positive))).codes
        parts = None if segments is None else Segments.read(segments, table)
        rest = weight, people, cases, parts, classes
        return cls(table, positive, labels, Source.whole(table), *rest)

    @classmethod
    def of_scores(
        cls, scores: ArrayLike, y: ArrayLike, *rest: Any, name: str = "scores", **options: Any
    ) -> "Dataset":
        """The same for a score, which becomes the table's one column."""
        shapes.check_order(**{name: scores}, y=y)
        return cls.read(read_scores(scores, name=name)[:, None], y, *rest, name=name, **options)

    @property
    def codes(self) -> Indices | Bools:
        return self.positive if self.classes is None else self.classes

    @cached_property
    def cases(self) -> Floats:
        """How many cases each row is: its count, or 1; and none if it has no weight."""
        cases = np.ones(len(self.positive)) if self.counts is None else self.counts
        return cases if self.given_weight is None else cases * (self.given_weight > 0)

    @cached_property
    def weight(self) -> Floats:
        """Each row's weight in every mean."""
        return self.cases if self.given_weight is None else self.cases * self.given_weight

    @property
    def counted(self) -> bool:
        """Whether all cases matter equally, so that the weights count them."""
        return self.given_weight is None or bool((self.weight == self.cases).all())

    @property
    def sizes(self) -> tuple[float, float]:
        """How many equal cases the negatives, and the positives, are worth."""
        negatives, positives = (
            effective_rows(self.weight[rows], self.cases[rows])
            for rows in (~self.positive, self.positive)
        )
        return negatives, positives

    @property
    def used_table(self) -> Table:
        """The columns that a fit may use."""
        return self.source.header.select(self.table, self.source.used)

    @property
    def scores(self) -> Floats:
        return np.asarray(self.table)[:, 0]

    def take(self, rows: Indices | Bools) -> "Dataset":
        weight = None if self.given_weight is None else self.given_weight[rows]
        groups = None if self.groups is None else self.groups[rows]
        counts = None if self.counts is None else self.counts[rows]
        table = shapes.take_rows(self.table, rows)
        segments = self.segments.take(rows) if self.segments else None
        rest = (
            weight,
            groups,
            counts,
            segments,
            None if self.classes is None else self.classes[rows],
        )
        return Dataset(table, self.positive[rows], self.labels, self.source, *rest)

    def part(self, cases: Floats) -> "Dataset":
        """So many of each row's cases; a row with none is left out."""
        return replace(self, counts=None if self.counts is None else cases).take(cases > 0)

    def using(self, positions: list[int]) -> "Dataset":
        """These rows, for a fit that may use only some columns."""
        return replace(self, source=Source(self.table, tuple(positions), self.source.readings))

    def mirrored(self) -> "Dataset":
        """The same rows with the other class as the positive one."""
        return replace(self, positive=~self.positive, labels=self.labels.mirrored())

    def sample(self, features: Floats | None = None) -> Sample:
        """The rows as numbers: these features, or else the table exactly as given."""
        if features is not None:
            return Sample(features, self.positive, self.weight)
        return Sample(read_matrix(self.table), self.positive, self.weight, self.source.header)
