"""The exact search over directions for the 0/1 loss. Numba is imported when a search starts."""

from roc_opt.algorithms.discrete.directions.coordinates import MAX_DIMENSIONS
from roc_opt.algorithms.discrete.directions.regions import surviving_regions
from roc_opt.algorithms.discrete.directions.rules import MAX_PANELS
from roc_opt.algorithms.discrete.directions.search import SearchResult, search_directions

__all__ = ["MAX_DIMENSIONS", "MAX_PANELS", "SearchResult", "search_directions", "surviving_regions"]
