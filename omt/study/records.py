"""What a study holds, as plain values."""

from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from omt.files.variables import Variable
from omt.messages import Message

Source = Literal["human", "model", "unknown", ""]
Kind = Literal["code", "skip", "adjudication", "undo"]
Design = Literal["random", "people", "doubtful", "chosen"]
# Whether another code of the answer was in a coder's sight: "" if not, so that her code is blind.
Sight = Literal["", "possible", "seen"]

UNNAMED = "human"  # the coder, where nobody gave a name
SEEN = "seen_in_training"  # the flag of an answer that the model was trained on
UNLEARNT = "not_german"  # the flag of an answer in a language that the model did not learn
CORRECTED = "text_corrected"  # the flag of an answer that a human coded in an earlier wording
ANSWERED = 0.8  # the share of a wave's pictures that a person must have answered

# Why a person is excluded by default.
RULES = {
    "test_run": Message("test run"),
    "footer": Message("totals or remarks under the data"),
    "few_answers": Message("too few pictures answered"),
}


class CodedAnswer(NamedTuple):
    """An answer with everything that is known about its code."""

    number: int  # the key within a study, since ids may repeat
    id: str
    participant: str
    wave: str
    picture: str
    text: str
    flags: tuple[str, ...]
    kept: dict[str, str]  # the cells of the researcher's variables that are filled
    code: str  # adjudicated, else the humans' if they agree, else, if none coded, the model's
    source: Source  # whose `code` is; "" if there is none
    human_code: str
    disputed: bool  # the humans disagree, and nobody has adjudicated
    model_code: str
    confidence: float | None
    runner_up: str
    shares: tuple[float, ...]  # the probabilities of `codes`; none if they are unknown
    codes: tuple[str, ...]
    run: int | None
    guess: str = ""  # the model's code, or one of unknown source
    excluded: str = ""  # the reason, if its writer is excluded in this wave
    revision: int = 0  # how often its text was corrected

    @property
    def probabilities(self) -> dict[str, float]:
        return dict(zip(self.codes, self.shares, strict=True))

    @property
    def awaits_human(self) -> bool:
        """Whether its language has left it without a code."""
        return UNLEARNT in self.flags and not (self.code or self.disputed)

    @property
    def is_given(self) -> bool:
        """Whether the participant answered. Without texts, only a code shows that."""
        return bool(self.code or self.disputed or (self.text and "empty" not in self.flags))


class BlindAnswer(NamedTuple):
    """All that a blind coder gets to see."""

    number: int
    id: str
    picture: str
    text: str


class Coding(NamedTuple):
    """One act of one human. Codings are only ever appended."""

    answer: int
    coder: str
    code: str
    kind: Kind = "code"
    note: str = ""
    sample: int | None = None
    time: str = ""  # when it was made; by default, now
    revision: int | None = None  # of the text that it was given to; by default, the latest
    origin: str = ""
    number: int = 0
    sight: Sight = ""  # derived from the exposures. In a new coding, it is recorded as one.

    @property
    def blind(self) -> bool:
        return not self.sight


class Participation(NamedTuple):
    """A person in a wave."""

    participant: str
    wave: str
    rule: str = ""  # one of RULES, if that excludes her by default
    decision: str | None = None  # the user's reason to exclude her, or "" to include her

    @property
    def excluded(self) -> str:
        return self.rule if self.decision is None else self.decision


@dataclass(frozen=True)
class Run:
    """One model's pass over the answers, or the codes that a table brought along."""

    model: str  # the digest, as "sha256:..."; "" if a table did not say
    training_data: Message
    codes: tuple[str, ...]  # what the probabilities are of; none if they are unknown
    source: Source = "model"  # "unknown" if a table did not say who coded
    kinds: tuple[str, ...] = ()  # of the training data, such as starter
    variant: str = ""  # the arithmetic, such as int8; "" if the codes came from a table
    notice: str = ""
    favours_rare: bool = False  # so that its code need not be the likeliest
    name: str = ""  # of the model's folder, or its Hub id
    overlap_checked: bool = False  # its training texts were compared with the study's answers
    number: int = 0


@dataclass(frozen=True)
class Sample:
    """Answers drawn for humans to code. Fixed when drawn."""

    design: Design
    chances: dict[int, float]  # each drawn answer's chance of inclusion, in coding order
    frame: frozenset[int]  # the answers that could have been drawn
    seed: int | None = None
    recorded: bool = True  # False if the design was inferred from a workbook's rows
    name: str = ""
    after: int = 0  # the number of the last coding before the draw
    number: int = 0

    @property
    def is_random(self) -> bool:
        return self.design in ("random", "people")


@dataclass(frozen=True)
class Contents:
    """The study's facts: what the imported files held, and what the user has set."""

    identity: str = ""
    layouts: tuple[dict[str, Any], ...] = ()  # what the user said of each import, the latest first
    waves: tuple[str, ...] = ()  # in order; the first is the baseline
    own_wave_order: bool = False  # the user has set it
    answered: float = ANSWERED
    has_ids: bool = False
    has_texts: bool = False
    has_participants: bool = False
    has_pictures: bool = False
    variables: tuple[Variable, ...] = ()
    summary: tuple[str, ...] = ()
    findings: tuple[Message, ...] = ()  # on rows and people, whom they may name
    notes: tuple[Message, ...] = ()  # on where the codes came from

    @property
    def has_waves(self) -> bool:
        return bool(self.waves)


@dataclass(frozen=True)
class Filter:
    """Which answers to show. Whatever is left empty matches all."""

    search: str = ""  # in the text or the id, whatever the case
    participant: str = ""
    wave: str = ""
    picture: str = ""
    code: str = ""  # a code, or a motive
    source: str = ""
    flag: str = ""
    below: float | None = None  # the model's confidence
    disputed: bool = False
    included: bool = False  # only those whose writers are not excluded
    sample: int | None = None
    without: tuple[int, ...] = ()  # the numbers of answers to leave out
