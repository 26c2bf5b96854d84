"""How honest, how steady and how quick a study is: python benchmarks/study.py PART [FILE ...]

coverage   how often its intervals hold the recommended rule's true rates, and how that rule
           compares with scikit-learn's logistic regression on new people
noise      what it says of 25 columns of noise
seeds      how far its sensitivity moves over eight seeds, for each CSV file with a "label" column
"""

import argparse
import time

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import roc_opt as ro

SHIFTS = {
    "one marker": [1.8, 0.3, 0.0],
    "a panel": [1.1, 1.1, 1.1],
    "a close call": [1.5, 0.9, 0.5],
}
CONTROLS, CASES, NEW_PEOPLE = 90, 60, 20_000
# Of a marker's variance, this share lies between people and the rest between their samples.
BETWEEN = 0.8


def people(shift, controls, cases, samples, rng):
    """Three markers, of which the first is skewed."""
    group = np.repeat(np.arange(controls + cases), samples)
    own = rng.normal(size=(controls + cases, len(shift)))[group]
    X = np.sqrt(BETWEEN) * own + np.sqrt(1 - BETWEEN) * rng.normal(size=own.shape)
    y = group >= controls
    X += np.outer(y, shift)
    X[:, 0] = np.exp(X[:, 0])
    return X, y, group


def coverage(runs, repeats):
    rows = []
    for run in range(runs):
        rng, name, samples = np.random.default_rng(run), list(SHIFTS)[run % 3], 1 + 2 * (run % 2)
        X, y, group = people(SHIFTS[name], CONTROLS, CASES, samples, rng)
        groups = group if samples > 1 else None
        found = ro.study(X, y, specificity=0.95, groups=groups, repeats=repeats, random_state=run)
        row = {"markers": name, "samples": samples, "recommends": found.rule is not None}
        if found.rule is not None:
            peer = make_pipeline(StandardScaler(), LogisticRegression()).fit(X, y)
            X, y, _ = people(SHIFTS[name], NEW_PEOPLE, NEW_PEOPLE, 1, rng)
            right = (found.rule.decide(X) > 0) == y
            truth = {"sensitivity": right[y].mean(), "specificity": right[~y].mean()}
            for rate, true in truth.items():
                _, low, high = found.accuracy.loc[rate]
                row[f"covers {rate}"] = float(low <= true <= high)
            row["bias"] = found.sensitivity - truth["sensitivity"]
            scores = {"ours": found.rule.scores(X), "scikit-learn": peer.decision_function(X)}
            for method, score in scores.items():
                row[f"{method} at 95%"] = ro.roc_curve(y, score).tpr_at([0.05])[0]
            row["width"] = np.ptp(found.interval)
            row["true specificity"] = truth["specificity"]
        rows.append(row)
    for key in ("samples", "markers"):
        print(pd.DataFrame(rows).groupby(key).mean(numeric_only=True).round(3).to_string())


def noise(runs, repeats):
    for run in range(runs):
        X, y = np.random.default_rng(run).normal(size=(120, 25)), np.arange(120) % 2
        found = ro.study(X, y, specificity=0.95, repeats=repeats, random_state=run)
        print(found.recommended, found.accuracy["estimate"].iloc[:3].round(3).to_dict())


def seeds(files, runs):
    for file in files:
        table, figures = pd.read_csv(file), []
        for seed in range(runs):
            start = time.process_time()
            found = ro.study(
                table.drop(columns="label"), table.label, specificity=0.95, random_state=seed
            )
            figures.append(found.sensitivity)
            print(
                f"{found.sensitivity:.3f} {found.recommended}, {time.process_time() - start:.1f} s"
            )
        print(f"{file}: the sensitivity moves by {np.ptp(figures):.3f}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=["coverage", "noise", "seeds"])
    parser.add_argument("files", nargs="*")
    parser.add_argument("--runs", type=int)
    parser.add_argument("--repeats", type=int)
    options = parser.parse_args()
    if options.part == "coverage":
        coverage(options.runs or 200, options.repeats)
    elif options.part == "noise":
        noise(options.runs or 20, options.repeats)
    else:
        seeds(options.files, options.runs or 8)
