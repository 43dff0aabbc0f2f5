"""What is said of a model's training data, by its kind, and of every model's use."""

from collections.abc import Iterable

from omt.messages import Message, verbatim

DESCRIPTIONS = {
    "starter": Message(
        "the starter corpus: invented OMT answers, model-written and model-labelled"
    ),
    "germeval": Message(
        "GermEval 2020 Task 1, subtask 2: OMT answers coded by trained psychologists"
    ),
    "pse": Message(
        "Picture Story Exercise sentences, not OMT answers, coded by experts (Schönbrodt et al. "
        "2020, doi:10.23668/psycharchives.2738, CC BY 4.0)"
    ),
    "table": Message("a table of labelled answers supplied by the user"),
    "unknown": Message("data that the model folder does not record"),
}
_NOTICES = {
    "starter": Message(
        "This model learnt from the starter corpus, which is model-written and model-labelled. It "
        "is a demonstration, not a validated instrument."
    ),
    "pse": Message(
        "This model learnt from Picture Story Exercise sentences. Its scores there say nothing "
        "about its accuracy on OMT answers."
    ),
}
CHANGED = Message(
    "These weights were changed outside omt-coder and not evaluated. No score or calibration of "
    "the original model holds for them."
)
FAVOURS_RARE = Message(
    "The probabilities follow the base rates of the training data. The choice of code favours rare "
    "codes, so it is not always the likeliest one."
)
LIMITS_OF_USE = (
    Message(
        "For research on groups only. Not for hiring, admission, diagnosis or any other decision "
        "about a person. It measures nothing about mental health."
    ),
    Message(
        "Check it against human coding of a random sample of your own answers before you publish."
    ),
    Message(
        "Writing style sways the model, so dialect and second-language writers may be coded worse."
    ),
    Message(
        "Scoring identifiable people is profiling under the GDPR, and the EU AI Act counts uses in "
        "education and employment as high-risk."
    ),
)
# An answer table, a config.json and a study of format 1 name the kinds in words alone. These
# words belong to those formats, whatever becomes of the sentences above.
_MARKS = {
    "starter": "starter corpus",
    "pse": "Picture Story Exercise",
    "table": "table of labelled answers",
}


def notices(kinds: Iterable[str]) -> list[Message]:
    """The warnings that go with these kinds of training data."""
    known = set(kinds)
    return [notice for kind, notice in _NOTICES.items() if kind in known]


def in_turn(descriptions: Iterable[Message]) -> Message:
    """Of the corpora that a model learnt from, one after the other."""
    whole, *later = descriptions
    for each in later:
        whole = Message("{earlier}; then {later}", earlier=whole, later=each)
    return whole


def kinds_named_in(words: str) -> tuple[str, ...]:
    return tuple(kind for kind, mark in _MARKS.items() if mark in words)


def description_from(words: str) -> Message:
    """A description that was stored in English."""
    known = {str(message): message for message in DESCRIPTIONS.values()}
    return in_turn(known.get(part) or verbatim(part) for part in words.split("; then "))
