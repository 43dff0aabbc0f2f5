"""Find a study or a model on this computer. A browser's own dialog would not tell its path."""

import os
from pathlib import Path

from flask import Blueprint, render_template, request
from werkzeug.wrappers import Response

from omt.app.models import is_model
from omt.app.views.context import STUDY, go, workspace
from omt.errors import OmtError
from omt.jobs import SUFFIX, studies

pages = Blueprint("browsing", __name__)


def typed_path(text: str) -> Path:
    """Windows puts quotation marks around a copied path."""
    try:
        return Path(text.strip().strip('"')).expanduser().resolve()
    except (ValueError, RuntimeError):
        raise OmtError("That is not a path on this computer.") from None


@pages.get("/browse/<any(study, model):kind>")
@pages.get(f"{STUDY}/browse/<any(model):kind>", endpoint="for_study")
def browse(kind: str) -> str:
    folder = typed_path(request.args.get("folder", "~"))
    try:
        entries = [path for path in folder.iterdir() if not path.name.startswith(".")]
    except OSError:
        entries = None
    ordered = sorted(entries or (), key=lambda path: path.name.casefold())
    found = [p for p in ordered if (is_model(p) if kind == "model" else p.suffix.lower() == SUFFIX)]
    folders = [path for path in ordered if path not in found and os.path.isdir(path)]  # noqa: PTH112
    return render_template(
        "browse.html",
        kind=kind,
        folder=folder,
        readable=entries is not None,
        found=found,
        folders=folders,
    )


@pages.post("/open")
def open_study() -> Response:
    path = typed_path(request.form["path"])
    if not studies.is_study(path):
        raise OmtError(
            "{path} is not a study.",
            "To start one from a survey export, choose “New study”.",
            path=path,
        )
    studies.open_study(path).close()
    workspace().remember(path)
    return go("studies.overview", path)
