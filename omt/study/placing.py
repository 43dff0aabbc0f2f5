"""Find the place in a study of each row of an import: its wave, its person and its answer."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import count
from typing import NamedTuple, TypeVar

from omt.blanks import is_empty
from omt.errors import OmtError
from omt.messages import Remedy, some
from omt.study import waves
from omt.study.matching import Names, folded, letters
from omt.study.people import Removed
from omt.study.records import CodedAnswer
from omt.study.store import Store
from omt.survey.answers import Answer
from omt.survey.survey import Survey

Row = TypeVar("Row", Answer, CodedAnswer)
_TELLING = 12  # letters; a shorter text may well be written twice


@dataclass(frozen=True)
class Adding:
    """What the user says of an import, beyond its columns."""

    wave: str | None = None  # that all its rows belong to
    first_wave: str | None = None  # for the answers so far, if they have none
    newcomers: bool = False  # its people are new, even under ids that the study has
    same_people: bool = False  # its people are the study's, however their texts or ids have changed


class Placed(NamedTuple):
    row: Answer  # with the study's names for its person and wave, and an id of its own
    known: CodedAnswer | None


@dataclass
class Placing:
    rows: list[Placed] = field(default_factory=list)
    first_wave: str = ""  # the name that the answers so far get
    respelt: list[str] = field(default_factory=list)
    removed: int = 0  # people who are left out, having been removed from the study


def owner(answer: Answer | CodedAnswer) -> str:
    return answer.participant or answer.id


def _by_owner(answers: Iterable[Row]) -> dict[str, list[Row]]:
    found = defaultdict(list)
    for answer in answers:
        found[owner(answer)].append(answer)
    return dict(found)


def _said(answers: Iterable[Answer | CodedAnswer]) -> set[tuple[str, str]]:
    return {(folded(a.picture), letters(a.text)) for a in answers if not is_empty(a.text)}


def _id(name: str) -> str:
    """The same for 017, 17 and the second 17, which is 17#2."""
    return folded(name.partition("#")[0])


def _free(name: str, taken: set[str]) -> str:
    names = (f"{name}#{n}" if n > 1 else name for n in count(1))
    taken.add(name := next(own for own in names if own not in taken))
    return name


