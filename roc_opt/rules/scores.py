"""Scores: a number for each row of a user's table, higher for positives."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd

from roc_opt.arrays import Floats, Indices
from roc_opt.cuts.steps import noise_in
from roc_opt.data.columns import Column
from roc_opt.data.header import Header
from roc_opt.data.inputs import TableLike
from roc_opt.data.numbers import complete_columns, ranks_of_grades, read_scores
from roc_opt.data.shapes import Table, as_table
from roc_opt.errors import InputError
from roc_opt.features import sql
from roc_opt.features.encoding import Encoding
from roc_opt.features.merging import merged
from roc_opt.features.terms import Category, Number, Term, remarks

MARGIN, RATIO, GIVEN = "arbitrary units", "log-likelihood ratio", "units as given"
# The rounding error of a sum, beside its terms.
CANCELLATION = 1e-14


def beside_intercept(names: Sequence[str]) -> list[str]:
    """The names of some terms, none of which may be taken for the intercept."""
    return [f"{name} (column)" if name == "intercept" else name for name in names]


@dataclass(frozen=True, eq=False)
class Score(ABC):
    kind: ClassVar[str]
    signed: ClassVar[tuple[str, ...]]
    """The fields whose signs turn the score around."""
    scale: str = field(default=MARGIN, kw_only=True)

    @property
    @abstractmethod
    def header(self) -> Header: ...

    @property
    @abstractmethod
    def used(self) -> list[int]:
        """The positions of the columns that it needs."""

    @abstractmethod
    def __call__(self, X: TableLike) -> Floats: ...

    @abstractmethod
    def to_sql(self, cells: sql.Cells) -> str: ...

    @classmethod
    def together(cls, scores: Sequence[Self], X: TableLike) -> Floats:
        """The scores of one fit, which may share work; (rows, scores)."""
        return np.column_stack([score(X) for score in scores])

    @property
    def column_terms(self) -> tuple[Term, ...]:
        """How it reads the columns; empty if a user's own code does."""
        return ()

    @property
    def linear(self) -> "LinearScore | None":
        """The same score as a sum of terms, if it is one."""
        return None

    @property
    def evidence(self) -> "Score":
        """The part that speaks of the label, without any cuts and prices."""
        return self

    def terms(self) -> "pd.Series[float] | None":
        """The coefficients by which it can be worked out by hand, then its intercept."""
        return None if self.linear is None else self.linear.terms()

    def describe(self) -> str:
        """What follows "The score is"."""
        return "the sum of these terms"

    def remarks(self, without: Collection[int] = ()) -> list[str]:
        """How it treats blanks and other categories, in all its columns but these."""
        needed = set(self.used) - set(without)
        terms = (self.linear or self).column_terms
        return remarks((term for term in terms if term.column in needed), self.header.titles)

    def negated(self) -> Self:
        return replace(self, **{name: -getattr(self, name) for name in self.signed})

    def rescaled(self, slope: float, shift: float) -> Self:
        """For a score that has an intercept."""
        changes = {name: slope * getattr(self, name) for name in self.signed}
        return replace(self, **changes | {"intercept": changes["intercept"] + shift})

    def noise(self, scores: Floats) -> float:
        """How far rounding might move one of these scores when it is computed in another way."""
        return noise_in(scores) + self.cancellation

    @property
    def cancellation(self) -> float:
        """The rounding error that large terms of opposite signs leave."""
        return 0.0


@dataclass(frozen=True, eq=False)
class FormulaScore(Score):
    """A function of the features in the user's units."""

    encoding: Encoding

    @property
    def header(self) -> Header:
        return self.encoding.header

    @property
    def used(self) -> list[int]:
        return self.encoding.used

    @property
    def column_terms(self) -> tuple[Term, ...]:
        return self.encoding.terms

    def __call__(self, X: TableLike) -> Floats:
        return self.on(self.encoding(X))

    @abstractmethod
    def on(self, features: Floats) -> Floats: ...

    @property
    def marker(self) -> int | None:
        """The position of the one feature that it depends on, if ``crossings`` can cut that."""
        return None

    def crossings(self, level: float) -> Floats:
        """Values of the marker, among which are all at which the score passes this level."""
        return np.empty(0)

    def feature_sql(self, cells: sql.Cells) -> list[str]:
        """An expression for each feature."""
        return [
            term.to_sql(cells, unit)
            for term, span in zip(self.encoding.terms, self.encoding.spans, strict=True)
            for unit in np.eye(span.stop - span.start)
        ]

    def _check_shapes(self, **shapes: tuple[int, ...]) -> None:
        for name, shape in shapes.items():
            if (values := getattr(self, name)).shape != shape or not np.isfinite(values).all():
                raise InputError(f"A score's {name} must be finite numbers of shape {shape}.")


