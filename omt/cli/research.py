"""omt compare, stats, tune"""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Option

from omt.cli import options as shared
from omt.cli.columns import OF_CORPUS, takes
from omt.errors import OmtError
from omt.jobs import DEFAULT_SEED, Layout, paper


class Scored(StrEnum):
    dev = "dev"
    test = "test"


@takes(*OF_CORPUS)
def compare(
    columns: Layout,
    data: shared.Data,
    output: Annotated[Path | None, Option(help="The folder to write.")] = None,
    systems: Annotated[str, Option(help="Names with commas; paper is Table 8; or all.")] = "paper",
    folds: Annotated[int, Option(min=1, help="Cross-validate; 1 uses the fixed splits.")] = 1,
    split: Annotated[Scored, Option(help="The fixed split to score.")] = Scored.test,
    encoders: shared.Encoders = None,
    vectors: shared.Vectors = None,
    epochs: shared.Epochs = None,
    seed: shared.Seed = DEFAULT_SEED,
    keep_models: Annotated[bool, Option("--keep-models", help="Save each fitted system.")] = False,
    overwrite: shared.Overwrite = False,
    list_them: Annotated[bool, Option("--list", help="Print the systems' names.")] = False,
) -> None:
    """Compare the paper's systems. Run it again to resume, or to add systems."""
    if list_them:
        print("\n".join(paper.NAMES))
        return
    if output is None:
        raise OmtError("Give the folder for the results with --output.")
    options = paper.options(encoders, vectors, {"epochs": epochs}, seed)
    result = paper.compare(
        systems,
        data,
        columns,
        output,
        options,
        folds=folds,
        split=split,
        keep_models=keep_models,
        overwrite=overwrite,
    )
    print(result.found)
    if result.warnings:
        raise OmtError(result.warnings[0])


@takes(*OF_CORPUS)
def stats(
    columns: Layout, data: shared.Data, vectors: shared.Vectors = None, as_json: shared.Json = False
) -> None:
    """Label counts and text statistics, as in the paper's Tables 3 to 6."""
    found, shown = paper.statistics(data, columns, vectors)
    if as_json:
        shared.print_json(found)
    else:
        print(shown)


@takes(*OF_CORPUS)
def tune(
    columns: Layout,
    output: shared.Folder,
    data: shared.Data,
    system: Annotated[str, Option(help="omt, or an fc, sae or svm system.")] = "omt",
    trials: Annotated[int, Option(min=1, help="How many settings to try in all.")] = 20,
    encoders: shared.Encoders = None,
    vectors: shared.Vectors = None,
    epochs: shared.Epochs = None,
    seed: shared.Seed = DEFAULT_SEED,
) -> None:
    """Search for better settings on the dev split. Run it again to resume."""
    options = paper.options(encoders, vectors, {"epochs": epochs}, seed)
    score, settings = paper.tune(system, data, columns, output, options, trials)
    named = "" if system.startswith("omt") else f" --system {system}"
    print(f"Best dev macro F1: {score:.3f}, with {settings}")
    print(f"To use it, run omt train on the same data with{named} --recipe {output / 'best.json'}")
