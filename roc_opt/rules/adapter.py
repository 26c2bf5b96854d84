"""Fitting a scikit-learn classifier, and its score as one that rises towards the positives."""

from collections.abc import Sequence
from contextlib import suppress
from copy import copy
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn import config_context
from sklearn.base import BaseEstimator, clone

from roc_opt.arrays import Bools, Floats, Indices
from roc_opt.data.cells import listed
from roc_opt.data.copies import written_out
from roc_opt.data.dataset import Dataset
from roc_opt.data.header import Header
from roc_opt.data.inputs import Label, RandomState, TableLike
from roc_opt.data.labels import Labels, read_labels
from roc_opt.data.numbers import read_scores
from roc_opt.data.shapes import Table, row_keys, take_rows
from roc_opt.errors import InputError
from roc_opt.features import sql
from roc_opt.features.pipeline import Features
from roc_opt.features.terms import Term
from roc_opt.rules.inspection import (
    check_classifier,
    checked_fit,
    core,
    core_input,
    gets_table,
    groups_argument,
    has_tag,
    holds_fitted,
    is_frozen,
    is_ours,
    last_steps,
    passes_weights,
)
from roc_opt.rules.scores import LinearScore, Score
from roc_opt.rules.two_stage import TINY

# Stands for log 0: just below the logarithm of the least positive float.
LOG_OF_ZERO = -750.0
DOUBT = 0.02


# What a fitted classifier computes is checked on this many of its rows.
PROBE_ROWS = 500


@dataclass(frozen=True)
class AsGiven:
    """In place of features: some columns of the user's table, untouched."""

    header: Header
    used: list[int]

    @classmethod
    def of(cls, data: Dataset) -> "AsGiven":
        return cls(data.source.header, list(data.source.used))

    def __call__(self, X: TableLike) -> Table:
        return self.header.select(X, self.used)


@dataclass(frozen=True, eq=False)
class ClassifierScore(Score):
    """intercept + sign × the score of a user's classifier, which was fitted with 1 as positive."""

    signed = ("sign", "intercept")
    inputs: Features | AsGiven
    classifier: Any
    sign: float = 1.0
    intercept: float = 0.0
    from_probabilities: bool = False
    formula: LinearScore | None = None
    """The classifier's own score in the user's units, if it is linear."""
    column: int | None = None
    """With several labels: that of ``predict_proba`` whose logarithm is the score."""
    tempered: bool = False
    """Whether each probability gets a little added, as one of 0 would defeat any calibration."""

    @property
    def header(self) -> Header:
        return self.inputs.header

    @property
    def used(self) -> list[int]:
        return self.inputs.used

    def __call__(self, X: TableLike) -> Floats:
        return self.together([self], X)[:, 0]

    @classmethod
    def together(cls, scores: Sequence["ClassifierScore"], X: TableLike) -> Floats:
        """Equal rows are scored once, so that rounding cannot part them."""
        table = scores[0].inputs(X)
        codes, distinct = pd.factorize(row_keys(table))
        rows = np.empty(len(distinct), np.intp)
        rows[codes] = np.arange(len(codes))
        table, raw = take_rows(table, rows), {}
        for score in scores:
            if id(score.classifier) not in raw:
                raw[id(score.classifier)] = score._raw(table)
        columns = [each.sign * raw[id(each.classifier)] + each.intercept for each in scores]
        return np.column_stack(columns)[codes]

    def _raw(self, table: Table) -> Floats:
        if self.column is not None:
            found = log_chances(self.classifier, table)[:, self.column]
        else:
            found = (log_odds if self.from_probabilities else positive_scores)(
                self.classifier, table
            )
        found = np.nan_to_num(read_scores(found, name="The classifier's score"))
        if not self.tempered:
            return found
        logs = found if self.column is not None else -np.logaddexp(0, [-found, found])
        logs = np.logaddexp(logs, np.log(DOUBT))
        # The last term keeps the order of chances that round to 0 or 1.
        return np.asarray(logs if logs.ndim == 1 else logs[0] - logs[1]) + DOUBT * np.arcsinh(found)

    @property
    def column_terms(self) -> tuple[Term, ...]:
        return self.inputs.encoding.terms if isinstance(self.inputs, Features) else ()

    def noise(self, scores: Floats) -> float:
        """A classifier that works in single precision rounds by which rows it scores together."""
        with np.errstate(over="ignore"):
            is_single = (scores == scores.astype(np.float32)).all()
        return super().noise(scores) * (1000 if is_single else 1)

    def with_formula(self, probe: Table) -> "ClassifierScore":
        """Knowing its linear form, if it has one on these rows of its inputs."""
        coef, inputs = np.ravel(getattr(self.classifier, "coef_", [])), self.inputs
        if isinstance(inputs, AsGiven) or inputs.basis or len(coef) != probe.shape[1]:
            return self
        rest = positive_scores(self.classifier, probe) - np.asarray(probe) @ coef
        if self.from_probabilities or not np.allclose(rest, rest[0]):
            return self
        terms = inputs.scaling.to_user_units(coef, rest[0])
        return replace(self, formula=LinearScore(inputs.encoding, *terms))

    @property
    def linear(self) -> LinearScore | None:
        if self.formula is None:
            return None
        return self.formula.rescaled(self.sign, self.intercept)

    def describe(self) -> str:
        return f"that of your own {type(unwrapped(self.classifier)).__name__}"

    def to_sql(self, cells: sql.Cells) -> str:
        if self.linear is None:
            raise InputError(f"This rule has no SQL: its score is {self.describe()}.")
        return self.linear.to_sql(cells)


