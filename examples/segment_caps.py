# %% [markdown]
# A cap on FPR in every segment, and what each cap costs in TPR.
#
# One marker reads high in older people whether they are ill or not. A single cap lets their false
# alarms run far above α. Raising the threshold until they fit wastes the others' budget; stating
# the caps in the problem turns the rule towards the other marker instead.

# %%
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

import roc_opt as ro
from roc_opt.rates import fpr, tpr

# %%
ALPHA = 0.05
rng = np.random.default_rng(0)
age = rng.choice(["young", "middle", "old"], 6000, p=[0.4, 0.4, 0.2])
ill = rng.random(len(age)) < 0.3
X = rng.normal(size=(len(age), 2)) + np.outer(ill, [1.4, 1.2]) + np.outer(age == "old", [2, 0])
segments = {name: age == name for name in ("young", "middle", "old")}


# %%
def capped(alpha_for_old: float) -> ro.RateProblem:
    limits = {"young": ALPHA, "middle": ALPHA, "old": alpha_for_old}
    caps = [fpr(where=rows, name=name) <= limits[name] for name, rows in segments.items()]
    return ro.RateProblem(X, ill, maximize=tpr(), subject_to=caps, penalty=ro.Penalty(l2=1e-3))


# %%
print(capped(ALPHA), end="\n\n")
each = capped(ALPHA).solve()
print(each.constraints.round(3), end="\n\n")

# %%
pooled = ro.ConstrainedProblem(X, ill, ALPHA, penalty=ro.Penalty(l2=1e-3)).solve()
scores = pooled.decision_function(X)
cut = max(
    np.quantile(scores[rows & ~ill], 1 - ALPHA, method="higher") for rows in segments.values()
)
calls = pd.DataFrame(
    {
        "one cap": scores > 0,
        "its threshold raised": scores > cut,
        "a cap each": each.decision_function(X) > 0,
    }
)
rates = pd.DataFrame({name: calls[rows & ~ill].mean() for name, rows in segments.items()})
found = calls[ill].mean()
print(f"On the training rows, FPR by segment and TPR:\n{rates.assign(TPR=found).round(3)}")

# %%
# The price is the slope of the best objective as one cap moves.
grid = np.linspace(0.02, 0.2, 10)
reached = [1 - solution.objective for solution in ro.solve_all(map(capped, grid))]
price = each.constraints.price.iloc[-1]

# %%
figure, (left, right) = plt.subplots(1, 2, figsize=(11, 4.2), layout="constrained")
rates.rename(lambda name: f"{name}\nTPR {found[name]:.2f}").plot.bar(ax=left, rot=0)
left.axhline(ALPHA, color="black", linestyle=":")
left.set(ylabel="Training FPR", title="Three ways to keep false alarms down")
right.plot(grid, reached, "o-", label="1 − objective, which stands for TPR")
right.axline((ALPHA, 1 - each.objective), slope=price, color="C3", label=f"price {price:.1f}")
right.set(xlabel="Cap on the FPR of the old", title="A cap's price is a slope")
right.legend()
figure.savefig("segment_caps.png", dpi=120)
plt.show()
