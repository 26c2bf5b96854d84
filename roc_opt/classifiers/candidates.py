"""The items from which a card is chosen: the user's own, and those that the columns offer."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TypeAlias

import numpy as np

from roc_opt.arrays import Bools, Floats
from roc_opt.data.cells import shown
from roc_opt.data.columns import Column
from roc_opt.data.dataset import Dataset, Source
from roc_opt.data.numbers import complete_columns
from roc_opt.data.weights import class_shares
from roc_opt.errors import InputError
from roc_opt.features.item_making import items_of
from roc_opt.features.item_reading import read_item
from roc_opt.features.items import Item, Membership, answers
from roc_opt.models.cards import PointLimits, distinct_rows

Entries: TypeAlias = Sequence[Hashable] | None
Signs: TypeAlias = Mapping[Hashable, int] | None

# Past this many items, the columns that tell least on their own are left out.
MOST_OFFERED = 1_000
MANY_COLUMNS = 200
# Up to so many categories, joining them by their labels adds little to a search's luck.
FEW_LEVELS = 5


@dataclass(frozen=True, eq=False)
class Wishes:
    """What the user asked for. A number is a column's position, and text is an item's name."""

    stated: dict[str, Item]
    offered: list[int | str]
    required: list[int | str]
    barred: list[int | str]
    signs: dict[int | str, int]

    @classmethod
    def read(
        cls, source: Source, items: Entries, required: Entries, barred: Entries, signs: Signs
    ) -> "Wishes":
        stated: dict[str, Item] = {}

        def keys(option: str, entries: Entries | Signs) -> list[int | str]:
            if entries is not None and (isinstance(entries, str) or not np.iterable(entries)):
                raise InputError(f"{option} must be a list, such as ['age >= 60', 'smoker'].")
            found = [
                read_item(source, each, option) for each in ([] if entries is None else entries)
            ]
            titles = source.header.titles
            stated.update({each.name(titles): each for each in found if isinstance(each, Item)})
            return [each.name(titles) if isinstance(each, Item) else each for each in found]

        if not (signs is None or (isinstance(signs, Mapping) and set(signs.values()) <= {1, -1})):
            raise InputError(f'signs must be like {{"age": +1, "sex = male": -1}}, not {signs!r}.')
        offered: list[int | str] = [*source.used] if items is None else keys("items", items)
        signed = dict(zip(keys("signs", signs), (signs or {}).values(), strict=True))
        wishes = cls(stated, offered, keys("required", required), keys("barred", barred), signed)
        wishes._check(source)
        return wishes

    def column_of(self, key: int | str) -> int:
        return key if isinstance(key, int) else self.stated[key].column

    def mirrored(self) -> "Wishes":
        return replace(self, signs={key: -sign for key, sign in self.signs.items()})

    def _check(self, source: Source) -> None:
        listed = [*self.offered, *self.required]
        at_hand = {*listed, *map(self.column_of, listed)}
        for key in [*self.required, *self.signs]:
            title = shown(key if isinstance(key, str) else source.header.titles[key])
            if key in self.barred or self.column_of(key) in self.barred:
                raise InputError(f"{title} is barred, and so cannot be required or have a sign.")
            if key not in at_hand and self.column_of(key) not in self.offered:
                raise InputError(f"A sign for {title} would have no effect: it is not in items.")
            if key in self.required and isinstance(key, str):
                item = self.stated[key]
                met = item.encode(source.header.columns(source.table, [item.column]))
                if met.all() or not met.any():
                    raise InputError(
                        f"{title} is required, but {'every' if met.any() else 'no'} row meets it, "
                        "so nothing shows what points it deserves. Check its value and units."
                    )
            if key in self.signs and key in source.levels and key not in source.ordered:
                raise InputError(
                    f"{title} holds categories, which have no order. Give the sign of an item, "
                    f"such as '{source.header.titles[int(key)]} = {source.levels[int(key)][0]}'."
                )


@dataclass(frozen=True, eq=False)
class Candidates:
    """Items, the rows' answers to them, and the limits on their points."""

    items: list[Item]
    answers: Bools
    limits: PointLimits
    follows_labels: bool
    """Whether the labels chose among columns or many categories, so that a fold needs its own."""

    @classmethod
    def of(cls, data: Dataset, wishes: Wishes, max_items: int, max_points: int) -> "Candidates":
        titles = data.source.header.titles
        keys = [key for key in [*wishes.offered, *wishes.required] if key not in wishes.barred]
        used = sorted({wishes.column_of(key) for key in keys}.difference(wishes.barred))
        found = _promising_items(used, data, wishes)
        kept = _most_informative(found, data, {wishes.column_of(key) for key in wishes.required})
        items = [item for j in kept for item in found[j][0]]
        if not items:
            raise InputError("No item varies among these rows; add a column that does.")

        signs = np.array([wishes.signs.get(each.column, 0) * each.direction for each in items])
        group, names = np.full(len(items), -1), [item.name(titles) for item in items]
        for k, name in enumerate(names):
            if signs[k] * wishes.signs.get(name, 0) < 0:
                raise InputError(f"The sign of {shown(name)} is against that of its column.")
            signs[k] = wishes.signs.get(name, signs[k])
        # Items come first, since a required item may already stand for its required column.
        for key in sorted(dict.fromkeys(wishes.required), key=lambda key: isinstance(key, int)):
            own = [k for k, item in enumerate(items) if key in (item.column, names[k])]
            if not own:
                raise InputError(f"{shown(titles[int(key)])} is required, but it does not vary.")
            if (group[own] < 0).all():
                group[own] = group.max() + 1
        limits = PointLimits(max_items, max_points, signs, group)
        many = any(len(data.source.levels.get(j, ())) > FEW_LEVELS for j in kept)
        table = np.hstack([found[j][1] for j in kept])
        return cls(items, table, limits, many or len(kept) < len(used))


