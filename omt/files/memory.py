"""What this computer remembers for its user: where models lie, and which files omt wrote.

It is a cache. Without it, omt asks for the model again, and is more careful with old files.
"""

import hashlib
from contextlib import suppress
from pathlib import Path

from platformdirs import user_cache_path


def _entry(key: str) -> Path:
    name = hashlib.sha256(key.encode(errors="replace")).hexdigest()[:32]
    return user_cache_path("omt-coder", appauthor=False) / name


def remember(key: str, value: str) -> None:
    with suppress(OSError):
        _entry(key).parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        _entry(key).write_text(value, "utf-8")


def recall(key: str) -> str:
    with suppress(OSError):
        return _entry(key).read_text("utf-8")
    return ""
