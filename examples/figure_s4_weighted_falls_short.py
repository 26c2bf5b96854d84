# %% [markdown]
# Figure S4: weighted logistic regression misses the best linear rules, even with endless data.
#
# The two classes have different covariances, so the true log-odds are quadratic and a linear model
# is wrong. The logistic loss then pays for how far each mistake lies from the boundary, which the
# rates ignore, and no choice of class weight undoes that.

# %%
import matplotlib.pyplot as plt
import numpy as np

import roc_opt as ro

# %%
model = ro.population.paper_2d()
attainable = model.attainable_set()
optimal = model.optimal_roc()

# %%
# For each weight, the linear rule of least expected logistic loss. No sample is involved.
weighted = model.weighted_roc(loss="logistic")

# %%
# Set each of those rules against the best linear rule with the same FPR.
rivals = model.optimal_roc(weighted.fpr)
shortfall = rivals.tpr - weighted.tpr
worst = shortfall.argmax()
fpr, tpr, best_tpr = weighted.fpr[worst], weighted.tpr[worst], rivals.tpr[worst]
print(f"At weight {weighted.grid['weight'][worst]:.2f} logistic regression has FPR {fpr:.3f}.")
print(f"Its TPR is {tpr:.3f}, where another linear rule has {best_tpr:.3f}.")

# %%
figure, (left, right) = plt.subplots(1, 2, figsize=(11, 5), layout="constrained")
left.fill_between(
    attainable.fpr, attainable.tpr_low, attainable.tpr_high, color="0.9", label="all linear rules"
)
optimal.plot(left, color="black", label="optimal linear curve")
weighted.plot(left, color="C0", label="weighted logistic regression")
left.plot([fpr, fpr], [tpr, best_tpr], "o:", color="C1")
left.text(fpr + 0.02, (tpr + best_tpr) / 2, f"{shortfall[worst]:.2f} lost", color="C1")
left.legend(loc="lower right", framealpha=1)
left.set_title("The weighted curve runs inside the attainable set")

X, y = model.sample(1500)
right.scatter(*X[y == 0].T, s=6, color="0.65", label="negatives")
right.scatter(*X[y == 1].T, s=6, color="C3", alpha=0.5, label="positives")
for curve, colour, name in ((weighted, "C0", "logistic"), (rivals, "black", "optimal")):
    coef, intercept = curve.coef[worst], curve.intercept[worst]
    point, normal = -intercept * coef / (coef @ coef), coef / np.linalg.norm(coef)
    along = np.array([-normal[1], normal[0]])
    right.axline(point, point + along, color=colour, label=f"{name}: TPR {curve.tpr[worst]:.2f}")
    for foot in (point - 7 * along, point + 7 * along):
        right.arrow(*foot, *normal, color=colour, head_width=0.3)
right.set(xlim=(-11, 11), ylim=(-11, 11), xlabel="x₁", ylabel="x₂", aspect="equal")
right.set_title(f"Two rules with FPR {fpr:.2f} (arrows: called positive)")
right.legend(loc="lower left", framealpha=1, markerscale=2)
figure.savefig("figure_s4_weighted_falls_short.png", dpi=120)
plt.show()
