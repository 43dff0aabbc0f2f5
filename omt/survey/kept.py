"""The researcher's own variables, which are carried through to every output."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from omt.files.variables import Variable
from omt.survey.answers import is_personal
from omt.survey.cells.names import plain
from omt.survey.cells.table import Table
from omt.survey.content import Content
from omt.survey.selection import select

_IDENTIFYING = re.compile(
    r".*(e?mail(adresse|address)?|ipaddr(ess)?|ipadresse|(vor|nach|first|last|user|benutzer)name"
    r"|telefon\w*|phone\w*|geburts(datum|tag)|birth(date|day)|matrikel\w*|latitude|longitude|iban)"
    r"|ip|name|adresse|address|anschrift|stra(ss|ß)e|recipient.*|externalreference|prolific.*"
)


@dataclass(frozen=True)
class Kept:
    columns: list[int]
    variables: tuple[Variable, ...]
    withheld: list[int]  # identifying columns that a glob or range caught

    def values(self, cells: Sequence[str]) -> tuple[str, ...]:
        return tuple(cells[column] for column in self.columns)


def is_identifying(name: str, cells: Iterable[str]) -> bool:
    return bool(_IDENTIFYING.fullmatch(plain(name))) or any(map(is_personal, cells))


def kept_variables(
    table: Table, content: Content, patterns: Sequence[str], mapped: set[int]
) -> Kept:
    """`mapped` columns are in the output already."""
    chosen = [select(table, pattern, "--keep", strict=True) for pattern in patterns if pattern]
    named = {column for selection in chosen for column in selection.spelt_out}
    caught = [c for c in dict.fromkeys(c for s in chosen for c in s.columns) if c not in mapped]
    withheld = {
        column
        for column in set(caught) - named
        if is_identifying(table.columns[column], content.cells[column])
    }
    columns = [column for column in caught if column not in withheld]
    variables = tuple(
        Variable(
            *(table.keys[c], table.labels[c], table.value_labels[c]),
            declared=("kind", "missing") if c in table.untyped else (),
        )
        for c in columns
    )
    return Kept(columns, variables, sorted(withheld))
