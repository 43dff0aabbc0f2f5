"""From an uploaded table to a study, by way of clicking its columns."""

from functools import lru_cache
from pathlib import Path

from flask import Blueprint, abort, render_template, request
from werkzeug.wrappers import Response

from omt.app.language import say
from omt.app.models import own_card
from omt.app.tasks import Task
from omt.app.views.context import go, workspace
from omt.errors import OmtError
from omt.jobs import Adding, importing, picker, studies
from omt.jobs.picker import Table
from omt.messages import Message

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
def _parsed(
    path: Path, sheet: str | None, encoding: str | None, into: Path | None
) -> tuple[Table, picker.Proposal]:
    return picker.open_file(path, sheet, encoding, into)


def _table(token: str) -> tuple[Table, picker.Proposal]:
    sheet, encoding = (request.args.get(name) or None for name in ("sheet", "encoding"))
    return _parsed(_upload(token), sheet, encoding, _target())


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


def _waves() -> list[str]:
    if not (path := _target()):
        return []
    with studies.open_study(path) as study:
        return studies.overview(study).waves


def _adding() -> Adding:
    """Whether the file has a new wave, and who its people are."""
    form = request.form
    wave = form.get("new_wave" if form.get("holds") == "wave" else "wave", "").strip()
    if form.get("holds") == "wave" and not wave:
        raise OmtError("Give the new wave a name.")
    who, first = form.get("who"), form.get("first_wave", "").strip()
    return Adding(wave or None, first or None, who == "newcomers", who == "same")


def _reading(token: str) -> importing.Reading:
    table, proposal = _table(token)
    coder = request.form.get("coder", "").strip() or None
    return importing.read(table, picker.layout_of(_picks(table), proposal), coder)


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
        doubt=proposal.doubt,
        waves=_waves(),
        single_roles=picker.SINGLE_ROLES,
    )


@pages.post("/<token>/preview")
def preview(token: str) -> str:
    table = _table(token)[0]
    picks, found, needs_coder, changes = _picks(table), None, False, list[Message]()
    if picks.columns("answer") or picks.columns("code") or not table.preview(1):
        reading = _reading(token)
        found, needs_coder = picker.preview(reading, picks), importing.needs_coder(reading)
        if path := _target():
            with studies.open_study(path) as study:
                changes += importing.preview(study, reading, _adding()).notes
    return render_template(
        "parts/preview.html", preview=found, needs_coder=needs_coder, changes=changes
    )


@pages.post("/<token>")
def finish(token: str) -> Response:
    reading = _reading(token)
    if importing.needs_coder(reading) and not request.form.get("coder", "").strip():
        raise OmtError("Say who gave the codes in this file, or take the mark off their column.")
    if path := _target():
        with studies.open_study(path) as earlier:
            importing.add(earlier, reading, _adding())
            if studies.has_uncoded(earlier) and (card := own_card(earlier)):
                workspace().jobs.start(Task("code", str(path), card.source))
    else:
        with importing.start(reading, Adding()).found as read:
            name = request.form.get("name", "").strip() or reading.survey.table.path.stem
            path = workspace().adopt(read, name)
    _drop(reading.survey.table.path)
    return go("studies.overview", path)


@pages.post("/<token>/cancel")
def cancel(token: str) -> Response:
    _drop(_upload(token))
    target = _target()
    return go("studies.overview", target) if target else go("studies.home")
