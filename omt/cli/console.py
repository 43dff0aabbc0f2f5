"""Messages and errors, as a person at a terminal wants them."""

import logging
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from omt.errors import OmtError


def _set_up_output() -> None:
    """Results go to standard output; messages, and no library's chatter, to standard error."""
    os.environ.setdefault("TRANSFORMERS_VERBOSITY", "error")
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    if not sys.stderr.isatty():
        os.environ.setdefault("HF_HUB_DISABLE_PROGRESS_BARS", "1")
    os.environ.setdefault("HF_DATASETS_DISABLE_PROGRESS_BARS", "1")
    if transformers := sys.modules.get("transformers"):  # it has read the variables already
        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        if sys.stderr.isatty():  # that has silenced downloads too
            sys.modules["huggingface_hub.utils"].enable_progress_bars()
    if datasets := sys.modules.get("datasets"):
        datasets.disable_progress_bars()
    if hasattr(sys.stdout, "reconfigure"):
        sys.stdout.reconfigure(errors="replace")  # a Windows code page lacks most characters
    logger = logging.getLogger("omt")
    logger.handlers = [logging.StreamHandler()]
    logger.propagate = False
    logger.setLevel(logging.INFO if os.environ.get("RANK", "0") == "0" else logging.ERROR)


@contextmanager
def console() -> Iterator[None]:
    """A fault that the user can fix ends the program with its message, and no traceback."""
    _set_up_output()
    try:
        yield
    except OmtError as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(1)
    except KeyboardInterrupt:
        print(
            "Interrupted. Training, and coding into a study, resume if run again.", file=sys.stderr
        )
        sys.exit(130)
    except OSError as error:
        where = f"{error.filename}: " if error.filename else ""
        fix = "Check the path, its permissions and the free disk space."
        print(f"Error: {where}{error.strerror or error}. {fix}", file=sys.stderr)
        sys.exit(1)
