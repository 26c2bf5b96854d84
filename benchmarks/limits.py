"""Each estimator's mean FPR on new rows, over α, through every option that changes its path.

Half the rows are negatives, and four of eight Gaussian columns carry the signal. A cell is shown
where there are at least 2/α negatives, and is marked if it lies outside 0.7 to 1.2.
"""

import argparse
import warnings

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression

import roc_opt as ro
from roc_opt.data.dataset import Dataset
from roc_opt.studies.aim import Aim
from roc_opt.studies.best_marker import best_marker

ALPHAS, NEW_ROWS, SHIFT = (0.01, 0.05, 0.2), 20_000, (1, 0.8, 0.6, 0.3, 0, 0, 0, 0)
SAMPLES = {60: 100, 300: 60, 3000: 20}
COLUMNS, ITEMS = list("abcdefgh"), [f"{c} >= {v}" for c in "abce" for v in (0, 0.5, 1, 1.5, 2)]


def draw(rows: int, seed: int) -> tuple[pd.DataFrame, np.ndarray]:
    y = np.arange(rows) % 2 == 1
    X = np.random.default_rng([rows, seed]).normal(size=(rows, len(SHIFT))) + np.outer(y, SHIFT)
    return pd.DataFrame(X, columns=COLUMNS), y


def sites(X: pd.DataFrame) -> pd.DataFrame:
    return X.assign(site=np.where(np.arange(len(X)) % 4 < 2, "north", "south"))


def false_alarms(called: np.ndarray, y: np.ndarray) -> float:
    return float((called[~y] > 0).mean())


def curve(kind, columns=COLUMNS, **options):
    def fpr(alpha, X, y, new, truth):
        rule = kind([alpha], **options).fit(X[columns], y).rules_[0]
        return false_alarms(rule.decide(new), truth)

    return fpr


def by_site(kind, thresholds):
    """In the worse site under one threshold, and else in both."""

    def fpr(alpha, X, y, new, truth):
        fitted = kind([alpha], thresholds=thresholds).fit(sites(X), y, segments="site")
        called = pd.Series(fitted.rules_[0].decide(sites(new)) > 0)[~truth]
        rates = called.groupby(sites(new)["site"]).mean()
        return rates.max() if thresholds == "one" else rates.mean()

    return fpr


def one_rule(make, mirrored=False):
    def fpr(alpha, X, y, new, truth):
        calls = make(alpha).fit(X, y).decide(new)
        return false_alarms(-calls, ~truth) if mirrored else false_alarms(calls, truth)

    return fpr


def zone(**options):
    return one_rule(lambda a: ro.NeutralZoneClassifier(max_fpr=a, max_fnr=0.1, **options))


def stages(alpha, X, y, new, truth):
    bounds = {"first_max_fpr": alpha, "first_max_fnr": 0.1, "prevalence": 0.5}
    return false_alarms(
        ro.TwoStageClassifier(["b", "e"], **bounds).fit(X, y).rule_.first.decide(new), truth
    )


def both_stages(alpha, X, y, new, truth):
    bounds = {"first_max_fpr": alpha / 2, "first_max_fnr": 0.1, "max_fpr": alpha}
    fitted = ro.TwoStageClassifier(["b", "e"], **bounds, prevalence=0.7).fit(X, y)
    return false_alarms(fitted.decide(new), truth)


def marker(alpha, X, y, new, truth):
    rule = best_marker(Dataset.read(X, y), Aim.read(1 - alpha, None))
    return false_alarms(rule.decide(new), truth)


FROZEN = FrozenEstimator(LogisticRegression().fit(*draw(500, 10**6)))
FITS = {
    "constrained": curve(ro.ConstrainedROC),
    "psi": curve(ro.ConstrainedROC, loss="psi"),
    "hinge": curve(ro.ConstrainedROC, loss="hinge"),
    "zero_one": curve(ro.ConstrainedROC, list("abce"), loss="zero_one"),
    "zero_one dc": curve(ro.ConstrainedROC, loss="zero_one", formulation="dc"),
    "max_features": curve(ro.ConstrainedROC, max_features=3),
    "costs": curve(ro.ConstrainedROC, costs=[3, 2, 1, 1, 1, 1, 1, 1], max_cost=3),
    "psi panel": curve(ro.ConstrainedROC, loss="psi", max_features=3, formulation="dc"),
    "monotone": curve(ro.ConstrainedROC, monotone=dict.fromkeys(COLUMNS, 1)),
    "unscaled": curve(ro.ConstrainedROC, standardize=False),
    "additive": curve(ro.ConstrainedROC, kernel="additive"),
    "pairwise": curve(ro.ConstrainedROC, kernel="pairwise"),
    "rbf": curve(ro.ConstrainedROC, kernel="rbf"),
    "poly": curve(ro.ConstrainedROC, kernel="poly"),
    "segments one": by_site(ro.ConstrainedROC, "one"),
    "segments each": by_site(ro.ConstrainedROC, "each"),
    "cutoff": curve(ro.CutoffROC),
    "cutoff hinge": curve(ro.CutoffROC, loss="hinge"),
    "cutoff psi": curve(ro.CutoffROC, loss="psi"),
    "cutoff zero_one": curve(ro.CutoffROC, list("abce"), loss="zero_one"),
    "cutoff additive": curve(ro.CutoffROC, kernel="additive"),
    "cutoff segments": by_site(ro.CutoffROC, "one"),
    "forest": curve(ro.CutoffROC, estimator=RandomForestClassifier(30)),
    "boosting": curve(ro.CutoffROC, estimator=HistGradientBoostingClassifier(max_iter=50)),
    "frozen": curve(ro.CutoffROC, estimator=FROZEN),
    "card": one_rule(ro.PointScoreClassifier),
    "card fnr": one_rule(lambda a: ro.PointScoreClassifier(a, guarantee="fnr"), mirrored=True),
    "card exact": one_rule(lambda a: ro.PointScoreClassifier(a, 3, 3, items=ITEMS, search="exact")),
    "zone": zone(),
    "zone additive": zone(kernel="additive"),
    "zone forest": zone(estimator=RandomForestClassifier(30)),
    "zone frozen": zone(estimator=FROZEN),
    "stage one": stages,
    "both stages": both_stages,
    "study's marker": marker,
}
SEGMENTED = {"segments one", "segments each", "cutoff segments"}


def ratio(name: str, rows: int, alpha: float, seed: int) -> float:
    warnings.simplefilter("ignore")
    return FITS[name](alpha, *draw(rows, seed), *draw(NEW_ROWS, seed)) / alpha


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--fits", nargs="+", default=FITS, choices=FITS)
    parser.add_argument("--scale", type=float, default=1, help="times the usual number of samples")
    given = parser.parse_args()
    cells = [(rows, alpha) for rows in SAMPLES for alpha in ALPHAS if rows / 2 >= 2 / alpha]
    print(f"{'':<16}", *(f"{f'{rows}, {alpha}':>14}" for rows, alpha in cells))
    for name in given.fits:
        line = []
        for rows, alpha in cells:
            if name in SEGMENTED and rows / 4 < 2 / alpha:
                line.append("")
                continue
            seeds = range(round(given.scale * SAMPLES[rows]))
            found = pd.Series(Parallel(-1)(delayed(ratio)(name, rows, alpha, k) for k in seeds))
            mark = "" if 0.7 <= found.mean() <= 1.2 else "! "
            line.append(f"{mark}{found.mean():.2f} ± {found.sem():.2f}")
        print(f"{name:<16}", *(f"{each:>14}" for each in line), flush=True)


if __name__ == "__main__":
    main()
