"""Messages, numbers and dates in the language of the request."""

from datetime import datetime, timedelta

from babel.dates import format_datetime, format_timedelta
from babel.numbers import format_decimal, format_percent
from flask import request

from omt.messages import Language, Message, Plural

_LOCALES = {"en": "en_GB", "de": "de_DE"}


def language() -> Language:
    """The user's choice, or else her browser's."""
    wanted = [request.cookies.get("language", ""), *request.accept_languages.values()]
    known = (tag[:2] for tag in wanted if tag[:2] in _LOCALES)
    return "de" if next(known, None) == "de" else "en"


def say(message: Message) -> str:
    return message.text(language(), in_app=True)


def _(key: str, **values: object) -> str:
    return say(Message(key, **values))


def ngettext(one: str, several: str, n: int, **values: object) -> str:
    return say(Plural(one, several, n=n, **values))


def number(value: float | None, digits: int = 0) -> str:
    if value is None:
        return "\N{EN DASH}"
    pattern = f"#,##0.{'0' * digits}".rstrip(".")
    return format_decimal(round(value, digits) + 0, pattern, locale=_LOCALES[language()])


def percent(share: float, digits: int = 0) -> str:
    space = "\N{NO-BREAK SPACE}" * (language() == "de")
    pattern = f"0.{'0' * digits}".rstrip(".") + f"{space}%"
    return format_percent(share, pattern, locale=_LOCALES[language()])


def moment(timestamp: float) -> str:
    pattern = "d. MMM y, HH:mm" if language() == "de" else "d MMM y, HH:mm"
    return format_datetime(datetime.fromtimestamp(timestamp), pattern, locale=_LOCALES[language()])


def duration(seconds: float) -> str:
    span = timedelta(seconds=max(1, seconds))
    return format_timedelta(span, threshold=1.5, locale=_LOCALES[language()])
