# %% [markdown]
# One goal, two models: a linear program over calls, and the ψ model over coefficients.
#
# The LP is given each row's chances, and chooses a call for each row. It is solved exactly, and its
# prices combine the chances into a rule of any shape. The ψ model moves one line, and needs no
# chances. So the LP wins where the chances are about right, and ψ where the rule must be one line
# and they are not.

# %%
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression

import roc_opt as ro
from roc_opt.rates import fpr, tpr


# %%
def stakes(seed: int, rows: int) -> tuple[pd.DataFrame, np.ndarray]:
    """Logistic regression is right, and a case is worth the more the further b is from 0."""
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.normal(size=(rows, 2)), columns=["a", "b"])
    return X.assign(worth=X["b"] ** 2), rng.logistic(size=rows) < 1.5 * X["a"] - 1


def crossed(seed: int, rows: int) -> tuple[pd.DataFrame, np.ndarray]:
    """The classes lie across each other, so logistic regression is wrong."""
    X, y = ro.population.paper_2d().sample(rows, seed)
    return pd.DataFrame(X, columns=["a", "b"]).assign(worth=1.0), y == 1


# %%
worlds = {"right chances": (stakes, 0.2), "wrong chances": (crossed, 0.7)}
found, rules = pd.DataFrame(), {}
for name, (rows, alpha) in worlds.items():
    (X, y), (new, truth) = rows(0, 3000), rows(1, 30_000)
    goal = {"maximize": tpr(value="worth"), "subject_to": fpr() <= alpha}
    calls = ro.RateClassifier(**goal, estimator=LogisticRegression()).fit(X, y)
    psi = ro.RateProblem(
        X[["a", "b"]], y, maximize=tpr(value=X["worth"]), subject_to=fpr() <= alpha
    )
    rules[name] = {"LP over calls": calls.rule_, "ψ model": psi.rule(psi.solve())}
    for kind, rule in rules[name].items():
        found.loc[kind, name] = np.average(rule.predict(new), weights=new["worth"] * truth)
    print(calls.problem_, psi, sep="\n\n", end="\n\n")
print(f"The share of the worth that is found, on new rows:\n{found.round(3)}")

# %%
# With its own scores, RateClassifier tries the constrained method's line in the LP too.
both = ro.RateClassifier(**goal).fit(X, y).predict(new)[truth].mean()
print(f"With wrong chances, the default finds {both:.3f}.")

# %%
figure, axes = plt.subplots(1, 2, figsize=(11, 4.2), layout="constrained")
for ax, (name, (rows, _)) in zip(axes, worlds.items(), strict=True):
    X, y = rows(0, 600)
    ax.scatter(X["a"], X["b"], 6, np.where(y, "C3", "0.6"))
    a, b = np.meshgrid(*(np.linspace(*ends, 200) for ends in (ax.get_xlim(), ax.get_ylim())))
    points = pd.DataFrame(
        {"a": a.ravel(), "b": b.ravel(), "worth": b.ravel() ** 2 if rows is stakes else 1.0}
    )
    for k, (kind, rule) in enumerate(rules[name].items()):
        ax.contour(a, b, rule.decide(points).reshape(a.shape), [0], colors=f"C{2 * k}")
        ax.plot([], c=f"C{2 * k}", label=f"{kind}: {found.loc[kind, name]:.2f}")
    ax.set(xlabel="a", ylabel="b", title=name.capitalize())
    ax.legend(loc="lower left")
figure.savefig("calls_or_psi.png", dpi=120)
plt.show()
