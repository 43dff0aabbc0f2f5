"""omt app"""

import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from omt.cli.options import MODEL_HELP


def app(
    study: Annotated[Path | None, Argument(help="A study, or a coded table, to open.")] = None,
    model: Annotated[str | None, Option(help=MODEL_HELP)] = None,
    port: Annotated[int | None, Option(min=1, max=65535, help="By default a free one.")] = None,
    browser: Annotated[
        bool | None,
        Option("--open/--no-open", help="Open the page in a browser; by default from a terminal."),
    ] = None,
    folder: Annotated[
        Path | None, Option(help="Where new studies and models go; by default ~/OMT.")
    ] = None,
) -> None:
    """Do the whole study in the browser, on this computer only."""
    from omt.app.serving import serve

    opens = sys.stdout.isatty() if browser is None else browser
    serve(folder, study, model, port, opens)
