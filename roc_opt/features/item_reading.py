"""A user's words for a column or an item, such as "age" or "age >= 60"."""

import math
import re
from collections.abc import Hashable

import numpy as np

from roc_opt.data.cells import listed, shown, to_code
from roc_opt.data.columns import column_from
from roc_opt.data.dataset import Source
from roc_opt.errors import InputError
from roc_opt.features.items import Blankness, Comparison, Item, Membership

SPELLINGS = {
    ">=": "≥",
    "<=": "≤",
    "==": "=",
    "is": "=",
    "!=": "≠",
    "is not": "≠",
    "is neither": "≠",
}
QUESTION = re.compile(
    r"(?:\s*(>=|<=|==|!=|[≥≤<>=≠])|\s+(is not|is neither|is)\s)\s*(.+?)(,? or (?:is )?blank)?\s*"
)


def read_item(source: Source, entry: Hashable, option: str) -> Item | int:
    """The item that the entry states, or the position of the column that it names."""
    header = source.header
    if (position := header.position(entry)) is not None:
        return position
    text = str(entry).strip()
    for title in sorted(header.titles, key=len, reverse=True):
        if text.startswith(title) and (found := QUESTION.fullmatch(text, len(title))):
            operator = SPELLINGS.get(found[1] or found[2], found[1])
            return _item(source, header.titles.index(title), operator, found[3], bool(found[4]))
    raise InputError(
        f"{option} holds {shown(entry)}, which is neither a column nor an item such as "
        f"'age >= 60', 'sex = male' or 'bmi is blank'. X has {listed(header.titles)}."
    )


def _item(source: Source, column: int, operator: str, value: str, blank: bool) -> Item:
    title = shown(source.header.titles[column])
    levels = source.levels.get(column, [])
    if value == "blank" and operator in "=≠" and value not in levels:
        return Blankness(column, operator == "=")
    if not levels:
        number = to_code(value)
        if not math.isfinite(number):
            raise InputError(f"Column {title} holds numbers, and {shown(value)} is none.")
        return Comparison(column, blank, operator, number)
    if operator not in "=≠":
        raise InputError(f"Column {title} holds categories, so its items take = or !=.")
    for names in ([value], re.split(" n?or ", value)):
        positions = column_from(title, np.array(names, object)).positions_or_marks(levels)
        if (positions >= 0).all():
            members = tuple(levels[k] for k in sorted(set(positions.tolist())))
            return Membership(column, blank, tuple(levels), members, operator == "=")
    raise InputError(f"Column {title} has no category {shown(value)}; it has {listed(levels)}.")
