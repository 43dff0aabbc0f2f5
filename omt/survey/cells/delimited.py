"""CSV and TSV. chardet names the encoding, and clevercsv the dialect."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import accumulate, chain, islice
from pathlib import Path

import clevercsv

from omt.errors import OmtError
from omt.files.formulas import unguard
from omt.messages import Message
from omt.survey.cells import limits
from omt.survey.cells.grid import Grid, Record
from omt.survey.cells.names import header_score
from omt.survey.cells.text import read_lines

_ONE_COLUMN = "\x1f"
_SEPARATORS = {"\t": "tabs", ";": "semicolons", ",": "commas", "|": "bars", " ": "spaces"}
_SEPARATOR = re.compile(r'[\t;,|]|(?<=") (?=")')  # R's write.table puts spaces between quotes
_DECLARED = re.compile(r'"?sep=(.)"?[;,\t]*\s*', re.IGNORECASE)
_SAMPLE_LINES, _SAMPLE_CHARACTERS, _LONGEST_SAMPLE_LINE = 40, 8_000, 200_000
_LONG_WORD = re.compile(r'[^\s,;|"\\]{60,}')  # clevercsv's time grows with its length squared
_ROW_NAMES = re.compile(r'".*\n"\d+"')
_ESCAPED_QUOTE = '\\"'


@dataclass(frozen=True)
class _Dialect:
    separator: str
    backslash: bool  # a quotation mark in a cell is written \" and not ""

    def parse(self, lines: Iterable[str]) -> Iterator[list[str]]:
        csv.field_size_limit(max(csv.field_size_limit(), limits.MAX_CELL_CHARACTERS))
        if self.backslash:  # not the reader's escapechar: R leaves other backslashes single
            lines = (line.replace(_ESCAPED_QUOTE, '""') for line in lines)
        return csv.reader(lines, delimiter=self.separator, strict=True, skipinitialspace=True)

    def split(self, line: str) -> list[str]:
        """One line as one row, whatever its quotation marks."""
        try:
            return next(self.parse([line]))
        except csv.Error:
            return line.rstrip("\n").split(self.separator)

    def holds_rows(self, cell: str, width: int) -> bool:
        """Whether a quotation mark that was left open has swallowed rows into this cell."""
        if "\n" not in cell or width < 2:
            return False
        # Prose puts a space after its commas and semicolons; a swallowed row does not.
        return len(re.findall(re.escape(self.separator) + "(?! )", cell)) >= width - 1


def _has_row_names(text: Sequence[str], dialect: _Dialect) -> bool:
    """R's write.table numbers the rows in a column that its header leaves out."""
    top = "".join(text[:2])
    with suppress(csv.Error, ValueError):
        header, first = islice(dialect.parse(text), 2)
        return bool(_ROW_NAMES.match(top)) and len(first) == len(header) + 1
    return False


def _lines(text: Sequence[str], dialect: _Dialect) -> Iterator[str]:
    lines = iter(text)
    first = next(lines, "")
    if _DECLARED.fullmatch(first):
        first = "\n"
    elif _has_row_names(text, dialect):
        first = f'""{dialect.separator}{first}'
    return chain([first], lines)


def _separators_in(line: str) -> set[str]:
    """A comma or semicolon with a space after it counts only where there is nothing else."""
    return set(_SEPARATOR.findall(re.sub(r"[,;] ", "", line)) or _SEPARATOR.findall(line))


def _candidates(top: Sequence[str], header: str | None) -> list[str]:
    """The separators that clevercsv may choose from. Left to itself, it takes prose's commas."""
    if declared := _DECLARED.fullmatch("".join(top[:1])):
        return [declared[1]]
    if header is not None:
        return sorted(_separators_in(header))
    by_line = [found for line in top if (found := _separators_in(line))]
    commonest = Counter(chain(*by_line)).most_common(1)
    return sorted({*by_line[0], commonest[0][0]}) if by_line else []


