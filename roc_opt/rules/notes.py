"""Notes on the columns that some rules read: in their training rows, and in new ones."""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import TypeVar

from roc_opt.data.cells import first_few, listed
from roc_opt.data.columns import UNSEEN, Column
from roc_opt.data.dataset import Dataset, Source
from roc_opt.data.numbers import complete_columns
from roc_opt.data.shapes import Table
from roc_opt.features.notes import left_out_note, table_notes, worth_a_look
from roc_opt.features.terms import Term, levels_of
from roc_opt.rules.risks import column_summaries
from roc_opt.rules.rule import Rule
from roc_opt.rules.scores import GivenScore

AnyRule = TypeVar("AnyRule", bound=Rule)


def terms_of(rules: Sequence[Rule]) -> list[Term]:
    """There are none for precomputed scores, or where a user's own code reads the table."""
    scores = [part.score for rule in rules for part in rule.parts.values()]
    read = [score for score in scores if not isinstance(score, GivenScore)]
    return list(dict.fromkeys(term for score in read for term in score.column_terms))


def with_summaries(rules: Sequence[AnyRule], data: Dataset) -> list[AnyRule]:
    scores = [[part.score for part in rule.parts.values()] for rule in rules]
    found = column_summaries([score for own in scores for score in own], data)
    used = [sorted({j for score in own for j in score.used}) if found else [] for own in scores]
    return [
        replace(rule, summaries=tuple((j, found[j]) for j in own if j in found))
        for rule, own in zip(rules, used, strict=True)
    ]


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


class NewRowCounts:
    """The blanks, detection limits and categories without a term that a rule meets."""

    def __init__(self, rule: Rule) -> None:
        self._header = rule.header
        needed = {j for part in rule.parts.values() for j in part.score.used}
        self._tallies: dict[int, _Tally] = {}
        for term in terms_of([rule]):
            for j in needed.intersection(term.columns):
                self._tallies.setdefault(j, _Tally()).levels += levels_of(term, j)

    def add(self, table: Table) -> "NewRowCounts":
        if not self._tallies:
            return self
        absent = set(self._header.absent(table, list(self._tallies)))
        names = self._header.keys
        present = [j for j in self._tallies if names[j] not in absent]
        numbers = [j for j in present if not self._tallies[j].levels]
        quiet = set(complete_columns(self._header, table, numbers)[0])
        others = [j for j in present if j not in quiet]
        for j, column in self._header.columns(table, others).items():
            self._tallies[j].add(column)
        return self

    def notes(self) -> list[str]:
        tallies = (self._tallies[j] for j in sorted(self._tallies))
        return [
            f"{each.title}: {found}." for each in tallies if (found := "; ".join(each.counts()))
        ]


@dataclass
class _Tally:
    levels: list[str] = field(default_factory=list)
    title: str = ""
    blank: int = 0
    at_limit: int = 0
    unseen: int = 0
    names: list[Hashable] = field(default_factory=list)

    def add(self, column: Column) -> None:
        self.title = column.title
        self.blank += int((column.empty if self.levels else column.no_number).sum())
        if not self.levels:
            self.at_limit += int(column.at_limit.sum())
        elif (other := column.positions_or_marks(self.levels) == UNSEEN).any():
            self.unseen += int(other.sum())
            self.names = first_few([*self.names, *column.entries[other].unique().tolist()])

    def counts(self) -> Iterator[str]:
        if self.blank:
            yield f"{self.blank:,} blank"
        if self.at_limit:
            yield f"{self.at_limit:,} at a detection limit"
        if self.unseen:
            yield f"{self.unseen:,} of a category rare or unseen in training ({listed(self.names)})"
