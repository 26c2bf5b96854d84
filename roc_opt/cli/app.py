"""The commands and their options. Each imports its work late, so that --help is instant."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager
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


def _option(metavar: str, text: str, *names: str) -> Any:
    return typer.Option(*names, metavar=metavar, help=text)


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
File = Annotated[
    Path, typer.Argument(metavar="FILE", help="A text, Excel, Parquet, SPSS, Stata or SAS file.")
]
RuleFile = Annotated[Path, typer.Argument(metavar="RULE", help="A saved rule, a JSON file.")]
LabelColumn = Annotated[str, _option("COLUMN", "The column that holds the classes.")]
Positive = Annotated[Names, _option("A,B", "The positive labels, unless it is 1, yes, Y or true.")]
Negative = Annotated[
    Names, _option("A,B", "The negative labels. With both options, other rows are left out.")
]
Sheet = Annotated[
    str | None, _option("NAME", "A workbook's sheet.  [default: the first that fits]")
]
Missing = Annotated[
    Names, _option("TEXT", "A cell that means blank; COLUMN=TEXT for one column. May be repeated.")
]
Separator = Annotated[
    str | None, _option("CHAR", 'Between fields; "tab" for a tab.  [default: as in the header]')
]
Decimal = Annotated[str | None, _option("CHAR", "The decimal mark.  [default: .]")]
Thousands = Annotated[str | None, _option("CHAR", "The thousands separator, if any.")]
Encoding = Annotated[str, _option("NAME", "Such as cp1252 or utf-16.")]
SkipRows = Annotated[
    int, typer.Option(metavar="N", min=0, help="The number of lines above the header.")
]
Transpose = Annotated[bool, typer.Option("--transpose", help="Each sample is a column.")]
LabelsFrom = Annotated[Path | None, _option("FILE", "Holds the labels, beside an identifier.")]
Columns = Annotated[Names, _option("A,B", "Use only these columns.")]
Drop = Annotated[Names, _option("A,B", "Leave these columns out.")]
Categorical = Annotated[Names, _option("A,B", "Read these columns as categories.")]
DropIncomplete = Annotated[
    bool, typer.Option("--drop-incomplete", help="Leave out rows with a missing value.")
]
Prevalence = Annotated[
    float | None, _option("SHARE", "Of positives where it will be used; adds PPV and NPV.")
]
Groups = Annotated[
    str | None, _option("COLUMN", "Marks the rows that belong together, such as a patient's.")
]
FitSeed = Annotated[
    int, typer.Option(metavar="N", min=0, max=2**32 - 1, help="Seeds the fit and the folds.")
]


def _way_in(options: dict[str, Any]) -> tuple[Any, Any]:
    """The layout and the notation that a command's options state."""
    from roc_opt.cli.notation import Notation
    from roc_opt.cli.sheets import Layout

    marks = (options[name] for name in ("decimal", "thousands", "missing"))
    return _of(Layout, options), Notation.read(*marks)


def _selected(options: dict[str, Any]) -> Any:
    """The rows of a command that fits, notes on them, and any times."""
    from roc_opt.cli.classes import Classes
    from roc_opt.cli.columns import Selection, select

    layout, notation = _way_in(options)
    selection = _of(Selection, options | {"classes": _of(Classes, options)})
    return select(options["file"], layout, selection, notation)


def _of(kind: Any, options: dict[str, Any]) -> Any:
    return kind(**{name: options[name] for name in kind.__annotations__ if name in options})


@app.command(short_help="Compare markers and rules, recommend one, and write a report.")
def study(
    file: File,
    label: LabelColumn,
    specificity: Annotated[
        float | None, _option("RATE", "Seek the most sensitivity at this, such as 0.95.")
    ] = None,
    sensitivity: Annotated[
        float | None, _option("RATE", "Or seek the most specificity at this.")
    ] = None,
    positive: Positive = None,
    negative: Negative = None,
    prevalence: Prevalence = None,
    min_ppv: Annotated[
        float | None, _option("SHARE", "The PPV that ends the grey zone.  [default: odds * 10]")
    ] = None,
    min_npv: Annotated[
        float | None, _option("SHARE", "The NPV that ends the grey zone.  [default: odds / 10]")
    ] = None,
    groups: Groups = None,
    time: Annotated[
        str | None, _option("COLUMN", "Test only on rows that are later than the training rows.")
    ] = None,
    repeats: Annotated[
        int | None,
        typer.Option(metavar="N", min=1, help="Of the folds.  [default: 1 to 5, by size]"),
    ] = None,
    columns: Columns = None,
    drop: Drop = None,
    categorical: Categorical = None,
    drop_incomplete: DropIncomplete = False,
    missing: Missing = None,
    seed: FitSeed = 0,
    separator: Separator = None,
    decimal: Decimal = None,
    thousands: Thousands = None,
    encoding: Encoding = "utf-8-sig",
    skip_rows: SkipRows = 0,
    sheet: Sheet = None,
    transpose: Transpose = False,
    labels_from: LabelsFrom = None,
    output: Output = OUTPUT,
    overwrite: Overwrite = False,
) -> None:
    """Compare each marker and six kinds of rule by cross-validation; save a report and a rule."""
    from roc_opt.cli.study import StudyFiles
    from roc_opt.studies.aim import Aim
    from roc_opt.studies.run import study_dataset

    aim = Aim.read(specificity, sensitivity, prefix="--")
    data, notes, times = _selected(locals())
    files = StudyFiles.claim(file, output, overwrite)
    typer.echo("\n".join(notes))
    found = study_dataset(
        data, notes, aim, prevalence, times, repeats, None, seed, True, min_ppv, min_npv
    )
    typer.echo("\n".join([*found.notes[len(notes) :], "", repr(found)]))
    files.write(found)


