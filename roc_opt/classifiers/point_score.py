"""A bedside score: a few yes-or-no items, whole points and a cut."""

import math
from dataclasses import replace
from functools import cached_property
from itertools import compress

import numpy as np
from sklearn.utils import check_random_state

from roc_opt.algorithms.discrete.points.smoothing import aimed_fpr, smoothed_card
from roc_opt.arrays import Floats, Indices
from roc_opt.classifiers.candidates import Candidates, Entries, Signs, Wishes
from roc_opt.classifiers.card_cut import allowed_leniency, leniency, needs_folds
from roc_opt.classifiers.neyman_pearson import NeymanPearsonClassifier
from roc_opt.classifiers.one_rule import OneRuleClassifier
from roc_opt.curves.roc import RocCurve
from roc_opt.data.arguments import read_choice, read_rate
from roc_opt.data.copies import independent_cases
from roc_opt.data.dataset import Dataset
from roc_opt.data.fitted import check_fitted
from roc_opt.data.inputs import Label, RandomState
from roc_opt.data.sample import Sample
from roc_opt.data.shapes import check_size
from roc_opt.features.encoding import Encoding
from roc_opt.features.items import answers
from roc_opt.guarantees.bounds import Bounds
from roc_opt.guarantees.umbrella import least_rows, most_errors
from roc_opt.models.cards import Patterns
from roc_opt.problems.deadlines import read_settings
from roc_opt.problems.points import PointScoreProblem, check_provable
from roc_opt.problems.solution import Solution
from roc_opt.rules.card import POINTS, PointCard
from roc_opt.rules.printing import RuleReport
from roc_opt.rules.scores import LinearScore
from roc_opt_solvers.result import Status

