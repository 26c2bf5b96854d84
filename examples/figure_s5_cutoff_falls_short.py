# %% [markdown]
# Figure S5: sliding one rule's threshold does not trace the optimal curve.
#
# The cutoff method fits one direction and only shifts the boundary. When the model is wrong, the
# best direction depends on the FPR, so even a direction that is perfect at one point of the curve
# is poor at others.

# %%
import matplotlib.pyplot as plt
import numpy as np

import roc_opt as ro

# %%
model = ro.population.paper_2d()
alphas = np.linspace(0, 1, 501)
attainable = model.attainable_set(alphas)
optimal = model.optimal_roc(alphas)

# %%
# Two directions: that of the linear rule with the least error, and that of logistic regression.
least_error = model.weighted_roc([0.5], loss="zero_one")
cutoff = model.cutoff_roc(alphas, loss="zero_one", weight=0.5)
logistic = model.cutoff_roc(alphas, loss="logistic", weight=0.5)

# %%
# The first touches the optimal curve at its own FPR. Far from there, both fall well short.
own_fpr = least_error.fpr[0]
gap_at_own_fpr = model.optimal_roc(own_fpr).tpr[0] - least_error.tpr[0]
cutoff_gap = optimal.tpr_at(0.7) - cutoff.tpr_at(0.7)
logistic_gap = optimal.tpr_at(0.7) - logistic.tpr_at(0.7)
print(f"At its own FPR, {own_fpr:.3f}, the first rule loses {abs(gap_at_own_fpr):.3f} of TPR.")
print(f"Cut at FPR 0.7 it loses {cutoff_gap:.3f}, and logistic regression {logistic_gap:.3f}.")

# %%
figure, (left, right) = plt.subplots(1, 2, figsize=(11, 5), layout="constrained")
left.fill_between(
    attainable.fpr, attainable.tpr_low, attainable.tpr_high, color="0.9", label="all linear rules"
)
for curve, colour, line, name in (
    (optimal, "black", "-", "optimal linear curve"),
    (cutoff, "C0", "-", "cutoff, least-error direction"),
    (logistic, "C2", "--", "cutoff, logistic direction"),
):
    curve.plot(left, color=colour, linestyle=line, label=name)
    angle = np.degrees(np.arctan2(curve.coef[:, 1], curve.coef[:, 0]))
    right.plot(alphas, angle, line, color=colour, label=name)
left.plot(own_fpr, least_error.tpr[0], "o", color="C0", label="the least-error rule itself")
left.plot([0.7, 0.7], [cutoff.tpr_at(0.7), optimal.tpr_at(0.7)], "o:", color="C1")
left.text(0.715, 0.92, f"{cutoff_gap:.2f} lost", color="C1")
left.legend(loc="lower right", framealpha=1)
left.set_title("A fixed direction is far from optimal at a high FPR")
right.set(xlabel="False-positive rate", ylabel="Angle of β from the x₁ axis, in degrees")
right.set_title("The best direction swings round near FPR 0.5")
right.legend(loc="center right", frameon=False)
figure.savefig("figure_s5_cutoff_falls_short.png", dpi=120)
plt.show()
