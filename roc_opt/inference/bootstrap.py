"""Bootstrap replicates in batches of bounded size, the same for any number of workers."""

from collections.abc import Callable
from typing import TypeAlias

import numpy as np
from joblib import Parallel, delayed

from roc_opt.arrays import Floats
from roc_opt.data.arguments import read_count

Seed: TypeAlias = int | np.random.Generator | None

# A batch of this many numbers stays in cache.
BATCH_CELLS = 2**17
MIN_BATCH = 8
# Quantiles that rest on fewer replicates beyond them are too noisy to keep their level.
MIN_BEYOND = 5


def replicate(
    draw: Callable[[np.random.Generator, int], Floats],
    n_replicates: int,
    level: float,
    *,
    cells: int,
    random_state: Seed,
    n_jobs: int | None,
) -> Floats:
    """Stack draw(rng, size) over batches; one replicate works on about `cells` numbers."""
    n_replicates = read_count("n_replicates", n_replicates, least=round(MIN_BEYOND / (1 - level)))
    batch = max(BATCH_CELLS // cells, MIN_BATCH)
    sizes = np.diff([*range(0, n_replicates, batch), n_replicates])
    seeds = np.random.default_rng(random_state).integers(2**63, size=len(sizes))
    batches = Parallel(n_jobs, prefer="threads")(
        delayed(draw)(np.random.default_rng(seed), size)
        for seed, size in zip(seeds, sizes, strict=True)
    )
    return np.concatenate(batches)
