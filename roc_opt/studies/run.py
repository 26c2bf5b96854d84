"""``ro.study``: from a table to a recommended rule."""

from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import check_random_state

from roc_opt.arrays import Floats, Indices
from roc_opt.data.arguments import read_count, read_prevalence, refuse_unused
from roc_opt.data.copies import independent_cases
from roc_opt.data.dataset import Dataset
from roc_opt.data.fingerprint import Fingerprint
from roc_opt.data.inputs import Label, RandomState, TableLike
from roc_opt.data.shapes import check_order
from roc_opt.errors import InputError
from roc_opt.features.encoding import Encoding
from roc_opt.features.notes import left_out_note, table_notes
from roc_opt.inference.cases import Cases, MergedRows
from roc_opt.rules.notes import with_summaries
from roc_opt.studies import tables
from roc_opt.studies.aim import Aim
from roc_opt.studies.grey_zone import GreyZone, zone_bounds
from roc_opt.studies.markers import marker_table
from roc_opt.studies.result import Design, Study
from roc_opt.studies.splits import forward_plan, read_times, shuffled_plan, usual_repeats
from roc_opt.studies.trial import Trial
from roc_opt.studies.verdict import recommend

LEAST_OF_A_CLASS = 10


def study(
    X: TableLike,
    y: ArrayLike,
    *,
    specificity: float | None = None,
    sensitivity: float | None = None,
    prevalence: float | str | None = None,
    min_ppv: float | None = None,
    min_npv: float | None = None,
    groups: ArrayLike | None = None,
    time: ArrayLike | None = None,
    repeats: int | None = None,
    pos_label: Label = None,
    n_jobs: int | None = None,
    random_state: RandomState = 0,
    verbose: bool | None = None,
) -> Study:
    """Compare each marker and six kinds of rule, and recommend the simplest that does well.

    Its figures come from repeated cross-validation, in which each fold chooses its own marker,
    tuning and cut. The recommended kind of rule is then fitted to all rows.

    Parameters
    ----------
    X : table of shape (rows, columns)
        The markers: numbers and categories, which may have blanks.
    y : array of shape (rows,)
        Two labels. The positive rows are the cases, and the others are the controls.
    specificity, sensitivity : float
        Give one: the rate to reach. The study seeks the most of the other.
    prevalence : float or "sample", optional
        The share of cases where the rule will be used. It adds predictive values and a grey zone.
    min_ppv, min_npv : float, optional
        The predictive values that calls outside the grey zone must reach. By default they are those
        of calls that multiply, or divide, the odds by 10.
    groups : array of shape (rows,), optional
        Rows of one group, such as a patient, stay in one fold, each group weighs the
        same, and intervals allow for them.
    time : array of shape (rows,), optional
        Numbers or dates. Rules are then tested only on rows later than those that fitted them.
    repeats : int, optional
        How often the folds are drawn; by default from 5 for a small table to 1 for a wide one.
    pos_label : optional
        The positive label; not needed for 0/1, ±1, booleans, yes/no and true/false.
    n_jobs : int, optional
        The number of joblib workers. It does not change the result.
    random_state : int, RandomState or None
        Seeds the folds and the fits.
    verbose : bool, optional
        Whether to show progress; by default only on long work in a terminal or notebook.
    """
    aim = Aim.read(specificity, sensitivity)
    check_order(X=X, y=y, time=time)
    data = Dataset.read(X, y, groups=groups, pos_label=pos_label)
    columns = data.source.header.columns(data.table, data.source.used)
    notes = [note for column in columns.values() if (note := left_out_note(column, data))]
    read = {j: columns[j] for j in Encoding.of(data).used}
    notes += table_notes(data, read, data.source.levels)
    return study_dataset(
        data, notes, aim, prevalence, time, repeats, n_jobs, random_state, verbose, min_ppv, min_npv
    )


