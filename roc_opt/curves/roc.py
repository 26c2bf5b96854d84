"""A ROC curve on which each point may be a different rule."""

from __future__ import annotations

from collections.abc import Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from roc_opt.arrays import Bools, Floats, Indices
from roc_opt.curves import geometry
from roc_opt.curves.geometry import ALWAYS, NEVER, Mixture, Span
from roc_opt.data.arguments import read_level, read_rate, read_rates
from roc_opt.data.dataset import Dataset
from roc_opt.display import Tabular
from roc_opt.errors import InputError
from roc_opt.inference.bands import Band, rules_band
from roc_opt.inference.cases import Cases
from roc_opt.inference.rates import Intervals, call_rates
from roc_opt.inference.tally import Tally, ratio_interval

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from roc_opt.curves.predictive import PredictiveCurve


class RocCurve(Tabular):
    """The false- and true-positive rates of some rules, one entry a rule, in the order given.

    Parameters
    ----------
    fpr, tpr : array of shape (rules,)
        The rates of each rule.
    name : str, optional
        Shown in the heading and in a plot's legend.
    grid : mapping of str to array of shape (rules,), optional
        What tells the rules apart, such as ``{"alpha": alphas}``; shown in the table.
    tpr_bound : array of shape (rules,), optional
        A proven upper bound on the TPR of any rule with the same budget; NaN where there is none.
    totals : (float, float), optional
        The total weight of the negative rows and of the positive rows behind the rates.
        A population curve has none.
    counted : bool
        Whether the totals count cases.
    sizes : (float, float), optional
        If they do not, how many equal cases each class is worth. Intervals need one or the other.
    training : bool
        Whether the rules were fitted on these rows. The rates are then optimistic, and the curve
        has no intervals.
    """

    sizes: tuple[float, float] | None = None
    _tallied: tuple[Tally, Tally] | None = None  # if the cases are weighted or grouped
    _shortage: str | None = None

    def __init__(
        self,
        fpr: ArrayLike,
        tpr: ArrayLike,
        *,
        name: str | None = None,
        grid: Mapping[str, ArrayLike] | None = None,
        tpr_bound: ArrayLike | None = None,
        totals: tuple[float, float] | None = None,
        counted: bool = True,
        sizes: tuple[float, float] | None = None,
        training: bool = False,
    ) -> None:
        self.fpr, self.tpr = read_rates("fpr", fpr, copy=False), read_rates("tpr", tpr, copy=False)
        self.name = name
        self.grid = {key: np.atleast_1d(values) for key, values in (grid or {}).items()}
        self.tpr_bound = None if tpr_bound is None else np.atleast_1d(np.asarray(tpr_bound, float))
        self.totals, self.counted, self.training = totals, counted, training
        self.sizes = sizes
        self._chosen: Indices | None = None
        for key, values in {"tpr": self.tpr, "tpr_bound": self.tpr_bound, **self.grid}.items():
            if values is not None and values.shape != self.fpr.shape:
                raise InputError(
                    f"{key} has {values.size} entries and fpr has {len(self)}; give one a rule."
                )

    @staticmethod
    def from_decisions(
        positive: Bools,
        called: Bools,
        weight: ArrayLike | None = None,
        *,
        counts: ArrayLike | None = None,
        groups: ArrayLike | None = None,
        name: str | None = None,
        grid: Mapping[str, ArrayLike] | None = None,
        tpr_bound: ArrayLike | None = None,
        training: bool = False,
    ) -> RocCurve:
        """The curve of rules whose decisions are known.

        Parameters
        ----------
        positive : bool array of shape (rows,)
            Which rows are positive.
        called : bool array of shape (rows, rules)
            Which rows each rule calls positive.
        weight, counts, groups : array of shape (rows,), optional
            How much each row matters, how many cases it stands for, and whose they are.
        name, grid, tpr_bound, training
            As for the constructor.
        """
        positive, called = np.asarray(positive), np.asarray(called)
        if positive.dtype != bool or called.dtype != bool or called.shape[:1] != positive.shape:
            raise InputError("positive (rows,) and called (rows, rules) must be boolean arrays.")
        if positive.all() or not positive.any():
            raise InputError("The rows are all of one class; rates need both classes.")
        called = called.reshape(len(positive), -1)
        data = Dataset.read(called, positive, weight, groups, counts=counts)
        return RocCurve.of_calls(
            data, called, name=name, grid=grid, tpr_bound=tpr_bound, training=training
        )

    @classmethod
    def of_calls(cls, data: Dataset, called: Bools | Floats, **about: Any) -> Self:
        # A call may be a chance; (rows, rules).
        fpr, tpr = (
            call_rates(called[rows], data.weight[rows]) for rows in (~data.positive, data.positive)
        )
        negatives, positives = np.bincount(data.positive, data.weight).tolist()
        sizes = None if data.counted else data.sizes
        totals = negatives, positives
        curve = cls(fpr, tpr, totals=totals, counted=sizes is None, sizes=sizes, **about)
        if not (curve.training or (data.counted and data.groups is None)):
            cases = Cases.of(data)
            curve._tallied, curve._shortage = cases.tallies(called), cases.shortage
        return curve

    def __len__(self) -> int:
        return len(self.fpr)

    @property
    def rules(self) -> Indices:
        """Each point's position in the grid; on a hull, -1 never says positive and -2 always."""
        return np.arange(len(self)) if self._chosen is None else self._chosen

    def frontier(self) -> RocCurve:
        """The rules that no other rule beats, by rising FPR; `rules` says which they are.

        This selects on the rows that gave the rates, so the result has no intervals.
        """
        curve = self._select(geometry.frontier(self.fpr, self.tpr), "frontier")
        curve._span = self._span
        return curve

    def hull(self) -> RocCurve:
        """The corners of the concave hull from (0, 0) to (1, 1); `rules` says which they are.

        Randomising between two neighbours reaches any point between them: see `mix`. This selects
        on the rows that gave the rates, so the result has no intervals.
        """
        curve = self._select(geometry.hull(self.fpr, self.tpr), "hull")
        curve._span = Span(0.0, 1.0, 1.0, aimed=False)
        return curve

    def mix(self, fpr: float) -> Mixture:
        """The two rules, and the chance of using the second, that reach the hull at this FPR.

        Parameters
        ----------
        fpr : float
            The false-positive rate to reach.
        """
        hull = self.hull()
        return geometry.mix(hull.fpr, hull.tpr, hull.rules, read_rate("fpr", fpr))

    def auc(self) -> float:
        """The area under straight lines from (0, 0) through the rules, by rising FPR, to (1, 1).

        It is refused when the rules stop well short of FPR 1: use `partial_auc` then.
        """
        return self.partial_auc(1.0)

    def partial_auc(
        self, max_fpr: float, standardize: bool = False, *, min_fpr: float = 0.0
    ) -> float:
        """The area under the curve between two false-positive rates.

        Parameters
        ----------
        max_fpr : float
            Where the area ends. It is refused outside the span of the rules.
        standardize : bool
            Put it on McClish's scale, which is 0.5 for chance and 1 for a perfect curve.
        min_fpr : float
            Where the area starts.
        """
        stretch = geometry.Stretch.read(min_fpr, max_fpr)
        self._span.check_area(stretch.high)
        return stretch.scaled(stretch.area(*self._line), standardize)

    def tpr_at(self, fpr: ArrayLike, interpolate: bool = True) -> Floats:
        """The TPR at each false-positive rate of your own grid.

        Parameters
        ----------
        fpr : float or array of shape (points,)
            The false-positive rates. The result has the same shape.
        interpolate : bool
            True reads the line between neighbouring rules, which randomising between them
            reaches. False gives the best single rule whose FPR is no higher.
        """
        rates = read_rates("fpr", fpr)
        self._span.check_rate(rates.max())
        tpr = geometry.height(*self._line, rates, interpolate)
        return tpr.reshape(np.shape(fpr))[()]

    @property
    def has_intervals(self) -> bool:
        """Whether the rates are counts on rows that neither fitted nor selected the rules."""
        return self._why_no_intervals() is None

    def intervals(self, level: float = 0.95) -> Intervals:
        """An interval for each rate of each rule, one at a time; exact for equal, separate cases.

        Parameters
        ----------
        level : float
            The least probability that an interval holds its true rate.
        """
        return self._intervals(slice(None), read_level(level))

    def band(self, level: float = 0.95, *, fpr: ArrayLike | None = None) -> Band:
        """A band that holds the true rates of all the rules at once.

        Parameters
        ----------
        level : float
            The least probability that the band holds every rule.
        fpr : array of shape (points,), optional
            Where to report the band; by default a fine grid, as far as the last rule.
        """
        level = read_level(level)
        return rules_band(*self._tallies(), level, fpr)

    def likelihood_ratios(self, level: float = 0.95) -> pd.DataFrame:
        """A row a rule: by how much a positive call, and a negative one, multiplies the odds.

        `lr_positive` is TPR / FPR, and `lr_negative` is (1 − TPR) / (1 − FPR).

        Parameters
        ----------
        level : float
            The level of their intervals, which are given if `has_intervals`.
        """
        level, table = read_level(level), self.to_frame(None)[[*self._labels, "fpr", "tpr"]]
        table["lr_positive"] = table["tpr"] / table["fpr"]
        table["lr_negative"] = (1 - table["tpr"]) / (1 - table["fpr"])
        if self.has_intervals:
            false, true = self._tallies()
            pairs = {"lr_positive": (true, false), "lr_negative": (true.opposite, false.opposite)}
            for name, pair in pairs.items():
                table[f"{name}_low"], table[f"{name}_high"] = ratio_interval(*pair, level)
        return table

    def predictive(self, prevalence: float | str | None = None) -> PredictiveCurve:
        """The PPV and NPV of each rule.

        Parameters
        ----------
        prevalence : float or "sample"
            Required: the share of positives where the rules will be used.
        """
        from roc_opt.curves.predictive import PredictiveCurve

        return PredictiveCurve(self, prevalence)

    def to_frame(self, level: float | None = 0.95) -> pd.DataFrame:
        """A row a rule: its grid value and rates, and its intervals and bound if it has them.

        Parameters
        ----------
        level : float or None
            The level of the intervals; None leaves them out.
        """
        level = None if level is None else read_level(level)
        return self._table(np.arange(len(self)), level)

    def plot(
        self,
        ax: Axes | None = None,
        *,
        level: float = 0.95,
        band: bool = True,
        intervals: bool | None = None,
        **style: Any,
    ) -> Axes:
        """Draw the rules by rising FPR, and the gap up to any bound; return the axes.

        Parameters
        ----------
        ax : matplotlib Axes, optional
            Where to draw; new axes by default.
        level : float
            The level of the band and the intervals, which are drawn only if `has_intervals`.
        band, intervals : bool
            Whether to draw the band, and a cross on each rule (by default, for a few rules).
        **style
            Passed to Matplotlib's `plot`, such as `color` or `label`.
        """
        from roc_opt.plots.roc import plot_roc

        return plot_roc(self, ax, level, band, intervals, style)

    @cached_property
    def _line(self) -> tuple[Floats, Floats]:
        """The points by rising FPR, from (0, 0) to (1, 1)."""
        order = np.lexsort((self.tpr, self.fpr))
        x, y = (np.concatenate([[0.0], rates[order], [1.0]]) for rates in (self.fpr, self.tpr))
        return x, y

    @cached_property
    def _span(self) -> Span:
        rates = np.append(self.fpr, self.grid.get("alpha", []))
        return Span(rates.min(), rates.max(), self.tpr.max(), aimed="alpha" in self.grid)

    @property
    def _labels(self) -> Mapping[str, NDArray[Any]]:
        """What tells the rules apart."""
        return self.grid

    def _select(self, points: Indices, kind: str) -> RocCurve:
        """The curve of some points; positions n and n + 1 are the rules ALWAYS and NEVER."""

        def pick(values: NDArray[Any], ends: ArrayLike = (np.nan, np.nan)) -> NDArray[Any]:
            return (values if points.max() < len(self) else np.append(values, ends))[points]

        curve = RocCurve(
            pick(self.fpr, [1.0, 0.0]),
            pick(self.tpr, [1.0, 0.0]),
            name=f"{self.name}, {kind}" if self.name else kind,
            grid={key: pick(values) for key, values in self._labels.items()},
            tpr_bound=None if self.tpr_bound is None else pick(self.tpr_bound),
            totals=self.totals,
            counted=self.counted,
            sizes=self.sizes,
            training=self.training,
        )
        curve._chosen = pick(self.rules, [ALWAYS, NEVER])
        return curve

    def _why_no_intervals(self) -> str | None:
        if self.totals is None:
            return "its rates were not counted on rows"
        if self.training:
            return "its rules were fitted on the same rows; evaluate them on new rows"
        if self._chosen is not None:
            return "its rules were selected on the same rows; ask the whole curve"
        if not self.counted and self.sizes is None:
            return "its totals do not count cases"
        return self._shortage

    def _sizes(self) -> tuple[float, float]:
        """The numbers of negatives and positives, when they can carry an inference."""
        if self.totals is None or not self.has_intervals:
            raise InputError(f"This curve has no intervals or tests: {self._why_no_intervals()}.")
        return self.sizes or self.totals

    def _tallies(self, rows: Indices | slice = slice(None)) -> tuple[Tally, Tally]:
        """The false and the true positives of these rules."""
        sizes = self._sizes()
        if self._tallied is not None:
            return self._tallied[0][rows], self._tallied[1][rows]
        false, true = (
            Tally.of_counts((rate[rows] * size).round(6), round(size, 6))
            for rate, size in zip((self.fpr, self.tpr), sizes, strict=True)
        )
        return false, true

    def _intervals(self, rows: Indices | slice, level: float) -> Intervals:
        false, true = self._tallies(rows)
        return Intervals(*false.interval(level), *true.interval(level))

    def _table(self, rows: Indices, level: float | None = 0.95) -> pd.DataFrame:
        table = {key: values[rows] for key, values in self._labels.items()}
        table |= {"fpr": self.fpr[rows], "tpr": self.tpr[rows]}
        if level is not None and self.has_intervals:
            table |= self._intervals(rows, level)._asdict()
        if self.tpr_bound is not None:
            bound = self.tpr_bound[rows]
            table |= {"tpr_bound": bound, "gap": (bound - self.tpr[rows]).round(12) + 0.0}
        return pd.DataFrame(table, index=pd.Index(self.rules[rows], name="rule"))

    def _heading(self) -> str:
        return self._described("ROC curve")

    def _described(self, title: str) -> str:
        facts = [f"{len(self):,} rule{'s' * (len(self) != 1)}"]
        if self.totals is not None and self.counted:
            facts.append("{1:,.0f} positives and {0:,.0f} negatives".format(*self.totals))
        elif self.sizes is not None:
            facts.append(
                "weights worth {1:,.0f} positives and {0:,.0f} negatives".format(*self.sizes)
            )
        facts += ["training rows (optimistic)"] * self.training
        facts += ["95% intervals"] * self.has_intervals
        return f"{title}{f' ({self.name})' if self.name else ''}: {', '.join(facts)}"
