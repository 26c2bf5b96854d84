"""How RateClassifier's limits fare on new rows, in simulations where the linear model is wrong.

average: each limit's mean value on new rows, as a share of its size by which it is broken.
delta: the share of fits, at δ = 0.1, that break any limit; and the share that are refused.
classes: Gaussian problems of three and four labels, against the exact optimum.
"""

import argparse
from contextlib import suppress

import numpy as np
import pandas as pd
from harness import report
from joblib import Parallel, delayed

import roc_opt as ro
from roc_opt.guarantees.binding import bound_limits
from roc_opt.rates import call_rate, called, changed, f1, fnr, fpr, npv, ppv, tpr, undecided

SHAPES = [(200, 3), (200, 30), (1000, 10), (5000, 3), (5000, 30)]
GAP = tpr(where={"group": True}) - tpr(where={"group": False})
CANCER = {"maximize": called("grave", given="grave")}
KINDS = {
    "FPR": {"maximize": tpr(), "subject_to": fpr() <= 0.05},
    "TPR": {"minimize": fpr(), "subject_to": fnr() <= 0.1},
    "by site": {"maximize": tpr(), "subject_to": fpr(by="site") <= 0.1},
    "PPV": {"maximize": tpr(), "subject_to": ppv() >= 0.8},
    "NPV": {"minimize": fpr(), "subject_to": npv() >= 0.9},
    "F1": {"maximize": ppv(), "subject_to": f1() >= 0.4},
    "gap": {"maximize": tpr(), "subject_to": [fpr() <= 0.1, abs(GAP) <= 0.1]},
    "hidden gap": {
        "maximize": tpr(),
        "subject_to": [fpr() <= 0.1, abs(GAP) <= 0.1],
        "hidden": "group",
    },
    "alerts": {"maximize": tpr(value="amount"), "subject_to": call_rate() <= 0.1},
    "money": {"maximize": tpr(), "subject_to": fpr(value="amount") <= 0.05},
    "changes": {"maximize": f1(), "subject_to": changed("old") <= 0.1},
    "zone": {"minimize": undecided(), "subject_to": [fpr() <= 0.05, fnr() <= 0.05]},
    "undecided": {"minimize": fpr() + fnr(), "subject_to": undecided() <= 0.3},
    "3 labels": CANCER
    | {"subject_to": [called("grave", "well") <= 0.05, called("grave", "mild") <= 0.1]},
}
GUARANTEED = {
    "rates, gap, PPV": {
        "maximize": tpr(),
        "subject_to": [fpr(by="site") <= 0.15, ppv() >= 0.75, abs(GAP) <= 0.2],
    },
    "F1, PPV at a prevalence": {
        "maximize": tpr(),
        "subject_to": [f1() >= 0.4, ppv(prevalence=0.1) >= 0.4],
    },
    **{name: KINDS[name] for name in ("FPR", "zone", "3 labels")},
}


def rows(size: int, columns: int, seed: int, three: bool) -> tuple[pd.DataFrame, np.ndarray]:
    rng = np.random.default_rng(seed)
    ill, group, site = rng.random(size) < 0.35, rng.random(size) < 0.4, rng.integers(3, size=size)
    X = rng.normal(size=(size, columns))
    X[:, 0] = X[:, 0] * (1 + 0.5 * ill) + ill * (1 + group) + 0.4 * site
    X[:, 1] += ill + group
    X[:, 2] += 0.5 * ill - (mild := ~ill & (rng.random(size) < 0.4))
    table = pd.DataFrame(X).add_prefix("x").assign(group=group, site=np.take([*"abc"], site))
    table = table.assign(amount=rng.lognormal(size=size), old=X[:, 1] > 1.3)
    return table, np.select([ill, mild], ["grave", "mild"], "well") if three else ill


def breaches(options: dict, shape: tuple[int, int], fits: int) -> np.ndarray:
    """(fits that are not refused, limits): the excess on new rows, over the limit's size."""
    three, found, data = "grave" in str(options), [], None
    for seed in range(1, fits + 1):
        with suppress(ro.InputError):
            rule = ro.RateClassifier(**options).fit(*rows(*shape, seed, three)).rule_
            if data is None:
                data = rule.read(
                    *rows(100_000 if rule.delta else 20_000, shape[1], 0, three), None, None
                )
                limits = [each for limit in rule.limits for each in bound_limits(limit, data)]
            calls = rule.call_codes(data.table)
            found.append(
                [e.side * (e.quantity.at(data, calls) - e.limit) / abs(e.limit) for e in limits]
            )
    return np.array(found)


def on_average(name: str, fits: int) -> dict[str, object]:
    found = {shape: breaches(KINDS[name], shape, fits) for shape in SHAPES}
    worst = {str(shape): np.nanmean(each, axis=0).max() for shape, each in found.items()}
    return {
        "limit": name,
        **worst,
        "refused": 1 - sum(map(len, found.values())) / fits / len(found),
    }


def guaranteed(name: str, fits: int) -> dict[str, object]:
    found = breaches(GUARANTEED[name] | {"delta": 0.1}, (3000, 5), fits)
    return {
        "limits": name,
        "broken": (found > 0).any(axis=1).sum() / fits,
        "refused": 1 - len(found) / fits,
    }


def near_optimum(labels: int, equal: bool, fits: int) -> dict[str, object]:
    spreads = [np.eye(3) if equal else np.diag(np.roll([2, 1, 0.5], k)) for k in range(labels)]
    means = [[1.5, 1.5, 0.5], [0, 0, 0], [1, 0, 1], [0, 1.5, -1]]
    world = ro.population.GaussianClasses(
        {k: (1 + k % 2, means[k], spreads[k]) for k in range(labels)}
    )
    caps = [
        called(0, given=k) <= cap
        for k, cap in zip(range(1, labels), (0.05, 0.1, 0.1), strict=False)
    ]
    goal = {"maximize": called(0, given=0), "subject_to": caps}
    model = ro.RateClassifier(**goal, kernel="linear" if equal else "additive")
    rules = [model.fit(*world.sample(10_000, seed)).rule_ for seed in range(fits)]
    reached = np.mean([world.rate(goal["maximize"], rule) for rule in rules])
    spent = [np.mean([world.rate(c.quantity, rule) for rule in rules]) / c.limit for c in caps]
    figures = {
        "optimum": world.optimum(**goal).value,
        "reached": reached,
        "most of a cap": max(spent),
    }
    return {"labels": labels, "equal covariances": equal, **figures}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("job", choices=("average", "delta", "classes"))
    parser.add_argument("--fits", type=int)
    options = parser.parse_args()
    tasks = {
        "average": [delayed(on_average)(name, options.fits or 40) for name in KINDS],
        "delta": [delayed(guaranteed)(name, options.fits or 500) for name in GUARANTEED],
        "classes": [
            delayed(near_optimum)(k, e, options.fits or 5) for k in (3, 4) for e in (True, False)
        ],
    }
    report(Parallel(2)(tasks[options.job]))
