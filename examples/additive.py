# %% [markdown]
# The constrained method's lead shrinks as the class of rules grows.
#
# The three methods agree when the model is right. Here linear rules are far from right, a curve for
# each column is nearer, and curves with a pair are right. So there are two ways to gain on logistic
# regression: a better method, or a richer class.

# %%
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

import roc_opt as ro


# %%
def sample(rows: int, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """Two markers, whose spreads and correlation differ between the classes."""
    rng = np.random.default_rng(seed)
    y = rng.random(rows) < 0.5
    negatives = rng.multivariate_normal([0, 0], [[1, 0.9], [0.9, 1]], rows)
    positives = rng.multivariate_normal([1, 0.5], [[3, 0], [0, 0.3]], rows)
    return np.where(y[:, None], positives, negatives), y


# %%
X, y = sample(4000, 0)
X_test, y_test = sample(100_000, 1)
alphas = np.array([0.005, 0.02, 0.04, 0.06, 0.1, 0.15, 0.22])
judged = np.linspace(0.02, 0.15, 14)

# %%
figure, panels = plt.subplots(1, 3, figsize=(12, 4.2), sharey=True, layout="constrained")
tpr = pd.DataFrame(dtype=float)
for panel, kernel in zip(panels, ("linear", "additive", "pairwise"), strict=True):
    methods = [
        ro.ConstrainedROC(alphas, kernel=kernel),
        ro.WeightedROC(loss="logistic", kernel=kernel),
        ro.CutoffROC(alphas, kernel=kernel),
    ]
    for colour, method in zip(("C0", "C2", "C1"), methods, strict=True):
        curve = method.fit(X, y).evaluate(X_test, y_test)
        tpr.loc[kernel, method.method] = 100 * curve.tpr_at(judged).mean()
        curve.plot(panel, color=colour, band=False, intervals=False, label=method.method)
    lead = tpr.loc[kernel, "constrained"] - tpr.loc[kernel, "cutoff"]
    panel.set(xlim=(0, 0.2), xticks=np.linspace(0, 0.2, 5), ylim=(0, 0.9))
    panel.set(title=f"{kernel} rules: a lead of {lead:.1f} points")

tpr["lead"] = tpr["constrained"] - tpr["cutoff"]
print(f"Mean TPR (%) at FPRs from 0.02 to 0.15, on {len(y_test):,} new rows:")
print(tpr.round(1))
figure.savefig("additive.png", dpi=110)
plt.show()
