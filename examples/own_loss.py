# %% [markdown]
# A loss of your own: one that stops growing, so that mislabelled rows cannot drag the rule.
#
# The logistic loss grows without end as a row gets more wrong. The Savage loss, 1 / (1 + exp(z))²,
# levels off. Its value and two derivatives are all that the solver needs.

# %%
import matplotlib.pyplot as plt
import numpy as np
from scipy.special import expit

import roc_opt as ro


# %%
class Savage(ro.Loss):
    convex = False

    def derivatives(self, z: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        p = expit(-z)
        return p**2, -2 * p**2 * (1 - p), 2 * p**2 * (1 - p) * (2 - 3 * p)


# %%
def sample(seed: int, rows: int) -> tuple[np.ndarray, np.ndarray]:
    rng = np.random.default_rng(seed)
    y = rng.random(rows) < 0.5
    return rng.normal(size=(rows, 2)) + np.outer(y, [2.0, 2.0]), y


# %%
# A faulty batch: 5% of the rows read far too high on one marker, and are negatives.
X, y = sample(0, 600)
X[:30, 0], y[:30] = X[:30, 0] + 9, False
losses = {"logistic": "logistic", "Savage": Savage()}
rules = {
    name: ro.WeightedProblem(X, y, 0.5, loss, ro.Penalty(l2=1e-3)).solve()
    for name, loss in losses.items()
}

# %%
X_new, y_new = sample(1, 20_000)
errors = {
    name: np.mean((rule.decision_function(X_new) > 0) != y_new) for name, rule in rules.items()
}
for name, rule in rules.items():
    print(f"{name}: {rule.status}, coef {rule.coef.round(2)}, error on new rows {errors[name]:.3f}")

# %%
figure, (left, right) = plt.subplots(1, 2, figsize=(11, 4.2), layout="constrained")
z = np.linspace(-4, 4, 200)
left.plot(z, np.logaddexp(0, -z), z, Savage().value(z))
left.set(xlabel="Margin z", ylabel="V(z)", title="A loss that levels off")
left.legend(losses)
right.scatter(*X.T, c=np.where(y, "C3", "0.6"), s=8, linewidths=0)
for k, (name, rule) in enumerate(rules.items()):
    (a, b), label = rule.coef, f"{name}: {errors[name]:.1%} wrong on new rows"
    right.axline((0, -rule.intercept / b), slope=-a / b, color=f"C{k}", label=label)
right.set(xlabel="Marker 1", ylabel="Marker 2", title="The faulty batch drags only one rule")
right.legend(loc="lower right")
figure.savefig("own_loss.png", dpi=120)
plt.show()