def study_dataset(
    given: Dataset,
    notes: list[str],
    aim: Aim,
    prevalence: float | str | None,
    time: ArrayLike | None,
    repeats: int | None,
    n_jobs: int | None,
    random_state: RandomState,
    verbose: bool | None,
    min_ppv: float | None = None,
    min_npv: float | None = None,
) -> Study:
    share = None if prevalence is None else read_prevalence(prevalence, given.positive)
    bounds = zone_bounds(share, min_ppv, min_npv)
    data, origin = independent_cases(given)
    data = MergedRows.of(data)
    copies = data.weight * len(given.positive) / data.weight.sum()
    if data.groups is not None:  # Or one person with many samples would set the cut for all.
        units = 2 * data.groups + data.positive
        weight = data.weight / np.bincount(units, data.weight)[units]
        data = replace(data, given_weight=weight / weight.mean())
    _check_enough(data, "the table has")
    seed = int(check_random_state(random_state).randint(2**30))
    if time is not None:
        refuse_unused("on a split by time", repeats=repeats is not None)
        plan = forward_plan(data, read_times(time, len(given.positive))[origin])
        _check_enough(data.take(plan.rows), "the later periods have")
    else:
        usual = usual_repeats(len(origin), len(Encoding.of(data).names))
        plan = shuffled_plan(
            data, usual if repeats is None else read_count("repeats", repeats), seed
        )
    trial = Trial.run(data, aim, plan, seed, n_jobs, verbose)

    models, kind, rule, stability, zone = tables.model_table(trial), None, None, None, None
    if found := recommend(trial, models, seed):
        kind, rule = found
        fingerprint = Fingerprint.of(given, given.source.header, rule.marked_columns)
        (rule,) = with_summaries([replace(rule, fitted_on=fingerprint)], given)
        stability = tables.stability_table(trial, kind, rule)
        zone = None if bounds is None else GreyZone.of(trial, kind, rule, bounds)
    accuracy = tables.accuracy_table(trial, kind, share)
    design = _design(given, copies, trial, origin, random_state)
    return Study(
        aim=aim,
        design=design,
        prevalence=share,
        notes=[*notes, *_notes_on_trial(trial, design)],
        recommended=kind,
        rule=rule,
        accuracy=accuracy,
        counts=tables.count_table(accuracy, *design.tested),
        markers=marker_table(data, aim, copies),
        models=models,
        pairs=tables.pair_table(trial),
        curves=tables.curve_table(trial),
        stability=stability,
        grey_zone=zone,
        planning=tables.planning_table(aim, float(accuracy["estimate"][aim.sought]), share),
    )


def _independent(data: Dataset) -> tuple[int, int]:
    """The rows, or else the groups, that hold controls and that hold cases."""
    units = np.arange(len(data.positive)) if data.groups is None else data.groups
    controls, cases = (len(np.unique(units[rows])) for rows in Cases.of(data).classes)
    return controls, cases


def _check_enough(data: Dataset, subject: str) -> None:
    controls, cases = _independent(data)
    if min(controls, cases) < LEAST_OF_A_CLASS:
        raise InputError(
            f"A study needs at least {LEAST_OF_A_CLASS} cases and {LEAST_OF_A_CLASS} controls"
            f"{', each from a different group' * (data.groups is not None)}; "
            f"{subject} {cases:,} and {controls:,}."
        )


def _design(
    given: Dataset, copies: Floats, trial: Trial, origin: Indices, seed: RandomState
) -> Design:
    data, rows = trial.data, trial.plan.rows
    controls, cases = np.bincount(given.positive).tolist()
    tested = np.bincount(data.positive[rows], copies[rows]).round().astype(int).tolist()
    return Design(
        controls=controls,
        cases=cases,
        tested=(tested[0], tested[1]),
        independent=_independent(data),
        copies=len(given.positive) - len(origin),
        groups=None if given.groups is None else len(np.unique(given.groups)),
        positive_label=str(given.labels.pos_label),
        folds=len(trial.plan.repeats[0]),
        repeats=len(trial.plan.repeats),
        by_time=trial.plan.by_time,
        seed=int(seed) if isinstance(seed, int | np.integer) else None,
    )


def _notes_on_trial(trial: Trial, design: Design) -> list[str]:
    notes = [
        f"The {kind} is left out, as a fold could not fit it: {why}"
        for kind, why in trial.failures.items()
    ]
    if design.copies:
        notes.append(
            f"Rows that are exact copies of another: {design.copies:,}. Each stays in the fold of "
            "its original, and intervals allow for that."
        )
    return notes