class _Placer:
    def __init__(self, store: Store, survey: Survey, how: Adding) -> None:
        self.store, self.survey, self.how, self.placing = store, survey, how, Placing()
        self.known = store.answers()
        self.by_order = not survey.has_ids and not survey.has_own_people
        self._names = {"path": survey.table.path, "study": store.name}

    def _repeated_wave(self, rows: Iterable[Answer]) -> str | None:
        """The wave of the study whose texts these rows mostly repeat."""
        said, texts = _said(rows), defaultdict(list)
        for answer in self.known:
            texts[answer.wave].append(answer)
        shares = {
            wave: len(said & own) / min(len(said), len(own))
            for wave, answers in texts.items()
            if said and (own := _said(answers))
        }
        best = max(shares, key=shares.__getitem__, default=None)
        return best if best is not None and shares[best] > 0.5 else None

    def _wave_of(self, name: str, rows: Sequence[Answer]) -> str:
        """The study's name for one of the file's waves."""
        have = self.store.contents.waves
        if self.how.wave:
            name = Names(have).find(self.how.wave) or self.how.wave
            if (repeated := self._repeated_wave(rows)) not in (None, name):
                raise OmtError(
                    "{path} repeats the texts of the wave {name!r}. Nothing was added.",
                    "Check that it is the right file.",
                    name=repeated,
                    **self._names,
                )
            return name
        if found := Names(have).find(name):
            return found
        repeated = self._repeated_wave(rows) if have else None
        if name and repeated:
            raise OmtError(
                "The wave {name!r} of {path} has the answers of the wave {other!r} of {study}.",
                Remedy(
                    "Rename it first: omt waves {study} --rename {other}={name}",
                    "Rename it first, under “People and variables”.",
                ),
                name=name,
                other=repeated,
                **self._names,
            )
        if not name and have[1:] and not repeated and not self.survey.has_waves:
            raise OmtError(
                "{study} has the waves {names}, and {path} does not say which is its own.",
                Remedy("Give --wave NAME, or --wave-column.", "Choose the wave."),
                names=list(have),
                **self._names,
            )
        return name or repeated or ("" if self.survey.has_waves else "".join(have))

    def _first_wave(self, by_wave: dict[str, list[Answer]]) -> str:
        if self.how.first_wave or self.how.wave:
            return self.how.first_wave or waves.name_before(self.how.wave or "")
        for name in (name for name, rows in by_wave.items() if self._repeated_wave(rows) == ""):
            return name
        raise OmtError(
            "{path} has waves, and {study} has none so far.",
            Remedy(
                "Name the wave of its answers with --first-wave.",
                "Name the wave of the answers so far.",
            ),
            **self._names,
        )

    def in_waves(self) -> list[Answer]:
        by_wave = defaultdict(list)
        for row in self.survey.answers:
            by_wave[row.wave].append(row)
        if self.how.wave in self.survey.table.keys:
            raise OmtError(
                "{name!r} is a column of {path}, and no wave's name.",
                Remedy("Give it as --wave-column.", "Mark that column as the wave."),
                name=self.how.wave,
                **self._names,
            )
        if self.how.wave and len(by_wave.keys() - {""}) > 1:
            raise OmtError(
                "{path} has several waves of its own.",
                Remedy("Leave out --wave.", "Do not choose a wave."),
                **self._names,
            )
        if self.known and not self.store.contents.has_waves and (self.how.wave or any(by_wave)):
            self.placing.first_wave = self._first_wave(by_wave)
        names = {name: self._wave_of(name, rows) for name, rows in by_wave.items()}
        if first := self.placing.first_wave:
            self.known = [answer._replace(wave=first) for answer in self.known]
        return [_moved(row, row.participant, names[row.wave]) for row in self.survey.answers]

    def _twins(self, incoming: dict[str, list[Answer]]) -> dict[str, str]:
        """For each of these people, the study's person most of whose texts she has."""
        people, writers = _by_owner(self.known), defaultdict(set)
        for answer in self.known:
            writers[answer.wave, letters(answer.text)].add(owner(answer))
        found = {}
        for name, rows in incoming.items():
            keys = [(row.wave, letters(row.text)) for row in rows]
            rare = [key for key in keys if len(writers[key]) == 1 and len(key[1]) >= _TELLING]
            votes = Counter(other for key in rare for other in writers[key])
            for other in [other for other, _ in votes.most_common(1)]:
                hers = _said(a for a in people[other] if a.wave in {row.wave for row in rows})
                if 2 * len(hers & _said(rows)) > len(hers):
                    found[name] = other
        return found

    def _by_texts(self, incoming: dict[str, list[Answer]], free: set[str]) -> dict[str, str]:
        """For people with no id: by their texts, or by their row if the others kept theirs."""
        people, found = _by_owner(self.known), {}
        alike = defaultdict(list)
        for name in (name for name in people if name in free):
            alike[frozenset((a.wave, *said) for a in people[name] for said in _said([a]))].append(
                name
            )
        twins = self._twins(incoming)
        for name, rows in incoming.items():
            same = alike[frozenset((a.wave, *said) for a in rows for said in _said([a]))]
            candidates = [*sorted(same if _said(rows) else (), key=name.__ne__), twins.get(name)]
            if other := next((other for other in candidates if other in free), None):
                found[name] = other
                free.remove(other)
        if (
            2 * sum(name == other for name, other in found.items()) >= len(people)
            or found.keys() >= incoming.keys()
        ):
            found |= {name: name for name in incoming if name in free and name not in found}
        return found

    def _by_ids(self, incoming: dict[str, list[Answer]], free: set[str]) -> dict[str, str]:
        """Where her texts are another's in the study, they count for more than her id."""
        writers = self._twins(incoming)
        twins = {name: o for name, o in writers.items() if writers.get(o) != o}
        twins = {name: other for other, name in {o: n for n, o in twins.items()}.items()}
        free -= set(twins.values())
        found = {name: name for name in incoming if name in free and name not in twins}
        names = Names(free - found.keys())
        for name in (name for name in incoming if name not in found and name not in twins):
            if (other := names.find(name)) and other not in found.values():
                found[name] = other
        free -= set(found.values())
        pairs = [f"{name} = {other}" for name, other in twins.items() if _id(name) != _id(other)]
        if pairs and not self.how.same_people:
            raise OmtError(
                "{path} has the answers of people in {study} under other ids: {pairs}. Nothing was "
                "added.",
                Remedy(
                    "Name the same id column as before. Or give --same-people to know them by "
                    "their texts, or --newcomers if they are other people.",
                    "Mark the same id column as before, or say below who these people are.",
                ),
                pairs=some(pairs),
                **self._names,
            )
        found |= twins
        self.placing.respelt += [f"{name} = {own}" for name, own in found.items() if name != own]
        return found

    def people(self, incoming: dict[str, list[Answer]]) -> dict[str, str]:
        """The study's name for each person of the file, new ones too."""
        taken = set(_by_owner(self.known))
        nameless = {
            name: rows
            for name, rows in incoming.items()
            if self.by_order or ("missing_id" in rows[0].flags and name.startswith("row"))
        }
        named = {name: rows for name, rows in incoming.items() if name not in nameless}
        free = set(taken)
        if self.how.newcomers:  # unless this very file was added before
            found = {n: o for n, o in self._twins(named).items() if o.partition("#")[0] == n}
        else:
            found = self._by_ids(named, free)
        found |= self._by_texts(nameless, free) if nameless else {}
        highest = max((int(name) for name in taken if name.isdecimal()), default=0)
        numbers = map(str, count(highest + 1))
        for name in (name for name in incoming if name not in found):
            found[name] = _free(next(numbers) if self.by_order else name, taken)
        return found

    def answers(self, rows: Sequence[Answer]) -> Iterator[Placed]:
        """By id; else by picture; else, where rows have no name of their own, by text."""
        waiting = defaultdict(list)
        for answer in self.known:
            for key in self._keys(answer):
                waiting[key].append(answer)
        met, ids = set[int](), {answer.id for answer in self.known}
        for row in rows:
            found = (a for key in self._keys(row) for a in waiting[key] if a.number not in met)
            if known := next(found, None):
                met.add(known.number)
                yield Placed(row._replace(id=known.id), known)
            else:
                yield Placed(row._replace(id=_free(row.id, ids)) if row.id in ids else row, None)

    def _keys(self, answer: Answer | CodedAnswer) -> list[tuple[str, ...]]:
        place = (owner(answer), answer.wave)
        keys = [(*place, "id", folded(answer.id))] if self.survey.has_ids else []
        if answer.picture or not answer.participant:
            return [*keys, (*place, "picture", folded(answer.picture))]
        return [*keys, (*place, "text", letters(answer.text))]


