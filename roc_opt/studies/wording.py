"""A study's findings in sentences."""

from __future__ import annotations

from textwrap import fill
from typing import TYPE_CHECKING

from roc_opt.display import interval_text, percent
from roc_opt.features.notes import LEAKING_AUC
from roc_opt.rules.marker_cuts import MarkerCuts
from roc_opt.rules.printing import call_names
from roc_opt.rules.threshold import ThresholdRule
from roc_opt.studies.kinds import LOGISTIC, MARKER, POINTS, REQUIRED
from roc_opt.studies.sheets import (
    WIDTH,
    accuracy_sheet,
    marker_sheet,
    model_sheet,
    part_sheet,
    pvalue_text,
)
from roc_opt.studies.verdict import LEAST_YOUDEN, MARGIN, beats_chance
from roc_opt.version import __version__

if TYPE_CHECKING:
    from roc_opt.studies.result import Study

MOST_NAMED, MOST_PRINTED_MARKERS = 6, 10
# An interval wider than this leaves the main question open.
WIDE = 0.3
PROMISING_AUC = 0.7


def recommendation(study: Study) -> str:
    if study.rule is None:
        return (
            f"No marker or panel is recommended: at {study.aim}, none did clearly better than "
            "chance on rows that it had not seen."
        )
    names = study.rule.columns
    on = _joined(names) if 0 < len(names) <= MOST_NAMED else f"{len(names):,} markers"
    name = study.recommended
    name = LOGISTIC if name in (MARKER, REQUIRED) and study.added_value else name
    what = f"{on} alone" if name == MARKER else f"the {name} on {on}"
    ends = interval_text(study.interval, ".0%", 0.95)
    rates = study.accuracy["estimate"]
    return (
        f"Use {what}, the simplest rule that is about as good as the best: expect a "
        f"{study.aim.sought} of {rates[study.aim.sought]:.0%} ({ends}) "
        f"at a {study.aim.fixed} of {rates[study.aim.fixed]:.0%}."
    )


def kind(study: Study) -> str:
    """That of which the figures speak."""
    name = study.recommended or MARKER
    return "rule with one added marker" if name == MARKER and study.added_value else name


def added_value(study: Study) -> str:
    assert study.added_value is not None
    added, auc = study.added_value, study.added_value.table.iloc[0]
    ends, p = interval_text((added.low, added.high), "+z.3f", 0.95), pvalue_text(added.pvalue)
    verdict = "add" if added.pvalue < 0.05 else "are not shown to add"
    return (
        f"The other markers {verdict} to {_joined(added.required)}: with them the AUC of the "
        f"{added.kind} is {auc['with']:.3f} against {auc['without']:.3f}, a gain of "
        f"{added.difference:+z.3f} ({ends}; one-sided p {'= ' * (p[0] != '<')}{p})."
    )


def rows_used(study: Study) -> str:
    design = study.design
    groups = "" if design.groups is None else f", in {design.groups:,} groups"
    text = (
        f"The study used {design.cases + design.controls:,} rows{groups}: {design.cases:,} cases "
        f"(label {design.positive_label}) and {design.controls:,} controls."
    )
    return text + f" It tested on {sum(design.tested):,} of the later ones." * design.by_time


def cautions(study: Study) -> list[str]:
    aim, found = study.aim, []
    bounded = ("controls", "cases")[aim.side < 0]
    have, need = study.design.independent[aim.side < 0], int(study.planning["needed"].iloc[0])
    if have < need:
        bounded = "independent " * (have < getattr(study.design, bounded)) + bounded
        found.append(f"{have:,} {bounded} are too few to show {aim}: that takes at least {need:,}.")
    if study.rule is None:
        return found + _why_none(study)
    aucs = study.markers["auc"].reindex(study.rule.columns)
    found += [
        f"{name} alone all but gives the label away (AUC {auc:.2f}). If it is not known before "
        "the diagnosis, leave it out and run the study again."
        for name, auc in aucs[aucs >= LEAKING_AUC].items()
    ]
    if study.accuracy["high"][aim.fixed] < aim.rate:
        found.append(f"On held-out rows the {aim.fixed} fell clearly short of {percent(aim.rate)}.")
    if study.sites is not None and (
        short := list(study.sites.index[study.sites[f"{aim.fixed}_high"] < aim.rate])
    ):
        found.append(
            f"The {aim.fixed} fell clearly short at {_joined(short)}, so the cut does not carry "
            "from site to site. Read each site's figures: the pooled ones may flatter the rule."
        )
    if study.interval[1] - study.interval[0] > WIDE:
        found.append(f"The interval for the {aim.sought} is wide. Only more rows can narrow it.")
    return found


def _why_none(study: Study) -> list[str]:
    """Where the reason is something other than useless markers."""
    auc = study.models["auc"].max()
    if beats_chance(study.models):
        return [
            f"The best AUC is {auc:.2f}, but no useful cut reaches {study.aim}. Try a lower one."
        ]
    too_few = (
        f"The best AUC is {auc:.2f}, but the rows are too few to rule out chance as the "
        f"source of the best of {len(study.models)} kinds of rule."
    )
    return [too_few] if auc >= PROMISING_AUC else []


