"""Open a survey export or a table of codes, and decide which of the two it is."""

from dataclasses import replace
from typing import Literal, NamedTuple

from omt.errors import OmtError
from omt.scheme import LEVELS
from omt.study.changes import compare
from omt.study.database import Database
from omt.study.importing import save_changes
from omt.study.origins import Origins, has_code_column, is_answer_table, kept_columns
from omt.study.placing import Adding
from omt.study.records import Contents
from omt.study.store import Store
from omt.survey.cells.reading import Source
from omt.survey.cells.table import Table
from omt.survey.codes import has_codes, open_codes
from omt.survey.labels import code_in
from omt.survey.layout import Layout
from omt.survey.pictures import AmbiguousError
from omt.survey.survey import Survey, open_survey

# Which codes to read: there must be some; any that there are; or only those in omt's own tables.
Codes = Literal["required", "any", "ours"]


class Reading(NamedTuple):
    survey: Survey
    origins: Origins | None  # None if only the answers are read
    layout: Layout  # as it was given

    def stored(self, how: Adding | None = None) -> Store:
        """As a temporary study."""
        store = Store(Database(), self.survey.table.path)
        save_changes(compare(store, self.survey, how or Adding()), self.layout, self.origins)
        return store


def _holds_motive_codes(table: Table) -> bool:
    """In an export, a column called Code or Level is more often about the participant."""
    if not has_code_column(table):
        return has_codes(table)
    columns = [*table.for_role("code"), *table.for_role("motive")]
    filled = labels = 0
    for _, cells in table.rows():
        for column in (column for column in columns if cells[column]):
            filled += 1
            labels += bool(code_in(table, column, cells[column])) or cells[column] in LEVELS[:5]
    return 2 * labels >= filled > 0


def _with_any_codes(table: Table, layout: Layout) -> tuple[Survey, bool]:
    """The table's answers, and whether they come with codes, which must then fit them."""
    if layout.code_columns:
        return open_codes(table, layout), True
    if not _holds_motive_codes(table):
        return open_survey(table, layout), False
    try:
        survey = open_survey(table, layout)
    except OmtError as error:
        if isinstance(error, AmbiguousError) and has_code_column(table):
            raise
        return open_codes(table, layout), True
    coded = open_codes(table, layout)
    return (
        (coded, True)
        if coded.has_texts and len(coded.answers) == len(survey.answers)
        else (survey, False)
    )


def read_source(
    source: "Source | Table", layout: Layout, codes: Codes, coder: str | None = None
) -> Reading:
    """`layout.code_columns` of "" says to read no codes, unless they are required."""
    table = layout.open(source)
    if kept := [table.keys[column] for column in kept_columns(table)]:
        layout = replace(layout, keep=(*kept, *layout.keep))
    wanted = layout.code_columns != ""
    if codes == "required" or (wanted and is_answer_table(table) and has_code_column(table)):
        survey, coded = open_codes(table, layout), True
    elif wanted and (codes == "any" or layout.code_columns):
        survey, coded = _with_any_codes(table, layout)
    else:
        survey, coded = open_survey(table, layout), False
    return Reading(survey, Origins(survey, coder) if coded else None, layout)


def _fitted(known: Layout, table: Table, contents: Contents) -> Layout:
    """An earlier import's layout, less the single columns that this table lacks."""
    singles = {name: own for name, own in vars(known).items() if name.endswith("_column")}
    lacking = [name for name, own in singles.items() if own and not table.named(own)]
    lacking += [] if contents.has_waves or known.wave_column else ["wave_column"]
    lacking += ["code_columns"] if known.code_columns else []
    return replace(known, **dict.fromkeys(lacking))  # type: ignore[arg-type]


def read_further(
    source: "Source | Table", given: Layout, contents: Contents, coder: str | None = None
) -> Reading:
    """Read an export as the study's earlier ones were read, with the variables that it has."""
    layouts, errors = [*map(Layout.from_dict, contents.layouts), Layout()], []
    for known in layouts:
        try:
            table = known.overridden_by(given).open(source)
            layout = _fitted(known, table, contents).overridden_by(given)
            own = [
                variable.name for variable in contents.variables if variable.name in table.places
            ]
            return read_source(table, replace(layout, keep=(*own, *given.keep)), "any", coder)
        except OmtError as error:
            errors.append(error)
    raise errors[0]
