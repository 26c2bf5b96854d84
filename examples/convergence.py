# %% [markdown]
# More data takes the constrained curve to the optimal one. It does not rescue the cutoff curve.
#
# Here the linear model is wrong, as the two classes have different covariances. Both methods settle
# down as n grows, but the cutoff method settles on the wrong curve: its shortfall is bias, not
# noise.

# %%
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

import roc_opt as ro

# %%
model = ro.population.paper_2d()
alphas = np.linspace(0.05, 0.85, 9)
sizes, seeds = [50, 200, 800, 3200, 12800], range(5)

# %%
# The distribution is known, so each fitted rule gets its true FPR and TPR, with no test rows. Its
# shortfall is what the best linear rule with the same FPR would have gained.
curves, runs = {}, []
for n in sizes:
    for seed in seeds:
        X, y = model.sample(n, random_state=seed)
        penalty = ro.Penalty(l2=0.1 / n)
        for name, method in (
            ("constrained", ro.ConstrainedROC(alphas, loss="psi", penalty=penalty)),
            ("cutoff", ro.CutoffROC(alphas, loss="logistic", penalty=penalty)),
        ):
            method.fit(X, y)
            curve = curves[name, n, seed] = model.rates(method.coef_, method.intercept_)
            lost = model.optimal_roc(curve.fpr).tpr - curve.tpr
            runs.append({"method": name, "n": n, "lost": lost.mean()})
shortfall = pd.DataFrame(runs).pivot_table("lost", index="n", columns="method")
print(f"Mean TPR below the optimal linear curve, over {len(seeds)} samples:\n{shortfall.round(4)}")

# %%
figure, axes = plt.subplots(1, 3, figsize=(13, 4.4), layout="constrained")
optimal = model.optimal_roc(np.linspace(0, 1, 201))
for ax, n in zip(axes, (sizes[0], sizes[-1]), strict=False):
    for name, colour in (("constrained", "C0"), ("cutoff", "C1")):
        for seed in seeds:
            curves[name, n, seed].plot(ax, color=colour, alpha=0.6, label=None if seed else name)
    optimal.plot(ax, color="black", linewidth=1, label="optimal linear curve")
    ax.set_title(f"{len(seeds)} samples of {n:,} rows")
shortfall.plot(ax=axes[2], loglog=True, marker="o", title="Only one shortfall goes to zero")
axes[2].set(xlabel="Training rows", ylabel="Mean TPR below the optimal curve")
figure.savefig("convergence.png", dpi=120)
plt.show()
