# %% [markdown]
# The DC steps one by one: how a problem that is not convex is solved by a few that are.
#
# ψ(z) = min(1, hinge(z)). Each step gives up on the rows that the current rule gets wrong, which
# then cost a flat 1, and charges the others their hinge. That convex cost lies above ψ and touches
# it at the current rule, so each new rule meets the budget and is no worse than the last.

# %%
import matplotlib.pyplot as plt
import numpy as np
import pyomo.environ as pyo

import roc_opt as ro

# %%
X, y = ro.population.paper_2d().sample(300, random_state=0)
problem = ro.ConstrainedProblem(X, y, alpha=0.1, loss="psi", penalty=ro.Penalty(l2=1e-2))

# %%
# Start from a poor direction. Its intercept is first moved so that it just meets the budget.
solution = problem.solve("dc", start=([0.0, 0.3], 0.0))
history, iterates = np.array(solution.history), solution.iterates
for step, (objective, rule) in enumerate(zip(history, iterates, strict=True)):
    print(f"step {step:2}: objective {objective:.4f}, (β, b) = {rule.round(3)}")

# %%
# The status is "local": no step improves this rule, but another start might end lower.
default = problem.solve("dc")
print(f"Status {solution.status}. From the default start the objective is {default.objective:.4f}.")

# %%
# Every step is a model that you can read and solve. Here is the second one again, in Pyomo.
second_step = problem.to_pyomo("dc", at=(iterates[1, :-1], iterates[1, -1]))
pyo.SolverFactory("highs").solve(second_step, timelimit=10)
by_hand = problem.solution_from(second_step)
print(f"Step 2 by hand keeps {len(second_step.kept)} rows and reaches {by_hand.objective:.4f}.")

# %%
figure, (left, right) = plt.subplots(1, 2, figsize=(11, 4.8), layout="constrained")
left.plot(*X[y == 1].T, "+", color="C3", alpha=0.6, label="positives")
left.plot(*X[y == 0].T, ".", color="0.6", label="negatives")
colours = plt.cm.viridis_r(np.linspace(0.1, 1, len(history)))
for step, ((b1, b2, b), colour) in enumerate(zip(iterates, colours, strict=True)):
    nearest = -b * np.array([b1, b2]) / (b1**2 + b2**2)
    label = {0: "start", len(history) - 1: "end"}.get(step)
    left.axline(
        nearest, nearest + np.array([-b2, b1]), color=colour, lw=3 if label else 1, label=label
    )
left.set(xlabel="x₁", ylabel="x₂", title="The boundary after each step")
left.legend(loc="lower right")

right.plot(history, color="0.7", zorder=0)
right.scatter(range(len(history)), history, color=colours)
right.plot(2, by_hand.objective, "o", color="C3", ms=13, fillstyle="none", label="step 2, in Pyomo")
right.axhline(default.objective, color="black", linestyle=":", label="from the default start")
right.set(xlabel="DC step", ylabel="Objective", title="The objective never rises")
right.locator_params(axis="x", integer=True)
right.legend(frameon=False)
figure.savefig("dc_iterations.png", dpi=120)
plt.show()
