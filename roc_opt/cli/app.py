"""The commands and their options. Each imports its work late, so that --help is instant."""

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


Output = Annotated[Path, _option("FOLDER", "Where to write.")]
Overwrite = Annotated[bool, typer.Option("--overwrite", help="Replace earlier output.")]
Names = list[str] | None


@app.command()
def demo(output: Output = OUTPUT, overwrite: Overwrite = False) -> None:
    """Compare the three methods on two built-in examples."""
    from roc_opt.cli.demo import run_demo

    run_demo(output, overwrite)


@app.command(short_help="Fit, test and save rules for your own CSV file.")
def curve(
    file: Annotated[
        Path, typer.Argument(metavar="FILE", help="A CSV or TSV file with a header; may be .gz.")
    ],
    label: Annotated[str, _option("COLUMN", "The column that holds the two classes.")],
    positive: Annotated[
        str | None, _option("VALUE", "The positive label, unless it is 1, yes or true.")
    ] = None,
    columns: Annotated[Names, _option("A,B", "Use only these columns.")] = None,
    drop: Annotated[Names, _option("A,B", "Leave these columns out.")] = None,
    categorical: Annotated[Names, _option("A,B", "Read these columns as categories.")] = None,
    drop_incomplete: Annotated[
        bool, typer.Option("--drop-incomplete", help="Leave out rows with a missing value.")
    ] = False,
    missing: Annotated[
        Names, _option("TEXT", 'A cell that means "missing", such as "?". May be repeated.')
    ] = None,
    methods: Annotated[
        Names,
        _option("A,B", "Any of constrained, cutoff and weighted.  [default: constrained,cutoff]"),
    ] = None,
    alphas: Annotated[
        Names, _option("A,B", "False-positive rates, such as 0.01,0.05.  [default: 25 from 0 to 1]")
    ] = None,
    test_share: Annotated[float, _option("SHARE", "The share of the rows to hold out.")] = 0.3,
    solver: Annotated[str, _option("NAME", "A name from `roc-opt solvers`.")] = "auto",
    seed: Annotated[
        int, typer.Option(metavar="N", min=0, max=2**32 - 1, help="Seeds the split and the folds.")
    ] = 0,
    separator: Annotated[
        str | None, _option("CHAR", 'Between fields; "tab" for a tab.  [default: as in the header]')
    ] = None,
    decimal: Annotated[str | None, _option("CHAR", "The decimal mark.  [default: .]")] = None,
    thousands: Annotated[str | None, _option("CHAR", "The thousands separator, if any.")] = None,
    encoding: Annotated[str, _option("NAME", "Such as cp1252 or utf-16.")] = "utf-8-sig",
    skip_rows: Annotated[
        int, typer.Option(metavar="N", min=0, help="The number of lines above the header.")
    ] = 0,
    output: Output = OUTPUT,
    overwrite: Overwrite = False,
) -> None:
    """Fit rules to your own table, test them on held-out rows, and save them with their plot."""
    from roc_opt.cli.columns import Selection, select
    from roc_opt.cli.curve import Study, run_curve
    from roc_opt.cli.notation import Notation
    from roc_opt.cli.output import claim_outputs
    from roc_opt.cli.reading import read_cells

    study = Study.read(methods, alphas, test_share, solver, seed)
    notation = Notation.read(decimal, thousands, missing)
    cells = read_cells(file, separator, encoding, skip_rows)
    selection = Selection(label, positive, columns, drop, categorical, drop_incomplete)
    data = select(cells, selection, notation)
    run_curve(data, study, *claim_outputs(file, output, overwrite))


@app.command()
def solvers() -> None:
    """List the backends, and how to install the missing ones."""
    from roc_opt.cli.solvers import list_solvers

    list_solvers()
