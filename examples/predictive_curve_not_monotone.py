# %% [markdown]
# A stricter threshold on a raw marker can lower the PPV. On its likelihood ratio it cannot.
#
# The marker is higher in the ill on average, but varies more in the healthy. So the very highest
# values are mostly healthy people's. The likelihood ratio knows that, and ranks them low.

# %%
import matplotlib.pyplot as plt
import numpy as np

import roc_opt as ro

# %%
PREVALENCE = 0.2

# %%
model = ro.population.GaussianModel([2.0], [[1.0]], [0.0], [[4.0]])
X_train, y_train = model.sample(5_000, random_state=0)
X, y = model.sample(200_000, random_state=1)
ratio = ro.LikelihoodRatio("gaussian_unequal").fit(X_train, y_train)

# %%
ax, fall = None, {}
for name, scores in {"raw marker": X[:, 0], "likelihood ratio": ratio.scores(X)}.items():
    # Thresholds that call between 1% and 99% of the rows, from loose to strict.
    thresholds = np.quantile(scores, np.linspace(0.01, 0.99, 99))
    curve = ro.RocCurve.from_decisions(y == 1, scores[:, None] > thresholds, name=name)
    values = ro.predictive_curve(curve, prevalence=PREVALENCE)
    fall[name] = (np.maximum.accumulate(values.ppv) - values.ppv).max()
    monotone = values.check_orders().hazard_rate
    print(f"{name}: the PPV falls by up to {fall[name]:.3f}; rising within noise: {monotone}")
    ax = values.plot(ax, level=None)

ax.figure.savefig("predictive_curve_not_monotone.png")
plt.show()
