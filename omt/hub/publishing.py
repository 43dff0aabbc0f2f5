"""Which repositories `omt publish` makes of a model, and how they refer to each other."""

import logging
import random
from pathlib import Path
from typing import NamedTuple

from omt.corpus import DEFAULT_SEED, Corpus
from omt.corpus.starter import starter_corpus
from omt.errors import OmtError
from omt.hub.cards import Publication, Widget, behaviour, write_card
from omt.hub.export import write_form
from omt.hub.licences import licence_for
from omt.hub.onnx_files import BrowserFiles, NoOnnx, write_browser_files
from omt.hub.repository import Repository
from omt.hub.staging import stage_dataset, stage_metric
from omt.hub.twin import NoTwin
from omt.hub.widget import stage_widget
from omt.inference.transformer import TransformerCoder
from omt.messages import Message

logger = logging.getLogger(__name__)

_CHECKED_ANSWERS = 400


def _check_student(student: TransformerCoder, teacher: TransformerCoder) -> None:
    """The agreement on the cards was measured against one teacher, and holds for no other."""
    recorded = student.about.provenance.get("teacher")
    if not recorded or recorded["weights_digest"] != teacher.about.weights:
        raise OmtError(
            "{folder} is not a student of this model's weights, or was changed since.",
            "Make one with omt distill, or leave out --student.",
            folder=student.folder,
        )


def _checking_texts(seed: int) -> list[str]:
    """Starter answers, and unseen ones first: a model is surer of those that it learnt from."""
    rows = list(starter_corpus().with_splits(seed).rows)
    random.Random(seed).shuffle(rows)
    rows.sort(key=lambda row: row.split == "train")
    return [row.text for row in rows[:_CHECKED_ANSWERS]]


class _Model(NamedTuple):
    repository: Repository
    coder: TransformerCoder
    form: str


def _stage_model(root: Path, repo: str, coder: TransformerCoder, form: str) -> _Model:
    staged = Repository.create(root, repo, "model")
    write_form(coder, form, staged.folder)
    return _Model(staged, coder, form)


def _stage_models(
    root: Path, repo: str, coder: TransformerCoder, student: TransformerCoder | None
) -> dict[str, _Model]:
    """By role. The last is the one that the widget runs."""
    models = {"custom": _stage_model(root, repo, coder, "custom")}
    try:
        models["stock"] = _stage_model(root, f"{repo}-stock", coder, "stock")
    except NoTwin as error:
        logger.warning(Message("{error} {repo}-stock is left out.", error=error, repo=repo))
        (root / "models" / f"{repo}-stock").rmdir()
    if student:
        models["student"] = _stage_model(root, f"{repo}-student", student, "custom")
    return models


def _add_browser_files(coder: TransformerCoder, staged: Repository) -> BrowserFiles | None:
    logger.info(Message("Writing and checking the widget's ONNX files"))
    texts = _checking_texts(coder.about.provenance.get("seed", DEFAULT_SEED))
    try:
        files = write_browser_files(coder, staged.folder, texts)
    except NoOnnx as error:
        logger.warning(Message("The widget is left out. {error}", error=error.message))
        return None
    logger.info(
        Message(
            "The quantised file ({size:.0f} MB) keeps {share:.1%} of the codes of {n} starter "
            "answers.",
            size=files.quantised_size / 1e6,
            share=files.agreement,
            n=files.answers,
        )
    )
    if not files.is_quantised:
        logger.info(
            Message("The widget uses the full one ({size:.0f} MB).", size=files.full_size / 1e6)
        )
    return files


def stage_all(
    root: Path,
    repo: str,
    coder: TransformerCoder,
    *,
    corpus: Corpus | None,
    licence: str | None,
    widget: bool,
    student: TransformerCoder | None,
) -> list[Repository]:
    """In the order of their upload, so that none refers to files that are not yet there."""
    if student:
        _check_student(student, coder)
    for each in filter(None, (coder, student)):
        licence_for(each.about, licence)  # a licence that the encoder forbids fails now
    provenance, datasets, widgets = coder.about.provenance, [], []
    models = _stage_models(root, repo, coder, student)
    ids = {role: model.repository.id for role, model in models.items()}
    published = Publication(ids, licence)
    if corpus:
        split = corpus.with_splits(provenance.get("seed", DEFAULT_SEED))
        datasets.append(stage_dataset(root, repo, split))
        if "data" in provenance and corpus.digest == provenance["data"].get("sha256"):
            published.dataset = datasets[0].id
    host, running, _ = [*models.values()][-1]
    if widget and (files := _add_browser_files(running, host)):
        widgets.append(stage_widget(root, repo, running, host.id, files))
        published.widget = Widget(widgets[0].id, host.id, files)
    for staged, own, form in models.values():
        write_card(behaviour(own), own.about, staged.folder, staged.id, form, published)
    staged_models = [model.repository for model in models.values()]
    return [*datasets, *staged_models, stage_metric(root, repo), *widgets]
