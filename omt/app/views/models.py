"""Choose, fetch or train the model that codes, and set it to work on a study."""

from flask import Blueprint, g, render_template, request
from werkzeug.wrappers import Response

from omt.app.models import Card, card_of, is_model, own_card
from omt.app.tasks import Task
from omt.app.views.browsing import typed_path
from omt.app.views.context import STUDY, back, go, study, study_path, workspace
from omt.errors import OmtError
from omt.jobs import models, studies

pages = Blueprint("models", __name__)


def chosen_card() -> Card:
    if card := card_of(workspace().model):
        return card
    raise OmtError("Choose a model first.")


@pages.get("/model")
@pages.get(f"{STUDY}/model", endpoint="of_study")
def show() -> str:
    card = card_of(workspace().model)
    others = [f for f in workspace().known_models() if not card or f != card.folder]
    overview = studies.overview(study()) if "path" in g else None
    return render_template(
        "model.html",
        card=card,
        others=others,
        runs=overview.runs if overview else [],
        uncoded=overview.uncoded if overview else 0,
        has_texts=overview and overview.contents.has_texts,
    )


@pages.post("/model/choose")
@pages.post(f"{STUDY}/model/choose", endpoint="choose_for_study")
def choose() -> Response:
    folder = typed_path(request.form["path"])
    if not is_model(folder):
        raise OmtError("That folder holds no model. Choose one with a file config.json.")
    models.describe(folder, hashing=False)
    workspace().choose_model(folder)
    return go("models.of_study" if g.get("path") else "models.show")


@pages.post("/model/download")
def download() -> Response:
    name = request.form["name"].strip().removeprefix("https://huggingface.co/").strip("/")
    if name.count("/") != 1 and name not in models.READY:
        raise OmtError("A model on the Hub is named OWNER/NAME, as in my-lab/omt-coder.")
    workspace().jobs.start(Task("download", model=name))
    return back()


@pages.post(f"{STUDY}/model/code")
def code() -> Response:
    """With the chosen model; or from the overview, with the one that coded the other answers."""
    card = ("own" in request.form and own_card(study())) or chosen_card()
    workspace().jobs.start(Task("code", str(study_path()), card.source))
    return go("studies.overview")
