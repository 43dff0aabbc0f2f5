"""The guard before every output: what may be replaced, and what never."""

import os
from collections.abc import Iterable
from pathlib import Path

from omt.errors import OmtError
from omt.files import check_no_study, check_not_open, check_writable, digest_files
from omt.files.memory import recall, remember
from omt.messages import Remedy


def check_output_folder(
    path: Path, marker: str, overwrite: bool, inputs: Iterable[str | Path] = ()
) -> None:
    """Refuse to replace a folder unasked, or one without `marker`, which is not ours."""
    if path.is_file():
        raise OmtError("{path} is a file.", "Give a folder as the output.", path=path)
    if path.resolve() == Path.cwd():
        raise OmtError(
            "{path} is the current folder.", "Give a new folder as the output.", path=path
        )
    if not path.exists() or not any(path.iterdir()):
        return
    check_no_study(path)
    if not (path / marker).exists():
        raise OmtError(
            "{path} holds other files.", "Give a new or empty folder as the output.", path=path
        )
    if not overwrite:
        raise OmtError(
            "{path} holds a finished result.",
            Remedy("Give another folder, or --overwrite.", "Give another folder."),
            path=path,
        )
    for source in map(Path, inputs):
        if source.exists() and source.resolve().is_relative_to(path.resolve()):
            raise OmtError(
                "Replacing {path} would delete the input {source}.",
                "Give a new folder.",
                path=path,
                source=source,
            )


def check_place(path: Path, *inputs: Path | None) -> None:
    """Refuse an output that is a folder or an input, or could not be written."""
    if path.is_dir():
        raise OmtError("{path} is a folder.", "Give a file name as the output.", path=path)
    for source in inputs:
        if source and source.exists() and path.exists() and path.samefile(source):
            raise OmtError("{path} is also an input.", "Give the output another name.", path=path)
    check_writable(path)
    check_not_open(path)


def _key(path: Path) -> str:
    return f"written {os.path.normcase(path.resolve())}"


def note_written(path: Path) -> None:
    remember(_key(path), digest_files([path]))


def is_untouched(path: Path) -> bool:
    """Whether nothing is there, or a file just as omt wrote it on this computer."""
    return not (path.is_file() and path.stat().st_size) or recall(_key(path)) == digest_files(
        [path]
    )


def check_output_file(
    path: Path, *inputs: Path | None, overwrite: bool = False, looks_ours: bool = False
) -> None:
    """For any output but a study. A file that omt has no record of must look like its own."""
    check_place(path, *inputs)
    check_no_study(path)
    if not (overwrite or is_untouched(path) or (looks_ours and not recall(_key(path)))):
        raise OmtError(
            "{path} has been edited, or omt did not write it.",
            Remedy("Give another name, or --overwrite.", "Give another name."),
            path=path,
        )


def begins_with(path: Path, sign: bytes) -> bool:
    """Whether `sign` stands near the start of the file."""
    if not path.is_file():
        return False
    with path.open("rb") as stream:
        return sign in stream.read(4096)