@dataclass(frozen=True, eq=False)
class LinearScore(FormulaScore):
    """intercept + Σ coefⱼ × featureⱼ. A column whose coefficients are all 0 is never read."""

    kind = "linear"
    signed = ("coef", "intercept")
    coef: Floats
    intercept: float

    def __post_init__(self) -> None:
        self._check_shapes(coef=(len(self.encoding.names),))

    @property
    def _places(self) -> Indices:
        """Of the terms that add anything."""
        return np.flatnonzero(np.bincount(self.encoding.owners, self.coef != 0))

    @cached_property
    def _active(self) -> list[tuple[Term, Floats]]:
        terms, spans = self.encoding.terms, self.encoding.spans
        return [(terms[k], self.coef[spans[k]]) for k in self._places.tolist()]

    @property
    def used(self) -> list[int]:
        places, terms = self._places, self.encoding.terms
        if len(places) == len(terms):
            return self.encoding.used
        return sorted({j for k in places.tolist() for j in terms[k].columns})

    def __call__(self, X: TableLike) -> Floats:
        table = as_table(X)
        with np.errstate(over="ignore", invalid="ignore"):
            # A blank or infinite cell shows in its row's score, which spares a pass over the table.
            if self.encoding.is_identity(table):
                scores = self.on(np.asarray(table))
                if np.isfinite(scores.sum()):
                    return scores
            scores = self._sum_of_terms(table)
        scores += self.intercept
        if np.isnan(scores).any():
            entries = pd.Series(scores, getattr(table, "index", None))
            return Column("The score, which overflows,", entries).numbers()
        return scores

    def _sum_of_terms(self, table: Table) -> Floats:
        """Term by term, so that a row's last digit does not depend on other rows' blanks."""
        complete, matrix = complete_columns(self.header, table, self.used)
        values = dict(zip(complete, matrix.T, strict=True))
        others = {t for t, _ in self._active if type(t) is not Number or t.column not in values}
        columns = self.header.columns(table, sorted({j for term in others for j in term.columns}))
        scores = np.zeros(len(table))
        for term, coef in self._active:
            if term in others:
                scores += np.einsum("ij,j->i", term.encode(columns), coef)
            else:
                scores += values[term.column] * coef[0]
        return scores

    def on(self, features: Floats) -> Floats:
        # Unlike a matrix product, this gives equal rows the same last digit.
        scores: Floats = np.einsum("ij,j->i", features, self.coef)
        scores += self.intercept
        return scores

    @classmethod
    def together(cls, scores: Sequence[Self], X: TableLike) -> Floats:
        found: Floats = scores[0].encoding(X) @ np.transpose([score.coef for score in scores])
        found += [score.intercept for score in scores]
        return found

    @property
    def linear(self) -> "LinearScore":
        return self

    def terms(self) -> "pd.Series[float]":
        names = [*beside_intercept(self.encoding.names), "intercept"]
        return pd.Series([*self.coef, self.intercept], index=names, name="coefficient")

    @property
    def marker(self) -> int | None:
        alone = len(self._places) == 1 and isinstance(self._active[0][0], Number)
        return int(np.flatnonzero(self.coef)[0]) if alone and self._active[0][1][0] else None

    def crossings(self, level: float) -> Floats:
        return np.array([(level - self.intercept) / self._active[0][1][0]])

    @property
    def cancellation(self) -> float:
        return CANCELLATION * abs(self.intercept)

    def to_sql(self, cells: sql.Cells) -> str:
        parts = [term.to_sql(cells, coef) for term, coef in self._active]
        return sql.total([*parts, sql.number(self.intercept)])


