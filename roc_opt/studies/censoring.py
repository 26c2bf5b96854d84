"""``ro.outcome_at``: an event within a horizon, as labels and weights."""

from __future__ import annotations

import numpy as np
from numpy.typing import ArrayLike
from scipy.stats import CensoredData, ecdf

from roc_opt.arrays import Bools, Floats
from roc_opt.data.arguments import read_positive
from roc_opt.data.inputs import Label
from roc_opt.data.labels import read_labels
from roc_opt.data.numbers import read_vector
from roc_opt.data.shapes import check_order
from roc_opt.errors import InputError


def outcome_at(
    horizon: float, follow_up: ArrayLike, event: ArrayLike, *, pos_label: Label = None
) -> tuple[Bools, Floats]:
    """Who had the event by the horizon, and a weight that makes up for those who were lost sooner.

    A weight is 1 over the Kaplan–Meier chance of still being followed, and 0 for one who was lost
    by the horizon. That assumes that being lost has nothing to do with the markers or the event.

    Parameters
    ----------
    horizon : float
        In the units of ``follow_up``.
    follow_up : array of shape (rows,)
        The time to the event, or to the last contact.
    event : array of shape (rows,)
        Two labels: whether the follow-up ended in the event.
    pos_label : optional
        The label of an event; not needed for 0/1, ±1, booleans, yes/no and true/false.
    """
    check_order(follow_up=follow_up, event=event)
    happened, horizon = read_labels(event, pos_label)[0], read_positive("horizon", horizon)
    time = read_vector(follow_up, len(happened), "follow_up", allow_infinite=False)
    if time.min() < 0:
        raise InputError(f"follow_up must not be negative, but it holds {time.min():g}.")
    cases, controls = happened & (time <= horizon), time > horizon
    if not (cases.any() and controls.any()):
        lack = "Nobody is followed beyond" if cases.any() else "No event comes by"
        raise InputError(
            f"{lack} the horizon of {horizon:g}; follow_up runs from {time.min():g} to "
            f"{time.max():g}. Check its units."
        )
    # An event comes just before a loss at the same time.
    ends = np.where(happened, np.nextafter(time, -np.inf), time)
    followed = ecdf(CensoredData.right_censored(ends, happened)).sf.evaluate(ends.clip(max=horizon))
    return cases, np.divide(1, followed, out=np.zeros(len(time)), where=cases | controls)
