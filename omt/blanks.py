"""What programs and people write where there is no answer."""

import re

SPREADSHEET_ERRORS = {
    "#NAME?",
    "#VALUE!",
    "#WERT!",
    "#REF!",
    "#BEZUG!",
    "#NULL!",
    "#N/A",
    "#NV",
    "#DIV/0!",
}

MISSING = {
    "",
    *SPREADSHEET_ERRORS,
    *("NA", "<NA>", "N/A", "n/a", "NULL", "null", "nan", "NaN", "NAN", "\\N"),
    # SoSci's and Unipark's codes for "not answered" and "not shown"
    *(
        f"-{code}{decimals}"
        for code in (1, 8, 9, 66, 77, 99)
        for decimals in ("", ".0", ",0", ".00", ",00", ".000", ",000")
    ),
}

# In place of a text, these too mean that none was given. In a variable they may be values.
_SKIPPED = re.compile(
    r"(0|-\d{1,4}|9{1,3}[789]|66|77|88|888)([.,]0+)?"
    r"|[(\[<]?((frage )?übersprungen|nicht (beantwortet|angezeigt|gestellt)|unbeantwortet"
    r"|skipped|not (answered|shown|displayed)|unanswered|missing)[)\]>]?",
    re.IGNORECASE,
)

FILLERS = "-\u2013\u2014_.,?!/… \t\n"


def is_missing(cell: str) -> bool:
    """Whether a program wrote this for a cell that holds nothing."""
    return cell in MISSING


def is_skipped(cell: str) -> bool:
    """Whether a program wrote this for an open question that was not answered."""
    return cell in MISSING or bool(_SKIPPED.fullmatch(cell))


def is_empty(text: str) -> bool:
    """Nothing to code: missing, or a dash or the like, typed to get past a required field."""
    return not text.strip(FILLERS) or text.strip() in MISSING
