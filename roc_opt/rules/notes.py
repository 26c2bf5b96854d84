"""Notes on the columns that some rules read: in their training rows, and in new ones."""

from collections.abc import Iterator, Sequence

import numpy as np

from roc_opt.data.cells import listed
from roc_opt.data.columns import UNSEEN, Column
from roc_opt.data.dataset import Dataset, Source
from roc_opt.data.shapes import Table
from roc_opt.features.notes import left_out_note, table_notes, worth_a_look
from roc_opt.features.terms import Term
from roc_opt.rules.rule import Rule
from roc_opt.rules.scores import GivenScore


def terms_of(rules: Sequence[Rule]) -> list[Term]:
    """There are none for precomputed scores, or where a user's own code reads the table."""
    scores = [part.score for rule in rules for part in rule.parts.values()]
    read = [score for score in scores if not isinstance(score, GivenScore)]
    return list(dict.fromkeys(term for score in read for term in score.column_terms))


def notes_on_fit(rules: Sequence[Rule], data: Dataset) -> list[str]:
    read = {j for term in terms_of(rules) for j in term.columns}
    if not read:
        return []
    columns = data.source.header.columns(data.table, worth_a_look(data, data.source.used))
    source = data.source
    if read != set(source.used):
        source = Source(source.table, tuple(sorted(read)))
    left_out = [left_out_note(column, data) for j, column in columns.items() if j not in read]
    columns = {j: columns[j] for j in sorted(read.intersection(columns))}
    return [note for note in left_out if note] + table_notes(data, columns, source.levels)


def notes_on_new_rows(rules: Sequence[Rule], table: Table) -> list[str]:
    """The blanks, detection limits and categories without a term that the rules meet."""
    header = rules[0].header
    needed = {j for rule in rules for part in rule.parts.values() for j in part.score.used}
    known: dict[int, list[str]] = {}
    for term in terms_of(rules):
        for j in needed.intersection(term.columns):
            known.setdefault(j, []).extend(levels_of(term, j))
    columns = header.columns(table, [j for j in sorted(known) if not header.absent(table, [j])])
    return [
        f"{column.title}: {'; '.join(found)}."
        for j, column in columns.items()
        if (found := list(_counts(column, known[j])))
    ]


def levels_of(term: Term, column: int) -> Sequence[str]:
    """The categories that a term knows in this column; none if it reads numbers there."""
    inner = [each for each in vars(term).values() if isinstance(each, Term)]
    if inner:
        return [level for each in inner for level in levels_of(each, column)]
    return getattr(term, "levels", ()) if term.column == column else ()


def _counts(column: Column, levels: list[str]) -> Iterator[str]:
    if column.blank.any():
        yield f"{column.blank.sum():,} blank"
    if not levels and column.at_limit.any():
        yield f"{column.at_limit.sum():,} at a detection limit"
    if levels and (other := column.positions_or_marks(levels) == UNSEEN).any():
        names = listed(column.entries[other].unique().tolist())
        yield f"{np.count_nonzero(other):,} of a category rare or unseen in training ({names})"
