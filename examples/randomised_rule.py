# %% [markdown]
# Tossing a coin between two linear rules can beat every single linear rule.
#
# Use one rule with probability q and another otherwise, and the rates are the same mix of theirs: a
# point on the straight line between the two. Where the optimal curve has a dent, that line is above
# it. The price is that the same case may get a different answer twice.

# %%
import matplotlib.pyplot as plt
import numpy as np

import roc_opt as ro

# %%
FPR = 0.35
model = ro.population.paper_2d()
X, y = model.sample(2000, random_state=0)
X_valid, y_valid = model.sample(10_000, random_state=1)
X_test, y_test = model.sample(100_000, random_state=2)

# %%
fit = ro.ConstrainedROC(loss="psi", penalty=ro.Penalty(l2=1e-4)).fit(X, y)

# %%
# Choose the two rules and the coin on validation rows, then judge the result on yet other rows.
curve = fit.evaluate(X_valid, y_valid)
rule = fit.randomised_rule(FPR, curve)
called = rule.predict(X_test, random_state=0)
fpr, tpr = called[y_test == 0].mean(), called[y_test == 1].mean()
best_single = model.optimal_roc(fpr).tpr[0]
print(rule)
print(f"On test rows: FPR {fpr:.3f}, TPR {tpr:.3f}. No linear rule passes {best_single:.3f} there.")

# %%
ax = curve.plot(band=False, linestyle="", label="fitted rules, on validation rows")
model.optimal_roc(np.linspace(0, 1, 201)).plot(
    ax, color="black", lw=1, label="optimal linear curve"
)
pair = [rule.mixture.first, rule.mixture.second]
ax.plot(curve.fpr[pair], curve.tpr[pair], "o--", color="#D55E00", label="mixes of two rules")
ax.plot(fpr, tpr, "*", color="#D55E00", markersize=16, label="the randomised rule, on test rows")
ax.set(ylim=(0.5, 1.01), title=f"A coin toss gains {tpr - best_single:.2f} of TPR at FPR {FPR}")
ax.legend(loc="lower right", framealpha=1)
ax.figure.savefig("randomised_rule.png", dpi=120)
plt.show()
