"""Curves on which α holds in each segment."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from roc_opt.arrays import Floats
from roc_opt.curves.thresholds import threshold_at_fpr
from roc_opt.data.dataset import Dataset
from roc_opt.data.weights import effective_rows
from roc_opt.estimators.training import Fit, Training
from roc_opt.estimators.tuning.pilot import Pilot
from roc_opt.estimators.tuning.rows import TuningRows
from roc_opt.estimators.tuning.segments import STRENGTHS, Capped, tune_caps
from roc_opt.estimators.tuning.shrinkage import one_logit, prior_and_pilot
from roc_opt.models.penalty import Penalty
from roc_opt.progress import progress
from roc_opt.rules.scores import Score
from roc_opt.rules.segment_cuts import less_cuts
from roc_opt_solvers.losses import Loss

WIDTH = 1.0
"""Of the sigmoid under several caps."""
HIGHEST_CAP = 0.95


def fit_under_caps(
    training: Training, alphas: Floats, loss: Loss, penalty: Penalty | None, formulation: str
) -> Fit:
    """A direction for each α, with which one threshold can serve every segment."""
    assert training.data.segments is not None
    segment, size = training.data.segments.codes, len(training.data.segments.names)
    how = loss, training.region, training.settings, training.solver, formulation, training.panel
    whole, overfitting = Capped(training.sample, segment, size, *how), np.ones(size)
    caps = alphas if loss.reaches_zero else alphas.clip(0.5 / len(segment), HIGHEST_CAP)
    if penalty is not None:
        pairs = [whole.solve(np.full(size, cap), penalty, None) for cap in caps]
    else:
        rows, width, strength = TuningRows.of(training), one_logit(loss), STRENGTHS[0]
        prior, pilot = prior_and_pilot(training, rows, width)
        if rows.folds and not rows.settings.expired:
            pilots = [
                Pilot.fit(rows.sample.take(train), prior, width, rows, pilot.point)
                for train, _ in rows.folds
            ]
            part = Capped(
                rows.sample, segment[rows.kept], size, loss.smooth_twin, rows.region, rows.settings
            )
            strength, overfitting = tune_caps(
                part, rows.folds, pilots, float(np.median(caps).clip(0.002, 0.5))
            )
        pairs = [
            whole.levelled(
                _on_training(cap, overfitting),
                pilot.penalty(strength),
                np.append(pilot.center, 0.0),
            )
            for cap in progress(caps, "solving", training.verbose)
        ]
    solved = training.checked([problem for problem, _ in pairs], [each for _, each in pairs])
    return replace(training.fit_of({"alpha": alphas}, solved), overfitting=overfitting)


def cut_by_segment(fit: Fit, data: Dataset, each: bool) -> Fit:
    """The rules with a cut for each segment, or else the highest of those for all."""
    assert data.segments is not None
    segments, members = data.segments, data.segments.members(~data.positive & (data.weight > 0))
    negatives = np.array([effective_rows(data.weight[rows & ~data.positive]) for rows in members])

    def cut(values: Floats, rows: Any, alpha: float) -> float:
        return threshold_at_fpr(values[rows], data.positive[rows], data.weight[rows], float(alpha))

    def scores() -> Iterator[tuple[Score, Floats]]:
        for (score, values), alpha in zip(fit.scores, fit.grid["alpha"], strict=True):
            if fit.overfitting is None:
                # What the cut on all rows allows for overfitting, every segment's does too.
                aims, allowance = (
                    np.full(len(members), alpha),
                    max(-cut(values, slice(None), alpha), 0.0),
                )
            else:
                aims, allowance = _on_training(alpha, fit.overfitting), 0.0
            # A cut that passes k of m negatives passes about (k + ½) / m of new ones.
            aims = (aims - 0.5 / negatives * (alpha < 1)).clip(min=0)
            cuts = allowance + np.array(
                [cut(values, *pair) for pair in zip(members, aims, strict=True)]
            )
            cuts += score.noise(cuts) / 1000  # A new row exactly on a cut is negative.
            if each:
                yield less_cuts(score, segments, cuts), values - cuts[segments.codes]
            else:
                moved: Any = score
                yield replace(moved, intercept=moved.intercept - cuts.max()), values - cuts.max()

    return replace(fit, scores=scores())


def _on_training(alpha: float, overfitting: Floats) -> Floats:
    """The training FPRs that are worth α on new rows, whose odds are higher by these factors."""
    return np.asarray(alpha / (alpha + (1 - alpha) * overfitting))
