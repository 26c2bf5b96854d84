"""``ro.study``: from a table to a recommended rule."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.utils import check_random_state

from roc_opt.arrays import Bools, Floats, Indices
from roc_opt.data.arguments import read_count, read_prevalence, refuse_unused
from roc_opt.data.cells import listed, spelling
from roc_opt.data.copies import independent_cases
from roc_opt.data.dataset import Dataset
from roc_opt.data.fingerprint import Fingerprint
from roc_opt.data.inputs import Label, RandomState, TableLike
from roc_opt.data.labels import SeveralLabels, label_key
from roc_opt.data.segments import MOST_SEGMENTS, Segments, SegmentsLike
from roc_opt.data.shapes import as_vector, check_order
from roc_opt.errors import InputError
from roc_opt.features.encoding import Encoding
from roc_opt.features.notes import left_out_note, table_notes
from roc_opt.inference.cases import Cases, MergedRows
from roc_opt.rules.notes import with_summaries
from roc_opt.studies import tables
from roc_opt.studies.added_value import AddedValue
from roc_opt.studies.aim import Aim
from roc_opt.studies.baseline import baseline_table
from roc_opt.studies.calibration import Calibration, net_benefit
from roc_opt.studies.grey_zone import GreyZone, zone_bounds
from roc_opt.studies.kinds import KINDS, MARKER, REQUIRED
from roc_opt.studies.markers import marker_table
from roc_opt.studies.measures import roc_table
from roc_opt.studies.result import Design, Study
from roc_opt.studies.splits import forward_plan, read_times, shuffled_plan, site_plan, usual_repeats
from roc_opt.studies.trial import Trial
from roc_opt.studies.verdict import recommend
from roc_opt.validation.cross_validation import VARIANCE_FACTOR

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
    required: Hashable | Sequence[Hashable] = None,
    sites: SegmentsLike = None,
    segments: SegmentsLike = None,
    sample_weight: ArrayLike | None = None,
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
    required : list of columns, optional
        Every rule contains them, and ``added_value`` says what the others add.
    sites : array of shape (rows,), or the name of a column, optional
        Each site in turn tests rules that the others fitted. Such a column is no marker.
    segments : array of shape (rows,), or the name of a column, optional
        Subgroups, each of which gets the figures.
    sample_weight : array of shape (rows,), optional
        How much each row matters, as from ``outcome_at``.
    repeats : int, optional
        How often the folds are drawn; by default from 5 for a small table to 1 for a large one.
    pos_label : optional
        The positive label; not needed for 0/1, ±1, booleans, yes/no and true/false.
    n_jobs : int, optional
        The number of joblib workers. It does not change the result.
    random_state : int, RandomState or None
        Seeds the folds and the fits.
    verbose : bool, optional
        Whether to show progress; by default only on long work in a terminal or notebook.
    """
    options = Options(
        Aim.read(specificity, sensitivity),
        prevalence,
        min_ppv,
        min_npv,
        repeats,
        n_jobs,
        random_state,
        verbose,
    )
    check_order(X=X, y=y, time=time)
    data = Dataset.read(X, y, sample_weight, groups, pos_label=pos_label)
    site_names, site_column = _names(sites, data)
    if site_column is not None:
        data = data.using([j for j in data.source.used if j != site_column])
    columns = data.source.header.columns(data.table, data.source.used)
    notes = [note for column in columns.values() if (note := left_out_note(column, data))]
    read = {j: columns[j] for j in Encoding.of(data).used}
    notes += table_notes(data, read, data.source.levels)
    kept: Any = (
        required if pd.api.types.is_list_like(required) else [required] * (required is not None)
    )
    parts = Parts(
        list(kept), time, site_names, _names(segments, data)[0], y, {"given": len(data.positive)}
    )
    return study_dataset(data, notes, options, parts)


@dataclass(frozen=True)
class Options:
    aim: Aim
    prevalence: float | str | None
    min_ppv: float | None
    min_npv: float | None
    repeats: int | None
    n_jobs: int | None
    random_state: RandomState
    verbose: bool | None


@dataclass(frozen=True, eq=False)
class Parts:
    """The required columns; each row's time, site, segment and own label; and the rows so far."""

    required: Sequence[Hashable]
    time: ArrayLike | None
    sites: ArrayLike | None
    segments: ArrayLike | None
    labels: ArrayLike
    flow: dict[str, int]


