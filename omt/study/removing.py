"""Erase people from a study, and from omt's backups of it."""

from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

from omt.errors import OmtError
from omt.messages import Message, Plural, some
from omt.study import facts, people
from omt.study.matching import folded, letters
from omt.study.migration import open_store
from omt.study.saving import backups
from omt.study.store import Store


def _erase(store: Store, names: Sequence[str]) -> tuple[int, int]:
    with store.database.transaction():
        counts = people.erase(store, names)
        facts.renew(store)
    store.database.compact()
    return counts


def _erase_from_backup(path: Path, store: Store, names: Sequence[str]) -> bool:
    """In a backup of another study, the same id with none of her texts is another person."""
    texts = {letters(a.text) for a in store.answers() if a.participant in names} - {""}
    wanted = set(map(folded, names))
    with closing(open_store(path)) as backup:
        same = backup.contents.identity == store.contents.identity
        hers = {
            own[0].participant
            for own in backup.people()
            for said in [{letters(answer.text) for answer in own if answer.is_given}]
            for shared in [len(said & texts)]
            if ((same or shared) and folded(own[0].participant) in wanted)
            or (shared > 1 and shared == len(said) and not same)
        } - {""}
        return bool(hers and _erase(backup, sorted(hers)))


def carry_over(removed: people.Removed, store: Store) -> list[Message]:
    """For an older copy that takes the place of a study, from which people were removed."""
    if not (names := list(filter(removed.person, store.distinct("participant")))):
        return []
    _erase(store, names)
    return [Message("Left out, having been removed from the study: {n}.", n=len(names))]


def remove(store: Store, ids: Sequence[str]) -> list[Message]:
    """The backups come first, so that a removal that was cut off can be repeated."""
    names, path, notes = people.find(store, ids), store.database.path, list[Message]()
    for backup in sorted(backups(path)) if path else ():
        try:
            if path and not backup.samefile(path) and _erase_from_backup(backup, store, names):
                notes.append(Message("Also erased from the backup {path}.", path=backup))
        except OmtError as error:
            notes.append(
                Message(
                    "The backup {path} may still hold them: {problem}",
                    "Delete it.",
                    path=backup,
                    problem=error.message,
                )
            )
    answers, codes = _erase(store, names)
    return [
        Message(
            "Removed {names}, with {answers} and {codes}.",
            names=some(names),
            answers=Plural("{n} answer", "{n} answers", n=answers),
            codes=Plural("{n} human code", "{n} human codes", n=codes),
        ),
        *notes,
        Message(
            "Your exports, workbooks and own copies still hold their answers, as does any model "
            "that was trained on them."
        ),
    ]
