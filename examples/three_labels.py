# %% [markdown]
# "95% specificity" can hide a control group.
#
# Benign tumours look much more like cancers than healthy tissue does, and are the fewer. One cap on
# all controls is spent almost wholly on them. With three labels, each group has a cap of its own.

# %%
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

import roc_opt as ro
from roc_opt.rates import called

# %%
shapes = {"healthy": (0.6, [0, 0]), "benign": (0.15, [2, 0.5]), "cancer": (0.25, [2.3, 2.3])}
world = ro.population.GaussianClasses({k: (*shape, np.eye(2)) for k, shape in shapes.items()})
X, y = world.sample(10_000)
rates = {label: called("cancer", given=label) for label in shapes}
limits = {
    "one cap on all controls": 0.8 * rates["healthy"] + 0.2 * rates["benign"] <= 0.05,
    "a cap on each": [rates["healthy"] <= 0.05, rates["benign"] <= 0.05],
}
rules = {
    name: ro.RateClassifier(maximize=rates["cancer"], subject_to=own).fit(X, y).rule_
    for name, own in limits.items()
}
rules["its optimum"] = world.optimum(
    maximize=rates["cancer"], subject_to=limits["a cap on each"]
).rule

# %%
true = pd.DataFrame(
    {
        key: {name: world.rate(rate, rule) for name, rule in rules.items()}
        for key, rate in rates.items()
    }
)
print(f"The share of each label that is called cancer:\n{true.round(3)}", end="\n\n")
print(rules["a cap on each"].evaluate(*world.sample(2000, 1)))

# %%
figure, axes = plt.subplots(1, 3, figsize=(11, 3.8), sharey=True, layout="constrained")
a, b = np.meshgrid(np.linspace(-3, 5.5, 300), np.linspace(-3, 5.5, 300))
for ax, (name, rule) in zip(axes, rules.items(), strict=True):
    calls = rule.decide(np.column_stack([a.ravel(), b.ravel()])).reshape(a.shape)
    ax.contourf(a, b, calls, [-0.5, 0.5, 1.5, 2.5], colors=["C0", "C1", "C2"], alpha=0.2)
    for label in rule.labels.classes:
        ax.scatter(*X[:500][y[:500] == label].T, 5, label=label)
    ax.set(xlim=(-3, 5.5), ylim=(-3, 5.5), xlabel="x0")
    ax.set_title(
        f"{name.capitalize()}:\n{true.loc[name, 'benign']:.0%} of benign called cancer", size=10
    )
axes[0].set_ylabel("x1")
axes[0].legend(loc="upper left")
figure.savefig("three_labels.png", dpi=120)
plt.show()
