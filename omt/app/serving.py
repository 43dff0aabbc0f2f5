"""Serve the app: on this computer alone, or as a Hugging Face Space."""

import os
import signal
import sys
import tempfile
from pathlib import Path
from typing import Any

from omt.errors import OmtError, require
from omt.loading import load_transformer

MAX_UPLOAD = "50mb"
# Gradio's page would fetch fonts and a script from other sites. The browser is told not to.
_POLICY = b"default-src 'self' 'unsafe-inline' 'unsafe-eval' data: blob:"


class _OwnOriginOnly:
    def __init__(self, app: Any) -> None:
        self.app = app

    async def __call__(self, scope: Any, receive: Any, send: Any) -> None:
        async def sending(message: dict[str, Any]) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message["headers"], (b"content-security-policy", _POLICY)]
            await send(message)

        await self.app(scope, receive, sending)


def _serve(model: str, uploads: bool, local: bool, **where: Any) -> None:
    with tempfile.TemporaryDirectory(prefix="omt-app-") as scratch:
        os.environ.update(GRADIO_TEMP_DIR=scratch, GRADIO_ANALYTICS_ENABLED="False")
        gradio = require("gradio", "app")
        require("captum", "app")
        from starlette.middleware import Middleware

        from omt.app.interface import build_page

        page = build_page(load_transformer(model, "The app"), Path(scratch), uploads)
        signal.signal(signal.SIGTERM, lambda *_: sys.exit())  # so that the folder is deleted
        try:
            page.launch(
                share=False,
                ssr_mode=False,
                mcp_server=False,
                enable_monitoring=False,
                footer_links=[],
                max_file_size=MAX_UPLOAD if uploads else 1,
                theme=gradio.themes.Default(
                    font=["system-ui", "sans-serif"], font_mono=["monospace"]
                ),
                app_kwargs={"middleware": [Middleware(_OwnOriginOnly)]} if local else None,
                **where,
            )
        except OSError as error:
            raise OmtError("The app's port is in use. Choose another with --port.") from error


def serve(model: str, port: int | None, browser: bool) -> None:
    _serve(model, True, local=True, server_name="127.0.0.1", server_port=port, inbrowser=browser)


def serve_space(model: str, uploads: bool) -> None:
    """The Space's own settings say where to listen."""
    _serve(model, uploads, local=False)
