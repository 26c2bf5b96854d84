"""The features of additive and pairwise rules: a few shapes of each table.

Each shape is scaled by its prior deviation, so the prior is the plain ridge ½‖β‖².
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from roc_opt.arrays import Floats
from roc_opt.data.columns import Column
from roc_opt.data.shapes import Table, check_size, take_rows
from roc_opt.features.encoding import Encoding, spans_of
from roc_opt.features.tables import Lookup, TableTerm, look_up

ADDITIVE_KERNELS = ("additive", "pairwise")
BLOCK_ROWS, MEASURED_ROWS = 2**15, 5000
SOLVER_NOISE = 1e-7


@dataclass(frozen=True, eq=False)
class TableBasis:
    shapes: tuple[Floats, ...]
    """For each table of an encoding, (entries, its features)."""
    directions: tuple[int, ...]
    """For each: +1 if it may never fall, −1 if it may never rise, else 0."""
    covariances: tuple[Floats, ...] = ()
    """Of each table's features, over the training rows."""
    ends: tuple[int, ...] = ()
    """Where each table's knots or levels end, before its entries for other and blank values."""

    @cached_property
    def spans(self) -> list[slice]:
        return spans_of(each.shape[1] for each in self.shapes)

    @property
    def rank(self) -> int:
        return int(self.spans[-1].stop)

    def features(self, encoding: Encoding, table: Table) -> Floats:
        check_size(len(table), self.rank, "Use fewer rows at a time.")
        features = np.empty((len(table), self.rank))
        for rows, lookups in located(encoding, table):
            for lookup, shapes, span in zip(lookups, self.shapes, self.spans, strict=True):
                features[rows, span] = look_up(lookup, shapes)
        return features

    def entries(self, coef: Floats) -> Floats:
        """The values in all tables. A solver's last digits cannot turn a monotone curve back."""
        tables = [each @ coef[span] for each, span in zip(self.shapes, self.spans, strict=True)]
        for values, sign, end in zip(tables, self.directions, self.ends, strict=True):
            if sign:
                values[:end] = sign * np.maximum.accumulate(sign * values[:end])
        return np.concatenate(tables)

    def is_held_flat(self, coef: Floats) -> bool:
        """Whether monotone curves have left nothing in any table but a solver's noise."""
        return any(self.directions) and bool(np.abs(self.entries(coef)).max() < SOLVER_NOISE)

    def measured_on(self, encoding: Encoding, table: Table, weight: Floats) -> "TableBasis":
        """With its covariances, from evenly spaced rows if there are many."""
        rows = slice(None, None, 1 + len(weight) // MEASURED_ROWS)
        features, share = self.features(encoding, take_rows(table, rows)), weight[rows]
        share = share / share.sum()
        features -= share @ features
        blocks = [features[:, span] for span in self.spans]
        return replace(self, covariances=tuple(each.T * share @ each for each in blocks))

    def importance(self, coef: Floats) -> Floats:
        """The standard deviation of what each table adds."""
        pairs = zip(self.covariances, self.spans, strict=True)
        return np.sqrt(np.abs([coef[span] @ each @ coef[span] for each, span in pairs]))

    def monotone_rows(self) -> Floats:
        """A with Aβ ≥ 0: one row for each step of a monotone curve."""
        blocks = [np.empty((0, self.rank))]
        tables = zip(self.shapes, self.spans, self.directions, self.ends, strict=True)
        for shapes, span, sign, end in tables:
            if sign:
                steps = sign * np.diff(shapes[:end], axis=0)
                steps = steps[steps.any(axis=1)]
                blocks.append(np.zeros((len(steps), self.rank)))
                blocks[-1][:, span] = steps / np.linalg.norm(steps, axis=1, keepdims=True)
        return np.vstack(blocks)


def table_terms(encoding: Encoding) -> Sequence[TableTerm]:
    return [term for term in encoding.terms if isinstance(term, TableTerm)]


def located(encoding: Encoding, table: Table) -> Iterator[tuple[slice, list[Lookup]]]:
    """Block by block, where the rows lie in each of an encoding's tables."""
    terms = table_terms(encoding)
    axes = dict.fromkeys(axis for term in terms for axis in term.axes)
    whole = encoding.header.columns(table, encoding.used)
    for start in range(0, len(table), BLOCK_ROWS):
        rows = slice(start, start + BLOCK_ROWS)
        columns = {j: Column(each.title, each.entries.iloc[rows]) for j, each in whole.items()}
        on_axis = {axis: axis.locate(columns) for axis in axes}
        yield rows, [term.joined([on_axis[axis] for axis in term.axes]) for term in terms]
