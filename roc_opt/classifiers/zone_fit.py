"""A neutral zone on held-out scores, with a score for each end if that narrows it."""

import math
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from roc_opt.arrays import Floats, Indices
from roc_opt.classifiers.scoring import Scoring
from roc_opt.curves.backwards import refuse_backwards
from roc_opt.curves.scores import ScoreCurve, score_curve
from roc_opt.cuts.division import Division
from roc_opt.cuts.held_out import Scored
from roc_opt.cuts.zones import best_zone
from roc_opt.data.dataset import Dataset
from roc_opt.data.folds import DEFAULT_FOLDS
from roc_opt.data.holdout import mixed_seed
from roc_opt.data.inputs import RandomState
from roc_opt.errors import InputError
from roc_opt.estimators.limits import Directions
from roc_opt.guarantees.bounds import Bounds, Zone
from roc_opt.guarantees.zone_rates import Rates, call_shares
from roc_opt.inference.cases import Cases
from roc_opt.rules.scores import RATIO, Score


@dataclass(frozen=True, eq=False)
class ZoneFit:
    """A score's best zone on the held cases of a division, and the best single cut in it."""

    division: Division
    bounds: Bounds
    around: float | None
    score: Score
    unseen: Floats
    held: Dataset
    curve: ScoreCurve
    zone: Zone
    single: float

    @classmethod
    def of(
        cls,
        division: Division,
        bounds: Bounds,
        score: Score,
        own: Floats,
        unseen: Floats,
        around: float | None = None,
        fitted: bool = True,
    ) -> Self:
        """The zone must hold the score ``around``, if one is given."""
        unseen = np.where(division.held > 0, unseen, np.nan)
        scored = division.scored(own, unseen, score.noise(own))
        held = division.pool.held(division.held * scored.tested)
        found = fit_zone(held, scored, bounds, division.random_state, fitted, around)
        return cls(division, bounds, around, score, unseen, held, *found)

    @property
    def decisions(self) -> Indices:
        return self.zone.decide(self.unseen[~np.isnan(self.unseen)])

    @property
    def rates(self) -> Rates:
        shares = call_shares(self.decisions, self.held.positive, self.held.weight)
        return Rates(*shares, self.bounds.prevalence or 0.5)

    def or_two_ends(self, data: Dataset, kernel: str, monotone: Directions) -> "ZoneFit":
        """Of a log-likelihood ratio. ``data`` is the division's rows, with the columns to use."""
        division, rates = self.division, self.rates
        if not (division.n_folds and rates.undecided):
            return self
        folds = list(division.folds(DEFAULT_FOLDS))
        scoring = Scoring(data, folds, None, kernel, monotone, division.random_state)
        with suppress(InputError):  # Two scores may miss bounds that one meets.
            if odds := scoring.focused(rates.fpr, rates.fnr):
                prior = math.log(data.weight @ data.positive / (data.weight @ ~data.positive))
                score = replace(odds.score.rescaled(1.0, -prior), scale=RATIO)
                values = score(data.table), odds.unseen - prior
                rival = self.of(division, self.bounds, score, *values, self.around)
                return rival if rival.rates.undecided < rates.undecided else self
        return self


def fit_zone(
    held: Dataset,
    scored: Scored,
    bounds: Bounds,
    random_state: RandomState,
    fitted: bool = True,
    around: float | None = None,
) -> tuple[ScoreCurve, Zone, float]:
    """The curve of the tested rows, ``held``; their best zone; and the best single cut in it."""
    assert scored.unseen is not None
    curve = score_curve(held, scored.unseen[scored.tested])
    refuse_backwards(curve, fitted)
    seed = None if bounds.delta is None else mixed_seed(random_state, curve.fpr, curve.tpr)
    return curve, *best_zone(scored, Cases.of(held), bounds, seed, around)
