"""The repositories of the dataset and the metric."""

import re
import shutil
from pathlib import Path

from dataset_script import omt_dataset as builder
from omt.corpus import Corpus
from omt.corpus.hub_datasets import as_dataset, codes_of
from omt.files import write_text
from omt.hub.cards import dataset_card
from omt.hub.licences import DATA_LICENCES, OTHER_TEXT
from omt.hub.repository import Repository
from omt.metrics.omt_metric import omt_metric, scores


def stage_dataset(root: Path, repo: str, corpus: Corpus) -> Repository:
    staged = Repository.create(root, f"{repo}-data", "dataset")
    dataset = as_dataset(corpus, anonymous=True)
    for name, rows in dataset.items():
        rows.to_parquet(staged.folder / "data" / f"{name}.parquet")
    # Not named after the repository: datasets refuses one that has a script of its own name.
    shutil.copyfile(builder.__file__, staged.folder / "omt_dataset.py")
    card = dataset_card(
        staged.id, corpus.kind, str(corpus.description), dataset.num_rows, codes_of(corpus)
    )
    write_text(staged.folder / "README.md", card)
    if corpus.kind not in DATA_LICENCES:
        write_text(staged.folder / "LICENSE", OTHER_TEXT)
    return staged


def stage_metric(root: Path, repo: str) -> Repository:
    """evaluate.load looks in a Space for a module with the Space's name."""
    owner, name = repo.split("/")
    module = re.sub(r"\W", "_", name) + "_metric"
    staged = Repository.create(root, f"{owner}/{module}", "space", "static")
    shutil.copyfile(omt_metric.__file__, staged.folder / f"{module}.py")
    shutil.copy(scores.__file__, staged.folder)
    usage = f'evaluate.load("{staged.id}").compute(predictions=["A1"], references=["A2"])'
    staged.write_space_card(f"Scores for Operant Motive Test codes.\n\n```python\n{usage}\n```")
    write_text(staged.folder / "index.html", f"<!doctype html><code>{usage}</code>\n")
    return staged
