"""Put the screens, the guards and the handling of errors together."""

import logging
import mimetypes
from pathlib import Path

from flask import Flask, make_response, render_template, request
from jinja2 import StrictUndefined
from werkzeug.exceptions import HTTPException, RequestEntityTooLarge
from werkzeug.wrappers import Response

from omt import __version__
from omt.app import labels, language
from omt.app.guards import MAX_UPLOAD_MB, guard
from omt.app.language import _, say
from omt.app.models import model_name
from omt.app.views import (
    answers,
    browsing,
    coding,
    context,
    downloads,
    guide,
    importing,
    improving,
    jobs,
    models,
    people,
    practice,
    preferences,
    results,
    studies,
    team,
    typed,
)
from omt.app.workspace import Workspace, study_key
from omt.errors import OmtError
from omt.messages.caveats import LIMITS_OF_USE

logger = logging.getLogger(__name__)

# Windows takes these from its registry, where any program may have changed them.
_TYPES = {".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}


def _explain(error: Exception) -> tuple[str, int]:
    match error:
        case OmtError():
            return say(error.message), 422
        case RequestEntityTooLarge():
            return _("A file may have up to {size} MB.", size=MAX_UPLOAD_MB), 413
        case HTTPException(code=404):
            return _("This is not here. It may have been moved or deleted."), 404
        case HTTPException(code=int(status)):
            return _("The app did not understand that. Reload the page."), status
    logger.error("The app failed to answer a request.", exc_info=error)
    if isinstance(error, OSError):
        return _("A file cannot be used. Check its permissions and the disk space."), 500
    return _("Something went wrong in the app. What was saved before is unharmed."), 500


def _show_error(error: Exception) -> Response:
    """In place for a script, above the form that was sent, or as a page."""
    remark, status = _explain(error)
    if context.is_fetch():
        return make_response(render_template("parts/error.html", remark=remark), status)
    if request.method == "POST" and request.referrer:
        context.tell(remark, "error")
        return context.back()
    return make_response(render_template("error.html", remark=remark), status)


def create_app(workspace: Workspace) -> Flask:
    for suffix, kind in _TYPES.items():
        mimetypes.add_type(kind, suffix)
    app = Flask("omt.app")
    app.extensions["workspace"] = workspace
    guard(app)
    for screen in (
        *(preferences, models, typed, studies, importing, answers),
        *(coding, results, jobs, browsing, improving, guide, practice),
        *(people, team, downloads),
    ):
        app.register_blueprint(screen.pages)
    context.install(app)
    app.register_error_handler(Exception, _show_error)

    templates = app.jinja_env
    templates.undefined = StrictUndefined
    templates.trim_blocks = templates.lstrip_blocks = True
    formats = (language.number, language.percent, language.moment, language.duration)
    words = (labels.capitalised, model_name, say, study_key)
    templates.filters.update({each.__name__: each for each in (*formats, *words)})
    templates.globals.update(
        _=_,
        ngettext=language.ngettext,
        language=language.language,
        labels=labels,
        Path=Path,
        workspace=context.workspace,
        limits=LIMITS_OF_USE,
        max_upload_mb=MAX_UPLOAD_MB,
        version=__version__,
    )
    return app
