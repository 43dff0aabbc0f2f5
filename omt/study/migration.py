"""From a study of format 1 to one of format 2. Each fact that it lacks is proposed anew."""

import hashlib
import json
import re
from dataclasses import replace
from pathlib import Path, PureWindowsPath
from typing import Any

from omt.files.memory import remember
from omt.messages import verbatim
from omt.messages.caveats import description_from, kinds_named_in
from omt.study import facts
from omt.study.database import Database, statements
from omt.study.sampling import inferred_frame
from omt.study.store import Store, as_ranges

_TABLES = ("codings", "sampled", "samples", "predictions", "answers", "runs", "settings")
_OTHERS = (
    *("TRIGGER codings_stay", "TRIGGER codings_stay_as_they_are"),
    *("INDEX codings_of_answer", "INDEX retractions"),
)
_FOLDERS = re.compile(r"(?:^|(?<=\s))(?:[A-Za-z]:\\|\\\\|/)(?:[^/\\\n]+[/\\])*(?=[^/\\\s])")


def _contents(stored: dict[str, Any]) -> dict[str, Any]:
    """Its notes were English text, and named files with their folders."""
    del stored["has_waves"]
    stored["summary"] = [
        line if line.startswith(" ") else _FOLDERS.sub("", line) for line in stored["summary"]
    ]
    for name in ("findings", "notes"):
        stored[name] = [
            verbatim(_FOLDERS.sub("", note)).stored() if isinstance(note, str) else note
            for note in stored[name]
        ]
    return stored


def _run(stored: dict[str, Any]) -> dict[str, Any]:
    location, note, known = (stored.pop(name, "") for name in ("location", "note", "facts"))
    if location and Path(location).is_dir():
        remember(stored["model"], location)
    if isinstance(words := stored["training_data"], str):
        stored["training_data"] = description_from(words).stored()
        stored |= {"kinds": kinds_named_in(words), "favours_rare": bool(note)}
    checked = bool(known and known.get("overlap_checked"))
    return stored | {"name": PureWindowsPath(location).name, "overlap_checked": checked}


def _migrate(database: Database) -> None:
    """Runs inside a transaction."""
    store = Store(database, Path())
    with database.transaction() as sql:
        for other in _OTHERS:
            sql.execute(f"DROP {other}")
        for table in _TABLES:
            sql.execute(f"ALTER TABLE {table} RENAME TO old_{table}")
        for script in ("schema.sql", "format_1.sql", "views.sql"):
            for statement in statements(script):
                sql.execute(statement)
        for table, key, column, change in (
            ("settings", "name", "value", _contents),
            ("runs", "number", "description", _run),
        ):
            for name, text in database.rows(f"SELECT {key}, {column} FROM {table}"):
                changed = json.dumps(change(json.loads(text)))
                sql.execute(f"UPDATE {table} SET {column} = ? WHERE {key} = ?", (changed, name))
        answers, samples = store.answers(), {sample.number: sample for sample in store.samples()}
        given = [answer.number for answer in answers if answer.is_given]
        for number, size, last in database.rows(
            "SELECT number, population, last_answer FROM old_samples"
        ):
            frame = as_ranges(inferred_frame(given, samples[number].chances, size, last))
            sql.execute("UPDATE samples SET frame = ? WHERE number = ?", (frame, number))
        for table in _TABLES:
            sql.execute(f"DROP TABLE old_{table}")
        # The same however often the file is read before it is changed.
        texts = json.dumps([(answer.id, answer.text) for answer in answers])
        identity = hashlib.sha256(texts.encode()).hexdigest()[:32]
        store.describe(replace(store.contents, identity=identity))
        facts.renew(store)


def open_store(path: Path) -> Store:
    """A study of format 1 is read as format 2. Its file changes only when the study does."""
    return Store(Database(path, _migrate), path)
