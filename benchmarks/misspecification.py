"""False alarms and power of the misspecification check, and the coverage of the intervals.

The true gain is that of fits to as many rows as a fold trains on, averaged over fresh samples. A
cross-validated curve's intervals, for both rates and both predictive values, are held against
those of the rules fitted to all of the same rows, and the method's average over fresh samples.
"""

import argparse

import numpy as np
from harness import report

import roc_opt as ro

ALPHAS = [0.01, 0.05, 0.1, 0.2]
PREVALENCE = 0.1


def logistic_is_right(features: int, prevalence: float) -> ro.population.GaussianModel:
    shift, covariance = np.full(features, 1.5 / np.sqrt(features)), np.eye(features)
    return ro.population.GaussianModel(shift, covariance, 0 * shift, covariance, prevalence)


CASES = [
    ("logistic is right, 2 features", logistic_is_right(2, 0.5), 200),
    ("paper's 2-D example", ro.population.paper_2d(), 1000),
    ("logistic is right, 10 features", logistic_is_right(10, 0.2), 1000),
]


def figures(rates) -> tuple:
    values = ro.RocCurve(rates.fpr, rates.tpr).predictive(PREVALENCE)
    return rates.fpr, rates.tpr, values.ppv, values.npv


def one_run(model: ro.population.GaussianModel, rows: int, seed: int) -> tuple:
    X, y = model.sample(rows, seed)
    fresh = model.sample(rows * 4 // 5, 10**6 + seed)
    constrained, cutoff = (kind(ALPHAS).fit(*fresh) for kind in (ro.ConstrainedROC, ro.CutoffROC))
    gain = model.tpr_at(constrained.coef_, ALPHAS) - model.tpr_at(cutoff.coef_, ALPHAS)
    rates = model.rates(constrained.coef_, constrained.intercept_)
    check = ro.check_misspecification(X, y, ALPHAS)
    folded = ro.cross_validated_curve(constrained, X, y)
    ends = [*folded.intervals(), *folded.predictive(PREVALENCE).intervals()]
    final = ro.ConstrainedROC(ALPHAS).fit(X, y)
    own = model.rates(final.coef_, final.intercept_)
    curve = ends, figures(rates), figures(own)
    return check.misspecified, check.difference, check.interval, gain, *curve


def simulate(model: ro.population.GaussianModel, rows: int, runs: int) -> dict[str, float]:
    results = [one_run(model, rows, seed) for seed in range(runs)]
    alarm, estimate, interval, gain, ends, rates, own = map(np.array, zip(*results, strict=True))
    gain, rates = gain.mean(), rates.mean(axis=0)
    return {
        "says misspecified": alarm.mean(),
        "true gain": gain,
        "mean estimate": estimate.mean(),
        "gain covered": np.mean((interval[:, 0] <= gain) & (gain <= interval[:, 1])),
        "own rates covered": np.mean((ends[:, ::2] <= own) & (own <= ends[:, 1::2])),
        "average rates covered": np.mean((ends[:, ::2] <= rates) & (rates <= ends[:, 1::2])),
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=50)
    runs = parser.parse_args().runs
    for name, model, rows in CASES:
        report([{"population": name, "rows": rows, **simulate(model, rows, runs)}])
