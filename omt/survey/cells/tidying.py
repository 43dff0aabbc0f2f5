"""Every cell as the text that its author saw."""

import datetime
import math
import re
import unicodedata

import ftfy

# One character that was garbled becomes two or more. ftfy is too slow to ask about every umlaut.
_SUSPECT = re.compile(r"[^\x00-\x7fäöüß](?:[^\x00-\x7f]|(?<=[ÃÂ\x80-\x9f]))")
_ATTRIBUTES = r"""(?:\s+[\w:-]+=(?:"[^"<]*"|'[^'<]*'|[^\s<>"']+))*\s*/?>"""
_BREAKS = re.compile(rf"(?:</?(?:p|br|div|li|[ou]l|h[1-6]|blockquote){_ATTRIBUTES}\s*)+", re.I)
_STYLES = re.compile(rf"</?(?:[abisu]|em|strong|span|font|su[bp]|o:p){_ATTRIBUTES}", re.I)
_MOST_ESCAPES = 3  # each program on the way may have escaped the text once more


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
    if isinstance(value, list) and not any(isinstance(each, list | dict) for each in value):
        return " ".join(map(as_text, value))  # as annotation tools hold a label
    return str(value)


def is_garbled(cell: str) -> bool:
    """Whether some program took its UTF-8 for Windows text, as when exports are pasted together."""
    return bool(_SUSPECT.search(cell)) and ftfy.fix_encoding(cell) != cell


def without_html(cell: str) -> str:
    """A web form's tags and entities as plain text. Other brackets, as in `<3`, stay."""
    for _ in range(_MOST_ESCAPES):
        if "<" not in cell and "&" not in cell:
            break
        cell = ftfy.fixes.unescape_html(_BREAKS.sub("\n", _STYLES.sub("", cell)))
    return cell


def tidy(cell: str) -> str:
    """The cell without differences that nobody can see or intended."""
    if cell.isascii() and cell.isalnum():
        return cell
    cell = without_html(cell)
    if not cell.isascii():
        cell = ftfy.fix_encoding(cell) if _SUSPECT.search(cell) else cell
        cell = cell.encode(errors="replace").decode()  # no half character pair
        cell = unicodedata.normalize("NFC", cell.replace("\xa0", " "))
    return cell.replace("\r\n", "\n").replace("\r", "\n").strip().strip("\ufeff\u200b").strip()
