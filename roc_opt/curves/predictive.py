"""Predictive values along a curve, at the prevalence where its rules will be used."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, NamedTuple, Protocol, runtime_checkable

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from roc_opt.arrays import Floats, Indices
from roc_opt.curves.orders import OrderCheck, check_orders
from roc_opt.curves.roc import RocCurve
from roc_opt.curves.scores import roc_curve
from roc_opt.data.arguments import Direction, read_level, read_prevalence
from roc_opt.data.inputs import Label
from roc_opt.display import Tabular
from roc_opt.errors import InputError
from roc_opt.inference.rates import predictive_values
from roc_opt.inference.tally import predictive_interval

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# Densest at both ends, where predictive values move fastest.
POPULATION_ALPHAS = np.sin(np.linspace(0, np.pi / 2, 101)[1:-1]) ** 2


@runtime_checkable
class HasOptimalRoc(Protocol):
    def optimal_roc(self, alphas: Any, model_class: str = ...) -> RocCurve: ...


class PredictiveIntervals(NamedTuple):
    """Intervals for predictive values; each field has one entry a rule."""

    ppv_low: Floats
    ppv_high: Floats
    npv_low: Floats
    npv_high: Floats


class PredictiveCurve(Tabular):
    """The PPV and NPV of each rule of a ROC curve; see `predictive_curve`.

    Parameters
    ----------
    curve : RocCurve
        The rules' rates.
    prevalence : float or "sample"
        The share of positives where the rules will be used.

    Attributes
    ----------
    ppv, npv : array of shape (rules,)
        NaN for a rule that makes no call of that kind.
    prevalence : float
        The prevalence that was used.
    """

    def __init__(self, curve: RocCurve, prevalence: float | str | None) -> None:
        self.curve, self._from_sample = curve, isinstance(prevalence, str)
        if self._from_sample and curve.totals is None:
            raise InputError(
                f"prevalence is {prevalence!r}, but this curve comes from no sample; give a number."
            )
        totals = np.array(curve.totals or (1.0, 1.0))
        self.prevalence = read_prevalence(prevalence, np.array([False, True]), totals)
        self.ppv, self.npv = predictive_values(curve.fpr, curve.tpr, self.prevalence)

    def __len__(self) -> int:
        return len(self.curve)

    @property
    def thresholds(self) -> Floats | None:
        """The threshold of each rule; None unless the rules are cuts of one score."""
        return self.curve._labels.get("threshold")

    def intervals(self, level: float = 0.95) -> PredictiveIntervals:
        """An interval for each predictive value of each rule, one at a time.

        A stated prevalence is taken as known. With "sample" its uncertainty is included.

        Parameters
        ----------
        level : float
            The confidence level.
        """
        return self._intervals(slice(None), read_level(level))

    def check_orders(self, level: float = 0.95) -> OrderCheck:
        """Where PPV falls or NPV rises as the rules get stricter; prevalence plays no part.

        Parameters
        ----------
        level : float
            On a sample, only what noise cannot explain is reported: a curve that is truly monotone
            passes with at least this probability.
        """
        return check_orders(self.curve, level)

    def to_frame(self, level: float | None = 0.95) -> pd.DataFrame:
        """A row a rule: its rates, the prevalence, its predictive values and their intervals.

        Parameters
        ----------
        level : float or None
            The level of the intervals; None leaves them out.
        """
        level = None if level is None else read_level(level)
        return self._table(np.arange(len(self)), level)

    def plot(self, ax: Axes | None = None, *, level: float | None = 0.95, **style: Any) -> Axes:
        """Draw PPV against 1 − NPV, and return the axes.

        Parameters
        ----------
        ax : matplotlib Axes, optional
            Where to draw; new axes by default.
        level : float or None
            The level of the intervals, drawn at up to a dozen rules; None leaves them out.
        **style
            Passed to Matplotlib's `plot`, such as `color` or `label`.
        """
        from roc_opt.plots.predictive import plot_predictive

        return plot_predictive(self, ax, level, style)

    def _intervals(self, rows: Indices | slice, level: float) -> PredictiveIntervals:
        false, true = self.curve._tallies(rows)
        rejected, missed = false.opposite, true.opposite
        if self._from_sample:
            ppv, npv = true.against(false).interval(level), rejected.against(missed).interval(level)
        else:
            ppv = predictive_interval(true, false, self.prevalence, level)
            npv = predictive_interval(rejected, missed, 1 - self.prevalence, level)
        return PredictiveIntervals(*ppv, *npv)

    def _table(self, rows: Indices, level: float | None = 0.95) -> pd.DataFrame:
        table = self.curve._table(rows, None)[[*self.curve._labels, "fpr", "tpr"]]
        table = table.assign(prevalence=self.prevalence, ppv=self.ppv[rows], npv=self.npv[rows])
        if level is None or not self.curve.has_intervals:
            return table
        return table.assign(**self._intervals(rows, level)._asdict())

    def _heading(self) -> str:
        source = " (the sample's)" if self._from_sample else ""
        return self.curve._described(
            f"Predictive values at prevalence {self.prevalence:.4g}{source}"
        )


def predictive_curve(
    y: ArrayLike | RocCurve | HasOptimalRoc,
    scores: ArrayLike | None = None,
    *,
    prevalence: float | str | None = None,
    sample_weight: ArrayLike | None = None,
    counts: ArrayLike | None = None,
    groups: ArrayLike | None = None,
    pos_label: Label = None,
    direction: Direction | None = None,
    alphas: ArrayLike | None = None,
    model_class: str | None = None,
) -> PredictiveCurve:
    """PPV and NPV at each threshold of a score, or at each rule of a curve or population model.

    Parameters
    ----------
    y : array of shape (rows,), RocCurve or population model
        The labels; or, with no scores, a curve or a model that has `optimal_roc`.
    scores : array of shape (rows,), optional
        Higher means positive, unless `direction` is "lower".
    prevalence : float or "sample"
        Required: the share of positives where the rules will be used. In a case-control study it
        is not the sample's.
    sample_weight, counts, groups, pos_label, direction
        For labels and scores, as in `roc_curve`.
    alphas, model_class
        For a population model, passed to its `optimal_roc`. The default α cover (0, 1).
    """
    options: dict[str, Any] = {
        "scores": scores,
        "sample_weight": sample_weight,
        "counts": counts,
        "groups": groups,
        "pos_label": pos_label,
        "direction": direction,
        "alphas": alphas,
        "model_class": model_class,
    }
    given = {key: value for key, value in options.items() if value is not None}

    def allow(source: str, *names: str) -> None:
        if extra := sorted(given.keys() - set(names)):
            raise InputError(f"{', '.join(extra)} cannot be used with {source}; leave it out.")

    if isinstance(y, RocCurve):
        allow("a curve")
        curve = y
    elif isinstance(y, HasOptimalRoc):
        allow("a population model", "alphas", "model_class")
        curve = y.optimal_roc(given.pop("alphas", POPULATION_ALPHAS), **given)
    elif scores is None:
        raise InputError("scores are missing: give labels and scores, a curve, or a model.")
    else:
        allow("labels and scores", *(options.keys() - {"alphas", "model_class"}))
        curve = roc_curve(y, **given)
    return PredictiveCurve(curve, prevalence)
