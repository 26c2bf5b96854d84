"""Figure S1: the three methods on real data, judged on clients that no fit has seen.

A Portuguese bank phoned its clients to sell a term deposit; the positives are those who took it.
The column `duration`, the length of the call, is known only after the call. So these curves compare
methods, and overstate how well the bank could choose whom to phone.

The data are UCI's Bank Marketing set: S. Moro, R. Laureano and P. Cortez, "Using Data Mining for
Bank Direct Marketing: An Application of the CRISP-DM Methodology", ESM 2011, pp. 117-121.

    python benchmarks/bank_marketing.py bank.csv [--kernels]
"""

import argparse

import pandas as pd
from sklearn.model_selection import train_test_split

import roc_opt as ro

parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
parser.add_argument("csv", help="bank.csv, bank-full.csv, or a table like them with the label last")
parser.add_argument("--kernels", action="store_true", help="add the two RBF curves")
arguments = parser.parse_args()

clients = pd.read_csv(arguments.csv, sep=None, engine="python")
X, y = ro.encode_table(clients.iloc[:, :-1]), clients.iloc[:, -1]
X_train, X_test, y_train, y_test = train_test_split(X, y, test_size=0.5, stratify=y, random_state=0)

# A support vector machine is the hinge loss. Penalties and bandwidths are tuned on training rows.
# With few positives, the best hinge rule can ignore nearly every column. A cutoff then has little
# to rank by: see examples/hinge_cutoff_fails.py.
methods = {
    "constrained linear ψ": ro.ConstrainedROC(loss="psi"),
    "weighted linear SVM": ro.WeightedROC(loss="hinge"),
    "cutoff linear SVM": ro.CutoffROC(loss="hinge"),
}
if arguments.kernels:
    methods["weighted RBF SVM"] = ro.WeightedROC(loss="hinge", kernel="rbf")
    methods["cutoff RBF SVM"] = ro.CutoffROC(loss="hinge", kernel="rbf")
curves = {
    name: method.fit(X_train, y_train).evaluate(X_test, y_test) for name, method in methods.items()
}

rates = [0.05, 0.1, 0.2, 0.4]
columns = [f"TPR at {fpr}" for fpr in rates]
table = pd.DataFrame([curve.tpr_at(rates) for curve in curves.values()], list(curves), columns)
table["AUC"] = [curve.auc() for curve in curves.values()]
print(f"On {len(y_test):,} held-out clients:\n{table.round(3)}")
print("`duration` is known only after the call, so a real campaign would do worse.")

ax = None
for name, curve in curves.items():
    ax = curve.plot(ax, band=False, label=name, linestyle="--" if "RBF" in name else "-")
ax.set_title(f"Bank marketing: {len(y_test):,} held-out clients")
ax.figure.savefig("bank_marketing.png", dpi=120)
