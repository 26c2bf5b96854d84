"""Features whose inner products are a kernel, so that kernel rules are linear rules.

With landmark rows L and k(L, L) = U Λ Uᵀ, the features of x are z(x) = k(x, L) U Λ^(−1/2).
Then ‖β‖ is the RKHS norm of x ↦ z(x)ᵀβ. If L holds every training row, Z Zᵀ = K exactly;
if it is a sample of them, this is Nyström's approximation. scikit-learn's Nystroem spans the same
space, but it cannot drop weak directions, and calls a user's kernel once for each pair of rows.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from roc_opt.arrays import Floats
from roc_opt.data.arguments import read_choice, read_count, read_positive
from roc_opt.errors import InputError

Kernel: TypeAlias = Callable[[Floats, Floats], ArrayLike]

MAX_RANK = 500
"""A kernel map is exact up to this many training rows, and has this many landmarks above."""
KEPT_SHARE = 0.6
"""An approximate map keeps this share of its directions: the weakest cost as much as the rest."""

# Eigenvalues below this share of the largest are dropped: a solver pays for every feature.
_NEGLIGIBLE = 1e-10
# Asymmetry and negative eigenvalues up to this share are rounding, even in single precision.
_ROUNDING = 1e-6


@dataclass(frozen=True)
class NamedKernel:
    """exp(−γ‖a − b‖²) for "rbf", and (γ aᵀb + 1)^degree for "poly"."""

    name: str
    gamma: float
    degree: int

    def __post_init__(self) -> None:
        read_choice("kernel", self.name, ("rbf", "poly"))
        read_positive("gamma", self.gamma)
        read_count("degree", self.degree)

    def __call__(
        self, A: Floats, B: Floats, product: Callable[[Floats, Floats], Floats] = np.matmul
    ) -> Floats:
        # scikit-learn has both, but takes a second to load, which a saved rule should not wait for.
        gram = product(A, B.T)
        if self.name == "poly":
            return (self.gamma * gram + 1) ** self.degree
        gram *= -2
        gram += np.einsum("ij,ij->i", A, A)[:, None]
        gram += np.einsum("ij,ij->i", B, B)
        if A is B:
            np.fill_diagonal(gram, 0)
        np.maximum(gram, 0, out=gram)
        gram *= -self.gamma
        return np.exp(gram, out=gram)


@dataclass(frozen=True, eq=False)
class KernelBasis:
    """A kernel, its landmarks (landmarks, columns) and U Λ^(−1/2) (landmarks, rank)."""

    kernel: Kernel
    landmarks: Floats
    projection: Floats

    @classmethod
    def spanning(cls, kernel: Kernel, landmarks: Floats, most: int) -> "KernelBasis":
        """An orthonormal basis of the functions k(·, l): at most ``most``, strongest first."""
        gram = gram_matrix(kernel, landmarks, landmarks)
        if np.abs(gram - gram.T).max() > _ROUNDING * np.abs(gram).max():
            raise InputError("The kernel is not symmetric: k(A, A) must equal its transpose.")
        values, vectors = np.linalg.eigh(gram)
        least, largest = values[[0, -1]]
        if least < -_ROUNDING * largest:
            raise InputError(
                "The kernel is not positive semi-definite: its Gram matrix has the eigenvalue "
                f"{least:.3g}. It must be an inner product of features, and not a distance."
            )
        # A negative eigenvalue shows the size of the rounding, and so which others are noise.
        kept = np.flatnonzero(values > max(_NEGLIGIBLE * largest, -2 * least))[::-1][:most]
        if len(kept) == 0:
            raise InputError("The kernel is zero on the training rows, so it gives no features.")
        return cls(kernel, landmarks, vectors[:, kept] / np.sqrt(values[kept]))

    @property
    def rank(self) -> int:
        """The number of features."""
        return int(self.projection.shape[1])

    def features(self, X: Floats) -> Floats:
        """z(x) for each row, shape (rows, rank)."""
        return gram_matrix(self.kernel, X, self.landmarks) @ self.projection


def gram_matrix(kernel: Kernel, A: Floats, B: Floats) -> Floats:
    with np.errstate(over="ignore", invalid="ignore"):
        gram = np.asarray(kernel(A, B), dtype=np.float64)
    if gram.shape != (len(A), len(B)):
        raise InputError(
            "kernel(A, B) must return the Gram matrix, with an entry for each row of A and each "
            f"row of B: shape {(len(A), len(B))} here, not {gram.shape}."
        )
    if not np.isfinite(gram).all():
        raise InputError(
            "The kernel returned NaN or infinity. Check its formula, or lower gamma or degree."
        )
    return gram
