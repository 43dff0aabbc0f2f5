"""The comments that people attach to a workbook's cells."""

import posixpath
import re
import zipfile
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from xml.etree import ElementTree

from omt.survey.cells.formats import format_of
from omt.survey.cells.reading import reading
from omt.survey.cells.tidying import tidy

# Excel repeats a threaded comment as a plain one, after a notice in the user's language.
_THREAD_NOTICE = re.compile(r"\A\[.*?linkid=870924\s*\w+ ?:\s*", re.DOTALL)
_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"


def _parts(archive: zipfile.ZipFile, owner: str) -> dict[str, tuple[str, str]]:
    """The kind and name of each part that `owner` refers to, by the id that it uses."""
    folder, name = posixpath.split(owner)
    listing = f"{folder}/_rels/{name}.rels"
    links = ElementTree.fromstring(archive.read(listing)) if listing in archive.namelist() else ()
    return {
        link.attrib["Id"]: (
            posixpath.basename(link.attrib["Type"]),
            posixpath.normpath(posixpath.join(folder, link.attrib["Target"])).lstrip("/"),
        )
        for link in links
    }


def _in_xlsx(archive: zipfile.ZipFile, sheet: str) -> Iterator[tuple[int, str]]:
    """Not by openpyxl, which gives comments only after it has laid out every cell."""
    book = "xl/workbook.xml"
    for page in ElementTree.fromstring(archive.read(book)).iterfind(".//{*}sheet"):
        if page.get("name") != sheet:
            continue
        link = next(value for key, value in page.items() if key.endswith("}id"))
        for kind, part in _parts(archive, _parts(archive, book)[link][1]).values():
            if kind == "comments":
                for note in ElementTree.fromstring(archive.read(part)).iterfind(".//{*}comment"):
                    text = "".join(run.text or "" for run in note.iterfind(".//{*}t"))
                    yield int(re.sub(r"\D", "", note.attrib["ref"])), _THREAD_NOTICE.sub("", text)


def _in_ods(archive: zipfile.ZipFile, sheet: str) -> Iterator[tuple[int, str]]:
    name, number = "", 1
    for event, node in ElementTree.iterparse(archive.open("content.xml"), ("start", "end")):
        if event == "start" and node.tag == f"{_TABLE}table":
            name, number = node.get(f"{_TABLE}name", ""), 1
        elif event == "end" and node.tag == f"{_TABLE}table-row":
            for note in node.iterfind(".//{*}annotation") if name == sheet else ():
                yield number, "\n".join("".join(p.itertext()) for p in note.iterfind(".//{*}p"))
            number += int(node.get(f"{_TABLE}number-rows-repeated", 1))
            node.clear()


def comments(path: Path, sheet: str) -> dict[int, str]:
    """By the row's number, with a line for each comment. Only xlsx and ods have any."""
    readers = {"xlsx": _in_xlsx, "ods": _in_ods}
    found = defaultdict(list)
    with reading(path):
        if sheet and (read := readers.get(format_of(path))):
            with zipfile.ZipFile(path) as archive:
                for number, text in read(archive, sheet):
                    if text := tidy(text):
                        found[number].append(text)
    return {number: "\n".join(texts) for number, texts in found.items()}
