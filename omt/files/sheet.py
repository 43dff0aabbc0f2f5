"""A table on its way out."""

import logging
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from omt.files.variables import Cell, Variable
from omt.messages import Message

logger = logging.getLogger(__name__)

_LONGEST_CELL = 32_000  # Excel stops at 32,767 characters, SPSS at as many bytes


@dataclass(frozen=True)
class Sheet:
    columns: Sequence[str]
    rows: Iterable[Sequence[Cell]]
    labels: Mapping[str, str] = field(default_factory=dict)  # SPSS variable labels
    code_columns: Sequence[str] = ()  # further columns that hold codes
    variables: Mapping[str, Variable] = field(default_factory=dict)  # the kept ones, by column


def shortened(text: str) -> str:
    """What fits a cell of Excel or SPSS."""
    if len(text) * 4 <= _LONGEST_CELL or len(text.encode()) <= _LONGEST_CELL:
        return text
    logger.warning(
        Message("A cell is too long for this format and was cut. CSV would keep it whole.")
    )
    return text.encode()[:_LONGEST_CELL].decode(errors="ignore") + " [cut]"