def _moved(row: Answer, person: str, wave: str) -> Answer:
    """An id that was made from the row's names follows them."""
    if (person, wave) == (row.participant, row.wave):
        return row
    made = "_".join(filter(None, (row.participant, row.wave, row.picture))) == row.id
    own = "_".join(filter(None, (person, wave, row.picture))) if made else row.id
    return row._replace(id=own, participant=person, wave=wave)


def place(store: Store, survey: Survey, how: Adding) -> Placing:
    placer, removed = _Placer(store, survey, how), Removed(store)
    rows, placing = placer.in_waves(), placer.placing
    if not placer.known and not removed:
        placing.rows = [Placed(row, None) for row in rows]
        return placing
    incoming, texts = _by_owner(rows), defaultdict(list)
    for row in rows:
        texts[owner(row), row.wave].append(row.text)
    gone = {name for (name, _), own in texts.items() if removed.texts(own)}
    gone |= set(filter(removed.person, () if placer.by_order or how.newcomers else incoming))
    names = placer.people({name: own for name, own in incoming.items() if name not in gone})
    placing.removed = len(gone)
    placing.rows = list(
        placer.answers(
            [
                _moved(row, names[row.participant], row.wave)
                if row.participant
                else row._replace(id=names[row.id])
                for row in rows
                if owner(row) not in gone
            ]
        )
    )
    return placing
