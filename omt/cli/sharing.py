"""omt export, omt publish"""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Option

from omt.cli import options as shared
from omt.cli.columns import OF_CORPUS, takes
from omt.cli.options import logger
from omt.jobs import Layout, sharing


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
    sharing.export(model, form, output, overwrite)
    logger.info("Wrote %s", output)


@takes(*OF_CORPUS)
def publish(
    columns: Layout,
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
    widget: Annotated[
        bool, Option(help="Publish a page that codes answers in the visitor's browser.")
    ] = True,
    student: Annotated[
        str | None, Option(metavar="DIR", help="A smaller model from omt distill, for the widget.")
    ] = None,
    dry_run: Annotated[
        Path | None, Option(metavar="FOLDER", help="Write the repositories here instead.")
    ] = None,
) -> None:
    """Publish a model, its twin, a widget, its dataset and the metric on the Hugging Face Hub."""
    result = sharing.publish(
        model,
        repo,
        columns,
        data=data,
        allow_data_upload=allow_data_upload,
        public=public,
        licence=licence,
        widget=widget,
        student=student,
        dry_run=dry_run,
    )
    for each in result.found:
        print(each.type, each.id)
    shared.tell(result)
