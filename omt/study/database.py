"""The SQLite file behind a study: opening, transactions, and its faults in plain words."""

import sqlite3
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, nullcontext, suppress
from importlib.resources import files
from pathlib import Path

from omt.errors import OmtError
from omt.files import APPLICATION, OWNER_ONLY
from omt.messages import Message, Remedy

STUDY_FORMAT = 2
_APPLICATION = int.from_bytes(APPLICATION)
_STAMP = f"PRAGMA user_version = {STUDY_FORMAT}"
_IS_CURRENT = "SELECT 1 FROM sqlite_master WHERE name = 'exposures'"
_OLDEST_SQLITE = (3, 31)
_PATIENCE = 60  # seconds to wait for another process's transaction

Value = str | int | float | bytes | None
Parameters = Sequence[Value] | Mapping[str, Value]

_ANY_TABLE = "SELECT 1 FROM sqlite_master"
_UNREADABLE = (sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_CORRUPT)
_FIXES = {
    sqlite3.SQLITE_BUSY: Message(
        "Another program is holding it. Close that program, and try again."
    ),
    sqlite3.SQLITE_FULL: Message("The disk is full. Make room, and try again."),
    sqlite3.SQLITE_IOERR: Message("Check the disk and its free space, and try again."),
    sqlite3.SQLITE_READONLY: Message(
        "It or its folder is read-only. Copy it to a folder of your own."
    ),
    sqlite3.SQLITE_CANTOPEN: Message("Check that you may read it, and write to its folder."),
}


def _has_tables(path: Path) -> bool | None:
    """None if the file is no database, or is damaged."""
    try:
        with closing(_connect(path)) as connection:
            return bool(connection.execute(_ANY_TABLE).fetchone())
    except sqlite3.DatabaseError as error:
        return None if error.sqlite_errorcode in _UNREADABLE else True


def is_blank(path: Path) -> bool:
    """Whether there is no file, or the empty one that a killed first save leaves."""
    return not path.exists() or _has_tables(path) is False


def _connect(path: Path | None) -> sqlite3.Connection:
    """By its plain name, since SQLite refuses the URI of a Windows network drive."""
    name = str(path.absolute()) if path else ""
    return sqlite3.connect(name, _PATIENCE, isolation_level=None, check_same_thread=False)


def statements(script: str) -> Iterator[str]:
    """One by one, since `executescript` would end a transaction."""
    statement = ""
    for line in files(__package__).joinpath(script).read_text("utf-8").splitlines(keepends=True):
        if sqlite3.complete_statement(statement := statement + line):
            yield statement
            statement = ""


def _check_sqlite() -> None:
    with closing(_connect(None)) as connection, suppress(sqlite3.OperationalError):
        if connection.execute("SELECT json('1')") and sqlite3.sqlite_version_info >= _OLDEST_SQLITE:
            return
    raise OmtError(
        "This Python has SQLite {found}, and studies need {needed} or later, with JSON support.",
        "Install a newer Python, from python.org or conda-forge.",
        found=sqlite3.sqlite_version,
        needed=".".join(map(str, _OLDEST_SQLITE)),
    )


