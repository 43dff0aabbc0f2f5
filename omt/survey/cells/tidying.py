"""Every cell as the text that its author saw."""

import datetime
import math
import unicodedata

import ftfy


def as_text(value: object) -> str:
    """A typed cell as the user sees it: the id 7.0 is "7"."""
    if isinstance(value, str):
        return value
    if isinstance(value, float):
        return "" if math.isnan(value) else str(int(value) if value.is_integer() else value)
    if value is None:
        return ""
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, datetime.datetime):
        return value.isoformat(" ").removesuffix(" 00:00:00")
    if isinstance(value, bytes):
        return value.decode("utf-8", "replace")
    return str(value)


def is_garbled(cell: str) -> bool:
    """Whether some program took its UTF-8 for Windows text, as when exports are pasted together."""
    return not cell.isascii() and ftfy.fix_encoding(cell) != cell


def tidy(cell: str) -> str:
    """The cell without differences that nobody can see or intended."""
    if not cell.isascii():
        cell = ftfy.fix_encoding(cell).encode(errors="replace").decode()  # no half character pair
        cell = unicodedata.normalize("NFC", cell.replace("\xa0", " "))
    return cell.replace("\r\n", "\n").replace("\r", "\n").strip().strip("\ufeff\u200b").strip()
