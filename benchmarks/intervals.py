"""How often each 95% interval and band holds the truth, over seeded simulations.

Negatives score N(0, 1) and positives N(shift, spread²). Tied scores are those rounded to a step.
"""

import argparse
from dataclasses import dataclass

import numpy as np
from harness import report
from scipy.special import ndtr, ndtri

import roc_opt as ro
from roc_opt.curves.compare import compare_at_fpr

PREVALENCE = 0.1
ALPHAS = np.array([0.01, 0.05, 0.1, 0.2])
# The band is checked far into both tails.
FPRS = ndtr(np.linspace(-5, 5, 801))


@dataclass(frozen=True)
class Case:
    negatives: int
    positives: int
    shift: float
    spread: float = 1.0
    step: float = 0.0

    @property
    def y(self):
        return np.arange(self.negatives + self.positives) >= self.negatives

    def scores(self, noise):
        scores = np.where(self.y, self.shift + self.spread * noise, noise)
        return np.round(scores / self.step) * self.step if self.step else scores

    def rates(self, cuts):
        """The true FPR and TPR of "score > cut"."""
        if self.step:
            cuts = (np.floor(cuts / self.step) + 0.5) * self.step
        return ndtr(-cuts), ndtr((self.shift - cuts) / self.spread)

    def curve(self):
        return self.rates(np.linspace(20, -20, 40_001))

    def tpr_within(self, alphas):
        """The true TPR of the best cut whose FPR is at most α."""
        cuts = -ndtri(alphas)
        return self.rates(np.ceil(cuts / self.step - 0.5) * self.step if self.step else cuts)[1]

    def label(self):
        fpr, tpr = self.curve()
        ties = f"step {self.step:g}" if self.step else "none"
        rows = f"{self.negatives}/{self.positives}"
        return {"neg/pos": rows, "AUC": round(np.trapezoid(tpr, fpr), 2), "ties": ties}


CASES = [
    Case(30, 30, 1.0),
    Case(50, 50, 2.0),
    Case(100, 100, 0.0),
    Case(100, 100, 1.2),
    Case(100, 100, 3.3),
    Case(500, 25, 1.5, 2.0),
    Case(25, 500, 1.5, 0.5),
    Case(300, 300, 1.0, 0.1),
    Case(1000, 1000, 1.2, 0.5),
    Case(5000, 5000, 1.2),
    Case(50, 50, 1.0, step=1.0),
    Case(200, 200, 1.2, step=1.0),
    Case(200, 200, 2.0, step=3.0),
    Case(2000, 500, 1.5, 1.5, step=1.5),
]


def inside(low, value, high):
    return (low - 1e-12 <= value) & (value <= high + 1e-12)


def one_score(case, rng):
    """Whether each statement about one score is true; for one-at-a-time intervals, each rule's."""
    y, (fpr, tpr) = case.y, case.curve()
    scores = case.scores(rng.normal(size=len(y)))
    curve, auc = ro.roc_curve(y, scores), np.trapezoid(tpr, fpr)
    band = curve.band(fpr=FPRS, n_replicates=500, random_state=rng)
    cuts = -ndtri(np.array([0.01, 0.05, 0.1, 0.2, 0.5, 0.8]))
    rules = ro.RocCurve.from_decisions(y, scores[:, None] > cuts)
    rule_fpr, rule_tpr = case.rates(cuts)
    ends, rules_band = rules.intervals(), rules.band(fpr=rule_fpr)
    truth = ro.RocCurve(rule_fpr, rule_tpr).predictive(PREVALENCE)
    values = rules.predictive(PREVALENCE).intervals()
    delong, logit = curve.auc_interval(), curve.auc_interval(method="logit")
    return {
        "score band": inside(band.lower, np.interp(FPRS, fpr, tpr), band.upper).all(),
        "rules band": inside(rules_band.lower, rule_tpr, rules_band.upper).all(),
        "FPR, TPR": np.append(
            inside(ends.fpr_low, rule_fpr, ends.fpr_high),
            inside(ends.tpr_low, rule_tpr, ends.tpr_high),
        ),
        "PPV, NPV": np.append(
            inside(values.ppv_low, truth.ppv, values.ppv_high),
            inside(values.npv_low, truth.npv, values.npv_high),
        ),
        "AUC delong": inside(delong[0], auc, delong[1]),
        "AUC logit": inside(logit[0], auc, logit[1]),
    }


def two_scores(case, rng):
    """The same for a score against a weaker one, their noise correlated 0.6."""
    weaker = Case(case.negatives, case.positives, 0.7 * case.shift, case.spread, case.step)
    first, second = rng.normal(size=(2, len(case.y)))
    a, b = case.scores(first), weaker.scores(0.6 * first + 0.8 * second)
    areas = [np.trapezoid(*model.curve()[::-1]) for model in (case, weaker)]
    gains = case.tpr_within(ALPHAS) - weaker.tpr_within(ALPHAS)
    auc = ro.compare_auc(case.y, a, b).interval
    tpr = compare_at_fpr(case.y, a, b, ALPHAS, n_replicates=400, random_state=rng)
    return {
        "AUC difference": inside(auc[0], areas[0] - areas[1], auc[1]),
        "mean TPR difference": inside(tpr.interval[0], gains.mean(), tpr.interval[1]),
        "TPR difference": inside(tpr.low, gains, tpr.high),
    }


def coverage(simulate, case, runs):
    """The share of runs in which each statement is true; of several rules, the worst."""
    rng = np.random.default_rng(0)
    results = [simulate(case, rng) for _ in range(runs)]
    shares = {key: np.mean([run[key] for run in results], axis=0).min() for key in results[0]}
    return case.label() | shares


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=1000, help="simulations for each row")
    runs = parser.parse_args().runs
    for simulate in (one_score, two_scores):
        report([coverage(simulate, case, runs) for case in CASES])
