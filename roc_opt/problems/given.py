"""A problem's rows as the user gave them, by which a solution becomes a rule."""

from dataclasses import dataclass, replace

import numpy as np

from roc_opt.arrays import Floats
from roc_opt.cuts.steps import clear_of
from roc_opt.data.dataset import Dataset, Source
from roc_opt.data.fingerprint import Fingerprint
from roc_opt.data.header import Header
from roc_opt.data.numbers import finite_matrix
from roc_opt.data.sample import Sample
from roc_opt.errors import MissingValueError
from roc_opt.features.encoding import Encoding
from roc_opt.features.learning import learnt_terms
from roc_opt.features.notes import blank_fault
from roc_opt.rules.digits import printable_on_features
from roc_opt.rules.notes import with_summaries
from roc_opt.rules.scores import CANCELLATION, LinearScore
from roc_opt.rules.threshold import ThresholdRule


@dataclass(frozen=True, eq=False)
class Given:
    """The table, and its rows as numbers. With no encoding, each column is its own feature."""

    data: Dataset
    sample: Sample
    encoding: Encoding | None = None

    @classmethod
    def numbers(cls, data: Dataset) -> "Given":
        return cls(data, data.sample())

    @classmethod
    def encoded(cls, data: Dataset) -> "Given":
        """With features for categories and blanks, as an estimator makes them."""
        if finite_matrix(data.table) is not None:
            return cls.numbers(data)
        encoding = Encoding.of(data)
        _refuse_left_out(data, encoding)
        header = encoding.header
        if encoding.names != header.titles:
            header = Header(len(encoding.names), tuple(encoding.names))
        return cls(data, replace(data.sample(encoding(data.table)), header=header), encoding)

    def rule(self, coef: Floats, intercept: float) -> ThresholdRule:
        X, header = self.sample.X, self.data.source.header
        encoding = self.encoding or Encoding(
            header, tuple(learnt_terms(replace(self.data, table=X, source=Source.whole(X))))
        )
        score = LinearScore(encoding, coef.copy(), intercept - clear_cut(X, coef, intercept))
        known = self.fingerprint(score.used)
        rule = ThresholdRule(score=score, labels=self.data.labels, fitted_on=known, in_sample=True)
        return with_summaries([printable_on_features(rule, X, score.on(X))], self.data)[0]

    def fingerprint(self, used: list[int]) -> Fingerprint | None:
        return Fingerprint.of(self.data, self.data.source.header, used) if used else None


def _refuse_left_out(data: Dataset, encoding: Encoding) -> None:
    """An estimator leaves such a column out with a note, but a problem has no notes."""
    left_out = sorted(set(data.source.used) - set(encoding.used))
    columns = data.source.header.columns(data.table, left_out).values()
    faults = [f"{column.title} {blank_fault(column, data)}." for column in columns]
    if faults:
        raise MissingValueError(
            f"{' '.join(faults)} Drop {'it' if len(faults) == 1 else 'them'} from X."
        )


def clear_cut(X: Floats, coef: Floats, intercept: float) -> float:
    """0, or a cut just beside it, as NumPy, a saved rule and SQL each add in their own order."""
    size = np.maximum(X.max(axis=0), -X.min(axis=0)) @ np.abs(coef) + abs(intercept)
    return clear_of(X @ coef + intercept, CANCELLATION * float(size))
