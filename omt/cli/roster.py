"""omt people, waves, variables, coders, samples"""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, BadParameter, Option

from omt.cli import options as shared
from omt.cli.columns import takes
from omt.errors import OmtError
from omt.jobs import Layout, OpenStudy, Result, roster, studies
from omt.metrics.display import markdown_table

StudyFile = Annotated[Path, Argument(metavar="STUDY", help="A study, NAME.omt.")]
Wave = Annotated[str | None, Option(help="Only in this wave.")]


def _several(text: str, metavar: str = "IDS") -> Any:
    return Option(metavar=metavar, help=text)


def _open(path: Path) -> OpenStudy:
    if path.is_file() and not studies.is_study(path):
        raise OmtError(
            "{path} is a table, and only a study can keep this.",
            "Make one first: omt code {path} --output NAME.omt",
            path=path,
        )
    return studies.open_study(path)


def _pairs(given: list[str] | None) -> dict[str, str]:
    if any("=" not in pair for pair in given or ()):
        raise BadParameter("write OLD=NEW.")
    return {old.strip(): new for old, _, new in (pair.partition("=") for pair in given or ())}


def _show(result: Result[Any]) -> None:
    print(markdown_table(result.rows.columns, result.rows.rows))
    shared.tell(result)


def people(
    file: StudyFile,
    exclude: Annotated[list[str] | None, _several("Leave these out of all findings.")] = None,
    reason: Annotated[str, Option(help="Why they are excluded.")] = "",
    include: Annotated[list[str] | None, _several("Let these count, whatever the rules.")] = None,
    remove: Annotated[list[str] | None, _several("Erase these for good, from backups too.")] = None,
    wave: Wave = None,
    min_answered: Annotated[
        float | None, Option(help="Exclude by default who answered less than this share: 0.8.")
    ] = None,
) -> None:
    """List a study's people; or exclude, include or erase some."""
    if sum(map(bool, (exclude, include, remove))) > 1 or (remove and wave):
        raise BadParameter("give one of --exclude, --include and --remove, which takes no --wave.")
    with _open(file) as study:
        if min_answered is not None:
            roster.require_answered(study, min_answered)
        if exclude:
            shared.tell(roster.exclude(study, ",".join(exclude), reason, wave))
        elif include:
            shared.tell(roster.include(study, ",".join(include), wave))
        elif remove:
            shared.tell(roster.remove(study, ",".join(remove)))
        (shared.tell if exclude or include or remove else _show)(roster.list_people(study))


def waves(
    file: StudyFile,
    order: Annotated[str, Option(metavar="WAVES", help="All of them, the baseline first.")] = "",
    rename: Annotated[list[str] | None, _several("Give a wave another name.", "OLD=NEW")] = None,
    drop: Annotated[str, Option(help="Delete a wave that nobody has coded in.")] = "",
) -> None:
    """List a study's waves; or order, rename or drop them."""
    with _open(file) as study:
        if drop:
            roster.drop_wave(study, drop)
        if order or rename:
            roster.change_waves(study, roster.listed(order), _pairs(rename))
        _show(roster.list_waves(study))


@takes("participant_column", "wave_column", "keep", "sheet", "encoding")
def variables(
    columns: Layout,
    file: StudyFile,
    names: Annotated[str, Argument(help="The variables to change, as 'age' or 'Q*'.")] = "",
    add: Annotated[Path | None, Option(help="A table to join by participant.")] = None,
    wave: Annotated[str | None, Option(help="The wave that the added values belong to.")] = None,
    kind: Annotated[str | None, Option(help="number, groups or text.")] = None,
    missing: Annotated[
        str | None, Option(metavar="CODES", help="All that stand for no answer: --missing=-9,99.")
    ] = None,
    reference: Annotated[str | None, Option(help="The group that is subtracted.")] = None,
    decimal: Annotated[str | None, Option(help="The decimal mark: a point or a comma.")] = None,
    label: Annotated[str | None, Option(help="What tables call it.")] = None,
    drop: Annotated[bool, Option("--drop", help="Delete them from the study.")] = False,
) -> None:
    """List a study's variables; or join, declare or drop some."""
    declares = any(each is not None for each in (kind, missing, reference, decimal, label))
    if bool(names) != (declares or drop) or (add and names):
        raise BadParameter("give --add alone, or the variables' names with what to change.")
    with _open(file) as study:
        if add:
            return shared.tell(roster.add_variables(study, add, columns, wave))
        if drop:
            roster.drop_variables(study, names)
        elif declares:
            stated = {"kind": kind, "reference": reference, "decimal": decimal, "label": label}
            roster.declare(study, names, missing=missing, **stated)
        _show(roster.list_variables(study))


def coders(
    file: StudyFile,
    rename: Annotated[list[str] | None, _several("Give a coder another name.", "OLD=NEW")] = None,
    merge: Annotated[list[str] | None, _several("Make two coders one.", "OLD=NEW")] = None,
    reopen: Annotated[list[str] | None, _several("Take back the decisions on answers.")] = None,
) -> None:
    """List a study's coders and their progress; or rename or merge them, or reopen a decision."""
    with _open(file) as study:
        for merges, given in ((False, rename), (True, merge)):
            for old, new in _pairs(given).items():
                shared.tell(roster.rename_coder(study, old, new, merges))
        if reopen:
            roster.reopen(study, ",".join(reopen))
        _show(roster.list_coders(study))


def samples(
    file: StudyFile,
    rename: Annotated[list[str] | None, _several("Name a sample.", "SAMPLE=NAME")] = None,
    discard: Annotated[str | None, Option(help="A sample that nobody has coded in.")] = None,
) -> None:
    """List a study's samples; or name or discard one."""
    with _open(file) as study:
        for sample, name in _pairs(rename).items():
            roster.rename_sample(study, sample, name)
        if discard:
            roster.discard_sample(study, discard)
        _show(roster.list_samples(study))
