"""The order of a study's waves."""

import re
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from typing import Any

from omt.errors import OmtError
from omt.files.variables import read_number
from omt.study.records import Contents
from omt.study.store import Store
from omt.survey.answers import natural_key

_STAGES = (
    "baseline|basis|first|erste|pr[eä]|prae|vor|before|start|anfang|beginn|aufnahme|eingang",
    "mid|mitte|zwischen|inter|during|während|second|zweite",
    "post|nach|after|end|abschluss|entlassung|retest|third|dritte",
    "follow|fu(?![a-z])|katamnese",
)
_MONTHS = [
    "jan",
    "feb",
    "m(ä|ae|a)r",
    "apr",
    "ma[iy]",
    "jun",
    "jul",
    "aug",
    "sep",
    "o[ck]t",
    "nov",
    "de[cz]",
]
_DATE = re.compile(r"\d{1,4}[-./]\d{1,4}([-./]\d{2,4})?([ T].*)?")
_BEFORE = {"post": "pre", "nachher": "vorher", "posttest": "pretest", "after": "before"}


def _place(words: Sequence[str], name: str) -> int:
    return next(n for n, word in enumerate(words) if re.search(rf"(?<![^\W\d_])({word})", name))


def _by_number(name: str) -> float:
    return float(next(number for number in [read_number(name)] if number is not None))


def _by_date(name: str) -> datetime:
    from dateutil import parser

    if not _DATE.fullmatch(name):
        month = f"{_place(_MONTHS, name) + 1}"
        return datetime(int(next(re.finditer(r"\d{4}", name))[0]), int(month), 1)
    day_first = "." in name or "-" in name[:3]
    return parser.parse(name, dayfirst=day_first, default=datetime(2000, 1, 1), ignoretz=True)


def _by_stage(name: str) -> object:
    """The last stage that fits, since "follow-up nach 6 Wochen" names two."""
    return -_place(_STAGES[::-1], name), natural_key(name)


def _ranked(names: Sequence[str]) -> list[str] | None:
    """By dates, numbers or usual words, if all names have them."""
    keys: list[Callable[[str], Any]] = [_by_number, _by_date, _by_stage]
    if all(re.fullmatch(r"\d\d?\.\d{4}", name) for name in names):  # month and year
        keys.remove(_by_number)
    if len({re.sub(r"\d+", "#", name.casefold()) for name in names}) == 1:
        keys.append(natural_key)
    for key in keys:
        with suppress(StopIteration, ValueError, OverflowError):
            places = {name: key(name.casefold()) for name in names}
            return sorted(names, key=places.__getitem__)
    return None


def ordered(contents: Contents, occurring: Iterable[str]) -> tuple[str, ...]:
    """Where the names do not tell, or the user has set an order, new waves come last."""
    present = dict.fromkeys(filter(None, occurring))
    names = [name for name in dict.fromkeys((*contents.waves, *present)) if name in present]
    return tuple(names if contents.own_wave_order else _ranked(names) or names)


def name_before(wave: str) -> str:
    """For the answers of a study that gets its second wave."""
    if numbered := re.fullmatch(r"(\D*)([1-9])", wave):
        return f"{numbered[1]}{int(numbered[2]) - 1}"
    return _BEFORE.get(wave.casefold(), "first" if wave != "first" else "0")


def _check_known(store: Store, names: Iterable[str]) -> None:
    waves = store.contents.waves
    if not waves:
        raise OmtError("{study} has no waves.", study=store.name)
    for name in (name for name in names if name not in waves):
        raise OmtError(
            "{study} has no wave {name!r}.",
            "Choose from {choices}.",
            study=store.name,
            name=name,
            choices=", ".join(waves),
        )


def set_order(store: Store, names: Sequence[str]) -> None:
    with store.database.transaction():
        _check_known(store, names)
        if sorted(names) != sorted(store.contents.waves):
            raise OmtError(
                "The order must name each wave once: {names:, }.", names=list(store.contents.waves)
            )
        store.describe(replace(store.contents, waves=tuple(names), own_wave_order=True))


def rename(store: Store, old: str, new: str) -> None:
    """The answers keep their ids, so that workbooks still fit. `old` is "" for having none."""
    with store.database.transaction() as sql:
        contents = store.contents
        if old or contents.waves:
            _check_known(store, [old])
        if not new or "," in new or new in contents.waves:
            raise OmtError("The wave needs a name of its own, and {name!r} is none.", name=new)
        for table in ("answers", "people"):
            sql.execute(f"UPDATE {table} SET wave = ? WHERE wave = ?", (new, old))
        waves = tuple(new if wave == old else wave for wave in contents.waves or [old])
        store.describe(replace(contents, waves=waves))


def drop(store: Store, name: str) -> None:
    """For one that was added by mistake. The caller renews the study's facts."""
    with store.database.transaction() as sql:
        _check_known(store, [name])
        own = {answer.number for answer in store.answers() if answer.wave == name}
        if len(own) == store.size or any(c.answer in own for c in store.log.unretracted()):
            raise OmtError(
                "The wave {name!r} stays, since it is the only one, or someone has coded in it.",
                name=name,
            )
        sql.execute("DELETE FROM answers WHERE wave = ?", (name,))
