"""Tables with blanks and with many categories, as they are.

Accuracy: test TPR at equal FPR, as in accuracy.py, in points above scikit-learn's logistic
regression on standardised medians, blank indicators and one-hot categories.
Guarantees: the share of simulated fits whose rule breaks a bound on 200,000 new rows.
Categories: CPU seconds of a fit with a column of 400 categories, and with one of 4.
"""

import time

import numpy as np
import pandas as pd
from accuracy import ALPHAS, tpr_at
from harness import data_folder, report
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from threadpoolctl import threadpool_limits

import roc_opt as ro

SPLITS, FITS, DELTA = 10, 400, 0.1
CAUSES = ("chance", "label", "value", "no blanks")


def gappy(rows: int, cause: str, seed: int) -> tuple[pd.DataFrame, np.ndarray]:
    """Six correlated markers and a site. 30% of the cells are blank, for the given cause."""
    rng = np.random.default_rng(seed)
    y = rng.random(rows) < 0.4
    X = rng.normal(size=(rows, 6)) + 0.5 * rng.normal(size=(rows, 1))
    X += np.outer(y, [1.5, 1.0, 0.7, 0.4, 0.0, 0.0])
    site = np.where(rng.random(rows) < 0.3 + 0.2 * y, "north", rng.choice(["east", "west"], rows))
    table = pd.DataFrame(X, columns=list("abcdef")).assign(site=site)
    high = np.column_stack([np.greater(X, np.median(X, axis=0)), site == "north"])
    chance = {"chance": 0.3, "label": 0.24 + 0.15 * y[:, None], "value": 0.15 + 0.3 * high}
    return table.mask(rng.random(table.shape) < chance.get(cause, 0)), y


def gains(X: pd.DataFrame, X_test: pd.DataFrame, y: np.ndarray, y_test: np.ndarray) -> list[float]:
    columns = make_column_transformer(
        (
            make_pipeline(SimpleImputer(strategy="median", add_indicator=True), StandardScaler()),
            make_column_selector(dtype_include="number"),
        ),
        remainder=OneHotEncoder(handle_unknown="ignore", sparse_output=False),
    )
    usual = make_pipeline(columns, LogisticRegression(max_iter=1000)).fit(X, y)
    base = tpr_at(usual.decision_function(X_test), y_test).mean()
    fits = [method(ALPHAS).fit(X, y) for method in (ro.ConstrainedROC, ro.CutoffROC)]
    ours = [tpr_at(each.scores(X_test), y_test).mean() - base for each in fits]
    return [100 * each for each in (base, *ours)]


def accuracy(name: str, splits: list) -> dict[str, object]:
    base, gain, cutoff = np.transpose([gains(*split) for split in splits])
    error = gain.std(ddof=1) / len(gain) ** 0.5
    about = {"table": name, "logistic TPR": base.mean(), "cutoff": cutoff.mean()}
    return about | {"constrained": gain.mean(), "its error": error}


def real(table: pd.DataFrame) -> list:
    y = table.pop("label").to_numpy()
    return [
        train_test_split(table, y, test_size=0.5, stratify=y, random_state=k) for k in range(SPLITS)
    ]


def simulated(rows: int, cause: str) -> list:
    X_test, y_test = gappy(20_000, cause, 10**6)
    return [(X, X_test, y, y_test) for X, y in (gappy(rows, cause, k) for k in range(2 * SPLITS))]


def breaches() -> list[dict[str, object]]:
    X_new, y_new = gappy(200_000, "label", 10**6)
    X_new = X_new.astype({"site": "category"})
    stages = {"first_max_fpr": 0.04, "first_max_fnr": 0.1, "prevalence": 0.3, "max_fpr": 0.1}
    models = {
        "guaranteed": ro.NeymanPearsonClassifier(0.1, delta=DELTA),
        "one marker": ro.NeymanPearsonClassifier(0.1, delta=DELTA),
        "zone": ro.NeutralZoneClassifier(max_fpr=0.1, max_fnr=0.1, delta=DELTA),
        "two stages": ro.TwoStageClassifier(list("bcdef"), ["a"], **stages, delta=DELTA),
    }
    rows = []
    for name, model in models.items():
        columns, broken = ["a"] if name == "one marker" else list(X_new), 0
        # A referred row is measured, so stage two's column is complete.
        complete = (lambda X: X.fillna({"a": 0.0})) if name == "two stages" else (lambda X: X)
        for seed in range(FITS):
            X, y = gappy(2000 if name == "two stages" else 600, "label", seed)
            model.set_params(random_state=seed).fit(complete(X[columns]), y)
            calls = model.decide(complete(X_new[columns]))
            first = model.rule_.first if name == "two stages" else model.rule_
            missed = first.bounds.max_fnr and np.mean(first.decide(X_new[y_new]) == -1) > 0.1
            broken += bool(np.mean(calls[~y_new] == 1) > 0.1 or missed)
        rows.append({"rule": name, "broken": broken / FITS, "allowed": DELTA})
    return rows


def many_categories(rows: int, skew: float, effect: float) -> dict[str, object]:
    seconds = {}
    for levels in (4, 400):
        rng = np.random.default_rng(0)
        shares = np.arange(1.0, levels + 1) ** -skew
        town = rng.choice(levels, rows, p=shares / shares.sum())
        X = pd.DataFrame(rng.normal(size=(rows, 5))).assign(town=[f"t{k}" for k in town])
        y = X[0] + X[1] + rng.normal(0, effect, levels)[town] + rng.logistic(size=rows) > 1
        start = time.process_time()
        features = len(ro.ConstrainedROC(ALPHAS).fit(X, y).feature_names_)
        seconds[levels] = time.process_time() - start
    about = {"rows": rows, "skew": skew, "effect": effect, "features": features}
    return about | {"seconds": seconds[400], "times that of 4": seconds[400] / seconds[4]}


if __name__ == "__main__":
    folder = data_folder(__doc__)
    with threadpool_limits(1):
        tables = {n: real(pd.read_csv(folder / f"{n}.csv.gz")) for n in ("credit_data", "flchain")}
        tables |= {f"{n} rows, {c}": simulated(n, c) for n in (300, 3000) for c in CAUSES}
        report([accuracy(name, splits) for name, splits in tables.items()])
        report(breaches())
        kinds = [(n, skew, e) for n in (3000, 20_000) for skew in (0, 1) for e in (0, 0.7)]
        report([many_categories(*kind) for kind in kinds])
