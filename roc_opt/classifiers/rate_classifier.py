"""The best rule for any goal in rates, under limits that hold on new rows."""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from roc_opt.arrays import Floats
from roc_opt.classifiers.certifying import certified
from roc_opt.classifiers.one_rule import OneRuleClassifier
from roc_opt.classifiers.priced_rule import priced_rule
from roc_opt.classifiers.pricing import Priced, Pricing
from roc_opt.classifiers.scoring import Odds, Scoring
from roc_opt.classifiers.several_labels import label_odds
from roc_opt.classifiers.stakes import Stakes
from roc_opt.cuts.division import Division
from roc_opt.data.arguments import read_rate
from roc_opt.data.dataset import Dataset
from roc_opt.data.inputs import Classifier, Label, RandomState, TableLike
from roc_opt.data.labels import Labels, several_labels
from roc_opt.errors import InputError
from roc_opt.estimators.limits import Directions
from roc_opt.guarantees.binding import bound, column_named, without_rows
from roc_opt.guarantees.bounds import Bounds
from roc_opt.guarantees.estimates import limits_table
from roc_opt.guarantees.rates import Constraints, PredictiveValue, Quantity, Rate, RateModel
from roc_opt.problems.calls import CallProblem
from roc_opt.rates import fnr, fpr
from roc_opt.rules.printing import RuleReport
from roc_opt.rules.risks import Risks
from roc_opt.rules.rule import Rule


