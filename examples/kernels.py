# %% [markdown]
# With an RBF kernel the rules can bend, and come close to the best curve of any classifier.
#
# The optimal linear curve is the best that straight boundaries can do. When that is too little,
# widen the class of rules. The problems stay the same; only the features that they see change.

# %%
import matplotlib.pyplot as plt
import numpy as np

import roc_opt as ro

# %%
model = ro.population.paper_2d()
X, y = model.sample(2000, random_state=0)
X_test, y_test = model.sample(50_000, random_state=1)

# %%
# The bandwidth and the penalty are tuned on the training rows.
alphas = [0.02, 0.05, 0.1, 0.2]
rbf = ro.ConstrainedROC(alphas, kernel="rbf").fit(X, y)
curve = rbf.evaluate(X_test, y_test)

# %%
# A rule's FPR on new rows is only near its α, so compare it with the best at the FPR that it has.
table = curve.to_frame(level=None)
table["best linear"] = model.optimal_roc(curve.fpr, model_class="linear").tpr
table["best of all"] = model.optimal_roc(curve.fpr, model_class="all").tpr
shortfall = table["best of all"] - table["tpr"]
print(f"RBF rules, γ = {rbf.gamma_:.2g}, on {len(y_test):,} new rows:\n{table.round(3)}")
print(f"They are within {shortfall.abs().max():.3f} of the best of all, test noise included.")

# %%
figure, (left, right) = plt.subplots(1, 2, figsize=(11, 4.8), layout="constrained")
fpr = np.linspace(0, 1, 201) ** 2
model.optimal_roc(fpr, model_class="all").plot(left, color="black", label="best of all classifiers")
model.optimal_roc(fpr).plot(left, color="0.5", linestyle="--", label="best of the linear rules")
curve.plot(left, band=False, intervals=False, ls="", markersize=7, label="RBF rules, on new rows")
left.set(xlim=(0, 0.3), ylim=(0.5, 1.01), title="RBF rules close the gap")

# The best classifier of all cuts η(x) = P(Y = 1 | x). Draw its boundary beside the fitted one.
shown = alphas.index(0.1)
x1, x2 = np.meshgrid(np.linspace(-8, 10, 150), np.linspace(-12, 10, 150))
grid = np.column_stack([x1.ravel(), x2.ravel()])
right.plot(*X[y == 1].T, "+", color="C3", markersize=3, alpha=0.4, label="positives")
right.plot(*X[y == 0].T, ".", color="0.6", markersize=3, label="negatives")
for name, colour, score in (
    ("best of all", "black", model.eta(grid) - model.threshold([alphas[shown]])),
    ("RBF rule", "C0", rbf.decision_function(grid)[:, shown]),
):
    right.contour(x1, x2, score.reshape(x1.shape), [0], colors=colour)
    right.plot([], [], color=colour, label=name)
right.set(xlim=(-8, 10), ylim=(-12, 10), xlabel="x₁", ylabel="x₂")
right.set_title(f"The boundaries at FPR {alphas[shown]} agree where the classes meet")
right.legend(loc="lower right", framealpha=1)
figure.savefig("kernels.png", dpi=120)
plt.show()
