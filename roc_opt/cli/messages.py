"""The library's errors in the terms of the command line."""

from roc_opt import errors

# The first class that fits gives the advice.
ADVICE: dict[type[Exception], str] = {
    errors.TooLargeError: "Use fewer columns, with --columns or --drop.",
    errors.SolverError: "`roc-opt solvers` lists the names that --solver takes.",
}


def explain(error: Exception, fits: bool) -> str:
    """The cause on one line, and on another the option that mends it."""
    if isinstance(error, OSError) and error.filename:
        return f"{error.strerror}: {str(error.filename)!r}."
    advice = [text for kind, text in ADVICE.items() if fits and isinstance(error, kind)]
    return "\n".join([str(error), *advice[:1]])
