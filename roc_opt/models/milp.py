"""The problem with the 0/1 loss or ψ as a mixed-integer program, in Pyomo.

A binary uᵢ gives row i up, at a cost of 1. Any other row must reach its margin:

    0/1:  lossᵢ = uᵢ,         zᵢ      ≥ εᵢ − Mᵢ uᵢ
    ψ:    lossᵢ = uᵢ + ξᵢ,    zᵢ + ξᵢ ≥ 1  − Mᵢ uᵢ,    ξᵢ ≥ 0

With an l2 penalty it is an MIQP. ``algorithms/discrete/big_m.py`` derives ε, M and the boxes.
"""

from dataclasses import dataclass

import numpy as np
import pyomo.environ as pyo

from roc_opt.arrays import Bools, Floats
from roc_opt.models.goals import PpvFloor
from roc_opt.models.panel import Panels
from roc_opt.models.pyomo_frame import begin_model, finish_model
from roc_opt.models.statement import Statement
from roc_opt_solvers.pyomo_parts import dot, set_rule


@dataclass(frozen=True, eq=False)
class BigMLimits:
    """What is known of the rules that matter: each lies in one of some boxes.

    Attributes:
        lower: The boxes' least (β, b), shape (boxes, features + 1).
        upper: Their greatest.
        wrong: The rows that every rule of a box gets wrong, shape (boxes, rows).
        lowest: The least margin zᵢ in any box, shape (rows,).
        reach: The greatest |zᵢ|, shape (rows,).
        clear: εᵢ, the least |zᵢ| that counts as a call, shape (rows,).
        counts_calls: Whether a rule that matters could make fewer calls than a PPV floor asks.
        complete: False if the boxes had to leave out rules that matter, so that nothing is proven.
    """

    lower: Floats
    upper: Floats
    wrong: Bools
    lowest: Floats
    reach: Floats
    clear: Floats
    counts_calls: bool
    complete: bool = True


def milp_model(statement: Statement, limits: BigMLimits) -> pyo.ConcreteModel:
    program, is_psi = statement.row_program(), not statement.loss.counts_rows
    model = begin_model(program, "milp")
    needed = np.ones_like(limits.clear) if is_psi else limits.clear
    big_m = np.maximum(needed - limits.lowest, 0.0)
    always_wrong = np.asarray(limits.wrong.all(axis=0))

    model.given_up = pyo.Var(
        model.rows,
        within=pyo.Integers,  # Some readers of LP files reset a binary's bounds to 0 and 1.
        bounds=lambda _, i: (int(always_wrong[i]), int(limits.lowest[i] <= 0)),
        doc="uᵢ",
    )
    model.shortfall = pyo.Var(model.rows if is_psi else [], bounds=(0, 1), doc="ξᵢ")
    shortfall = model.shortfall if is_psi else [0] * len(model.rows)
    model.reaches_margin = pyo.Constraint(
        np.flatnonzero(~always_wrong).tolist(),
        rule=lambda model, i: (
            model.margin[i] + shortfall[i] >= float(needed[i]) - float(big_m[i]) * model.given_up[i]
        ),
        doc="a row reaches its margin unless it is given up",
    )
    model.loss = pyo.Expression(
        model.rows, rule=lambda model, i: model.given_up[i] + shortfall[i], doc="V(zᵢ)"
    )
    _add_boxes(model, limits)
    if statement.chooses_columns:
        _add_panel(model, limits, statement.panels)
    if isinstance(statement.goal, PpvFloor) and limits.counts_calls:
        _add_calls(model, limits, statement, statement.goal.min_calls)
    return finish_model(model, program)


def add_converse(model: pyo.ConcreteModel, limits: BigMLimits) -> None:
    """Under the 0/1 loss, make uᵢ exact. Only a user's row could want it otherwise."""
    clear, big_m = limits.clear, limits.clear + limits.reach
    model.given_up_is_wrong = pyo.Constraint(
        model.rows,
        rule=lambda model, i: (
            model.margin[i] <= -float(clear[i]) + float(big_m[i]) * (1 - model.given_up[i])
        ),
        doc="a row that is given up is called wrongly",
    )