def _promising_items(
    used: list[int], data: Dataset, wishes: Wishes
) -> dict[int, tuple[list[Item], Bools]]:
    """Each column's items and answers. Of very many plain columns, the weakest get none made."""
    header, order = data.source.header, used
    wished = {*map(wishes.column_of, [*wishes.required, *wishes.stated]), *data.source.levels}
    plain, matrix = complete_columns(header, data.table, [j for j in used if j not in wished])
    if is_screened := len(plain) > MANY_COLUMNS:
        ranks = np.argsort(matrix.T)
        ordered = np.take_along_axis(matrix.T, ranks, axis=1)
        gaps = np.abs(_signed_shares(data)[ranks].cumsum(axis=1))[:, :-1] * (np.diff(ordered) > 0)
        by_worth = [plain[k] for k in np.argsort(-gaps.max(axis=1), kind="stable")]
        order = [*set(used).difference(plain), *by_worth]
    found, made = {}, 0
    for k, j in enumerate(order):
        if made > 2 * MOST_OFFERED:
            break
        found[j] = _column_items(j, header.columns(data.table, [j])[j], data, wishes)
        made += len(found[j][0]) * (is_screened and k >= len(used) - len(plain))
    return dict(sorted(found.items()))


def _signed_shares(data: Dataset) -> Floats:
    """Summed over the rows that meet an item, they are its TPR − FPR."""
    share = class_shares(data.weight, data.positive)
    return np.asarray(np.where(data.positive, share, -share))


def _column_items(
    j: int, column: Column, data: Dataset, wishes: Wishes
) -> tuple[list[Item], Bools]:
    """The user's items on a column, then its own that say something else; and their answers."""
    stated = {name: item for name, item in wishes.stated.items() if item.column == j}
    is_open = j in wishes.offered or not stated.keys() & {*wishes.offered, *wishes.required}
    made = items_of(j, column, data) if is_open else []
    # A category that has a wish of its own must not slip in as one of a group.
    named = {m for item in stated.values() if isinstance(item, Membership) for m in item.members}
    made = [
        each for each in made if not isinstance(each, Membership) or not named & {*each.members}
    ]
    items = [*stated.values(), *made]
    if not items:
        return [], np.empty((len(data.positive), 0), bool)
    table = answers(items, {j: column})
    # An item and its opposite are one. Nor may a stated item come back with other blanks.
    alike, present = table ^ table[0], table[~column.blank]
    first, kind = distinct_rows(alike.T)[0], distinct_rows((present ^ present[:1]).T)[1]
    varies, taken = alike.any(axis=0), set(kind[: len(stated)])
    kept = [
        k
        for k, name in enumerate(stated)
        if name not in wishes.barred and (varies[k] or name in wishes.required)
    ]
    kept += [k for k in sorted(first) if varies[k] and kind[k] not in taken]
    return [items[k] for k in kept], table[:, kept]


def _most_informative(
    found: dict[int, tuple[list[Item], Bools]], data: Dataset, required: set[int]
) -> list[int]:
    """The columns, as many as have room, by the greatest |TPR − FPR| of one of their items."""
    if sum(len(items) for items, _ in found.values()) <= MOST_OFFERED:
        return list(found)
    signed = _signed_shares(data)
    worth = {j: np.abs(signed @ table).max(initial=0) for j, (_, table) in found.items()}
    order = sorted(found, key=lambda j: (j not in required, -worth[j]))
    room = np.cumsum([len(found[j][0]) for j in order]) <= MOST_OFFERED
    return sorted(required.union(np.array(order)[room].tolist(), order[:1]))