def _sample(text: Sequence[str], hints: Sequence[str]) -> tuple[str, list[str]]:
    """The lines that show the dialect, from the header on; and the separators that it may use."""
    top = text[:_SAMPLE_LINES]
    cells = ([cell.strip('" \n') for cell in _SEPARATOR.split(line[:2000])] for line in top)
    scores = [header_score(row, hints) for row in cells]
    start = scores.index(max(scores)) if any(scores) else 0
    escaped = (line for line in text[start:] if _ESCAPED_QUOTE in line)
    ends = accumulate(map(len, top[start:]))
    lines = list(top[start : start + max(3, sum(end < _SAMPLE_CHARACTERS for end in ends))])
    lines += [line for line in islice(escaped, 3) if line not in lines]
    sample = "".join(_LONG_WORD.sub("word", line)[:_LONGEST_SAMPLE_LINE] for line in lines)
    return sample, _candidates(top, top[start] if any(scores) else None)


def _dialect(text: Sequence[str], hints: Sequence[str]) -> _Dialect:
    sample, separators = _sample(text, hints)
    found = clevercsv.Detector().detect(sample, delimiters=separators or [_ONE_COLUMN])
    # It gives no verdict where two dialects read the sample equally well.
    separator = found and found.delimiter
    separator = separator or max(separators, key=sample.count, default=_ONE_COLUMN)
    return _Dialect(separator, backslash=bool(found and found.escapechar == "\\"))


class _Rows:
    """Numbers the rows, and notes what only the parse shows."""

    def __init__(self, dialect: _Dialect, rows: Iterable[list[str]]) -> None:
        self.dialect, self.rows = dialect, rows
        self.count, self.swallowed = 0, False
        self.widths: dict[int, int] = {}

    def __iter__(self) -> Iterator[Record]:
        for self.count, cells in enumerate(self.rows, 1):  # noqa: B020
            whole = "".join(cells)
            if whole:
                self.widths[self.count] = len(cells)
            if "\n" in whole:
                self.swallowed |= any(self.dialect.holds_rows(c, len(cells)) for c in cells)
            yield self.count, list(map(unguard, cells)) if "'" in whole else cells

    def as_grid(self, path: Path, encoding: str) -> Grid:
        layout = _SEPARATORS.get(self.dialect.separator, "one column")
        grid = Grid(path, f"{encoding}, {layout}", self)
        if len(set(self.widths.values())) > 1:
            grid.widths = self.widths
        return grid


def _line_by_line(path: Path, encoding: str, text: Sequence[str], dialect: _Dialect) -> Grid | None:
    """The table that stray quotation marks hide, if each line is then a whole row."""
    widths = [len(dialect.split(line)) for line in _lines(text, dialect) if line.strip()]
    usual = Counter(widths).most_common(1)[0][0]
    if set(widths[widths.index(usual) :]) != {usual}:
        return None
    grid = _Rows(dialect, map(dialect.split, _lines(text, dialect))).as_grid(path, encoding)
    grid.notes.append(
        Message("Some quotation marks are unpaired, so each line was read as one row.")
    )
    return grid


def read_delimited(path: Path, hints: Sequence[str], encoding: str | None) -> Grid:
    text, encoding = read_lines(path, encoding)
    dialect = _dialect(text, hints)
    rows = _Rows(dialect, dialect.parse(_lines(text, dialect)))
    try:
        grid = rows.as_grid(path, encoding)
    except csv.Error as error:
        if repaired := _line_by_line(path, encoding, text, dialect):
            return repaired
        if "field limit" in str(error):
            raise limits.long_cell(path, rows.count + 1) from error
        raise OmtError(
            "{path}, row {row:d}: A quotation mark is not closed where its cell ends.",
            'Remove it, or put the cell in quotes and double ("") the marks inside.',
            path=path,
            row=rows.count + 1,
        ) from error
    return (rows.swallowed and _line_by_line(path, encoding, text, dialect)) or grid
