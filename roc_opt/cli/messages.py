"""The library's errors in the terms of the command line."""

from roc_opt import errors

# The first class that fits gives the advice.
ADVICE: dict[type[Exception], str] = {
    errors.DecimalCommaError: "Or pass --decimal , (and --thousands . if points mark thousands).",
    errors.TextInNumbersError: (
        "Options: --missing TEXT with --drop-incomplete; --decimal CHAR or --thousands CHAR; "
        "--categorical COLUMN; --drop COLUMN."
    ),
    errors.UnusableColumnError: "Leave it out with --drop COLUMN.",
    errors.TooLargeError: "Use fewer columns, with --columns or --drop.",
    errors.SolverError: "`roc-opt solvers` lists the names that --solver takes.",
}
ADVICE_ON_NEW_ROWS: dict[type[Exception], str] = {
    errors.DecimalCommaError: ADVICE[errors.DecimalCommaError],
    errors.TextInNumbersError: "Options: --missing TEXT; --decimal CHAR or --thousands CHAR.",
}

WORDS = {
    "Only binary classification is supported. ": "",
    "pos_label=": "--positive ",
    "with pos_label": "with --positive",
    'convert the column with astype("category")': "name the column in --categorical",
}


def explain(error: Exception, fits: bool) -> str:
    """The cause on one line, and on another the option that mends it."""
    if isinstance(error, OSError) and error.filename:
        return f"{error.strerror}: {str(error.filename)!r}."
    message = str(error)
    for python, shell in WORDS.items():
        message = message.replace(python, shell)
    known = ADVICE if fits else ADVICE_ON_NEW_ROWS
    advice = [text for kind, text in known.items() if isinstance(error, kind)]
    return "\n".join([message, *advice[:1]])
