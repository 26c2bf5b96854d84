"""How often the guarantees fail, and what they cost, on populations whose true rates are known."""

import argparse
from collections.abc import Iterator

import numpy as np
from harness import report
from scipy.stats import norm
from sklearn.linear_model import LogisticRegression

import roc_opt as ro
from roc_opt.population import GaussianModel

Rows = Iterator[dict[str, object]]
PREVALENCE = 0.1


def balanced(model: GaussianModel, rows: int, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """A case-control sample: as many positives as negatives."""
    X, y = model.sample(4 * rows, seed)
    kept = np.sort(np.concatenate([np.flatnonzero(y == label)[: rows // 2] for label in (0, 1)]))
    return X[kept], y[kept]


def neyman_pearson() -> Rows:
    """1,000 fits at α = δ = 0.05, on 1,000 rows of two Gaussian or two three-valued features."""
    model = GaussianModel([1.5, 0.5], np.eye(2), [0, 0], np.eye(2))
    edges = np.array([-np.inf, 0.3, 1.8, np.inf])
    cells = np.array([(first, second) for first in range(3) for second in range(3)])
    masses = [
        np.outer(*(np.diff(norm.cdf(edges - mean)) for mean in means)).ravel()
        for means in ([0, 0], [1.5, 0.5])
    ]
    settings = [("continuous", None, "fpr"), ("tied", None, "fpr")]
    settings += [(kind, LogisticRegression(), "fnr") for kind in ("continuous", "tied")]
    settings += [(kind, LogisticRegression(), "fpr") for kind in ("continuous", "tied", "counts")]
    for kind, estimator, guarantee in settings:
        rule, rates = ro.NeymanPearsonClassifier(estimator=estimator, guarantee=guarantee), []
        for seed in range(1000):
            X, y = balanced(model, 1000, seed)
            if kind == "continuous":
                rule.fit(X, y)
                true = model.rates(rule.coef_, rule.intercept_)
                fpr, tpr = true.fpr[0], true.tpr[0]
            else:
                X, counts = edges.searchsorted(X) - 1, None
                if kind == "counts":
                    table, counts = np.unique(np.column_stack([X, y]), axis=0, return_counts=True)
                    X, y = table[:, :2], table[:, 2]
                fpr, tpr = masses @ rule.fit(X, y, counts=counts).predict(cells)
            rates.append(fpr if guarantee == "fpr" else 1 - tpr)
        yield {
            "scores": kind,
            "estimator": "default" if estimator is None else "logistic",
            "guarantee": guarantee,
            "mean rate": np.mean(rates),
            "share above alpha": np.mean(np.array(rates) > 0.05),
        }


def zone_rates(model: GaussianModel, coef: np.ndarray, cuts: np.ndarray) -> dict[str, np.ndarray]:
    """The true rates of the calls "x·coef above the cut" and "below the cut"."""
    rates = model.rates(np.tile(coef, (len(cuts), 1)), -cuts)
    true, false = PREVALENCE * rates.tpr, (1 - PREVALENCE) * rates.fpr
    return {
        "max_fpr": rates.fpr,
        "max_fnr": 1 - rates.tpr,
        "min_ppv": true / (true + false),
        "min_npv": (1 - PREVALENCE - false) / (1 - true - false),
        "called": true + false,
    }


def meets(rates: dict[str, np.ndarray], bounds: dict[str, float], names: set[str]) -> np.ndarray:
    met = np.ones(len(rates["called"]), bool)
    for name in names & set(bounds):
        met &= rates[name] <= bounds[name] if "max" in name else rates[name] >= bounds[name]
    return met


def neutral_zone() -> Rows:
    """500 fits at δ = 0.1 on balanced samples of two Gaussians this far apart."""
    predictive = {"min_ppv": 0.8, "min_npv": 0.99}
    every = {"min_ppv": 0.6, "min_npv": 0.98, "max_fpr": 0.03, "max_fnr": 0.1}
    above, below = {"max_fpr", "min_ppv"}, {"max_fnr", "min_npv"}
    for distance, bounds, rows in [
        (2.0, predictive, 20_000),
        (2.5, predictive, 20_000),
        (1.5, {"min_ppv": 0.5, "min_npv": 0.98}, 20_000),
        (2.0, every, 20_000),
        (2.5, predictive, 4_000),
        (2.0, every, 2_000),
    ]:
        direction = np.array([0.8, 0.6])
        model = GaussianModel(distance * direction, np.eye(2), [0, 0], np.eye(2))
        best = zone_rates(model, direction, np.linspace(-4, 6, 10_001))
        called = best["called"]
        least = called[meets(best, bounds, below)].min() - called[meets(best, bounds, above)].max()
        rule = ro.NeutralZoneClassifier(**bounds, prevalence=PREVALENCE, delta=0.1)
        broken, shares = 0, []
        for seed in range(500):
            try:
                zone = rule.fit(*balanced(model, rows, seed)).zone_
            except ro.InputError:
                continue
            cuts = np.array([zone.lower, zone.upper]) - rule.scores([[0, 0]])
            rates = zone_rates(model, rule.coef_[0], cuts)
            broken += not (meets(rates, bounds, below)[0] and meets(rates, bounds, above)[1])
            shares.append(rates["called"][0] - rates["called"][1])
        yield {
            "distance": distance,
            "bounds": " ".join(f"{name[4:]} {bound}" for name, bound in bounds.items()),
            "rows": rows,
            "refused": 1 - len(shares) / 500,
            "broken": broken / 500,
            "least share": least,
            "mean excess": np.mean(shares) - least,
            "excess over 0.05": np.mean(np.array(shares) > least + 0.05),
        }


def two_stage() -> Rows:
    """Errors on a million new rows, for correlated stages and 10,000 balanced training rows."""
    covariance, bayes = [[1, 0.6], [0.6, 1]], np.log((1 - PREVALENCE) / PREVALENCE)
    for kind, of_positives in {"equal": covariance, "unequal": [[1, -0.5], [-0.5, 2]]}.items():
        model = GaussianModel([1.5, -0.3], of_positives, [0, 0], covariance)
        second = GaussianModel([-0.3], [[of_positives[1][1]]], [0], [[1]])
        rule = ro.TwoStageClassifier(
            [0], first_max_fpr=0.03, first_max_fnr=0.03, prevalence=PREVALENCE
        ).fit(*balanced(model, 10_000, 0))
        X, y = model.sample(1_000_000, 1)
        referred, called = rule.refer(X), rule.predict(X)
        stages = {
            "fitted": called,
            "optimum": model.log_likelihood_ratio(X) > bayes,
            "x2 alone": second.log_likelihood_ratio(X[:, 1:]) > bayes,
        }
        mass = np.where(y == 1, PREVALENCE, 1 - PREVALENCE) / np.bincount(y)[y]
        yield {"covariances": kind} | {
            name: mass @ (np.where(referred, calls, called) != y) for name, calls in stages.items()
        }


def even_odds() -> Rows:
    """400 zones without δ on one Gaussian marker; weights are log-normal with this spread."""
    for distance, bounds, prevalence, rows, skew in [
        (2.0, {"min_ppv": 0.8, "min_npv": 0.99}, 0.01, 400, 0),
        (2.5, {"min_ppv": 0.8, "min_npv": 0.99}, 0.1, 200, 0),
        (2.0, {"min_ppv": 0.8, "min_npv": 0.99}, 0.1, 400, 0),
        (2.0, {"min_ppv": 0.8, "min_npv": 0.99}, 0.1, 4000, 0),
        (2.0, {"min_ppv": 0.8, "min_npv": 0.95}, 0.3, 1000, 1),
        (1.0, {"min_ppv": 0.7, "min_npv": 0.9}, 0.3, 400, 0),
        (2.0, {"max_fpr": 0.05, "max_fnr": 0.03}, 0.1, 80, 0),
    ]:
        rng, y, met, covered = np.random.default_rng(0), np.arange(rows) % 2, [], []
        rule = ro.NeutralZoneClassifier(**bounds, prevalence=prevalence, estimator="precomputed")
        for _ in range(400):
            weight = rng.lognormal(0, skew, rows) if skew else None
            try:
                zone = rule.fit(rng.normal(distance * y), y, weight).zone_
            except ro.InputError:
                continue
            shares = norm.sf(zone.upper - np.array([0, distance]))
            others = norm.cdf(zone.lower - np.array([0, distance]))
            true = ro.Rates(shares[0], others[0], shares[1], others[1], prevalence)
            rates = {name: np.array([getattr(true, name[4:])]) for name in bounds}
            met.append([meets(rates | {"called": [0]}, bounds, {name})[0] for name in bounds])
            ends = rule.summary().intervals().loc[["fpr", "fnr", "ppv", "npv", "undecided"]]
            values = [getattr(true, name) for name in ends.index]
            covered.append((ends["low"] <= values) & (ends["high"] >= values))
        yield {
            "distance": distance,
            "bounds": " ".join(f"{name[4:]} {bound}" for name, bound in bounds.items()),
            "prevalence": prevalence,
            "rows": rows,
            "weights": skew,
            "refused": 1 - len(met) / 400,
            "delivered and missed": np.sum(np.logical_not(met), axis=0).max() / 400,
            "met if delivered": np.mean(met, axis=0).min() if met else np.nan,
            "summary covers": np.mean(covered, axis=0).min() if met else np.nan,
        }


def overshoot() -> Rows:
    """The true FPR of fits at α = 0.05, as a mean over 30 samples of balanced Gaussian classes."""
    for rows, columns in [(100, 2), (100, 3), (400, 2)]:
        shift = np.full(columns, 1.5 / np.sqrt(columns))
        model, found = GaussianModel(shift, np.eye(columns), 0 * shift, np.eye(columns)), {}
        for name, options in {
            "default": {},
            "fixed penalty": {"penalty": ro.Penalty(l2=1e-3)},
            "zero_one": {"loss": "zero_one"},
        }.items():
            rule = ro.ConstrainedROC([0.05], **options)
            fits = (rule.fit(*balanced(model, rows, seed)) for seed in range(30))
            found[name] = np.mean([model.rates(fit.coef_, fit.intercept_).fpr for fit in fits])
        yield {"rows": rows, "columns": columns} | found


STUDIES = neyman_pearson, neutral_zone, even_odds, two_stage, overshoot

if __name__ == "__main__":
    studies = {study.__name__: study for study in STUDIES}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=studies, help="run one study")
    only = parser.parse_args().only
    for name in [only] if only else studies:
        print(studies[name].__doc__)
        report(list(studies[name]()))
