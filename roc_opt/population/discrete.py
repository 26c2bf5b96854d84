"""Populations in which η takes finitely many values, exactly or as a Monte Carlo stand-in."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from roc_opt.arrays import Floats, Indices
from roc_opt.data.arguments import read_count
from roc_opt.errors import InputError
from roc_opt.inference.bootstrap import Seed

from .arguments import read_alphas, read_finite
from .base import Population
from .laws import DiscreteLaw


class DiscreteModel(Population):
    """X falls in cell k with probability mass[k], and there P(Y = 1 | X) = eta[k].

    Parameters
    ----------
    eta : array of shape (cells,)
        Probabilities in [0, 1], in any order; they may repeat.
    mass : array of shape (cells,)
        Probabilities that sum to 1.
    """

    def __init__(self, eta: ArrayLike, mass: ArrayLike) -> None:
        self.mass = np.atleast_1d(read_finite("mass", mass))
        if self.mass.ndim != 1:
            raise InputError(f"mass must be a vector, but has shape {self.mass.shape}.")
        if self.mass.min() < 0:
            raise InputError(f"mass must not be negative, but it holds {self.mass.min():g}.")
        if abs(self.mass.sum() - 1) > 1e-6:
            raise InputError(f"mass must sum to 1, not {self.mass.sum():.8g}; divide by its sum.")
        self.mass /= self.mass.sum()
        self.eta = _read_eta(eta, len(self.mass))
        self._law = DiscreteLaw(self.eta, self.mass)
        self.prevalence = float(self.mass @ self.eta)

    def __repr__(self) -> str:
        return f"DiscreteModel({len(self.eta):,} cells, prevalence={self.prevalence:.4g})"

    def sample(self, n: int, random_state: Seed = 0) -> tuple[Indices, Indices]:
        """Draw X, the cell's position, of shape (n, 1), and y, 0 or 1, of shape (n,).

        Parameters
        ----------
        n : int
            The number of rows.
        random_state : int, Generator or None
            The seed.
        """
        rng = np.random.default_rng(random_state)
        cell = rng.choice(len(self.mass), read_count("n", n), p=self.mass)
        return cell[:, None], _draw_labels(self.eta[cell], rng)


class SampledModel(Population):
    """Your own η and distribution of X. Every figure is a Monte Carlo estimate.

    The law of η(X) is replaced by its values at n draws of X. No labels are drawn, so the error
    is less than a test set's of that size; `standard_error` gives it.

    Parameters
    ----------
    eta : callable
        ``eta(X)`` gives P(Y = 1 | x) for each row, shape (rows,).
    sampler : callable
        ``sampler(n, rng)`` draws n independent rows of X, both classes together, with a
        NumPy Generator.
    n : int
        The number of draws.
    random_state : int, Generator or None
        The seed.
    """

    _law: DiscreteLaw

    def __init__(
        self,
        eta: Callable[[Any], ArrayLike],
        sampler: Callable[[int, np.random.Generator], Any],
        n: int = 1_000_000,
        random_state: Seed = 0,
    ) -> None:
        if not (callable(eta) and callable(sampler)):
            raise InputError(
                "eta and sampler must be functions, eta(X) and sampler(n, rng). "
                "For a table of values use DiscreteModel."
            )
        self.eta, self.sampler, self.n = eta, sampler, read_count("n", n, least=2)
        values = _read_eta(eta(sampler(self.n, np.random.default_rng(random_state))), self.n)
        self._law = DiscreteLaw(values, np.full(self.n, 1 / self.n))
        self.prevalence = float(values.mean())

    def __repr__(self) -> str:
        return f"SampledModel(Monte Carlo, {self.n:,} draws, prevalence≈{self.prevalence:.4g})"

    def sample(self, n: int, random_state: Seed = 0) -> tuple[Any, Indices]:
        """Draw X, as the sampler returns it, and y, 0 or 1, of shape (n,).

        Parameters
        ----------
        n : int
            The number of rows.
        random_state : int, Generator or None
            The seed.
        """
        rng = np.random.default_rng(random_state)
        X = self.sampler(read_count("n", n), rng)
        return X, _draw_labels(_read_eta(self.eta(X), n), rng)

    def straight_pieces(self) -> pd.DataFrame:
        """The straight pieces of the optimal curve: an atom is a value of η drawn repeatedly."""
        pieces = super().straight_pieces()
        return pieces[pieces["mass"] > 1.5 / self.n].reset_index(drop=True)

    def standard_error(self, alphas: ArrayLike) -> Floats:
        """The Monte Carlo standard error of the optimal TPR, by the delta method.

        Parameters
        ----------
        alphas : float or array of shape (points,)
            False-positive rates. The result has the same shape.
        """
        law, rates = self._law, read_alphas(alphas)
        cut = law.cut(rates)
        as_pos, as_neg = law.eta / self.prevalence, (1 - law.eta) / (1 - self.prevalence)
        # s(α) is the least of E(as_pos − λ as_neg)₊ + λ α, and λ is then the slope.
        variance = [
            law.mass
            @ (np.maximum(as_pos - slope * as_neg, 0) - tpr * as_pos + slope * rate * as_neg) ** 2
            for rate, slope, tpr in zip(rates, cut.slope, cut.randomised_tpr(rates), strict=True)
        ]
        error: Floats = np.sqrt(np.array(variance) / self.n)
        return error.reshape(np.shape(alphas))[()]


def _read_eta(eta: ArrayLike, size: int) -> Floats:
    values = np.atleast_1d(read_finite("eta", eta))
    if values.shape not in ((size,), (size, 1)):
        raise InputError(
            f"eta must have shape ({size},), one value for each mass or draw, not {values.shape}."
        )
    if values.min() < 0 or values.max() > 1:
        raise InputError(
            f"eta must be probabilities in [0, 1], but runs from {values.min():g} to "
            f"{values.max():g}."
        )
    return values.ravel()


def _draw_labels(eta: Floats, rng: np.random.Generator) -> Indices:
    return (rng.random(len(eta)) < eta).astype(np.intp)
