"""A bedside score: a few yes-or-no items, whole points and a cut."""

from __future__ import annotations

import math
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from itertools import compress

import numpy as np
from sklearn.utils import check_random_state

from roc_opt.algorithms.discrete.points.quick import Merit, search_quickly
from roc_opt.arrays import Floats, Indices
from roc_opt.classifiers.candidates import Candidates, Entries, Signs, Wishes
from roc_opt.classifiers.card_smoothing import smoothed_card
from roc_opt.classifiers.one_rule import OneRuleClassifier
from roc_opt.curves.roc import RocCurve
from roc_opt.cuts.division import Division
from roc_opt.cuts.held_out import FoldScores, Scored, as_new
from roc_opt.cuts.limits import at_fpr
from roc_opt.cuts.steps import threshold_at_fpr
from roc_opt.data.arguments import read_choice, read_rate
from roc_opt.data.copies import independent_cases
from roc_opt.data.dataset import Dataset
from roc_opt.data.fitted import check_fitted
from roc_opt.data.folds import make_folds
from roc_opt.data.inputs import Label, RandomState
from roc_opt.data.sample import Sample
from roc_opt.data.shapes import Table, check_size
from roc_opt.data.thinning import thinned
from roc_opt.errors import InputError
from roc_opt.features.encoding import Encoding
from roc_opt.features.items import answers
from roc_opt.guarantees.bounds import Bounds
from roc_opt.guarantees.umbrella import most_errors
from roc_opt.models.cards import Patterns
from roc_opt.problems.deadlines import read_settings
from roc_opt.problems.points import PointScoreProblem, check_provable
from roc_opt.problems.solution import Solution
from roc_opt.rules.card import POINTS, PointCard
from roc_opt.rules.printing import RuleReport
from roc_opt.rules.risks import Risks
from roc_opt.rules.scores import LinearScore
from roc_opt_solvers.result import Status

# Items are made and searched on at most this many rows of each class. The cut is set on all.
MOST_ROWS = 20_000
FOLDS, MOST_FOLDED_ROWS = 3, 1500


