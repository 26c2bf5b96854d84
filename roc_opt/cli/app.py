"""The commands and their options. Each imports its work late, so that --help is instant."""

import gc
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from inspect import Parameter, Signature, signature
from pathlib import Path
from typing import Annotated, Any

import typer

app = typer.Typer(
    help="The best ROC curve that linear rules can reach, and the rules on it.",
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)

OUTPUT = Path("roc-opt-output")
USUAL_SPECIFICITY = 0.9


def _option(metavar: str, text: str, **limits: Any) -> Any:
    return typer.Option(metavar=metavar, help=text, **limits)


def _flag(name: str, text: str) -> Any:
    return typer.Option(name, help=text)


@contextmanager
def _loading() -> Iterator[None]:
    """Modules last until the end, so searching them for garbage only costs time."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()


Output = Annotated[Path, _option("FOLDER", "Where to write.")]
Overwrite = Annotated[bool, typer.Option("--overwrite", help="Replace earlier output.")]
Names = list[str] | None
Text = str | None
Rate = float | None
File = Annotated[
    Path, typer.Argument(metavar="FILE", help="A text, Excel, Parquet, SPSS, Stata or SAS file.")
]
RuleFile = Annotated[Path, typer.Argument(metavar="RULE", help="A saved rule, a JSON file.")]
Prevalence = Annotated[
    float | None, _option("SHARE", "Of positives where it will be used; adds PPV and NPV.")
]
FitSeed = Annotated[
    int, _option("N", "Seeds the split, the folds and the fit.", min=0, max=2**32 - 1)
]


@dataclass(frozen=True)
class Classes:
    label: Annotated[str, _option("COLUMN", "The column that holds the classes.")]
    positive: Annotated[Names, _option("A,B", "The positive labels, unless 1, yes, Y or true.")] = (
        None
    )
    negative: Annotated[Names, _option("A,B", "The negative ones. With both, others go.")] = None
    labels_from: Annotated[Path | None, _option("FILE", "Holds them, by identifier.")] = None
    groups: Annotated[Text, _option("COLUMN", "Marks the rows of one person, say.")] = None


@dataclass(frozen=True)
class Selection:
    columns: Annotated[Names, _option("A,B", "Use only these columns.")] = None
    drop: Annotated[Names, _option("A,B", "Leave these columns out.")] = None
    categorical: Annotated[Names, _option("A,B", "Read these columns as categories.")] = None
    drop_incomplete: Annotated[bool, _flag("--drop-incomplete", "Leave out rows with a blank.")] = (
        False
    )


def _outcome(
    segments: Annotated[Text, _option("COLUMN", "Each of its values is a subgroup.")] = None,
    weights: Annotated[Text, _option("COLUMN", "How much each row matters.")] = None,
    follow_up: Annotated[Text, _option("COLUMN", "The time to the event or last contact.")] = None,
    horizon: Annotated[Rate, _option("TIME", "A case has the event by then.")] = None,
) -> dict[str, Any]:
    return {
        "--segments": segments,
        "--weights": weights,
        "--follow-up": follow_up,
        "--horizon": horizon,
    }


def _table(
    file: File,
    missing: Annotated[Names, _option("TEXT", "Means blank; COLUMN=TEXT for one column.")] = None,
    separator: Annotated[Text, _option("CHAR", 'Between fields; "tab" for a tab.')] = None,
    decimal: Annotated[Text, _option("CHAR", "The decimal mark.  [default: .]")] = None,
    thousands: Annotated[Text, _option("CHAR", "The thousands separator, if any.")] = None,
    encoding: Annotated[str, _option("NAME", "Such as cp1252 or utf-16.")] = "utf-8-sig",
    skip_rows: Annotated[int, _option("N", "The lines above the header.", min=0)] = 0,
    sheet: Annotated[
        Text, _option("NAME", "Of a workbook.  [default: the first that fits]")
    ] = None,
    transpose: Annotated[bool, _flag("--transpose", "Each sample is a column.")] = False,
) -> Any:
    with _loading():
        from roc_opt.cli.notation import Notation
        from roc_opt.cli.opening import TableFile

    notation = Notation.read(decimal, thousands, missing)
    return TableFile(file, notation, separator, encoding, skip_rows, sheet, transpose)


def _command(short_help: str) -> Callable[[Callable[..., None]], Any]:
    """A parameter that has a maker stands for the options that make it."""

    def register(command: Callable[..., None]) -> Any:
        makers: dict[str, Any] = {"table": _table, "classes": Classes, "selection": Selection}
        makers |= {"sides": _outcome}
        own = signature(command).parameters
        shared = {name: signature(make).parameters for name, make in makers.items() if name in own}

        def run(**options: Any) -> None:
            made = {k: makers[k](**{name: options.pop(name) for name in shared[k]}) for k in shared}
            command(**made, **options)

        every = [each for name in own for each in shared.get(name, {name: own[name]}).values()]
        every = [each.replace(kind=Parameter.KEYWORD_ONLY) for each in every]
        vars(run)["__signature__"] = Signature(every)
        return app.command(command.__name__, help=command.__doc__, short_help=short_help)(run)

    return register


@_command("Compare markers and rules, recommend one, and write a report.")
def study(
    table: Any,
    classes: Classes,
    selection: Selection,
    sides: dict[str, Any],
    required: Annotated[Names, _option("A,B", "In every rule; tests what the others add.")] = None,
    sites: Annotated[Text, _option("COLUMN", "Leave one of its sites out at a time.")] = None,
    specificity: Annotated[
        Rate, _option("RATE", "Seek the most sensitivity at this, such as 0.95.")
    ] = None,
    sensitivity: Annotated[Rate, _option("RATE", "Or seek the most specificity at this.")] = None,
    prevalence: Prevalence = None,
    min_ppv: Annotated[
        Rate, _option("SHARE", "The PPV that ends the grey zone.  [default: odds * 10]")
    ] = None,
    min_npv: Annotated[
        Rate, _option("SHARE", "The NPV that ends the grey zone.  [default: odds / 10]")
    ] = None,
    time: Annotated[
        Text, _option("COLUMN", "Test only on rows that are later than the training rows.")
    ] = None,
    repeats: Annotated[
        int | None,
        _option("N", "Of the folds.  [default: 1 to 5, by size]", min=1),
    ] = None,
    seed: FitSeed = 0,
    output: Output = OUTPUT,
    overwrite: Overwrite = False,
) -> None:
    """Compare each marker and six kinds of rule by cross-validation; save a report and a rule."""
    from roc_opt.cli.columns import select
    from roc_opt.cli.study import claim_files, parts_of, write_study
    from roc_opt.studies.aim import Aim
    from roc_opt.studies.run import Options, study_dataset

    aim = Aim.read(specificity, sensitivity, prefix="--")
    data, notes, rows = select(
        table, classes, selection, sides | {"--time": time, "--sites": sites}
    )
    files = claim_files(table.path, output, overwrite)
    typer.echo("\n".join(notes))
    options = Options(aim, prevalence, min_ppv, min_npv, repeats, None, seed, None)
    found = study_dataset(data, notes, options, parts_of(rows, data, required))
    typer.echo("\n".join([*found.notes[len(notes) :], "", repr(found)]))
    write_study(found, *files)


@app.command()
def demo(output: Output = OUTPUT, overwrite: Overwrite = False) -> None:
    """Compare the three methods on two built-in examples."""
    from roc_opt.cli.demo import run_demo

    run_demo(output, overwrite)


@_command("Fit, test and save rules for your own table.")
def curve(
    table: Any,
    classes: Classes,
    selection: Selection,
    methods: Annotated[
        Names,
        _option("A,B", "Any of constrained, cutoff and weighted.  [default: constrained,cutoff]"),
    ] = None,
    alphas: Annotated[
        Names, _option("A,B", "False-positive rates, such as 0.01,0.05.  [default: 25 from 0 to 1]")
    ] = None,
    kernel: Annotated[
        str, _option("NAME", "linear; additive, a curve for each column; or pairwise.")
    ] = "linear",
    test_share: Annotated[float, _option("SHARE", "The share of the rows to hold out.")] = 0.3,
    solver: Annotated[str, _option("NAME", "A name from `roc-opt solvers`.")] = "auto",
    seed: FitSeed = 0,
    output: Output = OUTPUT,
    overwrite: Overwrite = False,
) -> None:
    """Fit rules to your own table, test them on held-out rows, and save them with their plot."""
    from roc_opt.cli.columns import select
    from roc_opt.cli.curve import estimators, read_alphas, run_curve
    from roc_opt.cli.paths import stem_of
    from roc_opt.data.arguments import read_rate

    grid = read_alphas(alphas) if alphas else None
    chosen = estimators(methods, grid, kernel, solver, seed)
    share = read_rate("--test-share", test_share, closed=False)
    data, notes, _ = select(table, classes, selection)
    run_curve(data, notes, chosen, grid, share, output / stem_of(table.path), overwrite)


@_command("Fit a point score: a few items, whole points and a cut.")
def points(
    table: Any,
    classes: Classes,
    selection: Selection,
    specificity: Annotated[
        Rate, _option("RATE", "Seek the most sensitivity at this.  [default: 0.9]")
    ] = None,
    sensitivity: Annotated[Rate, _option("RATE", "Or seek the most specificity at this.")] = None,
    max_items: Annotated[int, _option("N", "The most items on the card.")] = 5,
    max_points: Annotated[int, _option("N", "The most points for one item.")] = 5,
    item: Annotated[
        Names, _option("ITEM", 'Choose only from these, such as "age >= 60". May be repeated.')
    ] = None,
    require: Annotated[Names, _option("ITEM", "An item or column that must be used.")] = None,
    bar: Annotated[Names, _option("ITEM", "One that must not be used.")] = None,
    raises: Annotated[Names, _option("ITEM", "One that may only raise the total.")] = None,
    lowers: Annotated[Names, _option("ITEM", "One that may only lower the total.")] = None,
    prevalence: Prevalence = None,
    delta: Annotated[
        Rate, _option("CHANCE", "Guarantee the stated rate, but for this chance.")
    ] = None,
    seed: FitSeed = 0,
    output: Output = OUTPUT,
    overwrite: Overwrite = False,
) -> None:
    """Fit a point score to your table, print its card and cross-validated rates, and save it."""
    from roc_opt.classifiers.point_score import PointScoreClassifier
    from roc_opt.cli.columns import select
    from roc_opt.cli.paths import claim, stem_of
    from roc_opt.cli.points import run_points
    from roc_opt.studies.aim import Aim

    if both := set(raises or ()) & set(lowers or ()):
        raise typer.BadParameter(f"{both.pop()!r} is given to both --raises and --lowers.")
    is_unstated = specificity is None and sensitivity is None
    aim = Aim.read(USUAL_SPECIFICITY if is_unstated else specificity, sensitivity, prefix="--")
    signs = dict.fromkeys(raises or (), 1) | dict.fromkeys(lowers or (), -1)
    model = PointScoreClassifier(aim.alpha, max_items, max_points, guarantee=aim.guarantee)
    model.set_params(items=item or None, required=require, barred=bar, signs=signs)
    model.set_params(prevalence=prevalence, delta=delta, random_state=seed)
    data, notes, _ = select(table, classes, selection)
    run_points(data, notes, model, claim(output / f"{stem_of(table.path)}-card.json", overwrite))


@_command("Apply a saved rule to a new file.")
def predict(
    rule: RuleFile,
    table: Any,
    output: Annotated[
        Path | None, _option("FILE", "Where to write.  [default: the screen]")
    ] = None,
    overwrite: Overwrite = False,
    seed: Annotated[
        int | None, _option("N", "Seeds a randomised rule.", min=0, max=2**32 - 1)
    ] = None,
    risk: Annotated[bool, _flag("--risk", "Add the chance of being positive.")] = False,
    prevalence: Annotated[Rate, _option("SHARE", "Add it, at this share of positives.")] = None,
    reasons: Annotated[int, _option("N", "Add the columns that raise the score most.", min=0)] = 0,
) -> None:
    """Write the file again as CSV, with the columns score, decision and prediction added."""
    with _loading():
        from roc_opt.cli.predict import Extras, run_predict
        from roc_opt.rules.json_format import load_rule

    if output is not None and output.exists() and any(map(output.samefile, (rule, table.path))):
        raise typer.BadParameter("it would replace one of the inputs.", param_hint="--output")
    run_predict(load_rule(rule), table, output, overwrite, seed, Extras(risk, prevalence, reasons))


@_command("Measure a saved rule on a new file with labels.")
def evaluate(rule: RuleFile, table: Any, classes: Classes) -> None:
    """Print the rule's rates on these rows, and say if they clearly break its bounds."""
    from roc_opt.cli.validate import labelled_rows
    from roc_opt.inference.cases import Cases
    from roc_opt.rules.json_format import load_rule

    data, _, notes = labelled_rows([own := load_rule(rule)], table, classes, {})
    if shortage := Cases.of(data).shortage:
        notes.append(f"There are no intervals, and no check of the rule's bounds: {shortage}.")
    typer.echo("\n\n".join([*notes, repr(own), repr(own.evaluate_dataset(data))]))


