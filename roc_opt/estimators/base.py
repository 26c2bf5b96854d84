"""What every estimator shares: its options, its labels, and the rules that it produces."""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import replace
from inspect import signature
from numbers import Real
from types import NoneType
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator

from roc_opt.arrays import Indices
from roc_opt.data.arguments import refuse_unused
from roc_opt.data.dataset import Dataset
from roc_opt.data.fingerprint import Fingerprint
from roc_opt.data.fitted import check_fitted
from roc_opt.data.inputs import Label
from roc_opt.data.segments import SegmentsLike
from roc_opt.errors import InputError
from roc_opt.migration.formats import numbered, upgraded
from roc_opt.rules.inspection import has_tag
from roc_opt.rules.notes import notes_on_fit, with_summaries
from roc_opt.rules.rule import Rule
from roc_opt.rules.threshold import ThresholdRule


class Estimator(BaseEstimator, ABC):  # type: ignore[misc]
    method: str
    pos_label: Label
    rules_: list[Any]
    _takes_segments = False

    def _store(self, arguments: dict[str, Any]) -> None:
        """Keep a constructor's arguments under their own names, as scikit-learn asks."""
        for name in self._get_param_names():
            setattr(self, name, arguments[name])

    def _begin_fit(self, segments: SegmentsLike) -> None:
        """What comes before reading the user's rows."""
        self._forget_fit()
        if segments is not None and not self._takes_segments:
            raise InputError(
                f"This {type(self).__name__} takes no segments. segments is for ConstrainedROC, "
                "CutoffROC with no estimator, and NeymanPearsonClassifier, which also takes your "
                "own classifier."
            )

    def _forget_fit(self) -> None:
        """A failed refit must not leave the old rules in use."""
        for name in [name for name in vars(self) if name.endswith("_")]:
            delattr(self, name)

    def fit_dataset(self, data: Dataset) -> Self:
        self._forget_fit()
        self.classes_, self.pos_label_ = data.labels.classes, data.labels.pos_label
        header = data.source.header
        self.n_features_in_ = header.width
        if header.names and all(isinstance(name, str) for name in header.names):
            self.feature_names_in_ = np.array(header.names, dtype=object)
        rules = self._fit(data)
        prints = {
            columns: Fingerprint.of(data, header, columns)
            for columns in {rule.marked_columns for rule in rules} - {()}
        }
        self.rules_ = [
            replace(rule, fitted_on=prints.get(rule.marked_columns))
            for rule in with_summaries(rules, data)
        ]
        self.notes_ = notes_on_fit(self.rules_, data)
        return self

    @abstractmethod
    def _fit(self, data: Dataset) -> list[Any]: ...

    def _was_fitted_on(self, data: Dataset) -> bool:
        distinct = {rule.marked_columns: rule for rule in self._fitted_rules}
        return any(rule.was_fitted_on(data) for rule in distinct.values())

    def rules_near(self, alphas: ArrayLike) -> Indices:
        return np.zeros(np.size(alphas), np.intp)

    def rules_table(self) -> pd.DataFrame:
        """The linear rules in the user's units, a row each: ``predict`` is positive above 0."""
        rows, names = [], []
        for rule in self._fitted_rules:
            if not isinstance(rule, ThresholdRule) or (linear := rule.score.linear) is None:
                raise InputError("Only linear rules have a table of coefficients.")
            rows.append([linear.intercept - rule.threshold, *linear.coef])
            names = linear.encoding.names
        return pd.DataFrame(rows, columns=["intercept", *names])

    @property
    def _fitted_rules(self) -> list[Rule]:
        check_fitted(self, "rules_")
        return self.rules_

    @classmethod
    def _defaults(cls) -> dict[str, Any]:
        return {name: each.default for name, each in signature(cls).parameters.items()}

    def _refuse_unused(self, reason: str, *names: str) -> None:
        """Refuse those of these options that are not at their defaults."""
        defaults, values = self._defaults(), vars(self)
        plain = {n for n in names if isinstance(values[n], str | Real | NoneType)}
        refuse_unused(reason, **{n: n not in plain or values[n] != defaults[n] for n in names})

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.input_tags.sparse = has_tag(getattr(self, "estimator", None), "sparse")
        return tags

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "rules_")

    def __getstate__(self) -> dict[str, Any]:
        return numbered(super().__getstate__())

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(self._defaults() | upgraded(self, state))
