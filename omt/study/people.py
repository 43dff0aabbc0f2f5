"""Who takes part: exclusions by default and by the user, and the removal of a person."""

import hashlib
import json
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from statistics import median

from omt.errors import OmtError
from omt.files.sheet import Sheet
from omt.messages import Message, Remedy, some, verbatim
from omt.study.matching import Names, folded, letters
from omt.study.records import RULES, CodedAnswer, Participation
from omt.study.store import Store


def check_named(store: Store) -> None:
    if not store.contents.has_participants:
        raise OmtError(
            "{study} has no column 'participant'.",
            Remedy(
                "Name it with --participant-column.",
                "Import the file again, and mark the person's column.",
            ),
            study=store.name,
        )


def answers_of(store: Store) -> list[list[CodedAnswer]]:
    """Of each person in each wave."""
    check_named(store)
    return store.people()


def _answered(answers: Iterable[CodedAnswer]) -> int:
    return len({a.picture for a in answers if a.is_given and "non_answer" not in a.flags})


def _pictures_shown(people: Sequence[Sequence[CodedAnswer]], share: float) -> int:
    """The most that anyone answered; 0 if the rows are a selection, as a coder's sample is."""
    rows = [len({answer.picture for answer in own}) for own in people]
    return max(map(_answered, people)) if median(rows) >= share * max(rows) else 0


def apply_rules(store: Store, answers: Sequence[CodedAnswer]) -> None:
    """A person whom the user has excluded from every wave stays so in a new one."""
    contents, before = store.contents, store.participations()
    decided = {(own.participant, own.wave): own.decision for own in before}
    reasons = {own.participant: own.decision for own in before}
    reasons |= {own.participant: None for own in before if not own.decision}
    waves: dict[str, dict[str, list[CodedAnswer]]] = defaultdict(lambda: defaultdict(list))
    for answer in (answer for answer in answers if answer.participant):
        waves[answer.wave][answer.participant].append(answer)
    rows = []
    for wave, people in waves.items():
        shown = _pictures_shown(list(people.values()), 0.8) if contents.has_pictures else 0
        for name, own in people.items():
            found = {flag for answer in own for flag in answer.flags}
            if _answered(own) < contents.answered * shown - 1e-9:
                found.add("few_answers")
            rule = next((rule for rule in RULES if rule in found), "")
            rows.append(
                Participation(name, wave, rule, decided.get((name, wave), reasons.get(name)))
            )
    with store.database.transaction() as sql:
        sql.execute("DELETE FROM people")
        sql.executemany("INSERT INTO people VALUES (?, ?, ?, ?)", rows)


def find(store: Store, ids: Iterable[str]) -> list[str]:
    """The participants as the study spells them. All must be there."""
    names = Names(own[0].participant for own in answers_of(store))
    found = {name: names.find(name) for name in ids}
    if gone := list(filter(Removed(store).person, found)):
        raise OmtError("Removed already: {names}. Nothing was changed.", names=some(gone))
    if unknown := [name for name, own in found.items() if not own]:
        raise OmtError(
            "{study} has no participant {names}. Nothing was changed.",
            Remedy("omt people {study} lists them.", "Check the spelling."),
            study=store.name,
            names=some(unknown),
        )
    return list(dict.fromkeys(found.values()))


def decide(store: Store, ids: Sequence[str], reason: str, wave: str | None = None) -> int:
    """Exclude for `reason`, or with none include; in all waves, or in one. Returns how many."""
    with store.database.transaction() as sql:
        for name in (names := find(store, ids)):
            query = (
                "UPDATE people SET decision = ? WHERE participant = ? AND wave = coalesce(?, wave)"
            )
            if not sql.execute(query, (reason, name, wave)).rowcount:
                raise OmtError(
                    "Participant {name} has no wave {wave!r}. Nothing was changed.",
                    name=name,
                    wave=wave,
                )
    return len(names)


def reason_of(excluded: str) -> Message:
    return RULES.get(excluded) or verbatim(excluded)


