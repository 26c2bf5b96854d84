"""Seeded data and problem settings that several test files share."""

import numpy as np
from scipy.optimize import LinearConstraint

import roc_opt as ro
from roc_opt.cuts.steps import threshold_at_fpr

RIDGE = ro.Penalty(l2=1e-3)
CONVEX_LOSSES = ["hinge", "squared_hinge", "logistic", "exponential"]


def overlapping(seed, rows=200, features=4, ties=False):
    """Two classes with different covariances, so that a linear model is wrong."""
    rng = np.random.default_rng(seed)
    y = rng.permutation(rows) < 0.35 * rows
    X = rng.normal(size=(rows, features))
    X[y] = X[y] * rng.uniform(0.5, 2, features) + rng.normal(scale=0.8, size=features)
    return (np.round(X) if ties else X), y.astype(int)


def every_option(seed, rows, features=4):
    """A full penalty, sample weights, bounds and an equality row."""
    rng = np.random.default_rng(seed)
    root = rng.normal(size=(features, features))
    center = rng.normal(scale=0.5, size=features)
    return {
        "penalty": ro.Penalty(l2=0.02, l1=0.01, center=center, metric=root @ root.T),
        "sample_weight": rng.uniform(0.2, 2, rows),
        "bounds": (-0.3, None),
        "constraints": LinearConstraint(np.eye(features)[:2].sum(axis=0), 0.7, 0.7),
    }


def tpr_at_fpr(scores, positive, weight, alphas):
    cuts = threshold_at_fpr(scores, positive, weight, np.atleast_1d(np.asarray(alphas, float)))
    return np.average(scores[positive, None] > cuts, axis=0, weights=weight[positive])
