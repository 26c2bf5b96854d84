"""Score curves and their bootstrap band beside scikit-learn, one thread each."""

import argparse
from functools import partial

import numpy as np
from harness import report, timed
from sklearn import metrics

import roc_opt as ro

REPLICATES = 2000


def sample(rows, kind):
    rng = np.random.default_rng(0)
    y = (rng.random(rows) < (0.01 if kind == "rare positives" else 0.5)).astype(int)
    y[:2] = 0, 1
    scores = rng.normal(size=rows) + y
    weight = rng.random(rows) if kind == "weights" else None
    return y, scores.round(1) if kind == "ties" else scores, weight


def our_auc(y, scores, weight):
    return ro.roc_curve(y, scores, sample_weight=weight).auc()


def their_auc(y, scores, weight):
    fpr, tpr, _ = metrics.roc_curve(y, scores, sample_weight=weight)
    return metrics.auc(fpr, tpr)


def our_band(y, scores, _):
    return ro.roc_curve(y, scores).band(n_replicates=REPLICATES)


def their_band(y, scores, _):
    """The usual recipe: resample rows, redraw the curve, take a quantile of the greatest gap."""
    rng, grid = np.random.default_rng(0), np.linspace(0, 1, 401)

    def curve(rows):
        return np.interp(grid, *metrics.roc_curve(y[rows], scores[rows])[:2])

    centre = curve(slice(None))
    draws = (curve(rng.integers(len(y), size=len(y))) for _ in range(REPLICATES))
    return np.quantile([np.abs(drawn - centre).max() for drawn in draws], 0.95)


def race(job, ours, theirs, rows, kind, repeats):
    data = sample(rows, kind)
    our_seconds, our_result = timed(partial(ours, *data), max(repeats, 3))
    their_seconds, their_result = timed(partial(theirs, *data), repeats)
    if ours is our_auc:
        np.testing.assert_allclose(our_result, their_result, rtol=1e-9)
    return {
        "job": job,
        "rows": rows,
        "scores": kind,
        "roc-opt s": our_seconds,
        "scikit-learn s": their_seconds,
        "ratio": their_seconds / our_seconds,
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=10_000_000, help="scores in the largest curve")
    parser.add_argument("--band-rows", type=int, default=10_000, help="scores in the band")
    options = parser.parse_args()
    kinds = ["continuous", "ties", "rare positives", "weights"]
    sizes = [size for size in (300, 100_000) if size < options.rows] + [options.rows]
    curves = [
        race("curve and AUC", our_auc, their_auc, rows, kind, 20 if rows <= 100_000 else 2)
        for rows in sizes
        for kind in kinds
    ]
    bands = [race("band", our_band, their_band, options.band_rows, kind, 1) for kind in kinds[:2]]
    report(curves + bands)
