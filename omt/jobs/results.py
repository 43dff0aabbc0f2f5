"""What a job gives back."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Generic, TypeVar

from omt.files.sheet import Sheet
from omt.messages import Message

Found = TypeVar("Found")


@dataclass(frozen=True)
class Result(Generic[Found]):
    """The commands print it, the app draws it, and `omt.Study` gives its rows as a frame."""

    found: Found
    rows: Sheet = field(default_factory=lambda: Sheet((), ()))
    notes: Sequence[Message] = ()  # on how to read this result
    warnings: Sequence[Message] = ()  # on the study, whatever is computed from it
