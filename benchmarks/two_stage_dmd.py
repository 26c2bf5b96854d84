"""Measuring the costly markers for half the women does about as well as measuring them for all.

Carriers of Duchenne muscular dystrophy are screened on the cheap markers CK and H, and only the
undecided get PK and LD. With 200 women one split is mostly luck, so the study is repeated on many
splits, and each rule is judged on women whom it has not seen.

    python benchmarks/two_stage_dmd.py dmd.csv.gz
"""

import argparse
from pathlib import Path

import pandas as pd
from matplotlib import pyplot
from sklearn.model_selection import RepeatedStratifiedKFold

import roc_opt as ro

parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
parser.add_argument("csv", type=Path, help="a table with the columns CK, H, PK, LD and label")
women = pd.read_csv(parser.parse_args().csv).dropna()
X, y = women[["CK", "H", "PK", "LD"]], women["label"]

rule = ro.TwoStageClassifier(
    first_stage=["CK", "H"], first_max_fpr=0.03, first_max_fnr=0.03, prevalence=0.3
)
print(rule.fit(X, y).summary(), end="\n\n")

results = []
for train, test in RepeatedStratifiedKFold(n_splits=4, n_repeats=10, random_state=0).split(X, y):
    rule.fit(X.iloc[train], y.iloc[train])
    nobody, *_, everyone = rule.referral_curve(X.iloc[test], y.iloc[test]).reports
    two_stage = rule.evaluate(X.iloc[test], y.iloc[test])
    for name, report in [("CK and H", nobody), ("two stages", two_stage), ("all four", everyone)]:
        results.append({"rule": name, "referred": report.referred, "error": report.overall.error})
means = pd.DataFrame(results).groupby("rule", sort=False).mean()
print(f"Means on unseen rows, at prevalence {rule.prevalence}:\n{means.round(3)}")

_, ax = pyplot.subplots(figsize=(5.6, 4), layout="constrained")
ax.plot(means["referred"], means["error"], "o-")
for name, referred, error in means.itertuples():
    ax.annotate(name, (referred, error), xytext=(0, 8), textcoords="offset points", ha="center")
ax.set(xlabel="Share who get PK and LD", ylabel=f"Error at prevalence {rule.prevalence}")
ax.set(xlim=(-0.12, 1.12), ylim=(0, 1.25 * means["error"].max()))
ax.figure.savefig(f"{Path(__file__).stem}.png")
