"""Where the answers stand in a table with a row for each person: by wave, then by picture."""

import math
import re
from collections import Counter, defaultdict
from contextlib import suppress
from dataclasses import dataclass, field

from omt.errors import OmtError
from omt.messages import Message, Remedy
from omt.survey.cells.table import Table
from omt.survey.content import Content
from omt.survey.layout import Layout
from omt.survey.pictures import (
    MOST_QUESTIONS,
    AmbiguousError,
    Pictures,
    chosen_pictures,
    detect_pictures,
    likely_answers,
)
from omt.survey.plan import Slot, Slots
from omt.survey.rounds import Names, Rounds, counted_rounds, marked_waves
from omt.survey.selection import select
from omt.survey.tools import own_columns


def _other_questions(table: Table, pictures: Pictures) -> list[str]:
    """Those "pictures" whose labels lack the wording that most share: demographics, say."""
    words = {
        name: {w for c in columns for w in re.findall(r"[^\W\d_]+", table.labels[c].casefold())}
        for name, columns in pictures.items()
    }
    counts = Counter(word for own in words.values() for word in own)
    usual = {word for word, count in counts.items() if 2 * count > len(pictures)}
    if len(usual) < 4:  # too few to be the questions' texts
        return []
    return [name for name, own in words.items() if 3 * len(own & usual) < min(len(own), len(usual))]


def _check_one_wave(table: Table, names: list[str]) -> None:
    """Refuse a picture whose names cross two things, as A and B with Frage1 to Frage3."""
    parts = [re.findall(r"[^\W_]+", name) for name in names]
    varying = [size for part in zip(*parts, strict=False) if (size := len(set(part))) > 1]
    extended = sum(any(b != a and b.startswith(a) for b in names) for a in names)
    if (len(varying) > 1 and math.prod(varying) == len(names)) or 2 * extended == len(names) > 2:
        raise AmbiguousError(
            "{path} is ambiguous: {names} look like one picture shown more than once.",
            Remedy(
                "Name each wave's, as in --wave-answers 't1=*_a' --wave-answers 't2=*_b'. If they "
                "are one answer, add --per-picture {count}.",
                "Name each wave before you click its answers. If they are one answer, enter "
                "{count} questions per picture.",
            ),
            path=table.path,
            count=len(names),
            names=", ".join(names),
        )


