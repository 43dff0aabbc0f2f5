"""omt export, omt publish"""

import tempfile
from collections.abc import Sequence
from contextlib import ExitStack
from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Option

from omt.cli import options as shared
from omt.cli.options import logger
from omt.data.corpora import STARTER
from omt.errors import OmtError
from omt.hub.repository import Repository, check_id
from omt.io.files import atomic_folder, check_output_folder, write_json
from omt.loading import find_model

_MANIFEST = "repositories.json"


class Form(StrEnum):
    stock = "stock"
    onnx = "onnx"


def export(
    model: shared.Model,
    form: Annotated[Form, Option("--format", help="stock needs no remote code, onnx no torch.")],
    output: shared.Folder,
    overwrite: shared.Overwrite = False,
) -> None:
    """Write a model for other tools, with the same probabilities."""
    folder = find_model(model)
    check_output_folder(output, "config.json", overwrite, inputs=[folder])
    from omt.hub.export import export as write

    write(str(folder), form, output)
    logger.info("Wrote %s", output)


def _print_ids(repositories: Sequence[Repository]) -> None:
    for each in repositories:
        print(each.type, each.id)


def _upload(staged: Sequence[Repository], apps: Sequence[Repository], public: bool) -> None:
    """The app goes last and by itself, since a free account cannot have it."""
    from omt.hub.uploading import upload

    upload(staged, public)
    _print_ids(staged)
    if not public and any(each.id.endswith("-widget") for each in staged):
        logger.info("The widget will code answers once the model that it runs is public.")
    try:
        upload(apps, public)
    except OmtError as error:
        raise OmtError(f"{error}\nThe other repositories were published.") from error
    _print_ids(apps)


def publish(
    model: shared.Model,
    repo: Annotated[str, Option(help="OWNER/NAME. The other repositories are named after it.")],
    data: Annotated[
        str | None, Option(help="The dataset: by default starter, for a model trained on it.")
    ] = None,
    allow_data_upload: Annotated[
        bool, Option("--allow-data-upload", help="Confirm that these answers may be shared.")
    ] = False,
    public: Annotated[bool, Option("--public", help="Let anyone see the repositories.")] = False,
    licence: Annotated[str | None, Option("--license", help="The weights' licence id.")] = None,
    space: Annotated[bool, Option("--space", help="Also publish the app.")] = False,
    space_uploads: Annotated[
        bool, Option("--space-uploads", help="Publish the app, and let it take survey files.")
    ] = False,
    widget: Annotated[
        bool, Option(help="Publish a page that codes answers in the visitor's browser.")
    ] = True,
    student: Annotated[
        str | None, Option(metavar="DIR", help="A smaller model from omt distill, for the widget.")
    ] = None,
    dry_run: Annotated[
        Path | None, Option(metavar="FOLDER", help="Write the repositories here instead.")
    ] = None,
    text_column: shared.TextColumn = None,
    participant_column: shared.ParticipantColumn = None,
    sheet: shared.SheetName = None,
) -> None:
    """Publish a model, its twin, a widget, its dataset and the metric on the Hugging Face Hub."""
    check_id(repo, "--repo")
    if data not in (None, STARTER) and not allow_data_upload:
        raise OmtError(
            f"{data} holds people's answers, and a licence such as GermEval's may forbid sharing "
            "them. Leave out --data, or add --allow-data-upload if you have the right to."
        )
    from omt.hub import uploading
    from omt.hub.licences import check_licence

    check_licence(licence)
    folders = [find_model(name) for name in (model, student) if name]
    if dry_run:
        check_output_folder(dry_run, _MANIFEST, overwrite=True, inputs=[*folders, data or model])
    else:
        uploading.check_token()
    from omt.hub import app_space, publishing
    from omt.hub.export import load_either_form

    with ExitStack() as stack:
        scratch = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        root = stack.enter_context(atomic_folder(dry_run or scratch / "staged"))
        coder, *students = (load_either_form(folder, scratch) for folder in folders)
        trained_on = coder.about.provenance.get("data")
        if not data and trained_on and trained_on["kind"] == STARTER:
            data = STARTER
        corpus = shared.read_corpus(data, text_column, participant_column, sheet) if data else None
        staged = publishing.stage_all(
            root,
            repo,
            coder,
            corpus=corpus,
            licence=licence,
            widget=widget,
            student=students[0] if students else None,
        )
        apps = [app_space.stage_app(root, repo, space_uploads)] if space or space_uploads else []
        if dry_run:
            listing = {f"{each.type}s/{each.id}": list(each.files()) for each in staged + apps}
            write_json(root / _MANIFEST, {"private": not public, "repositories": listing})
            _print_ids(staged + apps)
        else:
            _upload(staged, apps, public)
    if dry_run:
        logger.info("Nothing was uploaded. The repositories are in %s", dry_run)
