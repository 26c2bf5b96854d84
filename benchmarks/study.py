"""How honest, how steady and how quick a study is: python benchmarks/study.py PART [FILE ...]

coverage   how often its intervals hold the recommended rule's true rates, and how that rule
           compares with scikit-learn's logistic regression on new people
verdicts   how often it gives a rule on small tables with an AUC of 0.84, and on noise
seeds      how far its sensitivity moves over eight seeds, for each CSV file with a "label" column
added      how often a marker's added value has a p below 0.05, for noise and for AUC 0.75 to 0.82
censored   how often the interval holds the true sensitivity at a horizon, with 40% lost before it
"""

import argparse
import time

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from scipy.stats import norm
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import roc_opt as ro

SHIFTS = {
    "one marker": [1.8, 0.3, 0.0],
    "a panel": [1.1, 1.1, 1.1],
    "a close call": [1.5, 0.9, 0.5],
}
VERDICTS = {
    "AUC 0.84, 25 cases and 25 controls": ([1, 0.8, 0.6, 0], 25, 25, 1),
    "AUC 0.84, 15 cases and 200 controls": ([1, 0.8, 0.6, 0], 15, 200, 1),
    "10 columns of noise, 30 and 30": ([0] * 10, 30, 30, 1),
    "The same, with 1 to 6 samples each": ([0] * 10, 30, 30, 6),
}
CONTROLS, CASES, NEW_PEOPLE = 90, 60, 20_000
# Of a marker's variance, this share lies between people and the rest between their samples.
BETWEEN = 0.8


def people(shift, controls, cases, samples, rng):
    """Markers, of which the first is skewed."""
    group = np.repeat(np.arange(controls + cases), samples)
    own = rng.normal(size=(controls + cases, len(shift)))[group]
    X = np.sqrt(BETWEEN) * own + np.sqrt(1 - BETWEEN) * rng.normal(size=own.shape)
    y = group >= controls
    X += np.outer(y, shift)
    X[:, 0] = np.exp(X[:, 0])
    return X, y, group


def covered(run, repeats):
    rng, name = np.random.default_rng(run), list(SHIFTS)[run // 3 % 3]
    design = ("independent", "three samples each", "by time")[run % 3]
    X, y, group = people(SHIFTS[name], CONTROLS, CASES, 3 if run % 3 == 1 else 1, rng)
    how = {"time": rng.random(len(y))} if design == "by time" else {"repeats": repeats}
    groups = group if run % 3 == 1 else None
    found = ro.study(X, y, specificity=0.95, groups=groups, random_state=run, **how)
    row = {"markers": name, "design": design, "recommends": found.rule is not None}
    if found.rule is None:
        return row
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
    return row | {"width": np.ptp(found.interval), "true specificity": truth["specificity"]}


def coverage(runs, repeats):
    rows = pd.DataFrame(Parallel(-1)(delayed(covered)(run, repeats) for run in range(runs)))
    for key in ("design", "markers"):
        print(rows.groupby(key).mean(numeric_only=True).round(3).to_string())


def gives_a_rule(shift, cases, controls, most_samples, run, repeats):
    rng = np.random.default_rng([run, cases, most_samples, len(shift)])
    X, y, group = people(shift, controls, cases, most_samples, rng)
    X[:, 0] = np.log(X[:, 0])
    sizes = rng.integers(1, most_samples + 1, cases + controls)
    kept = np.arange(len(y)) % most_samples < sizes[group]
    groups = group[kept] if most_samples > 1 else None
    found = ro.study(
        X[kept], y[kept], specificity=0.95, groups=groups, repeats=repeats, random_state=run
    )
    return found.rule is not None


def verdicts(runs, repeats):
    for name, table in VERDICTS.items():
        found = Parallel(-1)(delayed(gives_a_rule)(*table, run, repeats) for run in range(runs))
        print(f"{name}: a rule in {sum(found)} of {runs}")


def adds(shift, run, repeats):
    rng, y = np.random.default_rng([run, 1]), np.arange(400) % 2
    X = rng.normal(size=(400, 2)) + np.outer(y, [2**0.5 * norm.ppf(0.75), shift])
    found = ro.study(X, y, specificity=0.9, required=[0], random_state=run, repeats=repeats)
    return found.added_value.pvalue < 0.05


def added(runs, repeats):
    real = (2 * norm.ppf(0.82) ** 2 - 2 * norm.ppf(0.75) ** 2) ** 0.5
    for name, shift in {"noise": 0, "AUC 0.75 to 0.82": real}.items():
        found = Parallel(-1)(delayed(adds)(shift, run, repeats) for run in range(runs))
        print(f"{name}: found in {sum(found)} of {runs}")


def covers_at_a_horizon(run, repeats):
    rng = np.random.default_rng([run, 2])
    X = rng.normal(size=(50_400, 2))
    event, lost = rng.exponential(2.5 * np.exp(-X @ [1, 0.5])), rng.exponential(1.5, 400)
    y, weight = ro.outcome_at(1, np.minimum(event[:400], lost), event[:400] < lost)
    found = ro.study(
        X[:400], y, specificity=0.9, sample_weight=weight, random_state=run, repeats=repeats
    )
    true = np.mean(found.rule.predict(X[400:])[event[400:] <= 1])
    return found.interval[0] <= true <= found.interval[1], np.mean(weight == 0)


def censored(runs, repeats):
    found = Parallel(-1)(delayed(covers_at_a_horizon)(run, repeats) for run in range(runs))
    print("Covered in {:.1%}, with {:.0%} lost".format(*np.mean(found, axis=0)))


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
    parser.add_argument("part", choices=["coverage", "verdicts", "added", "censored", "seeds"])
    parser.add_argument("files", nargs="*")
    parser.add_argument("--runs", type=int)
    parser.add_argument("--repeats", type=int)
    options = parser.parse_args()
    if options.part == "coverage":
        coverage(options.runs or 300, options.repeats)
    elif options.part != "seeds":
        parts = {"verdicts": verdicts, "added": added, "censored": censored}
        parts[options.part](options.runs or 200, options.repeats)
    else:
        seeds(options.files, options.runs or 8)
