"""Whether a step that cannot be interrupted will end in time.

The rates are those of one slow core, so that a limit is kept on most machines.
"""

from .result import Settings

FLOPS_A_SECOND = 3e10
GRACE = 0.4
"""A step may end this many seconds past the deadline."""


def has_time(settings: Settings, seconds: float) -> bool:
    return seconds <= settings.seconds_left + GRACE


def dense_seconds(rows: int, columns: int) -> float:
    """For one Hessian of such a table, and its factor."""
    return (rows + columns) * columns**2 / FLOPS_A_SECOND
