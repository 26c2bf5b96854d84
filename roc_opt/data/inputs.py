"""Names for the types of what users pass."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import Any, Protocol, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

TableLike: TypeAlias = pd.DataFrame | Mapping[Any, ArrayLike] | Sequence[Sequence[Any]] | ArrayLike
Label: TypeAlias = Hashable | list[Any]
RandomState: TypeAlias = int | np.random.RandomState | None


class Splitter(Protocol):
    def split(self, X: Any, y: Any, groups: Any) -> Iterable[tuple[ArrayLike, ArrayLike]]: ...


Splits: TypeAlias = int | Splitter | Iterable[tuple[ArrayLike, ArrayLike]] | None


class Classifier(Protocol):
    """An estimator in scikit-learn's conventions."""

    def fit(self, X: Any, y: Any) -> Any: ...

    def get_params(self) -> dict[str, Any]: ...
