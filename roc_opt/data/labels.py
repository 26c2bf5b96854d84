"""A user's two labels, and which of them is positive. That is never guessed."""

from __future__ import annotations

import math
from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from roc_opt.arrays import Bools, Indices
from roc_opt.data.cells import TRUTH, folded, is_missing, listed, plain, shown, spelling, to_number
from roc_opt.data.shapes import as_vector
from roc_opt.errors import InputError, MissingValueError, PositiveLabelError

_Key = int | float | str
_KNOWN_POSITIVE: dict[frozenset[_Key], _Key] = {
    frozenset({0, 1}): 1,
    frozenset({-1, 1}): 1,
    frozenset({"no", "yes"}): "yes",
    frozenset({"n", "y"}): "y",
}
_MOST_NAMED, _MOST_LABELS, MOST_CLASSES = 6, 1_000, 10


class SeveralLabels(str):
    """The name of a class that has several labels, such as "colon or lung".

    It is text that knows its members, so it can go wherever a label goes.
    """

    members: tuple[Any, ...]

    @staticmethod
    def of(labels: Iterable[Any]) -> Any:
        """One label stands for itself."""
        members = sorted((plain(m) for label in labels for m in members_of(label)), key=_sort_key)
        if len(members) == 1:
            return members[0]
        *first, last = map(spelling, members)
        if len(members) > _MOST_NAMED:
            first, last = first[: _MOST_NAMED - 1], f"{len(members) - _MOST_NAMED + 1:,} others"
        name = SeveralLabels(f"{', '.join(first)} or {last}")
        name.members = tuple(members)
        return name


def members_of(label: Any) -> tuple[Any, ...]:
    return label.members if isinstance(label, SeveralLabels) else (label,)


@dataclass(frozen=True, eq=False)
class Labels:
    """The two labels in the user's own values.

    Attributes
    ----------
    classes : array of shape (2,)
        Both labels, sorted. A class of several labels has a name such as "colon or lung".
    pos_label : scalar
        The one that is positive. With three or more labels there is none.
    """

    classes: NDArray[Any]
    pos_label: Hashable

    @property
    def are_several(self) -> bool:
        return len(self.classes) > 2

    @property
    def by_code(self) -> NDArray[Any]:
        """The negative label and the positive one; or all, sorted."""
        return self.classes if self.are_several or self.pos_index else self.classes[::-1]

    @property
    def pos_index(self) -> int:
        """The position of the positive label in ``classes``."""
        return int(plain(self.classes[1]) == self.pos_label)

    def mirrored(self) -> Labels:
        """The same labels with the other one positive."""
        return Labels(self.classes, plain(self.classes[1 - self.pos_index]))

    def encode(self, y: ArrayLike) -> Bools:
        """Which of some new labels are positive, shape (rows,); they may be all of one class."""
        known, codes = self._known(y)
        return _rows_with([code == 1 for code in known], codes)

    def codes(self, y: ArrayLike, name: str = "y") -> Indices:
        """Each label's place in ``by_code``."""
        known, codes = self._known(y, name)
        return np.take(known, codes)

    def _known(self, y: ArrayLike, name: str = "y") -> tuple[list[int], Indices | Bools]:
        values, codes = _factorise(y)
        known = {
            label_key(member): code
            for code, label in enumerate(self.by_code)
            for member in (label, *members_of(label))
        }
        for value in values:
            if label_key(value) not in known:
                raise InputError(
                    f"{name} holds the label {shown(value)}, which is not one of the classes seen "
                    f"in training: {listed(self.classes)}."
                )
        return [known[label_key(value)] for value in values], codes

    def decode(self, positive: Bools) -> NDArray[Any]:
        """The user's label for each decision, in the shape of ``positive``."""
        return self.classes[np.where(positive, self.pos_index, 1 - self.pos_index)]


def read_labels(y: Any, pos_label: Any = None) -> tuple[Bools, Labels]:
    """Which rows are positive, shape (rows,), and the two labels.

    0/1, ±1, booleans, yes/no, y/n and true/false need no ``pos_label``; any other pair does. With
    a list, every other label is negative. Case and outer spaces don't count, and "2" is 2.
    """
    values, codes = _factorise(y)
    keys, classes = [label_key(value) for value in values], _distinct(values, codes)
    if pd.api.types.is_list_like(pos_label):
        classes, pos_label = _two_sides(classes, list(pos_label))
    _check_two(classes)
    if _sort_key(classes[1]) < _sort_key(classes[0]):
        classes = classes[[1, 0]]
    positive_key = _positive_key(classes, pos_label)
    label = next(plain(each) for each in classes if label_key(each) == positive_key)
    wanted = {label_key(member) for member in (label, *members_of(label))}
    return _rows_with([key in wanted for key in keys], codes), Labels(classes, label)


def several_labels(y: Any) -> Labels | None:
    """None if there are fewer than three."""
    classes = _distinct(*_factorise(y))
    if len(classes) > MOST_CLASSES:
        raise InputError(
            f"y has {len(classes):,} labels or continuous values ({listed(classes)}), and the "
            f"limit is {MOST_CLASSES}."
        )
    order = sorted(range(len(classes)), key=lambda k: _sort_key(classes[k]))
    return Labels(classes[order], None) if len(classes) > 2 else None


