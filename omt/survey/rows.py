"""From a table's rows to answers, as a Plan says."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property

from omt.messages import Remedy
from omt.survey.answers import Answer, is_personal, join_cells
from omt.survey.cells.grid import Record
from omt.survey.kept import Kept
from omt.survey.labels import read_labels
from omt.survey.plan import WHOLE_ROW, Plan, Slot
from omt.survey.questions import in_order
from omt.survey.roles import repeats
from omt.survey.tools import Marks

_FLOAT_ID = re.compile(r"(\d+)[.,]0")


def _joined_id(*parts: str) -> str:
    return "_".join(filter(None, parts))


class Rows:
    def __init__(self, plan: Plan, kept: Kept, footers: set[int]) -> None:
        self.plan, self.table, self.roles = plan, plan.table, plan.roles
        self.kept, self.footers = kept, footers
        self._waves = list(dict.fromkeys(slot.wave for slot in plan.texts))
        self._marks = Marks(plan.table, self._waves)
        self._mixed = plan.table.find("motclass") if plan.codes else None

    def answers(self) -> Iterator[Answer]:
        return self._long() if self.plan.is_long else self._wide()

    def _names(self, number: int, cells: list[str], columns: Sequence[int | None]) -> list[str]:
        return [
            "" if c is None else cells[c] if cells[c].isalnum() else self._checked(number, cells, c)
            for c in columns
        ]

    def _checked(self, number: int, cells: list[str], column: int) -> str:
        name = cells[column]
        if is_personal(name):
            raise self.table.error(
                number,
                "The id in {name!r} is an e-mail or IP address, which must stay out of the output.",
                Remedy(
                    "Choose another column with --id-column or --participant-column.",
                    "Mark another column as the person, or none.",
                ),
                name=self.table.columns[column],
            )
        as_float = _FLOAT_ID.fullmatch(name)  # pandas writes 7 as 7.0 once a column has a gap
        return as_float[1] if as_float else name if name.strip("-?.") else ""

    def _flags(self, number: int, cells: list[str], wave: str = "") -> tuple[str, ...]:
        return ("footer",) if number in self.footers else self._marks.flags(cells, wave)

    def _codes(self, slot: Slot, number: int, cells: list[str]) -> dict[str, str]:
        if not self.plan.codes or number in self.footers:
            return {}
        if self._mixed is not None and cells[self._mixed].lower() == "mixed":  # in the PSE
            return {}
        coders = self.plan.codes.get(slot, {})
        labels = read_labels(self.table, coders, number, cells)
        only = next(iter(coders)) if len(coders) == 1 else ""
        if self.plan.coder is not None and only in labels:
            labels[cells[self.plan.coder]] = labels.pop(only)
        return labels

    def _wide(self) -> Iterator[Answer]:
        seen: Counter[tuple[str, str, str]] = Counter()
        for position, (number, cells) in enumerate(self.table.rows(), 1):
            person, row_wave = self._names(number, cells, (self.roles.participant, self.roles.wave))
            marks = {wave: self._flags(number, cells, wave) for wave in self._waves}
            flags: tuple[str, ...] = ()
            if self.roles.participant is None:
                person = str(position)
            elif not person:
                person, flags = f"row{number}", ("missing_id",)
            coder = "" if self.plan.coder is None else cells[self.plan.coder]
            seen[person, row_wave, coder] += 1
            if (count := seen[person, row_wave, coder]) > 1:
                # Kept apart, or two rows would be scored as one person.
                person, flags = f"{person}#{count}", ("duplicate_id", *flags)
            values = self.kept.values(cells)
            for slot, columns in self.plan.texts.items():
                text, own_flags = join_cells([cells[column] for column in columns])
                own_flags = () if number in self.footers else own_flags
                wave = slot.wave or row_wave
                yield Answer(
                    *(_joined_id(person, wave, slot.picture), text, person, slot.picture),
                    *((*flags, *marks[slot.wave], *own_flags), wave, number, values),
                    *(self._codes(slot, number, cells), cells),
                )

    @cached_property
    def _ids_return_in_waves(self) -> bool:
        own, wave = self.roles.id, self.roles.wave
        if own is None or wave is None:
            return False
        return repeats(self.table, [own, wave]) < repeats(self.table, [own])

    def _long(self) -> Iterator[Answer]:
        roles, texts, coder = self.roles, self.plan.texts[WHOLE_ROW], self.plan.coder
        by_own_id = roles.id is not None and not self.plan.joins_rows
        groups = self._questions() if self.plan.joins_rows else zip(self.table.rows())
        seen: set[object] = set()
        for position, rows in enumerate(groups, 1):
            number, cells = rows[0] if len(rows) == 1 else self._as_one_row(rows)
            own, person, wave, picture = self._names(number, cells, roles[:4])
            text, flags = join_cells([row[column] for _, row in rows for column in texts])
            if number in self.footers:  # its numbers are sums, and name no wave or picture
                person, wave, picture, flags = person and next(filter(None, cells)), "", "", ()
            flags += self._flags(number, cells)
            if roles.participant is not None and not person:
                person, flags = f"row{number}", (*flags, "missing_id")
            if not by_own_id:
                own = _joined_id(person, wave, picture) if person and picture else str(position)
            elif not own:
                own, flags = f"row{number}", tuple(dict.fromkeys((*flags, "missing_id")))
            elif self._ids_return_in_waves:
                own = _joined_id(own, wave)
            key = own if coder is None else (own, cells[coder])
            if key in seen:
                flags = (*flags, "duplicate_id")
            seen.add(key)
            codes = self._codes(WHOLE_ROW, number, cells)
            values = self.kept.values(cells)
            yield Answer(own, text, person, picture, flags, wave, number, values, codes, cells)

    def _questions(self) -> Iterator[list[Record]]:
        """Each answer's rows, in question order."""
        roles = self.roles
        known = (roles.participant, roles.wave, roles.picture, self.plan.coder)
        answers = defaultdict(list)
        for number, cells in self.table.rows():
            key = tuple(cells[column] for column in known if column is not None)
            answers[number if number in self.footers else key].append((number, cells))
        return map(self._in_question_order, answers.values())

    def _in_question_order(self, rows: list[Record]) -> list[Record]:
        if self.roles.question is None or self.roles.participant is None:
            return rows
        asked: dict[str, Record] = {}
        for number, cells in rows:
            if asked.setdefault(cells[self.roles.question], (number, cells))[0] != number:
                raise self.table.error(
                    number,
                    "Participant {name} has answered this question before.",
                    Remedy(
                        "Keep one row, or name the wave with --wave-column.",
                        "Keep one row, or mark the wave's column.",
                    ),
                    name=cells[self.roles.participant],
                )
        return [asked[question] for question in in_order(list(asked))]

    def _as_one_row(self, rows: Sequence[Record]) -> Record:
        """An answer's label, or any other cell, may stand in one of its rows or in all."""
        coders = self.plan.codes.get(WHOLE_ROW, {})
        labels = {column for columns in coders.values() for column in columns.values()}
        joined = [""] * len(self.table.columns)
        for number, cells in rows:
            joined = [earlier or cell for earlier, cell in zip(joined, cells, strict=True)]
            for column in labels:
                if cells[column] and cells[column].casefold() != joined[column].casefold():
                    raise self.table.error(
                        number,
                        "Another question on this picture has the label {label!r}.",
                        "Give a picture one label, or delete the question column to keep the rows "
                        "apart.",
                        label=joined[column],
                    )
        return rows[0][0], joined
