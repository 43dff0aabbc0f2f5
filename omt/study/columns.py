"""What each column of an export means, for SPSS labels and the codebook."""

from collections.abc import Iterable, Sequence

from omt.files.sheet import Sheet
from omt.files.variables import Cell, Variable
from omt.scheme import code_name
from omt.survey.cells.names import plain

CODE_BY = "code_by_"  # before a coder's name
SUGGESTED = "suggested"  # a review sheet's column for the model's code

_READ_BACK = ("id", "wave", "picture", "text", "code", "motive", "level", "model_code", "coded_by")
_OF_ANSWERS = {
    "id": "the answer's id",
    "participant": "the participant's id",
    "wave": "wave of measurement",
    "picture": "picture",
    "text": "the answers to one picture, joined",
    "motive": "motive of the code",
    "level": "level of the code",
    "code": "code: adjudicated, else the humans' if they agree, or if none coded, the model's",
    "confidence": "the model's probability of its own code",
    "runner_up": "the model's second code",
    "flag": "warnings, separated by spaces",
    "source": "whose the code is: model, human or unknown",
    "model": "digest of the model",
    "training_data": "what the model learnt from",
    "format_version": "version of this table's format",
    "model_code": "the model's code",
    "coded_by": "who gave the human code",
    "coder": "the coder's name",
    "action": "code, skip, adjudication or undo",
    "given_code": "the code that the coder gave",
    "stands": "1 if this is still the coder's last word",
    "note": "the coder's note",
    "blind": "1 if the coder had been shown no other code of the answer",
    "sight": "seen, if she had; possible, if it was in a list or an export",
    "earlier_text": "the text that she coded, if it has been corrected since",
    "digest": "digest of the text that she coded",
    "position": "the answer's place in that sample",
    "population": "how many answers could have been drawn",
    "last_answer": "number of the last of these",
    "others": "drawn answers that have no row in that sample, by their place",
    "excluded": "why the person is excluded in this wave; empty if she is included",
    "sample": "number of the sample that the answer was drawn in",
    "design": "how that sample was drawn: random, people, doubtful or chosen",
    "chance": "the answer's chance of inclusion in that sample",
    "time": "when the coding was made (UTC)",
}
_OF_PEOPLE = {
    "answers": "answers, empty ones included",
    "given": "answers that are not empty",
    "coded": "answers with a code",
    "nonzero": "answers with a code other than 0",
    "human_coded": "answers whose code is a human's",
    "words": "words in all answers",
    "nicht": "count of the word nicht",
    "source": "whose codes were counted: model, human, mixed or unknown",
}
_PREFIXES = {
    "p_": "the model's probability of {}",
    "expected_": "sum of probabilities for {}",
    "share_": "{} as a share of non-zero codes",
    "per_answer_": "{} as a share of coded answers",
    "approach_": "count of {} at levels 1 to 3",
    "avoidance_": "count of {} at levels 4 and 5",
    "residual_": "count of {}, less its prediction from words",
}


def _named(label: str) -> str:
    return label.replace("_", " ") if "_" in label else f"{label} ({code_name(label)})"


def meaning(column: str, per_person: bool) -> str:
    fixed = _OF_ANSWERS | _OF_PEOPLE if per_person else _OF_ANSWERS
    if column in fixed:
        return fixed[column]
    if column.startswith("picture_"):
        return f"code of picture {column.removeprefix('picture_')}"
    if column.startswith(CODE_BY):
        return f"code given by {column.removeprefix(CODE_BY)}"
    for prefix, pattern in _PREFIXES.items():
        if column.startswith(prefix):
            return pattern.format(_named(column.removeprefix(prefix)))
    return f"count of {_named(column)}"


def labelled_sheet(
    naming: Sequence[str],
    variables: Sequence[Variable],
    results: Sequence[str],
    rows: Iterable[Sequence[Cell]],
    per_person: bool = False,
) -> Sheet:
    """Rows that hold these three groups of columns. A variable called like ours gets `kept_`."""
    labels = {column: meaning(column, per_person) for column in (*naming, *results)}
    ours = {plain(column) for column in (*labels, *_READ_BACK, "excluded")}
    kept: dict[str, Variable] = {}
    for variable in variables:
        name = variable.name
        while plain(name) in ours or name in kept:
            name = f"kept_{name}"
        kept[name] = variable
    return Sheet(
        [*naming, *kept, *results],
        rows,
        labels | {name: variable.label or variable.name for name, variable in kept.items()},
        [c for c in results if c.startswith(("picture_", CODE_BY, "given_code"))],
        kept,
    )
