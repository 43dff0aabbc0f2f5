"""Put a study on disk. Only a study replaces a study, and the old one is kept as a backup."""

import glob
import shutil
from collections.abc import Iterator
from contextlib import closing, suppress
from itertools import count
from pathlib import Path

from omt.errors import OmtError
from omt.files import OWNER_ONLY, STUDY_SUFFIX, writing
from omt.files.guard import check_place
from omt.messages import Message, Plural, Remedy
from omt.study.database import is_blank
from omt.study.migration import open_store
from omt.study.store import Store

_BACKUP = ".backup-"


def _held(path: Path) -> Message:
    with suppress(OmtError), closing(open_store(path)) as store:
        codes = sum(bool(coding.code) for coding in store.log.standing())
        return Message(
            "{first} and {last}",
            first=Plural("{n} answer", "{n} answers", n=store.size),
            last=Plural("{n} human code", "{n} human codes", n=codes),
        )
    return Message("data that cannot be read")


def check_target(path: Path, overwrite: bool) -> None:
    if path.suffix.lower() != STUDY_SUFFIX:
        raise OmtError(
            "{path}: a study's name must end in {suffix}.", path=path, suffix=STUDY_SUFFIX
        )
    check_place(path)
    if not overwrite and not is_blank(path):
        raise OmtError(
            "{path} is a study, and holds {held}.",
            Remedy(
                "Give another name; or --overwrite, which keeps a backup.", "Give another name."
            ),
            path=path,
            held=_held(path),
        )


def _back_up(path: Path) -> Message:
    held = _held(path)  # opening it also undoes a change that a crash left unfinished
    names = (path.with_name(f"{path.name}{_BACKUP}{n}") for n in count(1))
    backup = next(name for name in names if not name.exists())
    try:
        with writing(backup):
            backup.touch(OWNER_ONLY, exist_ok=False)
            shutil.copyfile(path, backup)
    except BaseException:
        backup.unlink(missing_ok=True)
        raise
    return Message(
        "{path} held {held}. That study is kept as {backup}.", path=path, held=held, backup=backup
    )


def save_as(store: Store, path: Path, overwrite: bool) -> list[Message]:
    check_target(path, overwrite)
    notes = [_back_up(path)] if overwrite and not is_blank(path) else []
    if not store.database.write_to(path, replace=bool(notes)):  # another process was quicker
        check_target(path, overwrite=False)
    return notes


def backups(path: Path) -> Iterator[Path]:
    """Those in its folder, also of other studies, since this one may have been renamed."""
    return path.parent.glob(f"*{glob.escape(STUDY_SUFFIX + _BACKUP)}*[0-9]")