@dataclass(frozen=True, eq=False)
class GivenScore(LinearScore):
    """Scores that the user already has: a vector of them, or their column in a table."""

    kind = "given"

    @classmethod
    def of(cls, header: Header) -> "GivenScore":
        if header.width != 1:
            raise InputError(f"Precomputed scores are one column, but X has {header.width}.")
        return cls(Encoding(header, (Number(0),)), np.ones(1), 0.0, scale=GIVEN)

    def __call__(self, X: TableLike) -> Floats:
        given: Any = X
        if isinstance(X, dict) or (isinstance(X, pd.DataFrame) and X.shape[1] > 1):
            given = self.header.select(X)
        if ranks_of_grades(given) is not None:
            raise InputError("A rule keeps no order of categories; pass their numbers, .cat.codes.")
        # Finite scores leave room for a threshold beyond them all.
        return self.on(np.nan_to_num(read_scores(given, name="X (precomputed scores)"))[:, None])

    @classmethod
    def together(cls, scores: Sequence[Self], X: TableLike) -> Floats:
        return np.column_stack([score(X) for score in scores])

    def noise(self, scores: Floats) -> float:
        return 0.0


@dataclass(frozen=True, eq=False)
class ComposedScore(Score):
    """A function of some other scores of one table."""

    @property
    @abstractmethod
    def inner(self) -> dict[str, Score]: ...

    @property
    def header(self) -> Header:
        return next(iter(self.inner.values())).header

    @property
    def used(self) -> list[int]:
        return sorted({j for part in self.inner.values() for j in part.used})

    @property
    def column_terms(self) -> tuple[Term, ...]:
        return tuple(term for part in self.inner.values() for term in part.column_terms)

    @property
    def cancellation(self) -> float:
        return sum(part.cancellation for part in self.inner.values())

    def remarks(self, without: Collection[int] = ()) -> list[str]:
        """Each inner score prints with its own."""
        return []


@dataclass(frozen=True, eq=False)
class SumScore(ComposedScore):
    """The sum of some scores of one table."""

    kind = "sum"
    parts: tuple[Score, ...]

    def __post_init__(self) -> None:
        if not self.parts:
            raise InputError("A sum needs at least one score.")

    @property
    def inner(self) -> dict[str, Score]:
        return {f"part {k}": part for k, part in enumerate(self.parts, 1)}

    def __call__(self, X: TableLike) -> Floats:
        return np.asarray(sum(part(X) for part in self.parts))

    @property
    def cuts(self) -> LinearScore | None:
        """The second of two parts, if it takes off a cut for each segment."""
        last = self.parts[-1]
        if len(self.parts) != 2 or type(last) is not LinearScore or len(last.column_terms) != 1:
            return None
        (term,) = last.column_terms
        return last if isinstance(term, Category) and term.usual is None else None

    @property
    def evidence(self) -> Score:
        return self.parts[0].evidence if self.cuts else self

    @cached_property
    def _merged(self) -> LinearScore | None:
        """As one table of terms, if the parts have one."""
        by_columns: dict[tuple[int, ...], list[tuple[Term, Floats]]] = {}
        intercept = 0.0
        for part in self.parts:
            if (linear := part.linear) is None:
                return None
            intercept += linear.intercept
            for term, coef in linear.encoding.split(linear.coef):
                by_columns.setdefault(term.columns, []).append((term, coef))
        sums = [each for same in by_columns.values() if (each := merged(same))]
        if not sums or len(sums) < len(by_columns):
            return None
        terms, coefs, constants = zip(*sums, strict=True)
        return LinearScore(
            Encoding(self.header, terms), np.hstack(coefs), intercept + sum(constants)
        )

    def terms(self) -> "pd.Series[float] | None":
        if self._merged:
            return self._merged.terms()
        tables = [table for part in self.parts if (table := part.terms()) is not None]
        if len(tables) < len(self.parts):
            return None
        slopes = [table.iloc[:-1].add_prefix(f"part {k}: ") for k, table in enumerate(tables, 1)]
        intercept = pd.Series({"intercept": sum(table.iloc[-1] for table in tables)})
        return pd.concat([*slopes, intercept]).rename("coefficient")

    def describe(self) -> str:
        if self._merged:
            return self._merged.describe()
        if len({part.describe() for part in self.parts}) == 1:
            return self.parts[0].describe()
        parts = (f"\npart {k} is {part.describe()}" for k, part in enumerate(self.parts, 1))
        return f"the sum of {len(self.parts)} parts:{''.join(parts)}"

    def remarks(self, without: Collection[int] = ()) -> list[str]:
        if self._merged:
            return self._merged.remarks(without)
        numbered = enumerate(self.parts, 1)
        return [f"Part {k}: {line}" for k, part in numbered for line in part.remarks(without)]

    def negated(self) -> Self:
        return replace(self, parts=tuple(part.negated() for part in self.parts))

    def to_sql(self, cells: sql.Cells) -> str:
        return sql.total([part.to_sql(cells) for part in self.parts])
