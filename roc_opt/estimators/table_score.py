"""One score for each row of a user's table, from any classifier; higher means positive."""

from collections.abc import Hashable, Sequence
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.frozen import FrozenEstimator

from roc_opt.arrays import Bools, Floats
from roc_opt.curves.thresholds import TIE_OF_SPREAD
from roc_opt.data.cells import listed
from roc_opt.data.features import FeatureMap
from roc_opt.data.numbers import read_scores
from roc_opt.data.shapes import Table, as_table, take_rows
from roc_opt.data.table import TableEncoder
from roc_opt.errors import InputError
from roc_opt.estimators.holdout import row_keys
from roc_opt.estimators.scoring import fit_classifier, positive_scores, reads_tables_itself

PRECOMPUTED = "precomputed"
# The rounding noise of a classifier that computes in single precision, relative to its scores.
SINGLE_PRECISION_NOISE = 1e-5
# What a fitted classifier computes is checked on this many of its rows.
PROBE_ROWS = 500


class GivenScore:
    """Scores that the user already has."""

    classifier = linear = feature_names = None

    def __call__(self, X: Any) -> Floats:
        # Finite scores leave room for a threshold beyond them all.
        return np.nan_to_num(read_scores(X, name="X (precomputed scores)"))

    def noise(self, scores: Floats) -> float:
        return 0.0


class TableScore:
    """A classifier with the encoding and scaling in front of it.

    A Pipeline, or a search over one, gets the table as given. Any other classifier gets the encoded
    and standardised matrix.

    Attributes
    ----------
    classifier : estimator
        The fitted classifier.
    linear : (array of shape (features,), float) or None
        If the score is linear, its coefficients and intercept in the user's units.
    feature_names : list of str or None
        The names of those features.
    """

    def __init__(self, estimator: Any, random_state: Any) -> None:
        if isinstance(estimator, FrozenEstimator):
            raise InputError(
                "A frozen estimator knows its own labels and columns. Pass its scores as X "
                "instead, on rows that did not fit it, to a classifier that takes "
                f'estimator="{PRECOMPUTED}".'
            )
        self.estimator, self.random_state = estimator, random_state
        self._takes_table = reads_tables_itself(estimator)

    def fit(self, table: Table, positive: Bools, weight: Floats) -> Self:
        """Fit on the rows that have weight. The others give only the list of categories."""
        rows = np.flatnonzero(weight)
        self._encoder = None if self._takes_table else TableEncoder()
        self._columns = list(table.columns) if isinstance(table, pd.DataFrame) else None
        self._width, self.feature_names = table.shape[1], None
        if self._encoder is None:
            features = take_rows(table, rows)
        else:
            matrix = self._encoder.fit_transform(table)[rows]
            self._scaler = FeatureMap()
            features = self._scaler.fit_transform(matrix, weight[rows])
            self.feature_names = self._encoder.feature_names_
        self._fit(features, positive[rows], weight[rows])
        self.linear = self._linear_form(features[:PROBE_ROWS])
        return self

    def __call__(self, X: Any) -> Floats:
        """The scores, (rows,). Equal rows are scored once, so that rounding cannot part them."""
        if self._encoder is None:
            table = match_columns(as_table(X), self._columns, self._width)
        else:
            table = self._scaler.transform(self._encoder.transform(X))
        codes, distinct = pd.factorize(row_keys(table))
        rows = np.empty(len(distinct), np.intp)
        rows[codes] = np.arange(len(codes))
        scores = read_scores(self._scores(take_rows(table, rows)), name="The classifier's score")
        return np.nan_to_num(scores)[codes]

    def noise(self, scores: Floats) -> float:
        """How far rounding might move one of these scores when it is computed in another batch."""
        sizes = np.abs(scores[scores != 0])
        with np.errstate(over="ignore"):
            single = (sizes == sizes.astype(np.float32)).all()
        typical = float(np.median(sizes[sizes < 1e300])) if (sizes < 1e300).any() else 1.0
        return typical * (SINGLE_PRECISION_NOISE if single else TIE_OF_SPREAD)

    def _fit(self, features: Table, positive: Bools, weight: Floats) -> None:
        self.classifier = fit_classifier(
            self.estimator, features, positive, weight, self.random_state
        )

    def _scores(self, features: Table) -> Floats:
        return positive_scores(self.classifier, features)

    def _coefficients(self) -> Floats:
        return np.ravel(getattr(self.classifier, "coef_", []))

    def _linear_form(self, probe: Table) -> tuple[Floats, float] | None:
        coef = self._coefficients()
        if self._encoder is None or len(coef) != probe.shape[1]:
            return None
        intercepts = self._scores(probe) - np.asarray(probe) @ coef
        if not np.allclose(intercepts, intercepts[0]):
            return None
        coef, intercept = self._scaler.to_user_units(coef[None], intercepts[:1])
        return coef[0], float(intercept[0])


def match_columns(
    table: Table,
    names: Sequence[Hashable] | None,
    width: int,
    positions: Sequence[int] | None = None,
) -> Table:
    """The training columns at these positions (all by default), by name if both tables have any."""
    wanted = list(range(width) if positions is None else positions)
    if names is not None and isinstance(table, pd.DataFrame):
        chosen = [names[position] for position in wanted]
        if missing := [name for name in chosen if name not in table.columns]:
            raise InputError(f"X is missing columns that were used in training: {listed(missing)}.")
        return table[chosen]
    if table.shape[1] != width:
        raise InputError(
            f"X has {table.shape[1]} features, but roc_opt is expecting {width} features as input."
        )
    return table.iloc[:, wanted] if isinstance(table, pd.DataFrame) else table[:, wanted]
