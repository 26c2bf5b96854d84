"""What the folds' rules find among the rows that they did not see."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from roc_opt.arrays import Floats
from roc_opt.curves.thresholds import threshold_at_fpr
from roc_opt.data.sample import Sample
from roc_opt.data.weights import effective_rows
from roc_opt.estimators.tuning.rows import TuningRows

MOST_ANCHORS = 5


def anchors_of(alphas: Floats) -> Floats:
    """The few α at which the folds are fitted, spread over the grid."""
    inner = np.unique(alphas[alphas < 1].clip(0.002, 0.9)) if alphas.min() < 1 else np.array([0.9])
    count = min(len(inner), MOST_ANCHORS)
    return inner.take(((np.arange(count) + 0.5) * len(inner) / count).astype(int))


@dataclass(frozen=True, eq=False)
class HeldOut:
    """How often each held-out positive is found by each candidate, over the anchors."""

    found: Floats
    """Shape (positives, candidates)."""
    weight: Floats

    @classmethod
    def of(cls, rows: TuningRows, coefs: Floats, anchors: Floats) -> "HeldOut":
        """From the folds' rules, shape (folds, anchors, candidates, features)."""
        found, weights = [np.empty((0, coefs.shape[2]))], [np.empty(0)]
        for own, (_, tested) in zip(coefs, rows.folds, strict=True):
            test = rows.sample.take(tested)
            # A test fold of one class can set no cut, and so says nothing.
            if test.positive.any() and not test.positive.all():
                by_anchor = [
                    [_found(scores, test, alpha) for scores in candidates @ test.X.T]
                    for candidates, alpha in zip(own, anchors, strict=True)
                ]
                found.append(np.mean(by_anchor, axis=0).T)
                weights.append(test.weight[test.positive])
        return cls(np.vstack(found), np.concatenate(weights))

    @classmethod
    def while_gaining(
        cls, rows: TuningRows, path: Iterable[Floats], anchors: Floats, least: int
    ) -> "tuple[Floats, HeldOut]":
        """Candidates (folds, anchors, features) in turn, stacked as ``of`` takes them. After the
        first ``least``, another is worth its time only while the gain is clear and growing."""
        coefs, found = [], []
        for candidate in path:
            coefs.append(candidate)
            own = cls.of(rows, candidate[:, :, None], anchors)
            found.append(own.found)
            held_out = cls(np.hstack(found), own.weight)
            gain, error = held_out.gain(0)
            is_fading = len(coefs) > 1 and gain[-1] < max(gain[-2], error[-1])
            if len(coefs) >= least and (is_fading or rows.settings.expired):
                break
        return np.stack(coefs, axis=2), held_out

    def gain(self, over: int) -> tuple[Floats, Floats]:
        """Each candidate's gain in TPR over the given one, and its paired standard error."""
        if not len(self.weight):
            return np.zeros(self.found.shape[1]), np.zeros(self.found.shape[1])
        gains = self.found - self.found[:, [over]]
        mean = np.average(gains, axis=0, weights=self.weight)
        variance = np.average((gains - mean) ** 2, axis=0, weights=self.weight)
        return mean, np.sqrt(variance / effective_rows(self.weight))

    def table(self, strengths: Floats, best: int) -> pd.DataFrame:
        """The first candidate is the logistic fit."""
        gain, error = self.gain(0)
        table = pd.DataFrame(
            {"l2": strengths[: len(gain)], "tpr_gain": gain, "standard_error": error}
        )
        return table.assign(chosen=table.index == best)


def _found(scores: Floats, test: Sample, alpha: float) -> Floats:
    """Averaged over the FPRs that these rows can hardly tell from α, which steadies the TPR."""
    error = np.sqrt(alpha * (1 - alpha) / effective_rows(test.weight[~test.positive]))
    nearby = alpha + min(2 * error, 0.4 * alpha, 0.1 * (1 - alpha)) * np.linspace(-1, 1, 9)
    cuts = threshold_at_fpr(scores, test.positive, test.weight, nearby)
    return np.asarray((scores[test.positive] > cuts[:, None]).mean(axis=0))
