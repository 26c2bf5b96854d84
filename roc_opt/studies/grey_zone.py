"""The scores at which a rule can neither rule the condition in nor rule it out."""

import math
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from roc_opt.classifiers.zone_fit import fit_zone
from roc_opt.cuts.held_out import Scored
from roc_opt.data.dataset import Dataset
from roc_opt.errors import InputError
from roc_opt.guarantees.bounds import Bounds, Zone
from roc_opt.inference.rates import predictive_values
from roc_opt.rules.card import POINTS
from roc_opt.rules.digits import printable
from roc_opt.rules.marker_cuts import MarkerCuts
from roc_opt.rules.threshold import ThresholdRule
from roc_opt.studies.aim import LEVEL
from roc_opt.studies.measures import ENDS
from roc_opt.studies.trial import Trial

# By custom a call is strong evidence if it multiplies, or divides, the odds by this.
STRONG = 10.0


def zone_bounds(
    prevalence: float | None, min_ppv: float | None, min_npv: float | None
) -> Bounds | None:
    """What the two calls must reach; by default, the predictive values of strong evidence."""
    if prevalence is None:
        if min_ppv is not None or min_npv is not None:
            raise InputError("A least PPV or NPV needs a prevalence, as both depend on it.")
        return None
    if min_ppv is None:
        min_ppv = float(predictive_values(1 / STRONG, 1.0, prevalence)[0])
    if min_npv is None:
        min_npv = float(predictive_values(0.0, 1 - 1 / STRONG, prevalence)[1])
    return Bounds(min_ppv=min_ppv, min_npv=min_npv, prevalence=prevalence)


@dataclass(frozen=True, eq=False)
class GreyZone:
    """The zone on the final rule's score, and how those of its kind did on the folds' test rows.

    `rule` is the final rule with that zone, unless the zone takes in every score.
    """

    bounds: Bounds
    rule: ThresholdRule | None
    sentence: str
    table: pd.DataFrame

    @classmethod
    def of(cls, trial: Trial, kind: str, rule: ThresholdRule, bounds: Bounds) -> "GreyZone":
        prevalence, calls = bounds.prevalence, []
        assert prevalence is not None
        zoned = ThresholdRule(
            score=rule.score,
            threshold=rule.threshold,
            zone=_zone(rule, trial.data, bounds),
            labels=rule.labels,
            bounds=bounds,
            method=rule.method,
            fitted_on=rule.fitted_on,
            risks=rule.risks,
            summaries=rule.summaries,
        )
        made = set(zoned.decide(trial.data.table).tolist())
        for (train, test), fit in zip(trial.plan.folds, trial.fits[kind], strict=True):
            scores = fit.rule.scores(trial.data.table)
            decisions = _zone(fit.rule, trial.data.take(train), bounds).decide(scores)
            # A fold stands for the rule only if it makes the same kinds of call.
            if made - {0} <= set(decisions[train].tolist()):
                decisions = (decisions * np.isin(decisions, list(made)))[test]
                calls.append((np.column_stack([decisions > 0, decisions >= 0]), test))
        table = pd.DataFrame(np.nan, pd.Index(["ppv", "npv", "undecided"], name="measure"), ENDS)
        if len({label for _, test in calls for label in trial.data.positive[test]}) == 2:
            curve = trial.pooled(calls)
            values = curve.predictive(prevalence).to_frame(LEVEL)
            for k, name in enumerate(["ppv", "npv"]):
                if not np.isnan(values[name].iloc[k]):
                    table.loc[name] = values[[name, f"{name}_low", f"{name}_high"]].iloc[k].tolist()
            cases, controls = np.diff(curve.tpr)[0], np.diff(curve.fpr)[0]
            table.loc["undecided", "estimate"] = prevalence * cases + (1 - prevalence) * controls
        if made == {0}:
            return cls(bounds, None, "These rows show no score that rules in or out.", table)
        zoned = printable(zoned, trial.data)
        return cls(bounds, zoned, _in_words(zoned, made), table)


def _zone(rule: ThresholdRule, data: Dataset, bounds: Bounds) -> Zone:
    """It holds the rule's own cut, so that the two never disagree. Either end may fail alone."""
    scores, cut = rule.scores(data.table), rule.threshold
    scored = Scored(data.positive, data.weight, scores, scores, rule.score.noise(scores))

    def end(one_call: Bounds, never: float) -> float:
        try:
            return fit_zone(data, scored, one_call, 0)[2]
        except InputError:
            return never

    lower = end(replace(bounds, min_ppv=None), -math.inf)
    upper = end(replace(bounds, min_npv=None), math.inf)
    return Zone(min(lower, cut), max(upper, cut))


def _in_words(rule: ThresholdRule, made: set[int]) -> str:
    lower, upper = rule.cuts
    where = {1: f"score ≥ {upper:z.{rule.digits}g}", -1: f"score < {lower:z.{rule.digits}g}"}
    if rule.score.scale == POINTS:
        where = {
            1: f"the total is {np.ceil(upper):z.0f} or more",
            -1: f"the total is {np.ceil(lower) - 1:z.0f} or less",
        }
    elif cuts := MarkerCuts.of(rule):
        where = {call: " or ".join(cuts.rounded(rule.digits).conditions(call)) for call in where}
    parts = [
        f"Rule {way} where {where[call]}."
        if call in made
        else f"These rows show no score that rules {way}."
        for call, way in ((1, "in"), (-1, "out"))
    ]
    return " ".join([*parts, "The rest is the grey zone." if 0 in made else "No row lies between."])
