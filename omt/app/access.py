"""Keep this computer's other accounts out of the app and its folder.

Any account can reach a port, so each start has a secret. The start link trades it for a cookie.
"""

import html
import logging
import os
import secrets
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from wsgiref.types import WSGIApplication

from flask import Flask
from werkzeug.utils import redirect
from werkzeug.wrappers import Request, Response

from omt.files import write_text, writing
from omt.messages import Message

logger = logging.getLogger(__name__)

_MONTH = 30 * 24 * 3600  # the cookie outlasts the browser, but is worthless once the app stops
_LOCKED = Message("Open the link that the app showed when it started. Each start has a new one.")


def locked(app: Flask, secret: str, port: int) -> WSGIApplication:
    """The app never sees a request without the secret, nor an address that holds it."""
    cookie = f"omt-{port}"  # a browser has one set of cookies for all ports
    app.config["SESSION_COOKIE_NAME"] = f"{cookie}-notices"

    def is_right(given: str) -> bool:
        return secrets.compare_digest(given.encode(), secret.encode())

    @Request.application
    def gate(request: Request) -> WSGIApplication:
        token = request.args.get("token", "")
        if not (is_right(token) or is_right(request.cookies.get(cookie, ""))):
            return Response(f"{_LOCKED.text('de')}\n\n{_LOCKED.text('en')}\n", 403)
        if not token:
            return app
        response = redirect(request.base_url, 303)
        response.set_cookie(cookie, secret, _MONTH, httponly=True, samesite="Lax")
        return response

    return gate


@contextmanager
def forwarding(page: Path, link: str) -> Iterator[str]:
    """An address that leads to `link`, and may stand in a command line, which all accounts see."""
    write_text(page, f'<meta http-equiv="refresh" content="0; url={html.escape(link)}">\n')
    try:
        yield page.as_uri()
    finally:
        page.unlink(missing_ok=True)


def make_private(*folders: Path) -> None:
    """These folders, and all that this process and its jobs write from now on."""
    os.umask(0o077)
    for folder in folders:
        with writing(folder):
            folder.mkdir(parents=True, exist_ok=True)
            folder.chmod(0o700)


def warn_if_open(folder: Path) -> None:
    if os.name == "posix" and folder.stat().st_mode & (stat.S_IXGRP | stat.S_IXOTH):
        logger.warning(
            Message(
                "Other accounts can look into {folder}, and may read the studies already there.",
                "To keep them out, run chmod 700 on it.",
                folder=folder,
            )
        )
