"""The scores at which a rule can neither rule the condition in nor rule it out."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from roc_opt.classifiers.neutral_zone import fit_zone
from roc_opt.data.dataset import Dataset
from roc_opt.errors import InputError
from roc_opt.guarantees.bounds import Bounds, Zone
from roc_opt.inference.rates import predictive_values
from roc_opt.rules.marker_cuts import MarkerCuts
from roc_opt.rules.threshold import ThresholdRule
from roc_opt.studies.aim import LEVEL
from roc_opt.studies.tables import ENDS
from roc_opt.studies.trial import Trial

# By custom a call is strong evidence if it multiplies, or divides, the odds by this.
STRONG = 10.0


@dataclass(frozen=True, eq=False)
class GreyZone:
    """The zone on the final rule's score, and how those of its kind did on the folds' test rows."""

    bounds: Bounds
    sentence: str
    table: pd.DataFrame

    @classmethod
    def of(cls, trial: Trial, kind: str, rule: ThresholdRule, prevalence: float) -> "GreyZone":
        ppv = float(predictive_values(1 / STRONG, 1.0, prevalence)[0])
        npv = float(predictive_values(0.0, 1 - 1 / STRONG, prevalence)[1])
        bounds, calls = Bounds(min_ppv=ppv, min_npv=npv, prevalence=prevalence), []
        for rounds, folds in zip(trial.plan.repeats, trial.tested(kind), strict=True):
            for each, (fit, test) in zip(rounds, folds, strict=True):
                train = trial.data.take(trial.plan.trainings[each.outer.training])
                scores = fit.rule.scores(trial.data.take(test).table)
                decisions = _zone(fit.rule, train, bounds).decide(scores)
                calls.append((np.column_stack([decisions > 0, decisions >= 0]), test))
        curve = trial.pooled(calls)
        values = curve.predictive(prevalence).to_frame(LEVEL)
        cases, controls = np.diff(curve.tpr)[0], np.diff(curve.fpr)[0]
        rows = {
            "ppv": list(values[["ppv", "ppv_low", "ppv_high"]].iloc[0]),
            "npv": list(values[["npv", "npv_low", "npv_high"]].iloc[1]),
            "undecided": [prevalence * cases + (1 - prevalence) * controls, np.nan, np.nan],
        }
        table = pd.DataFrame.from_dict(rows, orient="index", columns=ENDS).rename_axis("measure")
        return cls(bounds, _in_words(rule, _zone(rule, trial.data, bounds), trial.data), table)


def _zone(rule: ThresholdRule, data: Dataset, bounds: Bounds) -> Zone:
    scores = rule.scores(data.table)
    try:
        return fit_zone(data, scores, bounds, rule.score.noise(scores), 0)[1]
    except InputError:  # These rows cannot support either call.
        return Zone(-np.inf, np.inf)


def _in_words(rule: ThresholdRule, zone: Zone, data: Dataset) -> str:
    made = set(zone.decide(rule.scores(data.table)).tolist())
    if made == {0}:
        return "No score is strong evidence either way, so every one lies in the grey zone."
    zoned = ThresholdRule(score=rule.score, zone=zone, labels=rule.labels)
    where = {1: f"score ≥ {zone.upper:.4g}", -1: f"score < {zone.lower:.4g}"}
    if cuts := MarkerCuts.of(zoned):
        where = {call: " or ".join(cuts.rounded(rule.digits).conditions(call)) for call in where}
    parts = [
        f"Rule {way} where {where[call]}." if call in made else f"No score can rule {way}."
        for call, way in ((1, "in"), (-1, "out"))
    ]
    return " ".join([*parts, "The rest is the grey zone." if 0 in made else "No row lies between."])
