"""The table of everything that humans did, which can be read back with its samples."""

import json
import math
from collections import defaultdict
from datetime import UTC, datetime
from typing import cast, get_args

from omt.errors import OmtError
from omt.files.sheet import Sheet
from omt.files.variables import Cell, read_number
from omt.messages import Message
from omt.scheme import parse_label
from omt.study import sampling
from omt.study.columns import labelled_sheet
from omt.study.log import stamp
from omt.study.matching import Matcher, fingerprint
from omt.study.people import Removed
from omt.study.records import Coding, Design, Kind, Sample, Sight
from omt.study.store import Store
from omt.study.tables import naming
from omt.survey.cells.table import Table

_ACT = ("coder", "action", "given_code", "stands", "note", "blind")
_DRAW = ("sample", "design", "chance", "time")
_MORE = ("sight", "earlier_text", "digest", "position", "population", "last_answer", "others")


def _others(sample: Sample, ids: dict[int, str], own: list[Coding], coded: set[int]) -> list[str]:
    """For each of a sample's rows, a share of the drawn answers that have no row in it."""
    drawn = list(enumerate(sample.chances, 1))
    if not sample.is_random:  # those after the last code play no part
        drawn = drawn[: max((place for place, n in drawn if n in coded), default=0)]
    listed = {coding.answer for coding in own}
    rest = [(place, ids[number]) for place, number in drawn if number not in listed]
    shares = (dict(rest[start :: len(own)]) for start in range(len(own)))
    return [json.dumps(share, ensure_ascii=False) if share else "" for share in shares]


def coding_table(store: Store) -> Sheet:
    """In order."""
    names, history = naming(store), store.log.history()
    standing = {coding.number for coding in store.log.standing()}
    answers = {answer.number: answer for answer in store.answers()}
    texts = {(number, revision): text for number, revision, text in store.earlier_texts()}
    ids, coded = {n: answer.id for n, answer in answers.items()}, {c.answer for c in history}
    drawn: dict[int, tuple[list[Cell], list[Cell]]] = {}
    for sample in store.samples():
        own = [c for c in history if c.sample == sample.number and c.answer in sample.chances]
        places = {number: place for place, number in enumerate(sample.chances, 1)}
        frame = len(sample.frame), max(sample.frame, default=0)
        for c, others in zip(own, _others(sample, ids, own, coded), strict=True):
            design: list[Cell] = [sample.number, sample.design, sample.chances[c.answer]]
            drawn[c.number] = design, [places[c.answer], *frame, others]
    rows: list[list[Cell]] = []
    for c in history:
        answer, earlier = answers[c.answer], texts.get((c.answer, c.revision or 0))
        design, place = drawn.get(c.number, ([None, "", None], [None, None, None, ""]))
        rows.append(
            [
                *(getattr(answer, name) for name in names),
                *(c.coder, c.kind, c.code, int(c.number in standing), c.note, int(c.blind)),
                *(*design, c.time, c.sight, earlier or "", fingerprint(earlier or answer.text)),
                *place,
            ]
        )
    return labelled_sheet(names, (), [*_ACT, *_DRAW, *_MORE], rows)


def is_coding_table(table: Table) -> bool:
    return {"id", "coder", "action", "given_code"} <= set(table.columns)


def _time(cell: str) -> str:
    moment = datetime.fromisoformat(cell) if cell else None
    return stamp(moment.replace(tzinfo=moment.tzinfo or UTC)) if moment else ""


