# %% [markdown]
# Taking the costly measurements only when the cheap ones leave doubt.
#
# Suppose that the size of a tumour's cells is cheap to measure, and their shape is costly. Stage
# one settles the clear cases on size alone, and only the undecided go on to stage two. One split of
# 569 tumours is partly luck, so each rule is judged on many, always on tumours that it has not
# seen.

# %%
import matplotlib.pyplot as plt
import pandas as pd
from sklearn.datasets import load_breast_cancer
from sklearn.model_selection import RepeatedStratifiedKFold

import roc_opt as ro

# %%
tumours = load_breast_cancer(as_frame=True)
cheap, costly = ["mean radius"], ["worst concave points", "worst texture", "worst smoothness"]
X, y = tumours.data[cheap + costly], tumours.target == 0

# %%
# Stage one may call 2% of the benign tumours positive, and 2% of the malignant ones negative.
rule = ro.TwoStageClassifier(
    first_stage=cheap, first_max_fpr=0.02, first_max_fnr=0.02, prevalence=0.3
)
print(rule.fit(X, y).summary(), end="\n\n")

# %%
# The two ends of the referral curve send nobody, and everyone, on to stage two.
results = []
for train, test in RepeatedStratifiedKFold(n_splits=4, n_repeats=3, random_state=0).split(X, y):
    rule.fit(X.iloc[train], y.iloc[train])
    nobody, *_, everyone = rule.referral_curve(X.iloc[test], y.iloc[test]).reports
    reports = {"size": nobody, "two stages": rule.evaluate(X.iloc[test], y.iloc[test])}
    for name, report in (reports | {"size and shape": everyone}).items():
        results.append({"rule": name, "referred": report.referred, "error": report.overall.error})
means = pd.DataFrame(results).groupby("rule", sort=False).mean()
print(f"Means on unseen rows, at prevalence {rule.prevalence}:\n{means.round(3)}")

# %%
figure, ax = plt.subplots(figsize=(5.6, 4), layout="constrained")
ax.plot(means["referred"], means["error"], "o-")
for name, referred, error in means.itertuples():
    ax.annotate(name, (referred, error), xytext=(6, 6), textcoords="offset points")
ax.set(xlabel="Share whose shape is measured", ylabel=f"Error at prevalence {rule.prevalence}")
ax.set(xlim=(-0.05, 1.4), xticks=[0, 0.25, 0.5, 0.75, 1], ylim=(0, 1.25 * means["error"].max()))
figure.savefig("two_stages.png", dpi=120)
plt.show()
