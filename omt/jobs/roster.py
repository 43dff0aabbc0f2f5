"""A study's people, waves, variables, coders and samples: list them, and change them."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from omt.errors import OmtError
from omt.files.sheet import Sheet
from omt.files.variables import Cell, Variable
from omt.jobs.results import Result
from omt.jobs.studies import OpenStudy
from omt.messages import Message, Plural, Remedy
from omt.study import coders, facts, joining, people, removing, sampling, variables, waves
from omt.study.cautions import excluded_people
from omt.study.coders import Progress
from omt.survey.cells.reading import Source
from omt.survey.layout import Layout

Ids = str | int | Iterable[str | int]

reason_of = people.reason_of


class Described(NamedTuple):
    variable: Variable
    values: Message  # its range or its groups
    question: Message | None


def listed(ids: Ids) -> list[str]:
    """From one id, several, or a text with commas between them."""
    given = ids.split(",") if isinstance(ids, str) else ids if isinstance(ids, Iterable) else [ids]
    return [name for each in given if (name := str(each).strip())]


def _ids(ids: Ids) -> list[str]:
    if not (found := listed(ids)):
        raise OmtError("No participant was named.")
    return found


def list_people(study: OpenStudy) -> Result[None]:
    parts = excluded_people(study.store)
    notes = [Message("Excluded from all findings: {parts:; }.", parts=parts)] if parts else []
    return Result(None, people.table(study.store), notes)


def exclude(study: OpenStudy, ids: Ids, reason: str, wave: str | None = None) -> Result[None]:
    if not reason.strip():
        raise OmtError(
            "An exclusion needs a reason, which the methods paragraph will state.",
            Remedy("Give --reason TEXT.", "Enter one."),
        )
    count = people.decide(study.store, _ids(ids), " ".join(reason.split()), wave)
    return Result(None, notes=[Plural("Excluded {n} person.", "Excluded {n} people.", n=count)])


def include(study: OpenStudy, ids: Ids, wave: str | None = None) -> Result[None]:
    """Someone who was removed is gone, but may then be imported again."""
    with study.store.database.transaction():
        removed, names = people.Removed(study.store), _ids(ids)
        gone = list(filter(removed.person, names))
        count = people.decide(study.store, [name for name in names if name not in gone], "", wave)
        for name in gone:
            removed.forget(name)
    notes: list[Message] = [Plural("Included {n} person.", "Included {n} people.", n=count)]
    again = Message("{names} was removed, and can now be imported again.", names=gone)
    return Result(None, notes=[*notes[: bool(count)], *[again] * bool(gone)])


def remove(study: OpenStudy, ids: Ids) -> Result[None]:
    return Result(None, notes=removing.remove(study.store, _ids(ids)))


def require_answered(study: OpenStudy, share: float) -> None:
    """Set the share of a wave's pictures under which a person is excluded by default."""
    if not 0 <= share <= 1:
        raise OmtError("The share must lie from 0 to 1, such as 0.8.")
    with study.store.database.transaction():
        study.store.describe(replace(study.store.contents, answered=share))
        facts.renew(study.store)


def list_waves(study: OpenStudy) -> Result[tuple[str, ...]]:
    names, found = study.store.contents.waves, study.store.participations()
    rows: list[list[Cell]] = [
        [place, name, len(own), sum(not person.excluded for person in own)]
        for place, name in enumerate(names, 1)
        for own in [[person for person in found if person.wave == name]]
    ]
    return Result(names, Sheet(["order", "wave", "people", "included"], rows))


def drop_wave(study: OpenStudy, name: str) -> None:
    with study.store.database.transaction():
        waves.drop(study.store, name)
        facts.renew(study.store)


def change_waves(study: OpenStudy, order: Sequence[str], names: Mapping[str, str]) -> None:
    """The order is of the new names."""
    with study.store.database.transaction():
        for old, new in names.items():
            waves.rename(study.store, old, new.strip())
        if order:
            waves.set_order(study.store, order)


def list_variables(study: OpenStudy) -> Result[list[Described]]:
    answers = study.store.answers()
    found = [
        Described(own, variables.span(own, answers), variables.question(own))
        for own in study.store.contents.variables
    ]
    rows = [
        [
            *(own.name, own.label, own.kind, str(values), ";".join(own.missing)),
            own.name_of(own.reference) if own.kind == "groups" else "",
        ]
        for own, values, _ in found
    ]
    sheet = Sheet(["name", "label", "kind", "values", "missing", "reference"], rows)
    return Result(found, sheet, [own.question for own in found if own.question])


def add_variables(
    study: OpenStudy, source: Source, layout: Layout, wave: str | None = None
) -> Result[None]:
    return Result(None, notes=joining.join(study.store, layout.open(source), layout, wave))


def declare(
    study: OpenStudy,
    names: str,
    *,
    kind: str | None = None,
    missing: str | float | Iterable[str | float] | None = None,
    reference: str | float | None = None,
    decimal: str | None = None,
    label: str | None = None,
) -> None:
    """A text of missing codes has semicolons between them; or, if it has none, commas."""
    if isinstance(missing, str):
        missing = missing.split(";" if ";" in missing else ",")
    given = missing if isinstance(missing, Iterable) else [missing]
    codes = None if missing is None else [code for each in given if (code := str(each).strip())]
    group = None if reference is None else str(reference)
    variables.declare(study.store, names, kind, codes, group, decimal, label)


def drop_variables(study: OpenStudy, names: str) -> None:
    variables.drop(study.store, variables.named(study.store, names))


def list_coders(study: OpenStudy) -> Result[list[Progress]]:
    found, samples = coders.progress(study.store), study.store.samples()
    sizes = {sample.number: sampling.size_now(study.store, sample) for sample in samples}
    rows: list[list[Cell]] = [
        [*own[:-1], *(f"{own.samples[n]} of {size}" for n, size in sizes.items())] for own in found
    ]
    return Result(found, Sheet([*Progress._fields[:-1], *(f"sample_{n}" for n in sizes)], rows))


def rename_coder(study: OpenStudy, old: str, new: str, merge: bool = False) -> Result[None]:
    return Result(None, notes=coders.rename(study.store, old, new, merge))


def reopen(study: OpenStudy, ids: Ids) -> None:
    coders.reopen(study.store, coders.numbers_of(study.store, listed(ids)))


def list_samples(study: OpenStudy) -> Result[None]:
    coded = {coding.answer for coding in study.store.log.standing() if coding.code}
    rows: list[list[Cell]] = [
        [s.number, s.name, s.design, len(own), len(coded.intersection(own)), len(s.frame), s.seed]
        for s in study.store.samples()
        for own in [[a.number for a in study.store.listed(s.chances) if not a.excluded]]
    ]
    columns = ["sample", "name", "design", "answers", "coded", "drawn_from", "seed"]
    return Result(None, Sheet(columns, rows))


def rename_sample(study: OpenStudy, sample: str | int, name: str) -> None:
    sampling.rename(study.store, sampling.find(study.store, str(sample)), name)


def discard_sample(study: OpenStudy, sample: str | int) -> None:
    sampling.discard(study.store, sampling.find(study.store, str(sample)))
