"""A look at an ods file's XML before calamine, which lays each sheet out in memory in full.

One cell far from the rest, or one long text in many cells, would end the process.
"""

from pathlib import Path
from xml.parsers import expat
from zipfile import ZipFile

from omt.errors import OmtError
from omt.survey.cells import limits


class _OdsExtent:
    """Follows an ods file's rows and cells, each of which may stand for many."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.row = self.column = self.widest = self.earlier = self.characters = 0
        self.rows = self.columns = 1  # how often the present row and cell are repeated
        self.area = 0

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        tag = tag.rpartition(":")[2]
        if tag == "table":
            self.earlier += self.area
            self.row = self.widest = self.area = 0
        elif tag == "table-row":
            self.rows = int(attributes.get("table:number-rows-repeated", 1))
            self.row, self.column = self.row + self.rows, 0
        elif tag in ("table-cell", "covered-table-cell"):
            self.columns = int(attributes.get("table:number-columns-repeated", 1))
            self.column += self.columns
            if "office:value-type" in attributes or "table:formula" in attributes:
                self._count(sum(map(len, attributes.values())))
        elif tag == "s":  # a run of spaces
            self._count(int(attributes.get("text:c", 1)))

    def text(self, text: str) -> None:
        if not text.isspace():
            self._count(len(text))

    def _count(self, characters: int) -> None:
        self.widest = max(self.widest, self.column)
        self.area = self.row * self.widest
        if self.earlier + self.area > limits.MAX_CELLS:
            raise OmtError(
                "{path} reaches to row {row:d} and column {column}, past the limit of {limit} "
                "cells.",
                "Delete any stray cell far from the table, or save it as CSV.",
                path=self.path,
                row=self.row,
                limit=limits.MAX_CELLS,
                column=self.widest,
            )
        self.characters += characters * self.rows * self.columns
        limits.check_characters(self.path, self.characters)


def check_ods(path: Path, archive: ZipFile) -> None:
    extent, parser = _OdsExtent(path), expat.ParserCreate()
    parser.StartElementHandler, parser.CharacterDataHandler = extent.start, extent.text
    with archive.open("content.xml") as stream:
        parser.ParseFile(stream)
