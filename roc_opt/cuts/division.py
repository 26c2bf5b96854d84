"""Which cases fit a classifier's score, and which set its cuts."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from roc_opt.arrays import Bools, Floats
from roc_opt.cuts.held_out import FoldScores, Scored, as_new
from roc_opt.cuts.limits import at_fpr, classes_part
from roc_opt.data.arguments import read_choice, read_rate
from roc_opt.data.copies import written_out
from roc_opt.data.dataset import Dataset
from roc_opt.data.folds import DEFAULT_FOLDS, Fold, make_folds
from roc_opt.data.holdout import hold_out, hold_out_share, require_counts
from roc_opt.data.inputs import RandomState
from roc_opt.data.pool import Pool
from roc_opt.errors import InputError
from roc_opt.guarantees.umbrella import least_rows, most_errors

Refit = Callable[[Dataset], Floats]
"""Fits the score to some rows, and gives its values on all the rows, (..., rows)."""

LEAST_TO_FIT = 2
MOST_FOLDS, FOLDED_ROWS = 20, 50_000
# A named model gains little from more cases of each class than this, for each feature. Thresholds
# go on gaining, so they get the rest, within these limits.
CASES_A_FEATURE, HOLDOUT_RANGE = 100, (0.5, 0.8)


@dataclass(frozen=True, eq=False)
class Division:
    """``fitting`` and ``held`` count each row's cases. Folds score those that are both."""

    pool: Pool
    fitting: Floats
    held: Floats
    random_state: RandomState
    n_folds: int = 0

    @classmethod
    def of(
        cls,
        data: Dataset,
        holdout: float | str | None,
        delta: float | None,
        named: bool,
        random_state: RandomState,
    ) -> Self:
        """With a ``holdout`` of None the score is fitted already, and gives up no rows."""
        if delta is not None:
            require_counts(data)
        if holdout == "auto" and delta is None:
            data = written_out(data.part(data.cases))
            pool = Pool.of(data, random_state)
            hold_out_share(pool.counted, 0.5, random_state)  # Refuses too few cases to divide.
            return cls(pool, data.cases, pool.cases, random_state, _n_folds(named, data))
        pool = Pool.of(data, random_state)
        if holdout is None:
            return cls(pool, data.cases, pool.cases, random_state)
        held = hold_out_share(pool.counted, _share(holdout, named, data), random_state)
        return cls(pool, pool.rest(held), held, random_state)

    @classmethod
    def guarding(
        cls,
        data: Dataset,
        alpha: float,
        delta: float,
        holdout: float | None,
        guarded: str,
        random_state: RandomState,
    ) -> Self:
        """Holds out negatives for the umbrella rule in each segment, at this δ for each."""
        require_counts(data)
        pool, held = Pool.of(data, random_state, among=~data.positive), np.zeros(len(data.cases))
        needed, to_fit = least_rows(alpha, delta), 0 if holdout is None else LEAST_TO_FIT
        names = data.segments.names if data.segments else [None]
        for name, rows in zip(names, segments_of(data), strict=True):
            available = int(pool.cases @ (rows & ~data.positive))
            if available < needed + to_fit:
                where = "" if name is None else f" (the share of the segment {name!r})"
                more = f" and {to_fit} more to fit the score, {needed + to_fit:,} in all"
                raise InputError(
                    f"A guarantee at alpha={alpha:g} and delta={delta:g}{where} needs {needed:,} "
                    f"held-out {guarded}{more * bool(to_fit)}, but there are {available:,}"
                    f"{pool.remark}. Add rows, or raise alpha or delta."
                )
            if holdout is not None:
                # Cases that would only make the threshold stricter go to the fit.
                size = min(max(round(holdout * available), needed), available - to_fit)
                size = least_rows(alpha, delta, most_errors(size, alpha, delta))
                part = replace(pool.counted, counts=pool.cases * (rows | data.positive))
                held += hold_out(part, (size, 0), random_state)
        if holdout is None:
            return cls(pool, data.cases, pool.cases, random_state)
        return cls(pool, pool.rest(held), held, random_state)

    @property
    def data(self) -> Dataset:
        return self.pool.data

    @property
    def fitting_rows(self) -> Dataset:
        return self.data.part(self.fitting)

    @property
    def role(self) -> str:
        """Of the held cases, in a report."""
        return "that set the thresholds" + " (held out in folds)" * bool(self.n_folds)

    def unseen(self, own: Floats, refit: Refit) -> Floats:
        """The held cases' scores as new rows, and NaN for the others; (..., rows), as ``own``."""
        if self.n_folds:
            folds = list(self.fold_scores(refit, self.n_folds))
            own = np.reshape(
                [
                    as_new(
                        each, self.data.positive, [(*f[:2], np.atleast_2d(f[2])[k]) for f in folds]
                    )
                    for k, each in enumerate(np.atleast_2d(own))
                ],
                own.shape,
            )
        return np.where(self.held > 0, own, np.nan)

    def fold_scores(self, refit: Refit, n_folds: int) -> Iterator[FoldScores]:
        """A fold that is too small to fit is left out."""
        for train, test in self.folds(n_folds):
            cases = self.fitting.copy()
            cases[test] = 0
            with suppress(InputError):
                yield train, test, refit(self.data.part(cases))

    def folds(self, n_folds: int) -> Iterator[Fold]:
        """A group, or a set of copies, stays in one fold."""
        family, rows = self.pool.family, np.flatnonzero(self.fitting)
        keys = np.where(family >= 0, -1 - family, np.arange(len(family)))[rows]
        # One row stands for each family: a positive one, if it has any.
        by_class = np.argsort(~self.data.positive[rows], kind="stable")
        units, first = np.unique(keys[by_class], return_index=True)
        for _, tested in make_folds(
            n_folds, self.data.positive[rows[by_class[first]]], None, self.random_state
        ):
            is_tested = np.isin(keys, units[tested])
            yield rows[~is_tested], rows[is_tested]

    def scored(self, own: Floats, unseen: Floats, noise: float) -> Scored:
        data = self.data
        weight = data.weight * np.where(self.held > 0, self.held / data.cases.clip(min=1), 1.0)
        return Scored(data.positive, weight, own, unseen, noise)

    def guaranteed_cuts(
        self,
        own: Floats,
        noise: float,
        refit: Refit,
        alpha: float,
        delta: float,
        each: bool = False,
    ) -> Floats:
        """The umbrella rule's threshold; with ``each``, one for each segment."""
        segments = segments_of(self.data)

        def cuts(scored: Scored) -> Floats:
            if each:
                return np.array(
                    [at_fpr(scored.take(rows), alpha, delta=delta) for rows in segments]
                )
            return np.array([at_fpr(scored, alpha, segments, delta)])

        positive, unseen = self.data.positive, self.unseen(own, refit)
        found = cuts(scored := self.scored(own, unseen, noise))
        if not self.held[positive].any() and classes_part(scored, found.max()):
            # The fit may only have memorised its positives. Folds show where new ones lie.
            fitted = as_new(own, positive, self.fold_scores(refit, 2))
            found = cuts(self.scored(own, np.where(positive, fitted, unseen), noise))
        return found


def segments_of(data: Dataset) -> list[Bools]:
    return data.segments.members(~data.positive) if data.segments else [np.ones_like(data.positive)]


def _n_folds(named: bool, data: Dataset) -> int:
    """The more folds, the more each is like the final fit. Our own models are quick on few rows."""
    return int(np.clip(named * FOLDED_ROWS // len(data.positive), DEFAULT_FOLDS, MOST_FOLDS))


def _share(holdout: float | str, named: bool, data: Dataset) -> float:
    """Of each class, that sets thresholds; ``named`` says that the model is one of ours."""
    if not isinstance(holdout, str):
        return read_rate("holdout", holdout, closed=False)
    read_choice("holdout", holdout, ["auto"])
    rarer = np.bincount(data.positive, data.cases).min()
    spare = 1 - CASES_A_FEATURE * len(data.source.used) / rarer if named else 0.0
    return float(np.clip(spare, *HOLDOUT_RANGE))
