"""Find the study's answer that a row of another table speaks of. Never by position."""

import hashlib
import re
from collections import defaultdict
from collections.abc import Iterable

from omt.errors import OmtError
from omt.study.records import CodedAnswer
from omt.study.store import Store
from omt.survey.answers import Answer
from omt.survey.survey import Survey

_ZEROS = re.compile(r"(?<!\d)0+(?=\d)|(?<=\d)[.,]0+$")


def letters(text: str) -> str:
    """What is left of a text, whatever a spreadsheet did to its spacing and quotation marks."""
    return re.sub(r"\W+", "", text)


def text_key(text: str) -> str:
    """Enough of a text to tell it from another's, even if a cell was cut."""
    return letters(text[:1000])[:200]


def fingerprint(text: str) -> str:
    """Stands for a text key without giving the text away. No spreadsheet takes it for a number."""
    return "t" + hashlib.blake2b(text_key(text).encode(), digest_size=6).hexdigest()


def resaved(name: str) -> str:
    """An id as a spreadsheet may have saved it: 007 and 7.0 are 7."""
    return _ZEROS.sub("", name)


def folded(name: str) -> str:
    """The same for 007 and 7, and for p1 and P 01."""
    return resaved("".join(name.casefold().split()))


class Names:
    """Finds a participant by her id as written; else in another spelling, if only one fits."""

    def __init__(self, known: Iterable[str]) -> None:
        self._alike: dict[str, set[str]] = defaultdict(set)
        self.respelt: list[str] = []
        for name in filter(None, known):
            self._alike[folded(name)].add(name)

    def find(self, name: str) -> str:
        alike = self._alike.get(folded(name), set())
        if name in alike:
            return name
        if len(alike) != 1:
            return ""
        self.respelt.append(f"{name} = {min(alike)}")
        return min(alike)


def _names(answer_id: str, participant: str, wave: str, picture: str) -> list[str]:
    """What an answer goes by, in order of preference."""
    place = [resaved(f"at {participant} {wave} {picture}")] if participant and picture else []
    return [f"id {answer_id}", f"like {resaved(answer_id)}", *place]


class Matcher:
    """By the id as written; else without its zeros; else by participant, wave and picture."""

    def __init__(self, store: Store) -> None:
        self._name, self._contents = store.name, store.contents
        self.unchecked: list[str] = []  # ids that matched loosely, with no text to confirm it
        self._index: dict[tuple[str, str | None], list[int]] = defaultdict(list)
        self._revisions: dict[int, dict[str, int]] = defaultdict(dict)  # by fingerprint
        for number, revision, text in store.earlier_texts():
            self._revisions[number][fingerprint(text)] = revision
        self._waveless: dict[str, CodedAnswer] = {}  # by their ids, from before a further wave
        self._own_ids: set[str] = set()
        for answer in store.answers():
            if self._contents.waves[1:] and answer.id == f"{answer.participant}_{answer.picture}":
                self._waveless[resaved(answer.id)] = answer
            else:
                self._own_ids.add(answer.id)
            texts = self._revisions[answer.number]
            texts[fingerprint(answer.text)] = answer.revision
            for name in _names(answer.id, answer.participant, answer.wave, answer.picture):
                for text in texts:
                    self._index[name, text].append(answer.number)
                self._index[name, None].append(answer.number)

    def _numbers(self, name: str, text: str | None = None) -> list[int]:
        return self._index.get((name, text), [])

    def revision(self, number: int, text: str) -> int | None:
        """Which wording of the answer has this fingerprint."""
        return self._revisions[number].get(text)

    def by_id(self, answer_id: str, text: str | None = None) -> list[int]:
        """The answers with this id, and with a text of this fingerprint, now or earlier."""
        exact, loose = _names(answer_id, "", "", "")
        return self._numbers(exact, text) or self._numbers(loose, text)

    def _in_wave(self, survey: Survey, row: Answer, first: CodedAnswer) -> list[str]:
        """Such an id fits every wave, unless the file uses the other waves' ids too."""
        if row.wave in self._contents.waves:
            return _names("", first.participant, row.wave, first.picture)[2:]
        if not any(other.id in self._own_ids for other in survey.answers):
            raise survey.table.error(
                row.row,
                "The id {id!r} fits each wave of {study}: {names:, }.",
                "Add a column 'wave' or 'text'.",
                id=row.id,
                study=self._name,
                names=list(self._contents.waves),
            )
        return []

    def find(self, survey: Survey, row: Answer) -> list[int]:
        """The row's answer, or several that share id and text; none if the id is unknown."""
        if not survey.has_ids:
            raise survey.table.missing(
                "{path} has no column 'id'.", "Rows are matched by id, so add one."
            )
        names = _names(row.id, row.participant, row.wave, row.picture)
        text = fingerprint(row.text) if survey.has_texts and self._contents.has_texts else None
        if text is None and (first := self._waveless.get(resaved(row.id))):
            names = self._in_wave(survey, row, first) or names
        if text is None and not self._contents.has_ids:  # its ids are only the order of its rows
            raise OmtError(
                "{study} has no ids of its own, so only the texts can show which answer is meant.",
                "Keep the column 'text' in both files, or give both a column 'id'.",
                study=self._name,
            )
        for name in names:
            numbers = self._numbers(name, text)
            if text is None and len(numbers) > 1:
                raise survey.table.error(
                    row.row,
                    "{study} has the id {id!r} twice.",
                    "Make the ids unique.",
                    study=self._name,
                    id=row.id,
                )
            if numbers:
                if text is None and name.startswith("like "):
                    self.unchecked.append(row.id)
                return numbers
        if any(map(self._numbers, names)):
            raise survey.table.error(
                row.row,
                "The id {id!r} has another text in {study}.",
                "Check that both files are from one study, and that no column was sorted on its "
                "own.",
                id=row.id,
                study=self._name,
            )
        return []
