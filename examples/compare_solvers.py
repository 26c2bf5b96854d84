# %% [markdown]
# Several backends and formulations on the same problems.
#
# Backends must agree on a convex problem, so there only the time differs. Under the 0/1 loss the
# search and the MILP prove the same optimum by different methods.

# %%
import matplotlib.pyplot as plt
import numpy as np

import roc_opt as ro

# %%
rng = np.random.default_rng(0)
y = rng.random(120) < 0.4
X = rng.normal(size=(120, 3)) * np.where(y[:, None], [2, 1, 0.5], 1) + y[:, None]

# %%
ridge = ro.Penalty(l2=1e-2)
convex = ro.compare_solvers(
    {f"hinge, w = {w}": ro.WeightedProblem(X, y, w, "hinge", ridge) for w in (0.2, 0.4, 0.6)},
    time_limit=10,
)
exact = ro.compare_solvers(
    {f"0/1, α = {a}": ro.ConstrainedProblem(X, y, a, "zero_one") for a in (0.05, 0.2)},
    solvers=["search", "pyomo:highs"],
    formulations=["search", "milp"],
    time_limit=10,
)
for table in convex, exact:
    print(table.drop(columns="error").to_string(index=False, float_format="{:.4g}".format), "\n")

# %%
figure, (left, right) = plt.subplots(1, 2, figsize=(11, 5.2), layout="constrained")
ro.plot_performance_profile(convex, left).set_title("Weighted hinge")
ro.plot_performance_profile(exact, right).set_title("0/1 loss")
figure.savefig("compare_solvers.png", dpi=120)
plt.show()
