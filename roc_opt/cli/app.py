"""The commands and their options. Each imports its work late, so that --help is instant."""

import gc
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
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
    """A parameter `table`, `classes` or `selection` stands for the options that make it."""

    def register(command: Callable[..., None]) -> Any:
        makers: dict[str, Any] = {"table": _table, "classes": Classes, "selection": Selection}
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
    from roc_opt.cli.study import claim_files, write_study
    from roc_opt.studies.aim import Aim
    from roc_opt.studies.run import study_dataset

    aim = Aim.read(specificity, sensitivity, prefix="--")
    data, notes, times = select(table, classes, selection, time)
    files = claim_files(table.path, output, overwrite)
    typer.echo("\n".join(notes))
    found = study_dataset(
        data, notes, aim, prevalence, times, repeats, None, seed, True, min_ppv, min_npv
    )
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
    from roc_opt.cli.evaluate import run_evaluate
    from roc_opt.rules.json_format import load_rule

    run_evaluate(load_rule(rule), table, classes)


@app.command()
def solvers() -> None:
    """List the backends, and how to install the missing ones."""
    from roc_opt.cli.solvers import list_solvers

    list_solvers()
