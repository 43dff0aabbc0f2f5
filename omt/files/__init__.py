"""Atomic outputs that never replace a study, content digests and version-stamped JSON."""

import errno
import glob
import hashlib
import json
import os
import re
import shutil
import stat
import uuid
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from omt.errors import OmtError, first_line
from omt.messages import Message

FORMAT_VERSION = 1
STUDY_SUFFIX = ".omt"
APPLICATION = b"OMTs"  # in a study's SQLite header
OWNER_ONLY = 0o600

_COPY_AGAIN = Message("Copy the folder again, or retrain.")
_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
# safetensors, tokenizers and torch.save write in native code, and raise no OSError.
_NO_ROOM_IN_WORDS = re.compile(
    "|".join([*map(os.strerror, _NO_ROOM), "file write failed", "unexpected pos"])
)
_NOT_ALLOWED = (errno.EROFS, errno.EACCES, errno.EPERM)


def _read_only(path: Path) -> OmtError:
    return OmtError(
        "{path} cannot be written: its folder is read-only.", "Choose another folder.", path=path
    )


class _DiskFull(OmtError):
    def __init__(self, path: Path) -> None:
        super().__init__(
            "{path} cannot be written: the disk is full. Nothing was changed.",
            "Free some space, or choose another folder.",
            path=path,
        )


@contextmanager
def writing(path: Path) -> Iterator[None]:
    """Name the output when the disk refuses it, also where a library has wrapped the error."""
    try:
        yield
    except Exception as error:
        cause = error if isinstance(error, OSError | OmtError) else error.__context__
        number = cause.errno if isinstance(cause, OSError) else None
        in_words = not isinstance(error, OmtError) and _NO_ROOM_IN_WORDS.search(str(error))
        if number in _NO_ROOM or in_words or isinstance(error, _DiskFull):
            raise _DiskFull(path) from error
        if number in _NOT_ALLOWED and not _is_writable(path):
            raise _read_only(path) from error
        raise


def _is_writable(path: Path) -> bool:
    folder = next(parent for parent in path.resolve().parents if parent.exists())
    return os.access(folder, os.W_OK)


def check_writable(path: Path) -> None:
    if not _is_writable(path):
        raise _read_only(path)


def is_study_file(path: Path) -> bool:
    """By its name, or else by its first bytes."""
    if path.suffix.lower() == STUDY_SUFFIX:
        return True
    if not path.is_file():
        return False
    with path.open("rb") as stream:
        start = stream.read(72)
    return start.startswith(b"SQLite format 3\0") and start.endswith(APPLICATION)


def check_no_study(path: Path) -> None:
    """Not even --overwrite lets anything but a study take a study's place."""
    if not path.is_dir() and is_study_file(path):
        raise OmtError(
            "{path} is a study, or has a study's name.", "Give the output another name.", path=path
        )
    for file in path.rglob("*") if path.is_dir() else ():
        if is_study_file(file) or file.suffix.lower() == ".xlsx":
            raise OmtError(
                "{path} holds {name}, which may have a coder's work and would be deleted.",
                "Move that file, or give another folder.",
                path=path,
                name=str(file.relative_to(path)),
            )


def check_not_open(path: Path) -> None:
    """Outside Windows, only a lock file shows it, and the program would save over ours."""
    locks = (f"~${path.name}", f".~lock.{path.name}#")
    for lock in map(path.with_name, locks if path.exists() else ()):
        if os.path.lexists(lock):
            raise OmtError(
                "{path} is open in another program.",
                "Close it, or choose another output. If it is not open, delete {name} beside it.",
                path=path,
                name=lock.name,
            )


def _scratch_name(path: Path) -> Path:
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    return path.with_name(f".{path.name}.{uuid.uuid4().hex[:8]}.tmp")


def _remove_scratch(path: Path) -> None:
    """Also what a killed run left behind."""
    path = path.resolve()
    for scratch in path.parent.glob(f".{glob.escape(path.name)}.{'[0-9a-f]' * 8}.tmp"):
        if scratch.is_dir():
            shutil.rmtree(scratch, ignore_errors=True)
        else:
            scratch.unlink(missing_ok=True)


def _mode(path: Path) -> int:
    return stat.S_IMODE(path.stat().st_mode)


def _set_mode(path: Path, mode: int) -> None:
    with suppress(PermissionError):  # a memory stick or a network drive may have none
        path.chmod(mode)


@contextmanager
def atomic_file(path: Path) -> Iterator[Path]:
    """Yield a scratch path that takes the place of `path` once the block has succeeded."""
    check_no_study(path)
    with writing(path):
        scratch = _scratch_name(path)
    try:
        with writing(path):
            scratch.touch()
            mode = _mode(path if path.exists() else scratch)
            _set_mode(scratch, OWNER_ONLY)
            yield scratch
            with scratch.open("rb+") as written:
                os.fsync(written.fileno())
            _set_mode(scratch, mode)
        check_not_open(path)
        try:
            scratch.replace(path.resolve())
        except OSError as error:
            raise OmtError(
                "{path} cannot be replaced ({cause}).",
                "Close it if it is open in another program, or choose another output.",
                path=path,
                cause=error.strerror,
            ) from error
        _remove_scratch(path)
    finally:
        with suppress(OSError):  # a read-only disk refuses even to find that it is missing
            scratch.unlink(missing_ok=True)


@contextmanager
def atomic_folder(path: Path) -> Iterator[Path]:
    """Like `atomic_file`, for a folder. Ask the guard first."""
    with writing(path):
        scratch, old = _scratch_name(path), _scratch_name(path)
        scratch.mkdir()
        mode = _mode(path if path.exists() else scratch)
        _set_mode(scratch, 0o700)
    try:
        with writing(path):
            yield scratch
        path = path.resolve()
        for weights in scratch.rglob("*.safetensors"):  # written for their owner's eyes alone
            _set_mode(weights, mode & 0o666)
        _set_mode(scratch, mode)
        if path.exists():
            check_no_study(path)
            path.rename(old)
        try:
            scratch.rename(path)
        except OSError:
            if old.exists():
                old.rename(path)
            raise
        _remove_scratch(path)
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


def write_text(path: Path, text: str) -> None:
    with atomic_file(path) as scratch:
        scratch.write_text(text, encoding="utf-8", newline="\n")


def write_json(path: Path, content: Mapping[str, Any]) -> None:
    stamped = {"format_version": FORMAT_VERSION, **content}
    write_text(path, json.dumps(stamped, indent=2, ensure_ascii=False) + "\n")


def read_json(
    path: Path, newest: int = FORMAT_VERSION, fix: Message = _COPY_AGAIN
) -> dict[str, Any]:
    """Read a JSON object, refusing one stamped by a newer release."""
    try:
        content = json.loads(path.read_text(encoding="utf-8"))
        version = int(content.pop("format_version", FORMAT_VERSION))
    except (OSError, ValueError, AttributeError, TypeError) as error:
        raise OmtError(
            "{path} cannot be read ({cause}).", "{fix}", path=path, cause=first_line(error), fix=fix
        ) from error
    if version > newest:
        raise OmtError(
            "{path} has format {version:d}, from a newer release.",
            "Upgrade omt-coder.",
            path=path,
            version=version,
        )
    return dict(content)


def digest_files(paths: Iterable[Path]) -> str:
    """SHA-256 over the files' contents, in the order given."""
    digest = hashlib.sha256()
    for path in paths:
        with path.open("rb") as stream:
            while block := stream.read(1 << 20):
                digest.update(block)
    return digest.hexdigest()
