"""The constrained method's lead shrinks as the class of rules grows.

The three methods agree when the model is right. Here linear rules are far from right, a curve for
each column is nearer, and curves with pairs are nearly right. So there are two ways to gain on
logistic regression: a better method, or a richer class.
"""

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

import roc_opt as ro


def sample(rows: int, seed: int) -> tuple[pd.DataFrame, np.ndarray]:
    """Two markers, whose spread and correlation both differ between the classes."""
    X, y = ro.population.paper_2d().sample(rows, random_state=seed)
    return pd.DataFrame(X, columns=["first", "second"]), y


X, y = sample(4000, 0)
X_test, y_test = sample(100_000, 1)
alphas = np.array([0.05, 0.1, 0.2, 0.4, 0.6, 0.7])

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
        tpr.loc[kernel, method.method] = 100 * curve.tpr_at(alphas).mean()
        curve.plot(panel, color=colour, band=False, intervals=False, label=method.method)
    lead = tpr.loc[kernel, "constrained"] - tpr.loc[kernel, "cutoff"]
    panel.set(xlim=(0, 0.8), ylim=(0.5, 1.01), title=f"{kernel}: a lead of {lead:.1f} points")

tpr["lead"] = tpr["constrained"] - tpr["cutoff"]
print(f"Mean TPR (%) over the α on {len(y_test):,} new rows, and the lead over the cutoff method:")
print(tpr.round(1))
figure.savefig("additive.png", dpi=110)
