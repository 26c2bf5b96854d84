"""A study that 0.2.0 pickled."""

from typing import Any

import numpy as np

NOTE = (
    "roc-opt 0.2.0 made this study. It chose its rule by an earlier procedure than the one that "
    "the methods describe, and its accuracy is that of each fold's own choice of a kind."
)


def upgraded_study(state: dict[str, Any], merit_of: Any) -> dict[str, Any]:
    if "merit" in (models := state["models"]):
        return state
    models = models.assign(merit=merit_of(models), pvalue=np.nan)
    return state | {"models": models, "notes": [*state["notes"], NOTE]}
