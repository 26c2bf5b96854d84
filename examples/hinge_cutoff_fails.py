# %% [markdown]
# Why cutting a support vector machine's score fails, however rich the model.
#
# A model that can fit anything minimises the expected loss at each x on its own. Under the logistic
# loss the answer is the log-odds of η(x) = P(Y = 1 | x), which ranks the x as the optimal curve
# needs. Under the hinge it is only the sign of η − w. The ranking is gone, and no threshold brings
# it back. Changing the weight w, which moves the step, does.

# %%
import matplotlib.pyplot as plt
import numpy as np

import roc_opt as ro

# %%
model = ro.population.paper_2d()
alphas = np.linspace(0, 1, 101) ** 2
optimal = model.optimal_roc(alphas, model_class="all")

# %%
# Fit the best of all functions at w = 0.5, then slide the threshold.
logistic = model.cutoff_roc(alphas, loss="logistic", model_class="all")
hinge = model.cutoff_roc(alphas, loss="hinge", model_class="all")
logistic_gap = (optimal.tpr - logistic.tpr).max()
hinge_rules = len(np.unique(hinge.fpr))
print(f"The logistic cutoff curve is within {logistic_gap:.4f} of the optimal one.")
print(f"The hinge score gives {hinge_rules} rules, and two of them are constant.")

# %%
# Even randomising between those rules falls short, above all at a low FPR.
hinge_gap = optimal.tpr_at(0.01) - hinge.hull().tpr_at(0.01)
print(f"At FPR 0.01, randomising between them loses {hinge_gap:.3f} of TPR.")

# %%
# The hinge is not at fault, the cutoff is: refitted at each weight, it lands on the optimal curve.
weighted = model.weighted_roc(np.linspace(0.05, 0.95, 10), loss="hinge", model_class="all")
weighted_gap = np.abs(model.optimal_roc(weighted.fpr, model_class="all").tpr - weighted.tpr).max()
print(f"The weighted hinge is within {weighted_gap:.4f} of the optimal curve.")

# %%
figure, (left, right) = plt.subplots(1, 2, figsize=(11, 4.8), layout="constrained")
eta = np.linspace(0.02, 0.98, 961)
left.plot(eta, ro.population.best_score(eta, "logistic"), "C2", label="logistic: keeps the order")
left.plot(eta, ro.population.best_score(eta, "hinge"), "C1", label="hinge: keeps only a sign")
left.set(xlabel="η(x) = P(Y = 1 | x)", ylabel="Best score f(x)", title="What a rich model learns")
left.legend(frameon=False)

optimal.plot(right, color="C2", label="optimal curve = logistic cutoff")
weighted.plot(right, color="C0", linestyle="", markersize=6, label="hinge, refitted at 10 weights")
hinge.hull().plot(
    right, color="C1", linestyle="--", marker="s", markersize=7, label="hinge cutoff: three rules"
)
right.set_title("What its thresholds reach")
figure.savefig("hinge_cutoff_fails.png", dpi=120)
plt.show()
