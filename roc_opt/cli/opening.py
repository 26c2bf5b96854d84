"""From a file of any format to its sheet."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from roc_opt.cli.delimited import Delimited
from roc_opt.cli.framing import Reader, framed, named
from roc_opt.cli.notation import Notation
from roc_opt.cli.sheets import UTF_8, Block, Sheet, Texts, may_hold
from roc_opt.data.arguments import refuse_unused
from roc_opt.data.cells import spelling
from roc_opt.errors import InputError

WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
PARQUET = (".parquet", ".pq")
STATISTICAL = {".sav": "sav", ".zsav": "sav", ".por": "por", ".dta": "dta"}
STATISTICAL |= {".sas7bdat": "sas7bdat", ".xpt": "xport"}
SAMPLE = "sample"
SPELT_BY_ARROW = ("integer", "floating", "boolean", "string", "large_string", "date", "timestamp")


@dataclass(frozen=True)
class TableFile:
    """A file, and what the options say of how it is written."""

    path: Path
    notation: Notation = field(default_factory=Notation)
    separator: str | None = None
    encoding: str = UTF_8
    skip_rows: int = 0
    sheet: str | None = None
    transpose: bool = False

    def open(self, reader: Reader) -> Sheet:
        try:
            if self.transpose:
                return _transposed(self._as_stored(Reader([], reader.findings, True)), reader)
            return self._as_stored(reader)
        except UnicodeError:
            raise InputError(
                f"{self.path.name} is not {self.encoding.removesuffix('-sig')} text.\nName its "
                "encoding, such as --encoding cp1252 or --encoding utf-16."
            ) from None
        except (FileNotFoundError, InputError):
            raise
        except Exception as error:  # Each format has errors of its own.
            if type(error) is LookupError:
                raise InputError(f"Unknown --encoding {self.encoding!r}; try cp1252.") from None
            raise InputError(f"{self.path} cannot be read: {error}") from None

    def _as_stored(self, reader: Reader) -> Sheet:
        file, suffix, decimal = self.path, self.path.suffix.lower(), self.notation.decimal
        encoding = None if self.encoding == UTF_8 else self.encoding
        given = {"--separator": bool(self.separator)}
        given["--encoding"] = bool(encoding) and suffix not in STATISTICAL
        if suffix in WORKBOOKS:
            from roc_opt.cli.workbooks import read_workbook

            refuse_unused("on a workbook", **given)
            return read_workbook(file, self.sheet, self.skip_rows, decimal, reader)
        refuse_unused("on a file that is no workbook", **{"--sheet": self.sheet is not None})
        if suffix not in (*PARQUET, *STATISTICAL):
            grid = Delimited(file, self.separator, self.encoding, self.skip_rows)
            commas = grid.may_hold_commas
            return replace(framed(file.name, grid, reader), may_hold_commas=commas)
        given |= {"--skip-rows": self.skip_rows > 0, "--decimal": decimal != "."}
        refuse_unused(f"on a {suffix} file", **given)
        return _parquet(file, reader) if suffix in PARQUET else _statistical(file, encoding, reader)


def _parquet(file: Path, reader: Reader) -> Sheet:
    from pyarrow.parquet import ParquetFile

    fields = list((stored := ParquetFile(file, buffer_size=2**20, pre_buffer=False)).schema_arrow)
    titles = ["" if each.name.startswith("__index_level_") else each.name for each in fields]
    places = named("The file", dict(enumerate(titles)), reader)

    def blocks() -> Iterator[Block]:
        line = 1
        for batch in stored.iter_batches():
            cells = {name: _texts(batch.column(j)) for name, j in places.items()}
            yield Block(np.arange(line, line := line + len(batch)), cells)

    categories = {name for name, j in places.items() if pa.types.is_dictionary(fields[j].type)}
    return Sheet(places, blocks, typed=True, categories=categories)


def _statistical(file: Path, encoding: str | None, reader: Reader) -> Sheet:
    """SPSS, Stata or SAS. The values that it declares missing arrive as blanks."""
    import pyreadstat

    options: dict[str, Any] = {"encoding": encoding} if encoding else {}
    if (catalog := file.with_suffix(".sas7bcat")).exists() and file.suffix == ".sas7bdat":
        options["catalog_file"] = str(catalog)
    table, about = getattr(pyreadstat, f"read_{STATISTICAL[file.suffix.lower()]}")(
        str(file), **options
    )
    types = about.readstat_variable_types
    table = table.astype({n: "float32" for n in table.select_dtypes(float) if types[n] == "float"})
    cells = {name: _texts(pa.array(table[name], from_pandas=True)) for name in table}
    labels = {
        name: {spelling(code): str(label).strip() for code, label in own.items()}
        for name, own in about.variable_value_labels.items()
    }
    # Labels on only some values, such as the ends of a scale, leave it a number.
    categories = {
        name for name in labels if set(cells[name].unique().to_pylist()) <= {*labels[name], ""}
    }
    categories |= {name for name in table if isinstance(table[name].dtype, pd.CategoricalDtype)}
    block = Block(np.arange(len(table)) + 1, cells)
    return Sheet.of(block, typed=True, categories=categories, value_labels=labels)


def _texts(values: Any) -> Texts:
    kind = values.type.value_type if pa.types.is_dictionary(values.type) else values.type
    if isinstance(values, pa.ChunkedArray):
        values = values.combine_chunks()
    if not any(getattr(pa.types, f"is_{each}")(kind) for each in SPELT_BY_ARROW):
        cells = [None if each is None else spelling(each) for each in values.to_pylist()]
        values = pa.array(cells, pa.string())
    texts = pc.utf8_trim_whitespace(values.cast(pa.string())).fill_null("")
    if pa.types.is_float64(kind) and may_hold(texts, "+"):  # It writes long identifiers as 1e+10.
        texts = pa.array([each and spelling(float(each)) for each in texts.to_pylist()])
    return texts


def _transposed(sheet: Sheet, reader: Reader) -> Sheet:
    """The first column names the markers, and each other column is a sample."""
    stored, (first, *samples) = sheet.whole(), sheet.names
    if sheet.short:
        raise InputError(f"{sheet.short_lines()} Mend that.")
    if not samples:
        raise InputError("--transpose needs a column of names, and one for each sample.")
    places = named(
        "The first column", dict(enumerate([SAMPLE, *stored.cells[first].to_pylist()])), reader
    )
    order = np.arange(len(samples) * len(stored)).reshape(len(samples), -1).T.ravel()
    texts = pa.concat_arrays([stored.cells[name] for name in samples]).take(order)
    columns = [
        pa.array(samples),
        *(
            pa.concat_arrays([texts[k : k + len(samples)]])
            for k in range(0, len(texts), len(samples))
        ),
    ]
    block = Block(np.arange(len(samples)) + 2, {name: columns[j] for name, j in places.items()})
    return Sheet.of(block, typed=sheet.typed, may_hold_commas=sheet.may_hold_commas)
