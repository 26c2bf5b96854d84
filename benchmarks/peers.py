"""The usual classifiers on the 17 public sets as they are, with their test scores cached."""

import time
import warnings
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

SETS = [
    *("bank", "bank_full", "credit_data", "credit_default", "flchain", "german_credit"),
    *("heart_cleveland", "hmda", "htru2", "ionosphere", "magic", "mammography", "mlc_churn"),
    *("phoneme", "pima", "spambase", "wdbc"),
]
MOST_SECONDS = 60


def splits(folder: Path, name: str, first_seed: int = 0) -> Iterator[list]:
    """Stratified halves X, X_test, y, y_test: 10 under 1,500 rows, 3 under 12,000, else 1."""
    X = pd.read_csv(folder / f"{name}.csv.gz")
    y = X.pop("label").to_numpy()
    X = X.astype(dict.fromkeys(X.select_dtypes(exclude="number"), "category"))
    for seed in range(10 if len(y) < 1500 else 3 if len(y) < 12_000 else 1):
        yield train_test_split(X, y, test_size=0.5, stratify=y, random_state=first_seed + seed)


def logistic():
    columns = make_column_transformer(
        (
            SimpleImputer(strategy="median", add_indicator=True),
            make_column_selector(dtype_include="number"),
        ),
        remainder=OneHotEncoder(drop="first", handle_unknown="ignore", sparse_output=False),
    )
    return make_pipeline(columns, StandardScaler(), LogisticRegression(max_iter=1000))


def explainable():
    from interpret.glassbox import ExplainableBoostingClassifier

    stop = time.process_time() + MOST_SECONDS

    def out_of_time(bag_index, step_index, progress, metric) -> bool:
        return time.process_time() > stop

    return ExplainableBoostingClassifier(outer_bags=4, n_jobs=1, callback=out_of_time)


class CatBoost:
    """At its defaults. It takes categories as text, with no blanks."""

    def fit(self, X, y):
        from catboost import CatBoostClassifier

        self.named = list(X.select_dtypes("category"))
        model = CatBoostClassifier(thread_count=1, verbose=False, allow_writing_files=False)
        self.model = model.fit(self._as_text(X), y, cat_features=self.named)
        return self

    def decision_function(self, X):
        return self.model.predict(self._as_text(X), "RawFormulaVal")

    def _as_text(self, X):
        return X.assign(**{name: X[name].astype(object).map(str) for name in self.named})


PEERS = {
    "logistic": logistic,
    "boosting": lambda: HistGradientBoostingClassifier(random_state=0),
    "catboost": CatBoost,
    "explainable": explainable,
}


def peer_scores(peer: str, split: list, file: Path) -> tuple[np.ndarray, float]:
    """Test scores and the fit's processor seconds, from the file if it exists."""
    if not file.exists():
        X, X_test, y, _ = split
        with warnings.catch_warnings(action="ignore"):
            start = time.process_time()
            model = PEERS[peer]().fit(X, y)
            seconds = time.process_time() - start
            np.savez(file, scores=model.decision_function(X_test), seconds=seconds)
    saved = np.load(file)
    return saved["scores"], float(saved["seconds"])
