"""Errors and notes as data. They become English or German only where they are shown.

A message's key is its English text, with `{fields}` for its values. de.po has the German.
"""

import gettext
import io
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from pathlib import Path
from string import Formatter
from typing import Any, Literal, NamedTuple

Language = Literal["en", "de"]
CATALOGUE = Path(__file__).with_name("de.po")

_GERMAN_MARKS = str.maketrans({".": ",", ",": ".", "%": "\u00a0%"})
_MOST_NAMES = 10


class Remedy(NamedTuple):
    """A way out that is an option on the command line, and something else in the app."""

    command: str
    app: str


class Message:
    """What happened, and what to do about it. Both texts draw on the same `values`.

    A value may be a text, a number, a path, another message, or a list of these.
    """

    plural = ""

    def __init__(self, key: str, remedy: str | Remedy = "", /, **values: Any) -> None:
        self.key, self.remedy, self.values = key, remedy, values

    def text(self, language: Language = "en", in_app: bool = False) -> str:
        german, remedy = _catalogue(language), self.remedy
        if isinstance(remedy, Remedy):
            remedy = remedy.app if in_app else remedy.command
        if self.plural:
            said = german.ngettext(self.key, self.plural, self.values["n"])
        else:
            said = german.gettext(self.key)
        whole = f"{said} {german.gettext(remedy)}" if remedy else said
        return _Writer(language, in_app).vformat(whole, (), self.values)

    def stored(self) -> dict[str, Any]:
        """As JSON has it."""
        parts = {"key": self.key, "plural": self.plural, "remedy": self.remedy}
        values = {name: _stored(value) for name, value in self.values.items()}
        return {name: part for name, part in (parts | {"values": values}).items() if part}

    @staticmethod
    def restored(stored: dict[str, Any]) -> "Message":
        remedy, values = stored.get("remedy", ""), stored.get("values", {})
        message = Message(stored["key"], remedy if isinstance(remedy, str) else Remedy(*remedy))
        message.values = {name: _restored(value) for name, value in values.items()}
        message.plural = stored.get("plural", "")
        return message

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Message) and self.stored() == other.stored()

    def __hash__(self) -> int:
        return hash(self.key)

    def __str__(self) -> str:
        return self.text()

    def __repr__(self) -> str:
        return f"<Message: {self}>"


class Plural(Message):
    """A message whose words follow the number `n`."""

    def __init__(self, key: str, plural: str, remedy: str | Remedy = "", /, **values: Any) -> None:
        super().__init__(key, remedy, **values)
        self.plural = plural


def _stored(value: Any) -> Any:
    if isinstance(value, Message):
        return value.stored()
    if isinstance(value, list):
        return list(map(_stored, value))
    if isinstance(value, Path):  # its folders say nothing to others, or too much
        return value.name
    return value if isinstance(value, int | float) else str(value)


def _restored(value: Any) -> Any:
    if isinstance(value, dict):
        return Message.restored(value)
    return list(map(_restored, value)) if isinstance(value, list) else value


@cache
def _catalogue(language: Language) -> gettext.NullTranslations:
    if language == "en":
        return gettext.NullTranslations()
    from babel.messages.mofile import write_mo
    from babel.messages.pofile import read_po

    compiled = io.BytesIO()
    with CATALOGUE.open("rb") as source:
        write_mo(compiled, read_po(source))
    return gettext.GNUTranslations(io.BytesIO(compiled.getvalue()))


class _Writer(Formatter):
    """Numbers get their language's marks. A list is joined with "and", or as in `{names:, }`."""

    def __init__(self, language: Language, in_app: bool) -> None:
        self.language, self.in_app = language, in_app

    def format_field(self, value: object, format_spec: str) -> str:
        if isinstance(value, Message):
            return value.text(self.language, self.in_app)
        if isinstance(value, list):
            parts = [self.format_field(each, "") for each in value]
            if format_spec or len(parts) < 2:
                return format_spec.join(parts)
            both = Message("{first} and {last}", first=", ".join(parts[:-1]), last=parts[-1])
            return both.text(self.language)
        if isinstance(value, int | float):
            return number(value, format_spec, self.language)
        return value.name if isinstance(value, Path) and self.in_app else str(value)


def number(value: float, form: str = "", language: Language = "en") -> str:
    text = format(value, form or ("," if isinstance(value, int) else "z.2f"))
    return text.translate(_GERMAN_MARKS) if language == "de" else text


def verbatim(text: str) -> Message:
    """A name, or a text that has no translation."""
    return Message("{text}", text=text)


def joined(messages: Iterable[Message]) -> Message:
    return Message("{sentences: }", sentences=list(messages))


def listings(found: Mapping[Message, Sequence[str]]) -> list[Message]:
    """A note for each heading that has names under it."""
    return [
        Message("{what}: {why}", what=what, why=some(names))
        for what, names in found.items()
        if names
    ]


def some(names: Sequence[str | Message]) -> Message:
    """The first few names, and how many more there are."""
    shown = [name[:40] if isinstance(name, str) else name for name in names[:_MOST_NAMES]]
    if len(names) > _MOST_NAMES:
        return Message("{names:, } and {n} more", names=shown, n=len(names) - _MOST_NAMES)
    return Message("{names:, }", names=shown)
