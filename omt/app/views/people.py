"""People and variables: exclude and erase people, order the waves, declare and join variables."""

from typing import Any

from flask import Blueprint, render_template, request
from werkzeug.wrappers import Response

from omt.app.language import _
from omt.app.views.context import STUDY, back, go, study, tell, tell_notes, workspace
from omt.app.views.importing import save_upload
from omt.app.views.paging import requested_page
from omt.errors import OmtError
from omt.jobs import Layout, roster, studies

pages = Blueprint("people", __name__, url_prefix=STUDY)


def _chosen() -> list[str]:
    if not (ids := list(dict.fromkeys(request.form.getlist("id")))):
        raise OmtError("Tick at least one person.")
    return ids


@pages.get("/people")
def table() -> str:
    contents, rows = studies.overview(study()).contents, list[dict[str, Any]]()
    if contents.has_participants:
        sheet = roster.list_people(study()).rows
        rows = [dict(zip(sheet.columns, row, strict=True)) for row in sheet.rows]
    wanted, only = request.args.get("search", "").strip().casefold(), request.args.get("only")
    rows = [
        r for r in rows if wanted in r["participant"].casefold() and only in (None, "", r["status"])
    ]
    page = requested_page(len(rows))
    return render_template(
        "people.html",
        contents=contents,
        rows=rows[page.offset : page.offset + page.size],
        page=page,
        reason_of=roster.reason_of,
    )


@pages.post("/people/exclude")
def exclude() -> Response:
    form = request.form
    tell_notes(roster.exclude(study(), _chosen(), form["reason"], form.get("wave") or None))
    return back()


@pages.post("/people/include")
def include() -> Response:
    tell_notes(roster.include(study(), _chosen(), request.form.get("wave") or None))
    return back()


@pages.post("/people/remove")
def confirm_removal() -> Response:
    return go("people.removal", None, id=_chosen())


@pages.get("/people/erase")
def removal() -> str:
    return render_template("remove.html", ids=request.args.getlist("id"))


@pages.post("/people/erase")
def remove() -> Response:
    tell_notes(roster.remove(study(), _chosen()))
    return go("people.table")


@pages.post("/people/rule")
def set_rule() -> Response:
    roster.require_answered(study(), request.form.get("percent", -1.0, float) / 100)
    tell(_("Saved"))
    return back()


@pages.get("/waves")
def waves() -> str:
    return render_template("waves.html", waves=list(roster.list_waves(study()).rows.rows))


@pages.post("/waves")
def change_waves() -> Response:
    names, form = list(roster.list_waves(study()).found), request.form
    if "earlier" in form:
        place = names.index(form["earlier"]) if form["earlier"] in names else 0
        names.insert(max(0, place - 1), names.pop(place))
        roster.change_waves(study(), names, {})
    elif form["name"].strip() != form["wave"]:
        roster.change_waves(study(), (), {form["wave"]: form["name"]})
    return back()


@pages.get("/variables")
def variables(joined: Any = ()) -> str:
    return render_template(
        "variables.html",
        variables=roster.list_variables(study()).found,
        contents=studies.overview(study()).contents,
        joined=joined,
    )


@pages.post("/variables")
def join() -> str:
    """The page is drawn at once, since its notes would not fit a cookie."""
    path, form = save_upload(), request.form
    try:
        layout = Layout(participant_column=form.get("person", "").strip() or None)
        result = roster.add_variables(study(), path, layout, form.get("wave") or None)
    finally:
        workspace().drop_upload(path)
    return variables(result.notes)


@pages.post("/variables/declare")
def declare() -> Response:
    form = request.form
    roster.declare(
        study(),
        form["name"],
        kind=form["kind"],
        missing=form["missing"].split(";"),
        reference=form.get("reference") if form["kind"] == "groups" else None,
        decimal=form.get("decimal") or None,
    )
    tell(_("Saved"))
    return back()


@pages.post("/variables/drop")
def drop() -> Response:
    roster.drop_variables(study(), request.form["name"])
    tell(_("“{name}” was deleted.", name=request.form["name"]))
    return back()
