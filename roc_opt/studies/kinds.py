"""The names of the kinds of rule that a study compares."""

MARKER, POINTS, LOGISTIC = "single marker", "point score", "logistic regression"
ADDITIVE = "additive rule"
KERNELS = {"linear rule": "linear", ADDITIVE: "additive", "pairwise rule": "pairwise"}
KINDS = (MARKER, POINTS, LOGISTIC, *KERNELS)
"""The simplest first."""
REQUIRED = "rule on the required columns"
"""Logistic regression on them alone, which is simpler still."""
