# %% [markdown]
# Figure S2: an atom of η is a straight piece of the optimal curve, which weighting skips.
#
# The best classifiers say positive where η(x) = P(Y = 1 | x) is high. If many x share one value of
# η, no threshold can split them: they change sides all at once, and the rates jump. Calling a
# random share of them positive fills the jump with a straight line.

# %%
import matplotlib.pyplot as plt
import numpy as np

import roc_opt as ro

# %%
# X is uniform on [0, 1]. η rises from 0 to 1, but stays at 0.4 on a stretch of probability 0.4.
x = (np.arange(2000) + 0.5) / 2000
eta = np.interp(x, [0, 0.3, 0.7, 1], [0, 0.4, 0.4, 1])
model = ro.population.DiscreteModel(eta, mass=np.full(len(x), 1 / len(x)))
atom = model.straight_pieces().nlargest(1, "mass").iloc[0]
print(f"The atom at η = {atom.eta:.1f} spans FPR {atom.fpr_start:.3f} to {atom.fpr_end:.3f}.")

# %%
# With weight w on the negatives, the best of all classifiers is "η > w". No w lands in the piece.
optimal = model.optimal_roc(np.linspace(0, 1, 401))
weighted = model.weighted_roc(np.linspace(0.005, 0.995, 100), loss="zero_one")
largest_jump = np.diff(np.sort(weighted.fpr)).max()
print(f"As w passes {atom.eta:.1f}, the weighted method's FPR jumps by {largest_jump:.3f}.")

# %%
# Nothing is lost for good: the hull of the weighted points is the optimal curve.
hull = weighted.hull()
hull_shortfall = (optimal.tpr - hull.tpr_at(optimal.fpr)).max()
print(f"Their hull is within {hull_shortfall:.4f} of the optimal curve.")

# %%
figure, (left, middle, right) = plt.subplots(1, 3, figsize=(13, 4.4), layout="constrained")
left.plot(x, eta, color="black")
left.plot(x[eta == atom.eta], eta[eta == atom.eta], color="C1", lw=4, label="the atom")
left.set(xlabel="x", ylabel="η(x) = P(Y = 1 | x)", title="η is flat on 40% of the population")
left.legend(loc="lower right", frameon=False)

piece = [atom.fpr_start, atom.fpr_end], [atom.tpr_start, atom.tpr_end]
middle.plot(*piece, color="C1", lw=4, zorder=3, label=f"the atom: slope {atom.slope:.2f}")
optimal.plot(middle, color="black", label="optimal curve")
middle.set_title("So the optimal curve has a straight piece")

right.plot(*piece, "--", color="C1", label="restored by randomising")
weighted.plot(right, color="C0", linestyle="", marker=".", label="weighted method, 100 weights")
right.set_title("The weighted method jumps over it")
figure.savefig("figure_s2_atoms.png", dpi=120)
plt.show()
