"""The user's word on which way a score points."""

from typing import Literal, TypeAlias

from roc_opt.data.arguments import read_choice
from roc_opt.errors import InputError

Direction: TypeAlias = Literal["higher", "lower"]
TwoDirections: TypeAlias = Direction | tuple[Direction, Direction]


def read_sign(direction: object) -> float:
    """What turns the scores so that higher means positive."""
    return 1.0 if read_choice("direction", direction, ("higher", "lower")) == "higher" else -1.0


def read_signs(direction: object) -> tuple[float, float]:
    """The same for two scores, given one direction for both or one each."""
    pair = direction if isinstance(direction, tuple | list) else (direction, direction)
    if len(pair) != 2:
        raise InputError(f"direction has {len(pair)} entries; give one, or one for each score.")
    return read_sign(pair[0]), read_sign(pair[1])
