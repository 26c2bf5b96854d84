"""Which way a score points. It is never guessed, and a score that points backwards is refused."""

import numpy as np

from roc_opt.curves.roc import RocCurve
from roc_opt.errors import InputError

# Standard errors below an AUC of a half that noise reaches once in 4,000 samples.
CLEARLY = 3.5
# Beside its distance below the diagonal, a curve that rises this little above it has no use.
NO_USE = 0.25
SAY_WHICH_WAY = (
    'If lower values mean positive, pass direction="lower"; if higher ones do, direction="higher". '
    "Otherwise check pos_label."
)
CHECK_THE_MODEL = "Check pos_label, and that the estimator's scores rise towards that label."


def refuse_backwards(curve: RocCurve, fitted: bool = False) -> None:
    """Refuse a score that is clearly worse than chance, unless some of its cuts are of real use."""
    assert curve.totals is not None
    noise = np.sqrt(np.sum(1 / np.array(curve.sizes or curve.totals)))
    auc, gain = curve.auc(), curve.tpr - curve.fpr
    if auc < 0.5 - CLEARLY * noise / np.sqrt(12) and gain.max() <= max(noise, -NO_USE * gain.min()):
        raise InputError(
            f"The score is clearly worse than chance (AUC {auc:.3f}), so no cut of it is of use. "
            + (CHECK_THE_MODEL if fitted else SAY_WHICH_WAY)
        )
