"""Tables with a row for each person and item, as formr and REDCap can export them."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace

from omt.messages import Message
from omt.survey.cells import limits
from omt.survey.cells.grid import Record
from omt.survey.cells.table import Table
from omt.survey.layout import Layout
from omt.survey.roles import column_for, wave_column
from omt.survey.tools import id_columns

_ITEMS = "itemname fieldname variable variablename varname item key name question frage"
_TWO_NUMBERS = re.compile(r"\D*\d+\D+\d+\D*")


def _first(table: Table, *roles: str) -> int | None:
    return next((column for role in roles for column in table.for_role(role)), None)


def _item_column(table: Table) -> int | None:
    """One whose cells name both a picture and a question, as omt1_2 does."""
    for column in table.for_role(_ITEMS):
        names = Counter(cells[column][:100] for _, cells in table.rows())
        if sum(count > 1 and bool(_TWO_NUMBERS.fullmatch(n)) for n, count in names.items()) > 3:
            return column
    return None


def with_items_as_columns(table: Table, layout: Layout) -> Table:
    """Such a table with a row for each person. Any other is left as it is."""
    if layout.text_column or column_for(table, "picture", layout.picture_column) is not None:
        return table
    person = _first(table, "participant", "id")
    if named := layout.participant_column or layout.id_column:
        person = table.find("participant", named)
    person = next(iter(id_columns(table)), None) if person is None else person
    item, value = _item_column(table), _first(table, "text", "value", "wert")
    if person is None or item is None or value is None:
        return table
    return _spread(table, person, wave_column(table, layout, [person, item]), item, value)


def _spread(table: Table, person: int, wave: int | None, item: int, value: int) -> Table:
    firsts: dict[tuple[str, str], Record] = {}
    given: dict[tuple[str, str], dict[str, str]] = defaultdict(dict)
    items: dict[str, None] = {}
    steady = [column for column in range(len(table.columns)) if column not in (item, value)]
    for number, cells in table.rows():
        key = cells[person], "" if wave is None else cells[wave]
        if cells[item] in given[key]:
            raise table.error(
                number,
                "Participant {name} has answered the item {item!r} before.",
                "Keep one row, or tell the two apart in a column 'wave'.",
                name=cells[person],
                item=cells[item],
            )
        given[key][cells[item]], items[cells[item]] = cells[value], None
        _, first = firsts.setdefault(key, (number, cells))
        steady = [column for column in steady if cells[column] == first[column]]
    names = [*(table.columns[column] for column in steady), *items]
    limits.check_columns(table.path, len(names))
    limits.check_cells(table.path, len(names) * len(firsts))

    def rows() -> Iterator[Record]:
        for key, (number, cells) in firsts.items():
            yield number, [*(cells[c] for c in steady), *(given[key].get(i, "") for i in items)]

    note = Message("Each item in {name!r} was read as a column.", name=table.columns[item])
    unlabelled = {"labels": [""] * len(names), "value_labels": [{}] * len(names)}
    return replace(table.with_rows(rows, note), columns=names, **unlabelled)  # type: ignore[arg-type]
