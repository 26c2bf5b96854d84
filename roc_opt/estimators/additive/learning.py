"""From the training rows to the tables of an additive or pairwise rule, and their features."""

import math
from collections import Counter
from dataclasses import dataclass, replace

import numpy as np
from scipy.optimize import LinearConstraint
from scipy.special import expit

from roc_opt.arrays import Floats
from roc_opt.data.dataset import Dataset, Source
from roc_opt.data.inputs import RandomState
from roc_opt.data.shapes import check_size
from roc_opt.data.thinning import thinned
from roc_opt.data.weights import as_effective_rows
from roc_opt.errors import InputError, TooLargeError
from roc_opt.estimators.additive.evidence import EvidenceFit, Group
from roc_opt.estimators.additive.pairs import Side, best_pairs
from roc_opt.estimators.additive.shapes import TrainingColumn
from roc_opt.estimators.additive.single_precision import inverse_root, rough_gram
from roc_opt.estimators.limits import Directions, check_order_of, features_named, read_directions
from roc_opt.features.additive import TableBasis, located
from roc_opt.features.encoding import Encoding
from roc_opt.features.learning import blank_classes
from roc_opt.features.pipeline import Features
from roc_opt.features.scaling import Scaling
from roc_opt.features.tables import Curve, Levels, TableTerm, look_up, totals
from roc_opt.features.terms import Number
from roc_opt.models.region import read_region
from roc_opt_solvers.program import Region
from roc_opt_solvers.result import Settings

MOST_ROWS = 50_000
"""The tables and their priors are chosen on at most this many rows; all rows then fit them."""
MOST_COLUMNS = 500
"""Each gives a few features, and the fit's work grows with the cube of their number."""
MOST_CELLS = 40_000_000
"""Of the model's features. Past it each table keeps its fitted shape, and fewer others."""
WIGGLES_IN_ALL, MOST_PAIRED_COLUMNS = 400, 100
SHAPES_A_ROOT, MOST_SHAPES = 2, 56
PAIR_ROUNDS, PAIRS_A_ROUND = 3, 8
FIRST_ROUNDS, LATER_ROUNDS = 3, 2


@dataclass(frozen=True, eq=False)
class Learned:
    features: Features
    point: Floats
    """(β, b) near the logistic fit on those features."""
    region: Region | None