# Items are made and searched on at most this many rows of each class. The cut is set on all.
MOST_ROWS = 20_000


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
        "quick" allows for overfitting, and is meant for new cases. The others seek the best card
        on the training rows and a proof of it, by a search or by the MILP.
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
    _side, _sets_cut = 1, True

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
            return f"Proven: {rows}, no card from {among} has a higher {rate}."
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
        if delta is not None:
            score, threshold = self._guaranteed(data, alpha, delta, mirrored)
        elif mirrored:
            score, threshold = self._search(data.mirrored(), alpha, side=-1)
            score, threshold = score.negated(), -threshold
        else:
            score, threshold = self._search(data, alpha, self._side)
        card = PointCard(
            score=score,
            threshold=math.floor(threshold) + 0.5,
            labels=data.labels,
            bounds=Bounds.on_one_rate(self.guarantee, alpha, delta),
            method=self.method,
            training=np.empty((0, 3)),
            stated_prevalence=prevalence,
        )
        return [card.trained_on(data)]

    def _search(self, data: Dataset, alpha: float, side: int) -> tuple[LinearScore, float]:
        """The totals and their threshold. With side −1, the caller will negate them."""
        settings = read_settings(self.time_limit)
        wishes = Wishes.read(data.source, self.items, self.required, self.barred, self.signs)
        wishes = wishes if side == self._side else wishes.mirrored()
        rng = np.random.default_rng(check_random_state(self.random_state).randint(2**31 - 1))
        data, header = data.take(data.weight > 0), data.source.header
        cases = independent_cases(data)[0]
        rows = cases.take(_some_rows(cases, rng))
        offer = Candidates.of(rows, wishes, self.max_items, self.max_points)
        self.items_ = [item.name(header.titles) for item in offer.items]
        self._statement_ = offer.items, offer.limits, data, alpha
        if self.search == "quick":
            aim = aimed_fpr(alpha, cases.sizes[0])
            points = smoothed_card(offer.items, offer.answers, rows, offer.limits, alpha, aim, rng)
        else:
            formulation = "search" if self.search == "exact" else "milp"
            check_provable(len(data.positive), len(offer.items))
            problem, limited = self.problem_, self.time_limit is not None
            seconds = max(settings.seconds_left, 1e-3) if limited else None
            self.solution_ = problem.solve(formulation, self.solver, seconds)
            aim, points = alpha, self.solution_.coef.astype(np.intp)
        self._answer_ = points, aim

        items, coef = [], points[points != 0]
        for k, chosen in enumerate(np.flatnonzero(points)):
            item = offer.items[chosen]
            # An item that we made is turned around rather than given negative points.
            if coef[k] * side < 0 and self.items_[chosen] not in wishes.stated:
                column = header.columns(data.table, [item.column])[item.column]
                item, coef[k] = item.opposite(column), -coef[k]
            items.append(item)
        encoding = Encoding(header, tuple(items))
        weights = data.weight * ~data.positive, data.weight * data.positive
        cut = Patterns.of(encoding(data.table) > 0, *weights).best_cut(coef, aim)
        score = LinearScore(encoding, coef.astype(float), 0.0, scale=POINTS)
        if self.search == "quick" and self._sets_cut and needs_folds(cases.sizes[0], len(points)):
            cut = self._stricter(cut, score(rows.table), rows, offer, wishes, alpha, rng)
        return score, cut + 0.5

    def _stricter(
        self,
        cut: int,
        totals: Floats,
        cases: Dataset,
        whole: Candidates,
        wishes: Wishes,
        alpha: float,
        rng: np.random.Generator,
    ) -> int:
        """The cut, raised as far as folds ask, but never so far that it finds no case."""

        def totals_from(train: Indices) -> Floats:
            rows, offer = cases.take(train), replace(whole, answers=whole.answers[train])
            if whole.follows_labels:
                offer = Candidates.of(rows, wishes, self.max_items, self.max_points)
            aim = aimed_fpr(alpha, rows.sizes[0])
            points = smoothed_card(
                offer.items, offer.answers, rows, offer.limits, alpha, aim, rng, hasty=True
            )
            encoding = Encoding(rows.source.header, tuple(compress(offer.items, points)))
            return np.asarray(encoding(cases.table) @ points[points != 0])

        allowed = allowed_leniency(cases, alpha, totals_from, int(rng.integers(2**31)))
        cuts = np.unique(totals[cases.positive & (totals > cut)])
        if not len(cuts):
            return cut
        # A card has few cuts, so always rounding to the stricter would end well below α.
        return int(cuts[np.abs(leniency(cuts, totals, cases) - allowed).argmin()]) - 1

    def _guaranteed(
        self, data: Dataset, alpha: float, delta: float, mirrored: bool
    ) -> tuple[LinearScore, float]:
        # The guaranteed cut will lie below α, so that is where the card must be good.
        held = max(int(data.cases @ (data.positive == mirrored)) // 2, least_rows(alpha, delta))
        level = (most_errors(held, alpha, delta) + 1) / (held + 1)
        options = self.get_params() | {"alpha": level, "delta": None, "guarantee": "fpr"}
        inner = (_SwappedClasses if mirrored else _ForGuarantee)(**options)
        outer = NeymanPearsonClassifier(
            alpha, delta, inner, guarantee=self.guarantee, random_state=self.random_state
        ).fit_dataset(data)
        self.n_holdout_, found, score = outer.n_holdout_, vars(outer.estimator_), outer.rule_.score
        for name in found.keys() & {"items_", "solution_", "_statement_", "_answer_"}:
            setattr(self, name, found[name])
        assert isinstance(score, LinearScore)
        return score, outer.threshold_


class _ForGuarantee(PointScoreClassifier):
    """Held-out cases will set the cut, so it needs no folds."""

    _sets_cut = False


class _SwappedClasses(_ForGuarantee):
    """For a guarantee on the FNR, which swaps the classes and signs, then negates the score."""

    _side = -1


def _some_rows(cases: Dataset, rng: np.random.Generator) -> Indices:
    sides = (np.flatnonzero(cases.positive == side) for side in (False, True))
    return np.sort(np.concatenate([rng.permutation(rows)[:MOST_ROWS] for rows in sides]))
