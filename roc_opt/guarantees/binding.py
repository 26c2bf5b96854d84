"""From the labels and columns that rates name to the codes and rows of one table."""

from collections.abc import Hashable, Iterator
from dataclasses import replace
from typing import TypeVar

import numpy as np

from roc_opt.arrays import Bools, Floats
from roc_opt.data.cells import TRUTH, folded, listed, shown, spelling, to_code
from roc_opt.data.columns import Column, column_at
from roc_opt.data.dataset import Dataset
from roc_opt.data.header import Header
from roc_opt.data.labels import label_key, members_of
from roc_opt.data.segments import MOST_SEGMENTS
from roc_opt.data.shapes import Table
from roc_opt.errors import InputError, TooLargeError
from roc_opt.guarantees.rates import (
    NEGATIVE,
    POSITIVE,
    UNDECIDED,
    Limit,
    Members,
    Quantity,
    Rate,
    RateModel,
    Ratio,
    Rows,
    Share,
)

AnyQuantity = TypeVar("AnyQuantity", bound=Quantity)


def bound(model: RateModel, data: Dataset) -> RateModel:
    """With a limit for each category of a column that is named in ``by``."""
    if any(rows.by is not None for rows in model.objective.subsets):
        raise InputError(f"by gives one limit for each category, so {model.objective} is no goal.")
    limits = tuple(each for limit in model.constraints for each in bound_limits(limit, data))
    return replace(model, objective=_bound(model.objective, data), constraints=limits)


def bound_limits(limit: Limit, data: Dataset) -> Iterator[Limit]:
    columns = {rows.by for rows in limit.quantity.subsets} - {None}
    if len(columns) > 1:
        raise InputError(f"In {limit}, by must name one and the same column.")
    for level in categories(columns.pop(), data.table) if columns else [None]:
        yield replace(limit, quantity=_bound(limit.quantity, data, level))


def without_rows(model: RateModel) -> RateModel:
    """A bound model as a rule keeps it, with no trace of the training rows."""

    def bare(quantity: Quantity) -> Quantity:
        if isinstance(quantity, Rate):
            terms = ((c, replace(s, rows=named(s.rows), old=())) for c, s in quantity.terms)
            return replace(quantity, terms=tuple(terms))
        assert isinstance(quantity, Ratio)
        return replace(quantity, rows=named(quantity.rows))

    def named(rows: Rows) -> Rows:
        return replace(rows, where=None, value=None)

    limits = tuple(replace(each, quantity=bare(each.quantity)) for each in model.constraints)
    return replace(model, objective=bare(model.objective), constraints=limits)


def column_named(name: Hashable, table: Table) -> tuple[int, Column]:
    header = Header.of(table)
    if (position := header.position(name)) is None:
        raise InputError(f"There is no column {shown(name)}; X has {listed(list(header.keys))}.")
    return position, column_at(table, position)


def categories(name: Hashable, table: Table) -> list[str]:
    """A blank is refused, as it would escape every limit."""
    column = column_named(name, table)[1]
    if len(levels := column.levels()) > MOST_SEGMENTS:
        raise TooLargeError(
            f"{column.title} has {len(levels):,} values, and a rate takes {MOST_SEGMENTS} at most. "
            "Put them in bands, as with pandas.cut."
        )
    column.positions_in(levels)
    return levels


def membership(members: Members, table: Table) -> Bools:
    inside = np.ones(table.shape[0], bool)
    for name, values in members:
        inside &= column_named(name, table)[1].positions_or_marks([*map(spelling, values)]) >= 0
    return inside


def worth(name: Hashable, table: Table) -> Floats:
    column = column_named(name, table)[1]
    if (values := column.numbers()).min() < 0:
        raise InputError(f"{column.title} says what rows are worth, so it must not be negative.")
    return values


def _bound(quantity: AnyQuantity, data: Dataset, level: str | None = None) -> AnyQuantity:
    if isinstance(quantity, Rate):
        terms = tuple((factor, _share(share, data, level)) for factor, share in quantity.terms)
        return replace(quantity, terms=terms)
    assert isinstance(quantity, Ratio)
    _require_two_labels(quantity, data)
    return replace(quantity, rows=_rows(quantity.rows, data.table, level))


def _share(share: Share, data: Dataset, level: str | None) -> Share:
    share = replace(share, rows=_rows(share.rows, data.table, level))
    if share.labels:
        call, *given = data.labels.codes(np.array(share.labels, object), f"{share}").tolist()
        return replace(share, called=call, positive=given[0] if given else None)
    if share.against is not None:
        levels = categories(share.against, data.table)
        known = {label_key(level): call for level, call in share.meanings}
        if not set(map(label_key, levels)) <= set(known):
            share = replace(
                share, meanings=tuple(zip(levels, _calls(share, levels, data), strict=True))
            )
        members = [(*share.rows.members, (share.against, (level,))) for level, _ in share.meanings]
        rows = [_rows(replace(share.rows, members=each), data.table) for each in members]
        return replace(
            share, old=tuple(zip((call for _, call in share.meanings), rows, strict=True))
        )
    if share.called != UNDECIDED:
        _require_two_labels(share, data)
    return share


def _require_two_labels(rate: Share | Ratio, data: Dataset) -> None:
    if data.labels.are_several:
        raise InputError(
            f"{rate} needs two classes, and y has {listed(data.labels.classes)}. Write "
            "called(label, given=label), or name the positive labels in pos_label."
        )


def _rows(rows: Rows, table: Table, level: str | None = None) -> Rows:
    if rows.by is not None:
        own, every = f"{rows.by}={level}", f"by={rows.by}"
        label = rows.label.replace(every, own) if every in rows.label else f"{rows.label}, {own}"
        rows = replace(rows, members=(*rows.members, (rows.by, (level,))), by=None, label=label)
    if rows.members:
        inside = membership(rows.members, table)
        rows = replace(rows, where=inside if rows.where is None else inside & rows.where)
    if rows.value_column is not None:
        rows = replace(rows, value=worth(rows.value_column, table))
    return rows


def _calls(share: Share, levels: list[str], data: Dataset) -> list[int]:
    """A column of old calls holds labels, or else booleans or what ``decide`` gave."""
    classes, numbers = data.labels.classes, [to_code(level) for level in levels]
    labels = [member for each in classes for member in (each, *members_of(each))]
    are_flags = set(map(str.lower, levels)) <= set(TRUTH) - set(map(folded, labels))
    if set(map(label_key, levels)) <= set(map(label_key, labels)) and not are_flags:
        calls: list[int] = data.labels.codes(np.array(levels, object)).tolist()
        return calls
    if data.labels.are_several and set(numbers) <= set(range(-1, len(classes))):
        return [int(each) for each in numbers]
    if set(numbers) <= {-1, 0, 1}:
        meanings = {1.0: POSITIVE, 0.0: UNDECIDED if -1 in numbers else NEGATIVE, -1.0: NEGATIVE}
        return [meanings[number] for number in numbers]
    raise InputError(
        f"Column {shown(share.against)} holds {listed(levels)}. Old calls are the labels, "
        f"{listed(classes)}, or booleans, or what decide gives."
    )
