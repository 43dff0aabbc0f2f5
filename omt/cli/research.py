"""omt compare, stats, tune"""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Option

from omt.cli import options as shared
from omt.data.corpus import DEFAULT_SEED
from omt.errors import OmtError
from omt.systems.catalogue import SYSTEMS, find_system, find_systems


class Scored(StrEnum):
    dev = "dev"
    test = "test"


def compare(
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
    text_column: shared.TextColumn = None,
    participant_column: shared.ParticipantColumn = None,
    sheet: shared.SheetName = None,
) -> None:
    """Compare the paper's systems. Run it again to resume, or to add systems."""
    if list_them:
        print("\n".join(SYSTEMS))
        return
    if output is None:
        raise OmtError("Give the folder for the results with --output.")
    chosen = find_systems(systems)
    options = shared.system_options(encoders, vectors, {"epochs": epochs}, seed)
    corpus = shared.read_corpus(data, text_column, participant_column, sheet)
    from omt.systems.comparison import compare as run
    from omt.systems.results import write_results

    comparison = run(corpus, chosen, output, options, folds, split, keep_models, overwrite)
    print(write_results(comparison, output))
    if not comparison.predictions:
        raise OmtError("No system could run. The reasons are above.")


def stats(
    data: shared.Data,
    vectors: shared.Vectors = None,
    as_json: shared.Json = False,
    text_column: shared.TextColumn = None,
    participant_column: shared.ParticipantColumn = None,
    sheet: shared.SheetName = None,
) -> None:
    """Label counts and text statistics, as in the paper's Tables 3 to 6."""
    shared.check_vectors(vectors)
    corpus = shared.read_corpus(data, text_column, participant_column, sheet)
    from omt.systems.statistics import corpus_statistics, statistics_text

    statistics = corpus_statistics(corpus, vectors)
    if as_json:
        shared.print_json(statistics)
    else:
        print(statistics_text(statistics))


def tune(
    output: shared.Folder,
    data: shared.Data,
    system: Annotated[str, Option(help="omt, or an fc, sae or svm system.")] = "omt",
    trials: Annotated[int, Option(min=1, help="How many settings to try in all.")] = 20,
    encoders: shared.Encoders = None,
    vectors: shared.Vectors = None,
    epochs: shared.Epochs = None,
    seed: shared.Seed = DEFAULT_SEED,
    text_column: shared.TextColumn = None,
    participant_column: shared.ParticipantColumn = None,
    sheet: shared.SheetName = None,
) -> None:
    """Search for better settings on the dev split. Run it again to resume."""
    chosen = find_system(system)
    options = shared.system_options(encoders, vectors, {"epochs": epochs}, seed)
    corpus = shared.read_corpus(data, text_column, participant_column, sheet)
    from omt.systems.tuning import tune as search

    best = search(corpus, chosen, output, options, trials)
    named = "" if system.startswith("omt") else f" --system {system}"
    print(f"Best dev macro F1: {best.value:.3f}, with {best.params}")
    print(f"To use it, run omt train on the same data with{named} --recipe {output / 'best.json'}")
