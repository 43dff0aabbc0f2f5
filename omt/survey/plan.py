"""A Layout resolved against one table: columns by position, with nothing left to detect."""

from dataclasses import dataclass, field, replace
from typing import NamedTuple

from omt.messages import Message
from omt.survey.cells.table import Table
from omt.survey.layout import Layout, Picture


class Slot(NamedTuple):
    """Where the answer to one picture stands in each row of a wide table."""

    wave: str
    picture: str


class Roles(NamedTuple):
    id: int | None = None
    participant: int | None = None
    wave: int | None = None
    picture: int | None = None
    question: int | None = None


Slots = dict[Slot, list[int]]  # each one's text columns, in question order
CodeColumns = dict[str, dict[str, int]]  # coder -> code, motive or level -> column
WHOLE_ROW = Slot("", "")  # the one slot of a long table


@dataclass(frozen=True)
class Plan:
    table: Table
    roles: Roles
    texts: Slots
    codes: dict[Slot, CodeColumns] = field(default_factory=dict)
    coder: int | None = None  # the column that names each row's coder
    joins_rows: bool = False  # several rows make up one answer
    left_out: dict[str, list[int]] = field(default_factory=dict)  # look like answers; by reason
    warnings: list[Message] = field(default_factory=list)

    @property
    def is_long(self) -> bool:
        return WHOLE_ROW in self.texts

    @property
    def answer_columns(self) -> set[int]:
        coded = (roles for coders in self.codes.values() for roles in coders.values())
        texts = {column for columns in self.texts.values() for column in columns}
        return texts | {column for roles in coded for column in roles.values()}

    @property
    def mapped(self) -> set[int]:
        return self.answer_columns | {c for c in (*self.roles, self.coder) if c is not None}

    def as_layout(self, given: Layout) -> Layout:
        keys = self.table.keys
        names = {role: "" if c is None else keys[c] for role, c in self.roles._asdict().items()}
        layout = replace(given, sheet=self.table.sheet or None, accept=None)
        layout = replace(layout, **{f"{role}_column": name for role, name in names.items()})  # type: ignore[arg-type]
        if self.is_long:
            texts = self.texts[WHOLE_ROW]
            return replace(layout, text_column=keys[texts[0]]) if len(texts) == 1 else layout
        pictures = tuple(
            Picture(slot.picture, tuple(keys[column] for column in columns), slot.wave)
            for slot, columns in self.texts.items()
            if columns
        )
        return replace(layout, answers=None, per_picture=None, wave_answers=(), pictures=pictures)
