"""Formats that name their own columns: SPSS, Stata, Parquet, JSON Lines and DataFrames."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING

from omt.errors import OmtError
from omt.files.variables import Variable
from omt.messages import Message, Remedy
from omt.survey.cells import limits
from omt.survey.cells.grid import Grid, Record
from omt.survey.cells.text import read_lines
from omt.survey.cells.tidying import as_text, tidy

if TYPE_CHECKING:
    import pandas as pd
    import pyarrow

FRAME = Path("the DataFrame")  # stands for a file's name in messages
_SPSS_SEGMENT = 255


def _grid(path: Path, kind: str, variables: list[Variable], rows: Iterable[Record]) -> Grid:
    limits.check_columns(path, len(variables))
    grid = Grid(path, kind, chain([(0, [variable.name for variable in variables])], rows))
    grid.variables = variables
    return grid


def _numbered(rows: Iterable[Iterable[object]]) -> Iterator[Record]:
    return ((number, list(map(as_text, row))) for number, row in enumerate(rows, 1))


def _string_pieces(names: Sequence[str], widths: dict[str, int]) -> dict[str, list[str]]:
    """Some writers split a long string into SPSS variables of 255 bytes.

    Each further piece is named after the first five letters of the first, plus a counter.
    """
    pieces: dict[str, list[str]] = {}
    head = ""
    for name in names:
        split = head and widths[pieces[head][-1]] in (255, 256)
        sibling = len(name) == len(head)  # as FRAGE2 is of FRAGE1
        if split and not sibling and re.fullmatch(re.escape(head[:5].upper()) + "[0-9A-Z]", name):
            pieces[head].append(name)
        else:
            head, pieces[name] = name, [name]
    return pieces


def _joined(*parts: object) -> str:
    texts = [as_text(part) for part in parts]
    # Padding was stripped, and with it a space that fell on the border of two pieces.
    return "".join(f"{text} " if len(text.encode()) < _SPSS_SEGMENT else text for text in texts)


def read_statistics_file(path: Path, kind: str, encoding: str | None) -> Grid:
    """`kind` is SPSS or Stata."""
    import pyreadstat

    read = pyreadstat.read_dta if kind == "Stata" else pyreadstat.read_sav
    try:
        _, meta = read(str(path), metadataonly=True, output_format="dict", encoding=encoding)
        limits.check_rows(path, meta.number_rows or 0)
        limits.check_cells(path, (meta.number_rows or 0) * len(meta.column_names))
        most = limits.MAX_CELLS // max(1, len(meta.column_names))  # some files state no count
        data, meta = read(str(path), output_format="dict", encoding=encoding, row_limit=most + 1)
    except (pyreadstat.ReadstatError, UnicodeError) as error:
        if encoding or not re.search("encoding|decode", str(error)):
            raise
        raise OmtError(
            "Some bytes of {path} do not fit the encoding that it states.",
            Remedy("Try --encoding latin1.", "Choose the character set Windows (ANSI) above."),
            path=path,
        ) from error
    pieces = _string_pieces(meta.column_names, meta.variable_storage_width)
    variables = [
        Variable(
            name,
            tidy(meta.column_names_to_labels.get(name) or ""),
            {as_text(v): tidy(t) for v, t in meta.variable_value_labels.get(name, {}).items()},
        )
        for name in pieces
    ]
    columns = [
        map(_joined, *(data[part] for part in parts)) if len(parts) > 1 else data[name]
        for name, parts in pieces.items()
    ]
    grid = _grid(path, kind, variables, _numbered(zip(*columns, strict=True)))
    if split := [name for name, parts in pieces.items() if len(parts) > 1]:
        grid.notes.append(
            Message("Long strings were put together again: {names}.", names=", ".join(split))
        )
    return grid


def _parquet_values(column: "pyarrow.Array") -> list[object]:
    """Equal texts become one object, since a few bytes can stand for any number of them."""
    if not hasattr(column, "dictionary"):
        return column.to_pylist()
    indices = column.indices.to_pylist()
    texts = {i: column.dictionary[i].as_py() for i in set(indices) - {None}}
    return [texts.get(index) for index in indices]


def read_parquet(path: Path) -> Grid:
    from pyarrow import parquet

    metadata = parquet.read_metadata(path)
    limits.check_rows(path, metadata.num_rows)
    limits.check_cells(path, metadata.num_rows * metadata.num_columns)
    groups = map(metadata.row_group, range(metadata.num_row_groups))
    limits.check_unpacked(path, sum(group.total_byte_size for group in groups))
    fields = metadata.schema.to_arrow_schema()
    names = [field.name for field in fields if not field.type.num_fields]
    with parquet.ParquetFile(path, read_dictionary=names) as table:
        batches = table.iter_batches(1024, columns=names)
        rows = (row for b in batches for row in zip(*map(_parquet_values, b.columns), strict=True))
        grid = _grid(path, "Parquet", [Variable(name) for name in names], _numbered(rows))
    if nested := [field.name for field in fields if field.type.num_fields]:
        grid.notes.append(
            Message("Columns of lists or records were not read: {names}.", names=", ".join(nested))
        )
    return grid


def read_json_lines(path: Path, encoding: str | None) -> Grid:
    names: dict[str, None] = {}

    def records() -> Iterator[Record]:
        for number, line in enumerate(read_lines(path, encoding)[0], 1):
            if not line.strip():
                continue
            try:
                content = json.loads(line)
            except (ValueError, RecursionError):
                content = None
            if not isinstance(content, dict):
                raise OmtError(
                    "{path}, row {row:d}: This is not a JSON object.",
                    'Write one a line, such as {{"id": "1", "text": "..."}}.',
                    path=path,
                    row=number,
                )
            names.update(dict.fromkeys(content))
            yield number, [as_text(content.get(name)) for name in names]

    rows = Grid(path, "", records())  # the names are known only after the last line
    return _grid(path, "JSON Lines", [Variable(name) for name in names], rows)


def read_frame(frame: "pd.DataFrame") -> Grid:
    """An index that has a name counts as a column."""
    if any(name and name not in frame.columns for name in frame.index.names):
        frame = frame.reset_index()
    names = [" ".join(map(str, n)).strip() if isinstance(n, tuple) else str(n) for n in frame]
    rows = frame.astype(object).where(frame.notna(), None).itertuples(index=False, name=None)
    return _grid(FRAME, "DataFrame", [Variable(name) for name in names], _numbered(rows))
