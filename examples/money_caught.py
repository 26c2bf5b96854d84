# %% [markdown]
# An alert budget, spent on the most money and not on the most cases.
#
# Analysts can look at 2% of payments. Fraud is commonest among small ones, so the rule that catches
# the most frauds looks there. Giving each row its amount as its value turns the rule round.

# %%
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

import roc_opt as ro
from roc_opt.rates import call_rate, tpr

# %%
ALERTS = 0.02


# %%
def payments(seed: int, rows: int = 20_000) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """A risk signal and the log of the amount; whether each is a fraud; and the amount."""
    rng = np.random.default_rng(seed)
    fraud = rng.random(rows) < 0.04
    X = rng.normal(size=(rows, 2)) + np.outer(fraud, [1.8, -0.5])
    return X, fraud, 50 * np.exp(1.2 * X[:, 1])


# %%
X, fraud, amount = payments(0)
goals = {"most cases": tpr(), "most money": tpr(value=amount)}
budget, ridge = call_rate() <= ALERTS, ro.Penalty(l2=1e-4)
rules = {
    name: ro.RateProblem(X, fraud, maximize=goal, subject_to=budget, penalty=ridge).solve()
    for name, goal in goals.items()
}

# %%
X, fraud, amount = payments(1)
calls = pd.DataFrame({name: rule.decision_function(X) > 0 for name, rule in rules.items()})
money = amount[fraud] @ calls[fraud] / amount[fraud].sum()
caught = pd.DataFrame({"alerts": calls.mean(), "cases": calls[fraud].mean(), "money": money})
print(f"Shares on new rows:\n{caught.round(3)}")

# %%
figure, (left, right) = plt.subplots(1, 2, figsize=(11, 4.2), layout="constrained")
left.scatter(
    *X[fraud].T, s=amount[fraud] / 10, color="0.6", linewidths=0, label="frauds, by amount"
)
heights = np.array([-3.5, 3.0])
for name, rule in rules.items():
    left.plot(-(rule.intercept + rule.coef[1] * heights) / rule.coef[0], heights, label=name)
left.set(xlabel="Risk signal", ylabel="Log of the amount", title="Alerts lie right of each line")
left.legend(loc="lower left")
caught.T.plot.bar(
    ax=right, rot=0, ylabel="Share, on new rows", title="The same alerts, spent two ways"
)
figure.savefig("money_caught.png", dpi=120)
plt.show()
