"""The neutral zone of a million scores, against scikit-learn's roc_curve on the same scores."""

from functools import partial

import numpy as np
from harness import report, timed
from sklearn.metrics import roc_curve

import roc_opt as ro

ROWS = 1_000_000
BOUNDS = {"max_fpr": 0.02, "max_fnr": 0.1, "min_ppv": 0.8, "min_npv": 0.99, "prevalence": 0.1}


def main() -> None:
    rng = np.random.default_rng(0)
    y = rng.integers(2, size=ROWS)
    continuous = rng.normal(size=ROWS) + 2 * y
    rows = []
    for kind, scores in {"continuous": continuous, "tied": continuous.round(2)}.items():
        baseline, _ = timed(partial(roc_curve, y, scores))
        for estimator, delta in [("precomputed", None), ("precomputed", 0.1), ("auto", None)]:
            rule = ro.NeutralZoneClassifier(**BOUNDS, delta=delta, estimator=estimator)
            seconds, _ = timed(partial(rule.fit, scores[:, None], y))
            rows.append(
                {
                    "scores": kind,
                    "estimator": estimator,
                    "delta": delta or "none",
                    "seconds": seconds,
                    "roc_curve seconds": baseline,
                    "ratio": seconds / baseline,
                    "undecided": rule.summary().undecided,
                }
            )
    report(rows)


if __name__ == "__main__":
    main()
