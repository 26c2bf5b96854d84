# %% [markdown]
# An alert budget, spent on the most money and not on the most cases.
#
# Analysts can look at 2% of payments. Fraud is commonest among small ones, so the rule that catches
# the most frauds looks there. Giving each row its amount as its value turns the rule round: it
# alerts where the amount times the chance of fraud is high.

# %%
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

import roc_opt as ro
from roc_opt.rates import call_rate, tpr

# %%
ALERTS = 0.02


def payments(signal: np.ndarray, size: np.ndarray) -> pd.DataFrame:
    return pd.DataFrame({"signal": signal, "log amount": size, "amount": 50 * np.exp(1.2 * size)})


def month(seed: int, rows: int = 20_000) -> tuple[pd.DataFrame, np.ndarray]:
    rng = np.random.default_rng(seed)
    fraud = rng.random(rows) < 0.04
    return payments(*(rng.normal(size=(rows, 2)) + np.outer(fraud, [1.8, -0.5])).T), fraud


# %%
goals = {"most cases": tpr(), "most money": tpr(value="amount")}
rules = {
    name: ro.RateClassifier(maximize=goal, subject_to=call_rate() <= ALERTS).fit(*month(0))
    for name, goal in goals.items()
}
print(rules["most money"].rule_, end="\n\n")

# %%
X, fraud = month(1)
calls = pd.DataFrame({name: rule.predict(X) for name, rule in rules.items()})
money = X["amount"][fraud] @ calls[fraud] / X["amount"][fraud].sum()
caught = pd.DataFrame({"alerts": calls.mean(), "cases": calls[fraud].mean(), "money": money})
print(f"Shares on new rows:\n{caught.round(3)}")

# %%
figure, (left, right) = plt.subplots(1, 2, figsize=(11, 4.2), layout="constrained")
signal, size, amount = X[fraud].to_numpy().T
left.scatter(signal, size, amount / 10, "0.6", linewidths=0)
grid = np.meshgrid(np.linspace(-1.5, 5, 200), np.linspace(-3.5, 3, 200))
for k, (name, rule) in enumerate(rules.items()):
    margins = rule.decision_function(payments(*map(np.ravel, grid))).reshape(200, 200)
    left.contour(*grid, margins, [0], colors=f"C{k}")
    left.plot([], label=name)
left.set(xlabel="Risk signal", ylabel="Log of the amount")
left.set_title("Frauds, by amount. Alerts lie right of each line")
left.legend(loc="lower left")
caught.T.plot.bar(
    ax=right, rot=0, ylabel="Share, on new rows", title="The same alerts, spent two ways"
)
figure.savefig("money_caught.png", dpi=120)
plt.show()
