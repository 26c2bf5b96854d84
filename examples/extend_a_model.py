# %% [markdown]
# When the options run out, export the model, change it by hand, and read the rule back.
#
# The exports are ordinary CVXPY and Pyomo models. `solution_from` takes the rule out of a solved
# one and recounts it on the original problem, so the objectives show what the change cost.

# %%
import cvxpy as cp
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pyomo.environ as pyo
from sklearn.datasets import load_breast_cancer

import roc_opt as ro

# %%
tumours = load_breast_cancer(as_frame=True)
markers, malignant = tumours.data.filter(like="mean"), tumours.target.to_numpy() == 0
X = ((markers - markers.mean()) / markers.std()).to_numpy()

# %%
ALPHA = 0.1
problem = ro.ConstrainedProblem(X, malignant, ALPHA, loss="hinge", penalty=ro.Penalty(l1=0.01))
plain = problem.solve()

# %%
# 1. In CVXPY. Large benign tumours raise false alarms most often: give them their own budget.
large = ~malignant & (markers["mean radius"].to_numpy() > 14)
model = problem.to_cvxpy()
coef, intercept = model.var_dict["coef"], model.var_dict["intercept"]
own_budget = cp.mean(cp.pos(1 + X[large] @ coef + intercept)) <= ALPHA
model = cp.Problem(model.objective, [*model.constraints, own_budget])
model.solve(solver=cp.CLARABEL)
even = problem.solution_from(model)

# %%
# 2. In Pyomo. For a score that can be added up on paper, allow only 0 to 3 points a marker.
model = problem.to_pyomo()
model.points = pyo.Var(model.features, within=pyo.Integers, bounds=(0, 3))
model.whole = pyo.Constraint(model.features, rule=lambda m, j: m.coef[j] == m.points[j])
pyo.SolverFactory("highs").solve(model)
whole = problem.solution_from(model)

# %%
# The library cannot know what you changed, so it calls these rules feasible, never optimal.
solutions = {"as exported": plain, "own budget (CVXPY)": even, "whole points (Pyomo)": whole}
groups = {"FPR": ~malignant, "FPR, large tumours": large, "TPR": malignant}
called = pd.DataFrame({name: each.decision_function(X) > 0 for name, each in solutions.items()})
rates = pd.DataFrame({name: called[rows].mean() for name, rows in groups.items()})
for name, solution in solutions.items():
    print(f"{name}: {solution.status}, objective {solution.objective:.4f}")
print(f"\nOn the training rows:\n{rates.round(3)}")

# %%
figure, (left, right) = plt.subplots(1, 2, figsize=(11, 4.4), layout="constrained")
rates.T.iloc[:, :2].plot.bar(ax=left, rot=0, color=["0.7", "C0"], ylabel="Training rate")
left.axhline(ALPHA, color="black", linestyle=":")
left.set_title("CVXPY: a second budget, for large benign tumours")
coefficients = pd.DataFrame({name: each.coef for name, each in solutions.items()}, markers.columns)
coefficients.iloc[:, [0, 2]].plot.barh(ax=right, color=["0.7", "C1"], xlabel="Coefficient")
right.set(title="Pyomo: whole-number coefficients", xticks=np.arange(4))
figure.savefig("extend_a_model.png", dpi=120)
plt.show()