class RateClassifier(OneRuleClassifier[Rule, Any]):
    """Optimise one expression in ``roc_opt.rates``, under any limits on others.

    Scores give each row's chances. A linear program finds the best calls from held-out chances,
    and its prices are the rule: make the call whose priced cost is least. y has two to ten labels.

    Parameters
    ----------
    maximize, minimize : Rate
        Give one, such as ``tpr()``, ``f1()``, ``undecided()`` or ``5 * fnr() + fpr()``.
    subject_to : list of constraints
        Such as ``fpr(by="site") <= 0.05`` or ``ppv() >= 0.8``. Each holds on new rows on average.
    kernel : "linear", "additive" or "pairwise"
        The class of the scores, as in ``ConstrainedROC``, if no estimator is given.
    estimator : scikit-learn classifier, optional
        Gives the scores in place of our own.
    hidden : list, optional
        Columns that the rates may read. The rule neither reads nor needs them.
    delta : float, optional
        With it, the limits hold together on new cases with probability 1 − delta. Limits that
        need more rows are refused.
    holdout : float or "auto"
        With ``delta``: the share of the rows that tests the limits, and fits nothing.
    monotone : dict, optional
        As in ``ConstrainedROC``, for two labels.
    pos_label : optional
        The positive label; not needed for 0/1, ±1, booleans, yes/no and true/false. A list joins
        several labels into one class.
    random_state : int, RandomState or None
        Seeds the folds, the split, and an estimator that has no seed.

    Attributes
    ----------
    rule_ : Rule
        The fitted rule. Its ``limits`` are those of the fit.
    constraints_ : DataFrame
        Each limit's held-out ``value``, its 95% interval (``low``, ``high``), the ``limit``, and
        its ``price``: what the goal would gain for each unit by which it is loosened.
    value_ : float
        The goal on the same held-out rows.
    problem_ : CallProblem
        The linear program.
    """

    method = "rates"

    def __init__(
        self,
        *,
        maximize: Quantity | None = None,
        minimize: Rate | None = None,
        subject_to: Constraints = (),
        kernel: str = "linear",
        estimator: Classifier | None = None,
        hidden: Hashable | Sequence[Hashable] = None,
        delta: float | None = None,
        holdout: float | str = "auto",
        monotone: Directions = None,
        pos_label: Label = None,
        random_state: RandomState = 0,
    ) -> None:
        self._store(locals())

    def decision_function(self, X: TableLike) -> Floats:
        """With three or more labels, the gain of each; else as in any binary classifier."""
        return self.scores(X) if self.rule_.labels.are_several else super().decision_function(X)

    def score(self, X: TableLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> float:
        """The share of rows whose label ``predict`` gets right."""
        right = np.equal(*map(self.rule_.labels.codes, (y, self.predict(X))))
        return float(np.average(right, weights=sample_weight))  # type: ignore[arg-type]

    def summary(self) -> RuleReport:
        """The rule as it can be written down; ``to_frame`` gives ``constraints_``."""
        return RuleReport(repr(self.rule_), self.constraints_)

    def _labels_of(self, y: ArrayLike) -> Labels | None:
        return several_labels(y) if self.pos_label is None and y is not None else None

    def _fit(self, data: Dataset) -> list[Rule]:
        model, held = without_rows(bound(self._stated(data), data)), None
        if model.delta is not None:
            named = self.estimator is None
            division = Division.of(data, self.holdout, model.delta, named, self.random_state)
            data, held = division.fitting_rows, division.pool.held(division.held)
        how = self.estimator, self.kernel, self.monotone, self.random_state
        scoring = Scoring.of(data, *how, self._visible(data))
        pricing, priced = best_pricing(bound(model, scoring.data), scoring)
        model, limits = pricing.model, list(pricing.model.constraints)
        if not priced.holds:
            clashing = pricing.clash(limits)
            raise InputError(
                f"No rule was found that meets {' and '.join(map(str, clashing))} on held-out rows"
                f"{', though without any one of these the rest can be met' * (len(clashing) > 1)}. "
                "Loosen a limit, or use a better score or more rows."
            )
        about: dict[str, Any] = {
            "stated": without_rows(model),
            "bounds": _plain_bounds(model),
            "method": self.method,
        }

        if not data.labels.are_several:
            about["risks"] = Risks.of(pricing.stakes.scores[0], scoring.data)

        def rule_of(found: Priced) -> Rule:
            return priced_rule(pricing.stakes, found.costs, **about)

        if held is None or model.delta is None:
            rule, held, calls = rule_of(priced), scoring.data, priced.calls
        else:
            priced, rule = certified(pricing, priced, held, model.delta, rule_of)
            model, calls = bound(without_rows(model), held), rule.call_codes(held.table)
        self.value_ = model.objective.at(held, calls)
        if np.isnan(self.value_) or (isinstance(model.objective, PredictiveValue) and not limits):
            raise InputError(
                f"The best {model.objective} comes from hardly any calls. Add a limit such as "
                "tpr() >= 0.5."
            )
        table = limits_table(list(model.constraints), held, calls)
        self.constraints_: pd.DataFrame = table.assign(price=pricing.prices(priced))
        names = [*map(str, data.labels.by_code), "undecided"][: pricing.stakes.n_calls]
        self.problem_ = CallProblem(priced.program, tuple(names), str(model))
        return [rule]

    def _stated(self, data: Dataset) -> RateModel:
        model = RateModel.read(self.maximize, self.minimize, self.subject_to)
        if isinstance(self.subject_to, Iterator):
            raise InputError("subject_to must be a list, as a generator would serve one fit only.")
        if any(rows.given for each in model.quantities for rows in each.subsets):
            raise InputError(
                "Folds and new rows need rates that name columns of X, as in where={'sex': 'F'} "
                "or value='amount', and not arrays. hidden keeps such a column from the rule."
            )
        if self.estimator is not None:
            self._refuse_unused("beside estimator", "kernel", "monotone")
        if data.labels.are_several:
            self._refuse_unused("with three or more labels", "monotone")
        if self.delta is None or not model.constraints:
            self._refuse_unused("without delta and limits", "holdout", "delta")
            return model
        for each in model.constraints:
            if any(rows.value_column is not None for rows in each.quantity.subsets):
                raise InputError(f"A guarantee counts cases, and {each} weighs them by a value.")
        return replace(model, delta=read_rate("delta", self.delta, closed=False))

    def _visible(self, data: Dataset) -> list[int] | None:
        if self.hidden is None:
            return None
        names: Any = self.hidden if pd.api.types.is_list_like(self.hidden) else [self.hidden]
        hidden = {column_named(name, data.table)[0] for name in names}
        if not (visible := [j for j in data.source.used if j not in hidden]):
            raise InputError("hidden names every column of X, so the rule has nothing to read.")
        return visible

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = self.pos_label is None
        return tags


def best_pricing(model: RateModel, scoring: Scoring) -> tuple[Pricing, Priced]:
    """The plain score, or one fitted or calibrated where that cuts if held-out rows prefer it."""
    data = scoring.data
    plain = label_odds(scoring) if data.labels.are_several else [scoring.plain]
    pricing = Pricing(model, Stakes.of(model, scoring, plain))
    best = pricing, pricing.solve(model.constraints)

    def challenged_by(odds: Odds) -> tuple[Pricing, Priced]:
        rival = Pricing(model, pricing.stakes.with_label(odds))
        both = best, (rival, rival.solve(model.constraints))
        return max(both, key=lambda each: (each[1].holds, each[0].merit(each[1])))

    if data.labels.are_several:
        return best
    misses = fnr().at(data, best[1].calls) if model.may_leave_undecided else None
    if focused := scoring.focused(fpr().at(data, best[1].calls), misses):
        best = challenged_by(focused)
    if model.may_leave_undecided or data.positive[near := best[1].near_the_cut()].std() == 0:
        return best
    stakes = best[0].stakes
    return challenged_by(
        Odds(stakes.chances.factors[0].score, stakes.scores[0]).calibrated(data, near)
    )


def _plain_bounds(model: RateModel) -> Bounds | None:
    """Any caps on the FPR and FNR of all rows, by which other code knows a rule's α."""
    caps: dict[str, Any] = {}
    for each in model.constraints:
        if isinstance(rate := each.quantity, Rate) and len(rate.terms) == 1 and each.side > 0:
            ((factor, share),), rows = rate.terms, rate.subsets[0]
            is_whole = not rows.members and rows.value_column is None and not rate.constant
            if is_whole and factor == 1 and share.name in ("fpr", "fnr") and each.limit >= 0:
                key = f"max_{share.name}"
                caps[key] = min(caps.get(key, 1.0), each.limit)
    return Bounds(**caps, delta=model.delta) if caps else None
