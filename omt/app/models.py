"""What the app shows of a model, and the one model that it keeps in memory."""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from omt.errors import OmtError
from omt.jobs import Coder, ModelInfo, OpenStudy, importing, models, studies
from omt.jobs.example import starter_records

_MARKS = ("config.json", "system.json")
_in_use = threading.Lock()


class Card(NamedTuple):
    folder: Path
    about: ModelInfo

    @property
    def name(self) -> str:
        return model_name(self.folder)

    @property
    def needs_download(self) -> bool:
        return self.folder == starter_records()

    @property
    def source(self) -> str:
        """What a job opens it by."""
        return self.name if self.needs_download else str(self.folder)

    @property
    def digest(self) -> str:
        """As a study's runs record it."""
        return f"sha256:{self.about.hash}"


def is_model(folder: Path) -> bool:
    return any(os.path.isfile(folder / mark) for mark in _MARKS)  # noqa: PTH113 (never raises)


def model_name(folder: Path) -> str:
    """The Hub's cache keeps OWNER/NAME in models--OWNER--NAME/snapshots/COMMIT."""
    if folder.parent.name == "snapshots":
        return folder.parents[1].name.removeprefix("models--").replace("--", "/")
    return folder.name


def _version(folder: Path) -> float:
    return max((path.stat().st_mtime for path in folder.iterdir()), default=0)


@lru_cache(maxsize=16)
def _card(folder: Path, version: float, hashing: bool) -> Card:
    return Card(folder, models.describe(folder, hashing and folder != starter_records()))


def card_of(folder: Path | None, hashing: bool = True) -> Card | None:
    """None if there is no such model, or it is damaged. Without `hashing` it has no digest."""
    try:
        return _card(folder, _version(folder), hashing) if folder and is_model(folder) else None
    except OmtError:
        return None


def own_card(study: OpenStudy) -> Card | None:
    """The model that has coded the study, if it is still there and unchanged."""
    card = card_of(importing.own_folder(study))
    return (
        card
        if card and card.digest in {run.model for run in studies.overview(study).runs}
        else None
    )


@lru_cache(maxsize=1)
def _coder(folder: Path, version: float) -> Coder:
    return models.open_model(folder)


@contextmanager
def loaded(card: Card) -> Iterator[Coder]:
    """For one request at a time, since explaining switches the model's attention."""
    if card.needs_download:
        raise OmtError("This needs the starter model.", "Download it under “Model”.")
    with _in_use:
        yield _coder(card.folder, _version(card.folder))