@_command("Report on a saved rule, or a published cut, in a new file.")
def validate(
    rules: Annotated[
        list[Path] | None, typer.Argument(metavar="[RULE [OTHER]]", help="Saved rules.")
    ] = None,
    *,
    table: Any,
    sides: dict[str, Any],
    label: Annotated[Text, _option("COLUMN", "The classes. Without it, only drift.")] = None,
    positive: Annotated[Names, _option("A,B", "The positive labels, if not the rule's.")] = None,
    negative: Annotated[Names, _option("A,B", "The negative ones. With both, others go.")] = None,
    groups: Annotated[Text, _option("COLUMN", "Marks the rows of one person, say.")] = None,
    marker: Annotated[Text, _option("COLUMN", "With --cut: a published rule.")] = None,
    cut: Annotated[Rate, _option("VALUE", "Positive above this.")] = None,
    below: Annotated[bool, _flag("--below", "Positive below the cut instead.")] = False,
    prevalence: Prevalence = None,
    output: Output = OUTPUT,
    overwrite: Overwrite = False,
) -> None:
    """Measure a rule's accuracy, limits, risks and drift, compare it with another, and report."""
    from roc_opt.cli.paths import stem_of
    from roc_opt.cli.reports import claim_report, write_report
    from roc_opt.cli.validate import labelled_rows, unlabelled_rows
    from roc_opt.data.arguments import refuse_unused
    from roc_opt.rules.json_format import load_rule
    from roc_opt.studies.validation import drift_alone, published_cut, validate_dataset

    loaded = [load_rule(each) for each in rules or ()]
    refuse_unused("without --cut", **{"--below": below and cut is None})
    if marker is not None and cut is not None:
        own = published_cut(marker, cut, "lower" if below else "higher")
        loaded.append(replace(own, labels=loaded[0].labels) if loaded else own)
    if (marker is None) != (cut is None) or not 1 <= len(loaded) <= 1 + bool(label):
        raise typer.BadParameter(
            "give a RULE, or --marker and --cut. With --label, two can be compared."
        )
    page = claim_report(output / f"{stem_of(table.path)}-validation.html", overwrite)
    if label is None:
        given = sides | {"--prevalence": prevalence, "--groups": groups}
        given |= {"--positive": positive, "--negative": negative}
        refuse_unused("without --label", **{name: bool(each) for name, each in given.items()})
        found = drift_alone(loaded[0], unlabelled_rows(loaded[0], table))
    else:
        classes = Classes(label, positive, negative, None, groups)
        data, tables, notes = labelled_rows(loaded, table, classes, sides)
        against = (loaded[1], tables[1]) if loaded[1:] else None
        found = replace(validate_dataset(loaded[0], data, prevalence, against), notes=notes)
    typer.echo(repr(found))
    write_report(found, page, f"Validation on {stem_of(table.path)}")


@_command("Set a saved rule's cut again, on a new file with labels.")
def recut(
    rule: RuleFile,
    table: Any,
    classes: Classes,
    sides: dict[str, Any],
    output: Annotated[Path, _option("FILE", "Where to write the new rule.")],
    alpha: Annotated[Rate, _option("RATE", "The limit.  [default: the rule's own]")] = None,
    delta: Annotated[Rate, _option("CHANCE", "Guarantee it, but for this chance.")] = None,
    overwrite: Overwrite = False,
) -> None:
    """Keep the score, and take its cut, risks and summaries from these rows.

    With --segments, the limit holds in each.
    """
    from roc_opt.cli.paths import claim
    from roc_opt.cli.validate import labelled_rows
    from roc_opt.rules import recut as cutting
    from roc_opt.rules.json_format import load_rule

    path, old = claim(output, overwrite), load_rule(rule)
    data, _, notes = labelled_rows([old], table, classes, sides)
    (new := cutting.recut(old, data, alpha, delta, None)).save(path)
    typer.echo("\n\n".join([*notes, repr(new), f"The new rule: {path}"]))


@app.command()
def solvers() -> None:
    """List the backends, and how to install the missing ones."""
    from roc_opt.cli.solvers import list_solvers

    list_solvers()
