"""Text among a file's numbers, and the narrowest option that mends it."""

from roc_opt.cli.findings import Findings
from roc_opt.cli.notation import looks_numeric
from roc_opt.data import patterns
from roc_opt.data.cells import folded, listed
from roc_opt.data.columns import WRITE_THE_LIMIT, Column

# More different texts than this are a way of writing, and making them blank would lose it.
MOST_STRAYS = 5


def report_strays(column: Column, findings: Findings, fits: bool) -> None:
    """For a column with no blanks in which some entries spell no number."""
    texts = column.not_numbers()
    rows = column.entries.isin(texts).to_numpy()
    fault = f"{column.title} should be numbers but holds {listed(texts)} {column.where(rows)}."
    commas = patterns.matches(patterns.DECIMAL_COMMA, texts)
    plain = column.entries[~rows]
    if commas.all() and patterns.matches(patterns.THOUSANDS_COMMA, texts).all():
        advice = "Say what the comma marks, with --thousands , or --decimal ,"
    elif commas.any() and not plain.str.contains(".", regex=False).any():
        advice = "If the file has decimal commas, pass --decimal , and otherwise mend the cells."
    elif patterns.matches(patterns.UNSTATED_LIMIT, [folded(text) for text in texts]).any():
        advice = WRITE_THE_LIMIT
    elif len(texts) <= MOST_STRAYS and not any(map(looks_numeric, texts)) and len(plain) >= fits:
        options = [w for text in texts for w in ("--missing", f"{column.entries.name}={text}")]
        findings.problem(f"{fault} Mend such cells, or have them read as blank.", *options)
        return
    else:
        advice = "Write them as plain numbers in one unit."
        advice += " If they are codes, name the column in --categorical." * fits
    findings.problem(f"{fault}\n{advice}")
