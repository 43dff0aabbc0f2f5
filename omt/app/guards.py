"""Keep other sites away from the app, and the app away from other sites."""

import secrets

from flask import Flask, Response, request
from werkzeug.exceptions import SecurityError

MAX_UPLOAD_MB = 50
MAX_UPLOAD_BYTES = MAX_UPLOAD_MB * 10**6 + 10**4  # with the form around the file

_POLICY = (
    "default-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self' data:; "
    "object-src 'none'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
)


def _refusal(status: int) -> Response:
    return Response("This app answers its own pages only.\n", status, mimetype="text/plain")


def _is_foreign() -> bool:
    if request.origin not in (None, f"{request.scheme}://{request.host}"):
        return True
    is_link = request.method == "GET" and request.headers.get("Sec-Fetch-Mode") == "navigate"
    return request.headers.get("Sec-Fetch-Site") in ("cross-site", "same-site") and not is_link


def guard(app: Flask) -> None:
    app.secret_key = secrets.token_bytes(32)
    app.config.update(
        TRUSTED_HOSTS=["127.0.0.1", "localhost"],
        MAX_CONTENT_LENGTH=MAX_UPLOAD_BYTES,
        SESSION_COOKIE_SAMESITE="Lax",
    )
    app.register_error_handler(SecurityError, lambda _: _refusal(400))
    app.before_request(lambda: _refusal(403) if _is_foreign() else None)

    @app.after_request
    def add_headers(response: Response) -> Response:
        response.headers["Content-Security-Policy"] = _POLICY
        response.headers["X-Content-Type-Options"] = "nosniff"
        response.headers["Referrer-Policy"] = "same-origin"
        if request.endpoint != "static":
            response.headers["Cache-Control"] = "no-store"
        return response
