"""What a user should know about the table that a rule is fitted on."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np
import pandas as pd

from roc_opt.arrays import Bools, Floats, Indices
from roc_opt.data.cells import listed, shown, spelling
from roc_opt.data.columns import Column
from roc_opt.data.dataset import Dataset
from roc_opt.data.numbers import complete_columns
from roc_opt.features.learning import blank_classes, departure, learnt_category
from roc_opt.features.scaling import blocks
from roc_opt.features.wild import wild_columns, wild_values

# In standard errors.
GOES_WITH_LABEL = 3.0
# One column gives the label away with this AUC, if each class has so many cases.
LEAKING_AUC, FEWEST_CASES = 0.98, 10
COMMON, NEARLY_NONE = 0.25, 0.01
"""A value may be a leak if this share of the positives has it, and only this of the negatives."""
ROWS_OF_A_CLASS = 1_000


def table_notes(
    data: Dataset, columns: Mapping[int, Column], levels: Mapping[int, list[str]], how: str = ""
) -> list[str]:
    """On these columns of the rows, of which those with levels are categories.

    ``how`` ends the advice to make a value blank.
    """
    notes: list[str] = []
    gappy: list[str] = []
    informative: list[str] = []
    probe = _probe(data)
    for j, column in columns.items():
        if column.blank.any():
            gappy.append(
                f"{shown(data.source.header.titles[j])} ({data.cases @ column.blank:,.0f})"
            )
            informative += _informative_blanks(data.source.header.titles[j], column.blank, data)
            blanks = Column(f"{column.title}, by its blanks,", column.entries)
            notes += _on_giving_away(blanks, column.blank.astype(float), data, probe)
        if j in levels:
            notes += _on_categories(j, column, levels[j], data)
            score = _level_rates(column.positions_or_marks(levels[j]), data)
        else:
            score = column.numbers_or_nan()
            notes += _on_numbers(column, score, data, how)
        present = probe[~np.isnan(score[probe])]
        whole = list(_on_giving_away(column, score, data, present))
        notes += whole or _on_a_value_of_cases(column, data, probe[~column.blank[probe]])
    if informative:
        notes.insert(
            0,
            f"Blanks go with the label in {'; '.join(informative)}. A rule uses that, so it suits "
            "only new rows that are blank for the same reasons.",
        )
    return [f"Columns with blanks: {', '.join(gappy)}."] * bool(gappy) + notes


def worth_a_look(data: Dataset, positions: Sequence[int]) -> list[int]:
    """Those columns, less the complete ones that all at once are seen to need no note."""
    complete, matrix = complete_columns(data.source.header, data.table, positions)
    probe = _probe(data)
    # The pairs that one cut puts in the wrong order are a floor under 1 − AUC.
    cases = data.cases[probe] * [data.positive[probe], ~data.positive[probe]]
    with np.errstate(over="ignore", invalid="ignore"):
        parts = (matrix[probe, own] for own in blocks(max(len(complete), 1), len(probe)))
        above = (
            np.hstack([cases @ (x > x.mean(axis=0)) for x in parts]) / cases.sum(axis=1)[:, None]
        )
    odd = ~((above * (1 - above[::-1])).min(axis=0) > 1 - LEAKING_AUC)
    odd[wild_columns(matrix)] = True
    quiet = {j for j, is_odd in zip(complete, odd, strict=True) if not is_odd}
    return [j for j in positions if j not in quiet]


def _probe(data: Dataset) -> Indices:
    classes = map(np.flatnonzero, (data.positive, ~data.positive))
    return np.hstack([rows[:: len(rows) // ROWS_OF_A_CLASS + 1] for rows in classes])


def left_out_note(column: Column, data: Dataset) -> str | None:
    fault = blank_fault(column, data)
    return fault and f"{column.title} is left out: it {fault}."


def blank_fault(column: Column, data: Dataset) -> str | None:
    """Why no fit uses the column, if its blanks are the reason."""
    negatives, positives = blank_classes(column.blank, data)
    if negatives == positives:
        return "has no values" if negatives else None
    side = "negative" if negatives else "positive"
    return f"is blank in every {side} row, and so would give the label away"


def by_class(rows: Bools, data: Dataset) -> str:
    negatives, positives = np.bincount(data.positive, data.cases * rows, minlength=2)
    return f"{positives:,.0f} positive and {negatives:,.0f} negative"


def _informative_blanks(title: str, blank: Bools, data: Dataset) -> Iterator[str]:
    blanks = np.bincount(data.positive, data.cases * blank)
    if departure(blanks.sum(), blanks[1], data) > GOES_WITH_LABEL:
        negatives, positives = blanks / np.bincount(data.positive, data.cases)
        yield f"{shown(title)} ({positives:.1%} of positives, {negatives:.1%} of negatives)"


def _on_numbers(column: Column, values: Floats, data: Dataset, how: str) -> Iterator[str]:
    if column.at_limit.any():
        yield (
            f"{column.title} has {data.cases @ column.at_limit:,.0f} values at a detection limit "
            f"({by_class(column.at_limit, data)}), such as "
            f"{shown(column.entries[column.at_limit].iloc[0])}. Each counts as its limit."
        )
    if len(wild := np.sort(np.hstack(wild_values(values[np.isfinite(values) & ~column.at_limit])))):
        yield (
            f"{column.title} holds {', '.join(map(spelling, wild[:6]))} "
            f"{column.where(np.isin(values, wild))}, far from its other values. If that is a slip "
            f'or a code for "unknown", make it blank{how}.'
        )


def _on_categories(j: int, column: Column, levels: list[str], data: Dataset) -> Iterator[str]:
    positions = column.positions_or_marks(levels)
    cases = np.bincount(positions[positions >= 0], data.cases[positions >= 0], len(levels))
    if once := [level for level, count in zip(levels, cases, strict=True) if count == 1]:
        yield f"{column.title} has categories that occur once, which may be slips: {listed(once)}."
    rare = np.count_nonzero(cases) - len(learnt_category(j, column, levels, data).levels)
    if rare > len(once):
        yield (
            f"{column.title} has {np.count_nonzero(cases):,} categories, of which {rare:,} "
            f"{'is' if rare == 1 else 'are'} too rare for a separate term."
        )


def _level_rates(positions: Indices, data: Dataset) -> Floats:
    """Each row's category's share of positives. A rare one, which fits by chance, gets the mean."""
    codes = pd.factorize(positions)[0]
    cases, positives = (np.bincount(codes, data.cases * rows) for rows in (True, data.positive))
    rates = np.where(cases >= 3, positives / cases.clip(1), positives.sum() / cases.sum())
    return np.asarray(rates[codes])


def _on_giving_away(column: Column, score: Floats, data: Dataset, rows: Indices) -> Iterator[str]:
    ranks, positive = np.unique(score[rows], return_inverse=True)[1], data.positive[rows]
    negatives, positives = (np.bincount(ranks, data.cases[rows] * s) for s in (~positive, positive))
    if min(negatives.sum(), positives.sum()) >= FEWEST_CASES:
        auc = positives @ (negatives.cumsum() - negatives / 2) / positives.sum() / negatives.sum()
        if (auc := max(auc, 1 - auc)) >= LEAKING_AUC:
            yield (
                f"{column.title} all but gives the label away (AUC {auc:.2f} on its own). Leave it "
                "out unless it is known before the label is."
            )


def _on_a_value_of_cases(column: Column, data: Dataset, rows: Indices) -> Iterator[str]:
    codes, values = pd.factorize(column.entries.iloc[rows])
    positive = data.positive[rows]
    negatives, positives = (np.bincount(codes, data.cases[rows] * s) for s in (~positive, positive))
    is_common = positives >= max(FEWEST_CASES, COMMON * positives.sum())
    if negatives.sum() >= FEWEST_CASES:
        for k in np.flatnonzero(is_common & (negatives <= NEARLY_NONE * negatives.sum())).tolist():
            yield (
                f"{column.title} is {shown(values[k])} in {positives[k] / positives.sum():.0%} of "
                f"positives and {negatives[k] / negatives.sum():.0%} of negatives. Leave it out "
                "unless it is known before the label is."
            )
