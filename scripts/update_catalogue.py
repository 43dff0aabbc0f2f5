"""Bring de.po up to date with the package's messages. A new one is added with no German yet."""

import ast
from collections.abc import Iterator
from pathlib import Path

import jinja2.ext
from babel.messages.catalog import Catalog
from babel.messages.pofile import read_po, write_po

from omt.messages import CATALOGUE

PACKAGE = CATALOGUE.parents[1]
Key = str | tuple[str, str]  # a singular and its plural

_ERRORS = ("OmtError", "AmbiguousError", "AnotherStudyError", "NoOnnx", "NoTwin", "__init__")
_SINGULAR = (*_ERRORS, "Message", "Remedy", "_", "error", "missing")
_PLURAL = ("Plural", "ngettext")


def calls(path: Path) -> Iterator[tuple[str, ast.Call]]:
    """Those that make a message, with the name that is called."""
    for node in ast.walk(ast.parse(path.read_text("utf-8"))):
        if isinstance(node, ast.Call):
            name = ast.unparse(node.func).rpartition(".")[2]
            if name in (*_SINGULAR, *_PLURAL):
                yield name, node


def _in_source(path: Path) -> Iterator[Key]:
    for name, call in calls(path):
        texts = [str(given.value) for given in call.args if isinstance(given, ast.Constant)]
        if name in _PLURAL and texts:
            yield texts.pop(0), texts.pop(0)
        yield from texts


def _in_template(path: Path) -> Iterator[Key]:
    tree = jinja2.Environment().parse(path.read_text("utf-8"))
    for *_, texts in jinja2.ext.extract_from_ast(tree, babel_style=False):
        if texts:
            yield (str(texts[0]), str(texts[1])) if texts[1:] else str(texts[0])


def keys() -> list[Key]:
    found = [key for path in sorted(PACKAGE.rglob("*.py")) for key in _in_source(path)]
    found += [key for path in sorted(PACKAGE.rglob("*.html")) for key in _in_template(path)]
    return list(dict.fromkeys(filter(None, found)))


def read() -> Catalog:
    with CATALOGUE.open("rb") as source:
        return read_po(source)


if __name__ == "__main__":
    catalogue, wanted = read(), Catalog()
    for key in keys():
        wanted.add(key)
    catalogue.update(wanted, no_fuzzy_matching=True, update_creation_date=False)
    for message in catalogue:
        message.flags.clear()
    with CATALOGUE.open("wb") as target:
        write_po(target, catalogue, width=100, ignore_obsolete=True, sort_output=True)
