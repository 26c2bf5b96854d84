"""A file as a table of text, with its header and its line numbers."""

import re
from collections import Counter
from collections.abc import Sequence
from difflib import get_close_matches
from pathlib import Path

import pandas as pd

from roc_opt.cli.findings import Findings
from roc_opt.cli.notation import MISSING_NUMBERS, looks_numeric
from roc_opt.cli.records import FIRST_ROWS, Layout, Records, read_records
from roc_opt.data.cells import folded, is_missing, listed, shown
from roc_opt.errors import InputError

UNNAMED = "Unnamed: "
LAYOUT_ADVICE = (
    "If lines are above the header, pass --skip-rows N; if the fields are split wrongly, pass "
    "--separator CHAR."
)
TOTAL = re.compile(r"((grand )?totals?|sum|average):?")
UNIT = re.compile(r"[(\[].*[)\]]|[^\s/]*[gulm]/[^\s/]*[lgh2]|%|years?|[kmµμnp]?g|[cm]m|mmhg")


def read_cells(
    file: Path, layout: Layout, wanted: Sequence[str], decimal: str, findings: Findings
) -> pd.DataFrame:
    """The cells with no outer spaces; a field that its line lacks is missing.

    ``wanted`` are names that the header should have.
    """
    every = read_records(file, layout, wanted, decimal, findings)
    records = {line: fields for line, fields in every.items() if any(fields)}
    if not records:
        raise InputError(f"{file.name} is empty{' after --skip-rows' * bool(layout.skip_rows)}.")
    _drop_captions(records, wanted, findings)
    header = records.pop(top := next(iter(records)))
    if not records:
        raise InputError(f"{file.name} has no rows below a header.")
    if set(header) <= set(wanted):
        # With no identifier or other column, a row of blanks may well be a case.
        blank = {k: each for k, each in every.items() if k > top and each == [""] * len(header)}
        records = dict(sorted((records | blank).items()))
    if len({len(fields) for fields in records.values()}) == 1:
        # A separator may end every line but the header.
        width = len(header)
        records = {k: each if any(each[width:]) else each[:width] for k, each in records.items()}
    if long := [line for line, fields in records.items() if len(fields) > len(header)]:
        findings.problem(
            f"The header has {len(header)} fields, and there are more at line {listed(long)}.\n"
            f"Put quotes around a cell that holds the separator. {LAYOUT_ADVICE}"
        )
        if len(long) > len(records) / 2:
            findings.stop_if_any()
    rows = {
        line: [*fields, *[None] * (len(header) - len(fields))]
        for line, fields in ({top: header} | records).items()
        if len(fields) <= len(header)
    }
    cells = pd.DataFrame(list(rows.values()), pd.Index(list(rows), name="line"), dtype=object)
    cells = _named(cells.loc[:, (cells.notna() & (cells != "")).any()], wanted, findings)
    if units := _units(cells):
        findings.notes.append(
            f"Line {cells.index[0]} is left out: it holds units, {listed(units)}."
        )
    return cells.iloc[1:] if units else cells


def _drop_captions(records: Records, wanted: Sequence[str], findings: Findings) -> None:
    """Titles above the header, and totals or footnotes below the last row."""
    lines, names = list(records), set(map(folded, wanted))
    filled = [sum(map(bool, records[line])) for line in lines[:FIRST_ROWS]]
    top = next((k for k in range(len(filled)) if names & set(map(folded, records[lines[k]]))), 0)
    # A wanted name may also be a value, below a header that is as full as the rows.
    captions = lines[:top] if 2 * max(filled[:top], default=0) <= filled[top] + 1 else []
    while len(lines) > top + 2 and _is_footer(records[lines[-1]], max(filled)):
        captions.append(lines.pop())
    if captions:
        findings.notes.append(
            f"Left out as titles, totals or footnotes: line {listed(sorted(captions))}."
        )
    for line in captions:
        records.pop(line, None)


def _is_footer(fields: list[str], width: int) -> bool:
    is_sentence = width > 2 and len(fields) == 1 and " " in fields[0]
    return is_sentence or TOTAL.fullmatch(folded(fields[0])) is not None


def _named(cells: pd.DataFrame, wanted: Sequence[str], findings: Findings) -> pd.DataFrame:
    """A column with no name is called after its position, so that options can refer to it."""
    names = [
        re.sub(r"\s*[\r\n]\s*", " ", name) or f"{UNNAMED}{j}" for j, name in cells.iloc[0].items()
    ]
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        findings.problem(
            f"Line {cells.index[0]} should give each column its own name, but repeats "
            f"{listed(repeated)}.\nRename the repeats, or add a header if there is none. "
            f"{LAYOUT_ADVICE}"
        )
        if set(repeated) & set(wanted):
            findings.stop_if_any()
    cells = cells.iloc[1:].set_axis(names, axis=1)
    return cells.loc[:, ~cells.columns.duplicated()]


def _units(cells: pd.DataFrame) -> list[str]:
    """The first row's text above columns of numbers, if that row can be no case."""
    first, below = cells.iloc[0].fillna(""), cells.iloc[1:FIRST_ROWS].fillna("")
    filled = {name: text for name, text in first.items() if not is_missing(text)}
    texts = {name: text for name, text in filled.items() if folded(text) not in MISSING_NUMBERS}
    if any(looks_numeric(text) or (below[name] == text).any() for name, text in texts.items()):
        return []
    units = [text for name, text in texts.items() if below[name].map(looks_numeric).mean() > 0.5]
    sure = len(set(units)) > 1 or any(UNIT.fullmatch(folded(text)) for text in units)
    return units if sure else []


def short_lines(cells: pd.DataFrame) -> str | None:
    if (short := cells.isna().any(axis=1)).any():
        lines = listed(cells.index[short].tolist())
        return f"The header has {cells.shape[1]} fields, and there are fewer at line {lines}."
    return None


def find_columns(
    cells: pd.DataFrame, option: str, values: list[str] | None, findings: Findings
) -> list[str]:
    """The columns that an option names, whether it is repeated or lists them with commas."""
    header = list(cells.columns)
    names = [
        name.strip()
        for value in values or []
        for name in ([value] if folded(value) in map(folded, header) else value.split(","))
    ]
    found = []
    for name in names:
        with findings.noting_errors():
            found.append(find_column(cells, option, name))
    return found


def find_column(cells: pd.DataFrame, option: str, name: str) -> str:
    """The column of that name; case and spacing count only if they tell two columns apart."""
    header = list(cells.columns)
    if name in header:
        return name
    alike = [each for each in header if folded(each) == folded(name)]
    if len(alike) == 1:
        return alike[0]
    near = get_close_matches(name, header, n=1)
    advice = f"Did you mean {shown(near[0])}?" if near else LAYOUT_ADVICE
    raise InputError(
        f"{option} names {shown(name)}, but the header has only {listed(header)}.\n{advice}"
    )
