"""The Gaussian examples in the supplement to Liu and Zhu's paper on optimal ROC curves."""

import numpy as np

from .gaussian import GaussianModel


def paper_2d() -> GaussianModel:
    """The classes of Figures S4 and S5, on which no one direction is best at every FPR."""
    return GaussianModel([1, 1], [[8, 5], [5, 4]], [-1, -1], [[1, -3], [-3, 16]])


def paper_3d() -> GaussianModel:
    """The classes of Figure S3, whose rules are those of ``bounds=(0, 1), intercept=-1``."""
    return GaussianModel([1, 1, 1], np.diag([9, 16, 1]), [0, 0, 0], np.diag([1, 9, 16]))
