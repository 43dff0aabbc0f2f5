"""Which columns of a table are person, wave, picture, question and kept variables."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import NamedTuple

from omt.errors import OmtError
from omt.files import read_json, write_json
from omt.messages import Message, Remedy
from omt.survey.cells.limits import check_input_file
from omt.survey.cells.reading import Source, open_table
from omt.survey.cells.table import Table

_FORMAT_WITH_QUESTIONS = 2  # any other layout is still saved as format 1
_ANSWER_FIELDS = ("text_column", "answers", "per_picture", "wave_answers", "pictures")


def _question_numbers(given: object) -> tuple[int, ...]:
    listed = ",".join(map(str, given)) if isinstance(given, list | tuple | range) else str(given)
    if not re.fullmatch(r"( *[1-9][0-9]{0,2} *(,|$))*", listed):
        raise OmtError(
            "Questions are named by their numbers, as in 1,2,3, not by {given!r}.", given=listed
        )
    return tuple(sorted(set(map(int, re.findall(r"\d+", listed)))))


class Picture(NamedTuple):
    """The columns of a wide table that make up one answer, in question order."""

    name: str
    columns: tuple[str, ...]
    wave: str = ""


@dataclass(frozen=True)
class Layout:
    """What is known about a file. Whatever is None gets detected; "" says that there is none.

    `answers`, `keep` and `code_columns` take names, globs and ranges, separated by commas.
    """

    id_column: str | None = None
    text_column: str | None = None
    participant_column: str | None = None
    answers: str | None = None
    per_picture: int | None = None
    sheet: str | None = None
    encoding: str | None = None
    wave_column: str | None = None
    picture_column: str | None = None
    question_column: str | None = None
    code_columns: str | None = None
    keep: tuple[str, ...] = ()
    wave_answers: tuple[str, ...] = ()  # each is NAME=COLUMNS
    pictures: tuple[Picture, ...] = ()  # overrules answers, per_picture and wave_answers
    questions: tuple[int, ...] = ()  # which of a picture's questions are coded, from 1; else all
    accept: bool | None = None  # read the table as proposed, even if there are doubts

    def __post_init__(self) -> None:
        """Take a list wherever several things can be named, and one string for a list of one."""
        for name in ("keep", "wave_answers"):
            given = getattr(self, name) or ()
            if isinstance(given, Mapping):
                given = [f"{wave}={columns}" for wave, columns in given.items()]
            object.__setattr__(self, name, (given,) if isinstance(given, str) else tuple(given))
        for name in ("answers", "code_columns"):
            if isinstance(given := getattr(self, name), list | tuple):
                object.__setattr__(self, name, ",".join(given))
        pictures = (Picture(str(p[0]), tuple(p[1]), *map(str, p[2:])) for p in self.pictures or ())
        object.__setattr__(self, "pictures", tuple(pictures))
        asked = () if self.questions is None else _question_numbers(self.questions)
        object.__setattr__(self, "questions", asked)
        texts = [getattr(self, f.name) for f in fields(self) if f.type == str | None]
        texts += [*self.keep, *self.wave_answers, *(c for p in self.pictures for c in p.columns)]
        if wrong := [text for text in texts if not isinstance(text, str | None)]:
            raise OmtError(
                "Columns and sheets are named by text, which {wrong!r} is not.", wrong=wrong[0]
            )
        count = self.per_picture
        if count is not None and (not isinstance(count, int) or count < 1):
            raise OmtError(
                "per_picture is a number of questions, at least 1, not {count!r}.", count=count
            )

    def open(self, source: "Source | Table") -> Table:
        if isinstance(source, Table):
            return source
        hints = [self.id_column, self.text_column, self.participant_column, self.answers]
        hints += [self.code_columns, *(picture.columns[0] for picture in self.pictures[:3])]
        return open_table(source, hints, self.sheet, self.encoding)

    def overridden_by(self, other: "Layout") -> "Layout":
        """With what `other` states. Answer columns are taken from one of the two, never mixed."""
        stated = {name: value for name, value in vars(other).items() if value not in (None, ())}
        if stated.keys() & set(_ANSWER_FIELDS):
            stated |= {name: getattr(other, name) for name in _ANSWER_FIELDS}
        if self.pictures and other.id_column:  # in a wide table, both name the person
            stated["participant_column"] = other.participant_column
        return replace(self, **stated)

    def as_dict(self) -> dict[str, object]:
        stated = {name: value for name, value in vars(self).items() if value not in (None, ())}
        stated.pop("accept", None)  # it speaks of one file, not of later ones
        if self.pictures:
            stated["pictures"] = [picture._asdict() for picture in self.pictures]
        return stated

    @classmethod
    def from_dict(cls, content: Mapping[str, object]) -> "Layout":
        try:
            listed = content.get("pictures", [])
            pictures = [Picture(**picture) for picture in listed]  # type: ignore[attr-defined]
            return cls(**{**content, "pictures": pictures})  # type: ignore[arg-type]
        except TypeError as error:
            raise OmtError("This is not a layout ({error}).", error=error) from error

    def save(self, path: Path) -> None:
        version = {"format_version": _FORMAT_WITH_QUESTIONS} if self.questions else {}
        write_json(Path(path), version | self.as_dict())

    @classmethod
    def load(cls, path: Path) -> "Layout":
        check_input_file(Path(path))
        fix = Message(
            "This must be a saved layout.",
            Remedy("Write one with --save-layout.", "Choose another file."),
        )
        content = read_json(Path(path), _FORMAT_WITH_QUESTIONS, fix)
        try:
            return cls.from_dict(content)
        except OmtError as error:
            raise OmtError("{what}: {why}", what=Path(path), why=error.message) from error
