"""A user's two labels, and which of them is positive. That is never guessed."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from roc_opt.arrays import Bools, Indices
from roc_opt.data.cells import folded, is_missing, listed, plain, shown, to_number
from roc_opt.data.inputs import Label
from roc_opt.data.shapes import as_vector
from roc_opt.errors import InputError, MissingValueError, PositiveLabelError

_Key = int | float | str
_TRUTH = {"false": 0, "true": 1}
_KNOWN_POSITIVE: dict[frozenset[_Key], _Key] = {
    frozenset({0, 1}): 1,
    frozenset({-1, 1}): 1,
    frozenset({"no", "yes"}): "yes",
}


@dataclass(frozen=True, eq=False)
class Labels:
    """The two labels in the user's own values.

    Attributes
    ----------
    classes : array of shape (2,)
        Both labels, sorted.
    pos_label : scalar
        The one that is positive.
    """

    classes: NDArray[Any]
    pos_label: Label

    @property
    def pos_index(self) -> int:
        """The position of the positive label in ``classes``."""
        return int(plain(self.classes[1]) == self.pos_label)

    def mirrored(self) -> "Labels":
        """The same labels with the other one positive."""
        return Labels(self.classes, plain(self.classes[1 - self.pos_index]))

    def encode(self, y: ArrayLike) -> Bools:
        """Which of some new labels are positive, shape (rows,); they may be all of one class."""
        values, codes = _factorise(y)
        keys = [_key(value) for value in values]
        known = {_key(label) for label in self.classes}
        for value, key in zip(values, keys, strict=True):
            if key not in known:
                raise InputError(
                    f"y holds the label {shown(value)}, which is not one of the classes seen in "
                    f"training: {listed(self.classes)}."
                )
        return _rows_with(_key(self.classes[self.pos_index]), keys, codes)

    def decode(self, positive: Bools) -> NDArray[Any]:
        """The user's label for each decision, in the shape of ``positive``."""
        return self.classes[np.where(positive, self.pos_index, 1 - self.pos_index)]


def read_labels(y: Any, pos_label: Any = None) -> tuple[Bools, Labels]:
    """Which rows are positive, shape (rows,), and the two labels.

    0/1, ±1, booleans, yes/no and true/false need no ``pos_label``; any other pair does. Case and
    outer spaces don't count, and "2" is the same label as 2.
    """
    values, codes = _factorise(y)
    keys = [_key(value) for value in values]
    # Where a label has several spellings, the commonest stands for it.
    order = np.argsort(-np.bincount(codes), stable=True) if len(keys) > 2 else range(len(keys))
    spelt_at: dict[_Key, int] = {}
    for position in order:
        spelt_at.setdefault(keys[position], int(position))
    classes = values[sorted(spelt_at.values())]
    _check_two(classes)
    if _sort_key(classes[1]) < _sort_key(classes[0]):
        classes = classes[[1, 0]]
    positive_key = _positive_key(classes, pos_label)
    labels = Labels(classes, plain(values[spelt_at[positive_key]]))
    return _rows_with(positive_key, keys, codes), labels


def _key(value: Any) -> _Key:
    """What identifies a label, however it is stored or typed on a command line."""
    text = folded(value)
    if text.removeprefix("-").isdecimal():
        return int(text)
    number = to_number(text)
    return number if math.isfinite(number) else _TRUTH.get(text, text)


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
    if vector.dtype.kind in "iuf" and len(values) > 3:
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


def _rows_with(key: _Key, keys: list[_Key], codes: Indices | Bools) -> Bools:
    wanted: Bools = np.array([other == key for other in keys])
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
            f"({listed(classes)}): reduce them to two labels."
        )


def _positive_key(classes: NDArray[Any], pos_label: Any) -> _Key:
    keys = frozenset(_key(label) for label in classes)
    if pos_label is None:
        if keys not in _KNOWN_POSITIVE:
            raise PositiveLabelError(
                f"The labels are {shown(classes[0])} and {shown(classes[1])}, and the positive "
                "class is never guessed: name it with pos_label."
            )
        return _KNOWN_POSITIVE[keys]
    if _key(pos_label) not in keys:
        raise PositiveLabelError(
            f"pos_label={shown(pos_label)} is not one of the labels: use {shown(classes[0])} or "
            f"{shown(classes[1])}."
        )
    return _key(pos_label)
