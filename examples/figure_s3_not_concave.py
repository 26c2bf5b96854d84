# %% [markdown]
# Figure S3: the optimal curve of a restricted class can have a dent, which weighting cannot enter.
#
# Minimising a weighted error slides a straight line down onto the attainable (FPR, TPR) pairs, so
# it finds only points on their hull. The constrained method asks for the best TPR at each FPR, and
# finds the whole curve.

# %%
import matplotlib.pyplot as plt
import numpy as np

import roc_opt as ro

# %%
# Two Gaussian classes in three dimensions, and the rules x·β > 1 with β in [0, 1]³.
model = ro.population.paper_3d()
rules = {"bounds": (0, 1), "intercept": -1}
alphas = np.r_[0, np.geomspace(1e-5, 0.01, 6), np.arange(0.02, 0.415, 0.01), 0.4125]
attainable = model.attainable_set(alphas, **rules)

# %%
# The constrained method traces the top edge of that set.
optimal = model.optimal_roc(alphas, **rules)

# %%
# Even with the 0/1 loss itself, the weighted method leaps over a long stretch of it.
weighted = model.weighted_roc(np.r_[0.3:0.5:0.01, 0.5:0.99:0.03], loss="zero_one", **rules)
reached = np.sort(weighted.fpr)
before, after = reached[np.diff(reached).argmax() :][:2]
print(f"No weight gives an FPR between {before:.2f} and {after:.2f}.")

# %%
# Joining the weighted points gives the hull. Along that stretch, no single rule reaches it.
below_hull = weighted.tpr_at(optimal.fpr) - optimal.tpr
dent, dent_fpr = below_hull.max(), optimal.fpr[below_hull.argmax()]
print(f"At FPR {dent_fpr:.2f} the optimal curve is {dent:.3f} below its hull.")

# %%
figure, (left, right) = plt.subplots(1, 2, figsize=(11, 4.8), layout="constrained")
for ax in (left, right):
    ax.fill_between(
        attainable.fpr, attainable.tpr_low, attainable.tpr_high, color="0.9", label="all the rules"
    )
    optimal.plot(ax, color="black", label="optimal curve (constrained method)")
    weighted.plot(ax, color="C0", linestyle="", marker="o", label="weighted method, 0/1 loss")
leap = [before, after]
right.plot(leap, weighted.tpr_at(leap), "--", color="C1", label="hull: needs randomising")
left.legend(loc="lower right", framealpha=1)
right.legend(loc="upper left", frameon=False)
left.set(xlim=(-0.005, 0.45), ylim=(0, 0.7), title="Rules x·β > 1 with β in [0, 1]³")
right.set(xlim=(0.1, 0.43), ylim=(0.47, 0.67), title="Close up: no weight reaches the dent")
figure.savefig("figure_s3_not_concave.png", dpi=120)
plt.show()