def _sample(store: Store, matcher: Matcher, rows: list[tuple[int, dict[str, str]]]) -> int | None:
    """Its number. A table of format 1 has only the coded answers and their chance.

    If the study's size does not follow from those, some are lacking, and it is no sample.
    """
    first = rows[0][1]
    places = {number: int(row.get("position") or n) for n, (number, row) in enumerate(rows)}
    for _, row in rows:
        for place, name in json.loads(row.get("others") or "{}").items():
            places |= dict.fromkeys(matcher.by_id(name), int(place))
    chance = float(read_number(first["chance"]) or 0)
    if first["design"] not in get_args(Design) or not 0 < chance <= 1:
        raise ValueError(first["design"])
    chances = dict.fromkeys(sorted(places, key=places.__getitem__), chance)
    size = int(first.get("population") or round(1.05 * len(chances) / chance))
    sample = Sample(cast(Design, first["design"]), chances, frozenset())
    if "others" not in first:
        for own in (own for own in store.samples() if own.design == sample.design):
            if all(math.isclose(own.chances.get(n, 0), chance, rel_tol=1e-3) for n in chances):
                return own.number
        if sample.is_random and size < sum(1 for _ in sampling.population(store)):
            return None
    last = int(first.get("last_answer") or store.last_number)
    return sampling.restored(store, sample, size, last).number


def _coding(number: int, row: dict[str, str], matcher: Matcher) -> Coding:
    sight = row.get("sight") or ("possible" if row.get("blind") == "0" else "")
    if "sight" not in row and row.get("design") in ("doubtful", "chosen"):
        sight = "seen"
    if row["action"] not in get_args(Kind) or sight not in get_args(Sight) or not row["coder"]:
        raise ValueError(row["action"])
    return Coding(
        *(number, row["coder"], parse_label(row["given_code"]), cast(Kind, row["action"])),
        note=row.get("note", ""),
        time=_time(row.get("time", "")),
        revision=matcher.revision(number, row.get("digest", "")),
        sight=cast(Sight, sight),
    )


def read_coding_table(store: Store, table: Table) -> tuple[list[Coding], list[Message]]:
    """Adds its samples, and the codings that the study lacks. Returns all that were not undone."""
    matcher, removed = Matcher(store), Removed(store)
    acts: dict[int, list[tuple[Coding, str]]] = defaultdict(list)
    drawn, samples, line = defaultdict(list), {}, 0
    try:
        for line, cells in table.rows():
            row = dict(zip(table.columns, cells, strict=True))
            numbers = matcher.by_id(row["id"], row.get("digest") or None)
            if not numbers and not removed.answer(row["id"]):
                raise table.error(
                    line,
                    "{study} has no answer {id!r} with this text.",
                    "Check that both files are from one study.",
                    id=row["id"],
                    study=store.name,
                )
            for number in numbers:
                coding = _coding(number, row, matcher)
                acts[number].append((coding, row.get("sample", "")))
                drawn[row.get("sample", "")].append((number, row))
        samples = {key: _sample(store, matcher, rows) for key, rows in drawn.items() if key}
    except (ValueError, KeyError, OmtError) as error:
        if isinstance(error, OmtError) and error.message.values.get("row"):
            raise
        raise table.error(
            line, "This table of codings has been changed.", "Use it as it was written."
        ) from error
    codings = []
    for own in acts.values():
        kept: list[Coding] = []
        for coding, key in sorted(own, key=lambda act: act[0].time):
            if coding.kind != "undo":
                kept.append(coding._replace(sample=samples.get(key)))
            elif hers := [earlier for earlier in kept if earlier.coder == coding.coder]:
                kept.remove(hers[-1])
        codings += kept
    known = {(c.answer, c.code, c.kind, _time(c.time)) for c in store.log.history()}
    last = {(c.answer, c.coder.casefold(), c.code, c.kind) for c in store.log.standing()}
    new = [
        c
        for c in codings
        if (c.answer, c.code, c.kind, c.time) not in known
        and (c.time or (c.answer, c.coder.casefold(), c.code, c.kind) not in last)
    ]
    store.log.add(sorted(new, key=lambda coding: coding.time))
    had = Message("Codings that the study had already: {n}.", n=len(codings) - len(new))
    partial = Message(
        "The table has only a part of a random sample, so those codes correct no estimate.",
        "Apply the coders' workbooks instead.",
    )
    return codings, [had] * (len(new) < len(codings)) + [partial] * (None in samples.values())
