"""What every screen needs to know about its request."""

from pathlib import Path
from typing import Any, Literal
from urllib.parse import quote, unquote

from flask import Flask, abort, current_app, flash, g, redirect, request, url_for
from werkzeug.wrappers import Response

from omt.app.language import say
from omt.app.workspace import Workspace, study_key
from omt.jobs import OpenStudy, Result, studies

STUDY = "/studies/<key>"  # the prefix of the screens that show one study

_MOST_NOTES = 4
_YEAR = 365 * 24 * 3600


def workspace() -> Workspace:
    return current_app.extensions["workspace"]


def study_path() -> Path:
    return g.get("path") or abort(404)


def study() -> OpenStudy:
    """Opened for each request, so it shows what the commands have done to the file meanwhile."""
    if "study" not in g:
        g.study = studies.open_study(study_path())
    return g.study


def is_fetch() -> bool:
    """Whether a script asks for a part of a page."""
    return request.headers.get("X-Requested-With") == "fetch"


def tell(text: str, kind: Literal["success", "warning", "error"] = "success") -> None:
    """At the top of the next page."""
    flash(text, kind)


def tell_notes(result: Result[Any], kind: Literal["success", "warning"] = "success") -> None:
    """The first few, since they travel in a cookie."""
    for note in result.notes[:_MOST_NOTES]:
        tell(say(note)[:600], kind)


def back() -> Response:
    """To the page that the request came from."""
    page = request.referrer or ""
    return redirect(page if page.startswith(request.host_url) else "/", 303)


def go(endpoint: str, path: Path | None = None, **values: str | int | list[str]) -> Response:
    """To a screen, of the study at `path` or else the current one."""
    values |= {"key": study_key(path)} if path else {}
    return redirect(url_for(endpoint, **values), 303)  # type: ignore[arg-type]


def remembered(name: str) -> str:
    return unquote(request.cookies.get(name, ""))


def viewer() -> str:
    """The coder who last gave her name in this browser."""
    return workspace().coder_now(study(), remembered("coder"))


def remember(response: Response, name: str, value: str) -> Response:
    """In the browser, since it is about the person at the keyboard and not about a study."""
    response.set_cookie(name, quote(value), _YEAR, httponly=True, samesite="Lax")
    return response


def install(app: Flask) -> None:
    """Views and templates never handle a study's key: it is taken from, and put into, addresses."""

    @app.url_value_preprocessor
    def take_key(endpoint: str | None, values: dict[str, str] | None) -> None:
        if values and "key" in values:
            g.path = workspace().find(values.pop("key"))

    @app.url_defaults
    def put_key(endpoint: str, values: dict[str, str]) -> None:
        if g.get("path") and app.url_map.is_endpoint_expecting(endpoint, "key"):
            values.setdefault("key", study_key(g.path))

    @app.teardown_request
    def close_study(error: BaseException | None) -> None:
        if "study" in g:
            g.study.close()
