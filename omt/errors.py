"""The one error type for faults that a user can fix."""

import importlib
from types import ModuleType


class OmtError(Exception):
    """Bad input or set-up. The message says where, and what to do about it."""


def require(module: str, extra: str) -> ModuleType:
    """Import an optional library, or name the extra that installs it."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise OmtError(
            f"This needs {module}, which comes with the extra '{extra}'. "
            f'In the omt-coder folder, run: pip install ".[{extra}]"'
        ) from error


def first_line(error: BaseException) -> str:
    """A library's complaint, short enough to quote in ours."""
    lines = str(error).strip().splitlines()
    return lines[0][:300] if lines else type(error).__name__
