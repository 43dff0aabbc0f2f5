"""From an uploaded table to a study, by way of clicking its columns."""

from functools import lru_cache
from pathlib import Path

from flask import Blueprint, abort, render_template, request
from werkzeug.wrappers import Response

from omt.app.language import say
from omt.app.views.context import go, workspace
from omt.errors import OmtError
from omt.jobs import picker, studies
from omt.jobs.picker import Table

pages = Blueprint("importing", __name__, url_prefix="/import")

_PREVIEW_ROWS = 3


def save_upload() -> Path:
    file = request.files["file"]
    if not file.filename:
        raise OmtError("Choose a file first.")
    path = workspace().new_upload(file.filename)
    file.save(path)
    return path


def _upload(token: str) -> Path:
    return workspace().find_upload(token) or abort(404)


def _target() -> Path | None:
    """The study that late participants are added to."""
    key = request.args.get("into")
    return (workspace().find(key) or abort(404)) if key else None


@lru_cache(maxsize=2)
def _parsed(path: Path, sheet: str | None, encoding: str | None) -> tuple[Table, picker.Proposal]:
    return picker.open_file(path, sheet, encoding)


def _table(token: str) -> tuple[Table, picker.Proposal]:
    return _parsed(_upload(token), *(request.args.get(n) or None for n in ("sheet", "encoding")))


def _picks(table: Table) -> picker.Picks:
    """The form has a field for each column that has a role, named after its position."""
    form, roles, waves = request.form, {}, {}
    for position, column in enumerate(table.keys):
        if (role := form.get(f"role-{position}")) in picker.ROLES:
            roles[column] = str(role)
        if role == "answer" and (wave := form.get(f"wave-{position}", "").replace("=", "").strip()):
            waves[column] = wave
    per_picture = form.get("per_picture", 0, int)
    ranged = frozenset(key for n, key in enumerate(table.keys) if form.get(f"ranged-{n}"))
    return picker.Picks(roles, waves, per_picture if per_picture > 0 else None, ranged)


def _drop(path: Path) -> None:
    _parsed.cache_clear()
    workspace().drop_upload(path)


@pages.post("/")
def upload() -> Response:
    path = save_upload()
    if not studies.is_study(path):
        into = {"into": request.args["into"]} if _target() else {}
        return go("importing.pick", None, token=path.parent.name, **into)
    try:
        with studies.open_study(path) as opened:
            return go("studies.overview", workspace().adopt(opened, path.stem))
    finally:
        _drop(path)


@pages.get("/<token>")
def pick(token: str) -> str:
    path, sheets = _upload(token), []
    shared = {"token": token, "path": path, "target": _target()}
    try:
        sheets = picker.sheets_of(path)
        table, proposal = _table(token)
    except OmtError as error:
        remark = say(error.message)
        return render_template("import.html", **shared, sheets=sheets, table=None, remark=remark)
    return render_template(
        "import.html",
        **shared,
        sheets=sheets,
        table=table,
        rows=table.preview(_PREVIEW_ROWS),
        picks=proposal.picks,
        single_roles=picker.SINGLE_ROLES,
    )


@pages.post("/<token>/preview")
def preview(token: str) -> str:
    table, proposal = _table(token)
    picks = _picks(table)
    chosen = picks.columns("answer") or picks.columns("code")
    found = picker.preview(table, picks, proposal) if chosen or not table.preview(1) else None
    return render_template("parts/preview.html", preview=found)


@pages.post("/<token>")
def finish(token: str) -> Response:
    table, proposal = _table(token)
    layout = picker.layout_of(_picks(table), proposal)
    coder = request.form.get("coder", "").strip() or None
    if path := _target():
        with studies.open_study(path) as earlier:
            studies.add(earlier, table, layout, coder)
    else:
        with studies.open_study(table, layout, coder, "any") as read:
            path = workspace().adopt(read, request.form.get("name", "").strip() or table.path.stem)
    _drop(table.path)
    return go("studies.overview", path)


@pages.post("/<token>/cancel")
def cancel(token: str) -> Response:
    _drop(_upload(token))
    target = _target()
    return go("studies.overview", target) if target else go("studies.home")
