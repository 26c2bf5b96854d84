"""The ``roc-opt`` command."""

import io
import sys

import typer

from roc_opt.cli.app import app
from roc_opt.errors import RocOptError, SolverError, TooLargeError

# Click's UsageError, which Typer does not export.
_USAGE_ERROR = typer.BadParameter.__mro__[1]
ADVICE: dict[type[Exception], str] = {
    TooLargeError: "Use fewer columns, with --columns or --drop.",
    SolverError: "`roc-opt solvers` lists the names that --solver takes.",
}


def main(arguments: list[str] | None = None) -> int:
    """Run a command and return its exit status; a user's mistake ends in a line or two."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    arguments = sys.argv[1:] if arguments is None else arguments
    try:
        return int(app(arguments or ["--help"], "roc-opt", standalone_mode=False) or 0)
    except (RocOptError, OSError) as error:
        fits = arguments[:1] not in (["predict"], ["evaluate"])
        lines = [str(error), *(text for k, text in ADVICE.items() if fits and isinstance(error, k))]
        if isinstance(error, OSError) and error.filename:
            lines = [f"{error.strerror}: {str(error.filename)!r}."]
        typer.echo("Error: " + "\n".join(lines), err=True)
        return 1
    except _USAGE_ERROR as error:  # type: ignore[misc]
        typer.echo(f"Error: {error.format_message()}\nAdd --help to see the options.", err=True)
        return 2