@dataclass
class WideReader:
    """Finds the slots, and notes on the way what it leaves out or doubts."""

    table: Table
    content: Content
    layout: Layout
    ignored: set[int] = field(default_factory=set)
    left_out: dict[str, list[int]] = field(default_factory=lambda: defaultdict(list))
    warnings: list[Message] = field(default_factory=list)

    def slots(self) -> Slots:
        """None if nothing was chosen, and no names suggest pictures."""
        if self.layout.pictures:
            return self._given()
        if self.layout.wave_answers:
            waves = {wave: self._chosen(names) for wave, names in self._named_waves().items()}
        elif self.layout.answers:
            names = self._select(self.layout.answers, "--answers")
            waves = {wave: self._chosen(own) for wave, own in self._waves(names).items()}
        else:
            ignored = self.ignored | own_columns(self.table)
            names = {c: name for c, name in enumerate(self.table.columns) if c not in ignored}
            waves = {wave: self._detected(own) for wave, own in self._waves(names).items()}
        return {
            Slot(wave, picture): columns
            for wave, pictures in waves.items()
            for picture, columns in pictures.items()
        }

    def _given(self) -> Slots:
        slots: Slots = {}
        for name, keys, wave in self.layout.pictures:
            if not name or not keys or Slot(wave, name) in slots:
                raise OmtError(
                    "The layout's picture {name!r} needs a name of its own, and a column or more.",
                    name=name,
                )
            slots[Slot(wave, name)] = [self.table.find("", key) or 0 for key in keys]
        return slots

    def _select(self, pattern: str, option: str) -> Names:
        """Without the numeric items that a glob or range caught, as Unipark numbers them too."""
        columns, spelt_out = select(self.table, pattern, option)
        numeric = {c for c in columns if c not in spelt_out and self.content.is_numeric(c)}
        if len(numeric) == len(columns):
            numeric = set()
        self.left_out["numbers only"] += sorted(numeric)
        return {column: self.table.columns[column] for column in columns if column not in numeric}

    def _named_waves(self) -> dict[str, Names]:
        waves: dict[str, Names] = {}
        for entry in self.layout.wave_answers:
            wave, _, pattern = map(str.strip, entry.partition("="))
            if not wave or not pattern or wave in waves:
                raise OmtError(
                    "The wave {entry!r} is not named rightly.",
                    Remedy(
                        "Write --wave-answers NAME=COLUMNS, once for each wave.",
                        "Give each wave a name of its own.",
                    ),
                    entry=entry,
                )
            names = self._select(pattern, "--wave-answers")
            if shared := [names[c] for earlier in waves.values() for c in earlier if c in names]:
                raise OmtError(
                    "The column {name!r} is put into two waves.",
                    Remedy("Check --wave-answers.", "Check the marks."),
                    name=shared[0],
                )
            waves[wave] = names
        return waves

    def _waves(self, names: Names) -> dict[str, Names]:
        """By a mark such as t2; or, if whole sets of pictures come back, by their order."""
        marked = marked_waves(names)
        for waves in (marked, *counted_rounds(names)):
            if self._are_waves(waves, sure=waves is marked):
                return dict(waves)
        return {"": names}

    def _are_waves(self, rounds: Rounds, sure: bool) -> bool:
        texts = [sum(map(self.content.is_text, names)) for names in rounds.values()]
        if len(texts) < 2 or max(texts) < 2:
            return False
        if (self.layout.per_picture or 0) > MOST_QUESTIONS - 1 and not self.layout.answers:
            return False  # the user says that all of them are one answer
        first = next(iter(rounds.values()))
        with suppress(AmbiguousError):
            if len(detect_pictures(self.table, self.content, first)) > 1:
                return True
        return sure and max(texts) > MOST_QUESTIONS - 1

    def _detected(self, names: Names) -> Pictures:
        pictures = detect_pictures(self.table, self.content, names)
        for name in _other_questions(self.table, pictures):
            self.left_out["labelled as other questions"] += pictures.pop(name)
        if pictures and self.layout.per_picture:
            columns = sorted(column for group in pictures.values() for column in group)
            return chosen_pictures(self.table, {c: names[c] for c in columns}, self.layout)
        if pictures:
            _check_one_wave(self.table, [names[c] for c in next(iter(pictures.values()))])
        return pictures

    def _chosen(self, names: Names) -> Pictures:
        pictures = chosen_pictures(self.table, names, self.layout)
        first, *rest = pictures.values()
        if not self.layout.per_picture:
            _check_one_wave(self.table, [names[column] for column in first])
        columns = [column for group in pictures.values() for column in group]
        likely = likely_answers(self.content, columns, len(first))
        if rest and likely[0] != columns[0] and self._stands_out(first, rest):
            keys = self.table.keys
            self.warnings.append(
                Message(
                    "The first picture, from {name} on, reads unlike the others.",
                    Remedy(
                        "If it holds other questions, every picture is shifted: name the answers "
                        "as a range, such as --answers '{first}..{last}'.",
                        "If it holds other questions, every picture is shifted: take those marks "
                        "away.",
                    ),
                    name=keys[columns[0]],
                    first=keys[likely[0]],
                    last=keys[likely[-1]],
                )
            )
        return pictures

    def _stands_out(self, first: list[int], rest: list[list[int]]) -> bool:
        """Whether a question's answers are far shorter for the first picture than for any other."""
        length = self.content.mean_length
        return any(
            0 < 2 * length(own) < min(map(length, others))
            for own, *others in zip(first, *rest, strict=False)
        )
