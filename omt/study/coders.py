"""A study's human coders: their progress, their names, and their decisions."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from omt.errors import OmtError
from omt.messages import Message, Plural, Remedy, some
from omt.study.matching import Matcher
from omt.study.store import Store


class Progress(NamedTuple):
    coder: str
    codes: int
    blind: int
    skipped: int
    decisions: int
    last: str  # the time of her latest coding
    samples: dict[int, int]  # how many answers of each she has coded


def progress(store: Store) -> list[Progress]:
    standing, samples, found = store.log.standing(), store.samples(), []
    included = {answer.number for answer in store.answers() if not answer.excluded}
    for coder in store.log.coders():
        own = [coding for coding in standing if coding.coder == coder]
        kinds, codes = Counter(c.kind for c in own), [c for c in own if c.kind == "code"]
        coded = {coding.answer for coding in codes} & included
        found.append(
            Progress(
                *(coder, len(codes), sum(c.blind for c in codes), kinds["skip"]),
                *(kinds["adjudication"], max(coding.time for coding in own)[:19]),
                {sample.number: len(coded & sample.chances.keys()) for sample in samples},
            )
        )
    return found


def rename(store: Store, old: str, new: str, merge: bool = False) -> list[Message]:
    """Merged coders keep all their codings. Of two for one answer, the newer counts."""
    with store.database.transaction() as sql:
        names, old, known = store.log.names(), store.log.spelling(old), store.log.spelling(new)
        for name in (name for name in (old, known)[: 1 + merge] if name not in names):
            raise OmtError(
                "{study} has no coder {name!r}.",
                "Choose from {choices}.",
                study=store.name,
                name=name,
                choices=", ".join(names) or "-",
            )
        if not known:
            raise OmtError("The coder needs a name.")
        if known in names and known != old and not merge:
            raise OmtError(
                "{study} has a coder {name!r} already.",
                Remedy(
                    "If they are one person, use --merge.", "If they are one person, merge them."
                ),
                study=store.name,
                name=known,
            )
        new = " ".join(new.split()) if known == old else known
        codes = [
            {c.answer: c.code for c in store.log.standing() if c.coder == name and c.kind == "code"}
            for name in (old, new)
        ]
        sql.execute("UPDATE codings SET coder = ? WHERE coder = ?", (new, old))
        if new != old:
            sql.execute(
                "INSERT INTO exposures SELECT answer, :new, whose, sight, code, time, after "
                "FROM exposures WHERE coder = :old ON CONFLICT (answer, coder, whose, sight) "
                "DO UPDATE SET after = min(after, excluded.after)",
                {"old": old, "new": new},
            )
            sql.execute("DELETE FROM exposures WHERE coder = ?", (old,))
    differing = sum(codes[1].get(answer, code) != code for answer, code in codes[0].items())
    note = Plural(
        "The two gave {n} answer different codes. The newer one counts.",
        "The two gave {n} answers different codes. The newer ones count.",
        n=differing,
    )
    return [note] if differing else []


def reopen(store: Store, numbers: Sequence[int]) -> None:
    """Take back the decisions on these answers, so that the coders' own codes stand again."""
    with store.database.transaction():
        decisions = [c for c in store.log.unretracted() if c.kind == "adjudication"]
        if undecided := set(numbers) - {coding.answer for coding in decisions}:
            raise OmtError(
                "Nobody has decided {ids}, so there is nothing to reopen.",
                ids=some([answer.id for answer in store.listed(undecided)]),
            )
        store.log.retract(coding for coding in decisions if coding.answer in numbers)


def numbers_of(store: Store, ids: Sequence[str]) -> list[int]:
    matcher = Matcher(store)
    for name in (name for name in ids if not matcher.by_id(name)):
        raise OmtError("The id {id!r} is not in {study}.", id=name, study=store.name)
    return [number for name in ids for number in matcher.by_id(name)]