def methods(study: Study) -> str:
    design, aim = study.design, study.aim
    if design.by_time:
        folds = (
            f"The rows were put in order of time, and each of the last {design.folds} periods "
            "tested rules that had been fitted to earlier rows alone"
        )
        grouped = (
            "Groups that had been seen earlier were not tested, and intervals allow for groups."
        )
    else:
        times = f", repeated {design.repeats} times" * (design.repeats > 1)
        folds = f"Accuracy was estimated by {design.folds}-fold cross-validation{times}"
        if design.by_site:
            folds = f"Each of the {design.folds} sites tested rules that the others had fitted"
        grouped = (
            "Each group stayed within one fold and weighed the same; intervals allow for that."
        )
    kinds = [
        f"{'the best' if name == MARKER else 'a' + 'n' * (name[0] == 'a')} {name}"
        for name in study.models.index
    ]
    seed = f", with seed {design.seed}" * (design.seed is not None)
    sentences = [
        rows_used(study),
        f"We sought the highest {aim.sought} at {aim}, and compared, from the simplest up, "
        f"{_joined(kinds)}.",
        f"Every rule contained {_joined(study.added_value.required)}, so the single marker was a "
        "logistic regression on those and one more. Added value was the paired gain of the "
        f"{study.added_value.kind} over the same on those alone."
        if study.added_value
        else "",
        "Every figure but the baseline table is weighted, and the weights were taken as known."
        * design.weighted,
        "The point score has a few yes-or-no items. The logistic regression has a ridge "
        "penalty. The linear, additive and pairwise rules start from a logistic fit, and move "
        f"towards the greatest smoothed {aim.sought} at that {aim.fixed} as far as "
        "inner folds support.",
        f"{folds}. The treatment of blanks, the marker, the tuning and the cut "
        "were all chosen again within each fold's training rows.",
        grouped * (design.groups is not None),
        f"Exact copies of a row ({design.copies:,}) stayed in its fold." * bool(design.copies),
        "Rates were pooled over the held-out rows, and AUCs were averaged over the folds.",
        "A kind's merit was the mean of its held-out Youden index and Gini index. Provided that "
        "some kind beat chance at the 5% level, in a one-sided Mann–Whitney test of its scores or "
        "Fisher's test of its calls, with Bonferroni's correction, the simplest within "
        f"{MARGIN:g} of the best merit was fitted to all rows. Its Youden index had to exceed 0 on "
        f"held-out rows, and {LEAST_YOUDEN:g} on those and as the mean of both. "
        "The figures reported are that kind's, and "
        "do not allow for the choice among the kinds.",
        "Intervals are at 95%. They follow Clopper and Pearson for rates, a beta law with DeLong's "
        "variance for areas, a normal law for their differences, and the MOVER-R method for ratios "
        "and predictive values. Cross-validated ones have their variance doubled, as folds share "
        "training rows, and are approximate.",
        "Risks came from Platt's calibration of inner folds. They, and the AUCs of subgroups, "
        "were judged on the first repeat." * bool(study.calibration),
        "The interval at a single marker's cut allows for the cut being estimated.",
        f"Predictive values assume a prevalence of {percent(study.prevalence)}."
        if study.prevalence
        else "",
        f"The software was roc-opt {__version__}{seed}.",
    ]
    return " ".join(filter(None, sentences))


def rule_text(study: Study) -> str:
    """A card is given without its table, whose rates are those of training rows."""
    assert study.rule is not None
    text = study.rule.describe()
    if study.recommended == MARKER and not study.added_value and not MarkerCuts.of(study.rule):
        return f"{_categories_called(study.rule)}\n\nAs a score:\n{text}"
    return text.split("\n\nOn the training rows")[0] if study.recommended == POINTS else text


def _categories_called(rule: ThresholdRule) -> str:
    terms = rule.score.terms()
    assert terms is not None
    baseline = rule.threshold < 0
    others = terms.index[:-1][(terms.iloc[:-1] > rule.threshold) != baseline]
    names = call_names(rule.labels)
    first, rest = (names[-1], names[1]) if baseline else (names[1], names[-1])
    return (
        f"{first} if {' or '.join(others)}\n{rest} otherwise" if len(others) else f"always {rest}"
    )


def summary(study: Study) -> str:
    markers = marker_sheet(study).head(MOST_PRINTED_MARKERS)
    first = f", the first {len(markers)}" * (len(markers) < len(study.markers))
    alone = f"Each marker alone{first} (cuts are set on these rows, less its blanks)"
    tables = {
        alone: markers.drop(columns=["Rows", "Direction"]),
        "Each kind of rule, on held-out rows": model_sheet(study).iloc[:, :4],
        f"The {kind(study)}, on held-out rows": accuracy_sheet(study.accuracy),
    }
    for title, table in {"By site": study.sites, "By segment": study.segments}.items():
        tables |= {} if table is None else {title: part_sheet(table)}
    if study.controls is not None:
        tables["By label of the controls"] = part_sheet(study.controls, ["specificity"])
    parts = [fill(rows_used(study), WIDTH)]
    parts += [f"{title}:\n{table.to_string(index=False)}" for title, table in tables.items()]
    if study.recommended in (MARKER, POINTS):
        parts.append(rule_text(study))
    sentences = [added_value(study)] if study.added_value else []
    sentences += [study.recommendation, *cautions(study)]
    sentences += [study.grey_zone.sentence] if study.grey_zone else []
    return "\n\n".join([*parts, "\n".join(fill(each, WIDTH) for each in sentences)])


def _joined(names: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))
