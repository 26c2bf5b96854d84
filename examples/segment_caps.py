# %% [markdown]
# A cap on FPR in every segment, and what each cap costs in TPR.
#
# One marker reads high in older people whether they are ill or not, and the rule may not ask for
# the age. A single cap lets their false alarms run far above α. Raising the threshold until they
# fit wastes the others' budget; stating the caps turns the rule towards the other marker instead.

# %%
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

import roc_opt as ro
from roc_opt.rates import fpr, tpr

# %%
ALPHA, AGES = 0.05, ["young", "middle", "old"]


def people(seed: int, rows: int) -> tuple[pd.DataFrame, np.ndarray]:
    rng = np.random.default_rng(seed)
    age, ill = rng.choice(AGES, rows, p=[0.4, 0.4, 0.2]), rng.random(rows) < 0.3
    X = rng.normal(size=(rows, 2)) + np.outer(ill, [1.4, 1.2]) + np.outer(age == "old", [2, 0])
    return pd.DataFrame(X, columns=["a", "b"]).assign(age=age), ill


def best(limits) -> ro.RateClassifier:
    return ro.RateClassifier(maximize=tpr(), subject_to=limits, hidden="age").fit(*people(0, 9000))


# %%
pooled, each = best(fpr() <= ALPHA), best(fpr(by="age") <= ALPHA)
print(each.problem_, each.constraints_.round(3), sep="\n\n", end="\n\n")

# %%
X, ill = people(1, 50_000)
scores = pooled.scores(X)
cut = np.quantile(scores[(X["age"] == "old") & ~ill], 1 - ALPHA)
calls = pd.DataFrame(
    {
        "one cap": pooled.predict(X),
        "its threshold raised": scores > cut,
        "a cap each": each.predict(X),
    }
)
rates, found = calls[~ill].groupby(X["age"]).mean().T[AGES], calls[ill].mean()
print(f"On new rows, FPR by segment and TPR:\n{rates.assign(TPR=found).round(3)}")

# %%
# The price is the slope of the best TPR as one cap moves.
grid, others = np.linspace(0.02, 0.14, 7), [fpr(where={"age": age}) <= ALPHA for age in AGES[:2]]
reached = [best([*others, fpr(where={"age": "old"}) <= cap]).value_ for cap in grid]
price = each.constraints_.loc[f"fpr(age=old) <= {ALPHA}", "price"]

# %%
figure, (left, right) = plt.subplots(1, 2, figsize=(11, 4.2), layout="constrained")
rates.rename(lambda name: f"{name}\nTPR {found[name]:.2f}").plot.bar(ax=left, rot=0)
left.axhline(ALPHA, color="black", linestyle=":")
left.set(ylabel="FPR on new rows", title="Three ways to keep false alarms down")
right.plot(grid, reached, "o-", label="held-out TPR")
right.axline((ALPHA, each.value_), slope=price, color="C3", label=f"price {price:.1f}")
right.set(xlabel="Cap on the FPR of the old", title="A cap's price is a slope")
right.legend()
figure.savefig("segment_caps.png", dpi=120)
plt.show()
