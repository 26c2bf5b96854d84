"""Which richer classes of rules the misspecification check tries, and what it advises."""

from collections.abc import Mapping

from roc_opt.curves.compare import TprComparison
from roc_opt.estimators.additive.learning import MOST_COLUMNS

RICHER = {"linear": ("additive", "pairwise"), "additive": ("pairwise",)}
WORTH_THE_TABLES = 0.01
"""The gain in TPR for which a richer class is advised over a simpler one."""


def richer_kernels(kernel: object, columns: int) -> tuple[str, ...]:
    return RICHER.get(kernel, ()) if isinstance(kernel, str) and columns <= MOST_COLUMNS else ()


def advised_kernel(own: TprComparison, richer: Mapping[str, TprComparison]) -> str | None:
    """The simplest class that clearly beats the cutoff method, and that no other much improves."""
    advised, best = None, own.difference if own.interval[0] > 0 else -1.0
    for kernel, comparison in richer.items():
        if comparison.interval[0] > 0 and comparison.difference > best + WORTH_THE_TABLES:
            advised, best = kernel, comparison.difference
    return advised
