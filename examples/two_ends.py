# %% [markdown]
# A neutral zone wants one score to rule in, and another to rule out.
#
# Two cuts on one linear score are parallel lines. But the best line at a low FPR and the best at a
# low FNR point different ways. With a score for each end, far fewer rows stay undecided.

# %%
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression

import roc_opt as ro
from roc_opt.rates import fnr, fpr, undecided

# %%
world = ro.population.GaussianClasses(
    {0: (0.5, [-1, -1], [[1, -3], [-3, 16]]), 1: (0.5, [1, 1], [[8, 5], [5, 4]])}
)
goal = {"minimize": undecided(), "subject_to": [fpr() <= 0.02, fnr() <= 0.02]}
X, y = world.sample(5000)
rules = {
    "one score": ro.RateClassifier(**goal, estimator=LogisticRegression()).fit(X, y).rule_,
    "two scores": ro.RateClassifier(**goal).fit(X, y).rule_,
    "the optimum": world.optimum(**goal).rule,
}

# %%
rates = {"undecided": undecided(), "FPR": fpr(), "FNR": fnr()}
true = pd.DataFrame(
    {
        key: {name: world.rate(rate, rule) for name, rule in rules.items()}
        for key, rate in rates.items()
    }
)
print(rules["two scores"], true.round(3), sep="\n\n")

# %%
figure, axes = plt.subplots(1, 3, figsize=(11, 3.8), sharey=True, layout="constrained")
a, b = np.meshgrid(np.linspace(-7, 8, 300), np.linspace(-10, 9, 300))
for ax, (name, rule) in zip(axes, rules.items(), strict=True):
    calls = rule.decide(np.column_stack([a.ravel(), b.ravel()])).reshape(a.shape)
    ax.contourf(a, b, calls, [-1.5, -0.5, 0.5, 1.5], colors=["C0", "white", "C1"], alpha=0.25)
    ax.scatter(*X[:500].T, 5, np.where(y[:500], "C1", "C0"))
    ax.set(xlim=(-7, 8), ylim=(-10, 9), xlabel="x0")
    ax.set_title(
        f"{name.capitalize()}: {true.loc[name, 'undecided']:.0%} undecided (white)", size=10
    )
axes[0].set_ylabel("x1")
figure.savefig("two_ends.png", dpi=120)
plt.show()