def _add_boxes(model: pyo.ConcreteModel, limits: BigMLimits) -> None:
    rule, wrong = [*model.coef.values(), model.intercept], limits.wrong.astype(float)
    model.box = pyo.Var(range(len(limits.lower)), within=pyo.Binary, doc="the rule's box")
    model.one_box = pyo.Constraint(expr=sum(model.box.values()) == 1, doc="it lies in one box")
    model.box_floor = pyo.Constraint(
        range(len(rule)),
        rule=lambda model, j: rule[j] >= dot(limits.lower[:, j], model.box.values()),
        doc="(β, b) is above the box's lower corner",
    )
    model.box_ceiling = pyo.Constraint(
        range(len(rule)),
        rule=lambda model, j: rule[j] <= dot(limits.upper[:, j], model.box.values()),
        doc="(β, b) is below its upper corner",
    )
    model.box_gives_up = pyo.Constraint(
        np.flatnonzero(limits.wrong.any(axis=0) & ~limits.wrong.all(axis=0)).tolist(),
        rule=lambda model, i: model.given_up[i] >= dot(wrong[:, i], model.box.values()),
        doc="a row that is wrong throughout the box is given up",
    )


def _add_panel(model: pyo.ConcreteModel, limits: BigMLimits, panels: Panels) -> None:
    largest = np.maximum(-limits.lower, limits.upper).max(axis=0)
    columns = range(len(panels.limits.costs))
    model.used = pyo.Var(columns, within=pyo.Binary, doc="whether a column's β may be non-zero")
    own = [model.used[column] for column in panels.columns.tolist()]
    model.unused_is_zero = pyo.Constraint(
        model.features,
        [1, -1],
        rule=lambda model, j, sign: sign * model.coef[j] <= float(largest[j]) * own[j],
        doc="±βⱼ ≤ Bⱼ usedⱼ",
    )
    used, given = list(model.used.values()), panels.limits
    model.required = pyo.Constraint(
        np.flatnonzero(given.required).tolist(), rule=lambda _, j: used[j] == 1, doc="required"
    )
    if panels.max_features is not None:
        model.panel = pyo.Constraint(expr=sum(used) <= panels.max_features, doc="max_features")
    if given.costs.any():
        model.cost = pyo.Constraint(
            expr=dot(given.costs / given.max_cost, used) <= 1, doc="max_cost"
        )


def _add_calls(
    model: pyo.ConcreteModel, limits: BigMLimits, statement: Statement, min_calls: float
) -> None:
    y, clear, big_m = statement.sign, limits.clear, limits.clear + limits.reach
    model.called = pyo.Var(model.rows, within=pyo.Binary, doc="a positive call")
    model.call_is_clear = pyo.Constraint(
        model.rows,
        rule=lambda model, i: (
            int(y[i]) * model.margin[i] >= float(clear[i]) - float(big_m[i]) * (1 - model.called[i])
        ),
        doc="a row that counts as called has a score above 0",
    )
    model.enough_calls = pyo.Constraint(
        expr=dot(statement.sample.weight, model.called.values()) >= min_calls, doc="min_calls"
    )


def set_start(model: pyo.ConcreteModel, statement: Statement, point: Floats) -> None:
    """Give every binary its value at a rule that lies in the first box."""
    scores = statement.scores(point)
    set_rule(model, point)
    values = {
        "given_up": statement.sign * scores < 0,
        "box": np.arange(len(model.box)) == 0,
        "used": statement.panels.needed(point[:-1] != 0),
        "called": scores > 0,
    }
    for name, flags in values.items():
        for index, variable in getattr(model, name, {}).items():
            variable.set_value(int(flags[index]), skip_validation=True)


def chosen_features(model: pyo.ConcreteModel, statement: Statement) -> Bools:
    """By the solved binaries, since a solver leaves round-off in the other coefficients."""
    if not (statement.chooses_columns and hasattr(model, "used")):
        return np.ones(statement.n_features, dtype=bool)
    used = np.array([(each.value or 0.0) > 0.5 for each in model.used.values()])
    return used[statement.panels.columns]


def add_user_units(model: pyo.ConcreteModel, to_user: Floats) -> None:
    """Rename the rule's variables, and make ``coef`` and ``intercept`` = to_user @ (β, b)."""
    rule = [*model.coef.values(), model.intercept]
    for name in "coef", "intercept":
        variable = model.component(name)
        model.del_component(variable)
        model.add_component(f"scaled_{name}", variable)
    model.coef = pyo.Var(model.features, doc="β, in the units of X")
    model.intercept = pyo.Var(doc="b, in the units of X")
    for_user = [*model.coef.values(), model.intercept]
    model.units = pyo.Constraint(
        range(len(rule)),
        rule=lambda _, j: for_user[j] == dot(to_user[j], rule),
        doc="from standardised columns to the user's",
    )
    if model.scaled_intercept.value is not None:
        set_rule(model, to_user @ [variable.value for variable in rule])
