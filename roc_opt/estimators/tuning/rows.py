"""The rows on which tuning works, and the quick smooth fits that it makes on them."""

import time
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from sklearn.utils import check_random_state

from roc_opt.arrays import Bools, Floats, Indices
from roc_opt.data.folds import Fold
from roc_opt.data.sample import Sample
from roc_opt.data.weights import effective_rows
from roc_opt.estimators.training import MANY_FEATURES, Training
from roc_opt.models.goals import Goal
from roc_opt.models.penalty import Penalty
from roc_opt.models.statement import Statement
from roc_opt_solvers.losses import Loss
from roc_opt_solvers.program import MarginProgram, Region
from roc_opt_solvers.result import Settings

MOST_ROWS_OF_A_CLASS = 50_000
TOLERANCE = 1e-5
PLENTY_OF_EVENTS = 200
"""For each feature. With so many, a cut on the training rows holds α on new ones."""
HESSIANS_A_TUNING = 20
SINGLE_PRECISION_LIMIT = 1e4


@dataclass(frozen=True, eq=False)
class TuningRows:
    """The training rows, thinned if there are very many, and their folds."""

    sample: Sample
    folds: list[Fold]
    settings: Settings
    region: Region | None = None
    kept: Bools | None = None
    """Which of the training rows these are."""
    is_span: bool = False
    """Whether the features are the coordinates of a wide table's rows."""
    as_new: Floats | None = None

    @classmethod
    def of(cls, training: Training, most: int = MOST_ROWS_OF_A_CLASS) -> "TuningRows":
        sample, settings = training.sample, training.settings
        deadline = time.time() + settings.seconds_left / 2
        kept, weight = sample.weight > 0, sample.weight.copy()
        random = check_random_state(training.random_state)
        for in_class in (sample.positive, ~sample.positive):
            rows = np.flatnonzero(in_class & kept)
            if len(rows) > most:
                kept[random.permutation(rows)[most:]] = False
                weight[rows] *= len(rows) / most
        if not kept.all():
            sample = replace(sample, weight=weight).take(kept)
        position = np.cumsum(kept) - 1
        folds = [
            (position[train[kept[train]]], position[test[kept[test]]])
            for train, test in training.folds
        ]
        usable = [fold for fold in folds if len(fold[1]) and _has_both(sample, fold[0])]
        as_new = None if training.as_new is None else training.as_new[kept]
        is_span = training.n_features > sample.X.shape[1]
        quick = Settings(deadline, tolerance=TOLERANCE)
        return cls(sample, usable, quick, training.region, kept, is_span, as_new)

    @classmethod
    def of_features(cls, training: Training) -> "TuningRows":
        """Centred, which changes only intercepts: a large offset would swamp a column's spread."""
        rows = cls.of(training)
        if training.standardised:
            return rows
        X = rows.sample.X
        return replace(rows, sample=replace(rows.sample, X=X - X.mean(axis=0)))

    @property
    def has_time_for_hessians(self) -> bool:
        return not self.settings.expired

    @property
    def has_many_features(self) -> bool:
        return self.is_span or self.sample.X.shape[1] > MANY_FEATURES

    @cached_property
    def suits_single_precision(self) -> bool:
        return bool(max(self.sample.X.max(), -self.sample.X.min()) < SINGLE_PRECISION_LIMIT)

    @property
    def fits_together(self) -> bool:
        """Whether the folds are best fitted all at once, as ``FoldFits`` does."""
        return self.has_many_features and self.region is None and self.suits_single_precision

    @cached_property
    def spread(self) -> float:
        """The summed variance of features that are centred."""
        return float(np.einsum("ij,ij->", self.sample.X, self.sample.X)) / len(self.sample.X)

    @property
    def hardly_overfits(self) -> bool:
        return bool(events(self.sample) >= PLENTY_OF_EVENTS * self.sample.X.shape[1])


def events(sample: Sample) -> float:
    """The size of the rarer class."""
    return min(effective_rows(sample.weight[rows]) for rows in (sample.positive, ~sample.positive))


def _has_both(sample: Sample, rows: Indices) -> bool:
    return 0 < int(sample.positive[rows].sum()) < len(rows)


def smooth_program(
    sample: Sample, goal: Goal, loss: Loss, penalty: Penalty, region: Region | None = None
) -> MarginProgram:
    """The problem with its loss's corners rounded, which ranks candidates just as well."""
    region = region or Region.everywhere(sample.X.shape[1])
    return Statement(sample, goal, loss.smooth_twin, penalty, region).program()
