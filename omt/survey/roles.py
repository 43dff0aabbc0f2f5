"""Which columns say whose answer a row holds, and to which picture at which time."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import chain

from omt.survey.answers import is_personal
from omt.survey.blocks import block_sizes, filled_down
from omt.survey.cells.names import plain
from omt.survey.cells.table import Table
from omt.survey.layout import Layout
from omt.survey.plan import Roles
from omt.survey.tools import id_columns

_WAVE_NAME = re.compile(
    r"(wave|welle|(mess|erhebungs|test)?zeitpunkt|mzp|messung|erhebung|time(point)?|t|session"
    r"|sitzung|occasion|visit|phase|(redcap)?event(name)?|zeit|termin|mz|zp|tp|durchgang|runde"
    r"|round|jahr|year|semester|measurement|assessment|\w+welle|prepost)(nr|id|nummer)?"
)
_MOST_WAVES = 20
_SAMPLE_ROWS = 100


def column_for(table: Table, role: str, name: str | None) -> int | None:
    return None if name == "" else table.find(role, name)


def repeats(table: Table, columns: Sequence[int | None]) -> int:
    """How many rows have the same cells in these columns as an earlier row."""
    known = [column for column in columns if column is not None]
    keys = [hash(tuple([cells[column] for column in known])) for _, cells in table.rows()]
    return len(keys) - len(set(keys))


def wave_column(table: Table, layout: Layout, key: Sequence[int | None]) -> int | None:
    """One that is named like a wave, and tells apart the rows that `key` does not."""
    if layout.wave_column is not None:
        return column_for(table, "wave", layout.wave_column)
    for column, name in enumerate(table.columns):
        if column in key or not _WAVE_NAME.fullmatch(plain(name)):
            continue
        values = {cells[column] for _, cells in table.rows()} - {""}
        if not 0 < len(values) <= _MOST_WAVES:
            continue
        if plain(name) == "wave":
            return column
        if key[0] is not None and 2 * repeats(table, [*key, column]) < repeats(table, key):
            return column
    return None


def _tells_people_apart(table: Table, layout: Layout, column: int) -> bool:
    """A column called session or Nr. may be anything else."""
    if any(is_personal(cells[column]) for cells in table.preview(_SAMPLE_ROWS)):
        return False
    filled = [bool(cells[column]) for _, cells in table.rows()]
    repeated = repeats(table, [column, wave_column(table, layout, [column])])
    return any(filled) and 4 * repeated <= len(filled)


def wide_roles(table: Table, layout: Layout) -> Roles:
    """In a table with a row for each person, any id is hers."""
    named = layout.participant_column or layout.id_column
    if named or layout.participant_column == "":
        person = column_for(table, "participant", named or "")
    else:
        usual = (table.find(role) for role in ("participant", "id"))
        rarer = (c for c in id_columns(table) if _tells_people_apart(table, layout, c))
        person = next((column for column in chain(usual, rarer) if column is not None), None)
    return Roles(participant=person, wave=wave_column(table, layout, [person]))


def long_roles(table: Table, layout: Layout) -> tuple[Table, Roles, bool]:
    """Also the table with merged cells filled in, and whether a picture's rows are one answer."""
    own = column_for(table, "id", layout.id_column)
    person = column_for(table, "participant", layout.participant_column)
    picture = column_for(table, "picture", layout.picture_column)
    question = column_for(table, "question", layout.question_column)
    if layout.participant_column and not layout.id_column and own == person:
        own = None
    merged = False
    if picture is not None:
        if own is not None and person in (None, own) and _comes_back(table, own):
            own, person = None, own
        if person is None and layout.participant_column is None:
            person = next((c for c in id_columns(table) if _comes_back(table, c)), None)
        if person is not None and block_sizes(table, person):
            table = filled_down(table, person)
        sizes = block_sizes(table, picture)
        merged = bool(sizes) and (question is not None or 2 * max(sizes.values()) > sizes.total())
        table = filled_down(table, picture) if merged else table
    wave = wave_column(table, layout, [own if person is None else person, picture, question])
    if wave is not None and picture is not None and block_sizes(table, wave):
        table = filled_down(table, wave)
    joins = None not in (person, picture) and (merged or question is not None)
    return table, Roles(own, person, wave, picture, question), joins


def _comes_back(table: Table, column: int) -> bool:
    """An id that comes back for each picture, and not just for each coder, is a person's."""
    coders = table.for_role("coder")
    ids = Counter((cells[column], *(cells[c] for c in coders)) for _, cells in table.rows())
    return 0 < 2 * sum(bool(own) for own, *_ in ids) <= ids.total()
