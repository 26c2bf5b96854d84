"""Cross-validation of every kind of rule, on the same folds."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from roc_opt.arrays import Bools, Indices
from roc_opt.data.dataset import Dataset
from roc_opt.errors import InputError
from roc_opt.parallel import run_tasks
from roc_opt.studies.aim import Aim
from roc_opt.studies.candidates import KINDS, MARKER, Fitted, fit_kinds
from roc_opt.studies.merits import Merit, Tested
from roc_opt.studies.splits import Plan
from roc_opt.validation.cross_validation import CrossValidatedCurve, pooled_calls


@dataclass(frozen=True, eq=False)
class Trial:
    """`fits` has, for each kind that could be fitted, one for each of the plan's folds."""

    data: Dataset
    aim: Aim
    plan: Plan
    fits: dict[str, list[Fitted]]
    failures: dict[str, str]

    @classmethod
    def run(
        cls,
        data: Dataset,
        aim: Aim,
        plan: Plan,
        seed: int,
        n_jobs: int | None,
        verbose: bool | None,
    ) -> "Trial":
        tasks = [(data, train, aim, seed + k) for k, (train, _) in enumerate(plan.folds)]
        found = run_tasks(fit_kinds, tasks, n_jobs, "cross-validating", verbose)
        failures = {
            kind: why for each in found for kind, why in each.items() if isinstance(why, str)
        }
        if MARKER in failures:
            raise InputError(f"A fold has too little to fit. {failures[MARKER]}")
        fits = {
            kind: [fit for each in found if isinstance(fit := each[kind], Fitted)]
            for kind in KINDS
            if kind not in failures
        }
        return cls(data, aim, plan, fits, failures)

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
