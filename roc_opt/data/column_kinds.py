"""Whether a training column is numbers, categories, or neither: dates or identifiers, say."""

import numpy as np
import pandas as pd

from roc_opt.arrays import Bools, Indices
from roc_opt.data import identifiers, patterns
from roc_opt.data.cells import CURRENCIES, TRUTH, folded, listed, shown, to_number
from roc_opt.data.columns import Column
from roc_opt.errors import IdentifierError, TextInNumbersError

_DECLARE = 'If they really are categories, convert the column with astype("category").'


def holds_categories(column: Column) -> bool:
    """Whether a training column is categories rather than numbers; refuse it if neither."""
    if isinstance(column.entries.dtype, pd.CategoricalDtype):
        return True
    if column.entries.dtype.kind in "biuf":
        return False
    if column.floats is not None:
        first = column.entries.head(identifiers.PROBE_ROWS).tolist()
        first_texts = (str(entry).strip() for entry in first)
        if patterns.matches(patterns.ZERO_PADDED, first_texts).any():
            _refuse_text_identifiers(column, column.codes)
        return False
    texts = [folded(value) for value in column.values]
    if not np.isnan(column.parsed).any():
        _refuse_slips(column, texts)
        return set(texts) <= TRUTH.keys() or _holds_bands(column, texts)
    is_date = patterns.matches(patterns.DATE, texts)
    if _is_mostly(column, is_date):
        raise column.dates_error(column.values[is_date.argmax()])
    if _is_mostly(column, _looks_numeric(column, texts)):
        raise column.text_error(f" {_DECLARE}")
    _refuse_text_identifiers(column, pd.factorize(np.array(texts, object))[0][column.codes])
    return True


def refuse_row_numbers(column: Column) -> None:
    """Refuse a column of numbers that identifies the rows.

    Floats need such a name, or a blank, for which pandas turns whole numbers into floats.
    """
    name, dtype = column.entries.name, column.entries.dtype
    measured = dtype.kind in "bf" and not (
        column.blank.any() or identifiers.has_identifier_name(name)
    )
    if measured or isinstance(dtype, pd.Float64Dtype):
        return
    if identifiers.numbers_identify(name, column.present.numbers()):
        raise _identifier_error(
            column.present,
            'If it really is a measurement, convert the column with astype("Float64").',
        )


def _refuse_slips(column: Column, texts: list[str]) -> None:
    """Each cell is a number, but they cannot all be one measurement."""
    if len(signs := sorted(set(CURRENCIES).intersection("".join(texts)))) > 1:
        raise TextInNumbersError(f"{column.title} mixes the currencies {listed(signs)}; use one.")
    is_truth = np.isin(texts, list(TRUTH))
    if is_truth.any() and not np.isin(column.parsed, (0, 1)).all():
        raise TextInNumbersError(
            f"{column.title} holds {shown(column.values[is_truth.argmax()])} among measurements. "
            "Replace it with a number, or make it blank."
        )


def _holds_bands(column: Column, texts: list[str]) -> bool:
    """Whether "<25" and the like name ranges: no number is plain, or one has both sides."""
    sides = [
        set(column.parsed[[text.startswith(marks) for text in texts]].tolist())
        for marks in (("<", "≤"), (">", "≥"))
    ]
    return bool(column.at_limit.all() or sides[0] & sides[1])


def _looks_numeric(column: Column, texts: list[str]) -> Bools:
    """Which distinct values a person would read as numbers."""
    is_number = ~np.isnan([to_number(value) for value in column.values])
    looks_numeric = is_number | patterns.matches(patterns.FORMATTED_NUMBER, texts)
    # "<25" is a band among other bands, but a detection limit among numbers.
    if looks_numeric.any():
        looks_numeric |= patterns.matches(patterns.CENSORED_NUMBER, texts)
    # "36 months" and "60 months" are categories, but many different amounts are measurements.
    has_unit = patterns.matches(patterns.NUMBER_WITH_UNIT, texts)
    return looks_numeric | has_unit if has_unit.sum() >= 10 else looks_numeric


def _is_mostly(column: Column, chosen: Bools) -> bool:
    """Whether the chosen distinct values are half of the rows, or most of the values."""
    return bool(chosen.mean() > 0.5 or chosen[column.codes].mean() >= 0.5)


def _refuse_text_identifiers(column: Column, codes: Indices) -> None:
    if identifiers.texts_identify(column.entries.name, np.bincount(codes)):
        raise _identifier_error(column, _DECLARE)


def _identifier_error(column: Column, advice: str) -> IdentifierError:
    return IdentifierError(
        f"{column.title} looks like identifiers or free text: {len(column.values):,} different "
        f"values in {len(column.entries):,} rows, such as {shown(column.values[0])}. Drop it. "
        f"{advice}"
    )
