"""Train on the human codes, compare the new model with the old, and code the study again."""

from datetime import datetime
from pathlib import Path

from flask import Blueprint, abort, render_template
from werkzeug.wrappers import Response

from omt.app.models import Card, card_of
from omt.app.tasks import Task
from omt.app.views.context import STUDY, go, study, study_path, workspace
from omt.errors import OmtError
from omt.jobs import findings, models, studies, training
from omt.messages import joined

pages = Blueprint("improving", __name__, url_prefix=f"{STUDY}/improve")


def _candidates() -> list[Card]:
    """The models that coded the study, if they are still there, and then the chosen one."""
    folders = (Path(models.locate(run)) for run in studies.overview(study()).runs)
    cards = (card_of(folder, hashing=False) for folder in (*folders, workspace().model))
    return [card for card in cards if card]


def _starting_point() -> Card | None:
    return next((card for card in _candidates() if training.can_improve(card.folder)), None)


@pages.get("")
def show() -> str:
    overview = studies.overview(study())
    return render_template(
        "improve.html",
        is_coded=any(run.source == "model" for run in overview.runs),
        readiness=findings.readiness(study()),
        holds_out_people="people" in overview.samples,
        start=_starting_point(),
        wanted=next(iter(_candidates()), None),
        paused=workspace().jobs.paused(study_path()),
        has_rival=len(overview.all_runs) > 1,
    )


@pages.get("/comparison")
def comparison() -> str:
    return render_template("parts/comparison.html", comparison=findings.compare_tried(study()))


@pages.post("/train")
def train() -> Response:
    if lacking := findings.readiness(study()).notes:
        raise OmtError(joined(lacking))
    if not (start := _starting_point()):
        raise OmtError("Choose a model that can be trained further.")
    output = workspace().models / f"{study_path().stem} {datetime.now():%Y-%m-%d %H.%M.%S}"
    workspace().jobs.start(Task("improve", str(study_path()), start.source, str(output)))
    return go("improving.show")


@pages.post("/resume")
def resume() -> Response:
    workspace().jobs.start(workspace().jobs.paused(study_path()) or abort(404))
    return go("improving.show")


@pages.post("/discard")
def discard() -> Response:
    workspace().jobs.discard(study_path())
    return go("improving.show")


@pages.post("/adopt/<int:number>")
def adopt(number: int) -> Response:
    runs = studies.overview(study()).all_runs
    run = next((run for run in runs if run.number == number), None) or abort(404)
    card = card_of(Path(models.locate(run)))
    if not card or card.digest != run.model:
        raise OmtError("This is not a model, or it has been moved. Choose the model again.")
    workspace().choose_model(card.folder)
    workspace().jobs.start(Task("code", str(study_path()), str(card.folder)))
    return go("improving.show")
