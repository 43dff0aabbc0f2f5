"""The coders as the lead sees them, and the question that decides which sample they code."""

from flask import Blueprint, render_template, request
from werkzeug.wrappers import Response

from omt.app.language import _
from omt.app.views.coding import LONGEST_NAME
from omt.app.views.context import (
    STUDY,
    back,
    remember,
    remembered,
    study,
    tell,
    tell_notes,
    workspace,
)
from omt.jobs import desk, roster

pages = Blueprint("team", __name__, url_prefix=STUDY)


@pages.get("/aim/<any(groups, people, model):aim>")
def proposal(aim: str) -> str:
    result = desk.propose(study(), aim)
    return render_template("parts/proposal.html", proposal=result.found, notes=result.notes)


@pages.get("/coders")
def coders() -> str:
    lists = [queue for queue in desk.queues(study(), "").values() if queue.sample]
    return render_template("coders.html", coders=roster.list_coders(study()).found, lists=lists)


@pages.post("/coders/<any(rename, merge):action>")
def change(action: str) -> Response:
    old, new = request.form["old"], request.form["new"].strip()[:LONGEST_NAME]
    tell_notes(roster.rename_coder(study(), old, new, merge=action == "merge"))
    workspace().note_name(study(), old, new)
    tell(_("{old} is now {new}.", old=old, new=new))
    is_hers = remembered("coder").casefold() == old.casefold()
    return remember(back(), "coder", new) if is_hers else back()


@pages.post("/samples/<int:number>/<any(rename, discard):action>")
def change_sample(number: int, action: str) -> Response:
    if action == "discard":
        roster.discard_sample(study(), number)
    else:
        roster.rename_sample(study(), number, request.form["name"][:LONGEST_NAME])
    return back()
