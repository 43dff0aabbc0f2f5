"""Export a model for other tools, or publish it on the Hub."""

import tempfile
from contextlib import ExitStack
from pathlib import Path

from omt.errors import OmtError
from omt.files import atomic_folder, write_json
from omt.files.guard import check_output_folder
from omt.hub.repository import Repository, check_id
from omt.inference.loading import find_model
from omt.jobs.results import Result
from omt.jobs.sources import STARTER, read_sources
from omt.messages import Message
from omt.survey.layout import Layout

_MANIFEST = "repositories.json"


def export(model: str, form: str, output: Path, overwrite: bool) -> None:
    folder = find_model(model)
    check_output_folder(output, "config.json", overwrite, inputs=[folder])
    from omt.hub import export as forms

    forms.export(str(folder), form, output)


def publish(
    model: str,
    repo: str,
    layout: Layout,
    *,
    data: str | None,
    allow_data_upload: bool,
    public: bool,
    licence: str | None,
    widget: bool,
    student: str | None,
    dry_run: Path | None,
) -> Result[list[Repository]]:
    check_id(repo, "--repo")
    if data not in (None, STARTER) and not allow_data_upload:
        raise OmtError(
            "{data} holds people's answers, and a licence such as GermEval's may forbid sharing "
            "them.",
            "Leave out --data, or add --allow-data-upload if you have the right to.",
            data=data,
        )
    from omt.hub import uploading
    from omt.hub.licences import check_licence

    check_licence(licence)
    folders = [find_model(name) for name in (model, student) if name]
    if dry_run:
        check_output_folder(dry_run, _MANIFEST, overwrite=True, inputs=[*folders, data or model])
    else:
        uploading.check_token()
    from omt.hub import publishing
    from omt.hub.export import load_either_form

    with ExitStack() as stack:
        scratch = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        root = stack.enter_context(atomic_folder(dry_run or scratch / "staged"))
        coder, *students = (load_either_form(folder, scratch) for folder in folders)
        trained_on = coder.about.provenance.get("data")
        if not data and trained_on and trained_on["kind"] == STARTER:
            data = STARTER
        staged = publishing.stage_all(
            root,
            repo,
            coder,
            corpus=read_sources(data, layout) if data else None,
            licence=licence,
            widget=widget,
            student=students[0] if students else None,
        )
        if dry_run:
            listing = {f"{each.type}s/{each.id}": list(each.files()) for each in staged}
            write_json(root / _MANIFEST, {"private": not public, "repositories": listing})
            return Result(
                staged,
                notes=[
                    Message("Nothing was uploaded. The repositories are in {path}", path=dry_run)
                ],
            )
        uploading.upload(staged, public)
    if not public and any(each.id.endswith("-widget") for each in staged):
        return Result(
            staged,
            notes=[Message("The widget will code answers once the model that it runs is public.")],
        )
    return Result(staged)
