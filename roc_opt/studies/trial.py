"""Cross-validation of every kind of rule, on the same folds."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from roc_opt.arrays import Bools, Floats, Indices
from roc_opt.curves.scores import ScoreCurve
from roc_opt.data.dataset import Dataset
from roc_opt.errors import InputError
from roc_opt.parallel import run_tasks
from roc_opt.studies.aim import Aim
from roc_opt.studies.candidates import Fitted, fit_kinds
from roc_opt.studies.kinds import MARKER
from roc_opt.studies.measures import Calls
from roc_opt.studies.merits import Merit, Tested
from roc_opt.studies.splits import Plan
from roc_opt.validation.cross_validation import VARIANCE_FACTOR, CrossValidatedCurve, pooled_calls


@dataclass(frozen=True, eq=False)
class Trial:
    """`fits` has, for each kind that could be fitted, one for each of the plan's folds."""

    data: Dataset
    aim: Aim
    plan: Plan
    required: tuple[int, ...]
    seed: int
    n_jobs: int | None
    verbose: bool | None
    fits: dict[str, list[Fitted]] = field(default_factory=dict)
    failures: dict[str, str] = field(default_factory=dict)

    def run(self, kinds: Sequence[str]) -> "Trial":
        """The first kind must fit, and so must the single marker."""
        tasks = [
            (kinds, self.data, train, self.aim, self.required, self.seed + k)
            for k, (train, _) in enumerate(self.plan.folds)
        ]
        found = run_tasks(fit_kinds, tasks, self.n_jobs, "cross-validating", self.verbose)
        failures = {
            kind: why for each in found for kind, why in each.items() if isinstance(why, str)
        }
        if why := failures.get(kinds[0]) or failures.get(MARKER):
            raise InputError(f"A fold has too little to fit. {why}")
        fits = {
            kind: [fit for each in found if isinstance(fit := each[kind], Fitted)]
            for kind in kinds
            if kind not in failures
        }
        return replace(self, fits=fits, failures=failures)

    def calls(self, kind: str, prevalence: float | None) -> tuple[Calls, Floats | None, Indices]:
        """The tested rows' calls over all repeats, with the scores and risks of the first."""
        rows, repeats = np.sort(self.plan.rows), self.tested(kind)
        called, scores, risk = np.zeros((3, len(self.data.positive)))
        for fit, test in (fold for folds in repeats for fold in folds):
            called[test] += fit.called[test] / len(repeats)
        for fit, test in repeats[0]:
            scores[test], table = self.aim.side * fit.margins[test], self.data.take(test).table
            risk[test] = fit.rule.risk(table, prevalence) if fit.rule.risks else np.nan
        share = called[rows].clip(max=1)
        calls = Calls(
            self.data.take(rows), share, 1 - share, scores[rows], prevalence, VARIANCE_FACTOR
        )
        return calls, None if np.isnan(risk).any() else risk[rows], rows

    def pooled_curves(self, kind: str) -> list[ScoreCurve]:
        """One for each repeat, with the user's own classes."""
        return [each if self.aim.side > 0 else each.mirrored() for each in self.merits[kind].curves]

    @cached_property
    def merits(self) -> dict[str, Merit]:
        return {kind: Merit.of(self.data, self.tested(kind), self.aim) for kind in self.fits}

    def tested(self, kind: str) -> list[Tested]:
        """The folds' rules of this kind, repeat by repeat."""
        fits = iter(self.fits[kind])
        return [[(next(fits), test) for _, test in folds] for folds in self.plan.repeats]

    def rates(self, kind: str, working: bool = False) -> CrossValidatedCurve:
        """Of those rules, each at its own cut.

        With ``working``, a fold is left out if a tie made its rule call all its rows alike.
        """
        folds = list(zip(self.fits[kind], self.plan.folds, strict=True))
        if working:
            folds = [(fit, fold) for fit, fold in folds if len(set(fit.called[fold[0]])) > 1]
        return self.pooled([(fit.called[test, None], test) for fit, (_, test) in folds])

    def pooled(self, calls: Sequence[tuple[Bools, Indices]]) -> CrossValidatedCurve:
        """From each fold's calls, (test rows, rules), and its test rows."""
        return CrossValidatedCurve.of_calls(*pooled_calls(self.data, calls))
