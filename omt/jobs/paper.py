"""The paper's systems: train one, compare them, search their settings, describe their data."""

import logging
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from omt.files import read_json
from omt.files.guard import check_output_folder
from omt.inference.loading import find_encoder
from omt.inference.model_info import PROVENANCE
from omt.jobs.results import Result
from omt.jobs.sources import read_sources
from omt.messages import Message
from omt.paper.catalogue import SYSTEMS, find_system, find_systems, parse_encoders
from omt.paper.options import Options
from omt.survey.cells.limits import check_input_file
from omt.survey.layout import Layout
from omt.training.recipes import RECIPES

logger = logging.getLogger(__name__)

NAMES = tuple(SYSTEMS)


def _check_vectors(vectors: Path | None) -> None:
    if vectors and not vectors.is_file():  # a real one is larger than the limit for tables
        check_input_file(vectors)


def options(
    encoders: list[str] | None, vectors: Path | None, settings: dict[str, Any], seed: int
) -> Options:
    _check_vectors(vectors)
    given = {name: value for name, value in settings.items() if value is not None}
    named = {role: find_encoder(name) for role, name in parse_encoders(encoders or []).items()}
    return Options(named, vectors, given, seed)


def train(
    name: str,
    data: Sequence[str],
    layout: Layout,
    output: Path,
    settings: dict[str, Any],
    *,
    encoder: str | None,
    recipe: str | None,
    vectors: Path | None,
    seed: int,
    human_only: bool,
    overwrite: bool,
) -> None:
    check_output_folder(output, PROVENANCE, overwrite, inputs=data)
    system, stored = find_system(name), read_json(Path(recipe)) if recipe else {}
    stored |= {key: value for key, value in settings.items() if value is not None}
    role = system.inputs[0] if system.head in RECIPES else "bert"
    chosen = options([f"{role}={encoder}"] if encoder else [], vectors, stored, seed)
    corpus = read_sources(data, layout, human_only)
    from omt.paper.runs import train_system

    logger.info(
        Message("System: {name} {encoder}", name=system.name, encoder=chosen.describe(system))
    )
    train_system(corpus, output, system, chosen, overwrite)


def compare(
    names: str, data: Sequence[str], layout: Layout, output: Path, chosen: Options, **how: Any
) -> Result[str]:
    """Finds the table of results. It warns if no system could run."""
    systems, corpus = find_systems(names), read_sources(data, layout)
    from omt.paper import comparison, results

    found = comparison.compare(corpus, systems, output, chosen, **how)
    failed = [] if found.predictions else [Message("No system could run. The reasons are above.")]
    return Result(results.write_results(found, output), warnings=failed)


def statistics(
    data: Sequence[str], layout: Layout, vectors: Path | None
) -> tuple[dict[str, Any], str]:
    """As data, and as text."""
    _check_vectors(vectors)
    corpus = read_sources(data, layout)
    from omt.paper.statistics import corpus_statistics, statistics_text

    found = corpus_statistics(corpus, vectors)
    return found, statistics_text(found)


def tune(
    name: str, data: Sequence[str], layout: Layout, output: Path, chosen: Options, trials: int
) -> tuple[float, dict[str, Any]]:
    """The best dev macro F1, and its settings."""
    system, corpus = find_system(name), read_sources(data, layout)
    from omt.paper import tuning

    best = tuning.tune(corpus, system, output, chosen, trials)
    return best.value, best.params
