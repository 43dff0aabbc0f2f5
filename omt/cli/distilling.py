"""omt distill"""

from pathlib import Path
from typing import Annotated

from typer import Option

from omt.cli import options as shared
from omt.cli.columns import OF_CORPUS, takes
from omt.cli.options import logger
from omt.jobs import Layout, training
from omt.metrics.display import result_text


@takes(*OF_CORPUS)
def distill(
    columns: Layout,
    model: Annotated[str, Option(help="The teacher: a model folder, or a Hub id.")],
    output: shared.Folder,
    data: Annotated[
        str, Option(help="starter, or any data that omt train takes. A table needs no codes.")
    ] = "starter",
    unlabelled: Annotated[
        list[Path] | None, Option(help="A survey export or study with more answers. Repeatable.")
    ] = None,
    encoder: Annotated[
        str | None, Option(help="An encoder to cut the student from, in place of the teacher.")
    ] = None,
    layers: Annotated[int | None, Option(min=1, help="How many of its layers to keep.")] = None,
    epochs: shared.Epochs = None,
    learning_rate: Annotated[float | None, Option(help="Instead of the recipe's own.")] = None,
    seed: Annotated[
        int | None, Option(min=0, max=2**31, help="By default the teacher's, for the same splits.")
    ] = None,
    human_only: shared.HumanOnly = False,
    overwrite: shared.Overwrite = False,
    device: shared.Device = "auto",
) -> None:
    """Train a small, quick model to code like a large one. Run it again to resume."""
    result = training.distill(
        model,
        data,
        columns,
        output,
        unlabelled=unlabelled or [],
        settings={"epochs": epochs, "learning_rate": learning_rate},
        seed=seed,
        human_only=human_only,
        overwrite=overwrite,
        encoder=encoder,
        layers=layers,
        device=device,
    )
    student = result.found
    if student.metrics:
        print(result_text(student.metrics, student.provenance["data"]["description"]))
    compared = student.provenance["teacher"]
    print(f"It gives the teacher's code to {compared['agreement']:.1%} of {compared['n']} answers.")
    shared.tell(result)
    logger.info("Saved %s. It is quickest with --fast.", output)