def study_dataset(whole: Dataset, notes: list[str], options: Options, parts: Parts) -> Study:
    aim, kept = options.aim, np.flatnonzero(whole.weight)
    given = whole.take(kept)
    share = None
    if options.prevalence is not None:
        share = read_prevalence(options.prevalence, given.positive, given.weight)
    bounds = zone_bounds(share, options.min_ppv, options.min_npv)
    data, origin, copies = _cases(given)
    origin = kept[origin]
    _check_enough(data, "the table has")
    sites, segments = (_members(each, whole, origin) for each in (parts.sites, parts.segments))
    seed = int(check_random_state(options.random_state).randint(2**30))
    if parts.time is not None:
        refuse_unused("on a split by time", repeats=options.repeats is not None, sites=bool(sites))
        plan = forward_plan(data, read_times(parts.time, len(whole.positive))[origin])
        _check_enough(data.take(plan.rows), "the later periods have")
    elif parts.sites is not None:
        refuse_unused("on a split by site", repeats=options.repeats is not None)
        plan = site_plan(data, sites)
    else:
        usual = usual_repeats(data.positive, len(Encoding.of(data).names))
        repeats = usual if options.repeats is None else read_count("repeats", options.repeats)
        plan = shuffled_plan(data, repeats, seed)
    required = _required(parts.required, data)
    trial = Trial(data, aim, plan, required, seed, options.n_jobs, options.verbose)
    trial = trial.run((REQUIRED, *KINDS) if required else KINDS)

    models, kind, rule, stability, zone = tables.model_table(trial), None, None, None, None
    if found := recommend(trial, models):
        kind, rule = found
        fingerprint = Fingerprint.of(whole, whole.source.header, rule.marked_columns)
        risks = rule.risks and rule.risks.at(share)
        (rule,) = with_summaries([replace(rule, fitted_on=fingerprint, risks=risks)], given)
        stability = tables.stability_table(trial, kind, rule)
        zone = None if bounds is None else GreyZone.of(trial, kind, rule, bounds)
    accuracy = tables.accuracy_table(trial, kind, share)
    flow = parts.flow | (
        {"that were not lost to follow-up, or given no weight": len(kept)}
        if len(kept) < len(whole.weight)
        else {}
    )
    design = _design(given, copies, trial, options.random_state, flow)
    calls, risk, rows = trial.calls(kind or MARKER, share)
    calls = replace(calls, copies=copies[rows])

    def by_part(members: dict[str, Bools], name: str) -> pd.DataFrame | None:
        return (
            calls.by_part({k: each[rows] for k, each in members.items()}, name) if members else None
        )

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
        planning=tables.planning_table(aim, accuracy, share, design.independent),
        added_value=AddedValue.of(trial, kind) if required else None,
        sites=by_part(sites, "site"),
        segments=by_part(segments, "segment"),
        controls=by_part(_control_groups(parts.labels, whole, origin), "label"),
        baseline=baseline_table(given),
        calibration=None if risk is None or kind is None else Calibration.of(calls, risk),
        net_benefit=net_benefit(calls, risk) if kind else None,
        roc=roc_table(trial.pooled_curves(kind or MARKER), VARIANCE_FACTOR),
    )


def _cases(given: Dataset) -> tuple[Dataset, Indices, Floats]:
    """The independent cases, the row that each comes from, and how many rows it stands for."""
    data, origin = independent_cases(given)
    rows = (
        data
        if given.given_weight is None
        else independent_cases(replace(given, given_weight=None))[0]
    )
    copies = rows.weight * len(given.positive) / rows.weight.sum()
    data = MergedRows.of(data) if given.given_weight is None else data
    if data.groups is not None:  # Or one person with many samples would set the cut for all.
        units = 2 * data.groups + data.positive
        weight = data.weight / np.bincount(units, copies)[units]
        data = replace(data, given_weight=weight / weight.mean())
    return data, origin, copies


def _names(parts: SegmentsLike, data: Dataset) -> tuple[ArrayLike | None, int | None]:
    """Each row's part, and the column that holds them, if one does."""
    if parts is None:
        return None, None
    segments = Segments.read(parts, data.table)
    return np.array(segments.names, object)[segments.codes], segments.column


def _members(names: ArrayLike | None, whole: Dataset, origin: Indices) -> dict[str, Bools]:
    if names is None:
        return {}
    parts = Segments.read(np.asarray(names, object), whole.table)
    return {name: parts.codes[origin] == k for k, name in enumerate(parts.names)}


def _control_groups(labels: ArrayLike, whole: Dataset, origin: Indices) -> dict[str, Bools]:
    """The controls of each label, if they have several."""
    if not isinstance(name := whole.labels.mirrored().pos_label, SeveralLabels):
        return {}
    keys = pd.Series(as_vector(labels, "y")).map(label_key).to_numpy()[origin]
    return {spelling(each): keys == label_key(each) for each in name.members[:MOST_SEGMENTS]}


def _required(names: Sequence[Hashable], data: Dataset) -> tuple[int, ...]:
    places, used = [data.source.header.position(name) for name in names], Encoding.of(data).used
    if odd := [name for name, j in zip(names, places, strict=True) if j not in used]:
        known = [data.source.header.titles[j] for j in used]
        raise InputError(f"required names {listed(odd)}, but the markers are {listed(known)}.")
    if places and set(used) <= set(places):
        raise InputError(
            "required names every marker, which leaves none whose added value to test."
        )
    return tuple(j for j in used if j in places)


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
    given: Dataset, copies: Floats, trial: Trial, seed: RandomState, flow: dict[str, int]
) -> Design:
    data, rows = trial.data, trial.plan.rows
    controls, cases = np.bincount(given.positive).tolist()
    tested = np.bincount(data.positive[rows], copies[rows]).round().astype(int).tolist()
    return Design(
        controls=controls,
        cases=cases,
        tested=(tested[0], tested[1]),
        independent=_independent(data),
        copies=len(given.positive) - len(copies),
        groups=None if given.groups is None else len(np.unique(given.groups)),
        positive_label=str(given.labels.pos_label),
        folds=len(trial.plan.repeats[0]),
        repeats=len(trial.plan.repeats),
        by_time=trial.plan.by_time,
        by_site=trial.plan.by_site,
        weighted=given.given_weight is not None,
        flow=tuple(flow.items()),
        seed=int(seed) if isinstance(seed, int | np.integer) else None,
    )


def _notes_on_trial(trial: Trial, design: Design) -> list[str]:
    notes = [
        f"The {kind} is left out, as a fold could not fit it: {why}"
        for kind, why in trial.failures.items()
    ]
    if trial.required:
        notes.append(
            "Every rule has the required columns, so the single marker is one beside them."
        )
    if design.copies:
        notes.append(
            f"Rows that are exact copies of another: {design.copies:,}. Each stays in the fold of "
            "its original, and intervals allow for that."
        )
    return notes
