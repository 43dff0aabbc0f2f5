"""The researcher's own variables, which are carried through to every output."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from omt.blanks import is_missing
from omt.files.variables import Variable, as_number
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
        """Among numbers, NA and the like are empty. A code such as -9 may be a value, and stays."""
        if not self.columns:
            return ()
        pairs = zip(self.columns, self.variables, strict=True)
        return tuple("" if _is_absent(cells[c], v) else cells[c] for c, v in pairs)


def _is_absent(cell: str, variable: Variable) -> bool:
    return variable.numeric and as_number(cell) is None


def _numeric(table: Table, columns: list[int], footers: Collection[int]) -> set[int]:
    numeric = set(columns)
    for number, cells in table.rows() if columns else ():
        if number not in footers:
            numeric -= {
                c for c in numeric if not is_missing(cells[c]) and as_number(cells[c]) is None
            }
    return numeric


def kept_variables(
    table: Table, content: Content, patterns: Sequence[str], mapped: set[int], footers: set[int]
) -> Kept:
    """`mapped` columns are in the output already."""
    chosen = [select(table, pattern, "--keep", strict=True) for pattern in patterns if pattern]
    named = {column for selection in chosen for column in selection.spelt_out}
    caught = [c for c in dict.fromkeys(c for s in chosen for c in s.columns) if c not in mapped]
    withheld = {
        column
        for column in set(caught) - named
        if _IDENTIFYING.fullmatch(plain(table.columns[column]))
        or any(map(is_personal, content.cells[column]))
    }
    columns = [column for column in caught if column not in withheld]
    numeric = _numeric(table, columns, footers) - table.untyped
    variables = tuple(
        Variable(table.keys[c], table.labels[c], table.value_labels[c], c in numeric)
        for c in columns
    )
    return Kept(columns, variables, sorted(withheld))
