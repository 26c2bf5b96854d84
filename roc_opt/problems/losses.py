"""Reading a loss: one of the built-in names, or a user's own."""

from typing import Any

import numpy as np

from roc_opt.data.arguments import read_choice, read_positive, refuse_unused
from roc_opt.errors import InputError
from roc_opt.models.statement import ZeroOne
from roc_opt_solvers.losses import LOSSES, Loss, Sigmoid

BUILT_IN = LOSSES | {ZeroOne.name: ZeroOne()}
MARGINS = np.linspace(-8, 8, 16001) + 1e-4 / 3


def read_loss(loss: Any, width: float = Sigmoid.width) -> Loss:
    if isinstance(loss, Loss):
        if type(loss) not in map(type, BUILT_IN.values()):
            _check(loss)
        return loss
    if isinstance(loss, type) and issubclass(loss, Loss):
        raise InputError(f"loss must be an instance: pass {loss.__name__}(), with the brackets.")
    if read_choice("loss", loss, BUILT_IN) == Sigmoid.name:
        return Sigmoid(read_positive("width", width))
    return BUILT_IN[loss]


def read_stated_loss(name: str | Loss, width: float) -> Loss:
    loss = read_loss(name, width)
    unused = name != Sigmoid.name and width != Sigmoid.width
    refuse_unused(f"with the {loss.name} loss", width=unused)
    return loss


def _check(loss: Loss) -> None:
    """The safe side of each rate, and every claim of an optimum, rest on what a loss declares."""
    parts = loss.derivatives(MARGINS.copy())
    if len(parts) != 3 or any(np.shape(part) != MARGINS.shape for part in parts):
        raise InputError(f"{loss.name}.derivatives(z) must return V, V' and V'', each shaped as z.")
    value, slope, _ = parts
    step, turn = MARGINS[1] - MARGINS[0], np.diff(slope)
    size = np.abs(slope[1:]) + np.abs(slope[np.abs(MARGINS) < 2]).max()
    mismatch = np.abs(np.diff(value) / step - (slope[1:] + slope[:-1]) / 2) - np.abs(turn)
    faults = {
        "must be finite and at least 0": not (np.isfinite(parts).all() and value.min() >= 0),
        "must be above 0 at z = 0, where a call is wrong": not loss.at_zero > 0,
        "must never rise with the margin z": (np.diff(value) > 1e-12 * (1 + value[1:])).any(),
        "has a V' that is not the slope of its V": (mismatch > 1e-3 * size).any(),
        "is not convex; set convex = False": loss.convex and (turn < -1e-9 * size).any(),
        "has a kink; set smooth = False": loss.smooth and (np.abs(turn) > 0.05 * size).any(),
        "must be convex or smooth": not (loss.convex or loss.smooth),
    }
    for fault, found in faults.items():
        if found:
            raise InputError(f"The {loss.name} loss {fault}.")
