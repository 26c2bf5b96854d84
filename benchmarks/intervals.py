"""How often each 95% interval and band holds the truth, over seeded simulations.

Negatives score N(0, 1) and positives N(shift, spread²). Tied scores are those rounded to a step.
Weights that go with the calls are heaviest on the cases that a rule gets wrong.
"""

import argparse
from dataclasses import dataclass, replace
from functools import cache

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
    skew: float = 0.0  # the spread of log-weights that say nothing of the scores
    tilt: float = 0.0  # and of those that go with the calls
    groups: int = 0  # of equal size, each with both classes; noise within a class correlates 0.6

    @property
    def y(self):
        return np.arange(self.negatives + self.positives) >= self.negatives

    def draw(self, rng):
        """Two noises that are standard normal under the weights, the weights, and the groups."""
        noise, weight, groups = rng.normal(size=(2, len(self.y))), None, None
        if self.groups:
            groups = np.arange(len(self.y)) % self.groups
            shared = rng.normal(size=(2, 2, self.groups))[:, 1 * self.y, groups]
            noise = np.sqrt(0.6) * shared + np.sqrt(0.4) * noise
        if self.skew or self.tilt:
            tilt = np.where(self.y, -self.tilt, self.tilt)
            noise[0] -= tilt
            weight = np.exp(tilt * noise[0] + self.skew * rng.normal(size=len(tilt)))
        return noise, weight, groups

    def scores(self, noise):
        scores = np.where(self.y, self.shift + self.spread * noise, noise)
        return np.round(scores / self.step) * self.step if self.step else scores

    def rates(self, cuts):
        """The true FPR and TPR of "score > cut"."""
        if self.step:
            cuts = (np.floor(cuts / self.step) + 0.5) * self.step
        return ndtr(-cuts), ndtr((self.shift - cuts) / self.spread)

    @cache  # noqa: B019 (there are few cases)
    def curve(self):
        return self.rates(np.linspace(20, -20, 40_001))

    def tpr_within(self, alphas):
        """The true TPR of the best cut whose FPR is at most α."""
        cuts = -ndtri(alphas)
        return self.rates(np.ceil(cuts / self.step - 0.5) * self.step if self.step else cuts)[1]

    @cache  # noqa: B019
    def area(self, low=0.0, high=1.0):
        fpr = np.linspace(low, high, 400_001)
        return np.trapezoid(np.interp(fpr, *self.curve()), fpr)

    def label(self):
        kinds = {"ties, step": self.step, "skewed weights": self.skew, "groups": self.groups}
        kinds["weights go with calls"] = self.tilt
        kind = ", ".join(f"{name} {value:g}" for name, value in kinds.items() if value)
        rows = f"{self.negatives}/{self.positives}"
        return {"neg/pos": rows, "true AUC": round(self.area(), 2), "kind": kind or "plain"}


CASES = [
    Case(5, 5, 1.2),
    Case(200, 5, 2.9),
    Case(200, 5, 1.0, 3.0),
    Case(30, 30, 1.0),
    Case(100, 100, 0.0),
    Case(100, 100, 2.9),
    Case(25, 500, 1.5, 0.5),
    Case(300, 300, 1.0, 0.1),
    Case(2000, 2000, 1.2),
    Case(50, 50, 1.0, step=1.0),
    Case(2000, 500, 1.5, 1.5, step=1.5),
    Case(300, 100, 1.5, skew=1.5),
    Case(300, 100, 1.5, tilt=1.0),
    Case(2000, 1000, 1.5, tilt=1.0),
    Case(200, 100, 1.5, groups=5),
    Case(600, 300, 1.5, groups=30),
]


def inside(low, value, high):
    return (low - 1e-12 <= value) & (value <= high + 1e-12)


def holds(ends, value):
    return inside(ends[0], value, ends[1])