def _distinct(values: NDArray[Any], codes: Indices | Bools) -> NDArray[Any]:
    """Where a label has several spellings, the commonest stands for it."""
    order = np.argsort(-np.bincount(codes), stable=True) if len(values) > 2 else range(len(values))
    spelt_at: dict[_Key, int] = {}
    for position in order:
        spelt_at.setdefault(label_key(values[position]), int(position))
    return values[sorted(spelt_at.values())]


def _two_sides(classes: NDArray[Any], named: list[Any]) -> tuple[NDArray[Any], Any]:
    """The labels as two classes, and the positive one."""
    labels = [member for label in classes for member in members_of(label)]
    keys, wanted = {label_key(label) for label in labels}, {label_key(label) for label in named}
    if absent := [label for label in named if label_key(label) not in keys]:
        raise PositiveLabelError(
            f"pos_label lists {listed(absent)}, but the labels are {listed(labels)}."
        )
    if not wanted or wanted == keys:
        raise PositiveLabelError(f"pos_label must list some but not all of {listed(labels)}.")
    positive = SeveralLabels.of(label for label in labels if label_key(label) in wanted)
    if len(labels) == 2:
        return classes, positive
    negative = SeveralLabels.of(label for label in labels if label_key(label) not in wanted)
    # Both are then text, so that they can be sorted and stored together.
    pair = [each if isinstance(each, str) else spelling(each) for each in (negative, positive)]
    return np.array(pair, object), pair[1]


def label_key(value: Any) -> _Key:
    """What identifies a label, however it is stored or typed on a command line."""
    text = folded(value)
    if text.removeprefix("-").isdecimal():
        return int(text)
    number = to_number(text)
    return number if math.isfinite(number) else TRUTH.get(text, text)


def _sort_key(label: Any) -> tuple[bool, Any]:
    return isinstance(label, str), label


def _factorise(y: Any) -> tuple[NDArray[Any], Indices | Bools]:
    """The distinct values of y, and each row's position among them."""
    vector = as_vector(y, "y")
    if len(vector) == 0:
        raise InputError("y has 0 samples; at least one row of each class is needed.")
    if vector.dtype.kind in "biuf":
        # Two comparisons settle the usual case, with no sort and no hash table.
        differs = vector != vector[0]
        pair = vector[[0, differs.argmax()]]
        two_values = np.count_nonzero(vector == pair[1]) == np.count_nonzero(differs)
        if two_values and np.isfinite(pair).all():
            return pair, differs
    try:
        codes, values = pd.factorize(vector)
    except TypeError:
        raise InputError("Unknown label type: each label must be a number or text.") from None
    if vector.dtype.kind in "iuf" and len(values) > _MOST_LABELS:
        _check_two(values)  # scores passed as labels: don't go through them one by one
    missing = np.array([*map(is_missing, values), True])[codes]
    if missing.any():
        raise MissingValueError(
            f"y has a missing label (NaN or empty) in {missing.sum():,} of {len(vector):,} rows, "
            f"the first at position {missing.argmax()}. Drop those rows."
        )
    if any(value in (np.inf, -np.inf) for value in values.tolist()):
        raise InputError("y holds an infinite value (inf), which is no label. Drop those rows.")
    return values.astype(vector.dtype), codes


def _rows_with(chosen: list[bool], codes: Indices | Bools) -> Bools:
    wanted: Bools = np.array(chosen)
    if codes.dtype == np.bool_:
        return codes.astype(np.bool_, copy=False) if wanted[1] else np.logical_not(codes)
    return wanted[codes]


def _check_two(classes: NDArray[Any]) -> None:
    if len(classes) == 1:
        raise InputError(
            f"y has only one class, {shown(classes[0])}; both positive and negative rows are "
            "needed."
        )
    if len(classes) > 2:
        continuous = classes.dtype.kind == "f" and (classes != classes.round()).any()
        found = "continuous values" if continuous else "classes"
        raise InputError(
            f"Only binary classification is supported. y has {len(classes):,} {found} "
            f"({listed(classes)}): reduce them to two labels, or give pos_label a list of the "
            "positive ones."
        )


def _positive_key(classes: NDArray[Any], pos_label: Any) -> _Key:
    keys = frozenset(label_key(label) for label in classes)
    if pos_label is None:
        if keys not in _KNOWN_POSITIVE:
            raise PositiveLabelError(
                f"The labels are {shown(classes[0])} and {shown(classes[1])}, and the positive "
                "class is never guessed: name it with pos_label."
            )
        return _KNOWN_POSITIVE[keys]
    if label_key(pos_label) not in keys:
        recoded = (
            " Voting, stacking, one-vs-rest and cross_val_predict turn the labels into 0 and 1 "
            "before they fit, so give those a y that is True for the positives."
        ) * (classes.dtype.kind == "i" and set(classes) == {0, 1})
        raise PositiveLabelError(
            f"pos_label={shown(pos_label)} is not one of the labels: use {shown(classes[0])} or "
            f"{shown(classes[1])}.{recoded}"
        )
    return label_key(pos_label)
