"""Which columns belong to which stage of a two-stage rule."""

from collections.abc import Hashable
from numbers import Integral
from typing import Any

import numpy as np

from roc_opt.data.cells import listed, shown
from roc_opt.data.header import Header
from roc_opt.errors import InputError


def read_stages(header: Header, first_stage: Any, second_stage: Any) -> tuple[list[int], list[int]]:
    """The positions of each stage's own columns."""
    titles = list(header.keys)
    first = _positions(titles, "first_stage", first_stage)
    second = [column for column in range(header.width) if column not in first]
    if second_stage is not None:
        second = _positions(titles, "second_stage", second_stage)
    if not second:
        raise InputError(
            f"first_stage takes all {header.width} feature(s) of X, and leaves none for stage "
            "two. For a single stage, use NeutralZoneClassifier."
        )
    if shared := [titles[column] for column in second if column in first]:
        raise InputError(
            f"Both stages list {listed(shared)}. Stage two sees stage one's columns anyway: "
            "list only the others in second_stage."
        )
    return first, second


def _positions(titles: list[Hashable], argument: str, columns: Any) -> list[int]:
    wanted = list(columns) if np.iterable(columns) and not isinstance(columns, str) else [columns]
    if columns is None or not wanted:
        raise InputError(f"{argument} must list some of the columns {listed(titles)}.")
    positions = []
    for column in wanted:
        is_mask = isinstance(column, bool | np.bool_)
        if column in titles and not is_mask:
            positions.append(titles.index(column))
        elif isinstance(column, Integral) and not is_mask and 0 <= int(column) < len(titles):
            positions.append(int(column))
        else:
            raise InputError(
                f"{argument} lists {shown(column)}, but the columns of X are {listed(titles)}."
            )
    return list(dict.fromkeys(positions))
