"""The list of studies, and one study at a glance."""

from pathlib import Path

from flask import Blueprint, render_template, request
from werkzeug.wrappers import Response

from omt.app.language import _
from omt.app.models import card_of, own_card
from omt.app.views.context import STUDY, go, study, study_path, tell, workspace
from omt.app.views.sending import send
from omt.errors import OmtError
from omt.jobs import studies
from omt.jobs.example import example_study

pages = Blueprint("studies", __name__)


def _counts_if_readable(path: Path) -> studies.Overview | None:
    try:
        with studies.open_study(path) as opened:
            return studies.overview(opened)
    except OmtError:
        return None


@pages.get("/")
def home() -> str:
    listed = {path: _counts_if_readable(path) for path in workspace().studies()}
    return render_template(
        "home.html", studies=listed, card=card_of(workspace().model, hashing=False)
    )


@pages.post("/example")
def example() -> Response:
    with example_study() as opened:
        return go("studies.overview", workspace().adopt(opened, _("Example study")))


@pages.get(f"{STUDY}/")
def overview() -> str:
    return render_template(
        "overview.html",
        study=studies.overview(study()),
        warnings=studies.warnings(study()),
        card=(studies.has_uncoded(study()) and own_card(study()))
        or card_of(workspace().model, hashing=False),
    )


@pages.get(f"{STUDY}/file")
def download() -> Response:
    return send(study_path().name, lambda path: studies.write_copy(study(), path))


@pages.post(f"{STUDY}/rename")
def rename() -> Response:
    return go("studies.overview", workspace().rename(study_path(), request.form["name"]))


@pages.get(f"{STUDY}/delete")
def confirm_delete() -> str:
    return render_template("delete.html", counts=_counts_if_readable(study_path()))


@pages.post(f"{STUDY}/delete")
def delete() -> Response:
    path = study_path()
    workspace().forget(path)
    path.unlink()
    tell(_("“{name}” was deleted.", name=path.stem))
    return go("studies.home")


@pages.post(f"{STUDY}/forget")
def forget() -> Response:
    workspace().forget(study_path())
    return go("studies.home")