class Database:
    """One connection, which threads take turns at.

    It keeps SQLite's rollback journal, so a study at rest is one file that can be copied.
    """

    def __init__(
        self, path: Path | None = None, migrate: "Callable[[Database], None] | None" = None
    ) -> None:
        """Open a study file. Without one, start a temporary study, which SQLite spills to disk.

        Of an older file, a migrated copy is read until the first change.
        """
        self.path, self._migrate = path, migrate
        self._lock = threading.RLock()
        self.is_older = False
        _check_sqlite()
        if path and not path.is_file():
            raise OmtError("{path} does not exist.", "Check the name and the folder.", path=path)
        with self._faults():
            self._connection = _connect(path)
            try:
                self._prepare()
            except BaseException:
                self.close()
                raise

    def _prepare(self) -> None:
        if not self.path:
            self._connection.executescript(_STAMP + ";" + "".join(statements("schema.sql")))
            self._connection.execute(f"PRAGMA application_id = {_APPLICATION}")
        if self.rows("PRAGMA application_id")[0][0] != _APPLICATION:
            raise OmtError(
                "{path} is not a study.",
                Remedy(
                    "Give the file that omt code wrote.",
                    "To start one from a survey export, choose “New study”.",
                ),
                path=self.path,
            )
        if (version := self.rows("PRAGMA user_version")[0][0]) > STUDY_FORMAT:
            raise OmtError(
                "{path} has format {version:d}, from a newer release.",
                "Upgrade omt-coder.",
                path=self.path,
                version=version,
            )
        if not self.rows(_IS_CURRENT):
            with closing(self._connection) as file:
                self._connection = _connect(None)
                file.backup(self._connection)
        self.is_older = self._make_current()

    def _make_current(self) -> bool:
        """Returns whether it had to migrate."""
        self._connection.create_function("casefold", 1, str.casefold, deterministic=True)
        self._connection.executescript("PRAGMA foreign_keys = ON; PRAGMA secure_delete = ON")
        with nullcontext() if self.rows(_IS_CURRENT) else self.transaction():
            if self._migrate and not self.rows(_IS_CURRENT):  # another process may have done it
                self._migrate(self)
                self._connection.execute(_STAMP)
                return True
            for view in statements("views.sql"):
                self._connection.execute(view)
        return False

    def _turn_to_the_file(self) -> None:
        copy, self._connection, self.is_older = self._connection, _connect(self.path), False
        try:
            self._make_current()
        except BaseException:
            self._connection.close()
            self._connection, self.is_older = copy, True
            raise
        copy.close()

    @contextmanager
    def _faults(self, path: Path | None = None) -> Iterator[None]:
        try:
            yield
        except sqlite3.DatabaseError as error:
            name = path or self.path or Message("The temporary folder")
            if isinstance(error, sqlite3.ProgrammingError | sqlite3.IntegrityError):
                raise OmtError(
                    "The study refused this ({error}). Nothing changed.", error=error
                ) from error
            if fix := _FIXES.get(error.sqlite_errorcode & 0xFF):
                raise OmtError(
                    "{name} cannot be used ({error}). {fix} What was saved before is unharmed.",
                    name=name,
                    error=error,
                    fix=fix,
                ) from error
            raise OmtError(
                "{name} is damaged or is not a study ({error}).",
                Remedy(
                    "Give the file that omt code wrote, or a backup of it.",
                    "Open a backup of it. To start one from a survey export, choose “New study”.",
                ),
                name=name,
                error=error,
            ) from error

    def rows(self, query: str, parameters: Parameters = ()) -> list[tuple]:
        with self._lock, self._faults():
            return self._connection.execute(query, parameters).fetchall()

    @contextmanager
    def transaction(self) -> Iterator[sqlite3.Connection]:
        """All of the block's changes are saved, or none. An inner block joins the outer one."""
        with self._lock, self._faults():
            if self.is_older:
                self._turn_to_the_file()
            if self._connection.in_transaction:
                yield self._connection
                return
            self._connection.execute("BEGIN IMMEDIATE")
            with self._connection:
                yield self._connection

    def compact(self) -> None:
        """Write the file anew, so that nothing deleted is left in it."""
        with self._lock, self._faults():
            self._connection.execute("VACUUM")

    def copy(self) -> "Database":
        copied = Database()
        with self._lock, self._faults():
            self._connection.backup(copied._connection)
        return copied

    def write_to(self, path: Path, replace: bool = True) -> bool:
        """Copy the study into a file, in one transaction. False if it was not to `replace` one.

        The file is never swapped for another, under a process that may have it open.
        """
        path.parent.mkdir(parents=True, exist_ok=True)
        if replace and _has_tables(path) is None:
            path.write_bytes(b"")
        if not path.exists():
            path.touch(OWNER_ONLY)
        try:
            with (
                self._lock,
                self._faults(path),
                closing(_connect(path)) as target,
            ):
                target.executescript("BEGIN EXCLUSIVE; PRAGMA locking_mode = EXCLUSIVE; COMMIT")
                if not replace and target.execute(_ANY_TABLE).fetchone():
                    return False
                self._connection.backup(target)
        except BaseException:
            if is_blank(path):
                path.unlink(missing_ok=True)
            raise
        return True

    def close(self) -> None:
        with self._lock:
            self._connection.close()
