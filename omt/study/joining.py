"""Join variables from another file, such as a questionnaire's, by participant."""

import json
from collections import defaultdict
from dataclasses import replace

from omt.errors import OmtError
from omt.messages import Message, Plural, Remedy, listings
from omt.study import facts, people, variables
from omt.study.matching import Names
from omt.study.store import Store
from omt.survey.cells.table import Table
from omt.survey.content import Content
from omt.survey.footers import footer_rows
from omt.survey.kept import kept_variables
from omt.survey.layout import Layout
from omt.survey.roles import column_for, wide_roles
from omt.survey.tools import own_columns

Place = tuple[str, str]  # a participant, and a wave or "" for all of hers


def _person_column(table: Table, layout: Layout, content: Content, names: Names) -> int:
    """The one that is named, or else the one whose cells are the study's ids."""
    if layout.participant_column or layout.id_column:
        return wide_roles(table, layout).participant or 0
    usual = [*table.for_role("participant"), *table.for_role("id")]
    usual += [c for c in [wide_roles(table, layout).participant] if c is not None]
    fitting = [c for c in dict.fromkeys(usual) if any(map(names.find, content.cells[c]))]
    if len(fitting) == 1:
        return fitting[0]
    raise table.missing(
        "{path} has no one column that plainly holds the study's participants.",
        Remedy("Name it with --participant-column.", "Choose the person's column."),
    )


def _wave_column(store: Store, table: Table, layout: Layout, person: int) -> int | None:
    if layout.wave_column is not None or not store.contents.has_waves:
        return column_for(table, "wave", layout.wave_column or "")
    return wide_roles(table, replace(layout, participant_column=table.keys[person])).wave


def _notes(found: dict[Message, list[str]]) -> list[Message]:
    return listings({what: list(dict.fromkeys(names)) for what, names in found.items()})


def join(store: Store, table: Table, layout: Layout, wave: str | None = None) -> list[Message]:
    """With no `keep`, all columns but long texts and those that identify people."""
    with store.database.transaction() as sql:
        groups = {(own[0].participant, own[0].wave): own for own in people.answers_of(store)}
        names, content = Names(name for name, _ in groups), Content(table)
        person = _person_column(table, layout, content, Names(name for name, _ in groups))
        waved = None if wave else _wave_column(store, table, layout, person)
        footers, mapped = footer_rows(table, ()), {person, *([] if waved is None else [waved])}
        prose = {c for c in range(len(table.columns)) if content.is_prose(c)}
        prose = {c for c in prose if not content.is_choice([c])} | own_columns(table)
        mapped |= set() if layout.keep else prose
        kept = kept_variables(table, content, layout.keep or ["*"], mapped)
        columns = [variable.name for variable in kept.variables]
        given: dict[Place, dict[str, str]] = defaultdict(dict)
        unknown, removed = [], people.Removed(store)
        for row, cells in (record for record in table.rows() if record[0] not in footers):
            when = wave or ("" if waved is None else cells[waved])
            if when and when not in store.contents.waves:
                raise table.error(row, "{study} has no wave {name!r}.", study=store.name, name=when)
            if removed.person(cells[person]):
                continue
            if not (name := names.find(cells[person])):
                unknown.append(cells[person] or f"row {row}")
                continue
            for column, cell in zip(columns, kept.values(cells), strict=True):
                if cell and given[name, when].setdefault(column, cell) != cell:
                    raise table.error(
                        row,
                        "Participant {name} has another {column} in an earlier row.",
                        Remedy(
                            "Keep one row, or name the wave with --wave-column.",
                            "Keep one row, or mark the wave's column.",
                        ),
                        name=name,
                        column=column,
                    )
        if not given:
            raise OmtError(
                "{path} has no values for any participant of {study}.",
                "Check their id columns.",
                path=table.path,
                study=store.name,
            )
        changed, absent = [], []
        for (name, when), own in groups.items():
            patch = given.get((name, ""), {}) | given.get((name, when), {})
            absent += [name] if not patch and wave in (None, when) else []
            changed += [f"{name} ({c})" for c in patch if own[0].kept.get(c, patch[c]) != patch[c]]
            sql.executemany(
                "UPDATE answers SET kept = json_patch(kept, ?) WHERE number = ?",
                ((json.dumps(patch), answer.number) for answer in own),
            )
        contents, new = store.contents, [replace(v, by_wave=bool(wave)) for v in kept.variables]
        store.describe(replace(contents, variables=variables.merged(contents.variables, new)))
        facts.renew(store)
    answers = store.answers()
    joined = [variable for variable in store.contents.variables if variable.name in columns]
    left_out = [*kept.withheld, *sorted(mapped - {person, waved})]
    return [
        Plural(
            "Joined by {column} for {n} person.",
            "Joined by {column} for {n} people.",
            n=len({name for name, _ in given}),
            column=table.columns[person],
        ),
        *(variables.description(variable, answers) for variable in joined),
        *_notes(
            {
                Message("In the file, and not in the study"): unknown,
                Message("In the study, and with no values in the file"): absent,
                Message("Ids matched in another spelling"): names.respelt,
                Message("Values that changed"): changed,
                Message("Not joined unless named in full"): [table.columns[c] for c in left_out],
            }
        ),
        *filter(None, map(variables.question, joined)),
    ]
