# %% [markdown]
# With a convex loss, the constrained method is only the weighted method again.
#
# A convex problem keeps its solution when a constraint is swapped for a price, its multiplier λ:
#
#     minimise miss + R(β) subject to false_alarm ≤ budget
#     minimise miss + λ false_alarm + R(β)
#
# The second is a weighted problem. So the constraint alone gains nothing: it takes a loss that is
# not convex, such as ψ, to reach the optimal curve of a wrong model.

# %%
import matplotlib.pyplot as plt
import numpy as np

import roc_opt as ro

# %%
model = ro.population.paper_2d()
X, y = model.sample(2000, random_state=0)
p, l2 = y.mean(), 1e-4

# %%
# A mean logistic loss is not a rate and can pass 1, so it takes `budget` in place of `alpha`.
budgets = np.linspace(0.3, 1.3, 14)
constrained, weighted, weights = [], [], []
for budget in budgets:
    problem = ro.ConstrainedProblem(X, y, budget=budget, loss="logistic", penalty=ro.Penalty(l2))
    solution = problem.solve()
    # The weighted risk is (1 − w) p miss + w (1 − p) false_alarm. Choose w so that the prices are
    # as 1 to λ, and scale the penalty along with the price of a miss.
    w = solution.multiplier * p / (solution.multiplier * p + 1 - p)
    twin = ro.WeightedProblem(X, y, w, "logistic", ro.Penalty(l2 * (1 - w) * p)).solve()
    constrained.append(solution.point)
    weighted.append(twin.point)
    weights.append(w)
constrained, weighted = np.array(constrained), np.array(weighted)
difference = np.abs(constrained - weighted).max()
print(f"Over {len(budgets)} budgets, the twins' coefficients differ by at most {difference:.0e}.")

# %%
# So they share the weighted method's shortfall. With ψ, the constrained method does not.
logistic = model.rates(constrained[:, :-1], constrained[:, -1])
fit = ro.ConstrainedROC(np.linspace(0.05, 0.95, 19), loss="psi", penalty=ro.Penalty(l2)).fit(X, y)
psi = model.rates(fit.coef_, fit.intercept_)
logistic_gap = (model.optimal_roc(logistic.fpr).tpr - logistic.tpr).mean()
psi_gap = (model.optimal_roc(psi.fpr).tpr - psi.tpr).mean()
print(f"Mean TPR below the optimal linear curve: {logistic_gap:.3f}, but {psi_gap:.3f} with ψ.")

# %%
figure, (left, right) = plt.subplots(1, 2, figsize=(11, 4.8), layout="constrained")
left.plot(budgets, weights, "o-")
left.set(xlabel="Budget on the negatives' mean logistic loss", ylabel="Weight w of the negatives")
left.set_title("Each budget is a weight in disguise")

model.optimal_roc(np.linspace(0, 1, 201)).plot(right, color="black", label="optimal linear curve")
logistic.plot(right, ls="", markersize=10, fillstyle="none", label="constrained, logistic loss")
twins = model.rates(weighted[:, :-1], weighted[:, -1])
twins.plot(right, ls="", marker="x", markersize=5, label="weighted, logistic loss")
psi.plot(right, ls="", markersize=5, label="constrained, ψ loss")
right.set_title("The twins coincide; only ψ follows the optimal curve")
figure.savefig("convex_constrained_is_weighted.png", dpi=120)
plt.show()
