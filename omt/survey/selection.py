"""Columns as a user names them: `age`, `OM*`, `v_3..v_47`, or several with commas."""

from collections.abc import Iterator
from fnmatch import fnmatchcase
from typing import NamedTuple

from omt.messages import Remedy
from omt.survey.cells.names import RANGE
from omt.survey.cells.table import Table

_CHECK = Remedy("Check {option}.", "Check the marks.")


class Selection(NamedTuple):
    columns: list[int]
    spelt_out: set[int]  # those named one by one, and not caught by a glob or range


def _by_name(table: Table, name: str) -> list[int]:
    """A heading that is repeated names all of its columns."""
    if "#" in name and name in table.places:
        return [table.places[name]]
    return table.named(name)


def _by_range(table: Table, part: str) -> list[int]:
    for sign in RANGE.finditer(part):
        ends = part[: sign.start()], part[sign.end() :]
        first, last = (_by_name(table, end.strip()) for end in ends)
        if first and last:
            low, high = sorted((first[0], last[-1]))
            return list(range(low, high + 1))
    return []


def _by_glob(table: Table, glob: str) -> list[int]:
    """Brackets may also be meant literally, as in LimeSurvey's names."""
    variants = {glob.casefold(), glob.casefold().replace("[", "[[]")}
    return [
        column
        for column, name in enumerate(table.columns)
        if any(fnmatchcase(name.casefold(), variant) for variant in variants)
    ]


def _parts(table: Table, pattern: str) -> Iterator[str]:
    """Split at the commas, except for those within a heading."""
    pieces = pattern.split(",")
    most = 2 * max((name.count(",") for name in table.columns), default=0)  # a range has two
    start = 0
    while start < len(pieces):
        for end in range(min(len(pieces), start + most + 1), start, -1):
            part = ",".join(pieces[start:end]).strip()
            if end == start + 1 or _by_name(table, part) or _by_range(table, part):
                break
        if part:
            yield part
        start = end


def select(table: Table, pattern: str, option: str, strict: bool = False) -> Selection:
    """Names and ranges keep the order given; with a glob, all are in file order.

    A glob that matches nothing is an error only if no other part does, or if `strict`.
    """
    columns, spelt_out, globbed = list[int](), set[int](), False
    for part in _parts(table, pattern):
        is_glob = bool(set(part) & set("*?["))
        if found := _by_name(table, part):
            spelt_out.update(found)
            globbed |= len(found) > 1
        elif not (found := _by_range(table, part)):
            found, globbed = _by_glob(table, part), True
        if not found and (strict or not is_glob):
            raise table.missing(
                "{path} has no column that matches {pattern!r}.",
                _CHECK,
                pattern=part,
                option=option,
            )
        columns += found
    if not columns:
        raise table.missing(
            "{path} has no column that matches {pattern!r}.", _CHECK, pattern=pattern, option=option
        )
    unique = list(dict.fromkeys(columns))
    return Selection(sorted(unique) if globbed else unique, spelt_out)
