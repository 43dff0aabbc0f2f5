"""Serve the app, on this computer alone."""

import secrets
import signal
import socket
import sys
import webbrowser
from contextlib import closing, suppress
from pathlib import Path

from waitress.server import create_server

from omt.app import access
from omt.app.application import create_app
from omt.app.guards import MAX_UPLOAD_BYTES
from omt.app.workspace import Workspace, study_key
from omt.errors import OmtError
from omt.jobs import models, studies

LOOPBACK = "127.0.0.1"
USUAL_PORT = 7860
USUAL_FOLDER = Path("~/OMT")


def _listen(port: int | None) -> socket.socket:
    """The usual port comes first, so that open pages and bookmarks work after a restart."""
    if port is None:
        with suppress(OSError):
            return socket.create_server((LOOPBACK, USUAL_PORT))
    try:
        return socket.create_server((LOOPBACK, port or 0))
    except OSError as error:
        raise OmtError("The app's port is in use.", "Choose another with --port.") from error


def _private_workspace(folder: Path | None) -> Workspace:
    """A folder of the user's choice may hold other things, so one that exists keeps its mode."""
    workspace = Workspace((folder or USUAL_FOLDER).expanduser())
    access.make_private(workspace.own, *([] if folder else [workspace.folder]))
    access.warn_if_open(workspace.folder)
    return workspace


def serve(
    folder: Path | None, study: Path | None, model: str | None, port: int | None, browser: bool
) -> None:
    with _listen(port) as listener, closing(_private_workspace(folder)) as workspace:
        port, secret = listener.getsockname()[1], secrets.token_hex(24)
        url = f"http://{LOOPBACK}:{port}/"
        workspace.drop_old_uploads()
        if model:
            workspace.choose_model(models.fetch(model))
        if study:
            with studies.open_study(study) as opened:
                path = opened.path or workspace.adopt(opened, study.stem)
            workspace.remember(path)
            url += f"studies/{study_key(path)}/"
        workspace.jobs.resume()
        server = create_server(
            access.locked(create_app(workspace), secret, port),
            sockets=[listener],
            threads=8,
            max_request_body_size=MAX_UPLOAD_BYTES,
        )
        link = f"{url}?token={secret}"
        signal.signal(signal.SIGTERM, lambda *_: sys.exit())  # as orderly as Ctrl+C
        with access.forwarding(workspace.own / f"open-{port}.html", link) as page:
            print(f"OMT coder is at {link}\nPress Ctrl+C to stop it.", flush=True)
            if browser:
                webbrowser.open(page)
            server.run()
