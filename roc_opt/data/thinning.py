"""A part of very many rows, for the steps of a fit that only choose a setting."""

import numpy as np
from sklearn.utils import check_random_state

from roc_opt.arrays import Bools, Indices
from roc_opt.data.inputs import RandomState


def thinned(positive: Bools, most_of_a_class: int, random_state: RandomState) -> Indices:
    """At most so many rows of each class, drawn at random, in their own order."""
    random, classes = check_random_state(random_state), (positive, ~positive)
    drawn = [random.permutation(np.flatnonzero(rows))[:most_of_a_class] for rows in classes]
    return np.sort(np.concatenate(drawn))