def learn_tables(
    data: Dataset, kernel: str, monotone: Directions, random_state: RandomState, settings: Settings
) -> Learned:
    """The rows are cases, with no counts."""
    if (columns := len(data.source.used)) > MOST_COLUMNS:
        raise TooLargeError(
            f"{kernel.capitalize()} rules take at most {MOST_COLUMNS:,} columns, and X has "
            f"{columns:,}. Use fewer, or a linear rule."
        )
    data = data if data.weight.all() else data.take(data.weight > 0)
    directions = directions_by_column(data.source, monotone)
    rows = thinned(
        data.positive,
        max(MOST_ROWS // 2, MOST_ROWS - int(min(np.bincount(data.positive)))),
        random_state,
    )
    is_part = len(rows) < len(data.positive)
    fit = _fit(data.take(rows) if is_part else data, kernel, directions, settings)
    terms = list(dict.fromkeys(group.term for group in fit.groups))
    groups = sorted(fit.groups, key=lambda group: terms.index(group.term))
    own = [[group for group in groups if group.term is term] for term in terms]
    shapes = [np.hstack([g.shapes * math.sqrt(g.variance) for g in each]) for each in own]
    signs = tuple(directions.get(term.column, 0) for term in terms)
    ends = tuple(-2 if isinstance(term, Levels) else -1 for term in terms)
    encoding = Encoding(data.source.header, tuple(terms))
    basis = TableBasis(tuple(shapes), signs, ends=ends)
    point = np.concatenate([*(g.coef / math.sqrt(g.variance) for g in groups), [fit.intercept]])
    if is_part:
        point = _refined(data, replace(fit, groups=groups), encoding, basis, point)
    freedom = np.concatenate([group.freedom for group in groups])
    basis, point = _within(basis, point, freedom, MOST_CELLS // len(data.positive))
    tables = [_shortened(*each) for each in zip(terms, basis.shapes, strict=True)]
    encoding = replace(encoding, terms=tuple(term for term, _ in tables))
    basis = replace(basis, shapes=tuple(shapes for _, shapes in tables))
    basis = basis.measured_on(encoding, data.table, data.weight)
    steps = basis.monotone_rows()
    region = read_region(None, LinearConstraint(steps, 0), basis.rank) if len(steps) else None
    return Learned(Features(encoding, Scaling.identity(0), basis), point, region)


def directions_by_column(source: Source, monotone: Directions) -> dict[int, int]:
    columns = Encoding(source.header, tuple(map(Number, range(source.header.width))))
    directions = {}
    for name, sign in read_directions(monotone).items():
        (column,) = features_named(columns, name, "monotone")
        check_order_of(source, column, name)
        directions[column] = sign
    return directions


def _fit(data: Dataset, kernel: str, directions: dict[int, int], settings: Settings) -> EvidenceFit:
    source, root = data.source, math.sqrt(min(data.sizes))
    weight = as_effective_rows(data.weight)
    columns = [
        TrainingColumn(j, column, weight, source.levels.get(j))
        for j, column in source.header.columns(data.table, source.used).items()
        if not blank_classes(column.blank, data).any()
    ]
    n_knots, wiggles = int(np.clip(root / 1.5, 5, 16)), max(2, WIGGLES_IN_ALL // len(source.used))
    groups = [group for column in columns for group in column.groups(n_knots, wiggles)]
    if not (size := sum(len(group.coef) for group in groups)):
        raise InputError("Every column is constant or empty on these rows; add one that varies.")
    check_size(len(weight), size)
    inflation = _design_effect(data, groups)
    fit = EvidenceFit.empty(data.positive, weight / inflation)
    fit = fit.adding(groups, FIRST_ROUNDS).simplified()
    # A pair could turn a monotone curve back.
    free = [each for each in columns if each.position not in directions]
    sides = _sides(fit, free, root) if kernel == "pairwise" and free else []
    for _ in settings.in_time(range(PAIR_ROUNDS if len(sides) > 1 else 0)):
        shapes = int(np.clip(SHAPES_A_ROOT * root, 10, MOST_SHAPES))
        if not (new := best_pairs(fit, sides, PAIRS_A_ROUND, shapes)):
            break
        fit = fit.adding(new, LATER_ROUNDS)
    # The same fit on the rows' own weights, which are what the models see.
    firmer = [replace(group, variance=group.variance / inflation) for group in fit.groups]
    return replace(fit, weight=weight, groups=firmer)


def _design_effect(data: Dataset, groups: list[Group]) -> float:
    """How many rows are worth one independent row, where those of one patient are alike."""
    if data.groups is None:
        return 1.0
    residual = data.weight * (data.positive - np.average(data.positive, weights=data.weight))
    ratios = [1.0]
    for shape in np.hstack([group.values for group in groups]).T:
        slope = residual * shape
        slope -= data.weight * np.average(slope) / data.weight.mean()
        ratios.append(np.sum(np.bincount(data.groups, slope) ** 2) / (slope @ slope or 1.0))
    return max(1.0, float(np.median(ratios)))


def _sides(fit: EvidenceFit, columns: list[TrainingColumn], root: float) -> list[Side]:
    """The columns that may pair, each with odds that grow with its own degrees of freedom."""
    freedom: Counter[int] = Counter()
    for group in fit.groups:
        freedom[group.term.column] += group.freedom.sum()
    odds = 1 + np.array([freedom[column.position] for column in columns])
    n_knots = int(np.clip(root / 3, 4, 11))
    sides = [
        Side.of(columns[k], n_knots, math.log(odds[k] / odds.mean()))
        for k in np.sort(np.argsort(-odds, kind="stable")[:MOST_PAIRED_COLUMNS])
    ]
    return [side for side in sides if side.shapes.size]


def _refined(
    data: Dataset, fit: EvidenceFit, encoding: Encoding, basis: TableBasis, point: Floats
) -> Floats:
    """A Newton step with the gradient of all rows, and the Hessian of those that were kept."""
    weight = as_effective_rows(data.weight)
    stands_for = np.bincount(data.positive, weight) / np.bincount(fit.positive, fit.weight)
    shift = math.log(stands_for[1] / stands_for[0])
    point, gradient = np.append(point[:-1], point[-1] + shift), -np.append(point[:-1], 0.0)
    tables = [each @ point[span] for each, span in zip(basis.shapes, basis.spans, strict=True)]
    for block, lookups in located(encoding, data.table):
        scores = sum(map(look_up, lookups, tables)) + point[-1]
        residual = weight[block] * (data.positive[block] - expit(scores))
        for lookup, shapes, span in zip(lookups, basis.shapes, basis.spans, strict=True):
            gradient[span] += totals(lookup, residual, len(shapes)) @ shapes
        gradient[-1] += residual.sum()
    chance = expit(fit.scores + shift)
    curvature = fit.weight * stands_for[fit.positive.astype(np.intp)] * chance * (1 - chance)
    scale = np.concatenate([*(np.full(len(g.coef), g.variance**0.5) for g in fit.groups), [1.0]])
    hessian = rough_gram(fit.features(), curvature) * np.outer(scale, scale)
    # Where the kept rows are too few to know the curvature, this ridge holds the step back.
    root = inverse_root(hessian, np.full(len(point), stands_for.max()))
    return np.asarray(point + root.T @ (root @ gradient))


def _within(
    basis: TableBasis, point: Floats, freedom: Floats, most: int
) -> tuple[TableBasis, Floats]:
    """Fewer features that still hold the fit: each table's fitted shape, and the freest others."""
    if basis.rank <= most:
        return basis, point
    kept = np.zeros(basis.rank, bool)
    kept[np.argsort(-freedom, kind="stable")[: max(0, most - len(basis.shapes))]] = True
    shapes, coefs = [], []
    for own, span, sign in zip(basis.shapes, basis.spans, basis.directions, strict=True):
        others = np.eye(own.shape[1])[:, kept[span] | bool(sign)]
        turn = np.linalg.qr(np.column_stack([point[span], others]))[0]
        shapes.append(own @ turn)
        coefs.append(point[span] @ turn)
    return replace(basis, shapes=tuple(shapes)), np.concatenate([*coefs, point[-1:]])


def _shortened(term: TableTerm, shapes: Floats) -> tuple[TableTerm, Floats]:
    """A curve without the knots at which none of its shapes bends."""
    if not isinstance(term, Curve) or len(term.knots) < 3:
        return term, shapes
    gaps = np.diff(term.knots / 2)
    share = (gaps[:-1] / (gaps[:-1] + gaps[1:]))[:, None]
    bend = shapes[1:-2] - (1 - share) * shapes[:-3] - share * shapes[2:-1]
    kept = np.r_[True, (np.abs(bend) > 1e-12 * np.abs(shapes).max()).any(axis=1), True, True]
    return replace(term, knots=term.knots[kept[:-1]]), shapes[kept]
