"""Read what the codes mean, and put it into the lab's own words."""

from flask import Blueprint, redirect, render_template, request, url_for
from werkzeug.wrappers import Response

from omt.app.language import language
from omt.app.views.context import go, workspace
from omt.jobs import guide
from omt.scheme import CODES

pages = Blueprint("guide", __name__, url_prefix="/codes")

_CODE = f"/<any{CODES}:code>"


def explanations() -> dict[str, guide.Explanation]:
    return guide.explanations(workspace().wording, language())


@pages.get("")
def show() -> str:
    found = explanations()
    has_own = any(passage.is_own for explanation in found.values() for passage in explanation)
    return render_template("guide.html", guide=found, has_own=has_own)


@pages.get(_CODE)
def edit(code: str) -> str:
    return render_template("wording.html", code=code, explanation=explanations()[code])


@pages.post(_CODE)
def reword(code: str) -> Response:
    guide.reword(workspace().wording, code, request.form)
    return redirect(url_for("guide.show", _anchor=f"about-{code}"), 303)


@pages.post("/reset")
def reset() -> Response:
    guide.reset(workspace().wording)
    return go("guide.show")
