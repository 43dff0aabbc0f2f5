"""`omt share`: a folder from which others get the study's numbers, and learn nothing else."""

from collections.abc import Sequence
from importlib.resources import files
from pathlib import Path

from omt import __version__
from omt.errors import OmtError
from omt.files import atomic_folder, write_text
from omt.files.guard import check_output_folder
from omt.files.sheet import Sheet
from omt.files.tables import write_table
from omt.findings.evidence import Evidence
from omt.findings.variables import listed
from omt.jobs import findings, hypotheses
from omt.jobs.findings import Names
from omt.jobs.results import Result
from omt.jobs.studies import OpenStudy
from omt.messages import Message
from omt.study import shared_folder, variables
from omt.survey.kept import is_identifying


def _template(name: str) -> str:
    return (
        files("omt").joinpath("templates", name).read_text("utf-8").replace("VERSION", __version__)
    )


def _codebook(sheets: dict[str, Sheet]) -> Sheet:
    rows = [
        [name, column, sheet.labels.get(column, ""), " | ".join(map(" = ".join, values))]
        for name, sheet in sheets.items()
        for column in sheet.columns
        for values in [
            sheet.variables[column].value_labels.items() if column in sheet.variables else ()
        ]
    ]
    return Sheet(["file", "column", "meaning", "values"], rows)


def share(
    study: OpenStudy,
    output: Path,
    keep: Names = None,
    formulas: Sequence[str] = (),
    overwrite: bool = False,
) -> Result[None]:
    """Of the variables, only those in `keep` or in a formula are shared."""
    inputs = [study.source] if study.source else []
    check_output_folder(output, shared_folder.MANIFEST, overwrite, inputs)
    wanted = [own for name in listed(keep) for own in variables.named(study.store, name)]
    wanted += [own for formula in formulas for own in hypotheses.variables_in(study, formula)]
    kept = [own for own in study.store.contents.variables if own in wanted]
    variables.check_settled(study.store, kept)
    if names := [v.name for v in kept if v.kind == "text" or is_identifying(v.name, v.groups)]:
        raise OmtError(
            "Not shared, as free text or as something that identifies people: {names}.",
            "Leave that out.",
            names=names,
        )
    with study.copy() as shown, atomic_folder(output) as folder:
        variables.drop(
            shown.store, [own for own in shown.store.contents.variables if own not in kept]
        )
        results = {"estimates.csv": findings.estimate(shown).rows}
        for number, formula in enumerate(formulas, 1):
            results[f"regression_{number}.csv"] = hypotheses.regress(shown, formula).rows
        evidence = Evidence(shown.store)
        sheets = shared_folder.write_tables(
            folder, shown.store, evidence.answers, evidence.people.tolist(), kept
        )
        for name, sheet in (results | {"codebook.csv": _codebook(sheets | results)}).items():
            write_table(folder / name, sheet)
        script = _template("reproduce.py.txt").replace("= []", f"= {list(formulas)!r}")
        write_text(folder / "reproduce.py", script)
        write_text(folder / "README.md", _template("shared_readme.md"))
    note = Message(
        "Shared variables: {names}. Rare values, or rare combinations of them, can still identify "
        "a person.",
        names=[own.name for own in kept],
    )
    return Result(None, notes=[note if kept else Message("No variable is shared.")])