def one_score(case, rng):
    """Whether each statement about one score is true; for one-at-a-time intervals, each rule's."""
    y, (fpr, tpr), (noise, weight, groups) = case.y, case.curve(), case.draw(rng)
    scores = case.scores(noise[0])
    curve = ro.roc_curve(y, scores, sample_weight=weight, groups=groups)
    band = curve.band(fpr=FPRS, n_replicates=200, random_state=rng)
    cuts = -ndtri(np.array([0.01, 0.05, 0.1, 0.2, 0.5, 0.8]))
    rules = ro.RocCurve.from_decisions(y, scores[:, None] > cuts, weight, groups=groups)
    rule_fpr, rule_tpr = case.rates(cuts)
    ends, rules_band = rules.intervals(), rules.band(fpr=rule_fpr)
    truth = ro.RocCurve(rule_fpr, rule_tpr).predictive(PREVALENCE)
    values = rules.predictive(PREVALENCE).intervals()
    return {
        "score band": inside(band.lower, np.interp(FPRS, fpr, tpr), band.upper).all(),
        "rules band": inside(rules_band.lower, rule_tpr, rules_band.upper).all(),
        "FPR, TPR": np.append(holds(ends[:2], rule_fpr), holds(ends[2:], rule_tpr)),
        "PPV, NPV": np.append(holds(values[:2], truth.ppv), holds(values[2:], truth.npv)),
        "AUC": holds(curve.auc_interval(), case.area()),
        "AUC delong": holds(curve.auc_interval(method="delong"), case.area()),
    }


def chosen_cuts(case, rng):
    """The same for partial areas, and for cuts that are chosen on the rows."""
    y, (fpr, tpr), (noise, weight, groups) = case.y, case.curve(), case.draw(rng)
    curve = ro.roc_curve(y, case.scores(noise[0]), sample_weight=weight, groups=groups)
    points = [curve.sensitivity_at(0.95), curve.sensitivity_at(0.8), curve.specificity_at(0.9)]
    rates = [*np.interp([0.05, 0.2], fpr, tpr), 1 - np.interp(0.9, tpr, fpr)]
    cuts = np.array([ndtri(0.95), ndtri(0.8), case.shift + case.spread * ndtri(0.1)])
    cuts = np.round(cuts / case.step) * case.step if case.step else cuts
    youden, best = curve.youden_cuts(), (tpr - fpr).argmax()
    best_cut = np.linspace(20, -20, len(fpr))[best] - case.step / 2
    stretches = [(0, 0.05), (0, 0.2), (0.1, 0.3)]
    return {
        "partial AUC": [
            holds(curve.partial_auc_interval(b, min_fpr=a), case.area(a, b)) for a, b in stretches
        ],
        "at a fixed rate": list(map(holds, [each.interval for each in points], rates)),
        "its threshold": list(map(holds, [each.threshold_interval for each in points], cuts)),
        "Youden index": holds(youden.interval, (tpr - fpr)[best]),
        "Youden cut": holds(youden.threshold_interval, best_cut) or not case.shift,
    }


def two_scores(case, rng):
    """The same for a score against a weaker one, their noise correlated 0.6 or else apart."""
    weaker, y = replace(case, shift=0.7 * case.shift), case.y
    (first, second), weight, groups = case.draw(rng)
    a, b = case.scores(first), weaker.scores(0.6 * first + 0.8 * second)
    gains = case.tpr_within(ALPHAS) - weaker.tpr_within(ALPHAS)
    options = {"sample_weight": weight, "groups": groups}
    tpr = compare_at_fpr(y, a, b, ALPHAS, weight, groups=groups, n_replicates=400, random_state=rng)
    (noise, _), weight, groups = case.draw(rng)
    apart = ro.roc_curve(y, weaker.scores(noise), sample_weight=weight, groups=groups)
    gain = case.area() - weaker.area()
    return {
        "paired AUCs": holds(ro.compare_auc(y, a, b, **options).interval, gain),
        "unpaired": holds(ro.roc_curve(y, a, **options).compare_unpaired(apart).interval, gain),
        "mean TPR gain": holds(tpr.interval, gains.mean()),
        "gain at one α": inside(tpr.low, gains, tpr.high),
    }


def coverage(simulate, case, runs):
    """The share of runs in which each statement is true; of several rules, the worst."""
    rng = np.random.default_rng(0)
    results = [simulate(case, rng) for _ in range(runs)]
    shares = {key: np.mean([run[key] for run in results], axis=0).min() for key in results[0]}
    return case.label() | shares


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=600, help="simulations for each row")
    studies = {study.__name__: study for study in (one_score, chosen_cuts, two_scores)}
    parser.add_argument("--only", choices=studies, help="run one study")
    options = parser.parse_args()
    for name in [options.only] if options.only else studies:
        report([coverage(studies[name], case, options.runs) for case in CASES])
