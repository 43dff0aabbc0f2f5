"""From a corpus to a finished folder with one of the paper's systems."""

import os
import shutil
from pathlib import Path
from typing import Any

from omt.corpus import Corpus
from omt.errors import OmtError
from omt.files import atomic_folder
from omt.inference.language import languages_of
from omt.inference.model_info import ModelInfo
from omt.paper.catalogue import System
from omt.paper.options import Options
from omt.paper.storage import save_system
from omt.paper.workbench import Workbench
from omt.training.runs import finish, new_provenance, work_folder


def train_system(
    corpus: Corpus, output: Path, system: System, options: Options, overwrite: bool = False
) -> dict[str, Any]:
    if int(os.environ.get("WORLD_SIZE", "1")) > 1:
        raise OmtError("--system trains in one process.", "Run it without torchrun or accelerate.")
    digest, corpus = corpus.digest, corpus.with_splits(options.seed)
    work = work_folder(output, {"data": digest, "run": repr((system, options))}, overwrite)
    engine = Workbench(corpus.part("train"), corpus.part("dev"), work, options).fit(system)
    provenance = new_provenance(corpus, digest, options.seed, ModelInfo())
    provenance |= {
        "system": system.name,
        "encoder": options.describe(system),
        "settings": dict(options.settings),
        "languages": sorted(languages_of([row.text for row in corpus.part("train")])),
    }
    with atomic_folder(output) as folder:
        save_system(engine, folder)
        metrics = finish(folder, output, corpus, provenance, "system")
    shutil.rmtree(work)
    return metrics