@app.command()
def demo(output: Output = OUTPUT, overwrite: Overwrite = False) -> None:
    """Compare the three methods on two built-in examples."""
    from roc_opt.cli.demo import run_demo

    run_demo(output, overwrite)


@app.command(short_help="Fit, test and save rules for your own table.")
def curve(
    file: File,
    label: LabelColumn,
    positive: Positive = None,
    negative: Negative = None,
    groups: Groups = None,
    columns: Columns = None,
    drop: Drop = None,
    categorical: Categorical = None,
    drop_incomplete: DropIncomplete = False,
    missing: Missing = None,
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
    seed: Annotated[
        int, typer.Option(metavar="N", min=0, max=2**32 - 1, help="Seeds the split and the folds.")
    ] = 0,
    separator: Separator = None,
    decimal: Decimal = None,
    thousands: Thousands = None,
    encoding: Encoding = "utf-8-sig",
    skip_rows: SkipRows = 0,
    sheet: Sheet = None,
    transpose: Transpose = False,
    labels_from: LabelsFrom = None,
    output: Output = OUTPUT,
    overwrite: Overwrite = False,
) -> None:
    """Fit rules to your own table, test them on held-out rows, and save them with their plot."""
    from roc_opt.cli.curve import CurveOptions, Outputs, run_curve

    options = CurveOptions.read(methods, alphas, test_share, solver, seed, kernel)
    data, notes, _ = _selected(locals())
    run_curve(data, notes, options, Outputs.claim(file, output, options.printed_alphas, overwrite))


@app.command(short_help="Fit a point score: a few items, whole points and a cut.")
def points(
    file: File,
    label: LabelColumn,
    positive: Positive = None,
    negative: Negative = None,
    specificity: Annotated[
        float | None, _option("RATE", "Seek the most sensitivity at this.  [default: 0.9]")
    ] = None,
    sensitivity: Annotated[
        float | None, _option("RATE", "Or seek the most specificity at this.")
    ] = None,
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
        float | None, _option("CHANCE", "Guarantee the stated rate, but for this chance.")
    ] = None,
    groups: Groups = None,
    columns: Columns = None,
    drop: Drop = None,
    categorical: Categorical = None,
    drop_incomplete: DropIncomplete = False,
    missing: Missing = None,
    seed: FitSeed = 0,
    separator: Separator = None,
    decimal: Decimal = None,
    thousands: Thousands = None,
    encoding: Encoding = "utf-8-sig",
    skip_rows: SkipRows = 0,
    sheet: Sheet = None,
    transpose: Transpose = False,
    labels_from: LabelsFrom = None,
    output: Output = OUTPUT,
    overwrite: Overwrite = False,
) -> None:
    """Fit a point score to your table, print its card and cross-validated rates, and save it."""
    from roc_opt.cli.paths import claim, stem_of
    from roc_opt.cli.points import CardOptions, run_points

    limits = max_items, max_points, item, require, bar, raises, lowers
    model = CardOptions(specificity, sensitivity, *limits, prevalence, delta, seed).estimator()
    data, notes, _ = _selected(locals())
    run_points(data, notes, model, claim(output / f"{stem_of(file)}-card.json", overwrite))


@app.command(short_help="Apply a saved rule to a new file.")
def predict(
    rule: RuleFile,
    file: File,
    output: Annotated[
        Path | None, _option("FILE", "Where to write.  [default: the screen]")
    ] = None,
    overwrite: Overwrite = False,
    seed: Annotated[
        int | None, typer.Option(metavar="N", min=0, max=2**32 - 1, help="Seeds a randomised rule.")
    ] = None,
    missing: Missing = None,
    separator: Separator = None,
    decimal: Decimal = None,
    thousands: Thousands = None,
    encoding: Encoding = "utf-8-sig",
    skip_rows: SkipRows = 0,
    sheet: Sheet = None,
    transpose: Transpose = False,
) -> None:
    """Write the file again as CSV, with the columns score, decision and prediction added."""
    with _loading():
        from roc_opt.cli.predict import run_predict
        from roc_opt.rules.json_format import load_rule

    if output is not None and output.exists() and any(map(output.samefile, (rule, file))):
        raise typer.BadParameter("it would replace one of the inputs.", param_hint="--output")
    run_predict(load_rule(rule), file, *_way_in(locals()), output, overwrite, seed)


@app.command(short_help="Measure a saved rule on a new file with labels.")
def evaluate(
    rule: RuleFile,
    file: File,
    label: LabelColumn,
    positive: Positive = None,
    negative: Negative = None,
    groups: Groups = None,
    missing: Missing = None,
    separator: Separator = None,
    decimal: Decimal = None,
    thousands: Thousands = None,
    encoding: Encoding = "utf-8-sig",
    skip_rows: SkipRows = 0,
    sheet: Sheet = None,
    transpose: Transpose = False,
    labels_from: LabelsFrom = None,
) -> None:
    """Print the rule's rates on these rows, and say if they clearly break its bounds."""
    from roc_opt.cli.classes import Classes
    from roc_opt.cli.evaluate import run_evaluate
    from roc_opt.rules.json_format import load_rule

    classes = Classes(label, positive, negative)
    run_evaluate(load_rule(rule), file, *_way_in(locals()), classes, groups)


@app.command()
def solvers() -> None:
    """List the backends, and how to install the missing ones."""
    from roc_opt.cli.solvers import list_solvers

    list_solvers()