def exclusions(store: Store) -> dict[str, list[Participation]]:
    """By their reason."""
    found = defaultdict(list)
    for own in store.participations():
        found[own.excluded].append(own)
    found.pop("", None)
    return found


def label(own: Participation | CodedAnswer) -> str:
    return f"{own.participant} ({own.wave})" if own.wave else own.participant


def table(store: Store) -> Sheet:
    naming = ["participant", "wave"] if store.contents.has_waves else ["participant"]
    rows = [
        [
            *(getattr(own[0], name) for name in naming),
            *(len(own), _answered(own) if store.contents.has_pictures else None),
            sum(bool(answer.human_code or answer.disputed) for answer in own),
            *("excluded" if own[0].excluded else "included", own[0].excluded),
        ]
        for own in answers_of(store)
    ]
    return Sheet([*naming, "answers", "answered", "human_coded", "status", "reason"], rows)


class Removed:
    """Knows again those who were removed, by digests of their ids and of all their texts.

    An id counts in any spelling, unless the study still has one that is written just so.
    """

    def __init__(self, store: Store) -> None:
        self._store, self._identity = store, store.contents.identity
        self._digests = dict(store.database.rows("SELECT * FROM removed"))
        query = "SELECT 'person', participant FROM people UNION SELECT 'answer', id FROM answers"
        self._present = set(store.database.rows(query)) if self._digests else set()

    def __len__(self) -> int:
        return len(set(self._digests.values()))

    def _digest(self, kind: str, name: str) -> str:
        return hashlib.sha256(f"{self._identity} {kind} {folded(name)}".encode()).hexdigest()[:32]

    def _knows(self, kind: str, name: str) -> bool:
        is_absent = bool(self._digests) and (kind, name) not in self._present
        return is_absent and self._digest(kind, name) in self._digests

    def person(self, name: str) -> bool:
        return self._knows("person", name)

    def answer(self, answer_id: str) -> bool:
        return self._knows("answer", answer_id)

    def texts(self, texts: Iterable[str]) -> bool:
        return self._knows("texts", letters("".join(texts)))

    def add(self, own: Sequence[CodedAnswer]) -> None:
        """`own` are one person's answers in one wave."""
        person = self._digest("person", own[0].participant)
        digests = [person, *(self._digest("answer", answer.id) for answer in own)]
        if texts := letters("".join(answer.text for answer in own)):
            digests.append(self._digest("texts", texts))
        with self._store.database.transaction() as sql:
            query = "INSERT OR IGNORE INTO removed VALUES (?, ?)"
            sql.executemany(query, ((digest, person) for digest in digests))

    def forget(self, name: str) -> None:
        with self._store.database.transaction() as sql:
            sql.execute("DELETE FROM removed WHERE person = ?", (self._digest("person", name),))


def erase(store: Store, names: Sequence[str]) -> tuple[int, int]:
    """Delete all that the study holds of these people. Returns their answers and human codes.

    The caller renews the study's facts, and compacts its file.
    """
    mention = re.compile("|".join(rf"(?<![^\W_]){re.escape(name)}(?![^\W_])" for name in names))
    with store.database.transaction() as sql:
        removed, numbers = Removed(store), set[int]()
        for own in (own for own in store.people() if own[0].participant in names):
            removed.add(own)
            numbers.update(answer.number for answer in own)
        codes = sum(bool(c.code) and c.answer in numbers for c in store.log.standing())
        query = "DELETE FROM answers WHERE participant IN (SELECT value FROM json_each(?))"
        sql.execute(query, (json.dumps(list(names)),))
        contents = store.contents  # The account of the import quotes answers, and names people.
        summary = [*contents.summary[:1], *(s for s in contents.summary if re.match(r"  \w", s))]
        findings = [note for note in contents.findings if not mention.search(str(note))]
        store.describe(replace(contents, summary=tuple(summary), findings=tuple(findings)))
    return len(numbers), codes
