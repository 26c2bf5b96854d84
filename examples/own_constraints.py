# %% [markdown]
# Put what you know into the problem: bounds and linear rows on the coefficients.
#
# Suppose that a higher reading on any marker must never lower a tumour's score, and that the score
# must not lean on one marker. Both are linear in β, so they go straight into the model.

# %%
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from scipy.optimize import LinearConstraint
from sklearn.datasets import load_breast_cancer

import roc_opt as ro

# %%
# A problem takes X exactly as given, so standardise it: the coefficients are then comparable.
tumours = load_breast_cancer(as_frame=True)
X, malignant = tumours.data.filter(like="mean"), tumours.target == 0
X = (X - X.mean()) / X.std()
free = ro.ConstrainedProblem(X, malignant, alpha=0.05, loss="psi", penalty=ro.Penalty(l2=1e-3))

# %%
# No marker carries over 15% of the total: βⱼ − 0.15 Σβ ≤ 0, one row for each j.
CAP = 0.15
spread = LinearConstraint(np.eye(X.shape[1]) - CAP, ub=0)
problems = {
    "free": free,
    "β ≥ 0": free.with_limits(bounds=(0, None)),
    f"β ≥ 0, none over {CAP:.0%}": free.with_limits(bounds=(0, None), constraints=spread),
}
solutions = {name: problem.solve() for name, problem in problems.items()}
coef = pd.DataFrame({name: solution.coef for name, solution in solutions.items()}, X.columns)
print(coef.round(2), end="\n\n")

# %%
# What the limits cost is there to be read. With correlated markers it is often little.
called = np.column_stack([solution.decision_function(X) > 0 for solution in solutions.values()])
rates = ro.RocCurve.from_decisions(malignant, called, training=True)
for (name, solution), fpr, tpr in zip(solutions.items(), rates.fpr, rates.tpr, strict=True):
    print(f"{name}: objective {solution.objective:.4f}, training FPR {fpr:.3f} and TPR {tpr:.3f}")

# %%
figure, axes = plt.subplots(1, 3, figsize=(11, 4), sharex=True, sharey=True, layout="constrained")
for ax, name, tpr in zip(axes, coef, rates.tpr, strict=True):
    ax.barh(coef.index, coef[name], color=np.where(coef[name] < 0, "C3", "C0"))
    ax.axvline(0, color="black", linewidth=1)
    ax.set(xlabel="Coefficient", title=f"{name}\ntraining TPR {tpr:.3f} at FPR ≤ {free.alpha}")
figure.savefig("own_constraints.png", dpi=120)
plt.show()
