"""A delimited file as a table of text, with its header and its line numbers."""

import csv
from collections import Counter
from difflib import get_close_matches
from pathlib import Path

import numpy as np
import pandas as pd

from roc_opt.data.cells import listed, shown
from roc_opt.errors import InputError

UNNAMED = "Unnamed: "
LAYOUT_ADVICE = (
    "If a title or an empty line is above the header, pass --skip-rows N; if the fields are split "
    "wrongly, pass --separator CHAR."
)


def read_cells(file: Path, separator: str | None, encoding: str, skip_rows: int) -> pd.DataFrame:
    """The cells with no outer spaces; NaN stands for a field that its line lacks."""
    separator = "\t" if separator in ("tab", r"\t") else separator
    if separator is not None and len(separator) != 1:
        raise InputError(f'--separator takes one character or "tab", not {separator!r}.')
    try:
        # As text and with no header, or pandas would rename repeated names, take an extra field
        # for an index, and turn the categories "NA" and "None" into missing values.
        cells = pd.read_csv(
            file,
            sep=separator,
            engine="python",
            encoding=encoding,
            skiprows=skip_rows,
            header=None,
            dtype=object,
            na_filter=False,
            skipinitialspace=True,
            skip_blank_lines=False,
        )
    except UnicodeError:
        raise InputError(
            f"{file.name} is not {encoding.removesuffix('-sig')} text.\nName its encoding, such as "
            "--encoding cp1252 or --encoding utf-16. Save a spreadsheet as CSV first."
        ) from None
    except LookupError:
        raise InputError(f"Unknown --encoding {encoding!r}; try utf-8, cp1252 or utf-16.") from None
    except (csv.Error, ValueError) as error:
        cause = str(error).strip().splitlines()[0].rstrip(".")
        raise InputError(
            f"{file.name} is not a table with one field for each name of a header: {cause}.\n"
            f"{LAYOUT_ADVICE}"
        ) from None
    except FileNotFoundError:
        raise
    except Exception as error:  # Each kind of archive has errors of its own.
        raise InputError(f"{file} cannot be read: {error}") from None
    cells.index = pd.Index(np.arange(len(cells)) + skip_rows + 1, name="line")
    cells = cells.map(str.strip, na_action="ignore")
    filled = cells.notna() & (cells != "")
    cells = cells.loc[filled.any(axis=1), filled.any(axis=0)]
    if len(cells) < 2:
        raise InputError(f"{file.name} has no rows below a header.")
    return _named(cells.iloc[1:], [str(name) for name in cells.iloc[0]])


def _named(cells: pd.DataFrame, header: list[str]) -> pd.DataFrame:
    """A column with no name is called after its position, so that options can refer to it."""
    cells.columns = pd.Index(
        [name or f"{UNNAMED}{j}" for j, name in zip(cells.columns, header, strict=True)]
    )
    if repeated := [name for name, count in Counter(cells.columns).items() if count > 1]:
        raise InputError(
            f"Line {cells.index[0] - 1} should give each column its own name, but repeats "
            f"{listed(repeated)}.\nRename the repeats, or add a header if there is none. "
            f"{LAYOUT_ADVICE}"
        )
    return cells


def find_columns(cells: pd.DataFrame, option: str, values: list[str] | None) -> list[str]:
    """The columns that an option names, whether it is repeated or lists them with commas."""
    header = list(cells.columns)
    names = [
        name.strip()
        for value in values or []
        for name in ([value] if value.strip() in header else value.split(","))
    ]
    return [find_column(cells, option, name) for name in names]


def find_column(cells: pd.DataFrame, option: str, name: str) -> str:
    """The column of that name; case counts only if it tells two columns apart."""
    header = list(cells.columns)
    if name in header:
        return name
    alike = [each for each in header if each.casefold() == name.strip().casefold()]
    if len(alike) == 1:
        return alike[0]
    near = get_close_matches(name, header, n=1)
    advice = f"Did you mean {shown(near[0])}?" if near else LAYOUT_ADVICE
    raise InputError(
        f"{option} names {shown(name)}, but the header has only {listed(header)}.\n{advice}"
    )