def inputs_for(estimator: Any, data: Dataset) -> tuple[Features | AsGiven, Dataset]:
    """What a classifier gets, the table or its standardised features, and the rows so."""
    data = written_out(data)
    if gets_table(estimator, data):
        given = AsGiven.of(data)
        return given, replace(data, table=given(data.table))
    features, encoded = Features.fit(data)
    return features, replace(data, table=features.transform(encoded)).part(np.sign(data.weight))


def fit_score(estimator: Any, data: Dataset, random_state: RandomState) -> tuple[Score, Any]:
    """The score of any estimator that is fitted to these rows, and the fitted estimator."""
    if is_ours(estimator):
        fitted = fresh(estimator, random_state).set_params(pos_label=data.labels.pos_label)
        rules = fitted.fit_dataset(data).rules_
        if len(rules) > 1 or not hasattr(rules[0], "score"):
            raise InputError(
                f"{type(fitted).__name__} gives several scores a row, and one is needed. Give a "
                "curve estimator a grid of one point."
            )
        return rules[0].score, fitted
    check_classifier(estimator)
    inputs, rows = inputs_for(estimator, data)
    fitted = fit_classifier(
        adapted(estimator, data), rows.table, rows.positive, rows.weight, random_state, rows.groups
    )
    score = ClassifierScore(inputs, fitted, scale="the classifier's units")
    return score.with_formula(take_rows(rows.table, slice(PROBE_ROWS))), unwrapped(fitted)


def fit_classifier(
    estimator: Any,
    X: Table,
    positive: Bools | Indices,
    weight: Floats | None = None,
    random_state: RandomState = 0,
    groups: Indices | None = None,
) -> Any:
    """A clone of the classifier, fitted on 0/1 labels with 1 positive.

    Weights go to the last step of any pipelines and searches, unless they are all one.
    """
    classifier = fresh(estimator, random_state)
    weighted = weight is not None and (weight != 1).any()
    if weighted and not takes_weights(classifier):
        raise InputError(
            f"{type(core(classifier)).__name__} does not take sample_weight, or a wrapper does not "
            "pass it on, and this fit needs weights. Use a classifier that takes them."
        )
    y = positive.astype(np.int64)
    return fit_with(classifier, X, y, groups, sample_weight=weight if weighted else None)


def fit_with(estimator: Any, X: Table, y: Any, groups: Any = None, **of_rows: Any) -> Any:
    """Fit it, and send the groups to any search and the other arguments to its last step."""
    steps = last_steps(estimator)
    arguments = {"__".join([*steps, name]): v for name, v in of_rows.items() if v is not None}
    if groups is not None and (name := groups_argument(estimator)):
        arguments[name] = groups
    with config_context(enable_metadata_routing=False):
        estimator.fit(X, y, **arguments)
    return estimator


def fresh(estimator: Any, random_state: RandomState) -> Any:
    """A clone in which no ``random_state`` is left at None, and no ``pos_label`` is set."""
    check_classifier(estimator)
    new, changes = clone(estimator), {}
    if holds_fitted(estimator):
        return new
    for name, value in new.get_params().items():
        own = name.rpartition("__")[2]
        if own == "pos_label" or (own == "random_state" and value is None):
            changes[name] = random_state if own == "random_state" else None
    return new.set_params(**changes)


def positive_scores(classifier: Any, X: Any) -> Floats:
    """The decision function, or else the log-odds, of a classifier fitted on 0/1; (rows,).

    Either way the classifier's own rule is "score > 0".
    """
    if hasattr(classifier, "decision_function"):
        scores = np.asarray(classifier.decision_function(X), np.float64)
        if scores.size != len(scores):
            raise InputError(
                f"{type(classifier).__name__} gives {scores.shape[1]} scores a row, and one is "
                "needed. Give a curve estimator a grid of one point."
            )
        return scores.reshape(-1)
    if not hasattr(classifier, "predict_proba"):
        raise InputError(
            f"{type(classifier).__name__} has neither decision_function nor predict_proba, so it "
            "gives no score to put a threshold on. Use a classifier that has one of them."
        )
    return log_odds(classifier, X)


def log_odds(classifier: Any, X: Any) -> Floats:
    """log P(1 | x) − log P(0 | x), always finite; (rows,).

    Both columns are used, and the classifier's own logarithms where it has them: probabilities
    that round to 1 would tie the very rows that matter at a low false-positive rate.
    """
    logs = log_chances(classifier, X)
    return logs[:, 1] - logs[:, 0]


