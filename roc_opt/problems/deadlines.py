"""A user's time limit as a deadline, and what does not count against it."""

import math
import time
from dataclasses import replace

from roc_opt.algorithms.continuous.pivoting import compile_pivots
from roc_opt.data.arguments import read_positive
from roc_opt_solvers.direct.hinge import compile_hinge
from roc_opt_solvers.result import DEFAULT_TIME_LIMIT, Settings


def read_settings(time_limit: float | None, verbose: bool = False) -> Settings:
    seconds = None if time_limit is None else read_positive("time_limit", time_limit)
    return Settings.within(seconds, verbose)


def with_default_time_limit(settings: Settings) -> Settings:
    if math.isfinite(settings.deadline):
        return settings
    return Settings.within(DEFAULT_TIME_LIMIT, settings.verbose)


def after_compiling(settings: Settings, search: bool = False) -> Settings:
    """Load Numba's loops for the hinge or the search, and put the deadline back by that time."""
    began = time.time()
    if search:
        from roc_opt.algorithms.discrete.directions.schedule import compile_loops

        compile_loops()
    elif math.isfinite(settings.deadline):
        compile_hinge()
        compile_pivots()
    return replace(settings, deadline=settings.deadline + time.time() - began)
