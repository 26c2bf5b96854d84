"""Which columns belong to which stage of a two-stage rule."""

from typing import Any

import numpy as np

from roc_opt.data.cells import listed, shown
from roc_opt.data.header import Header
from roc_opt.errors import InputError


def read_stages(header: Header, first_stage: Any, second_stage: Any) -> tuple[list[int], list[int]]:
    """The positions of each stage's own columns."""
    first = _positions(header, "first_stage", first_stage)
    second = [column for column in range(header.width) if column not in first]
    if second_stage is not None:
        second = _positions(header, "second_stage", second_stage)
    if not second:
        raise InputError(
            f"first_stage takes all {header.width} feature(s) of X, and leaves none for stage "
            "two. For a single stage, use NeutralZoneClassifier."
        )
    if shared := [header.keys[column] for column in second if column in first]:
        raise InputError(
            f"Both stages list {listed(shared)}. Stage two sees stage one's columns anyway: "
            "list only the others in second_stage."
        )
    return first, second


def _positions(header: Header, argument: str, columns: Any) -> list[int]:
    titles = list(header.keys)
    wanted = list(columns) if np.iterable(columns) and not isinstance(columns, str) else [columns]
    if columns is None or not wanted:
        raise InputError(f"{argument} must list some of the columns {listed(titles)}.")
    positions = []
    for column in wanted:
        if (position := header.position(column)) is None:
            raise InputError(
                f"{argument} lists {shown(column)}, but the columns of X are {listed(titles)}."
            )
        positions.append(position)
    return list(dict.fromkeys(positions))