class PointScoreClassifier(OneRuleClassifier[PointCard, RocCurve]):
    """The most sensitive point score whose false-positive rate is α, from a raw table.

    It makes items from round cuts, categories and blanks, chooses a few, and gives them whole
    points. ``print(model.rule_)`` shows the card, and ``scores`` are the totals.

    Parameters
    ----------
    alpha : float
        The bound on the rate that `guarantee` names: 0.1 is a specificity of 90%.
    max_items, max_points : int
        The most items on the card, and the most points for one.
    delta : float, optional
        With it, the cut is set on held-out cases as in ``NeymanPearsonClassifier``, and the bound
        is broken with at most this probability.
    guarantee : {"fpr", "fnr"}
        "fnr" is the mirror job: the best specificity at a sensitivity of 1 − α.
    items : list, optional
        What to choose from, in place of every column: items such as ``"age >= 60"``,
        ``"sex = male"`` or ``"bmi is blank"``, and names of columns whose items it should make.
    required, barred : list, optional
        Items and columns that must be on the card, and that must not.
    signs : dict, optional
        +1 or −1 for an item's points, or for the way in which the total moves with a column.
    prevalence : float, optional
        The share of positives where the card will be used. It then prints predictive values.
    search : {"quick", "exact", "milp"}
        "quick" guards against luck, and is meant for new cases. The others seek the best card
        on the training rows and a proof of it, by a search or by the MILP. Folds set every cut.
    solver : str
        For the MILP: a Pyomo solver from ``available_solvers()``.
    time_limit : float, optional
        Seconds for a proof; 60 if none is given.
    pos_label : optional
        The positive label; not needed for 0/1, ±1, booleans, yes/no and true/false.
    random_state : int, RandomState or None
        Seeds the smoothing of a small sample, and any held-out cases.

    Attributes
    ----------
    rule_ : PointCard
        The card, with its ``points``, ``cut`` and ``table()``.
    items_ : list of str
        The items that it chose from, which are the columns of `problem_`.
    n_holdout_ : int
        With `delta`, the number of cases that were held out.
    """

    method = "point score"
    estimator = None

    def __init__(
        self,
        alpha: float = 0.1,
        max_items: int = 5,
        max_points: int = 5,
        *,
        delta: float | None = None,
        guarantee: str = "fpr",
        items: Entries = None,
        required: Entries = None,
        barred: Entries = None,
        signs: Signs = None,
        prevalence: float | None = None,
        search: str = "quick",
        solver: str = "auto",
        time_limit: float | None = None,
        pos_label: Label = None,
        random_state: RandomState = 0,
    ) -> None:
        self._store(locals())

    @cached_property
    def problem_(self) -> PointScoreProblem:
        """The problem on the rows that chose the card. The mirror job swaps the classes."""
        check_fitted(self, "items_")
        items, limits, rows, alpha = self._statement_
        check_size(len(rows.positive), len(items), "Give fewer items or rows.")
        columns = rows.source.header.columns(rows.table, sorted({item.column for item in items}))
        sample = Sample(answers(items, columns).astype(float), rows.positive, rows.weight)
        return PointScoreProblem.of(sample, limits, alpha)

    @cached_property
    def solution_(self) -> Solution:
        """The card as an answer to `problem_`. The quick search proves nothing, so has no bound."""
        problem = self.problem_
        return problem.recounted(problem.patterns.rule(*self._answer_), "quick search")

    def summary(self) -> RuleReport:
        """The card, and what is proven of it."""
        notes = []
        if self.search != "quick":
            notes.append(self._proof())
        if self.rule_.delta is not None:
            notes.append(f"The guarantee rests on {self.n_holdout_:,} held-out cases.")
        return RuleReport(repr(self.rule_), self.rule_.points.to_frame()).noting(notes)

    def _proof(self) -> str:
        solution, among = self.solution_, f"these {len(self.items_):,} items"
        rate = "sensitivity" if self.guarantee == "fpr" else "specificity"
        rows = f"on the rows that chose it, at {self.guarantee.upper()} ≤ {self.problem_.alpha:.3g}"
        if solution.status == Status.OPTIMAL:
            return (
                f"Proven: {rows}, no card from {among} has a higher {rate} than these points can "
                "give. The cut is set for new cases."
            )
        return (
            f"Not proven ({solution.status}): {rows}, a card from {among} may have a {rate} up to "
            f"{solution.gap:.3f} higher."
        )

    def _fit(self, data: Dataset) -> list[PointCard]:
        alpha = read_rate("alpha", self.alpha, closed=False)
        mirrored = read_choice("guarantee", self.guarantee, ("fpr", "fnr")) == "fnr"
        if read_choice("search", self.search, ("quick", "exact", "milp")) == "quick":
            self._refuse_unused("on the quick search", "solver", "time_limit")
        prevalence = self.prevalence
        if prevalence is not None:
            prevalence = read_rate("prevalence", prevalence, closed=False)
        delta = None if self.delta is None else read_rate("delta", self.delta, closed=False)
        job, side = (data.mirrored(), -1) if mirrored else (data, 1)
        wishes = Wishes.read(data.source, self.items, self.required, self.barred, self.signs)
        wishes = wishes.mirrored() if mirrored else wishes
        if delta is None:
            score, cut, risks = self._aimed(job, wishes, alpha, side)
        else:
            score, cut, risks = self._guaranteed(job, wishes, alpha, delta, side)
        card = PointCard(
            score=score.negated() if mirrored else score,
            threshold=side * (math.floor(cut) + 0.5),
            labels=data.labels,
            bounds=Bounds.on_one_rate(self.guarantee, alpha, delta),
            method=self.method,
            training=np.empty((0, 3)),
            stated_prevalence=prevalence,
            risks=risks and (risks.mirrored() if mirrored else risks),
        )
        return [card.trained_on(data)]

    def _aimed(
        self, data: Dataset, wishes: Wishes, alpha: float, side: int
    ) -> tuple[LinearScore, float, Risks | None]:
        """The card of all rows, and the cut that the folds' cards call for."""
        cases = independent_cases(data)[0]
        some = thinned(cases.positive, MOST_ROWS, self.random_state)
        whole = self._offer(searched := cases.take(some), wishes)
        few = thinned(cases.positive[some], MOST_FOLDED_ROWS, self.random_state)
        rows, folds = cases.take(some[few]), []
        for train, test in make_folds(FOLDS, rows.positive, rows.groups, self.random_state):
            part, offer = rows.take(train), replace(whole, answers=whole.answers[few[train]])
            with suppress(InputError):  # No item may vary in so few rows.
                offer = self._offer(part, wishes) if whole.follows_labels else offer
                totals = self._fold_totals(offer, part, alpha, rows.table)
                folds.append((train, test, totals))
        level = alpha / _overfit(rows, folds, alpha)
        score = self._card(data, searched, whole, wishes, alpha, level, side)
        own = score(cases.table)
        unseen = own.copy()
        unseen[some[few]] = as_new(own[some[few]], rows.positive, folds)
        cut = at_fpr(Scored(cases.positive, cases.weight, own, unseen), alpha)
        return score, float(cut), Risks.of(unseen, cases)

    def _guaranteed(
        self, data: Dataset, wishes: Wishes, alpha: float, delta: float, side: int
    ) -> tuple[LinearScore, float, Risks | None]:
        guarded = "negatives" if side > 0 else "positives"
        division = Division.guarding(data, alpha, delta, 0.5, guarded, self.random_state)
        held = self.n_holdout_ = int(division.held.sum())
        # The guaranteed cut will lie below α, so that is where the card must be good.
        level, fitting = (most_errors(held, alpha, delta) + 1) / (held + 1), division.fitting_rows

        def searched(rows: Dataset) -> Dataset:
            cases = independent_cases(rows)[0]
            return cases.take(thinned(cases.positive, MOST_ROWS, self.random_state))

        def refit(part: Dataset) -> Floats:
            rows = searched(part)
            return self._fold_totals(self._offer(rows, wishes), rows, level, data.table)

        offer = self._offer(rows := searched(fitting), wishes)
        score = self._card(fitting, rows, offer, wishes, level, level, side)
        cut = division.guaranteed_cuts(own := score(data.table), 0.0, refit, alpha, delta)[0]
        unseen = as_new(own, data.positive, division.fold_scores(refit, 2))
        return score, cut, Risks.of(np.where(division.held > 0, own, unseen), data)

    def _offer(self, rows: Dataset, wishes: Wishes) -> Candidates:
        return Candidates.of(rows, wishes, self.max_items, self.max_points)

    def _quick_points(self, offer: Candidates, rows: Dataset, alpha: float, hasty: bool) -> Indices:
        rng = np.random.default_rng(check_random_state(self.random_state).randint(2**31 - 1))
        return smoothed_card(offer, rows, alpha, rng, hasty)

    def _fold_totals(self, offer: Candidates, rows: Dataset, alpha: float, table: Table) -> Floats:
        """Of the table, under a card that is chosen on these rows in haste, and with no proof."""
        if self.search == "quick":
            points = self._quick_points(offer, rows, alpha, hasty=True)
        else:
            weights = rows.weight * ~rows.positive, rows.weight * rows.positive
            patterns = Patterns.of(offer.answers, *weights)
            points = search_quickly(patterns, offer.limits, Merit.at_cut(alpha))
        encoding = Encoding(rows.source.header, tuple(compress(offer.items, points)))
        return np.asarray(encoding(table) @ points[points != 0], float)

    def _card(
        self,
        data: Dataset,
        rows: Dataset,
        offer: Candidates,
        wishes: Wishes,
        alpha: float,
        level: float,
        side: int,
    ) -> LinearScore:
        """The totals, from these cases of the data. With side −1 the caller will negate them.

        The quick search seeks a cut at ``level``, and the problem is stated at α.
        """
        settings = read_settings(self.time_limit)
        data, header = data.take(data.weight > 0), data.source.header
        self.items_ = [item.name(header.titles) for item in offer.items]
        self._statement_ = offer.items, offer.limits, data, alpha
        if self.search == "quick":
            points = self._quick_points(offer, rows, level, hasty=False)
        else:
            formulation = "search" if self.search == "exact" else "milp"
            check_provable(len(data.positive), len(offer.items))
            problem = self.problem_
            seconds = None if self.time_limit is None else max(settings.seconds_left, 1e-3)
            self.solution_ = problem.solve(formulation, self.solver, seconds)
            points = self.solution_.coef.astype(np.intp)
        self._answer_ = points, alpha

        items, coef = [], points[points != 0]
        for k, chosen in enumerate(np.flatnonzero(points)):
            item = offer.items[chosen]
            # An item that we made is turned around rather than given negative points.
            if coef[k] * side < 0 and self.items_[chosen] not in wishes.stated:
                column = header.columns(data.table, [item.column])[item.column]
                item, coef[k] = item.opposite(column), -coef[k]
            items.append(item)
        encoding = Encoding(header, tuple(items))
        return LinearScore(encoding, coef.astype(float), 0.0, scale=POINTS)


def _overfit(rows: Dataset, folds: list[FoldScores], alpha: float) -> float:
    """How many times higher the folds' cards have their FPR on new rows; from 1 to 2.

    A card has few cuts. One that only just met α on its own rows would lose that cut altogether.
    """
    rates, negatives = np.zeros(2), rows.weight * ~rows.positive
    for train, test, totals in folds:
        cut = threshold_at_fpr(totals[train], rows.positive[train], rows.weight[train], alpha)
        rates += [
            negatives[r] @ (totals[r] > cut) / (negatives[r].sum() or 1) for r in (train, test)
        ]
    return float(np.clip(rates[1] / (rates[0] or np.inf), 1, 2))
