"""Keep text from becoming a formula when a spreadsheet opens a CSV file, reversibly.

A spreadsheet that expects another separator ignores the quotation marks around a cell, and cuts it
at its own. So a formula could also begin after any separator or line break within the text.
"""

import re

_FORMULA = r"""(?:\A(?=['\s]*[=+\-@])|(?<=[;,\t\n])(?='*"?(?:[=@]|[+\-][ +\-]*[\w(])))"""
_UNGUARDED = re.compile(_FORMULA)
GUARD = re.compile(_FORMULA + "'")
_SIGN = re.compile(r"[=+\-@]")


def guard(text: str) -> str:
    return _UNGUARDED.sub("'", text) if _SIGN.search(text) else text


def unguard(text: str) -> str:
    return GUARD.sub("", text) if "'" in text else text
