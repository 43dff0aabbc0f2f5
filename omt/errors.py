"""The one error type for faults that a user can fix."""

import importlib
from types import ModuleType
from typing import Any, get_args

from omt.messages import Language, Message, Remedy


class OmtError(Exception):
    """Bad input or set-up. The message says where, and what to do about it."""

    def __init__(self, key: str | Message, remedy: str | Remedy = "", /, **values: Any) -> None:
        self.message = key if isinstance(key, Message) else Message(key, remedy, **values)
        super().__init__(self.message)


def check_language(language: str) -> None:
    if language not in get_args(Language):
        raise OmtError(
            "The language {language!r} is unknown.", "Choose en or de.", language=language
        )


def require(module: str, extra: str) -> ModuleType:
    """Import an optional library, or name the extra that installs it."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise OmtError(
            "This needs {module}, which comes with the extra '{extra}'.",
            'In the omt-coder folder, run: pip install ".[{extra}]"',
            module=module,
            extra=extra,
        ) from error


def first_line(error: BaseException) -> str:
    """A library's complaint, short enough to quote in ours."""
    lines = str(error).strip().splitlines()
    return lines[0][:300] if lines else type(error).__name__
