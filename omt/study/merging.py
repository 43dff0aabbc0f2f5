"""Add a file's human codes to those that a study has. The newest, by when it was made, counts."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path

from omt.errors import OmtError
from omt.messages import Message, Plural, Remedy
from omt.study.records import UNNAMED, Coding
from omt.study.store import Store


def origin_of(path: Path, workbook: str = "") -> str:
    """Tells files apart, and copies of one review workbook from others, without naming them."""
    parts = (str(path.resolve()) if path.is_file() else "", workbook)
    return "/".join(
        part and hashlib.sha256(ascii(part).encode()).hexdigest()[:12] for part in parts
    )


def workbook_of(origin: str) -> str:
    return origin.partition("/")[2]


def _place(coding: Coding) -> tuple[int, str, str]:
    """Within which a later coding replaces an earlier one."""
    coder = "" if coding.kind == "adjudication" else coding.coder.casefold()
    return coding.answer, coder, coding.kind


def _is_another_file(before: Coding, coding: Coding) -> bool:
    one, other = (own.origin.partition("/")[0] for own in (before, coding))
    return not one or one != other


def _repeats(before: Coding, coding: Coding) -> bool:
    """Unless it adds a note, or shows that the code was given blind or in a sample."""
    adds = coding.sample not in (None, before.sample) or (coding.blind and not before.blind)
    adds &= bool(workbook_of(coding.origin))
    return before.code == coding.code and coding.note in ("", before.note) and not adds


def _two_coders(answer_id: str) -> OmtError:
    return OmtError(
        "The file and the study give the answer {id!r} different codes, and neither names its "
        "coder. Nothing was saved.",
        Remedy(
            "For a second coder, give --coder NAME. To correct the first, give --coder {unnamed}.",
            "Give the coder's name.",
        ),
        id=answer_id,
        unnamed=UNNAMED,
    )


def reassign(store: Store, codings: Sequence[Coding], addressee: str) -> list[Message]:
    """A workbook, as it was saved once, is one coder's work.

    If it was read under another name, its codes are taken back from her.
    """
    if not (codings and workbook_of(origin := codings[0].origin)):
        return []
    coder, given = codings[0].coder, {(c.answer, c.code) for c in codings}
    save = workbook_of(origin), codings[0].time
    is_anothers = addressee and store.log.spelling(addressee) in {*store.log.coders()} - {coder}
    hers = (c for c in store.log.standing() if c.coder == coder and c.kind == codings[0].kind)
    earlier = {c.answer: c.code for c in hers if workbook_of(c.origin) != workbook_of(origin)}
    if is_anothers and any(earlier.get(c.answer) not in (None, "", c.code) for c in codings):
        raise OmtError(
            "This workbook is {other}'s, and would replace codes that {coder} has given. Nothing "
            "was saved.",
            "Check the coder's name.",
            other=addressee,
            coder=coder,
        )
    others = (c for c in store.log.unretracted() if c.coder != coder)
    before = [c for c in others if (workbook_of(c.origin), c.time) == save]
    if not before or not all((c.answer, c.code) in given for c in before):
        note = Message(
            "This workbook was written for {other}, and is read as {coder}'s.",
            other=addressee,
            coder=coder,
        )
        return [note] if addressee and addressee.casefold() != coder.casefold() else []
    store.log.retract(before)
    note = Message(
        "This file had been read as {other}'s. Its codes are now {coder}'s alone.",
        other=before[0].coder,
        coder=coder,
    )
    return [note]


def _cleared(standing: Iterable[Coding], codings: Sequence[Coding]) -> list[Message]:
    files, places = {(c.origin, c.coder) for c in codings}, set(map(_place, codings))
    own = (c for c in standing if c.code and workbook_of(c.origin) and (c.origin, c.coder) in files)
    count = sum(_place(coding) not in places for coding in own)
    note = Message("Codes that this workbook no longer has, and that stay: {n}.", n=count)
    return [note] if count else []


def merge(store: Store, codings: Sequence[Coding], named: bool, is_copy: bool) -> list[Message]:
    """Applying a file twice changes nothing, even after corrections.

    `named` is whether the user has said who coded. A table that omt wrote `is_copy` of the codes.
    """
    standing = {_place(coding): coding for coding in store.log.standing()}
    read = defaultdict(set)  # what each workbook has said before, with its notes
    for coding in (c for c in store.log.unretracted() if workbook_of(c.origin)):
        read[_place(coding), coding.code, workbook_of(coding.origin)].add(coding.note)
    copiable = store.log.history() if is_copy else []
    ever = {(coding.answer, coding.coder.casefold(), coding.code) for coding in copiable}
    new, replaced, outdated = [], Counter[str](), 0
    for coding in codings:
        before, workbook = standing.get(_place(coding)), workbook_of(coding.origin)
        differs = not before or before.code != coding.code
        is_older = bool(before and coding.time and coding.time < before.time)
        noted = read[_place(coding), coding.code, workbook]
        was_read = bool(noted) and (differs or coding.note in noted)
        edited_back = before and differs and workbook_of(before.origin) == workbook and not is_older
        copied = coding.sight != "seen"
        copied &= (coding.answer, coding.coder.casefold(), coding.code) in ever
        if before and _repeats(before, coding):
            continue
        is_stale = copied or (was_read and not edited_back)
        is_nameless = coding.kind == "code" and coding.coder == UNNAMED and not named
        if is_nameless and before and differs and not is_stale and _is_another_file(before, coding):
            raise _two_coders(store.answer(coding.answer).id)
        if is_stale:
            outdated += differs and bool(coding.code)
            continue
        new.append(coding)
        outdated += differs and is_older
        replaced[coding.coder] += bool(before) and differs and not is_older
    store.log.add(new)
    notes: list[Message] = [
        Plural(
            "{n} code takes the place of an earlier one by the coder {coder!r}.",
            "{n} codes take the place of earlier ones by the coder {coder!r}.",
            Remedy(
                "If they are another coder's, apply the workbook again with --coder NAME.",
                "If they are another coder's, read the workbook again under her name.",
            ),
            n=count,
            coder=coder,
        )
        for coder, count in (+replaced).items()
    ]
    kept = Plural(
        "{n} code of the file has been corrected since. The correction stands.",
        "{n} codes of the file have been corrected since. The corrections stand.",
        n=outdated,
    )
    return [*notes, *[kept] * bool(outdated), *_cleared(standing.values(), codings)]
