"""A coin toss between two rules, which reaches the straight line between their points."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.utils import check_random_state

from roc_opt.arrays import Floats
from roc_opt.curves.geometry import ALWAYS, NEVER, Mixture
from roc_opt.data.labels import Labels


@dataclass(frozen=True, eq=False, repr=False)
class RandomisedRule:
    """For each row, rule ``mixture.second`` with ``mixture.probability``, else ``mixture.first``.

    Attributes
    ----------
    estimator : fitted curve estimator
    mixture : Mixture
        The two rules, the probability, and the ``fpr`` and ``tpr`` that the mixture has on the
        rows that chose it.
    training : bool
        Whether those are the training rows.
    """

    estimator: Any
    labels: Labels
    mixture: Mixture
    training: bool

    def positive_probability(self, X: Any) -> Floats:
        """The chance that each row is called positive, shape (rows,)."""
        called = self.estimator.decision_function(X) > 0
        constant = {NEVER: np.zeros(len(called)), ALWAYS: np.ones(len(called))}
        first, second = (
            constant[rule] if rule in constant else called[:, rule].astype(float)
            for rule in (self.mixture.first, self.mixture.second)
        )
        chance: Floats = first + self.mixture.probability * (second - first)
        return chance

    def predict(self, X: Any, random_state: Any = None) -> NDArray[Any]:
        """A label for each row, shape (rows,).

        Parameters
        ----------
        X : table of shape (rows, columns)
        random_state : int, RandomState or None
            Seeds the tosses. The default is fresh ones: with a fixed seed, rows that come one at
            a time would all get the same toss.
        """
        chance = self.positive_probability(X)
        return self.labels.decode(check_random_state(random_state).random(len(chance)) < chance)

    def __repr__(self) -> str:
        first, second, probability, fpr, tpr = self.mixture
        names = {NEVER: "never positive", ALWAYS: "always positive"}
        first_name, second_name = (names.get(rule, f"rule {rule}") for rule in (first, second))
        rows = "training" if self.training else "validation"
        return (
            f"RandomisedRule({second_name} with probability {probability:.3f}, else {first_name}; "
            f"FPR {fpr:.4f} and TPR {tpr:.4f} on the {rows} rows)"
        )
