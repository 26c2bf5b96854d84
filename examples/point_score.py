# %% [markdown]
# A card that is chosen for its specificity, beside rounded logistic coefficients.
#
# The usual recipe for a bedside score fits logistic regression to yes-or-no items, and rounds its
# coefficients. Those points serve the patient of average risk. A cut at 95% specificity asks
# another question: which few patients are the surest cases?
#
# Here nearly every case has fever, cough and fatigue. Those signs rule the disease out well, so the
# likelihood prizes them. But a fifth of the others have a cold, with all three, so they cannot rule
# it in. Both cards choose three of the same items on the same rows, and only the aim differs.

# %%
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from sklearn.feature_selection import SequentialFeatureSelector
from sklearn.linear_model import LogisticRegression

import roc_opt as ro
from roc_opt.plots.style import COLOURS, style_axes

# %%
FPR, MAX_ITEMS, MAX_POINTS = 0.05, 3, 5
# The share with each sign: among the well, those with a cold, and the cases.
SIGNS = {
    "fever": (0.05, 0.9, 0.98),
    "cough": (0.10, 0.9, 0.97),
    "fatigue": (0.15, 0.9, 0.97),
    "rash": (0.06, 0.06, 0.40),
    "joint pain": (0.06, 0.06, 0.35),
    "red eyes": (0.06, 0.06, 0.30),
}


# %%
def patients(rows: int, seed: int) -> tuple[pd.DataFrame, np.ndarray]:
    rng = np.random.default_rng(seed)
    kind = rng.choice(3, rows, p=[0.56, 0.14, 0.3])
    table = {sign: rng.random(rows) < np.take(shares, kind) for sign, shares in SIGNS.items()}
    return pd.DataFrame(table), kind == 2


# %%
(X, y), (X_new, y_new) = patients(4000, seed=0), patients(100_000, seed=1)

# %%
# The recipe: add items one at a time, scale the largest coefficient to 5 points, and round.
stepwise = SequentialFeatureSelector(
    LogisticRegression(), n_features_to_select=MAX_ITEMS, scoring="neg_log_loss", cv=2
)
kept = X.columns[stepwise.fit(X, y).get_support()]
coef = pd.Series(LogisticRegression().fit(X[kept], y).coef_[0], kept)
rounded = (MAX_POINTS * coef / coef.abs().max()).round().reindex(X.columns, fill_value=0)

# %%
card = ro.PointScoreClassifier(FPR, MAX_ITEMS, MAX_POINTS, prevalence=0.1).fit(X, y).rule_
print(card)
chosen = card.points.rename(lambda name: name.removesuffix(" = 1")).reindex(X.columns, fill_value=0)

# %%
curves = {
    "rounded logistic coefficients": ro.roc_curve(y_new, X_new @ rounded),
    "card for 95% specificity": ro.roc_curve(y_new, card.scores(X_new)),
}
rounded_tpr, card_tpr = (float(each.tpr_at(FPR, interpolate=False)) for each in curves.values())
rounded_lax, card_lax = (float(each.tpr_at(0.2)) for each in curves.values())
print(f"\nOn new patients, at a specificity of at least {1 - FPR:.0%}:")
print(f"the rounded coefficients find {rounded_tpr:.1%} of cases, and the card {card_tpr:.1%}.")
print(f"At 80% the order turns: {rounded_lax:.1%} and {card_lax:.1%}. No card is best everywhere.")

# %%
figure, (left, right) = plt.subplots(1, 2, figsize=(11, 4.6), layout="constrained")
for ax in (left, right):
    style_axes(ax)
for (name, curve), points, colour, shift in zip(
    curves.items(), (rounded, chosen), (COLOURS[1], COLOURS[0]), (-0.2, 0.2), strict=True
):
    left.bar_label(left.barh(np.arange(len(points)) + shift, points, 0.38, color=colour), padding=3)
    right.plot(curve.fpr, curve.tpr, "o-", color=colour, markersize=5, label=name)
left.set_yticks(range(len(SIGNS)), list(SIGNS))
left.invert_yaxis()
left.set(xlabel="Points", title="Two cards from the same six items")
right.axvline(FPR, color="black", linestyle=":", label="95% specificity")
right.set(xlim=(0, 0.4), ylim=(0, 1), title="Each total as a cut, on new patients")
right.set(xlabel="False-positive rate (1 − specificity)", ylabel="Sensitivity")
right.legend(frameon=False, loc="lower right")
figure.savefig("point_score.png", dpi=120)
plt.show()
