"""The exact search over directions for the 0/1 loss. Numba is imported when a search starts."""

from roc_opt.algorithms.directions.coordinates import MAX_DIMENSIONS
from roc_opt.algorithms.directions.goals import FprBudget, Goal, PpvFloor, WeightedError
from roc_opt.algorithms.directions.regions import Region, surviving_regions
from roc_opt.algorithms.directions.rules import MAX_PANELS
from roc_opt.algorithms.directions.search import DEFAULT_TIME_LIMIT, SearchResult, search_directions

__all__ = [
    "DEFAULT_TIME_LIMIT",
    "MAX_DIMENSIONS",
    "MAX_PANELS",
    "FprBudget",
    "Goal",
    "PpvFloor",
    "Region",
    "SearchResult",
    "WeightedError",
    "search_directions",
    "surviving_regions",
]