def log_chances(classifier: Any, X: Any) -> Floats:
    with np.errstate(divide="ignore"):
        if hasattr(classifier, "predict_log_proba"):
            logs = classifier.predict_log_proba(X)
        else:
            logs = np.log(classifier.predict_proba(X))
    return np.where(logs == -np.inf, LOG_OF_ZERO, logs).astype(np.float64)


@dataclass(eq=False, repr=False)
class Adapted(BaseEstimator):  # type: ignore[misc]
    """A classifier that cannot simply be fitted to some rows with the labels 0 and 1.

    One that is already fitted needs the user's labels. One that takes a precomputed kernel needs
    the columns of just the rows that it is fitted on, which are found by the ``keys`` of all rows.
    """

    estimator: Any
    labels: Labels
    keys: NDArray[np.uint64] | None

    def fit(self, X: Table, y: Indices, sample_weight: Floats | None = None) -> "Adapted":
        self.columns_: Indices | None = None
        if self.keys is not None:
            order = np.argsort(self.keys)
            self.columns_ = order[self.keys[order].searchsorted(row_keys(X))]
        y = self.labels.decode(y == 1)
        fit_with(self.estimator, self._own(X), y, sample_weight=sample_weight)
        self.labels.encode(checked_fit(core(self.estimator)).classes_)
        return self

    def decision_function(self, X: Table) -> Floats:
        return ranking(self.estimator, self._own(X), self.labels, np.full(1, 0.1))[:, 0]

    def predict_proba(self, X: Table) -> Floats:
        chances = self.estimator.predict_proba(self._own(X))
        return np.asarray(chances[:, np.argsort(self.labels.encode(self.estimator.classes_))])

    def _own(self, X: Table) -> Table:
        return X if self.columns_ is None else np.asarray(X)[:, self.columns_]


def adapted(estimator: Any, data: Dataset) -> Any:
    if has_tag(estimator, "pairwise") and not is_frozen(estimator):
        table = data.source.table
        if len(table) != table.shape[1]:
            raise InputError(f"A precomputed kernel must be square, but X has shape {table.shape}.")
        return Adapted(estimator, data.labels, row_keys(table))
    if holds_fitted(estimator):
        return Adapted(estimator, data.labels, None)
    scorings = {k: v for k, v in estimator.get_params().items() if k.endswith("scoring")}
    return clone(estimator).set_params(**_recoded(scorings, data.labels))


def _recoded(scorer: Any, labels: Labels) -> Any:
    """For a fit on 0 and 1: a scorer, or a dict of them, that names one of the user's labels."""
    if isinstance(scorer, dict):
        return {name: _recoded(each, labels) for name, each in scorer.items()}
    with suppress(InputError):  # Any other name is meant for the 0 and 1.
        if getattr(scorer, "pos_label", None) is not None:
            return replace(scorer, pos_label=int(labels.encode([scorer.pos_label])[0]))
        if (name := getattr(scorer, "_kwargs", {}).get("pos_label")) is not None:
            scorer = copy(scorer)
            scorer._kwargs = scorer._kwargs | {"pos_label": int(labels.encode([name])[0])}
    return scorer


def unwrapped(estimator: Any) -> Any:
    return estimator.estimator if isinstance(estimator, Adapted) else estimator


def takes_weights(estimator: Any) -> bool:
    return passes_weights(unwrapped(estimator))


def orientation(labels: Labels) -> int:
    """The sign that turns our scores into scikit-learn's, which rise towards ``classes_[1]``."""
    return 1 if labels.pos_index else -1


def decision_values(margins: Floats, labels: Labels) -> Floats:
    """Above 0 for ``classes_[1]``. A margin of 0 is a negative call, whichever label that is."""
    return orientation(labels) * np.where(margins == 0, -TINY, margins)


def labels_of(fitted: Sequence[Any], pos_label: Label) -> Labels:
    """The labels that some fits share. Ours know their positive class, and must agree on it."""
    cores = [checked_fit(core(each)) for each in fitted]
    named = [each.pos_label_ for each in cores if is_ours(each)]
    named = [pos_label, *named] if pos_label is not None else named
    _, labels = read_labels(cores[0].classes_, named[0] if named else None)
    for each in cores:
        if len(each.classes_) != 2 or labels.encode(each.classes_).sum() != 1:
            raise InputError(f"A fit has the classes {listed(each.classes_)}; two are needed.")
    if len(cores) > 1 and named and not labels.encode(named).all():
        raise InputError(f"The positive labels differ ({listed(named)}); use one pos_label.")
    return labels


def ranking(fitted: Any, X: TableLike, labels: Labels, alphas: Floats) -> Floats:
    """Scores that rise towards the positive label, from the rule nearest each α; (rows, alphas)."""
    inner = core(fitted)
    if is_ours(inner):
        scores = inner.scores(core_input(fitted, X))
        scores, top = scores.reshape(len(scores), -1)[:, inner.rules_near(alphas)], inner.pos_label_
    else:
        scores = np.repeat(positive_scores(fitted, X)[:, None], len(alphas), axis=1)
        top = inner.classes_[1]
    return np.asarray(scores if labels.encode([top])[0] else -scores)
